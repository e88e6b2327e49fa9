//! What a call from rewritten code becomes: a recorded operation, a twin, or a foreign call.
//!
//! The hook gives a *prepared* call, which the caller then makes with no arguments. So no frame of
//! ours stands between the caller and the callee.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyList, PyString, PyTuple, PyType};
use smallvec::SmallVec;

use super::builtins::is_harmless;
use super::classes::{CONTAINER, Class, has_class};
use super::costs::costs;
use super::foreign::{foreign, package};
use super::habits::{Advice, Watched, advise};
use super::holders::is_owned_instance;
use super::lazy::{Lazy, as_lazy, real, settled};
use super::node::Op;
use super::operations::{attempt, is_large, record, wraps_large};
use super::run::{Run, RunMethods, current_run};
use super::twins::twin;
use super::{Object, address, invoke};
use crate::arrays::plain_array;
use crate::calls::call;

/// A twin takes more of the C stack than its function, so deep recursion goes on without twins.
const DEEPEST: u32 = 200;
/// The depth is slow to ask for, so that is done once for so many twins.
const UNCHECKED_CALLS: u32 = 16;

/// The arguments of a call.
#[derive(Clone)]
pub struct Given<'py> {
    pub arguments: SmallVec<[Object<'py>; 6]>,
    /// It is not empty.
    pub keywords: Option<Bound<'py, PyDict>>,
}

impl<'py> Given<'py> {
    pub fn new(arguments: &Bound<'py, PyTuple>, keywords: Option<&Bound<'py, PyDict>>) -> Self {
        let keywords = keywords.filter(|it| !it.is_empty()).cloned();
        Given { arguments: arguments.iter().collect(), keywords }
    }

    pub fn values(&self) -> impl Iterator<Item = Object<'py>> {
        let named = self.keywords.iter().flatten().map(|(_, value)| value);
        self.arguments.iter().cloned().chain(named)
    }

    /// `function(*first, *arguments, **keywords)`
    fn pass(&self, function: &Object<'py>, first: &[&Object<'py>]) -> PyResult<Object<'py>> {
        let all: SmallVec<[_; 8]> = first.iter().copied().chain(&self.arguments).collect();
        call(function, &PyTuple::new(function.py(), all)?, self.keywords.as_ref())
    }

    /// The call as it stands, prepared.
    pub fn bind(&self, function: &Object<'py>) -> PyResult<Object<'py>> {
        match (self.arguments.is_empty(), &self.keywords) {
            (true, None) => Ok(function.clone()),
            _ => self.pass(python!(function.py(), "functools", "partial"), &[function]),
        }
    }

    /// As a handler takes them.
    fn settled(&self) -> PyResult<Self> {
        let keywords = self.keywords.as_ref().map(|it| it.copy()).transpose()?;
        for (name, value) in self.keywords.iter().flatten().filter(|it| as_lazy(&it.1).is_some()) {
            keywords.iter().try_for_each(|it| it.set_item(&name, settled(&value)))?;
        }
        Ok(Given { arguments: self.arguments.iter().map(settled).collect(), keywords })
    }

    /// For a function of Python's that takes them as a tuple and a dict.
    pub fn packed(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        let keywords = self.keywords.clone().unwrap_or_else(|| PyDict::new(py));
        Ok((PyTuple::new(py, &self.arguments)?, keywords))
    }
}

/// A call that has been made already.
#[pyfunction]
pub fn finished(result: Object) -> PyResult<Object> {
    PyList::new(result.py(), [&result])?.getattr(intern!(result.py(), "pop"))
}

#[pyfunction]
#[pyo3(signature = (function, /, *arguments, **keywords))]
pub fn prepare<'py>(
    function: Object<'py>,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    prepare_given(function, Given::new(arguments, keywords))
}

