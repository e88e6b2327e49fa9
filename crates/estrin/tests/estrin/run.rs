//! `estrin run`

use crate::support::{Folder, f32_bytes, npy, npy_with, run_words};

const AXPY: &str = "func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
\t%p = arith.mulf %a, %x : f32
\t%s = arith.addf %p, %y : f32
\treturn %s : f32
}
";

#[test]
fn numbers_and_ranges_go_in_and_shortest_text_comes_out() {
    let rows = [
        ("-x", "-1.5", "1.5"),
        ("x", "-inf", "-inf"),
        ("x", "x=0x1p-3", "0.125"),
        ("x", "−2", "-2.0"),
        ("x * x", "1+2j", "-3.0+4.0j"),
        ("x", "-1e-3-1e-3j --type f32", "-0.001-0.001j"),
        ("x", "-1:1:5", "-1.0 -0.5 0.0 0.5 1.0"),
        ("x", "-1e308:1e308:3", "-1e308 0.0 1e308"),
        ("x", "3:9:1", "3.0"),
        ("x", "0:1:0", ""),
        ("x / 3", "1 --type f32", "0.33333334"),
        ("x / 3", "1 --type f16", "0.3333"),
        ("x / 3", "1 --type bf16", "0.334"),
        ("x // 2, x > 0", "-3:3:3 --type i8", "-2 False 0 False 1 True"),
        ("x", "18446744073709551615 --type u64", "18446744073709551615"),
        ("g(b, a) = b - a", "5 2", "3.0"),
        ("g(b, a) = b - a", "2 b=5", "3.0"),
        ("a * x", "a=0.1 x=1:3:2 --type f32", "0.1 0.3"),
        ("e * x", "e=2 x=3", "6.0"),
        ("sqrt(-1), 1 + 1", "", "nan 2"),
        ("sqrt(x)", "4 --target interp", "2.0"),
        ("sqrt(x)", "4 --cpu x86-64-v2 --threads 1", "2.0"),
    ];
    let folder = Folder::new();
    for (formula, arguments, printed) in rows {
        assert_eq!(folder.run(formula, arguments), printed, "{formula} {arguments}");
    }
}

#[test]
fn nothing_is_fused_unasked_or_when_reproducible() {
    let folder = Folder::new();
    folder.write("axpy.mlir", AXPY);
    let fused = if is_x86_feature_detected!("fma") { "5.9604645e-8" } else { "0.0" };
    let rows =
        [("", "0.0"), ("--fastmath contract", fused), ("--fastmath fast --reproducible", "0.0")];
    for (flags, printed) in rows {
        let arguments = format!("a=0x1.001p0 x=0x1.001p0 y=-0x1.002p0 --type f32 {flags}");
        assert_eq!(folder.run("a * x + y", &arguments), printed, "{flags}");
        let words = ["estrin", "run", "axpy.mlir"].into_iter().chain(arguments.split_whitespace());
        assert_eq!(folder.succeed(&words.collect::<Vec<_>>()).trim(), printed, "{flags}");
    }
}

#[test]
fn a_nan_reaches_no_number_in_a_way_that_depends_on_the_target() {
    let rows = [
        ("signbit(x * inf), copysign(1, log(x - 1)), signbit(-sqrt(x - 1))", "False 1.0 True"),
        ("tanh(complex(x + inf, x * inf)), sqrt(complex(x - inf, x / x))", "1.0+0.0j nan+infj"),
        ("signbit(y), copysign(2, -y), signbit(abs(y)), signbit(y + y)", "True 2.0 False False"),
        ("signbit(where(x == 0, y, x / x)), signbit(where(x == 1, y, x / x))", "True False"),
        ("hypot(y, x + inf), y ** x, (x + 1) ** y, fmax(y, x), int32(y)", "inf 1.0 1.0 0.0 0"),
    ];
    let folder = Folder::new();
    for (body, printed) in rows {
        for target in ["--target interp", "--cpu x86-64-v2", "--target native"] {
            for dtype in ["f16", "f32", "f64"] {
                let arguments = format!("0 -nan --reproducible {target} --type {dtype}");
                let got = folder.run(&format!("f(x, y) = {body}"), &arguments);
                assert_eq!(got, printed, "{body} {arguments}");
            }
        }
    }
}

#[test]
fn a_flag_is_used_alike_by_every_target_when_reproducible() {
    let folder = Folder::new();
    for target in ["interp", "native"] {
        let arguments = format!("x=0 y=-0.0 --fastmath nsz --reproducible --target {target}");
        assert_eq!(folder.run("maximum(x, y), minimum(y, x)", &arguments), "0.0 -0.0", "{target}");
    }
}

