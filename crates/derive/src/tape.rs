//! Activity analysis: the values that vary with a seed, and that an output varies with.
//!
//! Equal ops count as one here. Each derivative repeats some work of the one before, so without this
//! the ops would double with every order.

use estrin_ir::{ArrayOp, Imm, Ir, Op, Opcode, Traits, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::number::is_inexact;
use crate::{Composite, Differentiator};

pub type Inputs = SmallVec<[Value; 3]>;

pub struct Node {
    pub value: Value,
    /// The op that gives it, unless it is a block's argument or the walk has stopped here.
    pub op: Option<Op>,
    pub composite: Option<Composite>,
    /// The composite's arguments, or else what `reads` gives. Each stands for all that equal it.
    pub inputs: Inputs,
    /// The places of those through which a derivative comes.
    pub active: SmallVec<[usize; 3]>,
}

#[derive(Default)]
pub struct Tape {
    /// Each comes after its inputs.
    pub nodes: Vec<Node>,
    representatives: FxHashMap<Value, Value>,
}

impl Tape {
    /// The walk back from the `outputs` does not look behind the `stops`.
    pub fn new(
        context: &Differentiator,
        outputs: &[Value],
        seeds: &[Value],
        stops: &[Value],
    ) -> Tape {
        let mut tape = Tape::default();
        context.scope.build(|b| {
            tape.gather(context, b.ir, outputs, &stops.iter().copied().collect());
            tape.mark_active(context, b.ir, seeds);
        });
        let mut needed: FxHashSet<Value> = outputs.iter().map(|&it| tape.same(it)).collect();
        tape.nodes.reverse();
        tape.nodes.retain(|node| {
            let is_needed = needed.contains(&node.value);
            needed.extend(node.active.iter().filter(|_| is_needed).map(|&at| node.inputs[at]));
            is_needed
        });
        tape.nodes.reverse();
        tape
    }

    /// The value on the tape that equals this one.
    pub fn same(&self, value: Value) -> Value {
        self.representatives[&value]
    }

    /// Lists all that the outputs are computed from, by a depth-first walk with value numbering.
    fn gather(
        &mut self,
        context: &Differentiator,
        ir: &Ir,
        outputs: &[Value],
        stops: &FxHashSet<Value>,
    ) {
        let mut known = FxHashMap::<(Opcode, Imm, Type, Inputs), Value>::default();
        let mut pending: Vec<(Value, Option<Inputs>)> =
            outputs.iter().map(|&it| (it, None)).collect();
        while let Some((value, inputs)) = pending.pop() {
            if self.representatives.contains_key(&value) {
                continue;
            }
            let op = ir.defining_op(value).filter(|_| !stops.contains(&value));
            let composite = op.and(context.notes.composites.get(&value));
            let Some(inputs) = inputs else {
                let of_op = || op.map(|op| reads(ir, op)).unwrap_or_default();
                let inputs = composite.map_or_else(of_op, |it| it.arguments.clone());
                pending.push((value, Some(inputs.clone())));
                pending.extend(inputs.into_iter().map(|it| (it, None)));
                continue;
            };
            let inputs: Inputs = inputs.into_iter().map(|it| self.same(it)).collect();
            let is_plain = |&op: &Op| {
                let is_noted = composite.is_some() || context.notes.variables.contains(&value);
                !is_noted && ir.regions(op).is_empty() && ir.results(op).len() == 1
            };
            let first = op.filter(is_plain).map_or(value, |op| {
                let mut operands = inputs.clone();
                if ir[op].opcode.is(Traits::COMMUTES) {
                    operands[..2].sort_unstable();
                }
                *known.entry((ir[op].opcode, ir[op].imm, ir.ty(value), operands)).or_insert(value)
            });
            self.representatives.insert(value, first);
            if first == value {
                let (composite, active) = (composite.cloned(), SmallVec::new());
                self.nodes.push(Node { value, op, composite, inputs, active });
            }
        }
    }

    /// Drops the nodes that do not vary with a seed.
    ///
    /// The bits of an active float are active too, and so are the integers made from them. If they
    /// become a float again, no rule applies and the derivative is refused. It would else be zero.
    fn mark_active(&mut self, context: &Differentiator, ir: &Ir, seeds: &[Value]) {
        let mut active: FxHashSet<Value> = seeds.iter().copied().collect();
        self.nodes.retain_mut(|node| {
            let carries = |&at: &usize| {
                active.contains(&node.inputs[at]) && passes_derivative(context, ir, node, at)
            };
            node.active = (0..node.inputs.len()).filter(carries).collect();
            active.extend((!node.active.is_empty()).then_some(node.value));
            active.contains(&node.value)
        });
    }
}

/// Whether the node varies smoothly with its input at `place`, and not only in jumps or by its shape.
fn passes_derivative(context: &Differentiator, ir: &Ir, node: &Node, place: usize) -> bool {
    use Opcode::*;
    let (Some(op), from, to) = (node.op, ir.ty(node.inputs[place]), ir.ty(node.value)) else {
        return false;
    };
    let is_alike = to != Type::I1 && is_inexact(from) == is_inexact(to);
    match (ir[op].opcode, ir[op].imm) {
        _ if node.composite.is_some() => is_alike,
        (Bitcast | ComplexBitcast, _) => true,
        (Floor | Ceil | Trunc | Round | RoundEven, _) => false,
        (CopySign, _) => place == 0,
        (Array, Imm::Number(number)) => {
            is_alike && reads_elements(&context.array_ops[number as usize], place)
        }
        _ => is_alike,
    }
}

/// Whether an array op gives elements of its operand at `place`, or combines them.
pub fn reads_elements(op: &ArrayOp, place: usize) -> bool {
    match op {
        ArrayOp::Length(_) | ArrayOp::Iota(_) | ArrayOp::Search => false,
        ArrayOp::Concatenate(_) | ArrayOp::Stack(_) => true,
        ArrayOp::Unindex(_) => place > 0,
        ArrayOp::Untake(_) => place == 2,
        _ => place == 0,
    }
}

/// The operands of `op`. If it has regions, then all that it takes from outside, each once.
pub fn reads(ir: &Ir, op: Op) -> Inputs {
    let (mut inputs, mut seen) = (ir.inputs(op), FxHashSet::default());
    inputs.retain(|&mut value| ir.regions(op).is_empty() || seen.insert(value));
    inputs
}
