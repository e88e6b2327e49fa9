//! Register allocation, in one forward pass.
//!
//! A value takes a register when it is defined, and loses it by Belady's rule when another needs
//! room. Constants are never stored: they are read from where they came. Cold code pays for its own
//! spills, because it ends by putting back what the hot path had.

mod control;
mod liveness;
mod moves;
mod operands;
mod residents;
mod state;

use estrin_ir::Type;
use smallvec::SmallVec;

use self::moves::Move;
use self::state::{Holders, State};
use crate::machine::{Body, Class, FLAGS, Inst, Kind, Operation, Place, Reg, RegSet};

/// A target's registers, and where one function's convention puts its arguments and results.
pub struct Registers {
    /// At least five in each class that is used. The others are the encoder's own.
    pub allocatable: RegSet,
    /// Those that the caller expects to get back.
    pub preserved: RegSet,
    /// Whether SIMD masks are in [`Class::Mask`] rather than [`Class::Float`].
    pub has_mask_class: bool,
    /// By class, the type whose move copies all of a register.
    pub widest: [Type; Class::ALL.len()],
    /// The size and alignment of a spill slot.
    pub slot_bytes: u32,
    /// A `Reg` (of any class, allocatable or not) or `Incoming` for each argument.
    pub arguments: Vec<Place>,
    pub results: Vec<Reg>,
}

impl Registers {
    fn class(&self, ty: Type) -> Option<Class> {
        match ty {
            FLAGS => None,
            Type::Int(_) => Some(Class::Int),
            _ if ty.is_mask() && self.has_mask_class => Some(Class::Mask),
            _ => Some(Class::Float),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// An instruction with its registers. A tied operand is the one that is in the result's register.
#[derive(Clone, Debug)]
pub struct Placed {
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

pub struct Allocated {
    /// The hot path, then the cold code.
    pub steps: Vec<Step>,
    pub label_count: usize,
    /// A multiple of the slot size, to which the frame's bottom must be aligned.
    pub frame_bytes: u32,
    /// The preserved registers that it overwrites.
    pub to_save: RegSet,
}

impl Allocated {
    /// Whether it reads an argument from its caller's stack.
    pub fn reads_incoming(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Move { from: Place::Incoming(_), .. }))
    }
}

struct Allocator<'a> {
    state: State<'a>,
    open: Vec<control::Open>,
    /// For each open loop, its end and what the registers hold at its head.
    loops: Vec<(u32, Holders)>,
    /// How many constructs have begun.
    begun: usize,
    /// The cold steps while hot ones are made, and the other way round.
    set_aside: Vec<Step>,
}

pub fn allocate(body: &Body, registers: &Registers) -> Allocated {
    let state = State::new(body, registers);
    let (open, loops, set_aside) = Default::default();
    let mut allocator = Allocator { state, open, loops, begun: 0, set_aside };
    allocator.note_hints();
    for (position, inst) in (0..).zip(&body.insts) {
        allocator.state.position = position;
        allocator.step(inst);
    }
    let Allocator { mut state, set_aside: cold, begun, .. } = allocator;
    state.steps.extend(cold);
    straighten(&mut state.steps);
    Allocated {
        steps: state.steps,
        label_count: 2 * begun,
        frame_bytes: state.frame_bytes,
        to_save: state.touched.intersection(registers.preserved),
    }
}

impl Allocator<'_> {
    fn note_hints(&mut self) {
        let state = &mut self.state;
        let insts = &state.body.insts;
        for index in 0..state.live.constructs.len() {
            let construct = &state.live.constructs[index];
            let (start, end) = (&insts[construct.start as usize], &insts[construct.end as usize]);
            for (&value, &heir) in end.operands.iter().zip(start.results.iter().chain(&end.results))
            {
                state[value].heir = Some(heir);
            }
        }
        let returned = insts.last().map_or(&[][..], |last| &last.operands);
        for (&value, &reg) in returned.iter().zip(&state.registers.results) {
            state[value].wanted = Some(reg);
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
        let mut strays = Vec::new();
        for (&argument, &place) in inst.results.iter().zip(&state.registers.arguments) {
            match place {
                _ if !state.is_live(argument) => {}
                Place::Reg(reg)
                    if state.registers.allocatable.contains(reg)
                        && state.class(argument) == Some(reg.class()) =>
                {
                    state.assign(reg, argument);
                }
                Place::Reg(_) => strays.push((argument, place)),
                _ => state[argument].home = Some(place),
            }
        }
        for (argument, from) in strays {
            let slot = state.new_slot(argument);
            state.copy(slot, from, argument);
        }
    }

    fn leave(&mut self, inst: &Inst) {
        let state = &mut self.state;
        let moves = inst.operands.iter().zip(&state.registers.results);
        let moves = moves.map(|(&value, &reg)| Move {
            to: Place::Reg(reg),
            from: state.place(value),
            value,
        });
        state.move_together(moves.collect(), RegSet::default());
        state.steps.push(Step::Return);
    }
}

/// Drops jumps to the next step, and branches over a jump.
fn straighten(steps: &mut Vec<Step>) {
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
