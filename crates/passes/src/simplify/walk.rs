//! Dominator-based value numbering, with peephole rewriting, loop-invariant code motion and dead code
//! elimination, all in one forward walk.
//!
//! Blocks are visited in dominator order. Each op is dropped if it is unused, rewritten if a rule fits,
//! merged with an equal op that dominates it, or else kept, in the outermost loop level that its
//! operands allow. Whatever a rule makes is visited next, so the rules run to a fixed point.
//!
//! ```text
//! For i {                           v0 = Const 1.0
//!   v1 = Const 1.0                  v2 = AddF a, v0      hoisted
//!   v2 = AddF a, v1           =>    For i {
//!   v3 = AddF v1, a                   v5 = MulF x, v2    v3 merged with v2, and v4 rewritten to it
//!   v4 = MulF v3, v1                }
//!   v5 = MulF x, v4
//! }
//! ```
//!
//! Invariants:
//!
//! - When an op is visited, its operands are final and their ranges are known. The exception is a graph
//!   region, which may use a value before defining it; such an op is kept as it is.
//! - `open` holds exactly the blocks that dominate the present op. So an earlier op may stand for a
//!   later one if, and only if, its block is open.
//! - Use counts are true at each visit, because replacing an op releases all that only it used. Rules
//!   that ask for a single use depend on this.
//! - Nothing is hoisted out of cold code or of a region that we do not know, and no division that may
//!   trap is hoisted at all.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use estrin_ir::{
    Attr, Block, Builder, Flags, Ir, Op, Opcode, Region, Traits, Value, Values, deeper, remove_dead,
};
use rustc_hash::{FxHashMap, FxHasher};

use super::context::{Context, RuleSet};
use super::ranges::Ranges;

/// What a walk does besides removing dead code.
#[derive(Clone, Copy, Default)]
pub struct Plan<'a> {
    pub rules: &'a [RuleSet],
    /// Equal constants merge, and go to the top of their function.
    pub gathers_constants: bool,
    pub merges_equal_ops: bool,
    pub hoists_invariants: bool,
}

impl<'a> Plan<'a> {
    pub fn for_kernel(rules: &'a [RuleSet]) -> Self {
        Plan { rules, gathers_constants: true, merges_equal_ops: true, hoists_invariants: true }
    }

    /// Tells whether any op was rewritten or removed. The region uses no value from outside.
    pub fn run(self, ir: &mut Ir, region: Region) -> bool {
        let mut walk = Walk {
            plan: self,
            homes: SecondaryMap::with_capacity(ir.value_count()),
            depths: SecondaryMap::new(),
            open: Vec::new(),
            loops: Vec::new(),
            floor: 0,
            top: 0,
            constants: Vec::new(),
            known: FxHashMap::default(),
            ranges: Ranges::default(),
            changed: false,
            out_of_order: false,
            ir,
        };
        walk.isolated_region(region);
        let Walk { changed, out_of_order, .. } = walk;
        if out_of_order {
            ir.resolve_all_operands(region);
        }
        remove_dead(ir, region) | changed
    }
}

struct Walk<'a> {
    ir: &'a mut Ir,
    plan: Plan<'a>,
    /// The block of each live value that has been met.
    homes: SecondaryMap<Value, PackedOption<Block>>,
    /// The blocks that dominate the present op, outermost first, and the position of each there.
    open: Vec<Block>,
    depths: SecondaryMap<Block, Option<u32>>,
    /// The depths of the loop bodies around the present op.
    loops: Vec<u32>,
    /// No op is hoisted above this depth, where cold code begins.
    floor: u32,
    /// The depth of the entry of the nearest isolated region, and the constants that go there.
    top: u32,
    constants: Vec<Op>,
    /// The last op with each hash.
    known: FxHashMap<u64, Op>,
    ranges: Ranges,
    changed: bool,
    /// Some op may use a value that was replaced after it was met, or it was never met.
    out_of_order: bool,
}

