//! A function as a flat list of instructions over numbered slots, each of which holds one real.
//!
//! Vectors and complex numbers are lists of slots, so ops that only rearrange them cost nothing when
//! the tape runs. What a slot holds is up to the [`Domain`].

mod compile;
mod control;
mod print;
mod vector;

use std::convert::Infallible;

use estrin_ir::{Op, Type};

pub use compile::Compiler;
pub use print::Piece;

use crate::Bits;
use crate::operation::Operation;

pub type Slot = u32;

/// Takes the results that nobody reads, and fills the places of operands that an op lacks.
const SPARE: Slot = 0;

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    pub operands: [Slot; 4],
    pub results: [Slot; 2],
    pub source: Op,
}

impl Step {
    #[inline]
    pub fn store<V>(&self, [first, second]: [V; 2], slots: &mut [V]) {
        slots[self.results[0] as usize] = first;
        slots[self.results[1] as usize] = second;
    }
}

#[derive(Clone, Debug)]
enum Instruction {
    Apply(Step),
    Copy { from: Slot, to: Slot },
    Jump { to: usize },
    JumpUnless { condition: Slot, to: usize },
    Pause(Box<Event>),
}

/// What a tape cannot do within its own slots.
#[derive(Clone, Debug)]
pub enum Event {
    Return(Vec<Slot>),
    Call {
        source: Op,
        arguments: Vec<Slot>,
        results: Vec<Slot>,
    },
    Print(Vec<Piece>),
    /// The slot is to be given the caller's stop flag.
    Poll(Slot),
}

#[derive(Clone, Debug, Default)]
pub struct Tape {
    instructions: Vec<Instruction>,
    constants: Vec<(Slot, Type, Bits)>,
    pub slot_count: usize,
    pub arguments: Vec<Slot>,
}

/// What a tape computes with.
pub trait Domain {
    type Value: Clone + Default;
    type Error;

    fn constant(&mut self, ty: Type, bits: Bits) -> Self::Value;
    fn is_true(value: &Self::Value) -> bool;
    fn apply(&mut self, step: &Step, slots: &mut [Self::Value]) -> Result<(), Self::Error>;
}

/// Computes as a kernel does: every result is rounded to its type.
pub struct AsCompiled;

impl Domain for AsCompiled {
    type Value = Bits;
    type Error = Infallible;

    fn constant(&mut self, _: Type, bits: Bits) -> Bits {
        bits
    }

    fn is_true(value: &Bits) -> bool {
        *value != 0
    }

    #[inline]
    fn apply(&mut self, step: &Step, slots: &mut [Bits]) -> Result<(), Infallible> {
        step.store(step.operation.apply(step.operands.map(|slot| slots[slot as usize])), slots);
        Ok(())
    }
}

impl Tape {
    /// Slots with the constants in place. They serve for any number of runs.
    pub fn new_slots<D: Domain>(&self, domain: &mut D) -> Vec<D::Value> {
        let mut slots = vec![D::Value::default(); self.slot_count];
        for &(slot, ty, bits) in &self.constants {
            slots[slot as usize] = domain.constant(ty, bits);
        }
        slots
    }

    /// Runs from `position` up to the next event, and leaves `position` just past it.
    pub fn resume<D: Domain>(
        &self,
        domain: &mut D,
        slots: &mut [D::Value],
        position: &mut usize,
    ) -> Result<&Event, D::Error> {
        loop {
            let instruction = &self.instructions[*position];
            *position += 1;
            match *instruction {
                Instruction::Apply(ref step) => domain.apply(step, slots)?,
                Instruction::Copy { from, to } => slots[to as usize] = slots[from as usize].clone(),
                Instruction::JumpUnless { condition, .. }
                    if D::is_true(&slots[condition as usize]) => {}
                Instruction::Jump { to } | Instruction::JumpUnless { to, .. } => *position = to,
                Instruction::Pause(ref event) => return Ok(event),
            }
        }
    }

    /// Runs the tape of a `Function`, which neither calls nor prints. Gives the slots of its results.
    pub fn run<D: Domain>(
        &self,
        domain: &mut D,
        slots: &mut [D::Value],
    ) -> Result<&[Slot], D::Error> {
        match self.resume(domain, slots, &mut 0)? {
            Event::Return(results) => Ok(results),
            event => unreachable!("a `Function` has no {event:?}"),
        }
    }
}
