//! The counted loops that repeat a plan's trip.

use estrin_ir::{IntPredicate, Opcode, Value, Values};

use super::plan::LoopPlan;
use super::position::{Position, load_bases};
use crate::vectorize::batch::Batch;
use crate::vectorize::emit::Emitter;

/// All `n` elements, one at a time, which leaves no tail.
pub fn by_elements(out: &mut Emitter, plan: &LoopPlan, args: Value, n: Value) {
    let has_elements = out.is_nonzero(n);
    let (if_any, _) = out.open(&[]);
    let bases = load_bases(out, &plan.arrays.all, args);
    let mut position = Position::start(out, &plan.arrays.all, &bases);
    let end = position.end(out, n);

    let initial = Values::from_slice(position.moving());
    let (body, carried) = out.open_like(&initial);
    position.moving().copy_from_slice(&carried);
    plan.trip(out, &position);
    position.advance(out, 1);
    let again = out.compare(IntPredicate::Ne, position.moving()[0], end);
    out.close_loop(body, &initial, again, position.moving());
    out.close_if(if_any, has_elements);
}

/// As many whole batches as `count` elements from `bases` on hold. Gives the number left over.
pub fn whole_batches(
    out: &mut Emitter,
    plan: &LoopPlan,
    batch: Batch,
    bases: &[Value],
    count: Value,
) -> Value {
    let elements = batch.elements(out.register_bytes);
    let size = out.constant(out.pointer, elements.into());
    let has_batch = out.compare(IntPredicate::Sge, count, size);
    let (then, _) = out.open(&[]);

    let mut position = Position::start(out, &plan.arrays.all, bases);
    let initial = [&[count], &*position.moving()].concat();
    let (body, carried) = out.open_like(&initial);
    let (left, moving) = (carried[0], &carried[1..]);
    position.moving().copy_from_slice(moving);
    plan.trip(out, &position);
    position.advance(out, elements);
    let left = out.op(Opcode::SubI, &[left, size]);
    let again = out.compare(IntPredicate::Sge, left, size);
    let left = out.close_loop(body, &initial, again, &[&[left], &*position.moving()].concat())[0];

    let then = out.close(then, Opcode::Yield, &[left]);
    let b = &mut out.builder();
    let otherwise = b.region(&[], Opcode::Yield, |_, _| Values::from_slice(&[count]));
    b.control(Opcode::If, &[has_batch], &[then, otherwise])[0]
}
