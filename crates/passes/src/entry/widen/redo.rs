//! The cold code that settles the doubts of a batch: it computes each part that has one again, with
//! all its rare cases.

use estrin_ir::{IntPredicate, Opcode, Value, Values};

use super::inputs::Inputs;
use super::{Kernel, Widener};
use crate::entry::arrays::{Arrays, Registers, load, load_row, store, store_row};
use crate::entry::sweep::{Position, element};

impl Widener<'_> {
    pub(super) fn redo_if_in_doubt(
        &mut self,
        careful: &Kernel,
        arrays: &Arrays,
        position: &Position,
        results: &mut [Registers],
    ) {
        let inner = self.any_inner_doubt();
        let Some(doubt) = self.doubts.any(self.out, inner) else { return };
        let operands: Values =
            [&doubt].into_iter().chain(results.iter().flatten()).copied().collect();

        let (cold, _) = self.out.open(&[]);
        let list = self.list_doubtful_parts(careful.batch(self.out), inner);
        let out = &mut *self.out;
        let park = |registers: &Registers| {
            let buffer = out.stack_slot(registers.len() as u32 * out.register_bytes);
            store_row(out, buffer, out.ty(registers[0]).bits(), registers);
            buffer
        };
        let buffers: Values = results.iter().map(park).collect();
        self.redo_parts(careful, arrays, position, list, &buffers);
        let mut redone = Values::new();
        for (registers, buffer) in results.iter().zip(buffers) {
            let ty = self.out.ty(registers[0]);
            redone.extend(load_row(self.out, buffer, ty, ty.bits(), registers.len()));
        }
        let cold = self.out.close(cold, Opcode::Yield, &redone);

        let settled = self.out.builder().control(Opcode::Rare, &operands, &[cold]);
        results.iter_mut().flatten().zip(settled).for_each(|(result, value)| *result = value);
    }

    /// The start and the end of a list of the first elements of those parts; it is never empty. No
    /// branch goes into making it, since none could be predicted.
    fn list_doubtful_parts(&mut self, part_size: u32, inner: Option<Value>) -> [Value; 2] {
        let (out, parts) = (&mut *self.out, self.batch.parts);
        let (pointer, entry_bytes) = (out.pointer, out.pointer.bits() / 8);
        let start = out.stack_slot(parts as u32 * entry_bytes);
        let mut end = start;
        for part in 0..parts {
            let first = out.constant(pointer, part as u64 * u64::from(part_size));
            store(out, end, pointer.bits(), 0, first);
            let doubt = self.doubts.of_part(out, part, parts).any(out, inner);
            let longer = out.by_constant(Opcode::AddI, end, entry_bytes.into());
            end = out.op(Opcode::Select, &[doubt.expect("the batch has a doubt"), longer, end]);
        }
        [start, end]
    }

    /// Overwrites the listed parts of the buffer of each result.
    fn redo_parts(
        &mut self,
        careful: &Kernel,
        arrays: &Arrays,
        batch: &Position,
        [start, end]: [Value; 2],
        buffers: &[Value],
    ) {
        let out = &mut *self.out;
        let bases = batch.addresses(out, arrays.input_count);
        let (body, entry) = out.open_like(&[start]);
        let first = load(out, entry[0], out.pointer, out.pointer.bits(), 0);
        let position = Position::at(arrays.inputs(), &bases, first);
        let results = Widener::new(careful, out, Some(Inputs::new(arrays, &position))).results();
        for (registers, &buffer) in results.iter().zip(buffers) {
            let bits = out.ty(registers[0]).bits();
            let address = element(out, bits / 8, buffer, first);
            store_row(out, address, bits, registers);
        }
        let next = out.by_constant(Opcode::AddI, entry[0], (out.pointer.bits() / 8).into());
        let again = out.compare(IntPredicate::Ne, next, end);
        out.close_loop(body, &[start], again, &[next]);
    }
}
