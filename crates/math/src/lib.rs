//! Math functions as recipes. Internal to estrin, with no stable API.
//!
//! Each real function is a [`Spec`], which stands beside its recipe. A recipe is a function from
//! [`Expr`](estrin_ir::Expr)s to `Expr`s, written once for every target from exact ops and the shared
//! `steps`. Its constants come from the Sollya script beside it, by way of `scripts/coefficients`.
//! docs/internals/functions.md shows how to add one.

mod bessel;
mod complex;
mod correct;
mod exponential;
mod families;
mod gamma;
mod gaussian;
mod integral;
mod inverse_trigonometric;
mod literals;
mod logarithmic;
mod power;
mod real;
mod spec;
mod steps;
mod trigonometric;

pub use complex::{ComplexRange, expand_complex};
pub use correct::refuse_unless_correct;
pub use families::{FAMILIES, Family, SPECS};
pub use real::{expand_real, expand_real_within};
pub use spec::{Derivative, HardCases, Interval, PerTier, Spec};
