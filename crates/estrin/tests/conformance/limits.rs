//! Long, deep and wide input works on a small stack, and input past the limits is refused.

use std::fmt::Write;

use estrin::{Input, Options, Output, Program};
use estrin_passes::inline::MAX_NESTING;
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 8] = [
        ("sum_of_10000_terms", || assert_formula(&["x"; 10_000].join("+"), 1.5, 15_000.0)),
        ("1000_brackets", || {
            assert_formula(&format!("{}x{}", "(1+".repeat(1000), ")".repeat(1000)), 0.5, 1000.5);
        }),
        ("1000_branches", || assert_mlir(&nested(1000, branch), &[(0.5, 1.5), (2000.0, 3000.0)])),
        ("1000_loops", || assert_mlir(&nested(1000, one_trip), &[(0.5, 1000.5)])),
        ("1000_calls", || assert_mlir(&call_tree(1000, 1), &[(0.5, 1.5)])),
        ("200_arguments", two_hundred_arguments),
        ("too_deep", || {
            assert_refused(&nested(MAX_NESTING as usize + 1, branch), "nest");
            assert_refused(&call_tree(MAX_NESTING as usize + 1, 1), "nest");
        }),
        ("too_much_inlining", || assert_refused(&call_tree(100, 2), "inlining")),
    ];
    let on_small_stack = |(name, test): (&str, fn())| {
        Trial::test(format!("limits::{name}"), move || {
            let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(test)?;
            thread.join().map_err(|_| "it panicked".into())
        })
    };
    tests.map(on_small_stack).into()
}

/// Runs `program` both compiled and interpreted, and compiles its object.
fn assert_computes(program: &Program, inputs: &[Input], expected: &[f64]) {
    for target in ["native", "interp"] {
        let mut options = Options::default();
        options.target = target.parse().unwrap();
        let mut results = vec![0.0; expected.len()];
        let kernel = program.compile(&[], &options).unwrap();
        kernel.run(inputs, &mut [Output::new(&mut results)]).unwrap();
        assert_eq!(results, expected, "on {target}");
    }
    program.emit(estrin::Format::Object, &[], "", &Options::default()).unwrap();
}

fn assert_formula(text: &str, x: f64, expected: f64) {
    assert_computes(&Program::from_formula(text).unwrap(), &[Input::new(&[x])], &[expected]);
}

fn assert_mlir(text: &str, calls: &[(f64, f64)]) {
    let (x, expected): (Vec<_>, Vec<_>) = calls.iter().copied().unzip();
    assert_computes(&Program::from_mlir(text).unwrap(), &[Input::new(&x)], &expected);
}

fn assert_refused(text: &str, reason: &str) {
    let compiled = Program::from_mlir(text).and_then(|it| it.compile(&[], &Options::default()));
    let error = compiled.expect_err("it is past a limit");
    assert!(error.message().contains(reason), "{error}");
}

fn two_hundred_arguments() {
    let terms: Vec<_> = (0..200).map(|index| format!("{index} * x{index:03}")).collect();
    let arrays: Vec<_> = (0..200).map(|index| [1.0, f64::from(index)]).collect();
    let inputs: Vec<_> = arrays.iter().map(|array| Input::new(array)).collect();
    let sums = [1, 2].map(|power| (0..200).map(|index| f64::from(index).powi(power)).sum());
    assert_computes(&Program::from_formula(&terms.join("+")).unwrap(), &inputs, &sums);
}

/// Each level adds 1 to `%x`, and puts the next level between the two texts that `region` gives.
fn nested(depth: usize, region: fn(usize) -> [String; 2]) -> String {
    let mut text =
        String::from("func.func @f(%x0: f64) -> f64 {\n%one = arith.constant 1.0 : f64\n");
    for level in 0..depth {
        let (next, [opening, _]) = (level + 1, region(level));
        writeln!(text, "%x{next} = arith.addf %x{level}, %one : f64\n{opening}").unwrap();
    }
    writeln!(text, "%r{depth} = math.absf %x{depth} : f64").unwrap();
    for level in (0..depth).rev() {
        writeln!(text, "scf.yield %r{} : f64\n{}", level + 1, region(level)[1]).unwrap();
    }
    text + "return %r0 : f64\n}\n"
}

/// Entered if the argument is above 1.
fn branch(level: usize) -> [String; 2] {
    let test = format!("%c{level} = arith.cmpf ogt, %x{level}, %one : f64");
    let otherwise = format!("}} else {{ scf.yield %x{} : f64 }}", level + 1);
    [format!("{test}\n%r{level} = scf.if %c{level} -> f64 {{"), otherwise]
}

/// A positive argument makes one trip.
fn one_trip(level: usize) -> [String; 2] {
    let opening = format!(
        "%from{level} = arith.constant 0 : i32
         %c{level} = arith.cmpf ogt, %x{next}, %one : f64
         %to{level} = arith.extui %c{level} : i1 to i32
         %r{level} = scf.for %i{level} = %from{level} to %to{level} step %to{level}
             iter_args(%a{level} = %one) -> f64 : i32 {{",
        next = level + 1
    );
    [opening, "}".into()]
}

/// Each function calls the next `breadth` times, and the last adds 1.
fn call_tree(depth: usize, breadth: usize) -> String {
    let mut text = String::new();
    for level in 0..depth {
        let visibility = if level == 0 { "" } else { "private" };
        writeln!(text, "func.func {visibility} @g{level}(%x0: f64) -> f64 {{").unwrap();
        for call in 0..breadth {
            writeln!(text, "%x{} = call @g{}(%x{call}) : (f64) -> f64", call + 1, level + 1)
                .unwrap();
        }
        writeln!(text, "return %x{breadth} : f64\n}}").unwrap();
    }
    text + &format!(
        "func.func private @g{depth}(%x: f64) -> f64 {{
           %one = arith.constant 1.0 : f64
           %y = arith.addf %x, %one : f64
           return %y : f64
         }}"
    )
}