/// Regions and blocks.
impl Walk<'_> {
    fn isolated_region(&mut self, region: Region) {
        let Some(&entry) = self.ir.blocks(region).first() else { return };
        let top = std::mem::replace(&mut self.top, self.open.len() as u32);
        let first = self.constants.len();
        self.region(region);
        self.ir.ops_mut(entry).splice(..0, self.constants.drain(first..));
        self.top = top;
    }

    fn region(&mut self, region: Region) {
        let outside = self.open.len();
        if let [block] = *self.ir.blocks(region) {
            self.block(block);
        } else {
            self.out_of_order = true;
            for (block, depth) in self.ir.dominator_order(region) {
                self.close_blocks(outside + depth);
                self.block(block);
            }
        }
        self.close_blocks(outside);
    }

    /// Leaves the block open, for those that it dominates.
    fn block(&mut self, block: Block) {
        self.depths[block] = Some(self.open.len() as u32);
        self.open.push(block);
        for &argument in self.ir.arguments(block) {
            self.homes[argument] = block.into();
        }
        let mut pending: Vec<Op> = self.ir.ops_mut(block).drain(..).rev().collect();
        self.known.reserve(if self.plan.merges_equal_ops { pending.len() } else { 0 });
        while let Some(op) = pending.pop() {
            self.visit(op, block, &mut pending);
        }
    }

    fn close_blocks(&mut self, depth: usize) {
        self.open.drain(depth..).for_each(|block| self.depths[block] = None);
    }

    fn regions_of(&mut self, op: Op) {
        let (opcode, depth) = (self.ir[op].opcode, self.open.len() as u32);
        let (loops, floor) = (self.loops.len(), self.floor);
        match opcode {
            Opcode::For | Opcode::While => self.loops.push(depth),
            Opcode::If => {}
            _ => self.floor = depth,
        }
        for index in 0..self.ir.regions(op).len() {
            let region = self.ir.regions(op)[index];
            // Another dialect's op may be isolated, for all we know.
            let isolated = opcode.is(Traits::ISOLATED) || opcode == Opcode::Unknown;
            deeper(|| if isolated { self.isolated_region(region) } else { self.region(region) });
        }
        self.loops.truncate(loops);
        self.floor = floor;
    }

    /// `None` unless the value is live, has been met and dominates the present op.
    fn depth(&self, value: Value) -> Option<u32> {
        self.depths[self.homes[value].expand()?]
    }
}

