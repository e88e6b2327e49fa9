//! The worst inputs, and the file that keeps them for the quick test.

use std::path::Path;
use std::{fmt, fs, io};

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

    fn arguments(&self) -> String {
        self.at[..self.arity].iter().map(|x| format!(" {x:?}")).collect()
    }
}

impl fmt::Display for Worst {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.4} ULP at{}", self.ulps, self.arguments())
    }
}

/// Each line is a function, a type and the arguments.
pub fn save(path: &Path, subject: &Subject, worsts: &[Worst]) -> io::Result<()> {
    let old = if path.exists() { fs::read_to_string(path)? } else { String::new() };
    let key = format!("{} {}", subject.row.name, subject.dtype);
    let kept = old.lines().filter(|line| !line.starts_with(&key)).map(String::from);
    let mut lines: Vec<_> =
        kept.chain(worsts.iter().map(|it| key.clone() + &it.arguments())).collect();
    lines.sort();
    lines.dedup();
    fs::write(path, lines.join("\n") + "\n")
}

#[cfg(test)]
pub fn read(text: &str, subject: &Subject) -> Vec<Pair> {
    let key = format!("{} {}", subject.row.name, subject.dtype);
    let pair = |arguments: &str| {
        let mut numbers = arguments.split_whitespace().map(|word| word.parse().unwrap());
        [(); 2].map(|()| numbers.next().unwrap_or(0.0))
    };
    text.lines().filter_map(|line| line.strip_prefix(&key)).map(pair).collect()
}
