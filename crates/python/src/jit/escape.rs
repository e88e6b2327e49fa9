//! How lazy arrays become real when they leave the code that we see.

use numpy::PyUntypedArrayMethods;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::holders::{self, Search, is_owned_instance};
use super::launch::{Nodes, compute};
use super::lazy::{Lazy, as_lazy, follow, node_of, owner_of, real, settled};
use super::run::{Arrays, Run, RunMethods, current_run};
use super::{Object, invoke};
use crate::arrays;

/// `thing`, with real arrays in place of those that `search` has found in it.
pub fn replace<'py>(
    run: &Bound<'py, Run>,
    thing: &Object<'py>,
    mut search: Search<'py>,
) -> PyResult<Object<'py>> {
    let py = run.py();
    // In the order in which they stand.
    search.arrays.reverse();
    settle(run, &search.arrays)?;
    match thing.cast_exact::<PyTuple>() {
        Ok(items) if items.iter().all(|it| as_lazy(&it).is_some()) => {
            Ok(PyTuple::new(py, items.iter().map(|it| settled(&it)))?.into_any())
        }
        _ => invoke(python!(py, "estrin._holders", "replace"), (run, thing, search.mutable)),
    }
}

/// Gives each a real array, and so too every other view of its elements.
pub fn settle<'py>(run: &Bound<'py, Run>, arrays: &[Bound<'py, Lazy>]) -> PyResult<()> {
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

/// The hook for what a global, or other code that we do not see, is given.
#[pyfunction]
pub fn escape<'py>(thing: &Object<'py>) -> PyResult<Object<'py>> {
    current_run(thing.py()).map_or_else(|| real(thing), |run| run.escape(thing))
}

/// The hook for a new container or closure. Until it escapes, it may hold lazy arrays.
#[pyfunction]
pub fn own(holder: Object) -> Object {
    if let Some(run) = current_run(holder.py()) {
        holders::own(&run, &holder);
    }
    holder
}

/// The hook for a value on which Python is about to call a special method, such as `__bool__`.
#[pyfunction]
pub fn shown(thing: Object) -> PyResult<Object> {
    match current_run(thing.py()) {
        Some(run) if is_owned_instance(&run, &thing) => run.escape(&thing),
        _ => Ok(thing),
    }
}
