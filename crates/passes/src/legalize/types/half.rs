//! Promotion: `f16` and `bf16` as the `f32` of the same value.
//!
//! An f32 has more than twice their digits plus two, so rounding its sum, product, quotient or root
//! once more gives the correctly rounded one (Figueroa, 1995). All else is rounded just once.

use estrin_ir::{Expr, Flags, Imm, Opcode, Scalar, Type, two_to};

use super::Old;
use crate::legalize::known::{operand_of, signed_width, unsigned_width};
use crate::legalize::legality::Legality;
use crate::legalize::ops::{binade, fit_f64, format, larger, smaller, sum_to_odd};

pub(super) fn convert<'s>(legality: Legality, old: &Old<'s>) -> Expr<'s> {
    use Opcode::*;
    let (from, to) = (old.operand, old.result);
    match (old.opcode, old.imm, &old.pieces[..]) {
        (Const, Imm::Bits(bits), _) => {
            old.scope.constant(Type::F32, Scalar::new(to, bits).to_f64().unwrap_or_default())
        }
        (Bitcast, _, &[x]) => {
            let bits = if from.is_float() { to_bits(x, from) } else { x };
            if to.is_float() { from_bits(bits, to) } else { bits }
        }
        (ExtF, _, &[x]) if to == Type::F32 => x,
        (ExtF, _, &[x]) => x.cast(ExtF, to),
        (TruncF, _, &[x]) => round(legality, x, to),
        (IsNormal, _, &[x]) => {
            let magnitude = x.abs();
            magnitude.ge(two_to(1 - format(from).bias())) & magnitude.lt(f64::INFINITY)
        }
        (Fma, _, &[x, y, z]) => {
            let [x, y, z] = [x, y, z].map(|operand| operand.cast(ExtF, Type::F64));
            // With f16's few exponents, a sum that f64 cannot hold is nowhere near a tie.
            round(legality, if to == Type::F16 { x * y + z } else { sum_to_odd(x * y, z) }, to)
        }
        (AddF | SubF | MulF | DivF | Sqrt, ..) => round(legality, in_f32(old), to),
        _ => in_f32(old),
    }
}

fn in_f32<'s>(old: &Old<'s>) -> Expr<'s> {
    let operands: Vec<_> = old.pieces.iter().map(|piece| piece.value()).collect();
    let op = || old.scope.build(|builder| builder.op_with(old.opcode, old.imm, &operands));
    old.scope.expr(old.scope.with_flags(old.flags - Flags::INEXACT, op))
}

/// The value whose bits are the low 16 of `bits`.
pub(super) fn from_bits(bits: Expr<'_>, ty: Type) -> Expr<'_> {
    match ty {
        Type::BF16 => (bits << 16).from_bits(),
        _ if unsigned_width(bits) <= 16 => bits.cast(Opcode::FromHalf, Type::F32),
        _ => (bits & 0xffff).cast(Opcode::FromHalf, Type::F32),
    }
}

/// The bits of a value of type `ty`, extended with zeros.
pub(super) fn to_bits(x: Expr<'_>, ty: Type) -> Expr<'_> {
    match ty {
        Type::BF16 => x.to_bits() >> 16,
        _ => operand_of(Opcode::FromHalf, x).unwrap_or_else(|| x.cast(Opcode::ToHalf, Type::I32)),
    }
}

pub(super) fn from_integer<'s>(
    legality: Legality,
    opcode: Opcode,
    n: Expr<'s>,
    to: Type,
) -> Expr<'s> {
    let signed = opcode == Opcode::SIToFP;
    let width = if signed { signed_width(n) } else { unsigned_width(n) };
    // What an f32 cannot hold overflows an f16 anyway.
    let wide = match to {
        Type::BF16 if width > 24 => fit_f64(n, signed).cast(opcode, Type::F64),
        _ => n.cast(opcode, Type::F32),
    };
    round(legality, wide, to)
}

/// An f32 or f64 rounded to the nearest value of type `to`.
fn round<'s>(legality: Legality, x: Expr<'s>, to: Type) -> Expr<'s> {
    match (x.ty(), to) {
        (Type::F64, _) => round_by_adding(x, to).cast(Opcode::TruncF, Type::F32),
        (_, Type::BF16) => {
            let bits = x.to_bits();
            let rounded = (bits + 0x7fff + ((bits >> 16) & 1)) & !0xffff;
            rounded.from_bits().unless(x.ne(x), f64::NAN)
        }
        _ if legality.converts(Opcode::ToHalf, Type::F32, Type::I32) => {
            from_bits(x.cast(Opcode::ToHalf, Type::I32), to)
        }
        _ => round_by_adding(x, to),
    }
}

/// Adds and subtracts the power of two whose last place is the last place of the result.
fn round_by_adding(x: Expr<'_>, to: Type) -> Expr<'_> {
    let (wide, narrow) = (format(x.ty()), format(to));
    let overflow = two_to(narrow.bias() + 1);
    let magnitude = x.abs();
    let binade = smaller(larger(binade(x), two_to(1 - narrow.bias())), overflow);
    let shifter = binade * two_to((wide.mantissa_bits() - narrow.mantissa_bits()) as i32);
    let rounded = (magnitude + shifter) - shifter;
    rounded.unless(rounded.ge(overflow), f64::INFINITY).copysign(x)
}
