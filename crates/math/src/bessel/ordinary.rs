//! The Bessel functions J and Y, which oscillate.
//!
//! Below 2, with the [`Series`] of J and a polynomial Q,
//!
//! ```text
//! Y0(x) = 2/π J0(x) log x + Q(x^2)
//! Y1(x) = 2/π J1(x) log x + x Q(x^2) - 2 / (π x).
//! ```
//!
//! From 2 up they have a modulus M, which is an [`Envelope`] in z = q^2, and a phase:
//!
//! ```text
//! J(x) = M cos θ,    Y(x) = M sin θ,    θ = x - (2 order + 1) π/4 + q F(z).
//! ```
//!
//! F is rational. The sum θ is never rounded: x is reduced first, as for `sin`. Its error is still
//! absolute, so near a zero the result is right to a few ULP of M, and not of itself.

use std::f64::consts::FRAC_2_PI;

use super::constants::*;
use super::envelope::Envelope;
use super::{BOUND, Order, Series, slopes, with_parity};
use crate::logarithmic::log;
use crate::steps::*;
use crate::trigonometric::sine_an_eighth_behind;

/// Where the series end.
const FAR: f64 = 2.0;

/// The height of the swings, from where they begin.
fn swing(x: &[f64]) -> f64 {
    if x[0].abs() > 0.5 { FRAC_2_PI.sqrt() / x[0].abs().sqrt() } else { 0.0 }
}

pub(super) static J0: Spec = Spec {
    names: &["j0"],
    derivative: Slope(|x, _| -x.unary(Opcode::BesselJ1)),
    image: -1.0..=1.0,
    bound: BOUND,
    error_scale: Some(swing),
    everyday: &[0.0..=50.0],
    test_intervals: &[-4.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], 0.9776262465382961),
        (&[2.404825557695773], -6.10876525973673e-17),
        (&[20.5], 0.11509696025367476),
        (&[45.0], 0.11581867067325632),
        (&[1e22], -1.8561051065108217e-12),
        (&[0.0], 1.0),
        (&[-INF], 0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.97, 1.97], fast: [1.97, 1.97] },
    measured_f64: PerTier { precise: [1.75, 1.75], fast: [1.75, 1.75] },
    ..Spec::new(Opcode::BesselJ0, Unary(|x, mode| first_kind(Order::Zero, x, mode)))
};

pub(super) static J1: Spec = Spec {
    names: &["j1"],
    derivative: Slope(|x, y| slopes::of_order_one(x, y, Opcode::BesselJ0, -1.0)),
    image: -1.0..=1.0,
    bound: BOUND,
    error_scale: Some(swing),
    everyday: &[0.0..=50.0],
    test_intervals: &[-4.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[-0.3], -0.148318816273104),
        (&[3.8317059702075125], -6.149807356994906e-17),
        (&[20.5], 0.13625468819339573),
        (&[45.0], 0.028348854376424527),
        (&[1e22], -7.759951744073064e-12),
        (&[-0.0], -0.0),
        (&[-INF], -0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.54, 2.52], fast: [2.54, 2.52] },
    measured_f64: PerTier { precise: [2.29, 2.26], fast: [2.29, 2.26] },
    ..Spec::new(Opcode::BesselJ1, Unary(|x, mode| first_kind(Order::One, x, mode)))
};

fn first_kind(order: Order, x: Expr, mode: Mode) -> Expr {
    let a = x.abs();
    let series = series(order, a);
    let y = wave(order, a, 1, mode).unless(a.lt(FAR), series.times_sum(series.lead));
    with_parity(order, x, y)
}

