//! TensorFlow's ops, StableHLO and linalg.
//!
//! Each paragraph of the `.mlir` files is a module, under lines that say what it does:
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `// run: 2x3 3 => (2,) 6 15` | its results, with a bar between them, also after each of `REWRITES` |
//! | `// run as written: ...` | the same, without those |
//! | `// fails: 2x3 => message` | a part of the message |
//! | `// elementwise` | it is, and one without this line is not |
//!
//! An argument `2x3` is an `f32` array of that shape, which counts from 1.

use estrin::{DType, Options, Program};

use crate::support::{Folder, f32_bytes, npy};

const REWRITES: [&str; 3] = ["--mlir-print-op-generic", "--canonicalize", "--legalize-to-math"];

/// The command line that runs `file`, with the arrays written.
fn run_words(folder: &Folder, file: &str, shapes: &str) -> Vec<String> {
    let array = |shape: &str| {
        let count = shape.split('x').map(|length| length.parse::<u16>().unwrap()).product();
        let elements: Vec<f32> = (1..=count).map(f32::from).collect();
        let tuple = format!("({},)", shape.replace('x', ", "));
        folder.write(&format!("{shape}.npy"), npy("<f4", &tuple, &f32_bytes(&elements)));
        format!("{shape}.npy")
    };
    ["estrin", "run", file]
        .map(String::from)
        .into_iter()
        .chain(shapes.split_whitespace().map(array))
        .collect()
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// The shape and the elements of each result.
fn results(folder: &Folder, file: &str, shapes: &str, count: usize) -> String {
    let mut words = run_words(folder, file, shapes);
    words.extend((0..count).flat_map(|index| ["-o".into(), format!("out{index}.npy")]));
    folder.succeed(&borrowed(&words));
    let describe = |index| {
        let name = format!("out{index}.npy");
        let header = String::from_utf8_lossy(&folder.read(&name)).into_owned();
        let shape = header.split_once("'shape': ").unwrap().1.split_inclusive(')').next().unwrap();
        format!("{shape} {}", folder.run("x", &name).replace(".0", ""))
    };
    (0..count).map(describe).collect::<Vec<_>>().join(" | ")
}

fn check(text: &str) {
    for module in text.split("\n\n") {
        let folder = Folder::new();
        folder.write("f.mlir", module);
        let cases = |kind: &'static str| {
            module.lines().filter_map(move |line| line.strip_prefix(kind)?.split_once("=> "))
        };
        assert!(cases("// run:").chain(cases("// fails:")).count() > 0, "{module}");
        for (shapes, message) in cases("// fails:") {
            folder.fail(&borrowed(&run_words(&folder, "f.mlir", shapes)), 1, message);
        }
        let agree = |file, kind| {
            for (shapes, wanted) in cases(kind) {
                let got = results(&folder, file, shapes, wanted.split('|').count());
                assert_eq!(got, wanted, "{}", String::from_utf8_lossy(&folder.read(file)));
            }
        };
        if cases("// run:").count() == 0 {
            continue;
        }
        agree("f.mlir", "// run:");
        agree("f.mlir", "// run as written:");
        for rewrite in REWRITES {
            folder.succeed(&["estrin", "opt", "f.mlir", rewrite, "-o", "g.mlir"]);
            agree("g.mlir", "// run:");
        }
        folder.succeed(&["mlir-opt-22", "--allow-unregistered-dialect", "g.mlir"]);
        let kernel = Program::from_mlir(module).unwrap().compile(&[], &Options::default()).unwrap();
        assert_eq!(kernel.is_elementwise(), module.contains("// elementwise"), "{module}");
    }
}

#[test]
fn tensorflow() {
    check(include_str!("tensorflow.mlir"));
}

#[test]
fn stablehlo() {
    check(include_str!("stablehlo.mlir"));
}

#[test]
fn linalg() {
    check(include_str!("linalg.mlir"));
}

