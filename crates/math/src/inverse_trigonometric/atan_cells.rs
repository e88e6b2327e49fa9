//! The inverse tangent with half the polynomial, for machines that hold a table in registers.
//!
//! The slope `y / x` of a point in the first quadrant picks a cell, which is a quarter of a binade in f32
//! and half of one in f64. The cell has a slope `c` of its own, and
//!
//! ```text
//! atan(y / x) = atan c + atan t,    t = (y - c x) / (x + c y).
//! ```
//!
//! The first cell has all the slopes below 1/16, and `c = 0`. In the others `|t|` is at most 0.15 of the
//! result in f32 and 0.23 in f64, which damps its rounding errors. After Gal, "Computing elementary
//! functions: a new approach for achieving high accuracy and good performance" (1986), each `c` is chosen so
//! that `atan c` is very nearly a float, and needs no low word.

use crate::steps::*;

include!("generated/atan_cells.rs");

/// For an `a` that is not negative, and too small for its product with `c` to overflow.
pub(super) fn atan(a: Expr, mode: Mode) -> Expr {
    let [low, high] = a.by_type(END_CELLS_F32, END_CELLS_F64);
    let [c, angle] = slope_and_angle(a.clamped(low, high));
    let t = (a - c) / a.fma(c, 1.0);
    // The cells of f32 are so fine that `precise` needs nothing more.
    if mode.is_fast() || a.is_f32() {
        return angle + plus_curve(t, t, mode);
    }
    let sum = angle.fast_two_sum(t);
    sum.hi + plus_curve(sum.lo, t, mode)
}

/// For a point of the first quadrant, mirrored in the y axis where `sign_bit` is set.
pub(super) fn atan2<'s>(y: Expr<'s>, x: Expr<'s>, sign_bit: Expr<'s>, mode: Mode) -> Expr<'s> {
    // A difference of bits gives the slope to within an eighth, and the cells overlap by that much.
    let one = x.bits_of(1.0);
    let [low, high] =
        x.by_type(END_CELLS_F32, END_CELLS_F64).map(|end| x.bits_of(end).wrapping_sub(one));
    let binades =
        (y.to_bits() - x.to_bits()).binary(Opcode::MaxSI, low).binary(Opcode::MinSI, high);
    let [c, angle] = slope_and_angle((binades + one).from_bits());
    let (rise, run) = (y.sub_product(c, x).flip_sign(sign_bit), x.add_product(c, y));

    // The tabled angles have no bits below those of π, so this difference is exact.
    let (is_mirrored, [pi, pi_lo]) = (sign_bit.ne(0), x.by_type(PI_F32, PI_F64));
    let angle = angle.unless(is_mirrored, pi - angle);
    if mode.is_fast() {
        let t = rise / run.hi;
        return angle + plus_curve(t, t, mode);
    }
    // `run.lo` is exact only up to a slope of about 1. Beyond that, `t` is damped much more.
    let reciprocal = 1.0 / run.hi;
    let t = rise * reciprocal;
    let remainder = rise.residual(t, run.hi).sub_product(t, run.lo);
    let sum = angle.fast_two_sum(t).plus_small(is_mirrored.select(x.like(pi_lo), 0.0));
    sum.hi + plus_curve(remainder.fma(reciprocal, sum.lo), t, mode)
}

/// `c` and `atan c`, for the cell of a slope that lies within the tables.
fn slope_and_angle(slope: Expr) -> [Expr; 2] {
    let tables = slope.by_type(CELLS_F32, CELLS_F64);
    let cell = slope.to_bits() >> (slope.mantissa_bits() - slope.by_type(2, 1));
    [0, 1].map(|column| cell.look_up(&tables[column], slope.ty()))
}

/// `addend + atan t - t`.
fn plus_curve<'s>(addend: Expr<'s>, t: Expr<'s>, mode: Mode) -> Expr<'s> {
    let series = t.by_type(SERIES_F32, if mode.is_fast() { SHORT_SERIES_F64 } else { SERIES_F64 });
    let square = t * t;
    (t * square).fma(square.horner(series), addend)
}
