//! The argument of a logarithm as `2^e (1 + f)`, and the sums that finish the job.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::Decomposed;
use super::constants::*;
use super::decomposed::{exponent_of_power, inverse_power_of_one_plus};
use crate::steps::*;

/// The lower end of `1 + f`; the upper end is twice that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Range {
    /// From sqrt(1/2), for the shortest series.
    Narrow,
    /// From 3/4, so that `f` follows exactly from `v` for an argument `1 + v`.
    Broad,
}

impl Range {
    pub fn least(self) -> f64 {
        if self == Range::Narrow { FRAC_1_SQRT_2 } else { 0.75 }
    }
}

/// The number `2^exponent (1 + fraction + tail)`.
///
/// Where the logarithm is infinite or a NaN, the exponent is that value and the rest is finite, so
/// the cold code that finds such lanes need not repeat the sums.
#[derive(Clone, Copy)]
pub(super) struct Reduced<'s> {
    /// The exponent is `count * unit`. The unit is a power of two, which a constant factor absorbs.
    count: Expr<'s>,
    unit: f64,
    pub fraction: Expr<'s>,
    /// `2 + fraction`.
    pub divisor: Expr<'s>,
    /// At most a few ULP of the whole; `None` for zero.
    tail: Option<Expr<'s>>,
    range: Range,
}

impl<'s> Reduced<'s> {
    /// Any `x`.
    pub fn of(x: Expr<'s>, mode: Mode) -> Self {
        Reduced::with_mantissa(x, mode).0
    }

    /// Any `x`, and `1 + fraction`.
    pub fn with_mantissa(x: Expr<'s>, mode: Mode) -> (Self, Expr<'s>) {
        let (unit, [count, mantissa]) = if x.is_f32() {
            let (unit, usual) = (two_to(-23), Decomposed::new(x, Range::Narrow.least()).in_place());
            (unit, unless_irregular(usual, unit, x, mode))
        } else {
            (1.0, exponent_and_mantissa(x, mode))
        };
        (Reduced { unit, ..Reduced::from_mantissa(count, mantissa) }, mantissa)
    }

    /// `mantissa * 2^exponent`, with the mantissa in the narrow range.
    pub fn from_mantissa(exponent: Expr<'s>, mantissa: Expr<'s>) -> Self {
        let (fraction, divisor) = (mantissa - 1.0, mantissa + 1.0);
        Reduced { count: exponent, unit: 1.0, fraction, divisor, tail: None, range: Range::Narrow }
    }

    /// `1 + v + tail`, where that is positive and at most `2^(bias - 2)`.
    pub fn of_one_plus(v: Expr<'s>, tail: Option<Expr<'s>>) -> Self {
        let (reduced, scale) = Reduced::with_scale(v, Range::Broad);
        Reduced { tail: tail.map(|tail| tail * scale), ..reduced }
    }

    /// `1 + v`, on the same terms, and `2^-exponent`. In the narrow range the fraction may be rounded.
    pub fn with_scale(v: Expr<'s>, range: Range) -> (Self, Expr<'s>) {
        let scale = inverse_power_of_one_plus(v, range.least());
        // This is exact until the 1 is too small to matter, and it keeps the sign of a zero.
        let fraction = v.mul_add(scale, -(1.0 - scale));
        (Reduced { range, ..Reduced::broad(-exponent_of_power(scale), fraction, None) }, scale)
    }

    /// `whole + v`, for a `whole` of 0 or 1, on the terms of `of_one_plus`.
    pub fn of_sum(whole: Expr<'s>, v: Expr<'s>) -> Self {
        let decomposed = Decomposed::new(v + whole, Range::Broad.least());
        let scale = decomposed.inverse_power();
        Reduced::broad(decomposed.exponent(), v.mul_add(scale, whole.mul_add(scale, -1.0)), None)
    }

