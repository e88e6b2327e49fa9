//! The inverse tangent with half the polynomial, for machines that hold a table in a register.
//!
//! The slope `y / x` of a point in the first quadrant picks a cell. The cell has a slope `c` of its own, and
//!
//! ```text
//! atan(y / x) = atan c + atan t,    t = (y - c x) / (x + c y).
//! ```
//!
//! Near the x axis `c = 0`. Elsewhere `|t|` is a small part of the result, which damps its rounding errors.
//! After Gal, "Computing elementary functions: a new approach for achieving high accuracy and good
//! performance" (1986), each `c` is chosen so that `atan c` is very nearly a float, and needs no low word.

use std::f64::consts::PI;

use estrin_ir::Table;

use super::atan::safe_distances;
use crate::steps::*;

include!("generated/atan_cells.rs");

/// A way to cut the slopes into cells.
struct Cells {
    /// The low bits of its result number the slope's cell.
    index: for<'s> fn(Expr<'s>) -> Expr<'s>,
    /// In f32 and in f64: each cell's `c`, and its `atan c`.
    tables: [&'static [Table]; 2],
    /// `atan t / t` in `t^2`, likewise.
    series: [&'static [f64]; 2],
}

/// Eight cells: the slopes below 1/4, each half of a binade up to 2, and the rest.
static COARSE: Cells = Cells {
    index: |slope| slope.clamped(0.2, 2.0).to_bits() >> (slope.mantissa_bits() - 1),
    tables: [COARSE_F32, COARSE_F64],
    series: [COARSE_SERIES_F32, COARSE_SERIES_F64],
};

/// Sixteen cells: the quarters of the binades of `slope + 15/64`. The offset keeps a small angle from
/// lying just below a power of two where `|t|` is greatest.
static FINE: Cells = Cells {
    index: |slope| (slope.at_most(3.0) + 15.0 / 64.0).to_bits() >> (slope.mantissa_bits() - 2),
    tables: [FINE_F32, FINE_F64],
    series: [FINE_SERIES_F32, FINE_SERIES_F64],
};

/// Eight cells: the slopes below 1/8, each binade up to 8, and the rest. They keep `|t|` below 0.17, but it reaches
/// a third of the result, so they serve only `fast`.
static BINADES: Cells = Cells {
    index: |slope| slope.clamped(END_BINADES[0], END_BINADES[1]).to_bits() >> slope.mantissa_bits(),
    tables: [BINADES_F32, BINADES_F64],
    series: [BINADES_SERIES_F32, BINADES_SERIES_F64],
};

/// A slope in the first of those cells, and one in the last.
const END_BINADES: [f64; 2] = [1.0 / 16.0, 8.0];

/// For an `a` that is not negative. `finite` is `a`, but too small for its product with `c` to overflow.
pub(super) fn atan<'s>(a: Expr<'s>, finite: Expr<'s>, mode: Mode) -> Expr<'s> {
    let cells = Cells::of(a, mode);
    let [c, angle] = cells.slope_and_angle(a);
    let t = (finite - c) / finite.fma(c, 1.0);
    if mode.is_fast() { cells.plus_arc(angle, t) } else { angle + cells.plus_curve(t, t) }
}

/// For a `y` that is not negative. `moved` gives `y` and `|x|` at a safe distance from the origin.
pub(super) fn atan2<'s>(
    y: Expr<'s>,
    x: Expr<'s>,
    moved: impl FnOnce() -> [Expr<'s>; 2],
    mode: Mode,
) -> Expr<'s> {
    let cells = Cells::of(x, mode);
    let [least, most] = safe_distances(x);
    let usual @ [_, run, ..] = turned(y, x, mode);
    let [rise, run, angle, x] = x.scope().rare(run.is_outside(least, most), usual, || {
        let [up, across] = moved();
        turned(up, across.flip_sign(x.sign_bit()), mode)
    });
    let (t, is_obtuse) = (rise / run, x.lt(0.0));
    let angle = if mode.is_fast() {
        cells.plus_arc(angle, t)
    } else {
        // Where `c = 0`, nothing damps the error of the quotient. These bits are `1 / run` to within 5%.
        let bits = run.to_bits();
        let reciprocal = (bits.like(x.bits_of(1.0) + x.bits_of(0.95)) - bits).from_bits();
        let lo = is_obtuse.select(x.like(-x.by_type(PI_LO_F32, PI_LO_F64)), 0.0);
        angle + (t + cells.plus_curve(rise.residual(t, run).fma(reciprocal, lo), t))
    };
    angle.unless(is_obtuse, PI - angle)
}

/// The point `(|x|, y)`, turned back by its cell's angle: its rise, its run, that angle, and `x`.
fn turned<'s>(y: Expr<'s>, x: Expr<'s>, mode: Mode) -> [Expr<'s>; 4] {
    let across = x.abs();
    let [c, angle] = Cells::of(x, mode).slope_and_angle(rough_slope(y, across, mode));
    [y.sub_product(c, across), c.fma(y, across), angle, x]
}

/// Near enough to `y / x` to pick a cell. Where it can, it spares the divider a second quotient.
fn rough_slope<'s>(y: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    // A difference of bits gives the slope's binade. AVX2 has no clamp for 64-bit integers.
    if mode.is_fast() && (x.is_f32() || x.has_tables()) {
        let ([low, high], one) = (END_BINADES, x.bits_of(1.0));
        let [least, most] = END_BINADES.map(|end| x.bits_of(end).wrapping_sub(one));
        let difference = y.to_bits() - x.to_bits();
        let clamped = difference.binary(Opcode::MaxSI, least).binary(Opcode::MinSI, most);
        return (clamped + one).from_bits().known_within(Bounds { low, high });
    }
    if x.scope().features.rsqrt_estimate_bits >= 14 {
        let estimate = x.rough_rsqrt();
        return y * estimate * estimate;
    }
    y / x
}

impl Cells {
    fn of(like: Expr, mode: Mode) -> &'static Cells {
        match (mode.is_fast(), like.has_tables()) {
            (true, _) => &BINADES,
            (false, true) => &FINE,
            (false, false) => &COARSE,
        }
    }

    /// `c` and `atan c`.
    fn slope_and_angle<'s>(&self, slope: Expr<'s>) -> [Expr<'s>; 2] {
        let (cell, tables) = ((self.index)(slope), self.tables[slope.by_type(0, 1)]);
        [0, 1].map(|column| cell.look_up(&tables[column], slope.ty()))
    }

    /// `addend + atan t`, in one step fewer than by `plus_curve`, for half a ULP of `t` more.
    fn plus_arc<'s>(&self, addend: Expr<'s>, t: Expr<'s>) -> Expr<'s> {
        t.fma((t * t).horner(self.series[t.by_type(0, 1)]), addend)
    }

    /// `addend + atan t - t`.
    fn plus_curve<'s>(&self, addend: Expr<'s>, t: Expr<'s>) -> Expr<'s> {
        let square = t * t;
        (t * square).fma(square.horner(&self.series[t.by_type(0, 1)][1..]), addend)
    }
}
