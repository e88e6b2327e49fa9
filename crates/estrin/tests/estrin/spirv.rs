//! The targets `spirv` and `spirv-opencl`. The conformance suite checks what their ops compute.

use estrin::{DType, Input, Kernel, Options, Output, Program};
use estrin_ir::Tier;
use estrin_math::SPECS;
use estrin_spirv::binary::{self, Buffers, Flavor, FloatControls};
use estrin_testing::functions;

use crate::support::{Folder, run_words};

const ON_LAVAPIPE: &str = "--target spirv --device llvmpipe";

fn on_lavapipe(formula: &str, types: &[DType]) -> Kernel {
    let mut options = Options::default();
    let target: estrin::Target = "spirv".parse().unwrap();
    options.target = target.with_device("llvmpipe").unwrap();
    Program::from_formula(formula).unwrap().compile(types, &options).unwrap()
}

fn compile_words<'w>(formula: &'w str, options: &'w str) -> Vec<&'w str> {
    ["estrin", "compile", "-e", formula].into_iter().chain(options.split_whitespace()).collect()
}

/// The listing of a module, which must be valid and must assemble to the binary.
#[track_caller]
fn listing(formula: &str, options: &str) -> String {
    let folder = Folder::new();
    let rules = if options.contains("opencl") { "opencl2.0" } else { "vulkan1.1" };
    folder.succeed(&compile_words(formula, &format!("{options} -o f.spv")));
    folder.succeed(&compile_words(formula, &format!("{options} --emit asm -o f.txt")));
    folder.succeed(&["spirv-val", "--target-env", rules, "f.spv"]);
    folder.succeed(&["spirv-as", "--preserve-numeric-ids", "f.txt", "-o", "again.spv"]);
    const HEADER: usize = 20;
    assert!(folder.read("f.spv")[HEADER..] == folder.read("again.spv")[HEADER..], "{formula}");
    String::from_utf8(folder.read("f.txt")).unwrap()
}

#[track_caller]
fn capabilities(formula: &str, options: &str) -> String {
    let listing = listing(formula, options);
    let names = listing.lines().filter_map(|line| line.trim().strip_prefix("OpCapability "));
    let mut names: Vec<_> = names.collect();
    names.sort();
    names.join(" ")
}

#[test]
fn a_module_declares_only_the_capabilities_that_it_needs() {
    for (formula, shader, kernel) in [
        ("f(x: f32) = x + 1", "Shader", ""),
        ("f(x: f32, unused: f64) = x", "Shader", "Float64 "),
        ("f(x: f64) = x * x", "Float64 Shader", "Float64 "),
        ("f(n: i64) = n * n", "Int64 Shader", ""),
        ("f(n: i32, d: i32) = n // d, n % 7", "Shader", ""),
        ("f(x: f16) = exp(x)", "Shader StorageBuffer16BitAccess", "Int16 "),
    ] {
        assert_eq!(capabilities(formula, "--target spirv"), shader, "{formula}");
        let kernel = format!("Addresses {kernel}Int64 Kernel");
        assert_eq!(capabilities(formula, "--target spirv-opencl"), kernel, "{formula}");
    }
    let compared = capabilities("f(x: f32) = x > 0", "--target spirv");
    assert_eq!(compared, "Shader StorageBuffer8BitAccess");
}

#[test]
fn f32_math_needs_nothing_of_64_bits() {
    let formula = format!("{}, floor(x0), x0**3, x0**-7", SPECS.map(functions::call).join(", "));
    for tier in Tier::BOUNDED.map(Tier::name) {
        let options = format!("--target spirv --type f32 --accuracy {tier}");
        assert_eq!(capabilities(&formula, &options), "Shader");
    }
}

