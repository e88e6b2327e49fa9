//! The ops that `NAME(...)` and `any(...)` choose in a pass pipeline.
//!
//! A pass runs only on an op that is isolated: its regions use no value from outside. Upstream reads
//! that from the op's definition. We have none for another dialect's op, so we look at its regions.

use estrin_ir::{Def, Diagnostic, Ir, Op, Opcode, Region, Traits};
use rustc_hash::FxHashSet;

/// The ops that are reached from `top` by going down one level for each anchor.
pub fn anchored(ir: &Ir, top: Op, anchors: &[String]) -> Result<Vec<Op>, Diagnostic> {
    let mut level = vec![top];
    for anchor in anchors {
        let inside = level.iter().flat_map(|&op| children(ir, op));
        level = match &**anchor {
            "any" => inside.filter(|&op| may_be_isolated(ir, op)).collect(),
            name => inside.filter(|&op| ir.op_name(op) == name).collect(),
        };
        if let Some(&op) = level.iter().find(|&&op| uses_outer_values(ir, op)) {
            let message = format!("no pass can run on this '{anchor}': it is not isolated");
            return Err(Diagnostic::at(ir[op].location.span, message)
                .with_help("it uses values from outside, so name the function that holds it"));
        }
    }
    Ok(level)
}

/// The ops directly in the regions of `parent`.
pub fn children(ir: &Ir, parent: Op) -> impl Iterator<Item = Op> + Clone {
    let blocks = ir.regions(parent).iter().flat_map(|&region| ir.blocks(region));
    blocks.flat_map(|&block| ir.ops(block)).copied()
}

/// `top` and every region inside it, each before those that it holds.
pub fn regions_under(ir: &Ir, top: Region) -> Vec<Region> {
    let mut regions = vec![top];
    ir.walk(top, &mut |op| regions.extend(ir.regions(op)));
    regions
}

fn may_be_isolated(ir: &Ir, op: Op) -> bool {
    match ir[op].opcode {
        Opcode::Unknown => !ir.regions(op).is_empty() && !uses_outer_values(ir, op),
        opcode => opcode.is(Traits::ISOLATED),
    }
}

fn uses_outer_values(ir: &Ir, op: Op) -> bool {
    if ir[op].opcode.is(Traits::ISOLATED) {
        return false;
    }
    let mut inner = FxHashSet::default();
    ir.regions(op).iter().for_each(|&region| ir.walk(region, &mut |op| _ = inner.insert(op)));
    let regions = inner.iter().chain([&op]).flat_map(|&op| ir.regions(op));
    let blocks: FxHashSet<_> = regions.flat_map(|&region| ir.blocks(region)).collect();
    inner.iter().flat_map(|&op| ir.operands(op)).any(|&operand| match ir.def(operand) {
        Def::Result(op, _) => !inner.contains(&op),
        Def::Argument(block, _) => !blocks.contains(&block),
        Def::Replaced(_) => unreachable!("the module was verified"),
    })
}
