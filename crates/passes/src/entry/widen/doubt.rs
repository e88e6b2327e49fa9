//! The doubts of a hot path, gathered into one test, and the cold code that settles them: it
//! computes the batch again, a part at a time, with all its rare cases.

use estrin_ir::{IntPredicate, Opcode, Type, Value, Values};

use super::inputs::Inputs;
use super::shapes::Shape;
use super::{Kernel, Widener};
use crate::entry::arrays::{Arrays, Registers, load, store};
use crate::entry::speculate::is_doubt;
use crate::entry::sweep::Position;

/// For 32-bit and for 64-bit lanes, one mask into which all parts' doubts so far are merged.
pub type Doubts = [Option<Value>; 2];

impl Widener<'_> {
    pub(super) fn doubt(&mut self, mask: Value) {
        let bits = self.mask_bits(&[mask]);
        for register in self.get(mask, Shape::Lanes(bits)) {
            let merged = &mut self.doubts[usize::from(bits == 64)];
            *merged =
                Some(merged.map_or(register, |old| self.out.op(Opcode::OrI, &[old, register])));
        }
    }

    fn any_doubt(&mut self, mut tests: Values) -> Option<Value> {
        let masks = std::mem::take(&mut self.doubts).into_iter().flatten();
        tests.extend(masks.map(|mask| self.out.cast(Opcode::AnyLane, mask, Type::I1)));
        tests.into_iter().reduce(|a, b| self.out.op(Opcode::OrI, &[a, b]))
    }

    fn set_inner_doubt(&mut self, truth: u64) {
        let slot = *self.inner_doubt.get_or_insert_with(|| self.out.stack_slot(4));
        let truth = self.out.constant(Type::I32, truth);
        store(self.out, slot, 32, 0, truth);
    }

    pub(super) fn clear_inner_doubt(&mut self) {
        let (source, mut found) = (self.source, false);
        for &region in
            source.ops(self.kernel.function.body()).iter().flat_map(|&op| source.regions(op))
        {
            source.walk(region, &mut |op| found |= is_doubt(source, op));
        }
        if found {
            self.set_inner_doubt(0);
        }
    }

    /// Ends a region. Its doubts go through memory, so that no loop has to carry them.
    pub(super) fn pass_doubts_out(&mut self, outer: Doubts) {
        if let Some(doubt) = self.any_doubt(Values::new()) {
            let (cold, _) = self.out.open(&[]);
            self.set_inner_doubt(1);
            let cold = self.out.close(cold, Opcode::Yield, &[]);
            self.out.builder().control(Opcode::Rare, &[doubt], &[cold]);
        }
        self.doubts = outer;
    }

    pub(super) fn redo_if_in_doubt(
        &mut self,
        careful: &Kernel,
        arrays: &Arrays,
        position: &Position,
        results: &mut [Registers],
    ) {
        let inner = self.inner_doubt.map(|slot| {
            let flag = load(self.out, slot, Type::I32, 32, 0);
            self.out.is_nonzero(flag)
        });
        let Some(doubt) = self.any_doubt(inner.into_iter().collect()) else { return };
        let operands: Values =
            [&doubt].into_iter().chain(results.iter().flatten()).copied().collect();

        let (cold, _) = self.out.open(&[]);
        let parts = self.batch.parts;
        let frame = (operands.len() - 1) / parts;
        let scratch = self.redo_by_parts(careful, arrays, position, frame);
        let (mut redone, mut start) = (Values::new(), 0);
        for registers in results.iter() {
            let (ty, per_part) = (self.out.ty(registers[0]), registers.len() / parts);
            let places =
                (0..registers.len()).map(|at| at / per_part * frame + start + at % per_part);
            redone.extend(places.map(|place| load(self.out, scratch, ty, ty.bits(), place)));
            start += per_part;
        }
        let cold = self.out.close(cold, Opcode::Yield, &redone);

        let settled = self.out.builder().control(Opcode::Rare, &operands, &[cold]);
        results.iter_mut().flatten().zip(settled).for_each(|(result, value)| *result = value);
    }

    /// Gives a stack slot that has, for each part in turn, the `frame` registers of its results.
    fn redo_by_parts(
        &mut self,
        careful: &Kernel,
        arrays: &Arrays,
        position: &Position,
        frame: usize,
    ) -> Value {
        let out = &mut *self.out;
        let frame_bytes = frame as u32 * out.register_bytes;
        let total_bytes = frame_bytes * self.batch.parts as u32;
        let scratch = out.stack_slot(total_bytes);
        let end = out.by_constant(Opcode::AddI, scratch, total_bytes.into());
        let bases = position.addresses(out, arrays.input_count);
        let mut position = Position::start(out, arrays.inputs(), &bases);
        let initial = [&[scratch], &*position.moving()].concat();

        let (body, carried) = out.open_like(&initial);
        position.moving().copy_from_slice(&carried[1..]);
        let results = Widener::new(careful, out, Some(Inputs::new(arrays, &position))).results();
        for (place, &register) in results.iter().flatten().enumerate() {
            store(out, carried[0], out.ty(register).bits(), place, register);
        }
        position.advance(out, careful.batch(out));
        let next = out.by_constant(Opcode::AddI, carried[0], frame_bytes.into());
        let again = out.compare(IntPredicate::Ne, next, end);
        out.close_loop(body, &initial, again, &[&[next], &*position.moving()].concat());
        scratch
    }
}
