//! The twin of a function, whose code `_rewriting.py` makes once.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::memo::memo;
use super::{Object, address, invoke};

/// Or else the reason that there is none. A function made by a twin is its own twin.
pub fn twin<'py>(function: &Object<'py>) -> PyResult<Object<'py>> {
    let py = function.py();
    let code = function.getattr(intern!(py, "__code__"))?;
    let entry = memo!(py, "TWINS").get_or_insert(py, &[address(&code)], || {
        let new = invoke(python!(py, "estrin._rewriting", "rewrite"), (function,))?;
        Ok((new, &code).into_pyobject(py)?.into_any())
    })?;
    match entry.cast_exact::<PyTuple>()?.get_item(0)? {
        reason if reason.is_exact_instance_of::<PyString>() => Ok(reason),
        new if new.is(&code) => Ok(function.clone()),
        new => with_code(function, &new),
    }
}

/// `function`, running a `code` that was compiled like its own.
#[pyfunction]
pub fn with_code<'py>(function: &Object<'py>, code: &Object<'py>) -> PyResult<Object<'py>> {
    let py = function.py();
    let mut closure = function.getattr(intern!(py, "__closure__"))?;
    if !closure.is_none() {
        let names = |code: &Object<'py>| code.getattr(intern!(py, "co_freevars"));
        let (old, new) = (names(&function.getattr(intern!(py, "__code__"))?)?, names(code)?);
        if old.ne(&new)? {
            let old = old.cast_into::<PyTuple>()?;
            let cells = new.try_iter()?.map(|name| closure.get_item(old.index(name?)?));
            closure = PyTuple::new(py, cells.collect::<PyResult<Vec<_>>>()?)?.into_any();
        }
    }
    let globals = function.getattr(intern!(py, "__globals__"))?;
    let defaults = function.getattr(intern!(py, "__defaults__"))?;
    let twin = invoke(function.get_type().as_any(), (code, globals, py.None(), defaults, closure))?;
    let keywords = function.getattr(intern!(py, "__kwdefaults__"))?;
    if !keywords.is_none() {
        twin.setattr(intern!(py, "__kwdefaults__"), keywords)?;
    }
    Ok(twin)
}
