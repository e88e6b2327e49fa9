//! Functions that outgrow what a target does the easy way: its argument registers, its registers,
//! its near branches and its short offsets. `ESTRIN_OPS` sets the size of the long one.

use std::fmt::Write;
use std::sync::LazyLock;

use estrin_testing::samples;
use fastrand::Rng;

use crate::subject::{Kernel, Language, Settings, Subject, functions, scalar_types};

pub static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let ops = std::env::var("ESTRIN_OPS").map_or(9_000, |text| text.parse().expect("ESTRIN_OPS"));
    let mut subjects = vec![subject("long", long(ops)), subject("crowded", crowded())];
    subjects.extend((0..6).map(|seed| subject("arguments", many_arguments(seed))));
    subjects
});

fn subject(label: &str, text: String) -> Subject {
    let (function, rng) = (functions(&text).pop().unwrap(), &mut Rng::with_seed(1));
    let types = scalar_types(&function.signature.inputs);
    let row = |_| types.iter().map(|&ty| samples::random(rng, ty)).collect();
    let kernels = vec![Kernel::interpreted(&function, (0..19).map(row).collect())];
    Subject {
        label: label.into(),
        text,
        language: Language::Mlir,
        settings: Settings::default(),
        kernels,
    }
}

/// A branch over a long run of ops, each with a constant of its own.
fn long(ops: u64) -> String {
    let mut text =
        String::from("func.func @f(%v0: i64, %c: i1) -> i64 {\n%r = scf.if %c -> i64 {\n");
    for index in 0..ops {
        let (op, constant) = (["addi", "xori"][index as usize % 2], Rng::with_seed(index).i64(..));
        writeln!(text, "%k{index} = arith.constant {constant} : i64").unwrap();
        writeln!(text, "%v{} = arith.{op} %v{index}, %k{index} : i64", index + 1).unwrap();
    }
    text + &format!(
        "scf.yield %v{ops} : i64\n}} else {{\nscf.yield %v0 : i64\n}}\nreturn %r : i64\n}}"
    )
}

/// Each argument is returned, in the opposite order.
fn many_arguments(seed: u64) -> String {
    const TYPES: [&str; 9] = ["f32", "f64", "f64", "i64", "i32", "i8", "i1", "f16", "complex<f32>"];
    let rng = &mut Rng::with_seed(seed);
    let types: Vec<_> = (0..30).map(|_| TYPES[rng.usize(..TYPES.len())]).collect();
    let arguments: Vec<_> = (0..).zip(&types).map(|(at, ty)| format!("%a{at}: {ty}")).collect();
    let values: Vec<_> = (0..types.len()).rev().map(|at| format!("%a{at}")).collect();
    let results = types.into_iter().rev().collect::<Vec<_>>().join(", ");
    let (arguments, values) = (arguments.join(", "), values.join(", "));
    format!("func.func @f({arguments}) -> ({results}) {{\nreturn {values} : {results}\n}}")
}

/// A loop that rotates more integers and floats than there are registers, or bytes in a page.
fn crowded() -> String {
    const COUNT: usize = 600;
    let ty = |at: usize| ["i64", "f64"][at % 2];
    let list = |item: &dyn Fn(usize) -> String| (0..COUNT).map(item).collect::<Vec<_>>().join(", ");
    let mut text = String::from("func.func @f(%s0: i64, %s1: f64) -> (i64, f64) {\n");
    text += "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n";
    text += "%trips = arith.constant 3 : index\n";
    let op = |at: usize| ["addi", "addf"][at % 2];
    for at in 2..COUNT {
        writeln!(text, "%s{at} = arith.{} %s{}, %s{} : {}", op(at), at - 2, at % 2, ty(at))
            .unwrap();
    }
    let (types, first) = (list(&|at| ty(at).into()), list(&|at| format!("%c{at} = %s{at}")));
    let next = list(&|at| format!("%c{}", (at + 2) % COUNT));
    writeln!(text, "%r:{COUNT} = scf.for %i = %zero to %trips step %one iter_args({first})")
        .unwrap();
    writeln!(text, "-> ({types}) {{\nscf.yield {next} : {types}\n}}").unwrap();
    for at in 0..COUNT {
        let earlier = at.checked_sub(2).map_or(format!("%s{at}"), |earlier| format!("%t{earlier}"));
        let op = ["subi", "subf"][at % 2];
        writeln!(text, "%t{at} = arith.{op} %r#{at}, {earlier} : {}", ty(at)).unwrap();
    }
    text + &format!("return %t{}, %t{} : i64, f64\n}}", COUNT - 2, COUNT - 1)
}
