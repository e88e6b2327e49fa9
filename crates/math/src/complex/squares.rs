//! Squares and square roots as double words.

use super::flags::Permissions;
use crate::steps::*;

/// Without FMA this takes Veltkamp's split, since `two_product` is then not quite exact.
pub(super) fn exact_square(x: Expr) -> DoubleWord {
    let square = x.overflowing(|| x * x);
    if x.has_fma() {
        return DoubleWord { hi: square, lo: x.fma(x, -square) };
    }
    let spread = x * (two_to(x.mantissa_bits() / 2 + 1) + 1.0);
    let hi = spread + (x - spread);
    let lo = x - hi;
    DoubleWord { hi: square, lo: hi * hi - square + (hi + hi) * lo + lo * lo }
}

/// The root of a positive number, to an eighth of the size of its low word.
pub(super) fn root(square: DoubleWord) -> DoubleWord {
    let hi = square.hi.sqrt();
    DoubleWord { hi, lo: (square.hi.residual(hi, hi) + square.lo) * hi.rough_half_reciprocal() }
}

/// The sum of a double word and a float.
pub(super) fn plus_float<'s>(sum: DoubleWord<'s>, term: Expr<'s>) -> DoubleWord<'s> {
    sum.hi.two_sum(term).plus_small(sum.lo)
}
