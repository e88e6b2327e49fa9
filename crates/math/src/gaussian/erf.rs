//! The error function.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::steps::*;

include!("generated/erf.rs");

pub(super) static ERF: Spec = Spec {
    names: &["erf"],
    derivative: Slope(|x, _| bell(x, 1.0) * FRAC_2_SQRT_PI),
    image: -1.0..=1.0,
    transfer: keeps_sign,
    everyday: &[-4.0..=4.0],
    test_intervals: &[-6.0..=6.0],
    measured_f32: PerTier { precise: [0.96, 0.92], fast: [3.39, 0.92] },
    measured_f64: PerTier { precise: [0.85, 0.90], fast: [2.69, 0.90] },
    ..Spec::new(Opcode::Erf, Unary(erf))
};

/// For a = |x|, capped at 4 in f32 and 6 in f64, where erf rounds to 1:
///
/// ```text
/// near, a < 1:     erf a = a + a P(a^2 - 1/2)
/// far, a >= 1:     erf a = 1 - q^2,     q = sqrt(erfc a) = q0 + (a - a0) R(a - a0)
/// fast, every a:   erf a = 2 g - g^2,   g = 1 - q = a (1 / √π + a S(a))
/// ```
///
/// P is a polynomial, R and S are rational, and a0 is just below 1. The square root of erfc is a much
/// shorter rational function than erfc. Squaring it also shrinks its errors as erf nears 1, and cannot
/// carry the result past 1. There is no exponential, and nothing is a rare case.
fn erf(x: Expr, mode: Mode) -> Expr {
    let a = x.abs().at_most(x.by_type(SATURATED_F32, SATURATED_F64));
    let y = if x.has_tables() {
        tabled(a)
    } else if mode.is_fast() && x.has_fma() {
        fast(a)
    } else {
        far(a).unless(a.lt(1.0), near(a))
    };
    y.flip_sign(x.sign_bit())
}

/// `erf a = m + m G(a)` for `m = min(a, 1)`, in both tiers. `|G| < 0.16`, so its own errors count for little.
/// It is a polynomial on each cell, and its kink at 1 lies between two of them.
fn tabled(a: Expr) -> Expr {
    let density = a.by_type(DENSITY_F32, DENSITY_F64);
    let (cell, m) = (a.round_product_to(density, 1.0), a.at_most(1.0));
    let offset = a.product_minus(density, cell.value);
    m.fma(offset.horner_in(cell.bits, a.by_type(CELLS_F32, CELLS_F64)), m)
}

/// 2g - g^2 for g = 1 - sqrt(erfc a), which serves small and large arguments alike.
fn fast(a: Expr) -> Expr {
    let g = a * a.mul_add(a.rational(a.by_type(FAST_F32, FAST_F64)), FRAC_2_SQRT_PI / 2.0);
    (g + g).sub_product(g, g)
}

/// An odd polynomial, below 1.
fn near(a: Expr) -> Expr {
    let offset = a.mul_add(a, -0.5);
    let coefficients = a.by_type(NEAR_F32, NEAR_F64);
    if a.has_fma() {
        return a.fma(offset.horner(coefficients), a);
    }
    // Two more products are rounded, so two steps are made exact, unless they would underflow.
    let slope = (offset * offset.horner(&coefficients[1..])).two_sum(coefficients[0]);
    let y = a.add_product(a, slope.hi).plus_small(a * slope.lo).rounded();
    y.unless(a.lt(two_to(-60)), a + a * (FRAC_2_SQRT_PI - 1.0))
}

fn far(a: Expr) -> Expr {
    let [origin, root_at_origin] = a.by_type(ORIGIN_F32, ORIGIN_F64);
    let distance = a - origin;
    let slope = a.by_type(if a.has_fma() { FAR_F32 } else { FAR_UNFUSED_F32 }, FAR_F64);
    let root = distance.mul_add(distance.rational(slope), root_at_origin);
    a.like(1.0).sub_product(root, root)
}
