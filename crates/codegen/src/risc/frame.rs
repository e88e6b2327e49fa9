//! The stack frame: saved registers on top, and the slots below them.

use estrin_ir::Type;

use super::{Assembler, Risc};
use crate::allocate::Allocation;
use crate::machine::{Class, RegSet};
use crate::platform::Platform;
use crate::unwind::Change;

const PAGE: i32 = 4096;

pub struct Frame {
    saved: RegSet,
    saved_bytes: i32,
    slot_bytes: i32,
    pointer: Type,
    reads_incoming: bool,
    has_landing_pad: bool,
}

impl Frame {
    pub fn new(platform: Platform, allocation: &Allocation, widest: [Type; 3]) -> Frame {
        Frame {
            saved: allocation.to_save,
            saved_bytes: (8 * allocation.to_save.len()).next_multiple_of(16) as i32,
            slot_bytes: allocation.frame_bytes.next_multiple_of(16) as i32,
            pointer: widest[Class::Int as usize],
            reads_incoming: allocation.reads_incoming(),
            has_landing_pad: platform.has_landing_pads(),
        }
    }

    pub fn bytes(&self) -> i32 {
        self.saved_bytes + self.slot_bytes
    }
}

impl<I: Risc> Assembler<I> {
    pub(super) fn prologue(&mut self) {
        if let Some(pad) = I::LANDING_PAD.filter(|_| self.frame.has_landing_pad) {
            self.put(pad, Type::I32, 0, &[]);
        }
        if self.frame.reads_incoming {
            I::spill_arguments(self);
        }
        self.move_stack(-self.frame.saved_bytes);
        self.transfer_saved(1);
        // Touch each page in turn, so that a guard page is never jumped over.
        let [_, store] = self.isa.accesses(Class::Int, self.frame.pointer);
        for _ in 0..self.frame.slot_bytes / PAGE {
            self.move_stack(-PAGE);
            self.access(store, I::RESERVED.scratch, I::RESERVED.stack, 0);
        }
        self.move_stack(-self.frame.slot_bytes % PAGE);
        self.record(Change::EndPrologue);
    }

    pub(super) fn epilogue(&mut self) {
        self.record(Change::BeginEpilogue);
        self.move_stack(self.frame.slot_bytes);
        self.transfer_saved(0);
        self.move_stack(self.frame.saved_bytes);
        I::leave(self);
        self.record(Change::EndEpilogue);
    }

    fn move_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            I::offset(self, I::RESERVED.stack, I::RESERVED.stack, bytes);
            self.record(Change::Grow(-bytes));
        }
    }

    /// Loads them (0) or stores them (1). Every convention preserves 64 bits of a float register.
    fn transfer_saved(&mut self, direction: usize) {
        for (offset, reg) in (0..).step_by(8).zip(self.frame.saved.iter()) {
            let ty = if reg.class() == Class::Int { self.frame.pointer } else { Type::F64 };
            let access = self.isa.accesses(reg.class(), ty)[direction];
            self.access(access, reg.number(), I::RESERVED.stack, offset);
            self.record([Change::Restore, Change::Save][direction](reg, offset));
        }
    }
}
