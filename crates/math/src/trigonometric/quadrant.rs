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
    /// About an ULP of π/4 at most. Where the angle is a zero this is +0, so subtracting it keeps the sign.
    pub excess: Expr<'s>,
}

impl<'s> Quadrant<'s> {
    pub fn new(count: Expr<'s>, r: Expr<'s>, excess: Expr<'s>) -> Self {
        Quadrant { count, r, excess }
    }

    pub fn parts(self) -> [Expr<'s>; 3] {
        [self.count, self.r, self.excess]
    }

    /// The angle `x + ahead π/2`, by Cody and Waite's reduction, with Payne and Hanek's as the rare case.
    pub fn of(x: Expr<'s>, ahead: i32, mode: Mode) -> Self {
        let usual = if x.has_fma() { fused(x, ahead) } else { unfused(x).ahead(ahead) };
        // The products of the count n with the short pieces of π/2 must be exact: n < 2^13 in f32,
        // where they have 11 bits, and n < 2^24 in f64, where they have up to 29.
        let limit = x.by_type(12800.0, 2e7);
        let [count, r, excess] =
            unless_beyond(limit, x, mode, usual.parts(), |huge| huge.ahead(ahead).parts());
        Quadrant { count, r, excess }
    }

    /// The count plus `ahead`, and the remainder to about an ULP, by FMA.
    pub fn roughly(x: Expr<'s>, ahead: i32, mode: Mode) -> [Expr<'s>; 2] {
        let n = quadrants_in(x, ahead);
        if x.is_f32() {
            let usual = [n.bits, rounded_remainder(x, n.value, 1.0)];
            return unless_huge(x, mode, usual, |huge| [huge.count + ahead, huge.r]);
        }
        let r = x.sub_product(n.value, HALF_PI_F64[0]).sub_product(n.value, HALF_PI_F64[1]);
        x.scope().rare(cancels(x, r), [n.bits, r], || {
            let Quadrant { count, r, excess } = Quadrant::of(x, ahead, mode);
            [count, r - excess]
        })
    }

    pub fn ahead(self, quadrants: i32) -> Self {
        Quadrant { count: self.count + quadrants, ..self }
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
        Quadrant::new(count - (sign >> (r.ty().bits() - 1)), moved.hi, -moved.lo)
    }
}

/// Whether an f64 `x` is over 2^42 times its remainder `r`: it is huge, or next to a multiple of π/2. If
/// not, two pieces of π/2 leave a relative error below 2^-63. In f32 such a test would fail too often.
fn cancels<'s>(x: Expr<'s>, r: Expr<'s>) -> Expr<'s> {
    ((x.to_bits() - r.to_bits()) & i64::MAX).gt(42i64 << 52)
}

/// [`unless_beyond`] the reach of [`rounded_remainder`], whose error grows with the count.
pub(super) fn unless_huge<'s, const N: usize>(
    x: Expr<'s>,
    mode: Mode,
    usual: [Expr<'s>; N],
    finish: impl FnOnce(Quadrant<'s>) -> [Expr<'s>; N],
) -> [Expr<'s>; N] {
    unless_beyond(x.by_type(32768.0, two_to(32)), x, mode, usual, finish)
}

/// `usual`, except where `x` is finite and beyond `limit` in magnitude. There, what `finish` makes of its
/// quadrant. The reductions of this file turn an infinity into a NaN, as is wanted.
fn unless_beyond<'s, const N: usize>(
    limit: f64,
    x: Expr<'s>,
    mode: Mode,
    usual: [Expr<'s>; N],
    finish: impl FnOnce(Quadrant<'s>) -> [Expr<'s>; N],
) -> [Expr<'s>; N] {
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

pub(super) fn is_odd(integer: Expr) -> Expr {
    bit_on_top(integer, 0).lt(0)
}

/// By FMA. The product is never a tie, so `ahead` changes nothing but the count.
fn quadrants_in(x: Expr, ahead: i32) -> Rounded {
    x.round_product_from(FRAC_2_PI, ahead)
}

fn fused(x: Expr, ahead: i32) -> Quadrant {
    let n = quadrants_in(x, ahead);
    let [first, short, last] = x.by_type(FUSED_HALF_PI_F32, FUSED_HALF_PI_F64);
    let exact = x.sub_product(n.value, first);
    let r = exact.sub_product(n.value, short);
    // That product fits in a float, so `r - exact` is exact even where the two terms cancel.
    Quadrant::new(n.bits, r, n.value.fma(last, n.value.fma(short, r - exact)))
}

fn unfused(x: Expr) -> Quadrant {
    let Rounded { value: n, bits: count } = x.round_product_to(FRAC_2_PI, 1.0);
    let [first, middle @ .., last] = x.by_type(SHORT_HALF_PI_F32, SHORT_HALF_PI_F64);
    let [r, excess] = middle.iter().fold([x - n * first, n * last], |[before, excess], &piece| {
        let after = before - n * piece;
        [after, excess + ((after - before) + n * piece)]
    });
    Quadrant { count, r, excess }
}
