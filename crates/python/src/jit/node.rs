//! The values that `jit` has put off computing.

use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyString, PyTuple};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::classes::{Class, SIGNED, type_address};
use super::costs::{Cost, costs};
use super::memo::{Key, memo, serial_number};
use super::run::current_run;
use super::{Object, Unfusable, address, invoke, invoke_bare};
use crate::arrays::{Array, Shape};

/// A run computes a chain long before this. It bounds the recursion over what one handler makes.
const DEEPEST: u32 = 400;
/// NumPy takes a row of so many elements where it lies, whatever the other operands' shapes.
const LONG_ROW: usize = 4096;

/// Each is a node, a `Literal` or a number.
pub type Operands = SmallVec<[Py<PyAny>; 3]>;

/// What a node does, as `_nodes.Op` has it.
pub struct Op {
    pub tuple: Py<PyTuple>,
    pub serial_number: u64,
    /// It is not elementwise.
    pub is_array_op: bool,
    /// It is a stack or a concatenation, into which `_shaping.py` looks.
    pub is_join: bool,
    pub is_power: bool,
}

impl Op {
    pub fn new(tuple: &Bound<PyTuple>) -> PyResult<Op> {
        let is_array_op = tuple.get_item(0)?.is(python!(tuple.py(), "estrin._nodes", "array_op"));
        let mut is_join = false;
        if is_array_op {
            let words = tuple.get_item(1)?.cast_into::<PyString>()?;
            is_join = matches!(words.to_str()?.split(' ').next(), Some("stack" | "concatenate"));
        }
        let serial_number = serial_number(tuple)?;
        let second = tuple.get_item(1)?;
        let is_power = second.is(python!(tuple.py(), "numpy", "power"))
            || second.cast_exact::<PyString>().is_ok_and(|name| name == "pow");
        Ok(Op { tuple: tuple.clone().unbind(), serial_number, is_array_op, is_join, is_power })
    }

    pub fn clone_ref(&self, py: Python) -> Op {
        Op { tuple: self.tuple.clone_ref(py), ..*self }
    }
}

/// A number that stands in the source, and so can be compiled in.
#[pyclass(frozen, module = "estrin._native")]
pub struct Literal {
    #[pyo3(get)]
    value: Py<PyAny>,
    /// With its class, this tells it from every other number: 0.0 from -0.0 too.
    bits: [u64; 2],
}

#[pymethods]
impl Literal {
    #[new]
    pub fn new(value: &Object) -> PyResult<Literal> {
        let bits = if let Ok(float) = value.cast_exact::<PyFloat>() {
            [0, float.value().to_bits()]
        } else if let Ok(Ok(int)) = value.cast_exact::<PyInt>().map(|it| it.extract::<i64>()) {
            [1, int as u64]
        } else {
            [2, serial_number(value.repr()?.as_any())?]
        };
        Ok(Literal { value: value.clone().unbind(), bits })
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        self.value.bind(py).repr()
    }
}

/// Appends all that an op's type, and its kernel, may depend on of a number or a `Literal`.
pub fn describe_number(number: &Object, key: &mut Key) -> PyResult<()> {
    /// Between two of these widths in bits, integers fit the same types.
    const WIDTHS: [u64; 9] = [7, 8, 15, 16, 31, 32, 63, 64, 1000];
    key.push(type_address(number));
    if let Ok(literal) = number.cast_exact::<Literal>() {
        key.extend(literal.get().bits);
    } else if number.is_exact_instance_of::<PyInt>() {
        let (is_negative, bits) = match number.extract::<i64>() {
            Ok(int) => (int < 0, 64 - u64::from(int.max(!int).leading_zeros())),
            Err(_) => {
                let is_negative = number.lt(0)?;
                let size = if is_negative { number.bitnot()? } else { number.clone() };
                (is_negative, size.call_method0("bit_length")?.extract()?)
            }
        };
        key.extend([is_negative.into(), WIDTHS.partition_point(|&it| it < bits) as u64]);
    } else if Class::of(number).is(SIGNED) {
        key.push((number.extract::<i64>()? < 0).into());
    }
    Ok(())
}

