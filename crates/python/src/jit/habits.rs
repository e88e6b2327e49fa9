//! What one call has shown of a function's helpers, by which later calls save their hooks.
//!
//! Most helpers in a library only check arguments and options. Such an *idle* one gains nothing from
//! its twin, which is several times slower. So the first call of a kind watches each twin, and later
//! ones treat the idle helpers as foreign. That is safe whatever they do then: it only costs speed.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::{Class, HOLDER, SCALAR, type_address};
use super::costs::costs;
use super::lazy::as_lazy;
use super::prepare::Given;
use super::run::Run;
use super::{Object, address, invoke_bare};

/// A watched call counts twice towards Python's limit on recursion.
const DEEPEST: u32 = 16;

/// The address of a function's code, and whether it is given a large array.
type Helper = (u64, bool);

/// An address may be that of a newer object by now, which only costs speed.
#[derive(Default)]
pub struct Habits {
    /// The least that its twin has cost.
    idle: FxHashMap<Helper, f64>,
    /// The classes whose instances have held lazy arrays.
    holders: FxHashSet<u64>,
}

#[derive(Default)]
pub struct Lessons {
    habits: Habits,
    busy: FxHashSet<Helper>,
    /// Helpers with the class of each new instance that they have returned.
    makers: FxHashSet<(Helper, u64)>,
    /// What the twins of idle helpers have cost this run.
    waste: f64,
    /// How many watched calls are under way.
    depth: u32,
}

#[derive(Default)]
pub enum Experience {
    #[default]
    None,
    Learning(Box<Lessons>),
    Following(Arc<Habits>),
}

impl Experience {
    pub fn waste(&self) -> f64 {
        if let Experience::Learning(lessons) = self { lessons.waste } else { 0.0 }
    }

    fn descend(&mut self, levels: i32) {
        if let Experience::Learning(lessons) = self {
            lessons.depth = lessons.depth.saturating_add_signed(levels);
        }
    }

    pub fn may_hold_arrays(&self, instance: &Object) -> bool {
        let Experience::Following(habits) = self else { return true };
        habits.holders.contains(&type_address(instance))
    }

    pub fn into_habits(self) -> Option<Arc<Habits>> {
        let Experience::Learning(lessons) = self else { return None };
        let Lessons { mut habits, mut busy, makers, .. } = *lessons;
        // An instance that foreign code has made cannot be given a lazy array.
        busy.extend(makers.iter().filter(|it| habits.holders.contains(&it.1)).map(|it| it.0));
        habits.idle.retain(|helper, _| !busy.contains(helper));
        Some(Arc::new(habits))
    }
}

/// Before an owned instance is given an attribute.
pub fn note_store(run: &Bound<Run>, instance: &Object, value: &Object) {
    let is_plain = is_detached(&run.borrow(), value, 3, &mut Vec::new());
    if !is_plain && let Experience::Learning(lessons) = &mut run.borrow_mut().experience {
        lessons.habits.holders.insert(type_address(instance));
    }
}

/// Whether foreign code could have it at no loss. `classes` gets those of the owned instances in it
/// that have held no lazy array so far.
fn is_detached(run: &Run, thing: &Object, depth: u32, classes: &mut Vec<u64>) -> bool {
    const LONGEST: usize = 32;
    let class = Class::of(thing);
    if class.is(SCALAR) {
        return true;
    }
    if run.owned.contains(thing) {
        let Experience::Learning(lessons) = &run.experience else { return false };
        classes.push(type_address(thing));
        return !class.is(HOLDER) && !lessons.habits.holders.contains(&type_address(thing));
    }
    let mut within = |item: Object| depth == 0 || is_detached(run, &item, depth - 1, classes);
    if let Ok(items) = thing.cast::<PyTuple>() {
        items.iter().take(LONGEST).all(within)
    } else if let Ok(items) = thing.cast_exact::<PyList>() {
        items.iter().take(LONGEST).all(within)
    } else if let Ok(items) = thing.cast_exact::<PyDict>() {
        items.iter().take(LONGEST).all(|(_, value)| within(value))
    } else {
        as_lazy(thing).is_none_or(|array| array.borrow().real.is_some())
    }
}

/// What to do with a call of a Python function.
pub enum Advice {
    Skip,
    Watch(Helper),
    Look,
}

pub fn advise<'py>(
    run: &Run,
    function: &Object<'py>,
    given: &Given<'py>,
    has_large: bool,
) -> PyResult<Advice> {
    let py = function.py();
    let helper = (address(&function.getattr(intern!(py, "__code__"))?), has_large);
    let advice = match &run.experience {
        Experience::Learning(lessons) if lessons.depth < DEEPEST => Advice::Watch(helper),
        Experience::Following(habits) if let Some(&cost) = habits.idle.get(&helper) => {
            // Before a foreign call, the arrays that pending work reads may have to be copied.
            let protection = costs(py)?.protection * run.largest_read as f64;
            if run.reads_exposed && cost < protection { Advice::Look } else { Advice::Skip }
        }
        _ => return Ok(Advice::Look),
    };
    let mut things = given.values().chain([function.clone()]);
    let is_free = things.all(|it| is_detached(run, &it, 3, &mut Vec::new()));
    Ok(if is_free { advice } else { Advice::Look })
}

/// The prepared call of a twin, which notes whether that was idle.
#[pyclass(frozen, module = "estrin._native")]
pub struct Watched {
    pub run: Py<Run>,
    pub prepared: Py<PyAny>,
    pub helper: Helper,
}

#[pymethods]
impl Watched {
    fn __call__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let state = |run: &Run| (run.arrays, run.saving, run.experience.waste(), run.reads_exposed);
        let (arrays, saving, waste, was_exposed) = state(&self.run.borrow(py));
        self.run.borrow_mut(py).experience.descend(1);
        let result = invoke_bare(self.prepared.bind(py));
        self.run.borrow_mut(py).experience.descend(-1);
        let (run, mut classes) = (&mut *self.run.borrow_mut(py), Vec::new());
        let is_idle =
            run.arrays == arrays && result.iter().all(|it| is_detached(run, it, 3, &mut classes));
        let Experience::Learning(lessons) = &mut run.experience else { return result };
        if !is_idle {
            lessons.busy.insert(self.helper);
            return result;
        }
        let mut cost = saving - run.saving;
        if was_exposed && !run.reads_exposed {
            // It has called foreign code after all, so its twin has saved no protection.
            cost = f64::INFINITY;
        } else if !was_exposed {
            lessons.waste = waste + cost;
        }
        let least = lessons.habits.idle.entry(self.helper).or_insert(cost);
        *least = least.min(cost);
        lessons.makers.extend(classes.into_iter().map(|class| (self.helper, class)));
        result
    }
}