#[test]
fn no_command_replaces_its_source() {
    let folder = Folder::new();
    folder.write("f.mlir", AXPY);
    folder.succeed(&["sh", "-c", "ln -s f.mlir soft && ln f.mlir hard && ln -s . here"]);
    let commands = ["compile {} -o", "run {} 1 2 3 -o", "check {} --plot"];
    let whole = folder.path("f.mlir");
    let outputs = ["f.mlir", "./f.mlir", "here/f.mlir", "soft", "hard", whole.to_str().unwrap()];
    for command in commands {
        for source in ["f.mlir", "soft", "- <f.mlir"] {
            for output in outputs {
                let (estrin, words) = (env!("CARGO_BIN_EXE_estrin"), command.replace("{}", source));
                folder.fail(&["sh", "-c", &format!("{estrin} {words} {output}")], 1, "the source");
                assert_eq!(folder.read("f.mlir"), AXPY.as_bytes());
            }
        }
    }
    folder.fail(&run_words("x, x", "1 -o y.npy -o here/y.npy"), 1, "two results");
    // As with `mlir-opt`, a module may be rewritten in place.
    folder.succeed(&["estrin", "opt", "f.mlir", "-o", "f.mlir"]);
    assert!(folder.read("f.mlir").starts_with(b"module {"));
}

#[test]
fn a_range_to_time_must_fit_its_type() {
    let folder = Folder::new();
    for (dtype, range) in [("f32", "x=1e50:1e60"), ("c64", "x=-1e39:0"), ("u8", "x=0:256")] {
        let words = ["estrin", "bench", "-e", "x", "--type", dtype, "--range", range];
        folder.fail(&words, 1, &format!("within {dtype}"));
    }
}

/// The micro sign becomes a Greek mu, and the ligature becomes two letters.
#[test]
fn names_on_the_command_line_are_normalized_as_in_the_formula() {
    let (folder, formula) = (Folder::new(), "\u{FB01}t(\u{B5}) = 2 * \u{3BC}");
    for (name, entry) in [("\u{B5}", "\u{FB01}t"), ("\u{3BC}", "fit")] {
        assert_eq!(folder.run(formula, &format!("{name}=3 --entry {entry}")), "6.0");
        let range = format!("{name}=1:1");
        assert!(
            folder
                .succeed(&["estrin", "check", "-e", formula, "--range", &range])
                .contains("all 1;")
        );
    }
    assert_eq!(folder.run("e", "\u{212F}=2"), "2.0");
    folder.fail(&run_words(formula, "\u{B5}=1 \u{3BC}=2"), 1, "given twice");
}

#[test]
fn text_files_are_read_as_people_save_them() {
    let folder = Folder::new();
    folder.write("axpy.mlir", format!("\u{FEFF}{}", AXPY.replace('\n', "\r\n")));
    folder.write("axpy.txt", "\u{FEFF}axpy(a, x, y) =\r\n\tp = a * x\r\n\tp + y\r\n");
    for file in ["axpy.mlir", "axpy.txt"] {
        assert_eq!(folder.succeed(&["estrin", "run", file, "2", "y=-1", "3"]), "5.0\n");
    }
}

#[test]
fn main_is_interpreted_and_an_entry_can_be_chosen() {
    let main = "func.func @main() {
      %v = arith.constant dense<[1, 2]> : vector<2xi32>
      vector.print %v : vector<2xi32>
      return
    }";
    let folder = Folder::new();
    folder.write("both.mlir", format!("{AXPY}{main}"));
    assert_eq!(folder.succeed(&["estrin", "run", "both.mlir"]), "( 1, 2 )\n");
    assert_eq!(
        folder.succeed(&["estrin", "run", "both.mlir", "--entry", "axpy", "2", "3", "4"]),
        "10.0\n"
    );
    folder.fail(&["estrin", "run", "both.mlir", "2", "3", "4"], 1, "axpy, main");
    folder.fail(&["estrin", "run", "both.mlir", "--entry", "axby"], 1, "no function `axby`");
}

