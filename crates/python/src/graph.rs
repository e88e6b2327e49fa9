//! The graph that a Python function is traced into.

use estrin_formula::{Builtin, DType, Id, Literal, Node};
use estrin_ir::{Diagnostic, Span};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyInt};

use crate::CompileError;
use crate::program::Program;

#[pyclass(module = "estrin._native")]
pub struct Graph(estrin_formula::Graph);

pub fn graph_error(diagnostic: Diagnostic) -> PyErr {
    let help = diagnostic.help.map(|help| format!(": {help}")).unwrap_or_default();
    CompileError::new_err(diagnostic.message + &help)
}

pub fn dtype_named(name: &str) -> PyResult<DType> {
    DType::from_name(name)
        .ok_or_else(|| PyTypeError::new_err(format!("estrin cannot compute with {name}")))
}

/// A Python `bool`, `int`, `float` or `complex`.
pub fn literal(number: &Bound<PyAny>) -> PyResult<Literal> {
    Ok(if let Ok(truth) = number.cast::<PyBool>() {
        Literal::Bool(truth.is_true())
    } else if let Ok(complex) = number.cast::<PyComplex>() {
        Literal::Complex(complex.real(), complex.imag())
    } else if let Some(Ok(integer)) = number.is_instance_of::<PyInt>().then(|| number.extract()) {
        Literal::Int(integer)
    } else {
        Literal::Float(number.extract()?)
    })
}

impl Graph {
    fn push(&mut self, node: Node) -> PyResult<Id> {
        self.0.push(node, Span::default()).map_err(graph_error)
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(name: &str) -> Graph {
        Graph(estrin_formula::Graph::new(name))
    }

    #[staticmethod]
    fn has_function(name: &str) -> bool {
        Builtin::from_name(name).is_some()
    }

    fn parameter(&mut self, name: &str) -> Id {
        self.0.parameter(name, None, Span::default())
    }

    fn literal(&mut self, number: &Bound<PyAny>) -> PyResult<Id> {
        self.push(Node::Literal(literal(number)?))
    }

    fn apply(&mut self, name: &str, operands: Vec<Id>) -> PyResult<Id> {
        let unknown = || CompileError::new_err(format!("unknown function `{name}`"));
        self.push(Node::Apply(Builtin::from_name(name).ok_or_else(unknown)?, operands.into()))
    }

    fn cast(&mut self, dtype: &str, operand: Id) -> PyResult<Id> {
        self.push(Node::Cast(dtype_named(dtype)?, operand))
    }

    fn strong(&mut self, operand: Id) -> PyResult<Id> {
        self.push(Node::Strong(vec![operand]))
    }

    fn single_or_double(&mut self, operand: Id) -> PyResult<Id> {
        self.push(Node::SingleOrDouble(operand))
    }

    /// Gives the loop's variables.
    fn begin_loop(&mut self, initial: Vec<Id>) -> PyResult<Vec<Id>> {
        let variables = initial.into_iter().map(|id| self.push(Node::Variable(id)));
        let variables = variables.collect::<PyResult<Vec<_>>>()?;
        self.push(Node::Loop(variables.clone()))?;
        Ok(variables)
    }

    fn begin_body(&mut self, condition: Id) -> PyResult<()> {
        self.push(Node::While(condition)).map(drop)
    }

    fn end_loop(&mut self, following: Vec<Id>) -> PyResult<()> {
        self.push(Node::Repeat(following)).map(drop)
    }

    fn include(&mut self, callee: &Program, arguments: Vec<Id>) -> PyResult<Vec<Id>> {
        self.0.include(callee.graph()?, &arguments).map_err(graph_error)
    }

    fn finish(&mut self, results: Vec<Id>) -> PyResult<Program> {
        self.0.finish(results).map_err(graph_error)?;
        Ok(Program(estrin::Program::from_graph(std::mem::take(&mut self.0))))
    }
}
