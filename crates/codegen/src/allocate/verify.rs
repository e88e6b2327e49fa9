//! A symbolic checker of register allocation, by forward dataflow analysis.
//!
//! It follows the allocated steps, and keeps for each register and slot the virtual register whose
//! value it holds. A move copies that, and an instruction replaces it with its result. Where paths join
//! and disagree, the place holds nothing known, and that is carried on until no more changes. An
//! allocation is right if each instruction finds, in each place that it reads, the operand that it had
//! before allocation.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::liveness::{Construct, Liveness};
use super::{Allocation, Boundary, Label, Placed, RegisterFile, Step};
use crate::machine::{Body, Kind, Place, Reg, VReg};

const GROUP: usize = 32;

/// What each register holds, and then each slot. There is one for each label, and a deeply nested
/// function has thousands of labels and of slots, so copies share the groups that they do not change.
#[derive(Clone)]
struct Contents(Vec<Rc<[Option<VReg>; GROUP]>>);

impl Contents {
    fn set(&mut self, index: usize, value: Option<VReg>) {
        Rc::make_mut(&mut self.0[index / GROUP])[index % GROUP] = value;
    }

    /// Keeps only what `other` agrees with, and tells whether that is less.
    fn intersect(&mut self, other: &Contents) -> bool {
        let mut changed = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            if !Rc::ptr_eq(ours, theirs) {
                let agreed = std::array::from_fn(|at| ours[at].filter(|_| ours[at] == theirs[at]));
                changed |= agreed != **ours;
                *ours = if agreed == **theirs { theirs.clone() } else { Rc::new(agreed) };
            }
        }
        changed
    }
}

struct Checker<'a> {
    allocation: &'a Allocation,
    body: &'a Body,
    file: &'a RegisterFile,
    boundary: &'a Boundary,
    constructs: Vec<Construct>,
    /// The places that never change: constants, addresses and the caller's stack.
    fixed: FxHashMap<Place, VReg>,
    /// The index of each label's step.
    labels: FxHashMap<u32, usize>,
    /// By the index of a step, what is known before it on all the paths seen so far.
    known: FxHashMap<usize, Contents>,
    pending: BTreeSet<usize>,
}

