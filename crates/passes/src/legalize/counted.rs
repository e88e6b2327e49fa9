//! `For` as `While`. It always ends: a step that does not advance makes no trips, and the counter
//! does not wrap.

use estrin_ir::{Builder, Imm, IntPredicate, Op, Opcode, Scalar, Values};

pub(crate) fn for_as_while(builder: &mut Builder, op: Op) -> Values {
    let operands = Values::from_slice(builder.ir.operands(op));
    let (lower, mut upper, step) = (operands[0], operands[1], operands[2]);
    let unsigned = builder.ir[op].imm == Imm::Int(IntPredicate::Ult);
    let predicate = if unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
    let less = |builder: &mut Builder, x, y| builder.op_with(Opcode::CmpI, predicate, &[x, y]);
    let number = |x: Scalar| if unsigned { i128::from(x.bits) } else { x.signed().into() };
    let [known_upper, known_step] = [upper, step].map(|x| builder.ir.constant(x).map(number));
    let ty = builder.ir.ty(lower);
    let greatest = (1i128 << (ty.bits() - u32::from(!unsigned))) - 1;
    let may_wrap =
        known_step.is_none_or(|step| known_upper.unwrap_or(greatest) - 1 + step > greatest);

    if known_step.is_none_or(|step| step <= 0) {
        let zero = builder.constant(Scalar::new(ty, 0));
        let advances = less(builder, zero, step);
        upper = builder.op(Opcode::Select, &[advances, upper, lower]);
    }
    let initial: Values = [lower].iter().chain(&operands[3..]).copied().collect();
    let test = builder.region(&builder.types(&initial), Opcode::Condition, |builder, carried| {
        [less(builder, carried[0], upper)].iter().chain(carried).copied().collect()
    });

    let body = builder.ir.details_mut(op).regions.remove(0);
    let block = builder.ir.entry_block(body);
    let counter = builder.ir.arguments(block)[0];
    let mut yielded = Values::from_slice(builder.ir.yielded(block));
    let terminator = builder.ir.ops_mut(block).pop().expect("a block ends in a terminator");
    builder.ir.erase(terminator);
    let inside = &mut Builder::replacing(builder.ir, block, op);
    let mut next = inside.op(Opcode::AddI, &[counter, step]);
    if may_wrap {
        let wrapped = less(inside, next, counter);
        next = inside.op(Opcode::Select, &[wrapped, upper, next]);
    }
    yielded.insert(0, next);
    inside.terminate(Opcode::Yield, &yielded);
    builder.control(Opcode::While, &initial, &[test, body])[1..].into()
}
