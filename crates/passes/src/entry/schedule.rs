//! Orders each block so that few values are live at once, and drops what nothing needs.
//!
//! Interleaving hides latency, and how far it can go depends on the registers that one part takes.
//! So an op waits until it is needed, unless it is the last user of a value, which it then frees.
//! The longest chain goes first. Letting independent chains take turns was measured, and gains nothing.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Function, Ir, Op, Opcode, Type};
use smallvec::SmallVec;

use super::captures::Captures;
use super::interleave::timing;
use super::speculate::is_doubt;

pub fn schedule(function: &mut Function) {
    let captures = Captures::of(function);
    let mut pending = vec![function.body()];
    let ir = &mut function.ir;
    let mut positions = SecondaryMap::with_capacity(ir.op_count());
    while let Some(block) = pending.pop() {
        let order = Graph::of(ir, block, &captures, &mut positions).order();
        pending.extend(order.iter().flat_map(|&op| ir.regions(op)).map(|&region| ir.entry(region)));
        *ir.ops_mut(block) = order;
    }
}

#[derive(Clone, Default)]
struct Node {
    /// The nodes whose results it reads, with the end of the longest chain last.
    inputs: SmallVec<[u32; 4]>,
    /// The cycles until its result is ready.
    depth: u32,
    /// How many of its users are not yet placed, and the exclusive or of their indices.
    users_left: u32,
    users_mixed: u32,
    /// Counted from 1; 0 while it is not placed.
    place: u32,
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
        positions: &mut SecondaryMap<Op, u32>,
    ) -> Self {
        let ops = ir.ops(block);
        let mut nodes: Vec<Node> = Vec::with_capacity(ops.len());
        for (index, &op) in (0..).zip(ops) {
            positions[op] = index;
            let producers = captures.inputs(ir, op).filter_map(|input| ir.defining_op(input));
            let local = |&producer: &Op| {
                ir[producer].opcode != Opcode::Const
                    && ops.get(positions[producer] as usize) == Some(&producer)
            };
            let mut inputs: SmallVec<_> = producers.filter(local).map(|at| positions[at]).collect();
            inputs.sort_unstable_by_key(|&input: &u32| (nodes[input as usize].depth, !input));
            inputs.dedup();
            let depth = inputs.last().map_or(0, |&deepest| nodes[deepest as usize].depth);
            let ty = ir.results(op).next().map_or(Type::I1, |result| ir.ty(result));
            let latency = timing(ir[op].opcode, ty).1 as u32;
            nodes.push(Node { inputs, depth: depth + latency, ..Node::default() });
        }
        Graph { ir, ops, nodes, placed: 0 }
    }

    fn order(mut self) -> Vec<Op> {
        let terminator = self.ops.len() - 1;
        for index in (0..=terminator).rev() {
            if index == terminator || self.nodes[index].users_left > 0 {
                for input in self.nodes[index].inputs.clone() {
                    self.nodes[input as usize].users_left += 1;
                    self.nodes[input as usize].users_mixed ^= index as u32;
                }
            }
        }
        self.place_on_demand(terminator);
        let mut keyed = self.keys_with_doubts();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, index)| self.ops[index]).collect()
    }

    fn place_on_demand(&mut self, root: usize) {
        let mut path = vec![(root, self.nodes[root].inputs.len())];
        while let Some((index, unvisited)) = path.pop() {
            match unvisited.checked_sub(1) {
                _ if self.nodes[index].place > 0 => {}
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
            if self.nodes[index].place > 0 {
                continue;
            }
            self.placed += 1;
            self.nodes[index].place = self.placed;
            ready.extend(self.last_user(index));
            for input in self.nodes[index].inputs.clone() {
                self.nodes[input as usize].users_left -= 1;
                self.nodes[input as usize].users_mixed ^= index as u32;
                ready.extend(self.last_user(input as usize));
            }
        }
    }

    fn last_user(&self, index: usize) -> Option<usize> {
        let node = &self.nodes[index];
        let user = (node.users_left == 1).then_some(node.users_mixed as usize)?;
        let is_plain = user + 1 < self.ops.len() && self.ir.regions(self.ops[user]).is_empty();
        let is_placed = |&input: &u32| self.nodes[input as usize].place > 0;
        (is_plain && self.nodes[user].inputs.iter().all(is_placed)).then_some(user)
    }

    /// A sort key for each op that stays. A doubt, and what only doubts need, comes as early as it can.
    fn keys_with_doubts(&mut self) -> Vec<(u32, usize)> {
        let mut needed: Vec<bool> = self.ops.iter().map(|&op| is_doubt(self.ir, op)).collect();
        for index in (0..self.ops.len()).rev() {
            if needed[index] && self.nodes[index].place == 0 {
                self.nodes[index].inputs.iter().for_each(|&input| needed[input as usize] = true);
            }
        }
        let mut keyed = Vec::with_capacity(self.ops.len());
        for (index, &op) in self.ops.iter().enumerate() {
            let Node { inputs, place, .. } = &self.nodes[index];
            if *place > 0 {
                keyed.push((2 * place, index));
            } else if needed[index] || self.ir[op].opcode == Opcode::Const {
                let latest = inputs.iter().map(|&input| self.nodes[input as usize].place).max();
                self.nodes[index].place = latest.unwrap_or(0);
                keyed.push((2 * self.nodes[index].place + 1, index));
            }
        }
        keyed
    }
}
