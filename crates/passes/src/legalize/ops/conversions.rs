//! Conversions of unsigned and 64-bit integers, and narrowing in a given rounding mode.
//!
//! Several rest on one fact: from 2^52 to 2^53 the low bits of an f64 are an integer's.

use estrin_ir::{Expr, IntPredicate, Opcode, Type, two_to};

use super::{resize, top_bit};
use crate::legalize::known::{is_nonnegative, signed_width, unsigned_width};
use crate::legalize::legality::Legality;

/// An i64 as a float.
pub(super) fn from_integer(n: Expr<'_>, signed: bool, to: Type) -> Expr<'_> {
    if signed && signed_width(n) <= 32 {
        return n.cast(Opcode::TruncI, Type::I32).cast(Opcode::SIToFP, to);
    }
    if to == Type::F32 {
        return from_integer(fit_f64(n, signed), signed, Type::F64).cast(Opcode::TruncF, to);
    }
    if unsigned_width(n) <= 52 {
        return (n | two_to(52).to_bits()).from_bits() - two_to(52);
    }
    // Each half is the low word of a float, a signed upper half with an offset. Only the sum rounds.
    let high_offset = two_to(84) + if signed { two_to(63) } else { 0.0 };
    let high = ((n >> 32) ^ high_offset.to_bits()).from_bits();
    let low = ((n & u32::MAX) | two_to(52).to_bits()).from_bits();
    (high - (high_offset + two_to(52))) + low
}

/// An integer that an f64 holds exactly, and that rounds as `n` does to any narrower format.
pub(in crate::legalize) fn fit_f64(n: Expr<'_>, signed: bool) -> Expr<'_> {
    if (if signed { signed_width(n) } else { unsigned_width(n) }) <= 53 {
        return n;
    }
    // The 11 low bits are replaced by whether any was set.
    let sticky = (n | ((n & 0x7ff) + 0x7ff)) & !0x7ff;
    let beyond = if signed { (n + (1i64 << 53)) >> 54 } else { n >> 53 };
    beyond.eq(0).select(n, sticky)
}

pub(super) fn from_unsigned<'s>(legality: Legality, n: Expr<'s>, to: Type) -> Expr<'s> {
    let signed = |n: Expr<'s>| n.cast(Opcode::SIToFP, to);
    let has_i64 = legality.converts(Opcode::SIToFP, Type::I64, to);
    match (n.ty(), to) {
        _ if is_nonnegative(n) => signed(n),
        (Type::I64, _) => from_integer(n, false, to),
        _ if has_i64 => signed(resize(n, Type::I64, false)),
        (_, Type::F64) => signed(n ^ top_bit(Type::I32)) + two_to(31),
        _ => signed(n >> 16) * two_to(16) + signed(n & 0xffff),
    }
}

/// A float as an i64, signed or not.
pub(super) fn to_i64(x: Expr<'_>) -> Expr<'_> {
    const HIGH: f64 = 1.5 * two_to(84);
    const LOW: f64 = 1.5 * two_to(52);
    let whole = x.unary(Opcode::Trunc);
    let whole = if x.ty() == Type::F64 { whole } else { whole.cast(Opcode::ExtF, Type::F64) };
    // The nearest multiple of 2^32, and the exact rest, which may be negative.
    let high = whole + HIGH;
    let low = (whole - (high - HIGH)) + LOW;
    (high.to_bits() << 32) + (low.to_bits() - LOW.to_bits())
}

pub(super) fn to_unsigned<'s>(legality: Legality, x: Expr<'s>, to: Type) -> Expr<'s> {
    match (to, legality.converts(Opcode::FPToSI, x.ty(), Type::I64)) {
        (Type::I32, true) => x.cast(Opcode::FPToSI, Type::I64).cast(Opcode::TruncI, to),
        (Type::I64, false) => to_i64(x),
        _ => {
            let half_range = x.like(top_bit(to) as f64);
            let is_large = x.ge(half_range);
            let low_bits = (x - is_large.select(half_range, 0.0)).cast(Opcode::FPToSI, to);
            low_bits ^ is_large.select(low_bits.like(top_bit(to)), 0)
        }
    }
}

/// Rounds to nearest, then steps to the neighbour if that went the wrong way.
pub(super) fn narrow_in_mode(x: Expr<'_>, to: Type, mode: u32) -> Expr<'_> {
    const DOWNWARD: u32 = 1;
    const UPWARD: u32 = 2;
    const TOWARD_ZERO: u32 = 3;
    const TO_NEAREST_AWAY: u32 = 4;
    let nearest = x.cast(Opcode::TruncF, to);
    if !(DOWNWARD..=TO_NEAREST_AWAY).contains(&mode) {
        return nearest;
    }
    let bits = nearest.to_bits();
    let (exact, rounded) = (x.abs(), nearest.cast(Opcode::ExtF, x.ty()).abs());
    let inward = || bits.unless(rounded.gt(exact), bits - 1);
    let outward = || bits.unless(rounded.lt(exact), bits + 1);
    let bits = match mode {
        DOWNWARD => bits.cmpi(IntPredicate::Slt, 0).select(outward(), inward()),
        UPWARD => bits.cmpi(IntPredicate::Slt, 0).select(inward(), outward()),
        TOWARD_ZERO => inward(),
        _ => {
            let next = (bits + 1).cast(Opcode::Bitcast, to).cast(Opcode::ExtF, x.ty()).abs();
            bits.unless((exact - rounded).eq(next - exact), bits + 1)
        }
    };
    bits.cast(Opcode::Bitcast, to)
}
