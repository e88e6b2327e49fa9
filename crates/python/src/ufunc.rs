//! A kernel as a true NumPy ufunc with one loop. NumPy then does the casts, masks and subclasses.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::Arc;

use estrin::{DType, Input, Kernel, Output};
use numpy::npyffi::{PY_UFUNC_API, PyUFuncGenericFunction, PyUFuncObject, npy_intp};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::arrays::type_number;
use crate::{CompileError, interrupt};

const MAX_OPERANDS: usize = 64;
const NO_IDENTITY: c_int = -1;

/// All that the ufunc points to. Its `obj` field keeps this alive.
#[pyclass(frozen)]
struct Tables {
    /// NumPy reads this field as an array of one loop's data.
    data: *const Kernel,
    function: PyUFuncGenericFunction,
    types: Vec<c_char>,
    name: CString,
    _kernel: Arc<Kernel>,
}

// SAFETY: `data` points into `_kernel`, which is `Send` and `Sync`.
unsafe impl Send for Tables {}
// SAFETY: as for `Send`.
unsafe impl Sync for Tables {}

/// A ufunc needs an input, so one without any is given a boolean to ignore.
fn input_types(kernel: &Kernel) -> &[DType] {
    if kernel.inputs().is_empty() { &[DType::Bool] } else { kernel.inputs() }
}

pub fn new<'py>(py: Python<'py>, name: &str, kernel: Arc<Kernel>) -> PyResult<Bound<'py, PyAny>> {
    let (inputs, outputs) = (input_types(&kernel), kernel.outputs());
    let (input_count, output_count) = (inputs.len() as c_int, outputs.len() as c_int);
    let types = inputs.iter().chain(outputs).map(|&dtype| Ok(type_number(dtype)? as c_char));
    let types = types.collect::<PyResult<Vec<_>>>()?;
    if types.len() > MAX_OPERANDS || output_count == 0 {
        return Err(CompileError::new_err(format!(
            "a NumPy ufunc has at least 1 result and at most {MAX_OPERANDS} operands, \
             but this has {input_count} inputs and {output_count} results"
        )));
    }
    let (data, name) = (Arc::as_ptr(&kernel), CString::new(name)?);
    let owner = Py::new(py, Tables { data, function: Some(run), types, name, _kernel: kernel })?;
    let tables = owner.get();
    // SAFETY: each table has the length that NumPy is told, and NumPy only reads them. They stay in
    // place inside `owner`, which the new ufunc is given to keep.
    unsafe {
        let ufunc = PY_UFUNC_API.PyUFunc_FromFuncAndData(
            py,
            (&raw const tables.function).cast_mut(),
            (&raw const tables.data).cast_mut().cast(),
            tables.types.as_ptr().cast_mut(),
            1,
            input_count,
            output_count,
            NO_IDENTITY,
            tables.name.as_ptr(),
            c"".as_ptr(),
            0,
        );
        let ufunc = Bound::from_owned_ptr_or_err(py, ufunc)?;
        (*ufunc.as_ptr().cast::<PyUFuncObject>()).fields.obj = owner.into_ptr();
        Ok(ufunc)
    }
}

thread_local! {
    /// NumPy looks for no exception after an inner loop, so it waits here.
    static FAILURE: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Must follow each call of a ufunc.
pub fn take_failure() -> PyResult<()> {
    FAILURE.take().map_or(Ok(()), Err)
}

/// The ufunc's inner loop. NumPy has released the GIL, unless the arrays are small.
unsafe extern "C" fn run(
    starts: *mut *mut c_char,
    lengths: *mut npy_intp,
    strides: *mut npy_intp,
    data: *mut c_void,
) {
    if FAILURE.with_borrow(Option::is_some) {
        return;
    }
    // SAFETY: `data` is the kernel in `Tables`, which outlives any call. NumPy passes a length, and
    // for each operand a start and a stride at which that many elements of its type lie.
    let outcome = unsafe {
        let (kernel, count) = (&*data.cast::<Kernel>(), lengths.read() as usize);
        let first_output = input_types(kernel).len();
        let operand =
            |index: usize| (starts.add(index).read().cast::<u8>(), strides.add(index).read());
        let feeds = |input| {
            (first_output..)
                .take(kernel.outputs().len())
                .any(|it| feeds(operand(it), operand(input), count))
        };
        let length = if (0..kernel.inputs().len()).any(feeds) { 1 } else { count.max(1) };
        (0..count).step_by(length).try_for_each(|first| {
            let start = |index: usize| operand(index).0.offset(first as isize * operand(index).1);
            let input = |(index, &dtype)| {
                Input::from_raw_parts(dtype, start(index), &[length], &[operand(index).1])
            };
            let output = |(index, &dtype)| {
                Output::from_raw_parts(dtype, start(index), &[length], &[operand(index).1])
            };
            let inputs: SmallVec<[_; 6]> = kernel.inputs().iter().enumerate().map(input).collect();
            let outputs = (first_output..).zip(kernel.outputs()).map(output);
            interrupt::run(kernel, &inputs, &mut outputs.collect::<SmallVec<[_; 2]>>())
        })
    };
    FAILURE.set(outcome.and_then(|()| interrupt::check_signals()).err());
}

/// Whether an element of the output is a later element of the input, as in `reduce` and
/// `accumulate`. Each is a start and a stride. In any other call NumPy copies such an input.
fn feeds(output: (*mut u8, isize), input: (*mut u8, isize), count: usize) -> bool {
    let lead = output.0.addr().wrapping_sub(input.0.addr()) as isize;
    match output.1 {
        _ if output.1 != input.1 => false,
        0 => lead == 0,
        stride => lead % stride == 0 && (1..count as isize).contains(&(lead / stride)),
    }
}
