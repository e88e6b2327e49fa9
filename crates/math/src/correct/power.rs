//! `|x|^y = 2^(y log2 |x|)`. The product magnifies the logarithm's error up to 104 times, so both
//! stages take finer polynomials than other functions do.

use estrin_ir::Scalar;

use super::constants::*;
use super::exponential::{Power, SATURATED};
use super::logarithmic::binary_logarithm;
use super::{Real, Stage};
use crate::steps::*;

/// Up to here, an estimate of a whole constant power is quicker by products.
const GREATEST_EXPONENT: f64 = 256.0;

pub(super) fn pow<'s>(arguments: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let (x, y) = (arguments[0], arguments[1]);
    let is_small = |n: &f64| n.fract() == 0.0 && (1.0..=GREATEST_EXPONENT).contains(&n.abs());
    let whole = y.as_constant().and_then(Scalar::to_f64).filter(is_small);
    if let (Some(n), Stage::Estimate) = (whole, stage) {
        return by_squaring(stage.real(x), n as i32);
    }

    let t = binary_logarithm(x.abs(), stage, &FINEST_LOGARITHM) * y;
    let size = Power::new(t.clamped(-SATURATED, SATURATED), [1.0, 0.0], &FINEST_POWER).value();
    let signed = |size: Real<'s>| {
        let is_odd = is_whole(y) & !is_whole(y * 0.5);
        size.unless(x.to_bits().lt(0) & is_odd, -size)
    };
    if size.is_refined() {
        let exact = exact_power(stage.real(x.abs()).hi, stage.real(y).hi);
        return signed(size.unless(exact.eq(exact), exact));
    }
    // The product is a NaN unless `y` is finite, so one test serves both arguments.
    let is_irregular = y.mul_add(0.0, x).is_outside(f32::from_bits(1).into(), x.largest());
    size.rarely(is_irregular, || {
        let is_one = y.eq(0.0) | x.eq(1.0) | x.eq(-1.0) & y.abs().eq(INF);
        let is_invalid = x.lt(0.0) & x.gt(-INF) & !is_whole(y);
        signed(size).unless(is_invalid, f64::NAN).unless(is_one, 1.0).hi
    })
}

/// It errs by at most `|n|` roundings. If a product leaves the range of f64, the result is far beyond f32's.
fn by_squaring(x: Real, n: i32) -> Real {
    let count = n.unsigned_abs();
    let step = |power, bit| if count >> bit & 1 == 0 { power * power } else { x * power * power };
    let power = (0..count.ilog2()).rev().fold(x, step);
    if n < 0 { x.like(1.0) / power } else { power }
}

/// `a^y` if that has at most 26 bits, and so might be a midpoint, and otherwise a NaN. It may be a NaN
/// too if `a` is a power of two, whose logarithm and whole powers are exact anyway.
///
/// Any other `a` has an odd factor of 3 or more. So `y` must be positive and below 16, as 3^16 > 2^25.
/// If `y` has the denominator 2^k, that factor must be a 2^k-th power, so k <= 3. The result is then a
/// product of some of `a^(1/8)`, `a^(1/4)`, and so on up to `a^8`, one for each binary digit of `y`.
fn exact_power<'s>(a: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    // A product of two short numbers is exact. Whatever is not short becomes a NaN, and stays one.
    let if_short = |it: Expr<'s>| it.unless(it.leading_bits(26).ne(it), f64::NAN);
    let root = |square: Expr<'s>| {
        let root = square.sqrt().leading_bits(26);
        root.unless((root * root).ne(square), f64::NAN)
    };
    let mut factors = [a; 7];
    for step in 1..=3 {
        factors[3 - step] = root(factors[4 - step]);
        factors[3 + step] = if_short(factors[2 + step] * factors[2 + step]);
    }
    let eighths = y.round_to(1.0 / 8.0);
    let is_candidate = eighths.value.eq(y) & y.gt(0.0) & y.lt(16.0);
    let start = is_candidate.select(y.like(1.0), f64::NAN);
    (0..).zip(factors).fold(start, |power, (digit, factor): (u32, _)| {
        power.unless((eighths.bits << (63 - digit)).lt(0), if_short(power * factor))
    })
}
