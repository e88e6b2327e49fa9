//! The tail: the elements that are left after the last whole batch.
//!
//! `TailPolicy::Buffer` passes them through buffers on the stack. The loop over whole batches serves
//! for those too, so that the body is emitted only once: an outer loop runs it first on the arrays
//! and then, if any elements are left, on the buffers.
//!
//! The elements move in *spans*, of as many as one unrolled copy computes, and so in whole registers.
//! A span that would reach past the end of the arrays is moved back until it ends there. It must not
//! then meet an element that has been overwritten, so the round on the arrays leaves at least a
//! span, unless it leaves nothing. Arrays that are shorter than a span move an element at a time.
//!
//! ```text
//! kept = 0 if the batch divides n, and else one span
//! count, buffered, bases = n - kept, 0, the arrays
//! loop {
//!     left = whole_batches(bases, count) + kept
//!     if left == 0 { break }                  // always so, the second time
//!     copy the last `left` inputs to the buffers
//!     count, kept, buffered, bases = one batch or two, 0, left, the buffers
//! }
//! copy `buffered` results from the buffers to the ends of the outputs
//! ```

use estrin_ir::{IntPredicate, Lane, Opcode, Type, Value, Values};

use super::loops::whole_batches;
use super::plan::LoopPlan;
use super::position::{load_base, load_bases};
use crate::vectorize::arrays::{Array, Arrays, Pieces};
use crate::vectorize::batch::Batch;
use crate::vectorize::emit::{Emitter, Registers, simd};
use crate::vectorize::memory::{
    element_address, load_element, load_row, store_element, store_lanes, store_row,
};

/// What the outer loop carries into each of its rounds.
struct Round {
    /// How many elements to compute.
    count: Value,
    /// How many more there are, which are kept for the buffers.
    kept: Value,
    /// How many elements are real ones in the buffers; 0 in the round on the arrays.
    buffered: Value,
    /// The address of each array, or of its buffer.
    bases: Values,
}

impl Round {
    fn values(&self) -> Values {
        [self.count, self.kept, self.buffered]
            .into_iter()
            .chain(self.bases.iter().copied())
            .collect()
    }

    fn from_values(values: &[Value]) -> Self {
        Round { count: values[0], kept: values[1], buffered: values[2], bases: values[3..].into() }
    }
}

/// All `n` elements, a batch at a time.
pub fn with_buffers(out: &mut Emitter, plan: &LoopPlan, batch: Batch, args: Value, n: Value) {
    let buffers = Buffers::new(out, &plan.arrays, batch, args, n);
    let elements = batch.elements(out.register_bytes);
    let [zero, span, one_batch, two_batches] = [0, buffers.span, elements, 2 * elements]
        .map(|count| out.constant(out.pointer, count.into()));
    let has_no_tail = is_multiple(out, n, elements);
    let kept = out.op(Opcode::Select, &[has_no_tail, zero, span]);
    let (count, bases) =
        (out.op(Opcode::SubI, &[n, kept]), load_bases(out, &plan.arrays.all, args));
    let on_arrays = Round { count, kept, buffered: zero, bases }.values();

    let (compute, carried) = out.open_like(&on_arrays);
    let Round { count, kept, buffered, bases } = Round::from_values(&carried);
    let left = whole_batches(out, plan, batch, &bases, count);
    let left = out.op(Opcode::AddI, &[left, kept]);
    let any_left = out.is_nonzero(left);
    let compute = out.close(compute, Opcode::Condition, &[any_left, left, buffered]);

    // A `While` hands the same values, `left` and `buffered`, to its second region and to its users.
    let (refill, forwarded) = out.open_like(&[left, buffered]);
    let left = forwarded[0];
    let fits = out.compare(IntPredicate::Sle, left, one_batch);
    let count = out.op(Opcode::Select, &[fits, one_batch, two_batches]);
    let bases = buffers.fill(out, left, count);
    let on_buffers = Round { count, kept: zero, buffered: left, bases }.values();
    let refill = out.close(refill, Opcode::Yield, &on_buffers);

    let buffered = out.builder().control(Opcode::While, &on_arrays, &[compute, refill])[1];
    buffers.drain(out, buffered);
}

/// Whether `divisor`, which is `2^k c` with an odd `c`, divides `n`. The product with the inverse of
/// `c` modulo `2^w` permutes the integers, and takes each multiple of `c` to its quotient.
fn is_multiple(out: &mut Emitter, n: Value, divisor: u32) -> Value {
    let (shift, zero) = (divisor.trailing_zeros(), out.constant(out.pointer, 0));
    let low = out.by_constant(Opcode::AndI, n, (1 << shift) - 1);
    let has_zeros = out.compare(IntPredicate::Eq, low, zero);
    let odd = u64::from(divisor >> shift);
    if odd == 1 {
        return has_zeros;
    }
    // Each of Newton's steps doubles the bits that are right, and `odd` itself has three.
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
    let quotient = out.by_constant(Opcode::MulI, n, inverse);
    let greatest = out.constant(out.pointer, (u64::MAX >> (64 - out.pointer.bits())) / odd);
    let is_exact = out.compare(IntPredicate::Ule, quotient, greatest);
    out.op(Opcode::AndI, &[has_zeros, is_exact])
}