/// A function of one op, on arguments or else on constants. A `~` in its attributes is a space.
fn one_op(
    name: &str,
    attributes: &str,
    operands: &[(&str, &str)],
    result: &str,
    folds: bool,
) -> String {
    let (mut parameters, mut body, mut names, mut types) = (vec![], String::new(), vec![], vec![]);
    for (index, (value, element)) in operands.iter().enumerate() {
        let (name, ty) = (format!("%x{index}"), format!("tensor<{element}>"));
        match folds {
            true => {
                body += &format!(
                    "{name} = \"tf.Const\"() {{value = dense<{value}> : {ty}}} : () -> {ty}\n"
                )
            }
            false => parameters.push(format!("{name}: {ty}")),
        }
        names.push(name);
        types.push(ty);
    }
    let [parameters, names, types] = [parameters, names, types].map(|list| list.join(", "));
    let (attributes, result) = (attributes.replace('~', " "), format!("tensor<{result}>"));
    format!(
        "func.func @f({parameters}) -> {result} {{\n{body}\
         %r = \"{name}\"({names}) {attributes} : ({types}) -> {result}\nreturn %r : {result}\n}}"
    )
}

#[test]
fn elementwise_ops_run_legalize_and_fold_to_the_same_values() {
    let (folder, mut legalized) = (Folder::new(), Vec::new());
    for line in include_str!("elementwise.txt").lines().skip(1).filter(|line| !line.is_empty()) {
        let (call, result) = line.split_once(" => ").unwrap();
        let (wanted, result) = result.split_once(':').unwrap();
        let mut words = call.split(' ').peekable();
        let (name, attributes) =
            (words.next().unwrap(), words.next_if(|it| it.starts_with('{')).unwrap_or(""));
        let operands: Vec<_> = words.map(|word| word.split_once(':').unwrap()).collect();
        let rewritten = |pass, folds| {
            folder.write("f.mlir", one_op(name, attributes, &operands, result, folds));
            let text = folder.succeed(&["estrin", "opt", "f.mlir", pass]);
            assert!(!text.contains(name), "{line}\n{text}");
            folder.write("g.mlir", &text);
            text
        };
        legalized.push(rewritten("--legalize-to-math", false));
        for file in ["f.mlir", "g.mlir"] {
            let words = ["estrin", "run", file].into_iter().chain(operands.iter().map(|it| it.0));
            assert_eq!(
                folder.succeed(&words.collect::<Vec<_>>()).trim(),
                wanted,
                "{line} in {file}"
            );
        }
        if name.starts_with("tf.") {
            rewritten("--canonicalize", true);
            assert_eq!(
                folder.succeed(&["estrin", "run", "g.mlir"]).trim(),
                wanted,
                "{line} folded"
            );
        }
    }
    // Without `--allow-unregistered-dialect`, no op of the three dialects may be left.
    folder.write("all.mlir", legalized.join("// -----\n"));
    folder.succeed(&["mlir-opt-22", "--split-input-file", "all.mlir"]);
}

const SQUARES: &str = "
func.func @squares(%x: tensor<2x3xf32>, %k: tensor<f32>) -> tensor<DIMSf32> {
  %b = stablehlo.broadcast_in_dim %k, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %d = stablehlo.subtract %x, %b : tensor<2x3xf32>
  %s = chlo.square %d : tensor<2x3xf32> -> tensor<2x3xf32>
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%s init: %z) applies stablehlo.add across dimensions = AXES
     : (tensor<2x3xf32>, tensor<f32>) -> tensor<DIMSf32>
  return %r : tensor<DIMSf32>
}";

