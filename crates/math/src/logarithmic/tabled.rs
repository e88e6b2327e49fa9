//! Logarithms for machines that hold a table in registers, after Tang, "Table-driven implementation
//! of the logarithm function" (1990).
//!
//! The mantissas in `[1, 2)` are cut into N cells, 32 in f32 and 16 in f64, so that a table takes
//! 128 bytes. With c near the middle of the mantissa m's cell,
//!
//! ```text
//! log(2^e m) = (e log 2 + log c) + log(1 + r),    r = m / c - 1,    |r| < 0.7 / N.
//! ```
//!
//! The first cell has c = 1 and the last has c = 2, so on both sides of 1 the bracket is exactly zero.
//! In f32 the last term is a polynomial in r. In f64 it is `2 atanh s` for `s = r / (2 + r)`, where the
//! division saves six terms.
//!
//! Nothing is a rare case. Where the logarithm is infinite, so is e, and where it is a NaN, so is m.

use estrin_ir::Table;

use crate::exponential::Base;
use crate::steps::*;

include!("generated/tabled.rs");

/// For one base and one type.
struct Constants {
    /// log 2, in two pieces. The first has room for a product with any exponent.
    of_two: [f64; 2],
    /// `log(1 + r) / r` in r, or in f64 `log(1 + r) / s` in s^2. The constant term takes two words.
    series: &'static [f64],
    /// The same with a plain constant term, for the r that `accurate` leaves.
    fast_series: &'static [f64],
    /// log c in two words, for the c whose inverse is short. The first adds exactly to `e log 2`.
    words: [&'static Table; 2],
    /// Gal's accurate tables: a c, or in f32 its inverse, for which one float holds log c; and that float.
    accurate: [&'static Table; 2],
}

impl Constants {
    fn of(base: Base, like: Expr) -> &'static Constants {
        match base {
            Base::E => like.by_type(&LOG_F32, &LOG_F64),
            Base::Two => like.by_type(&LOG2_F32, &LOG2_F64),
            Base::Ten => like.by_type(&LOG10_F32, &LOG10_F64),
        }
    }
}

/// The number `2^exponent (mantissa + lacking)`.
#[derive(Clone, Copy)]
pub(crate) struct Tabled<'s> {
    exponent: Expr<'s>,
    mantissa: Expr<'s>,
    /// At most half an ULP of the mantissa; `None` for zero.
    lacking: Option<Expr<'s>>,
    /// An integer whose low bits number the mantissa's cell.
    cell: Expr<'s>,
}

impl<'s> Tabled<'s> {
    /// Any `x`.
    pub fn of(x: Expr<'s>) -> Self {
        let (exponent, mantissa) = (x.unary(Opcode::ExponentOf), x.unary(Opcode::MantissaOf));
        let last = x.by_type(31, 15);
        let cell = mantissa.round_product_from(f64::from(last), -last).bits;
        Tabled { exponent, mantissa, lacking: None, cell }
    }

    /// `1 + v`, for any f64 `v`.
    pub fn of_one_plus(v: Expr<'s>) -> Self {
        let sum = v + 1.0;
        // 2^-e, from the exponent field. In the top binade it is 0, but there nothing is lacking.
        let field = sum.to_bits() & v.bits_of(INF);
        let scale = (field.like(2 * v.bits_of(1.0)) - field).from_bits();
        let lacking = ((v - (sum - 1.0)) * scale).capped(1.0);
        Tabled { lacking: Some(lacking), ..Tabled::of(sum) }
    }

    /// The logarithm plus `tail`, which is small beside it.
    pub fn log(self, base: Base, tail: Option<Expr<'s>>, mode: Mode) -> Expr<'s> {
        if mode.is_fast() { self.fast(base, tail) } else { self.in_two(base, tail).rounded() }
    }

    fn fast(self, base: Base, tail: Option<Expr<'s>>) -> Expr<'s> {
        let Constants { of_two, fast_series, accurate, .. } = Constants::of(base, self.mantissa);
        let (m, [point, log]) = (self.mantissa, accurate.map(|table| self.entry(table)));
        let (factor, variable) = if m.is_f32() {
            let r = m.fma(point, -1.0);
            (r, r)
        } else {
            let s = match self.lacking.map(|lacking| m - point + lacking) {
                None => (m - point) / (m + point),
                Some(difference) => difference / point.fma(2.0, difference),
            };
            (s, s * s)
        };
        let whole = self.exponent.fma(of_two[0] + of_two[1], log);
        factor.fma(variable.horner(fast_series), tail.map_or(whole, |tail| whole + tail))
    }

    /// The logarithm plus `tail`, as the bracket, which is exact, and the rest. That is below 0.7 / N
    /// of a natural logarithm, no greater than the sum, and little more than half its own ULP off.
    pub fn in_two(self, base: Base, tail: Option<Expr<'s>>) -> DoubleWord<'s> {
        let Constants { of_two, series, words, .. } = Constants::of(base, self.mantissa);
        let [hi, lo] = words.map(|table| self.entry(table));
        let lo = if base == Base::Two { lo } else { self.exponent.fma(of_two[1], lo) };
        let (r, r_lo) = self.remainder();
        let lo = [tail, r_lo].into_iter().flatten().fold(lo, |sum, term| sum + term);
        let (slope, rest) = if r.is_f32() {
            (series[0], r.fma(r.horner(&series[1..]), lo))
        } else {
            // With 2 s = r - s r, the rounding of s does not reach the leading term.
            let (slope, s) = (series[0] / 2.0, r / (r + 2.0));
            (slope, s.fma(r.fma(-slope, (s * s).horner(&series[1..])), lo))
        };
        DoubleWord { hi: self.exponent.fma(of_two[0], hi), lo: r.fma(slope, rest) }
    }

    /// r, and its low word if it has one. The inverse of c is so short that the FMA is exact.
    fn remainder(self) -> (Expr<'s>, Option<Expr<'s>>) {
        let inverse = self.entry(self.mantissa.by_type(&SHORT_INVERSES_F32, &SHORT_INVERSES_F64));
        let r = self.mantissa.fma(inverse, -1.0);
        let sum = self.lacking.map(|lacking| r.add_product(lacking, inverse));
        sum.map_or((r, None), |sum| (sum.hi, Some(sum.lo)))
    }

    fn entry(self, table: &'static Table) -> Expr<'s> {
        self.cell.look_up(table, self.mantissa.ty())
    }
}
