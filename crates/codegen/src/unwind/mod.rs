//! Unwind data, with which a debugger, a profiler or `backtrace()` finds a function's caller from any
//! of its instructions. A prologue or an epilogue records what each instruction does to the frame,
//! and each format is written from that one record.
//!
//! ```text
//! code             recorded               DWARF                      Windows
//! push %rbp        Push(rbp)              .cfi_def_cfa_offset 16     .seh_pushreg %rbp
//!                                         .cfi_offset 6, -16
//! mov %rsp, %rbp   SetFramePointer(rbp)   .cfi_def_cfa_register 6    .seh_setframe %rbp, 0
//! ```

pub mod dwarf;
mod eh_frame;
pub mod windows_amd64;
pub mod windows_arm64;

use std::ops::Range;

pub use self::eh_frame::EhFrame;
use crate::machine::Reg;

/// What an instruction has done to the frame, or a boundary between the parts of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// The stack pointer went down by so many bytes, or up if they are negative.
    Grow(i32),
    Push(Reg),
    Pop(Reg),
    /// The register was stored so many bytes above the stack pointer.
    Save(Reg, i32),
    /// It was loaded from there.
    Restore(Reg, i32),
    /// The stack pointer was copied to this register. Until that is popped, the stack pointer may
    /// move without a record.
    SetFramePointer(Reg),
    /// The return address is now in the integer register of this number.
    ReturnAddressIn(u8),
    EndPrologue,
    BeginEpilogue,
    /// It follows the return. Whatever comes next is cold code, which runs in the full frame.
    EndEpilogue,
}

/// The changes that one function makes to its frame. The default suits code that makes none.
#[derive(Clone, Debug, Default)]
pub struct Unwind {
    /// Each with the offset from which it holds, in order.
    changes: Vec<(usize, Change)>,
}

impl Unwind {
    pub(crate) fn record(&mut self, offset: usize, change: Change) {
        self.changes.push((offset, change));
    }

    /// Whether it moves the stack pointer, as it must to save a register.
    pub(crate) fn has_frame(&self) -> bool {
        self.changes.iter().any(|it| matches!(it.1, Change::Grow(_) | Change::Push(_)))
    }
}

/// Windows' unwind data for a stretch of a function's code.
pub(crate) struct Fragment {
    pub code: Range<usize>,
    pub data: Vec<u8>,
}

/// Lines of assembly, each with the offset of the instruction that it is, or that it precedes.
pub(crate) type Lines = Vec<(usize, String)>;