#[test]
fn npy_files_of_every_layout_are_read() {
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let (little, big) = (f32_bytes(&values), values.map(f32::to_be_bytes).concat());
    let fortran = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }";
    let in_order = "1.0 2.0 3.0 4.0 5.0 6.0";
    let rows = [
        (npy("<f4", "(2, 3)", &little), in_order),
        (npy(">f4", "(6,)", &big), in_order),
        (npy(">c8", "(3,)", &big), "1.0+2.0j 3.0+4.0j 5.0+6.0j"),
        (npy_with(2, fortran, &little), "1.0 3.0 5.0 2.0 4.0 6.0"),
        (npy_with(3, fortran, &little), "1.0 3.0 5.0 2.0 4.0 6.0"),
        (npy("<f4", "(2L, 3L)", &little), in_order),
        (npy("=f4", "(6L,)", &values.map(f32::to_ne_bytes).concat()), in_order),
        (npy("<f4", "()", &little[..4]), "1.0"),
        (npy("<f4", "(3, 0)", &[]), ""),
        (npy("|b1", "(3,)", &[0, 1, 7]), "False True True"),
        (npy("<u2", "(1,)", &[255, 255]), "65535"),
        (npy("<V2", "(1,)", &[0xC0, 0x3F]), "1.5"),
    ];
    let folder = Folder::new();
    for (file, printed) in rows {
        assert_eq!(folder.write("-x.npy", file).run("x", "-x.npy"), printed);
    }
}

#[test]
fn arrays_broadcast_into_one_file_for_each_result() {
    let folder = Folder::new();
    folder.write("a.npy", npy("<f4", "(2, 1)", &f32_bytes(&[10.0, 20.0])));
    folder.write("b.npy", npy("|u1", "(3,)", &[1, 2, 3]));
    assert_eq!(folder.run("a + b, b > 1", "a=a.npy b=b.npy -o a.npy -o mask.npy"), "");
    let sums = f32_bytes(&[11.0, 12.0, 13.0, 21.0, 22.0, 23.0]);
    assert_eq!(folder.read("a.npy"), npy("<f4", "(2, 3)", &sums));
    assert_eq!(folder.read("mask.npy"), npy("|b1", "(2, 3)", &[0, 1, 1, 0, 1, 1]));
    assert_eq!(folder.names(), ["a.npy", "b.npy", "mask.npy"]);
}

#[test]
fn an_array_is_widened_to_a_declared_type_and_never_narrowed() {
    let folder = Folder::new();
    folder.write("axpy.mlir", AXPY).write("bytes.npy", npy("|i1", "(2,)", &[1, 255]));
    folder.write("wide.npy", npy("<f8", "(1,)", &[0; 8]));
    assert_eq!(
        folder.succeed(&["estrin", "run", "axpy.mlir", "2", "bytes.npy", "0"]),
        "2.0\n-2.0\n"
    );
    folder.fail(
        &["estrin", "run", "axpy.mlir", "2", "wide.npy", "0"],
        1,
        "holds f64, but `x` is f32",
    );
}

#[test]
fn a_bad_npy_file_is_named_with_its_fault() {
    let good = npy("<f4", "(2,)", &[0; 8]);
    let records = "{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,), }";
    let rows = [
        (npy("<f4", "(99999999999,)", &[0; 8]), "truncated"),
        (npy("<f4", "(99999999999, 99999999999)", &[]), "too large"),
        (npy("<f4", &format!("({},)", u128::MAX), &[]), "too large"),
        (npy("<f4", "(-1,)", &[]), "negative length"),
        (npy("<f4", "(1.5,)", &[]), "not a tuple of integers"),
        (npy("<f4", "[1]", &[0; 4]), "not a tuple of integers"),
        (npy("<U3", "(1,)", &[0; 12]), "`<U3`, are strings"),
        (npy("|S3", "(1,)", &[0; 3]), "`|S3`, are strings"),
        (npy("<f16", "(1,)", &[0; 16]), "`<f16`, are long doubles"),
        (npy("<c32", "(1,)", &[0; 32]), "complex long doubles"),
        (npy("|O", "(1,)", &[0; 8]), "`|O`, are pickled Python objects"),
        (npy("<M8[ns]", "(1,)", &[0; 8]), "datetime64"),
        (npy("<m8[s]", "(1,)", &[0; 8]), "timedelta64"),
        (npy("|V7", "(1,)", &[0; 7]), "raw bytes"),
        (npy("<i3", "(1,)", &[0; 3]), "`<i3`, are of no type"),
        (npy_with(1, "{'descr': ('<f4', (2,)), 'shape': (1,)}", &[0; 8]), "subarrays"),
        (npy_with(1, "{'descr': '<f4', 'shape': (1,)}", &[0; 4]), "no `fortran_order`"),
        (npy_with(1, "{'descr': '<f4', 'fortran_order': 0, 'shape': ()}", &[]), "True nor False"),
        (npy_with(2, &format!("{{}}{:20000}", ""), &[]), "header is too long"),
        (npy_with(1, records, &[0; 4]), "records"),
        (npy_with(1, &"(".repeat(5000), &[]), "not a Python dict"),
        (npy_with(9, "", &[]), "format 9"),
        (b"PK\x03\x04....".to_vec(), ".npz"),
        (b"1.0,2.0\n".to_vec(), "not a .npy file"),
    ];
    let cuts = [0, 3, 9, 40, good.len() - 1].map(|length| (good[..length].to_vec(), "truncated"));
    let folder = Folder::new();
    for (file, message) in rows.into_iter().chain(cuts) {
        folder.write("x.npy", file).fail(&run_words("x", "x.npy -o y.npy"), 1, message);
    }
}

