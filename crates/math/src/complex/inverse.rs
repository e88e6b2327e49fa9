//! The inverse circular and hyperbolic functions.
//!
//! Each part is a real function of one or two arguments. Those are worked out in double words, for
//! `|x|` and `|y|`, and without flags: the real functions alone inherit them.

use std::f64::consts::{LN_2, SQRT_2};

use super::flags::Permissions;
use super::number::{Complex, is_infinite};
use super::scaling::Scaling;
use super::squares::{exact_square, plus_float, root};
use crate::steps::*;

/// The greatest square that the short formulas take.
const FAR: f64 = two_to(120);

/// The square of the least distance from a branch point that they take. Any `x` but 1 is further off.
fn near(like: Expr) -> f64 {
    like.by_type(two_to(-60), two_to(-110))
}

/// `x^2 + y^2 - 1`, with an error that is tiny beside the greater of that and `|y|`.
fn norm_minus_one(z: Complex) -> DoubleWord {
    let [xx, yy] = z.parts().map(exact_square);
    let sum = plus_float(xx, z.re.like(-1.0)).plus(yy);
    sum.hi.two_sum(sum.lo)
}

/// `asin z = atan2(x, p) + iv`, with the terms of [`arcsine_terms`].
///
/// Worst measured for `asin` and `asinh`, in each part: 2.35 ULP in f32, 2.47 in f64.
pub(super) fn asin(z: Complex) -> Complex {
    let [leg, height] = arcsine_terms(z);
    Complex { re: z.re.binary(Opcode::Atan2, leg), im: height.copysign(z.im) }
}

/// `acos z = atan2(p, x) - iv`.
///
/// Worst measured for `acos` and `acosh`, in each part: 2.40 ULP in f32, 2.37 in f64.
pub(super) fn acos(z: Complex) -> Complex {
    let [leg, height] = arcsine_terms(z);
    Complex { re: leg.binary(Opcode::Atan2, z.re), im: -height.copysign(z.im) }
}

/// `acosh z = ±i acos z`, whichever has a real part that is not negative.
pub(super) fn acosh(z: Complex) -> Complex {
    let [leg, height] = arcsine_terms(z);
    Complex { re: height, im: leg.binary(Opcode::Atan2, z.re).copysign(z.im) }
}

/// `p = cos u cosh v` and `|v|`, where `asin z = u + iv`.
///
/// From `x = sin u cosh v` and `y = cos u sinh v` it follows that
///
/// ```text
/// sinh^2 v - cos^2 u = t = x^2 + y^2 - 1,    sinh^2 v + cos^2 u = sqrt(t^2 + 4 y^2).
/// ```
///
/// So the larger of those two squares is `L = (|t| + sqrt(t^2 + 4 y^2)) / 2`, and the other is `y^2 / L`:
///
/// ```text
/// t > 0:     sinh v = sqrt(L),        p = y sqrt((L + 1) / L)
/// t <= 0:    sinh v = y / sqrt(L),    p = sqrt(L + y^2)
/// ```
///
/// There are two rare cases. Beside the branch point at 1, `p = sinh v = sqrt(y)`. Far from the
/// origin, `p = y` and `v = log(2 |z|) = asinh(|z| / 2) + ln 2`.
fn arcsine_terms(z: Complex) -> [Expr; 2] {
    let z = z.map(Expr::abs);
    let [x, y] = z.parts();
    let [leg, sinh, offset] = x.exactly(|| {
        let (t, yy, one) = (norm_minus_one(z), exact_square(y), x.like(1.0));
        let square = t.times(t).plus(yy.map(|word| word * 4.0));
        let size = t.map(|word| word.flip_sign(t.hi.sign_bit()));
        let larger = root(square).plus_smaller(size).map(|word| word * 0.5).normalized();

        let is_outside = t.hi.gt(0.0);
        let coth_squared = plus_float(larger, one).over(larger);
        let leg = root(larger.plus(yy).unless(is_outside, coth_squared)).rounded();
        let larger = root(larger).rounded();
        let sinh = (y / larger).unless(is_outside, larger);
        let usual = [leg * one.unless(is_outside, y), sinh, x.like(0.0)];
        x.scope().rare(square.hi.is_outside(near(x), FAR), usual, || {
            // On the imaginary axis `u` is zero even if `y` is a NaN.
            let far = [y.unless(x.eq(0.0), 1.0), (x * 0.5).binary(Opcode::Hypot, y * 0.5)];
            let is_near = square.hi.lt(1.0);
            let [leg, sinh] = far.map(|term| term.unless(is_near, y.sqrt()));
            [leg, sinh, x.like(LN_2).unless(is_near, 0.0)]
        })
    });
    [leg, sinh.unary(Opcode::Asinh) + offset]
}

/// `atanh z = log1p(4x / ((1 - x)^2 + y^2)) / 4 + i atan2(2y, 1 - x^2 - y^2) / 2`.
///
/// There are two rare cases. Beside the pole at 1 the real part is `log(sqrt(2 / y))`. Far from the
/// origin the result is `x / |z|^2 + i π/2`.
///
/// Worst measured for `atanh` and `atan`, in each part: 2.18 ULP in f32, 2.10 in f64.
pub(super) fn atanh(z: Complex) -> Complex {
    let (signs, z) = (z, z.map(Expr::abs));
    let [x, y] = z.parts();
    let [excess, share, rise, run] = x.exactly(|| {
        let gap = x.like(1.0).two_sum(-x);
        let square = gap.times(gap).plus(exact_square(y)).rounded();
        let usual = [x * 4.0 / square, x.like(0.25), y + y, 0.0 - norm_minus_one(z).hi];
        x.scope().rare(square.is_outside(near(x), FAR), usual, || {
            let scaling = Scaling::of(z);
            let scaled = scaling.apply(z);
            let real = scaled.re / scaled.norm() * scaling.factor();
            let is_undefined = y.is_nan() | (x.is_nan() & !is_infinite(y));
            let rise = x.like(0.0).unless(is_undefined, f64::NAN);

            let is_near = square.lt(1.0);
            let excess = real.unless(z.is_infinite() | x.eq(0.0), 0.0);
            [
                excess.unless(is_near, SQRT_2 / y.sqrt() - 1.0),
                x.like(1.0),
                rise.unless(is_near, y),
                x.like(-1.0).unless(is_near, 0.0),
            ]
        })
    });
    let (re, im) = (excess.unary(Opcode::Log1p) * share, rise.binary(Opcode::Atan2, run) * 0.5);
    Complex { re: re.copysign(signs.re), im: im.copysign(signs.im) }
}
