//! Derivatives: their types, and the choice of a mode. `estrin-derive` does the rest.

use estrin_derive::Differentiator;
use estrin_ir::{ArrayOp, Expr};

use super::{Lowering, Lowers, Origin, Term};
use crate::array::Method;
use crate::{DType, DTypeExt, Graph, Id, Literal, Node, Typing};

const NOT_ONE_VALUE: &str = "through a reduction, a view or a table, `diff` takes a single value: \
                             sum it, or declare the variable `uniform`";

impl<'s> Lowering<'s> {
    fn differentiator(&mut self) -> Differentiator<'_, 's> {
        Differentiator { scope: self.scope, array_ops: &mut self.array_ops, notes: &mut self.notes }
    }

    /// Gives a node that is differentiated by a value of its own, which no other node shares.
    pub(super) fn make_variable(&mut self, id: Id) -> Lowers<()> {
        let (term, typing) = (self.terms[id], self.terms[id].typing());
        if typing.dtype.kind().is_inexact() {
            let x = self.convert(term, typing.dtype)?;
            let origin =
                if term.is_python_number() { Origin::Computed } else { Origin::Elementwise };
            self.terms[id] = Term::Value(self.notes.variable(x).value(), typing, origin);
        }
        Ok(())
    }

    /// As that, for a parameter. An input is a value of its own already, and a number that was given
    /// without a type is taken for a float.
    pub(super) fn make_parameter_variable(&mut self, id: Id, is_input: bool) -> Lowers<()> {
        if let Term::Literal(Literal::Int(integer)) = self.terms[id] {
            self.terms[id] = Term::Literal(Literal::Float(integer as f64));
        }
        if is_input { Ok(()) } else { self.make_variable(id) }
    }

    /// `diff(y, x)`: elementwise if it can be, and otherwise a gradient unless `x` is one number.
    pub(super) fn diff(
        &mut self,
        graph: &Graph,
        [y, x]: [Id; 2],
        has_shapes: bool,
    ) -> Lowers<Term> {
        let (function, variable) = (self.function(y)?, self.variable(graph, x)?);
        let is_uniform = graph.parameters.iter().any(|it| it.node == x && it.is_uniform);
        let is_one_number = is_uniform || self.terms[x].is_python_number();
        let has_shapes = has_shapes && self.open_loops.is_empty();
        let is_elementwise = self.differentiator().is_elementwise(function, variable);
        if !is_elementwise && !has_shapes {
            return Err(self.error("a loop is elementwise, and cannot hold this derivative"));
        }
        if is_one_number || is_elementwise {
            // A derivative that is zero throughout may be a gradient, and so takes both shapes.
            let tangent = self.tangent(graph, [y, x], None)?;
            let owners = [self.terms[y], self.terms[x]];
            return if has_shapes { self.broadcast(tangent, &owners) } else { Ok(tangent) };
        }
        if function.ty().is_complex() {
            let error = self.error("a gradient takes a real value, and this one is complex");
            return Err(error.with_help("take its `real` or its `abs`"));
        }
        let function = self.array_op(ArrayOp::Rank(0, NOT_ONE_VALUE), &[function]);
        let gradient = self.differentiator().gradients(function, None, &[variable])?[0];
        // The check of the rank must not be dead code.
        let gradient = self.array_op(ArrayOp::Broadcast, &[gradient, function]);
        Ok(Term::elementwise(gradient.value(), self.terms[x].typing()))
    }

    /// Lowers the `tangent` or `gradient` at `id`. Gives the node to go on with: gradients of one
    /// function that follow one another are found in one pass.
    pub(super) fn array_derivative(&mut self, graph: &Graph, id: Id) -> Lowers<Id> {
        let (node, operands) = (&graph.nodes[id].0, graph.nodes[id].0.operands());
        let (y, seed) = (operands[0], operands.get(2).copied());
        if node.derivative_method() == Some(Method::Tangent) {
            let tangent = self.tangent(graph, [y, operands[1]], seed)?;
            self.terms[id] = self.broadcast(tangent, &[self.terms[y]])?;
            return Ok(id + 1);
        }
        let is_alike = |other: &&Node| {
            other.derivative_method() == Some(Method::Gradient)
                && (other.operands()[0], other.operands().get(2).copied()) == (y, seed)
                && other.operands()[1] < id
        };
        let alike = graph.nodes[id..].iter().map(|it| &it.0).take_while(is_alike);
        let xs: Vec<Id> = alike.map(|it| it.operands()[1]).collect();
        let function = self.function(y)?;
        let variables = xs.iter().map(|&x| self.variable(graph, x)).collect::<Lowers<Vec<_>>>()?;
        let weights = self.seed(seed, function)?;
        let gradients = self.differentiator().gradients(function, weights, &variables)?;
        for (at, (gradient, &x)) in (id..).zip(gradients.into_iter().zip(&xs)) {
            self.terms[at] = Term::elementwise(gradient.value(), self.terms[x].typing());
        }
        Ok(id + xs.len())
    }

    fn tangent(&mut self, graph: &Graph, [y, x]: [Id; 2], direction: Option<Id>) -> Lowers<Term> {
        let (function, variable) = (self.function(y)?, self.variable(graph, x)?);
        let direction = self.seed(direction, variable)?;
        let direction = direction.map(|it| self.array_op(ArrayOp::Broadcast, &[it, variable]));
        let tangent = self.differentiator().tangent(function, variable, direction)?;
        let typing = Typing { dtype: dtype_of(tangent), ..self.terms[y].typing() };
        Ok(match self.terms[y].is_python_number() {
            true => Term::computed(tangent.value(), typing),
            false => Term::elementwise(tangent.value(), typing),
        })
    }

    fn seed(&mut self, seed: Option<Id>, like: Expr<'s>) -> Lowers<Option<Expr<'s>>> {
        seed.map(|it| self.convert(self.terms[it], dtype_of(like))).transpose()
    }

    fn function(&mut self, y: Id) -> Lowers<Expr<'s>> {
        match (self.terms[y], self.terms[y].typing().dtype) {
            (term, dtype) if dtype.kind().is_inexact() => self.convert(term, dtype),
            (term @ Term::Literal(_), _) => self.convert(term, DType::F64),
            (_, dtype) => Err(self.error(format!("a value of {dtype} has no derivative"))),
        }
    }

    fn variable(&mut self, graph: &Graph, x: Id) -> Lowers<Expr<'s>> {
        let dtype = self.terms[x].typing().dtype;
        if dtype.kind().is_inexact() {
            return self.convert(self.terms[x], dtype);
        }
        let parameter = graph.parameters.iter().find(|it| it.node == x);
        let name = parameter.map_or("the variable".into(), |it| format!("`{}`", it.name));
        Err(self
            .error(format!("{name} is {dtype}, so there is no derivative with respect to it"))
            .with_help("make it a float"))
    }
}

fn dtype_of(x: Expr) -> DType {
    DType::from_ir(x.ty()).expect("a formula's floats and complex numbers have dtypes")
}
