//! The rules and their helpers.

use estrin_ir::{FloatPredicate, IntPredicate, Op, Table, Type, Value};

use super::Arm64;
use super::ops::*;
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::{MachineOp, VReg};

pub type Context<'ir> = Lowering<'ir, Arm64>;
type Replacement = Operand;
include!(concat!(env!("OUT_DIR"), "/arm64.rs"));

pub fn select(cx: &mut Context, op: Op) -> Option<Operand> {
    generated::apply_rules(cx, op)
}

const NE: u16 = BNE.0 - BEQ.0;

/// The condition that holds after `cmp`.
fn condition(predicate: IntPredicate) -> u16 {
    use IntPredicate::*;
    let branch = match predicate {
        Eq => BEQ,
        Ne => BNE,
        Uge => BHS,
        Ult => BLO,
        Ugt => BHI,
        Ule => BLS,
        Sge => BGE,
        Slt => BLT,
        Sgt => BGT,
        Sle => BLE,
    };
    branch.0 - BEQ.0
}

/// The condition that holds after `fcmp`.
fn float_condition(predicate: FloatPredicate) -> u16 {
    use FloatPredicate::*;
    let branch = match predicate {
        Oeq => BEQ,
        Une => BNE,
        Olt => BMI,
        Uge => BPL,
        Uno => BVS,
        Ord => BVC,
        Ugt => BHI,
        Ole => BLS,
        Oge => BGE,
        Ult => BLT,
        Ogt => BGT,
        Ule => BLE,
        One | Ueq | True | False => unreachable!("legalize expands {predicate:?}"),
    };
    branch.0 - BEQ.0
}

impl Context<'_> {
    fn branch_if(&mut self, condition: u16, flags: VReg) -> VReg {
        self.make(MachineOp(BEQ.0 + condition), I32, 0, &[flags])
    }

    fn compare(&mut self, x: Value, y: Value) -> VReg {
        let ty = Some(self.ir().ty(x));
        match self.ir().constant(y).and_then(|constant| self.immediate(CMPI, constant)) {
            Some(immediate) => self.emit(CMPI, ty, immediate, &[x.into()]),
            None => self.emit(CMP, ty, 0, &[x.into(), y.into()]),
        }
    }

    /// NEON has no gather, so lanes are looked up one by one.
    fn look_up(&mut self, index: Value, ty: Type, table: &'static Table) -> VReg {
        let (base, index) = (self.table(ty, table), self.vreg(index));
        let mask = self.bits(I32, table.0.len() as u64 - 1);
        let entry = |cx: &mut Self, load, ty, index| {
            let index = cx.make(AND, I32, 0, &[index, mask]);
            cx.make(load, ty, 0, &[base, index])
        };
        if !ty.is_simd() {
            return entry(self, if ty.is_int() { LDRAT } else { FLDRAT }, ty, index);
        }
        (0..128 / ty.bits()).map(i64::from).fold(index, |gathered, lane| {
            let index = self.make(VUMOV, ty, lane, &[index]);
            let entry = entry(self, LDRAT, Type::Int(ty.bits()), index);
            self.make(VINS, ty, lane, &[gathered, entry])
        })
    }
}
