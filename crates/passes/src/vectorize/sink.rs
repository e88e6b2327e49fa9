//! Reverse if-conversion, for scalar code: the work that only one operand of a select needs sinks
//! into a branch, and is skipped when the select would discard it.
//!
//! It needs a function whose ops have no effects, and changes no result.
//!
//! ```text
//! y = Sqrt x ... (many ops)            r = If c { y = Sqrt x ...; Yield y }
//! r = Select c y x              =>              { Yield x }
//! ```

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Builder, Function, Ir, Op, Opcode, Value, Values};
use rustc_hash::FxHashMap;

use super::captures::Captures;
use super::hoist::is_leaf;

/// An operand that takes fewer ops than this is not worth a branch that may be mispredicted.
const BRANCH_FROM_OPS: usize = 6;
/// Blocks nested deeper than this keep their selects, which keeps the time linear.
const MAX_DEPTH: u32 = 6;

/// What needs a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Need {
    #[default]
    Nothing,
    /// Only this operand of this select.
    Arm(Op, usize),
    Block,
}

impl Need {
    fn and(self, other: Need) -> Need {
        match (self, other) {
            (Need::Nothing, need) | (need, Need::Nothing) => need,
            _ if self == other => self,
            _ => Need::Block,
        }
    }
}

pub fn sink(function: &mut Function) {
    let captures = Captures::of(function);
    let mut pending = vec![(function.body(), 0)];
    while let Some((block, depth)) = pending.pop() {
        let arms = costly_arms(&function.ir, block, &captures);
        if !arms.is_empty() {
            branch(&mut function.ir, block, arms);
        }
        let ir = &function.ir;
        let inner =
            ir.ops(block).iter().flat_map(|&op| ir.regions(op)).filter(|_| depth < MAX_DEPTH);
        pending.extend(inner.map(|&region| (ir.entry_block(region), depth + 1)));
    }
}

/// For each select that is worth a branch, the ops that only one or the other operand needs, last first.
fn costly_arms(ir: &Ir, block: Block, captures: &Captures) -> FxHashMap<Op, [Vec<Op>; 2]> {
    let mut needs = FxHashMap::<Value, Need>::default();
    let mut arms = FxHashMap::<Op, [Vec<Op>; 2]>::default();
    for &op in ir.ops(block).iter().rev().filter(|&&op| !is_leaf(ir, op)) {
        let results = ir.results(op).filter_map(|result| needs.remove(&result));
        let need = results.reduce(Need::and).unwrap_or(Need::Block);
        if let Need::Arm(select, side) = need {
            arms.entry(select).or_default()[side].push(op);
        }
        let chooses = ir[op].opcode == Opcode::Select && need == Need::Block;
        for (index, input) in captures.inputs(ir, op).enumerate() {
            let known = needs.entry(input).or_default();
            *known = known.and(if chooses && index > 0 { Need::Arm(op, index - 1) } else { need });
        }
    }
    let is_costly = |ops: &Vec<Op>| {
        ops.len() >= BRANCH_FROM_OPS || ops.iter().any(|&op| !ir.regions(op).is_empty())
    };
    arms.retain(|_, sides| sides.iter().any(is_costly));
    arms
}

fn branch(ir: &mut Ir, block: Block, mut arms: FxHashMap<Op, [Vec<Op>; 2]>) {
    let mut is_moved = SecondaryMap::<Op, bool>::new();
    arms.values().flatten().flatten().for_each(|&op| is_moved[op] = true);
    for op in std::mem::take(ir.ops_mut(block)).into_iter().filter(|&op| !is_moved[op]) {
        let Some(sides) = arms.remove(&op) else {
            ir.ops_mut(block).push(op);
            continue;
        };
        let (operands, b) = (Values::from_slice(ir.operands(op)), &mut Builder::new(ir, block));
        let regions = [0, 1].map(|side| {
            b.region(&[], Opcode::Yield, |b, _| {
                b.ir.ops_mut(b.cursor.block).extend(sides[side].iter().rev());
                Values::from_slice(&[operands[1 + side]])
            })
        });
        // The select becomes the `If`, so that its users and their captures stay as they are.
        ir[op].opcode = Opcode::If;
        ir.set_operands(op, &operands[..1]);
        ir.details_mut(op).regions.extend(regions);
        ir.ops_mut(block).push(op);
    }
}
