//! `estrin opt --canonicalize --cse` beside `mlir-opt-22`, in time and in memory.
//!
//! `cargo bench -p estrin --bench opt`. The two take turns, and each one's best time counts, from
//! the start of its process to its end. GNU `time` gives the peak resident memory.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use fastrand::Rng;

const TOOLS: [&[&str]; 2] = [&[env!("CARGO_BIN_EXE_estrin"), "opt"], &["mlir-opt-22"]];
const PASSES: [&str; 2] = ["--canonicalize", "--cse"];

/// A name, the number of functions, the ops in each, and the number of runs.
const FILES: [(&str, usize, usize, usize); 3] =
    [("small", 1, 30, 40), ("one function", 1, 100_000, 7), ("1,000 functions", 1000, 100, 7)];

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.mlir");
    println!("Each pair is estrin, then mlir-opt-22.");
    println!("{:<16}{:>8}{:^20}{:>7}{:^16}{:^16}", "file", "ops", "ms", "ratio", "MiB", "ops left");
    for (name, functions, ops, runs) in FILES {
        let mut rng = Rng::with_seed(0);
        let text: String = (0..functions).map(|index| function(index, ops, &mut rng)).collect();
        std::fs::write(&path, &text).unwrap();
        let [(our_mib, our_ops), (their_mib, their_ops)] =
            TOOLS.map(|tool| mib_and_ops(tool, &path));
        let [mut ours, mut theirs] = [f64::INFINITY; 2];
        for _ in 0..runs {
            ours = ours.min(milliseconds(TOOLS[0], &path));
            theirs = theirs.min(milliseconds(TOOLS[1], &path));
        }
        print!("{name:<16}{:>8}{ours:>10.2}{theirs:>10.2}{:>7.1}", op_count(&text), theirs / ours);
        println!("{our_mib:>8.1}{their_mib:>8.1}{our_ops:>8}{their_ops:>8}");
    }
}

fn milliseconds(tool: &[&str], path: &Path) -> f64 {
    let mut command = Command::new(tool[0]);
    command.args(&tool[1..]).args(PASSES).arg(path).stdout(Stdio::null());
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?}");
    start.elapsed().as_secs_f64() * 1e3
}

/// The peak memory, and the ops in the output.
fn mib_and_ops(tool: &[&str], path: &Path) -> (f64, usize) {
    let mut command = Command::new("time");
    let output = command.arg("--format=%M").args(tool).args(PASSES).arg(path).output();
    let output = output.expect("GNU time, which is Debian's package `time`");
    let [printed, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}: {said}");
    (said.trim().parse::<f64>().unwrap() / 1024.0, op_count(&printed))
}

fn op_count(text: &str) -> usize {
    text.matches(" = ").count()
}

/// A chain of steps, of which some fold, some repeat an op, some are dead and most stay.
fn function(index: usize, ops: usize, rng: &mut Rng) -> String {
    let mut text = format!("func.func @f{index}(%v0: f32, %v1: f32) -> f32 {{\n");
    let (mut last, mut written) = (1, 0);
    while written < ops {
        let (x, y, n) = (last, last - rng.usize(1..=last.min(8)), last + 1);
        let step = match rng.u8(..8) {
            0 => format!(
                "%a{n} = arith.constant {}.5 : f32
                 %b{n} = arith.mulf %a{n}, %a{n} : f32
                 %v{n} = arith.addf %v{x}, %b{n} : f32",
                rng.u32(..1000)
            ),
            1 => format!(
                "%a{n} = arith.subf %v{x}, %v{y} : f32
                 %b{n} = arith.subf %v{x}, %v{y} : f32
                 %v{n} = arith.divf %a{n}, %b{n} : f32"
            ),
            2 => format!(
                "%a{n} = arith.constant 1.0 : f32
                 %b{n} = math.sqrt %v{y} : f32
                 %v{n} = arith.mulf %v{x}, %a{n} : f32"
            ),
            3 => format!(
                "%a{n} = arith.cmpf olt, %v{x}, %v{y} : f32
                 %v{n} = arith.select %a{n}, %v{x}, %v{y} : f32"
            ),
            4 => format!("%v{n} = math.exp %v{x} : f32"),
            5 => format!("%v{n} = arith.mulf %v{x}, %v{y} fastmath<contract> : f32"),
            _ => format!("%v{n} = arith.addf %v{x}, %v{y} : f32"),
        };
        step.lines().for_each(|line| writeln!(text, "  {}", line.trim_start()).unwrap());
        (last, written) = (n, written + op_count(&step));
    }
    text + &format!("  return %v{last} : f32\n}}\n")
}
