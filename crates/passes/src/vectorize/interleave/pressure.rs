//! Register pressure: how many registers one unrolled copy takes as its ops run, by a backward
//! liveness walk.
//!
//! Where the copies are in step, a block is cut into groups. Each copy runs a whole group before the
//! next copy starts it, so what lives only within a group takes registers once. The pressure between
//! groups is multiplied by the number of copies, so the cuts fall where it is low.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Def, Function, Ir, Op, Opcode, Value, deeper};

use crate::vectorize::batch::{Batch, RELOAD_DISTANCE};
use crate::vectorize::captures::Captures;
use crate::vectorize::hoist::is_leaf;
use crate::vectorize::varying::Varying;

/// How often an inner loop is taken to run.
pub const TRIPS: f32 = 16.0;
/// A core finds the other copies' work only within its window, so groups must be short. One of n ops
/// costs as much as n^2 times this many live registers at a cut.
const GROUP_COST: f32 = 0.04;
/// No longer group would be chosen at that cost.
const MAX_GROUP: usize = 24;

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
        let (mut start, ends) = (0, group_ends(ir, &ops, &before));
        while start + 1 < ops.len() {
            let end = ends[start];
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

/// For each op but the terminator, the end of the group that begins there in the cheapest way to cut the
/// rest of the block. This is dynamic programming, as for breaking a paragraph into lines.
fn group_ends(ir: &Ir, ops: &[Op], before: &[u32]) -> Vec<usize> {
    let last = ops.len() - 1;
    let (mut costs, mut ends) = (vec![0.0; ops.len()], vec![last; ops.len()]);
    // These take no instruction, or share one with a select.
    let counts = |op: Op| !matches!(ir[op].opcode, Opcode::Bitcast | Opcode::NegF | Opcode::CmpF);
    for start in (0..last).rev() {
        // Control flow is a group by itself.
        let plain =
            ops[start..last].iter().take(MAX_GROUP).take_while(|&&op| ir.regions(op).is_empty());
        let mut length = 0.0;
        costs[start] = f32::INFINITY;
        for end in start + 1..=start + plain.count().max(1) {
            length += f32::from(counts(ops[end - 1]));
            let cost = GROUP_COST * length * length + before[end] as f32 + costs[end];
            if cost < costs[start] {
                (costs[start], ends[start]) = (cost, end);
            }
        }
    }
    ends
}
