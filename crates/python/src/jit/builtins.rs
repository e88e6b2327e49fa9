//! The calls of Python's own functions that real code makes most. `_builtins.py` has the others.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::attributes::is_stored;
use super::classes::{Class, HOLDER, PLAIN, TRANSPARENT};
use super::lazy::as_lazy;
use super::metadata::{is_array, sample};
use super::prepare::Given;
use super::run::{Run, current_run};
use super::{Object, address, invoke};

/// Whether the call keeps no argument, and runs no code of the user's. A question about the class
/// of a lazy array is put to a sample in its place.
pub fn is_harmless<'py>(function: &Object<'py>, given: &mut Given<'py>) -> PyResult<bool> {
    let (py, count) = (function.py(), given.arguments.len());
    if python!(py, "estrin._builtins", "HARMLESS").contains(address(function))? {
        return Ok(true);
    }
    let [first, rest @ ..] = &mut given.arguments[..] else { return Ok(false) };
    if function.is(python!(py, "builtins", "len")) {
        return Ok(Class::of(first).is(PLAIN) || is_array(first));
    }
    let is_hasattr = function.is(python!(py, "builtins", "hasattr"));
    if function.is(python!(py, "builtins", "isinstance"))
        || function.is(python!(py, "builtins", "type")) && count == 1
        || is_hasattr && as_lazy(first).is_some()
    {
        *first = sample(first)?;
        return Ok(true);
    }
    if (is_hasattr || function.is(python!(py, "builtins", "getattr")))
        && as_lazy(first).is_none()
        && let Some(Ok(name)) = rest.first().map(|it| it.cast_exact::<PyString>())
    {
        return Ok(Class::of(first).is(TRANSPARENT) || is_stored(first, name)?);
    }
    Ok(false)
}

/// Whether its items come without any foreign code.
#[pyfunction]
pub fn is_seen(run: &Bound<Run>, iterable: &Object) -> PyResult<bool> {
    let (py, class) = (run.py(), Class::of(iterable));
    let is_own = class.is(HOLDER) && run.borrow().owned.contains(iterable);
    let start = |class: Object| class.getattr("__iter__").map(|it| address(&it));
    let is_record = || -> PyResult<bool> {
        let (own, of_tuple) = (iterable.get_type().into_any(), py.get_type::<PyTuple>().into_any());
        Ok(iterable.is_instance_of::<PyTuple>() && start(own)? == start(of_tuple)?)
    };
    Ok(class.is(PLAIN) || is_array(iterable) || is_own || is_record()?)
}

/// The hook for what a loop, or an unpacking, takes its items from.
#[pyfunction]
pub fn iterate(iterable: Object) -> PyResult<Object> {
    let py = iterable.py();
    match current_run(py) {
        Some(run) if !is_seen(&run, &iterable)? => {
            invoke(python!(py, "estrin._hooks", "watch"), (run, iterable))
        }
        _ => Ok(iterable),
    }
}
