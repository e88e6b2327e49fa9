//! Folds a load of a whole vector into the instruction that uses it.
//!
//! ```text
//! r2 = FLOAD [64] r1
//! r3 = PADD r2 r0        =>      r3 = PADD [r1 + 64] r0
//! ```
//!
//! That saves an instruction and a register. It needs VEX, without which the vector must be aligned.
//! A load that has two users stays: to read it twice is slower where a loop waits for memory.

use cranelift_entity::SecondaryMap;

use super::ops::FLOAD;
use crate::machine::{Body, Inst, Kind, VReg};

/// A load whose memory has not changed since.
struct Load {
    position: usize,
    value: VReg,
    base: VReg,
    offset: i32,
}

pub fn fold_loads(body: &mut Body) {
    let mut use_counts = SecondaryMap::<VReg, u32>::with_capacity(body.vregs.len());
    body.insts.iter().flat_map(|inst| &inst.operands).for_each(|&value| use_counts[value] += 1);
    let (mut loads, mut is_folded) = (Vec::<Load>::new(), vec![false; body.insts.len()]);
    for position in 0..body.insts.len() {
        let inst = &body.insts[position];
        let Kind::Op(operation, rules) = inst.kind else {
            loads.clear();
            continue;
        };
        if rules.effect && rules.result.is_none() {
            loads.clear();
        } else if let (FLOAD, &[base]) = (operation.op, &inst.operands[..]) {
            let (value, offset) = (inst.results[0], operation.imm as i32);
            let is_in_a_register = body.vregs[base].source.is_none();
            if operation.ty.is_simd() && is_in_a_register && use_counts[value] == 1 {
                loads.push(Load { position, value, base, offset });
            }
        }
        for index in 0..inst.operands.len() {
            let value = body.insts[position].operands[index];
            let Some(at) = loads.iter().position(|load| load.value == value) else { continue };
            let load = loads.swap_remove(at);
            if takes_memory(body, &body.insts[position], index)
                && let Inst { kind: Kind::Op(_, rules), operands, .. } = &mut body.insts[position]
            {
                operands[index] = load.base;
                rules.tied &= !(1 << index);
                (rules.memory, rules.indirect, rules.offset) = (0, 1 << index, load.offset);
                is_folded[load.position] = true;
            }
        }
    }
    let mut is_folded = is_folded.into_iter();
    body.insts.retain(|_| is_folded.next() == Some(false));
}

/// Whether that operand can be in memory, and the instruction then needs no constant to overwrite.
fn takes_memory(body: &Body, inst: &Inst, index: usize) -> bool {
    let Kind::Op(_, rules) = inst.kind else { return false };
    let can_overwrite = |(at, &other): (usize, &VReg)| {
        at != index && rules.tied >> at & 1 != 0 && body.vregs[other].source.is_none()
    };
    rules.memory >> index & 1 != 0
        && !rules.needs_memory
        && (rules.tied == 0 || inst.operands.iter().enumerate().any(can_overwrite))
}