#[test]
fn bad_input_is_status_1_and_damages_no_file() {
    let rows = [
        ("x + y", "x=1", "no value for `y`"),
        ("x", "1 2", "takes 1 argument, not 2"),
        ("x + y", "1 2", "x=... y=..."),
        ("rate", "rat=1", "did you mean `rate`?"),
        ("x + y", "x=1 x=2", "given twice"),
        ("x + y", "x=0:1:3 y=0:1:4", "(3,), (4,) do not broadcast"),
        ("x", "1,5", "not a number"),
        ("x", "0:1:0.1", "LO:HI:COUNT"),
        ("x", "0:inf:3", "finite"),
        ("x", "0:1e40:3 --type f32", "within f32"),
        ("x", "-7e4:0:3 --type f16", "within f16"),
        ("x", "0:1e40j:3 --type f32", "within c64"),
        ("x", "0:1:1e17", "not enough memory"),
        ("x", "missing.npy", "cannot read missing.npy"),
        ("x", "1.5 --type i32", "1.5 is not a value of i32"),
        ("x", "0:10:4 --type i32", "not whole"),
        ("x, x", "1", "one `-o` for each"),
        ("x, x", "1 -o ./kept.npy", "two results"),
        ("x, x", "1 -o nowhere/y.npy", "cannot write nowhere/y.npy"),
        ("2 * sqr(x)", "1", "1 | 2 * sqr(x)\n  |     ^^^\n"),
    ];
    let folder = Folder::new();
    folder.write("kept.npy", "earlier");
    for (formula, arguments, message) in rows {
        folder.fail(&run_words(formula, &format!("-o kept.npy {arguments}")), 1, message);
        assert_eq!(folder.read("kept.npy"), b"earlier");
    }
}

#[test]
fn bad_usage_is_status_2() {
    let rows = [
        ("--target vax", "amd64"),
        ("--target amd64", "compiled, not run"),
        ("--cpu pentium", "x86-64-v3"),
        ("--accuracy exact", "precise"),
        ("--fastmath quick", "contract"),
        ("--type f128", "f64"),
        ("--threads 0", "--threads"),
        ("--threads 1025", "from 1 to 1024"),
        ("--colour", "--colour"),
    ];
    let folder = Folder::new();
    for (arguments, message) in rows {
        folder.fail(&run_words("1", arguments), 2, message);
    }
    folder.fail(&["estrin", "run"], 2, "-e FORMULA");
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let folder = Folder::new();
    let script =
        format!("set -o pipefail; {} run -e x 0:1:1e6 | head -1", env!("CARGO_BIN_EXE_estrin"));
    assert_eq!(folder.succeed(&["bash", "-c", &script]), "0.0\n");
}

#[test]
fn the_ir_can_be_dumped_and_each_step_timed() {
    let folder = Folder::new();
    let mut command = folder.command(&run_words("x / 4", "1"));
    let output = command.env("ESTRIN_DUMP", "simplify").env("ESTRIN_TIME", "1").output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("// after simplify") && said.contains("MulF"), "{said}");
    assert!(said.contains("µs  legalize"), "{said}");
}

/// A mock of `mprotect` stands for a hardened system.
#[test]
fn without_executable_memory_the_interpreter_runs_with_a_warning() {
    let folder = Folder::new();
    folder.write("refuse.c", include_str!("c/refuse_exec.c"));
    folder.succeed(&["cc", "-shared", "-fPIC", "refuse.c", "-o", "refuse.so"]);
    let mut command = folder.command(&run_words("sqrt(x)", "9"));
    let output = command.env("LD_PRELOAD", folder.path("refuse.so")).output().unwrap();
    assert_eq!(output.stdout, b"3.0\n");
    assert!(output.stderr.starts_with(b"warning: the system refused executable memory"));
}
