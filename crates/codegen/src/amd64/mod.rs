//! amd64: scalar code, and SSE4.2, AVX2 or AVX-512.

mod bytes;
mod dispatch;
mod encode;
mod features;
mod fold;
mod frame;
mod halves;
mod listing;
mod lookup;
mod ops;
mod row;
mod select;
mod shuffle;
#[cfg(test)]
mod tests;

use estrin_ir::{Features, Function, Op};

use self::row::Row;
use crate::allocate::{Allocation, RegisterFile};
use crate::generator::{Disassembly, InstructionSet};
use crate::lower::{Lowering, Operand, Selector, lower};
use crate::machine::{Body, Constraints, MachineOp, Operation};
use crate::platform::Platform;
use crate::pool::Pool;
use crate::unwind::Unwind;

/// An x86-64 microarchitecture level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    V2,
    V3,
    V4,
}

impl Level {
    pub const ALL: [Level; 3] = [Level::V2, Level::V3, Level::V4];

    pub(crate) fn vector_bytes(self) -> u8 {
        16 << self as u8
    }
}

/// How one function is compiled. A scalar function has 16-byte registers at every level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Amd64 {
    level: Level,
    vector_bytes: u8,
}

impl Amd64 {
    fn has_vex(self) -> bool {
        self.level >= Level::V3
    }

    fn has_masks(self) -> bool {
        self.vector_bytes == 64
    }
}

fn row(op: MachineOp) -> &'static Row {
    &ops::ROWS[usize::from(op.0)]
}

impl Selector for Amd64 {
    const NAMES: &[&str] = ops::NAMES;

    fn constraints(self, operation: Operation) -> Constraints {
        row(operation.op).constraints(operation.ty, self.has_vex())
    }

    fn select(cx: &mut Lowering<Self>, op: Op) -> Option<Operand> {
        select::select(cx, op)
    }

    fn slot_bytes(self) -> u32 {
        self.vector_bytes.into()
    }
}

impl InstructionSet for Level {
    fn features(&self, simd: bool) -> Features {
        features::features(*self, simd)
    }

    fn select(&self, entry: &Function) -> (Body, Pool, RegisterFile) {
        let ir = &entry.ir;
        let is_simd = |value| ir.ty(value).is_simd();
        let simd = entry.arguments().iter().copied().any(is_simd)
            || ir.any_op(entry.region, |op| ir.results(op).any(is_simd));
        let isa = Amd64 { level: *self, vector_bytes: if simd { self.vector_bytes() } else { 16 } };
        let (mut body, pool) = lower(isa, entry, Pool::new(false));
        if simd && isa.has_vex() {
            fold::fold_loads(&mut body);
        }
        (body, pool, frame::registers(isa))
    }

    fn encode(
        &self,
        platform: Platform,
        allocation: &Allocation,
        file: &RegisterFile,
        pool: &mut Pool,
    ) -> (Vec<u8>, Unwind, Box<dyn Disassembly>) {
        // A slot is as wide as the function's registers.
        let isa = Amd64 { level: *self, vector_bytes: file.slot_bytes as u8 };
        let (code, unwind) = encode::encode(isa, platform, allocation, pool);
        (code, unwind, Box::new(listing::Decoded))
    }
}
