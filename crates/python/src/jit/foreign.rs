//! Calls that `jit` cannot see into. `_foreign.py` knows which arrays each of them might write to.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    IntoPyDict, PyCFunction, PyDict, PyList, PyModule, PySet, PyString, PyTuple, PyType,
};

use super::classes::{CONTAINER, Class, METHOD, OPTION, SCALAR, has_class};
use super::costs::costs;
use super::escape::replace;
use super::holders::Search;
use super::lazy::as_lazy;
use super::memo::memo;
use super::operations::is_large;
use super::prepare::Given;
use super::run::{Run, RunMethods};
use super::{Object, address, invoke};
use crate::arrays::plain_array;

/// Whether it is a function or a class that holds no data, unlike a method or a partial call.
fn is_free_standing(function: &Object) -> PyResult<bool> {
    let py = function.py();
    if function.is_exact_instance_of::<PyCFunction>() {
        return Ok(function.getattr(intern!(py, "__self__"))?.is_instance_of::<PyModule>());
    }
    Ok(function.is_exact_instance_of::<PyType>()
        || has_class(function, python!(py, "numpy", "ufunc"))
        || has_class(function, python!(py, "estrin._classes", "DISPATCHER")))
}

fn owner_of_method<'py>(function: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    let is_method = Class::of(function).is(METHOD);
    let owner = is_method.then(|| function.getattr(intern!(function.py(), "__self__")));
    Ok(owner.transpose()?.filter(|it| !it.is_none() && !it.is_instance_of::<PyModule>()))
}

/// A function's package, and whether that is a library whose functions touch only their arguments.
pub fn package<'py>(function: &Object<'py>) -> PyResult<(Bound<'py, PyString>, bool)> {
    let py = function.py();
    let find = || invoke(python!(py, "estrin._foreign", "find_package"), (function,));
    let identity = if has_class(function, python!(py, "types", "FunctionType")) {
        let code = function.getattr(intern!(py, "__code__"))?;
        [code, function.getattr(intern!(py, "__module__"))?]
    } else if is_free_standing(function)? {
        [function.clone(), py.None().into_bound(py)]
    } else if let Some(owner) =
        owner_of_method(function)?.filter(|it| !it.is_instance_of::<PyType>())
    {
        [owner.get_type().into_any(), py.Ellipsis().into_bound(py)]
    } else {
        return find()?.extract();
    };
    let key = identity.each_ref().map(address);
    let make = || Ok((find()?, &identity[0], &identity[1]).into_pyobject(py)?.into_any());
    let entry = memo!(py, "PACKAGES").get_or_insert(py, &key, make)?;
    entry.cast_exact::<PyTuple>()?.get_item(0)?.extract()
}

#[pyfunction]
pub fn package_of<'py>(function: &Object<'py>) -> PyResult<Bound<'py, PyString>> {
    Ok(package(function)?.0)
}

/// The call, on real arrays, once it is safe to make. `reason` is for `explain`.
pub fn foreign<'py>(
    run: &Bound<'py, Run>,
    function: &Object<'py>,
    given: &Given<'py>,
    reason: Option<Object<'py>>,
) -> PyResult<Object<'py>> {
    let py = run.py();
    if let Some(reason) = reason.filter(|_| given.values().any(|it| is_large(run, &it))) {
        let name =
            || function.getattr("__name__").or_else(|_| function.get_type().getattr("__name__"));
        run.note(|| Ok(format!("NumPy: `{}`, since {reason}", name()?)))?;
    }
    let (mut function, mut given) = (function.clone(), given.clone());
    let is_searched = !is_free_standing(&function)? && !only_adds(run, &function)?;
    let search =
        Search::from(run, is_searched.then(|| function.clone()).into_iter().chain(given.values()))?;
    if search.has_found() {
        run.charge(costs(py)?.slow_hook);
        let (arguments, keywords) = given.packed(py)?;
        let named = keywords.values().to_tuple();
        let all = (&function, arguments, named).into_pyobject(py)?;
        let (new, arguments, named): (_, _, Bound<PyTuple>) =
            replace(run, &all, search)?.extract()?;
        let names = keywords.keys().into_iter();
        (function, given) =
            (new, Given::new(&arguments, Some(&names.zip(named).into_py_dict(py)?)));
    }
    if run.borrow().has_to_protect(py) {
        protect(run, &function, &given)?;
    }
    run.borrow_mut().before_any_call();
    given.bind(&function)
}

