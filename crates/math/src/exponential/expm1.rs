//! e^x - 1.

use std::f64::consts::LOG2_E;

use super::exp::{Base, Reduced, scale_or_saturate};
use crate::steps::*;

include!("generated/expm1.rs");

/// e^-40 is below 2^-57, so from here down the result rounds to -1 in either type.
const SATURATED: f64 = -40.0;

pub(super) static EXPM1: Spec = Spec {
    names: &["expm1"],
    image: -1.0..=INF,
    transfer: |x| Bounds { low: -1.0, ..Base::E.bounds_of_power(x) },
    everyday: &[-5.0..=5.0],
    test_intervals: &[-1.5..=1.5],
    measured_f32: PerTier { precise: [0.89, 0.92], fast: [1.79, 2.12] },
    measured_f64: PerTier { precise: [0.90, 0.92], fast: [1.97, 2.64] },
    ..Spec::new(Opcode::Expm1, Unary(expm1))
};

/// With x = n ln 2 + r, as for `exp`,
///
/// ```text
/// e^x - 1 = (2^n - 1) + 2^n (e^r - 1).
/// ```
///
/// `fast` has |r| <= ln(2) / 2, and takes (e^r - 1) / r from the polynomial of `exp`. `precise` has
/// ln(3/4) <= r <= ln(3/2) and e^r - 1 = r + r^2 P(r), and adds back the rounding errors of its leading sums.
///
/// Each sum ends in a subtraction of +0 when x is a zero, which keeps its sign.
fn expm1(x: Expr, mode: Mode) -> Expr {
    let bounded = x.at_least(SATURATED);
    let (y, reduced) = if mode.is_fast() { fast(bounded) } else { precise(bounded) };
    // Up to these limits n <= bias. Beyond them 2^n may overflow before the result does, and the 1 is lost.
    y.rarely(x.gt(x.by_type(88.0, 709.0)), || {
        let power = if mode.is_fast() {
            reduced.plain_power()
        } else {
            // So large an x has few enough bits for the first sum to be exact.
            (1.0 + reduced.head) + beyond_linear(reduced)
        };
        scale_or_saturate(power, reduced.n.value, mode)
    })
}

fn fast(x: Expr) -> (Expr, Reduced) {
    let reduced = Reduced::new(x, Base::E, x.exponent_bias());
    let scale = reduced.n.power_of_two();
    ((scale * reduced.r).mul_add(reduced.slope(), -(1.0 - scale)), reduced)
}

fn precise(x: Expr) -> (Expr, Reduced) {
    // The shift moves r to [ln 3/4, ln 3/2]. Then n leaves 0 just where the result reaches -1/4 or
    // 1/2, and so has an ULP large enough for the polynomial's greater errors.
    let n = (x - SHIFT).round_product_from(LOG2_E, x.exponent_bias());
    let reduced = Reduced::by(x, Base::E, n);
    let scale = n.power_of_two();

    let (offset, linear) = (1.0 - scale, scale * reduced.head);
    let sum = linear - offset;
    // How far the two subtractions were rounded up.
    let excess = ((sum + offset) - linear) + (1.0 - (offset + scale));
    (sum - excess.sub_product(scale, beyond_linear(reduced)), reduced)
}

/// e^r - 1 - `head`.
fn beyond_linear(Reduced { r, rest, .. }: Reduced) -> Expr {
    r.mul_add(r * r.horner(r.by_type(CURVE_F32, CURVE_F64)), rest)
}