pub(super) static Y0: Spec = Spec {
    names: &["y0"],
    derivative: Slope(|x, _| -x.unary(Opcode::BesselY1)),
    domain: &[0.0..=INF],
    image: -INF..=1.0,
    bound: BOUND,
    error_scale: Some(swing),
    everyday: &[0.1..=50.0],
    test_intervals: &[0.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], -439.8351636227653),
        (&[0.8935769662791675], -2.3389279284062102e-17),
        (&[20.5], 0.1334095666575905),
        (&[45.0], 0.027060469763313288),
        (&[1e22], -7.759951744073064e-12),
        (&[-0.0], -INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.99, 2.52], fast: [1.99, 2.52] },
    measured_f64: PerTier { precise: [1.84, 1.98], fast: [1.84, 1.98] },
    ..Spec::new(Opcode::BesselY0, Unary(|x, mode| second_kind(Order::Zero, x, mode)))
};

pub(super) static Y1: Spec = Spec {
    names: &["y1"],
    derivative: Slope(|x, y| x.unary(Opcode::BesselY0) - y / x),
    domain: &[0.0..=INF],
    image: -INF..=1.0,
    bound: BOUND,
    error_scale: Some(swing),
    everyday: &[0.1..=50.0],
    test_intervals: &[0.0..=4.0],
    // From mpmath, at 200 bits.
    known_values: &[
        (&[1e-300], -6.366197723675813e299),
        (&[2.197141326031017], 2.513306678922122e-17),
        (&[20.5], -0.11187909834450974),
        (&[45.0], -0.11552517964639944),
        (&[1e22], 1.8561051065108217e-12),
        (&[-0.0], -INF),
        (&[INF], 0.0),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.43, 2.43], fast: [2.43, 2.43] },
    measured_f64: PerTier { precise: [1.76, 1.79], fast: [1.76, 1.79] },
    ..Spec::new(Opcode::BesselY1, Unary(|x, mode| second_kind(Order::One, x, mode)))
};

/// The logarithm makes the NaN of a negative x.
fn second_kind(order: Order, x: Expr, mode: Mode) -> Expr {
    let (a, log) = (x.abs(), log(x, mode.precisely()));
    let [factor, factor_lo] = x.by_type(TWO_OVER_PI_F32, TWO_OVER_PI_F64);
    let series = series(order, a);
    let regular = order.pick(x, [Y0_SERIES_F32, Y0_SERIES_F64], [Y1_SERIES_F32, Y1_SERIES_F64]);
    let regular = (a * a).horner(regular);
    let near = match order {
        Order::Zero => {
            log.mul_add(factor, log.mul_add(series.rest.mul_add(factor, factor_lo), regular))
        }
        Order::One => a.mul_add(series.times_sum(log).mul_add(factor / 2.0, regular), -factor / a),
    };
    wave(order, a, 0, mode).unless(x.lt(FAR), near).unless(x.eq(0.0), -INF)
}

fn series(order: Order, a: Expr) -> Series {
    let coefficients =
        order.pick(a, [J0_SERIES_F32, J0_SERIES_F64], [J1_SERIES_F32, J1_SERIES_F64]);
    Series::new(order, a, coefficients)
}

/// M sin(θ + `quadrants` π/2).
fn wave(order: Order, a: Expr, quadrants: i32, mode: Mode) -> Expr {
    let (leading, rest, phase) = order.pick(
        a,
        [
            (MODULUS0_F32, MODULUS0_REST_F32, PHASE0_F32),
            (MODULUS0_F64, MODULUS0_REST_F64, PHASE0_F64),
        ],
        [
            (MODULUS1_F32, MODULUS1_REST_F32, PHASE1_F32),
            (MODULUS1_F64, MODULUS1_REST_F64, PHASE1_F64),
        ],
    );
    let modulus = Envelope { leading, rest };
    let q = modulus.quotient(a);
    let z = q * q;
    // At infinity the modulus is 0. A finite angle keeps the product a zero, and the sum makes it +0.
    let (angle, mode) = (a.at_most(a.largest()), Mode { no_infinities: true, ..mode });
    let sine = sine_an_eighth_behind(angle, q * z.rational(phase), quadrants - order as i32, mode);
    modulus.scaled(q, z, 1.0).hi.mul_add(sine, 0.0)
}
