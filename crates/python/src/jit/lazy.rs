//! What code under `jit` holds in place of an array that has not been computed yet.

use numpy::{PyArrayDescrMethods, PyUntypedArray};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType, PyWeakrefReference};

use super::node::Node;
use super::run::{Run, RunMethods};
use super::{Object, Unfusable, invoke};

/// A view's node is made afresh from its owner's, step by step.
const MOST_VIEWS: usize = 32;

/// `_protocols.py` gives it the special methods and the attributes of an array.
#[pyclass(weakref, module = "estrin._native")]
pub struct Lazy {
    #[pyo3(get, name = "_run")]
    pub run: Py<Run>,
    #[pyo3(get, set, name = "_node")]
    pub node: Py<Node>,
    /// The step along each axis, in elements, unless it is C-contiguous.
    #[pyo3(get, name = "_strides")]
    pub strides: Option<Py<PyTuple>>,
    #[pyo3(get, set, name = "_is_scalar")]
    pub is_scalar: bool,
    /// If it is `x[mask]`: the mask. The node is then all of `x`, and no element has been moved.
    #[pyo3(get, set, name = "_mask")]
    pub mask: Option<Py<Node>>,
    /// Once it has escaped: the array of which it is merely another name.
    #[pyo3(get, name = "_real")]
    pub real: Option<Py<PyAny>>,
    /// If it is a view: the lazy array that has the elements, the steps from that, and the node
    /// of that from which this one's was made.
    #[pyo3(get, name = "_owner")]
    pub owner: Option<Py<Lazy>>,
    pub views: Vec<Py<PyAny>>,
    #[pyo3(set, name = "_seen")]
    pub seen: Option<Py<Node>>,
}

impl Lazy {
    /// A C-contiguous array that owns its elements.
    pub fn new(run: &Bound<Run>, node: Bound<Node>) -> Lazy {
        Lazy {
            run: run.clone().unbind(),
            node: node.unbind(),
            strides: None,
            is_scalar: false,
            mask: None,
            real: None,
            owner: None,
            views: Vec::new(),
            seen: None,
        }
    }

    /// Makes it known to its run.
    pub fn register(self, py: Python) -> PyResult<Bound<Lazy>> {
        let run = self.run.bind(py).clone();
        let array = Bound::new(py, self)?;
        let reference = PyWeakrefReference::new(&array)?.unbind();
        let mut run = run.borrow_mut();
        run.references.push(reference);
        run.arrays += 1;
        Ok(array)
    }
}

#[pymethods]
impl Lazy {
    #[getter(_views)]
    fn views<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.views)
    }

    #[getter(__class__)]
    fn class<'py>(&self, py: Python<'py>) -> Bound<'py, PyType> {
        match self.is_scalar {
            true => self.node.borrow(py).dtype.bind(py).typeobj(),
            false => py.get_type::<PyUntypedArray>(),
        }
    }
}

pub fn as_lazy<'a, 'py>(thing: &'a Object<'py>) -> Option<&'a Bound<'py, Lazy>> {
    thing.cast_exact().ok()
}

/// The real array of a lazy one that has escaped. Anything else stays as it is.
#[pyfunction]
pub fn settled<'py>(thing: &Object<'py>) -> Object<'py> {
    let real = as_lazy(thing).and_then(|it| Some(it.borrow().real.as_ref()?.bind(it.py()).clone()));
    real.unwrap_or_else(|| thing.clone())
}

/// For an operand of `is`. NumPy has just one object for each truth, so a lazy one is computed.
#[pyfunction]
pub fn identified<'py>(thing: &Object<'py>) -> PyResult<Object<'py>> {
    let is_truth = as_lazy(thing).is_some_and(|it| {
        it.borrow().is_scalar && node_of(it).borrow().dtype.bind(it.py()).kind() == b'b'
    });
    if is_truth { real(thing) } else { Ok(settled(thing)) }
}

/// For code that runs outside any run, as a generator that has escaped may.
#[pyfunction]
pub fn real<'py>(thing: &Object<'py>) -> PyResult<Object<'py>> {
    let Some(array) = as_lazy(thing) else { return Ok(thing.clone()) };
    let run = array.borrow().run.bind(thing.py()).clone();
    run.escape(thing)
}

#[pyfunction]
pub fn owner_of<'py>(array: &Bound<'py, Lazy>) -> Bound<'py, Lazy> {
    array.borrow().owner.as_ref().map_or(array, |owner| owner.bind(array.py())).clone()
}

pub fn node_of<'py>(array: &Bound<'py, Lazy>) -> Bound<'py, Node> {
    array.borrow().node.bind(array.py()).clone()
}

/// Takes `whole` through the steps of a view, by their method `name`.
pub fn follow<'py>(
    view: &Bound<'py, Lazy>,
    name: &Bound<'py, pyo3::types::PyString>,
    whole: Object<'py>,
) -> PyResult<Object<'py>> {
    let steps = view.borrow().views(view.py())?;
    steps.iter().try_fold(whole, |whole, step| invoke(&step.getattr(name)?, (whole,)))
}

/// The node of one that has not escaped. A view sees what has been written to its owner.
#[pyfunction]
pub fn current<'py>(array: &Bound<'py, Lazy>) -> PyResult<Bound<'py, Node>> {
    if array.borrow().owner.is_some() {
        let whole = node_of(&owner_of(array));
        if !array.borrow().seen.as_ref().is_some_and(|seen| seen.is(&whole)) {
            let node = follow(array, intern!(array.py(), "of_node"), whole.clone().into_any())?;
            let node = node.cast_into::<Node>()?.unbind();
            let mut view = array.borrow_mut();
            (view.node, view.seen) = (node, Some(whole.unbind()));
        }
    }
    Ok(node_of(array))
}

/// `node` is what the step `view` makes of the array's current one.
#[pyfunction]
pub fn view_of<'py>(
    array: &Bound<'py, Lazy>,
    view: Py<PyAny>,
    node: Bound<'py, Node>,
    strides: Option<Py<PyTuple>>,
) -> PyResult<Bound<'py, Lazy>> {
    let (py, owner) = (array.py(), owner_of(array));
    let run = array.borrow().run.bind(py).clone();
    let views: Vec<_> =
        array.borrow().views.iter().map(|it| it.clone_ref(py)).chain([view]).collect();
    if views.len() > MOST_VIEWS {
        return Err(Unfusable::new_err("it is a view of too many views"));
    }
    run.borrow_mut().has_views = true;
    let seen = Some(node_of(&owner).unbind());
    Lazy { strides, owner: Some(owner.unbind()), views, seen, ..Lazy::new(&run, node) }.register(py)
}
