//! A graph and the types of its arguments to a function of the IR.

mod apply;
mod array;
mod convert;
mod derivative;
mod loops;

use estrin_derive::{ArrayOps, Notes};
use estrin_ir::{
    ArrayOp, Builder, Diagnostic, Expr, Flags, Function, MathFeatures, Opcode, Scope, Signature,
    Span, Value, remove_dead,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::convert::convert;
use crate::graph::error_at;
use crate::{DType, DTypeExt, Graph, Id, Kind, Literal, Node, Parameter, Typing};

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    /// An argument of the function.
    Input(Typing),
    /// A weak number, which is compiled in.
    Constant(Literal),
}

impl From<DType> for Binding {
    fn from(dtype: DType) -> Binding {
        Binding::Input(Typing::strong(dtype))
    }
}

#[derive(Clone, Debug)]
pub struct Lowered {
    pub function: Function,
    /// Of the function's results, but for the checks that follow them.
    pub outputs: Vec<DType>,
    /// Each weak integer input that meets another integer type, which its value must fit.
    pub narrowed: Vec<(usize, DType)>,
    /// With the function, these two are an `ArrayFunction`. An elementwise formula has neither.
    pub array_ops: Vec<ArrayOp>,
    pub checks: Vec<String>,
}

/// `bindings` has one entry for each parameter. Each op gets those of `flags` that are safe on it.
pub fn lower(graph: &Graph, bindings: &[Binding], flags: Flags) -> Result<Lowered, Diagnostic> {
    assert_eq!(bindings.len(), graph.parameters.len());
    let inputs: Vec<Typing> = bindings.iter().filter_map(Binding::input).collect();
    let types = inputs.iter().map(|typing| typing.dtype.ir()).collect();
    let mut function = Function::new(&graph.name, Signature::new(types, vec![]));
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let mut builder = Builder::new(&mut function.ir, body);
    builder.cursor.flags = flags;
    let (outputs, narrowed, array_ops, checks) =
        builder.express(MathFeatures::default(), |scope| {
            let mut lowering = Lowering {
                scope,
                terms: vec![Term::Literal(Literal::Bool(false)); graph.nodes.len()],
                span: Span::default(),
                open_loops: Vec::new(),
                variable_types: FxHashMap::default(),
                narrowed: Vec::new(),
                array_ops: ArrayOps::default(),
                checks: Vec::new(),
                variables: graph.variables(),
                notes: Notes::default(),
            };
            lowering.bind(graph, bindings, &arguments)?;
            lowering.walk(graph)?;
            let outputs = lowering.finish(graph)?;
            let checks: Vec<_> = lowering.checks.into_iter().map(|check| check.0).collect();
            Ok((outputs, lowering.narrowed, Vec::from_iter(lowering.array_ops), checks))
        })?;
    let results = outputs.iter().chain(checks.iter().map(|_| &DType::Bool));
    function.signature.outputs = results.map(|dtype| dtype.ir()).collect();
    remove_dead(&mut function.ir, function.region);
    Ok(Lowered { function, outputs, narrowed, array_ops, checks })
}

impl Binding {
    pub fn input(&self) -> Option<Typing> {
        match *self {
            Binding::Input(typing) => Some(typing),
            Binding::Constant(_) => None,
        }
    }
}

/// What a node has become.
#[derive(Clone, Copy)]
enum Term {
    /// It is given a type wherever it is used.
    Literal(Literal),
    Value(Value, Typing, Origin),
}

/// What is known of a weak value, so that narrowing an integer never loses digits unnoticed.
#[derive(Clone, Copy)]
enum Origin {
    Computed,
    /// It depends on an array, and would be one in NumPy.
    Elementwise,
    Input(usize),
    /// One of several literals, of which these are the least and the greatest.
    Between(i128, i128),
}

impl Term {
    fn computed(value: Value, typing: Typing) -> Term {
        Term::Value(value, typing, Origin::Computed)
    }

    fn elementwise(value: Value, typing: Typing) -> Term {
        Term::Value(value, typing, Origin::Elementwise)
    }

    fn value(self) -> Option<Value> {
        match self {
            Term::Literal(_) => None,
            Term::Value(value, ..) => Some(value),
        }
    }

    fn typing(self) -> Typing {
        match self {
            Term::Literal(literal) => Typing::weak(literal.dtype()),
            Term::Value(_, typing, _) => typing,
        }
    }

    /// Whether Python would have one of its own numbers here.
    fn is_python_number(self) -> bool {
        self.typing().weak && !matches!(self, Term::Value(_, _, Origin::Elementwise))
    }

    fn integer(self) -> Option<i128> {
        match self {
            Term::Literal(Literal::Int(integer)) => Some(integer),
            _ => None,
        }
    }

    fn bounds(self) -> Option<(i128, i128)> {
        match self {
            Term::Value(_, _, Origin::Between(least, greatest)) => Some((least, greatest)),
            _ => self.integer().map(|integer| (integer, integer)),
        }
    }
}

type Terms = SmallVec<[Term; 3]>;

type Lowers<T> = Result<T, Diagnostic>;

struct Lowering<'s> {
    scope: &'s Scope,
    /// By node.
    terms: Vec<Term>,
    /// Of the node at hand.
    span: Span,
    open_loops: Vec<loops::OpenLoop>,
    /// The type of each loop variable, as far as earlier attempts at its loop have widened it.
    variable_types: FxHashMap<Id, Typing>,
    narrowed: Vec<(usize, DType)>,
    array_ops: ArrayOps,
    /// Each message, and whether the run fails with it.
    checks: Vec<(String, Expr<'s>)>,
    /// The nodes with respect to which a derivative is taken.
    variables: FxHashSet<Id>,
    notes: Notes,
}

