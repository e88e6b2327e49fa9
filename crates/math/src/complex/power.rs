//! Powers.

use estrin_ir::Opcode;

use super::ComplexRange;
use super::arithmetic::{div, mul, scaled_quotient};
use super::exponential::{exp, exp_with_turn, turn};
use super::flags::Permissions;
use super::logarithm::{double_word_log_abs, log};
use super::number::{Complex, is_not_finite};
use super::scaling::size;
use crate::steps::*;

/// Whole exponents up to this are multiplied out.
const MAX_MULTIPLIED: u64 = 100;

/// `z^w = e^(w log z)`. Anything to the power 0 is 1, and 0 to a power with a positive real part is 0.
///
/// An absolute error in `w log z` becomes a relative one in the result. So `log |z|`, which may be
/// large, is a double word, and so is the product. The error then grows with `|w|` alone. A whole `w` is
/// a rare case, which is multiplied out so that `i^2` is exactly -1.
///
/// Worst measured, against the larger part, with the parts of `w` in [-4, 4]: 15.2 ULP in f32, 15.1 in f64.
pub(super) fn pow<'s>(z: Complex<'s>, w: Complex<'s>) -> Complex<'s> {
    // An infinite z has powers that vanish, but whose angle is a NaN.
    let making_nans = |formula: &dyn Fn() -> Complex<'s>| match z.re.may_be_infinite() {
        true => z.re.making_nans(formula),
        false => formula(),
    };
    let with_zeros = |power: Complex<'s>| {
        power.unless(z.is_zero() & w.re.gt(0.0), z.like(0.0)).unless(w.is_zero(), z.like(1.0))
    };
    // The logarithm of zero is infinite.
    if z.re.is_approximate() {
        let ([a, b], [c, d]) = (w.parts(), z.re.overflowing(|| log(z)).parts());
        let usual =
            making_nans(&|| exp(Complex { re: a.mul_add(c, -(b * d)), im: b.mul_add(c, a * d) }));
        let is_special = z.re.overflowing(|| is_not_finite(c));
        return usual.rarely(is_special | w.is_zero(), || with_zeros(usual));
    }
    let log_abs = z.re.overflowing(|| z.re.making_nans(|| double_word_log_abs(z)));
    let angle = z.angle();
    let usual = making_nans(&|| exp_of_product(w, log_abs, angle));
    let is_whole = is_small_whole(w);
    usual.rarely(is_whole | z.is_zero(), || {
        let (power, is_better) = z.re.overflowing(|| {
            z.re.making_nans(|| {
                let (power, is_in_range) = whole_power(z, w.re);
                // Beside an infinite part, the angle's error would swamp the other.
                let is_number = !(power.re.is_nan() | power.im.is_nan());
                (power, is_in_range | (w.re.gt(0.0) & usual.is_infinite() & is_number))
            })
        });
        with_zeros(usual.unless(is_whole & is_better, power))
    })
}

/// `e^(w (log_abs + i angle))`. With `h + l` for the product, that is `e^h (1 + l)`.
fn exp_of_product<'s>(w: Complex<'s>, log_abs: DoubleWord<'s>, angle: Expr<'s>) -> Complex<'s> {
    let [re, im] = angle.as_written(|| {
        let re = log_abs.times_float(w.re).plus(-angle.two_product(w.im));
        [re, log_abs.times_float(w.im).plus(angle.two_product(w.re))]
    });
    // A larger low word goes with a result that has no digits left, and a NaN with a special value.
    let low = Complex::from([re.lo, im.lo]).map(|lo| lo.abs().lt(two_to(-6)).select(lo, 0.0));
    let turn = turn(im.hi);
    let change = turn * low;
    let corrected = angle.as_written(|| turn + change);
    // Adding a zero could change the sign of another.
    let corrected = Complex { im: corrected.im.unless(change.im.eq(0.0), turn.im), ..corrected };
    exp_with_turn(Complex { re: re.hi, im: im.hi }, corrected)
}

fn is_small_whole(w: Complex) -> Expr {
    w.im.eq(0.0) & w.re.unary(Opcode::Floor).eq(w.re) & w.re.abs().le(MAX_MULTIPLIED as f64)
}

/// `z^n` for a small whole `n`, and whether its products have neither overflowed nor underflowed. They
/// are NumPy's, so that zeros have the same signs: from the lowest bit of `|n|` up, and starting at 1
/// unless `n` is 1, 2 or 3.
fn whole_power<'s>(z: Complex<'s>, n: Expr<'s>) -> (Complex<'s>, Expr<'s>) {
    let bits = n.as_written(|| n.abs().round_from(0).bits);
    let (mut power, mut square) = (z.like(1.0), z);
    for bit in 0..=MAX_MULTIPLIED.ilog2() {
        let product = match bit {
            0 => (power * square).unless(n.gt(0.0) & n.lt(4.0), square),
            1 => (power * square).unless(n.eq(2.0), square),
            _ => power * square,
        };
        power = power.unless((bits & (1 << bit)).ne(0), product);
        square = square * square;
    }
    let least = two_to(n.mantissa_bits() - n.exponent_bias());
    let is_in_range = !size(power).is_outside(least, n.largest());
    (power.unless(n.lt(0.0), scaled_quotient(z.like(1.0), power)), is_in_range)
}

/// `z^n`. For a small constant `n`, `z^2k = (z^k)^2`, `z^(2k+1) = z^2k z` and `z^-n = 1 / z^n`, so the
/// error is that of those products as written. Any other `n` goes to [`pow`].
pub(super) fn powi<'s>(z: Complex<'s>, count: Expr<'s>, range: ComplexRange) -> Complex<'s> {
    let known = count.as_constant().map(|constant| constant.signed());
    match known.filter(|count| count.unsigned_abs() <= MAX_MULTIPLIED) {
        None => pow(z, Complex { re: count.cast(Opcode::SIToFP, z.re.ty()), im: z.re.like(0.0) }),
        Some(0) => z.like(1.0),
        Some(count @ 1..) => multiply_out(z, count, range),
        // The power may overflow where its reciprocal only vanishes.
        Some(count) => z.re.overflowing(|| {
            z.re.making_nans(|| {
                div(z.like(1.0), multiply_out(z, -count, ComplexRange::Full), range)
            })
        }),
    }
}

fn multiply_out(z: Complex, count: i64, range: ComplexRange) -> Complex {
    if count == 1 {
        return z;
    }
    let half = multiply_out(z, count / 2, range);
    let even = mul(half, half, range);
    if count % 2 == 1 { mul(even, z, range) } else { even }
}