/// Before a call whose arguments have escaped.
fn protect<'py>(run: &Bound<'py, Run>, function: &Object<'py>, given: &Given<'py>) -> PyResult<()> {
    let py = run.py();
    if has_class(function, python!(py, "estrin._classes", "MEMOIZED")) {
        // A function that is worth memoizing has no effects, and no array can be its argument.
        return Ok(());
    }
    let owner = owner_of_method(function)?.filter(|it| !Class::of(it).is(CONTAINER));
    let things = || owner.clone().into_iter().chain(given.values());
    if !package(function)?.1 || !all_inert(things())? {
        return Run::before_foreign_code(run);
    }
    if things().any(|it| may_have_array(&it)) {
        run.charge(costs(py)?.slow_hook);
        let (arguments, keywords) = given.packed(py)?;
        let find = python!(py, "estrin._foreign", "written");
        let written = invoke(find, (function, owner, arguments, keywords))?;
        if written.is_truthy()? {
            Run::protect(run, written)?;
        }
    }
    Ok(())
}

/// Of one that is inert.
fn may_have_array(thing: &Object) -> bool {
    let items = thing.cast_exact::<PyTuple>();
    items.map_or_else(
        |_| plain_array(thing).is_some() || thing.is_exact_instance_of::<PyList>(),
        |items| items.iter().any(|it| may_have_array(&it)),
    )
}

pub fn all_inert<'py>(things: impl Iterator<Item = Object<'py>>) -> PyResult<bool> {
    are_inert(&mut things.map(Ok), 3)
}

/// Whether a library that is given them can reach no code of the user's.
fn are_inert<'py>(
    things: &mut dyn Iterator<Item = PyResult<Object<'py>>>,
    depth: u32,
) -> PyResult<bool> {
    for thing in things {
        let thing = thing?;
        let (py, class) = (thing.py(), Class::of(&thing));
        let is_inert = if let Some(array) = plain_array(&thing) {
            !array.dtype().has_object()
        } else if let Ok(items) = thing.cast_exact::<PyDict>() {
            depth > 0 && are_inert(&mut items.values().into_iter().map(Ok), depth - 1)?
        } else if class.is(CONTAINER) {
            depth > 0 && are_inert(&mut thing.try_iter()?, depth - 1)?
        } else {
            class.is(SCALAR)
                || class.is(OPTION)
                || as_lazy(&thing).is_some()
                || invoke(python!(py, "estrin._foreign", "is_inert"), (thing,))?.is_truthy()?
        };
        if !is_inert {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether it is a method that looks at none of a container's items, of which there may be many.
fn only_adds(run: &Bound<Run>, function: &Object) -> PyResult<bool> {
    let py = run.py();
    if !function.is_exact_instance_of::<PyCFunction>() {
        return Ok(false);
    }
    let owner = function.getattr(intern!(py, "__self__"))?;
    let name = function.getattr(intern!(py, "__name__"))?;
    let adds = owner.is_exact_instance_of::<PyList>() && name.eq(intern!(py, "append"))?
        || owner.is_exact_instance_of::<PySet>() && name.eq(intern!(py, "add"))?;
    Ok(adds && !run.borrow().owned.contains(&owner))
}

#[pyfunction]
#[pyo3(signature = (run, function, arguments, keywords, reason = None))]
pub fn foreign_call<'py>(
    run: &Bound<'py, Run>,
    function: &Object<'py>,
    arguments: &Bound<'py, PyTuple>,
    keywords: &Bound<'py, PyDict>,
    reason: Option<Object<'py>>,
) -> PyResult<Object<'py>> {
    foreign(run, function, &Given::new(arguments, Some(keywords)), reason)
}
