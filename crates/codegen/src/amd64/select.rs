//! The rules, and their helpers for comparisons and memory.

use estrin_ir::{Access, FloatPredicate, Imm, IntPredicate, Op, Opcode, Scalar, Type, Value};
use smallvec::SmallVec;

use super::ops::*;
use super::{Amd64, Level};
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::{MachineOp, VReg, VRegs, register_value};

pub type Context<'ir> = Lowering<'ir, Amd64>;
type Replacement = Operand;

include!(concat!(env!("OUT_DIR"), "/amd64.rs"));

pub fn select(cx: &mut Context, op: Op) -> Option<Operand> {
    generated::apply_rules(cx, op)
}

const NE: u8 = 5;

/// The condition code that holds after `cmp`.
fn condition(predicate: IntPredicate) -> u8 {
    use IntPredicate::*;
    match predicate {
        Ult => 2,
        Uge => 3,
        Eq => 4,
        Ne => NE,
        Ule => 6,
        Ugt => 7,
        Slt => 12,
        Sge => 13,
        Sle => 14,
        Sgt => 15,
    }
}

/// The immediate of `vpcmp`.
fn int_predicate(predicate: IntPredicate) -> u8 {
    use IntPredicate::*;
    match predicate {
        Eq => 0,
        Slt | Ult => 1,
        Sle | Ule => 2,
        Ne => 4,
        Sge | Uge => 5,
        Sgt | Ugt => 6,
    }
}

/// The immediate of `cmpps`. SSE has only the first eight.
fn float_predicate(predicate: FloatPredicate) -> u8 {
    use FloatPredicate::*;
    let order = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
    order.iter().position(|&each| each == predicate).expect("all are listed") as u8
}

fn imm32(constant: Scalar) -> Option<i32> {
    register_value(constant).try_into().ok()
}

