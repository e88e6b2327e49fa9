//! loong64: LA64.

mod ops;

use estrin_ir::{Features, Opcode, Scalar, Type};

use self::ops::*;
use crate::allocate::{Label, RegisterFile};
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::{Class, MachineOp, VReg};
use crate::risc::row::Row;
use crate::risc::{Assembler, Reserved, Risc, Rules, scalar};

#[derive(Clone, Copy)]
pub struct Loong64;

type Context<'ir> = Lowering<'ir, Loong64>;
type Replacement = Operand;
include!(concat!(env!("OUT_DIR"), "/loong64.rs"));

const ZERO: u8 = 0;

impl Context<'_> {
    fn flag_value(&mut self, flag: VReg) -> VReg {
        self.make(FROMFLAG, I1, 0, &[flag])
    }
}

impl Risc for Loong64 {
    const ROWS: &[Row] = ROWS;
    const NAMES: &[&str] = NAMES;
    const RULES: Rules<Self> = generated::apply_rules;
    const RESERVED: Reserved = Reserved { stack: 3, scratch: 20, pool: 19 };

    fn features(self, _simd: bool) -> Features {
        scalar::features(I64, true, |op| {
            use Opcode::*;
            matches!(op.opcode, Fma | CopySign | RoundEven | Ctlz | Cttz) || scalar::is_native(op)
        })
    }

    /// r4 to r18, and r21 to r31.
    fn registers(self) -> RegisterFile {
        scalar::registers(I64, 0xFFE7_FFF0)
    }

    fn register_name(kind: char, number: u8, _: Type) -> String {
        format!("${kind}{number}")
    }

    fn accesses(self, class: Class, ty: Type) -> [(MachineOp, Type); 2] {
        if class == Class::Int { [(LOAD, I64), (STORE, I64)] } else { [(FLOAD, ty), (FSTORE, ty)] }
    }

    fn copy(out: &mut Assembler<Self>, class: Class, to: u8, from: u8, ty: Type) {
        out.put(if class == Class::Int { OR } else { FMOV }, ty, 0, &[to, from, ZERO]);
    }

    fn integer(out: &mut Assembler<Self>, to: u8, value: i32) {
        if (-2048..2048).contains(&value) {
            return out.put(ADDI, I32, value.into(), &[to, ZERO]);
        }
        out.put(LU12I, I32, (value >> 12).into(), &[to]);
        if value & 0xFFF != 0 {
            out.put(ORI, I32, (value & 0xFFF).into(), &[to, to]);
        }
    }

    fn offset(out: &mut Assembler<Self>, to: u8, base: u8, offset: i32) {
        if (-2048..2048).contains(&offset) {
            return out.put(ADDI, I64, offset.into(), &[to, base]);
        }
        Self::integer(out, Self::RESERVED.scratch, offset);
        out.put(ADD, I64, 0, &[to, base, Self::RESERVED.scratch]);
    }

    fn find_pool(out: &mut Assembler<Self>) {
        let (distance, pool) = (out.distance_to_pool(), Self::RESERVED.pool);
        let lower = distance << 52 >> 52;
        out.put(PCADDU12I, I64, (distance - lower) >> 12, &[pool]);
        out.put(ADDI, I64, lower, &[pool, pool]);
    }

    /// It reaches 128 MiB, far more than the limit on ops lets a function be.
    fn jump(out: &mut Assembler<Self>, target: Label) {
        out.put(JUMP, I64, out.distance_to(target), &[]);
    }

    fn leave(out: &mut Assembler<Self>) {
        out.put(RET, I64, 0, &[]);
    }
}

#[test]
fn rows_match_an_assembler() {
    crate::risc::tests::check_rows::<Loong64>(&["--triple=loongarch64", "--mattr=+d"], "0");
}
