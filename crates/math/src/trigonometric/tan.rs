//! The tangent.

use super::quadrant::{Quadrant, bit_on_top};
use crate::steps::*;

include!("generated/tan.rs");

pub(super) static TAN: Spec = Spec {
    names: &["tan"],
    derivative: Slope(|_, y| y * y + 1.0),
    domain: &[FINITE],
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.88, 0.80], fast: [3.16, 0.80] },
    measured_f64: PerTier { precise: [0.90, 0.81], fast: [3.04, 0.81] },
    ..Spec::new(Opcode::Tan, Unary(tan))
};

/// With `x = n π/2 + r` and `|r| <= π/4`,
///
/// ```text
/// tan r = (r + r^3 P(r^2)) / (1 - 4 r^2 / π^2),    tan x = tan r for an even n, and -1 / tan r for an odd one.
/// ```
///
/// Taking out the pole leaves a short polynomial P. In an odd quadrant the fraction is turned over,
/// so one division serves both. `precise` keeps both sides of it as double words.
fn tan(x: Expr, mode: Mode) -> Expr {
    if mode.is_fast() && x.has_fma() { fast(x, mode) } else { precise(x, mode) }
}

fn fast(x: Expr, mode: Mode) -> Expr {
    let [count, r] = Quadrant::roughly(x, 0, mode);
    let square = r * r;
    // Adding +0 keeps the sign of a zero.
    let above = r.fma(curve(square).fma(square, 0.0), r);
    let below = square.fma(-inverse_pole(x), 1.0);
    let sign = bit_on_top(count, 0);
    let odd = sign.lt(0);
    (odd.select(below, above) / odd.select(above, below)).flip_sign(sign)
}

/// Each sum ends in a subtraction of +0 when x is a zero, which keeps its sign.
fn precise(x: Expr, mode: Mode) -> Expr {
    let quadrant @ Quadrant { count, r, excess, rounded } = Quadrant::loosely(x, mode);
    let (one, factor) = (x.like(1.0), -inverse_pole(x));
    let (square, below) = if x.has_fma() {
        let square = quadrant.square();
        (square, one.add_product(square, factor))
    } else {
        let DoubleWord { hi, lo } = r.two_product(r);
        (hi, one.add_product(hi, factor).plus_small((lo - (r + r) * excess) * factor))
    };
    let above = r.fast_two_difference(excess.sub_product(rounded * square, curve(square)));

    let sign = bit_on_top(count, 0);
    let odd = sign.lt(0);
    let (above, below) = (above.unless(odd, below), below.unless(odd, above));
    let reciprocal = 1.0 / below.hi;
    let y = above.hi * reciprocal;
    let surplus = y.mul_add(below.lo, y.product_minus(below.hi, above.hi) - above.lo);
    y.sub_product(surplus, reciprocal).flip_sign(sign)
}

/// P.
fn curve(square: Expr) -> Expr {
    square.horner(square.by_type(CURVE_F32, CURVE_F64))
}

fn inverse_pole(like: Expr) -> f64 {
    like.by_type(INVERSE_POLE_F32, INVERSE_POLE_F64)
}
