//! The cold code of a `Rare`, emitted once: a loop over the parts of the batch, through the stack.

use estrin_ir::{IntPredicate, Op, Opcode, Region, Type, Value, Values};

use super::shapes::Shape;
use super::{Widener, integer_from_truth};
use crate::entry::arrays::{Registers, load, store};
use crate::entry::emit::simd;
use crate::entry::interleave::is_cheaper_than;

/// Cold code that takes fewer ops than this for the whole batch is smaller than the loop would be.
const LOOP_FROM_OPS: u32 = 32;

/// A value's place in the frame that each part has in the scratch slot.
#[derive(Clone, Copy)]
struct Cell {
    value: Value,
    bits: u32,
    /// Counted in registers.
    start: usize,
}

impl Widener<'_> {
    /// The lanes that take the cold code of `op`, if it should run part by part.
    pub(super) fn mask_for_parts(&self, op: Op) -> Option<Value> {
        let source = self.source;
        let parts = self.batch.parts as u32;
        let test = source.defining_op(source.operands(op)[0])?;
        let loops = source[op].opcode == Opcode::Rare
            && source[test].opcode == Opcode::AnyLane
            && parts > 1
            && source.results(op).all(|result| self.kernel.varying.has(result))
            && !is_cheaper_than(source, source.entry(source.regions(op)[0]), LOOP_FROM_OPS / parts);
        loops.then(|| source.operands(test)[0])
    }

    pub(super) fn cold_loop(&mut self, op: Op, mask: Value, results: &[(Value, Shape)]) -> Region {
        let (cells, frame) = self.lay_out_frame(op, mask, results);
        let frame_bytes = frame as u32 * self.out.register_bytes;
        let total_bytes = frame_bytes * self.batch.parts as u32;
        let scratch = *self.scratch.get_or_insert_with(|| self.out.stack_slot(0));
        self.out.grow_slot(scratch, total_bytes);

        let mark = self.bindings.mark();
        let (cold, _) = self.out.open(&[]);
        for &cell in &cells {
            let registers = self.get(cell.value, Shape::Lanes(cell.bits));
            self.write_cell(cell, scratch, frame, &registers);
        }
        let end = self.out.by_constant(Opcode::AddI, scratch, total_bytes.into());
        let (body, carried) = self.out.open_like(&[scratch]);
        self.run_part(op, &cells, carried[0]);
        let next = self.out.by_constant(Opcode::AddI, carried[0], frame_bytes.into());
        let again = self.out.compare(IntPredicate::Ne, next, end);
        self.out.close_loop(body, &[scratch], again, &[next]);

        let outcomes = &cells[1..=results.len()];
        let flat: Values =
            outcomes.iter().flat_map(|&cell| self.read_cell(cell, scratch, frame)).collect();
        self.bindings.restore(mark);
        self.out.close(cold, Opcode::Yield, &flat)
    }

    /// A cell for the mask, one for each usual value, which the result replaces, and one for each
    /// other value that the cold code reads. Gives the frame's size in registers too.
    fn lay_out_frame(&self, op: Op, mask: Value, results: &[(Value, Shape)]) -> (Vec<Cell>, usize) {
        let usual = &self.source.operands(op)[1..];
        let own_bits = |value| match self.source.ty(value) {
            Type::I1 => self.mask_bits(&[value]).max(self.batch.narrowest_bits),
            ty => ty.bits(),
        };
        let result_bits = usual.iter().zip(results).map(|(&value, result)| match result.1 {
            Shape::Lanes(bits) => (value, bits),
            Shape::Scalar => unreachable!("the results vary"),
        });
        let others = self.kernel.captures.by(op).iter().filter(|&&value| {
            self.kernel.varying.has(value) && value != mask && !usual.contains(&value)
        });
        let mut frame = 0;
        let mut place = |(value, bits)| {
            let start = frame;
            frame += self.batch.part().registers(bits);
            Cell { value, bits, start }
        };
        let mut cells = vec![place((mask, own_bits(mask)))];
        cells.extend(result_bits.chain(others.map(|&value| (value, own_bits(value)))).map(place));
        (cells, frame)
    }

    /// Runs the cold code on the part whose frame is at `address`, if it has a rare lane.
    fn run_part(&mut self, op: Op, cells: &[Cell], address: Value) {
        let whole = self.batch;
        (self.batch, self.is_in_part) = (whole.part(), true);
        let mask = self.read_cell(cells[0], address, 0);
        let is_rare = self.any_of(mask.clone());

        let (then, _) = self.out.open(&[]);
        let mark = self.bindings.mark();
        for (index, &cell) in cells.iter().enumerate() {
            if self.kernel.varying.has(cell.value) {
                let registers =
                    if index == 0 { mask.clone() } else { self.read_cell(cell, address, 0) };
                self.bindings.define(cell.value, Shape::Lanes(cell.bits), &registers);
            }
        }
        let block = self.source.entry(self.source.regions(op)[0]);
        self.block(block);
        for (&yielded, &cell) in self.source.yielded(block).iter().zip(&cells[1..]) {
            let registers = self.get(yielded, Shape::Lanes(cell.bits));
            self.write_cell(cell, address, 0, &registers);
        }
        self.bindings.restore(mark);
        self.out.close_if(then, is_rare);
        (self.batch, self.is_in_part) = (whole, false);
    }

    /// Where each register of `cell` lies, when the parts' frames are `frame` registers apart.
    fn places(&self, cell: Cell, frame: usize) -> impl Iterator<Item = usize> + use<> {
        let per_part = self.batch.part().registers(cell.bits);
        let registers = 0..self.batch.registers(cell.bits);
        registers.map(move |index| index / per_part * frame + cell.start + index % per_part)
    }

    /// Masks cannot be stored, so they travel as integers.
    fn write_cell(&mut self, cell: Cell, address: Value, frame: usize, registers: &[Value]) {
        for (place, mut register) in self.places(cell, frame).zip(registers.iter().copied()) {
            if self.source.ty(cell.value) == Type::I1 {
                let integer = simd(Type::Int(cell.bits), 0);
                register = integer_from_truth(self.out, register, integer, u64::MAX);
            }
            store(self.out, address, cell.bits, place, register);
        }
    }

    fn read_cell(&mut self, cell: Cell, address: Value, frame: usize) -> Registers {
        let ty = self.source.ty(cell.value);
        let stored = simd(if ty == Type::I1 { Type::Int(cell.bits) } else { ty }, 0);
        let places = self.places(cell, frame);
        let read = |place| {
            let register = load(self.out, address, stored, cell.bits, place);
            if ty == Type::I1 { self.out.is_nonzero(register) } else { register }
        };
        places.map(read).collect()
    }
}
