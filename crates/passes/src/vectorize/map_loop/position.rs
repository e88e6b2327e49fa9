//! The loop's induction variables: where it is in each array.

use estrin_ir::{Opcode, Value, Values};

use super::masked::Masks;
use crate::vectorize::arrays::Array;
use crate::vectorize::emit::Emitter;
use crate::vectorize::memory::element_address;

/// Beyond this many arrays, pointers would not stay in registers, and one index serves them all.
const MAX_BUMPED: usize = 8;

/// Where the current element of each array is.
pub struct Position<'a> {
    arrays: &'a [Array],
    pointers: Values,
    /// How many elements past `pointers`, unless these move themselves.
    index: Option<Value>,
    /// `None` if every lane has an element.
    pub masks: Option<&'a Masks>,
}

impl<'a> Position<'a> {
    pub fn at(arrays: &'a [Array], bases: &[Value], index: Value) -> Self {
        Position { arrays, pointers: bases.into(), index: Some(index), masks: None }
    }

    pub fn masked(self, masks: &'a Masks) -> Self {
        Position { masks: Some(masks), ..self }
    }

    pub fn start(out: &mut Emitter, arrays: &'a [Array], bases: &[Value]) -> Self {
        let index = (arrays.len() > MAX_BUMPED).then(|| out.constant(out.pointer, 0));
        Position { arrays, pointers: bases.into(), index, masks: None }
    }

    /// What the first of the `moving` values is after `count` elements from the start.
    pub fn end(&self, out: &mut Emitter, count: Value) -> Value {
        match self.index {
            Some(_) => count,
            None => element_address(out, self.arrays[0].bytes, self.pointers[0], count),
        }
    }

    /// The same position, as plain pointers into the first `count` arrays.
    pub fn addresses(&self, out: &mut Emitter, count: usize) -> Values {
        (0..count).map(|array| self.address(out, array)).collect()
    }

    pub fn address(&self, out: &mut Emitter, array: usize) -> Value {
        let pointer = self.pointers[array];
        self.index
            .map_or(pointer, |index| element_address(out, self.arrays[array].bytes, pointer, index))
    }

    /// The values that a loop must carry.
    pub fn moving(&mut self) -> &mut [Value] {
        self.index.as_mut().map_or(&mut self.pointers, std::slice::from_mut)
    }

    pub fn advance(&mut self, out: &mut Emitter, elements: u32) {
        let (arrays, is_indexed) = (self.arrays, self.index.is_some());
        for (value, array) in self.moving().iter_mut().zip(arrays) {
            let step = if is_indexed { elements } else { elements * array.bytes };
            *value = out.by_constant(Opcode::AddI, *value, step.into());
        }
    }
}

/// The address of the array, from the entry point's `args`.
pub fn load_base(out: &mut Emitter, array: &Array, args: Value) -> Value {
    out.load(args, out.pointer, out.pointer.bits(), array.position as usize)
}

pub fn load_bases(out: &mut Emitter, arrays: &[Array], args: Value) -> Values {
    arrays.iter().map(|array| load_base(out, array, args)).collect()
}
