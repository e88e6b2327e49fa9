//! The command line of `estrin opt`. The syntax and the passes are tested in their own crates.

use crate::support::Folder;

const TWICE: &str = "func.func @f(%x: f32) -> (f32, f32) {
  %a = math.exp %x : f32 loc(\"first\")
  %b = math.exp %x : f32
  return %a, %b : f32, f32
}
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("twice.mlir", TWICE);
    folder
}

#[track_caller]
fn opt(folder: &Folder, words: &[&str]) -> String {
    folder.succeed(&[&["estrin", "opt"], words].concat())
}

/// The exit status, standard output and standard error.
fn outcome(folder: &Folder, words: &[&str]) -> (i32, String, String) {
    let output = folder.command(&[&["estrin", "opt"], words].concat()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn the_same_command_lines_give_what_upstream_gives() {
    let folder = folder();
    folder.write("nested.mlir", format!("{TWICE}module @inner {{\n{TWICE}}}\n"));
    folder.write("pieces.mlir", format!("{TWICE}// -----\n\n// -----\n{TWICE}"));
    for words in [
        &["twice.mlir"][..],
        &["-cse", "twice.mlir", "--canonicalize", "--cse"],
        &["twice.mlir", "-mlir-print-op-generic=true", "--mlir-print-debuginfo=0", "-o", "-"],
        &["twice.mlir", "--cse", "--mlir-print-debuginfo", "-allow-unregistered-dialect"],
        &["pieces.mlir", "-split-input-file", "--mlir-print-debuginfo"],
        &["nested.mlir", "--pass-pipeline=builtin.module(func.func(cse))"],
        &["nested.mlir", "-pass-pipeline", "builtin.module( builtin.module(any(cse)) )"],
        &["nested.mlir", "-p", "any(canonicalize{max-iterations=1 test-convergence=false}, cse)"],
    ] {
        assert_eq!(
            opt(&folder, words),
            folder.succeed(&[&["mlir-opt-22"], words].concat()),
            "{words:?}"
        );
    }
}

/// Each function computes its own math function twice, so what `cse` has reached can be read off.
const OTHER_DIALECTS: &str = r#"
"gpu.module"() <{sym_name = "m"}> ({
  func.func @twice(%x: f32) -> (f32, f32) {
    %a = math.sin %x : f32
    %b = math.sin %x : f32
    return %a, %b : f32, f32
  }
  func.func @caller(%x: f32) -> f32 {
    %a, %b = call @twice(%x) : (f32) -> (f32, f32)
    return %a : f32
  }
  "gpu.func"() <{function_type = (f32) -> (f32, f32)}> ({
  ^bb0(%x: f32):
    %a = math.cos %x : f32
    %b = math.cos %x : f32
    "gpu.return"(%a, %b) : (f32, f32) -> ()
  }) {sym_name = "k", workgroup_attributions = 0 : i64} : () -> ()
}) : () -> ()
func.func @outer(%x: f32) -> (f32, f32) {
  %r:2 = "scf.execute_region"() ({
    %a = math.exp %x : f32
    %b = math.exp %x : f32
    scf.yield %a, %b : f32, f32
  }) : () -> (f32, f32)
  return %r#0, %r#1 : f32, f32
}
"#;

#[test]
fn pipelines_reach_into_other_dialects_as_upstream_does() {
    let folder = folder();
    folder.write("other.mlir", OTHER_DIALECTS);
    let counts = |text: String| {
        ["math.sin", "math.cos", "math.exp", "call @"].map(|op| text.matches(op).count())
    };
    for (passes, expected) in [
        ("cse", [1, 1, 1, 1]),
        ("any(cse)", [1, 1, 1, 1]),
        ("any(any(cse))", [1, 1, 2, 1]),
        ("any(func.func(cse))", [1, 2, 2, 1]),
        ("func.func(cse)", [2, 2, 1, 1]),
        ("gpu.module(cse)", [1, 1, 2, 1]),
        ("gpu.module(any(cse))", [1, 1, 2, 1]),
        ("gpu.module(gpu.func(cse))", [2, 1, 2, 1]),
        ("inline", [3, 2, 2, 0]),
        ("gpu.module(inline)", [3, 2, 2, 0]),
    ] {
        let words = ["other.mlir", &format!("--pass-pipeline=builtin.module({passes})")];
        assert_eq!(counts(opt(&folder, &words)), expected, "{passes}");
        let upstream = folder.succeed(&[&["mlir-opt-22"], &words[..]].concat());
        assert_eq!(counts(upstream), expected, "{passes}");
    }
    assert_eq!(counts(opt(&folder, &["other.mlir", "--math-approximate"])), [0, 0, 0, 1]);
    let any = "--pass-pipeline=builtin.module(any(math-approximate))";
    assert_eq!(counts(opt(&folder, &["other.mlir", any])), [0, 0, 0, 1]);
}

#[test]
fn a_pass_that_cannot_do_its_work_where_it_is_nested_is_refused() {
    let folder = folder();
    folder.write("other.mlir", OTHER_DIALECTS);
    for (passes, message) in [
        ("func.func(scf.execute_region(cse))", "it is not isolated"),
        ("func.func(inline)", "runs on a module"),
        ("any(inline)", "runs on a module"),
    ] {
        let pipeline = format!("--pass-pipeline=builtin.module({passes})");
        folder.fail(&["estrin", "opt", "other.mlir", &pipeline], 1, message);
        folder.fail(&["mlir-opt-22", "other.mlir", &pipeline], 1, "error");
    }
}

#[test]
fn options_may_be_in_braces_or_after_an_equals_sign() {
    let folder = folder();
    let fast = opt(&folder, &["twice.mlir", "--test-math-polynomial-approximation"]);
    assert_ne!(fast, opt(&folder, &["twice.mlir", "--math-approximate"]));
    for flag in [
        "--math-approximate=accuracy=fast",
        "-math-approximate{accuracy=fast}",
        "--math-approximate=enable-avx2 accuracy='fast'",
        "--pass-pipeline=builtin.module(math-approximate{ accuracy={fast} })",
    ] {
        assert_eq!(opt(&folder, &["twice.mlir", flag]), fast, "{flag}");
    }
}

#[test]
fn passes_run_in_the_order_given_and_are_reported() {
    let flags = ["--cse", "--inline", "--cse", "--mlir-print-ir-after-all", "--mlir-timing"];
    let (_, output, said) = outcome(&folder(), &[&["twice.mlir"], &flags[..]].concat());
    let dumps: Vec<_> =
        said.lines().filter_map(|line| line.split("IR Dump After ").nth(1)).collect();
    assert_eq!(dumps, ["cse //----- //", "inline //----- //", "cse //----- //"]);
    assert!(said.contains(&output));
    let timed: Vec<_> = said.lines().filter_map(|line| line.split("%)  ").nth(1)).collect();
    assert_eq!(timed, ["Parser", "cse", "Verifier", "inline", "Output", "Rest", "Total"]);
}

#[test]
fn locations_survive_an_expansion() {
    let printed = opt(&folder(), &["twice.mlir", "--math-approximate", "--mlir-print-debuginfo"]);
    let alias = printed.lines().find_map(|line| line.strip_suffix(" = loc(\"first\")")).unwrap();
    assert!(printed.matches(&format!("loc({alias})")).count() > 10, "{printed}");
}

#[test]
fn what_is_not_offered_is_refused_by_name() {
    let folder = folder();
    for (flags, message) in [
        (&["-convert-scf-to-cf"][..], "'--convert-scf-to-cf'"),
        (&["--canonicalise"], "'--canonicalize'"),
        (&["--emit-bytecode"], "'--emit-bytecode'"),
        (&["--cse=depth=1"], "depth"),
        (&["--math-approximate=accuracy=best"], "best"),
        (&["--pass-pipeline=builtin.module(func.func(sccp))"], "no pass called 'sccp'"),
        (&["--pass-pipeline=cse"], "write 'builtin.module(cse)'"),
        (&["--pass-pipeline=builtin.module(cse{)"], "not balanced"),
        (&["--pass-pipeline=builtin.module()", "--cse"], "cannot be used with --cse"),
    ] {
        folder.fail(
            &[&["estrin", "opt", "twice.mlir", "-o", "out.mlir"], flags].concat(),
            2,
            message,
        );
    }
}

#[test]
fn a_refused_piece_is_left_empty_and_the_others_still_run() {
    let folder = folder();
    folder.write("pieces.mlir", "\n// -----\n  %0 = memref.alloc() : memref<f32>\n// -----\n");
    let (status, output, said) = outcome(&folder, &["pieces.mlir", "--split-input-file"]);
    assert_eq!((status, &*output), (1, "module {\n}\n\n// -----\n// -----\nmodule {\n}\n\n"));
    for part in [
        "pieces.mlir:3:8",
        "%0 = memref.alloc()",
        "custom form of 'memref.alloc'",
        "--mlir-print-op-generic",
    ] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn an_output_file_is_written_only_if_every_piece_is_good() {
    let folder = folder();
    folder.write("pieces.mlir", "// -----\n?").write("out.mlir", "earlier");
    folder.fail(
        &["estrin", "opt", "pieces.mlir", "--split-input-file", "-o", "out.mlir"],
        1,
        "expected an op",
    );
    assert_eq!(folder.read("out.mlir"), b"earlier");
    let expected = opt(&folder, &["twice.mlir"]);
    opt(&folder, &["twice.mlir", "-o=out.mlir"]);
    assert_eq!(folder.read("out.mlir"), expected.as_bytes());
}

#[test]
fn bytes_that_are_not_utf8_are_kept_but_bytecode_is_refused() {
    let folder = folder();
    folder.write("latin1.mlir", b"// caf\xe9\nvector.print str \"\xb5s\"");
    assert_eq!(opt(&folder, &["latin1.mlir"]), "module {\n  vector.print str \"\\B5s\"\n}\n\n");
    folder.succeed(&["mlir-opt-22", "twice.mlir", "--emit-bytecode", "-o", "twice.mlirbc"]);
    folder.fail(&["estrin", "opt", "twice.mlirbc"], 1, "it is MLIR bytecode");
}

#[test]
fn an_op_that_a_pass_cannot_expand_is_bad_input() {
    let folder = folder();
    let text = "func.func @f(%x: vector<4xf4E2M1FN>, %scale: f8E8M0FNU) -> vector<4xf32> {
      %y = arith.scaling_extf %x, %scale : vector<4xf4E2M1FN>, f8E8M0FNU to vector<4xf32>
      return %y : vector<4xf32>
    }";
    folder.write("scaled.mlir", text);
    folder.fail(&["estrin", "opt", "scaled.mlir", "--arith-expand"], 1, "shape of what it scales");
}
