//! arm64: ARMv8.0 with NEON.

mod formats;
mod ops;
mod select;

use estrin_ir::{
    CoreModel, Features, FloatPredicate, Imm, MathFeatures, OpShape, Opcode, TailPolicy, Type,
};

use self::ops::*;
use crate::allocate::{Label, Placed, RegisterFile};
use crate::lower::types::{F32, I32, I64, VF32};
use crate::machine::{Class, Constraints, MachineOp, Operation, RegSet};
use crate::risc::row::Row;
use crate::risc::{Assembler, Reserved, Risc, Rules};

#[derive(Clone, Copy)]
pub struct Arm64;

fn is_native(op: OpShape, simd: bool) -> bool {
    use Opcode::*;
    let narrow = op.operand == I32;
    match op.opcode {
        Ceil | Floor | Round | RoundEven | Trunc | CopySign | Fma | RsqrtEstimate => true,
        MaximumF | MinimumF | MaxNumF | MinNumF | FromHalf | ToHalf | FPToSI | FPToUI => true,
        ShlI | ShrUI | ShrSI | CmpI | Ctpop | Lookup => true,
        CmpF => !matches!(op.imm, Imm::Float(FloatPredicate::One | FloatPredicate::Ueq)),
        // In lanes, an i64 would be rounded twice on its way to f32.
        SIToFP | UIToFP => !simd || narrow || op.result != F32,
        MulI | Ctlz => !simd || narrow,
        DivSI | DivUI | RemSI | RemUI | Cttz => !simd,
        MinSI | MinUI | MaxSI | MaxUI => simd && narrow,
        AbsI => simd,
        _ => false,
    }
}

impl Risc for Arm64 {
    const ROWS: &[Row] = ROWS;
    const NAMES: &[&str] = NAMES;
    const RULES: Rules<Self> = select::select;
    const RESERVED: Reserved = Reserved { stack: 31, scratch: 16, pool: 17 };
    const LANDING_PAD: Option<MachineOp> = Some(BTI);

    fn features(self, simd: bool) -> Features {
        Features {
            math: MathFeatures { rsqrt_estimate_bits: 8, ..MathFeatures::WITH_FMA },
            vector_bits: if simd { 128 } else { 0 },
            float_registers: 32,
            core: &CoreModel::NEOVERSE_V2,
            tail: TailPolicy::Buffer,
            pointer: I64,
            word: I64,
            big_endian: false,
            rounds_quotients: true,
            is_native: if simd { |op| is_native(op, true) } else { |op| is_native(op, false) },
        }
    }

    /// x0 to x15, and x18 to x28.
    fn registers(self) -> RegisterFile {
        RegisterFile {
            allocatable: RegSet::of_both([0x1FFC_FFFF, u32::MAX]),
            has_mask_class: false,
            widest: [I64, VF32, VF32],
            slot_bytes: 16,
        }
    }

    /// A bitwise select has three forms, which each overwrite another operand.
    fn constraints(Operation { op, ty, .. }: Operation) -> Constraints {
        let constraints = ROWS[usize::from(op.0)].constraints(ty);
        if op == VBSL { Constraints { tied: 0b111, ..constraints } } else { constraints }
    }

    fn register_name(kind: char, number: u8, ty: Type) -> String {
        let by_width = |names: [&'static str; 2]| names[usize::from(ty.bits() == 64)];
        match kind {
            'r' | 'p' if number == Self::RESERVED.stack => "sp".into(),
            'r' => format!("{}{number}", by_width(["w", "x"])),
            'p' => format!("x{number}"),
            'f' => format!("{}{number}", by_width(["s", "d"])),
            'v' => format!("v{number}.{}", by_width(["4s", "2d"])),
            'e' => format!("v{number}.{}", by_width(["s", "d"])),
            'B' => format!("v{number}.16b"),
            'V' => format!("v{number}"),
            'k' => by_width(["2", "3"]).into(),
            'c' => ROWS[usize::from(BEQ.0) + usize::from(number)].name["b.".len()..].into(),
            _ => format!("{kind}{number}"),
        }
    }

    fn accesses(self, class: Class, ty: Type) -> [(MachineOp, Type); 2] {
        match class {
            Class::Int => [(LDR, I64), (STR, I64)],
            _ if ty.is_simd() => [(VLDR, ty), (VSTR, ty)],
            _ => [(FLDR, ty), (FSTR, ty)],
        }
    }

    fn copy(out: &mut Assembler<Self>, class: Class, to: u8, from: u8, _: Type) {
        out.put(if class == Class::Int { MOV } else { VMOV }, I64, 0, &[to, from]);
    }

    fn integer(out: &mut Assembler<Self>, to: u8, value: i32) {
        let (op, low) = if value < 0 { (MOVN, !value) } else { (MOVZ, value) };
        out.put(op, I64, (low & 0xFFFF).into(), &[to]);
        if low > 0xFFFF {
            out.put(MOVK, I64, (value >> 16 & 0xFFFF).into(), &[to]);
        }
    }

    fn offset(out: &mut Assembler<Self>, to: u8, base: u8, offset: i32) {
        if offset.abs() < 4096 {
            let op = if offset < 0 { SUBI } else { ADDI };
            return out.put(op, I64, offset.abs().into(), &[to, base]);
        }
        Self::integer(out, Self::RESERVED.scratch, offset);
        out.put(ADDX, I64, 0, &[to, base, Self::RESERVED.scratch]);
    }

    fn find_pool(out: &mut Assembler<Self>) {
        let (Reserved { scratch, pool, .. }, distance) = (Self::RESERVED, out.distance_to_pool());
        out.put(HERE, I64, 0, &[pool]);
        out.put(MOVZ, I64, distance & 0xFFFF, &[scratch]);
        out.put(MOVK, I64, distance >> 16 & 0xFFFF, &[scratch]);
        out.put(ADD, I64, 0, &[pool, pool, scratch]);
    }

    /// It reaches 128 MiB, far more than the limit on ops lets a function be.
    fn jump(out: &mut Assembler<Self>, target: Label) {
        out.put(JUMP, I64, out.distance_to(target), &[]);
    }

    fn leave(out: &mut Assembler<Self>) {
        out.put(RET, I64, 0, &[]);
    }

    fn operation(out: &mut Assembler<Self>, placed: &Placed) {
        let (VBSL, Some(result)) = (placed.operation.op, placed.result) else {
            return out.placed(placed);
        };
        let [mask, chosen, other] = [0, 1, 2].map(|index| placed.operands[index].reg().number());
        let (op, registers) = match result.number() {
            number if number == mask => (VBSL, [mask, chosen, other]),
            number if number == chosen => (VBIF, [chosen, other, mask]),
            _ => (VBIT, [other, chosen, mask]),
        };
        out.put(op, placed.operation.ty, 0, &registers);
    }
}

#[test]
fn rows_match_an_assembler() {
    crate::risc::tests::check_rows::<Arm64>(&["--triple=aarch64"], "#0");
}
