//! An angle as a whole number of quadrants and a remainder.

use std::f64::consts::FRAC_2_PI;

use super::huge;
use crate::steps::*;

include!("generated/quadrant.rs");

/// The angle `count * π/2 + r - excess`, with `|r|` at most a little over π/4.
#[derive(Clone, Copy)]
pub(super) struct Quadrant<'s> {
    /// An integer, of which only the two lowest bits mean anything.
    pub count: Expr<'s>,
    pub r: Expr<'s>,
    /// About an ULP of `r` at most, unless `r` is so small that it is its own sine. Where the angle
    /// is a zero this is +0, so subtracting it keeps the sign.
    pub excess: Expr<'s>,
}

impl<'s> Quadrant<'s> {
    /// Cody and Waite's reduction, with Payne and Hanek's as the rare case.
    pub fn of(x: Expr<'s>, mode: Mode) -> Self {
        let n = x.round_product_to(FRAC_2_PI, 1.0);
        let [r, excess] = if x.has_fma() { fused(x, n.value) } else { unfused(x, n.value) };
        let fields = |Quadrant { count, r, excess }| [count, r, excess];
        let [count, r, excess] = unless_huge(x, mode, [n.bits, r, excess], fields);
        Quadrant { count, r, excess }
    }

    /// This angle less π/4, an eighth of a turn, and plus `small`, which is at most that in magnitude.
    /// Its error is a fraction of a ULP of `small`, however small `r` comes out.
    pub fn an_eighth_behind(self, small: Expr<'s>) -> Self {
        let Quadrant { count, r, excess } = self;
        // A negative remainder goes an eighth forward instead, from the quadrant before.
        let sign = (r + small).sign_bit();
        let [first, second, _] = r.by_type(HALF_PI_F32, HALF_PI_F64);
        let [hi, lo] = [first, second].map(|piece| r.like(-piece / 2.0).flip_sign(sign));
        let moved = hi.fast_two_sum(r).plus_small(lo - excess).plus_small(small).normalized();
        Quadrant { count: count - (sign >> (r.ty().bits() - 1)), r: moved.hi, excess: -moved.lo }
    }
}

/// `usual`, except where `x` is finite and beyond the reductions of this file. There, what `finish`
/// makes of its quadrant. Those reductions turn an infinity into a NaN, as is wanted.
pub(super) fn unless_huge<'s, const N: usize>(
    x: Expr<'s>,
    mode: Mode,
    usual: [Expr<'s>; N],
    finish: impl FnOnce(Quadrant<'s>) -> [Expr<'s>; N],
) -> [Expr<'s>; N] {
    // The pieces of π/2 leave an error that grows with the count n of quadrants. Without FMA their
    // products with n must also be exact: n < 2^13 in f32, whose pieces have 11 bits, and here
    // n < 2^24 in f64, whose pieces have 26.
    let limit = if x.has_fma() { x.by_type(32768.0, two_to(32)) } else { x.by_type(12800.0, 2e7) };
    let reduce = || finish(huge::reduce(x));
    x.scope().rare(x.abs().gt(limit), usual, || match mode.no_infinities || mode.no_nans {
        true => reduce(),
        false => x.scope().rare(x.abs().lt(f64::INFINITY), usual, reduce),
    })
}

/// `x - n * quadrants * π/2` to about an ULP, by FMA.
pub(super) fn rounded_remainder<'s>(x: Expr<'s>, n: Expr<'s>, quadrants: f64) -> Expr<'s> {
    let pieces = x.by_type(HALF_PI_F32, HALF_PI_F64);
    pieces.iter().fold(x, |r, piece| r.sub_product(n, piece * quadrants))
}

/// Bit `index` of an integer, moved to the top.
pub(super) fn bit_on_top(integer: Expr, index: u32) -> Expr {
    integer << (integer.ty().bits() - 1 - index)
}

fn fused<'s>(x: Expr<'s>, n: Expr<'s>) -> [Expr<'s>; 2] {
    let [first, second, third] = x.by_type(HALF_PI_F32, HALF_PI_F64);
    let exact = x.sub_product(n, first);
    // Were this fused, `r - exact` would have too many bits where the two terms cancel.
    let r = exact - n * second;
    [r, n.fma(third, n.fma(second, r - exact))]
}

fn unfused<'s>(x: Expr<'s>, n: Expr<'s>) -> [Expr<'s>; 2] {
    let [first, middle @ .., last] = x.by_type(SHORT_HALF_PI_F32, SHORT_HALF_PI_F64);
    middle.iter().fold([x - n * first, n * last], |[before, excess], &piece| {
        let after = before - n * piece;
        [after, excess + ((after - before) + n * piece)]
    })
}
