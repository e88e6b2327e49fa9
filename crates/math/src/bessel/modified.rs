//! The modified Bessel functions I, which grows as e^x, and K, which decays as e^-x; and the scaled
//! forms e^-|x| I(x) and e^x K(x).
//!
//! From 2 up for I, and from 1 up for K, the scaled form is an [`Envelope`] in z = q. Below that I is
//! its [`Series`], and with a polynomial Q,
//!
//! ```text
//! K0(x) = -I0(x) log x + Q(x^2)
//! K1(x) = I1(x) log x + x Q(x^2) + 1 / x.
//! ```
//!
//! So each function needs the exponential on one side. There both factors are double words.

use super::constants::*;
use super::envelope::Envelope;
use super::{BOUND, Order, Series, slopes, with_parity};
use crate::exponential::{Base, Reduced};
use crate::logarithmic::log;
use crate::steps::*;

/// Where the series of I ends.
const I_FAR: f64 = 2.0;

/// Where that of K ends. Further out its terms would cancel.
const K_FAR: f64 = 1.0;

pub(super) static I0: Spec = Spec {
    names: &["i0"],
    derivative: Slope(|x, _| x.unary(Opcode::BesselI1)),
    image: 1.0..=INF,
    bound: BOUND,
    everyday: &[0.0..=30.0],
    test_intervals: &[-4.0..=4.0, 80.0..=100.0, 700.0..=720.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], 1.022626879351597),
        (&[20.5], 70922869.83431701),
        (&[45.0], 2.0834140751773148e18),
        (&[713.0], 6.705128263670996e307),
        (&[0.0], 1.0),
        (&[-INF], INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.54, 1.58], fast: [1.54, 1.58] },
    measured_f64: PerTier { precise: [1.48, 1.53], fast: [1.48, 1.53] },
    ..Spec::new(Opcode::BesselI0, Unary(|x, _| i(Order::Zero, x)))
};

pub(super) static I1: Spec = Spec {
    names: &["i1"],
    derivative: Slope(|x, y| slopes::of_order_one(x, y, Opcode::BesselI0, 1.0)),
    transfer: keeps_sign,
    bound: BOUND,
    everyday: &[0.0..=30.0],
    test_intervals: &[-4.0..=4.0, 80.0..=100.0, 700.0..=720.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], -0.15169384000359276),
        (&[20.5], 69170831.67918438),
        (&[45.0], 2.0601334620815772e18),
        (&[713.0], 6.700424559186402e307),
        (&[-0.0], -0.0),
        (&[-INF], -INF),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.46, 1.59], fast: [1.46, 1.59] },
    measured_f64: PerTier { precise: [1.21, 1.32], fast: [1.21, 1.32] },
    ..Spec::new(Opcode::BesselI1, Unary(|x, _| i(Order::One, x)))
};

fn i(order: Order, x: Expr) -> Expr {
    // The result overflows before this limit, but a little after e^a does.
    let (a, exponent_offset) = (x.abs().at_most(x.by_type(94.0, 716.0)), -16);
    let envelope = i_envelope(order, a, two_to(-exponent_offset));
    let far = times_exp(envelope, a, exponent_offset);
    let series = series(order, a);
    with_parity(order, x, far.unless(a.lt(I_FAR), series.times_sum(series.lead)))
}

pub(super) static I0E: Spec = Spec {
    names: &["i0e"],
    derivative: Slope(|x, y| slopes::of_scaled_i(Order::Zero, x, y)),
    image: 0.0..=1.0,
    bound: BOUND,
    everyday: &[0.0..=30.0],
    test_intervals: &[-4.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], 0.7575806251825479),
        (&[20.5], 0.08866442901574524),
        (&[45.0], 0.05963811501173195),
        (&[1e300], 3.9894228040143264e-151),
        (&[0.0], 1.0),
        (&[-INF], 0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.36, 1.40], fast: [1.36, 1.40] },
    measured_f64: PerTier { precise: [1.24, 1.25], fast: [1.24, 1.25] },
    ..Spec::new(Opcode::BesselI0e, Unary(|x, _| scaled_i(Order::Zero, x)))
};

