//! One call under `jit`. `_run.py` derives from this class, and states the rules that it keeps.

use std::cell::RefCell;

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyWeakrefMethods, PyWeakrefReference};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::classes::may_hold;
use super::costs::costs;
use super::launch::{Nodes, compute, launch};
use super::lazy::{Lazy, as_lazy, follow, node_of, owner_of, real, settled};
use super::memo::{memo, serial_number};
use super::node::{Node, copied, private_leaf};
use super::{Object, address, invoke, invoke_bare};
use crate::arrays::{self, Array};

/// An operation on fewer elements than this is left to NumPy, unless an operand is lazy already.
const SMALLEST: usize = 2048;
/// An array of so few elements is copied when it is read, and so needs no watching.
pub const TINY: usize = 64;
/// A longer chain of operations is computed, so that a Python loop does not make one huge kernel.
const DEEPEST: u32 = 96;
/// So is one that keeps more arrays alive, and more than the run's `most_bytes_held`.
const MOST_ARRAYS_HELD: usize = 12;
/// Beyond so many different kernels in one call, the next call is likely to need yet others.
pub const USUAL_KERNELS: usize = 32;

type Arrays<'py> = SmallVec<[Bound<'py, Lazy>; 8]>;

#[pyclass(subclass, module = "estrin._native")]
pub struct Run {
    #[pyo3(get)]
    pub settings: Py<PyTuple>,
    pub settings_number: u64,
    pub is_reproducible: bool,
    /// The jitted function's.
    pub package: Py<PyString>,
    #[pyo3(get, set)]
    pub smallest: usize,
    /// It always fuses, and its `before_launch` and `before_claim` are called.
    #[pyo3(set)]
    pub is_strict: bool,
    /// It has had a lazy array, or has owned something.
    #[pyo3(get)]
    pub is_in_use: bool,
    /// To every lazy array that has not escaped. Some are dead.
    pub references: Vec<Py<PyWeakrefReference>>,
    /// By `id`: the containers, iterators and closures that the code made, until they escape.
    #[pyo3(get)]
    owned: Py<PyDict>,
    /// Of the closures that have escaped, whose variables may yet be given lazy values.
    #[pyo3(get)]
    cells: Py<PyDict>,
    /// The code of a nested function that a hook is about to call, and that may so return lazy
    /// arrays.
    #[pyo3(get, set)]
    pub callee: Option<Py<PyAny>>,
    #[pyo3(get, set)]
    pub reads_exposed: bool,
    pub has_views: bool,
    /// By the cost model, how much sooner this call has come so far than the plain one would.
    #[pyo3(get, set)]
    pub saving: f64,
    #[pyo3(get)]
    pub kernels: usize,
    #[pyo3(get)]
    pub notes: Option<Py<PyList>>,
    pub plans: SmallVec<[Py<PyAny>; 4]>,
    /// By address: the bytes of each real array that has been read since the last kernel.
    pub held: FxHashMap<u64, usize>,
    /// Until a call may have changed NumPy's error state.
    pub may_fuse: Option<bool>,
}

impl Run {
    pub fn owns(&self, thing: &Object) -> PyResult<bool> {
        let owned = self.owned.bind(thing.py());
        Ok(!owned.is_empty() && owned.contains(address(thing))?)
    }

    /// Whether foreign code would find anything to be computed first.
    pub fn has_to_protect(&self, py: Python) -> bool {
        self.reads_exposed || !self.cells.bind(py).is_empty()
    }
}

thread_local! {
    static CURRENT: RefCell<Option<Py<Run>>> = const { RefCell::new(None) };
}

pub fn current_run(py: Python) -> Option<Bound<Run>> {
    CURRENT.with_borrow(|run| Some(run.as_ref()?.bind(py).clone()))
}

/// Gives the earlier one.
pub fn swap_run(run: Option<Py<Run>>) -> Option<Py<Run>> {
    CURRENT.replace(run)
}

#[pyclass(frozen, module = "estrin._native")]
pub struct ThisThread;

#[pymethods]
impl ThisThread {
    #[getter]
    fn run<'py>(&self, py: Python<'py>) -> Option<Bound<'py, Run>> {
        current_run(py)
    }

    #[setter]
    fn set_run(&self, run: Option<Py<Run>>) {
        swap_run(run);
    }
}

