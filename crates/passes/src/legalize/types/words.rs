//! Expansion: an `i64` as two `i32`s, low then high, on targets without 64-bit integer registers.

use estrin_ir::{Expr, Features, Imm, IntPredicate, OpShape, Opcode, Type};
use smallvec::smallvec;

use super::{Exprs, Old, Representation, Types};
use crate::legalize::guards::in_range;
use crate::legalize::ops::pair;

pub struct Words;

/// Low, then high.
type Long<'s> = [Expr<'s>; 2];

impl Words {
    /// What such a target lowers, counting the 64-bit ops that are split rather than expanded.
    pub(in crate::legalize) fn is_native(shape: OpShape, features: &Features) -> bool {
        use Opcode::*;
        match shape.opcode {
            Lookup => (features.is_native)(shape),
            opcode if shape.operand == Type::I64 || shape.result == Type::I64 => {
                matches!(opcode, MulI | ShlI | ShrUI | ShrSI | CmpI)
            }
            MulUIExtended => true,
            _ => (features.is_native)(shape),
        }
    }
}

impl Representation for Words {
    fn pieces(&self, ty: Type) -> Types {
        if ty == Type::I64 { smallvec![Type::I32; 2] } else { smallvec![ty] }
    }

    fn convert<'s>(&self, old: &Old<'s>) -> Exprs<'s> {
        use Opcode::*;
        let word = |bits| old.scope.bits(Type::I32, bits);
        let long = match (old.opcode, old.imm, &old.pieces[..]) {
            (Const, Imm::Bits(bits), _) => [word(bits), word(bits >> 32)],
            (ExtUI, _, &[x]) if old.operand == Type::I1 => [x.cast(ExtUI, Type::I32), word(0)],
            (ExtUI, _, &[x]) => [x, word(0)],
            (ExtSI, _, &[x]) => [x, x.shr_signed(31)],
            (TruncI, _, &[low, _]) => return smallvec![low],
            (Bitcast, _, &[x]) => words_of(x),
            (Bitcast, _, &[low, high]) if old.result == Type::I64 => [low, high],
            (Bitcast, _, &[low, high]) => return smallvec![join(low, high)],
            (Lookup, Imm::Table(table), &[index, _]) => match index.look_up(table, Type::F64) {
                entry if old.result == Type::F64 => return smallvec![entry],
                entry => words_of(entry),
            },
            (CmpI, Imm::Int(predicate), &[a, b, c, d]) => {
                return smallvec![compare(predicate, [a, b], [c, d])];
            }
            (opcode, _, &[a, b, c, d]) => arithmetic(opcode, [a, b], [c, d]),
            (opcode, ..) => unreachable!("{opcode:?} is expanded before words are split"),
        };
        long.into_iter().collect()
    }
}

fn words_of(x: Expr<'_>) -> Long<'_> {
    [Opcode::LowWord, Opcode::HighWord].map(|opcode| x.cast(opcode, Type::I32))
}

fn join<'s>(low: Expr<'s>, high: Expr<'s>) -> Expr<'s> {
    let (scope, words) = (low.scope(), [low.value(), high.value()]);
    scope
        .expr(scope.build(|builder| builder.value(Opcode::JoinWords, Imm::None, &words, Type::F64)))
}

fn arithmetic<'s>(opcode: Opcode, x: Long<'s>, y: Long<'s>) -> Long<'s> {
    use Opcode::*;
    let below = |a: Expr<'s>, b| a.cmpi(IntPredicate::Ult, b).cast(ExtUI, Type::I32);
    match opcode {
        AddI => {
            let low = x[0] + y[0];
            [low, x[1] + y[1] + below(low, y[0])]
        }
        SubI => [x[0] - y[0], x[1] - y[1] - below(x[0], y[0])],
        MulWide => pair(MulUIExtended, x[0], y[0]),
        MulI => {
            let [low, high] = pair(MulUIExtended, x[0], y[0]);
            [low, high + x[0] * y[1] + x[1] * y[0]]
        }
        AndI | OrI | XorI => [x[0].binary(opcode, y[0]), x[1].binary(opcode, y[1])],
        ShlI | ShrUI | ShrSI => shift(opcode, x, y[0]),
        _ => unreachable!("{opcode:?} is expanded before words are split"),
    }
}

/// Bits leave the `source` word, and enter the `sink`.
fn shift<'s>(opcode: Opcode, [low, high]: Long<'s>, amount: Expr<'s>) -> Long<'s> {
    let (source, sink, along, against) = match opcode {
        Opcode::ShlI => (low, high, Opcode::ShlI, Opcode::ShrUI),
        _ => (high, low, Opcode::ShrUI, Opcode::ShlI),
    };
    let by = |x: Expr<'s>, opcode, amount: Expr<'s>| in_range(x, || x.binary(opcode, amount));
    let fill = || if opcode == Opcode::ShrSI { high.shr_signed(31) } else { high.like(0) };
    let [source, sink] = match amount.as_constant().map(|constant| constant.bits) {
        Some(0) => [source, sink],
        Some(n @ 32..) => [fill(), source.binary(opcode, n - 32)],
        Some(n) => {
            [source.binary(opcode, n), sink.binary(along, n) | source.binary(against, 32 - n)]
        }
        None => {
            let (within, far) = (amount & 31, amount.gt(31));
            let moved = by(source, opcode, within);
            // In two steps, because a shift by 32 would be one by 0.
            let crossing = by(source.binary(against, 1), against, within ^ 31);
            [far.select(fill(), moved), far.select(moved, by(sink, along, within) | crossing)]
        }
    };
    if opcode == Opcode::ShlI { [source, sink] } else { [sink, source] }
}

fn compare<'s>(predicate: IntPredicate, x: Long<'s>, y: Long<'s>) -> Expr<'s> {
    use IntPredicate::*;
    let (of_high, of_low) = match predicate {
        Eq | Ne => return ((x[0] ^ y[0]) | (x[1] ^ y[1])).cmpi(predicate, 0),
        Slt | Sge if y.iter().all(|word| word.as_constant().is_some_and(|c| c.bits == 0)) => {
            return x[1].cmpi(predicate, 0);
        }
        Slt => (Slt, Ult),
        Sle => (Slt, Ule),
        Ult => (Ult, Ult),
        Ule => (Ult, Ule),
        Sgt | Sge | Ugt | Uge => return compare(predicate.swapped(), y, x),
    };
    x[1].cmpi(of_high, y[1]) | (x[1].eq(y[1]) & x[0].cmpi(of_low, y[0]))
}