#[test]
fn an_object_holds_a_reduction_of_whole_arrays_and_no_other() {
    let folder = Folder::new();
    folder.write("all.mlir", SQUARES.replace("DIMS", "").replace("AXES", "[0, 1]"));
    folder.write(
        "main.c",
        "#include <stdio.h>\n#include \"all.h\"
         int main(void) { float x[] = {1, 2, 3, 4, 5, 6}, k = 2, r; void *args[] = {x, &k, &r};
                          squares_map(args, 6); printf(\"%g\", r); }",
    );
    folder.succeed(&["estrin", "compile", "all.mlir", "-o", "all.o"]);
    folder.succeed(&["estrin", "compile", "all.mlir", "--emit", "header", "-o", "all.h"]);
    folder.succeed(&["cc", "main.c", "all.o", "-o", "main"]);
    assert_eq!(folder.succeed(&[folder.path("main").to_str().unwrap()]), "31");

    // To `NAME_map`, the first axis would look like the only one.
    folder.write("columns.mlir", SQUARES.replace("DIMS", "3x").replace("AXES", "[0]"));
    let compile = ["estrin", "compile", "columns.mlir", "-o", "columns.o"];
    folder.fail(&compile, 1, "cannot hold a reduction along some of the axes");
    let other_length = SQUARES
        .replace("DIMS", "")
        .replace("AXES", "[0, 1]")
        .replace("%k: ", "%y: tensor<7xf32>, %k: ");
    folder.write("columns.mlir", other_length).fail(&compile, 1, "arrays of different shapes");
    folder.fail(&["estrin", "check", "all.mlir"], 1, "this one has a reduction");
}

#[test]
fn an_elementwise_function_is_checked_and_compiled_as_its_scalar_function() {
    let folder = Folder::new();
    folder.write(
        "f.mlir",
        one_op("tf.TanhGrad", "", &[("", "?x4xf32"), ("", "4xf32")], "*xf32", false),
    );
    let header = folder.succeed(&["estrin", "compile", "f.mlir", "--emit", "header", "-o", "-"]);
    assert!(header.contains("float f(float /* x0 */, float /* x1 */);"), "{header}");
    let program = Program::from_mlir(str::from_utf8(&folder.read("f.mlir")).unwrap()).unwrap();
    let mut request = estrin::check::Request::default();
    let range = |name: &str, low| estrin::check::Range { name: name.into(), low, high: 1.0 };
    request.ranges = vec![range("x0", 0.99), range("x1", 1.0)];
    request.exhaustive = true;
    let ulps = program.check(&[DType::F32; 2], &Options::default(), &request).unwrap().ulps();
    assert!((0.1..2.0).contains(&ulps), "{ulps}");
}

#[test]
fn a_function_in_a_nested_module_is_named_by_its_path() {
    let inner =
        |name, op| format!("module @{name} {{ {} }}", one_op(op, "", &[("", "f32")], "f32", false));
    let folder = Folder::new();
    folder.write("f.mlir", inner("a", "tf.Neg") + &inner("b", "tf.Square"));
    assert_eq!(folder.succeed(&["estrin", "run", "f.mlir", "--entry", "b::f", "3"]), "9.0\n");
    for words in [
        &["run", "f.mlir", "3"][..],
        &["run", "f.mlir", "--entry", "f", "3"],
        &["compile", "f.mlir", "-o", "f.o"],
    ] {
        folder.fail(&[&["estrin"], words].concat(), 1, "choose an entry from a::f, b::f");
    }
}

#[test]
fn bytecode_is_refused_with_the_command_that_makes_text_of_it() {
    let folder = Folder::new();
    folder.write("f.mlir", one_op("math.exp", "", &[("", "f32")], "f32", false));
    folder.succeed(&["mlir-opt-22", "f.mlir", "--emit-bytecode", "-o", "f.mlirbc"]);
    folder.fail(&["estrin", "run", "f.mlirbc", "0"], 1, "`mlir-opt f.mlirbc -o text.mlir`");
    folder.write("portable", b"ML\xefR\x0dStableHLO_v1.9.0\0");
    folder.fail(
        &["estrin", "run", "portable", "0"],
        1,
        "stablehlo-translate --deserialize portable",
    );
}