/// Makes the object of a bound method its first argument.
fn unbind<'py>(function: &mut Object<'py>, given: &mut Given<'py>) -> PyResult<bool> {
    let py = function.py();
    let is_method = has_class(function, python!(py, "types", "MethodType"));
    if is_method {
        given.arguments.insert(0, function.getattr(intern!(py, "__self__"))?);
        *function = function.getattr(intern!(py, "__func__"))?;
    }
    Ok(is_method)
}

fn row<'py>(table: &Object<'py>, function: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    table.cast_exact::<PyDict>()?.get_item(address(function))
}

pub fn prepare_given<'py>(
    mut function: Object<'py>,
    mut given: Given<'py>,
) -> PyResult<Object<'py>> {
    let py = function.py();
    if unbind(&mut function, &mut given)? && as_lazy(&given.arguments[0]).is_some() {
        let array = given.arguments.remove(0).cast_into()?;
        let name = function.getattr(intern!(py, "__name__"))?.cast_into()?;
        return prepare_method(&array, &name, given);
    }
    let Some(run) = current_run(py) else {
        given.arguments = given.arguments.iter().map(real).collect::<PyResult<_>>()?;
        return given.bind(&function);
    };
    run.charge(costs(py)?.call);
    if is_harmless(&function, &mut given)? {
        return given.bind(&function);
    }
    if let Some(special) = row(python!(py, "estrin._calls", "SPECIAL"), &function)? {
        let prepared = given.pass(&special, &[&run])?;
        if !prepared.is_none() {
            return Ok(prepared);
        }
    }
    let is_builtin = function.is_exact_instance_of::<PyCFunction>();
    let owner = is_builtin.then(|| function.getattr(intern!(py, "__self__"))).transpose()?;
    if owner.as_ref().is_some_and(|it| Class::of(it).is(CONTAINER)) {
        let arguments = (&run, &function, given.packed(py)?.0);
        if invoke(python!(py, "estrin._calls", "keeps_lazy"), arguments)?.is_truthy()? {
            return given.bind(&function);
        }
    }
    let array = owner.clone().filter(|it| plain_array(it).is_some());
    let has_large = given.values().chain(array).any(|it| is_large(&run, &it));
    let mut reason = None;
    if has_large || python!(py, "estrin._idioms", "CREATORS").contains(address(&function))? {
        match handle(&run, &function, owner, &given)? {
            Some(Ok(result)) if result.is(py.NotImplemented()) => {
                return foreign(&run, &function, &given, None);
            }
            Some(Ok(result)) => return finished(result),
            Some(Err(why)) => reason = Some(why),
            None => {}
        }
    }
    look_into(&run, &function, &given, has_large, reason)
}

/// What the call's handler gives or why it refuses, if it has one. `owner` is a method's.
fn handle<'py>(
    run: &Bound<'py, Run>,
    function: &Object<'py>,
    owner: Option<Object<'py>>,
    given: &Given<'py>,
) -> PyResult<Option<Result<Object<'py>, Object<'py>>>> {
    let py = run.py();
    let ufunc = python!(py, "numpy", "ufunc");
    let name = || function.getattr(intern!(py, "__name__"));
    let (handler, first) = match (row(python!(py, "estrin._idioms", "FUNCTIONS"), function)?, owner)
    {
        (Some(handler), _) => (Some(handler), None),
        _ if has_class(function, ufunc) => {
            let handler = python!(py, "estrin._idioms_elementwise", "call_ufunc");
            (Some(handler.clone()), Some(function.clone()))
        }
        (_, Some(owner)) if plain_array(&owner).is_some() => {
            let methods = python!(py, "estrin._idioms", "METHODS").cast_exact::<PyDict>()?;
            (methods.get_item(name()?)?, Some(owner))
        }
        (_, Some(owner)) if has_class(&owner, ufunc) && name()?.eq("reduce")? => {
            (Some(python!(py, "estrin._idioms_reductions", "reduce_ufunc").clone()), Some(owner))
        }
        _ if has_class(function, python!(py, "types", "FunctionType"))
            && package(function)?.0 == "scipy" =>
        {
            let handler = invoke(python!(py, "estrin._idioms_special", "handler_of"), (function,))?;
            ((!handler.is_none()).then_some(handler), None)
        }
        _ => (None, None),
    };
    let Some(handler) = handler else { return Ok(None) };
    if !run.may_fuse()? {
        return Ok(None);
    }
    let outcome = match first {
        Some(first) if first.is(function) && has_inputs_alone(function, given)? => {
            let op = (python!(py, "estrin._nodes", "ufunc_op"), function, py.None());
            record(run, Op::new(&op.into_pyobject(py)?)?, &given.arguments, true)
        }
        Some(first) => given.settled()?.pass(&handler, &[run, &first]),
        None => given.settled()?.pass(&handler, &[run]),
    };
    attempt(py, outcome).map(Some)
}

