//! Which ops each level lowers itself, beyond those that every target does.

use estrin_ir::{
    CoreModel, Features, FloatPredicate, Imm, IntPredicate, MathFeatures, OpShape, Opcode,
    TailPolicy, Type,
};

use super::Level;

pub fn features(level: Level, simd: bool) -> Features {
    let is_native: fn(OpShape) -> bool = match (level, simd) {
        (Level::V2, false) => |op| as_scalar(Level::V2, op),
        (Level::V3, false) => |op| as_scalar(Level::V3, op),
        (Level::V4, false) => |op| as_scalar(Level::V4, op),
        (Level::V2, true) => |op| in_lanes(Level::V2, op),
        (Level::V3, true) => |op| in_lanes(Level::V3, op),
        (Level::V4, true) => |op| in_lanes(Level::V4, op),
    };
    let sse = MathFeatures { rsqrt_estimate_bits: 11, ..MathFeatures::PLAIN };
    let avx2 = MathFeatures { fma: true, pairs: true, rows: true, quick_division: true, ..sse };
    let math = match level {
        Level::V2 => sse,
        Level::V3 => avx2,
        Level::V4 => MathFeatures { rsqrt_estimate_bits: 14, scale: true, tables: true, ..avx2 },
    };
    Features {
        math,
        vector_bits: if simd { 8 * u32::from(level.vector_bytes()) } else { 0 },
        float_registers: if simd && level == Level::V4 { 32 } else { 16 },
        core: if level == Level::V4 { &CoreModel::ZEN_5 } else { &CoreModel::ZEN_3 },
        tail: if level == Level::V4 { TailPolicy::Mask } else { TailPolicy::Buffer },
        pointer: Type::I64,
        word: Type::I64,
        big_endian: false,
        rounds_quotients: true,
        is_native,
    }
}

fn in_both(level: Level, op: OpShape) -> bool {
    use Opcode::*;
    match op.opcode {
        Ceil | Floor | RoundEven | Trunc | CopySign | Lookup => true,
        RsqrtEstimate => op.operand == Type::F32 || level == Level::V4,
        Fma | FromHalf | ToHalf => level >= Level::V3,
        CmpF => {
            let plain = !matches!(op.imm, Imm::Float(FloatPredicate::One | FloatPredicate::Ueq));
            plain || level >= Level::V3
        }
        Scale | ExponentOf | MantissaOf => level == Level::V4,
        _ => false,
    }
}

fn as_scalar(level: Level, op: OpShape) -> bool {
    use Opcode::*;
    match op.opcode {
        MulI | ShlI | ShrUI | ShrSI | CmpI | Ctpop | SIToFP | FPToSI => true,
        DivSI | DivUI | RemSI | RemUI => true,
        Ctlz | Cttz => level >= Level::V3,
        _ => in_both(level, op),
    }
}

fn in_lanes(level: Level, op: OpShape) -> bool {
    use Opcode::*;
    let (narrow, avx512) = (op.operand == Type::I32, level == Level::V4);
    let can_shift = op.last_operand_is_constant || level >= Level::V3;
    match op.opcode {
        MulI | MinSI | MinUI | MaxSI | MaxUI | AbsI | SIToFP => narrow || avx512,
        ShlI | ShrUI => can_shift,
        ShrSI => can_shift && (narrow || avx512),
        FPToSI => op.result == Type::I32 || avx512,
        // Bochs gets `vcvttpd2uqq` wrong from 2^63 up, so code that used it could not be tested.
        FPToUI if op.operand == Type::F64 && op.result == Type::I64 => false,
        UIToFP | FPToUI | Ctlz => avx512,
        CmpI => {
            use IntPredicate::*;
            avx512 || !matches!(op.imm, Imm::Int(Ult | Ule | Ugt | Uge))
        }
        _ => in_both(level, op),
    }
}
