//! The sine and the cosine.
//!
//! With `x = n π/2 + r` and `|r| <= π/4`,
//!
//! ```text
//! sin r = r + r^3 P(r^2),    cos r = 1 - r^2 / 2 + r^4 Q(r^2),
//! ```
//!
//! and `n mod 4` picks one and its sign. `precise` keeps the rounding error of `r`. A sine and a cosine
//! together need both polynomials. One alone needs only one in each lane, if it can look up the coefficients.
//!
//! Where that is slow, `fast` with FMA takes one longer polynomial for `|r| <= π/2`:
//!
//! ```text
//! sin x = sin((-1)^n (x - n π)),            n = round(x / π)
//! cos x = sin((-1)^n (x - (n - 1/2) π)),    n = round(x / π + 1/2)
//! ```
//!
//! The rare cases are those of the reductions in `quadrant`.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2};

use estrin_ir::Table;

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
    measured_f64: PerTier { precise: [0.88, 0.92], fast: [1.87, 0.92] },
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
    measured_f64: PerTier { precise: [0.88, 0.90], fast: [1.91, 0.90] },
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
    /// By how many quadrants it is ahead of the sine.
    fn lead(self) -> i32 {
        i32::from(self == Wave::Cosine)
    }

    /// This wave of an angle `count` quadrants past one whose sine and cosine are given.
    fn turned<'s>(self, count: Expr<'s>, sine: Expr<'s>, cosine: Expr<'s>) -> Expr<'s> {
        let odd = bit_on_top(count, 0).lt(0);
        let y =
            if self == Wave::Sine { odd.select(cosine, sine) } else { odd.select(sine, cosine) };
        y.flip_sign(bit_on_top(count + self.lead(), 1).from_bits().sign_bit())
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
    if !(mode.is_fast() && x.has_fma()) {
        return waves_of(Quadrant::loosely(x, mode), waves);
    }
    if x.scope().features.pairs {
        return fast_waves(x, waves, mode);
    }
    let usual = waves.map(|wave| wave.as_angle(x));
    let angles = unless_huge(x, mode, usual, |Quadrant { count, r, .. }| {
        waves.map(|wave| wave.turned(count, r, FRAC_PI_2 - r.abs()))
    });
    angles.map(wide_sine)
}

/// The waves of an angle that has been reduced, within 1 ULP.
pub(super) fn waves_of<const N: usize>(quadrant: Quadrant, waves: [Wave; N]) -> [Expr; N] {
    let Quadrant { count, r, excess, rounded } = quadrant;
    let looks_up = N == 1 && r.scope().features.pairs;
    let (count, waves) =
        if looks_up { (count + waves[0].lead(), [Wave::Sine; N]) } else { (count, waves) };
    let tables = r.by_type(CURVES_F32, CURVES_F64);
    let (square, p, cosine) = if r.has_fma() {
        let square = quadrant.square();
        let [p, q] = if looks_up {
            [square.horner_in(count, tables); 2]
        } else {
            both_curves(square, count, tables)
        };
        (square, p, q.fma(square, -0.5).fma(square, 1.0))
    } else {
        let DoubleWord { hi: square, lo } = r.two_product(r);
        let [p, q] = both_curves(square, count, tables);
        let parabola = r.like(1.0).fast_two_difference(square * 0.5);
        let small = square * square * q + (r * excess - lo * 0.5);
        (square, p, parabola.plus_small(small).rounded())
    };
    let sine = r - excess.sub_product(rounded * square, p);
    waves.map(|wave| wave.turned(count, sine, cosine))
}

/// Both series in one form, `first + first r^2 C(r^2)`, whose first term is `r` or 1. So a wave alone
/// picks its first term and its coefficients, and has the bits that it would have beside the other.
fn fast_waves<'s, const N: usize>(x: Expr<'s>, waves: [Wave; N], mode: Mode) -> [Expr<'s>; N] {
    let [count, r] = Quadrant::roughly(x, if N == 1 { waves[0].lead() } else { 0 }, mode);
    let (square, one, tables) = (r * r, r.like(1.0), r.by_type(FAST_CURVES_F32, FAST_CURVES_F64));
    // Adding +0 keeps the sign of a zero `first`.
    let series = |first: Expr<'s>, curve: Expr<'s>| first.fma(curve.fma(square, 0.0), first);
    if N == 1 {
        return [series(Wave::Sine.turned(count, r, one), square.horner_in(count, tables)); N];
    }
    let [p, q] = both_curves(square, count, tables);
    let (sine, cosine) = (series(r, p), series(one, q));
    waves.map(|wave| wave.turned(count, sine, cosine))
}

/// The polynomials of the sine and of the cosine.
fn both_curves<'s>(square: Expr<'s>, count: Expr<'s>, tables: &'static [Table]) -> [Expr<'s>; 2] {
    [0, 1].map(|cell| square.horner_in(count.like(cell), tables))
}

fn wide_sine(r: Expr) -> Expr {
    // The polynomial's constant term of +0 keeps the sign of a zero.
    let y = r.mul_add((r * r).horner(r.by_type(WIDE_SINE_F32, WIDE_SINE_F64)), r);
    // Near ±π/2 the polynomial's error could leave the image.
    y.at_most(1.0).at_least(-1.0)
}
