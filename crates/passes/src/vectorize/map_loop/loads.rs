//! Puts a widened body in the loop, with a load in place of each `Fetch`.

use estrin_ir::{Def, Imm, Op, Opcode, Region, Value, deeper};

use super::masked::Masks;
use super::position::Position;
use crate::vectorize::arrays::Array;
use crate::vectorize::emit::Emitter;
use crate::vectorize::widen::Body;

/// Moves the body's ops to the current block, where they read the elements at `position`.
pub fn place_body(out: &mut Emitter, body: &Body, inputs: &[Array], position: &Position) {
    out.adopt(&body.prologue);
    Loader { out, body, inputs, position, addresses: Vec::new() }.move_ops(body.region);
}

struct Loader<'a> {
    out: &'a mut Emitter,
    body: &'a Body,
    inputs: &'a [Array],
    position: &'a Position<'a>,
    /// By the immediate of a `Fetch`.
    addresses: Vec<Option<Value>>,
}

impl Loader<'_> {
    fn move_ops(&mut self, from: Region) {
        let block = self.out.ir().entry_block(from);
        let ops = std::mem::take(self.out.ir().ops_mut(block));
        self.out.ops().reserve(ops.len());
        let mut rest = &ops[..];
        loop {
            // Most ops need nothing, and move in runs.
            let ir = self.out.ir();
            let is_plain = |&&op: &&Op| ir[op].opcode != Opcode::Fetch && ir[op].details.is_none();
            let (plain, others) = rest.split_at(rest.iter().take_while(is_plain).count());
            self.out.ops().extend_from_slice(plain);
            let Some((&op, others)) = others.split_first() else { return };
            self.move_op(op);
            rest = others;
        }
    }

    fn move_op(&mut self, op: Op) {
        if self.out.ir()[op].opcode == Opcode::Fetch {
            self.make_load(op);
        }
        for index in 0..self.out.ir().regions(op).len() {
            let region = self.out.ir().regions(op)[index];
            let open = self.out.reopen(region);
            deeper(|| self.move_ops(region));
            self.out.leave(open);
        }
        self.out.ops().push(op);
    }

    /// The op changes in place, so that its users stay as they are.
    fn make_load(&mut self, fetch: Op) {
        let out = &mut *self.out;
        let ir = out.ir();
        let argument = ir.operands(fetch)[0];
        let (Def::Argument(_, index), Imm::Number(serial)) = (ir.def(argument), ir[fetch].imm)
        else {
            unreachable!("a `Fetch` has a number, and takes an argument of the body")
        };
        let (chunk, serial) = (self.body.chunks[index as usize], serial as usize);
        self.addresses.resize(self.addresses.len().max(serial + 1), None);
        let address =
            *self.addresses[serial].get_or_insert_with(|| self.position.address(out, chunk.array));

        let (array, ty) = (&self.inputs[chunk.array], out.ty(argument));
        let bits = if ty.is_simd() { array.lane_bits() } else { array.piece_bits() };
        let (access, ir) = (out.access(ty, bits, chunk.index), out.ir());
        ir[fetch].imm = access.into();
        if let Some(Masks { of_chunks, padding }) = self.position.masks {
            ir[fetch].opcode = Opcode::MaskedLoad;
            ir.set_operands(
                fetch,
                &[address, of_chunks[chunk.array][chunk.index], padding[chunk.array]],
            );
        } else {
            ir[fetch].opcode = Opcode::Load;
            ir.set_operands(fetch, &[address]);
        }
    }
}
