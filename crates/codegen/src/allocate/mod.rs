//! Register allocation: a linear scan that splits live ranges on demand, and spills by Belady's rule.
//!
//! One forward pass visits the instructions in order. A value takes a register when it is defined.
//! When none is free, the value whose next use is farthest away is evicted, and it is reloaded at that
//! use. With two registers:
//!
//! ```text
//! r2 = FMUL r0 r0             stack[0] = move f1
//! r3 = FADD r2 r0      =>     f1 = FMUL f0 f0
//! r4 = FDIV r3 r1             f0 = FADD f1 f0
//!                             f1 = move stack[0]
//!                             f0 = FDIV f0 f1
//! ```
//!
//! The input is machine IR in SSA form with structured control flow. These hold at every point:
//! - A live value is in a register, or at its *home*, or both. The home is a spill slot, the caller's
//!   stack, or the constant from which it is rematerialized.
//! - No value ever changes, so evicting one that has a home needs no store.
//! - All paths into a label agree on what each register holds. The first path decides, and each other
//!   one ends with the moves that make it agree.
//! - So cold code pays for its own spills and reloads, and the hot path never sees them.
//!
//! `liveness` finds each value's uses, `operands` allocates one instruction, `control` a branch or a
//! loop, and `invariants` what stays in registers through a loop. `verify` checks the result.

mod control;
mod invariants;
mod liveness;
mod moves;
mod operands;
mod print;
mod state;
#[cfg(test)]
mod tests;
mod verify;

use estrin_ir::Type;
use smallvec::SmallVec;

use self::moves::Move;
use self::state::{RegisterMap, State};
pub use self::verify::verify;
use crate::machine::{Body, Class, FLAGS, Inst, Kind, Operation, Place, Reg, RegSet};

/// The registers that one function may use.
pub struct RegisterFile {
    /// At least five in each class that is used. The others are the encoder's own.
    pub allocatable: RegSet,
    /// Whether SIMD masks are in [`Class::Mask`] rather than [`Class::Float`].
    pub has_mask_class: bool,
    /// By class, the type whose move copies all of a register.
    pub widest: [Type; Class::ALL.len()],
    /// The size and alignment of a spill slot.
    pub slot_bytes: u32,
}

/// What the calling convention asks of one function.
pub struct Boundary {
    /// A `Reg` (of any class, allocatable or not) or `Incoming` for each argument.
    pub arguments: Vec<Place>,
    pub results: Vec<Reg>,
    /// The registers that the caller expects to get back.
    pub preserved: RegSet,
}

impl RegisterFile {
    fn class(&self, ty: Type) -> Option<Class> {
        match ty {
            FLAGS => None,
            Type::Int(_) => Some(Class::Int),
            _ if ty.is_mask() && self.has_mask_class => Some(Class::Mask),
            _ => Some(Class::Float),
        }
    }
}

/// Each branch and loop has two: its second arm or its head, and then its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

impl Label {
    /// Constructs are numbered in the order in which they start.
    fn of(construct: usize) -> Label {
        Label(2 * construct as u32)
    }

    fn construct(self) -> usize {
        self.0 as usize / 2
    }

    fn first(self) -> Label {
        Label::of(self.construct())
    }

    fn end(self) -> Label {
        Label(self.first().0 + 1)
    }
}

/// An instruction with its registers. A tied operand is the one that is in the result's register.
#[derive(Clone, Debug)]
pub struct Placed {
    /// Its index in the [`Body`].
    pub position: u32,
    pub operation: Operation,
    pub result: Option<Reg>,
    pub scratch: Option<Reg>,
    /// Without condition flags.
    pub operands: SmallVec<[Place; 4]>,
}

/// What a target encodes.
#[derive(Clone, Debug)]
pub enum Step {
    Op(Placed),
    /// One end is a register, and `to` is that or `Stack`. It leaves the condition flags alone.
    Move {
        to: Place,
        from: Place,
        ty: Type,
    },
    /// The next label heads a hot innermost loop.
    AlignLoop,
    Label(Label),
    Jump(Label),
    /// Goes to `target` if the test gives `when`.
    Branch {
        test: Placed,
        when: bool,
        target: Label,
    },
    Return,
}

pub struct Allocation {
    /// The hot path, then the cold code.
    pub steps: Vec<Step>,
    pub label_count: usize,
    /// A multiple of the slot size, to which the frame's bottom must be aligned.
    pub frame_bytes: u32,
    /// The preserved registers that it overwrites.
    pub to_save: RegSet,
    /// By construct, where its results or its carried values are, if they are used.
    receivers: Vec<Vec<Option<Place>>>,
}

