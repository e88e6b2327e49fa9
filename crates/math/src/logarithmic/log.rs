//! Logarithms to the bases e, 2 and 10.

use std::f64::consts::{LOG2_E, LOG10_2, LOG10_E};

use super::constants::*;
use super::reduced::{Reduced, exponent_and_mantissa};
use super::{accurate, fused};
use crate::exponential::Base;
use crate::steps::*;

pub(super) static LOG: Spec = Spec {
    names: &["log"],
    derivative: Slope(|x, _| 1.0 / x),
    domain: &[0.0..=INF],
    transfer: bounds_of_logarithm,
    everyday: &[0.01..=100.0],
    test_intervals: &[0.25..=4.0, 0.0..=8.0],
    measured_f32: PerTier { precise: [0.96, 0.77], fast: [2.84, 2.89] },
    measured_f64: PerTier { precise: [0.83, 0.77], fast: [2.97, 2.46] },
    ..Spec::new(Opcode::Log, Unary(|x, mode| to_base(Base::E, x, mode)))
};

/// `log x = e ln 2 + 2 atanh s`, for `x = 2^e (1 + f)` and `s = f / (2 + f)`.
///
/// The rare case is an `x` that is not positive, normal and finite. Other functions take this
/// method as a step, on every target.
pub(crate) fn log<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    Reduced::of(x, mode).log(mode)
}

pub(super) static LOG2: Spec = Spec {
    names: &["log2"],
    derivative: Slope(|x, _| LOG2_E / x),
    domain: &[0.0..=INF],
    transfer: bounds_of_logarithm,
    everyday: &[0.01..=100.0],
    test_intervals: &[0.25..=4.0, 0.0..=8.0],
    measured_f32: PerTier { precise: [0.94, 0.83], fast: [3.00, 3.00] },
    measured_f64: PerTier { precise: [0.96, 0.79], fast: [3.01, 3.01] },
    ..Spec::new(Opcode::Log2, Unary(|x, mode| to_base(Base::Two, x, mode)))
};

/// `log2 x = e + 2 atanh(s) / ln 2`, with `s` as for [`log`]. It is exact at powers of two.
///
/// `fast` has the scale in its series. `precise` scales the double-word `2 atanh s`; with FMA it
/// takes [`fused::log`] instead.
fn log2<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let reduced = Reduced::of(x, mode);
    if mode.is_fast() {
        return series_plus(reduced, x.by_type(LOG2_FAST_F32, LOG2_FAST_F64), reduced.exponent());
    }
    reduced.exponent() + scaled(reduced.fraction_log(), x.by_type(LOG2_E_F32, LOG2_E_F64), None)
}

#[allow(clippy::approx_constant, reason = "a measured error may look like π")]
pub(super) static LOG10: Spec = Spec {
    names: &["log10"],
    derivative: Slope(|x, _| LOG10_E / x),
    domain: &[0.0..=INF],
    transfer: bounds_of_logarithm,
    everyday: &[0.01..=100.0],
    test_intervals: &[0.25..=4.0, 0.0..=16.0],
    measured_f32: PerTier { precise: [0.96, 0.78], fast: [3.13, 3.13] },
    measured_f64: PerTier { precise: [0.93, 0.78], fast: [3.14, 3.14] },
    ..Spec::new(Opcode::Log10, Unary(|x, mode| to_base(Base::Ten, x, mode)))
};

/// `log10 x = e log10(2) + 2 atanh(s) / ln 10`, by the method of [`log2`]. In `precise` it is exact
/// at powers of ten.
fn log10<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let reduced = Reduced::of(x, mode);
    if mode.is_fast() {
        let series = x.by_type(LOG10_FAST_F32, LOG10_FAST_F64);
        return series_plus(reduced, series, reduced.exponent_product(LOG10_2));
    }
    let [log_2, log_2_lo] = x.by_type(LOG10_2_F32, LOG10_2_F64);
    let log_e = x.by_type(LOG10_E_F32, LOG10_E_F64);
    let small = reduced.exponent_product(log_2_lo);
    reduced.exponent_times(log_2, scaled(reduced.fraction_log(), log_e, Some(small)))
}

/// By the method that is fastest on the target.
fn to_base(base: Base, x: Expr, mode: Mode) -> Expr {
    match base {
        _ if x.has_tables() => accurate::log(base, x, None, mode),
        // Its short sum is within 1 ULP already.
        Base::E if x.is_f32() => log(x, mode),
        _ if x.has_fma() && !mode.is_fast() => fused::log(base, x, mode),
        Base::E => log(x, mode),
        Base::Two => log2(x, mode),
        Base::Ten => log10(x, mode),
    }
}

