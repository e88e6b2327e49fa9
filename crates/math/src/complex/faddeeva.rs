//! The Faddeeva function, `w(z) = e^(-z^2) erfc(-iz)`.
//!
//! Above the real axis it is the integral of `(i / π) e^(-t^2) / (z - t)`. The trapezoidal rule with
//! nodes 1/2 apart gives that to a relative `e^(-4 π^2)`, or 2^-57, once the pole's residue is added
//! (Matta and Reichel, 1971):
//!
//! ```text
//! w(z) = sum + c e^(-z^2),    sum = (i / 2π) Σ e^(-t^2) / (z - t),    c = 2 / (1 ∓ e^(-4πiz)).
//! ```
//!
//! The two terms have opposite poles at the nodes. So the nodes are the multiples of 1/2, or with the
//! plus sign the points between them, whichever keeps x at least 1/8 away. From `y = 2π` up, c is 0.
//! The rest of the plane follows from `w(-conj z) = conj w(z)` and `w(-z) = 2 e^(-z^2) - w(z)`.

use std::f64::consts::{PI, TAU};

use estrin_ir::{Flags, Opcode};

use super::exponential::{exp_limit, times_huge_exp, turn};
use super::number::Complex;
use crate::steps::*;

include!("generated/faddeeva.rs");

/// It has no short formula, and its steps rely on being rounded as written, so they carry no flags.
///
/// Worst measured, in 5 million samples of f32: 9.7 ULP of the larger part. Above the real axis, 4.9
/// in the real part and 40 in the imaginary one, whose two terms cancel at a small x.
pub(super) fn wofz(z: Complex) -> Complex {
    z.re.scope().with_flags(Flags::empty(), || {
        let ([x, y], is_below) = (z.map(Expr::abs).parts(), z.im.lt(0.0));
        let (quadrant, quarters) = (Complex { re: x, im: y }, x.round_to(0.25));
        let sum = trapezoidal_sum(quadrant, (quarters.bits & 1).eq(0));

        // Where e^(-z^2) is not wanted, z = 0 stands in, so that nothing overflows.
        let is_lost = ((y - x) * (y + x)).lt(x.by_type(-110.0, -760.0)) | y.gt(TAU) & !is_below;
        let (zero, has_no_pole) = (z.like(0.0), is_lost | y.gt(TAU));
        let offset = Complex { re: x - quarters.value, im: y }.unless(has_no_pole, zero);
        // Above the axis, c may underflow before e^(y^2) <= 2^57 multiplies it. So it is lifted by 2^60.
        let [lift, drop] = [60, -60].map(|twos| x.like(two_to(twos)).unless(is_below, 1.0));
        let c = pole_factor(offset, lift).unless(has_no_pole, zero);
        let factor = c.unless(is_below & !is_lost, z.like(2.0) - c);
        let gaussian = times_gaussian(factor, quadrant.unless(is_lost, zero));
        let w = (gaussian.times(drop) + sum).unless(is_below, (gaussian - sum).conj());

        let vanishes = x.eq(INF) & z.im.gt(-INF) | z.im.eq(INF) & x.eq(x);
        let Complex { re, im } = w.unless(vanishes, zero);
        Complex { re, im: im.unless(x.eq(0.0), 0.0).flip_sign(z.re.sign_bit()) }
    })
}

/// The sum, for `x, y >= 0`. The nodes t and -t are taken together, and then no real term cancels:
///
/// ```text
/// i / (z - t) + i / (z + t) = (y (n + f) + 2ix ((x - t) (x + t) + y^2)) / (n f),
/// n = |z - t|^2,    f = |z + t|^2.
/// ```
fn trapezoidal_sum<'s>(z: Complex<'s>, is_shifted: Expr<'s>) -> Complex<'s> {
    // Past this limit the sum is i / (√π z), so z may be scaled down before its fourth power overflows.
    let shrink = (two_to(z.re.by_type(14, 28)) / z.re.at_least(z.im)).at_most(1.0);
    let [x, y] = z.map(|part| part.at_most(part.largest()) * shrink).parts();
    let by_grid = |whole: f64, shifted: f64| x.like(whole).unless(is_shifted, shifted);
    let weights = x.by_type(WHOLE_F32, WHOLE_F64).iter().zip(x.by_type(SHIFTED_F32, SHIFTED_F64));
    let (mut re, mut im, square) = (x.like(-0.0), x.like(-0.0), y * y);
    for (k, (&whole, &shifted)) in weights.enumerate().rev() {
        let t = by_grid(0.0, 0.25) + k as f64 / 2.0;
        let (left, right) = (x - t, x + t);
        let [near, far] = [left, right].map(|it| it.mul_add(it, square));
        let term = by_grid(whole, shifted) / (near * far);
        re = term.mul_add(near + far, re);
        im = term.mul_add(left.mul_add(right, square), im);
    }
    Complex { re: y * (re * 0.5), im: x * im }.times(shrink)
}

/// `lift c`, for `c = 2 / (1 + e^(-4πiz))`, where `|x| <= 1/8` is counted from the middle between two nodes.
/// The real part of c is exactly 1 on the real axis.
fn pole_factor<'s>(z: Complex<'s>, lift: Expr<'s>) -> Complex<'s> {
    let ([cos, sin], g) =
        (turn(z.re * (4.0 * PI)).parts(), (z.im * (-4.0 * PI)).unary(Opcode::Exp));
    let re = g + cos;
    Complex { re, im: sin }.times((g + g) * lift).over(g.mul_add(re, g.mul_add(cos, 1.0)))
}

/// `factor e^(-z^2)`. Both parts of `z^2` are double words. The rare cases are an angle whose low
/// word is not small, and an exponential that overflows, where `|factor| <= 2`.
fn times_gaussian<'s>(factor: Complex<'s>, Complex { re: x, im: y }: Complex<'s>) -> Complex<'s> {
    let exponent = y.two_sum(-x).times(y.two_sum(x));
    // A zero must not meet an infinite y.
    let angle = (x * -2.0).two_product(y.unless(x.eq(0.0), 0.0));
    let first_order = Complex { re: x.like(1.0), im: angle.lo };
    let is_large = angle.hi.abs().gt(two_to(x.by_type(10, 24)));
    let turned = factor * (turn(angle.hi) * first_order.rarely(is_large, || turn(angle.lo)));

    let growth = exponent.lo.unless(exponent.hi.gt(2000.0), 0.0);
    let turned = turned.map(|part| part.mul_add(growth, part));
    turned.times(exponent.hi.unary(Opcode::Exp)).rarely(exponent.hi.gt(exp_limit(x)), || {
        times_huge_exp(turned.times(0.5), exponent.hi, 2.0)
    })
}