/// It never changes its value. Once it has an `array`, it is a *leaf* and has no operands.
#[pyclass(module = "estrin._native")]
pub struct Node {
    pub op: Option<Op>,
    pub operands: Operands,
    #[pyo3(get)]
    pub dtype: Py<PyArrayDescr>,
    pub shape: Shape,
    #[pyo3(get)]
    pub size: usize,
    #[pyo3(get, set)]
    pub array: Option<Py<PyUntypedArray>>,
    /// Code that we cannot see may write to the array.
    #[pyo3(get, set)]
    pub is_exposed: bool,
    /// Its elements have proved to be valid indices into an axis of this length, unless that is 0.
    #[pyo3(get, set)]
    indexes: usize,
    pub depth: u32,
    pub unit_cost: Cost,
    /// The time that NumPy would take, until a kernel is credited with it.
    pub credit: f64,
    /// The time that a kernel takes: for this op alone, and for all of them from the leaves on.
    pub cost: f64,
    pub work: f64,
}

pub fn as_node<'a, 'py>(thing: &'a Object<'py>) -> Option<&'a Bound<'py, Node>> {
    thing.cast_exact().ok()
}

impl Node {
    pub fn new<'py>(
        op: Option<Op>,
        operands: Operands,
        dtype: Bound<'py, PyArrayDescr>,
        shape: Shape,
        unit_cost: Cost,
    ) -> PyResult<Node> {
        let size = shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length));
        let (mut elements, mut depth, mut work) = (size, 0, 0.0);
        let mut repeats = false;
        for operand in operands.iter().filter_map(|it| as_node(it.bind(dtype.py()))) {
            let operand = operand.borrow();
            elements = elements.max(operand.size);
            depth = depth.max(operand.depth + 1);
            work += operand.work;
            repeats |= (2..size).contains(&operand.size);
        }
        if depth > DEEPEST {
            return Err(Unfusable::new_err("the chain of operations is too long"));
        }
        let Cost(mut credit, cost) = unit_cost;
        let is_elementwise = op.as_ref().is_some_and(|op| !op.is_array_op);
        if repeats && is_elementwise && shape.last() < Some(&LONG_ROW) {
            credit += costs(dtype.py())?.broadcasting;
        }
        let (credit, cost) = (credit * elements as f64, cost * elements as f64);
        Ok(Node {
            op,
            operands,
            dtype: dtype.unbind(),
            shape,
            size,
            array: None,
            is_exposed: false,
            indexes: 0,
            depth,
            unit_cost,
            credit,
            cost,
            work: work + cost,
        })
    }

    /// NumPy's number for its type.
    pub fn type_number(&self, py: Python) -> u64 {
        self.dtype.bind(py).num() as u64
    }

    /// Whether it is a leaf whose elements all have one address.
    pub fn is_uniform(&self, py: Python) -> bool {
        self.array.as_ref().is_some_and(|array| is_uniform(array.bind(py)))
    }

    pub fn hold(this: &Bound<Node>, array: Array) {
        let mut node = this.borrow_mut();
        let dropped = (node.op.take(), std::mem::take(&mut node.operands));
        (node.array, node.depth, node.work) = (Some(array.unbind()), 0, 0.0);
        drop(node);
        drop(dropped);
    }
}

pub fn is_uniform(array: &Array) -> bool {
    array.strides().iter().all(|&step| step == 0)
}

#[pymethods]
impl Node {
    #[new]
    fn from_python(
        op: &Bound<PyTuple>,
        operands: Vec<Py<PyAny>>,
        dtype: Bound<PyArrayDescr>,
        shape: Vec<usize>,
        cost: Cost,
    ) -> PyResult<Node> {
        Node::new(Some(Op::new(op)?), operands.into(), dtype, shape.into(), cost)
    }

    #[getter]
    fn op<'py>(&self, py: Python<'py>) -> Bound<'py, PyTuple> {
        self.op.as_ref().map_or_else(|| PyTuple::empty(py), |op| op.tuple.bind(py).clone())
    }

    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.operands)
    }

    #[getter]
    pub fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }
}

