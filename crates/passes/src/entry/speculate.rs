//! The hot path alone: a function that takes every lane to be usual, and notes where it doubts it.
//!
//! Cold code that starts again from the arguments needs no register kept for it, and one branch
//! then serves all the rare cases of a batch.

use estrin_ir::{
    Builder, FloatPredicate, Function, Imm, IntPredicate, Ir, Op, Opcode, Scalar, Type, Value,
    Values, rewrite,
};

/// `function` with a doubt in place of each `Rare`. A doubt is a `Rare` with no region or result: of
/// a mask, or of a key and a bound, with a predicate.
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
        match as_limit(b, lanes) {
            Some((predicate, key_and_bound)) => {
                b.typed(Opcode::Rare, predicate, &key_and_bound, &[])
            }
            None => b.typed(Opcode::Rare, Imm::None, &[lanes], &[]),
        };
        Some(Values::from_slice(&b.ir.operands(op)[1..]))
    });
    Some(hot)
}

/// The mask as a test that a key lies beyond a bound, so that the farthest of many keys can stand
/// for them all. It may take in a few more lanes.
fn as_limit(b: &mut Builder, mask: Value) -> Option<(Imm, [Value; 2])> {
    let test = b.ir.defining_op(mask)?;
    let &[mut key, bound] = b.ir.operands(test) else { return None };
    let Scalar { ty, mut bits } =
        b.ir.constant(bound).filter(|bound| !bound.to_f64().is_some_and(f64::is_nan))?;
    let is_magnitude = b.ir.defining_op(key).is_some_and(|op| b.ir[op].opcode == Opcode::AbsF);
    let integer = Type::Int(ty.bits());
    match b.ir[test].imm {
        predicate @ Imm::Float(FloatPredicate::Ogt | FloatPredicate::Olt) => {
            return Some((predicate, [key, bound]));
        }
        // The bits of magnitudes are in their order, with the NaNs last.
        Imm::Float(FloatPredicate::Ugt) if is_magnitude => {
            key = b.cast(Opcode::Bitcast, key, integer)
        }
        Imm::Int(IntPredicate::Sgt) => {}
        _ => return None,
    }
    // Few machines have a maximum of 64-bit lanes, so the high words alone decide.
    if ty.bits() == 64 {
        let high_word = (bits as i64).checked_add(1)? >> 32 << 32;
        bits = high_word.checked_sub(1)? as u64;
    }
    Some((IntPredicate::Sgt.into(), [key, b.constant(Scalar::new(integer, bits))]))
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