pub(super) static I1E: Spec = Spec {
    names: &["i1e"],
    derivative: Slope(|x, y| slopes::of_scaled_i(Order::One, x, y)),
    image: -1.0..=1.0,
    transfer: keeps_sign,
    bound: BOUND,
    everyday: &[0.0..=30.0],
    test_intervals: &[-4.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], -0.1123775606398388),
        (&[20.5], 0.08647411349408725),
        (&[45.0], 0.05897170313620064),
        (&[1e300], 3.9894228040143264e-151),
        (&[-0.0], -0.0),
        (&[-INF], -0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.46, 1.51], fast: [1.46, 1.51] },
    measured_f64: PerTier { precise: [1.39, 1.47], fast: [1.39, 1.47] },
    ..Spec::new(Opcode::BesselI1e, Unary(|x, _| scaled_i(Order::One, x)))
};

fn scaled_i(order: Order, x: Expr) -> Expr {
    let a = x.abs();
    let Series { lead, rest } = series(order, a);
    // The rest is below 2, so the second term never has the greater exponent.
    let near = times_exp(lead.fast_two_sum(lead * rest), -a, 0);
    with_parity(order, x, i_envelope(order, a, 1.0).rounded().unless(a.lt(I_FAR), near))
}

pub(super) static K0: Spec = Spec {
    names: &["k0"],
    derivative: Slope(|x, _| -x.unary(Opcode::BesselK1)),
    domain: &[0.0..=INF],
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.1..=20.0],
    test_intervals: &[0.0..=2.0, 80.0..=115.0, 700.0..=755.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], 690.8914594138721),
        (&[0.3], 1.3724600605442974),
        (&[7.5], 0.00024917761635611437),
        (&[20.5], 3.440008581708598e-10),
        (&[45.0], 5.333456122618725e-21),
        (&[740.0], 2e-323),
        (&[-0.0], INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.27, 2.52], fast: [2.27, 2.52] },
    measured_f64: PerTier { precise: [2.06, 2.45], fast: [2.06, 2.45] },
    ..Spec::new(Opcode::BesselK0, Unary(|x, mode| k(Order::Zero, x, mode)))
};

pub(super) static K1: Spec = Spec {
    names: &["k1"],
    derivative: Slope(|x, y| -(x.unary(Opcode::BesselK0) + y / x)),
    domain: &[0.0..=INF],
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.1..=20.0],
    test_intervals: &[0.0..=2.0, 80.0..=115.0, 700.0..=755.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], 9.999999999999999e299),
        (&[0.3], 3.055992033457325),
        (&[7.5], 0.0002652973901252895),
        (&[20.5], 3.522934478711248e-10),
        (&[45.0], 5.392394593722504e-21),
        (&[740.0], 2e-323),
        (&[-0.0], INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.10, 2.45], fast: [2.10, 2.45] },
    measured_f64: PerTier { precise: [1.81, 2.26], fast: [1.81, 2.26] },
    ..Spec::new(Opcode::BesselK1, Unary(|x, mode| k(Order::One, x, mode)))
};

fn k(order: Order, x: Expr, mode: Mode) -> Expr {
    // The result rounds to 0 before this limit.
    let (a, exponent_offset) = (x.at_most(x.by_type(110.0, 750.0)), x.by_type(40, 64));
    let envelope = k_envelope(order, a, two_to(-exponent_offset));
    let far = times_exp(envelope, -a, exponent_offset);
    either_side(order, x, k_numerator(order, x, mode).hi, far)
}

pub(super) static K0E: Spec = Spec {
    names: &["k0e"],
    derivative: Slope(|x, y| slopes::of_scaled_k(Order::Zero, x, y)),
    domain: &[0.0..=INF],
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.1..=20.0],
    test_intervals: &[0.0..=2.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], 690.8914594138721),
        (&[0.3], 1.8526273007720142),
        (&[7.5], 0.4505236991049157),
        (&[20.5], 0.27516703550431326),
        (&[45.0], 0.186320401860766),
        (&[1e300], 1.2533141373155002e-150),
        (&[-0.0], INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.74, 1.75], fast: [1.74, 1.75] },
    measured_f64: PerTier { precise: [1.63, 1.81], fast: [1.63, 1.81] },
    ..Spec::new(Opcode::BesselK0e, Unary(|x, mode| scaled_k(Order::Zero, x, mode)))
};

