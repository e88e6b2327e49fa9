//! Math functions as recipes. Internal to estrin, with no stable API.
//!
//! A recipe is a function from [`Expr`](estrin_ir::Expr)s to `Expr`s, written once for every
//! target from exact ops and the shared `steps`. Its constants come from the Sollya script beside
//! it, by way of `scripts/coefficients`. docs/accuracy.md has the error that each was measured at.

mod complex;
mod exponential;
mod gaussian;
mod inverse_trigonometric;
mod literals;
mod logarithmic;
mod power;
mod real;
mod steps;
mod trigonometric;

pub use complex::{ComplexRange, expand_complex};
pub use real::{expand_real, expand_real_within};
