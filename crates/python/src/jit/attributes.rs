//! The hooks that read attributes and items.

use std::ffi::c_int;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyType};
use pyo3::{ffi, intern};

use super::classes::{
    BASIC_ENTRY, BINDS_PLAINLY, Class, PLAIN, SCALAR, TRANSPARENT, attributes_of, has_class,
};
use super::costs::costs;
use super::habits::note_store;
use super::holders::is_owned_instance;
use super::lazy::{Lazy, as_lazy, settled};
use super::memo::memo;
use super::operations::{attempt, is_large};
use super::operators::in_python;
use super::prepare::{Given, prepare_given};
use super::run::{Run, RunMethods, current_run};
use super::{Object, address, invoke, invoke_bare};
use crate::arrays::plain_array;

/// As the class holds it, with no descriptor applied; or `None`.
#[pyfunction]
pub fn class_attribute<'py>(
    class: &Bound<'py, PyType>,
    name: &Bound<'py, PyString>,
) -> PyResult<Option<Object<'py>>> {
    let (py, bases) = (class.py(), class.mro());
    // A class's `__dict__` is a view that stays current, and is slow to make.
    let entry = memo!(py, "NAMESPACES").get_or_insert(py, &[address(&bases)], || {
        let get = python!(py, "estrin._classes", "namespace_of");
        let spaces = bases.iter().map(|it| invoke(get, (it,))).collect::<PyResult<Vec<_>>>()?;
        Ok((PyTuple::new(py, spaces)?, &bases).into_pyobject(py)?.into_any())
    })?;
    for namespace in entry.cast_exact::<PyTuple>()?.get_item(0)?.cast_exact::<PyTuple>()? {
        if namespace.contains(name)? {
            return namespace.get_item(name).map(Some);
        }
    }
    Ok(None)
}

/// `thing.name`
#[pyfunction]
pub fn attribute<'py>(thing: &Object<'py>, name: &Bound<'py, PyString>) -> PyResult<Object<'py>> {
    let (py, thing) = (thing.py(), settled(thing));
    if let Some(array) = as_lazy(&thing) {
        return match of_lazy(array, name)? {
            Some(found) => Ok(found),
            None => invoke(python!(py, "estrin._protocols", "other_attribute"), (array, name)),
        };
    }
    if !Class::of(&thing).is(TRANSPARENT)
        && let Some(run) = current_run(py)
    {
        run.charge(costs(py)?.hook);
        if !is_stored(&thing, name)? {
            if let Some(getter) = getter(&thing, name)? {
                let arguments = (thing,).into_pyobject(py)?;
                return invoke_bare(&prepare_given(getter, Given::new(&arguments, None))?);
            }
            return invoke(python!(py, "estrin._hooks", "computed_attribute"), (run, thing, name));
        }
    }
    invoke(python!(py, "builtins", "getattr"), (thing, name))
}

/// The commonest attributes of an array that has not escaped.
fn of_lazy<'py>(
    this: &Bound<'py, Lazy>,
    name: &Bound<'py, PyString>,
) -> PyResult<Option<Object<'py>>> {
    let py = this.py();
    let methods = python!(py, "estrin._protocols", "METHODS").cast_exact::<PyDict>()?;
    if let Some(method) = methods.get_item(name)?.filter(|_| !this.borrow().is_scalar) {
        return invoke(python!(py, "types", "MethodType"), (method, this)).map(Some);
    }
    let array = this.borrow();
    let node = array.node.borrow(py);
    Ok(Some(match name.to_str().unwrap_or_default() {
        "dtype" => node.dtype.bind(py).clone().into_any(),
        _ if array.mask.is_some() => return Ok(None),
        "shape" => node.shape(py)?.into_any(),
        "ndim" => node.shape.len().into_pyobject(py)?.into_any(),
        "size" => node.size.into_pyobject(py)?.into_any(),
        _ => return Ok(None),
    }))
}

/// Whether the attribute is surely had without any code of the user's.
pub fn is_stored<'py>(thing: &Object<'py>, name: &Bound<'py, PyString>) -> PyResult<bool> {
    let (py, class) = (thing.py(), thing.get_type());
    let is_generic = has_generic_lookup(&class);
    if !is_generic {
        let lookup = class_attribute(&class, intern!(py, "__getattribute__"))?;
        let of_object = python!(py, "estrin._classes", "get_plainly");
        if !lookup.is_some_and(|it| it.is(of_object)) {
            return Ok(false);
        }
    }
    match class_attribute(&class, name)? {
        // Where a slot is empty, `__getattr__` is called.
        Some(found) if has_class(&found, python!(py, "types", "MemberDescriptorType")) => {
            Ok(is_generic)
        }
        Some(found) => Ok(Class::of(&found).is(BINDS_PLAINLY)
            || found.is(python!(py, "estrin._classes", "CLASS_ATTRIBUTE"))
            || slot(&found.get_type(), ffi::Py_tp_descr_get) == 0),
        None if is_generic => Ok(true),
        None => attributes_of(thing)?.map_or(Ok(false), |it| it.contains(name)),
    }
}

