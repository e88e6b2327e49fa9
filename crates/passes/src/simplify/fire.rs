//! One rewrite of one op, outside any walk: what the tests derived from the rules examine.

use estrin_ir::{Builder, Function, Op, remove_dead};

use super::context::{Context, RuleSet};
use super::ranges::Ranges;

/// The function after `set` has rewritten `root`, and the position of the rule that did it.
pub fn fire(set: RuleSet, before: &Function, root: Op) -> Option<(Function, usize)> {
    let mut after = before.clone();
    let (body, ir) = (after.body(), &mut after.ir);
    let mut ranges = Ranges::default();
    ir.ops(body).iter().for_each(|&op| ranges.learn(ir, op));
    let terminator = ir.ops_mut(body).pop()?;
    let mut context = Context::new(Builder::replacing(ir, body, root), &ranges, root);
    let (values, rule) = (context.apply(&[set])?, context.rule);
    ir.ops_mut(body).push(terminator);
    for (old, new) in ir.results(root).zip(values) {
        assert!(ir.use_count(old) == 0 || ir.ty(old) == ir.ty(new), "the type changed in {before}");
        ir.replace(old, new);
    }
    ir.resolve_all_operands(after.region);
    remove_dead(ir, after.region);
    Some((after, rule))
}
