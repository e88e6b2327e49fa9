//! Reverse mode: each value's cotangent is the sum of what its users send back.
//!
//! Shapes are not known here. So a cotangent passes a `ReduceLike` wherever an operand may have been
//! broadcast, and the planner drops those that have nothing to add.
//!
//! The textbook gradient of `g(sum(f(p, x)))` needs the sum first, and so reads the data twice. Here
//! `g'` is held back as the cotangent's *scale*, and is applied only once the sums for `p` are made:
//!
//! ```text
//! d/dp sqrt(sum(r^2))  =  sum(2 r dr/dp) * (1 / (2 sqrt(sum(r^2))))
//! ```

use std::collections::hash_map::Entry;

use estrin_ir::{ArrayOp, Axes, Expr, Op, Opcode, Subscript, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::arrays::Slice;
use crate::forward::Seed;
use crate::number;
use crate::rules::{Edge, Steps};
use crate::tape::{self, Node, Tape};
use crate::term::{Step, Term};
use crate::{Derives, Differentiator};

/// Terms with different scales travel apart, and each repeats the work. Past so many, they are added.
const MOST_SCALES: usize = 3;

/// A term, which is yet to be multiplied by a real number without axes.
#[derive(Clone, Copy)]
struct Scaled<'s> {
    term: Term<'s>,
    scale: Option<Term<'s>>,
}

impl<'s> Scaled<'s> {
    fn scale_key(&self) -> Option<(Value, Option<Value>)> {
        self.scale.map(|it| (it.value.value(), it.mask.map(Expr::value)))
    }

    fn applied(self) -> Term<'s> {
        let Some(scale) = self.scale else { return self.term };
        let term = self.term.then(Step::Times(number::convert(scale.value, self.term.value.ty())));
        scale.mask.map_or(term, |mask| term.then(Step::Only(mask)))
    }
}

fn sum<'s>(terms: &[Scaled<'s>]) -> Option<Term<'s>> {
    terms.iter().map(|it| it.applied()).reduce(Term::plus)
}

/// What has been sent back to each value so far.
#[derive(Default)]
struct Pending<'s> {
    terms: FxHashMap<Value, SmallVec<[Scaled<'s>; 1]>>,
    /// These become one term together, so that each element is written once.
    slices: FxHashMap<Value, Vec<Slice<'s>>>,
    /// The tangents of a loop's results: by the input that was moved, and whether along `i`.
    loops: FxHashMap<(Op, usize, bool), FxHashMap<Value, Term<'s>>>,
}

impl<'s> Pending<'s> {
    fn add(&mut self, to: Expr, term: Term<'s>, scale: Option<Term<'s>>) {
        let (terms, new) = (self.terms.entry(to.value()).or_default(), Scaled { term, scale });
        match terms.iter_mut().find(|it| it.scale_key() == new.scale_key()) {
            Some(old) => old.term = old.term.plus(term),
            None => terms.push(new),
        }
    }
}