/// The methods that may call Python, and so hold no borrow.
pub trait RunMethods<'py> {
    fn charge(&self, cost: f64);
    /// For `explain`.
    fn note(&self, text: impl FnOnce() -> PyResult<String>) -> PyResult<()>;
    /// The lazy arrays that have not escaped, and to which something still refers.
    fn live(&self) -> PyResult<Arrays<'py>>;
    fn may_fuse(&self) -> PyResult<bool>;
    /// The leaf of a real array.
    fn read(&self, array: &Array<'py>) -> PyResult<Bound<'py, Node>>;
    /// Computes a new node if too much is pending.
    fn limit(&self, node: &Bound<'py, Node>) -> PyResult<()>;
    /// `thing`, with a real array for each lazy one that it holds. A container stays itself.
    fn escape(&self, thing: &Object<'py>) -> PyResult<Object<'py>>;
}

impl<'py> RunMethods<'py> for Bound<'py, Run> {
    fn charge(&self, cost: f64) {
        self.borrow_mut().saving -= cost;
    }

    fn note(&self, text: impl FnOnce() -> PyResult<String>) -> PyResult<()> {
        if self.borrow().notes.is_some() {
            invoke(&self.getattr("note")?, (text()?,))?;
        }
        Ok(())
    }

    fn live(&self) -> PyResult<Arrays<'py>> {
        let (py, mut arrays) = (self.py(), Arrays::new());
        forget_unused(self)?;
        self.borrow_mut().references.retain(|reference| {
            let array = reference.bind(py).upgrade().and_then(|it| it.cast_into_exact().ok());
            let array = array.filter(|it: &Bound<Lazy>| it.borrow().real.is_none());
            array.map(|it| arrays.push(it)).is_some()
        });
        Ok(arrays)
    }

    fn may_fuse(&self) -> PyResult<bool> {
        if let Some(known) = self.borrow().may_fuse {
            return Ok(known);
        }
        let obstacle = if self.borrow().is_strict {
            None
        } else if !ignores_errors(self.py())? {
            Some("`np.errstate` asks for an exception or a call")
        } else {
            let run = self.borrow();
            let is_lost = run.plans.len() > USUAL_KERNELS && !run.has_patience(self.py())?;
            is_lost.then_some("it has needed too many different kernels")
        };
        self.borrow_mut().may_fuse = Some(obstacle.is_none());
        if let Some(obstacle) = obstacle {
            self.note(|| Ok(format!("NumPy: all that follows, since {obstacle}")))?;
        }
        Ok(obstacle.is_none())
    }

    fn read(&self, array: &Array<'py>) -> PyResult<Bound<'py, Node>> {
        if array.len() <= TINY {
            return private_leaf(&copied(array)?);
        }
        let node = private_leaf(array)?;
        node.borrow_mut().is_exposed = true;
        let mut run = self.borrow_mut();
        run.reads_exposed = true;
        run.held.insert(address(array), array.len().saturating_mul(array.dtype().itemsize()));
        Ok(node)
    }

    fn limit(&self, node: &Bound<'py, Node>) -> PyResult<()> {
        let mut is_too_much = node.borrow().depth > DEEPEST;
        if self.borrow().held.len() > MOST_ARRAYS_HELD {
            let bytes = self.borrow().held.values().fold(0, |sum, it| it.saturating_add(sum));
            is_too_much |= self.getattr(intern!(self.py(), "most_bytes_held"))?.lt(bytes)?;
        }
        if is_too_much { compute(self, [node.clone()]) } else { Ok(()) }
    }

    fn escape(&self, thing: &Object<'py>) -> PyResult<Object<'py>> {
        let py = self.py();
        if let Some(array) = as_lazy(thing) {
            settle(self, std::slice::from_ref(array))?;
            return Ok(settled(thing));
        }
        let is_holder = |it: &Object| Ok::<_, PyErr>(may_hold(it) || self.borrow().owns(it)?);
        if !self.borrow().is_in_use || !is_holder(thing)? {
            return Ok(thing.clone());
        }
        let search = || invoke(&self.getattr(intern!(py, "escape_deeply"))?, (thing,));
        let Ok(tuple) = thing.cast_exact::<PyTuple>() else { return search() };
        let mut arrays = Arrays::new();
        for item in tuple {
            match as_lazy(&item) {
                Some(array) => arrays.push(array.clone()),
                None if is_holder(&item)? => return search(),
                None => {}
            }
        }
        if arrays.is_empty() {
            return Ok(thing.clone());
        }
        settle(self, &arrays)?;
        Ok(PyTuple::new(py, tuple.iter().map(|it| settled(&it)))?.into_any())
    }
}

/// Whether NumPy's error state lets a kernel, which reports none, do its work.
fn ignores_errors(py: Python) -> PyResult<bool> {
    let state = invoke_bare(python!(py, "estrin._run", "error_state"))?;
    let entry = memo!(py, "ERROR_STATES").get_or_insert(py, &[address(&state)], || {
        let answer = invoke_bare(python!(py, "estrin._run", "ignores_errors"))?;
        Ok((answer, &state).into_pyobject(py)?.into_any())
    })?;
    entry.cast_exact::<PyTuple>()?.get_item(0)?.is_truthy()
}

/// A container that nothing else refers to would keep its lazy arrays alive.
fn forget_unused(run: &Bound<Run>) -> PyResult<()> {
    let owned = run.borrow().owned.bind(run.py()).clone();
    if owned.is_empty() {
        return Ok(());
    }
    // The later ones first, since they may hold the earlier.
    for key in owned.keys().iter().rev() {
        if owned.get_item(&key)?.is_some_and(|holder| reference_count(&holder) == 2) {
            owned.del_item(key)?;
        }
    }
    Ok(())
}

#[allow(unsafe_code)]
fn reference_count(thing: &Object) -> isize {
    // SAFETY: the object is alive.
    unsafe { pyo3::ffi::Py_REFCNT(thing.as_ptr()) }
}

/// Gives each a real array, and so too every other view of its elements.
fn settle<'py>(run: &Bound<'py, Run>, arrays: &[Bound<'py, Lazy>]) -> PyResult<()> {
    let py = run.py();
    let owners: Arrays =
        arrays.iter().filter(|it| it.borrow().real.is_none()).map(owner_of).collect();
    if owners.is_empty() {
        return Ok(());
    }
    let masks = owners.iter().filter_map(|it| Some(it.borrow().mask.as_ref()?.bind(py).clone()));
    compute(run, owners.iter().map(node_of).chain(masks).collect::<Nodes>())?;
    for owner in &owners {
        if owner.borrow().real.is_none() {
            let array = claim(run, owner)?.unbind();
            owner.borrow_mut().real = Some(array);
        }
    }
    let has_views = run.borrow().has_views;
    for view in if has_views { run.live()? } else { Arrays::new() } {
        let whole = settled(owner_of(&view).as_any());
        if as_lazy(&whole).is_none() {
            let array = follow(&view, intern!(py, "of_array"), whole)?.unbind();
            view.borrow_mut().real = Some(array);
        }
    }
    Ok(())
}

/// An array with the value of a computed node, to which its new holder may write.
fn claim<'py>(run: &Bound<'py, Run>, owner: &Bound<'py, Lazy>) -> PyResult<Object<'py>> {
    let (py, node) = (run.py(), node_of(owner));
    if run.borrow().is_strict {
        invoke(&run.getattr("before_claim")?, (owner,))?;
    }
    let array = node.borrow().array.as_ref().expect("it has been computed").bind(py).clone();
    if owner.borrow().is_scalar {
        return arrays::as_result(array);
    }
    let strides = owner.borrow().strides.as_ref().map(|it| it.clone_ref(py));
    let has_layout = || match strides {
        None => Ok(array.is_c_contiguous()),
        _ => invoke(python!(py, "estrin._layouts", "has_layout"), (&array, strides))?.is_truthy(),
    };
    let is_free = !node.borrow().is_exposed && arrays::is_writable(&array);
    let is_whole = owner.borrow().mask.is_none();
    if is_free && is_whole && has_layout()? {
        node.borrow_mut().is_exposed = true;
        run.borrow_mut().reads_exposed = true;
        return Ok(array.into_any());
    }
    invoke(&run.getattr(intern!(py, "copy_for"))?, (owner,))
}

#[pymethods]
impl Run {
    #[new]
    fn new(settings: &Bound<PyTuple>, package: Py<PyString>, is_explained: bool) -> PyResult<Run> {
        let (py, is_reproducible) = (settings.py(), settings.get_item(2)?.is_truthy()?);
        Ok(Run {
            settings: settings.clone().unbind(),
            settings_number: serial_number(settings)?,
            is_reproducible,
            package,
            smallest: if is_reproducible { 1 } else { SMALLEST },
            is_strict: false,
            is_in_use: false,
            references: Vec::new(),
            owned: PyDict::new(py).unbind(),
            cells: PyDict::new(py).unbind(),
            callee: None,
            reads_exposed: false,
            has_views: false,
            saving: 0.0,
            kernels: 0,
            notes: is_explained.then(|| PyList::empty(py).unbind()),
            plans: SmallVec::new(),
            held: FxHashMap::default(),
            may_fuse: None,
        })
    }

    pub fn has_patience(&self, py: Python) -> PyResult<bool> {
        Ok(self.saving > -costs(py)?.patience || self.is_reproducible || self.is_strict)
    }

    /// Whether the call was worth recording.
    pub fn gains(&self, py: Python) -> PyResult<bool> {
        Ok(self.saving > costs(py)?.start || self.is_reproducible)
    }

    /// It may change NumPy's error state.
    pub fn before_any_call(&mut self) {
        (self.may_fuse, self.callee) = (None, None);
    }

    #[pyo3(name = "live")]
    fn live_from_python<'py>(this: &Bound<'py, Run>) -> PyResult<Vec<Bound<'py, Lazy>>> {
        Ok(this.live()?.into_vec())
    }

    #[pyo3(name = "may_fuse")]
    fn may_fuse_from_python(this: &Bound<Run>) -> PyResult<bool> {
        this.may_fuse()
    }

    #[pyo3(name = "limit")]
    fn limit_from_python<'py>(this: &Bound<'py, Run>, node: &Bound<'py, Node>) -> PyResult<()> {
        this.limit(node)
    }

    #[pyo3(name = "escape")]
    fn escape_from_python<'py>(this: &Bound<'py, Run>, it: &Object<'py>) -> PyResult<Object<'py>> {
        this.escape(it)
    }

    fn compute<'py>(this: &Bound<'py, Run>, nodes: Vec<Bound<'py, Node>>) -> PyResult<()> {
        compute(this, nodes)
    }

    /// Computes a node into a real array.
    fn launch<'py>(
        this: &Bound<'py, Run>,
        node: Bound<'py, Node>,
        out: Object<'py>,
    ) -> PyResult<()> {
        launch(this, &[node], Some(out)).map(drop)
    }

    fn settle<'py>(this: &Bound<'py, Run>, arrays: Vec<Bound<'py, Lazy>>) -> PyResult<()> {
        settle(this, &arrays)
    }

    fn own(this: &Bound<Run>, holder: &Object) -> PyResult<()> {
        let owned = this.borrow().owned.bind(this.py()).clone();
        // Once there are many, it looks only when their number has doubled.
        if owned.len() < 16 || owned.len().is_power_of_two() {
            forget_unused(this)?;
        }
        this.borrow_mut().is_in_use = true;
        owned.set_item(address(holder), holder)
    }

    /// A traceback, or a generator that has escaped, may still hold lazy arrays.
    pub fn close(this: &Bound<Run>) -> PyResult<()> {
        let py = this.py();
        let (cells, owned) = (this.borrow().cells.clone_ref(py), this.borrow().owned.clone_ref(py));
        if !cells.bind(py).is_empty() {
            invoke_bare(&this.getattr("before_foreign_code")?)?;
            cells.bind(py).clear();
        }
        owned.bind(py).clear();
        settle(this, &this.live()?)
    }
}

/// The hook for what a global, or other code that we do not see, is given.
#[pyfunction]
pub fn escape<'py>(thing: &Object<'py>) -> PyResult<Object<'py>> {
    current_run(thing.py()).map_or_else(|| real(thing), |run| run.escape(thing))
}

/// The hook for a new container or closure. Until it escapes, it may hold lazy arrays.
#[pyfunction]
pub fn own(holder: Object) -> PyResult<Object> {
    if let Some(run) = current_run(holder.py()) {
        Run::own(&run, &holder)?;
    }
    Ok(holder)
}
