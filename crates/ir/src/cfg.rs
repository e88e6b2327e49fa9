//! Branches between the blocks of a region.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{Block, Ir, Op, Opcode, Region, Value};

impl Ir {
    /// Where the block's last op may branch to.
    pub fn block_successors(&self, block: Block) -> &[Block] {
        self.ops(block).last().map_or(&[], |&last| self.successors(last))
    }

    /// What a `cf.br` or a `cf.cond_br` passes to one of its successors.
    pub fn successor_operands(&self, op: Op, index: usize) -> &[Value] {
        let operands = self.operands(op);
        if self[op].opcode != Opcode::CondBr {
            return operands;
        }
        let taken = self.arguments(self.successors(op)[0]).len();
        let (first, second) = operands[1..].split_at(taken.min(operands.len() - 1));
        [first, second][index]
    }

    /// The blocks that the region's entry reaches, each with its depth in the dominator tree, and
    /// each followed at once by all the blocks that it dominates.
    pub fn dominator_order(&self, region: Region) -> Vec<(Block, usize)> {
        let blocks = self.postorder(region);
        let mut children = vec![Vec::new(); blocks.len()];
        let dominators = self.immediate_dominators(&blocks);
        for (child, &parent) in
            dominators.iter().enumerate().filter(|(child, parent)| child != *parent)
        {
            children[parent].push(child);
        }
        let mut pending = Vec::from_iter(blocks.len().checked_sub(1).map(|entry| (entry, 0)));
        let mut order = Vec::with_capacity(blocks.len());
        while let Some((index, depth)) = pending.pop() {
            order.push((blocks[index], depth));
            pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
        }
        order
    }

    fn postorder(&self, region: Region) -> Vec<Block> {
        let mut stack = Vec::from_iter(self.blocks(region).first().map(|&entry| (entry, 0)));
        let mut seen: rustc_hash::FxHashSet<usize> =
            stack.iter().map(|top| top.0.index()).collect();
        let mut order = Vec::new();
        while let Some((block, next)) = stack.pop() {
            let Some(&successor) = self.block_successors(block).get(next) else {
                order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            if seen.insert(successor.index()) {
                stack.push((successor, 0));
            }
        }
        order
    }

    /// By position in `postorder`, after Cooper, Harvey and Kennedy. The entry has itself.
    fn immediate_dominators(&self, postorder: &[Block]) -> Vec<usize> {
        let position: FxHashMap<Block, usize> = postorder.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); postorder.len()];
        for (index, &block) in postorder.iter().enumerate() {
            self.block_successors(block)
                .iter()
                .for_each(|next| predecessors[position[next]].push(index));
        }
        let Some(entry) = postorder.len().checked_sub(1) else { return Vec::new() };
        const UNKNOWN: usize = usize::MAX;
        let mut dominators = vec![UNKNOWN; entry];
        dominators.push(entry);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..entry).rev() {
                let known =
                    predecessors[index].iter().copied().filter(|&p| dominators[p] != UNKNOWN);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (dominators[a.min(b)], a.max(b));
                    }
                    a
                });
                let common = common.expect("a block follows its parent in reverse postorder");
                changed |= std::mem::replace(&mut dominators[index], common) != common;
            }
        }
        dominators
    }
}
