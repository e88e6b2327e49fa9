//! amd64: scalar code, and SSE4.2, AVX2 or AVX-512.

mod abi;
mod bytes;
mod encode;
mod features;
mod listing;
mod ops;
mod row;
mod select;
mod shuffle;
#[cfg(test)]
mod tests;

use estrin_ir::{Features, Function, Op};
use object::{Architecture, Endianness};

use self::row::Row;
use crate::allocate::allocate;
use crate::elf::Header;
use crate::lower::{Lowering, Operand, Selector, lower};
use crate::machine::{Constraints, MachineOp, Operation};
use crate::pool::Pool;
use crate::target::{Encoded, Machine};

/// An x86-64 microarchitecture level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    V2,
    V3,
    V4,
}

impl Level {
    fn vector_bytes(self) -> u8 {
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

impl Machine for Level {
    fn features(&self, simd: bool) -> Features {
        features::features(*self, simd)
    }

    fn header(&self) -> Header {
        Header::new(Architecture::X86_64, Endianness::Little, 0)
    }

    fn encode(&self, entry: &Function) -> Encoded {
        let (ir, mut simd) = (&entry.ir, false);
        ir.walk(entry.region, &mut |op| simd |= ir.results(op).any(|at| ir.ty(at).is_simd()));
        let machine =
            Amd64 { level: *self, vector_bytes: if simd { self.vector_bytes() } else { 16 } };
        let (body, pool) = lower(machine, entry, Pool::new(false));
        encode::encode(machine, &allocate(&body, &abi::registers(machine, entry)), pool)
    }

    fn list(&self, entry: &Function, prefix: &str, out: &mut String) -> Pool {
        let Encoded { code, pool } = self.encode(entry);
        listing::list(&code, prefix, out);
        pool
    }
}
