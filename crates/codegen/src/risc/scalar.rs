//! What riscv64, loong64 and MIPS share besides `scalar.rules`: features, and rules' helpers.

use estrin_ir::{
    Features, FloatPredicate, Imm, MathFeatures, OpShape, Opcode, Scalar, Table, Type,
};

use super::Risc;
use crate::allocate::RegisterFile;
use crate::lower::Lowering;
use crate::machine::{MachineOp, RegSet, VReg, register_value};

pub fn features(word: Type, fma: bool, is_native: fn(OpShape) -> bool) -> Features {
    let math = MathFeatures { fma, ..MathFeatures::PLAIN };
    Features { math, ..Features::scalar(word, is_native) }
}

/// The optional ops that `scalar.rules` lowers, or that all three targets' own rules do.
pub fn is_native(op: OpShape) -> bool {
    use Opcode::*;
    match op.opcode {
        MulI | ShlI | ShrUI | ShrSI | CmpI | DivSI | DivUI | RemSI | RemUI => true,
        SIToFP | FPToSI => true,
        CmpF => !matches!(op.imm, Imm::Float(FloatPredicate::One | FloatPredicate::Ueq)),
        // The mask of the index is an immediate.
        Lookup => matches!(op.imm, Imm::Table(table) if table.0.len() <= 2048),
        _ => false,
    }
}

/// Every float register, and the integer registers whose bits are set.
pub fn registers(word: Type, ints: u32) -> RegisterFile {
    RegisterFile {
        allocatable: RegSet::of_both([ints, u32::MAX]),
        has_mask_class: false,
        widest: [word, Type::F64, Type::F64],
        slot_bytes: 8,
    }
}

impl<I: Risc> Lowering<'_, I> {
    pub fn pointer(&self) -> Type {
        self.isa.features(false).pointer
    }

    /// The constant as an immediate of `op`, if it fits.
    pub fn immediate(&self, op: MachineOp, constant: Scalar) -> Option<i64> {
        let value = register_value(constant);
        I::ROWS[usize::from(op.0)].fits(value, constant.ty).then_some(value)
    }

    pub fn table(&mut self, ty: Type, table: &'static Table) -> VReg {
        self.table_address(self.pointer(), ty.bits(), table.0)
    }
}
