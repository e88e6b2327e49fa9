//! The lanes in which a value matters: `log(x)` in `where(x > 0, log(x), 0)` only where `x > 0`.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use estrin_ir::{Block, Function, Ir, Op, Opcode, Value, deeper};
use rustc_hash::FxHashMap;

use super::captures::Captures;

/// Conditions nested deeper than this are ignored, which keeps the analysis linear.
const MAX_DEPTH: u32 = 8;

/// A set of lanes, within those that run the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard(u32);
entity_impl!(Guard);

/// The lanes of `outer` in which `condition` is `truth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Narrowing {
    pub outer: Option<Guard>,
    pub condition: Value,
    pub truth: bool,
    depth: u32,
}

/// No guard means all the lanes that run the block. A guard's conditions never depend on the
/// values that it guards, because a condition matters wherever its select does.
#[derive(Default)]
pub struct Demand {
    guards: PrimaryMap<Guard, Narrowing>,
    interned: FxHashMap<Narrowing, Guard>,
    /// For the ops that have regions.
    of_op: FxHashMap<Op, Guard>,
}

impl Demand {
    pub fn of(function: &Function, captures: &Captures) -> Self {
        let ir = &function.ir;
        let of_value = SecondaryMap::with_capacity(ir.value_count());
        let mut finder = Finder { ir, captures, demand: Demand::default(), of_value };
        finder.visit(function.body());
        finder.demand
    }

    pub fn guard(&self, op: Op) -> Option<Guard> {
        self.of_op.get(&op).copied()
    }

    pub fn narrowing(&self, guard: Guard) -> Narrowing {
        self.guards[guard]
    }

    fn depth(&self, guard: Option<Guard>) -> u32 {
        guard.map_or(0, |guard| self.guards[guard].depth)
    }

    fn narrow(&mut self, outer: Option<Guard>, condition: Value, truth: bool) -> Option<Guard> {
        let narrowing = Narrowing { outer, condition, truth, depth: self.depth(outer) + 1 };
        if narrowing.depth > MAX_DEPTH {
            return outer;
        }
        Some(*self.interned.entry(narrowing).or_insert_with(|| self.guards.push(narrowing)))
    }

    /// The innermost guard that holds both.
    fn union(&self, mut a: Option<Guard>, mut b: Option<Guard>) -> Option<Guard> {
        while a != b {
            let inner = if self.depth(a) > self.depth(b) { &mut a } else { &mut b };
            *inner = self.guards[(*inner)?].outer;
        }
        a
    }
}

#[derive(Clone, Copy, Default)]
enum Wanted {
    #[default]
    Nowhere,
    Within(Option<Guard>),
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
            deeper(|| self.visit(ir.entry(region)));
        }
    }

    fn visit_op(&mut self, op: Op) {
        let ir = self.ir;
        let uses = ir.results(op).filter_map(|result| match self.of_value[result] {
            Wanted::Nowhere => None,
            Wanted::Within(guard) => Some(guard),
        });
        let guard = uses.reduce(|a, b| self.demand.union(a, b)).flatten();
        if let (Opcode::Select, &[condition, chosen, other]) = (ir[op].opcode, ir.operands(op)) {
            self.want(condition, guard);
            for (arm, truth) in [(chosen, true), (other, false)] {
                let narrowed = self.demand.narrow(guard, condition, truth);
                self.want(arm, narrowed);
            }
            return;
        }
        self.captures.inputs(ir, op).for_each(|input| self.want(input, guard));
        if let (Some(guard), [_, ..]) = (guard, ir.regions(op)) {
            self.demand.of_op.insert(op, guard);
        }
    }

    fn want(&mut self, value: Value, guard: Option<Guard>) {
        self.of_value[value] = Wanted::Within(match self.of_value[value] {
            Wanted::Nowhere => guard,
            Wanted::Within(earlier) => self.demand.union(earlier, guard),
        });
    }
}
