//! The short way from a call to its ufunc: plain arrays and numbers of types already seen.

use std::sync::RwLock;

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyDict, PyFloat, PyInt, PyTuple};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ufunc::Loop;

/// NumPy's number for each array's type, and a negative one for each kind of Python number.
type Key = SmallVec<[i32; 8]>;

/// The base of `Kernel`, whose `_call` takes every call that this does not.
#[pyclass(frozen, subclass, module = "estrin._native")]
#[derive(Default)]
pub struct Dispatcher {
    /// Nobody waits for this lock, which a forked child might find held.
    loops: RwLock<FxHashMap<Key, Py<Loop>>>,
}

fn plain_array<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, PyUntypedArray>> {
    value.cast_exact().ok()
}

fn key(arguments: &Bound<PyTuple>) -> Option<Key> {
    let code = |argument: Bound<PyAny>| match plain_array(&argument) {
        Some(array) => Some(array.dtype().num()),
        None if argument.is_exact_instance_of::<PyFloat>() => Some(-1),
        None if argument.is_exact_instance_of::<PyComplex>() => Some(-2),
        None if argument.is_exact_instance_of::<PyInt>() => {
            argument.extract::<i64>().ok().map(|_| -3)
        }
        None => None,
    };
    arguments.iter().map(code).collect()
}

/// The arrays of `out=`, unless there is another keyword or anything else in it.
fn plain_outputs<'py>(
    keywords: Option<&Bound<'py, PyDict>>,
) -> Option<SmallVec<[Bound<'py, PyAny>; 2]>> {
    let Some(keywords) = keywords.filter(|it| !it.is_empty()) else { return Some(SmallVec::new()) };
    let out = keywords.get_item(intern!(keywords.py(), "out")).ok()??;
    let outputs: SmallVec<_> = match out.cast_exact::<PyTuple>() {
        Ok(tuple) => tuple.iter().collect(),
        Err(_) => smallvec![out],
    };
    (keywords.len() == 1 && outputs.iter().all(|it| plain_array(it).is_some())).then_some(outputs)
}

/// Whether NumPy would hand a large call to the loop in pieces, each too small for threads.
fn is_large_and_ragged<'py>(
    found: &Loop,
    operands: impl Iterator<Item = Bound<'py, PyAny>>,
) -> bool {
    let arrays = operands.filter_map(|operand| operand.cast_into_exact::<PyUntypedArray>().ok());
    let arrays: SmallVec<[_; 8]> = arrays.filter(|array| array.ndim() > 0).collect();
    let Some(first) = arrays.first() else { return false };
    let others = arrays.iter().filter(|array| array.shape() != first.shape());
    let at_most = others.fold(first.len(), |size, array| size.saturating_mul(array.len()));
    let is_flat = |array: &Bound<PyUntypedArray>| {
        array.shape() == first.shape()
            && (array.ndim() == 1 || array.is_c_contiguous())
            && array.dtype().is_native_byteorder() != Some(false)
    };
    found.kernel.splits(crate::threads(), at_most) && !arrays.iter().all(is_flat)
}

impl Dispatcher {
    fn find(
        &self,
        arguments: &Bound<PyTuple>,
        keywords: Option<&Bound<PyDict>>,
    ) -> Option<Py<Loop>> {
        let py = arguments.py();
        let outputs = plain_outputs(keywords)?;
        let key = key(arguments)?;
        let found = self.loops.try_read().ok()?.get(&key)?.clone_ref(py);
        (!is_large_and_ragged(found.get(), arguments.iter().chain(outputs))).then_some(found)
    }
}

#[pymethods]
impl Dispatcher {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Dispatcher {
        Dispatcher::default()
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = this.py();
        let Some(found) = this.get().find(arguments, keywords) else {
            return this.call_method(intern!(py, "_call"), arguments, keywords);
        };
        found.get().check_integers(|index| arguments.get_item(index))?;
        found.get().ufunc.bind(py).call(arguments, keywords)
    }

    /// From now on, arguments of these types go straight to `found`.
    fn _remember(&self, arguments: &Bound<PyTuple>, found: Py<Loop>) {
        if let (Some(key), Ok(mut loops)) = (key(arguments), self.loops.try_write()) {
            loops.entry(key).or_insert(found);
        }
    }
}
