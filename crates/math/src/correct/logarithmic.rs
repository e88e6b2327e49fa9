//! Logarithms and inverse hyperbolic functions. For a power of two `p = 2^e` near `u`,
//!
//! ```text
//! log2 u = e + s P(s^2),    s = (u - p) / (u + p).
//! ```
//!
//! Each function writes `s` so that it does not cancel where `u` is near 1.

use std::f64::consts::FRAC_1_SQRT_2;

use super::constants::*;
use super::{Real, Stage, Stages};
use crate::logarithmic::Decomposed;
use crate::steps::*;

/// Of any f32.
pub(super) fn binary_logarithm<'s>(x: Expr<'s>, stage: Stage, series: &Stages) -> Real<'s> {
    let is_special = x.is_outside(f32::from_bits(1).into(), x.largest());
    of_positive(stage.real(x), series).rarely(is_special, || at_an_end(x, -INF))
}

/// It is exact at powers of two.
fn of_positive<'s>(u: Real<'s>, series: &Stages) -> Real<'s> {
    let power = Decomposed::new(u.hi, FRAC_1_SQRT_2);
    let p = power.power();
    beyond(power, (u - p) / (u + p), series)
}

/// `e + s P(s^2)`, for the `e` of `power`.
fn beyond<'s>(power: Decomposed<'s>, s: Real<'s>, series: &Stages) -> Real<'s> {
    s.mul_add((s * s).polynomial(series), power.exponent())
}

pub(super) fn log2<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    binary_logarithm(x[0], stage, &LOGARITHM)
}

pub(super) fn log<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    log2(x, stage) * LN_2
}

pub(super) fn log10<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    log2(x, stage) * LOG10_2
}

/// `at_zero` for a zero, a NaN for a negative number, and otherwise `x`, which is infinite or a NaN.
fn at_an_end(x: Expr, at_zero: f64) -> Expr {
    x.sqrt().unless(x.eq(0.0), at_zero)
}

/// `u = 1 + x`.
pub(super) fn log1p<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (rough, x) = (x[0] + 1.0, stage.real(x[0]));
    let u = x + 1.0;
    let power = Decomposed::new(u.hi, FRAC_1_SQRT_2);
    let p = x.like(power.power());
    let log = beyond(power, (x - (p - 1.0)) / (u + p), &LOGARITHM) * LN_2;
    log.rarely(rough.is_outside(two_to(-24), rough.largest()), || at_an_end(rough, -INF))
}

/// `u = x + sqrt(x^2 - 1)`. Unless that is 1, it is at least 1 + 2^-11, so its rounding can be afforded.
pub(super) fn acosh<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (is_special, wide) = (x[0].is_outside(1.0, x[0].largest()), stage.real(x[0]));
    let u = wide + wide.mul_add(wide, -1.0).quick_sqrt();
    (of_positive(u, &LOGARITHM) * LN_2).rarely(is_special, || (x[0] - 1.0).sqrt())
}

/// `u = a + w`, for `w = sqrt(a^2 + 1)`. Where `p` is 1, `s` is also `a / (w + 1)`.
pub(super) fn asinh<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (is_special, a) = (a[0].exceeds(a[0].largest()), stage.real(a[0]));
    let w = a.mul_add(a, 1.0).quick_sqrt();
    let u = a + w;
    let power = Decomposed::new(u.hi, FRAC_1_SQRT_2);
    let p = power.power();
    let is_small = p.eq(1.0);
    let s = (u - p).unless(is_small, a) / (u.unless(is_small, w) + p);
    (beyond(power, s, &LOGARITHM) * LN_2).rarely(is_special, || a.hi)
}

/// Half the logarithm of `u = (1 + a) / (1 - a)`, whose division merges with that of `s`.
pub(super) fn atanh<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (above, below) = (1.0 + a[0], 1.0 - a[0]);
    // Bits are a logarithm to within 0.086. So |log2(u / p)| < 0.587, and |s| < 0.201.
    let ratio = (above.to_bits() - below.to_bits() + above.bits_of(1.0)).from_bits();
    let power = Decomposed::new(ratio, 0.75);
    let [wide, p] = [a[0], power.power()].map(|it| stage.real(it).hi);
    // With p at most 2^25, these sums are exact in one word.
    let [sum, difference] = [1.0 + p, 1.0 - p].map(|it| stage.real(it));
    let s = sum.mul_add(wide, difference) / difference.mul_add(wide, sum);
    let is_special = a[0].exceeds(1.0 - two_to(-24));
    (beyond(power, s, &LOGARITHM) * LN_2.map(|word| word / 2.0))
        .rarely(is_special, || at_an_end(below, INF))
}
