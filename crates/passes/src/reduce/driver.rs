//! The entry point of a function that reduces: its kernels, inlined in the loops that repeat them.
//!
//! A pass is pairwise summation, lane by lane, of rows of `ROW` elements. Its columns are stacks of
//! rows, and work as a binary counter of the blocks: a row stands for a power of two of them.
//!
//! ```text
//! for each block:
//!     push its terms, and pad their last row with the identity
//!     combine neighbouring rows, then neighbouring pairs, and so on, until one is left
//!     combine the top two rows of the stack once for each carry, or to the end after the last block
//! combine lane i with lane i + 16, then i + 8, ... i + 1
//! ```

use estrin_ir::IntPredicate::{Eq, Sgt, Sle, Slt};
use estrin_ir::Opcode::{AddI, AndI, OrI, Select, ShlI, ShrUI, SubI};
use estrin_ir::{
    Builder, Features, Function, Imm, Location, Opcode, Signature, Type, Value, Values, rewrite,
};

use super::{BLOCK, Cell, Kernel, LENGTH, Pass, Place, ROW, START, Schedule, Step, bytes};
use crate::inline::Cloner;
use crate::vectorize::{Emitter, element_address, empty_map_entry};

impl Schedule {
    /// `NAME_map`, once each kernel is an entry point.
    pub fn entry_point(mut self, features: &Features) -> Function {
        self.kernels_mut().into_iter().for_each(take_addresses_as_arguments);
        let mut out = empty_map_entry(&self.name, 0, features);
        let (args, n) = (out.arguments()[0], out.arguments()[1]);
        let passes = || {
            self.steps
                .iter()
                .filter_map(|step| if let Step::Pass(pass) = step { Some(&**pass) } else { None })
        };
        // A bit of the counter for each bit of `n` above a block, and then a block and its padding.
        let column_length = (features.pointer.bits() - BLOCK.ilog2()) * ROW + BLOCK + ROW;
        let element_bytes =
            passes().map(|pass| pass.columns.iter().map(|&ty| bytes(ty)).sum()).max();
        let frame = Frame {
            schedule: &self,
            args,
            n,
            zero: out.constant(out.pointer, 0),
            cells: out.stack_slot(self.free.0),
            column_length,
            columns: element_bytes.map(|bytes: u32| out.stack_slot(bytes * column_length)),
            offsets: passes()
                .any(|pass| pass.terms.places.contains(&Place::Offsets))
                .then(|| offsets(&mut out, n)),
        };
        frame.run(&mut out);
        out.finish(&[])
    }
}

/// The memory that the kernels work on.
struct Frame<'a> {
    schedule: &'a Schedule,
    args: Value,
    n: Value,
    zero: Value,
    cells: Value,
    /// The most elements that a column holds.
    column_length: u32,
    /// All passes share this memory.
    columns: Option<Value>,
    offsets: Option<Value>,
}

/// Where a kernel is to work, as indices of elements.
#[derive(Clone, Copy)]
struct Site<'a> {
    /// The types of the latest pass's columns.
    columns: &'a [Type],
    in_arrays: Value,
    in_columns: Value,
    neighbour: Value,
}

