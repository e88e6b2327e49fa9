//! The derivatives of the functions whose own steps would give inaccurate or wrong ones.

use std::f64::consts::PI;

use estrin_ir::{Expr, Opcode};
use estrin_math::Derivative::{self, Partials, Slope};
use estrin_math::Spec;

use super::scaling;

pub(super) const ONE: Derivative = Slope(|x, _| x.like(1.0));

/// Those of `x - n y`, for the whole quotient `n`.
pub(super) const REMAINDER: Derivative = Partials(&[
    Some(|_, remainder| remainder.like(1.0)),
    Some(|x, remainder| ((remainder - x[0]) / x[1]).unary(Opcode::RoundEven)),
]);

pub(super) const LDEXP: Derivative = Partials(&[Some(|x, y| scaling::ldexp(y.like(1.0), x[1]))]);

/// The power of two by which `frexp` scales.
pub(super) const MANTISSA: Derivative =
    Slope(|x, mantissa| (mantissa / x).unless(mantissa.eq(x) & (x + x).eq(x), 1.0));

/// `1 / (1 + |x|)^2`
pub(super) const SOFTSIGN: Derivative = Slope(|x, _| {
    let inverse = 1.0 / (x.abs() + 1.0);
    inverse * inverse
});

/// `(cos t - sin t / t) / x`, for `t = π x`. That cancels near zero, where Taylor's series serves:
/// `-(π t / 3) (1 - t^2 / 10 (1 - t^2 / 28 (...)))`, whose divisors are `2k (2k + 3)`.
pub(super) const SINC: Derivative = Slope(|x, _| {
    let t = x * PI;
    let level = |rest, k: i32| 1.0 - t * t * (1.0 / f64::from(2 * k * (2 * k + 3))) * rest;
    let near_zero = t * (-PI / 3.0) * (1..=11).rev().fold(x.like(1.0), level);
    let elsewhere = (x.unary(Opcode::CosPi) - x.unary(Opcode::SinPi) / t) / x;
    elsewhere.unless(x.abs().lt(0.625), near_zero)
});

/// These are named here so that a derivative in the degrees of freedom is refused by their own names.
pub(super) const CHDTR: Derivative = Partials(&[None, Some(chi_square_density)]);
pub(super) const CHDTRC: Derivative = Partials(&[None, Some(|x, y| -chi_square_density(x, y))]);

fn chi_square_density<'s>(x: &[Expr<'s>], tail: Expr<'s>) -> Expr<'s> {
    let gammainc = Spec::of(Opcode::GammaInc).expect("it is a math function");
    gammainc.derivative.at(1, &[x[0] * 0.5, x[1] * 0.5], tail).expect("it has a density") * 0.5
}
