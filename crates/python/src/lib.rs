//! `estrin._native`: what the Python package cannot do in Python, or not quickly enough.
//! `estrin/_native.pyi` declares it.

mod arrays;
mod calls;
mod dispatch;
mod interrupt;
mod jit;
mod loops;
mod plan;
mod program;
mod ufunc;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use estrin::ErrorKind;
use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyOverflowError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

pyo3::create_exception!(
    estrin,
    CompileError,
    PyValueError,
    "A formula, an MLIR text or an option is wrong, or wrong for these argument types."
);

pyo3::import_exception!(numpy.exceptions, AxisError);

/// For a run, the kind of exception that NumPy would raise.
fn exception(error: estrin::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Array => PyValueError::new_err(error.to_string()),
        ErrorKind::Axis => AxisError::new_err(error.to_string()),
        ErrorKind::Index => PyIndexError::new_err(error.to_string()),
        ErrorKind::Overflow => PyOverflowError::new_err(format!("Python {error}")),
        ErrorKind::Memory => PyMemoryError::new_err(error.to_string()),
        _ => {
            let text = error.render(false);
            CompileError::new_err(text.strip_prefix("error: ").unwrap_or(&text).to_owned())
        }
    }
}

/// Turns a fault of ours into an ordinary exception.
fn contain<R>(work: impl FnOnce() -> R) -> PyResult<R> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| panic.downcast_ref().copied()).unwrap_or_default();
        PyRuntimeError::new_err(format!("this is a bug in estrin: {message}"))
    })
}

/// Runs the compiler without the GIL.
fn compiling<R: Send>(
    py: Python,
    work: impl FnOnce() -> Result<R, estrin::Error> + Send,
) -> PyResult<R> {
    py.detach(|| contain(work))?.map_err(exception)
}

/// Zero is one for each core.
static THREADS: AtomicUsize = AtomicUsize::new(0);

fn threads() -> Option<NonZeroUsize> {
    NonZeroUsize::new(THREADS.load(Ordering::Relaxed))
}

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use {CompileError, dispatch::Dispatcher, loops::Loop, plan::Plan, program::Program};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Adds what `jit` needs, and the names of the functions that a graph may apply.
    #[pymodule_init]
    fn add_functions(module: &Bound<PyModule>) -> PyResult<()> {
        jit::export(module)?;
        let names = pyo3::types::PyFrozenSet::new(module.py(), estrin::function_names())?;
        module.add("FUNCTIONS", names)
    }

    /// Gives the earlier setting.
    #[pyfunction]
    fn swap_threads(count: usize) -> usize {
        THREADS.swap(count, Ordering::Relaxed)
    }

    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> PyResult<u8> {
        py.detach(|| contain(|| estrin::cli::main(words)))
    }
}
