//! A kernel for one signature, and its call on operands that need no conversion.

use std::sync::Arc;

use estrin::{DType, Input, Kernel, Output};
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::{SmallVec, smallvec};

use crate::arrays::{self, Array, Scalar, plain_array};
use crate::calls::call;
use crate::{exception, interrupt, ufunc};

/// As in NumPy, a call on fewer elements keeps the GIL, which takes longer to get back.
const BRIEF: usize = 500;

#[pyclass(frozen, module = "estrin._native")]
pub struct Loop {
    pub kernel: Arc<Kernel>,
    /// Even one element may take long.
    pub iterates: bool,
}

impl Loop {
    /// The result, or a tuple of several. `out` is empty, or has an array for each. Gives `None`
    /// for a call that needs the ufunc: one with a subclass, or with a type to convert.
    pub fn call<'py>(
        &self,
        py: Python<'py>,
        operands: &[&Bound<'py, PyAny>],
        out: &[Bound<'py, PyAny>],
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let kernel = &*self.kernel;
        let mut scalars: SmallVec<[Scalar; 8]> = smallvec![Scalar::default(); operands.len()];
        let mut inputs = SmallVec::<[Input; 6]>::new();
        let mut arrays = SmallVec::<[&Array; 8]>::new();
        for ((operand, &dtype), room) in operands.iter().zip(kernel.inputs()).zip(&mut scalars) {
            let array = plain_array(operand);
            arrays.extend(array);
            let input = match array {
                Some(array) => arrays::as_input(array, dtype),
                None => arrays::read_scalar(operand, dtype, room)
                    .map(|()| arrays::scalar_input(room, dtype)),
            };
            let Some(input) = input else { return Ok(None) };
            inputs.push(input);
        }

        let mut results = SmallVec::<[Array; 2]>::new();
        if out.is_empty() && kernel.is_elementwise() {
            let shape = match arrays.first() {
                Some(first) if arrays.iter().all(|it| it.shape().iter().eq(first.shape())) => {
                    arrays::Shape::from_slice(first.shape())
                }
                _ => estrin::broadcast_shape(&inputs).map_err(exception)?.into(),
            };
            let order = arrays::memory_order(&arrays, shape.len());
            for &dtype in kernel.outputs() {
                results.push(arrays::empty(py, dtype, &shape, &order)?);
            }
        } else if out.is_empty() {
            let shapes = kernel.output_shapes(&inputs).map_err(exception)?;
            for (&dtype, shape) in kernel.outputs().iter().zip(shapes) {
                let alike: Vec<_> =
                    arrays.iter().copied().filter(|it| it.shape() == shape).collect();
                results.push(arrays::empty(
                    py,
                    dtype,
                    &shape,
                    &arrays::memory_order(&alike, shape.len()),
                )?);
            }
        } else {
            results.extend(out.iter().filter_map(plain_array).cloned());
        }
        let views = results.iter().zip(kernel.outputs());
        let mut outputs: SmallVec<[Output; 2]> =
            views.filter_map(|(array, &dtype)| arrays::as_output(array, dtype)).collect();
        if outputs.len() != kernel.outputs().len() || out.len() > outputs.len() {
            return Ok(None);
        }

        let mut run = || interrupt::run(kernel, &inputs, &mut outputs);
        let is_brief = !self.iterates
            && results.iter().all(|array| array.len() < BRIEF)
            && (kernel.is_elementwise()
                || arrays.iter().fold(1, |size, array| array.len().saturating_mul(size)) < BRIEF);
        match (is_brief, self.iterates) {
            (true, _) => run(),
            (_, false) => py.detach(run),
            (_, true) => interrupt::watching(py, || py.detach(run)),
        }?;
        drop(outputs);
        let finish = |array: Array<'py>| match out.is_empty() && array.ndim() == 0 {
            true => arrays::as_result(array),
            false => Ok(array.into_any()),
        };
        if results.len() == 1 {
            return results.pop().map(finish).transpose();
        }
        let results = results.into_iter().map(finish).collect::<PyResult<Vec<_>>>()?;
        Ok(Some(PyTuple::new(py, results)?.into_any()))
    }
}

fn names(dtypes: &[DType]) -> Vec<&'static str> {
    dtypes.iter().map(|dtype| dtype.numpy_name()).collect()
}

#[pymethods]
impl Loop {
    #[getter]
    fn inputs(&self) -> Vec<&'static str> {
        names(self.kernel.inputs())
    }

    #[getter]
    fn outputs(&self) -> Vec<&'static str> {
        names(self.kernel.outputs())
    }

    #[getter]
    fn is_elementwise(&self) -> bool {
        self.kernel.is_elementwise()
    }

    #[getter]
    fn warning(&self) -> Option<&str> {
        self.kernel.warning()
    }

    #[pyo3(name = "call")]
    fn call_from_python<'py>(
        &self,
        py: Python<'py>,
        operands: Vec<Bound<'py, PyAny>>,
        out: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.call(py, &operands.iter().collect::<Vec<_>>(), &out)
    }

    /// Calls its ufunc, or a method of that, and raises what the inner loop could not.
    #[pyo3(signature = (function, /, *arguments, **keywords))]
    fn call_ufunc<'py>(
        &self,
        function: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let work = || {
            let result = call(function, arguments, keywords);
            ufunc::take_failure().and(result)
        };
        if self.iterates { interrupt::watching(function.py(), work) } else { work() }
    }

    fn ufunc<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        ufunc::new(py, name, self.kernel.clone())
    }
}
