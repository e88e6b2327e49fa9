//! Powers for machines that look up a table quickly. After Tang's table-driven logarithm (1990) and
//! exponential (1989).
//!
//! Let c be x rounded to a few bits, so that each binade has N *cells*. Then
//!
//! ```text
//! L = log2 x = log2 c - 2 atanh(s) / ln 2,    s = (c - x) / (c + x),    |s| < 1 / (4 N),
//! x^y = 2^floor(n) 2^(j / 8) 2^r,             r = y L - n,
//! ```
//!
//! where n is a multiple of 1/8 near `y L`, and j / 8 is its fraction. Around 1, c is 1 and its logarithm
//! is exactly zero, so L keeps its relative accuracy. s does not change when x is scaled, so x is never
//! taken apart.

use estrin_ir::Table;

use super::pow::{irregular_factor, sign_of_power};
use crate::exponential::scale_or_saturate;
use crate::steps::*;

include!("generated/pow_cells.rs");

/// `x^y`. `constant` is `y`, if that is known and finite.
///
/// The rare cases are an `x` that is negative or near either end of the range, and a 2^n that is
/// out of range.
pub(super) fn by_cells<'s>(
    x: Expr<'s>,
    y: Expr<'s>,
    constant: Option<f64>,
    mode: Mode,
) -> Expr<'s> {
    let small = Cells::of(x).greatest_small_exponent(mode);
    if let Some(size) = constant.map(f64::abs).filter(|&size| size <= small) {
        return with_small_constant(x, y, size, mode);
    }
    let [base, centre, cell] = place(x);
    let usual = [base, centre, cell, y, x.like(Power::greatest_n(x))];
    let [base, centre, cell, factor, limit] =
        x.scope().rare(is_beyond(x, binades(x)), usual, || {
            let [base, centre, cell] = place_of_any_magnitude(x.abs());
            // Every n exceeds this limit, so the sign needs no test of its own.
            [base, centre, cell, irregular_factor(x, y, mode), x.like(-1.0)]
        });
    let reduced = Reduced::new([base, centre, cell]);
    let fine = || reduced.fine_log2(mode);
    let log = match constant {
        None if mode.second_is_invariant => {
            x.scope().branch(y.abs().le(small), || reduced.short_log2(), fine)
        }
        _ => fine(),
    };
    let power = Power::new(factor, log, mode);
    power.in_range().rarely(power.n.value.abs().exceeds(limit), || {
        // Every power of 1 is 1, even where 0 * y is a NaN.
        power.saturated(mode).unless(x.eq(1.0), 1.0).flip_sign(sign_of_power(x, y))
    })
}

/// `size` is `|y|`. One test of `x` serves for n too, and its cold code starts afresh.
fn with_small_constant<'s>(x: Expr<'s>, y: Expr<'s>, size: f64, mode: Mode) -> Expr<'s> {
    let power = |place, factor| Power::new(factor, Reduced::new(place).short_log2(), mode);
    let in_range = ((Power::greatest_n(x) - 1.0) / size) as i32;
    power(place(x), y).in_range().rarely(is_beyond(x, in_range.min(binades(x))), || {
        let power = power(place_of_any_magnitude(x.abs()), irregular_factor(x, y, mode));
        power.saturated(mode).flip_sign(sign_of_power(x, y))
    })
}

/// The constants for one type and one N.
struct Cells {
    words: Words,
    /// A, where `log2(x / c) = s A + s P(s^2)`. It is chosen so that P lies evenly about zero.
    leading: f64,
    /// P.
    series: &'static [f64],
    /// A + P, to the precision of one float.
    short_series: &'static [f64],
    /// `2^r / K - 1`. n is chosen before `s P(s^2)` is known, so wide cells make r wide too.
    excess: PerTier<&'static [f64]>,
}

/// The bits of c, read as a fixed-point number, are nearly its biased logarithm. These are the two
/// words that each cell must add to them. The first adds exactly.
enum Words {
    Columns([&'static Table; 2]),
    Rows(&'static Table),
}

impl Cells {
    /// As many as a register or two hold. But AVX2's eight f64s are too few, so those come from memory.
    fn of(like: Expr) -> &'static Cells {
        match like.has_tables() {
            true => like.by_type(&SIXTEEN_F32, &SIXTEEN_F64),
            false => like.by_type(&EIGHT_F32, &MANY_F64),
        }
    }

    /// N.
    fn count(&self) -> u32 {
        match self.words {
            Words::Columns([high, _]) => high.0.len() as u32,
            Words::Rows(rows) => rows.0.len() as u32 / 2,
        }
    }

    /// Up to this an exponent can bear [`Reduced::short_log2`], which costs at most `1.5 |y| / N` ULP.
    fn greatest_small_exponent(&self, mode: Mode) -> f64 {
        f64::from(self.count()) * if mode.is_fast() { 0.5 } else { 5.0 / 32.0 }
    }
}

/// A number, the centre of its cell, and the integer that counts that cell through all the binades.
type Place<'s> = [Expr<'s>; 3];

/// Within this many binades of 1, no sum overflows, and no remainder loses much to underflow.
fn binades(like: Expr) -> i32 {
    like.exponent_bias() - 7
}

/// Whether `x` is not in `[2^-binades, 2^binades]`.
fn is_beyond(x: Expr, binades: i32) -> Expr {
    x.is_outside(two_to(-binades), two_to(binades))
}

/// For an `x` within [`binades`] of 1.
fn place(x: Expr) -> Place {
    let dropped = x.mantissa_bits() - Cells::of(x).count().ilog2() as i32;
    let moved = x.to_bits() + (1u64 << (dropped - 1));
    [x, (moved & -1i64 << dropped).from_bits(), moved >> dropped]
}

/// The number and its centre are scaled into range, but the count is that of `a` itself. Zero comes
/// out as a tiny number, and infinity or a NaN as a huge one.
fn place_of_any_magnitude(a: Expr) -> Place {
    let (is_small, lift, edge) = (a.lt(1.0), a.by_type(32, 64), binades(a));
    let lifted = a * is_small.select(a.like(two_to(lift)), two_to(-lift));
    let [lifted, centre, cell] = place(lifted.capped(two_to(edge)).at_least(two_to(-edge)));
    let cells = i64::from(lift) * i64::from(Cells::of(a).count());
    [lifted, centre, cell - is_small.select(cell.like(cells), -cells)]
}

/// The two words of L, and one float that is near enough to L to give n.
type Log2<'s> = [Expr<'s>; 3];

