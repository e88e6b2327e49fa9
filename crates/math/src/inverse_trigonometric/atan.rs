//! The inverse tangent, of a number and of a point.
//!
//! A point `(x, y)` of the first quadrant is turned back by 0, 1 or 2 eighths of a turn, which takes
//! only a sum and a difference:
//!
//! ```text
//! y / x < 1/2:         angle = atan t,          t = y / x
//! 1/2 <= y / x <= 2:   angle = π/4 + atan t,    t = (y - x) / (y + x)
//! y / x > 2:           angle = π/2 + atan t,    t = -x / y
//! ```
//!
//! So `|t| <= 1/2` after one division, and `atan t = t + t^3 P(t^2)`. Between 1/2 and 2 the difference
//! `y - x` is exact, by Sterbenz's lemma. With tables in registers, `atan_cells` takes finer turns instead.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::atan_cells;
use crate::steps::*;

include!("generated/atan.rs");

pub(super) static ATAN: Spec = Spec {
    names: &["arctan", "atan"],
    derivative: Slope(|x, _| 1.0 / (x * x + 1.0)),
    image: with_slack(-FRAC_PI_2)..=with_slack(FRAC_PI_2),
    transfer: keeps_sign,
    everyday: &[-10.0..=10.0],
    test_intervals: &[-5.0..=5.0],
    measured_f32: PerTier { precise: [0.96, 0.79], fast: [2.80, 2.83] },
    measured_f64: PerTier { precise: [0.88, 0.78], fast: [2.62, 2.68] },
    ..Spec::new(Opcode::Atan, Unary(atan))
};

/// The inverse tangent: the angle of the point `(1, x)`. No lane is rare.
fn atan<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (a, one) = (x.abs(), x.like(1.0));
    // From 2^60 up the result rounds to π/2, and an infinity would make NaNs of later steps.
    let finite = || a.at_most(two_to(60));
    let angle = if x.scope().features.pairs {
        atan_cells::atan(a, finite(), mode)
    } else if mode.is_fast() {
        // Cuts at tan(π/8) and tan(3π/8) give |t| <= 0.415, and so a shorter P, but `y - x` may be rounded.
        let turned = Turned::new(a, one, [a.lt(SQRT_2 - 1.0), a.gt(SQRT_2 + 1.0)], mode);
        turned.fast_angle(x.by_type(SHORT_SERIES_F32, SHORT_SERIES_F64))
    } else {
        let turned = Turned::new(finite(), one, [a.lt(0.5), a.gt(2.0)], mode);
        turned.precise_angle(turned.run[0].fast_two_sum(turned.run[1]))
    };
    angle.flip_sign(x.sign_bit())
}

pub(super) static ATAN2: Spec = Spec {
    names: &["arctan2", "atan2"],
    derivative: Partials(&[
        Some(|x, _| over_squared_radius(x[1], x)),
        Some(|x, _| over_squared_radius(-x[0], x)),
    ]),
    image: with_slack(-PI)..=with_slack(PI),
    everyday: &[-10.0..=10.0, -10.0..=10.0],
    measured_f32: PerTier { precise: [0.94, 0.88], fast: [3.10, 2.26] },
    measured_f64: PerTier { precise: [0.91, 0.89], fast: [2.69, 2.09] },
    ..Spec::new(Opcode::Atan2, Binary(atan2))
};

/// The angle of the point `(x, y)`. The rare case is a point very near the origin, or very far from it.
fn atan2<'s>(y: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (up, across) = (y.abs(), x.abs());
    let moved = || at_a_safe_distance(up, across, mode);
    if x.scope().features.pairs {
        return atan_cells::atan2(up, x, moved, mode).flip_sign(y.sign_bit());
    }
    let ([least, most], sum) = (safe_distances(x), up + across);
    let is_rare = match mode.is_fast() {
        true => sum.is_outside(least, most),
        // The remainder of the quotient must not underflow either.
        false => sum.exceeds(most) | across.at_most(up).lt(least),
    };
    let [up, across] = x.scope().rare(is_rare, [up, across], moved);
    let slope = [(up + up).lt(across), up.gt(across + across)];
    let turned = Turned::new(up, across, slope, mode).mirrored(x.sign_bit(), mode);
    let angle = if mode.is_fast() {
        turned.fast_angle(x.by_type(SERIES_F32, SERIES_F64))
    } else {
        turned.precise_angle(turned.run[0].two_sum(turned.run[1]))
    };
    angle.flip_sign(y.sign_bit())
}

