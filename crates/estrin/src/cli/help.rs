//! What `--help` says below the options: examples, the targets and the functions.

use std::sync::LazyLock;

use crate::target;

/// Each command, with what its examples do and their command lines. A test runs all but the timed one.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &str, &str)] = &[
    ("run", "GELU at seven points", "-e '0.5*x*(1+erf(x/sqrt(2)))' x=-3:3:7"),
    ("run", "a decay, to a file for NumPy", "-e 'exp(-k*t)' k=0.5 t=0:10:1000 -o decay.npy"),
    ("compile", "an object for this machine", "-e 'mish(x: f32) = x*tanh(softplus(x))' -o mish.o"),
    ("compile", "its header", "-e 'mish(x: f32) = x*tanh(softplus(x))' -o mish.h"),
    ("compile", "an ES module", "-e 'polar(x, y) = hypot(x, y), atan2(y, x)' -o polar.mjs"),
    ("check", "where a formula loses accuracy, and a better one", "-e '1 + erf(x)' --type f32 --range x=-5:5"),
    ("bench", "how fast a formula runs", "-e 'x*expit(x)' --type f32 --range x=-8:8"),
];

const WIDTH: usize = 96;

/// For the command as a whole: the first example of each of its parts.
pub(super) fn overview() -> String {
    let firsts = EXAMPLES.chunk_by(|a, b| a.0 == b.0).map(|rows| &rows[0]);
    with_lists(firsts)
}

pub(super) fn of(command: &str) -> String {
    with_lists(EXAMPLES.iter().filter(|row| row.0 == command))
}

fn with_lists<'e>(examples: impl Iterator<Item = &'e (&'e str, &'e str, &'e str)>) -> String {
    let example = |(command, purpose, words): &(&str, &str, &str)| {
        format!("  # {purpose}\n  estrin {command} {words}\n")
    };
    format!("Examples:\n{}\n{}", examples.map(example).collect::<String>(), *LISTS)
}

/// Every start of the command makes the help of each of its parts, so these are made only once.
static LISTS: LazyLock<String> = LazyLock::new(|| {
    let mut functions: Vec<_> = estrin_formula::function_names().collect();
    functions.sort_unstable();
    functions.dedup();
    format!("Targets:\n{}\n\nFunctions:\n{}", wrapped(target::names()), wrapped(functions))
});

/// An indented paragraph of the words.
fn wrapped<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + 1 + word.len() <= WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n")
}