impl Frame<'_> {
    fn run(&self, out: &mut Emitter) {
        self.set_cell(out, LENGTH, self.n);
        let (zero, row) = (self.zero, out.constant(out.pointer, ROW.into()));
        let mut site = Site { columns: &[], in_arrays: zero, in_columns: zero, neighbour: zero };
        for step in &self.schedule.steps {
            match step {
                Step::Once(kernel) => self.inline(out, kernel, site, row),
                &Step::Deliver(cell, slot) => self.deliver(out, cell, slot),
                Step::Map(kernel) => self.inline(out, kernel, site, self.n),
                Step::Pass(pass) => {
                    site.columns = &pass.columns;
                    self.reduce_to_row(out, pass, site);
                    self.fold_lanes(out, pass, site);
                }
            }
        }
    }

    /// With no elements there is still one block, whose one row is all padding.
    fn reduce_to_row(&self, out: &mut Emitter, pass: &Pass, site: Site) {
        let initial = [self.zero; 3];
        let (body, carried) = out.open_like(&initial);
        let (start, top, blocks) = (carried[0], carried[1], carried[2]);
        let (left, block) =
            (out.op(SubI, &[self.n, start]), out.constant(out.pointer, BLOCK.into()));
        let is_last = out.compare(Sle, left, block);
        let count = out.op(Select, &[is_last, left, block]);

        self.set_cell(out, START, start);
        self.inline(out, &pass.terms, Site { in_arrays: start, in_columns: top, ..site }, count);
        let padded = self.pad(out, pass, Site { in_columns: top, ..site }, count);
        self.combine_block(out, pass, Site { in_columns: top, ..site }, padded);
        let top = self.carry(out, pass, Site { in_columns: top, ..site }, blocks, is_last);

        let next = [(start, BLOCK), (top, ROW), (blocks, 1)]
            .map(|(it, step)| out.by_constant(AddI, it, step.into()));
        let again = out.compare(Sgt, left, block);
        out.close_loop(body, &initial, again, &next);
    }

    /// Fills up the last row of a block of `count` elements, and gives the length of its rows.
    fn pad(&self, out: &mut Emitter, pass: &Pass, site: Site, count: Value) -> Value {
        let beyond = out.by_constant(AddI, count, (ROW - 1).into());
        let rounded = out.by_constant(AndI, beyond, !u64::from(ROW - 1));
        let (is_empty, row) =
            (out.compare(Eq, count, self.zero), out.constant(out.pointer, ROW.into()));
        let in_columns = out.op(AddI, &[site.in_columns, count]);
        self.inline(out, &pass.pad, Site { in_columns, ..site }, row);
        out.op(Select, &[is_empty, row, rounded])
    }

    /// Combines the rows of a block of this `length` into its first. A row with no neighbour stays as it is.
    fn combine_block(&self, out: &mut Emitter, pass: &Pass, site: Site, length: Value) {
        let (first, row) = (site.in_columns, out.constant(out.pointer, ROW.into()));
        let end = out.op(AddI, &[first, length]);
        let level = |out: &mut Emitter, [distance]: [Value; 1]| {
            let (second, step) =
                (out.op(AddI, &[first, distance]), out.by_constant(ShlI, distance, 1));
            let pair = |out: &mut Emitter, [neighbour]: [Value; 1]| {
                let in_columns = out.op(SubI, &[neighbour, distance]);
                self.inline(out, &pass.combine, Site { in_columns, neighbour, ..site }, row);
                [out.op(AddI, &[neighbour, step])]
            };
            out.repeat([second], |out, [neighbour]| out.compare(Slt, neighbour, end), pair);
            [step]
        };
        out.repeat([row], |out, [distance]| out.compare(Slt, distance, length), level);
    }

    /// Adds the block at the top of the stack to the count of `blocks`, and gives the new top.
    fn carry(
        &self,
        out: &mut Emitter,
        pass: &Pass,
        site: Site,
        blocks: Value,
        is_last: Value,
    ) -> Value {
        let row = out.constant(out.pointer, ROW.into());
        let goes_on = |out: &mut Emitter, [top, bits]: [Value; 2]| {
            let lowest = out.by_constant(AndI, bits, 1);
            let is_set = out.is_nonzero(lowest);
            let (is_due, has_two) = (out.op(OrI, &[is_set, is_last]), out.is_nonzero(top));
            out.op(AndI, &[is_due, has_two])
        };
        let merge = |out: &mut Emitter, [neighbour, bits]: [Value; 2]| {
            let in_columns = out.op(SubI, &[neighbour, row]);
            self.inline(out, &pass.combine, Site { in_columns, neighbour, ..site }, row);
            [in_columns, out.by_constant(ShrUI, bits, 1)]
        };
        out.repeat([site.in_columns, blocks], goes_on, merge)[0]
    }

    /// SIMD code combines a whole row each time, and only its first `half` lanes count.
    fn fold_lanes(&self, out: &mut Emitter, pass: &Pass, site: Site) {
        let [half, row] = [ROW / 2, ROW].map(|count| out.constant(out.pointer, count.into()));
        let fold = |out: &mut Emitter, [half]: [Value; 1]| {
            let count = if out.register_bytes > 0 { row } else { half };
            self.inline(out, &pass.combine, Site { neighbour: half, ..site }, count);
            [out.by_constant(ShrUI, half, 1)]
        };
        out.repeat([half], |out, [half]| out.is_nonzero(half), fold);
    }

    fn deliver(&self, out: &mut Emitter, cell: Cell, slot: usize) {
        let Signature { inputs, outputs, .. } = &self.schedule.signature;
        let ty = outputs[slot - inputs.len()];
        let bits = (8 * bytes(ty.format().map_or(ty, Type::Float))).min(32);
        let (source, target) = (self.cell(out, cell), self.slot(out, slot));
        for index in 0..(8 * bytes(ty) / bits) as usize {
            let word = out.load(source, Type::I32, bits, index);
            out.store(target, bits, index, word);
        }
    }

    fn slot(&self, out: &mut Emitter, slot: usize) -> Value {
        out.load(self.args, out.pointer, out.pointer.bits(), slot)
    }

    fn set_cell(&self, out: &mut Emitter, cell: Cell, value: Value) {
        let address = self.cell(out, cell);
        out.store(address, out.pointer.bits(), 0, value);
    }

    fn cell(&self, out: &mut Emitter, cell: Cell) -> Value {
        out.by_constant(AddI, self.cells, cell.0.into())
    }

    /// Runs the kernel on `count` elements.
    fn inline(&self, out: &mut Emitter, kernel: &Kernel, site: Site, count: Value) {
        let mut arguments = vec![self.args, count];
        arguments.extend(kernel.places.iter().map(|&place| self.address(out, place, site)));
        Cloner::new(&kernel.function.ir).block(
            &mut out.builder(),
            kernel.function.body(),
            &arguments,
        );
    }

    fn address(&self, out: &mut Emitter, place: Place, site: Site) -> Value {
        let signature = &self.schedule.signature;
        let mut in_column = |column: usize, index| {
            let before: u32 = site.columns[..column].iter().map(|&ty| bytes(ty)).sum();
            let columns = self.columns.expect("there is a pass");
            let base = out.by_constant(AddI, columns, (before * self.column_length).into());
            element_address(out, bytes(site.columns[column]), base, index)
        };
        match place {
            Place::Column(column) => in_column(column, site.in_columns),
            Place::Neighbour(column) => in_column(column, site.neighbour),
            Place::Cell(cell) => self.cell(out, cell),
            Place::Offsets => self.offsets.expect("a pass reads them"),
            Place::Slot(slot) => {
                let base = self.slot(out, slot);
                if signature.is_uniform(slot) || site.in_arrays == self.zero {
                    return base;
                }
                element_address(out, bytes(signature.inputs[slot]), base, site.in_arrays)
            }
        }
    }
}

