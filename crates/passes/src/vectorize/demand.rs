//! Demanded lanes: a backward analysis that finds the lanes in which each value matters.
//!
//! In `where(x > 0, log(x), 0)`, `log(x)` matters only where `x > 0`. `if_convert` uses this so
//! that a lane whose value is discarded neither takes cold code nor keeps a loop running.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use estrin_ir::{Block, Function, Ir, Op, Opcode, Value, deeper};
use rustc_hash::FxHashMap;

use super::captures::Captures;

/// Conditions nested deeper than this are ignored, which keeps the analysis linear.
const MAX_DEPTH: u32 = 8;

/// A set of lanes, within those that run the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneSet(u32);
entity_impl!(LaneSet);

/// The lanes of `outer` in which `condition` is `truth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Narrowing {
    pub outer: Option<LaneSet>,
    pub condition: Value,
    pub truth: bool,
    depth: u32,
}

/// No set means all the lanes that run the block. The conditions of a value's set never depend on
/// that value, because a condition matters wherever its select does.
#[derive(Default)]
pub struct Demand {
    sets: PrimaryMap<LaneSet, Narrowing>,
    interned: FxHashMap<Narrowing, LaneSet>,
    /// For the ops that have regions.
    of_op: FxHashMap<Op, LaneSet>,
}

impl Demand {
    pub fn of(function: &Function, captures: &Captures) -> Self {
        let ir = &function.ir;
        let of_value = SecondaryMap::with_capacity(ir.value_count());
        let mut finder = Finder { ir, captures, demand: Demand::default(), of_value };
        finder.visit(function.body());
        finder.demand
    }

    pub fn lanes(&self, op: Op) -> Option<LaneSet> {
        self.of_op.get(&op).copied()
    }

    pub fn narrowing(&self, set: LaneSet) -> Narrowing {
        self.sets[set]
    }

    fn depth(&self, set: Option<LaneSet>) -> u32 {
        set.map_or(0, |set| self.sets[set].depth)
    }

    fn narrow(&mut self, outer: Option<LaneSet>, condition: Value, truth: bool) -> Option<LaneSet> {
        let narrowing = Narrowing { outer, condition, truth, depth: self.depth(outer) + 1 };
        if narrowing.depth > MAX_DEPTH {
            return outer;
        }
        Some(*self.interned.entry(narrowing).or_insert_with(|| self.sets.push(narrowing)))
    }

    /// The innermost set that holds both.
    fn union(&self, mut a: Option<LaneSet>, mut b: Option<LaneSet>) -> Option<LaneSet> {
        while a != b {
            let inner = if self.depth(a) > self.depth(b) { &mut a } else { &mut b };
            *inner = self.sets[(*inner)?].outer;
        }
        a
    }
}

#[derive(Clone, Copy, Default)]
enum Wanted {
    #[default]
    Nowhere,
    Within(Option<LaneSet>),
}

struct Finder<'a> {
    ir: &'a Ir,
    captures: &'a Captures,
    demand: Demand,
    of_value: SecondaryMap<Value, Wanted>,
}

impl Finder<'_> {
    /// Inner blocks come last, when the values that they capture have been dealt with.
    fn visit(&mut self, block: Block) {
        let ir = self.ir;
        ir.ops(block).iter().rev().for_each(|&op| self.visit_op(op));
        for &region in ir.ops(block).iter().flat_map(|&op| ir.regions(op)) {
            deeper(|| self.visit(ir.entry_block(region)));
        }
    }

    fn visit_op(&mut self, op: Op) {
        let ir = self.ir;
        let uses = ir.results(op).filter_map(|result| match self.of_value[result] {
            Wanted::Nowhere => None,
            Wanted::Within(set) => Some(set),
        });
        let set = uses.reduce(|a, b| self.demand.union(a, b)).flatten();
        if let (Opcode::Select, &[condition, chosen, other]) = (ir[op].opcode, ir.operands(op)) {
            self.want(condition, set);
            for (arm, truth) in [(chosen, true), (other, false)] {
                let narrowed = self.demand.narrow(set, condition, truth);
                self.want(arm, narrowed);
            }
            return;
        }
        self.captures.inputs(ir, op).for_each(|input| self.want(input, set));
        if let (Some(set), [_, ..]) = (set, ir.regions(op)) {
            self.demand.of_op.insert(op, set);
        }
    }

    fn want(&mut self, value: Value, set: Option<LaneSet>) {
        self.of_value[value] = Wanted::Within(match self.of_value[value] {
            Wanted::Nowhere => set,
            Wanted::Within(earlier) => self.demand.union(earlier, set),
        });
    }
}