fn sign(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

impl Context<'_> {
    pub(super) fn masks(&self) -> bool {
        self.isa.has_masks()
    }

    fn compare(&mut self, x: Value, y: Value) -> VReg {
        let ty = Some(self.ir().ty(x));
        match self.ir().constant(y).and_then(imm32) {
            Some(immediate) => self.emit(CMPI, ty, immediate.into(), &[x.into()]),
            None => self.emit(CMP, ty, 0, &[x.into(), y.into()]),
        }
    }

    /// Only the second operand can be in memory, so a constant goes there where it can.
    fn compare_floats(&mut self, predicate: FloatPredicate, x: Value, y: Value) -> VReg {
        let swap = match self.isa.has_vex() {
            true => self.is_constant(x),
            false => float_predicate(predicate) > 7,
        };
        let (predicate, x, y) = if swap { (predicate.swapped(), y, x) } else { (predicate, x, y) };
        let ty = Some(self.ir().ty(x));
        self.emit(FCMP, ty, float_predicate(predicate).into(), &[x.into(), y.into()])
    }

    /// `x <= y` as `x < y + 1` and the like, with a constant operand that can move by one.
    fn as_strict(&self, predicate: IntPredicate, x: Value, y: Value) -> Option<(bool, Scalar)> {
        let (lesser, greater) = match predicate {
            IntPredicate::Sle => (x, y),
            IntPredicate::Sge => (y, x),
            _ => return None,
        };
        let moved = |value, step: i64| {
            let old = self.ir().constant(value)?;
            let new = Scalar::new(old.ty, old.bits.wrapping_add_signed(step));
            (Some(new.signed()) == old.signed().checked_add(step)).then_some((value == x, new))
        };
        moved(greater, 1).or_else(|| moved(lesser, -1))
    }

    /// Whether the comparison is the complement of one that is a single instruction.
    fn is_inverted(&self, predicate: IntPredicate, x: Value, y: Value) -> bool {
        matches!(predicate, IntPredicate::Ne | IntPredicate::Sle | IntPredicate::Sge)
            && self.as_strict(predicate, x, y).is_none()
    }

    fn compare_lanes(&mut self, predicate: IntPredicate, x: Value, y: Value) -> VReg {
        let ty = self.ir().ty(x);
        if self.is_inverted(predicate, x, y) {
            let (opposite, ones) =
                (self.compare_lanes(predicate.negated(), x, y), self.bits(ty, !0));
            return self.make(PXOR, ty, 0, &[opposite, ones]);
        }
        let mut operands = [self.vreg(x), self.vreg(y)];
        if let Some((first, moved)) = self.as_strict(predicate, x, y) {
            operands[usize::from(!first)] = self.bits(ty, moved.bits);
        }
        if matches!(predicate, IntPredicate::Slt | IntPredicate::Sle) {
            operands.reverse();
        }
        let op = match (predicate == IntPredicate::Eq, ty) {
            (true, VI32) => PCMPEQD,
            (true, _) => PCMPEQQ,
            (false, VI32) => PCMPGTD,
            (false, _) => PCMPGTQ,
        };
        self.make(op, ty, 0, &operands)
    }

    /// A register whose lanes have the sign bits of `mask`, and any other bits.
    fn signs(&mut self, mask: Value) -> VReg {
        const DEEP_ENOUGH: u32 = 4;
        self.signs_within(mask, DEEP_ENOUGH)
    }

    fn signs_within(&mut self, mask: Value, depth: u32) -> VReg {
        let ir = self.ir();
        let Some(op) = self.definition(mask).filter(|_| depth > 0) else { return self.vreg(mask) };
        let is_zero = |value| ir.constant(value).is_some_and(|constant| constant.bits == 0);
        match (ir[op].opcode, ir[op].imm, ir.operands(op)) {
            (Opcode::CmpI, Imm::Int(IntPredicate::Slt), &[x, zero])
            | (Opcode::CmpI, Imm::Int(IntPredicate::Sgt), &[zero, x])
                if is_zero(zero) =>
            {
                self.vreg(x)
            }
            (Opcode::OrI, _, &[a, b]) if self.has_one_use(mask) => {
                let ty = ir.ty(mask);
                let halves = [a, b].map(|half| self.signs_within(half, depth - 1));
                if halves == [self.vreg(a), self.vreg(b)] {
                    return self.vreg(mask);
                }
                self.make(POR, ty, 0, &halves)
            }
            _ => self.vreg(mask),
        }
    }

    /// Flags that are `NE` if any lane is set.
    fn test_lanes(&mut self, mask: Value) -> VReg {
        let ty = self.ir().ty(mask);
        if self.masks() {
            return self.make(KORTEST, ty, 0, &[self.vreg(mask); 2]);
        }
        let signs = self.signs(mask);
        let bits = self.make(MOVMSK, ty, 0, &[signs]);
        self.make(TEST, I32, 0, &[bits; 2])
    }

    /// `chosen` in the lanes where `signs` is negative, else `other`.
    pub(super) fn blend(
        &mut self,
        ty: Type,
        signs: impl Into<Operand>,
        chosen: impl Into<Operand>,
        other: impl Into<Operand>,
    ) -> VReg {
        let op = if self.isa.has_vex() { BLENDV } else { BLENDV0 };
        self.emit(op, Some(ty), 0, &[other.into(), chosen.into(), signs.into()])
    }

    /// A base, and an index if the address is a sum that nothing but memory accesses needs.
    fn address(&self, address: Value) -> VRegs {
        let ir = self.ir();
        let sum = self.definition(address).filter(|&op| ir[op].opcode == Opcode::AddI);
        match sum.map(|op| ir.operands(op)) {
            Some(&[base, index]) if !self.is_constant(index) && !self.is_constant(base) => {
                [base, index].map(|term| self.vreg(term)).into_iter().collect()
            }
            _ => [self.vreg(address)].into_iter().collect(),
        }
    }

    fn load(&mut self, op: MachineOp, address: Value, access: Access) -> VReg {
        let operands: SmallVec<[Operand; 2]> =
            self.address(address).into_iter().map(Into::into).collect();
        self.emit(op, None, access.offset.into(), &operands)
    }

    pub(super) fn store(
        &mut self,
        op: MachineOp,
        ty: Type,
        address: Value,
        value: impl Into<Operand>,
        access: Access,
    ) -> VReg {
        let mut operands = self.address(address);
        operands.insert(0, self.vreg(value));
        self.make(op, ty, access.offset.into(), &operands)
    }
}
