//! Allocated steps to instructions, with branch relaxation. It goes over them until no label moves, each time with the
//! positions from the time before, and with the far form of any branch that did not reach.

use estrin_ir::{Scalar, Type};
use rustc_hash::FxHashSet;

use super::Risc;
use super::frame::Frame;
use super::row::{Role, Row};
use crate::allocate::{Allocation, Label, Placed, Step};
use crate::machine::{Class, FLAGS, MachineOp, Operation, Place, Reg, register_value};
use crate::pool::{ALIGNMENT, Pool};
use crate::unwind::{Change, Unwind};

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub operation: Operation,
    pub registers: [u8; 4],
}

impl Word {
    pub fn row<I: Risc>(&self) -> &'static Row {
        &I::ROWS[usize::from(self.operation.op.0)]
    }

    pub fn bits<I: Risc>(&self) -> u32 {
        let (row, Operation { ty, imm, .. }) = (self.row::<I>(), self.operation);
        let Some(immediate) = (row.format.immediate)(imm, ty.bits() == 64) else {
            panic!("{imm} does not fit {}", row.name)
        };
        let registers = row.format.fields.iter().zip(self.registers);
        let fixed = row.bits[usize::from(ty.bits() == 64)] | immediate;
        registers.fold(fixed, |bits, (field, number)| bits | (field * u32::from(number)))
    }
}

/// What one pass finds out for the next.
#[derive(Clone, Default, PartialEq)]
struct Layout {
    labels: Vec<i64>,
    pool_start: i64,
    uses_pool: bool,
    /// The branches, by their step and their word in it, that need their far form.
    far: FxHashSet<(usize, MachineOp)>,
}

pub struct Assembler<I> {
    pub isa: I,
    pub words: Vec<Word>,
    pub pool: Pool,
    pub unwind: Unwind,
    pub(super) frame: Frame,
    earlier: Layout,
    found: Layout,
    step: usize,
    /// The near branches of this pass: their step, their word and their target.
    near: Vec<(usize, usize, Label)>,
    /// An instruction that is held back for the next delay slot.
    delayed: Option<Word>,
}

impl<I: Risc> Assembler<I> {
    pub(super) fn run(isa: I, allocation: &Allocation, frame: Frame, pool: Pool) -> Self {
        let found = Layout { labels: vec![0; allocation.label_count], ..Layout::default() };
        let earlier = found.clone();
        let (words, unwind, near, delayed) = Default::default();
        let mut out =
            Assembler { isa, words, pool, unwind, frame, earlier, found, step: 0, near, delayed };
        loop {
            out.pass(&allocation.steps);
            if out.found == out.earlier {
                return out;
            }
            out.earlier = out.found.clone();
        }
    }

    fn pass(&mut self, steps: &[Step]) {
        self.words.clear();
        self.unwind = Unwind::default();
        self.prologue();
        if self.earlier.uses_pool {
            I::find_pool(self);
        }
        for (index, step) in steps.iter().enumerate() {
            self.step = index;
            let start = self.words.len();
            match *step {
                Step::Op(ref placed) => I::operation(self, placed),
                Step::Move { to, from, ty } => self.copy(to, from, ty),
                Step::AlignLoop => {}
                Step::Label(label) => self.found.labels[label.0 as usize] = self.here(),
                Step::Jump(target) => I::jump(self, target),
                Step::Branch { ref test, when, target } => self.branch(test, when, target),
                Step::Return => self.epilogue(),
            }
            let is_one_word = self.words.len() == start + 1;
            if I::DELAY_SLOT.is_some() && is_one_word && can_follow::<I>(step, steps.get(index + 1))
            {
                self.delayed = self.words.pop();
            }
        }
        self.found.pool_start = (self.here() as usize).next_multiple_of(ALIGNMENT) as i64;
        for (step, index, target) in std::mem::take(&mut self.near) {
            let distance = self.found.labels[target.0 as usize] - 4 * index as i64;
            let word = self.words[index];
            if !word.row::<I>().fits(distance, word.operation.ty) {
                self.found.far.insert((step, word.operation.op));
            }
        }
    }

    fn here(&self) -> i64 {
        4 * self.words.len() as i64
    }

    /// Says what the last instruction did to the frame.
    pub fn record(&mut self, change: Change) {
        self.unwind.record(4 * self.words.len(), change);
    }

    /// From the next instruction.
    pub fn distance_to(&self, label: Label) -> i64 {
        self.earlier.labels[label.0 as usize] - self.here()
    }

    pub fn distance_to_pool(&self) -> i64 {
        self.earlier.pool_start - self.here()
    }

    /// The register that holds the address of the pool.
    pub fn pool_register(&mut self) -> u8 {
        self.found.uses_pool = true;
        I::RESERVED.pool
    }

    pub fn put(&mut self, op: MachineOp, ty: Type, imm: i64, registers: &[u8]) {
        let registers = std::array::from_fn(|index| registers.get(index).copied().unwrap_or(0));
        self.words.push(Word { operation: Operation { op, ty, imm }, registers });
    }

