//! The series and continued fractions of the incomplete functions, as loops.

use super::logarithm::exp_of;
use crate::exponential::expm1;
use crate::steps::*;

/// The regions of each function are drawn so that no sum needs more than about 100 terms.
const MOST_TERMS: f64 = 150.0;

/// The sum of `first` and the terms after it, which shrink, up to one that is negligible.
///
/// `next` takes k, counted from 1, the term before, and a carried value. It gives the term and the
/// carried value for k.
pub(super) fn sum<'s>(
    first: Expr<'s>,
    carried: Expr<'s>,
    next: impl FnOnce(Expr<'s>, Expr<'s>, Expr<'s>) -> [Expr<'s>; 2],
) -> Expr<'s> {
    let negligible = two_to(-first.mantissa_bits() - 4);
    let [_, hi, lo, ..] = first.scope().repeat(
        [first.like(1.0), first, first.like(0.0), first, carried],
        |[k, hi, _, term, _]| term.abs().gt(hi.abs() * negligible) & k.lt(MOST_TERMS),
        |[k, hi, lo, term, carried]| {
            let [term, carried] = next(k, term, carried);
            let total = hi.fast_two_sum(term).plus_small(lo);
            [k + 1.0, total.hi, total.lo, term, carried]
        },
    );
    hi + lo
}

/// 1 / (β(0) + α(1) / (β(1) + α(2) / (β(2) + ...))), where `terms` gives α(k) and β(k).
///
/// It is the sum of the differences between its convergents, by Steed's method.
pub(super) fn continued_fraction<'s>(
    first_beta: Expr<'s>,
    terms: impl FnOnce(Expr<'s>) -> [Expr<'s>; 2],
) -> Expr<'s> {
    let first = 1.0 / first_beta;
    sum(first, first, |k, difference, quotient| {
        let [alpha, beta] = terms(k);
        let product = alpha * quotient;
        let quotient = 1.0 / (beta + product);
        [-(difference * product) * quotient, quotient]
    })
}

/// The tail e^log (1 + rest) of a shape below 1. It may be near 1, and then `log` and `rest` are small.
#[derive(Clone, Copy)]
pub(super) struct SmallShape<'s> {
    /// Normalized.
    pub log: DoubleWord<'s>,
    pub rest: Expr<'s>,
}

impl<'s> SmallShape<'s> {
    /// Its `rest` is a Σ c(k) / (a + k), for k from 1, where c(0) = 1 and c(k) = c(k - 1) `ratio`(k) / k.
    pub fn new(a: Expr<'s>, log: DoubleWord<'s>, ratio: impl Fn(Expr<'s>) -> Expr<'s>) -> Self {
        let first = ratio(a.like(1.0));
        let series = sum(first / (a + 1.0), first, |before, _, coefficient| {
            let k = before + 1.0;
            let coefficient = coefficient * (ratio(k) / k);
            [coefficient / (a + k), coefficient]
        });
        SmallShape { log, rest: a * series }
    }

    /// 1 less the tail, with no 1 among its terms.
    pub fn complement(self) -> Expr<'s> {
        let less_one = expm1(self.log.hi, Mode::PRECISE);
        let power = less_one + 1.0;
        (self.rest + self.log.lo.mul_add(self.rest, self.log.lo)).mul_add(power, less_one).abs()
    }
}

/// `factor` e^log, or 0 where the normalized `log` is far below the range or has overflowed to a NaN.
pub(super) fn scaled_tail<'s>(log: DoubleWord<'s>, factor: Expr<'s>) -> Expr<'s> {
    log.hi.gt(-1000.0).select(exp_of(log) * factor, 0.0)
}
