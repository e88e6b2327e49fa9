//! The tail of the Gaussian where it would underflow: without its exponential, and as a logarithm.

use std::f64::consts::LN_2;

use super::erfc::Tail;
use crate::exponential::{Base, Reduced, times_power_of_two};
use crate::logarithmic::log_of_sum;
use crate::steps::*;

pub(super) static ERFCX: Spec = Spec {
    names: &["erfcx"],
    image: 0.0..=INF,
    bound: PerTier { precise: 2.5, fast: 2.5 },
    everyday: &[-2.0..=20.0],
    test_intervals: &[-1.0..=1.0, -28.0..=40.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.3], 0.7345993345676551),
        (&[-26.6], 3.894337719605585e307),
        (&[5.0], 0.11070463773306863),
        (&[30.0], 0.01879588886141675),
        (&[100000000.0], 5.641895835477562e-9),
        (&[0.0], 1.0),
        (&[INF], 0.0),
        (&[-INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.34, 2.34], fast: [2.34, 2.34] },
    measured_f64: PerTier { precise: [1.62, 1.62], fast: [1.62, 1.62] },
    ..Spec::new(Opcode::Erfcx, Unary(erfcx))
};

/// e^(x^2) erfc x. Both tiers are alike. For a negative x, with x^2 = n ln 2 + r as for `exp`,
///
/// ```text
/// erfcx x = 2 e^(x^2) - erfcx |x| = 2^(n+1) (e^r - 2^-(n+1) erfcx |x|).
/// ```
fn erfcx(x: Expr, mode: Mode) -> Expr {
    let tail = Tail::of_erfc(x);
    let right = tail.scaled(x.abs());
    // The result has overflowed before the low end.
    let negative = x.at_most(0.0).at_least(-tail.vanishes);
    let square = negative.two_product(negative);
    let reduced = Reduced::new(square.hi, Base::E, 0).plus_small(square.lo);
    // From 2^-64 down the second term is lost anyway.
    let shrink = (-1.0 - reduced.n.value.at_most(64.0)).round_from(x.exponent_bias());
    let difference = reduced.power().plus_small(-right * shrink.power_of_two()).rounded();
    right.unless(x.lt(0.0), times_power_of_two(difference, reduced.n, mode) * 2.0)
}

pub(super) static LOG_NDTR: Spec = Spec {
    names: &["log_ndtr"],
    image: -INF..=0.0,
    bound: PerTier { precise: 3.5, fast: 3.5 },
    everyday: &[-10.0..=5.0],
    test_intervals: &[-1.5..=1.5, -45.0..=40.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[0.0], -LN_2),
        (&[-3.0], -6.607726221510349),
        (&[-100000000.0], -5000000000000019.0),
        (&[2.0], -0.02301290932896349),
        (&[38.0], -2.88542835e-316),
        (&[INF], -0.0),
        (&[-INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.64, 1.64], fast: [1.64, 1.64] },
    measured_f64: PerTier { precise: [1.68, 1.67], fast: [1.68, 1.67] },
    ..Spec::new(Opcode::LogNdtr, Unary(log_ndtr))
};

/// With a = |x| and ndtr(-a) = e^(-a^2 / 2) s(a),
///
/// ```text
/// x < 0:     log ndtr x = log s(a) - a^2 / 2
/// x >= 0:    log ndtr x = log(1 - ndtr(-a)).
/// ```
///
/// One logarithm serves both, and no terms cancel. Both tiers are alike.
fn log_ndtr(x: Expr, mode: Mode) -> Expr {
    let (tail, a, is_left) = (Tail::of_ndtr(x), x.abs(), x.lt(0.0));
    // The floor keeps s(a) normal. Where it takes effect, the square overflows.
    let scaled = tail.scaled(a).at_least(two_to(x.by_type(-100, -600)));
    let area = tail.right_of(a, mode.precisely());
    let log = log_of_sum(x.like(1.0).unless(is_left, 0.0), (-area).unless(is_left, scaled));
    let left = x.at_most(0.0);
    -(left * -0.5).mul_add(left, log).abs()
}