    /// Puts a branch to `target`, unless an earlier pass found that it does not reach.
    pub fn put_near(&mut self, op: MachineOp, ty: Type, target: Label, registers: &[u8]) -> bool {
        let reaches = !self.earlier.far.contains(&(self.step, op));
        if reaches {
            self.near.push((self.step, self.words.len(), target));
            self.put(op, ty, self.distance_to(target), registers);
        }
        reaches
    }

    /// Comes after each branch and jump.
    pub fn delay_slot(&mut self) {
        match (self.delayed.take(), I::DELAY_SLOT) {
            (Some(word), _) => self.words.push(word),
            (None, Some(no_op)) => self.put(no_op, Type::I32, 0, &[]),
            (None, None) => {}
        }
    }

    /// The one instruction of a row.
    pub fn placed(&mut self, placed: &Placed) {
        let Operation { op, ty, imm } = placed.operation;
        let role = I::ROWS[usize::from(op.0)].role;
        let operands = placed.operands.iter().skip(usize::from(role == Role::Update));
        let registers = placed.result.into_iter().chain(operands.map(|place| place.reg()));
        let registers: smallvec::SmallVec<[u8; 4]> = registers.map(Reg::number).collect();
        match role {
            Role::Access => self.access((op, ty), registers[0], registers[1], imm as i32),
            _ => self.put(op, ty, imm, &registers),
        }
    }

    pub(super) fn access(&mut self, (op, ty): (MachineOp, Type), data: u8, base: u8, offset: i32) {
        if I::ROWS[usize::from(op.0)].fits(offset.into(), ty) {
            return self.put(op, ty, offset.into(), &[data, base]);
        }
        I::offset(self, I::RESERVED.scratch, base, offset);
        self.put(op, ty, 0, &[data, I::RESERVED.scratch]);
    }

    fn branch(&mut self, test: &Placed, when: bool, target: Label) {
        let Operation { op, ty, .. } = test.operation;
        let Role::Branch(opposite) = I::ROWS[usize::from(op.0)].role else {
            unreachable!("a test is a branch row")
        };
        let (taken, not_taken) = if when { (op, opposite) } else { (opposite, op) };
        let registers: Vec<_> = test.operands.iter().map(|place| place.reg().number()).collect();
        if self.put_near(taken, ty, target, &registers) {
            return self.delay_slot();
        }
        let skip = self.words.len();
        self.put(not_taken, ty, 0, &registers);
        self.delay_slot();
        I::jump(self, target);
        self.words[skip].operation.imm = self.here() - 4 * skip as i64;
    }

    fn copy(&mut self, to: Place, from: Place, ty: Type) {
        let stack = I::RESERVED.stack;
        let to = match to {
            Place::Stack(slot) => {
                let [_, store] = self.isa.accesses(from.reg().class(), ty);
                return self.access(store, from.reg().number(), stack, slot as i32);
            }
            register => register.reg(),
        };
        let [load, _] = self.isa.accesses(to.class(), ty);
        let (base, offset) = match from {
            Place::Reg(from) => return I::copy(self, to.class(), to.number(), from.number(), ty),
            Place::Constant(constant) => match i32::try_from(register_value(constant)) {
                Ok(value) if to.class() == Class::Int => {
                    return I::integer(self, to.number(), value);
                }
                _ => (self.pool_register(), self.intern(constant)),
            },
            Place::Stack(offset) | Place::StackAddress(offset) => (stack, offset as i32),
            Place::Incoming(offset) => (stack, self.frame.bytes() + offset),
            Place::Indirect(base, offset) => (base.number(), offset),
            Place::Pool(offset) | Place::PoolAddress(offset) => {
                (self.pool_register(), offset as i32)
            }
        };
        match from.is_address() {
            true => I::offset(self, to.number(), base, offset),
            false => self.access(load, to.number(), base, offset),
        }
    }

    fn intern(&mut self, constant: Scalar) -> i32 {
        let ty = constant.ty;
        let lanes = if ty.is_simd() { self.isa.features(true).vector_bits / ty.bits() } else { 1 };
        self.pool.splat(constant, lanes) as i32
    }
}

/// Whether `next` is a jump or a branch that goes the same way if `step` runs after it.
fn can_follow<I: Risc>(step: &Step, next: Option<&Step>) -> bool {
    let written = match step {
        Step::Op(Placed { operation: Operation { op, ty, .. }, result, .. })
            if I::ROWS[usize::from(op.0)].constraints(*ty).result != Some(FLAGS) =>
        {
            result.map(Place::Reg)
        }
        Step::Move { to, .. } => Some(*to),
        _ => return false,
    };
    match next {
        Some(Step::Branch { test, .. }) => written.is_none_or(|at| !test.operands.contains(&at)),
        _ => matches!(next, Some(Step::Jump(_))),
    }
}
