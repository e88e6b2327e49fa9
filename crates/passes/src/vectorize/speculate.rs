//! Speculation: a copy of the function, the hot path, that takes no lane to be a rare case.
//!
//! Each `Rare` gives way to its usual values and a guard. If a guard fails, the loop discards the
//! results and replays the elements through the whole function, which is the slow path. One branch
//! then serves all the rare cases of a batch, and no register is kept for the cold code's sake.
//!
//! It needs an if-converted function. It guarantees that the hot path gives the function's results
//! in each lane for which no guard fails.
//!
//! ```text
//! m = CmpF [ogt] n 125.0                     GuardBound [ogt] n 125.0
//! r = Rare (AnyLane m) y { ... }      =>     ... y in place of r ...
//! ```

use estrin_ir::{
    Builder, FloatPredicate, Function, Imm, IntPredicate, Op, Opcode, Scalar, Type, Value, Values,
    rewrite,
};

use super::if_convert::{lanes_of, waits_for_lanes};

/// `None` if there is no `Rare`, or if a wrong value could keep a loop from ending.
pub fn hot_path(function: &Function) -> Option<Function> {
    let ir = &function.ir;
    let (mut pending, mut has_rare) = (vec![function.body()], false);
    while let Some(block) = pending.pop() {
        for &op in ir.ops(block).iter().filter(|&&op| !ir.regions(op).is_empty()) {
            match ir[op].opcode {
                Opcode::Rare if lanes_of(ir, ir.operands(op)[0]).is_some() => has_rare = true,
                Opcode::While if waits_for_lanes(ir, op) => return None,
                _ => pending.extend(ir.regions(op).iter().map(|&region| ir.entry_block(region))),
            }
        }
    }
    let mut hot = has_rare.then(|| function.clone())?;
    rewrite(&mut hot.ir, hot.region, &mut |b: &mut Builder, op: Op| {
        if b.ir[op].opcode != Opcode::Rare {
            return None;
        }
        let lanes = lanes_of(b.ir, b.ir.operands(op)[0])?;
        match as_bound(b, lanes) {
            Some((predicate, key_and_bound)) => {
                b.typed(Opcode::GuardBound, predicate, &key_and_bound, &[])
            }
            None => b.typed(Opcode::GuardMask, Imm::None, &[lanes], &[]),
        };
        Some(Values::from_slice(&b.ir.operands(op)[1..]))
    });
    Some(hot)
}

/// The mask as a test that a key lies beyond a bound, so that the farthest of many keys can stand
/// for them all. It may take in a few more lanes.
fn as_bound(b: &mut Builder, mask: Value) -> Option<(Imm, [Value; 2])> {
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
    // Few targets have a maximum of 64-bit lanes, so the high words alone must decide. Lowering
    // the bound until its low word is all ones makes `key > bound` a test of the high word.
    if ty.bits() == 64 {
        let high_word = (bits as i64).checked_add(1)? >> 32 << 32;
        bits = high_word.checked_sub(1)? as u64;
    }
    Some((IntPredicate::Sgt.into(), [key, b.constant(Scalar::new(integer, bits))]))
}

pub fn is_guard(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::GuardMask | Opcode::GuardBound)
}