pub(super) static K1E: Spec = Spec {
    names: &["k1e"],
    derivative: Slope(|x, y| slopes::of_scaled_k(Order::One, x, y)),
    domain: &[0.0..=INF],
    image: 0.0..=INF,
    bound: BOUND,
    everyday: &[0.1..=20.0],
    test_intervals: &[0.0..=2.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], 9.999999999999999e299),
        (&[0.3], 4.12515776224447),
        (&[7.5], 0.4796689337910206),
        (&[20.5], 0.2818002960624662),
        (&[45.0], 0.18837937438601918),
        (&[1e300], 1.2533141373155002e-150),
        (&[-0.0], INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.13, 2.16], fast: [2.13, 2.16] },
    measured_f64: PerTier { precise: [2.11, 2.11], fast: [2.11, 2.11] },
    ..Spec::new(Opcode::BesselK1e, Unary(|x, mode| scaled_k(Order::One, x, mode)))
};

fn scaled_k(order: Order, x: Expr, mode: Mode) -> Expr {
    let numerator = times_exp(k_numerator(order, x, mode), x, 0);
    either_side(order, x, numerator, k_envelope(order, x, 1.0).rounded())
}

/// x^order K(x), for an x below 1. The logarithm makes the NaN of a negative x.
fn k_numerator(order: Order, x: Expr, mode: Mode) -> DoubleWord {
    let (log, series, square) = (log(x, mode.precisely()), series(order, x), x * x);
    let regular = order.pick(x, [K0_SERIES_F32, K0_SERIES_F64], [K1_SERIES_F32, K1_SERIES_F64]);
    let regular = square.horner(regular);
    match order {
        Order::Zero => regular.sub_product(log, series.rest).two_sum(-log),
        Order::One => x.like(1.0).add_product(square, series.times_sum(log).mul_add(0.5, regular)),
    }
}

/// K or its scaled form: `numerator / x^order` below 1, and `far` from there up.
fn either_side<'s>(order: Order, x: Expr<'s>, numerator: Expr<'s>, far: Expr<'s>) -> Expr<'s> {
    let near = if order == Order::Zero { numerator } else { numerator / x };
    far.unless(x.lt(K_FAR), near).unless(x.eq(0.0), INF)
}

fn series(order: Order, a: Expr) -> Series {
    let coefficients =
        order.pick(a, [I0_SERIES_F32, I0_SERIES_F64], [I1_SERIES_F32, I1_SERIES_F64]);
    Series::new(order, a, coefficients)
}

/// `scale` e^-a I(a).
fn i_envelope(order: Order, a: Expr, scale: f64) -> DoubleWord {
    let for_zero = [(I0_F32, I0_REST_F32), (I0_F64, I0_REST_F64)];
    envelope(order.pick(a, for_zero, [(I1_F32, I1_REST_F32), (I1_F64, I1_REST_F64)]), a, scale)
}

/// `scale` e^a K(a).
fn k_envelope(order: Order, a: Expr, scale: f64) -> DoubleWord {
    let for_zero = [(K0_F32, K0_REST_F32), (K0_F64, K0_REST_F64)];
    envelope(order.pick(a, for_zero, [(K1_F32, K1_REST_F32), (K1_F64, K1_REST_F64)]), a, scale)
}

fn envelope((leading, rest): ([f64; 4], Rational), a: Expr, scale: f64) -> DoubleWord {
    let envelope = Envelope { leading, rest };
    let q = envelope.quotient(a);
    envelope.scaled(q, q, scale)
}

/// `y e^t 2^exponent_offset`. With e^t = 2^n e^r, the offset must keep 2^(n + offset) normal. The
/// last product then rounds once, to a subnormal or to infinity if need be.
fn times_exp<'s>(y: DoubleWord<'s>, t: Expr<'s>, exponent_offset: i32) -> Expr<'s> {
    let reduced = Reduced::new(t, Base::E, t.exponent_bias() + exponent_offset);
    y.times(reduced.power()).rounded() * reduced.n.power_of_two()
}
