//! A row of the op table: an instruction's name, and its opcode for each shape that has it.

use estrin_ir::Type;

use crate::lower::types::*;
use crate::machine::{Constraints, MachineOp, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    I32,
    I64,
    F32,
    F64,
    V128,
}

impl ValueType {
    pub fn of(ty: Type) -> ValueType {
        match ty {
            I1 | I32 => ValueType::I32,
            I64 => ValueType::I64,
            F32 => ValueType::F32,
            F64 => ValueType::F64,
            Type::Simd(_) => ValueType::V128,
            _ => unreachable!("an entry point has no {ty}"),
        }
    }

    pub fn name(self) -> &'static str {
        ["i32", "i64", "f32", "f64", "v128"][self as usize]
    }
}

/// The types that pick an opcode, and what each puts before a name that begins with a dot.
pub const SHAPES: [(Type, &str); 8] = [
    (I32, "i32"),
    (I64, "i64"),
    (F32, "f32"),
    (F64, "f64"),
    (VI32, "i32x4"),
    (VI64, "i64x2"),
    (VF32, "f32x4"),
    (VF64, "f64x2"),
];

fn shape(ty: Type) -> usize {
    let ty = match ty {
        I1 => I32,
        M32 => VI32,
        M64 => VI64,
        _ => ty,
    };
    SHAPES.iter().position(|shape| shape.0 == ty).expect("an entry point has no other type")
}

/// In the table, for a shape that lacks the instruction.
pub const NONE: u16 = u16::MAX;

/// What an [`Operation`]'s immediate means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    /// An empty block type.
    Block,
    /// A local, a label or a lane.
    Index,
    /// The bits of a constant. A `v128` has them twice.
    Bits,
    /// What to add to the address. The access promises no alignment.
    Offset,
    /// An offset, and above its 32 bits a lane.
    OffsetAndLane,
    /// Four hexadecimal digits, lane 0 first: which 32-bit lanes of two operands to take.
    Words,
}

/// The 16 byte lanes that [`Immediate::Words`] stands for.
pub fn byte_lanes(words: i64) -> [u8; 16] {
    std::array::from_fn(|byte| (words >> (12 - byte / 4 * 4) & 7) as u8 * 4 + byte as u8 % 4)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// A value of the instruction's type.
    Own,
    /// An `i32` for scalars, and a mask for lanes.
    Truth,
    I32,
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    name: &'static str,
    /// By shape. A prefix is in the high byte.
    opcodes: [u16; SHAPES.len()],
    /// It treats all SIMD shapes alike, as `v128`.
    is_whole: bool,
    pub immediate: Immediate,
    gives: Gives,
    effect: bool,
}

pub fn row(op: MachineOp) -> &'static Row {
    &super::ops::ROWS[usize::from(op.0)]
}

pub const fn named(name: &'static str) -> Row {
    let (opcodes, immediate) = ([NONE; SHAPES.len()], Immediate::None);
    Row { name, opcodes, is_whole: false, immediate, gives: Gives::Own, effect: false }
}

pub const fn comparison(name: &'static str) -> Row {
    named(name).gives(Gives::Truth)
}

pub const fn load(name: &'static str) -> Row {
    Row { effect: true, ..named(name).with(Immediate::Offset) }
}

pub const fn store(name: &'static str) -> Row {
    load(name).gives(Gives::Nothing)
}

/// It has no type of its own, and stands under `i32`.
pub const fn control(name: &'static str, opcode: u16) -> Row {
    Row { effect: true, ..named(name).ints(opcode, NONE).gives(Gives::Nothing) }
}

const SIMD_PREFIX: u16 = 0xFD00;

/// Each pair of opcodes is for 32 bits and for 64.
impl Row {
    const fn pair(mut self, first: usize, prefix: u16, narrow: u16, wide: u16) -> Row {
        (self.opcodes[first], self.opcodes[first + 1]) = (prefix | narrow, prefix | wide);
        self
    }

    pub const fn ints(self, narrow: u16, wide: u16) -> Row {
        self.pair(0, 0, narrow, wide)
    }

    pub const fn floats(self, narrow: u16, wide: u16) -> Row {
        self.pair(2, 0, narrow, wide)
    }

    pub const fn int_lanes(self, narrow: u16, wide: u16) -> Row {
        self.pair(4, SIMD_PREFIX, narrow, wide)
    }

    pub const fn float_lanes(self, narrow: u16, wide: u16) -> Row {
        self.pair(6, SIMD_PREFIX, narrow, wide)
    }

    pub const fn whole(self, opcode: u16) -> Row {
        Row { is_whole: true, ..self.int_lanes(opcode, opcode).float_lanes(opcode, opcode) }
    }

    pub const fn with(self, immediate: Immediate) -> Row {
        Row { immediate, ..self }
    }

    pub const fn gives(self, gives: Gives) -> Row {
        Row { gives, ..self }
    }
}

impl Row {
    pub fn opcode(&self, ty: Type) -> Option<u16> {
        Some(self.opcodes[shape(ty)]).filter(|&opcode| opcode != NONE)
    }

    pub fn constraints(&self, ty: Type) -> Constraints {
        let result = match self.gives {
            Gives::Truth if !ty.is_simd() => Some(I1),
            Gives::Own | Gives::Truth => Some(ty),
            Gives::I32 => Some(I32),
            Gives::Nothing => None,
        };
        Constraints { result, effect: self.effect, ..Constraints::default() }
    }
}

pub fn mnemonic(Operation { op, ty, .. }: Operation) -> String {
    let Row { name, is_whole, .. } = *row(op);
    match name.starts_with('.') {
        true if is_whole && ty.is_simd() => format!("v128{name}"),
        true => format!("{}{name}", SHAPES[shape(ty)].1),
        false => name.into(),
    }
}
