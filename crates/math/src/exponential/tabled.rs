//! Exponentials in f64 with half the polynomial, for machines that hold a table in registers.

use super::{Base, Reduced};
use crate::steps::*;

include!("generated/tabled.rs");

pub(super) fn is_fastest(x: Expr) -> bool {
    let features = x.scope().features;
    !x.is_f32() && features.fma && features.tables && features.scale
}

/// After Tang, "Table-driven implementation of the exponential function" (1989).
///
/// n is rounded to sixteenths, so r is sixteen times smaller. With j the sixteenths in n,
///
/// ```text
/// b^x = 2^floor(n) 2^(j / 16) b^r,    |r| <= log_b(2) / 32.
/// ```
///
/// `x` is within a few binades of where the result rounds to 0 or overflows, or is a NaN.
pub(super) fn power(base: Base, x: Expr, mode: Mode) -> Expr {
    const STEP: f64 = 1.0 / 16.0;
    let (n, slope) = match base {
        Base::E => (x.round_product_to(base.log2(), STEP), EXP_SLOPE),
        Base::Two => (x.round_to(STEP), EXP2_SLOPE),
        Base::Ten => (x.round_product_to(base.log2(), STEP), EXP10_SLOPE),
    };
    let (r, entry) = (Reduced::by(x, base, n).r, n.bits.look_up(&POWERS, x.ty()));
    let slope = r.horner(slope);
    let excess =
        if mode.is_fast() { slope * r } else { slope.fma(r, n.bits.look_up(&TAILS, x.ty())) };
    entry.fma(excess, entry).scale(n.value.unary(Opcode::Floor))
}
