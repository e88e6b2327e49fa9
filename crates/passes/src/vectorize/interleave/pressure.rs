//! Register pressure: how many registers one unrolled copy takes as its ops run, by a backward
//! liveness walk.
//!
//! Where the copies are in step, the pressure is multiplied by their number.
//! Where a few ops need registers only briefly, they form a group: each copy runs them all before
//! the next copy starts, so that the peaks do not add up. Only the pressure between groups counts.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Def, Function, Ir, Op, Opcode, Value, deeper};

use crate::vectorize::batch::{Batch, RELOAD_DISTANCE};
use crate::vectorize::captures::Captures;
use crate::vectorize::hoist::is_leaf;
use crate::vectorize::varying::Varying;

/// How often an inner loop is taken to run.
pub const TRIPS: f32 = 16.0;
/// A core finds the other copies' work only within its window, so groups are short.
const MAX_GROUP: usize = 6;

/// A point between groups, which all copies pass together.
#[derive(Clone, Copy)]
pub struct Boundary {
    pub registers: u32,
    /// How often it is passed for each batch.
    pub weight: f32,
}

#[derive(Default)]
pub struct Pressure {
    pub boundaries: Vec<Boundary>,
    /// The ops that are in a group with the next one.
    pub joins_next: SecondaryMap<Op, bool>,
}

impl Pressure {
    pub fn of(function: &Function, captures: &Captures, varying: &Varying, single: Batch) -> Self {
        let next_use = SecondaryMap::with_capacity(function.ir.value_count());
        let (owner, found) = Default::default();
        let mut finder = Finder { function, captures, varying, single, next_use, owner, found };
        finder.block(function.body(), 0, 1.0);
        finder.found
    }
}

struct Finder<'a> {
    function: &'a Function,
    captures: &'a Captures,
    varying: &'a Varying,
    single: Batch,
    /// During the backward walk of a block: that block, and the index there of a value's next user.
    next_use: SecondaryMap<Value, Option<(Block, usize)>>,
    owner: SecondaryMap<Value, Option<Block>>,
    found: Pressure,
}

impl Finder<'_> {
    fn size(&self, value: Value) -> u32 {
        self.single.registers_of(&self.function.ir, self.varying, value)
    }

    /// `outer` registers are live across the block.
    fn block(&mut self, block: Block, outer: u32, weight: f32) {
        let ir = &self.function.ir;
        let is_work = |&op: &Op| !is_leaf(ir, op);
        let ops: Vec<Op> = ir.ops(block).iter().copied().filter(is_work).collect();
        let before = self.live_before(block, &ops);
        let mut start = 0;
        while start + 1 < ops.len() {
            let end = group_end(ir, &ops, &before, start);
            ops[start..end - 1].iter().for_each(|&op| self.found.joins_next[op] = true);
            let op = ops[start];
            if matches!(ir[op].opcode, Opcode::If | Opcode::While) {
                let passed: u32 = ir.operands(op).iter().map(|&value| self.size(value)).sum();
                let across = outer + before[start].saturating_sub(passed);
                let trips = if ir[op].opcode == Opcode::While { TRIPS.max(weight) } else { weight };
                for &region in ir.regions(op) {
                    deeper(|| self.block(ir.entry_block(region), across, trips));
                }
            }
            self.found.boundaries.push(Boundary { registers: outer + before[end], weight });
            start = end;
        }
    }

    /// For each op, the registers of the block's own values that are live before it.
    fn live_before(&mut self, block: Block, ops: &[Op]) -> Vec<u32> {
        let (ir, body) = (&self.function.ir, self.function.body());
        ops.iter().flat_map(|&op| ir.results(op)).for_each(|value| self.owner[value] = Some(block));
        let (mut before, mut live) = (vec![0; ops.len()], 0);
        for (index, &op) in ops.iter().enumerate().rev() {
            for result in ir.results(op) {
                live -= self.next_use[result].take().map_or(0, |_| self.size(result));
            }
            for input in self.captures.inputs(ir, op) {
                let next = self.next_use[input].filter(|&(of, _)| of == block);
                let is_own = match ir.def(input) {
                    // The function's arguments are held only between uses that are near.
                    Def::Argument(of, _) if of == body => {
                        let near = next.filter(|&(_, at)| at <= index + RELOAD_DISTANCE as usize);
                        let held = index + 1..near.map_or(index, |(_, at)| at) + 1;
                        before[held].iter_mut().for_each(|count| *count += self.size(input));
                        false
                    }
                    Def::Argument(of, _) => of == block,
                    _ => self.owner[input] == Some(block),
                };
                live += if is_own && next.is_none() { self.size(input) } else { 0 };
                self.next_use[input] = Some((block, index));
            }
            before[index] += live;
        }
        before
    }
}

/// Past the last op of the group that begins at `start`. If that op raises the pressure, the group
/// runs until the pressure is back down, or as near to that as it gets within `MAX_GROUP` ops.
fn group_end(ir: &Ir, ops: &[Op], before: &[u32], start: usize) -> usize {
    if before[start + 1] <= before[start] {
        return start + 1;
    }
    let plain = ops[start..ops.len() - 1].iter().take_while(|&&op| ir.regions(op).is_empty());
    let ends = start + 1..=start + plain.take(MAX_GROUP).count();
    ends.min_by_key(|&end| before[end].max(before[start])).unwrap_or(start + 1)
}
