//! `--accuracy correct`: what it refuses, and that no rewrite costs it a bit. The functions themselves
//! are tested in `estrin-math` and by the conformance suite.

use estrin::{Accuracy, DType, Input, Options, Output, Program};
use estrin_eval::Interpreter;
use estrin_ir::{Flags, Scalar, Tier, Type};
use estrin_math::{SPECS, Spec};
use estrin_testing::functions::{alone, call};
use estrin_testing::midpoints::hard_to_round;

use crate::support::{Folder, run_words};

fn options() -> Options {
    let mut options = Options::default();
    options.accuracy = Accuracy::Correct;
    options
}

/// `formula` of the array `x` and, if it has one, the scalar `y`.
fn run(formula: &str, x: &[f32], y: f32) -> Vec<f32> {
    let program = Program::from_formula(formula).unwrap();
    let count = program.arguments().unwrap().len();
    let kernel = program.compile(&[DType::F32; 2][..count], &options()).unwrap();
    let (inputs, mut results) = ([Input::new(x), Input::scalar(&y)], x.to_vec());
    kernel.run(&inputs[..count], &mut [Output::new(&mut results)]).unwrap();
    results
}

fn reference(name: &str) -> impl Fn(&[f32]) -> f32 {
    let function = alone(Spec::named(name).unwrap().opcode, Type::F32, Flags::empty());
    let interpreter = Interpreter::new(&function).unwrap();
    move |x| {
        let x: Vec<_> = x.iter().map(|it| Scalar::new(Type::F32, it.to_bits().into())).collect();
        f32::from_bits(interpreter.call(&x)[0].bits as u32)
    }
}

/// The first arguments that are hard for these functions, special values, and samples.
fn arguments(names: &[&str]) -> Vec<f32> {
    let hard = names.iter().flat_map(|name| hard_to_round(Spec::named(name).unwrap(), Type::F32));
    let hard = hard.map(|x| f32::from_bits(x[0].bits as u32));
    let mut rng = fastrand::Rng::with_seed(0);
    let samples = std::iter::repeat_with(move || 40.0 * rng.f32() - 8.0).take(300);
    hard.chain([0.0, -0.0, f32::INFINITY, -f32::INFINITY, f32::NAN, 1e-40]).chain(samples).collect()
}

#[track_caller]
fn assert_gives(formula: &str, x: &[f32], y: f32, right: impl Fn(f32) -> f32) {
    for (&x, got) in x.iter().zip(run(formula, x, y)) {
        let right = right(x);
        let is_same = got.to_bits() == right.to_bits() || got.is_nan() && right.is_nan();
        assert!(is_same, "`{formula}` at {x:e}, {y} is {got:e}, not {right:e}");
    }
}

#[test]
fn a_literal_or_scalar_operand_of_a_power_costs_no_bit() {
    let (x, pow) = (arguments(&["pow", "exp2", "exp10"]), reference("pow"));
    for y in [0.0, 1.0, 2.0, -1.0, 0.5, -0.5, 3.0, 5.0, -2.0, 1.5, 13.0] {
        assert_gives(&format!("x ** {y}"), &x, y, |x| pow(&[x, y]));
        assert_gives("x ** y", &x, y, |x| pow(&[x, y]));
    }
    for base in [2.0, 10.0, 3.0, 1.0] {
        assert_gives(&format!("{base} ** x"), &x, base, |x| pow(&[base, x]));
    }
}

#[test]
fn shared_work_and_known_ranges_cost_no_bit() {
    let x = arguments(&["sin", "cos", "exp", "log"]);
    let [sin, cos, exp, log, tanh] = ["sin", "cos", "exp", "log", "tanh"].map(reference);
    assert_gives("sin(x) / cos(x)", &x, 0.0, |x| sin(&[x]) / cos(&[x]));
    assert_gives("exp(-abs(x))", &x, 0.0, |x| exp(&[-x.abs()]));
    assert_gives("exp(tanh(x))", &x, 0.0, |x| exp(&[tanh(&[x])]));
    assert_gives("log(exp(x) + 1)", &x, 0.0, |x| log(&[exp(&[x]) + 1.0]));
    assert_gives("1 / sqrt(x)", &x, 0.0, |x| 1.0 / x.sqrt());
    // The logarithm is computed once, before the loop.
    assert_gives("x * log(y)", &x, 9.472636, |x| x * 2.2484071);
}