#[test]
fn a_shader_has_the_promised_interface() {
    let listing = listing("g(a, b) = a + b, where(a > b, inf, nan)", "--target spirv --prefix my_");
    for wanted in ["GLCompute", "\"my_g_map\"", "SpecId 0", "PushConstant", "DescriptorSet 0"] {
        assert!(listing.contains(wanted), "{wanted} is not in\n{listing}");
    }
    let bindings = listing.lines().filter_map(|line| Some(line.split_once(" Binding ")?.1));
    assert_eq!(bindings.collect::<Vec<_>>(), ["0", "1", "2", "3"]);
}

#[test]
fn only_a_flag_allows_contraction() {
    let forbidden = |options| listing("(a * b + c) - c", options).matches("Contraction").count();
    assert_eq!(forbidden("--target spirv"), 3);
    // The difference stays exact, or a driver would cancel `c`.
    assert_eq!(forbidden("--target spirv --fastmath contract"), 1);
    assert_eq!(forbidden("--target spirv --fastmath fast"), 0);
    assert_eq!(forbidden("--target spirv-opencl"), 1);
    assert_eq!(forbidden("--target spirv-opencl --fastmath contract"), 0);
}

#[test]
fn float_controls_are_those_of_the_chosen_device() {
    let requested = capabilities("f(x: f32) = x + 1", ON_LAVAPIPE);
    assert_eq!(requested, "RoundingModeRTE Shader SignedZeroInfNanPreserve");
}

#[test]
fn packed_arrays_and_every_float_control_are_valid() {
    let text =
        "func.func @f(%a: i8, %b: f16, %c: complex<f32>, %d: f64) -> (i8, f16, complex<f32>, f64) {
                  %e = arith.mulf %d, %d : f64
                  return %a, %b, %c, %e : i8, f16, complex<f32>, f64
                }";
    let module = estrin_mlir::parse(text).unwrap();
    let func = module.functions().next().unwrap();
    let mut function = estrin_passes::inline::extract(&module, func).unwrap();
    let [keep_special_values, keep_subnormals, round_to_nearest] = [[true; 2]; 3];
    let controls = FloatControls { keep_special_values, keep_subnormals, round_to_nearest };
    let flavor = Flavor::Vulkan { buffers: Buffers::Packed, controls };
    estrin_passes::legalize::legalize(&mut function, &flavor.features());
    let module = binary::encode(&[binary::to_dialect(function, flavor).unwrap()], flavor).unwrap();
    assert!(module.to_string().contains("DenormPreserve 64"));
    let bytes: Vec<u8> = module.words().into_iter().flat_map(u32::to_le_bytes).collect();
    let words = ["spirv-val", "--target-env", "vulkan1.1", "f.spv"];
    Folder::new().write("f.spv", bytes).succeed(&words);
}

#[test]
fn constant_zeros_are_not_folded() {
    let (folder, formula) = (Folder::new(), "x * 0, x + 0, 0 - x, 0 / x, x / 0, x - x");
    for ty in ["f32", "f64"] {
        let run = |x| folder.run(formula, &format!("{x} --type {ty} {ON_LAVAPIPE}"));
        assert_eq!(run("inf"), "nan inf -inf 0.0 inf nan");
        assert_eq!(run("-0.0"), "-0.0 0.0 0.0 nan nan 0.0");
    }
}

/// 1 plus the sum of `i * x` for each `i` below `end`.
fn series(end: &str) -> String {
    format!(
        "func.func @f(%x: f64, %n: i32) -> f64 {{
           %0 = arith.constant 0 : i32
           %1 = arith.constant 1 : i32
           %3 = arith.constant 3 : i32
           %one = arith.constant 1.0 : f64
           %r = scf.for %i = %0 to {end} step %1 iter_args(%sum = %one) -> f64 : i32 {{
             %k = arith.sitofp %i : i32 to f64
             %term = arith.mulf %k, %x : f64
             %next = arith.addf %sum, %term : f64
             scf.yield %next : f64
           }}
           return %r : f64
         }}"
    )
}

fn run_file_words(arguments: &str) -> Vec<&str> {
    let words = ["estrin run f.mlir", ON_LAVAPIPE, arguments];
    words.into_iter().flat_map(str::split_whitespace).collect()
}