/// A table of the numbers from 0 up, for as many as a block of the `n` elements has.
fn offsets(out: &mut Emitter, n: Value) -> Value {
    let size = bytes(out.pointer);
    let table = out.stack_slot(BLOCK * size);
    let [zero, block] = [0, BLOCK].map(|number| out.constant(out.pointer, number.into()));
    let is_short = out.compare(Slt, n, block);
    let count = out.op(Select, &[is_short, n, block]);
    let fill = |out: &mut Emitter, [index]: [Value; 1]| {
        let address = element_address(out, size, table, index);
        out.store(address, out.pointer.bits(), 0, index);
        [out.by_constant(AddI, index, 1)]
    };
    out.repeat([zero], |out, [index]| out.compare(Slt, index, count), fill);
    table
}

/// Gives the kernel's entry point an argument for each slot, in place of its loads from `args`.
fn take_addresses_as_arguments(kernel: &mut Kernel) {
    let (body, args) = (kernel.function.body(), kernel.function.arguments()[0]);
    let (ir, region) = (&mut kernel.function.ir, kernel.function.region);
    let add = |_| ir.add_argument(body, ir.ty(args), Location::default());
    let addresses: Vec<Value> = kernel.places.iter().map(add).collect();
    rewrite(ir, region, &mut |b: &mut Builder, op| match (b.ir[op].opcode, b.ir[op].imm) {
        (Opcode::Load, Imm::Access(access)) if b.ir.operands(op) == [args] => Some(
            Values::from_slice(&[addresses[access.offset as usize * 8 / access.bits as usize]]),
        ),
        _ => None,
    });
}
