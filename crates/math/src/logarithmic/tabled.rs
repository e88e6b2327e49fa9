//! The fast logarithms without a division, for machines that hold a table in registers.

use std::f64::consts::{LN_2, LOG10_2};

use estrin_ir::Table;

use super::Decomposed;
use super::reduced::any_argument;
use crate::exponential::Base;
use crate::steps::*;

include!("generated/tabled.rs");

pub(super) fn is_fastest(x: Expr, mode: Mode) -> bool {
    mode.is_fast() && x.has_fma() && x.scope().features.tables
}

/// After Tang, "Table-driven implementation of the logarithm function" (1990).
///
/// The mantissas are cut into N cells, 32 in f32 and 16 in f64, so that a table takes 128 bytes. With
/// c the middle of the mantissa m's cell, and one FMA for r,
///
/// ```text
/// log(2^e m) = e log 2 + log c + r P(r),    r = m / c - 1,    |r| <= 1 / (2 N).
/// ```
///
/// The tables hold 1 / c and log c. One cell has c = 1, which keeps the relative error small near 1.
pub(super) fn log(x: Expr, base: Base, mode: Mode) -> Expr {
    let least = x.by_type(LEAST_F32, LEAST_F64);
    let inverses = x.by_type(&INVERSES_F32, &INVERSES_F64);
    let (per_exponent, of_middles, slope) = constants(x, base);

    let [exponent, rise] = any_argument(x, least, mode);
    let cell = rise >> (x.mantissa_bits() - inverses.0.len().ilog2() as i32);
    let r = Decomposed::mantissa_at(rise, x, least).fma(cell.look_up(inverses, x.ty()), -1.0);
    r.fma(r.horner(slope), exponent.fma(per_exponent, cell.look_up(of_middles, x.ty())))
}

fn constants(like: Expr, base: Base) -> (f64, &'static Table, &'static [f64]) {
    match (base, like.is_f32()) {
        (Base::E, true) => (LN_2, &LOG_OF_MIDDLES_F32, LOG_SLOPE_F32),
        (Base::E, false) => (LN_2, &LOG_OF_MIDDLES_F64, LOG_SLOPE_F64),
        (Base::Two, true) => (1.0, &LOG2_OF_MIDDLES_F32, LOG2_SLOPE_F32),
        (Base::Two, false) => (1.0, &LOG2_OF_MIDDLES_F64, LOG2_SLOPE_F64),
        (Base::Ten, true) => (LOG10_2, &LOG10_OF_MIDDLES_F32, LOG10_SLOPE_F32),
        (Base::Ten, false) => (LOG10_2, &LOG10_OF_MIDDLES_F64, LOG10_SLOPE_F64),
    }
}
