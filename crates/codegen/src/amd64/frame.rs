//! The registers that are allocated, and the stack frame.

use estrin_ir::{Lane, Type};

use super::Amd64;
use super::bytes::{Bytes, Fields, Rm};
use super::ops::{ADDI, ANDI, CMP, FLOAD, FSTORE, LEA, LOAD, ORI};
use crate::allocate::{Allocation, RegisterFile};
use crate::machine::{Class, MachineOp, Reg, RegSet};
use crate::object::ObjectFormat;
use crate::platform::Platform;
use crate::unwind::{Change, Unwind};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;

/// Divisions and shifts need the first three.
const RESERVED: u32 = 1 << RAX | 1 << RCX | 1 << RDX | 1 << RSP | 1 << RBP;
const PAGE: i32 = 4096;
const FRAME_POINTER: Reg = Reg::new(Class::Int, RBP);
pub const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
pub const ENDBR64: [u8; 4] = [0xF3, 0x0F, 0x1E, 0xFA];

pub fn registers(isa: Amd64) -> RegisterFile {
    let floats = match isa {
        _ if isa.has_masks() => u32::MAX,
        _ if isa.has_vex() => 0xFFFF,
        // SSE's blend takes its mask in xmm0.
        _ => 0xFFFE,
    };
    RegisterFile {
        allocatable: RegSet::of_both([0xFFFF & !RESERVED, floats])
            .union(RegSet::of(Class::Mask, 0xFE)),
        has_mask_class: isa.has_masks(),
        widest: [Type::I64, Type::Simd(Lane::F32), Type::Simd(Lane::M32)],
        slot_bytes: isa.vector_bytes.into(),
    }
}

/// From the top down:
///
/// ```text
/// return address
/// the caller's rbp             <- rbp
/// saved integer registers
/// saved xmm registers          <- rbp on Windows
/// padding to align the slots
/// slots                        <- rsp
/// ```
///
/// A profiler can follow rbp from frame to frame only if it points to the caller's. Windows' unwinder
/// needs it below all that is saved.
pub struct Frame {
    pushed: Vec<Reg>,
    stored: Vec<Reg>,
    /// For those that are stored, with the padding that aligns them.
    store_bytes: i32,
    /// For the slots.
    bytes: i32,
    has_pointer: bool,
    points_low: bool,
    has_landing_pad: bool,
    returns_wide_vector: bool,
    pub unwind: Unwind,
}

impl Frame {
    pub fn new(platform: Platform, allocation: &Allocation) -> Frame {
        let (pushed, stored): (Vec<_>, Vec<_>) =
            allocation.to_save.iter().partition(|reg| reg.class() == Class::Int);
        let bytes = allocation.frame_bytes as i32;
        let has_pointer = bytes > 0 || allocation.reads_incoming();
        let above = 8 * (1 + usize::from(has_pointer) + pushed.len());
        let store_bytes = if stored.is_empty() { 0 } else { 16 * stored.len() + above % 16 };
        Frame {
            pushed,
            stored,
            store_bytes: store_bytes as i32,
            bytes,
            has_pointer,
            points_low: platform.format == ObjectFormat::Coff,
            has_landing_pad: platform.has_landing_pads(),
            returns_wide_vector: platform.vector_call.is_some_and(|call| call.bytes > 16),
            unwind: Unwind::default(),
        }
    }

    /// From rbp to the last register that was pushed.
    fn last_pushed(&self) -> i32 {
        if self.points_low { self.store_bytes } else { -8 * self.pushed.len() as i32 }
    }

    /// From rbp to the caller's stack.
    pub fn incoming(&self) -> i32 {
        self.last_pushed() + 8 * self.pushed.len() as i32 + 16
    }

    pub fn prologue(&mut self, out: &mut Bytes) {
        if self.has_landing_pad {
            out.code.extend(ENDBR64);
        }
        if self.has_pointer {
            push(out, &mut self.unwind, FRAME_POINTER);
        }
        if !self.points_low {
            self.set_pointer(out);
        }
        self.pushed.iter().for_each(|&reg| push(out, &mut self.unwind, reg));
        if self.store_bytes > 0 {
            out.put(ADDI, Type::I64, grow(self.store_bytes));
            self.unwind.record(out.code.len(), Change::Grow(self.store_bytes));
        }
        if self.points_low {
            self.set_pointer(out);
        }
        self.transfer_stored(out, FSTORE, Change::Save);
        self.unwind.record(out.code.len(), Change::EndPrologue);
        self.allocate_slots(out);
    }

