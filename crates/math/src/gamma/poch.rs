//! Pochhammer's symbol, or the rising factorial.

use super::logarithm::{exp_of, renormalized, widened};
use super::ratio::{Reflection, unreflected_ratio};
use super::{BOUND, nearest, slopes};
use crate::steps::*;

pub(super) static POCH: Spec = Spec {
    names: &["poch"],
    derivative: Partials(&[
        Some(|x, y| y * slopes::digamma_rise(x[0], x[1])),
        Some(|x, y| y * slopes::digamma_of_sum(x[0], x[1])),
    ]),
    domain: &[FINITE, FINITE],
    bound: BOUND,
    everyday: &[0.1..=100.0, 0.0..=10.0],
    test_intervals: &[-5.0..=5.0, -400.0..=400.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[2.5, 0.25], 1.2098928433135134),
        (&[-2.25, 4.5], -0.6500995134935974),
        (&[-300.25, 7.5], 3.5122737604221614e18),
        (&[1e200, 1.5], 9.999999999999999e299),
        (&[1000.0, -80.5], 9.220449981672916e-241),
        (&[-300.0, 70.0], 3.9447582426708104e169),
        (&[-7.0, 3.0], -210.0),
        (&[-7.0, 0.5], 0.0),
        (&[-2.5, 0.5], INF),
        (&[0.0, -1.0], -1.0),
        (&[INF, -1.0], 0.0),
        (&[-2.5, INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.90, 1.90], fast: [1.90, 1.90] },
    measured_f64: PerTier { precise: [1.83, 1.85], fast: [1.83, 1.85] },
    ..Spec::new(Opcode::Poch, Binary(poch))
};

/// Γ(z + m) / Γ(z). It is +inf where only the first has a pole, and +0 where only the second has.
fn poch<'s>(z: Expr<'s>, m: Expr<'s>, _: Mode) -> Expr<'s> {
    let top = z.two_sum(m);
    let reflection = Reflection::rarely(z, z.le(0.0) | top.hi.le(0.0), || {
        // A negative sum with a step that overflows is of two even numbers, and so an even pole.
        let top = top.unless(top.lo.is_nan() & top.hi.lt(0.0), widened(z.like(-2.0)));
        Reflection::of(top).over(Reflection::of(widened(z)))
    });
    let log = renormalized(unreflected_ratio(z, m).plus(reflection.log));
    let size = exp_of(log);
    // Rounding makes the small products of whole numbers exact.
    let size = size.unless(is_whole(z) & is_whole(m) & m.gt(0.0), nearest(size));
    let size = size.unless(log.hi.is_nan(), m.gt(0.0).select(z.like(INF), 0.0));
    let y = size.flip_sign(reflection.sign);
    let y = y.unless(reflection.order.gt(0.0), INF).unless(reflection.order.lt(0.0), 0.0);
    y.unless(!(z.gt(-INF) & m.gt(-INF)), f64::NAN).unless(m.eq(0.0), 1.0)
}
