//! Which loop-invariant values, constants above all, stay in registers through a loop.
//!
//! A forward scan alone would load each constant at its first use, and so again on every trip. So
//! before a loop starts, its register pressure is measured: the most values of its own that are live at
//! once on its hot path. The registers that this leaves go to the invariants that would otherwise cost
//! the most, and the other invariants are evicted before the loop rather than within it:
//!
//! ```text
//! r1 = loop r0                    f1 = move #0.5
//!   r2 = FMUL r1 #0.5      =>   L0:
//!   ...                           f0 = FMUL f0 f1
//! ```

use rustc_hash::FxHashMap;

use super::liveness::Construct;
use super::state::State;
use crate::machine::{Class, Kind, Place, RegSet, VReg};

/// A loop is measured only if those inside it nest no deeper, which keeps the time linear.
const MAX_HEIGHT: u32 = 3;

#[derive(Default)]
struct LoopUsage {
    /// By class, the most values of the loop's own that are live at once on its hot path.
    pressure: [usize; Class::ALL.len()],
    /// What a register would save each value from outside.
    savings: FxHashMap<VReg, u32>,
}

impl State<'_> {
    /// Loads the values that the loop uses most, and evicts the others, as its own values allow.
    pub fn load_invariants(&mut self, the_loop: &Construct) {
        if the_loop.height > MAX_HEIGHT {
            return;
        }
        let LoopUsage { pressure, mut savings } = self.usage(the_loop);
        let mut locked = RegSet::default();
        for (reg, value) in self.occupants.iter() {
            if self.live.defined_at(value) == the_loop.start {
                locked.insert(reg);
            } else {
                savings.entry(value).or_insert(0);
            }
        }
        let mut ranked: Vec<_> = savings.into_iter().collect();
        ranked.sort_unstable_by_key(|&(value, saving)| {
            (std::cmp::Reverse(saving), self[value].home.is_some(), value)
        });
        for class in Class::ALL {
            let mut candidates = ranked.clone();
            candidates.retain(|&(value, _)| self.class(value) == Some(class));
            let count = self.file.allocatable.in_class(class).len();
            let mut room = count.saturating_sub(pressure[class as usize]);
            // An invariant that gets no register of its own needs one to be reloaded into.
            if candidates.get(room).is_some_and(|&(_, saving)| saving > 0) {
                room = room.saturating_sub(1);
            }
            let (kept, others) = candidates.split_at(room.min(candidates.len()));
            for &(value, _) in others {
                if self[value].reg.is_some() {
                    self.evict(value);
                }
            }
            for &(value, _) in kept {
                locked.insert(self.load(value, locked));
            }
        }
    }

    fn usage(&self, the_loop: &Construct) -> LoopUsage {
        let mut usage = LoopUsage::default();
        let mut live = [0usize; Class::ALL.len()];
        let (mut weight, mut cold_depth, mut arms) = (1, 0, Vec::new());
        for position in the_loop.start..the_loop.end {
            let inst = &self.body.insts[position as usize];
            let is_counted = position != the_loop.start && cold_depth == 0;
            let operands = if is_counted { &inst.operands[..] } else { &[] };
            for (index, &operand) in operands.iter().enumerate() {
                let Some(class) = self.class(operand) else { continue };
                if self.live.defined_at(operand) >= the_loop.start {
                    let first = !operands[..index].contains(&operand);
                    if first && !self.live.is_hot_after(operand, position) {
                        live[class as usize] = live[class as usize].saturating_sub(1);
                    }
                } else {
                    let saving = weight * self.cost_from_home(inst.kind, index, operand);
                    *usage.savings.entry(operand).or_insert(0) += saving;
                }
            }
            match inst.kind {
                Kind::If { second_is_cold, .. } => arms.push(u32::from(second_is_cold)),
                Kind::Else => cold_depth += arms.last().expect("markers nest"),
                Kind::EndIf => cold_depth -= arms.pop().expect("markers nest"),
                Kind::Loop => weight *= 4,
                Kind::EndLoop => weight /= 4,
                _ => {}
            }
            if cold_depth > 0 {
                continue;
            }
            let classes = || inst.results.iter().filter_map(|&at| Some((at, self.class(at)?)));
            classes().for_each(|(_, class)| live[class as usize] += 1);
            usage.pressure = std::array::from_fn(|at| usage.pressure[at].max(live[at]));
            for (result, class) in classes() {
                live[class as usize] -= usize::from(!self.live.is_hot_after(result, position));
            }
        }
        usage.savings.retain(|_, saving| *saving > 0);
        usage
    }

    /// What one use costs if the value has no register: a load, a memory operand, or nothing.
    fn cost_from_home(&self, user: Kind, index: usize, value: VReg) -> u32 {
        let (Kind::Op(_, allows)
        | Kind::If { test: (_, allows), .. }
        | Kind::While { test: (_, allows) }) = user
        else {
            return 1;
        };
        match self[value].home {
            Some(home) if home.is_address() && allows.address >> index & 1 != 0 => 0,
            home if home.is_none_or(|at| at.is_memory()) && allows.memory >> index & 1 != 0 => 1,
            // An operand that is overwritten must be copied, from wherever it is.
            home if home.is_some_and(Place::is_memory) && allows.tied >> index & 1 != 0 => 1,
            _ => 4,
        }
    }
}
