//! Ratios of gamma functions, as logarithms. With s the sign of z,
//!
//! ```text
//! log |Γ(z)| = s log Γ(|z|) + its reflection,
//! ```
//!
//! where the *reflection* is 0 for a positive z, and -log |z sin(π z) / π| for a negative one. A ratio
//! takes the first terms together, since they cancel where the arguments are large.

use super::constants::*;
use super::deviance::from_excess;
use super::logarithm::{
    branch, fine_log, fine_log_of, log_gamma, renormalized, sine_over_pi, widened,
};
use super::nearest;
use crate::steps::*;

/// Up to here, the difference of two logarithms of Γ is good to a ULP of 1.
const CANCELLING: f64 = 256.0;

/// s log Γ(|z|), and 0 at 0.
pub(super) fn unreflected(z: Expr) -> DoubleWord {
    unreflected_of(z, None)
}

/// The same at `z + lo`.
fn unreflected_of<'s>(z: Expr<'s>, lo: Option<Expr<'s>>) -> DoubleWord<'s> {
    let a = z.abs().unless(z.eq(0.0), 1.0);
    let log_a = fine_log(a);
    // Stirling's formula rounds a - 1/2 for a huge a, which would show once the terms have cancelled.
    let lost = a.at_least(4.0).fast_two_difference(0.5).lo * (log_a.hi - 1.0);
    let at_z = log_gamma(a, log_a).plus_small(lost).map(|word| word.flip_sign(z.sign_bit()));
    // ψ(a) is near log a - 1 / (2 a).
    lo.map_or(at_z, |lo| at_z.plus_small(lo.mul_add(log_a.hi, lo / a * -0.5)))
}

/// [`unreflected`] at z + m, less that at z. It is a NaN where a term overflows.
pub(super) fn unreflected_ratio<'s>(z: Expr<'s>, m: Expr<'s>) -> DoubleWord<'s> {
    let (top, sign) = (z.two_sum(m), z.sign_bit());
    let cancels = z.abs().ge(CANCELLING) & top.hi.flip_sign(sign).ge(CANCELLING);
    let together = || log_rising(z.abs(), m.flip_sign(sign)).map(|word| word.flip_sign(sign));
    branch(cancels, together, || unreflected_of(top.hi, Some(top.lo)).plus(-unreflected(z)))
}

/// log(Γ(z + m) / Γ(z)), where both arguments are at least 1. Its error shrinks with m.
///
/// With the deviance D of the shape z and the excess m, and Stirling's series S, it is
///
/// ```text
/// m log(z + m) - D - log(1 + m / z) / 2 + S(z + m) - S(z),    S = w / 12 + w^3 R(w),    w = 1 / z.
/// ```
pub(super) fn log_rising<'s>(z: Expr<'s>, m: Expr<'s>) -> DoubleWord<'s> {
    let top = z.two_sum(m);
    let (deviance, log_quotient) = from_excess(z, widened(m));
    let leading = fine_log_of(top).times_float(m).plus(-deviance);

    let ends = [1.0 / z, 1.0 / top.hi];
    let [numerator, denominator] = z.by_type(REMAINDER_F32, REMAINDER_F64);
    let (above, above_slope) = value_and_slope(ends, &[&[0.0; 3], numerator].concat());
    let (below, below_slope) = value_and_slope(ends, denominator);
    let slope = above_slope.sub_product(above / below, below_slope) / ends[1].horner(denominator);
    let series = -(m * ends[0] * ends[1]) * (slope + 1.0 / 12.0);
    renormalized(leading.plus(log_quotient.map(|word| word * -0.5)).plus_small(series))
}

/// A polynomial at the first end, and the slope of its chord to the second. No terms cancel where the
/// ends are close.
fn value_and_slope<'s>(ends: [Expr<'s>; 2], coefficients: &[f64]) -> (Expr<'s>, Expr<'s>) {
    let (leading, rest) = coefficients.split_last().expect("a polynomial has a term");
    rest.iter().rfold((ends[0].like(*leading), ends[0].like(0.0)), |(value, slope), &next| {
        (value.mul_add(ends[0], next), slope.mul_add(ends[1], value))
    })
}

/// What the reflection formula adds to the logarithm of a product of gamma functions.
///
/// At a pole it stands for the residue, so that two poles leave their limit.
#[derive(Clone, Copy)]
pub(super) struct Reflection<'s> {
    pub log: DoubleWord<'s>,
    /// The sign bit of the product.
    pub sign: Expr<'s>,
    /// The poles above the bar less those below it, as a float.
    pub order: Expr<'s>,
}

impl<'s> Reflection<'s> {
    /// That of Γ(z), for a normalized `z`.
    pub fn of(z: DoubleWord<'s>) -> Self {
        // The low word of a huge z can make a second whole part.
        let (zero, first) = (z.hi.like(0.0), nearest(z.hi));
        let rest = (z.hi - first).two_sum(z.lo);
        let second = nearest(rest.hi);
        let r = (rest.hi - second).two_sum(rest.lo);
        let (is_negative, is_pole) = (z.hi.lt(0.0), z.hi.le(0.0) & r.hi.eq(0.0));
        // The cosine is near 1 - 4 r^2 where the low word counts.
        let sine = sine_over_pi(r.hi).plus_small(r.lo.sub_product(r.hi * r.hi * 4.0, r.lo));
        let sine = sine.map(|word| word.flip_sign(r.hi.sign_bit()));
        let log_sine = fine_log_of(sine).unless(is_pole, widened(zero));
        // Γ has the sign of (-1)^floor(z), and so has its residue.
        let is_odd = is_whole(first * 0.5) ^ is_whole(second * 0.5) ^ r.hi.lt(0.0);
        Reflection {
            log: widened(zero).unless(is_negative, -fine_log_of(-z).plus(log_sine)),
            sign: (is_negative & is_odd).select(z.hi.sign_bit(), 0),
            order: zero.unless(is_pole, 1.0),
        }
    }

    pub fn times(self, other: Self) -> Self {
        let (sign, order) = (self.sign ^ other.sign, self.order + other.order);
        Reflection { log: self.log.plus(other.log), sign, order }
    }

    pub fn over(self, other: Self) -> Self {
        self.times(Reflection { log: -other.log, order: -other.order, ..other })
    }

    /// Nothing, except in the rare case of `condition`. There `slow_path` gives it.
    pub fn rarely(
        like: Expr<'s>,
        condition: Expr<'s>,
        slow_path: impl FnOnce() -> Self,
    ) -> Reflection<'s> {
        let usual = [like.like(-0.0), like.like(-0.0), like.to_bits().like(0), like.like(0.0)];
        let [hi, lo, sign, order] = like.scope().rare(condition, usual, || {
            let Reflection { log, sign, order } = slow_path();
            [log.hi, log.lo, sign, order]
        });
        Reflection { log: DoubleWord { hi, lo }, sign, order }
    }
}