/// The buffers through which the last elements pass.
struct Buffers<'a> {
    arrays: &'a Arrays,
    args: Value,
    n: Value,
    batch: Batch,
    /// The elements of a span.
    span: u32,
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
            bytes += (2 * elements * array.bytes).next_multiple_of(out.register_bytes);
        }
        let span = elements / batch.copies as u32;
        Buffers { arrays, args, n, batch, span, slot: out.stack_slot(bytes), offsets }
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

    /// Copies the last `count` inputs in, and gives every array's buffer. The spare lanes, up to
    /// `padded`, repeat real elements, because an invented one might take the slow path, or never
    /// leave a loop.
    fn fill(&self, out: &mut Emitter, count: Value, padded: Value) -> Values {
        let (inputs, buffers) = (self.arrays.inputs(), self.addresses(out, &self.offsets));
        let sources = self.last(out, inputs, count);
        self.by_length(
            out,
            count,
            |out| {
                self.each_span(out, count, padded, |out, in_arrays, in_buffers| {
                    self.copy_span(out, inputs, (&sources, in_arrays), (&buffers, in_buffers));
                });
            },
            |out| {
                self.pad(out, &sources, &buffers);
                copy_elements(out, inputs, &sources, &buffers, count);
            },
        );
        buffers
    }

    /// Fills a batch of each input's buffer with the element at its source.
    fn pad(&self, out: &mut Emitter, sources: &[Value], buffers: &[Value]) {
        let inputs = self.arrays.inputs();
        for ((array, &source), &buffer) in inputs.iter().zip(sources).zip(buffers) {
            let padding = repeated(out, array, source, self.batch.registers(array.ty.bits()));
            store_lanes(out, array, buffer, &padding);
        }
    }

    /// Copies the last `count` outputs out.
    fn drain(&self, out: &mut Emitter, count: Value) {
        let outputs = self.arrays.outputs();
        let has_tail = out.is_nonzero(count);
        let (then, _) = out.open(&[]);
        let buffers = self.addresses(out, &self.offsets[self.arrays.input_count..]);
        let targets = self.last(out, outputs, count);
        self.by_length(
            out,
            count,
            |out| {
                self.each_span(out, count, count, |out, in_arrays, in_buffers| {
                    self.copy_span(out, outputs, (&buffers, in_buffers), (&targets, in_arrays));
                });
            },
            |out| copy_elements(out, outputs, &buffers, &targets, count),
        );
        out.close_if(then, has_tail);
    }

    /// Runs `long` if `count` elements hold a span, and else `short`.
    fn by_length(
        &self,
        out: &mut Emitter,
        count: Value,
        long: impl FnOnce(&mut Emitter),
        short: impl FnOnce(&mut Emitter),
    ) {
        let span = out.constant(out.pointer, self.span.into());
        let is_long = out.compare(IntPredicate::Sge, count, span);
        let sides = [out.side(long), out.side(short)];
        out.builder().control(Opcode::If, &[is_long], &sides);
    }

    /// A loop over the spans that begin before `end` in the buffers. `visit` is given the index of
    /// each among the last `count` elements of the arrays, and its index in the buffers.
    fn each_span(
        &self,
        out: &mut Emitter,
        count: Value,
        end: Value,
        visit: impl FnOnce(&mut Emitter, Value, Value),
    ) {
        let zero = out.constant(out.pointer, 0);
        let last = out.by_constant(Opcode::AddI, count, u64::from(self.span).wrapping_neg());
        let (body, carried) = out.open_like(&[zero]);
        let in_buffers = carried[0];
        let is_whole = out.compare(IntPredicate::Slt, in_buffers, last);
        let in_arrays = out.op(Opcode::Select, &[is_whole, in_buffers, last]);
        visit(out, in_arrays, in_buffers);
        let next = out.by_constant(Opcode::AddI, in_buffers, self.span.into());
        let again = out.compare(IntPredicate::Slt, next, end);
        out.close_loop(body, &[zero], again, &[next]);
    }

    /// Each of `from` and `to` is an address for each array, and an index from there.
    fn copy_span(
        &self,
        out: &mut Emitter,
        arrays: &[Array],
        from: (&[Value], Value),
        to: (&[Value], Value),
    ) {
        for ((array, &source), &target) in arrays.iter().zip(from.0).zip(to.0) {
            let (bits, registers) =
                ((array.bytes * 8).min(32), (self.span * array.bytes).div_ceil(out.register_bytes));
            let source = element_address(out, array.bytes, source, from.1);
            let row = load_row(out, source, Type::Simd(Lane::I32), bits, registers as usize);
            let target = element_address(out, array.bytes, target, to.1);
            store_row(out, target, bits, &row);
        }
    }
}

/// So many `registers` for each piece of the element at `address`, with its bits in every lane.
pub fn repeated(out: &mut Emitter, array: &Array, address: Value, registers: usize) -> Pieces {
    let ty = Type::Int(array.ty.bits());
    let pieces = load_element(out, array, address, ty);
    let repeat =
        |&piece| Registers::from_elem(out.cast(Opcode::Splat, piece, simd(ty, 0)), registers);
    pieces.iter().map(repeat).collect()
}

/// Copies `count` elements of each array, at least one.
fn copy_elements(
    out: &mut Emitter,
    arrays: &[Array],
    sources: &[Value],
    targets: &[Value],
    count: Value,
) {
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
