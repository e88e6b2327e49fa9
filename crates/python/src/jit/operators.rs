//! The hooks for Python's operators.

use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PySet, PyString, PyTuple};
use rustc_hash::FxHashMap;

use super::classes::{ACTS_ON_SCALARS, Class, NUMBER, OPERAND, PLAIN, SCALAR, type_address};
use super::costs::costs;
use super::escape::escape;
use super::foreign::all_inert;
use super::lazy::{real, settled};
use super::metadata::{is_array, is_lazy_scalar};
use super::node::{Literal, Op, broadcast};
use super::operations::{attempt, is_large, record};
use super::run::{Run, RunMethods, current_run};
use super::{Object, invoke};
use crate::arrays::plain_array;
use crate::calls::call;

struct Operator {
    /// From the module `operator`.
    function: Py<PyAny>,
    op: Op,
}

fn operator(py: Python, name: &str) -> PyResult<&'static Operator> {
    static OPERATORS: PyOnceLock<FxHashMap<String, Operator>> = PyOnceLock::new();
    let operators = OPERATORS.get_or_try_init(py, || {
        let mut operators = FxHashMap::default();
        for (name, function) in python!(py, "estrin._hooks", "FUNCTIONS").cast::<PyDict>()? {
            let op = (python!(py, "estrin._nodes", "operator_op"), &name).into_pyobject(py)?;
            let operator = Operator { function: function.unbind(), op: Op::new(&op)? };
            operators.insert(name.extract()?, operator);
        }
        Ok::<_, PyErr>(operators)
    })?;
    operators.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))
}

/// Bits 0 and 1 of `literals` say which operands are numbers in the source.
#[pyfunction]
#[pyo3(signature = (name, left, right, literals = 0, /))]
pub fn binary<'py>(
    name: &str,
    left: &Object<'py>,
    right: &Object<'py>,
    literals: u8,
) -> PyResult<Object<'py>> {
    let py = left.py();
    let Operator { function, op } = operator(py, name)?;
    let function = function.bind(py);
    let Some(run) = current_run(py) else { return invoke(function, (real(left)?, real(right)?)) };
    run.charge(costs(py)?.hook);
    let (first, second) = (Class::of(left), Class::of(right));
    if first.is(SCALAR) && second.is(SCALAR)
        || first.is(PLAIN) && second.is(PLAIN) && ignores_items(name, left, right)
    {
        return invoke(function, (left, right));
    }
    if !first.is(OPERAND) || !second.is(OPERAND) {
        return invoke(python!(py, "estrin._hooks", "overloaded"), (name, left, right));
    }
    let mut reason = None;
    if is_worth_recording(&run, left, right) && run.may_fuse()? {
        let outcome = if name == "matmul" {
            let matmul = python!(py, "estrin._idioms_reductions", "matmul");
            invoke(matmul, (&run, settled(left), settled(right)))
        } else {
            let mut things = [left.clone(), right.clone()];
            if literals & 2 != 0 && second.is(NUMBER) {
                things[1] = Bound::new(py, Literal::new(right)?)?.into_any();
            } else if literals & 1 != 0 && first.is(NUMBER) {
                things[0] = Bound::new(py, Literal::new(left)?)?.into_any();
            }
            record(&run, op.clone_ref(py), &things, true)
        };
        match attempt(py, outcome)? {
            Ok(result) => return Ok(result),
            Err(why) => reason = Some(why),
        }
    }
    in_python(function, reason, &(left, right).into_pyobject(py)?, false)
}

/// Whether an operator on containers leaves any lazy array in them alone.
fn ignores_items(name: &str, left: &Object, right: &Object) -> bool {
    let has_int = left.is_exact_instance_of::<PyInt>() || right.is_exact_instance_of::<PyInt>();
    matches!(name, "add" | "mul" | "or") && (has_int || type_address(left) == type_address(right))
}