/// Between these distances from the origin, no step overflows or underflows.
pub(super) fn safe_distances(like: Expr) -> [f64; 2] {
    let bias = like.exponent_bias();
    [two_to(like.mantissa_bits() + 4 - bias), two_to(bias - 5)]
}

/// A point of the first quadrant, moved along its ray. Infinities become ones, and the origin a point on the x axis.
fn at_a_safe_distance<'s>(y: Expr<'s>, x: Expr<'s>, mode: Mode) -> [Expr<'s>; 2] {
    let (sum, far) = (x + y, two_to(x.exponent_bias() / 2 - 4));
    let scale = x.like(1.0 / 256.0).unless(sum.lt(far), far);
    let [y, x] = if mode.no_infinities {
        [y * scale, x * scale]
    } else {
        let [y_is_infinite, x_is_infinite] = [y, x].map(|it| it.eq(f64::INFINITY));
        let scale = scale.unless(y_is_infinite | x_is_infinite, 0.0);
        [(y * scale).unless(y_is_infinite, 1.0), (x * scale).unless(x_is_infinite, 1.0)]
    };
    [y, x.unless(sum.eq(0.0), 1.0)]
}

/// The angle `base + atan(rise / (run[0] + run[1]))`.
#[derive(Clone, Copy)]
struct Turned<'s> {
    /// A multiple of [`eighth_turn`].
    base: Expr<'s>,
    rise: Expr<'s>,
    run: [Expr<'s>; 2],
}

impl<'s> Turned<'s> {
    /// A point of the first quadrant. It stays if it is flat, and turns twice if it is steep.
    fn new(y: Expr<'s>, x: Expr<'s>, [is_flat, is_steep]: [Expr<'s>; 2], mode: Mode) -> Self {
        let eighth = eighth_turn(x, mode);
        Turned {
            base: x.like(eighth).unless(is_steep, 2.0 * eighth).unless(is_flat, 0.0),
            rise: y.unless(is_steep, 0.0) - x.unless(is_flat, 0.0),
            run: [x.unless(is_steep, 0.0), y.unless(is_flat, 0.0)],
        }
    }

    /// The mirror image in the y axis, where `sign_bit` is set.
    fn mirrored(self, sign_bit: Expr<'s>, mode: Mode) -> Self {
        let quarter = 2.0 * eighth_turn(self.base, mode);
        let base = (self.base - quarter).flip_sign(sign_bit) + quarter;
        Turned { base, rise: self.rise.flip_sign(sign_bit), run: self.run }
    }

    fn fast_angle(self, series: &[f64]) -> Expr<'s> {
        let t = self.rise / (self.run[0] + self.run[1]);
        let square = t * t;
        self.base + (t * square).mul_add(square.horner_or_even_odd(series), t)
    }

    /// Carries the error of `t`, whose weight is `1 / (1 + t^2)`. `run` is the exact sum.
    fn precise_angle(self, run: DoubleWord<'s>) -> Expr<'s> {
        let reciprocal = 1.0 / run.hi;
        let t = self.rise * reciprocal;
        let t_lo = self.rise.residual(t, run.hi).sub_product(t, run.lo) * reciprocal;
        let square = t * t;
        let series = square.horner_or_even_odd(t.by_type(SERIES_F32, SERIES_F64));
        let [_, shortfall] = t.by_type(EIGHTH_TURN_F32, EIGHTH_TURN_F64);
        let lo = square.mul_add(t.mul_add(series, -t_lo), self.base.mul_add(shortfall, t_lo));
        self.base + (t + lo)
    }
}

/// About pi / 4: the nearest float in `fast`, and in `precise` one whose multiples are exact.
fn eighth_turn(like: Expr, mode: Mode) -> f64 {
    if mode.is_fast() { FRAC_PI_4 } else { like.by_type(EIGHTH_TURN_F32, EIGHTH_TURN_F64)[0] }
}

/// `side / (a^2 + b^2)`, with no square that could overflow or underflow.
fn over_squared_radius<'s>(side: Expr<'s>, point: &[Expr<'s>]) -> Expr<'s> {
    let radius = point[0].binary(Opcode::Hypot, point[1]);
    side / radius / radius
}
