//! A multiply-add that rounds once, without the instruction.
//!
//! The method is Boldo and Melquiond's, "Emulation of FMA and correctly rounded sums: proved
//! algorithms using rounding to odd", 2008. Rounding to odd keeps in the last bit whether anything
//! was lost, so a later rounding to at least two fewer digits is as if it were the only one.

use estrin_ir::{Expr, FloatPredicate, Opcode, Type, two_to};

/// For f32 and narrower types, whose products an f64 holds.
pub(super) fn fma_in_f64<'s>(x: Expr<'s>, y: Expr<'s>, z: Expr<'s>) -> Expr<'s> {
    let ty = x.ty();
    let [x, y, z] = [x, y, z].map(|operand| operand.cast(Opcode::ExtF, Type::F64));
    sum_to_odd(x * y, z).cast(Opcode::TruncF, ty)
}

pub(super) fn fma_f64<'s>(x: Expr<'s>, y: Expr<'s>, z: Expr<'s>) -> Expr<'s> {
    let (high, low) = terms(x, y, z);
    // Adding a low term of +0 would lose the sign of -0.
    let sum = high - (0.0 - low);
    // An overflow at any step reaches the sum. A tiny product has an error that f64 cannot hold.
    let underflows = (x * y).abs().lt(two_to(-900)) & x.ne(0.0) & y.ne(0.0);
    let overflows = sum.abs().cmpf(FloatPredicate::Uge, f64::INFINITY);
    sum.rarely(underflows | overflows, || at_any_scale(x, y, z))
}

/// Two terms whose sum rounds as `x * y + z` does, barring overflow and underflow.
fn terms<'s>(x: Expr<'s>, y: Expr<'s>, z: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
    let (product, product_error) = two_product(x, y);
    let (sum, sum_error) = two_sum(z, product);
    (sum, sum_to_odd(sum_error, product_error))
}

/// Works on the significands, and applies the product's exponent last.
fn at_any_scale<'s>(x: Expr<'s>, y: Expr<'s>, z: Expr<'s>) -> Expr<'s> {
    let clamp = |n: Expr<'s>, low, high| n.binary(Opcode::MaxSI, low).binary(Opcode::MinSI, high);
    let power = |n: Expr<'s>| ((n + 1023) << 52).from_bits();
    let [(x_digits, x_exponent), (y_digits, y_exponent), (z_digits, z_exponent)] =
        [x, y, z].map(normalize);
    let exponent = x_exponent + y_exponent;
    // An addend far below the product only breaks ties, wherever it lies.
    let lead = z_exponent - exponent;
    let addend = (z_digits * power(clamp(lead, -200, 60))).unless(z.eq(0.0), 0.0);
    let (high, low) = terms(x_digits, y_digits, addend);
    let (sum, error) = two_sum(high, low);

    // A subnormal result is rounded where it will be stored, by adding the least normal number.
    let least_normal = power(clamp(exponent.like(-1022) - exponent, -1022, 200));
    let shifter = sum.abs().lt(least_normal).select(least_normal.copysign(sum), 0.0);
    let (shifted, shift_error) = two_sum(shifter, sum);
    let rounded = ((shifted + sum_to_odd(shift_error, error)) - shifter).copysign(sum);
    let exponent = clamp(exponent, -1300, 1300);
    let half = exponent.shr_signed(1);
    let result = rounded * power(half) * power(exponent - half);

    let addend_prevails = (lead.gt(60) & z.ne(0.0)) | !z.unary(Opcode::IsFinite);
    let is_ordinary = |x: Expr<'s>| x.unary(Opcode::IsFinite) & x.ne(0.0);
    (is_ordinary(x) & is_ordinary(y)).select(result.unless(addend_prevails, z), x * y + z)
}

/// A significand in [1, 2) with the sign of `x`, and its exponent, for a finite nonzero `x`.
pub(super) fn normalize(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let is_subnormal = x.abs().lt(f64::MIN_POSITIVE);
    let bits = (x * is_subnormal.select(x.like(two_to(64)), 1.0)).to_bits();
    let significand = (bits & !f64::INFINITY.to_bits()) | 1f64.to_bits();
    let bias = is_subnormal.select(bits.like(1023 + 64), 1023);
    (significand.from_bits(), ((bits >> 52) & 0x7ff) - bias)
}

/// `x + y` if an f64 holds it, and otherwise whichever of its two neighbours is odd.
pub(in crate::legalize) fn sum_to_odd<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let (sum, error) = two_sum(x, y);
    let overshot = (sum.to_bits() ^ error.to_bits()) >> 63;
    let odd = ((sum.to_bits() - overshot) | 1).from_bits();
    error.abs().gt(0.0).select(odd, sum)
}

/// Knuth's: the rounded sum, and its exact error.
fn two_sum<'s>(x: Expr<'s>, y: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
    let sum = x + y;
    let y_share = sum - x;
    (sum, (x - (sum - y_share)) + (y - y_share))
}

/// Dekker's: the rounded product, and its exact error.
fn two_product<'s>(x: Expr<'s>, y: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
    let [(x_high, x_low), (y_high, y_low)] = [x, y].map(|factor| {
        let scaled = factor * (two_to(27) + 1.0);
        let high = scaled - (scaled - factor);
        (high, factor - high)
    });
    let product = x * y;
    (product, (x_high * y_high - product) + x_high * y_low + x_low * y_high + x_low * y_low)
}
