//! Locals for the values of a function, by linear scan (Poletto and Sarkar, 1999) with no spilling.
//!
//! Engines limit the number of locals, and their compilers slow down with it, so locals are reused.
//! A value's live interval runs from its definition to its last use in the order of the list, or to
//! the end of a loop that reads it from outside. Two values share a local only if they have one type
//! and their intervals do not overlap. A value needs none if its only use is as the first operand of
//! the next instruction, since it can wait on the operand stack:
//!
//! ```text
//! r2 = MUL r0 r1             local1 = MUL local0 local1
//! r3 = ADD r0 r2      =>     stack = ADD local0 local1
//! r4 = SQRT r3               stack = SQRT stack
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::row::ValueType;
use crate::machine::{Body, Kind, VReg};

/// V8 builds a `v128.const` from immediates each time that it passes one, even in a loop. So this
/// many are put in locals when the function starts.
const MAX_HOISTED: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Home {
    /// It is never read, or is a constant that is made where it is read.
    #[default]
    Nowhere,
    /// It waits on the operand stack for the next instruction, its only reader.
    Stack,
    Local(u32),
}

pub struct Locals {
    pub homes: SecondaryMap<VReg, Home>,
    /// The parameters come first.
    pub types: Vec<ValueType>,
    /// The constants that have a local.
    pub hoisted: Vec<VReg>,
    /// For each `Else` the position of its `EndIf`; for `Loop` and `EndLoop`, the other's.
    pub partners: Vec<usize>,
}

pub fn assign(body: &Body) -> Locals {
    let partners = partners(body);
    let last_uses = last_uses(body, &partners);
    let constants = body
        .vregs
        .iter()
        .filter(|(vreg, data)| data.ty.is_simd() && data.source.is_some() && last_uses[*vreg] > 0);
    let hoisted: Vec<_> = constants.map(|(vreg, _)| vreg).take(MAX_HOISTED).collect();
    let at_entry = [&body.insts[0].results[..], &hoisted].concat();

    let (mut homes, mut types) = (SecondaryMap::with_capacity(body.vregs.len()), Vec::new());
    let mut free: [Vec<u32>; 5] = Default::default();
    let mut taken = BinaryHeap::<Reverse<(usize, u32)>>::new();
    for (position, inst) in body.insts.iter().enumerate() {
        while let Some(&Reverse((_, local))) = taken.peek().filter(|it| it.0.0 <= position) {
            taken.pop();
            free[types[local as usize] as usize].push(local);
        }
        let written = match inst.kind {
            Kind::Entry => &at_entry,
            // The first arm of a branch is the first to write its results.
            Kind::Else => &body.insts[partners[position]].results[..],
            Kind::EndIf => &[],
            _ => &inst.results,
        };
        for &vreg in written {
            let ty = ValueType::of(body.vregs[vreg].ty);
            let is_read_at_once = || {
                let next = &body.insts[position + 1].operands;
                last_uses[vreg] == position + 1
                    && next.iter().rposition(|&it| it == vreg) == Some(0)
            };
            homes[vreg] = match inst.kind {
                Kind::Op(..) if is_read_at_once() => Home::Stack,
                _ if last_uses[vreg] == 0 && position > 0 => Home::Nowhere,
                _ => {
                    let local = free[ty as usize].pop().unwrap_or_else(|| {
                        types.push(ty);
                        types.len() as u32 - 1
                    });
                    taken.push(Reverse((last_uses[vreg], local)));
                    Home::Local(local)
                }
            };
        }
    }
    Locals { homes, types, hoisted, partners }
}

fn partners(body: &Body) -> Vec<usize> {
    let (mut partners, mut open) = (vec![0; body.insts.len()], Vec::new());
    for (position, inst) in body.insts.iter().enumerate() {
        match inst.kind {
            Kind::Else | Kind::Loop => open.push(position),
            Kind::EndIf | Kind::EndLoop => {
                let start = open.pop().expect("markers are balanced");
                (partners[start], partners[position]) = (position, start);
            }
            _ => {}
        }
    }
    partners
}

/// A value that a loop reads from outside lives to the end of that loop. An unused one gets 0.
fn last_uses(body: &Body, partners: &[usize]) -> SecondaryMap<VReg, usize> {
    let mut last_uses = SecondaryMap::<VReg, usize>::with_capacity(body.vregs.len());
    let mut definitions = last_uses.clone();
    let mut loops: Vec<usize> = Vec::new();
    for (position, inst) in body.insts.iter().enumerate() {
        for &operand in &inst.operands {
            let outermost =
                loops.get(loops.partition_point(|&start| start <= definitions[operand]));
            last_uses[operand] = outermost.map_or(position, |&start| partners[start]);
        }
        inst.results.iter().for_each(|&result| definitions[result] = position);
        match inst.kind {
            Kind::Loop => loops.push(position),
            Kind::EndLoop => _ = loops.pop(),
            _ => {}
        }
    }
    last_uses
}
