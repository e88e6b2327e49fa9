//! Branches and loops: SSA deconstruction, with the moves placed on the edges.
//!
//! The first path to reach a label fixes what the registers hold there: the first arm for a join, and
//! the code before a loop for its head. Each other path ends with a parallel move that brings every
//! value back to that register, and each value that it yields to the place of its receiver.
//!
//! ```text
//! unless (else is cold) BNEZ r2            jump L0 if BNEZ i5
//! else, yielding r1                      L1:
//!   r3 = FSQRT r0                  =>      ...
//! r4 = end if, yielding r3               L0:                  (after the return)
//!                                          f2 = FSQRT f0
//!                                          f1 = move f2       (r4 is where the first arm had r1)
//!                                          jump L1
//! ```
//!
//! A spill on one path is no use to another, so the slots that a path fills are forgotten when it ends.

use super::moves::Move;
use super::state::{RegisterMap, Scope};
use super::{Allocator, Label, Placed, Step};
use crate::machine::{Inst, Kind, Place, RegSet, VReg};

/// Registers of each class that carried values leave to a loop's body.
const WORKING_REGISTERS: usize = 4;

/// An `If` or a `Loop` whose end is still to come.
pub struct Open {
    construct: usize,
    /// The second arm, or the loop's head.
    label: Label,
    /// The registers as the other path will find them: the second arm, the join, the loop's exit.
    resume: RegisterMap,
    scope: Option<Scope>,
    /// Where the results or the carried values go.
    places: Vec<Option<Place>>,
    /// Values whose slots can be freed only once the construct has ended.
    deferred_frees: Vec<VReg>,
    outer_carrying: RegSet,
    /// The second arm is cold, and the code around it is not.
    leaves_hot_path: bool,
}

