//! What riscv64, loong64 and MIPS share besides `scalar.rules`: features, and rules' helpers.

use estrin_ir::{
    CoreModel, Features, FloatPredicate, Function, Imm, MathFeatures, OpShape, Opcode, Scalar,
    Table, TailPolicy, Type,
};

use super::Isa;
use crate::allocate::Registers;
use crate::lower::Lowering;
use crate::machine::{Class, MachineOp, Place, Reg, RegSet, VReg, register_value};

pub fn features(word: Type, fma: bool, is_native: fn(OpShape) -> bool) -> Features {
    Features {
        math: MathFeatures { fma, ..MathFeatures::PLAIN },
        vector_bits: 0,
        float_registers: 32,
        core: &CoreModel::ZEN_3,
        tail: TailPolicy::Buffer,
        pointer: word,
        word,
        big_endian: false,
        rounds_quotients: true,
        is_native,
    }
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

/// The 64-bit conventions of RISC-V and LoongArch: eight registers of each class from the given
/// first, where floats go on into the integer registers, and then the stack.
pub fn lp64d(
    entry: &Function,
    first: [u8; 2],
    allocatable: [u32; 2],
    saved: [u32; 2],
) -> Registers {
    let eight = |class: Class| (0..8).map(move |at| Reg::new(class, first[class as usize] + at));
    let (mut ints, mut floats) = (eight(Class::Int), eight(Class::Float));
    let mut stack = (0..).step_by(8).map(Place::Incoming);
    let is_float = |&value| entry.ir.ty(value).is_float();
    let arguments = entry.arguments().iter().filter_map(|value| {
        let reg = if is_float(value) { floats.next() } else { None };
        reg.or_else(|| ints.next()).map(Place::Reg).or_else(|| stack.next())
    });
    let result = |value| eight(if is_float(value) { Class::Float } else { Class::Int }).next();
    Registers {
        allocatable: both_classes(allocatable),
        preserved: both_classes(saved),
        has_mask_class: false,
        widest: [Type::I64, Type::F64, Type::F64],
        slot_bytes: 8,
        arguments: arguments.collect(),
        results: entry.returned().iter().filter_map(result).collect(),
    }
}

pub fn both_classes([ints, floats]: [u32; 2]) -> RegSet {
    RegSet::of(Class::Int, ints).union(RegSet::of(Class::Float, floats))
}

impl<I: Isa> Lowering<'_, I> {
    pub fn pointer(&self) -> Type {
        self.machine.features(false).pointer
    }

    /// The constant as an immediate of `op`, if it fits.
    pub fn immediate(&self, op: MachineOp, constant: Scalar) -> Option<i64> {
        let value = register_value(constant);
        I::ROWS[usize::from(op.0)].fits(value, constant.ty).then_some(value)
    }

    pub fn table(&mut self, ty: Type, table: &Table) -> VReg {
        self.table_address(self.pointer(), ty.bits(), table.0)
    }
}
