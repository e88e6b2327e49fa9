//! The remainder of floats, by long division. It is always exact.
//!
//! With `q = floor(n / d)`, the remainder `n - q d` is a multiple of the last place of `d` and is
//! smaller than `d`, so a float holds it. One FMA therefore computes it without error, as long as `q` is
//! small enough to be exact. A larger quotient is taken some digits at a time, in a loop in cold code.

use estrin_ir::{Expr, FloatPredicate, Opcode, Type, two_to};

use super::fma::normalize;
use super::{binade, format, larger, top_bit};
use crate::legalize::legality::Legality;

/// One step of long division does it, unless the quotient is huge.
pub(super) fn remainder<'s>(legality: Legality, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    if !legality.rounds_quotients {
        return in_integers(x, y);
    }
    let has_fma = legality.has(Opcode::Fma, x.ty());
    if x.ty() == Type::F32 && !has_fma {
        return in_f64(x, y, |x, y| x.binary(Opcode::RemF, y));
    }
    let (n, d) = (x.abs(), y.abs());
    let limit = two_to(digits_per_step(has_fma, x.ty()));
    let is_hard = (n / d).cmpf(FloatPredicate::Uge, limit) | d.eq(f64::INFINITY);
    let long = |n, d| long_division(legality.has(Opcode::Fma, Type::F64), n, d);
    let slow_path = || if x.ty() == Type::F32 { in_f64(n, d, long) } else { long(n, d) };
    step(has_fma, n, d).rarely(is_hard, slow_path).copysign(x)
}

fn in_f64<'s>(
    x: Expr<'s>,
    y: Expr<'s>,
    exact: impl FnOnce(Expr<'s>, Expr<'s>) -> Expr<'s>,
) -> Expr<'s> {
    let [x, y] = [x, y].map(|operand| operand.cast(Opcode::ExtF, Type::F64));
    exact(x, y).cast(Opcode::TruncF, Type::F32)
}

/// How many bits a quotient may have in [`step`].
fn digits_per_step(has_fma: bool, ty: Type) -> i32 {
    if has_fma { format(ty).mantissa_bits() as i32 } else { 26 }
}

/// `n` modulo `d`, both positive. Correct rounding is monotonic and keeps whole numbers, so the
/// floor of the quotient may be one too large, but never too small.
fn step<'s>(has_fma: bool, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let quotient = (n / d).unary(Opcode::Floor);
    let rest = if has_fma {
        (-quotient).fma(d, n)
    } else {
        // Neither half of `d` has more than 27 digits, so both products are exact.
        let high = (d.to_bits() & (u64::MAX << 27)).from_bits();
        (n - quotient * high) - quotient * (d - high)
    };
    rest + rest.lt(0.0).select(d, 0.0)
}

/// Reduces by multiples of `d` that shrink with the remainder. It ends for any operands.
fn long_division<'s>(has_fma: bool, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let is_defined = n.lt(f64::INFINITY) & d.gt(0.0);
    let d = is_defined.select(d, 1.0);
    let (significand, _) = normalize(d);
    let below = two_to(1 - digits_per_step(has_fma, Type::F64));
    let [rest] = n.scope().repeat(
        [is_defined.select(n, 0.0)],
        |[rest]| rest.ge(d),
        |[rest]| [step(has_fma, rest, larger(binade(rest) * below * significand, d))],
    );
    is_defined.select(rest, f64::NAN)
}

/// Long division of the significands, for a target whose float quotients cannot be trusted.
///
/// With `x = m 2^(e+k)` and `y = d 2^e`, the result is `(m 2^k mod d) 2^e`. Each step multiplies by as
/// much of `2^k` as the word has room for, and reduces modulo `d`.
fn in_integers<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let (digits, sign) = (format(x.ty()).mantissa_bits(), top_bit(x.ty()));
    let (room, infinity) = (x.ty().bits() - 1 - digits, sign - (1 << digits));
    let [n, d] = [x, y].map(|operand| operand.to_bits() & !sign);
    // The exponent is 0 for subnormals and for the least normal binade, which have the same spacing.
    let [(n_significand, n_exponent), (d_significand, d_exponent)] = [n, d].map(|bits| {
        let exponent = (bits >> digits).binary(Opcode::MaxSI, 1) - 1;
        (bits - (exponent << digits), exponent)
    });
    let is_defined = n.lt(infinity) & d.gt(0) & d.le(infinity);
    let step = |[rest, gap]: [Expr<'s>; 2]| {
        let shift = gap.binary(Opcode::MinSI, room);
        [(rest << shift).binary(Opcode::RemUI, d_significand), gap - shift]
    };
    let gap = (is_defined & n.ge(d)).select(n_exponent - d_exponent, 0);
    let [rest, _] = gap.scope().repeat(step([n_significand, gap]), |[_, gap]| gap.gt(0), step);

    // Once normalized, the leading bit carries into the exponent field.
    let shift = (rest.unary(Opcode::Ctlz) - room).binary(Opcode::MinSI, d_exponent);
    let magnitude = ((rest << shift) + ((d_exponent - shift) << digits)).unless(rest.eq(0), 0);
    let bits = magnitude.unless(n.lt(d), n) | (x.to_bits() & sign);
    is_defined.select(bits.from_bits(), f64::NAN)
}
