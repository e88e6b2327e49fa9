//! Folds a load of a whole vector into the instructions that use it.
//!
//! ```text
//! r2 = FLOAD [64] r1
//! r3 = PADD r2 r0        =>      r3 = PADD [r1 + 64] r0
//! ```
//!
//! That saves an instruction and a register. It needs VEX, without which the vector must be aligned.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::ops::FLOAD;
use crate::machine::{Body, Inst, Kind, VReg};

/// Each user loads the vector anew, and the load ports are as few as the multipliers.
const MOST_USERS: u32 = 2;

/// A load whose memory has not changed since.
#[derive(Clone)]
struct Load {
    position: usize,
    base: VReg,
    offset: i32,
    /// The position of each user so far, and the index of its operand.
    users: SmallVec<[(usize, usize); MOST_USERS as usize]>,
}

pub fn fold_loads(body: &mut Body) {
    let mut use_counts = SecondaryMap::<VReg, u32>::with_capacity(body.vregs.len());
    body.insts.iter().flat_map(|inst| &inst.operands).for_each(|&value| use_counts[value] += 1);
    let (mut loads, mut is_folded) = (Vec::<(VReg, Load)>::new(), vec![false; body.insts.len()]);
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
            if operation.ty.is_simd() && is_in_a_register && use_counts[value] <= MOST_USERS {
                loads.push((value, Load { position, base, offset, users: SmallVec::new() }));
            }
        }
        for index in 0..inst.operands.len() {
            let value = body.insts[position].operands[index];
            let Some(at) = loads.iter().position(|load| load.0 == value) else { continue };
            loads[at].1.users.push((position, index));
            if loads[at].1.users.len() as u32 == use_counts[value] {
                let (_, load) = loads.swap_remove(at);
                is_folded[load.position] = fold(body, &load);
            }
        }
    }
    let mut is_folded = is_folded.into_iter();
    body.insts.retain(|_| is_folded.next() == Some(false));
}

/// Folds it into all of its users, or into none.
fn fold(body: &mut Body, load: &Load) -> bool {
    let can = load.users.iter().all(|&(at, index)| takes_memory(body, &body.insts[at], index));
    for &(at, index) in load.users.iter().filter(|_| can) {
        let Inst { kind: Kind::Op(_, rules), operands, .. } = &mut body.insts[at] else { continue };
        operands[index] = load.base;
        rules.tied &= !(1 << index);
        (rules.memory, rules.indirect, rules.offset) = (0, 1 << index, load.offset);
    }
    can
}

/// Whether that operand can be in memory, and the instruction then needs no constant to overwrite.
fn takes_memory(body: &Body, inst: &Inst, index: usize) -> bool {
    let Kind::Op(_, rules) = inst.kind else { return false };
    let others = || inst.operands.iter().enumerate().filter(|&(at, _)| at != index);
    let can_overwrite =
        |(at, &it): (usize, &VReg)| rules.tied >> at & 1 != 0 && body.vregs[it].source.is_none();
    rules.memory >> index & 1 != 0
        && !rules.needs_memory
        && others().all(|(_, &other)| other != inst.operands[index])
        && (rules.tied == 0 || others().any(can_overwrite))
}
