//! Formulas and NumPy's promotion. Internal to estrin, with no stable API.
//!
//! A formula is [parsed](parse()), and a Python function traced, into a [`Graph`], which has no
//! types. For each set of argument types, [`lower()`] makes a function of the IR from it.

mod array;
mod builtins;
mod dtype;
mod graph;
mod literal;
mod lower;
mod parse;
mod serial;

pub use array::ArrayCall;
pub use builtins::Builtin;
pub use dtype::{DType, DTypeExt, Kind, Typing};
pub use graph::{Graph, Id, Node, Parameter};
pub use literal::{Literal, parse_float};
pub use lower::{Binding, Lowered, convert, lower};
pub use parse::{Formula, normalize_name, parse};

/// Every function that a formula can call, those of whole arrays included, under each of its names.
pub fn function_names<'n>() -> impl Iterator<Item = &'n str> {
    Builtin::names().chain(array::ArrayBuiltin::names()).chain(["diff"])
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let name = name.get(..64).unwrap_or(name).to_lowercase();
    let tolerance = name.chars().count().div_ceil(3);
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    let scored = candidates.into_iter().map(|other| (distance(other), other));
    // People seldom get the start of a word wrong.
    let agreed = |other: &str| name.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let near = scored.filter(|&(slips, _)| slips <= tolerance);
    near.min_by_key(|&(slips, other)| (slips, std::cmp::Reverse(agreed(other)), other.len()))
        .map(|pair| pair.1)
}