/// Whether a ufunc of one result is called in the plainest way.
fn has_inputs_alone(ufunc: &Object, given: &Given) -> PyResult<bool> {
    let count = |name| ufunc.getattr(name)?.extract::<usize>();
    Ok(given.keywords.is_none()
        && count(intern!(ufunc.py(), "nin"))? == given.arguments.len()
        && count(intern!(ufunc.py(), "nout"))? == 1)
}

fn prepare_method<'py>(
    array: &Bound<'py, Lazy>,
    name: &Bound<'py, PyString>,
    given: Given<'py>,
) -> PyResult<Object<'py>> {
    let (py, is_lazy) = (array.py(), array.borrow().real.is_none());
    let Some(run) = current_run(py).filter(|run| is_lazy && is_large(run, array)) else {
        return prepare_given(real(array)?.getattr(name)?, given);
    };
    run.charge(costs(py)?.call);
    if run.may_fuse()? {
        let handler = python!(py, "estrin._idioms", "METHODS").get_item(name)?;
        match attempt(py, given.settled()?.pass(&handler, &[&run, array]))? {
            Ok(result) => return finished(result),
            Err(why) => run.note(|| Ok(format!("NumPy: `{name}`, since {why}")))?,
        }
    }
    foreign(&run, &real(array)?.getattr(name)?, &given, None)
}

/// The call of a jitted function, which is looked into whatever its arguments.
pub fn enter<'py>(
    run: &Bound<'py, Run>,
    mut function: Object<'py>,
    mut given: Given<'py>,
) -> PyResult<Object<'py>> {
    unbind(&mut function, &mut given)?;
    if !has_class(&function, python!(run.py(), "types", "FunctionType")) {
        return prepare_given(function, given);
    }
    call_twin(run, &function, &given)?.or_else(|why| {
        run.note(|| Ok(format!("NumPy: all of `{}`, since {why}", function.getattr("__name__")?)))?;
        foreign(run, &function, &given, None)
    })
}

/// Or else the reason that the function has no twin.
fn call_twin<'py>(
    run: &Bound<'py, Run>,
    function: &Object<'py>,
    given: &Given<'py>,
) -> PyResult<Result<Object<'py>, Object<'py>>> {
    run.charge(costs(run.py())?.twin);
    let twin = twin(function)?;
    if twin.is_exact_instance_of::<PyString>() {
        return Ok(Err(twin));
    }
    let code = twin.getattr(intern!(run.py(), "__code__"))?;
    run.borrow_mut().callee = Some(code.unbind());
    given.bind(&twin).map(Ok)
}

