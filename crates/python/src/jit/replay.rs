//! Handlers that are run once for each kind of call, and replayed from then on.
//!
//! A reduction's handler takes microseconds to understand its options. What it records depends
//! only on those, and on its array's type, shape and layout. So the nodes that it made are kept as
//! a *template*, in which the array's own node is left open.

use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PySlice, PyTuple};

use super::classes::{Class, OPTION, type_address};
use super::costs::Cost;
use super::lazy::{Lazy, as_lazy, current, node_of, owner_of, view_of};
use super::memo::{Key, memo};
use super::node::{Node, Op, Operands, as_node, is_supported, is_uniform, private_leaf};
use super::operations::{new_lazy, operand};
use super::run::{Run, TINY};
use super::{Object, address};
use crate::arrays::{Shape, is_writable, plain_array};
use crate::calls::call;

const LONGEST_KEY: usize = 96;
const MOST_NODES: usize = 32;

/// A handler of the run, one array and options, which looks at no element and changes nothing.
#[pyclass(frozen, module = "estrin._native")]
pub struct Replayed(Py<PyAny>);

#[pymethods]
impl Replayed {
    #[new]
    fn new(handler: Py<PyAny>) -> Replayed {
        Replayed(handler)
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let (py, handler) = (arguments.py(), self.0.bind(arguments.py()));
        let run = arguments.get_item(0)?.cast_into::<Run>()?;
        let mut key = Key::from_slice(&[address(handler), run.borrow().smallest as u64]);
        let mut named = keywords.into_iter().flatten();
        key.extend([run.borrow().fuses_only_correct().into(), arguments.len() as u64]);
        let is_known_kind = arguments.len() > 1
            && describe_array(&arguments.get_item(1)?, &mut key)?
            && arguments.iter().skip(2).all(|it| describe_option(&it, &mut key))
            && named.all(|(name, it)| {
                describe_option(&name, &mut key) && describe_option(&it, &mut key)
            });
        if !is_known_kind {
            return call(handler, arguments, keywords);
        }
        let (array, templates) = (arguments.get_item(1)?, memo!(py, "TEMPLATES"));
        if let Some(template) = templates.get(py, &key) {
            return template.cast_exact::<Template>()?.get().replay(&run, &array);
        }
        let kernels = run.borrow().kernels;
        let result = call(handler, arguments, keywords)?;
        if run.borrow().kernels == kernels
            && let Some(outcome) = Outcome::of(&result, &array)
        {
            let keywords = keywords.map(|it| it.copy()).transpose()?;
            let options = (handler, arguments.get_slice(2, usize::MAX), keywords);
            let template = Template { outcome, _options: options.into_pyobject(py)?.unbind() };
            templates.insert(&key, Bound::new(py, template)?.into_any());
        }
        Ok(result)
    }
}

/// False for an array into whose node a handler may look, or whose elements it may copy.
fn describe_array(thing: &Object, key: &mut Key) -> PyResult<bool> {
    let py = thing.py();
    key.push(type_address(thing));
    if let Some(array) = plain_array(thing) {
        key.extend([array.dtype().num() as u64, array.ndim() as u64]);
        key.extend(array.shape().iter().map(|&it| it as u64));
        key.extend(array.strides().iter().map(|&it| it as u64));
        return Ok(array.len() > TINY && !is_uniform(array) && is_supported(&array.dtype())?);
    }
    let is_whole = |it: &&Bound<Lazy>| it.borrow().real.is_none() && it.borrow().mask.is_none();
    let Some(array) = as_lazy(thing).filter(is_whole) else { return Ok(false) };
    let node = current(array)?;
    let (array, node) = (array.borrow(), node.borrow());
    key.extend([array.is_scalar, node.array.is_some(), array.strides.is_some()].map(u64::from));
    key.extend([node.type_number(py), node.shape.len() as u64]);
    key.extend(node.shape.iter().map(|&it| it as u64));
    for step in array.strides.iter().flat_map(|it| it.bind(py)) {
        key.push(step.extract::<i64>()? as u64);
    }
    Ok(!node.is_uniform(py) && !node.op.as_ref().is_some_and(|op| op.is_join))
}

/// False for anything that may change, or that may be an array.
fn describe_option(option: &Object, key: &mut Key) -> bool {
    let py = option.py();
    key.push(type_address(option));
    if key.len() > LONGEST_KEY {
        false
    } else if option.is_exact_instance_of::<PyInt>() {
        option.extract::<i64>().map(|int| key.push(int as u64)).is_ok()
    } else if let Ok(float) = option.cast_exact::<PyFloat>() {
        key.push(float.value().to_bits());
        true
    } else if let Ok(items) = option.cast_exact::<PyTuple>() {
        key.push(items.len() as u64);
        items.iter().all(|it| describe_option(&it, key))
    } else if option.is_exact_instance_of::<PySlice>() {
        let names = [intern!(py, "start"), intern!(py, "stop"), intern!(py, "step")];
        names.iter().all(|name| option.getattr(name).is_ok_and(|it| describe_option(&it, key)))
    } else {
        key.push(address(option));
        Class::of(option).is(OPTION)
    }
}

