//! The dominator tree of a region's blocks, by Cooper, Harvey and Kennedy's iteration.

use estrin_ir::{Block, Ir, Region};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Dominators {
    children: FxHashMap<Block, Vec<Block>>,
}

impl Dominators {
    pub fn new(ir: &Ir, region: Region) -> Self {
        let order = reachable(ir, region);
        let positions: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut parents = vec![None; order.len()];
        parents[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (from, &block) in order.iter().enumerate() {
                for to in successors(ir, block).iter().map(|to| positions[to]) {
                    let parent = parents[to].map_or(from, |known| common(&parents, known, from));
                    changed |= parents[to].replace(parent) != Some(parent);
                }
            }
        }
        let mut children = FxHashMap::<_, Vec<_>>::default();
        for (&block, parent) in order.iter().zip(parents.into_iter().flatten()).skip(1) {
            children.entry(order[parent]).or_default().push(block);
        }
        Dominators { children }
    }

    pub fn children(&self, block: Block) -> &[Block] {
        self.children.get(&block).map_or(&[], Vec::as_slice)
    }
}

fn common(parents: &[Option<usize>], mut a: usize, mut b: usize) -> usize {
    while a != b {
        (a, b) = (a.min(b), parents[a.max(b)].unwrap_or(0));
    }
    a
}

pub fn successors(ir: &Ir, block: Block) -> &[Block] {
    ir.ops(block).last().map_or(&[], |&last| ir.successors(last))
}

/// The blocks that the entry leads to, in reverse postorder.
pub fn reachable(ir: &Ir, region: Region) -> Vec<Block> {
    let entry = ir.entry(region);
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([entry]));
    let mut path = vec![(entry, successors(ir, entry).iter())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.rfind(|&&next| seen.insert(next)) {
            Some(&next) => path.push((next, successors(ir, next).iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
