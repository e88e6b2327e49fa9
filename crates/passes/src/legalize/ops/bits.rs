//! Shifts by a variable, and bit counts.

use estrin_ir::{Expr, Opcode, Type};

use super::top_bit;
use crate::legalize::guards::in_range;
use crate::legalize::legality::Legality;

pub(super) fn shift<'s>(opcode: Opcode, x: Expr<'s>, amount: Expr<'s>) -> Expr<'s> {
    match (opcode, amount.as_constant()) {
        (Opcode::ShrSI, Some(amount)) => {
            let sign = top_bit(x.ty()) >> amount.bits;
            ((x >> amount.bits) ^ sign) - sign
        }
        (Opcode::ShrSI, None) => {
            let signs = -(x >> (x.ty().bits() - 1));
            let positive = x ^ signs;
            in_range(x, || positive >> amount) ^ signs
        }
        (Opcode::ShlI, _) if x.ty() == Type::I32 => {
            // The float is -2^amount, because 2^31 would not convert.
            let power = ((amount << 23) + (-1.0f32).to_bits()).from_bits();
            -x * power.cast(Opcode::FPToSI, Type::I32)
        }
        _ => (0..x.ty().bits().ilog2())
            .fold(x, |x, bit| (amount & (1 << bit)).eq(0).select(x, x.binary(opcode, 1 << bit))),
    }
}

/// Sums ever wider fields, side by side in the word.
pub(super) fn count_ones(x: Expr<'_>) -> Expr<'_> {
    let in_each_byte = |byte: u8| x.like(u64::from_ne_bytes([byte; 8]));
    let pairs = x - ((x >> 1) & in_each_byte(0x55));
    let nibbles = (pairs & in_each_byte(0x33)) + ((pairs >> 2) & in_each_byte(0x33));
    let bytes = (nibbles + (nibbles >> 4)) & in_each_byte(0x0f);
    (3..x.ty().bits().ilog2()).fold(bytes, |sums, step| sums + (sums >> (1 << step))) & 0x7f
}

/// Reads the exponent of `x` as a float.
pub(super) fn leading_zeros(x: Expr<'_>) -> Expr<'_> {
    // With a zero after the leading one, rounding cannot reach the next power of two.
    let sparse = x & !(x >> 1);
    if x.ty() == Type::I64 {
        let exponent = sparse.cast(Opcode::UIToFP, Type::F64).to_bits() >> 52;
        return (x.like(1023 + 63) - exponent).unless(x.eq(0), 64);
    }
    // A sign bit makes the count negative, and a zero makes it too large.
    let exponent = sparse.cast(Opcode::SIToFP, Type::F32).to_bits() >> 23;
    (x.like(127 + 31) - exponent).binary(Opcode::MaxSI, 0).binary(Opcode::MinSI, 32)
}

pub(super) fn trailing_zeros<'s>(legality: Legality, x: Expr<'s>) -> Expr<'s> {
    let below_lowest_one = (x - 1) & !x;
    if legality.has(Opcode::Ctpop, x.ty()) {
        below_lowest_one.unary(Opcode::Ctpop)
    } else {
        x.like(x.ty().bits()) - below_lowest_one.unary(Opcode::Ctlz)
    }
}