    /// `2^exponent * above / (below + below_lo)`, where `above` and `below` are far from overflow
    /// and underflow.
    ///
    /// The rounded quotient only picks a power of two `p`. The fraction is `(above / p - below) / below`,
    /// whose difference is exact, so nothing is lost where the quotient is near 1.
    pub fn of_quotient(
        exponent: Expr<'s>,
        above: Expr<'s>,
        below: Expr<'s>,
        below_lo: Option<Expr<'s>>,
    ) -> Self {
        let reciprocal = 1.0 / below;
        let decomposed = Decomposed::new(above * reciprocal, Range::Broad.least());
        let excess = above.mul_add(decomposed.inverse_power(), -below);
        let (fraction, remainder) = match below_lo {
            None => (excess * reciprocal, excess.residual(excess * reciprocal, below)),
            Some(below_lo) => {
                let DoubleWord { hi, lo } = excess.fast_two_difference(below_lo);
                let fraction = hi * reciprocal;
                (fraction, hi.residual(fraction, below) + lo.sub_product(fraction, below_lo))
            }
        };
        Reduced::broad(exponent + decomposed.exponent(), fraction, Some(remainder * reciprocal))
    }

    fn broad(exponent: Expr<'s>, fraction: Expr<'s>, tail: Option<Expr<'s>>) -> Self {
        let divisor = fraction + 2.0;
        Reduced { count: exponent, unit: 1.0, fraction, divisor, tail, range: Range::Broad }
    }

    /// `self`, which has no tail, except for the rare case of `condition`. There `slow_path` gives
    /// the exponent and a mantissa in the same range.
    pub fn rarely(self, condition: Expr<'s>, slow_path: impl FnOnce() -> [Expr<'s>; 2]) -> Self {
        let usual = [-self.exponent(), self.fraction];
        let [minus_exponent, fraction] = condition.scope().rare(condition, usual, || {
            let [exponent, mantissa] = slow_path();
            [-exponent, mantissa - 1.0]
        });
        Reduced { range: self.range, ..Reduced::broad(-minus_exponent, fraction, None) }
    }

    pub fn exponent(self) -> Expr<'s> {
        if self.unit == 1.0 { self.count } else { self.count * self.unit }
    }

    /// `exponent * factor`.
    pub fn exponent_product(self, factor: f64) -> Expr<'s> {
        self.count * (factor * self.unit)
    }

    /// `exponent * factor + addend`.
    pub fn exponent_times(self, factor: f64, addend: Expr<'s>) -> Expr<'s> {
        self.count.mul_add(factor * self.unit, addend)
    }

    /// The `s` for which `1 + fraction = (1 + s) / (1 - s)`.
    pub fn quotient(self) -> Expr<'s> {
        self.fraction / self.divisor
    }

    /// The natural logarithm.
    pub fn log(self, mode: Mode) -> Expr<'s> {
        match self.is_log_short(mode) {
            true if mode.is_fast() => self.fast_log(mode),
            true => self.short_log(mode),
            false => self.precise_log(None),
        }
    }

    /// In f32, ln 2 is so near a float that with FMA the short sum is within 1 ULP too.
    pub fn is_log_short(self, mode: Mode) -> bool {
        mode.is_fast() || self.fraction.is_f32() && self.fraction.has_fma() && self.tail.is_none()
    }

    /// The natural logarithm without the tail, as `f + s (s^2 P(s^2) - f)`. In this form the
    /// rounding errors of `s` reach only a fifth of the sum.
    pub fn short_log(self, mode: Mode) -> Expr<'s> {
        let (f, s) = (self.fraction, self.quotient());
        let square = s * s;
        let rest = square.mul_add(square.horner_or_even_odd(self.series(mode)), -f);
        self.exponent_times(LN_2, s.mul_add(rest, f))
    }

    /// The same with one more rounding that counts, in an order that leaves only one step to wait
    /// for the series.
    fn fast_log(self, mode: Mode) -> Expr<'s> {
        let (f, s) = (self.fraction, self.quotient());
        let square = s * s;
        let rest = square.mul_add(square.horner(self.series(mode)), -f);
        s.mul_add(rest, self.exponent_times(LN_2, f))
    }

    /// The natural logarithm plus `small`. The exponent's leading term comes last: where it cancels the
    /// rest, the sum is exact.
    pub fn precise_log(self, small: Option<Expr<'s>>) -> Expr<'s> {
        let [ln_2, ln_2_lo] = self.fraction.by_type(LN_2_F32, LN_2_F64);
        let rest = self.fraction_log_plus(|lo| {
            self.exponent_times(ln_2_lo, small.map_or(lo, |small| lo + small))
        });
        self.exponent_times(ln_2, rest.rounded())
    }

    /// `log(1 + fraction + tail)`, to about a tenth of an ULP. `lo` is under 2% of `hi`.
    pub fn fraction_log(self) -> DoubleWord<'s> {
        self.fraction_log_plus(|lo| lo)
    }

    /// As `fraction_log`; `add` may add a small term while the series is still under way.
    fn fraction_log_plus(self, add: impl FnOnce(Expr<'s>) -> Expr<'s>) -> DoubleWord<'s> {
        let (f, s) = (self.fraction, self.quotient());
        let (hi, square) = (s + s, s * s);
        // Whatever `s` was rounded to, 2 atanh(s) lacks `remainder / (1 + s)`.
        let mut remainder = (f - hi).residual(s, f);
        if let Some(tail) = self.tail {
            remainder = remainder + tail.sub_product(tail, s);
        }
        let series = square.horner_or_even_odd(self.series(Mode::PRECISE));
        DoubleWord { hi, lo: s.mul_add(square.mul_add(series, -remainder), add(remainder)) }
    }

    pub fn series(self, mode: Mode) -> &'static [f64] {
        let (for_f32, for_f64) = match (self.range, mode.is_fast()) {
            (Range::Narrow, false) => (NARROW_F32, NARROW_F64),
            (Range::Narrow, true) => (NARROW_FAST_F32, NARROW_FAST_F64),
            (Range::Broad, false) => (BROAD_F32, BROAD_F64),
            (Range::Broad, true) => (BROAD_F32, BROAD_FAST_F64),
        };
        self.fraction.by_type(for_f32, for_f64)
    }
}

