//! File tests. Each piece between `// -----` lines names its passes in `// run:` lines, and says
//! what comes out in `filecheck`'s directives or in a `// refused:` line.
//!
//! What a pass of `opt` prints must be valid to `mlir-opt-22`. A function `@f` must also compute
//! what it did before, bit for bit, unless an `// ulps:` line allows an error or a `// changes:`
//! line says what a flag lets differ.

use std::io::Write;
use std::process::{Command, Stdio};

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{Diagnostic, Function, Module, Scalar};
use estrin_passes::inline::extract;
use fastrand::Rng;
use filecheck::{CheckerBuilder, NO_VARIABLES};

use crate::samples::random;

const SEPARATOR: &str = "// -----\n";
const ROWS: usize = 400;

/// What the passes of a piece leave.
pub struct Outcome {
    /// A module in MLIR, or the dump of a function.
    pub printed: String,
    pub f: Option<Function>,
}

pub fn function_f(module: &Module) -> Option<Function> {
    let f = module.functions().find(|&op| module.ir.symbol_name(op) == Some("f"))?;
    Some(extract(module, f).unwrap())
}

fn directives<'text>(piece: &'text str, name: &str) -> Vec<&'text str> {
    let prefix = format!("// {name}: ");
    piece.lines().filter_map(|line| line.strip_prefix(&prefix)).collect()
}

/// `run` is given the `// run:` lines of each piece.
pub fn check(text: &str, run: fn(Module, &[&str]) -> Result<Outcome, Diagnostic>) {
    let mut printed = Vec::new();
    for piece in text.split(SEPARATOR) {
        let module =
            estrin_mlir::parse(piece).unwrap_or_else(|error| panic!("{error:?} in\n{piece}"));
        let before = function_f(&module);
        let Outcome { printed: output, f: after } =
            match (run(module, &directives(piece, "run")), &directives(piece, "refused")[..]) {
                (Ok(outcome), []) => outcome,
                (Err(error), [message]) if error.message == *message => continue,
                (outcome, _) => {
                    panic!("{:?} from\n{piece}", outcome.map(|outcome| outcome.printed))
                }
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
