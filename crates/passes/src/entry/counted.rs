//! `For` as `While`.

use estrin_ir::{
    Builder, Imm, IntPredicate, Ir, Op, Opcode, Region, Scalar, Value, Values, rewrite,
};

/// Leaves no `For`. A step that is not positive makes no trips, and the counter never wraps.
pub fn rewrite_counted_loops(ir: &mut Ir, region: Region) {
    rewrite(ir, region, &mut |b: &mut Builder, op: Op| {
        (b.ir[op].opcode == Opcode::For).then(|| as_while(b, op))
    });
}

fn as_while(b: &mut Builder, op: Op) -> Values {
    let operands = Values::from_slice(b.ir.operands(op));
    let (lower, mut upper, step) = (operands[0], operands[1], operands[2]);
    let order = Order { unsigned: b.ir[op].imm == Imm::Int(IntPredicate::Ult) };
    let known = |value| b.ir.constant(value).map(|constant| order.number(constant));
    let (known_upper, known_step) = (known(upper), known(step));
    let ty = b.ir.ty(lower);
    let greatest = (1i128 << (ty.bits() - u32::from(!order.unsigned))) - 1;
    let may_wrap =
        known_step.is_none_or(|step| known_upper.unwrap_or(greatest) - 1 + step > greatest);

    if known_step.is_none_or(|step| step <= 0) {
        let zero = b.constant(Scalar::new(ty, 0));
        let advances = order.less(b, zero, step);
        upper = b.op(Opcode::Select, &[advances, upper, lower]);
    }
    let initial: Values = [lower].iter().chain(&operands[3..]).copied().collect();
    let test = b.region(&b.types(&initial), Opcode::Condition, |b, carried| {
        [order.less(b, carried[0], upper)].iter().chain(carried).copied().collect()
    });

    let body = b.ir.details_mut(op).regions.remove(0);
    let block = b.ir.entry(body);
    let counter = b.ir.arguments(block)[0];
    let mut yielded = Values::from_slice(b.ir.yielded(block));
    let terminator = b.ir.ops_mut(block).pop().expect("a block ends in a terminator");
    b.ir.erase(terminator);
    let inside = &mut Builder::new(b.ir, block);
    let mut next = inside.op(Opcode::AddI, &[counter, step]);
    if may_wrap {
        let wrapped = order.less(inside, next, counter);
        next = inside.op(Opcode::Select, &[wrapped, upper, next]);
    }
    yielded.insert(0, next);
    inside.terminate(Opcode::Yield, &yielded);
    b.control(Opcode::While, &initial, &[test, body])[1..].into()
}

/// How a loop compares its counter.
#[derive(Clone, Copy)]
struct Order {
    unsigned: bool,
}

impl Order {
    fn number(self, constant: Scalar) -> i128 {
        if self.unsigned { constant.bits.into() } else { constant.signed().into() }
    }

    /// Only signed comparisons are legal everywhere.
    fn less(self, b: &mut Builder, left: Value, right: Value) -> Value {
        let mut operands = [left, right];
        if self.unsigned {
            let ty = b.ir.ty(left);
            let sign = b.constant(Scalar::new(ty, 1 << (ty.bits() - 1)));
            operands = operands.map(|operand| b.op(Opcode::XorI, &[operand, sign]));
        }
        b.op_with(Opcode::CmpI, IntPredicate::Slt, &operands)
    }
}
