//! Promotion: `i8` and `i16` in an `i32`, `index` in an `i64`, and `i1` only in logic.
//!
//! The bits above a narrow integer are garbage, so that sums and products cost nothing more. The
//! ops that would read those bits extend their operands first.

use estrin_ir::{Expr, Flags, Imm, IntPredicate, Ir, Op, Opcode, Scalar, Type};
use smallvec::smallvec;

use super::{Exprs, Old, Representation, Types, half};
use crate::legalize::guards::modulo_width;
use crate::legalize::known::{signed_width, unsigned_width};
use crate::legalize::legality::Legality;
use crate::legalize::ops::resize;

/// Also `f16` and `bf16` in an `f32`; see [`half`].
pub struct Narrow<'a> {
    pub(in crate::legalize) legality: Legality<'a>,
}

impl Representation for Narrow<'_> {
    fn pieces(&self, ty: Type) -> Types {
        smallvec![if ty == Type::I1 { ty } else { widened(ty) }]
    }

    fn changes(&self, ty: Type) -> bool {
        widened(ty) != ty
    }

    fn keeps(&self, ir: &Ir, op: Op) -> bool {
        use Opcode::*;
        let is_wide = |value| !self.changes(ir.ty(value));
        let is_wide_or_truth = |value| is_wide(value) || ir.ty(value) == Type::I1;
        match ir[op].opcode {
            Const | Select | AndI | OrI | XorI | ExtUI | If | While | Rare | Condition | Yield => {
                ir.operands(op).iter().copied().chain(ir.results(op)).all(is_wide_or_truth)
            }
            CmpI | CmpF | IsNan | IsInf | IsFinite | IsNormal | AddUIExtended => {
                ir.operands(op).iter().copied().all(is_wide)
            }
            _ => false,
        }
    }

    fn convert<'s>(&self, old: &Old<'s>) -> Exprs<'s> {
        if old.operand.is_float() || old.result.is_float() {
            return smallvec![self.float_op(old)];
        }
        let (width, from) = (old.operand.bits(), old.operand);
        match (old.opcode, &old.pieces[..]) {
            (Opcode::AddUIExtended | Opcode::MulUIExtended | Opcode::MulSIExtended, &[x, y]) => {
                if from == Type::Index {
                    return crate::legalize::ops::pair(old.opcode, x, y).into_iter().collect();
                }
                let [x, y] = [x, y].map(|x| extend(x, from, old.opcode == Opcode::MulSIExtended));
                match old.opcode {
                    Opcode::AddUIExtended => {
                        let sum = x + y;
                        smallvec![truncate(sum, from), (sum >> width).ne(0)]
                    }
                    _ => {
                        let product = x * y;
                        smallvec![truncate(product, from), truncate(product >> width, from)]
                    }
                }
            }
            _ => smallvec![integer_op(old)],
        }
    }

    fn passed_as(&self, ty: Type) -> Types {
        smallvec![if ty.bits() < 32 { Type::I32 } else { widened(ty) }]
    }

    fn receive<'s>(&self, ty: Type, passed: Expr<'s>) -> Expr<'s> {
        match ty {
            Type::I1 => (passed & 0xff).ne(0),
            Type::F16 | Type::BF16 => half::from_bits(passed, ty),
            _ => passed,
        }
    }

    fn hand_back<'s>(&self, ty: Type, piece: Expr<'s>) -> Expr<'s> {
        match ty {
            Type::I1 | Type::I8 | Type::I16 => extend(piece, ty, ty != Type::I1),
            Type::F16 | Type::BF16 => half::to_bits(piece, ty),
            _ => piece,
        }
    }
}

impl Narrow<'_> {
    fn float_op<'s>(&self, old: &Old<'s>) -> Expr<'s> {
        match old.opcode {
            opcode @ (Opcode::SIToFP | Opcode::UIToFP) => {
                let integer = extend(old.pieces[0], old.operand, opcode == Opcode::SIToFP);
                match old.result {
                    Type::F32 | Type::F64 => integer.cast(opcode, old.result),
                    _ => half::from_integer(self.legality, opcode, integer, old.result),
                }
            }
            Opcode::FPToSI | Opcode::FPToUI => {
                // Every narrow unsigned number is an i32 too.
                let opcode = if old.result.bits() < 32 { Opcode::FPToSI } else { old.opcode };
                truncate(old.pieces[0].cast(opcode, widened(old.result)), old.result)
            }
            _ => half::convert(self.legality, old),
        }
    }
}

