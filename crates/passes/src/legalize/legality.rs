//! Which ops may stay: those that every target lowers, and those that this one says that it does.
//!
//! A test in `estrin` compiles every such shape for every target, so each is known to have a rule.

use estrin_ir::{FloatPredicate, Imm, IntPredicate, Ir, Op, OpShape, Opcode, Relation, Type};

/// The ops that one target lowers.
#[derive(Clone, Copy)]
pub(super) struct Legality<'a> {
    pub is_native: &'a dyn Fn(OpShape) -> bool,
    pub rounds_quotients: bool,
}

impl Legality<'_> {
    pub(super) fn lowers(self, shape: OpShape) -> bool {
        is_core(shape) || !is_always_expanded(shape) && (self.is_native)(shape)
    }

    /// Whether it lowers `opcode` on variables of type `ty`.
    pub(super) fn has(self, opcode: Opcode, ty: Type) -> bool {
        self.converts(opcode, ty, ty)
    }

    pub(super) fn converts(self, opcode: Opcode, operand: Type, result: Type) -> bool {
        let (imm, last_operand_is_constant) = (Imm::None, false);
        self.lowers(OpShape { opcode, imm, operand, result, last_operand_is_constant })
    }
}

/// `None` for constants and control flow, which are never in question.
pub(super) fn shape_of(ir: &Ir, op: Op) -> Option<OpShape> {
    let (opcode, operands) = (ir[op].opcode, ir.operands(op));
    let (&first, &last) = (operands.first()?, operands.last()?);
    (opcode.info().relation != Relation::Own).then(|| OpShape {
        opcode,
        imm: ir[op].imm,
        operand: ir.ty(first),
        result: ir.ty(ir.result(op)),
        last_operand_is_constant: ir.constant(last).is_some(),
    })
}

/// Whether every target lowers this op.
pub fn is_core(shape: OpShape) -> bool {
    use FloatPredicate::{False, One, True, Ueq};
    use IntPredicate::{Uge, Ugt, Ule, Ult};
    use Opcode::*;
    match shape.opcode {
        Bitcast | AddI | SubI | AndI | OrI | XorI | MulWide | ExtSI | ExtUI | TruncI => true,
        AddF | SubF | MulF | DivF | Sqrt | NegF | AbsF | ExtF | TruncF => true,
        LowWord | HighWord => true,
        Select => shape.result != Type::I1,
        ShlI | ShrUI => shape.last_operand_is_constant,
        ShrSI => shape.last_operand_is_constant && shape.result == Type::I32,
        MulI | FPToSI => shape.result == Type::I32,
        SIToFP => shape.operand == Type::I32,
        CmpI => !matches!(shape.imm, Imm::Int(Ult | Ule | Ugt | Uge)),
        CmpF => !matches!(shape.imm, Imm::Float(False | True | One | Ueq)),
        _ => false,
    }
}

/// Whether the expansion beats an instruction, or no back end may meet the op.
fn is_always_expanded(shape: OpShape) -> bool {
    use Opcode::*;
    match shape.opcode {
        DivSI | DivUI | RemSI | RemUI => shape.last_operand_is_constant,
        Select | CeilDivSI | CeilDivUI | FloorDivSI | IPowI | FPowI => true,
        _ => false,
    }
}
