//! The gamma function and its reciprocal.

use super::logarithm::{exp_of, fine_log, log_gamma, reflected};
use super::{BOUND, nearest, slopes};
use crate::steps::*;

pub(super) static GAMMA: Spec = Spec {
    names: &["gamma", "tgamma"],
    derivative: Slope(|x, y| y * x.unary(Opcode::Digamma)),
    domain: &[0.0..=INF],
    bound: BOUND,
    everyday: &[0.1..=30.0],
    test_intervals: &[-5.0..=5.0, -45.0..=36.0, -185.0..=172.0],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.44, 1.46], fast: [1.44, 1.46] },
    measured_f64: PerTier { precise: [1.36, 1.28], fast: [1.36, 1.28] },
    ..Spec::new(Opcode::Gamma, Unary(gamma))
};

/// ±e^(log |Γ(x)|).
fn gamma(x: Expr, _: Mode) -> Expr {
    let (log, sign) = log_and_sign(x);
    let size = exp_of(log);
    // Rounding makes the small factorials exact.
    let size = size.unless(is_whole(x), nearest(size));
    // Only a negative pole stays a NaN.
    size.unless(log.hi.is_nan() & x.ge(0.0), INF).flip_sign(sign)
}

pub(super) static RGAMMA: Spec = Spec {
    names: &["rgamma"],
    derivative: Slope(slopes::of_rgamma),
    bound: BOUND,
    everyday: &[0.1..=30.0],
    test_intervals: &[-5.0..=5.0, -45.0..=40.0, -185.0..=180.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.5], 0.5641895835477563),
        (&[-2.5], -1.057855469152043),
        (&[175.0], 1.5563171e-316),
        (&[1e-300], 1e-300),
        (&[-0.0], -0.0),
        (&[-3.0], 0.0),
        (&[INF], 0.0),
        (&[-INF], 0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.48, 1.45], fast: [1.48, 1.45] },
    measured_f64: PerTier { precise: [1.37, 1.37], fast: [1.37, 1.37] },
    ..Spec::new(Opcode::RGamma, Unary(rgamma))
};

/// ±e^(-log |Γ(x)|). It is +0 at the negative poles.
fn rgamma(x: Expr, _: Mode) -> Expr {
    let (log, sign) = log_and_sign(x);
    let zero = x.unless(x.abs().gt(0.0), 0.0);
    exp_of(-log).flip_sign(sign).unless(log.hi.is_nan(), zero)
}

/// log |Γ(x)|, and the sign bit of Γ(x). The logarithm is a NaN at each pole, and where it overflows.
/// A negative x is the rare case.
fn log_and_sign(x: Expr) -> (DoubleWord, Expr) {
    let a = x.abs();
    let log_a = fine_log(a);
    let usual = log_gamma(a, log_a);
    let (is_negative, no_sign) = (x.to_bits().lt(0), x.to_bits().like(0));
    let [hi, lo, sign] = x.scope().rare(is_negative, [usual.hi, usual.lo, no_sign], || {
        let DoubleWord { hi, lo } = reflected(a, usual, log_a, fine_log);
        // Γ is negative between -1 and 0, between -3 and -2, and so on.
        let is_even = is_whole(a.unary(Opcode::Floor) * 0.5);
        [hi, lo, is_even.select(x.sign_bit(), 0)]
    });
    (hi.fast_two_sum(lo), sign)
}
