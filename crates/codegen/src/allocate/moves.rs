//! Parallel move resolution: moves that happen all at once, put in a sequence that does the same.
//!
//! No two moves have one destination. A move is ready when no other still reads its destination. If
//! none is ready, the rest form cycles, and one is broken by setting a source aside:
//!
//! ```text
//! f0, f1, f2 = f1, f0, f0    =>   f2 = move f0
//!                                 f3 = move f1
//!                                 f1 = move f0
//!                                 f0 = move f3
//! ```

use super::state::State;
use crate::machine::{Place, RegSet, VReg};

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Place,
    pub from: Place,
    pub value: VReg,
}

impl State<'_> {
    /// Registers outside `keep` that no move names may be overwritten.
    pub fn move_together(&mut self, mut moves: Vec<Move>, mut keep: RegSet) {
        for place in moves.iter().flat_map(|each| [each.to, each.from]) {
            if let Place::Reg(reg) = place {
                keep.insert(reg);
            }
        }
        moves.retain(|each| each.to != each.from);
        while !moves.is_empty() {
            let is_source = |place| moves.iter().any(|each| each.from == place);
            if let Some(ready) = moves.iter().rposition(|each| !is_source(each.to)) {
                self.move_one(moves.remove(ready), keep);
                continue;
            }
            // Only cycles are left. The one that is opened here unwinds before the next is.
            let first = moves[0];
            let mut reserved = keep;
            let aside = match self.pick(self.file.allocatable.without(keep), first.value) {
                Some(spare) => {
                    self.touched.insert(spare);
                    reserved.insert(spare);
                    Place::Reg(spare)
                }
                None => self.temporary_slot(0),
            };
            self.move_one(Move { to: aside, ..first }, reserved);
            moves[0].from = aside;
            keep = reserved;
        }
    }

    /// Passes through a register if neither end is one.
    pub fn move_one(&mut self, Move { to, from, value }: Move, keep: RegSet) {
        if matches!(to, Place::Reg(_)) || matches!(from, Place::Reg(_)) {
            return self.copy(to, from, value);
        }
        let allocatable = self.file.allocatable;
        let spare = self.pick(allocatable.without(keep), value);
        let reg = spare.or(self.pick(allocatable, value)).expect("each class has registers");
        self.touched.insert(reg);
        let borrowed = spare.is_none().then(|| self.temporary_slot(1));
        let (reg, whole) = (Place::Reg(reg), self.file.widest[reg.class() as usize]);
        let save = |slot| super::Step::Move { to: slot, from: reg, ty: whole };
        self.steps.extend(borrowed.map(save));
        self.copy(reg, from, value);
        self.copy(to, reg, value);
        let restore = |slot| super::Step::Move { to: reg, from: slot, ty: whole };
        self.steps.extend(borrowed.map(restore));
    }

    /// A slot above all that hold values.
    fn temporary_slot(&mut self, index: u32) -> Place {
        let offset = self.slots_end + index * self.file.slot_bytes;
        self.frame_bytes = self.frame_bytes.max(offset + self.file.slot_bytes);
        Place::Stack(offset)
    }
}
