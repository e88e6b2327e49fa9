//! The registers that are allocated, and the stack frame.

use estrin_ir::{Lane, Type};

use super::Amd64;
use super::bytes::{Bytes, Fields, Rm};
use super::ops::{ADDI, ANDI, CMP, LEA, LOAD, ORI};
use crate::allocate::{Allocation, RegisterFile};
use crate::machine::{Class, Reg, RegSet};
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

/// From the top: the caller's rbp, where rbp points; saved registers; then, aligned, the slots.
pub struct Frame {
    saved: Vec<Reg>,
    bytes: i32,
    has_pointer: bool,
    has_landing_pad: bool,
    returns_wide_vector: bool,
    pub unwind: Unwind,
}

impl Frame {
    pub fn new(platform: Platform, allocation: &Allocation) -> Frame {
        let saved = allocation.to_save.iter().collect();
        let bytes = allocation.frame_bytes as i32;
        Frame {
            saved,
            bytes,
            has_pointer: bytes > 0 || allocation.reads_incoming(),
            has_landing_pad: platform.has_landing_pads(),
            returns_wide_vector: platform.vector_call.is_some_and(|call| call.bytes > 16),
            unwind: Unwind::default(),
        }
    }

    pub fn incoming(offset: i32) -> Rm {
        Rm::at(RBP, 16 + offset)
    }

    pub fn prologue(&mut self, out: &mut Bytes) {
        if self.has_landing_pad {
            out.code.extend(ENDBR64);
        }
        if self.has_pointer {
            push(out, &mut self.unwind, FRAME_POINTER);
            out.put(LOAD, Type::I64, Fields::new(RBP, 0, Rm::Reg(RSP)));
            self.unwind.record(out.code.len(), Change::SetFramePointer(FRAME_POINTER));
        }
        self.saved.iter().for_each(|&reg| push(out, &mut self.unwind, reg));
        self.unwind.record(out.code.len(), Change::EndPrologue);
        if self.bytes == 0 {
            return;
        }
        let alignment = i64::from(out.isa.vector_bytes);
        out.put(ANDI, Type::I64, Fields::new(4, 0, Rm::Reg(RSP)).with(-alignment));
        let grow = |bytes: i32| Fields::new(0, 0, Rm::Reg(RSP)).with((-bytes).into());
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

    pub fn epilogue(&mut self, out: &mut Bytes) {
        self.unwind.record(out.code.len(), Change::BeginEpilogue);
        if self.bytes > 0 {
            let below_saved = Rm::at(RBP, -8 * self.saved.len() as i32);
            out.put(LEA, Type::I64, Fields::new(RSP, 0, below_saved));
        }
        self.saved.iter().rev().for_each(|&reg| pop(out, &mut self.unwind, reg));
        if self.has_pointer {
            pop(out, &mut self.unwind, FRAME_POINTER);
        }
        if out.isa.vector_bytes > 16 && !self.returns_wide_vector {
            out.code.extend_from_slice(&VZEROUPPER);
        }
        const RET: u8 = 0xC3;
        out.code.push(RET);
        self.unwind.record(out.code.len(), Change::EndEpilogue);
    }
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
