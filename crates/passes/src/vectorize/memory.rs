//! Loads and stores of an array's elements.

use estrin_ir::{Opcode, Type, Value, Values};

use super::arrays::Array;
use super::emit::{Emitter, Registers};

/// The address of element `index`, where each has so many `bytes`.
pub fn element_address(out: &mut Emitter, bytes: u32, base: Value, index: Value) -> Value {
    let offset = match bytes.ilog2() {
        0 => index,
        shift => out.by_constant(Opcode::ShlI, index, shift.into()),
    };
    out.op(Opcode::AddI, &[base, offset])
}

/// The pieces of the element at `address`, as scalars of type `ty`.
pub fn load_element(out: &mut Emitter, array: &Array, address: Value, ty: Type) -> Values {
    let row = load_row(out, address, ty, array.piece_bits(), array.pieces.len());
    array.reordered(out, &row)
}

pub fn store_element(out: &mut Emitter, array: &Array, address: Value, pieces: &[Value]) {
    store_row(out, address, array.piece_bits(), &array.reordered(out, pieces));
}

/// Stores the registers of each piece as the elements from `address` on.
pub fn store_lanes(out: &mut Emitter, array: &Array, address: Value, pieces: &[Registers]) {
    let bits = array.lane_bits();
    array.pack(out, pieces, |out, index, chunk| out.store(address, bits, index, chunk));
}

/// So many consecutive scalars or registers of type `ty`, whose lanes take `bits` in memory.
pub fn load_row(out: &mut Emitter, address: Value, ty: Type, bits: u32, count: usize) -> Registers {
    (0..count).map(|index| out.load(address, ty, bits, index)).collect()
}

pub fn store_row(out: &mut Emitter, address: Value, bits: u32, values: &[Value]) {
    (0..).zip(values).for_each(|(index, &value)| out.store(address, bits, index, value));
}
