//! The distribution function of Student's t.

use super::betainc::{Side, lower_tail};
use super::logarithm::{fine_log, fine_log_of, renormalized, widened};
use super::{ABOVE_ZERO, INCOMPLETE_BOUND, slopes};
use crate::steps::*;

pub(super) static STDTR: Spec = Spec {
    names: &["stdtr"],
    derivative: Partials(&[None, Some(|x, _| slopes::student_density(x[0], x[1]))]),
    domain: &[ABOVE_ZERO..=INF],
    image: 0.0..=1.0,
    bound: INCOMPLETE_BOUND,
    everyday: &[1.0..=100.0, -5.0..=5.0],
    test_intervals: &[0.0..=3.0, -40.0..=0.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[5.0, -2.0], 0.05096973941492918),
        (&[0.25, 3.0], 0.7259671989406912),
        (&[1.0, -1e200], 3.1830988618379067e-201),
        (&[1000.0, -30.0], 7.687343722021741e-142),
        (&[1e6, 1.5], 0.9331926408816036),
        (&[1.0, 1.0], 0.75),
        (&[3.0, 0.0], 0.5),
        (&[3.0, -INF], 0.0),
        (&[0.0, 1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [5.47, 5.47], fast: [5.47, 5.47] },
    measured_f64: PerTier { precise: [4.94, 4.94], fast: [4.94, 4.94] },
    ..Spec::new(Opcode::Stdtr, Binary(stdtr))
};

/// With ν degrees of freedom, the tail beyond t is I(ν / 2, 1/2, x) / 2, where x = ν / (ν + t^2).
///
/// The tail magnifies an error in x by about ν / 2, so what it needs of x comes from t itself.
fn stdtr<'s>(freedom: Expr<'s>, t: Expr<'s>, _: Mode) -> Expr<'s> {
    let inside = || {
        // Past these ends the result no longer changes.
        let (freedom, size) =
            (freedom.clamped(two_to(-70), two_to(80)), t.abs().at_least(two_to(-60)));
        // Past this one only the logarithms do.
        let capped = size.at_most(two_to(60));
        let (square, log_square) = (capped.two_product(capped), fine_log(size).map(|it| it * 2.0));
        let sum = square.plus(widened(freedom)).normalized();
        let log_sum = fine_log_of(sum).unless(size.gt(capped), log_square);

        let x = widened(freedom).over(sum).normalized();
        let excess = x.times(renormalized(widened(t.like(1.0)).plus(-square))).map(|it| it * 0.5);
        let side = |shape, share, log: DoubleWord<'s>| Side {
            shape,
            share,
            log_share: renormalized(log.plus(-log_sum)),
        };
        let left = side(freedom * 0.5, x.hi, fine_log(freedom));
        let right = side(t.like(0.5), square.hi / sum.hi, log_square);
        let tail = lower_tail(left, right, excess.normalized()) * 0.5;
        tail.unless(t.gt(0.0), 1.0 - tail)
    };
    (freedom.gt(0.0) & t.eq(t)).branch(inside, || t.like(f64::NAN))
}
