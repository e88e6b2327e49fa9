//! One call under `jit`. `_run.py` derives from this class, and states the rules that it keeps.

use std::cell::RefCell;

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyWeakrefMethods, PyWeakrefReference};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::costs::costs;
use super::escape::{replace, settle};
use super::habits::Experience;
use super::holders::{self, Owned, Search, forget_unused, owned_instances};
use super::launch::{compute, launch};
use super::lazy::{Lazy, as_lazy, settled};
use super::memo::{memo, serial_number};
use super::node::{Node, copied, private_leaf};
use super::{Object, address, invoke, invoke_bare};
use crate::arrays::Array;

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

pub type Arrays<'py> = SmallVec<[Bound<'py, Lazy>; 8]>;

#[pyclass(subclass, module = "estrin._native")]
pub struct Run {
    #[pyo3(get)]
    pub settings: Py<PyTuple>,
    pub settings_number: u64,
    /// The settings promise certain bits, so no work is left to NumPy for being small or slow.
    #[pyo3(get)]
    pub is_reproducible: bool,
    is_correct: bool,
    /// The jitted function's.
    pub package: Py<PyString>,
    #[pyo3(get, set)]
    pub smallest: usize,
    /// It always fuses, and its `before_launch` and `before_claim` are called.
    #[pyo3(set)]
    pub is_strict: bool,
    pub experience: Experience,
    /// How many lazy arrays it has made.
    pub arrays: usize,
    /// To every lazy array that has not escaped. Some are dead.
    pub references: Vec<Py<PyWeakrefReference>>,
    pub owned: Owned,
    /// Of the closures that have escaped, whose variables may yet be given lazy values.
    #[pyo3(get)]
    pub cells: Py<PyDict>,
    /// The code of a nested function that a hook is about to call, and that may so return lazy
    /// arrays.
    #[pyo3(get, set)]
    pub callee: Option<Py<PyAny>>,
    pub reads_exposed: bool,
    /// The elements of the largest real array that it has read.
    pub largest_read: usize,
    pub has_views: bool,
    /// By the cost model, how much sooner this call has come so far than the plain one would.
    #[pyo3(get, set)]
    pub saving: f64,
    /// How long NumPy would have taken for the work of the kernels.
    pub credit: f64,
    #[pyo3(get)]
    pub kernels: usize,
    #[pyo3(get)]
    pub notes: Option<Py<PyList>>,
    pub plans: SmallVec<[Py<PyAny>; 4]>,
    /// By address: the bytes of each real array that has been read since the last kernel.
    pub held: FxHashMap<u64, usize>,
    /// Until a call may have changed NumPy's error state.
    pub may_fuse: Option<bool>,
    /// So many more twins may be called before the depth of the stack is asked for.
    pub unchecked_calls: u32,
}

impl Run {
    /// Whether NumPy does the ops that the accuracy `correct` lacks. A strict run records them, so that
    /// its kernel refuses them by name.
    pub fn fuses_only_correct(&self) -> bool {
        self.is_correct && !self.is_strict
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
        forget_unused(self);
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
        (run.reads_exposed, run.largest_read) = (true, run.largest_read.max(array.len()));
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
        if let Some(array) = as_lazy(thing) {
            settle(self, std::slice::from_ref(array))?;
            return Ok(settled(thing));
        }
        let search = Search::from(self, [thing.clone()])?;
        if search.has_found() { replace(self, thing, search) } else { Ok(thing.clone()) }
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

#[pymethods]
impl Run {
    #[new]
    fn new(settings: &Bound<PyTuple>, package: Py<PyString>, is_explained: bool) -> PyResult<Run> {
        let (py, is_correct) = (settings.py(), settings.get_item(0)?.eq("correct")?);
        let is_reproducible = is_correct || settings.get_item(2)?.is_truthy()?;
        Ok(Run {
            settings: settings.clone().unbind(),
            settings_number: serial_number(settings)?,
            is_reproducible,
            is_correct,
            package,
            smallest: if is_reproducible { 1 } else { SMALLEST },
            is_strict: false,
            experience: Experience::None,
            arrays: 0,
            references: Vec::new(),
            owned: Owned::default(),
            cells: PyDict::new(py).unbind(),
            callee: None,
            reads_exposed: false,
            largest_read: 0,
            has_views: false,
            saving: 0.0,
            credit: 0.0,
            kernels: 0,
            notes: is_explained.then(|| PyList::empty(py).unbind()),
            plans: SmallVec::new(),
            held: FxHashMap::default(),
            may_fuse: None,
            unchecked_calls: 0,
        })
    }

    pub fn has_patience(&self, py: Python) -> PyResult<bool> {
        Ok(self.saving > -costs(py)?.patience || self.is_reproducible || self.is_strict)
    }

    /// Whether later calls like this one are worth recording.
    pub fn gains(&self, py: Python) -> PyResult<bool> {
        let least = costs(py)?.start + costs(py)?.least_gain * self.credit;
        Ok(self.saving + self.experience.waste() > least || self.is_reproducible)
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

    fn own(this: &Bound<Run>, holder: &Object) {
        holders::own(this, holder);
    }

    fn own_instance(this: &Bound<Run>, instance: &Object) {
        if this.borrow().experience.may_hold_arrays(instance) {
            holders::own(this, instance);
        }
    }

    /// It may write to any array that it can reach, and call any closure that has escaped.
    pub fn before_foreign_code(this: &Bound<Run>) -> PyResult<()> {
        let (py, contents) = (this.py(), intern!(this.py(), "cell_contents"));
        let cells = this.borrow().cells.bind(py).values();
        for cell in cells {
            // The variable may have no value.
            if let Ok(old) = cell.getattr(contents)
                && let new = this.escape(&old)?
                && !new.is(&old)
            {
                cell.setattr(contents, new)?;
            }
        }
        Run::protect(this, py.None().into_bound(py))?;
        this.borrow_mut().before_any_call();
        Ok(())
    }

    /// Makes the lazy arrays independent of a sequence of real ones, or for `None` of all.
    pub fn protect<'py>(this: &Bound<'py, Run>, written: Object<'py>) -> PyResult<()> {
        let py = this.py();
        if !this.borrow().reads_exposed {
            return Ok(());
        }
        if !this.live()?.is_empty() {
            this.charge(3.0 * costs(py)?.slow_hook);
            invoke(&this.getattr(intern!(py, "protect_live"))?, (&written,))?;
        }
        this.borrow_mut().reads_exposed = !written.is_none();
        Ok(())
    }

    fn owns(&self, thing: &Object) -> bool {
        self.owned.contains(thing)
    }

    /// A traceback, or a generator that has escaped, may still hold lazy arrays and instances.
    pub fn close(this: &Bound<Run>) -> PyResult<()> {
        let py = this.py();
        let cells = this.borrow().cells.bind(py).clone();
        if !cells.is_empty() {
            Run::before_foreign_code(this)?;
        }
        this.escape(PyTuple::new(py, owned_instances(this))?.as_any())?;
        cells.clear();
        let owned = std::mem::take(&mut this.borrow_mut().owned);
        drop(owned);
        settle(this, &this.live()?)
    }
}
