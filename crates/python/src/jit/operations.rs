//! Elementwise operations on real and lazy arrays, recorded and not computed.

use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;

use super::classes::{Class, NUMBER, attributes_of};
use super::lazy::{Lazy, as_lazy, current, node_of, settled};
use super::metadata::{is_array, is_row_major, mask_of};
use super::node::{Literal, Node, Op, as_node, typed_node};
use super::run::{Run, RunMethods};
use super::{Object, Unfusable, invoke};
use crate::arrays::plain_array;

/// NumPy is asked for an array of more elements, so that it can raise `MemoryError`.
const LARGEST: u64 = 1 << 33;
const LONGEST_SEQUENCE: usize = 32;

/// Whether it is yet to be computed, or is an array that repays recording, or lists one.
#[pyfunction]
pub fn is_large(run: &Bound<Run>, thing: &Object) -> bool {
    is_large_within(thing, run.borrow().smallest, 4, &|_| false)
}

/// As `is_large`, and also of an instance that has such an array as an attribute.
#[pyfunction]
pub fn wraps_large(run: &Bound<Run>, thing: &Object) -> bool {
    let wraps = |thing: &Object| {
        let attributes = attributes_of(thing).ok().flatten().into_iter().flatten();
        attributes.take(LONGEST_SEQUENCE).any(|(_, it)| is_array(&it) && is_large(run, &it))
    };
    let smallest = run.borrow().smallest;
    is_large_within(thing, smallest, 4, &wraps)
}

/// `other` answers for what is neither an array nor a sequence.
fn is_large_within(
    thing: &Object,
    smallest: usize,
    depth: u32,
    other: &impl Fn(&Object) -> bool,
) -> bool {
    let within = |item: Object| is_large_within(&item, smallest, depth - 1, other);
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
        other(thing)
    }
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
    let mut things: SmallVec<[Object; 3]> = things.iter().map(settled).collect();
    if op.is_power
        && let [base, exponent] = &mut things[..]
        && !exponent.is_exact_instance_of::<Literal>()
    {
        *exponent = invoke(python!(py, "estrin._operations", "exponent_of"), (&*base, &*exponent))?;
    }
    let things = &things[..];
    if let Some(selection) = things.iter().filter_map(as_lazy).find(|it| mask_of(it).is_some()) {
        let (mask, rank) = (mask_of(selection), node_of(selection).borrow().shape.len());
        if let Some(operands) =
            under_mask(run, mask.as_ref().expect("it was found so"), things, rank)?
        {
            let node = typed_node(py, op, operands.into())?;
            return Ok(new_lazy(run, node, None, false, mask.map(Bound::unbind))?.into_any());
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

/// Operands that line up with an `x` of `rank` axes, given ones that line up with `x[mask]`.
///
/// Each must be such a selection itself, or else be the same for every selected element.
fn under_mask<'py>(
    run: &Bound<'py, Run>,
    mask: &Bound<'py, Node>,
    things: &[Object<'py>],
    rank: usize,
) -> PyResult<Option<Vec<Py<PyAny>>>> {
    let (py, mut operands) = (run.py(), Vec::new());
    let unmasked_axes = rank.saturating_sub(mask.borrow().shape.len());
    for thing in things.iter().map(settled) {
        if let (Some(array), Some(other)) = (as_lazy(&thing), mask_of(&thing)) {
            let (node, are_same) =
                (node_of(array), python!(py, "estrin._operations", "are_same_masks"));
            let is_alike = node.borrow().shape.len() == rank;
            if !is_alike || !other.is(mask) && !invoke(are_same, (run, mask, other))?.is_truthy()? {
                return Ok(None);
            }
            operands.push(node.into_any().unbind());
            continue;
        }
        let found = operand(run, &thing)?;
        let shape = as_node(&found).map(|it| it.borrow().shape.clone()).unwrap_or_default();
        operands.push(match shape.len() {
            own if own <= unmasked_axes => found.unbind(),
            own if own == unmasked_axes + 1 && shape[0] == 1 => {
                invoke(python!(py, "estrin._shaping", "along"), (found, 0, 0))?.unbind()
            }
            _ => return Ok(None),
        });
    }
    Ok(Some(operands))
}

#[pyfunction]
#[pyo3(name = "under_mask")]
pub fn under_mask_from_python<'py>(
    run: &Bound<'py, Run>,
    mask: &Bound<'py, Node>,
    things: Vec<Object<'py>>,
    rank: usize,
) -> PyResult<Option<Vec<Py<PyAny>>>> {
    under_mask(run, mask, &things, rank)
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
