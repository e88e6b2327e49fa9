//! The untyped expression graph: a tape on which each node uses only earlier ones.
//!
//! A loop is a stretch of the tape: `Loop`, the condition, `While`, the body, `Repeat`. A
//! `Variable` that it lists stands for the current value inside it, and for the final one after it.

use std::collections::BTreeSet;

use estrin_ir::{Diagnostic, Span};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::array::Method;
use crate::{ArrayCall, Builtin, DType, Literal};

const MAX_NODES: usize = 1_000_000;
const MAX_LOOP_DEPTH: usize = 1_000;

/// A position on the tape.
pub type Id = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// The value of the parameter that names this node.
    Argument,
    Literal(Literal),
    Apply(Builtin, SmallVec<[Id; 3]>),
    /// A function of whole arrays, which no loop may hold.
    Array(Box<ArrayCall>, Vec<Id>),
    Cast(DType, Id),
    /// The derivative of the first value with respect to the second.
    Diff([Id; 2]),
    /// The first value, no longer weak, as the result of a function of the others. A weak float or
    /// complex number has met no type, and takes the precision of the strong ones among those.
    Strong(Vec<Id>),
    /// The value as SciPy's functions take it: in single precision if it is, or else in double.
    SingleOrDouble(Id),
    /// A variable of the next loop, with its initial value.
    Variable(Id),
    /// Opens a loop over these variables.
    Loop(Vec<Id>),
    /// Ends the condition of the innermost loop.
    While(Id),
    /// Ends its body, with the next value of each variable.
    Repeat(Vec<Id>),
}

impl Node {
    pub(crate) fn operands(&self) -> &[Id] {
        match self {
            Node::Argument | Node::Literal(_) => &[],
            Node::Apply(_, operands) => operands,
            Node::Diff(operands) => operands,
            Node::Cast(_, id) | Node::SingleOrDouble(id) | Node::Variable(id) | Node::While(id) => {
                std::slice::from_ref(id)
            }
            Node::Array(_, ids) | Node::Strong(ids) | Node::Loop(ids) | Node::Repeat(ids) => ids,
        }
    }

    /// `Tangent` or `Gradient`, if it is such a function of whole arrays.
    pub(crate) fn derivative_method(&self) -> Option<Method> {
        let Node::Array(call, _) = self else { return None };
        Some(call.builtin.row().method)
            .filter(|it| matches!(it, Method::Tangent | Method::Gradient))
    }

    /// If it is a derivative: the node with respect to which.
    fn variable(&self) -> Option<Id> {
        let is_derivative = matches!(self, Node::Diff(_)) || self.derivative_method().is_some();
        is_derivative.then(|| self.operands()[1])
    }

