//! The hyperbolic functions. The circular ones are these, turned by a right angle.

use estrin_ir::Opcode;

use super::exponential::{exp_limit, times_huge_exp, turn};
use super::flags::Permissions;
use super::number::{Complex, is_infinite, is_not_finite};
use crate::steps::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parity {
    Odd,
    Even,
}

/// `sinh z = sinh x cos y + i cosh x sin y`, and `sin z = -i sinh(iz)`. Where `e^|x|` overflows,
/// `|sinh x|` and `cosh x` are both `e^|x| / 2`.
///
/// Worst measured for `sin`, in each part: 2.13 ULP in f32, 1.99 in f64.
pub(super) fn sinh(z: Complex) -> Complex {
    sinh_or_cosh(z, Parity::Odd)
}

/// `cosh z = cosh x cos y + i sinh x sin y`, and `cos z = cosh(iz)`. A large `x` is as for [`sinh`].
///
/// Worst measured for `cos`, in each part: 2.23 ULP in f32, 2.04 in f64.
pub(super) fn cosh(z: Complex) -> Complex {
    sinh_or_cosh(z, Parity::Even)
}

/// Whether `|x|` is past `limit`, or the short formula might make a NaN that Annex G does not want.
fn is_special(z: Complex, limit: f64) -> Expr {
    let is_far = z.re.abs().exceeds(limit);
    if z.re.may_be_nan() { is_far | is_not_finite(z.im) } else { is_far }
}

fn sinh_or_cosh<'s>(z: Complex<'s>, parity: Parity) -> Complex<'s> {
    let ([x, y], turn) = (z.parts(), turn(z.im));
    // The part that `sinh x` is a factor of, and the other; or the way back.
    let odd_first = |[a, b]: [Expr<'s>; 2]| if parity == Parity::Odd { [a, b] } else { [b, a] };
    let [odd, even] = odd_first(turn.parts());
    let usual =
        Complex::from(odd_first([odd * x.unary(Opcode::Sinh), even * x.unary(Opcode::Cosh)]));
    if x.is_approximate() {
        return usual;
    }
    usual.rarely(is_special(z, exp_limit(x)), || {
        let signed = odd_first([odd.unless(x.lt(0.0), -odd), even]).into();
        let huge = times_huge_exp(signed, x.abs(), 0.5);
        let result = usual.unless(x.abs().gt(exp_limit(x)), huge);
        if !x.may_be_nan() {
            return result;
        }
        // A factor of zero outweighs a NaN, and so does an infinite one in the real part.
        let has_no_angle = is_not_finite(y);
        let [odd, even] = odd_first(result.parts());
        let [mut re, im] = odd_first([odd.unless(has_no_angle & x.eq(0.0), x), even]);
        if x.may_be_infinite() {
            let infinity = if parity == Parity::Odd { x } else { x.abs() };
            re = re.unless(has_no_angle & is_infinite(x), infinity);
        }
        Complex { re, im: im.unless(x.is_nan() & y.eq(0.0), y) }
    })
}

/// `tanh z = (2 sinh 2x + 4i cos y sin y) / (4 sinh^2 x + 4 cos^2 y)`, and `tan z = -i tanh(iz)`.
///
/// The usual denominator, `cosh 2x + cos 2y`, cancels beside a pole; this one is a sum of squares. For
/// a large `|x|` the result is `±1 + 4i cos y sin y e^(-2|x|)`.
///
/// Worst measured for either, in each part: 5.56 ULP in f32, 5.53 in f64.
pub(super) fn tanh(z: Complex) -> Complex {
    let ([x, y], [cos, sin]) = (z.parts(), turn(z.im).parts());
    // Up to here `e^2|x|` and its reciprocal are normal. Long before, the real part is ±1.
    let limit = x.by_type(43.0, 354.0);
    let size = if x.is_approximate() { x.abs().at_most(limit) } else { x.abs() };
    let [double_sinh, sinh_squared] = sinh_terms(size);
    let twist = cos * 4.0 * sin;
    let numerator = Complex { re: double_sinh.copysign(x), im: twist };
    let usual = numerator.over((cos * 4.0).mul_add(cos, sinh_squared));
    if x.is_approximate() {
        return usual;
    }
    usual.rarely(is_special(z, limit), || {
        let decay = (size.at_most(exp_limit(x)) * -2.0).unary(Opcode::Exp);
        let im = x.as_written(|| twist * decay);
        let far = Complex { re: x.like(1.0).copysign(x), im };
        let has_no_angle = is_not_finite(y);
        let mut result = far;
        if x.may_be_nan() {
            let undefined = Complex {
                re: x.like(f64::NAN).unless(x.eq(0.0), x),
                im: x.like(f64::NAN).unless(y.eq(0.0), y),
            };
            result = far.unless(has_no_angle | x.is_nan(), undefined);
        }
        if x.may_be_infinite() {
            let im = x.like(0.0).copysign(y);
            result = result.unless(has_no_angle & is_infinite(x), Complex { im, ..far });
        }
        result
    })
}

/// `2 sinh 2x = E + R` and `4 sinh^2 x = E R`, where `E = e^2x - 1`, `R = E / (E + 1)` and `x >= 0`.
fn sinh_terms(x: Expr) -> [Expr; 2] {
    let excess = (x + x).unary(Opcode::Expm1);
    let ratio = excess / (excess + 1.0);
    let (sum, product) = (excess + ratio, excess * ratio);
    if x.is_approximate() {
        return [sum, product];
    }
    // As `E R = E - R`, each can also be had in the way that passes on less of the ratio's error.
    let is_small = excess.lt(1.0);
    [sum.unless(is_small, excess + excess - product), (excess - ratio).unless(is_small, product)]
}
