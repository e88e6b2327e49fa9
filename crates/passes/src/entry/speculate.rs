//! The hot path alone: a function that takes every lane to be usual, and notes where it doubts it.
//!
//! Cold code that starts again from the arguments needs nothing kept for it in registers, and one
//! branch then serves all the rare cases of a batch.

use estrin_ir::{Builder, Function, Imm, Ir, Op, Opcode, Value, Values, rewrite};

/// `function` with a doubt in place of each `Rare`: a `Rare` of a mask, with no region or result.
///
/// `None` if there is no `Rare`, or if a wrong value could keep a loop from ending.
pub fn hot_path(function: &Function) -> Option<Function> {
    let ir = &function.ir;
    let (mut pending, mut has_rare) = (vec![function.body()], false);
    while let Some(block) = pending.pop() {
        for &op in ir.ops(block).iter().filter(|&&op| !ir.regions(op).is_empty()) {
            match ir[op].opcode {
                Opcode::Rare if lanes_of(ir, ir.operands(op)[0]).is_some() => has_rare = true,
                Opcode::While if waits_for_lanes(ir, op) => return None,
                _ => pending.extend(ir.regions(op).iter().map(|&region| ir.entry(region))),
            }
        }
    }
    let mut hot = has_rare.then(|| function.clone())?;
    rewrite(&mut hot.ir, hot.region, &mut |b: &mut Builder, op: Op| {
        if b.ir[op].opcode != Opcode::Rare || is_doubt(b.ir, op) {
            return None;
        }
        let lanes = lanes_of(b.ir, b.ir.operands(op)[0])?;
        b.typed(Opcode::Rare, Imm::None, &[lanes], &[]);
        Some(Values::from_slice(&b.ir.operands(op)[1..]))
    });
    Some(hot)
}

pub fn is_doubt(ir: &Ir, op: Op) -> bool {
    ir[op].opcode == Opcode::Rare && ir.regions(op).is_empty()
}

/// The mask, if `condition` is whether any lane of one is set.
fn lanes_of(ir: &Ir, condition: Value) -> Option<Value> {
    let test = ir.defining_op(condition).filter(|&op| ir[op].opcode == Opcode::AnyLane)?;
    Some(ir.operands(test)[0])
}

/// Whether the loop runs until its last lane is done.
pub fn waits_for_lanes(ir: &Ir, the_loop: Op) -> bool {
    let condition = ir.yielded(ir.entry(ir.regions(the_loop)[0]))[0];
    let terms = ir.defining_op(condition).map_or(&[][..], |op| ir.operands(op));
    std::iter::once(&condition).chain(terms).any(|&term| lanes_of(ir, term).is_some())
}