impl Allocator<'_> {
    fn begin(&mut self) -> Open {
        let construct = self.receivers.len();
        self.receivers.push(Vec::new());
        Open {
            construct,
            label: Label::of(construct),
            resume: self.state.occupants.clone(),
            scope: None,
            places: Vec::new(),
            deferred_frees: Vec::new(),
            outer_carrying: self.state.carrying,
            leaves_hot_path: false,
        }
    }

    /// Starts code that the other path does not run.
    fn diverge(&mut self, mut open: Open, test: &Inst) {
        open.resume = self.state.occupants.clone();
        open.scope = Some(self.state.open_scope());
        self.state.release_dead(&test.operands);
        self.state.resume(&open.resume);
        self.open.push(open);
    }

    fn close_scope(&mut self, open: &mut Open) {
        let outer = open.scope.take().expect("markers nest");
        open.deferred_frees.extend(self.state.close_scope(outer));
    }

    /// The moves that put the values of `target` in its registers, and `sources` in `places`.
    fn moves_to(
        &self,
        target: &RegisterMap,
        places: &[Option<Place>],
        sources: &[VReg],
    ) -> Vec<Move> {
        let mut filled = RegSet::default();
        let mut moves = Vec::new();
        for (&to, &value) in places.iter().zip(sources) {
            let Some(to) = to else { continue };
            moves.push(Move { to, from: self.state.place(value), value });
            if let Place::Reg(reg) = to {
                filled.insert(reg);
            }
        }
        let kept = target.iter().filter(|&(reg, _)| !filled.contains(reg));
        moves.extend(kept.map(|(reg, value)| Move {
            to: Place::Reg(reg),
            from: self.state.place(value),
            value,
        }));
        moves
    }

    pub(super) fn begin_if(&mut self, inst: &Inst, test: Placed, when: bool, cold: bool) {
        let mut open = self.begin();
        open.leaves_hot_path = cold && !self.state.in_cold_code;
        self.state.steps.push(Step::Branch { test, when, target: open.label });
        self.diverge(open, inst);
    }

    /// The first arm decides where the results go.
    pub(super) fn begin_second_arm(&mut self, inst: &Inst) {
        let mut open = self.open.pop().expect("markers nest");
        let end = self.state.live.constructs[open.construct].end;
        let results = &self.state.body.insts[end as usize].results;
        let mut joined = open.resume.clone();
        for (reg, value) in open.resume.iter() {
            if !self.state.live.is_live_after(value, end) {
                joined.busy.remove(reg);
            }
        }
        let mut moves = self.moves_to(&joined, &[], &[]);
        let sources: Vec<_> = inst.operands.iter().map(|&at| self.state.place(at)).collect();
        self.state.release_dead(&inst.operands);
        self.close_scope(&mut open);
        open.places = self.place_results(results, &sources, &mut joined, end);
        for ((&to, from), &value) in open.places.iter().zip(sources).zip(&inst.operands) {
            moves.extend(to.map(|to| Move { to, from, value }));
        }
        self.state.move_together(moves, joined.busy);

        if open.leaves_hot_path {
            self.swap_hot_and_cold();
        } else {
            self.state.steps.push(Step::Jump(open.label.end()));
        }
        self.state.steps.push(Step::Label(open.label));
        self.state.resume(&std::mem::replace(&mut open.resume, joined));
        open.scope = Some(self.state.open_scope());
        self.open.push(open);
    }

    /// Leaves each result where its source is, if it can. Unused results get no place.
    fn place_results(
        &mut self,
        results: &[VReg],
        sources: &[Place],
        joined: &mut RegisterMap,
        end: u32,
    ) -> Vec<Option<Place>> {
        let mut used: Vec<_> = results.iter().copied().enumerate().collect();
        used.retain(|&(_, result)| self.state.live.is_live_after(result, end));
        let mut places = vec![None; results.len()];
        for &(index, result) in &used {
            if let Place::Reg(reg) = sources[index]
                && !joined.busy.contains(reg)
            {
                joined.set(reg, result);
                places[index] = Some(sources[index]);
            }
        }
        for (index, result) in used {
            let free = self.state.file.allocatable.without(joined.busy);
            let place = places[index].or_else(|| self.state.pick(free, result).map(Place::Reg));
            if let Some(Place::Reg(reg)) = place {
                joined.set(reg, result);
                self.state[result].preferred = Some(reg);
            }
            places[index] = place.or_else(|| Some(self.state.new_slot(result)));
        }
        places
    }

    pub(super) fn end_if(&mut self, inst: &Inst) {
        let mut open = self.open.pop().expect("markers nest");
        let moves = self.moves_to(&open.resume, &open.places, &inst.operands);
        self.state.move_together(moves, open.resume.busy);
        if open.leaves_hot_path {
            self.state.steps.push(Step::Jump(open.label.end()));
            self.swap_hot_and_cold();
        }
        self.join(&mut open, inst);
    }

    fn join(&mut self, open: &mut Open, inst: &Inst) {
        self.close_scope(open);
        self.state.steps.push(Step::Label(open.label.end()));
        self.state.resume(&open.resume);
        self.state.release_dead(&open.deferred_frees);
        self.state.release_dead(&inst.operands);
        self.receivers[open.construct] = std::mem::take(&mut open.places);
    }

    fn swap_hot_and_cold(&mut self) {
        std::mem::swap(&mut self.state.steps, &mut self.set_aside);
        self.state.in_cold_code ^= true;
    }

    pub(super) fn begin_loop(&mut self, inst: &Inst) {
        let mut open = self.begin();
        let mut locked = RegSet::default();
        for (index, (&carried, &first)) in inst.results.iter().zip(&inst.operands).enumerate() {
            let needed = self.state.is_live(first) || inst.operands[index + 1..].contains(&first);
            let used = self.state.is_live(carried);
            open.places.push(used.then(|| self.carry(carried, first, needed, &mut locked)));
            if !needed {
                self.state.release(first);
            }
        }
        let the_loop = &mut self.state.live.constructs[open.construct];
        open.deferred_frees = std::mem::take(&mut the_loop.kept_alive);
        let the_loop = the_loop.clone();
        self.state.carrying = locked;
        if !self.state.in_cold_code && !self.is_mostly_an_inner_loop(open.construct) {
            self.state.load_invariants(&the_loop);
        }
        self.loops.push((the_loop.end, self.state.occupants.clone()));
        if the_loop.height == 0 && !self.state.in_cold_code {
            self.state.steps.push(Step::AlignLoop);
        }
        self.state.steps.push(Step::Label(open.label));
        self.open.push(open);
    }

    /// Such a loop leaves the choice of invariants to the inner one.
    fn is_mostly_an_inner_loop(&self, construct: usize) -> bool {
        let constructs = &self.state.live.constructs[construct..];
        let span = |index: usize| constructs[index].end - constructs[index].start;
        (1..constructs.len().min(3)).any(|index| {
            let first = &self.state.body.insts[constructs[index].start as usize];
            let is_inside = constructs[index].end < constructs[0].end;
            is_inside && matches!(first.kind, Kind::Loop) && 4 * span(index) > 3 * span(0)
        })
    }

    /// Gives a carried value its place, and its first value there.
    fn carry(&mut self, carried: VReg, first: VReg, needed: bool, locked: &mut RegSet) -> Place {
        let class = self.state.class(carried).expect("no loop carries flags");
        let left = self.state.file.allocatable.without(*locked).in_class(class);
        if left.len() <= WORKING_REGISTERS {
            let (from, to) = (self.state.place(first), self.state.new_slot(carried));
            self.state.move_one(Move { to, from, value: first }, self.state.occupants.busy);
            return to;
        }
        let reg = match self.state[first].reg {
            Some(reg) if !needed => {
                self.state.vacate(first);
                reg
            }
            _ => {
                let reg = self.state.make_room(carried, *locked);
                self.state.copy(Place::Reg(reg), self.state.place(first), first);
                reg
            }
        };
        self.state.assign(reg, carried);
        self.state[carried].preferred = Some(reg);
        locked.insert(reg);
        Place::Reg(reg)
    }

    pub(super) fn leave_loop_unless(&mut self, inst: &Inst, test: Placed) {
        let open = self.open.pop().expect("markers nest");
        self.state.steps.push(Step::Branch { test, when: false, target: open.label.end() });
        self.diverge(open, inst);
    }

    pub(super) fn end_loop(&mut self, inst: &Inst) {
        let mut open = self.open.pop().expect("markers nest");
        let (_, head) = self.loops.pop().expect("markers nest");
        let moves = self.moves_to(&head, &open.places, &inst.operands);
        self.state.move_together(moves, head.busy);
        self.state.steps.push(Step::Jump(open.label));
        self.state.carrying = open.outer_carrying;
        self.join(&mut open, inst);
    }
}
