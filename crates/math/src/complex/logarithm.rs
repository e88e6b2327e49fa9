//! The logarithms, and `atan2`, which is one.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use estrin_ir::{Flags, Opcode};

use super::ComplexRange;
use super::arithmetic::div;
use super::flags::Permissions;
use super::number::Complex;
use super::roots::sqrt;
use super::scaling::{Scaling, is_extreme_norm, size};
use super::squares::exact_square;
use crate::logarithmic::Decomposed;
use crate::steps::*;

include!("generated/ln_2.rs");

/// `log z = log(x^2 + y^2) / 2 + i atan2(y, x)`. Near the unit circle the real part is near 0, and
/// [`log_norm`] keeps its precision there.
///
/// Worst measured, in each part: 1.31 ULP in f32, 1.57 in f64.
pub(super) fn log(z: Complex) -> Complex {
    let twice = if z.re.is_approximate() { z.norm().unary(Opcode::Log) } else { log_norm(z, None) };
    Complex { re: twice * 0.5, im: z.angle() }
}

/// `log(1 + z)`. Let `1 + x = s + e`, where `s` is the rounded sum and `e` its exact error. Then
/// `|1 + z|^2 = s^2 + y^2 + e (2s + e)`, and [`log_norm`] takes the last term apart from the others.
///
/// Worst measured, against the larger part: 1.80 ULP in f32 and in f64.
pub(super) fn log1p(z: Complex) -> Complex {
    let [x, y] = z.parts();
    let shifted = Complex { re: x.as_written(|| x + 1.0), im: y };
    let twice = if x.is_approximate() {
        let norm = shifted.norm();
        let lost = x.as_written(|| x.mul_add(x + 2.0, y * y) - (norm - 1.0));
        norm.unary(Opcode::Log) + lost / norm.at_least(1.0)
    } else {
        let lost = x.as_written(|| x.two_sum(1.0).lo);
        log_norm(shifted, Some(x.as_written(|| lost * (shifted.re * 2.0 + lost))))
    };
    Complex { re: twice * 0.5, im: shifted.angle() }
}

/// `log |z|`, whose absolute error stays below an ULP of 1 however large it is. The multiple of ln 2
/// that the norm's exponent stands for is kept apart from the logarithm of its mantissa.
///
/// Where the result is not finite, only its high word is of use.
pub(super) fn double_word_log_abs(z: Complex) -> DoubleWord {
    let (is_extreme, [norm, rest]) = rounded_norm(z, None);
    let [norm, rest, shift] = z.re.scope().rare(is_extreme, [norm, rest, norm.like(0.0)], || {
        let (norm, scaling) = scaled_norm(z);
        [norm, norm.like(0.0), scaling.constant(|n| f64::from(-2 * n))]
    });
    let decomposed = Decomposed::new(norm, FRAC_1_SQRT_2);
    let mantissa = decomposed.mantissa().unless(decomposed.is_irregular(), norm);
    let ([ln_2, ln_2_lo], small) = (norm.by_type(LN_2_F32, LN_2_F64), mantissa.unary(Opcode::Log));
    norm.as_written(|| {
        let exponent = decomposed.exponent() + shift;
        let twice = (exponent * ln_2).fast_two_sum(small + exponent.mul_add(ln_2_lo, rest));
        twice.map(|word| word * 0.5)
    })
}

/// `log(|z|^2 + tiny)` as `log(m) + rest / m`, where `m` is that sum rounded.
fn log_norm<'s>(z: Complex<'s>, tiny: Option<Expr<'s>>) -> Expr<'s> {
    let (is_extreme, usual) = rounded_norm(z, tiny);
    let [argument, offset] = z.re.scope().rare(is_extreme, usual, || {
        let (norm, scaling) = scaled_norm(z);
        [norm, scaling.constant(|n| -2.0 * LN_2 * f64::from(n))]
    });
    argument.unary(Opcode::Log) + offset
}

