//! Logarithms for machines that hold a table in registers, by the accurate tables of Gal,
//! "Computing elementary functions: a new approach for achieving high accuracy and good performance" (1986).
//!
//! The leading bits of a mantissa m in `[1, 2)` pick its cell. With c near the middle of that cell,
//!
//! ```text
//! log(2^e m) = (e log 2 + log c) + log(1 + r),    r = m / c - 1.
//! ```
//!
//! Each c was searched for, so that one word holds its logarithm. The first cell has c = 1 and the last
//! has c = 2, so on both sides of 1 the bracket is exactly zero. In f32 the last term is a polynomial
//! in r. In f64 it is `2 atanh s` for `s = r / (2 + r)`, where the division saves five terms.
//!
//! Nothing is a rare case. Where the logarithm is infinite, so is e, and where it is a NaN, so is m.

use estrin_ir::Table;

use crate::exponential::Base;
use crate::steps::*;

include!("generated/accurate.rs");

/// The logarithm of any `x`, plus a `tail` that is small beside it.
pub(super) fn log<'s>(base: Base, x: Expr<'s>, tail: Option<Expr<'s>>, mode: Mode) -> Expr<'s> {
    let (precise, fast) = match base {
        Base::E => x.by_type((&LOG_F32, &LOG_FAST_F32), (&LOG_F64, &LOG_FAST_F64)),
        Base::Two => x.by_type((&LOG2_F32, &LOG2_FAST_F32), (&LOG2_F64, &LOG2_FAST_F64)),
        Base::Ten => x.by_type((&LOG10_F32, &LOG10_FAST_F32), (&LOG10_F64, &LOG10_FAST_F64)),
    };
    let (e, m) = (x.unary(Opcode::ExponentOf), x.unary(Opcode::MantissaOf));
    if mode.is_fast() { fast.log(e, m, tail) } else { precise.log(e, m, tail) }
}

/// The bracket is counted in a unit μ, as `μ (e λ + t)`. λ and t are so short that the count is exact.
///
/// Of the 16 cells, those near 1 cannot afford the rounding of r. So the last two have c = 2, and the
/// second has c = 16/15. λ was searched for, so that this c too has a short t. To base 2 the second
/// cell needs no such care, and λ = μ = 1.
struct Precise {
    /// λ, μ, and the slope of the logarithm at 1.
    factors: [f64; 3],
    /// What `log(1 + r)` has beyond its leading term.
    series: &'static [f64],
    /// 1 / c.
    inverses: &'static Table,
    /// t.
    counts: &'static Table,
}

impl Precise {
    fn log<'s>(&self, e: Expr<'s>, m: Expr<'s>, tail: Option<Expr<'s>>) -> Expr<'s> {
        let [of_two, unit, slope] = self.factors;
        let r = m.fma(entry(self.inverses, m), -1.0);
        let is_natural = slope == 1.0;
        // `log(1 + r) = slope r + a b`.
        let (a, b) = if r.is_f32() {
            // Where the slope is no float, the series starts with its low word.
            (if is_natural { r * r } else { r }, r.horner(self.series))
        } else {
            // With 2 s = r - s r, the rounding of s does not reach the leading term.
            let s = r / (r + 2.0);
            let square = s * s;
            (s, square.fma(square.horner(self.series), -(r * slope)))
        };
        let rest = match tail {
            None if is_natural => a.fma(b, r),
            None => r.fma(slope, a * b),
            Some(tail) => r.fma(slope, a.fma(b, tail)),
        };
        e.fma(of_two, entry(self.counts, m)).fma(unit, rest)
    }
}

/// The bracket is rounded. There are 32 cells in f32, and 16 in f64.
struct Fast {
    /// log 2, and in f32 the scale κ of r with which the series has a leading 1.
    factors: [f64; 2],
    /// `-log(1 + r) / (κ r)` in κ r, or in f64 `log(1 + r) / s` in s^2.
    series: &'static [f64],
    /// κ / c, or in f64 c.
    points: &'static Table,
    /// log c.
    logs: &'static Table,
}

impl Fast {
    fn log<'s>(&self, e: Expr<'s>, m: Expr<'s>, tail: Option<Expr<'s>>) -> Expr<'s> {
        let ([of_two, scale], point) = (self.factors, entry(self.points, m));
        let (factor, variable) = if m.is_f32() {
            let r = m.fma(point, -scale);
            (-r, r)
        } else {
            let s = (m - point) / (m + point);
            (s, s * s)
        };
        let bracket = e.fma(of_two, entry(self.logs, m));
        factor.fma(variable.horner(self.series), tail.map_or(bracket, |tail| bracket + tail))
    }
}

/// The entry for the cell of the mantissa `m`.
fn entry<'s>(table: &'static Table, m: Expr<'s>) -> Expr<'s> {
    let cell = m.to_bits() >> (m.mantissa_bits() - table.0.len().ilog2() as i32);
    cell.look_up(table, m.ty())
}