    fn renumbered(&self, new: &[Id]) -> Node {
        let all = |ids: &[Id]| ids.iter().map(|&id| new[id]).collect::<Vec<_>>();
        match self {
            Node::Argument | Node::Literal(_) => self.clone(),
            Node::Apply(builtin, ids) => Node::Apply(*builtin, all(ids).into()),
            Node::Array(call, ids) => Node::Array(call.clone(), all(ids)),
            Node::Cast(dtype, id) => Node::Cast(*dtype, new[*id]),
            Node::Diff(ids) => Node::Diff(ids.map(|id| new[id])),
            Node::Strong(ids) => Node::Strong(all(ids)),
            Node::SingleOrDouble(id) => Node::SingleOrDouble(new[*id]),
            Node::Variable(id) => Node::Variable(new[*id]),
            Node::Loop(ids) => Node::Loop(all(ids)),
            Node::While(id) => Node::While(new[*id]),
            Node::Repeat(ids) => Node::Repeat(all(ids)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// The type that the head gives it.
    pub declared: Option<DType>,
    /// Whether the head says that it is one value for the whole call.
    pub is_uniform: bool,
    pub(crate) node: Id,
}

#[derive(Clone, Debug)]
struct OpenLoop {
    variables: usize,
    in_body: bool,
    /// The nodes of its condition, or of its body, so far.
    inner: Vec<Id>,
}

/// Every node is checked as it is added, so that any finished graph can be lowered.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) nodes: Vec<(Node, Span)>,
    pub(crate) results: Vec<Id>,
    /// Whether each node is a value that the next node may use.
    visible: Vec<bool>,
    open: Vec<OpenLoop>,
}

impl Graph {
    pub fn new(name: impl Into<String>) -> Graph {
        Graph { name: name.into(), ..Graph::default() }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn result_count(&self) -> usize {
        self.results.len()
    }

    /// Whether it has a function of whole arrays. Each result then has a shape of its own.
    /// Otherwise all the arguments are broadcast together, and every result has their shape.
    pub(crate) fn has_array_calls(&self) -> bool {
        self.first_array_call().is_some()
    }

    /// Refuses a function of whole arrays, for a `user` that takes only elementwise ones.
    pub fn require_elementwise(&self, user: &str) -> Result<(), Diagnostic> {
        let Some((call, span)) = self.first_array_call() else { return Ok(()) };
        let message = format!("{user} takes elementwise functions, and {call} is not one");
        Err(error_at(span, message).with_help("give it the elementwise part alone"))
    }

    fn first_array_call(&self) -> Option<(&ArrayCall, Span)> {
        self.nodes.iter().find_map(|(node, span)| match node {
            Node::Array(call, _) => Some((&**call, *span)),
            _ => None,
        })
    }

    pub(crate) fn is_argument(&self, id: Id) -> bool {
        self.nodes[id].0 == Node::Argument
    }

    /// The nodes with respect to which a derivative is taken.
    pub(crate) fn variables(&self) -> FxHashSet<Id> {
        self.nodes.iter().filter_map(|it| it.0.variable()).collect()
    }

    /// Whether `source` is `id` or among all that it is computed from, in a graph without loops.
    pub(crate) fn is_computed_from(&self, id: Id, source: Id) -> bool {
        let (mut pending, mut seen) = (vec![id], FxHashSet::from_iter([id]));
        while let Some(next) = pending.pop().filter(|_| !seen.contains(&source)) {
            let operands = self.nodes[next].0.operands().iter();
            pending.extend(operands.filter(|&&it| it >= source && seen.insert(it)));
        }
        seen.contains(&source)
    }

    pub(crate) fn parameter(
        &mut self,
        name: &str,
        declared: Option<DType>,
        is_uniform: bool,
        span: Span,
    ) -> Id {
        let node = self.nodes.len();
        self.nodes.push((Node::Argument, span));
        self.visible.push(true);
        self.parameters.push(Parameter { name: name.into(), declared, is_uniform, node });
        node
    }

    pub fn push(&mut self, node: Node, span: Span) -> Result<Id, Diagnostic> {
        check_size(self.nodes.len() + 1)?;
        self.check_visible(node.operands())?;
        self.check_place(&node).map_err(|message| error_at(span, message))?;
        let id = self.nodes.len();
        self.visible.push(!matches!(node, Node::Loop(_) | Node::While(_) | Node::Repeat(_)));
        match &node {
            Node::Loop(variables) => {
                let variables = variables.len();
                self.open.push(OpenLoop { variables, in_body: false, inner: Vec::new() });
            }
            Node::While(_) => {
                let condition = self.close_region();
                self.open.extend(condition.map(|open| OpenLoop { in_body: true, ..open }));
            }
            Node::Repeat(_) => _ = self.close_region(),
            _ => self.open.last_mut().into_iter().for_each(|open| open.inner.push(id)),
        }
        self.nodes.push((node, span));
        Ok(id)
    }

    /// Appends a copy of `callee`, with an argument for each of its parameters, as if it were written
    /// in place of the call at `span`. Gives its results.
    pub(crate) fn include(
        &mut self,
        callee: &Graph,
        arguments: &[Id],
        span: Span,
    ) -> Result<Vec<Id>, Diagnostic> {
        let (mut new, variables) = (vec![0; callee.nodes.len()], callee.variables());
        for (parameter, &argument) in callee.parameters.iter().zip(arguments) {
            new[parameter.node] = match parameter.declared {
                Some(dtype) => self.push(Node::Cast(dtype, argument), span)?,
                // Another argument may be this very node, or be computed from it.
                None if variables.contains(&parameter.node) => {
                    let copy = Node::Apply(Builtin::named("positive"), [argument][..].into());
                    self.push(copy, span)?
                }
                None => argument,
            };
        }
        for (id, (node, span)) in callee.nodes.iter().enumerate() {
            if *node != Node::Argument {
                new[id] = self.push(node.renumbered(&new), *span)?;
            }
        }
        Ok(callee.results.iter().map(|&result| new[result]).collect())
    }

    /// Appends a copy of `value` from a graph without loops, unless it depends on an argument there.
    pub(crate) fn include_constant(
        &mut self,
        owner: &Graph,
        value: Id,
    ) -> Result<Option<Id>, Diagnostic> {
        let (mut needed, mut pending) = (BTreeSet::from([value]), vec![value]);
        while let Some(id) = pending.pop() {
            if owner.is_argument(id) {
                return Ok(None);
            }
            pending.extend(owner.nodes[id].0.operands().iter().filter(|&&it| needed.insert(it)));
        }
        let mut new = vec![0; value + 1];
        for id in needed {
            let (node, span) = &owner.nodes[id];
            new[id] = self.push(node.renumbered(&new), *span)?;
        }
        Ok(Some(new[value]))
    }

    /// The operands of the `Strong` node that `result` amounts to.
    pub(crate) fn with_arguments(&self, result: Id) -> impl Iterator<Item = Id> {
        std::iter::once(result).chain(self.parameters.iter().map(|parameter| parameter.node))
    }

    pub fn finish(&mut self, results: Vec<Id>) -> Result<(), Diagnostic> {
        self.check_visible(&results)?;
        if results.is_empty() || !self.open.is_empty() {
            return Err(Diagnostic::new("a function must end outside any loop, with a result"));
        }
        self.results = results;
        Ok(())
    }

    fn check_visible(&self, ids: &[Id]) -> Result<(), Diagnostic> {
        if ids.iter().all(|&id| self.visible.get(id) == Some(&true)) {
            return Ok(());
        }
        Err(Diagnostic::new("a value is used outside the loop condition or body that made it")
            .with_help("carry it in the loop's state"))
    }

    fn check_place(&self, node: &Node) -> Result<(), String> {
        let is_variable = |&id: &Id| matches!(self.nodes[id].0, Node::Variable(_));
        match (node, self.open.last()) {
            (Node::Apply(builtin, operands), _) if operands.len() != builtin.arity() => {
                Err(wrong_count(builtin.name(), builtin.arity(), operands.len()))
            }
            (Node::Array(call, _), Some(_)) => {
                Err(format!("a loop is elementwise, and cannot hold {call}"))
            }
            (Node::Array(call, operands), None) => call.check(operands.len()),
            (Node::Strong(ids), _) if ids.is_empty() => Err("a value is missing".into()),
            (Node::Loop(_), _) if self.open.len() >= MAX_LOOP_DEPTH => {
                Err(format!("loops may be nested {MAX_LOOP_DEPTH} deep at most"))
            }
            (Node::Loop(ids), _)
                if ids.iter().all(is_variable)
                    && ids
                        .iter()
                        .rev()
                        .copied()
                        .eq((0..self.nodes.len()).rev().take(ids.len())) =>
            {
                Ok(())
            }
            (Node::While(_), Some(open)) if !open.in_body => Ok(()),
            (Node::Repeat(next), Some(open)) if open.in_body && next.len() == open.variables => {
                Ok(())
            }
            (Node::Argument | Node::Loop(_) | Node::While(_) | Node::Repeat(_), _) => {
                Err("the parts of a loop do not match".into())
            }
            _ => Ok(()),
        }
    }

    fn close_region(&mut self) -> Option<OpenLoop> {
        let mut open = self.open.pop()?;
        open.inner.drain(..).for_each(|id| self.visible[id] = false);
        Some(open)
    }
}

pub(crate) fn check_size(nodes: usize) -> Result<(), Diagnostic> {
    if nodes > MAX_NODES {
        return Err(Diagnostic::new(format!("a formula may have {MAX_NODES} terms at most")));
    }
    Ok(())
}

pub(crate) fn wrong_count(name: &str, wanted: usize, given: usize) -> String {
    format!("`{name}` takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" })
}

/// A traced node has no place in any text.
pub(crate) fn error_at(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic { span: Some(span).filter(|span| span.end > 0), ..Diagnostic::new(message) }
}
