//! Loop-invariant code motion: what depends on uniform arguments and constants alone moves to a
//! function of its own, the *setup*, which runs once before the loop.
//!
//! It needs a legal function. It guarantees that the function reads no uniform argument. It changes
//! no result, because the setup has the same ops and is compiled in the same way.
//!
//! ```text
//! f (x, uniform r) {                setup (x, r) { Return (Sqrt r) }
//!   s = Sqrt r              =>
//!   Return (MulF x s)               f (x, r) { s = Invariant [0];  Return (MulF x s) }
//! }
//! ```

use cranelift_entity::SecondaryMap;
use estrin_ir::{Builder, Function, Imm, Ir, Op, Opcode, Signature, Value, Values, remove_dead};
use rustc_hash::FxHashSet;

use crate::inline::Cloner;
use crate::invariant::Invariance;

/// Gives the setup, unless nothing is invariant. It has the function's arguments, and a result for
/// each `Invariant` op.
pub fn hoist(function: &mut Function) -> Option<Function> {
    let Invariance { arguments: mut invariants, ops: wanted, .. } = Invariance::of(function)?;
    let ir = &function.ir;
    let types = function.arguments().iter().map(|&argument| ir.ty(argument)).collect();
    let mut setup =
        Function::new(format!("{}.setup", function.name), Signature::new(types, Vec::new()));
    let (block, arguments, mut cloner) =
        (setup.body(), setup.arguments().to_vec(), Cloner::new(ir));
    function.arguments().iter().zip(arguments).for_each(|(&old, new)| cloner.bind(old, new));
    let b = &mut Builder::new(&mut setup.ir, block);
    wanted.iter().for_each(|&op| _ = cloner.op(b, op));
    let moved: Vec<Op> = wanted.into_iter().filter(|&op| !is_leaf(ir, op)).collect();
    invariants.extend(moved.iter().flat_map(|&op| ir.results(op)));
    let mut pairs: Vec<_> = invariants.into_iter().map(|it| (it, cloner.value(it))).collect();

    remove(function, &moved);
    pairs.retain(|&(original, _)| function.ir.use_count(original) > 0);
    let (originals, copies): (Vec<Value>, Vec<Value>) = pairs.into_iter().unzip();
    b.terminate(Opcode::Return, &copies);
    remove_dead(&mut setup.ir, setup.region);
    setup.signature = function.signature.clone();
    setup.signature.outputs.clear();
    stand_in_for(function, &originals);
    Some(setup)
}

/// Whether `op` is a constant or an invariant, which costs a trip of the loop nothing.
pub fn is_leaf(ir: &Ir, op: Op) -> bool {
    matches!(ir[op].opcode, Opcode::Const | Opcode::Invariant)
}

fn remove(function: &mut Function, ops: &[Op]) {
    let removed: FxHashSet<Op> = ops.iter().copied().collect();
    let (mut pending, ir) = (vec![function.body()], &mut function.ir);
    while let Some(block) = pending.pop() {
        ir.ops_mut(block).retain(|op| !removed.contains(op));
        let regions = ir.ops(block).iter().flat_map(|&op| ir.regions(op));
        pending.extend(regions.map(|&region| ir.entry_block(region)));
    }
    ops.iter().for_each(|&op| ir.erase(op));
}

/// Puts an `Invariant` in place of each of `values`.
fn stand_in_for(function: &mut Function, values: &[Value]) {
    let (body, ir) = (function.body(), &mut function.ir);
    let (mut leaves, mut stand_ins) = (Vec::new(), SecondaryMap::<Value, Option<Value>>::new());
    for (index, &value) in (0..).zip(values) {
        let leaf = ir.new_op(Opcode::Invariant, Imm::Number(index), &[], &[ir.ty(value)]);
        // Not by `Ir::replace`, after which an argument would stand for nothing.
        stand_ins[value] = Some(ir.result(leaf));
        leaves.push(leaf);
    }
    ir.ops_mut(body).splice(..0, leaves);
    for op in ir.all_ops(function.region) {
        let operands: Values =
            ir.operands(op).iter().map(|&it| stand_ins[it].unwrap_or(it)).collect();
        ir.set_operands(op, &operands);
    }
    remove_dead(ir, function.region);
}
