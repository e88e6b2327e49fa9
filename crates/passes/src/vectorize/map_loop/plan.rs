//! What one trip of the loop does: it loads, runs a body, replays if it must, and stores.

use estrin_ir::{Function, Opcode, Values};

use super::loads::place_body;
use super::position::Position;
use super::replay::replay;
use crate::vectorize::arrays::Arrays;
use crate::vectorize::emit::{Emitter, Registers};
use crate::vectorize::memory::{store_element, store_lanes};
use crate::vectorize::widen::{Body, Invariants};

/// A loop, apart from how it counts its trips and how it ends.
pub struct LoopPlan {
    /// The inputs are loaded for the body's arguments, and its results are stored to the outputs.
    pub arrays: Arrays,
    pub body: Body,
    /// If the body has guards: the whole function, for one unrolled copy.
    pub slow_path: Option<Body>,
    /// If the tail is masked: the whole function, for one unrolled copy.
    pub tail: Option<Body>,
    /// What the bodies take from before the loop.
    pub invariants: Option<Invariants>,
    /// The place in `args` of the address of the byte that `StopFlag` reads.
    pub stop_slot: Option<usize>,
}

impl LoopPlan {
    /// A copy of the body and of the slow path that stands by itself, to dump or to verify.
    pub fn extract_bodies(&self, out: &Emitter) -> impl Iterator<Item = Function> {
        let bodies = std::iter::once(&self.body).chain(&self.slow_path);
        bodies.map(|body| body.extract(out, self.invariants.as_ref()))
    }

    /// Emits the trip for the elements at `position`. It moves the bodies, and so can run only once.
    pub(super) fn trip(&self, out: &mut Emitter, position: &Position) {
        let LoopPlan { arrays, body, slow_path, .. } = self;
        place_body(out, body, arrays.inputs(), position);
        let mut results = body.results.clone();
        if let (Some(guards), Some(slow_path)) = (&body.guards, slow_path) {
            replay(out, guards, slow_path, arrays.inputs(), position, &mut results);
        }
        // Only from here on are the results right.
        self.store(out, position, &results);
    }

    pub(super) fn store(&self, out: &mut Emitter, position: &Position, mut results: &[Registers]) {
        for (index, array) in (self.arrays.input_count..).zip(self.arrays.outputs()) {
            let pieces = results.split_off(..array.pieces.len()).expect("each piece is a result");
            let address = position.address(out, index);
            if let Some(masks) = position.masks {
                array.pack(out, pieces, |out, chunk, value| {
                    let access = out.access(out.ty(value), array.lane_bits(), chunk);
                    let operands = [address, masks.of_chunks[index][chunk], value];
                    out.builder().typed(Opcode::MaskedStore, access.into(), &operands, &[]);
                });
            } else if self.body.batch.is_some() {
                store_lanes(out, array, address, pieces);
            } else {
                let scalars: Values = pieces.iter().map(|piece| piece[0]).collect();
                store_element(out, array, address, &scalars);
            }
        }
    }
}
