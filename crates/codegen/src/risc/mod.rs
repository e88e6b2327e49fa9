//! What the targets with 32-bit instructions and loads and stores have in common: rows, frames,
//! moves, the choice between near and far branches, and assembly.

mod assemble;
mod frame;
mod listing;
pub mod row;
pub mod scalar;
#[cfg(test)]
pub mod tests;

use estrin_ir::{Features, Function, Type};

pub use self::assemble::{Assembler, Word};
use self::row::Row;
use crate::allocate::{Label, Placed, Registers, allocate};
use crate::elf::Header;
use crate::lower::{Selector, lower};
use crate::machine::{Class, MachineOp};
use crate::pool::Pool;
use crate::target::{Encoded, Machine};

/// The registers that the shared code uses. None of them is allocatable.
#[derive(Clone, Copy)]
pub struct Reserved {
    pub stack: u8,
    pub scratch: u8,
    /// Holds the address of the pool, in a function that has one.
    pub pool: u8,
}

/// An instruction set. None of these may change the condition flags, unless an op is meant to.
pub trait Isa: Selector {
    const ROWS: &[Row];
    const RESERVED: Reserved;
    /// Assembler directives that keep each instruction as it is written.
    const DIRECTIVES: &str = "";
    /// If branches have a delay slot, the no-op that fills it where nothing better can.
    const DELAY_SLOT: Option<MachineOp> = None;

    fn features(self, simd: bool) -> Features;
    fn header(self) -> Header;
    fn registers(self, entry: &Function) -> Registers;
    /// `kind` is the letter that a format's syntax has for it.
    fn register_name(kind: char, number: u8, ty: Type) -> String;

    /// The load and the store that move a value of type `ty` in a register of `class`.
    fn accesses(self, class: Class, ty: Type) -> [(MachineOp, Type); 2];
    fn copy(out: &mut Assembler<Self>, class: Class, to: u8, from: u8, ty: Type);
    /// Sets a register to `value`, extended by its sign.
    fn integer(out: &mut Assembler<Self>, to: u8, value: i32);
    /// Adds to a pointer, which may be the stack's. It may use the scratch register.
    fn offset(out: &mut Assembler<Self>, to: u8, base: u8, offset: i32);
    /// Sets the pool register.
    fn find_pool(out: &mut Assembler<Self>);
    /// A jump over any distance.
    fn jump(out: &mut Assembler<Self>, target: Label);
    fn leave(out: &mut Assembler<Self>);

    /// Comes first in a function that reads its caller's stack.
    fn spill_arguments(_out: &mut Assembler<Self>) {}
    /// For rows that stand for more than one instruction.
    fn operation(out: &mut Assembler<Self>, placed: &Placed) {
        out.placed(placed);
    }
}

fn assemble<I: Isa>(isa: I, entry: &Function) -> Assembler<I> {
    let (body, pool) = lower(isa, entry, Pool::new(isa.features(false).big_endian));
    let registers = isa.registers(entry);
    Assembler::run(isa, &allocate(&body, &registers), registers.widest, pool)
}

impl<I: Isa> Machine for I {
    fn features(&self, simd: bool) -> Features {
        Isa::features(*self, simd)
    }

    fn header(&self) -> Header {
        Isa::header(*self)
    }

    fn encode(&self, entry: &Function) -> Encoded {
        let Assembler { words, pool, .. } = assemble(*self, entry);
        let big_endian = Isa::features(*self, false).big_endian;
        let bytes = if big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        Encoded { code: words.iter().flat_map(|word| bytes(word.bits::<I>())).collect(), pool }
    }

    fn list(&self, entry: &Function, prefix: &str, out: &mut String) -> Pool {
        let Assembler { words, pool, .. } = assemble(*self, entry);
        listing::list::<I>(&words, prefix, out);
        pool
    }
}