pub fn is_supported(dtype: &Bound<PyArrayDescr>) -> PyResult<bool> {
    static NUMBERS: PyOnceLock<Vec<i32>> = PyOnceLock::new();
    let py = dtype.py();
    let numbers = NUMBERS.get_or_try_init(py, || {
        let dtypes = python!(py, "estrin._classes", "DTYPES").try_iter()?;
        dtypes.map(|it| Ok(it?.cast::<PyArrayDescr>()?.num())).collect::<PyResult<_>>()
    })?;
    // A result would have to inherit metadata by NumPy's rules.
    let is_bare = dtype.getattr(intern!(py, "metadata"))?.is_none();
    Ok(is_bare && numbers.contains(&dtype.num()) && dtype.is_native_byteorder() != Some(false))
}

/// Of an array to which nothing else refers.
#[pyfunction]
pub fn private_leaf<'py>(array: &Array<'py>) -> PyResult<Bound<'py, Node>> {
    let dtype = array.dtype();
    if !is_supported(&dtype)? {
        return Err(Unfusable::new_err(format!("estrin cannot compute with {dtype:?}")));
    }
    let mut node = Node::new(None, Operands::new(), dtype, array.shape().into(), Cost::default())?;
    node.array = Some(array.clone().unbind());
    Bound::new(array.py(), node)
}

#[pyfunction]
pub fn leaves<'py>(node: Bound<'py, Node>) -> Vec<Bound<'py, Node>> {
    let py = node.py();
    let (mut pending, mut seen, mut found) = (vec![node], FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        if seen.insert(address(&node)) {
            let inner = node.borrow();
            pending.extend(inner.operands.iter().filter_map(|it| as_node(it.bind(py))).cloned());
            found.extend(inner.array.is_some().then(|| node.clone()));
        }
    }
    found
}

/// Widens `shape` so that `other` broadcasts to it. False if none does.
pub fn broadcast(shape: &mut Shape, other: &[usize]) -> bool {
    let missing = other.len().saturating_sub(shape.len());
    shape.insert_from_slice(0, &other[..missing]);
    shape.iter_mut().rev().zip(other.iter().rev()).all(|(length, &other)| {
        if *length == 1 {
            *length = other;
        }
        other == 1 || other == *length
    })
}

/// The type and the cost of an elementwise op on operands of some kinds.
#[pyclass(frozen)]
struct Typing(Py<PyArrayDescr>, Cost);

pub fn typed_node<'py>(py: Python<'py>, op: Op, operands: Operands) -> PyResult<Bound<'py, Node>> {
    let is_correct = current_run(py).is_some_and(|run| run.borrow().fuses_only_correct());
    let (mut key, mut shape) = (Key::from_slice(&[op.serial_number]), Shape::new());
    key.push(is_correct.into());
    for operand in &operands {
        let operand = operand.bind(py);
        let Some(node) = as_node(operand) else {
            describe_number(operand, &mut key)?;
            continue;
        };
        let node = node.borrow();
        key.push(node.type_number(py));
        if !broadcast(&mut shape, &node.shape) {
            return Err(PyValueError::new_err("the shapes do not broadcast together"));
        }
    }
    let found = memo!(py, "TYPED_OPS").get_or_insert(py, &key, || {
        let try_out = python!(py, "estrin._nodes", "try_out");
        let found = invoke(try_out, (&op.tuple, PyTuple::new(py, &operands)?, is_correct))?;
        if found.is_exact_instance_of::<PyString>() {
            return Ok(found);
        }
        let (dtype, cost) = found.extract()?;
        Ok(Bound::new(py, Typing(dtype, cost))?.into_any())
    })?;
    let Ok(Typing(dtype, cost)) = found.cast_exact::<Typing>().map(Bound::get) else {
        return Err(Unfusable::new_err(found.unbind()));
    };
    Bound::new(py, Node::new(Some(op), operands, dtype.bind(py).clone(), shape, *cost)?)
}

#[pyfunction]
pub fn elementwise<'py>(
    op: &Bound<'py, PyTuple>,
    operands: Vec<Py<PyAny>>,
) -> PyResult<Bound<'py, Node>> {
    typed_node(op.py(), Op::new(op)?, operands.into())
}

/// A copy in C's order.
pub fn copied<'py>(array: &Array<'py>) -> PyResult<Array<'py>> {
    Ok(invoke_bare(&array.getattr(intern!(array.py(), "copy"))?)?.cast_into()?)
}
