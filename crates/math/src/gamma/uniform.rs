//! The incomplete functions near the centre, where large shapes would make their sums long.
//!
//! This is the uniform expansion of Temme, "The asymptotic expansion of the incomplete gamma
//! functions" (1979), in a form that serves the beta function too. For shapes a and b, let
//!
//! ```text
//! m = a b / (a + b),    δ = (b - a) / (a + b),    m η^2 / 2 = D,
//! ```
//!
//! where D is the deviance and η has the sign of the excess. m is the *size* and δ the *skew*. The gamma
//! function is the limit of an infinite b. In η the density is proportional to e^(-m η^2 / 2) g(η), where
//! g depends on δ alone, and its Taylor series converges for |η| < 2 √π. Integration by parts gives
//! the tail beyond η as
//!
//! ```text
//! e^-D (erfcx(√D) / 2 ± B(η) / ((1 + B(1) / m) √(2 π m))),    B(k - 1) = g(k) + (k + 1) B(k + 1) / m,
//! ```
//!
//! where g(k) and B(k) are the Taylor coefficients, and ± is the sign of η.

use std::f64::consts::TAU;

use crate::gaussian::erfcx_of_positive;
use crate::steps::*;

include!("generated/uniform.rs");

/// Whether |η| <= 1/2. The expansion needs that, and a size of 16 or more.
pub(super) fn is_central<'s>(deviance: Expr<'s>, size: Expr<'s>) -> Expr<'s> {
    deviance.le(size * 0.125)
}

/// The tail over e^-D. `side` is the sign of η, as 1 or -1. `skew` is `None` for the gamma function.
pub(super) fn central_factor<'s>(
    deviance: Expr<'s>,
    size: Expr<'s>,
    skew: Option<Expr<'s>>,
    side: Expr<'s>,
) -> Expr<'s> {
    let taylor = |k: usize| match (TAYLOR[k - 1], skew) {
        (row, None) => size.like(row.iter().rev().sum::<f64>()),
        (row, Some(skew)) if k % 2 == 1 => (skew * skew).horner(row) * skew,
        (row, Some(skew)) => (skew * skew).horner(row),
    };
    let (zero, inverse) = (size.like(0.0), 1.0 / size);
    let eta = (deviance / size * 2.0).sqrt() * side;
    let (mut polynomial, mut latest) = (zero, [zero; 2]);
    for k in (1..=size.by_type(9, TAYLOR.len())).rev() {
        let coefficient = (inverse * (k + 1) as f64).mul_add(latest[1], taylor(k));
        polynomial = polynomial.mul_add(eta, coefficient);
        latest = [coefficient, latest[0]];
    }
    let divisor = latest[1].mul_add(inverse, 1.0) * (size * TAU).sqrt();
    erfcx_of_positive(deviance.sqrt()).mul_add(0.5, polynomial * side / divisor)
}
