//! Exponentials and hyperbolic functions, from
//!
//! ```text
//! 2^t = 2^n (1 + r P(r)),    n = round(t),    r = t - n.
//! ```
//!
//! Where a table fits in registers, an estimate rounds `t` to sixteenths, and has half the polynomial.

use super::constants::*;
use super::{Real, Stage, Stages, Underflow};
use crate::exponential::Base;
use crate::steps::*;

/// 2^t is 0 or infinite in f32 from here on, and far from the ends of f64.
pub(super) const SATURATED: f64 = 160.0;

const LOG2_2: [f64; 2] = [1.0, 0.0];

/// `2^t`, as `scale + step * slope`.
pub(super) struct Power<'s> {
    scale: Real<'s>,
    step: Real<'s>,
    slope: Real<'s>,
}

impl<'s> Power<'s> {
    /// For `t = x * factor`, which is at most about [`SATURATED`] in magnitude.
    pub fn new(x: Real<'s>, factor: [f64; 2], slope: &Stages) -> Self {
        let (n, scale, tabled);
        let slope = if !x.is_refined() && x.hi.has_tables() {
            n = x.hi.round_product_to(factor[0], 1.0 / 16.0);
            scale = n.bits.look_up(&SIXTEENTHS, x.hi.ty()).scale(n.value.unary(Opcode::Floor));
            tabled = Stages { estimate: TABLED_POWER, ..*slope };
            &tabled
        } else {
            n = x.hi.round_product_from(factor[0], x.hi.exponent_bias());
            scale = n.power_of_two();
            slope
        };
        let r = if factor == LOG2_2 { x - n.value } else { x.mul_add(factor, -n.value) };
        Power { scale: x.like(scale), step: r.map(|it| it * scale), slope: r.polynomial(slope) }
    }

    /// Of an f32 `x`, which is first brought into `[least, SATURATED] / factor`.
    fn of(x: Expr<'s>, factor: [f64; 2], least: f64, stage: Stage) -> Self {
        Power::new(stage.real(x.clamped(least / factor[0], SATURATED / factor[0])), factor, &POWER)
    }

    /// It is exact for a whole `t`, which settles the tie at half the least subnormal.
    pub fn value(&self) -> Real<'s> {
        self.step.mul_add(self.slope, self.scale)
    }

    /// Adding a negation keeps the sign of a zero.
    fn less_one(&self) -> Real<'s> {
        self.step.mul_add(self.slope, -(self.scale.like(1.0) - self.scale))
    }
}

/// Below it the result is far from the least midpoint.
pub(super) fn underflow_of_power(base: Base) -> Underflow {
    Underflow::Between([-125.9, -150.1].map(|t| t / base.log2()))
}

pub(super) fn exp<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Power::of(x[0], LOG2_E, -SATURATED, stage).value()
}

pub(super) fn exp2<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Power::of(x[0], LOG2_2, -SATURATED, stage).value()
}

pub(super) fn exp10<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Power::of(x[0], LOG2_10, -SATURATED, stage).value()
}

pub(super) fn expm1<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Power::of(x[0], LOG2_E, -SATURATED, stage).less_one()
}

/// `(d + d / (d + 1)) / 2`, for `d = e^a - 1`.
pub(super) fn sinh<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let d = Power::of(a[0], LOG2_E, -INF, stage).less_one();
    d.mul_add(0.5, d / d.mul_add(2.0, 2.0))
}

pub(super) fn cosh<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let power = Power::of(x[0].abs(), LOG2_E, -INF, stage).value();
    power.mul_add(0.5, power.like(0.5) / power)
}

/// `d / (d + 2)`, for `d = e^2a - 1`.
pub(super) fn tanh<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let d = Power::of(a[0], LOG2_E.map(|word| 2.0 * word), -INF, stage).less_one();
    d / (d + 2.0)
}
