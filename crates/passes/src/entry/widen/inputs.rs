//! Loads of the function's arguments, as late as they can be.
//!
//! Nothing is stored until all is computed, so an argument can be read again rather than be held
//! in registers while it has no use.

use estrin_ir::{Op, Opcode, Value};
use rustc_hash::FxHashMap;

use super::Widener;
use super::shapes::Shape;
use crate::entry::arrays::{Array, Arrays};
use crate::entry::pressure::REACH;
use crate::entry::sweep::Position;

pub struct Inputs<'a> {
    arrays: &'a [Array],
    position: &'a Position<'a>,
    arguments: FxHashMap<Value, Argument>,
    /// Counts the ops of the source.
    clock: u32,
}

struct Argument {
    array: usize,
    last_use: u32,
}

impl<'a> Inputs<'a> {
    pub fn new(arrays: &'a Arrays, position: &'a Position) -> Self {
        let mut arguments = FxHashMap::default();
        for (array, Array { pieces, .. }) in arrays.inputs().iter().enumerate() {
            arguments.extend(pieces.iter().map(|&piece| (piece, Argument { array, last_use: 0 })));
        }
        Inputs { arrays: arrays.inputs(), position, arguments, clock: 0 }
    }
}

impl Widener<'_> {
    /// Decides which of the arguments that `op` reads are to be loaded before it, and which anew.
    pub(super) fn prepare_inputs(&mut self, op: Op) {
        let (kernel, source) = (self.kernel, self.source);
        let Some(inputs) = &mut self.inputs else { return };
        inputs.clock += u32::from(source[op].opcode != Opcode::Const);
        // Scalar code has registers to spare.
        let may_reload = kernel.batch.is_some();
        let has_regions = !source.regions(op).is_empty();
        for value in kernel.captures.inputs(source, op) {
            let Some(inputs) = &mut self.inputs else { return };
            let Some(argument) = inputs.arguments.get_mut(&value) else { continue };
            let idle = inputs.clock - std::mem::replace(&mut argument.last_use, inputs.clock);
            let array = &inputs.arrays[argument.array];
            let shape = kernel.batch.map_or(Shape::Scalar, |_| Shape::Lanes(array.ty.bits()));
            if may_reload && array.is_plain() {
                if has_regions || idle > REACH {
                    self.bindings.forget(value);
                }
            } else if has_regions {
                self.get(value, shape);
            }
        }
    }

    /// Loads `value` and the other pieces of its element, if it is an argument.
    pub(super) fn load_input(&mut self, value: Value) -> bool {
        let Some(inputs) = &self.inputs else { return false };
        let Some(argument) = inputs.arguments.get(&value) else { return false };
        let array = &inputs.arrays[argument.array];
        let address = inputs.position.address(self.out, argument.array);
        if self.kernel.batch.is_none() {
            for (&piece, scalar) in
                array.pieces.iter().zip(array.load_element(self.out, address, array.ty))
            {
                self.bindings.define(piece, Shape::Scalar, &[scalar]);
            }
            return true;
        }
        let shape = Shape::Lanes(array.ty.bits());
        let count = self.count(shape);
        for (&piece, registers) in
            array.pieces.iter().zip(array.load_lanes(self.out, address, count))
        {
            self.out.note_parts(&registers, self.batch.parts);
            self.bindings.define(piece, shape, &registers);
        }
        true
    }
}
