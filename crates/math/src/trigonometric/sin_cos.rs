//! The sine and the cosine.
//!
//! `precise` writes `x = n π/2 + r` with `|r| <= π/4`, and keeps the rounding error of `r`.
//! It evaluates both
//!
//! ```text
//! sin r = r + r^3 P(r^2),    cos r = 1 - r^2 / 2 + r^4 Q(r^2),
//! ```
//!
//! and `n mod 4` picks one and its sign. `fast`, with FMA, needs one longer polynomial for `|r| <= π/2`:
//!
//! ```text
//! sin x = sin((-1)^n (x - n π)),            n = round(x / π)
//! cos x = sin((-1)^n (x - (n - 1/2) π)),    n = round(x / π + 1/2)
//! ```
//!
//! The rare case is a huge `x`, which `huge` reduces.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2};

use super::quadrant::{Quadrant, bit_on_top, rounded_remainder, unless_huge};
use crate::steps::*;

include!("generated/sin_cos.rs");

pub(super) static SIN: Spec = Spec {
    names: &["sin"],
    derivative: Slope(|x, _| x.unary(Opcode::Cos)),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.89, 0.98], fast: [1.97, 0.98] },
    measured_f64: PerTier { precise: [0.89, 0.92], fast: [1.87, 0.92] },
    ..Spec::new(Opcode::Sin, Unary(sin))
};

/// The sine.
pub(super) fn sin(x: Expr, mode: Mode) -> Expr {
    waves(x, [Wave::Sine], mode)[0]
}

pub(super) static COS: Spec = Spec {
    names: &["cos"],
    derivative: Slope(|x, _| -x.unary(Opcode::Sin)),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.89, 0.94], fast: [1.97, 0.94] },
    measured_f64: PerTier { precise: [0.88, 0.91], fast: [1.91, 0.91] },
    ..Spec::new(Opcode::Cos, Unary(cos))
};

/// The cosine, which is the sine a quadrant ahead.
fn cos(x: Expr, mode: Mode) -> Expr {
    waves(x, [Wave::Cosine], mode)[0]
}

/// The very bits of [`sin`] and [`cos`], for less work.
pub(crate) fn sin_cos(x: Expr, mode: Mode) -> [Expr; 2] {
    waves(x, [Wave::Sine, Wave::Cosine], mode)
}

/// `sin(x - π/4 + small + quadrants π/2)`, for a `small` up to π/4 in magnitude. The sum is not rounded.
pub(crate) fn sine_an_eighth_behind<'s>(
    x: Expr<'s>,
    small: Expr<'s>,
    quadrants: i32,
    mode: Mode,
) -> Expr<'s> {
    let quadrant = Quadrant::of(x, mode).an_eighth_behind(small);
    waves_of(Quadrant { count: quadrant.count + quadrants, ..quadrant }, [Wave::Sine])[0]
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wave {
    Sine,
    Cosine,
}

impl Wave {
    /// This wave of an angle `count` quadrants past one whose sine and cosine are given.
    fn turned<'s>(self, count: Expr<'s>, sine: Expr<'s>, cosine: Expr<'s>) -> Expr<'s> {
        let odd = bit_on_top(count, 0).lt(0);
        let (y, count) = match self {
            Wave::Sine => (odd.select(cosine, sine), count),
            Wave::Cosine => (odd.select(sine, cosine), count + 1),
        };
        y.flip_sign(bit_on_top(count, 1).from_bits().sign_bit())
    }

    /// An angle within about π/2 of 0 whose sine is this wave of `x`, unless `x` is huge.
    fn as_angle(self, x: Expr) -> Expr {
        let ahead = if self == Wave::Sine { x } else { x + FRAC_PI_2 };
        let n = ahead.round_product_to(FRAC_1_PI, 1.0);
        let half_turns = if self == Wave::Sine { n.value } else { n.value - 0.5 };
        rounded_remainder(x, half_turns, 2.0).flip_sign(bit_on_top(n.bits, 0))
    }
}

fn waves<const N: usize>(x: Expr, waves: [Wave; N], mode: Mode) -> [Expr; N] {
    if mode.is_fast() && x.has_fma() {
        let usual = waves.map(|wave| wave.as_angle(x));
        let angles = unless_huge(x, mode, usual, |Quadrant { count, r, .. }| {
            waves.map(|wave| wave.turned(count, r, FRAC_PI_2 - r.abs()))
        });
        return angles.map(wide_sine);
    }
    waves_of(Quadrant::of(x, mode), waves)
}

/// The waves of an angle that has been reduced, within 1 ULP.
pub(super) fn waves_of<const N: usize>(quadrant: Quadrant, waves: [Wave; N]) -> [Expr; N] {
    let [sine, cosine] = sine_and_cosine(quadrant);
    waves.map(|wave| wave.turned(quadrant.count, sine, cosine))
}

fn wide_sine(r: Expr) -> Expr {
    // The polynomial's constant term of +0 keeps the sign of a zero.
    let y = r.mul_add((r * r).horner(r.by_type(WIDE_SINE_F32, WIDE_SINE_F64)), r);
    // Near ±π/2 the polynomial's error could leave the image.
    y.at_most(1.0).at_least(-1.0)
}

fn sine_and_cosine(Quadrant { r, excess, .. }: Quadrant) -> [Expr; 2] {
    let coefficients = r.by_type(COSINE_F32, COSINE_F64);
    let (square, cosine) = if r.has_fma() {
        let square = r.fma(r, -((r + r) * excess));
        (square, square.horner(coefficients))
    } else {
        let DoubleWord { hi: square, lo } = r.two_product(r);
        let parabola = r.like(1.0).fast_two_difference(square * 0.5);
        let small = square * square * square.horner(&coefficients[2..]) + (r * excess - lo * 0.5);
        (square, parabola.plus_small(small).rounded())
    };
    let curve = square.horner(r.by_type(SINE_F32, SINE_F64));
    [r - excess.sub_product(r * square, curve), cosine]
}
