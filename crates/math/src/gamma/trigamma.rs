//! ψ', the second derivative of log Γ.

use super::constants::*;
use super::logarithm::sine_over_pi;
use super::{BOUND, nearest, slopes};
use crate::steps::*;

pub(super) static TRIGAMMA: Spec = Spec {
    names: &["trigamma"],
    derivative: Slope(slopes::of_trigamma),
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.1..=100.0],
    test_intervals: &[0.0..=5.0, -25.0..=10.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1.0], 1.6449340668482264),
        (&[1e-9], 9.999999999999999e17),
        (&[30.5], 0.03333024811280161),
        (&[-2.25], 19.37941051186914),
        (&[1e100], 1e-100),
        (&[-0.0], INF),
        (&[-3.0], INF),
        (&[INF], 0.0),
        (&[-INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.18, 2.67], fast: [2.18, 2.67] },
    measured_f64: PerTier { precise: [2.04, 2.47], fast: [2.04, 2.47] },
    ..Spec::new(Opcode::Trigamma, Unary(trigamma))
};

/// A negative x is the rare case: ψ'(x) = (π / sin(π x))^2 - ψ'(1 - x). The second term is at most a
/// sixth of the first.
fn trigamma(x: Expr, _: Mode) -> Expr {
    of_positive(x).rarely(x.lt(0.0), || {
        let sine = sine_over_pi(x - nearest(x));
        let inverse = 1.0 / sine.hi;
        let misfit = x.like(1.0).residual(inverse, sine.hi).sub_product(inverse, sine.lo);
        let rest = (misfit * 2.0).mul_add(inverse * inverse, -of_positive(1.0 - x));
        let y = inverse.mul_add(inverse, rest);
        // It is a NaN at each pole, and may be that or -inf where the square overflows.
        y.gt(0.0).select(y, INF)
    })
}

/// ψ'(x) = 1 / x^2 + 1 / (x + 1/2 + R(x)), where R is rational and below 1/9.
fn of_positive(x: Expr) -> Expr {
    // From here up R is lost beside x, and its polynomials would go on to overflow.
    let rest = x.at_most(two_to(30)).rational(x.by_type(TRIGAMMA_F32, TRIGAMMA_F64));
    let inverse = 1.0 / x;
    inverse.mul_add(inverse, 1.0 / (x + (rest + 0.5)))
}
