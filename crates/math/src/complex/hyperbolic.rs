//! The hyperbolic functions. The circular ones are these, turned by a right angle.

use estrin_ir::Opcode;

use super::exponential::{exp_limit, times_huge_exp, turn};
use super::flags::Permissions;
use super::number::{Complex, is_infinite, is_nan, is_not_finite};
use crate::steps::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parity {
    Odd,
    Even,
}

/// `sinh x cos y + i cosh x sin y`.
pub(super) fn sinh(z: Complex) -> Complex {
    sinh_or_cosh(z, Parity::Odd)
}

/// `cosh x cos y + i sinh x sin y`.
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
        Complex { re, im: im.unless(is_nan(x) & y.eq(0.0), y) }
    })
}

/// With `E = e^2|x| - 1`, this is `(±E (E + 2) + 4i (E + 1) cos y sin y) / (E^2 + 4 (E + 1) cos^2 y)`.
/// No term is negative, so nothing cancels, even beside a pole.
pub(super) fn tanh(z: Complex) -> Complex {
    let ([x, y], [cos, sin]) = (z.parts(), turn(z.im).parts());
    // E^2 is finite up to here, and long before it the real part is ±1.
    let limit = x.by_type(21.0, 176.0);
    let size = if x.is_approximate() { x.abs().at_most(limit) } else { x.abs() };
    let excess = (size + size).unary(Opcode::Expm1);
    let weight = excess.mul_add(4.0, 4.0) * cos;
    let numerator = Complex { re: (excess * (excess + 2.0)).copysign(x), im: weight * sin };
    let usual = numerator.over(excess.mul_add(excess, weight * cos));
    if x.is_approximate() {
        return usual;
    }
    usual.rarely(is_special(z, limit), || {
        let decay = (size.at_most(exp_limit(x)) * -2.0).unary(Opcode::Exp);
        let im = x.as_written(|| cos * sin * 4.0 * decay);
        let far = Complex { re: x.like(1.0).copysign(x), im };
        let has_no_angle = is_not_finite(y);
        let mut result = far;
        if x.may_be_nan() {
            let undefined = Complex {
                re: x.like(f64::NAN).unless(x.eq(0.0), x),
                im: x.like(f64::NAN).unless(y.eq(0.0), y),
            };
            result = far.unless(has_no_angle | is_nan(x), undefined);
        }
        if x.may_be_infinite() {
            let im = x.like(0.0).copysign(y);
            result = result.unless(has_no_angle & is_infinite(x), Complex { im, ..far });
        }
        result
    })
}
