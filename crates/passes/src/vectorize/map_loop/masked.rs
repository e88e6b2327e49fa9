//! The tail of `TailPolicy::Mask`: a loop of its own, with one unrolled copy.
//!
//! ```text
//! left = whole_batches(n)
//! while left > 0 {
//!     mask = the first `left` lanes
//!     MaskedStore mask (body (MaskedLoad mask ...))
//!     left -= the elements of one copy
//! }
//! ```

use estrin_ir::{IntPredicate, Opcode, Type, Value, Values};

use super::loads::place_body;
use super::loops::whole_batches;
use super::plan::LoopPlan;
use super::position::{Position, load_bases};
use super::tail::repeated;
use crate::vectorize::arrays::Array;
use crate::vectorize::batch::Batch;
use crate::vectorize::emit::{Emitter, simd};
use crate::vectorize::widen::Body;

/// The lanes that hold elements, in one trip of the tail.
pub struct Masks {
    /// For each array, the mask of each chunk.
    pub of_chunks: Vec<Values>,
    /// For each input, what its other lanes are to hold.
    pub padding: Values,
}

/// All `n` elements. `tail` is the whole function, for one unrolled copy.
pub fn with_masks(
    out: &mut Emitter,
    plan: &LoopPlan,
    batch: Batch,
    tail: &Body,
    args: Value,
    n: Value,
) {
    let (arrays, single) = (&plan.arrays, Batch { copies: 1, ..batch });
    let bases = load_bases(out, &arrays.all, args);
    let left = whole_batches(out, plan, batch, &bases, n);
    let has_tail = out.is_nonzero(left);
    let (then, _) = out.open(&[]);

    // Loaded again, so that the loop above can advance its pointers in place.
    let (bases, first) = (load_bases(out, &arrays.all, args), out.op(Opcode::SubI, &[n, left]));
    let start = Position::at(&arrays.all, &bases, first);
    let ops = out.function().ir.ops(out.function().ir.entry_block(tail.region));
    let has_branch = ops.iter().any(|&op| !out.function().ir.regions(op).is_empty());
    let pad = |(index, array): (usize, &Array)| match has_branch {
        // A zero might take cold code, or the costly side of a branch.
        true => {
            let address = start.address(out, index);
            first_chunk(out, array, address)
        }
        false => out.constant(simd(array.ty, 0), 0),
    };
    let padding = arrays.inputs().iter().enumerate().map(pad).collect();

    let (body, carried) = out.open_like(&[first]);
    let left = out.op(Opcode::SubI, &[n, carried[0]]);
    let masks = Masks { of_chunks: chunk_masks(out, &arrays.all, single, left), padding };
    let position = Position::at(&arrays.all, &bases, carried[0]).masked(&masks);
    place_body(out, tail, arrays.inputs(), &position);
    plan.store(out, &position, &tail.results);
    let next =
        out.by_constant(Opcode::AddI, carried[0], single.elements(out.register_bytes).into());
    let again = out.compare(IntPredicate::Slt, next, n);
    out.close_loop(body, &[first], again, &[next]);
    out.close_if(then, has_tail);
}

/// A chunk with copies of the element at `address`.
fn first_chunk(out: &mut Emitter, array: &Array, address: Value) -> Value {
    let (pieces, mut chunks) = (repeated(out, array, address, 1), Values::new());
    array.pack(out, &pieces, |_, _, chunk| chunks.push(chunk));
    out.reinterpret(chunks[0], simd(array.ty, 0))
}

/// The masks of the first `left` elements of a `single` copy. Arrays of one layout share theirs.
fn chunk_masks(out: &mut Emitter, arrays: &[Array], single: Batch, left: Value) -> Vec<Values> {
    let elements = single.elements(out.register_bytes);
    let most = out.constant(out.pointer, elements.into());
    let is_short = out.compare(IntPredicate::Slt, left, most);
    let count = out.op(Opcode::Select, &[is_short, left, most]);
    let layout = |array: &Array| {
        (array.ty.bits(), array.chunk_count(single.registers(array.ty.bits())) as u32)
    };
    let mut masks: Vec<Values> = Vec::new();
    for array in arrays {
        let known = arrays.iter().zip(&masks).find(|pair| layout(pair.0) == layout(array));
        let of_array = known.map(|pair| pair.1.clone()).unwrap_or_else(|| {
            let (bits, chunks) = layout(array);
            let lanes = out.register_bytes * 8 / bits;
            let has_two_lanes_each = chunks * lanes > elements;
            let set =
                if has_two_lanes_each { out.op(Opcode::AddI, &[count, count]) } else { count };
            let one = out.constant(out.pointer, 1);
            let beyond = out.op(Opcode::ShlI, &[one, set]);
            let mut rest = out.by_constant(Opcode::AddI, beyond, u64::MAX);
            let mask = |chunk| {
                if chunk > 0 {
                    rest = out.by_constant(Opcode::ShrUI, rest, lanes.into());
                }
                out.cast(Opcode::MaskOfBits, rest, simd(Type::I1, bits))
            };
            (0..chunks).map(mask).collect()
        });
        masks.push(of_array);
    }
    masks
}
