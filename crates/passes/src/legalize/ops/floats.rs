//! Roundings, signs, comparisons, minima and maxima.

use estrin_ir::{Expr, Flags, FloatPredicate, Opcode, Scalar, Type, two_to};

use super::{format, larger, smaller, top_bit};

/// A sum with the first power of two that has no fraction drops the fraction.
pub(super) fn round_even(x: Expr<'_>) -> Expr<'_> {
    let magnitude = x.abs();
    let whole = x.like(two_to(format(x.ty()).mantissa_bits() as i32));
    let shifter = magnitude.lt(whole).select(whole, 0.0);
    ((magnitude + shifter) - shifter).copysign(x)
}

pub(super) fn floor(x: Expr<'_>) -> Expr<'_> {
    let nearest = x.unary(Opcode::RoundEven);
    nearest - nearest.gt(x).select(x.like(1.0), 0.0)
}

/// Adding a whole half would carry the float just below 1/2 up to 1.
pub(super) fn round(x: Expr<'_>) -> Expr<'_> {
    let almost_half = 0.5 - two_to(-2 - format(x.ty()).mantissa_bits() as i32);
    (x + x.like(almost_half).copysign(x)).unary(Opcode::Trunc)
}

pub(super) fn copysign<'s>(magnitude: Expr<'s>, sign: Expr<'s>) -> Expr<'s> {
    let top = top_bit(sign.ty());
    match sign.as_constant() {
        Some(sign) if sign.bits & top == 0 => magnitude.abs(),
        Some(_) => -magnitude.abs(),
        None => {
            ((magnitude.to_bits() & !top) | (sign.to_bits() & top)).cast(Opcode::Bitcast, sign.ty())
        }
    }
}

pub(super) fn compare<'s>(predicate: FloatPredicate, x: Expr<'s>, y: Expr<'s>) -> Option<Expr<'s>> {
    Some(match predicate {
        FloatPredicate::False => x.scope().bits(Type::I1, 0),
        FloatPredicate::True => x.scope().bits(Type::I1, 1),
        FloatPredicate::One => x.lt(y) | x.gt(y),
        FloatPredicate::Ueq => x.eq(y) | x.cmpf(FloatPredicate::Uno, y),
        _ => return None,
    })
}

/// `minimumf` and `maximumf` keep a NaN, and `minnumf` and `maxnumf` drop it. All put -0 below +0.
pub(super) fn extremum<'s>(opcode: Opcode, flags: Flags, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let is_min = matches!(opcode, Opcode::MinimumF | Opcode::MinNumF);
    let keeps_nan = matches!(opcode, Opcode::MinimumF | Opcode::MaximumF);
    let pick = |x: Expr<'s>, y: Expr<'s>| if is_min { smaller(x, y) } else { larger(x, y) };
    let number = |x: Expr| x.as_constant().and_then(Scalar::to_f64).filter(|x| !x.is_nan());
    let (x, y) = if number(x).is_some() { (y, x) } else { (x, y) };

    if let Some(bound) = number(y) {
        // `pick` gives its second operand on a tie, as on a NaN. Only a tie of zeros matters.
        let bound_wins_ties = bound.is_sign_negative() == is_min;
        let (first, second) = if keeps_nan { (y, x) } else { (x, y) };
        if bound != 0.0 || flags.contains(Flags::NSZ) || bound_wins_ties != keeps_nan {
            return pick(first, second);
        }
        if flags.contains(Flags::NNAN) {
            return pick(second, first);
        }
        return (if is_min { first.le(second) } else { first.ge(second) }).select(first, second);
    }
    let may_be_nan = !flags.contains(Flags::NNAN);
    if flags.contains(Flags::NSZ) {
        let if_nan = if keeps_nan { x } else { y };
        return if may_be_nan { pick(x, y).unless(if_nan.ne(if_nan), x) } else { pick(x, y) };
    }
    let (x, y) = match may_be_nan && !keeps_nan {
        true => (x.unless(x.ne(x), y), y.unless(y.ne(y), x)),
        false => (x, y),
    };
    // The two orders differ only on zeros and NaNs. Merged bits give -0, and keep a NaN a NaN.
    let (one_way, other_way) = (pick(x, y).to_bits(), pick(y, x).to_bits());
    let merged = one_way | other_way;
    let bits = if is_min { merged } else { merged ^ ((one_way ^ other_way) & top_bit(x.ty())) };
    bits.cast(Opcode::Bitcast, x.ty())
}
