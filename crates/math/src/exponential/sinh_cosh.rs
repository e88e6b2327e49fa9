//! The hyperbolic sine and cosine.
//!
//! With x = t + r, t = n ln 2 and |r| <= ln(2) / 2, as for `exp`, the addition formulas give
//!
//! ```text
//! sinh x = sinh t cosh r + cosh t sinh r,    sinh t = 2^(n-1) - 2^(-n-1),
//! cosh x = cosh t cosh r + sinh t sinh r,    cosh t = 2^(n-1) + 2^(-n-1).
//! ```
//!
//! Each is `main` cosh r + `cross` sinh r, where cosh r - 1 and sinh r - r are polynomials in r.

use super::exp::{Base, Reduced, scale_or_saturate};
use super::stretched::Stretched;
use super::{Tabled, tabled};
use crate::steps::*;

include!("generated/sinh_cosh.rs");

pub(super) static SINH: Spec = Spec {
    names: &["sinh"],
    derivative: Slope(|x, _| x.unary(Opcode::Cosh)),
    everyday: &[-10.0..=10.0],
    test_intervals: &[-2.0..=2.0],
    measured_f32: PerTier { precise: [0.99, 0.97], fast: [2.47, 2.52] },
    measured_f64: PerTier { precise: [0.89, 0.94], fast: [2.73, 2.79] },
    ..Spec::new(Opcode::Sinh, Unary(sinh))
};

/// The hyperbolic sine, which is odd.
fn sinh(x: Expr, mode: Mode) -> Expr {
    match mode.is_fast() {
        true => fast_addition(x, true, mode),
        false => precise_addition(x.abs(), true, mode).flip_sign(x.sign_bit()),
    }
}

pub(super) static COSH: Spec = Spec {
    names: &["cosh"],
    derivative: Slope(|x, _| x.unary(Opcode::Sinh)),
    image: 1.0..=INF,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-2.0..=2.0],
    measured_f32: PerTier { precise: [0.92, 0.79], fast: [3.08, 2.64] },
    measured_f64: PerTier { precise: [0.90, 0.93], fast: [2.96, 2.47] },
    ..Spec::new(Opcode::Cosh, Unary(cosh))
};

/// The hyperbolic cosine, which is even. Where division is quick, it is H + 1 / (4 H) for H = e^|x| / 2.
fn cosh(x: Expr, mode: Mode) -> Expr {
    let (a, divides) = (x.abs(), x.scope().features.quick_division);
    let (y, mantissa, exponent) = match (mode.is_fast(), x.has_tables()) {
        (true, true) => {
            let half = tabled::fast_half_exp(a, mode);
            return half + 0.25 / half;
        }
        (false, true) => {
            let half = Tabled::new(Base::E, a, true);
            let scale = half.entry.scale(half.exponent());
            (with_reciprocal(scale, scale, half.excess), half.mantissa(), half.exponent())
        }
        (true, false) if divides => {
            let reduced = Stretched::new(a, Base::E, 0, mode);
            let (n, power) = (reduced.n, reduced.horner(0));
            let whole = power.add_to_exponent(n.exponent_field());
            (whole.mul_add(0.5, 0.5 / whole), power, n.value - 1.0)
        }
        // The rounding error of r is left in. That leaves so little room that every input must be tried.
        (false, false) if divides && a.is_f32() => {
            let reduced = Reduced::new(a, Base::E, a.exponent_bias() - 1);
            let (power, scale) = (reduced.rounded().power(), reduced.n.power_of_two());
            let y = with_reciprocal(scale * power.hi, scale, power.lo);
            (y, power.rounded(), reduced.n.value - 1.0)
        }
        (true, false) => return fast_addition(a, false, mode),
        (false, false) => return precise_addition(a, false, mode),
    };
    y.rarely(is_large(a), || scale_or_saturate(mantissa, exponent, mode))
}

