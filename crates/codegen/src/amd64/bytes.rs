//! The bytes of one instruction, from its row and its fields: legacy, VEX or EVEX.

use estrin_ir::Type;

use super::Amd64;
use super::row::{Form, Prefix, Row, Scheme, W};
use crate::machine::MachineOp;

/// The operand that the ModRM byte describes.
#[derive(Clone, Copy, Debug)]
pub enum Rm {
    Reg(u8),
    Memory { base: u8, index: Option<Index>, offset: i32 },
    Pool(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub reg: u8,
    pub shift: u8,
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Rm {
        Rm::Memory { base, index: None, offset }
    }

    /// The bits above the low three of the index register, and of the base or only register.
    fn extensions(self) -> (u8, u8) {
        match self {
            Rm::Reg(reg) => (0, reg >> 3),
            Rm::Memory { base, index, .. } => (index.map_or(0, |index| index.reg >> 3), base >> 3),
            Rm::Pool(_) => (0, 0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fields {
    pub reg: u8,
    /// The operand that only VEX and EVEX can name; 0 if there is none.
    pub vvvv: u8,
    pub rm: Rm,
    pub mask: u8,
    /// Added to the opcode: a condition, or the order of an FMA.
    pub variant: u8,
    pub immediate: i64,
}

impl Fields {
    pub fn new(reg: u8, vvvv: u8, rm: Rm) -> Fields {
        Fields { reg, vvvv, rm, mask: 0, variant: 0, immediate: 0 }
    }

    pub fn with(self, immediate: i64) -> Fields {
        Fields { immediate, ..self }
    }
}

pub struct Bytes {
    pub isa: Amd64,
    pub code: Vec<u8>,
    /// Where displacements are that still lack the position of the pool.
    pub pool_references: Vec<usize>,
}

impl Bytes {
    pub fn put(&mut self, op: MachineOp, ty: Type, fields: Fields) {
        let row = super::row(op);
        let (wide, scalar) = (ty.bits() == 64, row.is_scalar(ty));
        let own_length = if scalar { 16 } else { self.isa.vector_bytes };
        let length = row.length.unwrap_or(own_length);
        let (index, base) = fields.rm.extensions();
        let upper_register = (fields.reg | fields.vvvv) >= 16 || (index | base) >= 2;
        let scheme = match row.scheme {
            Scheme::Sse if !self.isa.has_vex() => Scheme::Legacy,
            Scheme::Sse | Scheme::Vex if length == 64 || upper_register => Scheme::Evex,
            scheme => scheme,
        };
        let prefix = match row.prefix {
            Prefix::Fixed(prefix) => prefix,
            Prefix::ByFloat | Prefix::ByWidth => u8::from(wide) + 2 * u8::from(scalar),
        };
        let w = u8::from(match row.w {
            W::Zero => false,
            W::One => true,
            W::ByWidth => wide,
            W::ByWidthInEvex => wide && scheme == Scheme::Evex,
            W::OneInEvex => scheme == Scheme::Evex,
        });
        match scheme {
            Scheme::Legacy => self.legacy_prefix(row, prefix, w, fields),
            Scheme::Sse | Scheme::Vex => self.vex_prefix(row, prefix, w, length, fields),
            Scheme::Evex => self.evex_prefix(row, prefix, w, length, fields),
        }
        let step = if scalar { row.scalar_step } else { 0 };
        self.code.push(row.opcodes[usize::from(wide)] + step + fields.variant);
        self.operands(row, fields, scheme == Scheme::Evex);
        let immediate = fields.immediate.to_le_bytes();
        self.code.extend_from_slice(&immediate[..row.immediate_bytes.into()]);
    }

    fn legacy_prefix(&mut self, row: &Row, prefix: u8, w: u8, fields: Fields) {
        self.code.extend([None, Some(0x66), Some(0xF3), Some(0xF2)][usize::from(prefix)]);
        let (index, base) = fields.rm.extensions();
        let rex = w << 3 | (fields.reg >> 3) << 2 | index << 1 | base;
        // Without REX, byte registers 4 to 7 would be ah to bh.
        let names_a_byte = matches!((row.map, row.opcodes[0]), (0, 0x88) | (1, 0x90 | 0xB6));
        if rex != 0 || names_a_byte {
            self.code.push(0x40 | rex);
        }
        let escapes: [&[u8]; 4] = [&[], &[0x0F], &[0x0F, 0x38], &[0x0F, 0x3A]];
        self.code.extend_from_slice(escapes[usize::from(row.map)]);
    }

    fn vex_prefix(&mut self, row: &Row, prefix: u8, w: u8, length: u8, fields: Fields) {
        let (index, base) = fields.rm.extensions();
        let last = (!fields.vvvv & 15) << 3 | (length / 32) << 2 | prefix;
        let inverted = !((fields.reg >> 3) << 2 | index << 1 | base) << 5;
        if row.map == 1 && (w | index | base) == 0 {
            self.code.extend_from_slice(&[0xC5, inverted & 0x80 | last]);
        } else {
            self.code.extend_from_slice(&[0xC4, inverted | row.map, w << 7 | last]);
        }
    }

    fn evex_prefix(&mut self, row: &Row, prefix: u8, w: u8, length: u8, fields: Fields) {
        let Fields { reg, vvvv, rm, mask, .. } = fields;
        let (index, base) = rm.extensions();
        let x = if matches!(rm, Rm::Reg(_)) { base >> 1 } else { index & 1 };
        let v = if row.form == Form::Gather { index >> 1 } else { vvvv >> 4 };
        self.code.extend_from_slice(&[
            0x62,
            !((reg >> 3 & 1) << 3 | x << 2 | (base & 1) << 1 | reg >> 4) << 4 | row.map,
            w << 7 | (!vvvv & 15) << 3 | 4 | prefix,
            (length / 32) << 5 | (v ^ 1) << 3 | mask,
        ]);
    }

    fn operands(&mut self, row: &Row, fields: Fields, evex: bool) {
        let reg = (fields.reg & 7) << 3;
        match fields.rm {
            Rm::Reg(rm) => self.code.push(0xC0 | reg | rm & 7),
            Rm::Pool(offset) => {
                self.code.push(reg | 5);
                self.pool_references.push(self.code.len());
                let next = self.code.len() + 4 + usize::from(row.immediate_bytes);
                self.code.extend_from_slice(&offset.wrapping_sub(next as u32).to_le_bytes());
            }
            Rm::Memory { base, index, offset } => {
                // EVEX scales a one-byte offset by a size that depends on the instruction.
                let (mode, size) = match offset {
                    0 if base & 7 != 5 => (0x00, 0),
                    -128..=127 if !evex => (0x40, 1),
                    _ => (0x80, 4),
                };
                if index.is_some() || base & 7 == 4 {
                    let Index { reg: index, shift } = index.unwrap_or(Index { reg: 4, shift: 0 });
                    let sib = shift << 6 | (index & 7) << 3 | base & 7;
                    self.code.extend_from_slice(&[mode | reg | 4, sib]);
                } else {
                    self.code.push(mode | reg | base & 7);
                }
                self.code.extend_from_slice(&offset.to_le_bytes()[..size]);
            }
        }
    }

    /// Adds `amount` to the four bytes at `position`.
    pub fn patch(&mut self, position: usize, amount: usize) {
        let field = self.code[position..].first_chunk_mut().expect("the field was written");
        *field = u32::from_le_bytes(*field).wrapping_add(amount as u32).to_le_bytes();
    }
}
