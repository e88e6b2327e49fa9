//! The System V calling convention and the stack frame.

use estrin_ir::{Function, Lane, Type};

use super::Amd64;
use super::bytes::{Bytes, Fields, Rm};
use super::ops::{ADDI, ANDI, CMP, LEA, LOAD, ORI};
use crate::allocate::{Allocated, Registers};
use crate::machine::{Class, Place, Reg, RegSet};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;

const INT_ARGUMENTS: [u8; 6] = [7, 6, RDX, RCX, 8, 9];
/// rbx and r12 to r15.
const PRESERVED: u32 = 0xF008;
/// Divisions and shifts need the first three.
const RESERVED: u32 = 1 << RAX | 1 << RCX | 1 << RDX | 1 << RSP | 1 << RBP;
const PAGE: i32 = 4096;

pub fn registers(machine: Amd64, entry: &Function) -> Registers {
    let floats = match machine {
        _ if machine.has_masks() => u32::MAX,
        _ if machine.has_vex() => 0xFFFF,
        // SSE's blend takes its mask in xmm0.
        _ => 0xFFFE,
    };
    let mut ints = INT_ARGUMENTS.iter().map(|&number| Reg::new(Class::Int, number));
    let mut xmms = (0..8).map(|number| Reg::new(Class::Float, number));
    let mut stack = (0..).step_by(8).map(Place::Incoming);
    let is_int = |&value| entry.ir.ty(value).is_int();
    let arguments = entry.arguments().iter().filter_map(|value| {
        let reg = if is_int(value) { ints.next() } else { xmms.next() };
        reg.map(Place::Reg).or_else(|| stack.next())
    });
    let result = |value| Reg::new(if is_int(value) { Class::Int } else { Class::Float }, 0);
    Registers {
        allocatable: RegSet::of(Class::Int, 0xFFFF & !RESERVED)
            .union(RegSet::of(Class::Float, floats))
            .union(RegSet::of(Class::Mask, 0xFE)),
        preserved: RegSet::of(Class::Int, PRESERVED),
        has_mask_class: machine.has_masks(),
        widest: [Type::I64, Type::Simd(Lane::F32), Type::Simd(Lane::M32)],
        slot_bytes: machine.vector_bytes.into(),
        arguments: arguments.collect(),
        results: entry.returned().iter().map(result).collect(),
    }
}

/// From the top: the caller's rbp, where rbp points; saved registers; then, aligned, the slots.
pub struct Frame {
    saved: Vec<u8>,
    bytes: i32,
    has_pointer: bool,
}

impl Frame {
    pub fn new(allocated: &Allocated) -> Frame {
        let saved = allocated.to_save.iter().map(Reg::number).collect();
        let bytes = allocated.frame_bytes as i32;
        Frame { saved, bytes, has_pointer: bytes > 0 || allocated.reads_incoming() }
    }

    pub fn incoming(offset: i32) -> Rm {
        Rm::at(RBP, 16 + offset)
    }

    pub fn prologue(&self, out: &mut Bytes) {
        if self.has_pointer {
            push_or_pop(out, 0x50, RBP);
            out.put(LOAD, Type::I64, Fields::new(RBP, 0, Rm::Reg(RSP)));
        }
        self.saved.iter().for_each(|&reg| push_or_pop(out, 0x50, reg));
        if self.bytes == 0 {
            return;
        }
        let alignment = i64::from(out.machine.vector_bytes);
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

    pub fn epilogue(&self, out: &mut Bytes) {
        if self.bytes > 0 {
            let below_saved = Rm::at(RBP, -8 * self.saved.len() as i32);
            out.put(LEA, Type::I64, Fields::new(RSP, 0, below_saved));
        }
        self.saved.iter().rev().for_each(|&reg| push_or_pop(out, 0x58, reg));
        if self.has_pointer {
            push_or_pop(out, 0x58, RBP);
        }
        if out.machine.vector_bytes > 16 {
            const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
            out.code.extend_from_slice(&VZEROUPPER);
        }
        const RET: u8 = 0xC3;
        out.code.push(RET);
    }
}

fn push_or_pop(out: &mut Bytes, opcode: u8, reg: u8) {
    out.code.extend((reg >= 8).then_some(0x41));
    out.code.push(opcode + (reg & 7));
}
