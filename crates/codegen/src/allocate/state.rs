//! The allocator's state at one point: which value is in which register and slot, and how a register
//! is freed for another.
//!
//! `occupants` maps registers to values, and each value's `reg` maps back; the two always agree.
//! A slot holds a whole register, whatever the type of its value. A truncation may need no
//! instruction, so the type of a virtual register does not tell how many of its bits will be read.

use cranelift_entity::EntityRef;

use super::liveness::{Liveness, NEVER};
use super::{Boundary, RegisterFile, Step};
use crate::machine::{Body, Class, Place, Reg, RegSet, VReg};

/// The contents of the registers.
#[derive(Clone)]
pub struct RegisterMap {
    pub busy: RegSet,
    values: [VReg; Reg::COUNT],
}

impl RegisterMap {
    pub fn get(&self, reg: Reg) -> Option<VReg> {
        self.busy.contains(reg).then(|| self.values[reg.index()])
    }

    pub fn set(&mut self, reg: Reg, value: VReg) {
        self.busy.insert(reg);
        self.values[reg.index()] = value;
    }

    pub fn iter(&self) -> impl Iterator<Item = (Reg, VReg)> {
        self.busy.iter().map(|reg| (reg, self.values[reg.index()]))
    }
}

/// The stack slots of code that only some paths run. What it stored is forgotten when it ends.
#[derive(Default)]
pub struct Scope {
    base: u32,
    top: u32,
    free: Vec<u32>,
    stored: Vec<VReg>,
    /// Values that died here, but whose slots belong to an outer scope.
    deferred_frees: Vec<VReg>,
}

#[derive(Clone, Copy, Default)]
pub struct ValueState {
    pub reg: Option<Reg>,
    /// Where it can be had from once it has no register.
    pub home: Option<Place>,
    /// The value that it will be copied to at the end of a loop or an arm.
    pub coalescing_hint: Option<VReg>,
    /// The register that such a copy, or a return, wants it in.
    pub preferred: Option<Reg>,
}

pub struct State<'a> {
    pub body: &'a Body,
    pub file: &'a RegisterFile,
    pub boundary: &'a Boundary,
    pub live: Liveness,
    pub position: u32,
    pub in_cold_code: bool,
    pub occupants: RegisterMap,
    pub steps: Vec<Step>,
    pub touched: RegSet,
    /// The registers of the innermost loop's carried values, which their next values will want.
    pub carrying: RegSet,
    pub frame_bytes: u32,
    /// No slot that holds a value reaches above this.
    pub slots_end: u32,
    values: Vec<ValueState>,
    scope: Scope,
}

impl std::ops::Index<VReg> for State<'_> {
    type Output = ValueState;

    fn index(&self, value: VReg) -> &ValueState {
        &self.values[value.index()]
    }
}

impl std::ops::IndexMut<VReg> for State<'_> {
    fn index_mut(&mut self, value: VReg) -> &mut ValueState {
        &mut self.values[value.index()]
    }
}

impl<'a> State<'a> {
    pub fn new(body: &'a Body, file: &'a RegisterFile, boundary: &'a Boundary) -> Self {
        let base = body.local_bytes.next_multiple_of(file.slot_bytes);
        let at_source = |home| ValueState { home, ..ValueState::default() };
        State {
            body,
            file,
            boundary,
            live: Liveness::new(body),
            position: 0,
            in_cold_code: false,
            occupants: RegisterMap { busy: RegSet::default(), values: [VReg::new(0); Reg::COUNT] },
            steps: Vec::with_capacity(body.insts.len() * 5 / 4),
            touched: RegSet::default(),
            carrying: RegSet::default(),
            frame_bytes: base,
            slots_end: base,
            values: body.vregs.values().map(|data| at_source(data.source)).collect(),
            scope: Scope { base, top: base, ..Scope::default() },
        }
    }

    /// `None` for condition flags.
    pub fn class(&self, value: VReg) -> Option<Class> {
        self.file.class(self.body.vregs[value].ty)
    }

    pub fn place(&self, value: VReg) -> Place {
        self[value].reg.map(Place::Reg).or(self[value].home).expect("a live value is somewhere")
    }

    pub fn is_live(&self, value: VReg) -> bool {
        self.live.is_live_after(value, self.position)
    }

    /// The register that would save a move later.
    pub fn hint(&self, value: VReg) -> Option<Reg> {
        self[value].preferred.or_else(|| self[self[value].coalescing_hint?].preferred)
    }

    pub fn assign(&mut self, reg: Reg, value: VReg) {
        self.occupants.set(reg, value);
        self.touched.insert(reg);
        self[value].reg = Some(reg);
    }

