//! The modulus, and what is computed from it: the sign and the square roots.

use super::flags::Permissions;
use super::number::{Complex, is_infinite};
use super::scaling::{Scaling, tested_norm};
use super::squares::{exact_square, plus_float, root};
use crate::power::hypot;
use crate::steps::*;

/// `|z| = hypot(x, y)`, by that function's `fast` recipe.
///
/// Worst measured: 1.19 ULP in f32, 1.17 in f64.
pub(super) fn abs(z: Complex) -> Expr {
    if z.re.is_approximate() {
        return z.norm().sqrt();
    }
    let mode = Mode { tier: Tier::Fast, no_infinities: !z.re.may_be_infinite(), ..Mode::PRECISE };
    z.re.overflowing(|| z.re.as_written(|| hypot(z.re, z.im, mode)))
}

/// Keeps 0 / 0 from happening, and changes no divisor that the short formulas promise to serve.
fn above_zero(x: Expr) -> Expr {
    x.at_least(two_to(1 - x.exponent_bias()))
}

/// `z / sqrt(x^2 + y^2)`; a zero is its own sign. Where that sum would overflow or underflow, `z` is
/// first scaled by a power of two, which leaves the quotient unchanged.
///
/// Worst measured, against the larger part: 2.48 ULP in f32 and in f64.
pub(super) fn sign(z: Complex) -> Complex {
    fn short(z: Complex) -> Complex {
        z.over(above_zero(z.norm().sqrt()))
    }
    if z.re.is_approximate() {
        return short(z);
    }
    let [norm, is_extreme] = tested_norm(z);
    z.over(norm.sqrt()).rarely(is_extreme, || short(Scaling::of(z).apply(z)))
}

/// The magnitude of the root's larger part, `sqrt((|z| + |x|) / 2)`, in which nothing cancels.
fn larger_part<'s>(z: Complex<'s>, modulus: Expr<'s>) -> Expr<'s> {
    ((modulus + z.re.abs()) * 0.5).sqrt()
}

/// The root, from its larger part and from `y / (2 * larger)`.
fn arrange<'s>(z: Complex<'s>, [larger, smaller]: [Expr<'s>; 2]) -> Complex<'s> {
    let left = Complex { re: smaller.abs(), im: larger.copysign(z.im) };
    Complex { re: larger, im: smaller }.unless(z.re.lt(0.0), left)
}

/// The principal root, after Kahan, "Branch cuts for complex elementary functions" (1987).
///
/// Let `t = sqrt((|z| + |x|) / 2)` and `s = y / 2t`. The root is `t + is` for `x >= 0`, and otherwise
/// `|s| + i copysign(t, y)`. Only positive terms are added, so nothing cancels. Where `x^2 + y^2` is
/// out of range, `t` is computed from `z 2^n` and multiplied by `2^(-n/2)`.
///
/// Worst measured, in each part: 2.59 ULP in f32, 2.56 in f64.
pub(super) fn sqrt<'s>(z: Complex<'s>) -> Complex<'s> {
    let with_smaller = |larger: Expr<'s>| [larger, z.im / above_zero(larger + larger)];
    if z.re.is_approximate() {
        return arrange(z, with_smaller(larger_part(z, z.norm().sqrt())));
    }
    let [norm, is_extreme] = tested_norm(z);
    let larger = larger_part(z, norm.sqrt());
    let parts = z.re.scope().rare(is_extreme, [larger, z.im / (larger + larger)], || {
        let scaling = Scaling::of(z);
        let scaled = scaling.apply(z);
        let root = larger_part(scaled, scaled.norm().sqrt());
        let larger = root.as_written(|| root * scaling.constant(|n| two_to(-n / 2)));
        if !z.re.may_be_infinite() {
            return with_smaller(larger);
        }
        let [larger, smaller] = with_smaller(larger.unless(z.is_infinite(), f64::INFINITY));
        [larger, smaller.unless(is_infinite(z.im), z.im)]
    });
    arrange(z, parts)
}

/// `1 / sqrt(z) = conj(sqrt(z)) / |z|`, with the root as in [`sqrt`], and one `|z|` for both. At zero it
/// is infinite, with no direction: the imaginary part is NaN.
///
/// In single words the errors of the two roots and the two quotients add up to 5 ULP near the imaginary
/// axis. So `|z|` and `t` are double words, and the parts are `t / |z|` and `y / (2 t |z|)`.
///
/// Worst measured, against the larger part: 1.44 ULP in f32 and in f64.
pub(super) fn rsqrt<'s>(z: Complex<'s>) -> Complex<'s> {
    if z.re.is_approximate() {
        let modulus = z.norm().sqrt();
        let larger = above_zero(larger_part(z, modulus));
        return arrange(z, [larger, z.im / (larger + larger)]).conj().over(modulus);
    }
    let formula = |z: Complex<'s>| {
        let parts = z.re.as_written(|| {
            let modulus = root(exact_square(z.re).plus(exact_square(z.im)));
            let larger = root(plus_float(modulus, z.re.abs()).map(|word| word * 0.5));
            [larger.over(modulus).rounded(), z.im / (larger.times(modulus).rounded() * 2.0)]
        });
        arrange(z, parts).conj()
    };
    let [norm, is_extreme] = tested_norm(z);
    formula(z).rarely(is_extreme, || {
        let scaling = Scaling::of(z);
        let root = formula(scaling.apply(z));
        let result = norm.as_written(|| root.times(scaling.constant(|n| two_to(n / 2))));
        if !z.re.may_be_infinite() {
            return result;
        }
        let zero = norm.like(0.0);
        let result = Complex { re: result.re.unless(z.is_zero(), INF), ..result };
        result.unless(z.is_infinite(), Complex { re: zero, im: -zero.copysign(z.im) })
    })
}
