//! Work that the body of a `While` repeats from its test.

use estrin_ir::{
    Block, Builder, Flags, Imm, Ir, Op, Opcode, Region, Traits, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashMap;

use super::walk::is_movable;

/// Has each test hand on the values that its body would compute again.
pub fn reuse_tests(ir: &mut Ir, region: Region) {
    if ir.has_op(region, Opcode::While) {
        rewrite(ir, region, &mut hand_on);
    }
}

fn hand_on(builder: &mut Builder, op: Op) -> Option<Values> {
    let ir = &mut *builder.ir;
    let (Opcode::While, &[test, body]) = (ir[op].opcode, ir.regions(op)) else { return None };
    let (test, body) = (ir.entry_block(test), ir.entry_block(body));
    let repeated = Some(repeated_ops(ir, test, body)).filter(|ops| !ops.is_empty())?;
    let mut forwarded = Values::from_slice(ir.yielded(test));
    // From the last, so that a value needed only by another repeated op is not handed on.
    for &(repeat, original) in repeated.iter().rev() {
        let result = ir.result(repeat);
        if ir.use_count(result) > 0 {
            let argument = ir.add_argument(body, ir.ty(result), ir[repeat].location);
            ir.replace(result, argument);
            forwarded.push(original);
        }
        ir.erase(repeat);
    }
    let mut gone = repeated.iter().peekable();
    ir.ops_mut(body).retain(|&op| gone.next_if(|pair| pair.0 == op).is_none());
    ir.set_operands(*ir.ops(test).last()?, &forwarded);

    let (operands, regions) =
        (Values::from_slice(ir.operands(op)), std::mem::take(&mut ir.details_mut(op).regions));
    let count = ir.results(op).len();
    Some(builder.control(Opcode::While, &operands, &regions)[..count].into())
}

/// The ops of the body, in order, whose values the test has already.
fn repeated_ops(ir: &Ir, test: Block, body: Block) -> Vec<(Op, Value)> {
    let candidates = |block| {
        ir.ops(block).iter().copied().filter(|&op| is_movable(ir, op) && ir.results(op).len() == 1)
    };
    let forwarded = ir.yielded(test)[1..].iter().map(|&value| ir.resolve(value));
    let mut in_test: FxHashMap<Value, Value> =
        ir.arguments(body).iter().copied().zip(forwarded).collect();
    let computed: FxHashMap<_, _> =
        candidates(test).map(|op| (key(ir, op, &in_test), ir.result(op))).collect();
    let find = |op| {
        let original = *computed.get(&key(ir, op, &in_test))?;
        in_test.insert(ir.result(op), original);
        Some((op, original))
    };
    candidates(body).filter_map(find).collect()
}

fn key(ir: &Ir, op: Op, renamed: &FxHashMap<Value, Value>) -> (Opcode, Flags, Imm, Type, Values) {
    let operands = ir.operands(op).iter().map(|&value| ir.resolve(value));
    let mut operands: Values =
        operands.map(|value| *renamed.get(&value).unwrap_or(&value)).collect();
    if ir[op].opcode.is(Traits::COMMUTES) {
        operands[..2].sort();
    }
    (ir[op].opcode, ir[op].flags, ir[op].imm, ir.ty(ir.result(op)), operands)
}
