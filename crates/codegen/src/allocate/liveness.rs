//! Liveness and next-use distances, from one scan of the instructions.
//!
//! A position is an index into the body's instructions. Control flow is structured, so no dataflow
//! iteration is needed: a value is live from its definition to its last use in the order of the list.
//! Loops are the exception. A value that a loop reads from outside is needed again on the next trip,
//! so the loop's end counts as one more use of it:
//!
//! ```text
//! 0  r0 = ...
//! 1  r2 = loop r1
//! 2    r3 = FMUL r2 r0           the uses of r0 are at 2 and at 4
//! 3  while ...
//! 4  end loop, yielding r3
//! ```
//!
//! Each use also records the next one that is not in cold code, by which the hot path evicts.

use cranelift_entity::EntityRef;

use crate::machine::{Body, Kind, VReg};

/// Farther than any position.
pub const NEVER: u32 = u32::MAX;

/// The positions of `If`, `Else` and `EndIf`, or of `Loop`, `While` and `EndLoop`.
#[derive(Clone, Debug, Default)]
pub struct Construct {
    pub start: u32,
    pub middle: u32,
    pub end: u32,
    /// How many loops deep its contents nest.
    pub height: u32,
    /// The values from outside that a loop uses, unless an enclosing loop already keeps them alive.
    pub kept_alive: Vec<VReg>,
}

#[derive(Clone, Copy, Default)]
struct Use {
    position: u32,
    /// The position of this use or a later one, the first that is not in cold code.
    hot_position: u32,
}

#[derive(Clone, Copy, Default)]
struct Life {
    defined: u32,
    /// Its uses that are not yet behind the allocator.
    next: u32,
    end: u32,
    /// One more than the index of the loop in which it is defined, or 0.
    owner: u32,
    /// One more than the index of the last loop that listed it in `kept_alive`, or 0.
    keeper: u32,
}

pub struct Liveness {
    /// In the order in which they start.
    pub constructs: Vec<Construct>,
    lives: Vec<Life>,
    /// Grouped by value, and in order within each group.
    uses: Vec<Use>,
}

impl Liveness {
    pub fn new(body: &Body) -> Liveness {
        let lives = vec![Life::default(); body.vregs.len()];
        let mut liveness = Liveness { constructs: Vec::new(), lives, uses: Vec::new() };
        let uses = liveness.scan(body);
        liveness.group(&uses);
        liveness
    }

    /// Lists each use with its position and whether it is cold. The end of a loop counts as a use
    /// of what the next round will need again.
    fn scan(&mut self, body: &Body) -> Vec<(VReg, u32, bool)> {
        let mut uses = Vec::with_capacity(3 * body.insts.len());
        let (mut open, mut loops) = (Vec::new(), Vec::<usize>::new());
        let mut cold_depth = 0;
        for (position, inst) in (0..).zip(&body.insts) {
            for &operand in &inst.operands {
                uses.push((operand, position, cold_depth > 0));
                let life = &mut self.lives[operand.index()];
                let outer = loops.partition_point(|&at| self.constructs[at].start <= life.defined);
                if let Some(&keeper) = loops.get(outer)
                    && life.keeper != keeper as u32 + 1
                {
                    life.keeper = keeper as u32 + 1;
                    self.constructs[keeper].kept_alive.push(operand);
                }
            }
            match inst.kind {
                Kind::If { .. } | Kind::Loop => {
                    let cold = matches!(inst.kind, Kind::If { second_is_cold: true, .. });
                    open.push((self.constructs.len(), u32::from(cold)));
                    loops.extend(matches!(inst.kind, Kind::Loop).then_some(self.constructs.len()));
                    self.constructs.push(Construct { start: position, ..Construct::default() });
                }
                Kind::Else | Kind::While { .. } => {
                    let &(index, cold) = open.last().expect("markers nest");
                    self.constructs[index].middle = position;
                    cold_depth += cold;
                }
                Kind::EndIf | Kind::EndLoop => {
                    let (index, cold) = open.pop().expect("markers nest");
                    cold_depth -= cold;
                    let is_loop = loops.pop_if(|last| *last == index).is_some();
                    let construct = &mut self.constructs[index];
                    construct.end = position;
                    uses.extend(construct.kept_alive.iter().map(|&kept| (kept, position, false)));
                    let height = construct.height + u32::from(is_loop);
                    if let Some(&(parent, _)) = open.last() {
                        self.constructs[parent].height = self.constructs[parent].height.max(height);
                    }
                }
                Kind::Entry | Kind::Op(..) | Kind::Return => {}
            }
            for result in &inst.results {
                let life = &mut self.lives[result.index()];
                life.defined = position;
                life.owner = loops.last().map_or(0, |&index| index as u32 + 1);
            }
        }
        uses
    }

    fn group(&mut self, uses: &[(VReg, u32, bool)]) {
        uses.iter().for_each(|(value, ..)| self.lives[value.index()].end += 1);
        let mut total = 0;
        for life in &mut self.lives {
            total += life.end;
            (life.next, life.end) = (total, total);
        }
        self.uses = vec![Use::default(); uses.len()];
        for &(value, position, cold) in uses.iter().rev() {
            let life = &mut self.lives[value.index()];
            let hot_position = match cold {
                false => position,
                true if life.next == life.end => NEVER,
                true => self.uses[life.next as usize].hot_position,
            };
            life.next -= 1;
            self.uses[life.next as usize] = Use { position, hot_position };
        }
    }

    pub fn defined_at(&self, value: VReg) -> u32 {
        self.lives[value.index()].defined
    }

    /// Forgets the uses of `value` before `position`, which makes later questions quick.
    pub fn advance(&mut self, value: VReg, position: u32) {
        let life = &mut self.lives[value.index()];
        while life.next < life.end && self.uses[life.next as usize].position < position {
            life.next += 1;
        }
    }

    #[inline]
    fn use_after(&self, value: VReg, position: u32) -> Option<&Use> {
        let life = &self.lives[value.index()];
        match &self.uses[life.next as usize..life.end as usize] {
            [first, ..] if first.position > position => Some(first),
            [_, second, ..] if second.position > position => Some(second),
            rest => rest.get(rest.partition_point(|next| next.position <= position)),
        }
    }

    pub fn next_use(&self, value: VReg, position: u32) -> u32 {
        self.use_after(value, position).map_or(NEVER, |next| next.position)
    }

    pub fn next_hot_use(&self, value: VReg, position: u32) -> u32 {
        self.use_after(value, position).map_or(NEVER, |next| next.hot_position)
    }

    /// Whether the hot path will use it again.
    pub fn is_hot_after(&self, value: VReg, position: u32) -> bool {
        self.next_hot_use(value, position) != NEVER && self.is_live_after(value, position)
    }

    pub fn is_live_after(&self, value: VReg, position: u32) -> bool {
        let next = self.next_use(value, position);
        let Some(owner) = self.lives[value.index()].owner.checked_sub(1) else {
            return next != NEVER;
        };
        // Past its loop's exit, a value is defined anew before any use after the loop.
        let Construct { middle, end, .. } = self.constructs[owner as usize];
        next != NEVER && !((middle..end).contains(&position) && next > end)
    }
}
