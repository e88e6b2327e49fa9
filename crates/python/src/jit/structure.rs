//! The work that some nodes need, in a form that is equal for equal work on other operands.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memo::Key;
use super::node::{Node, as_node, describe_number};
use super::{Object, address};

type Places = SmallVec<[usize; 3]>;

/// Each begins a line's words in the key. A number's begin with the address of its class.
#[repr(u64)]
enum Tag {
    Array,
    Op,
    Results,
}

#[pyclass(frozen, module = "estrin._native")]
#[derive(Default)]
pub struct Structure {
    pub key: Key,
    /// Each is an op and the lines of its operands, or else stands for the next leaf.
    lines: Vec<Option<(Py<PyTuple>, Places)>>,
    /// The arrays and the numbers.
    #[pyo3(get)]
    pub leaves: Vec<Py<PyAny>>,
    #[pyo3(get)]
    pub nodes: Vec<Py<Node>>,
    /// The line of each.
    results: Places,
    /// The results differ in shape.
    #[pyo3(get)]
    is_ragged: bool,
}

impl Structure {
    pub fn of(results: &[Bound<Node>]) -> PyResult<Structure> {
        const USUAL: usize = 28;
        let mut structure = Structure {
            key: Key::with_capacity(4 * USUAL),
            lines: Vec::with_capacity(USUAL),
            leaves: Vec::with_capacity(USUAL),
            nodes: Vec::with_capacity(USUAL),
            ..Structure::default()
        };
        let mut places = FxHashMap::with_capacity_and_hasher(USUAL, Default::default());
        for result in results {
            let place = structure.visit(result, &mut places)?;
            structure.results.push(place);
            structure.is_ragged |= result.borrow().shape != results[0].borrow().shape;
        }
        structure.key.extend([Tag::Results as u64, structure.is_ragged.into()]);
        structure.key.extend(structure.results.iter().map(|&it| it as u64));
        Ok(structure)
    }

    /// `places` has the line of each node, and of each leaf's array, by its address.
    fn visit(&mut self, operand: &Object, places: &mut FxHashMap<u64, usize>) -> PyResult<usize> {
        let py = operand.py();
        let Some(this) = as_node(operand) else {
            describe_number(operand, &mut self.key)?;
            return Ok(self.add_leaf(operand));
        };
        let node = this.borrow();
        let identity = node.array.as_ref().map_or(address(this), |array| address(array.bind(py)));
        if let Some(&place) = places.get(&identity) {
            return Ok(place);
        }
        let place = if let Some(array) = &node.array {
            let has_axes = !node.shape.is_empty();
            self.key.extend([Tag::Array as u64, node.type_number(py), has_axes.into()]);
            self.add_leaf(array.bind(py))
        } else {
            let op = node.op.as_ref().expect("a node that is no leaf has an op");
            let operands = node.operands.iter().map(|it| self.visit(it.bind(py), places));
            let operands = operands.collect::<PyResult<Places>>()?;
            self.key.extend([Tag::Op as u64, op.serial_number, operands.len() as u64]);
            self.key.extend(operands.iter().map(|&it| it as u64));
            self.nodes.push(this.clone().unbind());
            self.lines.push(Some((op.tuple.clone_ref(py), operands)));
            self.lines.len() - 1
        };
        places.insert(identity, place);
        Ok(place)
    }

    fn add_leaf(&mut self, leaf: &Object) -> usize {
        self.leaves.push(leaf.clone().unbind());
        self.lines.push(None);
        self.lines.len() - 1
    }
}

#[pymethods]
impl Structure {
    #[new]
    fn new(results: Vec<Bound<Node>>) -> PyResult<Structure> {
        Structure::of(&results)
    }

    #[getter]
    fn lines(&self, py: Python) -> Vec<Option<(Py<PyTuple>, Vec<usize>)>> {
        let lines = self.lines.iter().map(Option::as_ref);
        lines.map(|it| it.map(|(op, operands)| (op.clone_ref(py), operands.to_vec()))).collect()
    }

    #[getter]
    fn results(&self) -> Vec<usize> {
        self.results.to_vec()
    }
}
