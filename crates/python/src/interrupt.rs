//! Runs that Ctrl-C can stop. Python's handler only notes a signal, so a long run must ask for it.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use estrin::{Input, Kernel, Output, RunOptions};
use pyo3::prelude::*;

use crate::{contain, exception, threads};

/// Asking takes the GIL, for which another thread may make us wait 5 ms.
const PATIENCE: Duration = Duration::from_millis(50);

thread_local! {
    static LAST_ASKED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs the handlers of any signals that have come, unless that was done a moment ago.
#[allow(unsafe_code)]
pub fn check_signals() -> PyResult<()> {
    if LAST_ASKED.get().is_some_and(|last| last.elapsed() < PATIENCE) {
        return Ok(());
    }
    // `Python::attach` would not do: PyO3 does not know when NumPy has released the GIL.
    // SAFETY: any thread of Python's may ask for the GIL, and holds it between these two calls.
    let outcome = unsafe {
        let state = pyo3::ffi::PyGILState_Ensure();
        let outcome = Python::assume_attached().check_signals();
        pyo3::ffi::PyGILState_Release(state);
        outcome
    };
    LAST_ASKED.set(Some(Instant::now()));
    outcome
}

/// The thread may be attached or not.
pub fn run(kernel: &Kernel, inputs: &[Input], outputs: &mut [Output]) -> PyResult<()> {
    // Cheaper than a `ThreadId`, which a small call would notice.
    let thread = || LAST_ASKED.with(|cell| std::ptr::from_ref(cell).addr());
    let (caller, stop, raised) = (thread(), AtomicBool::new(false), OnceLock::new());
    let ask = || {
        if thread() == caller
            && let Err(error) = check_signals()
        {
            _ = raised.set(error);
            stop.store(true, Ordering::Relaxed);
        }
    };
    let mut options = RunOptions::default();
    options.threads = threads();
    options.stop = Some(&stop);
    options.between_tasks = Some(&ask);
    let outcome = contain(|| kernel.run_with(inputs, outputs, &options))?;
    raised.into_inner().map_or_else(|| outcome.map_err(exception), Err)
}