    pub fn vacate(&mut self, value: VReg) {
        if let Some(reg) = self[value].reg.take() {
            self.occupants.busy.remove(reg);
        }
    }

    /// Frees the register and the slot of a dead value.
    pub fn release(&mut self, value: VReg) {
        self.vacate(value);
        match self[value].home {
            Some(Place::Stack(slot)) if slot >= self.scope.base => {
                self[value].home = None;
                self.scope.free.push(slot);
            }
            Some(Place::Stack(_)) => self.scope.deferred_frees.push(value),
            _ => {}
        }
    }

    pub fn release_dead(&mut self, values: &[VReg]) {
        for &value in values {
            if !self.is_live(value) {
                self.release(value);
            }
        }
    }

    /// Makes a fresh slot the home of `value`, for the caller to fill.
    pub fn new_slot(&mut self, value: VReg) -> Place {
        let slot = self.scope.free.pop().unwrap_or_else(|| {
            self.scope.top += self.file.slot_bytes;
            self.scope.top - self.file.slot_bytes
        });
        self.slots_end = self.slots_end.max(self.scope.top);
        self.frame_bytes = self.frame_bytes.max(self.slots_end);
        self.scope.stored.push(value);
        *self[value].home.insert(Place::Stack(slot))
    }

    pub fn copy(&mut self, to: Place, from: Place, value: VReg) {
        self.steps.push(Step::Move { to, from, ty: self.body.vregs[value].ty });
    }

    pub fn evict(&mut self, value: VReg) {
        if self[value].home.is_none() {
            let from = self.place(value);
            let slot = self.new_slot(value);
            self.copy(slot, from, value);
        }
        self.vacate(value);
    }

    /// One of the `free` registers, preferably one that need not be saved for the caller.
    pub fn pick(&self, free: RegSet, value: VReg) -> Option<Reg> {
        let free = free.in_class(self.class(value)?);
        let unsaved = self.boundary.preserved.without(self.touched);
        let hint = self.hint(value).filter(|&reg| free.contains(reg));
        let cheap = free.without(unsaved);
        hint.or(cheap.without(self.carrying).first()).or(cheap.first()).or(free.first())
    }

    /// An empty register for `value`, made by evicting another if need be.
    pub fn make_room(&mut self, value: VReg, locked: RegSet) -> Reg {
        let usable = self.file.allocatable.without(locked);
        self.pick(usable.without(self.occupants.busy), value).unwrap_or_else(|| {
            let class = self.class(value).expect("flags take no register");
            let held = usable.in_class(class).iter().zip(std::iter::repeat(&self.occupants));
            let held = held.filter_map(|(reg, occupants)| Some((reg, occupants.get(reg)?)));
            let victim = held.max_by_key(|&(_, held)| self.eviction_priority(held));
            let (reg, victim) = victim.expect("no instruction needs every register");
            self.evict(victim);
            reg
        })
    }

    /// Belady's rule: the farther the next use the better, and better still with no store to pay.
    fn eviction_priority(&self, value: VReg) -> u64 {
        let next = match self.in_cold_code {
            true => self.live.next_use(value, self.position),
            false => self.live.next_hot_use(value, self.position),
        };
        let distance = u64::from(next.min(NEVER - 1) - self.position);
        if self[value].home.is_some() { 4 * distance } else { distance }
    }

    pub fn load(&mut self, value: VReg, locked: RegSet) -> Reg {
        self[value].reg.unwrap_or_else(|| {
            let reg = self.make_room(value, locked);
            self.copy(Place::Reg(reg), self.place(value), value);
            self.assign(reg, value);
            reg
        })
    }

    /// Takes `occupants` as the contents of the registers, less what is dead by now.
    pub fn resume(&mut self, occupants: &RegisterMap) {
        for (_, value) in self.occupants.clone().iter() {
            self.vacate(value);
        }
        for (reg, value) in occupants.iter() {
            if self.is_live(value) {
                self.assign(reg, value);
            }
        }
    }

    /// Gives the outer scope, for [`State::close_scope`].
    pub fn open_scope(&mut self) -> Scope {
        let top = self.scope.top;
        std::mem::replace(&mut self.scope, Scope { base: top, top, ..Scope::default() })
    }

    /// Gives the values to release, if they are dead, once all paths have joined.
    pub fn close_scope(&mut self, outer: Scope) -> Vec<VReg> {
        let inner = std::mem::replace(&mut self.scope, outer);
        inner.stored.into_iter().for_each(|value| self[value].home = None);
        inner.deferred_frees
    }
}