/// It needs the branches as the allocator made them, before [`Allocation::fold_branches`].
pub fn verify(
    allocation: &Allocation,
    body: &Body,
    file: &RegisterFile,
    boundary: &Boundary,
) -> Result<(), String> {
    let sources = body.vregs.iter().filter_map(|(vreg, data)| Some((data.source?, vreg)));
    let arguments = boundary.arguments.iter().copied().zip(body.insts[0].results.iter().copied());
    let places = Reg::COUNT + (allocation.frame_bytes / file.slot_bytes) as usize;
    let mut at_entry =
        Contents(std::iter::repeat_n(Rc::default(), places.div_ceil(GROUP)).collect());
    let mut fixed = FxHashMap::default();
    for (place, vreg) in sources.chain(arguments) {
        match place {
            Place::Reg(reg) => at_entry.set(reg.index(), Some(vreg)),
            _ => _ = fixed.insert(place, vreg),
        }
    }
    let labels = allocation.steps.iter().enumerate().filter_map(|(index, step)| match step {
        Step::Label(label) => Some((label.0, index)),
        _ => None,
    });
    let mut checker = Checker {
        allocation,
        body,
        file,
        boundary,
        constructs: Liveness::new(body).constructs,
        fixed,
        labels: labels.collect(),
        known: [(0, at_entry)].into_iter().collect(),
        pending: [0].into(),
    };
    // Going on to the end before starting again lets one round carry the news of every back edge.
    let mut start = 0;
    while let Some(&next) = checker.pending.range(start..).next().or(checker.pending.first()) {
        start = next;
        checker.pending.remove(&start);
        let mut contents = checker.known[&start].clone();
        for index in start.. {
            let goes_on = checker.step(index, &mut contents);
            if !goes_on.map_err(|fault| format!("step {index}: {fault}"))? {
                break;
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    /// Tells whether the next step follows within the same basic block.
    fn step(&mut self, index: usize, contents: &mut Contents) -> Result<bool, String> {
        match *self.allocation.steps.get(index).ok_or("the code runs off its end")? {
            Step::Op(ref placed) => self.instruction(placed, contents)?,
            Step::Move { to, from, .. } => {
                if !matches!((to, from), (Place::Reg(_), _) | (Place::Stack(_), Place::Reg(_))) {
                    return Err(format!("no instruction moves {from} to {to}"));
                }
                self.write(to, self.value_in(from, contents), contents)?;
            }
            Step::AlignLoop => {}
            Step::Label(label) | Step::Jump(label) => {
                self.go_to(label, index, contents.clone())?;
                return Ok(false);
            }
            Step::Branch { ref test, target, .. } => {
                self.instruction(test, contents)?;
                self.go_to(target, index, contents.clone())?;
            }
            Step::Return => {
                let returned = &self.body.insts[self.body.insts.len() - 1].operands;
                let mut pairs = self.boundary.results.iter().zip(returned);
                pairs.try_for_each(|(&reg, &value)| self.read(Place::Reg(reg), value, contents))?;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn instruction(&self, placed: &Placed, contents: &mut Contents) -> Result<(), String> {
        let inst = &self.body.insts[placed.position as usize];
        let (Kind::Op(_, rules)
        | Kind::If { test: (_, rules), .. }
        | Kind::While { test: (_, rules) }) = inst.kind
        else {
            return Err("it stands for no instruction".into());
        };
        let class = |value: VReg| self.file.class(self.body.vregs[value].ty);
        let operands = || inst.operands.iter().copied().filter(|&value| class(value).is_some());
        let allows = |mask: u8, index: usize| mask >> index & 1 != 0;
        for (index, (&place, value)) in placed.operands.iter().zip(operands()).enumerate() {
            let holder =
                if let Place::Indirect(base, _) = place { Place::Reg(base) } else { place };
            self.read(holder, value, contents)?;
            let is_allowed = match place {
                _ if allows(rules.indirect, index) => place != holder,
                Place::Reg(reg) => class(value) == Some(reg.class()) && !rules.needs_memory,
                _ if place.is_address() => allows(rules.address, index),
                _ => place.is_memory() && allows(rules.memory, index),
            };
            if !is_allowed {
                return Err(format!("its row cannot take {value} in {place}"));
            }
        }
        let is_operand = |reg: Reg| placed.operands.contains(&Place::Reg(reg));
        let is_tied = |(index, &place)| {
            allows(rules.tied, index) && Some(place) == placed.result.map(Place::Reg)
        };
        let early = [placed.scratch, placed.result.filter(|_| rules.early_result)];
        if placed.operands.len() != operands().count()
            || placed.operands.iter().filter(|place| place.is_memory()).count() > 1
            || rules.tied != 0 && !placed.operands.iter().enumerate().any(is_tied)
            || early.into_iter().flatten().any(is_operand)
        {
            return Err("its registers break the constraints of its row".into());
        }
        if let Some(scratch) = placed.scratch {
            self.write(Place::Reg(scratch), None, contents)?;
        }
        placed
            .result
            .map_or(Ok(()), |reg| self.write(Place::Reg(reg), Some(inst.results[0]), contents))
    }

    /// The index in [`Contents`] of a register, or of a spill slot within the frame.
    fn index(&self, place: Place) -> Option<usize> {
        let (slot_bytes, frame) =
            (self.file.slot_bytes, self.body.local_bytes..self.allocation.frame_bytes);
        match place {
            Place::Reg(reg) => Some(reg.index()),
            Place::Stack(offset) if frame.contains(&offset) && offset % slot_bytes == 0 => {
                Some(Reg::COUNT + (offset / slot_bytes) as usize)
            }
            _ => None,
        }
    }

    fn value_in(&self, place: Place, contents: &Contents) -> Option<VReg> {
        match self.index(place) {
            Some(index) => contents.0[index / GROUP][index % GROUP],
            None => self.fixed.get(&place).copied(),
        }
    }

    fn read(&self, place: Place, value: VReg, contents: &Contents) -> Result<(), String> {
        match self.value_in(place, contents) == Some(value) {
            true => Ok(()),
            false => Err(format!("{place} does not hold {value} on every path")),
        }
    }

    fn write(
        &self,
        place: Place,
        value: Option<VReg>,
        contents: &mut Contents,
    ) -> Result<(), String> {
        let unsaved = self.boundary.preserved.without(self.allocation.to_save);
        let is_usable = |reg| {
            self.file.allocatable.without(unsaved).contains(reg)
                || self.boundary.results.contains(&reg)
        };
        let index =
            self.index(place).filter(|_| !matches!(place, Place::Reg(reg) if !is_usable(reg)));
        let index = index.ok_or_else(|| format!("it overwrites {place}, which is not its own"))?;
        contents.set(index, value);
        Ok(())
    }

    /// Follows the edge from the step at `from` to just after `label`.
    fn go_to(&mut self, label: Label, from: usize, mut contents: Contents) -> Result<(), String> {
        let find = |label: Label| self.labels.get(&label.0).copied().ok_or("a label is missing");
        let (first_label, target) = (find(label.first())?, find(label)? + 1);
        let Construct { start, middle, end, .. } = self.constructs[label.construct()];
        let [start, middle, end] = [start, middle, end].map(|at| &self.body.insts[at as usize]);
        // The first label is a loop's head or a second arm. The back edge, or that arm, is after it.
        let is_later = from > first_label;
        let (sources, results): (&[VReg], &[VReg]) = match (start.kind, label == label.first()) {
            (Kind::Loop, true) => {
                (if is_later { &end.operands } else { &start.operands }, &start.results)
            }
            (Kind::If { .. }, false) => {
                (if is_later { &end.operands } else { &middle.operands }, &end.results)
            }
            _ => (&[], &[]),
        };
        let before = contents.clone();
        let receivers = &self.allocation.receivers[label.construct()];
        for ((&source, &result), &place) in sources.iter().zip(results).zip(receivers) {
            let Some(place) = place else { continue };
            self.read(place, source, &before)?;
            self.write(place, Some(result), &mut contents)?;
        }
        let is_news = match self.known.entry(target) {
            Entry::Occupied(mut earlier) => earlier.get_mut().intersect(&contents),
            Entry::Vacant(first) => {
                first.insert(contents);
                true
            }
        };
        self.pending.extend(is_news.then_some(target));
        Ok(())
    }
}
