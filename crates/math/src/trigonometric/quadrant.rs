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
    /// About an ULP of `r` at most, unless `r` is so small that it is its own sine. After
    /// [`Quadrant::loosely`], up to 2^-12 of `r`. Where the angle is a zero this is +0, so
    /// subtracting it keeps the sign.
    pub excess: Expr<'s>,
    /// `r - excess`, to about an ULP.
    pub rounded: Expr<'s>,
}

impl<'s> Quadrant<'s> {
    /// For an `excess` of about an ULP of `r` at most.
    pub fn new(count: Expr<'s>, r: Expr<'s>, excess: Expr<'s>) -> Self {
        Quadrant { count, r, excess, rounded: r }
    }

    /// All that [`Quadrant::new`] needs.
    pub fn parts(self) -> [Expr<'s>; 3] {
        [self.count, self.r, self.excess]
    }

    /// Cody and Waite's reduction, with Payne and Hanek's as the rare case.
    pub fn of(x: Expr<'s>, mode: Mode) -> Self {
        let n = x.round_product_to(FRAC_2_PI, 1.0);
        let [r, excess] = if x.has_fma() { fused(x, n.value) } else { unfused(x, n.value) };
        let [count, r, excess] = unless_huge(x, mode, [n.bits, r, excess], Quadrant::parts);
        Quadrant::new(count, r, excess)
    }

    /// As [`Quadrant::of`], but in f64 with FMA by two pieces of π/2, each of which gives one word.
    pub fn loosely(x: Expr<'s>, mode: Mode) -> Self {
        if x.is_f32() || !x.has_fma() {
            return Quadrant::of(x, mode);
        }
        let n = x.round_product_to(FRAC_2_PI, 1.0);
        let (r, excess) = (x.sub_product(n.value, HALF_PI_F64[0]), n.value * HALF_PI_F64[1]);
        let usual = [n.bits, r, excess, r - excess];
        let [count, r, excess, rounded] = x.scope().rare(cancels(x, usual[3]), usual, || {
            let Quadrant { count, r, excess, rounded } = Quadrant::of(x, mode);
            [count, r, excess, rounded]
        });
        Quadrant { count, r, excess, rounded }
    }

    /// The count plus `ahead`, and the remainder to about an ULP, by FMA.
    pub fn roughly(x: Expr<'s>, ahead: i32, mode: Mode) -> [Expr<'s>; 2] {
        // The product is never a tie, so `ahead` changes nothing but the count.
        let n = x.round_product_from(FRAC_2_PI, ahead);
        if x.is_f32() {
            let usual = [n.bits, rounded_remainder(x, n.value, 1.0)];
            return unless_huge(x, mode, usual, |huge| [huge.count + ahead, huge.r]);
        }
        let r = x.sub_product(n.value, HALF_PI_F64[0]).sub_product(n.value, HALF_PI_F64[1]);
        x.scope().rare(cancels(x, r), [n.bits, r], || {
            let Quadrant { count, r, excess, .. } = Quadrant::of(x, mode);
            [count + ahead, r - excess]
        })
    }

    /// The square of the remainder, rounded once, by FMA.
    pub fn square(self) -> Expr<'s> {
        self.r.fma(self.r, -((self.r + self.rounded) * self.excess))
    }

    /// This angle less π/4, an eighth of a turn, and plus `small`, which is at most that in magnitude.
    /// Its error is a fraction of a ULP of `small`, however small `r` comes out.
    pub fn an_eighth_behind(self, small: Expr<'s>) -> Self {
        let Quadrant { count, r, excess, .. } = self;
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