impl<'s> Differentiator<'_, 's> {
    /// The cotangent of each of `xs` that has one, if that of `y` is `seed`.
    pub(crate) fn reverse(
        &mut self,
        y: Value,
        seed: Term<'s>,
        xs: &[Value],
    ) -> Derives<Vec<Option<Term<'s>>>> {
        let (tape, mut pending) = (Tape::new(self, &[y], xs, &[]), Pending::default());
        let mut found: FxHashMap<Value, Option<Term>> = xs.iter().map(|&x| (x, None)).collect();
        pending.add(self.scope.expr(tape.same(y)), seed, None);
        for node in tape.nodes.iter().rev() {
            let y = self.scope.expr(node.value);
            if let Some(slices) = pending.slices.remove(&node.value) {
                pending.add(y, self.unindex(y, &slices), None);
            }
            let Some(mut terms) = pending.terms.remove(&node.value) else { continue };
            if let Some(cotangent) = found.get_mut(&node.value) {
                *cotangent = sum(&terms);
            }
            if terms.len() > MOST_SCALES {
                terms = sum(&terms).map(|term| Scaled { term, scale: None }).into_iter().collect();
            }
            let Some(op) = node.op.filter(|_| !node.active.is_empty()) else { continue };
            match self.array_op_of(op).filter(|_| node.composite.is_none()) {
                Some(op) => self.back_through_array(node, &op, &terms, &mut pending)?,
                None => self.back_through_elementwise(node, op, &terms, &mut pending)?,
            }
            self.check_size()?;
        }
        Ok(xs.iter().map(|x| found[x]).collect())
    }

    fn back_through_elementwise(
        &mut self,
        node: &Node,
        op: Op,
        terms: &[Scaled<'s>],
        pending: &mut Pending<'s>,
    ) -> Derives<()> {
        let (scope, reads) = (self.scope, self.reads_of_regions(node));
        let y = scope.expr(node.value);
        for &place in &node.active {
            let x = scope.expr(node.inputs[place]);
            let is_other = |&it: &Value| it != x.value() && scope.expr(it).as_constant().is_none();
            let may_be_broadcast = node.inputs.iter().any(is_other);
            let edges = match &reads {
                Some(reads) => self.edges_of_regions((op, y), reads, place, pending)?,
                None => self.edge(node, place)?.into_iter().collect(),
            };
            for (edge, scaled) in
                edges.iter().flat_map(|edge| terms.iter().map(move |it| (edge, it)))
            {
                let mut term = scaled.term.back_along(&edge.steps);
                if may_be_broadcast {
                    term = self.total(ArrayOp::ReduceLike, (term, y), &[x]);
                }
                pending.add(x, term.back_along(edge.own.as_slice()), scaled.scale);
            }
        }
        Ok(())
    }

    /// From `reads[place]` to the result `y` of a loop or a branch: one for each part of that input.
    fn edges_of_regions(
        &mut self,
        (op, y): (Op, Expr<'s>),
        reads: &[Value],
        place: usize,
        pending: &mut Pending<'s>,
    ) -> Derives<Vec<Edge<'s>>> {
        let (x, mut edges) = (self.scope.expr(reads[place]), Vec::new());
        for &along_i in if x.ty().is_complex() { &[false, true][..] } else { &[false] } {
            let key = (op, place, along_i);
            if let Entry::Vacant(entry) = pending.loops.entry(key) {
                let seed = Term::seed(None, x).along(along_i.then_some(Step::TimesI).as_slice());
                let seeds = reads.iter().map(|&it| (it, (it == x.value()).then_some(seed)));
                entry.insert(self.through_regions(op, &seeds.collect::<Vec<Seed>>())?);
            }
            let slope = pending.loops[&key][&y.value()];
            let mut steps: Steps = match (x.ty().is_complex(), along_i) {
                (false, _) => smallvec![],
                (true, false) => smallvec![Step::RealPart],
                (true, true) => smallvec![Step::TimesI, Step::RealPart, Step::Negate],
            };
            steps.push(Step::Convert(number::working_type(x.ty()), slope.value.ty()));
            steps.extend(y.ty().is_complex().then_some(Step::AsComplex));
            steps.extend([Step::Times(slope.value), Step::Only(slope.mask_or_true())]);
            edges.push(steps.into());
        }
        Ok(edges)
    }

    fn back_through_array(
        &mut self,
        node: &Node,
        op: &ArrayOp,
        terms: &[Scaled<'s>],
        pending: &mut Pending<'s>,
    ) -> Derives<()> {
        let y = self.scope.expr(node.value);
        let x: Vec<Expr> = node.inputs.iter().map(|&it| self.scope.expr(it)).collect();
        let whole = || sum(terms).expect("the node has a cotangent");
        match op {
            ArrayOp::Index(subscripts) if !keeps_every_element(subscripts) => {
                let slice = Slice { subscripts: subscripts.clone(), term: whole(), owner: y };
                pending.slices.entry(x[0].value()).or_default().push(slice);
            }
            &ArrayOp::Take(axis) => {
                let flat = |this: &mut Self| this.array(ArrayOp::Reshape(vec![-1]), x[0], &[]);
                let table = if axis.is_some() { x[0] } else { flat(self) };
                let term = self.untake(axis.unwrap_or(0), [table, x[1]], (whole(), y));
                pending.add(x[0], self.view(&ArrayOp::ReshapeLike, (term, table), &x[..1]), None);
            }
            &ArrayOp::Reduce { reduction, axes: Axes::All, keep_axes: false } => {
                let (term, weights) = (whole(), self.weights(reduction, &Axes::All, &x));
                let is_held_back = y.ty().is_float() && self.waits_for_reduction(term);
                let sent = if is_held_back { Term::seed(None, y) } else { term };
                pending.add(x[0], sent.back_along(&weights), is_held_back.then_some(term));
            }
            _ => {
                for (&place, scaled) in
                    node.active.iter().flat_map(|at| terms.iter().map(move |it| (at, it)))
                {
                    let term = self.transposed(op, place, &x, (scaled.term, y));
                    let term =
                        term.ok_or_else(|| self.no_derivative(node, Opcode::Array.name(), 0))?;
                    pending.add(x[place], term, scaled.scale);
                }
            }
        }
        Ok(())
    }

    /// What the operand at `place` gets of a term that belongs to the op's result.
    fn transposed(
        &mut self,
        op: &ArrayOp,
        place: usize,
        x: &[Expr<'s>],
        owned @ (term, y): (Term<'s>, Expr<'s>),
    ) -> Option<Term<'s>> {
        use ArrayOp::*;
        Some(match op {
            Broadcast => self.total(ReduceLike, owned, &x[..1]),
            ReduceLike(_) | Rank(..) => term,
            Index(_) | Reshape(_) | ReshapeLike | Contract => {
                self.view(&ReshapeLike, owned, &x[..1])
            }
            Transpose(order) => self.view(&Transpose(order.as_deref().map(inverse)), owned, &[]),
            &Reduce { reduction, ref axes, .. } => {
                // Only the shape of this is read.
                let kept = Reduce { reduction, axes: axes.clone(), keep_axes: true };
                let kept = self.array(kept, x[0], &x[1..]);
                self.view(&ReshapeLike, owned, &[kept])
                    .back_along(&self.weights(reduction, axes, x))
            }
            &Concatenate(axis) => self.view(&Part { axis, number: place }, owned, x),
            &Stack(axis) => self.view(&Index(layer(axis, place)), owned, &[]),
            &Part { axis, number } => {
                let part =
                    |at: usize| if at == number + 1 { owned } else { (Term::nowhere(y), x[at]) };
                self.join(&Concatenate(axis), &Vec::from_iter((1..x.len()).map(part)))
            }
            Unindex(keys) => self.view(&Index(keys[place - 1].clone()), owned, &[]),
            &Untake(axis) => self.view(&Take(Some(axis)), owned, &x[1..2]),
            _ => return None,
        })
    }

    fn waits_for_reduction(&self, term: Term<'s>) -> bool {
        let mut pending =
            Vec::from_iter([term.value].into_iter().chain(term.mask).map(Expr::value));
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let op = self.scope.build(|b| b.ir.defining_op(value));
            let Some(op) = op.filter(|&op| seen.insert(op)) else { continue };
            let (array_op, reads) =
                (self.array_op_of(op), self.scope.build(|b| tape::reads(b.ir, op)));
            if let Some(ArrayOp::Reduce { .. }) = array_op {
                return true;
            }
            let is_read =
                |at: usize| array_op.as_ref().is_none_or(|it| tape::reads_elements(it, at));
            pending.extend(reads.into_iter().enumerate().filter(|it| is_read(it.0)).map(|it| it.1));
        }
        false
    }
}

/// As `x[:, None]` does.
fn keeps_every_element(subscripts: &[Subscript]) -> bool {
    subscripts
        .iter()
        .all(|it| matches!(it, Subscript::NewAxis | Subscript::Ellipsis | &Subscript::WHOLE))
}

/// The subscripts of one of the arrays that were stacked along `axis`.
fn layer(axis: i32, number: usize) -> Vec<Subscript> {
    // No array has so many axes, and the planner refuses the stack itself.
    let wholes = vec![Subscript::WHOLE; (if axis < 0 { !axis } else { axis }).min(64) as usize];
    let at = Subscript::At(number as i64);
    if axis < 0 { [vec![Subscript::Ellipsis, at], wholes] } else { [wholes, vec![at]] }.concat()
}

/// Of a permutation of axes.
fn inverse(order: &[i32]) -> Vec<i32> {
    let mut inverse: Vec<i32> = (0..order.len() as i32).collect();
    inverse.sort_by_key(|&at| order[at as usize].rem_euclid(order.len() as i32));
    inverse
}
