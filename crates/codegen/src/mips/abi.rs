//! The o32 and n64 calling conventions, with hardware floats.

use estrin_ir::{Function, Type};

use super::Mips;
use crate::allocate::Registers;
use crate::machine::{Class, Place, Reg};
use crate::risc::scalar::both_classes;

pub const FIRST_ARGUMENT: u8 = 4;
const FIRST_FLOAT_ARGUMENT: u8 = 12;
/// 2 to 24, and 30.
const INTS: u32 = 0x41FF_FFFC;
const PRESERVED_INTS: u32 = 0x40FF_0000;

pub fn registers(mips: Mips, entry: &Function) -> Registers {
    // o32 code keeps to the even registers, and so runs in either mode of the float unit.
    let (floats, preserved) =
        if mips.wide { (u32::MAX, 0xFF00_0000) } else { (0x5555_5555, 0x5550_0000) };
    let results = match entry.returned() {
        [] => vec![],
        &[value] if entry.ir.ty(value).is_float() => vec![Reg::new(Class::Float, 0)],
        [_] => vec![Reg::new(Class::Int, 2)],
        _ => in_word_order(mips, [2, 3]).map(|number| Reg::new(Class::Int, number)).into(),
    };
    Registers {
        allocatable: both_classes([INTS, floats]),
        preserved: both_classes([PRESERVED_INTS, preserved]),
        has_mask_class: false,
        widest: [mips.word(), Type::F64, Type::F64],
        slot_bytes: 8,
        arguments: if mips.wide { n64(entry) } else { o32(mips, entry) },
        results,
    }
}

/// Of two places in the order of memory, that of the low word and that of the high one.
fn in_word_order<T>(mips: Mips, [first, second]: [T; 2]) -> [T; 2] {
    if mips.big_endian { [second, first] } else { [first, second] }
}

/// Each argument has a position. The first eight have a register of either class.
fn n64(entry: &Function) -> Vec<Place> {
    let place = |(position, &value)| match (position, entry.ir.ty(value).is_float()) {
        (..8, false) => Place::Reg(Reg::new(Class::Int, FIRST_ARGUMENT + position as u8)),
        (..8, true) => Place::Reg(Reg::new(Class::Float, FIRST_FLOAT_ARGUMENT + position as u8)),
        _ => Place::Incoming(8 * (position - 8)),
    };
    (0..).zip(entry.arguments()).map(place).collect()
}

/// The arguments are laid out as a structure whose first 16 bytes are in registers, except that up
/// to two leading floats are in float registers.
fn o32(mips: Mips, entry: &Function) -> Vec<Place> {
    let word = |offset: i32| match offset {
        ..16 => Place::Reg(Reg::new(Class::Int, FIRST_ARGUMENT + offset as u8 / 4)),
        _ => Place::Incoming(offset),
    };
    let parts = entry.signature.inputs.iter().flat_map(|&ty| match ty {
        Type::Complex(format) => vec![Type::Float(format); 2],
        _ => vec![ty],
    });
    let (mut places, mut offset, mut leading) = (Vec::new(), 0, true);
    for ty in parts {
        let size = if ty.bits() == 64 { 8 } else { 4 };
        offset = (offset + size - 1) / size * size;
        leading &= matches!(ty, Type::F32 | Type::F64) && places.len() < 2;
        let float = Reg::new(Class::Float, FIRST_FLOAT_ARGUMENT + 2 * u8::from(offset > 0));
        match ty {
            _ if leading => places.push(Place::Reg(float)),
            // If it came in two registers, the prologue has stored them in their place.
            Type::F64 => places.push(Place::Incoming(offset)),
            _ if size == 8 => places.extend(in_word_order(mips, [offset, offset + 4]).map(word)),
            _ => places.push(word(offset)),
        }
        offset += size;
    }
    places
}