fn widened(ty: Type) -> Type {
    match ty {
        Type::I1 | Type::I8 | Type::I16 => Type::I32,
        Type::Index => Type::I64,
        Type::F16 | Type::BF16 => Type::F32,
        _ => ty,
    }
}

fn integer_op<'s>(old: &Old<'s>) -> Expr<'s> {
    use Opcode::*;
    let (opcode, from) = (old.opcode, old.operand);
    let (width, spare) = (from.bits(), widened(from).bits() - from.bits());
    let signed = |x| extend(x, from, true);
    let unsigned = |x| extend(x, from, false);
    let result = match (opcode, old.imm, &old.pieces[..]) {
        (Const, Imm::Bits(bits), _) => old.scope.bits(widened(from), bits),
        (CmpI, Imm::Int(predicate), &[x, y]) => return compare(predicate, x, y, from),
        (AddI | SubI, _, &[x, y]) if from == Type::I1 => return x ^ y,
        (MulI, _, &[x, y]) if from == Type::I1 => return x & y,
        (AddI | SubI | MulI | AndI | OrI | XorI, _, &[x, y]) => x.binary(opcode, y),
        (ShlI | ShrUI | ShrSI, _, &[x, _]) if from == Type::I1 => return x,
        (ShlI, _, &[x, amount]) => x << modulo_width(amount, width),
        (ShrUI, _, &[x, amount]) => unsigned(x) >> modulo_width(amount, width),
        (ShrSI, _, &[x, amount]) => signed(x).shr_signed(modulo_width(amount, width)),
        (DivUI | RemUI | CeilDivUI | MaxUI | MinUI, _, &[x, y]) => {
            unsigned(x).binary(opcode, unsigned(y))
        }
        (_, _, &[x, y]) => signed(x).binary(opcode, signed(y)),
        (AbsI, _, &[x]) => signed(x).abs(),
        (Ctpop, _, &[x]) => unsigned(x).unary(Ctpop),
        (Ctlz, _, &[x]) => unsigned(x).unary(Ctlz) - spare,
        (Cttz, _, &[x]) if spare > 0 => (unsigned(x) | 1 << width).unary(Cttz),
        (Cttz, _, &[x]) => x.unary(Cttz),
        (Bitcast, _, &[x]) => return x,
        (ExtSI | ExtUI | TruncI | IndexCast | IndexCastUI, _, &[x]) => {
            let is_signed = matches!(opcode, ExtSI | IndexCast);
            let x = if old.result.bits() > width { extend(x, from, is_signed) } else { x };
            resize(x, widened(old.result), is_signed)
        }
        _ => unreachable!("{opcode:?} is no integer op"),
    };
    truncate(result, old.result)
}

fn compare<'s>(predicate: IntPredicate, x: Expr<'s>, y: Expr<'s>, ty: Type) -> Expr<'s> {
    use IntPredicate::*;
    if ty != Type::I1 {
        let is_signed = matches!(predicate, Slt | Sle | Sgt | Sge);
        return extend(x, ty, is_signed).cmpi(predicate, extend(y, ty, is_signed));
    }
    // True is 1 when unsigned, and -1 when signed.
    match predicate {
        Eq => !(x ^ y),
        Ne => x ^ y,
        Ult | Sgt => !x & y,
        Ule | Sge => !x | y,
        Ugt | Slt => x & !y,
        Uge | Sle => x | !y,
    }
}

/// The number that `piece` holds, with no garbage above it.
fn extend(piece: Expr<'_>, ty: Type, signed: bool) -> Expr<'_> {
    let (width, scope) = (ty.bits(), piece.scope());
    if width >= 32 {
        return piece;
    }
    if let Some(constant) = piece.as_constant().map(|held| Scalar::new(ty, held.bits)) {
        return scope
            .bits(Type::I32, if signed { constant.signed() as u64 } else { constant.bits });
    }
    debug_assert_eq!(scope.flags(), Flags::empty());
    match (ty, signed) {
        (Type::I1, false) => piece.cast(Opcode::ExtUI, Type::I32),
        (Type::I1, true) => -piece.cast(Opcode::ExtUI, Type::I32),
        (_, false) if unsigned_width(piece) > width => piece & ((1 << width) - 1),
        (_, true) if signed_width(piece) > width => (piece << (32 - width)).shr_signed(32 - width),
        _ => piece,
    }
}

/// What stands for the low bits of `x`, as a value of type `ty`.
fn truncate(x: Expr<'_>, ty: Type) -> Expr<'_> {
    if ty == Type::I1 { (x & 1).ne(0) } else { x }
}
