//! Shapes that the elementwise ops alone would lose.
//!
//! The planner gives a value the shape of the operands that it is computed from. But `isnan(n)` of
//! an integer is lowered to a constant, and `sum(~isnan(n))` must still count the elements of `n`.

use estrin_ir::{ArrayOp, Value};
use rustc_hash::FxHashSet;

use super::super::{Lowering, Lowers, Origin, Term};
use crate::{Graph, Id};

impl Lowering<'_> {
    /// `term` in the shape that it has together with `others`.
    pub(in super::super) fn broadcast(&mut self, term: Term, others: &[Term]) -> Lowers<Term> {
        let typing = term.typing();
        let mut operands = vec![self.convert(term, typing.dtype)?];
        operands.extend(others.iter().filter_map(|it| it.value()).map(|it| self.scope.expr(it)));
        let value = self.array_op(ArrayOp::Broadcast, &operands).value();
        Ok(match term {
            Term::Value(_, _, origin @ (Origin::Input(_) | Origin::Between(..))) => {
                Term::Value(value, typing, origin)
            }
            _ => Term::elementwise(value, typing),
        })
    }

    /// `result`, broadcast to those of `operands` that it is not computed from.
    pub(in super::super) fn keep_shape(&mut self, result: Term, operands: &[Term]) -> Lowers<Term> {
        let ends: Vec<Value> = operands.iter().filter_map(|term| term.value()).collect();
        let mut reached = FxHashSet::default();
        let mut pending = Vec::from_iter(result.value());
        self.scope.build(|b| {
            while let Some(value) = pending.pop() {
                if reached.insert(value) && !ends.contains(&value) {
                    pending.extend(b.ir.defining_op(value).map_or(&[][..], |op| b.ir.operands(op)));
                }
            }
        });
        let is_lost = |term: &Term| term.value().is_some_and(|value| !reached.contains(&value));
        let lost: Vec<Term> = operands.iter().copied().filter(is_lost).collect();
        if lost.is_empty() { Ok(result) } else { self.broadcast(result, &lost) }
    }

    /// Gives a finished loop's variables the shape of all that it reads. It is nodes `start..=end`.
    pub(in super::super) fn keep_loop_shape(
        &mut self,
        graph: &Graph,
        start: Id,
        end: Id,
    ) -> Lowers<()> {
        let variables = graph.nodes[start].0.operands();
        let first = start - variables.len();
        let used = graph.nodes[first..=end].iter().flat_map(|node| node.0.operands()).copied();
        let mut outer: Vec<Id> = used.filter(|&id| id < first || graph.is_argument(id)).collect();
        outer.sort_unstable();
        outer.dedup();
        let outer: Vec<Term> = outer.into_iter().map(|id| self.terms[id]).collect();
        for &variable in variables {
            self.terms[variable] = self.broadcast(self.terms[variable], &outer)?;
        }
        Ok(())
    }
}
