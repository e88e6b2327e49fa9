//! Elementwise operations on real and lazy arrays, recorded and not computed.

use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::classes::{Class, NUMBER};
use super::lazy::{Lazy, as_lazy, current, settled};
use super::node::{Literal, Node, Op, typed_node};
use super::run::{Run, RunMethods};
use super::{Object, Unfusable, invoke};
use crate::arrays::plain_array;

/// NumPy is asked for an array of more elements, so that it can raise `MemoryError`.
const LARGEST: u64 = 1 << 33;
const LONGEST_SEQUENCE: usize = 32;

/// Whether it is yet to be computed, or is an array that repays recording, or lists one.
#[pyfunction]
pub fn is_large(run: &Bound<Run>, thing: &Object) -> bool {
    is_large_within(thing, run.borrow().smallest, 4)
}

fn is_large_within(thing: &Object, smallest: usize, depth: u32) -> bool {
    let within = |item: Object| is_large_within(&item, smallest, depth - 1);
    if let Some(array) = as_lazy(thing) {
        let array = array.borrow();
        let node = array.node.borrow(thing.py());
        node.size >= smallest || (node.array.is_none() && array.real.is_none())
    } else if let Some(array) = plain_array(thing) {
        array.len() >= smallest
    } else if let Ok(items) = thing.cast_exact::<PyTuple>() {
        depth > 0 && items.len() <= LONGEST_SEQUENCE && items.iter().any(within)
    } else if let Ok(items) = thing.cast_exact::<PyList>() {
        depth > 0 && items.len() <= LONGEST_SEQUENCE && items.iter().any(within)
    } else {
        false
    }
}

pub fn is_array(thing: &Object) -> bool {
    as_lazy(thing).is_some() || plain_array(thing).is_some()
}

/// A node or a number.
#[pyfunction]
pub fn operand<'py>(run: &Bound<'py, Run>, thing: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, thing) = (run.py(), settled(thing));
    if let Some(array) = as_lazy(&thing) {
        if array.borrow().mask.is_some() {
            invoke(python!(py, "estrin._operations", "gather"), (run, array))?;
        }
        Ok(current(array)?.into_any())
    } else if let Some(array) = plain_array(&thing) {
        Ok(run.read(array)?.into_any())
    } else if thing.is_exact_instance_of::<Literal>() || Class::of(&thing).is(NUMBER) {
        Ok(thing)
    } else {
        invoke(python!(py, "estrin._operations", "leaf_of_sequence"), (thing,))
    }
}

#[pyfunction]
#[pyo3(name = "lazy", signature = (run, node, strides = None, is_scalar = false, mask = None))]
pub fn new_lazy<'py>(
    run: &Bound<'py, Run>,
    node: Bound<'py, Node>,
    strides: Option<Py<PyTuple>>,
    is_scalar: bool,
    mask: Option<Py<Node>>,
) -> PyResult<Bound<'py, Lazy>> {
    match node.borrow().size as u64 {
        0 => return Err(Unfusable::new_err("an array is empty")),
        1..=LARGEST => {}
        _ => return Err(Unfusable::new_err("an array is huge")),
    }
    run.limit(&node)?;
    Lazy { strides, is_scalar, mask, ..Lazy::new(run, node) }.register(run.py())
}

/// `gives_scalars` if, as a ufunc does, it makes a scalar of a result without axes.
pub fn record<'py>(
    run: &Bound<'py, Run>,
    op: Op,
    things: &[Object<'py>],
    gives_scalars: bool,
) -> PyResult<Object<'py>> {
    let py = run.py();
    let is_selection = |it: &&Bound<Lazy>| it.borrow().mask.is_some() && it.borrow().real.is_none();
    if let Some(selection) = things.iter().filter_map(as_lazy).find(is_selection) {
        let apply = python!(py, "estrin._operations", "apply_under_mask");
        let result = invoke(apply, (run, &op.tuple, things, selection))?;
        if !result.is_none() {
            return Ok(result);
        }
    }
    let operands = things.iter().map(|it| operand(run, it).map(Bound::unbind));
    let node = typed_node(py, op, operands.collect::<PyResult<_>>()?)?;
    let (rank, mut strides) = (node.borrow().shape.len(), None);
    if rank > 1 && !things.iter().all(is_row_major) {
        let shape = node.borrow().shape(py)?;
        let result = python!(py, "estrin._layouts", "broadcast_result");
        strides =
            invoke(python!(py, "estrin._lazy", "layout"), (result, things, shape))?.extract()?;
    }
    Ok(new_lazy(run, node, strides, gives_scalars && rank == 0, None)?.into_any())
}

#[pyfunction]
#[pyo3(signature = (run, op, things, gives_scalars = true))]
pub fn apply<'py>(
    run: &Bound<'py, Run>,
    op: &Bound<'py, PyTuple>,
    things: Vec<Object<'py>>,
    gives_scalars: bool,
) -> PyResult<Object<'py>> {
    record(run, Op::new(op)?, &things, gives_scalars)
}

/// As a number is, and a slice of a C-contiguous array.
#[pyfunction]
pub fn is_row_major(thing: &Object) -> bool {
    let descend = |steps: &[isize]| steps.last() > Some(&0) && steps.is_sorted_by(|a, b| a > b);
    let thing = settled(thing);
    if let Some(array) = as_lazy(&thing) {
        let steps = |it: &Py<PyTuple>| it.extract::<Vec<isize>>(thing.py()).unwrap_or_default();
        return array.borrow().strides.as_ref().is_none_or(|it| descend(&steps(it)));
    }
    plain_array(&thing).is_none_or(|array| array.is_c_contiguous() || descend(array.strides()))
}

/// What a handler gave, or else why NumPy must do the operation.
pub fn attempt<'py>(
    py: Python<'py>,
    outcome: PyResult<Object<'py>>,
) -> PyResult<Result<Object<'py>, Object<'py>>> {
    match outcome {
        Err(error) if error.is_instance(py, python!(py, "estrin._idioms", "FAILURES")) => {
            invoke(python!(py, "estrin._idioms", "reason_of"), (error.into_value(py),)).map(Err)
        }
        outcome => outcome.map(Ok),
    }
}