#[test]
fn a_counter_does_not_become_a_constant_zero() {
    let printed = Folder::new().write("f.mlir", series("%3")).succeed(&run_file_words("inf 0"));
    assert_eq!(printed.trim(), "nan");
}

#[test]
fn the_limits_of_lavapipe_are_errors_and_not_wrong_results() {
    let folder = Folder::new();
    folder.write("f.mlir", series("%n"));
    assert_eq!(folder.succeed(&run_file_words("2 60000")).trim(), "3599940001.0");
    folder.fail(&run_file_words("2 70000"), 1, "ended a loop early");

    // Level `k` is entered if `x` is above `k`, and takes what the next one gives from `x`.
    let nested = |depth: usize| {
        let open = |k| {
            format!(
                "%k{k} = arith.constant {k}.0 : f64
                 %c{k} = arith.cmpf ogt, %x, %k{k} : f64
                 %r{k} = scf.if %c{k} -> f64 {{\n"
            )
        };
        let close = |k: usize| {
            format!(
                "%s{k} = arith.negf %r{} : f64
                 %t{k} = arith.addf %s{k}, %x : f64
                 scf.yield %t{k} : f64 }} else {{ scf.yield %k{k} : f64 }}\n",
                k + 1
            )
        };
        let (opened, closed): (String, String) =
            ((0..depth).map(open).collect(), (0..depth).rev().map(close).collect());
        let innermost = format!("%r{depth} = math.sqrt %x : f64");
        format!("func.func @f(%x: f64) -> f64 {{\n{opened}{innermost}\n{closed}return %r0 : f64 }}")
    };
    let right = folder.write("f.mlir", nested(78)).succeed(&["estrin", "run", "f.mlir", "0:80:9"]);
    assert_eq!(folder.succeed(&run_file_words("0:80:9")), right);
    folder.write("f.mlir", nested(90)).fail(&run_file_words("1"), 1, "too deeply for lavapipe");
}

#[test]
fn a_long_array_takes_several_dispatches() {
    let kernel = on_lavapipe("x + y, x > y", &[DType::F64, DType::F64]);
    let x: Vec<f64> = (0..1_100_003).map(f64::from).collect();
    let (mut sums, mut above) = (vec![0.0; x.len()], vec![false; x.len()]);
    let outputs = &mut [Output::new(&mut sums), Output::new(&mut above)];
    kernel.run(&[Input::new(&x), Input::scalar(&1e6)], outputs).unwrap();
    let right = x.iter().map(|&x| (x + 1e6, x > 1e6));
    assert!(right.eq(sums.into_iter().zip(above)));
}

#[test]
fn kernels_on_several_threads_share_the_device() {
    let in_place = |factor: i32| {
        let kernel = on_lavapipe(&format!("n * {factor}"), &[DType::I32]);
        let mut n: Vec<i32> = (0..600_001).collect();
        for _ in 0..2 {
            kernel.run(&[Input::from_output(0)], &mut [Output::new(&mut n)]).unwrap();
        }
        assert!((0..600_001).map(|n| n * factor * factor).eq(n));
    };
    std::thread::scope(|scope| {
        for factor in [3, 5, 7] {
            scope.spawn(move || in_place(factor));
        }
    });
}

/// The least chunk of these is larger than the usual one.
#[test]
fn the_shared_memory_grows_for_very_many_arrays() {
    const ARRAYS: usize = 600;
    let (x, mut y) = (vec![[1.0, 2.0]; 300], vec![[0.0; 2]; 300]);
    let small = on_lavapipe("-z", &[DType::C128]);
    small.run(&[Input::new(&x)], &mut [Output::new(&mut y)]).unwrap();

    let names: Vec<_> = (0..ARRAYS).map(|k| format!("z{k}")).collect();
    let large = on_lavapipe(&format!("f({}) = z0 - z599", names.join(",")), &[DType::C128; ARRAYS]);
    let mut inputs = vec![Input::new(&x); ARRAYS - 1];
    inputs.push(Input::from_output(0));
    large.run(&inputs, &mut [Output::new(&mut y)]).unwrap();
    assert_eq!(y, [[2.0, 4.0]; 300]);
}

