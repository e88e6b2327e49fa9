//! What may hold lazy arrays, and the search for them in what escapes.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use rustc_hash::FxHashSet;

use super::classes::{CONTAINER, Class, HOLDER, ITERATOR, has_class};
use super::lazy::{Lazy, as_lazy};
use super::run::Run;
use super::{Object, address, invoke};

/// The containers, iterators, closures and instances that the code made, until they escape.
#[derive(Default)]
pub struct Owned {
    addresses: FxHashSet<u64>,
    /// The oldest first. Some have escaped.
    holders: Vec<Py<PyAny>>,
}

impl Owned {
    pub fn contains(&self, thing: &Object) -> bool {
        self.addresses.contains(&address(thing))
    }

    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }
}

pub fn own(run: &Bound<Run>, holder: &Object) {
    // Once there are many, it looks only when their number has doubled.
    let count = run.borrow().owned.holders.len();
    if count < 16 || count.is_power_of_two() {
        forget_unused(run);
    }
    let owned = &mut run.borrow_mut().owned;
    if owned.addresses.insert(address(holder)) {
        owned.holders.push(holder.clone().unbind());
    }
}

/// A holder that nothing else refers to would keep its lazy arrays alive.
pub fn forget_unused(run: &Bound<Run>) {
    let mut holders = std::mem::take(&mut run.borrow_mut().owned.holders);
    // The later ones first, since they may hold the earlier.
    holders.reverse();
    holders.retain(|holder| {
        let (holder, addresses) = (holder.bind(run.py()), &mut run.borrow_mut().owned.addresses);
        if reference_count(holder) == 1 {
            addresses.remove(&address(holder));
        }
        addresses.contains(&address(holder))
    });
    holders.reverse();
    // Dropping one may have run Python code that made others.
    let owned = &mut run.borrow_mut().owned;
    holders.append(&mut owned.holders);
    owned.holders = holders;
}

#[allow(unsafe_code)]
fn reference_count(thing: &Object) -> isize {
    // SAFETY: the object is alive.
    unsafe { pyo3::ffi::Py_REFCNT(thing.as_ptr()) }
}

/// Whether it is an instance whose attributes may be lazy.
pub fn is_owned_instance(run: &Bound<Run>, thing: &Object) -> bool {
    run.borrow().owned.contains(thing) && !Class::of(thing).is(HOLDER)
}

pub fn owned_instances<'py>(run: &Bound<'py, Run>) -> Vec<Object<'py>> {
    forget_unused(run);
    let holders: Vec<_> =
        run.borrow().owned.holders.iter().map(|it| it.bind(run.py()).clone()).collect();
    holders.into_iter().filter(|it| is_owned_instance(run, it)).collect()
}

/// What is reached from things that are about to escape, and that the run then no longer owns.
#[derive(Default)]
pub struct Search<'py> {
    pub arrays: Vec<Bound<'py, Lazy>>,
    /// Those in which `_holders.py` can replace an array in place.
    pub mutable: Vec<Object<'py>>,
    /// It has met an iterator that may yield lazy arrays.
    pub has_iterators: bool,
}

impl<'py> Search<'py> {
    pub fn from(
        run: &Bound<'py, Run>,
        things: impl IntoIterator<Item = Object<'py>>,
    ) -> PyResult<Search<'py>> {
        let (py, mut search, mut seen) = (run.py(), Search::default(), FxHashSet::default());
        if run.borrow().arrays == 0 && run.borrow().owned.is_empty() {
            return Ok(search);
        }
        let may_hold = |it: &Object| {
            Class::of(it).is(HOLDER)
                || it.is_instance_of::<PyTuple>()
                || run.borrow().owned.contains(it)
        };
        let mut pending: Vec<_> = things.into_iter().filter(may_hold).collect();
        // `seen` has their addresses.
        let mut kept = Vec::new();
        while let Some(thing) = pending.pop() {
            if let Some(array) = as_lazy(&thing) {
                search.arrays.push(array.clone());
            } else if Class::of(&thing).is(ITERATOR) {
                search.has_iterators |= run.borrow().owned.contains(&thing);
            } else if seen.insert(address(&thing)) {
                let was_owned = run.borrow_mut().owned.addresses.remove(&address(&thing));
                if let Ok(items) = thing.cast::<PyTuple>() {
                    pending.extend(items.iter().filter(may_hold));
                } else if let Ok(items) = thing.cast_exact::<PyList>() {
                    pending.extend(items.iter().filter(may_hold));
                } else if let Ok(items) = thing.cast_exact::<PyDict>() {
                    pending.extend(items.iter().flat_map(<[_; 2]>::from).filter(may_hold));
                } else if !has_class(&thing, python!(py, "types", "FunctionType")) {
                    let parts = invoke(python!(py, "gc", "get_referents"), (&thing,))?;
                    pending.extend(parts.cast_exact::<PyList>()?.iter().filter(may_hold));
                } else if was_owned {
                    pending.extend(variables(run, &thing)?.into_iter().filter(may_hold));
                }
                let is_mutable = was_owned || Class::of(&thing).is(CONTAINER);
                if is_mutable { &mut search.mutable } else { &mut kept }.push(thing);
            }
        }
        Ok(search)
    }

    pub fn has_found(&self) -> bool {
        !self.arrays.is_empty() || self.has_iterators
    }
}

/// The values that a closure holds. From now on the run watches its cells.
fn variables<'py>(run: &Bound<'py, Run>, function: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
    let py = run.py();
    let defaults = [intern!(py, "__defaults__"), intern!(py, "__kwdefaults__")];
    let mut values =
        defaults.iter().map(|it| function.getattr(it)).collect::<PyResult<Vec<_>>>()?;
    let cells = run.borrow().cells.bind(py).clone();
    let closure = function.getattr(intern!(py, "__closure__"))?;
    for cell in closure.cast_exact::<PyTuple>().into_iter().flatten() {
        // The variable may have no value.
        values.extend(cell.getattr(intern!(py, "cell_contents")).ok());
        cells.set_item(address(&cell), cell)?;
    }
    Ok(values)
}
