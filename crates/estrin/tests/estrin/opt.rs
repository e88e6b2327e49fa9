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
        (&["--emit-bytecode=false"], "'--emit-bytecode'"),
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
    opt(&folder, &["twice.mlir", "-o=twice.mlir"]);
    assert_eq!(folder.read("twice.mlir"), expected.as_bytes());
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
