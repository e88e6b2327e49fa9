//! Which ops wasm lowers itself, beyond those that every target does.

use estrin_ir::{
    CoreModel, Features, Imm, IntPredicate, MathFeatures, OpShape, Opcode, TailPolicy, Type,
};

/// For `NAME_map` if `simd`, else for `NAME`.
pub fn features(simd: bool) -> Features {
    Features {
        math: MathFeatures::default(),
        vector_bits: if simd { 128 } else { 0 },
        // The engine's own on x86-64. Neither fewer nor more made kernels faster there.
        float_registers: 16,
        core: &CoreModel::V8,
        tail: TailPolicy::Buffer,
        pointer: Type::I32,
        word: Type::I64,
        big_endian: false,
        rounds_quotients: true,
        is_native: if simd { in_lanes } else { as_scalar },
    }
}

fn in_both(op: OpShape) -> bool {
    use Opcode::*;
    match op.opcode {
        Ceil | Floor | RoundEven | Trunc | CopySign | Lookup | MulI => true,
        // Beside a constant, the expansion is one `pmin` or `pmax`, which is cheaper.
        MinimumF | MaximumF => !op.last_operand_is_constant,
        _ => false,
    }
}

fn as_scalar(op: OpShape) -> bool {
    use Opcode::*;
    match op.opcode {
        ShlI | ShrUI | ShrSI | CmpI | Ctpop | Ctlz | Cttz | DivSI | DivUI | RemSI | RemUI => true,
        SIToFP | UIToFP | FPToSI | FPToUI | MinimumF | MaximumF => true,
        _ => in_both(op),
    }
}

fn in_lanes(op: OpShape) -> bool {
    use IntPredicate::*;
    use Opcode::*;
    let narrow = op.operand == Type::I32;
    match op.opcode {
        AbsI => true,
        MinSI | MinUI | MaxSI | MaxUI | Ctpop | SIToFP | UIToFP => narrow,
        FPToSI | FPToUI => op.result == Type::I32,
        ShlI | ShrUI | ShrSI => op.last_operand_is_constant,
        CmpI => narrow || !matches!(op.imm, Imm::Int(Ult | Ule | Ugt | Uge)),
        _ => in_both(op),
    }
}
