//! The part of `estrin.jit` that runs in every call. `docs/internals/jit.md` describes the whole.
//!
//! Each hook here takes the common cases, and leaves the others to the Python package. Python may
//! run at any call, and may come back here, so no borrow of a node, an array or a run spans one.

/// An attribute of a module, which is looked up once.
macro_rules! python {
    ($py:expr, $module:literal, $name:literal) => {{
        static FOUND: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        FOUND.import($py, $module, $name)?
    }};
}

mod attributes;
mod builtins;
mod classes;
mod costs;
mod entry;
mod escape;
mod foreign;
mod habits;
mod holders;
mod launch;
mod lazy;
mod memo;
mod metadata;
mod node;
mod operations;
mod operators;
mod prepare;
mod replay;
mod run;
mod structure;
mod twins;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::calls::call;

type Object<'py> = Bound<'py, PyAny>;

pyo3::create_exception!(
    estrin._native,
    Unfusable,
    pyo3::exceptions::PyException,
    "NumPy must do this operation. The message says why."
);

fn invoke<'py>(
    function: &Object<'py>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error = PyErr>,
) -> PyResult<Object<'py>> {
    call(function, &arguments.into_pyobject(function.py())?, None)
}

fn invoke_bare<'py>(function: &Object<'py>) -> PyResult<Object<'py>> {
    call(function, &PyTuple::empty(function.py()), None)
}

fn address<T>(thing: &Bound<T>) -> u64 {
    thing.as_ptr().addr() as u64
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Unfusable", module.py().get_type::<Unfusable>())?;
    module.add("this_thread", run::ThisThread)?;
    module.add_class::<entry::Entry>()?;
    module.add_class::<lazy::Lazy>()?;
    module.add_class::<memo::Memo>()?;
    module.add_class::<node::Literal>()?;
    module.add_class::<node::Node>()?;
    module.add_class::<replay::Replayed>()?;
    module.add_class::<run::Run>()?;
    module.add_class::<structure::Structure>()?;
    macro_rules! add_functions {
        ($($file:ident::{$($name:ident),*}),* $(,)?) => {
            $($(module.add_function(wrap_pyfunction!($file::$name, module)?)?;)*)*
        };
    }
    add_functions! {
        attributes::{attribute, class_attribute, getitem, items, store_attribute},
        builtins::{is_seen, iterate},
        escape::{escape, own, shown},
        foreign::{foreign_call, package_of},
        lazy::{current, identified, owner_of, real, settled, view_of},
        metadata::{dtype_of, is_array, is_lazy_scalar, is_row_major, mask_of, ndim_of},
        metadata::{sample, shape_of},
        node::{elementwise, leaves, private_leaf},
        operations::{apply, is_large, new_lazy, operand, under_mask_from_python, wraps_large},
        operators::{binary, contains, in_python, unary},
        prepare::{enter_from_python, finished, is_deep, prepare},
        twins::{with_code},
    }
    Ok(())
}
