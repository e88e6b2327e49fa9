//! The tangent.

use std::f64::consts::FRAC_2_PI;

use super::quadrant::{Quadrant, bit_on_top, rounded_remainder, unless_huge};
use crate::steps::*;

include!("generated/tan.rs");

/// A short number near the middle of (π²/4 - r²) tan(r) / r.
const SLOPE: f64 = 19.0 / 8.0;

pub(super) static TAN: Spec = Spec {
    names: &["tan"],
    derivative: Slope(|_, y| y * y + 1.0),
    domain: &[FINITE],
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.72, 0.74], fast: [3.16, 0.74] },
    measured_f64: PerTier { precise: [0.75, 0.76], fast: [3.15, 0.76] },
    ..Spec::new(Opcode::Tan, Unary(tan))
};

/// With `x = n π/2 + r` and `|r| <= π/4`,
///
/// ```text
/// tan r = N(r) / (π²/4 - r²),    tan x = tan r for an even n, and -1 / tan r for an odd one.
/// ```
///
/// Taking out the pole leaves a short odd polynomial N. In an odd quadrant the fraction is turned over,
/// so one division serves both. `precise` keeps both sides of it as double words.
fn tan(x: Expr, mode: Mode) -> Expr {
    if mode.is_fast() && x.has_fma() { fast(x, mode) } else { precise(x, mode) }
}

fn fast(x: Expr, mode: Mode) -> Expr {
    let n = x.round_product_to(FRAC_2_PI, 1.0);
    let usual = [n.bits, rounded_remainder(x, n.value, 1.0)];
    let [count, r] = unless_huge(x, mode, usual, |huge| [huge.count, huge.r]);
    let [_, inverse_pole] = x.by_type(POLE_F32, POLE_F64);
    let square = r * r;
    // The polynomial's constant term of +0 keeps the sign of a zero.
    let above = r.mul_add(square.horner(x.by_type(FAST_F32, FAST_F64)), r);
    let below = square.mul_add(-inverse_pole, 1.0);
    let sign = bit_on_top(count, 0);
    let odd = sign.lt(0);
    (odd.select(below, above) / odd.select(above, below)).flip_sign(sign)
}

fn precise(x: Expr, mode: Mode) -> Expr {
    let Quadrant { count, r, excess } = Quadrant::of(x, mode);
    let pole = x.like(x.by_type(POLE_F32, POLE_F64)[0]);

    let small = r.mul_add((r * r).horner(x.by_type(PRECISE_F32, PRECISE_F64)), -(pole * excess));
    let hi = r.mul_add(SLOPE, small);
    let above = DoubleWord { hi, lo: r.product_minus(SLOPE, hi) + small };
    let hi = pole.sub_product(r, r);
    let below = DoubleWord { hi, lo: (r + r).mul_add(excess, (pole - hi).residual(r, r)) };

    let sign = bit_on_top(count, 0);
    let odd = sign.lt(0);
    let y = above.unless(odd, below).over(below.unless(odd, above)).rounded().flip_sign(sign);
    // Below 2^-60 the tangent rounds to x.
    // There the low words would underflow, and lose the sign of a zero.
    y.unless(x.abs().lt(two_to(-60)), x)
}