/// H + 1 / (4 H) for H = `leading` + `scale` `rest`. The lesser term joins the quotient first. That is
/// of the rounded H, whose error counts for the less as H grows.
fn with_reciprocal<'s>(leading: Expr<'s>, scale: Expr<'s>, rest: Expr<'s>) -> Expr<'s> {
    leading + scale.mul_add(rest, 0.25 / scale.mul_add(rest, leading))
}

/// sinh x, or cosh x for x >= 0.
fn fast_addition<'s>(x: Expr<'s>, is_sinh: bool, mode: Mode) -> Expr<'s> {
    let (Reduced { n, r, .. }, rising, falling) = half_powers(x);
    let (square, [even, odd]) = (r * r, even_and_odd(r * r));
    let sum = |main: Expr<'s>, cross: Expr<'s>| {
        cross.mul_add((r * square).mul_add(odd, r), main.mul_add(square * even, main))
    };
    // As a negation, sinh t keeps the sign of a zero.
    let (sinh_t, cosh_t) = (-(falling - rising), rising + falling);
    let y = if is_sinh { sum(sinh_t, cosh_t) } else { sum(cosh_t, sinh_t) };
    y.rarely(is_large(x.abs()), || {
        let (sign, one) = (x.sign_bit(), x.like(1.0));
        let power = sum(one, one.flip_sign(sign));
        scale_or_saturate(power, n.value.abs() - 1.0, mode).flip_sign(sign)
    })
}

/// sinh a or cosh a for a >= 0.
fn precise_addition(a: Expr, is_sinh: bool, mode: Mode) -> Expr {
    let (Reduced { n, r, head, rest, .. }, rising, falling) = half_powers(a);
    let cosh_t = rising + falling;
    let kept = cosh_t - rising;
    let (main, cross, lost) = if is_sinh {
        // sinh t keeps the same part of `falling`. The lost part goes with e^-r, about 1 - r.
        let lost = kept - falling;
        (rising - kept, cosh_t, lost.sub_product(lost, head))
    } else {
        // sinh t is rounded only where the loss is too small to matter here.
        (cosh_t, rising - falling, falling - kept)
    };

    let (square, [even, odd]) = (r * r, even_and_odd(r * r));
    let odd_rest = (r * square).mul_add(odd, rest);
    // The result is main + cross head + main (cosh r - 1) + small.
    let small = cross.mul_add(odd_rest, lost);
    let y = if is_sinh && a.is_f32() && a.has_fma() {
        // The inner rounding costs up to a quarter of an ULP, so every input must be tried.
        main + cross.fma(head, (main * square).fma(even, small))
    } else {
        let DoubleWord { hi, lo } = main.add_product(cross, head).plus_small(small);
        hi + (main * square).mul_add(even, lo)
    };
    y.rarely(is_large(a), || {
        scale_or_saturate((1.0 + head) + square.mul_add(even, odd_rest), n.value - 1.0, mode)
    })
}

/// The reduction of `x`, 2^(n-1) and 2^(-n-1).
fn half_powers(x: Expr) -> (Reduced, Expr, Expr) {
    let reduced = Reduced::new(x, Base::E, x.exponent_bias() - 1);
    let rising = reduced.n.exponent_field();
    // The exponents of the two powers add up to those of 1 and 1/4.
    let falling = rising.like(x.bits_of(1.0) + x.bits_of(0.25)) - rising;
    (reduced, rising.from_bits(), falling.from_bits())
}

/// (cosh r - 1) / r^2 and (sinh r - r) / r^3.
fn even_and_odd(square: Expr) -> [Expr; 2] {
    square.by_type([EVEN_F32, ODD_F32], [EVEN_F64, ODD_F64]).map(|it| square.horner(it))
}

/// 2^(-n-1) is normal only up to n = bias - 2, which these limits keep to. Beyond, the result is e^a / 2.
fn is_large(a: Expr) -> Expr {
    a.exceeds(a.by_type(86.0, 707.0))
}
