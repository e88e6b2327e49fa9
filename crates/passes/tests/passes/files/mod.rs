//! File tests. Each piece between `// -----` lines names its passes in `// run:` lines, and says
//! what comes out in `filecheck`'s directives or in a `// refused:` line.
//!
//! What a pass of `opt` prints must be valid to `mlir-opt-22`. A function `@f` must also compute
//! what it did before, bit for bit, unless an `// ulps:` line allows an error or a `// changes:`
//! line says what a flag lets differ.

use std::io::Write;
use std::process::{Command, Stdio};

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{Diagnostic, Function, MathFeatures, Module, Scalar};
use estrin_passes::expand::expand_math;
use estrin_passes::inline::extract;
use estrin_passes::opt::Pass;
use estrin_passes::simplify::{clean_up, simplify};
use estrin_testing::samples::random;
use fastrand::Rng;
use filecheck::{CheckerBuilder, NO_VARIABLES};

const SEPARATOR: &str = "// -----\n";
const ROWS: usize = 400;

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_file(include_str!(concat!(stringify!($name), ".mlir")));
        }
    )*};
}
files!(
    simplify_kernels,
    canonicalize,
    branches,
    cse,
    inline,
    approximate,
    arith_expand,
    math_expand,
    small_passes,
    spirv
);

fn directives<'text>(piece: &'text str, name: &str) -> Vec<&'text str> {
    let prefix = format!("// {name}: ");
    piece.lines().filter_map(|line| line.strip_prefix(&prefix)).collect()
}

fn function_f(module: &Module) -> Option<Function> {
    let f = module.functions().find(|&op| module.ir.symbol_name(op) == Some("f"))?;
    Some(extract(module, f).unwrap())
}

/// What the passes print, and `@f` after them.
fn run(mut module: Module, passes: &[&str]) -> Result<(String, Option<Function>), Diagnostic> {
    if let [pass @ ("simplify" | "simplify fma" | "expand_math" | "clean_up")] = *passes {
        let mut function = function_f(&module).unwrap();
        match pass {
            "clean_up" => clean_up(&mut function),
            "expand_math" => {
                expand_math(
                    &mut function.ir,
                    function.region,
                    Default::default(),
                    Default::default(),
                );
                clean_up(&mut function);
            }
            _ => simplify(
                &mut function,
                MathFeatures { fma: pass != "simplify", ..Default::default() },
            ),
        }
        function.verify()?;
        return Ok((function.to_string(), Some(function)));
    }
    for pass in passes {
        let mut words = pass.split(' ');
        let pass = Pass::find(words.next().unwrap()).unwrap();
        let options: Vec<_> =
            words.map(|word| word.split_once('=').unwrap_or((word, "true"))).collect();
        pass.configure(&options)?.run(&mut module, &[])?;
        estrin_mlir::verify(&module).unwrap();
    }
    Ok((estrin_mlir::print(&module, Default::default()), function_f(&module)))
}

fn check_file(text: &str) {
    let mut printed = Vec::new();
    for piece in text.split(SEPARATOR) {
        let module =
            estrin_mlir::parse(piece).unwrap_or_else(|error| panic!("{error:?} in\n{piece}"));
        let before = function_f(&module);
        let (output, after) =
            match (run(module, &directives(piece, "run")), &directives(piece, "refused")[..]) {
                (Ok(outcome), []) => outcome,
                (Err(error), [message]) if error.message == *message => continue,
                (outcome, _) => panic!("{:?} from\n{piece}", outcome.map(|outcome| outcome.0)),
            };
        let checker = CheckerBuilder::new().text(piece).unwrap().finish();
        let (passed, explanation) = checker.explain(&output, NO_VARIABLES).unwrap();
        assert!(passed && !checker.is_empty(), "{piece}\n{explanation}");
        if let (Some(before), Some(after), []) = (before, after, &directives(piece, "changes")[..])
        {
            compare(
                &before,
                &after,
                directives(piece, "ulps").first().map(|ulps| ulps.parse().unwrap()),
            );
        }
        printed.extend(output.contains("module").then_some(output));
    }
    reprinted_by_upstream(&printed.join(SEPARATOR));
}

fn compare(before: &Function, after: &Function, ulps: Option<f64>) {
    let [old, new] = [before, after].map(|function| Interpreter::new(function).unwrap());
    let (mut oracle, rng) = (ulps.map(|_| Oracle::new(before).unwrap()), &mut Rng::with_seed(1));
    let is_nan = |x: &Scalar| x.to_f64().is_some_and(f64::is_nan);
    for _ in 0..ROWS {
        let row: Vec<_> = before.signature.inputs.iter().map(|&ty| random(rng, ty)).collect();
        let got = new.call(&row);
        let agrees = match &mut oracle {
            Some(oracle) => {
                oracle.judge(&row, &got).is_some_and(|verdict| Some(verdict.ulps) <= ulps)
            }
            None => old.call(&row).iter().zip(&got).all(|(a, b)| a == b || is_nan(a) && is_nan(b)),
        };
        assert!(agrees, "{row:x?} gave {got:x?}, not {:x?}:\n{before}{after}", old.call(&row));
    }
}

/// What `mlir-opt-22` prints for a text that it must accept.
pub fn reprinted_by_upstream(text: &str) -> String {
    let mut upstream = Command::new("mlir-opt-22")
        .args(["--split-input-file", "--allow-unregistered-dialect"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("scripts/test installs mlir-opt-22");
    upstream.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let outcome = upstream.wait_with_output().unwrap();
    assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    String::from_utf8(outcome.stdout).unwrap()
}
