//! NumPy's arrays and scalars, and Python's numbers, as the executor's views.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::null_mut;

use estrin::{DType, Input, Output};
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NPY_TYPES, NpyTypes, PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};
use smallvec::{SmallVec, smallvec};

pub type Array<'py> = Bound<'py, PyUntypedArray>;
pub type Shape = SmallVec<[usize; 4]>;

pub fn type_number(dtype: DType) -> PyResult<c_int> {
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
    } as c_int)
}

/// An `ndarray` itself, and no subclass.
pub fn plain_array<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<&'a Array<'py>> {
    value.cast_exact().ok()
}

/// NumPy's number for the type of the elements, if they are in this machine's byte order.
pub fn native_type(array: &Array) -> Option<c_int> {
    let dtype = array.dtype();
    (dtype.is_native_byteorder() != Some(false)).then(|| dtype.num())
}

/// Room for one element of any type.
pub type Scalar = [u64; 2];

/// Writes a number as `dtype`. Gives `None` if that would take a conversion, or if it does not fit.
pub fn read_scalar(value: &Bound<PyAny>, dtype: DType, room: &mut Scalar) -> Option<()> {
    match dtype {
        DType::F64 if let Ok(float) = value.cast::<PyFloat>() => room[0] = float.value().to_bits(),
        DType::I64 if value.is_exact_instance_of::<PyInt>() => {
            room[0] = value.extract::<i64>().ok()? as u64;
        }
        DType::C128 if let Ok(complex) = value.cast::<PyComplex>() => {
            *room = [complex.real().to_bits(), complex.imag().to_bits()];
        }
        DType::Bool if let Ok(truth) = value.cast::<PyBool>() => {
            room[0] = u64::from_ne_bytes([truth.is_true().into(); 8]);
        }
        // SAFETY: the thread is attached. The value is read only if it is a NumPy scalar of
        // `dtype`, for which there is room.
        _ => unsafe {
            let py = value.py();
            let generic = npyffi::get_type_object(py, NpyTypes::PyGenericArrType_Type);
            (pyo3::ffi::PyObject_TypeCheck(value.as_ptr(), generic) != 0).then_some(())?;
            let own = PY_ARRAY_API.PyArray_DescrFromScalar(py, value.as_ptr());
            let own = Bound::from_owned_ptr_or_err(py, own.cast()).ok()?;
            (own.cast::<PyArrayDescr>().ok()?.num() == type_number(dtype).ok()?).then_some(())?;
            PY_ARRAY_API.PyArray_ScalarAsCtype(py, value.as_ptr(), room.as_mut_ptr().cast());
        },
    }
    Some(())
}

fn data(array: &Array) -> *mut u8 {
    // SAFETY: the array is alive.
    unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() }
}

fn has_type(array: &Array, dtype: DType) -> bool {
    native_type(array).is_some_and(|own| type_number(dtype).is_ok_and(|wanted| own == wanted))
}

pub fn as_input<'a>(array: &'a Array, dtype: DType) -> Option<Input<'a>> {
    // SAFETY: these are the array's own elements, and it stays alive. As with any function of
    // NumPy's, it is for the user's other threads to leave them alone during the call.
    has_type(array, dtype).then(|| unsafe {
        Input::from_raw_parts(dtype, data(array), array.shape(), array.strides())
    })
}

pub fn scalar_input(scalar: &Scalar, dtype: DType) -> Input<'_> {
    // SAFETY: a `Scalar` is as large as any element, and stays borrowed.
    unsafe { Input::from_raw_parts(dtype, scalar.as_ptr().cast(), &[], &[]) }
}

pub fn is_writable(array: &Array) -> bool {
    // SAFETY: the array is alive.
    let flags = unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).flags };
    flags & NPY_ARRAY_WRITEABLE != 0
}

pub fn as_output<'a>(array: &'a Array, dtype: DType) -> Option<Output<'a>> {
    // SAFETY: as for an input, and the array is writable.
    (has_type(array, dtype) && is_writable(array)).then(|| unsafe {
        Output::from_raw_parts(dtype, data(array), array.shape(), array.strides())
    })
}

/// The axes of a result, the fastest first, as a ufunc would lay them out beside `operands`. An
/// axis moves inside another only if every operand that steps along both has it inside.
pub fn memory_order(operands: &[&Array], rank: usize) -> Shape {
    let step = |array: &Array, axis: usize| match (axis + array.ndim()).checked_sub(rank) {
        Some(own) if array.shape()[own] > 1 => array.strides()[own].unsigned_abs(),
        _ => 0,
    };
    let mut order = Shape::new();
    for axis in (0..rank).rev() {
        let mut place = order.len();
        for (position, &inner) in order.iter().enumerate().rev() {
            let steps = operands.iter().map(|array| (step(array, axis), step(array, inner)));
            let votes = steps.filter(|&(own, other)| own != 0 && other != 0);
            match votes.map(|(own, other)| own < other).min() {
                Some(true) => place = position,
                Some(false) => break,
                None => {}
            }
        }
        order.insert(place, axis);
    }
    order
}

/// A new array, whose elements are yet to be written. `order` has its axes, the fastest first.
pub fn empty<'py>(
    py: Python<'py>,
    dtype: DType,
    shape: &[usize],
    order: &[usize],
) -> PyResult<Array<'py>> {
    let mut strides: SmallVec<[npy_intp; 4]> = smallvec![0; shape.len()];
    let mut step = dtype.size();
    for &axis in order {
        strides[axis] = step as npy_intp;
        // NumPy refuses a shape whose size overflows.
        step = step.wrapping_mul(shape[axis].max(1));
    }
    // SAFETY: the lengths came from arrays, so they fit an `npy_intp`, and there is a stride for
    // each. NumPy only reads both, and takes over the reference to the type.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            PY_ARRAY_API.PyArray_DescrFromType(py, type_number(dtype)?),
            shape.len() as c_int,
            shape.as_ptr().cast_mut().cast(),
            strides.as_mut_ptr(),
            null_mut(),
            0,
            null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// A NumPy scalar for an array without axes, and otherwise the array.
pub fn as_result(array: Array<'_>) -> PyResult<Bound<'_, PyAny>> {
    let py = array.py();
    // SAFETY: `PyArray_Return` takes over a reference to an array, and gives a new reference.
    unsafe {
        Bound::from_owned_ptr_or_err(py, PY_ARRAY_API.PyArray_Return(py, array.into_ptr().cast()))
    }
}

/// The inverse of `as_result`.
pub fn from_result(result: Bound<'_, PyAny>) -> PyResult<Array<'_>> {
    let py = result.py();
    // SAFETY: `PyArray_EnsureArray` takes over a reference to any object, and gives a new reference
    // to an array.
    unsafe {
        let array = PY_ARRAY_API.PyArray_EnsureArray(py, result.into_ptr());
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}
