//! log |Γ(x)| as a double word, and the logarithms and exponentials that go with it. For a = |x|,
//!
//! ```text
//! a < 1/2:         log Γ(a) = M(a) - log a
//! 1/2 <= a < 4:    log Γ(a) = M(a - 1)
//! a >= 4:          log Γ(a) = (a - 1/2) (log a - 1) + (log 2π - 1) / 2 + S(1 / a^2) / a
//! x < 0:           log |Γ(x)| = -log Γ(a) - log a - log |sin(π a) / π|
//!
//! M(u) = log Γ(1 + u) = u (u - 1) / (7/4 + u / 2 + R(u + 1/2)).
//! ```
//!
//! M has the zeros at 1 and 2 as exact factors. R and S are rational, and so small a share of their
//! sums that their rounding errors hardly count.

use super::constants::*;
use super::nearest;
use crate::exponential::{Base, Reduced, times_power_of_two};
use crate::logarithmic::exponent_and_mantissa;
use crate::power::fine_double_word_log2;
use crate::steps::*;

/// A natural logarithm. It has a NaN where it is not finite.
pub(super) type Log = for<'s> fn(Expr<'s>) -> DoubleWord<'s>;

/// log Γ(a), for a positive `a`.
pub(super) fn log_gamma<'s>(a: Expr<'s>, log_a: DoubleWord<'s>) -> DoubleWord<'s> {
    let leading = DoubleWord { hi: log_a.hi - 1.0, lo: log_a.lo }.times_float(a - 0.5);
    below_four(a, log_a).unless(a.ge(4.0), leading.plus_smaller(stirling_rest(a)))
}

/// The same for an `a` below 4.
pub(super) fn below_four<'s>(a: Expr<'s>, log_a: DoubleWord<'s>) -> DoubleWord<'s> {
    let is_small = a.lt(0.5);
    let middle = log_factorial((a - 1.0).unless(is_small, a));
    middle.unless(is_small, (-log_a).plus_smaller(middle))
}

/// M(u), for u from -1/2 to 3.
pub(super) fn log_factorial(u: Expr) -> DoubleWord {
    let rest = (u + 0.5).rational(u.by_type(MIDDLE_F32, MIDDLE_F64));
    let line = u.like(1.75).fast_two_sum(u * 0.5);
    let divisor = line.hi.fast_two_sum(rest).plus_small(line.lo);
    // The sum is exact in this order too for a u above 1, which has no bits below those of the result.
    u.like(-1.0).fast_two_sum(u).times_float(u).over(divisor)
}

/// (log 2π - 1) / 2 + S(1 / a^2) / a, for an `a` from 4 up.
pub(super) fn stirling_rest(a: Expr) -> DoubleWord {
    let [offset, offset_lo] = a.by_type(OFFSET_F32, OFFSET_F64);
    let inverse = 1.0 / a;
    let series = (inverse * inverse).rational(a.by_type(STIRLING_F32, STIRLING_F64));
    a.like(offset).fast_two_sum(inverse.mul_add(series, offset_lo))
}

/// log |Γ(-a)|, from log Γ(a) and log a.
pub(super) fn reflected<'s>(
    a: Expr<'s>,
    log_gamma: DoubleWord<'s>,
    log_a: DoubleWord<'s>,
    log: Log,
) -> DoubleWord<'s> {
    let sine = sine_over_pi((a - nearest(a)).abs());
    let log_sine = log(sine.hi).plus_small(sine.lo / sine.hi);
    -renormalized(log_gamma.plus(log_a).plus(log_sine))
}

/// sin(π r) / π, for |r| <= 1/2.
pub(super) fn sine_over_pi(r: Expr) -> DoubleWord {
    let square = r * r;
    r.add_product(r, square * square.horner(r.by_type(SINE_F32, SINE_F64)))
}

/// The logarithm of `pow`, for where its error grows by a large factor. It is a [`Log`].
pub(super) fn fine_log(x: Expr) -> DoubleWord {
    let [exponent, mantissa] = exponent_and_mantissa(x, Mode::PRECISE);
    let ln_2 = DoubleWord::constant(x, x.by_type(LN_2_F32, LN_2_F64));
    fine_double_word_log2(exponent, mantissa).normalized().times(ln_2)
}

/// The same of a normalized double word.
pub(super) fn fine_log_of(x: DoubleWord) -> DoubleWord {
    fine_log(x.hi).plus_small(x.lo / x.hi)
}

/// The exponential of a normalized double word, or of an infinity.
pub(super) fn exp_of(x: DoubleWord) -> Expr {
    let reduced = Reduced::new(x.hi, Base::E, 0).plus_small(x.lo);
    times_power_of_two(reduced.power().rounded(), reduced.n, Mode::PRECISE)
}

/// As `normalized`, after a sum that may have cancelled.
pub(super) fn renormalized(x: DoubleWord) -> DoubleWord {
    x.hi.two_sum(x.lo)
}

/// A float as a double word. Adding -0 changes nothing, so the simplifier drops it.
pub(super) fn widened(x: Expr) -> DoubleWord {
    DoubleWord { hi: x, lo: x.like(-0.0) }
}

/// As [`Expr::branch`], for double words.
pub(super) fn branch<'s>(
    condition: Expr<'s>,
    then: impl FnOnce() -> DoubleWord<'s>,
    otherwise: impl FnOnce() -> DoubleWord<'s>,
) -> DoubleWord<'s> {
    let words = |x: DoubleWord<'s>| [x.hi, x.lo];
    let [hi, lo] = condition.scope().branch(condition, || words(then()), || words(otherwise()));
    DoubleWord { hi, lo }
}