/// Whether `|z|^2 + tiny` is extreme; and if not, that sum rounded and its relative error.
///
/// Near 1 all of a logarithm may lie in that error, so the four halves of the two squares are added
/// without loss, the large ones first.
fn rounded_norm<'s>(z: Complex<'s>, tiny: Option<Expr<'s>>) -> (Expr<'s>, [Expr<'s>; 2]) {
    z.re.as_written(|| {
        let [xx, yy] = z.parts().map(exact_square);
        let is_extreme = is_extreme_norm(z.re.overflowing(|| xx.hi + yy.hi));
        let large = xx.hi.at_least(yy.hi).fast_two_sum(yy.hi.at_most(xx.hi));
        let small = xx.lo.two_sum(yy.lo);
        let plus_tiny = |sum: Expr<'s>| tiny.map_or(sum, |tiny| sum + tiny);
        let rounded = large.hi + plus_tiny(large.lo + small.hi);
        let rest = plus_tiny(large.hi - rounded + large.lo + small.hi) + small.lo;
        (is_extreme, [rounded, rest / rounded])
    })
}

fn scaled_norm(z: Complex) -> (Expr, Scaling) {
    let scaling = Scaling::of(z);
    let norm = scaling.apply(z).norm();
    (if norm.may_be_infinite() { norm.unless(z.is_infinite(), INF) } else { norm }, scaling)
}

/// `atan2(y, x) = -i log((x + iy) / sqrt((x + iy)(x - iy)))`, where both `x` and `y` are complex. Real
/// arguments give exactly the real function.
///
/// Worst measured, against the larger part, with the parts of `y` in [1/2, 2] and those of `x` in
/// [-2, -1/2]: 2.27 ULP in f32, 2.03 in f64. Near a zero of the result only the absolute error is small.
pub(super) fn atan2<'s>(y: Complex<'s>, x: Complex<'s>, range: ComplexRange) -> Complex<'s> {
    let is_real = x.im.eq(0.0) & y.im.eq(0.0);
    let ratio = if x.re.is_approximate() {
        let forward = x + y.times_i();
        div(forward, sqrt(forward * (x - y.times_i())), range)
    } else {
        ratio_on_true_side(y, x, range)
    };
    let angle = log(ratio.unless(is_real, Complex { re: x.re, im: y.re })).over_i();
    Complex { re: angle.re, im: angle.im.unless(is_real, 0.0) }
}

/// The root and the logarithm each have a cut, and rounding must not take an argument across it:
/// the result would be out by π or 2π. A sum of two products tells the true side of each.
fn ratio_on_true_side<'s>(y: Complex<'s>, x: Complex<'s>, range: ComplexRange) -> Complex<'s> {
    let scaling = Scaling::for_size(x.re.overflowing(|| size(x) + size(y)));
    let (x, y) = (scaling.apply(x), scaling.apply(y));
    let (forward, backward) = x.re.as_written(|| (x + y.times_i(), x - y.times_i()));

    let mut square = forward * backward;
    square.im = on_side(square.im, dot([x.re, x.im], [y.re, y.im]));
    let mut ratio = div(forward, sqrt(square), range);
    // The square of the ratio is `forward / backward`, whose imaginary part has this sign.
    let side = dot([x.re, y.re], [x.im, y.im]);
    ratio.im = ratio.im.unless(ratio.re.lt(-ratio.im.abs()), on_side(ratio.im, -side));
    ratio
}

/// `ab + cd`, precise enough for its sign even if the two cancel.
fn dot<'s>([a, b]: [Expr<'s>; 2], [c, d]: [Expr<'s>; 2]) -> Expr<'s> {
    a.as_written(|| {
        let (first, second) = (a.two_product(b), c.two_product(d));
        (first.hi + second.hi) + (first.lo + second.lo)
    })
}

/// `value` with the sign of `side`. On the cut itself, the sign of its own zero decides.
fn on_side<'s>(value: Expr<'s>, side: Expr<'s>) -> Expr<'s> {
    let signed = value.copysign(side);
    if value.allows(Flags::NSZ) { signed } else { signed.unless(side.eq(0.0), value) }
}
