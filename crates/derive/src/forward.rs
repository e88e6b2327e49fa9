//! Forward mode: each value's tangent follows from those of its inputs.

use estrin_ir::{ArrayOp, Expr, Op, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::arrays::Slice;
use crate::tape::{self, Node, Tape};
use crate::term::Term;
use crate::{Derives, Differentiator};

/// A value whose tangent is given, and which has none if it is constant.
pub type Seed<'s> = (Value, Option<Term<'s>>);

type Tangents<'s> = FxHashMap<Value, Term<'s>>;

impl<'s> Differentiator<'_, 's> {
    /// The tangent of each output that has one.
    pub(crate) fn forward(
        &mut self,
        outputs: &[Value],
        seeds: &[Seed<'s>],
    ) -> Derives<Vec<Option<Term<'s>>>> {
        let mut tangents: Tangents = seeds.iter().filter_map(|it| Some((it.0, it.1?))).collect();
        let stops: Vec<Value> = seeds.iter().map(|it| it.0).collect();
        let tape = Tape::new(self, outputs, &Vec::from_iter(tangents.keys().copied()), &stops);
        for node in &tape.nodes {
            let Some(op) = node.op.filter(|_| !tangents.contains_key(&node.value)) else {
                continue;
            };
            let given: Vec<_> = node.inputs.iter().map(|it| tangents.get(it).copied()).collect();
            if node.active.iter().all(|&at| given[at].is_none()) {
                continue;
            }
            if let Some(reads) = self.reads_of_regions(node) {
                let seeds: Vec<Seed> = reads.into_iter().zip(given).collect();
                tangents.extend(self.through_regions(op, &seeds)?);
            } else {
                let tangent = self.tangent_of(node, op, &given)?;
                tangents.extend(tangent.map(|it| (node.value, it)));
            }
            self.check_size()?;
        }
        Ok(outputs.iter().map(|&it| tangents.get(&tape.same(it)).copied()).collect())
    }

    /// If the node is a result of a loop or a branch: its inputs, as the op itself names them.
    pub(crate) fn reads_of_regions(&self, node: &Node) -> Option<tape::Inputs> {
        let op = node.op.filter(|_| node.composite.is_none())?;
        self.scope.build(|b| (!b.ir.regions(op).is_empty()).then(|| tape::reads(b.ir, op)))
    }

    /// `given` has the tangents of the inputs.
    fn tangent_of(
        &mut self,
        node: &Node,
        op: Op,
        given: &[Option<Term<'s>>],
    ) -> Derives<Option<Term<'s>>> {
        let x: Vec<Expr> = node.inputs.iter().map(|&it| self.scope.expr(it)).collect();
        if node.composite.is_none() {
            let opcode = self.scope.build(|b| b.ir[op].opcode);
            if let (Opcode::Select, &[_, Some(chosen), Some(other)]) = (opcode, given) {
                return Ok(Some(select(x[0], chosen, other)));
            }
            if let Some(op) = self.array_op_of(op) {
                return self.tangent_of_array(node, op, &x, given).map(Some);
            }
        }
        let mut sum: Option<Term> = None;
        for (place, tangent) in node.active.iter().filter_map(|&at| Some((at, given[at]?))) {
            if let Some(edge) = self.edge(node, place)? {
                let term = tangent.along(edge.own.as_slice()).along(&edge.steps);
                sum = Some(sum.map_or(term, |sum| sum.plus(term)));
            }
        }
        Ok(sum)
    }

    fn tangent_of_array(
        &mut self,
        node: &Node,
        op: ArrayOp,
        x: &[Expr<'s>],
        given: &[Option<Term<'s>>],
    ) -> Derives<Term<'s>> {
        use ArrayOp::*;
        let owned = |place: usize| (Term::or_zero(given[place], x[place]), x[place]);
        Ok(match op {
            Broadcast => owned(0).0,
            Index(_)
            | Transpose(_)
            | Reshape(_)
            | ReshapeLike
            | Contract
            | Rank(..)
            | Take(_)
            | Part { .. } => self.view(&op, owned(0), &x[1..]),
            Concatenate(_) | Stack(_) => self.join(&op, &Vec::from_iter((0..x.len()).map(owned))),
            ReduceLike(_) => self.total(ReduceLike, owned(0), &x[1..]),
            Reduce { reduction, axes, keep_axes } => {
                let terms = owned(0).0.along(&self.weights(reduction, &axes, x));
                let op = |reduction| Reduce { reduction, axes: axes.clone(), keep_axes };
                self.total(op, (terms, x[0]), &x[1..])
            }
            Unindex(keys) => {
                let parts = keys.into_iter().zip(given[1..].iter().zip(&x[1..]));
                let slices = parts.filter_map(|(subscripts, (&term, &owner))| {
                    Some(Slice { subscripts, term: term?, owner })
                });
                self.unindex(x[0], &Vec::from_iter(slices))
            }
            Untake(axis) => self.untake(axis, [x[0], x[1]], owned(2)),
            _ => return Err(self.no_derivative(node, Opcode::Array.name(), 0)),
        })
    }
}

/// One select, where the two edges would make two and a sum.
fn select<'s>(condition: Expr<'s>, chosen: Term<'s>, other: Term<'s>) -> Term<'s> {
    let masks = chosen.mask.or(other.mask).map(|_| [chosen, other].map(Term::mask_or_true));
    Term {
        value: condition.select(chosen.value, other.value),
        mask: masks.map(|[chosen, other]| condition.select(chosen, other)),
        is_zeroed: chosen.is_zeroed && other.is_zeroed,
    }
}