/// `reason` is why a handler has refused the call, if one has.
fn look_into<'py>(
    run: &Bound<'py, Run>,
    function: &Object<'py>,
    given: &Given<'py>,
    has_large: bool,
    mut reason: Option<Object<'py>>,
) -> PyResult<Object<'py>> {
    let py = run.py();
    let mut body = function.clone();
    let is_dispatcher = has_class(function, python!(py, "estrin._classes", "DISPATCHER"));
    let is_wrapper = |it: Object| Class::of(&it) == Class::default() && wraps_large(run, &it);
    if (is_dispatcher || has_class(function, python!(py, "numpy", "ufunc")))
        && given.values().any(is_wrapper)
    {
        let (arguments, keywords) = given.packed(py)?;
        let call = python!(py, "estrin._overrides", "call");
        let result = invoke(call, (run, function, arguments, keywords))?;
        if !result.is(python!(py, "estrin._overrides", "DECLINED")) {
            return finished(result);
        }
    }
    if is_dispatcher && has_large {
        let (arguments, keywords) = given.packed(py)?;
        let implementation = python!(py, "estrin._calls", "implementation");
        body = invoke(implementation, (function, arguments, keywords))?;
    }
    if has_class(&body, python!(py, "types", "FunctionType")) {
        let advice = advise(&run.borrow(), &body, given, has_large)?;
        if !matches!(advice, Advice::Skip) && is_worth_seeing(run, &body, given, has_large)? {
            match (call_twin(run, &body, given)?, advice) {
                (Ok(prepared), Advice::Watch(helper)) => {
                    let (run, prepared) = (run.clone().unbind(), prepared.unbind());
                    return Ok(Bound::new(py, Watched { run, prepared, helper })?.into_any());
                }
                (Ok(prepared), _) => return Ok(prepared),
                (Err(why), _) => reason = Some(why),
            }
        }
    } else if !is_compiled(function)? {
        let (arguments, keywords) = given.packed(py)?;
        let call_object = python!(py, "estrin._calls", "call_object");
        let prepared = invoke(call_object, (run, function, arguments, keywords))?;
        if !prepared.is_none() {
            return Ok(prepared);
        }
    }
    let reason = reason.unwrap_or_else(|| intern!(py, "jit does not see into it").as_any().clone());
    foreign(run, function, given, Some(reason))
}

fn is_compiled(function: &Object) -> PyResult<bool> {
    let py = function.py();
    Ok(function.is_exact_instance_of::<PyCFunction>()
        || has_class(function, python!(py, "numpy", "ufunc"))
        || has_class(function, python!(py, "estrin._classes", "DISPATCHER"))
        || has_class(function, python!(py, "estrin._classes", "MEMOIZED"))
        || function.is_exact_instance_of::<PyType>() && package(function)?.1)
}

fn is_worth_seeing(
    run: &Bound<Run>,
    function: &Object,
    given: &Given,
    has_large: bool,
) -> PyResult<bool> {
    let py = run.py();
    let (package, is_library) = package(function)?;
    let is_promising = if has_large {
        !is_library || package == "numpy"
    } else if is_library || !run.borrow().has_patience(py)? {
        false
    } else {
        let is_own = package.to_str()? == run.borrow().package.to_str(py)?;
        // A foreign call would have lazy arrays computed: to protect them, or for a closure.
        let would_compute = run.borrow().reads_exposed || run.borrow().owned.contains(function);
        // So would an instance that it has seen, or made, once that is given one.
        let is_holder = |it: &Object| is_owned_instance(run, it) || it.is_instance_of::<PyType>();
        let may_hold = run.borrow().arrays > 0 && given.arguments.first().is_some_and(is_holder);
        is_own || would_compute || may_hold || given.values().any(|it| wraps_large(run, &it))
    };
    if !is_promising {
        return Ok(false);
    }
    if run.borrow().unchecked_calls == 0 {
        if is_deep(py)? {
            return Ok(false);
        }
        run.borrow_mut().unchecked_calls = UNCHECKED_CALLS;
    }
    run.borrow_mut().unchecked_calls -= 1;
    Ok(true)
}

#[pyfunction]
pub fn is_deep(py: Python) -> PyResult<bool> {
    Ok(invoke(python!(py, "sys", "_getframe"), (DEEPEST,)).is_ok())
}

#[pyfunction]
#[pyo3(name = "enter")]
pub fn enter_from_python<'py>(
    run: &Bound<'py, Run>,
    function: Object<'py>,
    arguments: &Bound<'py, PyTuple>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<Object<'py>> {
    enter(run, function, Given::new(arguments, Some(keywords)))
}