#[pyclass(frozen)]
struct Template {
    outcome: Outcome,
    /// The key has addresses of these.
    _options: Py<PyTuple>,
}

enum Outcome {
    NotImplemented,
    /// The array itself.
    Same,
    Lazy {
        node: Tree,
        strides: Option<Py<PyTuple>>,
        is_scalar: bool,
        view: Option<Py<PyAny>>,
    },
}

enum Tree {
    /// The array's node.
    Open,
    Number(Py<PyAny>),
    /// A read-only array.
    Uniform(Py<PyUntypedArray>),
    Node {
        op: Op,
        operands: Vec<Tree>,
        dtype: Py<PyArrayDescr>,
        shape: Shape,
        cost: Cost,
    },
}

impl Outcome {
    fn of(result: &Object, array: &Object) -> Option<Outcome> {
        let py = result.py();
        if result.is(array) {
            return Some(Outcome::Same);
        } else if result.is(py.NotImplemented()) {
            return Some(Outcome::NotImplemented);
        }
        let result = as_lazy(result)?.borrow();
        (result.mask.is_none() && result.real.is_none()).then_some(())?;
        if let Some(owner) = &result.owner {
            let array = as_lazy(array)?;
            let is_one_step = result.views.len() == array.borrow().views.len() + 1;
            (is_one_step && owner.is(owner_of(array))).then_some(())?;
        }
        Some(Outcome::Lazy {
            node: Tree::of(result.node.bind(py), array, &mut { MOST_NODES })?,
            strides: result.strides.as_ref().map(|it| it.clone_ref(py)),
            is_scalar: result.is_scalar,
            view: result.views.last().map(|it| it.clone_ref(py)),
        })
    }
}

impl Tree {
    fn of(operand: &Object, array: &Object, room: &mut usize) -> Option<Tree> {
        let py = operand.py();
        *room = room.checked_sub(1)?;
        let Some(this) = as_node(operand) else {
            return Some(Tree::Number(operand.clone().unbind()));
        };
        if as_lazy(array).is_some_and(|array| node_of(array).is(this)) {
            return Some(Tree::Open);
        }
        let node = this.borrow();
        if let Some(leaf) = &node.array {
            if leaf.is(array) {
                return Some(Tree::Open);
            }
            let is_constant = node.is_uniform(py) && !is_writable(leaf.bind(py));
            return (is_constant && !node.is_exposed).then(|| Tree::Uniform(leaf.clone_ref(py)));
        }
        let operands = node.operands.iter().map(|it| Tree::of(it.bind(py), array, room));
        Some(Tree::Node {
            op: node.op.as_ref()?.clone_ref(py),
            operands: operands.collect::<Option<_>>()?,
            dtype: node.dtype.clone_ref(py),
            shape: node.shape.clone(),
            cost: node.unit_cost,
        })
    }

    fn build<'py>(&self, run: &Bound<'py, Run>, array: &Object<'py>) -> PyResult<Object<'py>> {
        let py = run.py();
        match self {
            Tree::Open => operand(run, array),
            Tree::Number(number) => Ok(number.bind(py).clone()),
            Tree::Uniform(leaf) => Ok(private_leaf(leaf.bind(py))?.into_any()),
            Tree::Node { op, operands, dtype, shape, cost } => {
                let operands = operands.iter().map(|it| it.build(run, array).map(Bound::unbind));
                let operands = operands.collect::<PyResult<Operands>>()?;
                let (op, dtype) = (Some(op.clone_ref(py)), dtype.bind(py).clone());
                Ok(Bound::new(py, Node::new(op, operands, dtype, shape.clone(), *cost)?)?
                    .into_any())
            }
        }
    }
}

impl Template {
    fn replay<'py>(&self, run: &Bound<'py, Run>, array: &Object<'py>) -> PyResult<Object<'py>> {
        let py = run.py();
        let (node, strides, is_scalar, view) = match &self.outcome {
            Outcome::NotImplemented => return Ok(py.NotImplemented().into_bound(py)),
            Outcome::Same => return Ok(array.clone()),
            Outcome::Lazy { node, strides, is_scalar, view } => (node, strides, is_scalar, view),
        };
        let node = node.build(run, array)?.cast_into::<Node>()?;
        let strides = strides.as_ref().map(|it| it.clone_ref(py));
        let result = match view {
            Some(view) => view_of(array.cast()?, view.clone_ref(py), node, strides),
            None => new_lazy(run, node, strides, *is_scalar, None),
        };
        result.map(Bound::into_any)
    }
}
