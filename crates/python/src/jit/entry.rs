//! The call of a jitted function, which is recorded unless calls like it have gained nothing.

use std::hash::{Hash, Hasher};
use std::sync::Mutex;

use numpy::PyUntypedArrayMethods;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};
use rustc_hash::{FxHashMap, FxHasher};

use super::classes::{attributes_of, type_address};
use super::prepare::{Given, enter, is_deep};
use super::run::{Run, RunMethods, swap_run};
use super::{Object, invoke, invoke_bare};
use crate::arrays::plain_array;
use crate::calls::call;

const MOST_KINDS: usize = 256;
/// The data may change, so a function that has gained nothing is tried again after so many calls.
const FIRST_RETRY: u64 = 256;
/// So many items of a container, or attributes of an object, tell the kind of a call.
const TELLING_ITEMS: usize = 16;

/// The base of `Jit`, which has the attributes `_function`, `_settings` and `_package`.
#[pyclass(frozen, subclass, module = "estrin._native")]
#[derive(Default)]
pub struct Entry {
    /// For each kind of call that gained nothing: how many such calls there have been, or 0 if it
    /// is never to be tried again. Nobody waits for the lock, which a forked child might find held.
    plain_calls: Mutex<FxHashMap<u64, u64>>,
}

impl Entry {
    /// Counts a call of a kind that has gained nothing.
    fn count(&self, kind: u64) -> Option<u64> {
        let mut calls = self.plain_calls.try_lock().ok()?;
        let count = calls.get_mut(&kind)?;
        *count += u64::from(*count > 0);
        Some(*count)
    }

    fn learn(&self, kind: u64, gains: bool, has_kernels: bool) {
        let Ok(mut calls) = self.plain_calls.try_lock() else { return };
        if gains {
            calls.remove(&kind);
        } else if has_kernels || !calls.contains_key(&kind) {
            if calls.len() >= MOST_KINDS {
                calls.clear();
            }
            // A kernel rounds otherwise than NumPy, so such calls do not go back and forth.
            calls.insert(kind, (!has_kernels).into());
        }
    }
}

#[pymethods]
impl Entry {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Entry {
        Entry::default()
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Entry>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let (py, given) = (this.py(), Given::new(arguments, keywords));
        let (function, kind) = (this.getattr(intern!(py, "_function"))?, kind(&given)?);
        // A retry comes ever more seldom: at each power of two.
        let is_due = |count: u64| count >= FIRST_RETRY && count.is_power_of_two();
        if !this.get().count(kind).is_none_or(is_due) || is_deep(py)? {
            return call(&function, arguments, keywords);
        }
        let settings = this.getattr(intern!(py, "_settings"))?;
        let package = this.getattr(intern!(py, "_package"))?;
        let run = invoke(python!(py, "estrin._run", "Run"), (settings, package, false))?;
        let run = run.cast_into::<Run>()?;
        let result = call_in(&run, function, given)?;
        this.get().learn(kind, run.borrow().gains(py)?, run.borrow().kernels > 0);
        Ok(result)
    }

    #[staticmethod]
    fn _call_in<'py>(
        run: &Bound<'py, Run>,
        function: Object<'py>,
        arguments: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        call_in(run, function, Given::new(arguments, Some(keywords)))
    }

    /// How many kinds of call it knows to gain nothing.
    #[getter]
    fn _plain_kinds(&self) -> usize {
        self.plain_calls.try_lock().map_or(0, |calls| calls.len())
    }
}

fn call_in<'py>(
    run: &Bound<'py, Run>,
    function: Object<'py>,
    given: Given<'py>,
) -> PyResult<Object<'py>> {
    let outer = swap_run(Some(run.clone().unbind()));
    let result = enter(run, function, given)
        .and_then(|prepared| invoke_bare(&prepared))
        .and_then(|result| run.escape(&result));
    swap_run(outer);
    Run::close(run).and(result)
}

/// Calls of one kind are likely to gain alike: their arrays are about as large.
fn kind(given: &Given) -> PyResult<u64> {
    let mut hasher = FxHasher::default();
    for it in given.values() {
        let magnitude = if let Some(array) = plain_array(&it) {
            array.len().checked_ilog2()
        } else if let Ok(truth) = it.cast_exact::<PyBool>() {
            Some(truth.is_true().into())
        } else if it.is_exact_instance_of::<PyInt>() {
            it.extract::<i64>().unwrap_or(i64::MAX).unsigned_abs().checked_ilog2()
        } else if it.is_exact_instance_of::<PyString>() {
            it.hash()?.hash(&mut hasher);
            None
        } else if let Ok(items) = it.cast_exact::<PyTuple>() {
            largest(items.iter())
        } else if let Ok(items) = it.cast_exact::<PyList>() {
            largest(items.iter())
        } else if let Ok(items) = it.cast_exact::<PyDict>() {
            largest(items.iter().map(|(_, value)| value))
        } else {
            attributes_of(&it)?.and_then(|items| largest(items.iter().map(|(_, value)| value)))
        };
        (type_address(&it), magnitude).hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// The order of magnitude of the largest array among the first items.
fn largest<'py>(items: impl Iterator<Item = Object<'py>>) -> Option<u32> {
    let sizes = items.take(TELLING_ITEMS).filter_map(|it| Some(plain_array(&it)?.len()));
    sizes.max()?.checked_ilog2()
}
