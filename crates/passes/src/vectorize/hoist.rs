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
use estrin_ir::{
    Block, Builder, Function, Imm, Ir, Op, Opcode, Signature, Value, Values, deeper, remove_dead,
};

use super::arrays::Arrays;
use super::captures::Captures;
use crate::inline::Cloner;

/// Gives the setup, unless nothing is invariant. It has the function's arguments, and a result for
/// each `Invariant` op.
pub fn hoist(function: &mut Function) -> Option<Function> {
    let mut is_invariant = SecondaryMap::with_capacity(function.ir.value_count());
    let mut invariants = Vec::new();
    for array in Arrays::uniform_inputs(function) {
        array.pieces.iter().for_each(|&piece| is_invariant[piece] = true);
        invariants.extend(array.pieces);
    }
    if invariants.is_empty() {
        return None;
    }
    let (captures, body) = (Captures::of(function), function.body());
    let mut finder = Finder { ir: &mut function.ir, captures, is_invariant, wanted: Vec::new() };
    finder.take_from(body, true);
    let wanted = finder.wanted;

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

    moved.into_iter().for_each(|op| function.ir.erase(op));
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
    let mut ops = Vec::new();
    ir.walk(function.region, &mut |op| ops.push(op));
    for op in ops {
        let operands: Values =
            ir.operands(op).iter().map(|&it| stand_ins[it].unwrap_or(it)).collect();
        ir.set_operands(op, &operands);
    }
    remove_dead(ir, function.region);
}

struct Finder<'a> {
    ir: &'a mut Ir,
    captures: Captures,
    is_invariant: SecondaryMap<Value, bool>,
    /// The ops of the setup, in order: those that were taken off their blocks, and the constants.
    wanted: Vec<Op>,
}

impl Finder<'_> {
    /// Cold code stays as it is, so that the setup does nothing that is seldom needed.
    fn take_from(&mut self, block: Block, always_runs: bool) {
        let mut ops = std::mem::take(self.ir.ops_mut(block));
        let terminator = ops.pop();
        ops.retain(|&op| {
            let ir = &*self.ir;
            if self.captures.inputs(ir, op).all(|input| self.is_invariant[input])
                && (always_runs || is_safe_to_speculate(ir, op))
            {
                ir.results(op).for_each(|result| self.is_invariant[result] = true);
                self.wanted.push(op);
                return is_leaf(ir, op);
            }
            if ir[op].opcode != Opcode::Rare {
                for region in ir.regions(op).to_vec() {
                    deeper(|| self.take_from(self.ir.entry_block(region), false));
                }
            }
            true
        });
        ops.extend(terminator);
        *self.ir.ops_mut(block) = ops;
    }
}

/// Only the branch around it may keep a loop from running forever, or a division from trapping.
fn is_safe_to_speculate(ir: &Ir, op: Op) -> bool {
    use Opcode::{DivSI, DivUI, RemSI, RemUI, While};
    let is_safe = |op: Op| !matches!(ir[op].opcode, While | DivSI | DivUI | RemSI | RemUI);
    let mut safe = is_safe(op);
    ir.regions(op).iter().for_each(|&region| ir.walk(region, &mut |op| safe &= is_safe(op)));
    safe
}
