//! Runs that Ctrl-C can stop.
//!
//! Python's handler only notes a signal, so a long run asks for it between its tasks. A task with a
//! loop might never end, so meanwhile a handler of our own sets the flag that such loops look at.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::time::{Duration, Instant};

use estrin::{Input, Kernel, Output, RunOptions};
use pyo3::ffi::PyOS_setsig;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::calls::call;
use crate::{contain, exception, threads};

/// Asking takes the GIL, for which another thread may make us wait 5 ms.
const PATIENCE: Duration = Duration::from_millis(50);

thread_local! {
    static LAST_ASKED: Cell<Option<Instant>> = const { Cell::new(None) };
    /// Our handler is in place for this thread, which is the main one.
    static IS_WATCHING: Cell<bool> = const { Cell::new(false) };
}

const SIGINT: c_int = 2;
type Handler = unsafe extern "C" fn(c_int);

static CTRL_C: AtomicBool = AtomicBool::new(false);
static PYTHONS_HANDLER: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

unsafe extern "C" fn on_ctrl_c(signal: c_int) {
    // SAFETY: `watching` stored Python's handler before it put this one in place.
    unsafe {
        std::mem::transmute::<*mut (), Handler>(PYTHONS_HANDLER.load(Ordering::SeqCst))(signal)
    };
    CTRL_C.store(true, Ordering::SeqCst);
}

/// Does `work` with our handler in place, if Ctrl-C is sure to raise an exception in this thread.
/// It must be, since a run that was stopped has no results.
pub fn watching<R>(py: Python, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    static WILL_RAISE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let will_raise = WILL_RAISE.import(py, "estrin._signals", "ctrl_c_raises_here")?;
    if IS_WATCHING.get() || !call(will_raise, &PyTuple::empty(py), None)?.is_truthy()? {
        return work();
    }
    // SAFETY: reading a handler has no effect.
    let pythons = unsafe { pyo3::ffi::PyOS_getsig(SIGINT) } as usize;
    // Past the default, 0, and ignoring, 1, which C code may have set behind Python's back.
    if !(2..usize::MAX).contains(&pythons) {
        return work();
    }
    PYTHONS_HANDLER.store(pythons as *mut (), Ordering::SeqCst);
    CTRL_C.store(false, Ordering::SeqCst);
    // SAFETY: ours only calls the handler that it replaces, and sets a flag.
    let replaced = unsafe { PyOS_setsig(SIGINT, on_ctrl_c) };
    IS_WATCHING.set(true);
    let outcome = work();
    IS_WATCHING.set(false);
    // SAFETY: it was in place before.
    unsafe { PyOS_setsig(SIGINT, replaced) };
    if CTRL_C.load(Ordering::SeqCst) {
        py.check_signals()?;
    }
    outcome
}

/// Runs the handlers of any signals that have come, unless that was done a moment ago.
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
    let (caller, own_flag, raised) = (thread(), AtomicBool::new(false), OnceLock::new());
    let stop = if IS_WATCHING.get() { &CTRL_C } else { &own_flag };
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
    options.stop = Some(stop);
    options.between_tasks = Some(&ask);
    let outcome = contain(|| kernel.run_with(inputs, outputs, &options))?;
    raised.into_inner().map_or_else(|| outcome.map_err(exception), Err)
}
