//! The error function.

use std::f64::consts::FRAC_2_SQRT_PI;

use estrin_ir::{Table, Type};

use super::erf_rows;
use crate::steps::*;

include!("generated/erf.rs");
include!("generated/erf_cells.rs");

pub(super) static ERF: Spec = Spec {
    names: &["erf"],
    derivative: Slope(|x, _| bell(x, 1.0) * FRAC_2_SQRT_PI),
    image: -1.0..=1.0,
    transfer: keeps_sign,
    everyday: &[-4.0..=4.0],
    test_intervals: &[-6.0..=6.0, -0.02..=0.02],
    measured_f32: PerTier { precise: [0.96, 0.92], fast: [3.25, 0.92] },
    measured_f64: PerTier { precise: [0.86, 0.91], fast: [2.78, 0.91] },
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
/// carry the result past 1. There is no exponential, and nothing is a rare case. Machines that can look
/// things up quickly take [`by_cells`] or [`erf_rows`] instead.
fn erf(x: Expr, mode: Mode) -> Expr {
    let (features, is_fast) = (x.scope().features, mode.is_fast() && x.has_fma());
    if x.has_tables() {
        let fast = x.by_type(FAST_CELLS_F32, FAST_CELLS_F64);
        let precise = x.by_type(PRECISE_CELLS_F32, PRECISE_CELLS_F64);
        return by_cells(x, if is_fast { fast } else { precise });
    }
    if features.pairs && x.is_f32() && !is_fast {
        return by_cells(x, FOUR_CELLS_F32);
    }
    let y = if features.rows && !x.is_f32() {
        let a = x.abs().at_most(end_of_tables(x));
        if is_fast { erf_rows::fast(a) } else { erf_rows::precise(a) }
    } else {
        let a = x.abs().at_most(saturated(x));
        if is_fast { fast(a) } else { far(a).unless(a.lt(1.0), near(a)) }
    };
    y.flip_sign(x.sign_bit())
}

fn saturated(like: Expr) -> f64 {
    like.by_type(SATURATED_F32, SATURATED_F64)
}

/// A point inside the last cell of every table. There erf already rounds to 1.
fn end_of_tables(like: Expr) -> f64 {
    saturated(like) - two_to(-7)
}

/// `erf x = m + m G(a)`, where m is x clamped at a knee. `|m G| <= 1/4`, so the errors of G count for little.
///
/// G is a polynomial on each of the equal cells, in the distance from its middle, and the knee lies
/// between two cells. The first table has the middles. They are placed so that the constant terms
/// are very nearly floats.
fn by_cells<'s>(x: Expr<'s>, tables: &'static [Table]) -> Expr<'s> {
    // A NaN has no cell. It reaches the result through m.
    let (a, knee) = (x.abs().capped(end_of_tables(x)), x.by_type(1.0, 0.75));
    let density = tables[0].0.len() as f64 / saturated(x);
    let cell = (a * density).cast(Opcode::FPToSI, x.by_type(Type::I32, Type::I64));
    let distance = a - cell.look_up(&tables[0], x.ty());
    let m = x.clamped(-knee, knee);
    m.fma(distance.horner_in(cell, &tables[1..]), m)
}

/// 2g - g^2 for g = 1 - sqrt(erfc a), which serves small and large arguments alike.
fn fast(a: Expr) -> Expr {
    let slope = if a.is_f32() { short_slope(a) } else { a.rational(FAST_F64) };
    let g = a * a.mul_add(slope, FRAC_2_SQRT_PI / 2.0);
    (g + g).sub_product(g, g)
}

/// S in f32, of degrees 4 and 5. Its coefficients are adapted, after Knuth, "Evaluation of polynomials by
/// computer" (1962): a step by `a^2 + s` gains two degrees for one product.
fn short_slope(a: Expr) -> Expr {
    let square = a * a;
    let step = |sum, s: f64, t: f64| Expr::fma(sum, square + s, t);
    let [n4, n3, n2, s, t] = FAST_ABOVE_F32;
    let above = step(square.fma(n4, a.fma(n3, n2)), s, t);
    let [d4, p, r, s, t] = FAST_BELOW_F32;
    above / step(step(a + d4, p, r), s, t)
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