impl Allocation {
    /// Whether it reads an argument from its caller's stack.
    pub fn reads_incoming(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Move { from: Place::Incoming(_), .. }))
    }

    /// Drops each jump to the next step, and inverts each branch over a jump.
    pub fn fold_branches(&mut self) {
        let steps = &mut self.steps;
        let mut is_dropped = vec![false; steps.len()];
        for end in 0..steps.len() {
            let Step::Label(label) = steps[end] else { continue };
            match &mut steps[..end] {
                [.., Step::Branch { when, target, .. }, Step::Jump(far)] if *target == label => {
                    (*when, *target) = (!*when, *far);
                    is_dropped[end - 1] = true;
                }
                [.., Step::Jump(target), Step::Label(_)] if *target == label => {
                    is_dropped[end - 2] = true;
                }
                _ => {}
            }
        }
        let mut is_dropped = is_dropped.into_iter();
        steps.retain(|_| is_dropped.next() == Some(false));
    }
}

struct Allocator<'a> {
    state: State<'a>,
    open: Vec<control::Open>,
    /// For each open loop, its end and what the registers hold at its head.
    loops: Vec<(u32, RegisterMap)>,
    /// As in [`Allocation`], for the constructs that have begun.
    receivers: Vec<Vec<Option<Place>>>,
    /// The cold steps while hot ones are made, and the other way round.
    set_aside: Vec<Step>,
}

pub fn allocate(body: &Body, file: &RegisterFile, boundary: &Boundary) -> Allocation {
    let state = State::new(body, file, boundary);
    let (open, loops, receivers, set_aside) = Default::default();
    let mut allocator = Allocator { state, open, loops, receivers, set_aside };
    allocator.note_hints();
    for (position, inst) in (0..).zip(&body.insts) {
        allocator.state.position = position;
        allocator.step(inst);
    }
    let Allocator { mut state, set_aside: cold, receivers, .. } = allocator;
    state.steps.extend(cold);
    Allocation {
        steps: state.steps,
        label_count: 2 * receivers.len(),
        frame_bytes: state.frame_bytes,
        to_save: state.touched.intersection(boundary.preserved),
        receivers,
    }
}

impl Allocator<'_> {
    /// A value that will be copied to a loop's head, to a join or to a result asks for that register.
    fn note_hints(&mut self) {
        let state = &mut self.state;
        let insts = &state.body.insts;
        for index in 0..state.live.constructs.len() {
            let construct = &state.live.constructs[index];
            let (start, end) = (&insts[construct.start as usize], &insts[construct.end as usize]);
            for (&value, &receiver) in
                end.operands.iter().zip(start.results.iter().chain(&end.results))
            {
                state[value].coalescing_hint = Some(receiver);
            }
        }
        let returned = insts.last().map_or(&[][..], |last| &last.operands);
        for (&value, &reg) in returned.iter().zip(&state.boundary.results) {
            state[value].preferred = Some(reg);
        }
    }

    fn step(&mut self, inst: &Inst) {
        for &operand in &inst.operands {
            self.state.live.advance(operand, self.state.position);
        }
        match inst.kind {
            Kind::Entry => self.enter(inst),
            Kind::Op(operation, rules) => {
                let placed = self.place(inst, operation, rules);
                self.state.steps.push(Step::Op(placed));
                self.vacate_spent(&inst.operands);
                self.state.release_dead(&inst.operands);
                self.state.release_dead(&inst.results);
            }
            Kind::If { test: (operation, rules), second_when, second_is_cold } => {
                let test = self.place(inst, operation, rules);
                self.begin_if(inst, test, second_when, second_is_cold);
            }
            Kind::Else => self.begin_second_arm(inst),
            Kind::EndIf => self.end_if(inst),
            Kind::Loop => self.begin_loop(inst),
            Kind::While { test: (operation, rules) } => {
                let test = self.place(inst, operation, rules);
                self.leave_loop_unless(inst, test);
            }
            Kind::EndLoop => self.end_loop(inst),
            Kind::Return => self.leave(inst),
        }
    }

    fn enter(&mut self, inst: &Inst) {
        let state = &mut self.state;
        let mut to_spill = Vec::new();
        for (&argument, &place) in inst.results.iter().zip(&state.boundary.arguments) {
            match place {
                _ if !state.is_live(argument) => {}
                Place::Reg(reg)
                    if state.file.allocatable.contains(reg)
                        && state.class(argument) == Some(reg.class()) =>
                {
                    state.assign(reg, argument);
                }
                Place::Reg(_) => to_spill.push((argument, place)),
                _ => state[argument].home = Some(place),
            }
        }
        for (argument, from) in to_spill {
            let slot = state.new_slot(argument);
            state.copy(slot, from, argument);
        }
    }

    fn leave(&mut self, inst: &Inst) {
        let state = &mut self.state;
        let moves = inst.operands.iter().zip(&state.boundary.results);
        let moves = moves.map(|(&value, &reg)| Move {
            to: Place::Reg(reg),
            from: state.place(value),
            value,
        });
        state.move_together(moves.collect(), RegSet::default());
        state.steps.push(Step::Return);
    }
}
