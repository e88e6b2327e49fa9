//! Divergence analysis: which values differ between lanes. The others are uniform, and stay scalars.
//!
//! The arguments vary, and so does whatever depends on a varying value, through an operand or
//! through the condition of a branch. What is left is the invariants, and integers such as a loop's
//! counter.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Function, Imm, IntPredicate, Ir, Op, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub struct Varying(SecondaryMap<Value, bool>);

impl Varying {
    /// For scalar code.
    pub fn nothing() -> Self {
        Varying(SecondaryMap::new())
    }

    pub fn of(function: &Function) -> Self {
        let ir = &function.ir;
        let varies = SecondaryMap::with_capacity(ir.value_count());
        let mut solver = Solver { ir, varies, dependents: FxHashMap::default() };
        function.arguments().iter().for_each(|&argument| solver.mark(argument));
        ir.walk(function.region, &mut |op| solver.visit(op));
        Varying(solver.varies)
    }

    pub fn has(&self, value: Value) -> bool {
        self.0[value]
    }
}

struct Solver<'a> {
    ir: &'a Ir,
    varies: SecondaryMap<Value, bool>,
    /// For a value that is uniform so far, those that vary if it turns out to.
    dependents: FxHashMap<Value, SmallVec<[Value; 2]>>,
}

impl Solver<'_> {
    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        let (operands, results) = (ir.operands(op), ir.results(op));
        let blocks = ir.regions(op).iter().map(|&region| ir.entry_block(region));
        match ir[op].opcode {
            Opcode::Const | Opcode::Invariant | Opcode::StopFlag | Opcode::AnyLane => {}
            Opcode::If | Opcode::Rare => {
                results.for_each(|result| self.flow(operands[0], result));
                self.pass(&operands[1..], results);
                blocks.for_each(|block| self.pass(ir.yielded(block), results));
            }
            Opcode::While => {
                let [test, body] = [0, 1].map(|index| ir.entry_block(ir.regions(op)[index]));
                let (condition, forwarded) = (ir.yielded(test)[0], &ir.yielded(test)[1..]);
                self.pass(operands, ir.arguments(test).iter().copied());
                self.pass(ir.yielded(body), ir.arguments(test).iter().copied());
                self.pass(forwarded, ir.arguments(body).iter().copied());
                self.pass(forwarded, results);
                // A counter is the same in all lanes that are still running, but not once they end.
                results.for_each(|result| self.flow(condition, result));
            }
            _ if is_legal_as_scalar(ir, op) => {
                operands.iter().for_each(|&operand| self.flow(operand, ir.result(op)));
            }
            _ => results.for_each(|result| self.mark(result)),
        }
    }

    fn pass(&mut self, sources: &[Value], targets: impl Iterator<Item = Value>) {
        sources.iter().zip(targets).for_each(|(&source, target)| self.flow(source, target));
    }

    fn flow(&mut self, source: Value, target: Value) {
        // `Splat` takes only integers.
        if self.varies[source] || self.ir.ty(target).is_float() {
            self.mark(target);
        } else if !self.varies[target] && self.ir.constant(source).is_none() {
            self.dependents.entry(source).or_default().push(target);
        }
    }

    fn mark(&mut self, value: Value) {
        let (mut next, mut pending) = (Some(value), Vec::new());
        while let Some(value) = next {
            if !std::mem::replace(&mut self.varies[value], true)
                && let Some(dependents) = self.dependents.get(&value)
            {
                pending.extend_from_slice(dependents);
            }
            next = pending.pop();
        }
    }
}

/// The function was made legal for SIMD registers, so only what every target has may stay scalar.
fn is_legal_as_scalar(ir: &Ir, op: Op) -> bool {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt};
    use Opcode::{AddI, AndI, CmpI, OrI, Select, SubI, XorI};
    match ir[op].opcode {
        AddI | SubI | AndI | OrI | XorI | Select => true,
        CmpI => matches!(ir[op].imm, Imm::Int(Eq | Ne | Slt | Sle | Sgt | Sge)),
        _ => false,
    }
}