#[test]
#[expect(unsafe_code, reason = "it forks")]
fn a_forked_child_gets_an_error_and_does_not_hang() {
    let kernel = on_lavapipe("-x", &[DType::F32]);
    let run = || kernel.run(&[Input::new(&[1.0_f32])], &mut [Output::new(&mut [0.0_f32])]);
    run().unwrap();
    let mut status = -1;
    // SAFETY: the child takes no lock but the allocator's, which `fork` resets, and never returns.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(i32::from(!run().is_err_and(|error| error.message().contains("forked"))));
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
    run().unwrap();
}

/// The loader hides a driver so marked, as MoltenVK is, from a program that does not ask for it.
#[test]
fn a_portability_driver_is_found() {
    let folder = Folder::new();
    let driver = r#"{"file_format_version": "1.0.1", "ICD": {"library_path": "libvulkan_lvp.so",
                     "api_version": "1.3.0", "is_portability_driver": true}}"#;
    folder.write("driver.json", driver);
    let mut command = folder.command(&run_words("x + 1", "1 --target spirv"));
    let drivers =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path("driver.json")));
    let output = command.envs(drivers).output().unwrap();
    assert_eq!(output.stdout, b"2.0\n", "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn more_arrays_than_bindings_are_packed() {
    const PAIRS: usize = 20;
    let terms: Vec<_> = (0..PAIRS).map(|k| format!("a{k:02} * b{k:02}")).collect();
    let types = [[DType::I8; PAIRS], [DType::F64; PAIRS]].concat();
    let kernel = on_lavapipe(&format!("{}, -a19", terms.join(" + ")), &types);
    // The second takes two dispatches, whose arrays begin at different places.
    for count in [1, 100_003] {
        let a = |k: usize, row: usize| ((k + row) % 101) as i8 - 50;
        let b = |k: usize, row: usize| (k * row) as f64;
        let bytes: Vec<Vec<_>> =
            (0..PAIRS).map(|k| (0..count).map(|i| a(k, i)).collect()).collect();
        let reals: Vec<Vec<_>> =
            (0..PAIRS).map(|k| (0..count).map(|i| b(k, i)).collect()).collect();
        let inputs = bytes.iter().map(|it| Input::new(it));
        let inputs: Vec<_> = inputs.chain(reals.iter().map(|it| Input::new(it))).collect();
        let (mut sums, mut negated) = (vec![0.0; count], vec![0_i8; count]);
        kernel.run(&inputs, &mut [Output::new(&mut sums), Output::new(&mut negated)]).unwrap();
        let sum = |row| (0..PAIRS).map(|k| f64::from(a(k, row)) * b(k, row)).sum::<f64>();
        assert!((0..count).map(|row| (sum(row), -a(19, row))).eq(sums.into_iter().zip(negated)));
    }
}

#[test]
fn what_cannot_be_done_is_said() {
    let folder = Folder::new();
    for (options, status, message) in [
        ("--target spirv --device abacus", 1, "`llvmpipe"),
        ("--target spirv --device 99", 1, "no Vulkan device `99`"),
        ("--device 0", 2, "only the target `spirv`"),
        ("--target spirv --cpu x86-64-v3", 2, "amd64 only"),
        ("--target spirv-opencl", 2, "compiled, not run"),
    ] {
        folder.fail(&run_words("x", &format!("1 {options}")), status, message);
    }
    folder.fail(&compile_words("x", "--target spirv --emit header -o f.h"), 1, "no C header");
    let names: Vec<_> = (0..254).map(|index| format!("x{index}")).collect();
    let sum = names.join("+");
    folder.fail(&compile_words(&sum, "--target spirv-opencl -o f.spv"), 1, "the limit is 254");

    let mut command = folder.command(&run_words("x", "1 --target spirv"));
    let drivers =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path("none.json")));
    let output = command.envs(drivers).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no Vulkan driver"));
}
