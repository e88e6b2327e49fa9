//! Rematerialization for cold code: a value of the hot path, made once more from the arrays.

use estrin_ir::{Ir, Op, Opcode, Traits, Value, Values};
use smallvec::SmallVec;

use crate::vectorize::emit::Emitter;

/// A longer chain would slow each replay, and the compilation, by more than it saves.
const MOST_OPS: usize = 6;

/// Ops in an order in which they can run.
type Slice = SmallVec<[Op; MOST_OPS]>;

/// An equal of `value` that needs none of the hot path's registers, or else `value` itself. The body must
/// have its loads, and the arrays must be as it found them.
pub fn recompute(out: &mut Emitter, value: Value) -> Value {
    let (mut slice, mut budget) = (Slice::new(), MOST_OPS);
    if gather(out.ir(), value, &mut slice, &mut budget).is_none() {
        return value;
    }
    let mut copies = Values::new();
    for &op in &slice {
        let ir = out.ir();
        let copy_of = |&operand: &Value| {
            let at = slice.iter().position(|&earlier| ir.result(earlier) == operand);
            at.map_or(operand, |at| copies[at])
        };
        let operands: Values = ir.operands(op).iter().map(copy_of).collect();
        let (opcode, imm, ty) = (ir[op].opcode, ir[op].imm, ir.ty(ir.result(op)));
        copies.push(out.builder().value(opcode, imm, &operands, ty));
    }
    copies.last().copied().unwrap_or(value)
}

/// Adds the ops that make `value`. `None` if they are more than `budget`, or one cannot run again.
fn gather(ir: &Ir, value: Value, slice: &mut Slice, budget: &mut usize) -> Option<()> {
    let op = ir.defining_op(value)?;
    let opcode = ir[op].opcode;
    if matches!(opcode, Opcode::Const | Opcode::Splat) || slice.contains(&op) {
        return Some(());
    }
    *budget = budget.checked_sub(1)?;
    if opcode != Opcode::Load {
        let is_plain = opcode.is(Traits::PURE) && ir.regions(op).is_empty();
        (is_plain && ir.results(op).count() == 1).then_some(())?;
        ir.operands(op).iter().try_for_each(|&operand| gather(ir, operand, slice, budget))?;
    }
    ir.ty(value).is_simd().then(|| slice.push(op))
}
