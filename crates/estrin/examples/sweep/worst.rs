//! The worst inputs, and the file that keeps them for the quick test.

use std::path::Path;
use std::{fmt, fs, io};

use estrin_ir::Scalar;

use crate::inputs::Pair;
use crate::variants::Subject;

#[derive(Clone, Copy)]
pub struct Worst {
    pub ulps: f64,
    pub at: Pair,
    pub arity: usize,
}

impl Worst {
    pub fn raise(&mut self, other: Worst) {
        if other.ulps > self.ulps {
            *self = other;
        }
    }
}

impl fmt::Display for Worst {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.4} ULP at {:?}", self.ulps, &self.at[..self.arity])
    }
}

/// Each line is an op's name without its dialect, a type, and the bits of the arguments.
pub fn save(path: &Path, subject: &Subject, worsts: &[Worst]) -> io::Result<()> {
    let Subject { function, dtype, .. } = subject;
    let opcode = function.ir[function.ir.ops(function.body())[0]].opcode;
    let key = format!("{} {dtype}", opcode.short_name());
    let bits = |&x: &f64| Some(format!(" {:x}", Scalar::from_f64(dtype.ir(), x)?.bits));
    let line =
        |it: &Worst| key.clone() + &it.at[..it.arity].iter().filter_map(bits).collect::<String>();

    let old = if path.exists() { fs::read_to_string(path)? } else { String::new() };
    let mut lines: Vec<_> = old.lines().map(String::from).chain(worsts.iter().map(line)).collect();
    lines.sort();
    lines.dedup();
    fs::write(path, lines.join("\n") + "\n")
}