fn is_worth_recording(run: &Bound<Run>, left: &Object, right: &Object) -> bool {
    if Class::of(left).is(ACTS_ON_SCALARS) || Class::of(right).is(ACTS_ON_SCALARS) {
        return [left, right]
            .iter()
            .any(|it| is_array(it) && !is_lazy_scalar(it) && is_large(run, it));
    }
    is_large(run, left) || is_large(run, right) || is_outer_product(run, left, right)
}

/// A column and a row may each be small, and yet make a large result.
fn is_outer_product(run: &Bound<Run>, left: &Object, right: &Object) -> bool {
    let (Some(left), Some(right)) = (plain_array(left), plain_array(right)) else { return false };
    let mut shape = left.shape().into();
    broadcast(&mut shape, right.shape())
        && shape.iter().product::<usize>() >= 8 * run.borrow().smallest
}

#[pyfunction]
pub fn unary<'py>(name: &str, operand: &Object<'py>) -> PyResult<Object<'py>> {
    let py = operand.py();
    let Operator { function, op } = operator(py, name)?;
    if Class::of(operand).is(SCALAR) {
        return invoke(function.bind(py), (operand,));
    }
    if !is_array(operand) {
        return invoke(python!(py, "estrin._hooks", "overloaded"), (name, operand));
    }
    let mut reason = None;
    if let Some(run) = current_run(py)
        && is_large(&run, operand)
        && run.may_fuse()?
    {
        match attempt(py, record(&run, op.clone_ref(py), std::slice::from_ref(operand), true))? {
            Ok(result) => return Ok(result),
            Err(why) => reason = Some(why),
        }
    }
    in_python(function.bind(py), reason, &(operand,).into_pyobject(py)?, false)
}

/// The operation itself, on real arrays. If it `writes`, that is to its first operand.
#[pyfunction]
#[pyo3(signature = (function, reason, /, *operands, writes = false))]
pub fn in_python<'py>(
    function: &Object<'py>,
    reason: Option<Object<'py>>,
    operands: &Bound<'py, PyTuple>,
    writes: bool,
) -> PyResult<Object<'py>> {
    let py = function.py();
    let Some(run) = current_run(py) else {
        let operands = operands.iter().map(|it| real(&it)).collect::<PyResult<Vec<_>>>()?;
        return call(function, &PyTuple::new(py, operands)?, None);
    };
    run.charge(costs(py)?.hook);
    if let Some(reason) = reason.filter(|_| is_large(&run, operands)) {
        let name = || function.getattr("__name__")?.cast_into::<PyString>().map_err(PyErr::from);
        run.note(|| Ok(format!("NumPy: `{}`, since {reason}", name()?)))?;
    }
    let operands = run.escape(operands)?.cast_into::<PyTuple>()?;
    if run.borrow().has_to_protect(py) && !all_inert(operands.iter())? {
        Run::before_foreign_code(&run)?;
    } else if writes && plain_array(&operands.get_item(0)?).is_some() {
        Run::protect(&run, operands.get_slice(0, 1).into_any())?;
    }
    run.borrow_mut().before_any_call();
    call(function, &operands, None)
}

/// `item in container`
#[pyfunction]
pub fn contains<'py>(item: &Object<'py>, container: &Object<'py>) -> PyResult<bool> {
    let py = item.py();
    let function = python!(py, "operator", "contains");
    if !Class::of(container).is(PLAIN) || is_array(item) {
        let reason = pyo3::intern!(py, "it searches an array").as_any().clone();
        return in_python(function, Some(reason), &(container, item).into_pyobject(py)?, false)?
            .is_truthy();
    }
    let is_hashed =
        container.is_exact_instance_of::<PyDict>() || container.is_exact_instance_of::<PySet>();
    // The items of any other container are compared, and so must be real.
    let container = if is_hashed { container.clone() } else { escape(container)? };
    invoke(function, (container, escape(item)?))?.is_truthy()
}
