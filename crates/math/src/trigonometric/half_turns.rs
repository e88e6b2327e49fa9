//! sin(πx) and cos(πx). Both tiers are alike.
//!
//! `x = n / 2 + f` with `|f| <= 1/4` is exact for every `x`. The angle `π f` is a double word, and
//! the polynomials are those of the sine and the cosine.

use std::f64::consts::PI;

use super::huge::half_pi;
use super::quadrant::Quadrant;
use super::sin_cos::sine_of;
use crate::steps::*;

pub(super) static SINPI: Spec = Spec {
    names: &["sinpi"],
    derivative: Slope(|x, _| x.unary(Opcode::CosPi) * PI),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-0.5..=0.5, 0.0..=2e7, 0.0..=1e16],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.87, 0.89], fast: [0.87, 0.89] },
    measured_f64: PerTier { precise: [0.80, 0.83], fast: [0.80, 0.83] },
    ..Spec::new(Opcode::SinPi, Unary(sinpi))
};

/// A zero has the sign of `x`. The rare case is an `x` so small that the low word of `π x` underflows.
fn sinpi(x: Expr, _: Mode) -> Expr {
    let (size, reach) = (x.abs(), 2 * x.mantissa_bits());
    let is_tiny = size.lt(two_to(reach - x.exponent_bias())) & size.gt(0.0);
    let lifted = || times_pi(size * two_to(reach + 8)).hi * two_to(-reach - 8);
    sine_of_half_turns(size, 0).rarely(is_tiny, lifted).flip_sign(x.sign_bit())
}

pub(super) static COSPI: Spec = Spec {
    names: &["cospi"],
    derivative: Slope(|x, _| x.unary(Opcode::SinPi) * -PI),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-0.5..=0.5, 0.0..=2e7, 0.0..=1e16],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [0.85, 0.88], fast: [0.85, 0.88] },
    measured_f64: PerTier { precise: [0.79, 0.85], fast: [0.79, 0.85] },
    ..Spec::new(Opcode::CosPi, Unary(cospi))
};

fn cospi(x: Expr, _: Mode) -> Expr {
    sine_of_half_turns(x, 1)
}

/// `sin(π x + ahead π/2)`. A zero is +0.
fn sine_of_half_turns(x: Expr, ahead: i32) -> Expr {
    // Without its whole turns, any finite `x` is small enough for `round_to`.
    let x = x.sub_product((x * 0.5).unary(Opcode::RoundEven), 2.0);
    let n = x.round_to(0.5);
    let angle = times_pi(x - n.value);
    sine_of(Quadrant::new(n.bits, angle.hi, -angle.lo).ahead(ahead)) + 0.0
}

fn times_pi(x: Expr) -> DoubleWord {
    half_pi(x).times_float(x + x).normalized()
}