    fn set_pointer(&mut self, out: &mut Bytes) {
        if self.has_pointer {
            out.put(LOAD, Type::I64, Fields::new(RBP, 0, Rm::Reg(RSP)));
            self.unwind.record(out.code.len(), Change::SetFramePointer(FRAME_POINTER));
        }
    }

    /// Only Windows preserves any, and only their low 128 bits.
    fn transfer_stored(&mut self, out: &mut Bytes, op: MachineOp, change: fn(Reg, i32) -> Change) {
        let base = if self.has_pointer { RBP } else { RSP };
        let full_width = std::mem::replace(&mut out.isa.vector_bytes, 16);
        for (offset, &reg) in (0..).step_by(16).zip(&self.stored) {
            out.put(op, Type::Simd(Lane::F32), Fields::new(reg.number(), 0, Rm::at(base, offset)));
            self.unwind.record(out.code.len(), change(reg, offset));
        }
        out.isa.vector_bytes = full_width;
    }

    fn allocate_slots(&self, out: &mut Bytes) {
        if self.bytes == 0 {
            return;
        }
        let alignment = i64::from(out.isa.vector_bytes);
        out.put(ANDI, Type::I64, Fields::new(4, 0, Rm::Reg(RSP)).with(-alignment));
        // Touch each page in turn, so that a guard page is never jumped over.
        let probed = (self.bytes + 64) / PAGE * PAGE;
        if probed > 0 {
            out.put(LEA, Type::I64, Fields::new(RAX, 0, Rm::at(RSP, -probed)));
            let head = out.code.len();
            out.put(ADDI, Type::I64, grow(PAGE / 2));
            out.put(ORI, Type::I32, Fields::new(1, 0, Rm::at(RSP, 0)));
            out.put(CMP, Type::I64, Fields::new(RSP, 0, Rm::Reg(RAX)));
            let back = head.wrapping_sub(out.code.len() + 2) as u8;
            out.code.extend_from_slice(&[0x75, back]);
        }
        if self.bytes > probed {
            out.put(ADDI, Type::I64, grow(self.bytes - probed));
        }
    }

    /// Windows allows nothing but pops between the last move of the stack pointer and the return.
    pub fn epilogue(&mut self, out: &mut Bytes) {
        if out.isa.vector_bytes > 16 && !self.returns_wide_vector {
            out.code.extend_from_slice(&VZEROUPPER);
        }
        self.unwind.record(out.code.len(), Change::BeginEpilogue);
        self.transfer_stored(out, FLOAD, Change::Restore);
        if self.bytes > 0 {
            out.put(LEA, Type::I64, Fields::new(RSP, 0, Rm::at(RBP, self.last_pushed())));
        } else if self.store_bytes > 0 {
            out.put(ADDI, Type::I64, grow(-self.store_bytes));
        }
        self.pushed.iter().rev().for_each(|&reg| pop(out, &mut self.unwind, reg));
        if self.has_pointer {
            pop(out, &mut self.unwind, FRAME_POINTER);
        }
        const RET: u8 = 0xC3;
        out.code.push(RET);
        self.unwind.record(out.code.len(), Change::EndEpilogue);
    }
}

/// The fields of an `ADDI` that moves the stack pointer down.
fn grow(bytes: i32) -> Fields {
    Fields::new(0, 0, Rm::Reg(RSP)).with((-bytes).into())
}

fn push(out: &mut Bytes, unwind: &mut Unwind, reg: Reg) {
    push_or_pop(out, 0x50, reg.number());
    unwind.record(out.code.len(), Change::Push(reg));
}

fn pop(out: &mut Bytes, unwind: &mut Unwind, reg: Reg) {
    push_or_pop(out, 0x58, reg.number());
    unwind.record(out.code.len(), Change::Pop(reg));
}

fn push_or_pop(out: &mut Bytes, opcode: u8, reg: u8) {
    out.code.extend((reg >= 8).then_some(0x41));
    out.code.push(opcode + (reg & 7));
}