impl Lowering<'_> {
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        error_at(self.span, message)
    }

    fn visit(&mut self, graph: &Graph, id: Id) {
        let span = graph.nodes[id].1;
        self.span = span;
        self.scope.build(|b| b.cursor.location = span.into());
    }

    fn bind(&mut self, graph: &Graph, bindings: &[Binding], arguments: &[Value]) -> Lowers<()> {
        let mut input = 0;
        for (parameter, binding) in graph.parameters.iter().zip(bindings) {
            let term = match *binding {
                Binding::Constant(literal) => Term::Literal(literal),
                Binding::Input(typing) => {
                    input += 1;
                    Term::Value(arguments[input - 1], typing, Origin::Input(input - 1))
                }
            };
            self.visit(graph, parameter.node);
            self.terms[parameter.node] = self.as_declared(parameter, term)?;
            if self.variables.contains(&parameter.node) {
                self.make_parameter_variable(parameter.node, binding.input().is_some())?;
            }
        }
        Ok(())
    }

    fn as_declared(&mut self, parameter: &Parameter, term: Term) -> Lowers<Term> {
        let Some(declared) = parameter.declared else { return Ok(term) };
        if term.typing().join(Typing::strong(declared)).dtype != declared {
            let (name, given) = (&parameter.name, term.typing().dtype);
            let message = format!("`{name}` is {declared}, which cannot hold a value of {given}");
            let help = format!("drop the type, and write `{}({name})`", declared.numpy_name());
            return Err(self.error(message).with_help(help));
        }
        self.cast(term, declared)
    }

    fn walk(&mut self, graph: &Graph) -> Lowers<()> {
        let has_shapes = graph.has_array_calls();
        let mut next = 0;
        while let Some((node, _)) = graph.nodes.get(next) {
            let id = next;
            next += 1;
            self.visit(graph, id);
            match node {
                Node::Argument => continue,
                Node::Literal(literal) => self.terms[id] = Term::Literal(*literal),
                Node::Apply(builtin, operands) => {
                    let operands: Terms = operands.iter().map(|&id| self.terms[id]).collect();
                    self.terms[id] = self.apply(*builtin, operands.clone())?;
                    if has_shapes && self.open_loops.is_empty() {
                        self.terms[id] = self.keep_shape(self.terms[id], &operands)?;
                    }
                }
                Node::Diff(operands) => self.terms[id] = self.diff(graph, *operands, has_shapes)?,
                Node::Array(..) if node.derivative_method().is_some() => {
                    next = self.array_derivative(graph, id)?;
                }
                Node::Array(call, operands) => {
                    let operands: Terms = operands.iter().map(|&id| self.terms[id]).collect();
                    self.terms[id] = self.array_call(call, &operands)?;
                }
                Node::Cast(dtype, operand) => {
                    self.terms[id] = self.cast(self.terms[*operand], *dtype)?;
                }
                Node::Strong(operands) => self.terms[id] = self.settle(operands)?,
                Node::SingleOrDouble(operand) => {
                    let term = self.terms[*operand];
                    let dtype = term.typing().dtype;
                    let is_single = dtype.part() == DType::F32;
                    let to = if is_single { dtype } else { dtype.promote(DType::F64) };
                    self.terms[id] = self.cast(term, to)?;
                }
                Node::Variable(initial) => self.terms[id] = self.terms[*initial],
                Node::Loop(variables) => self.open_loop(id, variables)?,
                Node::While(condition) => self.open_body(self.terms[*condition])?,
                Node::Repeat(values) => {
                    let outermost = self.open_loops[0].start;
                    match self.close_loop(values)? {
                        Some(again) => next = again,
                        None if has_shapes && self.open_loops.is_empty() => {
                            self.keep_loop_shape(graph, outermost, id)?;
                        }
                        None => {}
                    }
                }
            }
            for lowered in id..next {
                if self.variables.contains(&lowered) {
                    self.make_variable(lowered)?;
                }
            }
        }
        Ok(())
    }

    /// What `Node::Strong` says.
    fn settle(&mut self, operands: &[Id]) -> Lowers<Term> {
        let term = self.terms[operands[0]];
        let others = operands[1..].iter().map(|&id| self.terms[id].typing());
        let inexact = others.filter(|typing| !typing.weak && typing.dtype.kind().is_inexact());
        let precision = inexact.map(|typing| typing.dtype.part()).reduce(DType::promote);
        let Typing { dtype, weak } = term.typing();
        let dtype = match (dtype.kind(), precision) {
            (Kind::Float, Some(part)) if weak => part,
            (Kind::Complex, Some(part)) if weak => part.promote(DType::C64),
            _ => dtype,
        };
        self.cast(term, dtype)
    }

    /// Returns the results, and gives their types.
    fn finish(&mut self, graph: &Graph) -> Lowers<Vec<DType>> {
        let (mut values, mut outputs) = (Vec::new(), Vec::new());
        for &id in &graph.results {
            self.visit(graph, id);
            let result = self.settle(&graph.with_arguments(id).collect::<Vec<_>>())?;
            let dtype = result.typing().dtype;
            values.push(self.convert(result, dtype)?.value());
            outputs.push(dtype);
        }
        values.extend(self.checks.iter().map(|check| check.1.value()));
        self.scope.build(|b| b.terminate(Opcode::Return, &values));
        Ok(outputs)
    }
}
