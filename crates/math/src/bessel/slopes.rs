//! The derivatives that are more than another Bessel function.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::Order;
use crate::steps::*;

/// From here up, the slope of a scaled function is its asymptotic series.
const FAR: f64 = 24.0;

/// `zeroth - y / x`, which is the slope of `y = J1(x)` for a `sign` of -1 and of `y = I1(x)` for 1.
///
/// For `|x| < 1` it is the sum of `(2k + 1) (sign x^2 / 4)^k / (2 k! (k + 1)!)`, which is defined at 0.
pub(super) fn of_order_one<'s>(x: Expr<'s>, y: Expr<'s>, zeroth: Opcode, sign: f64) -> Expr<'s> {
    (x.unary(zeroth) - y / x).unless(x.abs().lt(1.0), near_zero(x, sign))
}

fn near_zero(x: Expr, sign: f64) -> Expr {
    let ratio = |k| sign * (2.0 * k + 1.0) / (4.0 * (2.0 * k - 1.0) * k * (k + 1.0));
    (x * x).horner(&series(0.5, x.by_type(6, 10), ratio))
}

/// Of `y = e^-|x| I(x)`.
pub(super) fn of_scaled_i<'s>(order: Order, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let size = x.abs();
    let sign = x.like(0.0).unless(x.gt(0.0), 1.0).unless(x.lt(0.0), -1.0);
    let far = asymptotic(order, size, -1.0) * TAU.sqrt().recip();
    let (scaled_slope, far) = match order {
        Order::Zero => (x.unary(Opcode::BesselI1e), far * sign),
        Order::One => {
            let near_zero = near_zero(x, 1.0) * (-size).unary(Opcode::Exp);
            ((x.unary(Opcode::BesselI0e) - y / x).unless(size.lt(1.0), near_zero), far)
        }
    };
    (scaled_slope - y * sign).unless(size.ge(FAR), far)
}

/// Of `y = e^x K(x)`.
pub(super) fn of_scaled_k<'s>(order: Order, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let near = match order {
        Order::Zero => y - x.unary(Opcode::BesselK1e),
        Order::One => y - x.unary(Opcode::BesselK0e) - y / x,
    };
    near.unless(x.ge(FAR), asymptotic(order, x, 1.0) * FRAC_PI_2.sqrt())
}

/// The slope of Hankel's series, the sum of `c_k x^(-k - 1/2)`, in which `c_0 = 1` and
///
/// ```text
/// c_k = c_(k-1) sign (4 n^2 - (2k - 1)^2) / 8k.
/// ```
///
/// The two terms of a scaled function's slope cancel as x grows, and these do not.
fn asymptotic(order: Order, x: Expr, sign: f64) -> Expr {
    let square = if order == Order::Zero { 0.0 } else { 4.0 };
    let ratio = |k: f64| {
        let odd = 2.0 * k - 1.0;
        sign * (square - odd * odd) / (8.0 * k) * (odd + 2.0) / odd
    };
    let inverse = 1.0 / x;
    inverse.horner(&series(-0.5, x.by_type(9, 24), ratio)) * inverse * inverse.sqrt()
}
