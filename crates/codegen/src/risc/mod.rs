//! What the targets with 32-bit instructions and loads and stores have in common: rows, frames,
//! moves, the choice between near and far branches, and assembly.

mod assemble;
mod frame;
mod listing;
pub mod row;
pub mod scalar;
#[cfg(test)]
pub mod tests;

use estrin_ir::{Features, Function, Op, Type};

pub use self::assemble::{Assembler, Word};
use self::row::Row;
use crate::allocate::{Allocation, Label, Placed, RegisterFile};
use crate::generator::{Disassembly, InstructionSet};
use crate::lower::{Lowering, Operand, Selector, lower};
use crate::machine::{Body, Class, Constraints, MachineOp, Operation};
use crate::platform::Platform;
use crate::pool::Pool;
use crate::unwind::Unwind;

/// The registers that the shared code uses. None of them is allocatable.
#[derive(Clone, Copy)]
pub struct Reserved {
    pub stack: u8,
    pub scratch: u8,
    /// Holds the address of the pool, in a function that has one.
    pub pool: u8,
}

pub type Rules<I> = fn(&mut Lowering<I>, Op) -> Option<Operand>;

/// An instruction set. None of these may change the condition flags, unless an op is meant to.
pub trait Risc: Copy + 'static {
    const ROWS: &[Row];
    const NAMES: &[&str];
    /// Its `lower.rules`, compiled.
    const RULES: Rules<Self>;
    const RESERVED: Reserved;
    /// Assembler directives that keep each instruction as it is written.
    const DIRECTIVES: &str = "";
    /// If branches have a delay slot, the no-op that fills it where nothing better can.
    const DELAY_SLOT: Option<MachineOp> = None;
    /// The instruction that an indirect call must land on, if the processor can check that.
    const LANDING_PAD: Option<MachineOp> = None;

    fn features(self, simd: bool) -> Features;
    fn registers(self) -> RegisterFile;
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

    /// For rows that stand for more than their own constraints say.
    fn constraints(Operation { op, ty, .. }: Operation) -> Constraints {
        Self::ROWS[usize::from(op.0)].constraints(ty)
    }
    /// Comes first in a function that reads its caller's stack.
    fn spill_arguments(_out: &mut Assembler<Self>) {}
    /// For rows that stand for more than one instruction.
    fn operation(out: &mut Assembler<Self>, placed: &Placed) {
        out.placed(placed);
    }
}

impl<I: Risc> Selector for I {
    const NAMES: &[&str] = <I as Risc>::NAMES;

    fn constraints(self, operation: Operation) -> Constraints {
        <I as Risc>::constraints(operation)
    }

    fn select(cx: &mut Lowering<Self>, op: Op) -> Option<Operand> {
        I::RULES(cx, op)
    }

    fn slot_bytes(self) -> u32 {
        self.registers().slot_bytes
    }
}

impl<I: Risc> InstructionSet for I {
    fn features(&self, simd: bool) -> Features {
        Risc::features(*self, simd)
    }

    fn select(&self, entry: &Function) -> (Body, Pool, RegisterFile) {
        let (body, pool) = lower(*self, entry, Pool::new(Risc::features(*self, false).big_endian));
        (body, pool, self.registers())
    }

    fn encode(
        &self,
        platform: Platform,
        allocation: &Allocation,
        file: &RegisterFile,
        pool: &mut Pool,
    ) -> (Vec<u8>, Unwind, Box<dyn Disassembly>) {
        let frame = frame::Frame::new(platform, allocation, file.widest);
        let done = Assembler::run(*self, allocation, frame, std::mem::take(pool));
        *pool = done.pool;
        let big_endian = Risc::features(*self, false).big_endian;
        let bytes = if big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let code = done.words.iter().flat_map(|word| bytes(word.bits::<I>())).collect();
        (code, done.unwind, Box::new(listing::Words::<I>(done.words, std::marker::PhantomData)))
    }
}
