//! The complementary error function and the normal distribution function.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E};

use super::erfc_rows;
use super::tail::Tail;
use crate::exponential::Tabled;
use crate::steps::*;

include!("generated/erfc_cells.rs");

pub(super) static ERFC: Spec = Spec {
    names: &["erfc"],
    derivative: Slope(|x, _| bell(x, 1.0) * -FRAC_2_SQRT_PI),
    image: 0.0..=2.0,
    everyday: &[-3.0..=6.0],
    test_intervals: &[-6.0..=28.0, 5.0..=9.0],
    measured_f32: PerTier { precise: [0.83, 0.86], fast: [3.01, 0.86] },
    measured_f64: PerTier { precise: [0.90, 0.90], fast: [2.95, 0.90] },
    ..Spec::new(Opcode::Erfc, Unary(erfc))
};

/// 1 - erf x, without the cancellation.
fn erfc(x: Expr, mode: Mode) -> Expr {
    let tail = Tail::of_erfc(x);
    let is_precise = !mode.is_fast();
    if x.has_tables() && x.is_f32() && is_precise {
        let area = by_cells(x.abs().at_most(tail.vanishes));
        return area.unless(x.lt(0.0), tail.whole - area);
    }
    // Rows are fetched lane by lane, which in f32 costs more than all that `fast` would save.
    if x.scope().features.rows && (is_precise || !x.is_f32()) {
        return by_rows(&tail, x, mode);
    }
    tail.right_of(x, mode)
}

/// The f32 table reaches to where the result rounds to 0. The f64 one ends at 8, where erfc is 1e-29.
/// A program may well keep to the results past that, so they are no rare case.
fn by_rows<'s>(tail: &Tail, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    // At the low ends the result rounds to 2.
    if x.is_f32() {
        return erfc_rows::erfc(x.clamped(-4.0, tail.vanishes));
    }
    let usual = erfc_rows::erfc(x.at_least(-6.0));
    x.gt(8.0).branch(|| tail.far_right_of(x, mode), || usual)
}

/// `erfc a = 2^(-c a^2) F(a)` with no division, where c is log2 e as an f32. F is a polynomial on each cell, in
/// the distance from its middle. That is placed so that the first two coefficients are very nearly floats, and
/// need no low words.
fn by_cells(a: Expr) -> Expr {
    // The cells are quarters of the binades of a + 1.
    let cell = (a + 1.0).to_bits() >> (a.mantissa_bits() - 2);
    let column = |index: usize| cell.look_up(&CELLS[index], a.ty());
    let distance = a - column(0);
    let curve = distance.horner_in(cell, &CELLS[3..]);
    let DoubleWord { hi, lo } = column(1).add_product(distance, column(2));
    let lo = (distance * distance).fma(curve, lo);

    let gaussian = Tabled::of_product(a.like(-LOG2_E), a.two_product(a));
    let Tabled { entry, excess, .. } = gaussian;
    entry.fma(hi, entry * excess.fma(hi + lo, lo)).scale(gaussian.exponent())
}

pub(super) static NDTR: Spec = Spec {
    names: &["ndtr"],
    derivative: Slope(|x, _| normal_density(x)),
    image: 0.0..=1.0,
    everyday: &[-8.0..=4.0],
    test_intervals: &[-39.0..=9.0, -12.0..=-7.0],
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[-37.5], 4.605353009581955e-308),
        (&[-38.4], 6.4e-323),
        (&[0.3], 0.6179114221889527),
        (&[-INF], 0.0),
        (&[0.0], 0.5),
    ],
    measured_f32: PerTier { precise: [0.82, 0.85], fast: [3.17, 0.85] },
    measured_f64: PerTier { precise: [0.88, 0.89], fast: [2.95, 0.89] },
    ..Spec::new(Opcode::Ndtr, Unary(ndtr))
};

/// erfc(-x / √2) / 2, without the error of rounding that argument.
fn ndtr(x: Expr, mode: Mode) -> Expr {
    let by_tail = || Tail::of_ndtr(x).right_of(-x, mode);
    if x.is_f32() || !x.scope().features.rows {
        return by_tail();
    }
    // The result rounds to 1 from 8.3, and the table ends at -8 √2.
    let usual = erfc_rows::ndtr(x.at_most(8.4));
    x.lt(-11.3).branch(by_tail, || usual)
}

pub(super) fn normal_density(x: Expr) -> Expr {
    // 1 / sqrt(2π)
    bell(x, 0.5) * 0.3989422804014327
}
