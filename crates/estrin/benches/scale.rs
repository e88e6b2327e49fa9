//! How the time and the memory of a compilation grow from 1,000 to 100,000 ops.
//!
//! `cargo bench -p estrin --bench scale`. Each function is compiled from text to an object in a
//! process of its own, whose peak resident memory Linux reports.

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use estrin::{Format, Options, Program};
use fastrand::Rng;

/// Writes the op or ops that define `%v{n}` from two earlier values, and counts them.
type Step = fn(&mut String, usize, [usize; 2]) -> usize;

/// A name, how far back operands are taken from, and a step.
const SHAPES: [(&str, usize, Step); 5] = [
    ("chain", 4, arithmetic),
    ("long-lived", usize::MAX, arithmetic),
    ("math", 8, math),
    ("mixed-widths", 8, mixed_widths),
    ("control-flow", 8, control_flow),
];

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, shape, ops] = &arguments[..]
        && let Ok(ops) = ops.parse()
    {
        return measure(shape, ops);
    }
    println!("{:<14}{:>9}{:>10}{:>11}{:>8}", "function", "ops", "ms", "µs per op", "MiB");
    for (shape, ..) in SHAPES {
        for ops in ["1000", "10000", "100000"] {
            let status = Command::new(&arguments[0]).args([shape, ops]).status().unwrap();
            assert!(status.success(), "{shape} of {ops} ops did not compile");
        }
    }
}

fn measure(shape: &str, ops: usize) {
    let &(_, reach, step) = SHAPES.iter().find(|row| row.0 == shape).expect("a shape's name");
    let text = function(ops, reach, step);
    let start = Instant::now();
    Program::from_mlir(&text).unwrap().emit(Format::Object, &[], "", &Options::default()).unwrap();
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let per_op = milliseconds * 1e3 / ops as f64;
    println!("{shape:<14}{ops:>9}{milliseconds:>10.1}{per_op:>11.1}{:>8}", peak_kib() >> 10);
}

fn peak_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse().unwrap()
}

/// Each step uses the one before, so that none is dead.
fn function(ops: usize, reach: usize, step: Step) -> String {
    let mut text = String::from("func.func @f(%v0: f32, %v1: f32) -> f32 {\n");
    let (mut rng, mut last, mut written) = (Rng::with_seed(0), 1, 0);
    while written < ops {
        let other = last - rng.usize(1..=reach.min(last));
        written += step(&mut text, last + 1, [last, other]);
        last += 1;
    }
    text + &format!("return %v{last} : f32\n}}\n")
}

fn arithmetic(text: &mut String, n: usize, [x, y]: [usize; 2]) -> usize {
    let op = ["addf", "mulf", "subf", "divf"][n % 4];
    writeln!(text, "%v{n} = arith.{op} %v{x}, %v{y} : f32").unwrap();
    1
}

/// One op in ten is a math function.
fn math(text: &mut String, n: usize, [x, y]: [usize; 2]) -> usize {
    if !n.is_multiple_of(10) {
        return arithmetic(text, n, [x, y]);
    }
    writeln!(text, "%v{n} = math.{} %v{x} : f32", ["exp", "log", "tanh"][n % 3]).unwrap();
    1
}

fn mixed_widths(text: &mut String, n: usize, [x, y]: [usize; 2]) -> usize {
    let ty = ["i8", "i32", "i64"][n % 3];
    writeln!(
        text,
        "%i{n} = arith.fptosi %v{x} : f32 to {ty}
         %p{n} = arith.muli %i{n}, %i{n} : {ty}
         %d{n} = arith.sitofp %p{n} : {ty} to f64
         %f{n} = arith.truncf %d{n} : f64 to f32
         %v{n} = arith.addf %f{n}, %v{y} : f32"
    )
    .unwrap();
    5
}

fn control_flow(text: &mut String, n: usize, [x, y]: [usize; 2]) -> usize {
    writeln!(
        text,
        "%c{n} = arith.cmpf ogt, %v{x}, %v{y} : f32
         %v{n} = scf.if %c{n} -> f32 {{
           %w = scf.while (%a = %v{x}) : (f32) -> f32 {{
             %above = arith.cmpf ogt, %a, %v{y} : f32
             scf.condition(%above) %a : f32
           }} do {{
           ^bb0(%b: f32):
             %root = math.sqrt %b : f32
             scf.yield %root : f32
           }}
           scf.yield %w : f32
         }} else {{
           scf.yield %v{x} : f32
         }}"
    )
    .unwrap();
    9
}
