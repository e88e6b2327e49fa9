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
    measured_f32: PerTier { precise: [0.87, 0.72], fast: [2.93, 0.72] },
    measured_f64: PerTier { precise: [0.72, 0.77], fast: [2.61, 0.77] },
    ..Spec::new(Opcode::Tanh, Unary(tanh))
};

/// With x = n ln(2) / 2 + r and |r| <= ln(2) / 4, the addition formula gives
///
/// ```text
/// tanh x = (u + v t) / (v + u t),    u = 2^n - 1,    v = 2^n + 1,    t = tanh r,
/// ```
///
/// where t is a short odd polynomial, or the quotient of r by an even one. Nothing is a rare case.
fn tanh(x: Expr, mode: Mode) -> Expr {
    if x.has_tables() && x.is_f32() {
        let y = if mode.is_fast() { by_halves(x.abs()) } else { by_cells(x.abs()) };
        return y.flip_sign(x.sign_bit());
    }
    if x.scope().features.pairs && x.is_f32() && !mode.is_fast() {
        return by_eighths(x.abs()).flip_sign(x.sign_bit());
    }
    // Here n reaches 29 in f32 and 58 in f64. Then u and v round to the same number,
    // so the result is exactly 1.
    let saturated = x.by_type(10.0, 20.0);
    if mode.is_fast() && x.has_fma() {
        fast(x.at_most(saturated).at_least(-saturated))
    } else {
        precise(x.abs().at_most(saturated)).flip_sign(x.sign_bit())
    }
}

/// The addition formula with a table, for an f32 a = n / 2 + r:
///
/// ```text
/// tanh a = (T Q + r) / (Q + T r),    T = tanh(n / 2),    Q = r / tanh r.
/// ```
fn by_halves(a: Expr) -> Expr {
    // Here T rounds to 1.
    let a = a.at_most(9.5);
    let n = a.round_to(0.5);
    let r = a - n.value;
    let (t, q) = (n.bits.look_up(&AT_HALVES, a.ty()), (r * r).horner(WIDE_COTANGENT_F32));
    t.fma(q, r) / t.fma(r, q)
}

/// `tanh a = min(T, a) + r P(r)` for an f32 `a = c + r`, on sixteen cells that widen as tanh flattens.
///
/// From 0.6 up, c is a point whose tanh is very nearly the float T, which is less than the cell's `a`.
/// Before that c = 0 and T = 1, so the sum is `a + a P(a)`. Either way its first term is exact.
fn by_cells(a: Expr) -> Expr {
    // The last cell ends at 9.05, and tanh rounds to 1 from 9.02.
    let a = a.at_most(9.04);
    let cell = a.fma(DENSITY, 2.0).to_bits() >> 21;
    let [c, t] = [0, 1].map(|column| cell.look_up(&CELLS[column], a.ty()));
    let r = a - c;
    r.fma(r.horner_in(cell, &CELLS[2..]), t.at_most(a))
}

/// The addition formula as a correction, for an f32 `a = c + r` on eight equal cells:
///
/// ```text
/// tanh a = T + (1 - T^2) r / (1 + r w),    w = T + 1 / tanh r - 1 / r.
/// ```
///
/// c is a point whose tanh is very nearly the float T. In the first cell both are 0.
fn by_eighths(a: Expr) -> Expr {
    // From here tanh rounds to 1.
    let a = a.at_most(9.02);
    let cell = a.round_product_to(EIGHTHS_DENSITY, 1.0).bits;
    let [c, t] = [0, 1].map(|column| cell.look_up(&EIGHTHS[column], a.ty()));
    let r = a - c;
    let w = r.fma((r * r).horner(WIDEST_COTANGENT_F32), t);
    // The quotient's difference from r is small, and so are its rounding errors.
    let quotient = r.sub_product(r * r, w / r.fma(w, 1.0));
    a.like(1.0).sub_product(t, t).fma(quotient, t)
}

fn fast(x: Expr) -> Expr {
    // One constant is enough: as n multiplies its error, tanh flattens out.
    let n = x.round_product_from(2.0 * LOG2_E, x.exponent_bias());
    let r = x.sub_product(n.value, LN_2 / 2.0);
    // The polynomial's constant term of +0, and u as a negation, keep the sign of a zero.
    let t = r.mul_add((r * r).horner(x.by_type(TANGENT_F32, TANGENT_F64)), r);
    let (u, v) = (-(1.0 - n.power_of_two()), n.power_of_two() + 1.0);
    v.mul_add(t, u) / u.mul_add(t, v)
}

/// Adds to a short guess the quotient's difference from it, whose rounding errors hardly count.
fn precise(a: Expr) -> Expr {
    let n = a.round_product_from(2.0 * LOG2_E, a.exponent_bias());
    let [hi, lo] =
        a.by_type(HALF_LN_2_F32, if a.has_fma() { FULL_HALF_LN_2_F64 } else { HALF_LN_2_F64 });
    let r = a.sub_product(n.value, hi);
    let square = r * r;
    // t = r / (1 + bend).
    let bend = square * square.horner(a.by_type(COTANGENT_F32, COTANGENT_F64));

    // Where v is rounded, it is their difference that counts.
    let v = n.power_of_two() + 1.0;
    let u = v - 2.0;
    // a - a^2 / 4 is within 6% of tanh a up to 2, and there reaches 1. Ten bits of it are enough.
    let capped = a.at_most(2.0);
    let guess = (capped * capped).mul_add(-0.25, capped).leading_bits(10);
    // The numerator less `guess` times the denominator is linear in t, with exact coefficients.
    // It and the denominator are both multiplied by 1 + bend.
    let (constant, slope) = (u.sub_product(guess, v), v.sub_product(guess, u));
    let remainder = constant.mul_add(bend, slope.product_minus(r, -constant));
    let remainder = match (a.is_f32(), a.has_fma()) {
        // The second piece of ln(2) / 2 is too small to matter.
        (true, _) => remainder,
        // It counts only for an n of 1 or 2, where the slope is about 3.
        (false, true) => n.value.fma(-2.9 * lo, remainder),
        (false, false) => slope * (n.value * -lo) + remainder,
    };
    guess + remainder / v.mul_add(bend, u.mul_add(r, v))
}
