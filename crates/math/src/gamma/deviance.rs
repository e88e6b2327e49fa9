//! The factor μ^a e^-μ / Γ(a) of the incomplete functions, in a form whose terms do not cancel.
//!
//! After Loader, "Fast and accurate computation of binomial probabilities" (2000), its logarithm is
//!
//! ```text
//! peak(a) - D,    peak(a) = a log a - a - log Γ(a),    D = λ - a log(1 + λ / a),    λ = μ - a.
//! ```
//!
//! a is the *shape*, μ the *mean*, λ the *excess*, and D, which is never negative, the *deviance*.

use super::logarithm::{below_four, branch, fine_log_of, renormalized, stirling_rest, widened};
use crate::steps::*;

/// From this shape up, the deviance has a small relative error however near the mean is to the shape.
/// Below it the absolute error is small.
pub(super) const LARGE_SHAPE: f64 = 32.0;

/// From 4 up it is (log a - log 2π) / 2, less Stirling's series.
pub(super) fn peak<'s>(a: Expr<'s>, log_a: DoubleWord<'s>) -> DoubleWord<'s> {
    let small = log_a.plus(widened(a.like(-1.0))).times_float(a).plus(-below_four(a, log_a));
    let large = DoubleWord { hi: log_a.hi - 1.0, lo: log_a.lo }.map(|word| word * 0.5);
    small.unless(a.ge(4.0), large.plus(-stirling_rest(a)))
}

/// D, normalized, from the excess and from log(μ / a). It may be a NaN where e^-D is far below every float.
pub(super) fn deviance<'s>(
    a: Expr<'s>,
    excess: DoubleWord<'s>,
    log_quotient: DoubleWord<'s>,
) -> DoubleWord<'s> {
    let direct = || excess.plus(-log_quotient.times_float(a));
    renormalized(branch(a.ge(LARGE_SHAPE), || from_excess(a, excess).0, direct))
}

/// D and log(1 + t), where t = λ / a, for an `a` from 1 up. For a small t the terms of D cancel, and
///
/// ```text
/// D = λ t (1/2 - t/3 + t^2/4 - ...).
/// ```
pub(super) fn from_excess<'s>(
    a: Expr<'s>,
    excess: DoubleWord<'s>,
) -> (DoubleWord<'s>, DoubleWord<'s>) {
    const SERIES: &[f64] = &[-1.0 / 3.0, 1.0 / 4.0, -1.0 / 5.0, 1.0 / 6.0, -1.0 / 7.0, 1.0 / 8.0];
    let t = excess.over(widened(a));
    let log = fine_log_of(renormalized(a.like(1.0).two_sum(t.hi).plus_small(t.lo)));
    let near = excess.times(t).times(a.like(0.5).fast_two_sum(t.hi * t.hi.horner(SERIES)));
    let is_near = t.hi.abs().lt(two_to(a.by_type(-6, -10)));
    (excess.plus(-log.times_float(a)).unless(is_near, near), log)
}
