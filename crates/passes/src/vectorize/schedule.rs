//! Scheduling for low register pressure, in the manner of Sethi and Ullman: a depth-first walk from
//! each block's terminator, which takes the longest chain first.
//!
//! Interleaving hides latency, and how far it can go depends on the registers that one unrolled copy
//! takes. So an op waits until it is needed, unless it is the last user of a value, which it then
//! frees. Letting independent chains take turns was measured, and gains nothing.
//!
//! It needs a function with no effects but guards. It only reorders each block, and drops the ops
//! that neither the terminator nor a guard needs.
//!
//! ```text
//! a = AddF x 1.0            b = Sqrt y
//! b = Sqrt y                c = Sqrt b
//! c = Sqrt b         =>     a = AddF x 1.0      (not live across the roots)
//! r = MulF a c              r = MulF a c
//! ```

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, CoreModel, Function, Ir, Op, Opcode};
use smallvec::SmallVec;

use super::captures::Captures;
use super::hoist::is_leaf;
use super::speculate::is_guard;

pub fn schedule(function: &mut Function, core: &CoreModel) {
    let captures = Captures::of(function);
    let mut pending = vec![function.body()];
    let ir = &mut function.ir;
    let mut indices = SecondaryMap::with_capacity(ir.op_count());
    while let Some(block) = pending.pop() {
        let order = Graph::of(ir, block, &captures, core, &mut indices).order();
        pending.extend(
            order.iter().flat_map(|&op| ir.regions(op)).map(|&region| ir.entry_block(region)),
        );
        *ir.ops_mut(block) = order;
    }
}

#[derive(Clone, Default)]
struct Node {
    /// The nodes whose results it reads, with the end of the longest chain last.
    inputs: SmallVec<[u32; 4]>,
    /// The cycles until its result is ready.
    depth: u32,
    unplaced_users: Users,
    /// Its position in the new order, counted from 1; 0 while it is not placed.
    position: u32,
}

/// A set of nodes that can name its member only when it has just one. It keeps the exclusive or of
/// their indices: removing an index cancels it, so what is left at the end is the last one's.
#[derive(Clone, Default)]
struct Users {
    count: u32,
    xor_of_indices: u32,
}

impl Users {
    fn insert(&mut self, index: usize) {
        self.count += 1;
        self.xor_of_indices ^= index as u32;
    }

    fn remove(&mut self, index: usize) {
        self.count -= 1;
        self.xor_of_indices ^= index as u32;
    }

    fn only(&self) -> Option<usize> {
        (self.count == 1).then_some(self.xor_of_indices as usize)
    }
}

/// A node for each op of a block.
struct Graph<'a> {
    ir: &'a Ir,
    ops: &'a [Op],
    nodes: Vec<Node>,
    placed: u32,
}

impl<'a> Graph<'a> {
    fn of(
        ir: &'a Ir,
        block: Block,
        captures: &Captures,
        core: &CoreModel,
        indices: &mut SecondaryMap<Op, u32>,
    ) -> Self {
        let ops = ir.ops(block);
        let mut nodes: Vec<Node> = Vec::with_capacity(ops.len());
        for (index, &op) in (0..).zip(ops) {
            indices[op] = index;
            // A minimum or a maximum is one instruction, so its select must follow its comparison.
            let read = if is_min_or_max(ir, op) { 1 } else { usize::MAX };
            let producers =
                captures.inputs(ir, op).take(read).filter_map(|input| ir.defining_op(input));
            let local = |&producer: &Op| {
                !is_leaf(ir, producer) && ops.get(indices[producer] as usize) == Some(&producer)
            };
            let mut inputs: SmallVec<_> = producers.filter(local).map(|at| indices[at]).collect();
            // The walk takes the last input first: the deepest or, among equals, the earliest.
            inputs
                .sort_unstable_by_key(|&input: &u32| (nodes[input as usize].depth, Reverse(input)));
            inputs.dedup();
            let depth = inputs.last().map_or(0, |&deepest| nodes[deepest as usize].depth);
            let latency = (core.timing)(ir, op).latency as u32;
            nodes.push(Node { inputs, depth: depth + latency, ..Node::default() });
        }
        Graph { ir, ops, nodes, placed: 0 }
    }

