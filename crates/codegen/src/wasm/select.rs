//! The rules, and their helpers.

use estrin_ir::{Flags, Op, Table, Type, Value};

use super::ops::*;
use super::{POOL_ADDRESS, Wasm};
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::VReg;

type Context<'ir> = Lowering<'ir, Wasm>;
type Replacement = Operand;

include!(concat!(env!("OUT_DIR"), "/wasm.rs"));

pub fn select(cx: &mut Context, op: Op) -> Option<Operand> {
    generated::apply_rules(cx, op)
}

fn sign(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

impl Context<'_> {
    fn not(&mut self, ty: Type, truth: impl Into<Operand>) -> VReg {
        self.make(if ty.is_simd() { NOT } else { EQZ }, ty, 0, &[self.vreg(truth)])
    }

    fn choose(&mut self, ty: Type, truth: impl Into<Operand>, chosen: Value, other: Value) -> VReg {
        let is_zero = |value| self.ir().constant(value).is_some_and(|constant| constant.bits == 0);
        let zeros = (is_zero(chosen), is_zero(other));
        let (truth, chosen, other) = (self.vreg(truth), self.vreg(chosen), self.vreg(other));
        match zeros {
            _ if !ty.is_simd() => self.make(SELECT, ty, 0, &[chosen, other, truth]),
            (_, true) => self.make(AND, ty, 0, &[chosen, truth]),
            (true, _) => self.make(ANDNOT, ty, 0, &[other, truth]),
            _ => self.make(BITSELECT, ty, 0, &[chosen, other, truth]),
        }
    }

    /// The low `bytes` of each 32-bit lane, side by side at the bottom of a register.
    fn narrow(&mut self, x: Value, bytes: u64) -> VReg {
        let lane = |byte: u64| byte / bytes % 4 * 4 + byte % bytes;
        let order = (0..8).map(|byte| lane(byte) << (8 * byte)).sum();
        let order = self.bits(VI64, order);
        self.make(SWIZZLE, VI32, 0, &[self.vreg(x), order])
    }

    /// Wasm has no gather, so each lane is loaded by itself.
    fn look_up(&mut self, index: Value, ty: Type, Table(entries): &Table) -> VReg {
        let table = i64::from(POOL_ADDRESS + self.pool.intern(ty.bits(), entries.iter().copied()));
        let (mut index, words) = (self.vreg(index), if ty.is_simd() { VI32 } else { I32 });
        if ty.bits() == 64 && !ty.is_simd() {
            index = self.make(WRAP, I32, 0, &[index]);
        }
        let last = self.bits(words, entries.len() as u64 - 1);
        let index = self.make(AND, words, 0, &[index, last]);
        let scale = self.bits(I32, (ty.bits() / 8).ilog2().into());
        let offsets = self.make(SHL, words, 0, &[index, scale]);
        if !ty.is_simd() {
            return self.make(LOAD, ty, table, &[offsets]);
        }
        let (first, further, lane_words) = match ty.bits() {
            32 => (LOAD32_ZERO, LOAD32_LANE, 1),
            _ => (LOAD64_ZERO, LOAD64_LANE, 2),
        };
        let offset = self.make(EXTRACT, VI32, 0, &[offsets]);
        let mut gathered = self.make(first, ty, table, &[offset]);
        for lane in 1..4 / lane_words {
            let offset = self.make(EXTRACT, VI32, lane * lane_words, &[offsets]);
            gathered = self.make(further, ty, lane << 32 | table, &[offset, gathered]);
        }
        gathered
    }
}
