//! The one way that passes change ops: a forward walk that offers each for replacement.

use crate::{Block, Builder, Ir, Op, Region, Traits, Values, deeper};

pub trait Rewriter {
    /// Keeps `op`, or gives the values that replace its results.
    ///
    /// The builder inserts before `op`, with its flags, location and shape. If `op` is replaced, the
    /// new ops are offered in their turn, so an expansion may use ops that need expanding.
    fn rewrite(&mut self, builder: &mut Builder, op: Op) -> Option<Values>;

    /// Called around the walk of each block of an op that was kept.
    fn enter(&mut self, _ir: &mut Ir, _owner: Op, _block: Block) {}
    fn leave(&mut self, _ir: &mut Ir, _owner: Op, _block: Block) {}
}

impl<F: FnMut(&mut Builder, Op) -> Option<Values>> Rewriter for F {
    fn rewrite(&mut self, builder: &mut Builder, op: Op) -> Option<Values> {
        self(builder, op)
    }
}

/// Offers every op in `region` to `rewriter`, outer ops first. Tells whether any was replaced.
pub fn rewrite(ir: &mut Ir, region: Region, rewriter: &mut impl Rewriter) -> bool {
    let mut changed = false;
    for index in 0..ir.blocks(region).len() {
        changed |= rewrite_block(ir, ir.blocks(region)[index], rewriter);
    }
    if changed {
        // With branches, and in graph regions, a use may be listed before its definition.
        ir.resolve_all_operands(region);
    }
    changed
}

fn rewrite_block(ir: &mut Ir, block: Block, rewriter: &mut impl Rewriter) -> bool {
    let mut changed = false;
    let mut pending: Vec<Op> = ir.ops_mut(block).drain(..).rev().collect();
    while let Some(op) = pending.pop() {
        ir.resolve_operands(op);
        let done = ir.ops(block).len();
        if let Some(values) = rewriter.rewrite(&mut Builder::replacing(ir, block, op), op) {
            debug_assert_eq!(values.len(), ir.results(op).len(), "{:?}", ir[op].opcode);
            pending.extend(ir.ops_mut(block).drain(done..).rev());
            for (old, new) in ir.results(op).zip(values) {
                ir.replace(old, new);
            }
            ir.erase(op);
            changed = true;
            continue;
        }
        ir.ops_mut(block).push(op);
        if ir.regions(op).is_empty() {
            continue;
        }
        for inner in inner_blocks(ir, op) {
            rewriter.enter(ir, op, inner);
            changed |= deeper(|| rewrite_block(ir, inner, rewriter));
            rewriter.leave(ir, op, inner);
        }
    }
    changed
}

fn inner_blocks(ir: &Ir, op: Op) -> Vec<Block> {
    ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).copied().collect()
}

/// Erases the ops that have no effect and no used result. Tells whether there were any.
pub fn remove_dead(ir: &mut Ir, region: Region) -> bool {
    let mut changed = false;
    for block in ir.blocks(region).to_vec().into_iter().rev() {
        remove_dead_in_block(ir, block, &mut changed);
    }
    changed
}

/// Tells whether all that is left of the block is free of effects.
fn remove_dead_in_block(ir: &mut Ir, block: Block, changed: &mut bool) -> bool {
    let mut ops = std::mem::take(ir.ops_mut(block));
    let (mut kept_from, mut all_pure) = (ops.len(), true);
    for index in (0..ops.len()).rev() {
        let op = ops[index];
        let mut pure = ir[op].opcode.is(Traits::PURE);
        if ir[op].details.is_some() {
            for inner in inner_blocks(ir, op).into_iter().rev() {
                pure &= deeper(|| remove_dead_in_block(ir, inner, changed));
            }
        }
        let unused = ir.results(op).all(|result| ir.use_count(result) == 0);
        if pure && unused && !ir[op].opcode.is(Traits::TERMINATOR) {
            ir.erase(op);
            *changed = true;
        } else {
            all_pure &= pure;
            kept_from -= 1;
            ops[kept_from] = op;
        }
    }
    ops.drain(..kept_from);
    *ir.ops_mut(block) = ops;
    all_pure
}