    fn order(mut self) -> Vec<Op> {
        let terminator = self.ops.len() - 1;
        for index in (0..=terminator).rev() {
            if index == terminator || self.nodes[index].unplaced_users.count > 0 {
                for input in self.nodes[index].inputs.clone() {
                    self.nodes[input as usize].unplaced_users.insert(index);
                }
            }
        }
        self.place_on_demand(terminator);
        let mut keyed = self.sort_keys();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, index)| self.ops[index]).collect()
    }

    fn place_on_demand(&mut self, root: usize) {
        let mut path = vec![(root, self.nodes[root].inputs.len())];
        while let Some((index, unvisited)) = path.pop() {
            match unvisited.checked_sub(1) {
                _ if self.nodes[index].position > 0 => {}
                None => self.place(index),
                Some(next) => {
                    let input = self.nodes[index].inputs[next] as usize;
                    path.extend([(index, next), (input, self.nodes[input].inputs.len())]);
                }
            }
        }
    }

    /// Places the node, and then each one that is ready and is all that keeps a value alive.
    fn place(&mut self, first: usize) {
        let mut ready = SmallVec::<[usize; 8]>::from_slice(&[first]);
        while let Some(index) = ready.pop() {
            if self.nodes[index].position > 0 {
                continue;
            }
            self.placed += 1;
            self.nodes[index].position = self.placed;
            for input in self.nodes[index].inputs.clone() {
                self.nodes[input as usize].unplaced_users.remove(index);
                ready.extend(self.last_user(input as usize));
            }
            ready.extend(self.last_user(index));
        }
    }

    /// The only user of a node that is not placed, if it can be placed now.
    fn last_user(&self, index: usize) -> Option<usize> {
        let user = self.nodes[index].unplaced_users.only()?;
        let is_plain = user + 1 < self.ops.len() && self.ir.regions(self.ops[user]).is_empty();
        let is_placed = |&input: &u32| self.nodes[input as usize].position > 0;
        (is_plain && self.nodes[user].inputs.iter().all(is_placed)).then_some(user)
    }

    /// A key for each op that stays. The op at position p has the key 2p. A guard, or an op that
    /// only guards need, goes directly after its last input, and so has an odd key.
    fn sort_keys(&mut self) -> Vec<(u32, usize)> {
        let mut needed: Vec<bool> =
            self.ops.iter().map(|&op| is_guard(self.ir[op].opcode)).collect();
        for index in (0..self.ops.len()).rev() {
            if needed[index] && self.nodes[index].position == 0 {
                self.nodes[index].inputs.iter().for_each(|&input| needed[input as usize] = true);
            }
        }
        let mut keyed = Vec::with_capacity(self.ops.len());
        for (index, &op) in self.ops.iter().enumerate() {
            let Node { inputs, position, .. } = &self.nodes[index];
            if *position > 0 {
                keyed.push((2 * position, index));
            } else if needed[index] || is_leaf(self.ir, op) {
                let latest = inputs.iter().map(|&input| self.nodes[input as usize].position).max();
                self.nodes[index].position = latest.unwrap_or(0);
                keyed.push((2 * self.nodes[index].position + 1, index));
            }
        }
        keyed
    }
}

/// Whether it selects one of the two floats that its condition compares.
fn is_min_or_max(ir: &Ir, op: Op) -> bool {
    let (Opcode::Select, &[condition, a, b]) = (ir[op].opcode, ir.operands(op)) else {
        return false;
    };
    let test = ir.defining_op(condition).filter(|&test| ir[test].opcode == Opcode::CmpF);
    test.is_some_and(|test| ir.operands(test) == [a, b] || ir.operands(test) == [b, a])
}