/// A number x, by its cell.
#[derive(Clone, Copy)]
struct Reduced<'s> {
    centre: Expr<'s>,
    log_of_centre: DoubleWord<'s>,
    /// `c - x`, which is exact.
    difference: Expr<'s>,
    /// `c + x`, rounded.
    sum: Expr<'s>,
}

impl<'s> Reduced<'s> {
    fn new([x, centre, cell]: Place<'s>) -> Self {
        let cells = Cells::of(x);
        let ([hi, lo], cell) = match cells.words {
            Words::Columns(columns) => {
                (columns.map(|it| cell.look_up(it, x.ty())), cell.cast(Opcode::SIToFP, x.ty()))
            }
            // AVX2 has no conversion from i64.
            Words::Rows(rows) => {
                let shifter = 1.5 * two_to(x.mantissa_bits());
                (cell.look_up_row(rows, x.ty()), (cell + x.bits_of(shifter)).from_bits() - shifter)
            }
        };
        let log_of_centre = DoubleWord { hi: cell.fma(1.0 / f64::from(cells.count()), hi), lo };
        Reduced { centre, log_of_centre, difference: centre - x, sum: centre + x }
    }

    /// With all of `log2(x / c)` in the low word.
    fn short_log2(self) -> Log2<'s> {
        let (DoubleWord { hi, lo }, s) = (self.log_of_centre, self.difference / self.sum);
        let lo = s.fma((s * s).horner(Cells::of(s).short_series), lo);
        [hi, lo, hi + lo]
    }

    /// To a relative error that the greatest `y L` can bear.
    fn fine_log2(self, mode: Mode) -> Log2<'s> {
        let Reduced { centre, log_of_centre, difference, sum } = self;
        let (cells, s, twice_centre) = (Cells::of(sum), difference / sum, centre + centre);
        // Whatever `s` was rounded to, atanh(s) lacks `remainder / (2 c (1 - s))`. That divisor is
        // `(c + x) (1 - s^2)`, whose second factor matters only with few cells and the long exponents of f64.
        let remainder = s.fma(difference, difference.residual(s, twice_centre));
        let needs_factor = s.has_tables() && !s.is_f32() && !mode.is_fast();
        let divisor = if needs_factor { twice_centre.sub_product(s, twice_centre) } else { sum };
        let DoubleWord { hi, lo } = log_of_centre.hi.add_product(s, cells.leading);
        let lo = (remainder / divisor).fma(cells.leading, lo + log_of_centre.lo);
        [hi, s.fma((s * s).horner(cells.series), lo), hi]
    }
}

/// The number `2^n K (1 + excess)`. The factor K is near 1, and brings all eight `K 2^(j / 8)` close
/// to floats.
#[derive(Clone, Copy)]
struct Power<'s> {
    n: Rounded<'s>,
    excess: Expr<'s>,
}

impl<'s> Power<'s> {
    /// `2^(y L)`.
    fn new(y: Expr<'s>, [hi, lo, near]: Log2<'s>, mode: Mode) -> Self {
        let n = y.round_product_to(near, 0.125);
        let r = y.fma(lo, y.product_minus(hi, n.value));
        Power { n, excess: r.horner(Cells::of(r).excess.at(mode.tier)) }
    }

    /// The greatest `|n|` for [`Power::in_range`].
    fn greatest_n(like: Expr) -> f64 {
        let bias = f64::from(like.exponent_bias());
        if like.has_tables() { 1.5 * bias } else { bias - 1.0 }
    }

    fn in_range(self) -> Expr<'s> {
        let Power { n, excess } = self;
        if excess.has_tables() {
            return self.mantissa().scale(n.value.unary(Opcode::Floor));
        }
        // The shift puts floor(n) in the exponent field and j below it, which the table takes out again.
        let lowered = excess.by_type(&LOWERED_EIGHTHS_F32, &LOWERED_EIGHTHS_F64);
        let field = n.bits << (excess.mantissa_bits() - 3);
        let scale = n.bits.look_up(lowered, excess.ty()).add_to_exponent(field);
        scale.fma(excess, scale)
    }

    /// For any n.
    fn saturated(self, mode: Mode) -> Expr<'s> {
        scale_or_saturate(self.mantissa(), self.n.value.unary(Opcode::Floor), mode)
    }

    /// The number without its `2^floor(n)`.
    fn mantissa(self) -> Expr<'s> {
        let eighths = self.excess.by_type(&EIGHTHS_F32, &EIGHTHS_F64);
        let entry = self.n.bits.look_up(eighths, self.excess.ty());
        entry.fma(self.excess, entry)
    }
}
