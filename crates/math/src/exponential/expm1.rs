//! e^x - 1, and its quotient by x.

use std::f64::consts::LOG2_E;

use super::exp::{Base, Reduced, exp, scale_or_saturate};
use super::tabled;
use crate::steps::*;

include!("generated/expm1.rs");

/// e^-40 is below 2^-57, so from here down the result rounds to -1 in either type.
const SATURATED: f64 = -40.0;

pub(super) static EXPM1: Spec = Spec {
    names: &["expm1"],
    derivative: Slope(|x, _| x.unary(Opcode::Exp)),
    image: -1.0..=INF,
    transfer: |x| Bounds { low: -1.0, ..Base::E.bounds_of_power(x) },
    everyday: &[-5.0..=5.0],
    test_intervals: &[-1.5..=1.5],
    measured_f32: PerTier { precise: [0.91, 0.92], fast: [2.11, 2.12] },
    measured_f64: PerTier { precise: [0.91, 0.91], fast: [2.33, 2.66] },
    ..Spec::new(Opcode::Expm1, Unary(fastest_expm1))
};

/// In f32 a table saves `precise` nothing.
fn fastest_expm1(x: Expr, mode: Mode) -> Expr {
    let bounded = x.at_least(SATURATED);
    let y = match mode.tier {
        Tier::Fast if x.has_tables() => return tabled::fast_expm1(bounded),
        Tier::Precise if x.has_fma() && x.is_f32() => {
            let n = shifted_exponent(bounded);
            let scale = n.power_of_two();
            // This misses an S that is too small to change 1, which is harmless in a power of two.
            let hi = 1.0 - scale;
            let offset = DoubleWord { hi, lo: 1.0 - (hi + scale) };
            by_parts(bounded, n, scale, offset, x.like(-0.0), CURVE_F32)
        }
        Tier::Precise if x.has_tables() => tabled::precise_expm1(bounded),
        _ => return expm1(x, mode),
    };
    y.rarely(is_large(x), || exp(x, mode))
}

/// `e^x - 1 = S (e^r - 1) - offset` by FMA, for `offset = 1 - S` and `2^n = S (1 + shortfall)`.
/// `curve` gives `(e^r - 1 - r) / r^2`.
///
/// The product is rounded before `offset.hi` is taken away. If the two cancel, that last step is
/// exact, and otherwise the product is the smaller. So the two roundings cost 3/4 ULP.
pub(super) fn by_parts<'s>(
    x: Expr<'s>,
    n: Rounded<'s>,
    scale: Expr<'s>,
    offset: DoubleWord<'s>,
    shortfall: Expr<'s>,
    curve: &[f64],
) -> Expr<'s> {
    let [hi, lo] = x.by_type(LN_2_F32, LN_2_F64);
    let (head, rest) = (x.sub_product(n.value, hi), n.value.fma(-lo, shortfall));
    // `rest` is so small that its factor e^head may be taken as 1 + head.
    let beyond_linear = head.fma(head.fma(head.horner(curve), rest), rest);
    scale.fma(head, -offset.lo.sub_product(scale, beyond_linear)) - offset.hi
}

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
pub(crate) fn expm1(x: Expr, mode: Mode) -> Expr {
    let bounded = x.at_least(SATURATED);
    let (y, reduced) = if mode.is_fast() { fast(bounded) } else { precise(bounded) };
    y.rarely(is_large(x), || {
        let power = if mode.is_fast() { reduced.plain_power() } else { large_power(reduced) };
        scale_or_saturate(power, reduced.n.value, mode)
    })
}

pub(super) static EXPREL: Spec = Spec {
    names: &["exprel"],
    derivative: Slope(exprel_slope),
    image: 0.0..=INF,
    bound: PerTier { precise: 2.5, fast: 2.5 },
    everyday: &[-10.0..=10.0],
    test_intervals: &[-1.5..=1.5, 85.0..=95.0, 705.0..=720.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1e-5], 1.0000050000166667),
        (&[-3.0], 0.3167376438773787),
        (&[715.0], 4.637121967338202e307),
        (&[0.0], 1.0),
        (&[-INF], 0.0),
        (&[INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.67, 1.74], fast: [1.67, 1.74] },
    measured_f64: PerTier { precise: [1.70, 1.62], fast: [1.70, 1.62] },
    ..Spec::new(Opcode::Exprel, Unary(exprel))
};

/// (e^x - 1) / x, and 1 at 0. Both tiers divide the `precise` dividend, whose 1 ULP is at most 2 of
/// the quotient. A large x is divided before 2^n is applied, since e^x overflows first.
fn exprel(x: Expr, mode: Mode) -> Expr {
    let (y, reduced) = precise(x.at_least(SATURATED));
    (y / x).unless(x.eq(0.0), 1.0).rarely(is_large(x), || {
        // The quotient must be near 1 to be scaled, so a power of two near x is taken out of it.
        let twos = x.by_type(6, 9);
        let quotient = large_power(reduced) / (x * two_to(-twos));
        scale_or_saturate(quotient, reduced.n.value - f64::from(twos), mode)
    })
}

/// Up to these limits n <= bias. Beyond them 2^n may overflow before the result does, and the 1 is lost.
fn is_large(x: Expr) -> Expr {
    x.gt(x.by_type(88.0, 709.0))
}

/// e^r for a large x, which has few enough bits for the first sum to be exact.
fn large_power(reduced: Reduced) -> Expr {
    (1.0 + reduced.head) + beyond_linear(reduced)
}

fn fast(x: Expr) -> (Expr, Reduced) {
    let reduced = Reduced::new(x, Base::E, x.exponent_bias());
    let scale = reduced.n.power_of_two();
    ((scale * reduced.r).mul_add(reduced.slope(), -(1.0 - scale)), reduced)
}

/// The n that leaves r in [ln 3/4, ln 3/2]. It leaves 0 just where the result reaches -1/4 or 1/2,
/// and so has an ULP large enough for the polynomial's greater errors.
fn shifted_exponent(x: Expr) -> Rounded {
    (x - SHIFT).round_product_from(LOG2_E, x.exponent_bias())
}

fn precise(x: Expr) -> (Expr, Reduced) {
    let n = shifted_exponent(x);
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

/// `(e^x - y) / x`, where that does not cancel. From 1 up it is written without e^x, which overflows
/// before `y` does.
fn exprel_slope<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let (below, above) = ((x.unary(Opcode::Exp) - y) / x, y * (1.0 - 1.0 / x) + 1.0 / x);
    exprel_slope_near_zero(x).unless(x.le(-1.0), below).unless(x.ge(1.0), above)
}
