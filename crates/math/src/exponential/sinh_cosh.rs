//! The hyperbolic sine and cosine, by their addition formulas.
//!
//! With |x| = t + r, t = n ln 2 and |r| <= ln(2) / 2, as for `exp`,
//!
//! ```text
//! sinh |x| = sinh t cosh r + cosh t sinh r,    sinh t = 2^(n-1) - 2^(-n-1),
//! cosh |x| = cosh t cosh r + sinh t sinh r,    cosh t = 2^(n-1) + 2^(-n-1).
//! ```
//!
//! cosh r - 1 and sinh r - r are polynomials in r, and there is no division. `precise` keeps sinh t,
//! cosh t and the term that is linear in r as double words.

use super::Tabled;
use super::exp::{Base, Reduced, scale_or_saturate};
use crate::steps::*;

include!("generated/sinh_cosh.rs");

pub(super) static SINH: Spec = Spec {
    names: &["sinh"],
    derivative: Slope(|x, _| x.unary(Opcode::Cosh)),
    everyday: &[-10.0..=10.0],
    test_intervals: &[-2.0..=2.0],
    measured_f32: PerTier { precise: [0.94, 0.97], fast: [1.96, 2.01] },
    measured_f64: PerTier { precise: [0.89, 0.93], fast: [2.22, 2.35] },
    ..Spec::new(Opcode::Sinh, Unary(sinh))
};

/// The hyperbolic sine, which is odd.
fn sinh(x: Expr, mode: Mode) -> Expr {
    by_addition(x.abs(), true, mode).flip_sign(x.sign_bit())
}

pub(super) static COSH: Spec = Spec {
    names: &["cosh"],
    derivative: Slope(|x, _| x.unary(Opcode::Sinh)),
    image: 1.0..=INF,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-2.0..=2.0],
    measured_f32: PerTier { precise: [0.89, 0.79], fast: [2.22, 1.85] },
    measured_f64: PerTier { precise: [0.90, 0.93], fast: [1.71, 1.69] },
    ..Spec::new(Opcode::Cosh, Unary(cosh))
};

/// The hyperbolic cosine, which is even.
fn cosh(x: Expr, mode: Mode) -> Expr {
    if x.has_tables() { by_division(x.abs(), mode) } else { by_addition(x.abs(), false, mode) }
}

/// cosh a = (E + 1 / E) / 2 for E = e^a. `precise` adds the rounding error of E, times the slope
/// 1 - 1 / E^2.
fn by_division(a: Expr, mode: Mode) -> Expr {
    let power = Tabled::new(Base::E, a, mode);
    let y = if mode.is_fast() {
        power.rounded().fma(0.5, 0.5 / power.rounded())
    } else {
        let scale = power.entry.scale(power.exponent());
        let DoubleWord { hi, lo } = scale.add_product(scale, power.excess);
        let inverse = 1.0 / hi;
        (hi + lo.fma(a.like(1.0).sub_product(inverse, inverse), inverse)) * 0.5
    };
    y.rarely(is_large(a), || scale_or_saturate(power.mantissa(), power.exponent() - 1.0, mode))
}

/// 2^(-n-1) is normal only up to n = bias - 2, which these limits keep to. Beyond, the result is e^a / 2.
fn is_large(a: Expr) -> Expr {
    a.gt(a.by_type(86.0, 707.0))
}

/// sinh a or cosh a for a >= 0, as `main` cosh r + `cross` sinh r.
fn by_addition(a: Expr, is_sinh: bool, mode: Mode) -> Expr {
    let Reduced { n, r, head, rest, .. } = Reduced::new(a, Base::E, a.exponent_bias() - 1);
    let rising = n.power_of_two();
    // The exponents of the two powers add up to those of 1 and 1/4.
    let exponents = i64::from(2 * a.exponent_bias() - 2) << a.mantissa_bits();
    let falling = (rising.to_bits().like(exponents) - rising.to_bits()).from_bits();
    let (sinh_t, cosh_t) = (rising.fast_two_difference(falling), rising.fast_two_sum(falling));
    let (main, cross) = if is_sinh { (sinh_t, cosh_t) } else { (cosh_t, sinh_t) };

    let square = r * r;
    let even = square.horner(r.by_type(EVEN_F32, EVEN_F64));
    let odd = square.horner(r.by_type(ODD_F32, ODD_F64));
    // The result is hi + lo + main (cosh r - 1); sinh r is its first term plus `odd_rest`.
    let odd_rest = (r * square).mul_add(odd, if mode.is_fast() { r } else { rest });
    let DoubleWord { hi, lo } = if mode.is_fast() {
        DoubleWord { hi: main.hi, lo: cross.hi * odd_rest }
    } else {
        let linear = main.hi.add_product(cross.hi, head).plus_small(main.lo);
        // sinh t is rounded only where the loss is too small to matter here.
        let lo = if is_sinh { cross.lo.mul_add(head, linear.lo) } else { linear.lo };
        DoubleWord { hi: linear.hi, lo: cross.hi.mul_add(odd_rest, lo) }
    };
    let y = hi + (main.hi * square).mul_add(even, lo);

    y.rarely(is_large(a), || {
        let leading = if mode.is_fast() { a.like(1.0) } else { 1.0 + head };
        scale_or_saturate(leading + square.mul_add(even, odd_rest), n.value - 1.0, mode)
    })
}
