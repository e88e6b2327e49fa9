//! Free variables: the values that each op's regions take from outside.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Function, Ir, Op, Value, deeper};
use rustc_hash::FxHashMap;

/// Constants are left out: they are made wherever they are wanted.
pub struct Captures(FxHashMap<Op, Vec<Value>>);

impl Captures {
    pub fn of(function: &Function) -> Self {
        let ir = &function.ir;
        if ir.ops(function.body()).iter().all(|&op| ir.regions(op).is_empty()) {
            return Captures(FxHashMap::default());
        }
        let mut finder = Finder {
            ir,
            depth_of: SecondaryMap::with_capacity(ir.value_count()),
            found: FxHashMap::default(),
        };
        finder.visit(function.body(), 0, &mut Vec::new());
        Captures(finder.found)
    }

    pub fn by(&self, op: Op) -> &[Value] {
        self.0.get(&op).map_or(&[], Vec::as_slice)
    }

    /// All that `op` reads: its operands, then its captures.
    pub fn inputs<'a>(&'a self, ir: &'a Ir, op: Op) -> impl Iterator<Item = Value> + use<'a> {
        let captured = if ir.regions(op).is_empty() { &[] } else { self.by(op) };
        ir.operands(op).iter().chain(captured).copied()
    }
}

struct Finder<'a> {
    ir: &'a Ir,
    /// How many regions enclose each value's definition.
    depth_of: SecondaryMap<Value, u32>,
    found: FxHashMap<Op, Vec<Value>>,
}

impl Finder<'_> {
    fn visit(&mut self, block: Block, depth: u32, captured: &mut Vec<Value>) {
        let ir = self.ir;
        for &argument in ir.arguments(block) {
            self.depth_of[argument] = depth;
        }
        for &op in ir.ops(block) {
            let mut inner = Vec::new();
            for &region in ir.regions(op) {
                deeper(|| self.visit(ir.entry_block(region), depth + 1, &mut inner));
            }
            inner.sort_unstable();
            inner.dedup();
            captured.extend(
                ir.operands(op)
                    .iter()
                    .chain(&inner)
                    .filter(|&&value| self.depth_of[value] < depth && ir.constant(value).is_none()),
            );
            if !inner.is_empty() {
                self.found.insert(op, inner);
            }
            for result in ir.results(op) {
                self.depth_of[result] = depth;
            }
        }
    }
}
