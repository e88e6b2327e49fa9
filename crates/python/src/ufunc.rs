//! A kernel as a true NumPy ufunc with one loop.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::Arc;

use estrin::{DType, Kernel};
use numpy::npyffi::{NPY_TYPES, PY_UFUNC_API, PyUFuncGenericFunction, PyUFuncObject, npy_intp};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::strided::{self, Operand};
use crate::{CompileError, contain, threads};

const MAX_OPERANDS: usize = 64;
const NO_IDENTITY: c_int = -1;

/// A kernel for one signature.
#[pyclass(frozen, module = "estrin._native")]
pub struct Loop {
    #[pyo3(get)]
    pub ufunc: Py<PyAny>,
    pub kernel: Arc<Kernel>,
}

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

fn type_number(dtype: DType) -> PyResult<c_char> {
    use NPY_TYPES::*;
    let long_is_64_bits = size_of::<std::ffi::c_long>() == 8;
    Ok(match dtype {
        DType::Bool => NPY_BOOL,
        DType::I8 => NPY_BYTE,
        DType::I16 => NPY_SHORT,
        DType::I32 => NPY_INT,
        DType::I64 if long_is_64_bits => NPY_LONG,
        DType::I64 => NPY_LONGLONG,
        DType::U8 => NPY_UBYTE,
        DType::U16 => NPY_USHORT,
        DType::U32 => NPY_UINT,
        DType::U64 if long_is_64_bits => NPY_ULONG,
        DType::U64 => NPY_ULONGLONG,
        DType::F16 => NPY_HALF,
        DType::F32 => NPY_FLOAT,
        DType::F64 => NPY_DOUBLE,
        DType::C64 => NPY_CFLOAT,
        DType::C128 => NPY_CDOUBLE,
        _ => return Err(PyTypeError::new_err(format!("NumPy has no {}", dtype.numpy_name()))),
    } as c_char)
}

/// A ufunc needs an input, so one without any is given a boolean to ignore.
fn input_types(kernel: &Kernel) -> &[DType] {
    if kernel.inputs().is_empty() { &[DType::Bool] } else { kernel.inputs() }
}

impl Loop {
    pub fn new(py: Python, name: &str, kernel: Kernel) -> PyResult<Loop> {
        let (inputs, outputs) = (input_types(&kernel), kernel.outputs());
        let (input_count, output_count) = (inputs.len() as c_int, outputs.len() as c_int);
        let types = inputs.iter().chain(outputs).map(|&dtype| type_number(dtype));
        let types = types.collect::<PyResult<Vec<_>>>()?;
        if types.len() > MAX_OPERANDS || output_count == 0 {
            return Err(CompileError::new_err(format!(
                "a NumPy ufunc has at least 1 result and at most {MAX_OPERANDS} operands, \
                 but this has {input_count} inputs and {output_count} results"
            )));
        }
        let kernel = Arc::new(kernel);
        let (data, name) = (Arc::as_ptr(&kernel), CString::new(name)?);
        let tables = Tables { data, function: Some(run), types, name, _kernel: kernel.clone() };
        let owner = Py::new(py, tables)?;
        let tables = owner.get();
        // SAFETY: each table has the length that NumPy is told, and NumPy only reads them. They
        // stay in place inside `owner`, which the new ufunc is given to keep.
        let ufunc = unsafe {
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
            ufunc.unbind()
        };
        Ok(Loop { ufunc, kernel })
    }

    /// Refuses, as NumPy does, a Python integer that does not fit the type that it meets.
    pub fn check_integers<'py>(
        &self,
        argument: impl Fn(usize) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<()> {
        for &(input, dtype) in self.kernel.narrowed() {
            let number: i64 = argument(input)?.extract()?;
            if !dtype.holds(number.into()) {
                let message =
                    format!("Python integer {number} out of bounds for {}", dtype.numpy_name());
                return Err(PyOverflowError::new_err(message));
            }
        }
        Ok(())
    }
}

#[pymethods]
impl Loop {
    #[getter]
    fn inputs(&self) -> Vec<&'static str> {
        input_types(&self.kernel).iter().map(|dtype| dtype.numpy_name()).collect()
    }

    #[getter]
    fn outputs(&self) -> Vec<&'static str> {
        self.kernel.outputs().iter().map(|dtype| dtype.numpy_name()).collect()
    }

    #[getter]
    fn warning(&self) -> Option<&str> {
        self.kernel.warning()
    }

    #[pyo3(name = "check_integers")]
    fn check_integers_of(&self, arguments: &Bound<PyAny>) -> PyResult<()> {
        self.check_integers(|index| arguments.get_item(index))
    }

    /// Whether so many elements are worth more than one thread.
    fn splits(&self, count: usize) -> bool {
        self.kernel.splits(threads(), count)
    }

    /// Calls `work(start, stop)`, from several threads, on ranges that cover `0..count`.
    fn split(&self, py: Python, count: usize, work: Py<PyAny>) -> PyResult<()> {
        let failure = std::sync::OnceLock::new();
        py.detach(|| {
            self.kernel.split_coarsely(threads(), count, |range| {
                let outcome =
                    Python::attach(|py| work.call1(py, (range.start, range.end)).map(drop));
                _ = outcome.map_err(|error| failure.set(error));
            });
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// The ufunc's inner loop. NumPy has released the GIL, unless the arrays are small.
unsafe extern "C" fn run(
    starts: *mut *mut c_char,
    lengths: *mut npy_intp,
    strides: *mut npy_intp,
    data: *mut c_void,
) {
    // SAFETY: `data` is the kernel in `Tables`, which outlives any call. NumPy passes a length, and
    // for each operand a start and a stride at which that many aligned elements of its type lie.
    let outcome = contain(|| unsafe {
        let kernel = &*data.cast::<Kernel>();
        let ignored = usize::from(kernel.inputs().is_empty());
        let dtypes = (ignored..).zip(kernel.inputs().iter().chain(kernel.outputs()));
        let operand = |(index, dtype): (usize, &DType)| Operand {
            start: starts.add(index).read().cast(),
            stride: strides.add(index).read(),
            size: dtype.size(),
        };
        let operands: SmallVec<[Operand; 8]> = dtypes.map(operand).collect();
        strided::run(kernel, &operands, lengths.read() as usize);
    });
    // Lanes that a kernel discards raise flags too, so its flags say nothing of its results.
    // SAFETY: the token only fetches NumPy's table of functions, which `Loop::new` has loaded, and
    // clearing the flags touches no Python object.
    unsafe { PY_UFUNC_API.PyUFunc_clearfperr(Python::assume_attached()) };
    if let Err(error) = outcome {
        Python::attach(|py| error.restore(py));
    }
}