/// The function of a property, if that is all the code that the attribute takes.
fn getter<'py>(thing: &Object<'py>, name: &Bound<'py, PyString>) -> PyResult<Option<Object<'py>>> {
    let (py, class) = (thing.py(), thing.get_type());
    let found = if has_generic_lookup(&class) { class_attribute(&class, name)? } else { None };
    let property = python!(py, "builtins", "property");
    let getter =
        found.filter(|it| has_class(it, property)).map(|it| it.getattr(intern!(py, "fget")));
    Ok(getter.transpose()?.filter(|it| !it.is_none()))
}

/// Whether the class has neither a `__getattr__` nor a `__getattribute__` of its own.
fn has_generic_lookup(class: &Bound<PyType>) -> bool {
    slot(class, ffi::Py_tp_getattro) == (ffi::PyObject_GenericGetAttr as *const ()).addr()
}

/// The address of one of a class's C functions, or 0.
#[allow(unsafe_code)]
fn slot(class: &Bound<PyType>, which: c_int) -> usize {
    // SAFETY: the class is alive, and Python checks the slot's number.
    unsafe { ffi::PyType_GetSlot(class.as_type_ptr(), which) }.addr()
}

/// `thing.name = value`, if that takes no code of the user's. False if it would.
#[pyfunction]
pub fn store_attribute<'py>(
    run: &Bound<'py, Run>,
    thing: &Object<'py>,
    name: &Bound<'py, PyString>,
    value: &Object<'py>,
) -> PyResult<bool> {
    let (py, class) = (run.py(), thing.get_type());
    let setter = class_attribute(&class, intern!(py, "__setattr__"))?;
    let of_object = python!(py, "estrin._classes", "set_plainly");
    if as_lazy(thing).is_some() || !setter.is_some_and(|it| it.is(of_object)) {
        return Ok(false);
    }
    if let Some(found) = class_attribute(&class, name)?
        && !has_class(&found, python!(py, "types", "MemberDescriptorType"))
        && class_attribute(&found.get_type(), intern!(py, "__set__"))?.is_some()
    {
        return Ok(false);
    }
    let value = if is_owned_instance(run, thing) {
        note_store(run, thing, value);
        value.clone()
    } else {
        run.escape(value)?
    };
    invoke(python!(py, "builtins", "setattr"), (thing, name, value)).map(|_| true)
}

/// `container[key]`
#[pyfunction]
pub fn getitem<'py>(container: &Object<'py>, key: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, container) = (key.py(), settled(container));
    let function = python!(py, "operator", "getitem");
    let Some(run) = current_run(py) else {
        return in_python(function, None, &(container, key).into_pyobject(py)?, false);
    };
    run.charge(costs(py)?.hook);
    let is_basic = |entry: &Object| Class::of(entry).is(BASIC_ENTRY);
    let is_view = plain_array(&container).is_some()
        && key
            .cast_exact::<PyTuple>()
            .map_or(is_basic(key), |it| it.iter().all(|it| is_basic(&it)));
    if is_view || Class::of(&container).is(PLAIN) && Class::of(key).is(SCALAR) {
        return invoke(function, (container, key));
    }
    let is_worth_reading = || match plain_array(&container) {
        Some(array) => {
            invoke(python!(py, "estrin._indexing", "is_worth_reading"), (&run, array, key))?
                .is_truthy()
        }
        None => Ok(as_lazy(&container).is_some()),
    };
    if !is_worth_reading()? {
        return invoke(python!(py, "estrin._hooks", "other_item"), (run, container, key));
    }
    let mut reason = None;
    if (is_large(&run, &container) || is_large(&run, key)) && run.may_fuse()? {
        let handler = python!(py, "estrin._indexing", "getitem");
        match attempt(py, invoke(handler, (&run, &container, key)))? {
            Ok(result) => return Ok(result),
            Err(why) => reason = Some(why),
        }
    }
    in_python(function, reason, &(container, key).into_pyobject(py)?, false)
}

/// Its items are those of its subject, by way of the hook.
#[pyclass(frozen, mapping, module = "estrin._native")]
struct Items(Py<PyAny>);

#[pymethods]
impl Items {
    fn __getitem__<'py>(&self, key: &Object<'py>) -> PyResult<Object<'py>> {
        getitem(self.0.bind(key.py()), key)
    }
}

/// What is subscripted in place of `thing`.
#[pyfunction]
pub fn items(thing: Object) -> PyResult<Object> {
    let is_sequence = thing.is_exact_instance_of::<PyTuple>()
        || thing.is_exact_instance_of::<PyList>()
        || thing.is_exact_instance_of::<PyString>();
    if is_sequence {
        Ok(thing)
    } else {
        Ok(Bound::new(thing.py(), Items(thing.unbind()))?.into_any())
    }
}
