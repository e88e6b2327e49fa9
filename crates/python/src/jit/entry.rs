//! The call of a jitted function, which is recorded unless calls like it have gained nothing.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use numpy::PyUntypedArrayMethods;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};
use rustc_hash::{FxHashMap, FxHasher};

use super::classes::{attributes_of, type_address};
use super::habits::{Experience, Habits};
use super::prepare::{Given, enter, is_deep};
use super::run::{Run, RunMethods, swap_run};
use super::{Object, invoke, invoke_bare};
use crate::arrays::plain_array;
use crate::calls::call;

const MOST_KINDS: usize = 256;
/// The data may change, so what has been learnt of a function is checked after so many calls.
const FIRST_RETRY: u64 = 256;
/// So many items of a container, or attributes of an object, tell the kind of a call.
const TELLING_ITEMS: usize = 16;

/// The base of `Jit`, which has the attributes `_function`, `_settings` and `_package`.
#[pyclass(frozen, subclass, module = "estrin._native")]
#[derive(Default)]
pub struct Entry {
    /// Nobody waits for this lock, which a forked child might find held.
    kinds: Mutex<FxHashMap<u64, History>>,
}

/// Of one kind of call.
#[derive(Default)]
struct History {
    calls: u64,
    gains: bool,
    /// It has gained nothing, though it ran kernels. Those round otherwise than NumPy, so such
    /// calls do not go back and forth.
    is_given_up: bool,
    habits: Arc<Habits>,
}

impl Entry {
    /// How a call is to be recorded, unless it is left to the plain function.
    fn approach(&self, kind: u64) -> Option<Experience> {
        let mut kinds = self.kinds.try_lock().ok();
        let Some(history) = kinds.as_mut().and_then(|it| it.get_mut(&kind)) else {
            return Some(Experience::Learning(Box::default()));
        };
        history.calls += 1;
        // A new look comes ever more seldom: at each power of two.
        if history.calls >= FIRST_RETRY && history.calls.is_power_of_two() && !history.is_given_up {
            return Some(Experience::Learning(Box::default()));
        }
        history.gains.then(|| Experience::Following(history.habits.clone()))
    }

    fn learn(&self, kind: u64, run: &mut Run, gains: bool) {
        let Ok(mut kinds) = self.kinds.try_lock() else { return };
        if kinds.len() >= MOST_KINDS && !kinds.contains_key(&kind) {
            kinds.clear();
        }
        let history = kinds.entry(kind).or_default();
        (history.gains, history.is_given_up) = (gains, !gains && run.kernels > 0);
        if let Some(habits) = std::mem::take(&mut run.experience).into_habits() {
            history.habits = habits;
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
        let experience = match this.get().approach(kind) {
            Some(experience) if !is_deep(py)? => experience,
            _ => return call(&function, arguments, keywords),
        };
        let settings = this.getattr(intern!(py, "_settings"))?;
        let package = this.getattr(intern!(py, "_package"))?;
        let run = invoke(python!(py, "estrin._run", "Run"), (settings, package, false))?;
        let run = run.cast_into::<Run>()?;
        if !run.borrow().is_reproducible {
            run.borrow_mut().experience = experience;
        }
        let result = call_in(&run, function, given)?;
        let gains = run.borrow().gains(py)?;
        this.get().learn(kind, &mut run.borrow_mut(), gains);
        Ok(result)
    }

    /// As in a first call of its kind.
    #[staticmethod]
    fn _call_in<'py>(
        run: &Bound<'py, Run>,
        function: Object<'py>,
        arguments: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        run.borrow_mut().experience = Experience::Learning(Box::default());
        call_in(run, function, Given::new(arguments, Some(keywords)))
    }

    /// How many kinds of call it knows.
    #[getter]
    fn _kinds(&self) -> usize {
        self.kinds.try_lock().map_or(0, |kinds| kinds.len())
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
