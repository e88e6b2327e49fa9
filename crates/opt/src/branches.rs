//! Branches whose course is known, and the blocks and block arguments that nothing needs.

use estrin_ir::{Block, Builder, Ir, Op, Opcode, Region, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::nesting::regions_under;

/// A longer chain of empty blocks is shortened over several rounds.
const MAX_HOPS: usize = 16;

#[derive(Clone, PartialEq)]
struct Edge {
    target: Block,
    arguments: Values,
}

/// For each block, the block at the start of each edge into it.
type Predecessors = FxHashMap<Block, Vec<Block>>;

/// Tells whether anything changed, in `top` or in the regions inside it.
pub fn simplify(ir: &mut Ir, top: Region, removes_blocks: bool) -> bool {
    let mut regions = regions_under(ir, top);
    regions.retain(|&region| ir.blocks(region).len() > 1);
    let mut changed = false;
    // Inner regions first, since removing a block erases those in it.
    for &region in regions.iter().rev() {
        changed |= redirect_all(ir, region);
        changed |= removes_blocks && remove_unreachable(ir, region);
        changed |= merge_blocks(ir, region);
        changed |= removes_blocks && remove_unused_arguments(ir, region);
    }
    if changed {
        ir.resolve_all_operands(top);
    }
    changed
}

/// The block's last op, if it is a branch that we know.
fn branch(ir: &Ir, block: Block) -> Option<Op> {
    ir.ops(block).last().copied().filter(|&op| matches!(ir[op].opcode, Opcode::Br | Opcode::CondBr))
}

fn edges(ir: &Ir, branch: Op) -> Vec<Edge> {
    let edge = |(index, &target)| {
        let arguments =
            ir.successor_operands(branch, index).iter().map(|&x| ir.resolve(x)).collect();
        Edge { target, arguments }
    };
    ir.successors(branch).iter().enumerate().map(edge).collect()
}

fn set_edges(ir: &mut Ir, branch: Op, edges: &[Edge]) {
    let mut operands = Values::new();
    if edges.len() == 2 {
        operands.push(ir.operands(branch)[0]);
    } else {
        ir[branch].opcode = Opcode::Br;
        ir.details_mut(branch).properties = None;
    }
    operands.extend(edges.iter().flat_map(|edge| edge.arguments.iter().copied()));
    ir.set_operands(branch, &operands);
    ir.details_mut(branch).successors = edges.iter().map(|edge| edge.target).collect();
}

fn predecessors(ir: &Ir, region: Region) -> Predecessors {
    let mut predecessors = Predecessors::default();
    for &block in ir.blocks(region) {
        ir.block_successors(block)
            .iter()
            .for_each(|&to| predecessors.entry(to).or_default().push(block));
    }
    predecessors
}

fn redirect_all(ir: &mut Ir, region: Region) -> bool {
    let predecessors = predecessors(ir, region);
    let blocks = ir.blocks(region).to_vec();
    let known: Vec<_> =
        blocks.iter().map(|&block| known_course(ir, block, &predecessors)).collect();
    let mut changed = false;
    for (block, known) in blocks.into_iter().zip(known) {
        let Some(branch) = branch(ir, block) else { continue };
        let old = edges(ir, branch);
        let taken = known.map_or(&old[..], |index| &old[index..=index]);
        let mut new: Vec<_> = taken.iter().map(|edge| past_empty_blocks(ir, edge)).collect();
        if let [first, second] = &new[..]
            && first.target == second.target
        {
            new = vec![join(ir, block, first, second)];
        }
        if new != old {
            set_edges(ir, branch, &new);
            changed = true;
        }
    }
    changed
}

/// Which edge a conditional branch takes, if its condition is constant or was tested on the only way in.
fn known_course(ir: &Ir, block: Block, predecessors: &Predecessors) -> Option<usize> {
    let condition = |block| {
        let branch = branch(ir, block).filter(|&branch| ir[branch].opcode == Opcode::CondBr)?;
        Some(ir.resolve(ir.operands(branch)[0]))
    };
    let tested = condition(block)?;
    match (ir.constant(tested), predecessors.get(&block).map(Vec::as_slice)) {
        (Some(constant), _) => Some(usize::from(constant.bits == 0)),
        (_, Some(&[only])) if only != block && condition(only) == Some(tested) => {
            ir.block_successors(only).iter().position(|&to| to == block)
        }
        _ => None,
    }
}

fn past_empty_blocks(ir: &Ir, start: &Edge) -> Edge {
    let (mut edge, mut passed) = (start.clone(), Vec::new());
    while let &[only] = ir.ops(edge.target)
        && ir[only].opcode == Opcode::Br
        && passed.len() < MAX_HOPS
    {
        let (parameters, mut next) = (ir.arguments(edge.target), edges(ir, only).remove(0));
        let uses = |parameter: &Value| next.arguments.iter().filter(|&x| x == parameter).count();
        if parameters.iter().any(|parameter| uses(parameter) != ir.use_count(*parameter) as usize) {
            break;
        }
        passed.push(edge.target);
        if passed.contains(&next.target) {
            return start.clone();
        }
        for value in &mut next.arguments {
            *value = parameters
                .iter()
                .position(|x| x == value)
                .map_or(*value, |index| edge.arguments[index]);
        }
        edge = next;
    }
    edge
}

/// One edge for the two of a conditional branch, which have the same target.
fn join(ir: &mut Ir, block: Block, first: &Edge, second: &Edge) -> Edge {
    let branch = ir.ops_mut(block).pop().expect("the block ends with a branch");
    let condition = ir.operands(branch)[0];
    let mut builder = Builder::replacing(ir, block, branch);
    let choose = |(&a, &b)| if a == b { a } else { builder.op(Opcode::Select, &[condition, a, b]) };
    let arguments = first.arguments.iter().zip(&second.arguments).map(choose).collect();
    ir.ops_mut(block).push(branch);
    Edge { target: first.target, arguments }
}

fn remove_unreachable(ir: &mut Ir, region: Region) -> bool {
    let reachable: FxHashSet<Block> =
        ir.dominator_order(region).iter().map(|entry| entry.0).collect();
    let dead: Vec<_> =
        ir.blocks_mut(region).extract_if(.., |block| !reachable.contains(block)).collect();
    for &block in &dead {
        std::mem::take(ir.ops_mut(block)).into_iter().for_each(|op| ir.erase(op));
    }
    !dead.is_empty()
}

/// Appends each block to the one that alone leads to it, and leads nowhere else.
fn merge_blocks(ir: &mut Ir, region: Region) -> bool {
    let predecessors = predecessors(ir, region);
    let mut merged = FxHashSet::default();
    for (block, _) in ir.dominator_order(region) {
        while let Some(branch) = branch(ir, block)
            && let [edge] = &edges(ir, branch)[..]
            && predecessors[&edge.target].len() == 1
        {
            for (parameter, &argument) in
                ir.take_arguments(edge.target).into_iter().zip(&edge.arguments)
            {
                ir.replace(parameter, argument);
            }
            ir.erase(branch);
            let moved = std::mem::take(ir.ops_mut(edge.target));
            ir.ops_mut(block).pop();
            ir.ops_mut(block).extend(moved);
            merged.insert(edge.target);
        }
    }
    ir.blocks_mut(region).retain(|block| !merged.contains(block));
    !merged.is_empty()
}

fn remove_unused_arguments(ir: &mut Ir, region: Region) -> bool {
    let mut predecessors = predecessors(ir, region);
    let mut changed = false;
    for index in (1..ir.blocks(region).len()).rev() {
        let block = ir.blocks(region)[index];
        let used: Vec<bool> = ir.arguments(block).iter().map(|&x| ir.use_count(x) > 0).collect();
        let mut sources = predecessors.remove(&block).unwrap_or_default();
        sources.dedup();
        let branches: Option<Vec<Op>> = sources.iter().map(|&source| branch(ir, source)).collect();
        let Some(branches) = branches.filter(|_| used.contains(&false)) else { continue };
        for branch in branches {
            let mut edges = edges(ir, branch);
            for edge in edges.iter_mut().filter(|edge| edge.target == block) {
                let mut used = used.iter();
                edge.arguments.retain(|_| used.next() == Some(&true));
            }
            set_edges(ir, branch, &edges);
        }
        let locations = ir.argument_locations(block).to_vec();
        for ((old, location), used) in ir.take_arguments(block).into_iter().zip(locations).zip(used)
        {
            if used {
                let new = ir.add_argument(block, ir.ty(old), location);
                ir.replace(old, new);
            }
        }
        changed = true;
    }
    changed
}
