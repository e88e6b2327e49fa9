//! The section that holds DWARF's rules for unwinders at run time, as the Linux Standard Base gives
//! it: one common entry (CIE), and then an entry (FDE) for each function.

use object::{Endian, Endianness};

use super::dwarf::{self, DATA_ALIGNMENT, Entry};
use crate::object::{Code, ObjectFormat};
use crate::platform::Platform;

/// How a pointer is encoded: its base in the high four bits, and its type in the low four.
const FROM_ITSELF: u8 = 0x10;
const FROM_HEADER: u8 = 0x30;
const UNSIGNED_32: u8 = 0x03;
const SIGNED_32: u8 = 0x0B;

pub struct EhFrame {
    pub bytes: Vec<u8>,
    /// One for each function, in order.
    pub references: Vec<Reference>,
    order: Endianness,
}

/// A field, zero so far, that is to hold the distance from itself to a function. It is 32 bits wide
/// in ELF and 64 in Mach-O.
pub struct Reference {
    pub field: usize,
    /// The function's offset in the code.
    pub function: usize,
}

/// An FDE's length and its pointer to the CIE come before its [`Reference`].
const BEFORE_REFERENCE: usize = 8;

impl EhFrame {
    pub fn new(platform: Platform, code: &Code) -> EhFrame {
        let (isa, entry) = (platform.isa, Entry::of(platform.isa));
        let (encoding, width) = match platform.format {
            ObjectFormat::MachO => (FROM_ITSELF, 8),
            _ => (FROM_ITSELF | SIGNED_32, 4),
        };
        let mut out = EhFrame { bytes: vec![], references: vec![], order: isa.byte_order() };
        out.entry(|out| {
            // Id 0, version 1, and "zR": one byte of augmentation says how pointers are encoded.
            out.bytes.extend(b"\0\0\0\0\x01zR\0");
            let (code_alignment, data_alignment) = (1, DATA_ALIGNMENT as u8 & 0x7F);
            out.bytes.extend([code_alignment, data_alignment, entry.return_address, 1, encoding]);
            entry.rules().for_each(|rule| rule.encode(&mut out.bytes));
        });
        for symbol in &code.symbols {
            out.entry(|out| {
                out.number(out.bytes.len(), 4);
                out.references.push(Reference { field: out.bytes.len(), function: symbol.offset });
                out.number(0, width);
                out.number(symbol.size, width);
                let (augmentation_bytes, mut position) = (0, 0);
                out.bytes.push(augmentation_bytes);
                for (offset, rule) in dwarf::rules(isa, &symbol.unwind, symbol.size) {
                    out.advance(offset - std::mem::replace(&mut position, offset));
                    rule.encode(&mut out.bytes);
                }
            });
        }
        out
    }

    /// `.eh_frame` and its index `.eh_frame_hdr`, for a linked ELF file in which they and the code have
    /// these addresses. Their lengths do not depend on the addresses.
    pub fn linked(&self, code: u64, eh_frame: u64, header: u64) -> [Vec<u8>; 2] {
        let distance = |from: u64, to: u64| self.order.write_u32(to.wrapping_sub(from) as u32);
        let terminator = [0; 4];
        let mut frames = [&self.bytes[..], &terminator].concat();
        let mut index = vec![1, FROM_ITSELF | SIGNED_32, UNSIGNED_32, FROM_HEADER | SIGNED_32];
        index.extend(distance(header + 4, eh_frame));
        index.extend(self.order.write_u32(self.references.len() as u32));
        for &Reference { field, function } in &self.references {
            let (address, function) = (eh_frame + field as u64, code + function as u64);
            frames[field..field + 4].copy_from_slice(&distance(address, function));
            index.extend(distance(header, function));
            index.extend(distance(header, address - BEFORE_REFERENCE as u64));
        }
        [frames, index]
    }

    /// Puts an entry's length before its contents, which it pads with no-ops.
    fn entry(&mut self, contents: impl FnOnce(&mut EhFrame)) {
        let start = self.bytes.len();
        self.number(0, 4);
        contents(self);
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        let length = self.order.write_u32((self.bytes.len() - start - 4) as u32);
        self.bytes[start..start + 4].copy_from_slice(&length);
    }

    fn number(&mut self, value: usize, width: usize) {
        let bytes = self.order.write_u64(value as u64);
        self.bytes.extend(if self.order.is_big_endian() {
            &bytes[8 - width..]
        } else {
            &bytes[..width]
        });
    }

    /// `DW_CFA_advance_loc`, or one of its longer forms.
    fn advance(&mut self, bytes: usize) {
        let (opcode, width) = match bytes {
            0 => return,
            1..0x40 => (0x40 + bytes as u8, 0),
            0x40..0x100 => (2, 1),
            0x100..0x1_0000 => (3, 2),
            _ => (4, 4),
        };
        self.bytes.push(opcode);
        self.number(bytes, width);
    }
}
