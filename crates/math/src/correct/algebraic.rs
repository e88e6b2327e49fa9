//! Roots.

use super::constants::*;
use super::{Real, Stage};
use crate::steps::*;

/// `y (1 - e)^(-1/2)` for a guess `y` and `e = 1 - x y^2`, to the term in `e^2`. That leaves 2^-40.6 of
/// a 14-bit estimate's error, and 2^-65 of the error of a quotient in f32.
pub(super) fn rsqrt<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (x, wide) = (x[0], stage.real(x[0]));
    let y = match stage {
        Stage::Estimate if x.scope().features.rsqrt_estimate_bits >= 14 => {
            stage.real(wide.hi.unary(Opcode::RsqrtEstimate))
        }
        _ => stage.real(1.0 / x.sqrt()),
    };
    let e = (-(wide * y)).mul_add(y, 1.0);
    let root = (y * e).mul_add(e.mul_add(3.0 / 8.0, 0.5), y);
    // At a special value `e` is a NaN. Testing it also spares us from trusting the machine's estimate.
    root.rarely(e.hi.abs().exceeds(1.001 * two_to(-13)), || 1.0 / wide.hi.sqrt())
}

/// `y ((1 + s) / (1 - s))^(1/3)`, for a guess `y` within 4% and `s = (a - y^3) / (a + y^3)`.
pub(super) fn cbrt<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    // The roots of these ends round to zero and to infinity.
    let a = stage.real(a[0]).clamped(two_to(-600), two_to(600));
    // The guess has a third of the high word of `a`. From 2^52 up, a float's low bits count on from it.
    let high_word = (a.hi.to_bits() >> 32 | two_to(52).to_bits()).from_bits();
    // Two thirds of the bias restore it, and 0.033 of a binade less centres the error.
    let offset = (two_to(52) + 1023.0 * two_to(20)) * 2.0 / 3.0 - 0.033 * two_to(20);
    let y = a.like((high_word.mul_add(1.0 / 3.0, offset).to_bits() << 32).from_bits());
    let cube = y * y * y;
    y * ((a - cube) / (a + cube)).polynomial(&CUBE_ROOT)
}

/// The refinement has the exact sum of the squares. If the root is a midpoint, its remainder is zero.
pub(super) fn hypot<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let [a, b] = [x[0], x[1]].map(|it| stage.real(it));
    let sum = a.mul_add(a, b.hi * b.hi);
    // An infinity wins even over a NaN.
    let special = || sum.hi.unless(a.hi.abs().eq(INF) | b.hi.abs().eq(INF), INF);
    sum.quick_sqrt().rarely(sum.hi.is_outside(0.0, two_to(300)), special)
}
