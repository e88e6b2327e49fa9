//! Math functions as recipes. Internal to estrin, with no stable API.
//!
//! A recipe is a function from [`Expr`](estrin_ir::Expr)s to `Expr`s, written once for every
//! target from exact ops and the shared `steps`. Its constants come from the Sollya script beside
//! it, by way of `scripts/coefficients`.

// Until every family has landed, some steps have no user.
#![allow(dead_code, unused_imports)]

mod exponential;
mod gaussian;
mod inverse_trigonometric;
mod literals;
mod logarithmic;
mod power;
mod real;
mod steps;
mod trigonometric;

use estrin_ir::{Builder, Op, Values};

pub use real::expand_real;

/// How much of the plane complex multiplication and division get right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComplexRange {
    Basic,
    #[default]
    Improved,
    Full,
}

/// The results of `op` in real ops, if it is a complex op other than `create`, `re` and `im`.
pub fn expand_complex(_: &mut Builder, _: Op, _: ComplexRange) -> Option<Values> {
    None
}
