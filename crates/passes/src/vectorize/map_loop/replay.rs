//! Replay: when a guard has failed, cold code computes the unrolled copies concerned again, by the
//! slow path. It starts from the arrays, which nothing has overwritten yet.
//!
//! ```text
//! results = Rare any_failed results {
//!     list = the first element of each copy in which a guard failed
//!     store the results in buffers on the stack
//!     for first in list { buffers[first..] = slow_path(arrays[first..]) }
//!     Yield what the buffers hold
//! }
//! ```
//!
//! The slow path is in a loop, so that it is emitted only once. The buffers are there because a
//! loop cannot choose among registers. A rare lane costs one mispredicted branch and one copy.

use estrin_ir::{IntPredicate, Opcode, Value, Values};

use super::loads::place_body;
use super::position::Position;
use crate::vectorize::arrays::Array;
use crate::vectorize::emit::{Emitter, Registers};
use crate::vectorize::memory::{element_address, load_row, store_row};
use crate::vectorize::widen::{Body, Guards};

/// Replaces the hot path's `results`, for the batch at `position`, by the right ones.
pub fn replay(
    out: &mut Emitter,
    guards: &Guards,
    slow_path: &Body,
    inputs: &[Array],
    position: &Position,
    results: &mut [Registers],
) {
    let operands: Values =
        [guards.any_failed].into_iter().chain(results.iter().flatten().copied()).collect();
    let (cold, _) = out.open(&[]);
    let single = slow_path.batch.expect("only SIMD code is speculated");
    let list = List::of_failed_copies(out, guards, single.elements(out.register_bytes));
    let spill = |registers: &Registers| {
        let buffer = out.stack_slot(registers.len() as u32 * out.register_bytes);
        store_row(out, buffer, out.ty(registers[0]).bits(), registers);
        buffer
    };
    let buffers: Values = results.iter().map(spill).collect();

    let bases = position.addresses(out, inputs.len());
    list.for_each(out, |out, first| {
        place_body(out, slow_path, inputs, &Position::at(inputs, &bases, first));
        for (registers, &buffer) in slow_path.results.iter().zip(&buffers) {
            let bits = out.ty(registers[0]).bits();
            let address = element_address(out, bits / 8, buffer, first);
            store_row(out, address, bits, registers);
        }
    });

    let mut replayed = Values::new();
    for (registers, buffer) in results.iter().zip(buffers) {
        let ty = out.ty(registers[0]);
        replayed.extend(load_row(out, buffer, ty, ty.bits(), registers.len()));
    }
    let cold = out.close(cold, Opcode::Yield, &replayed);
    let right = out.builder().control(Opcode::Rare, &operands, &[cold]);
    results.iter_mut().flatten().zip(right).for_each(|(result, value)| *result = value);
}

/// Indices of elements, on the stack between two addresses. There is at least one.
struct List {
    start: Value,
    end: Value,
}

impl List {
    /// A branch for each copy could not be predicted. So each copy's index is stored at the end of
    /// the list in any case, and the end moves past it only if that copy has failed.
    fn of_failed_copies(out: &mut Emitter, guards: &Guards, elements_per_copy: u32) -> List {
        let (pointer, index_bytes) = (out.pointer, out.pointer.bits() / 8);
        let start = out.stack_slot(guards.copies as u32 * index_bytes);
        let mut end = start;
        for copy in 0..guards.copies {
            let first = out.constant(pointer, copy as u64 * u64::from(elements_per_copy));
            out.store(end, pointer.bits(), 0, first);
            let failed = guards.failed_in(out, copy);
            let longer = out.by_constant(Opcode::AddI, end, index_bytes.into());
            end = out.op(Opcode::Select, &[failed, longer, end]);
        }
        List { start, end }
    }

    /// Emits a loop, whose body `visit` emits for an index.
    fn for_each(self, out: &mut Emitter, visit: impl FnOnce(&mut Emitter, Value)) {
        let (body, carried) = out.open_like(&[self.start]);
        let (cursor, bits) = (carried[0], out.pointer.bits());
        let index = out.load(cursor, out.pointer, bits, 0);
        visit(out, index);
        let next = out.by_constant(Opcode::AddI, cursor, (bits / 8).into());
        let again = out.compare(IntPredicate::Ne, next, self.end);
        out.close_loop(body, &[self.start], again, &[next]);
    }
}
