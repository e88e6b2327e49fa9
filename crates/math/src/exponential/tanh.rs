//! The hyperbolic tangent.

use std::f64::consts::{LN_2, LOG2_E};

use crate::steps::*;

include!("generated/tanh.rs");

pub(super) static TANH: Spec = Spec {
    names: &["tanh"],
    derivative: Slope(|x, _| logistic_density(x * 2.0) * 4.0),
    image: -1.0..=1.0,
    transfer: keeps_sign,
    everyday: &[-5.0..=5.0],
    test_intervals: &[-3.0..=3.0],
    measured_f32: PerTier { precise: [0.71, 0.71], fast: [2.54, 0.71] },
    measured_f64: PerTier { precise: [0.71, 0.71], fast: [2.60, 0.71] },
    ..Spec::new(Opcode::Tanh, Unary(tanh))
};

/// With x = n ln(2) / 2 + r and |r| <= ln(2) / 4, the addition formula gives
///
/// ```text
/// tanh x = (u + v t) / (v + u t),    u = 2^n - 1,    v = 2^n + 1,    t = tanh r,
/// ```
///
/// where t is a short odd polynomial. Nothing is a rare case.
fn tanh(x: Expr, mode: Mode) -> Expr {
    // Here n reaches 29 in f32 and 58 in f64. Then u and v round to the same number,
    // so the result is exactly 1.
    let saturated = x.by_type(10.0, 20.0);
    if mode.is_fast() && x.has_fma() {
        fast(x.at_most(saturated).at_least(-saturated))
    } else {
        precise(x.abs().at_most(saturated)).flip_sign(x.sign_bit())
    }
}

fn fast(x: Expr) -> Expr {
    // One constant is enough: as n multiplies its error, tanh flattens out.
    let n = x.round_product_from(2.0 * LOG2_E, x.exponent_bias());
    let r = x.sub_product(n.value, LN_2 / 2.0);
    // The polynomial's constant term of +0, and u as a negation, keep the sign of a zero.
    let t = r.mul_add((r * r).horner(x.by_type(FAST_F32, PRECISE_F64)), r);
    let (u, v) = (-(1.0 - n.power_of_two()), n.power_of_two() + 1.0);
    v.mul_add(t, u) / u.mul_add(t, v)
}

/// Adds to a short guess the quotient's difference from it, whose rounding errors hardly count.
fn precise(a: Expr) -> Expr {
    let n = a.round_product_from(2.0 * LOG2_E, a.exponent_bias());
    let [hi, lo] = a.by_type(HALF_LN_2_F32, HALF_LN_2_F64);
    let r = a.sub_product(n.value, hi);
    let square = r * r;
    let (cube, curve) = (r * square, square.horner(&a.by_type(PRECISE_F32, PRECISE_F64)[1..]));
    // t - r. In f32 the constant's second piece is too small to matter.
    let bend = if a.is_f32() { cube * curve } else { cube.mul_add(curve, n.value * -lo) };

    // Where v is rounded, it is their difference that counts.
    let v = n.power_of_two() + 1.0;
    let u = v - 2.0;
    // a - a^2 / 4 is within 6% of tanh a up to 2, and there reaches 1. Ten bits of it are enough.
    let capped = a.at_most(2.0);
    let guess = (capped * capped).mul_add(-0.25, capped).leading_bits(10);
    // The numerator less `guess` times the denominator is linear in t, with exact coefficients.
    let (constant, slope) = (u.sub_product(guess, v), v.sub_product(guess, u));
    let remainder = slope.mul_add(bend, slope.product_minus(r, -constant));
    guess + remainder / u.mul_add(r + bend, v)
}