/// `log w + step`, for a `w` from 1 up and a `step` that is small beside the sum. If `w` is not finite,
/// `step` must be the result. Without a table both tiers are alike.
pub(super) fn log_plus<'s>(w: Expr<'s>, step: Expr<'s>, mode: Mode) -> Expr<'s> {
    if w.has_tables() {
        return accurate::log(Base::E, w, Some(step), mode);
    }
    let regular = w.known_within(Bounds { low: 1.0, high: w.largest() });
    let reduced = Reduced::of(regular, Mode { no_nans: true, no_infinities: true, ..mode });
    if w.has_fma() { fused::natural(reduced, Some(step)) } else { reduced.precise_log(Some(step)) }
}

/// To any base from 2 up, the logarithm of a positive finite f64 is between -1075 and 1025.
fn bounds_of_logarithm(x: Bounds) -> Bounds {
    let low = if x.low > 0.0 { -1075.0 } else { -INF };
    Bounds { low, high: if x.high < INF { 1025.0 } else { INF } }
}

/// `log(whole + v)` within 1 ULP, for a `whole` of 0 or 1 and a sum that is positive and normal.
pub(crate) fn log_of_sum<'s>(whole: Expr<'s>, v: Expr<'s>) -> Expr<'s> {
    Reduced::of_sum(whole, v).log(Mode::PRECISE)
}

/// `log(x / (below + below_lo))` to about a tenth of an ULP, for a positive finite `x` and a `below`
/// that is far from overflow and underflow. `lo` is under 2% of `hi`.
pub(crate) fn log_of_quotient<'s>(
    x: Expr<'s>,
    below: Expr<'s>,
    below_lo: Option<Expr<'s>>,
    mode: Mode,
) -> DoubleWord<'s> {
    let [exponent, mantissa] = exponent_and_mantissa(x, mode);
    let reduced = Reduced::of_quotient(exponent, mantissa, below, below_lo);
    let ln_2 = DoubleWord::constant(x, x.by_type(LN_2_F32, LN_2_F64));
    ln_2.map(|piece| piece * reduced.exponent()).plus_smaller(reduced.fraction_log())
}

/// `exponent + log2(mantissa)` for a mantissa in `[sqrt(1/2), sqrt(2))`, as `fast` computes it.
pub(crate) fn short_log2<'s>(exponent: Expr<'s>, mantissa: Expr<'s>) -> Expr<'s> {
    let series = mantissa.by_type(LOG2_FAST_F32, LOG2_FAST_F64);
    let s = Reduced::from_mantissa(exponent, mantissa).quotient();
    let square = s * s;
    s.mul_add(square.horner_or_even_odd(&series[1..]).mul_add(square, series[0]), exponent)
}

/// The same to about a twentieth of an ULP of 1/2. `lo` is under 2% of `hi`.
pub(crate) fn double_word_log2<'s>(exponent: Expr<'s>, mantissa: Expr<'s>) -> DoubleWord<'s> {
    let log_e = DoubleWord::constant(mantissa, mantissa.by_type(LOG2_E_F32, LOG2_E_F64));
    let fraction = Reduced::from_mantissa(exponent, mantissa).fraction_log().times(log_e);
    exponent.fast_two_sum(fraction.hi).plus_small(fraction.lo)
}

/// The natural logarithm of any `x`, as precise as [`double_word_log2`]. It has a NaN where it is not finite.
pub(crate) fn double_word_log(x: Expr) -> DoubleWord {
    let (reduced, [ln_2, ln_2_lo]) = (Reduced::of(x, Mode::PRECISE), x.by_type(LN_2_F32, LN_2_F64));
    let fraction = reduced.fraction_log();
    // The first piece of ln 2 is so short that its product is exact.
    let sum = reduced.exponent_product(ln_2).fast_two_sum(fraction.hi);
    sum.plus_small(reduced.exponent_times(ln_2_lo, fraction.lo))
}

/// `s * series(s^2) + addend`.
fn series_plus<'s>(reduced: Reduced<'s>, series: &[f64], addend: Expr<'s>) -> Expr<'s> {
    let s = reduced.quotient();
    s.mul_add((s * s).horner(series), addend)
}

/// `log * factor + small`, with one rounding that matters.
fn scaled<'s>(
    log: DoubleWord<'s>,
    [factor, factor_lo]: [f64; 2],
    small: Option<Expr<'s>>,
) -> Expr<'s> {
    let cross = small.map_or_else(|| log.hi * factor_lo, |small| log.hi.mul_add(factor_lo, small));
    let rest = log.lo.mul_add(factor, cross);
    log.hi.two_product(factor).plus_small(rest).rounded()
}
