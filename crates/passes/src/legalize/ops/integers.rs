//! Unsigned comparisons, and sums and products that are too wide for the target.

use estrin_ir::IntPredicate::{self, *};
use estrin_ir::{Expr, Opcode, Type};

use super::{pair, resize, top_bit};
use crate::legalize::known::{is_nonnegative, unsigned_width};
use crate::legalize::legality::Legality;

/// Flipping the top bits turns the unsigned order into the signed one.
pub(super) fn compare_unsigned<'s>(
    predicate: IntPredicate,
    x: Expr<'s>,
    y: Expr<'s>,
) -> Option<Expr<'s>> {
    let signed = match predicate {
        Ult => Slt,
        Ule => Sle,
        Ugt => Sgt,
        Uge => Sge,
        _ => return None,
    };
    if is_nonnegative(x) && is_nonnegative(y) {
        return Some(x.cmpi(signed, y));
    }
    let top = top_bit(x.ty());
    Some((x ^ top).cmpi(signed, y ^ top))
}

pub(super) fn extremum<'s>(opcode: Opcode, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let predicate = match opcode {
        Opcode::MinSI => Slt,
        Opcode::MaxSI => Sgt,
        Opcode::MinUI => Ult,
        _ => Ugt,
    };
    x.cmpi(predicate, y).select(x, y)
}

pub(super) fn add_with_carry<'s>(x: Expr<'s>, y: Expr<'s>) -> [Expr<'s>; 2] {
    let sum = x + y;
    [sum, sum.cmpi(Ult, x)]
}

/// The product of two i64s, from those of their halves that may be nonzero.
pub(super) fn low_product<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    if let Some(factor) = y.as_constant().filter(|factor| factor.bits.is_power_of_two()) {
        return x << factor.bits.ilog2();
    }
    let low = wide(x, y);
    let crossed = [(x, y), (y, x)].into_iter().filter(|&(high, _)| unsigned_width(high) > 32);
    match crossed.map(|(high, low)| wide(high >> 32, low)).reduce(|a, b| a + b) {
        Some(crossed) => low + (crossed << 32),
        None => low,
    }
}

/// The low and the high half of the full product.
pub(super) fn unsigned_product<'s>(x: Expr<'s>, y: Expr<'s>) -> [Expr<'s>; 2] {
    if x.ty() == Type::I32 {
        return [x * y, high_word(wide(resize(x, Type::I64, false), resize(y, Type::I64, false)))];
    }
    // Schoolbook, in base 2^32. A product of digits leaves room for two more digits to be added.
    let (x_high, y_high) = (x >> 32, y >> 32);
    let first = wide(x_high, y) + (wide(x, y) >> 32);
    let second = wide(x, y_high) + (first & u32::MAX);
    [x * y, wide(x_high, y_high) + (first >> 32) + (second >> 32)]
}

pub(super) fn signed_product<'s>(legality: Legality, x: Expr<'s>, y: Expr<'s>) -> [Expr<'s>; 2] {
    let is_short = x.ty() == Type::I32 && !legality.has(Opcode::MulUIExtended, Type::I32);
    if is_short && legality.has(Opcode::MulI, Type::I64) {
        return [x * y, high_word(resize(x, Type::I64, true) * resize(y, Type::I64, true))];
    }
    // Read as unsigned, a negative factor is 2^width too large.
    let [low, high] = pair(Opcode::MulUIExtended, x, y);
    let excess = |factor: Expr<'s>, other| factor.lt(0).select(other, 0);
    [low, high - excess(x, y) - excess(y, x)]
}

fn wide<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    x.binary(Opcode::MulWide, y)
}

fn high_word(x: Expr<'_>) -> Expr<'_> {
    (x >> 32).cast(Opcode::TruncI, Type::I32)
}
