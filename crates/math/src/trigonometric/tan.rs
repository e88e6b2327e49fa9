//! The tangent.

use super::quadrant::{Quadrant, bit_on_top, is_odd};
use crate::steps::*;

include!("generated/tan.rs");

pub(super) static TAN: Spec = Spec {
    names: &["tan"],
    derivative: Slope(|_, y| y * y + 1.0),
    domain: &[FINITE],
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.91, 0.78], fast: [3.27, 0.78] },
    measured_f64: PerTier { precise: [0.92, 0.79], fast: [3.19, 0.79] },
    ..Spec::new(Opcode::Tan, Unary(tan))
};

/// With `x = n π/2 + r` and `|r| <= π/4`, `tan x` is `tan r` for an even n, and `-1 / tan r` for an odd
/// one. So `tan r` is written as a fraction, which an odd quadrant turns over, and one division serves both.
fn tan(x: Expr, mode: Mode) -> Expr {
    if mode.is_fast() && x.has_fma() { fast(x, mode) } else { precise(x, mode) }
}

/// `tan r = r N(r^2) / (N(r^2) - r^2 M(r^2))`. Most of the rounding error of N cancels.
fn fast(x: Expr, mode: Mode) -> Expr {
    let [count, r] = Quadrant::roughly(x, 0, mode);
    let square = r * r;
    let [m, n] = x.by_type(FRACTION_F32, FRACTION_F64).map(|side| square.horner(side));
    let (above, below) = (r * n, n.sub_product(square, m));
    let odd = is_odd(count);
    odd.select(-below, above) / odd.select(above, below)
}

/// For the angle `r - e`, with both sides as double words,
///
/// ```text
/// tan = (r + r^3 P(r^2) - e (1 + r^2)) / (1 - 4 r^2 / π^2).
/// ```
///
/// Taking out the pole leaves a short polynomial P. The factor of `e` is within a tenth of the slope times
/// the denominator. Each sum ends in a subtraction of +0 when x is a zero, which keeps its sign.
fn precise(x: Expr, mode: Mode) -> Expr {
    let Quadrant { count, r, excess } = Quadrant::of(x, 0, mode);
    let DoubleWord { hi: square, lo } = r.two_product(r);
    let factor = -x.by_type(INVERSE_POLE_F32, INVERSE_POLE_F64);
    let below = x.like(1.0).add_product(square, factor);
    // Without FMA the other steps round more often, so the square's rounding error is made good.
    let below = if x.has_fma() { below } else { below.plus_small(lo * factor) };
    let curve = square.horner(x.by_type(CURVE_F32, CURVE_F64));
    let above = r.fast_two_difference(square.mul_add(excess.sub_product(r, curve), excess));

    let odd = is_odd(count);
    let (above, below) = (above.unless(odd, below), below.unless(odd, above));
    let reciprocal = 1.0 / below.hi;
    let y = above.hi * reciprocal;
    let surplus = y.mul_add(below.lo, y.product_minus(below.hi, above.hi) - above.lo);
    y.sub_product(surplus, reciprocal).flip_sign(bit_on_top(count, 0))
}