#[test]
fn a_folded_call_is_rounded_once() {
    // Rounding this by way of f32 gives 1.008.
    for (formula, arguments) in [("exp(x)", "0.007298"), ("x + exp(float16(0.007298))", "0")] {
        let arguments = format!("{arguments} --type f16 --accuracy correct");
        assert_eq!(Folder::new().run(formula, &arguments), "1.007");
    }
}

#[test]
fn every_derivative_needs_only_functions_of_the_tier() {
    for spec in SPECS.iter().filter(|it| it.has(Type::F32, Tier::Correct)) {
        let slope = |place| format!("diff(diff({}, x{place}), x0)", call(spec));
        let formula = Vec::from_iter((0..spec.arity()).map(slope)).join(", ");
        let types = vec![DType::F32.into(); spec.arity()];
        Program::from_formula(&formula).unwrap().compile_with(&types, &options()).unwrap();
    }
}

#[test]
fn what_it_lacks_is_refused_by_name_and_place() {
    for (formula, dtype, culprit, named) in [
        ("1 + exp(x)", DType::F64, "exp(x)", "`exp` of f64"),
        ("x + cos(float64(x)) * sin(float64(x))", DType::F32, "cos(float64(x))", "of f64"),
        ("x - sum(x ** 3)", DType::F64, "x ** 3", "`pow` of f64"),
        ("exp(x) * gamma(x)", DType::F32, "gamma(x)", "`gamma`"),
        ("expit(x)", DType::F16, "expit(x)", "`expit`"),
        ("x + exp(x)", DType::C64, "exp(x)", "complex `exp`"),
    ] {
        let program = Program::from_formula(formula).unwrap();
        let error = program.compile(&[dtype], &options()).unwrap_err();
        assert!(error.message().contains(named) && error.help().is_some(), "{error}");
        assert!(culprit.contains(&formula[error.span().unwrap()]), "{error}");
    }
}

#[test]
fn what_needs_no_approximation_is_not_refused() {
    let (folder, tier) = (Folder::new(), "--accuracy correct");
    assert_eq!(folder.run("x**2 + x**-1 + log2(8) * sqrt(x)", &format!("4 {tier}")), "22.25");
    assert_eq!(folder.run("sum(x**2) * log2(4)", &format!("0:2:3 {tier}")), "10.0");
    assert_eq!(folder.run("exp(x)", &format!("0 {tier} --fastmath afn")), "1.0");
}

#[test]
fn every_command_refuses() {
    let folder = Folder::new();
    let mlir = "func.func @f(%x: f64) -> f64 {\n  %y = math.tan %x : f64\n  return %y : f64\n}";
    folder.write("f.mlir", mlir).fail(&run_words("tan(x)", "1 --accuracy correct"), 1, "^^^");
    for (command, message) in [
        ("compile f.mlir --accuracy correct -o f.o", "f.mlir:2:"),
        ("compile f.mlir --accuracy correct -o g.mlir", "`tan` of f64"),
        ("opt f.mlir --math-approximate=accuracy=correct -o g.mlir", "f.mlir:2:"),
        ("compile -e tan(x) --type f32 --accuracy correct -o f.spv", "SPIR-V"),
    ] {
        folder.fail(&Vec::from_iter(["estrin"].into_iter().chain(command.split(' '))), 1, message);
    }
}

/// What `opt` prints has no math function left, and so runs the same in any tier.
#[test]
fn opt_rounds_correctly_with_either_kind_of_rare_case() {
    let folder = Folder::new();
    let function = |ty| {
        format!("func.func @f(%x: {ty}) -> {ty} {{\n%y = math.log %x : {ty}\nreturn %y : {ty}\n}}")
    };
    for options in ["", "rare-cases=branch fma=false"] {
        let pass = format!("--math-approximate=accuracy=correct {options}");
        for ty in ["tensor<?xbf16>", "vector<8xf16>", "f32"] {
            folder.write("f.mlir", function(ty));
            folder.succeed(&["estrin", "opt", "f.mlir", &pass, "-o", "g.mlir"]);
            assert!(!String::from_utf8(folder.read("g.mlir")).unwrap().contains("math.log"));
        }
        let printed = folder.succeed(&["estrin", "run", "g.mlir", "9.472636"]);
        assert_eq!(printed.trim(), "2.2484071");
    }
}
