//! Allocates one instruction, within the constraints of its row.
//!
//! Operands are reloaded first, and their registers are locked so that no later reload evicts them.
//! One that is in memory stays there if the row has a memory operand. The result may then reuse the
//! register of an operand that dies here. A two-address instruction must overwrite an operand, and if
//! that one is still live, it is copied first:
//!
//! ```text
//! r2 = FSUB r0 r1      =>      f2 = move f0
//! r3 = FMUL r2 r0              f2 = FSUB f2 stack[0]
//!                              f2 = FMUL f2 f0
//! ```

use smallvec::SmallVec;

use super::state::ValueState;
use super::{Allocator, Placed};
use crate::machine::{Constraints, Inst, Operation, Place, Reg, RegSet, VReg};

/// A use this many instructions ahead is worth a register.
const SOON: u32 = 16;

impl Allocator<'_> {
    /// Leaves the release of dead operands' slots to the caller.
    pub(super) fn place(
        &mut self,
        inst: &Inst,
        operation: Operation,
        rules: Constraints,
    ) -> Placed {
        let mut locked = RegSet::default();
        if rules.needs_memory {
            self.state.evict(inst.operands[0]);
        } else {
            self.load_shared_operands(inst, &mut locked);
        }
        let tied = self.choose_tied(inst, rules.tied);

        let mut operands = SmallVec::<[Place; 4]>::new();
        let mut memory = rules.memory;
        for (index, &value) in inst.operands.iter().enumerate() {
            if self.state.class(value).is_none() {
                debug_assert_eq!(index + 1, inst.operands.len(), "flags are the last operand");
                continue;
            }
            let mut place = self.state.place(value);
            if Some(index) == tied || (place.is_address() && rules.address >> index & 1 != 0) {
            } else if place.is_memory() && memory >> index & 1 != 0 {
                memory = 0;
            } else {
                let reg = self.state.load(value, locked);
                locked.insert(reg);
                let is_indirect = rules.indirect >> index & 1 != 0;
                place =
                    if is_indirect { Place::Indirect(reg, rules.offset) } else { Place::Reg(reg) };
            }
            operands.push(place);
        }

        let mut results = inst.results.iter().copied();
        let result = rules.result.and_then(|_| results.next());
        let scratch = results.next().map(|scratch| {
            let reg = self.state.make_room(scratch, locked);
            self.state.assign(reg, scratch);
            locked.insert(reg);
            reg
        });
        let result = result.filter(|&result| self.state.class(result).is_some()).map(|result| {
            let reg = match tied {
                Some(index) => {
                    let reg = self.overwritable(inst.operands[index], result, locked);
                    operands[index] = Place::Reg(reg);
                    reg
                }
                None if rules.early_result || scratch.is_some() => {
                    self.state.make_room(result, locked)
                }
                None => {
                    self.vacate_spent(&inst.operands);
                    self.state.make_room(result, RegSet::default())
                }
            };
            self.state.assign(reg, result);
            reg
        });
        Placed { position: self.state.position, operation, result, scratch, operands }
    }

    /// Locks the operands that are in registers, and loads those that are worth one.
    fn load_shared_operands(&mut self, inst: &Inst, locked: &mut RegSet) {
        inst.operands.iter().filter_map(|&at| self.state[at].reg).for_each(|at| locked.insert(at));
        for &value in &inst.operands {
            if self.state[value].reg.is_none() && self.has_run_of_uses(value) {
                self.load_if_cheap(value, locked);
            }
        }
    }

    /// Whether one load could serve several uses, such as the interleaved copies of an op. As memory
    /// operands they would each take a load of their own.
    fn has_run_of_uses(&self, value: VReg) -> bool {
        let state = &self.state;
        let second = state.live.next_use(value, state.position);
        state[value].home.is_some_and(Place::is_memory)
            && second - state.position <= SOON
            && state.live.next_use(value, second) - second <= SOON
    }

    /// Loads `value` if a register is free, or holds a value that is cheap to evict and not due soon.
    fn load_if_cheap(&mut self, value: VReg, locked: &mut RegSet) {
        let state = &self.state;
        let free = state.file.allocatable.without(state.occupants.busy);
        if state.pick(free, value).is_none() {
            let idle = state.occupants.iter().find(|&(reg, held)| {
                let is_due = state.live.next_use(held, state.position) - state.position <= 2 * SOON;
                let waits_for_cold_code = !state.live.is_hot_after(held, state.position);
                !locked.contains(reg)
                    && state.class(held) == state.class(value)
                    && (self.is_temporary_reload(held) || waits_for_cold_code)
                    && !is_due
            });
            let Some((_, idle)) = idle else { return };
            self.state.evict(idle);
        }
        locked.insert(self.state.load(value, *locked));
    }

    /// Whether `value` has a home, and the innermost loop does not keep it in its register.
    fn is_temporary_reload(&self, value: VReg) -> bool {
        let ValueState { reg, home, .. } = self.state[value];
        let at_head = self.loops.last().zip(reg).and_then(|((_, head), reg)| head.get(reg));
        home.is_some() && at_head != Some(value)
    }

    /// The cheapest operand to overwrite: one that is spent, or else one that needs a load anyway.
    fn choose_tied(&self, inst: &Inst, candidates: u8) -> Option<usize> {
        if candidates == 0 {
            return None;
        }
        let hint = self.state.hint(inst.results[0]);
        let candidates = (0..inst.operands.len()).filter(|index| candidates >> index & 1 != 0);
        candidates.min_by_key(|&index| {
            let value = inst.operands[index];
            match self.state[value].reg {
                reg @ Some(_) if self.is_spent(value) => u8::from(reg != hint),
                None => 2,
                Some(_) => 3,
            }
        })
    }

    /// A register that has the contents of `value` and is free for `result`.
    fn overwritable(&mut self, value: VReg, result: VReg, locked: RegSet) -> Reg {
        if let Some(reg) = self.state[value].reg
            && self.is_spent(value)
        {
            self.state.vacate(value);
            return reg;
        }
        let reg = self.state.make_room(result, locked);
        self.state.copy(Place::Reg(reg), self.state.place(value), value);
        reg
    }

    /// Whether `value` has no more use for its register: it is dead, or it was reloaded for this
    /// trip of the loop, which is done with it.
    fn is_spent(&self, value: VReg) -> bool {
        let state = &self.state;
        let is_done = |&(end, _): &(u32, _)| state.live.next_hot_use(value, state.position) >= end;
        !state.is_live(value)
            || !state.in_cold_code
                && self.is_temporary_reload(value)
                && self.loops.last().is_some_and(is_done)
    }

    pub(super) fn vacate_spent(&mut self, values: &[VReg]) {
        for &value in values {
            if self.state[value].reg.is_some() && self.is_spent(value) {
                self.state.vacate(value);
            }
        }
    }
}
