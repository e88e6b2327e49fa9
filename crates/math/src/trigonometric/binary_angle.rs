//! The sine and the cosine of `y ln 2`, which is the angle of `2^iy`.
//!
//! Rounding that product would lose every digit of a result that is near zero. So `y` is multiplied
//! by `2 ln(2) / π` in three words, and the whole quadrants are taken out before anything is rounded.

use super::huge::{
    BINARY_RATE_F32, BINARY_RATE_F64, exact_product, from_quadrants, reduce_ln_2_times,
};
use super::quadrant::Quadrant;
use super::sin_cos::sine_and_cosine_of;
use crate::steps::*;

/// Each is within 1 ULP, unless `|y|` is below `2^(2 mantissa_bits - bias)`, where the low words
/// underflow.
pub(crate) fn sin_cos_of_ln_2_times(y: Expr) -> [Expr; 2] {
    let [first, second, third] = y.by_type(BINARY_RATE_F32, BINARY_RATE_F64);
    let [first, second] = [first, second].map(|piece| exact_product(y, y.like(piece)));
    let n = first.hi.round_to(1.0);
    let upper = (first.hi - n.value).two_sum(first.lo);
    let fraction = upper.hi.two_sum(second.hi).plus_small(upper.lo + y.mul_add(third, second.lo));

    // An infinity has become a NaN, as is wanted.
    let is_huge = y.abs().gt(y.by_type(two_to(12), two_to(32))) & y.abs().lt(INF);
    let usual = from_quadrants(n.bits, fraction).parts();
    let [count, r, excess] = y.scope().rare(is_huge, usual, || reduce_ln_2_times(y).parts());
    sine_and_cosine_of(Quadrant::new(count, r, excess))
}
