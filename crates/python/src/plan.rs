//! What a call does before its kernel runs: Python's work on numbers, and the guards of a trace.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;

use crate::calls::call;
use crate::loops::Loop;

/// A call's leaves, and then the value of each step.
pub type Slots<'py> = SmallVec<[Bound<'py, PyAny>; 16]>;

/// A function, the slots of its operands, and what it must give: a type, or that very value. Or
/// else no function, no operands and a constant.
#[derive(FromPyObject)]
struct Step(Option<Py<PyAny>>, Vec<usize>, Py<PyAny>);

/// The base of the Python class, which adds what only the slow way needs.
#[pyclass(frozen, subclass, module = "estrin._native")]
pub struct Plan {
    steps: Vec<Step>,
    /// The slot of each input of the kernel.
    operands: Vec<usize>,
    #[pyo3(get, name = "loop")]
    pub compiled: Py<Loop>,
    /// The kernel's results are the function's as they are.
    pub is_bare: bool,
}

impl Plan {
    /// Appends the value of each step. False if one fails or gives what the trace did not see, so
    /// that the function itself must say what happens.
    pub fn advance<'py>(&self, py: Python<'py>, slots: &mut Slots<'py>) -> PyResult<bool> {
        for Step(function, operands, expected) in &self.steps {
            let Some(function) = function else {
                slots.push(expected.bind(py).clone());
                continue;
            };
            let operands = PyTuple::new(py, operands.iter().map(|&slot| &slots[slot]))?;
            match call(function.bind(py), &operands, None) {
                Ok(value)
                    if value.get_type_ptr().cast() == expected.as_ptr() || value.is(expected) =>
                {
                    slots.push(value);
                }
                Err(error) if !error.is_instance_of::<PyException>(py) => return Err(error),
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub fn operands<'a, 'py>(&self, slots: &'a Slots<'py>) -> SmallVec<[&'a Bound<'py, PyAny>; 8]> {
        self.operands.iter().map(|&slot| &slots[slot]).collect()
    }
}

#[pymethods]
impl Plan {
    #[new]
    fn new(steps: Vec<Step>, operands: Vec<usize>, compiled: Py<Loop>, is_bare: bool) -> Plan {
        Plan { steps, operands, compiled, is_bare }
    }

    /// The kernel's operands, if this plan holds for these leaves.
    #[pyo3(name = "operands")]
    fn operands_for<'py>(
        &self,
        py: Python<'py>,
        leaves: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let mut slots = Slots::from_vec(leaves);
        let holds = self.advance(py, &mut slots)?;
        Ok(holds.then(|| self.operands(&slots).into_iter().cloned().collect()))
    }
}
