//! Where a body fetches its arguments: as late as it can, and again after a pause.
//!
//! This is rematerialization. The loop stores nothing until all is computed, so an argument can be
//! read a second time rather than be held in registers while it has no use.

use estrin_ir::{Imm, Op, Opcode, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Widener;
use super::shapes::Shape;
use crate::vectorize::arrays::Array;
use crate::vectorize::batch::{Batch, RELOAD_DISTANCE};
use crate::vectorize::emit::{Emitter, simd};

/// An argument of a body: one of the chunks that a batch takes from an input array.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub array: usize,
    /// Counted from the lowest address.
    pub index: usize,
}

/// The arguments of a body that reads `inputs`, and their types.
pub fn chunks(inputs: &[Array], batch: Option<Batch>) -> (Vec<Chunk>, Vec<Type>) {
    let of_array = |(array, input): (usize, &Array)| {
        let (count, ty) = match batch {
            Some(batch) => (input.chunk_count(batch.registers(input.ty.bits())), simd(input.ty, 0)),
            None => (input.pieces.len(), input.ty),
        };
        (0..count).map(move |index| (Chunk { array, index }, ty))
    };
    inputs.iter().enumerate().flat_map(of_array).unzip()
}

pub struct Arguments<'a> {
    /// For each of the source's arguments.
    states: FxHashMap<Value, State<'a>>,
    /// Counts the ops of the source.
    clock: u32,
    /// How many times any array has been fetched.
    fetches: u32,
}

struct State<'a> {
    array: &'a Array,
    /// The body's arguments, from this array's first on.
    chunks: &'a [Value],
    last_use: u32,
}

impl<'a> Arguments<'a> {
    /// `values` are the body's arguments, one for each of `chunks`.
    pub fn new(inputs: &'a [Array], chunks: &[Chunk], values: &'a [Value]) -> Self {
        let mut states = FxHashMap::default();
        for (start, chunk) in chunks.iter().enumerate().filter(|(_, chunk)| chunk.index == 0) {
            let (array, chunks) = (&inputs[chunk.array], &values[start..]);
            states
                .extend(array.pieces.iter().map(|&it| (it, State { array, chunks, last_use: 0 })));
        }
        Arguments { states, clock: 0, fetches: 0 }
    }
}

impl Widener<'_> {
    /// Decides which of the arguments that `op` reads are to be fetched before it, and which anew.
    pub(super) fn prepare_arguments(&mut self, op: Op) {
        let (unrolling, source) = (self.unrolling, self.source);
        let Some(arguments) = &mut self.arguments else { return };
        arguments.clock += 1;
        // Scalar code has registers to spare.
        let may_reload = unrolling.batch.is_some();
        let has_regions = !source.regions(op).is_empty();
        for value in unrolling.captures.inputs(source, op) {
            let Some(Arguments { states, clock, .. }) = &mut self.arguments else { return };
            let Some(State { array, last_use, .. }) = states.get_mut(&value) else { continue };
            let idle = *clock - std::mem::replace(last_use, *clock);
            let shape = unrolling.batch.map_or(Shape::Scalar, |_| Shape::Lanes(array.ty.bits()));
            if may_reload && array.is_plain() {
                if has_regions || idle > RELOAD_DISTANCE {
                    self.bindings.forget(value);
                }
            } else if has_regions {
                // It is fetched only once, so that must be outside the region.
                self.get(value, shape);
            }
        }
    }

    /// Fetches `value` and the other pieces of its element, if it is an argument.
    pub(super) fn fetch(&mut self, value: Value) -> bool {
        let Some(arguments) = &mut self.arguments else { return false };
        let Some(&State { array, chunks, .. }) = arguments.states.get(&value) else { return false };
        let serial = Imm::Number(arguments.fetches);
        arguments.fetches += 1;
        let chunk = |out: &mut Emitter, index: usize| {
            let ty = out.ty(chunks[index]);
            out.builder().value(Opcode::Fetch, serial, &[chunks[index]], ty)
        };
        if self.unrolling.batch.is_none() {
            let scalars: Values = (0..array.pieces.len()).map(|it| chunk(self.out, it)).collect();
            for (&piece, scalar) in array.pieces.iter().zip(array.reordered(self.out, &scalars)) {
                self.bindings.define(piece, Shape::Scalar, &[scalar]);
            }
            return true;
        }
        let shape = Shape::Lanes(array.ty.bits());
        let count = self.count(shape);
        for (&piece, registers) in array.pieces.iter().zip(&array.unpack(self.out, count, chunk)) {
            self.order.note(registers);
            self.bindings.define(piece, shape, registers);
        }
        true
    }
}
