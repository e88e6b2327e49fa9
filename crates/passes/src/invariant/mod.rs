//! Values that are the same for a whole call, and the ops that have a cheaper form on them.
//!
//! A value is *invariant* if it depends on uniform arguments and constants alone, and can be computed
//! before the loop over the arrays. `vectorize` then moves it there.

mod division;
mod powers;

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Function, Ir, Op, Opcode, Value, deeper};
use rustc_hash::FxHashSet;

use crate::vectorize::{Arrays, Captures};
pub use division::divide_by_multiplying;
pub use powers::test_for_squares;

pub(crate) struct Invariance {
    is_invariant: SecondaryMap<Value, bool>,
    /// The values of the uniform arguments.
    pub arguments: Vec<Value>,
    /// The ops that give invariants, in order, constants among them. None holds another.
    pub ops: Vec<Op>,
}

impl Invariance {
    /// `None` if the function reads no uniform argument.
    pub fn of(function: &Function) -> Option<Invariance> {
        if !function.signature.has_uniform() {
            return None;
        }
        let arguments: Vec<Value> =
            Arrays::uniform_inputs(function).into_iter().flat_map(|array| array.pieces).collect();
        if arguments.is_empty() {
            return None;
        }
        let mut is_invariant = SecondaryMap::with_capacity(function.ir.value_count());
        arguments.iter().for_each(|&argument| is_invariant[argument] = true);
        let mut found = Invariance { is_invariant, arguments, ops: Vec::new() };
        found.visit(&function.ir, &Captures::of(function), function.body(), true);
        Some(found)
    }

    /// Cold code is left out, so that nothing that is seldom needed runs on every call.
    fn visit(&mut self, ir: &Ir, captures: &Captures, block: Block, always_runs: bool) {
        let ops = ir.ops(block);
        for &op in ops[..ops.len() - 1].iter().filter(|&&op| ir[op].opcode != Opcode::StopFlag) {
            if captures.inputs(ir, op).all(|input| self.is_invariant[input])
                && (always_runs || is_safe_to_speculate(ir, op))
            {
                ir.results(op).for_each(|result| self.is_invariant[result] = true);
                self.ops.push(op);
            } else if ir[op].opcode != Opcode::Rare {
                for &region in ir.regions(op) {
                    deeper(|| self.visit(ir, captures, ir.entry_block(region), false));
                }
            }
        }
    }
}

/// Only the branch around it may keep a loop from running forever, or a division from trapping.
fn is_safe_to_speculate(ir: &Ir, op: Op) -> bool {
    use Opcode::{DivSI, DivUI, For, RemSI, RemUI, While};
    let is_unsafe = |op: Op| matches!(ir[op].opcode, For | While | DivSI | DivUI | RemSI | RemUI);
    !is_unsafe(op) && !ir.regions(op).iter().any(|&region| ir.any_op(region, is_unsafe))
}

/// The ops with one of `opcodes` whose second operand is invariant and no constant, and whose first is not.
pub(crate) fn ops_by_invariant(function: &Function, opcodes: &[Opcode]) -> FxHashSet<Op> {
    let (ir, mut ops) = (&function.ir, FxHashSet::default());
    if function.signature.has_uniform() {
        ir.walk(function.region, &mut |op| {
            ops.extend(opcodes.contains(&ir[op].opcode).then_some(op))
        });
    }
    let invariance = if ops.is_empty() { None } else { Invariance::of(function) };
    let Some(Invariance { is_invariant, .. }) = invariance else { return FxHashSet::default() };
    ops.retain(|&op| {
        let [x, y] = [0, 1].map(|index| ir.operands(op)[index]);
        !is_invariant[x] && is_invariant[y] && ir.constant(y).is_none()
    });
    ops
}
