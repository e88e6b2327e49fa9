//! riscv64: RV64GC.

mod ops;

use estrin_ir::{Features, Opcode, Scalar, Type};

use self::ops::*;
use crate::allocate::{Label, Placed, RegisterFile};
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::{Class, MachineOp, Operation};
use crate::risc::row::Row;
use crate::risc::{Assembler, Reserved, Risc, Rules, scalar};

#[derive(Clone, Copy)]
pub struct Riscv64;

type Context<'ir> = Lowering<'ir, Riscv64>;
type Replacement = Operand;
include!(concat!(env!("OUT_DIR"), "/riscv64.rs"));

const ZERO: u8 = 0;
const RETURN_ADDRESS: u8 = 1;

/// The upper 20 bits, and the signed lower 12 that are added to them.
fn split(value: i64) -> (i64, i64) {
    let lower = value << 52 >> 52;
    ((value - lower) >> 12 & 0xF_FFFF, lower)
}

impl Risc for Riscv64 {
    const ROWS: &[Row] = ROWS;
    const NAMES: &[&str] = NAMES;
    const RULES: Rules<Self> = generated::apply_rules;
    const RESERVED: Reserved = Reserved { stack: 2, scratch: 31, pool: 30 };
    const DIRECTIVES: &str = "\t.option norvc\n\t.option norelax\n";

    fn features(self, _simd: bool) -> Features {
        scalar::features(I64, true, |op| {
            use Opcode::*;
            matches!(op.opcode, Fma | CopySign | MinNumF | MaxNumF | UIToFP | FPToUI)
                || scalar::is_native(op)
        })
    }

    /// x5 to x29.
    fn registers(self) -> RegisterFile {
        scalar::registers(I64, 0x3FFF_FFE0)
    }

    fn register_name(kind: char, number: u8, _: Type) -> String {
        format!("{kind}{number}")
    }

    fn accesses(self, class: Class, ty: Type) -> [(MachineOp, Type); 2] {
        if class == Class::Int { [(LOAD, I64), (STORE, I64)] } else { [(FLOAD, ty), (FSTORE, ty)] }
    }

    fn copy(out: &mut Assembler<Self>, class: Class, to: u8, from: u8, ty: Type) {
        out.put(if class == Class::Int { MOVUNLESS } else { FMOV }, ty, 0, &[to, from]);
    }

    fn integer(out: &mut Assembler<Self>, to: u8, value: i32) {
        let (upper, lower) = split(value.into());
        if upper != 0 {
            out.put(LUI, I32, upper, &[to]);
        }
        if upper == 0 || lower != 0 {
            out.put(ADDI, I32, lower, &[to, if upper == 0 { ZERO } else { to }]);
        }
    }

    fn offset(out: &mut Assembler<Self>, to: u8, base: u8, offset: i32) {
        if split(offset.into()).0 == 0 {
            return out.put(ADDI, I64, offset.into(), &[to, base]);
        }
        Self::integer(out, Self::RESERVED.scratch, offset);
        out.put(ADD, I64, 0, &[to, base, Self::RESERVED.scratch]);
    }

    fn find_pool(out: &mut Assembler<Self>) {
        let ((upper, lower), pool) = (split(out.distance_to_pool()), Self::RESERVED.pool);
        out.put(AUIPC, I64, upper, &[pool]);
        out.put(ADDI, I64, lower, &[pool, pool]);
    }

    fn jump(out: &mut Assembler<Self>, target: Label) {
        if !out.put_near(JUMP, I64, target, &[]) {
            let (upper, lower) = split(out.distance_to(target));
            out.put(AUIPC, I64, upper, &[Self::RESERVED.scratch]);
            out.put(JALR, I64, lower, &[ZERO, Self::RESERVED.scratch]);
        }
    }

    fn leave(out: &mut Assembler<Self>) {
        out.put(JALR, I64, 0, &[ZERO, RETURN_ADDRESS]);
    }

    fn operation(out: &mut Assembler<Self>, placed: &Placed) {
        let Operation { op: MOVUNLESS, ty, imm } = placed.operation else {
            return out.placed(placed);
        };
        let tested: Vec<_> = placed.operands[2..].iter().map(|at| at.reg().number()).collect();
        out.put(MachineOp(imm as u16), I64, 8, &tested);
        let [kept, other] = [0, 1].map(|index| placed.operands[index].reg());
        Self::copy(out, kept.class(), kept.number(), other.number(), ty);
    }
}

#[test]
fn rows_match_an_assembler() {
    crate::risc::tests::check_rows::<Riscv64>(&["--triple=riscv64", "--mattr=+m,+f,+d"], ".");
}
