//! What is known of an array without its elements.
//!
//! Each function takes a real array, or a lazy one that has not escaped.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::lazy::{Lazy, as_lazy, node_of, settled};
use super::memo::memo;
use super::node::Node;
use super::{Object, invoke};
use crate::arrays::plain_array;

#[pyfunction]
pub fn is_array(thing: &Object) -> bool {
    as_lazy(thing).is_some() || plain_array(thing).is_some()
}

#[pyfunction]
pub fn is_lazy_scalar(thing: &Object) -> bool {
    as_lazy(thing).is_some_and(|it| it.borrow().is_scalar)
}

#[pyfunction]
pub fn mask_of<'py>(array: &Object<'py>) -> Option<Bound<'py, Node>> {
    Some(as_lazy(array)?.borrow().mask.as_ref()?.bind(array.py()).clone())
}

#[pyfunction]
pub fn dtype_of<'py>(array: &Object<'py>) -> PyResult<Object<'py>> {
    match as_lazy(array) {
        Some(array) => Ok(node_of(array).borrow().dtype.bind(array.py()).clone().into_any()),
        None => array.getattr(intern!(array.py(), "dtype")),
    }
}

#[pyfunction]
pub fn shape_of<'py>(array: &Object<'py>) -> PyResult<Object<'py>> {
    let py = array.py();
    match as_lazy(array) {
        Some(_) if mask_of(array).is_some() => {
            invoke(python!(py, "estrin._lazy", "shape_of_selection"), (array,))
        }
        Some(array) => Ok(node_of(array).borrow().shape(py)?.into_any()),
        None => array.getattr(intern!(py, "shape")),
    }
}

#[pyfunction]
pub fn ndim_of(array: &Object) -> PyResult<usize> {
    as_lazy(array).map_or_else(|| shape_of(array)?.len(), |array| Ok(rank(array)))
}

fn rank(array: &Bound<Lazy>) -> usize {
    let merged = mask_of(array).map_or(0, |mask| mask.borrow().shape.len().saturating_sub(1));
    node_of(array).borrow().shape.len() - merged
}

/// For a lazy array, a real one of one element that has its type and its number of axes.
#[pyfunction]
pub fn sample<'py>(thing: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, thing) = (thing.py(), settled(thing));
    let Some(array) = as_lazy(&thing) else { return Ok(thing) };
    let dtype = node_of(array).borrow().dtype.bind(py).clone();
    let (rank, is_scalar) = (rank(array), array.borrow().is_scalar);
    let key = [dtype.num() as u64, rank as u64, is_scalar.into()];
    let make = || invoke(python!(py, "estrin._lazy", "new_sample"), (dtype, rank, is_scalar));
    memo!(py, "SAMPLES").get_or_insert(py, &key, make)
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
