//! The tail: the elements that are left after the last whole batch.
//!
//! `TailPolicy::Buffer` passes them through a batch of buffers on the stack. The loop over whole
//! batches serves for those too, so that the body is emitted only once: an outer loop runs it first
//! on the arrays and then, if any elements are left, on the buffers.
//!
//! ```text
//! count, buffered, bases = n, 0, the arrays
//! loop {
//!     left = whole_batches(bases, count)
//!     if left == 0 { break }                  // always so, the second time
//!     copy the last `left` inputs to the buffers
//!     count, buffered, bases = one batch, left, the buffers
//! }
//! copy `buffered` results from the buffers to the ends of the outputs
//! ```

use estrin_ir::{IntPredicate, Opcode, Type, Value, Values};

use super::loops::whole_batches;
use super::plan::LoopPlan;
use super::position::{load_base, load_bases};
use crate::vectorize::arrays::{Array, Arrays, Pieces};
use crate::vectorize::batch::Batch;
use crate::vectorize::emit::{Emitter, Registers, simd};
use crate::vectorize::memory::{element_address, load_element, store_element, store_lanes};

/// What the outer loop carries into each of its rounds.
struct Round {
    /// How many elements to compute.
    count: Value,
    /// How many of those are real ones in the buffers; 0 in the round on the arrays.
    buffered: Value,
    /// The address of each array, or of its buffer.
    bases: Values,
}

impl Round {
    fn values(&self) -> Values {
        [self.count, self.buffered].into_iter().chain(self.bases.iter().copied()).collect()
    }

    fn from_values(values: &[Value]) -> Self {
        Round { count: values[0], buffered: values[1], bases: values[2..].into() }
    }
}

/// All `n` elements, a batch at a time.
pub fn with_buffers(out: &mut Emitter, plan: &LoopPlan, batch: Batch, args: Value, n: Value) {
    let buffers = Buffers::new(out, &plan.arrays, batch, args, n);
    let (buffered, bases) = (out.constant(out.pointer, 0), load_bases(out, &plan.arrays.all, args));
    let on_arrays = Round { count: n, buffered, bases }.values();

    let (compute, carried) = out.open_like(&on_arrays);
    let Round { count, buffered, bases } = Round::from_values(&carried);
    let left = whole_batches(out, plan, batch, &bases, count);
    let any_left = out.is_nonzero(left);
    let compute = out.close(compute, Opcode::Condition, &[any_left, left, buffered]);

    // A `While` hands the same values, `left` and `buffered`, to its second region and to its users.
    let (refill, forwarded) = out.open_like(&[left, buffered]);
    let left = forwarded[0];
    let count = out.constant(out.pointer, batch.elements(out.register_bytes).into());
    let on_buffers = Round { count, buffered: left, bases: buffers.fill(out, left) }.values();
    let refill = out.close(refill, Opcode::Yield, &on_buffers);

    let buffered = out.builder().control(Opcode::While, &on_arrays, &[compute, refill])[1];
    buffers.drain(out, buffered);
}

/// The buffers through which the last elements pass.
struct Buffers<'a> {
    arrays: &'a Arrays,
    args: Value,
    n: Value,
    batch: Batch,
    slot: Value,
    /// Where each array's buffer is in the slot.
    offsets: Vec<u32>,
}

impl<'a> Buffers<'a> {
    fn new(out: &mut Emitter, arrays: &'a Arrays, batch: Batch, args: Value, n: Value) -> Self {
        let elements = batch.elements(out.register_bytes);
        let (mut offsets, mut bytes) = (Vec::new(), 0);
        for array in &arrays.all {
            offsets.push(bytes);
            bytes += (elements * array.bytes).next_multiple_of(out.register_bytes);
        }
        Buffers { arrays, args, n, batch, slot: out.stack_slot(bytes), offsets }
    }

    fn addresses(&self, out: &mut Emitter, offsets: &[u32]) -> Values {
        offsets
            .iter()
            .map(|&offset| out.by_constant(Opcode::AddI, self.slot, offset.into()))
            .collect()
    }

    /// The address in each of `arrays` of its last `count` elements.
    fn last(&self, out: &mut Emitter, arrays: &[Array], count: Value) -> Values {
        let first = out.op(Opcode::SubI, &[self.n, count]);
        let address = |array| {
            let base = load_base(out, array, self.args);
            element_address(out, array.bytes, base, first)
        };
        arrays.iter().map(address).collect()
    }

    /// Copies the last `count` inputs in, and gives every array's buffer. The spare lanes repeat a
    /// real element, because an invented one might take the slow path, or never leave a loop.
    fn fill(&self, out: &mut Emitter, count: Value) -> Values {
        let (inputs, buffers) = (self.arrays.inputs(), self.addresses(out, &self.offsets));
        let sources = self.last(out, inputs, count);
        for ((array, &source), &buffer) in inputs.iter().zip(&sources).zip(&buffers) {
            let ty = Type::Int(array.ty.bits());
            let registers = self.batch.registers(ty.bits());
            let pieces = load_element(out, array, source, ty);
            let repeat = |&piece| {
                Registers::from_elem(out.cast(Opcode::Splat, piece, simd(ty, 0)), registers)
            };
            let padding: Pieces = pieces.iter().map(repeat).collect();
            store_lanes(out, array, buffer, &padding);
        }
        copy(out, inputs, &sources, &buffers, count);
        buffers
    }

    /// Copies the last `count` outputs out.
    fn drain(&self, out: &mut Emitter, count: Value) {
        let outputs = self.arrays.outputs();
        let has_tail = out.is_nonzero(count);
        let (then, _) = out.open(&[]);
        let buffers = self.addresses(out, &self.offsets[self.arrays.input_count..]);
        let targets = self.last(out, outputs, count);
        copy(out, outputs, &buffers, &targets, count);
        out.close_if(then, has_tail);
    }
}

/// Copies `count` elements of each array, at least one.
fn copy(out: &mut Emitter, arrays: &[Array], sources: &[Value], targets: &[Value], count: Value) {
    let zero = out.constant(out.pointer, 0);
    let (body, carried) = out.open_like(&[zero]);
    let index = carried[0];
    for ((array, &source), &target) in arrays.iter().zip(sources).zip(targets) {
        let source = element_address(out, array.bytes, source, index);
        let pieces = load_element(out, array, source, Type::Int(array.ty.bits()));
        let target = element_address(out, array.bytes, target, index);
        store_element(out, array, target, &pieces);
    }
    let next = out.by_constant(Opcode::AddI, index, 1);
    let again = out.compare(IntPredicate::Ne, next, count);
    out.close_loop(body, &[zero], again, &[next]);
}