/// Ops.
impl Walk<'_> {
    fn visit(&mut self, op: Op, block: Block, pending: &mut Vec<Op>) {
        self.ir.resolve_operands(op);
        let mut depths = self.ir.operands(op).iter().map(|&operand| self.depth(operand));
        let Some(depth) = depths.try_fold(0, |deepest, depth| depth.map(|d| d.max(deepest))) else {
            // A graph region may use a value before defining it, even in a cycle.
            self.out_of_order = true;
            self.regions_of(op);
            return self.ir.ops_mut(block).push(op);
        };
        if is_dead(self.ir, op) {
            return self.replace(op, &[]);
        }
        let done = self.ir.ops(block).len();
        let builder = Builder::replacing(self.ir, block, op);
        if let Some(values) = Context::new(builder, &self.ranges, op).apply(self.plan.rules) {
            pending.extend(self.ir.ops_mut(block).drain(done..).rev());
            return self.replace(op, &values);
        }
        if is_movable(self.ir, op) {
            self.place(op, block, depth);
        } else {
            self.regions_of(op);
            self.ir.ops_mut(block).push(op);
            self.settle(op, block);
        }
    }

    /// Merges a movable op with an equal one, or finds it a block.
    fn place(&mut self, op: Op, block: Block, operand_depth: u32) {
        let gathered = self.plan.gathers_constants && is_constant(self.ir[op].opcode);
        if gathered || self.plan.merges_equal_ops {
            let hash = hash(self.ir, op, self.open[self.top as usize]);
            if let Some(&earlier) = self.known.get(&hash)
                && self.depth(self.ir.result(earlier)).is_some_and(|depth| depth >= self.top)
                && are_equal(self.ir, op, earlier)
            {
                return self.replace(op, &self.ir.results(earlier).collect::<Values>());
            }
            self.known.insert(hash, op);
        }
        if gathered {
            self.constants.push(op);
            return self.settle(op, self.open[self.top as usize]);
        }
        let home = self.outside_loops(op, operand_depth).unwrap_or(block);
        self.ir.ops_mut(home).push(op);
        self.settle(op, home);
    }

    /// The block that holds the outermost loop in which the op is invariant.
    fn outside_loops(&self, op: Op, operand_depth: u32) -> Option<Block> {
        use Opcode::{DivSI, DivUI, RemSI, RemUI};
        let may_trap = self.ir[op].flags.contains(Flags::IN_RANGE)
            && matches!(self.ir[op].opcode, DivSI | DivUI | RemSI | RemUI);
        let limit = operand_depth.max(self.floor);
        let body = self.loops.get(self.loops.partition_point(|&body| body <= limit))?;
        (self.plan.hoists_invariants && !may_trap).then(|| self.open[*body as usize - 1])
    }

    fn settle(&mut self, op: Op, home: Block) {
        for result in self.ir.results(op) {
            self.homes[result] = home.into();
        }
        self.ranges.learn(self.ir, op);
    }

    /// Erases `op` and the ops that only it used, so that rules see true use counts. Those stay in
    /// their blocks, without operands, until the walk is over.
    fn replace(&mut self, op: Op, values: &[Value]) {
        for (old, &new) in self.ir.results(op).zip(values) {
            self.ir.replace(old, new);
        }
        let mut released = Values::from_slice(self.ir.operands(op));
        self.ir.erase(op);
        self.changed = true;
        while let Some(value) = released.pop() {
            if let Some(op) = self.ir.defining_op(value)
                && !self.ir.operands(op).is_empty()
                && is_dead(self.ir, op)
            {
                released.extend_from_slice(self.ir.operands(op));
                self.ir.set_operands(op, &[]);
                self.ir.results(op).for_each(|result| self.homes[result] = None.into());
            }
        }
    }
}

pub fn is_constant(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Const | Opcode::ComplexConst | Opcode::Poison)
}

pub fn is_movable(ir: &Ir, op: Op) -> bool {
    ir[op].opcode.is(Traits::PURE) && ir.results(op).len() > 0 && ir.regions(op).is_empty()
}

fn is_dead(ir: &Ir, op: Op) -> bool {
    ir.results(op).all(|result| ir.use_count(result) == 0) && is_movable(ir, op)
}

/// The same for both orders of operands that commute.
fn hash(ir: &Ir, op: Op, top: Block) -> u64 {
    let mut hasher = FxHasher::default();
    let data = &ir[op];
    (data.opcode, data.flags, data.imm, ir.ty(ir.result(op)), top).hash(&mut hasher);
    match ir.operands(op) {
        [a, b, rest @ ..] if data.opcode.is(Traits::COMMUTES) => {
            (a.min(b), a.max(b), rest).hash(&mut hasher)
        }
        operands => operands.hash(&mut hasher),
    }
    if let attributes @ ([Some(_), _] | [_, Some(_)]) = attributes(ir, op) {
        attributes.hash(&mut hasher);
    }
    hasher.finish()
}

fn attributes(ir: &Ir, op: Op) -> [Option<Attr>; 2] {
    ir[op].details.as_ref().map_or([None; 2], |details| [details.properties, details.attributes])
}

fn are_equal(ir: &Ir, first: Op, second: Op) -> bool {
    let head = |op| (ir[op].opcode, ir[op].flags, ir[op].imm, attributes(ir, op));
    let types = |op| ir.results(op).map(|result| ir.ty(result));
    let same_operands = match (ir.operands(first), ir.operands(second)) {
        (ours, theirs) if ours == theirs => true,
        ([a, b, ours @ ..], [c, d, theirs @ ..]) => {
            ir[first].opcode.is(Traits::COMMUTES) && (a, b, ours) == (d, c, theirs)
        }
        _ => false,
    };
    same_operands && head(first) == head(second) && types(first).eq(types(second))
}
