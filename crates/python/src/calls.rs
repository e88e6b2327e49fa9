//! Calls from Rust back into Python.
//!
//! While Python 3.13 or older shuts down, it ends a daemon thread that asks for the GIL, with
//! `pthread_exit`. That unwinds the thread's stack, and the process aborts if a Rust frame catches
//! it. So such a thread sleeps here instead, until the process ends, as it does in later Pythons.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

// PyO3 declares this as a function that cannot unwind.
unsafe extern "C-unwind" {
    #[allow(clashing_extern_declarations)]
    fn PyObject_Call(f: *mut PyObject, args: *mut PyObject, kwargs: *mut PyObject)
    -> *mut PyObject;
}

struct SleepIfUnwound;

impl Drop for SleepIfUnwound {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// Any call that may run Python code, or release the GIL, goes through this.
pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let keywords = keywords.map_or(null_mut(), Bound::as_ptr);
    let guard = SleepIfUnwound;
    // By way of a pointer, or the optimizer would merge the two declarations and drop the guard.
    let call = std::hint::black_box(PyObject_Call as unsafe extern "C-unwind" fn(_, _, _) -> _);
    // SAFETY: the thread is attached, and the objects are alive and of the right types.
    let result = unsafe { call(function.as_ptr(), arguments.as_ptr(), keywords) };
    std::mem::forget(guard);
    // SAFETY: the call gives a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
}