/// The exponent and the narrow mantissa of any `x`. Where the logarithm is infinite or a NaN, the
/// exponent is that value.
pub(crate) fn exponent_and_mantissa<'s>(x: Expr<'s>, mode: Mode) -> [Expr<'s>; 2] {
    let decomposed = Decomposed::new(x, Range::Narrow.least());
    // Negated, the exponent keeps its sign for the multiply-add that absorbs it.
    let usual = [-decomposed.exponent(), decomposed.mantissa()];
    let [minus_exponent, mantissa] = unless_irregular(usual, -1.0, x, mode);
    [-minus_exponent, mantissa]
}

/// The exponent over `unit` and the narrow mantissa of any `x`, from those of a regular one.
fn unless_irregular<'s>(usual: [Expr<'s>; 2], unit: f64, x: Expr<'s>, mode: Mode) -> [Expr<'s>; 2] {
    let least = Range::Narrow.least();
    let decomposed = Decomposed::new(x, least);
    match decomposed.is_never_small() {
        true if mode.no_nans && mode.no_infinities => usual,
        // The difference is infinite or a NaN where that is wanted, and elsewhere too far out to count.
        true if unit < 0.0 => [(x.largest() - x).at_most(usual[0]), usual[1]],
        true => [(x - x.largest()).at_least(usual[0]), usual[1]],
        false => x.scope().rare(decomposed.is_irregular(), usual, || {
            let (exponent, lifted) = Decomposed::of_any_magnitude(x, least);
            [or_special_log(exponent, x, mode) * (1.0 / unit), lifted.mantissa()]
        }),
    }
}

/// The logarithm of `x` where that is infinite or a NaN, and elsewhere `usual`.
pub(super) fn or_special_log<'s>(usual: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let mut result = or_nonfinite(usual, x, mode);
    if !mode.no_nans {
        result = result.unless(x.lt(0.0), f64::NAN);
    }
    if !mode.no_infinities {
        result = result.unless(x.eq(0.0), f64::NEG_INFINITY);
    }
    result
}

/// `x` where that is +inf or a NaN, and elsewhere `usual`.
pub(super) fn or_nonfinite<'s>(usual: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let is_ruled_out = mode.no_nans && mode.no_infinities;
    if is_ruled_out { usual } else { usual.unless(x.exceeds(x.largest()), x) }
}

/// The exponent and the broad mantissa of `2 x`, which stands for `x + sqrt(x^2 ± 1)` when `x` is huge.
pub(super) fn twice<'s>(x: Expr<'s>) -> [Expr<'s>; 2] {
    let decomposed = Decomposed::new(x, Range::Broad.least());
    [decomposed.exponent() + 1.0, decomposed.mantissa()]
}

/// The greatest argument whose square the inverse hyperbolic functions take. That square is finite
/// in f32, and 1 is lost beside it in f64.
pub(super) const HUGE: f64 = two_to(60);
