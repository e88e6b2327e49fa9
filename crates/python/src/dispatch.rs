//! The short way from a call to its kernel, for arguments of kinds that have been seen before.

use std::sync::{OnceLock, RwLock};

use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::PyOverflowError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString, PyTuple};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arrays::{native_type, plain_array};
use crate::calls::call;
use crate::plan::{Plan, Slots};

/// Past so many kinds of call, all are forgotten.
const MAX_KEYS: usize = 256;
/// Longer tuples and strings take the long way.
const MAX_KEY_LENGTH: usize = 512;

/// What a trace may depend on without a guard, as words that `describe` writes.
type Key = SmallVec<[usize; 16]>;

/// Each begins an argument's words. Any other word is the address of a number's type.
#[repr(usize)]
enum Tag {
    Array,
    Tuple,
    Text,
    False,
    True,
}

struct Parameters {
    /// Those that can be given by position come first. Each has its default, if it has one.
    named: Vec<(Py<PyString>, Option<Py<PyAny>>)>,
    positional: usize,
    /// There is a `*args`.
    has_rest: bool,
}

/// The base of `Kernel`, whose `_call` takes every call that this does not.
#[pyclass(frozen, subclass, module = "estrin._native")]
#[derive(Default)]
pub struct Dispatcher {
    parameters: OnceLock<Parameters>,
    /// Lists that Python keeps up. Nobody waits for this lock, which a forked child might find held.
    plans: RwLock<FxHashMap<Key, Py<PyList>>>,
}

/// A call with its arguments in the order of the parameters, and its tuples flattened.
#[derive(Default)]
struct Call<'py> {
    key: Key,
    leaves: Slots<'py>,
    out: SmallVec<[Bound<'py, PyAny>; 2]>,
}

impl<'py> Call<'py> {
    fn describe(&mut self, argument: Bound<'py, PyAny>) -> Option<()> {
        if let Some(array) = plain_array(&argument) {
            self.key.push(Tag::Array as usize);
            self.key.push((native_type(array)? as usize) << 8 | array.ndim());
        } else if let Ok(tuple) = argument.cast_exact::<PyTuple>() {
            return self.describe_all(tuple.iter());
        } else if let Ok(text) = argument.cast_exact::<PyString>() {
            let text = text.to_str().ok().filter(|text| text.len() < MAX_KEY_LENGTH)?;
            self.key.extend([Tag::Text as usize, text.len()]);
            self.key.extend(text.bytes().map(usize::from));
        } else if let Ok(truth) = argument.cast_exact::<PyBool>() {
            self.key.push(if truth.is_true() { Tag::True } else { Tag::False } as usize);
        } else {
            self.key.push(argument.get_type_ptr().addr());
        }
        self.leaves.push(argument);
        Some(())
    }

    fn describe_all(
        &mut self,
        mut items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
    ) -> Option<()> {
        self.key.extend([Tag::Tuple as usize, items.len()]);
        (self.key.len() + items.len() < MAX_KEY_LENGTH).then_some(())?;
        items.try_for_each(|item| self.describe(item))
    }

    /// `None` if the call is malformed, or has a keyword of a ufunc other than `out`.
    fn bind(
        &mut self,
        parameters: &Parameters,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> Option<()> {
        let py = arguments.py();
        let mut given = arguments.iter();
        let mut unused = keywords.map_or(0, |keywords| keywords.len());
        let mut keyword = |name: &Bound<'py, PyString>| {
            let value = keywords.filter(|_| unused > 0)?.get_item(name).ok()??;
            unused -= 1;
            Some(value)
        };
        for (index, (name, default)) in parameters.named.iter().enumerate() {
            let by_position = if index < parameters.positional { given.next() } else { None };
            let default = || Some(default.as_ref()?.bind(py).clone());
            self.describe(by_position.or_else(|| keyword(name.bind(py))).or_else(default)?)?;
        }
        if parameters.has_rest {
            self.describe_all(given)?;
        } else if given.len() > 0 {
            return None;
        }
        let out = intern!(py, "out");
        if keywords.is_some() && !parameters.named.iter().any(|(name, _)| name.is(out)) {
            match keyword(out).map(|out| out.cast_into_exact::<PyTuple>()) {
                Some(Ok(tuple)) if tuple.is_empty() => return None,
                Some(Ok(tuple)) => self.out.extend(tuple.iter()),
                Some(Err(other)) => self.out.push(other.into_inner()),
                None => {}
            }
        }
        (unused == 0).then_some(())
    }
}

impl Dispatcher {
    fn call_directly<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, mut call) = (arguments.py(), Call::default());
        let mut find = || {
            call.bind(self.parameters.get()?, arguments, keywords)?;
            Some(self.plans.try_read().ok()?.get(&call.key)?.bind(py).clone())
        };
        let Some(plans) = find() else { return Ok(None) };
        let count = call.leaves.len();
        for plan in plans.iter() {
            let plan = plan.cast::<Plan>()?.get();
            call.leaves.truncate(count);
            if !plan.is_bare || !plan.advance(py, &mut call.leaves)? {
                continue;
            }
            return match plan.compiled.get().call(py, &plan.operands(&call.leaves), &call.out) {
                Err(error) if error.is_instance_of::<PyOverflowError>(py) => Ok(None),
                outcome => outcome,
            };
        }
        Ok(None)
    }
}

#[pymethods]
impl Dispatcher {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Dispatcher {
        Dispatcher::default()
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match this.get().call_directly(arguments, keywords)? {
            Some(result) => Ok(result),
            None => call(&this.getattr(intern!(this.py(), "_call"))?, arguments, keywords),
        }
    }

    /// The names must be interned.
    fn _declare(
        &self,
        names: Vec<Bound<PyString>>,
        defaults: &Bound<PyDict>,
        positional: usize,
        has_rest: bool,
    ) -> PyResult<()> {
        let with_default = |name: Bound<PyString>| {
            let default = defaults.get_item(&name)?.map(Bound::unbind);
            Ok((name.unbind(), default))
        };
        let named = names.into_iter().map(with_default).collect::<PyResult<_>>()?;
        _ = self.parameters.set(Parameters { named, positional, has_rest });
        Ok(())
    }

    /// From now on, calls with `values` of these kinds try `plans`. There is a value for each
    /// parameter. Each is an array, a number, a string, `None` or a tuple of such.
    fn _remember(&self, values: Vec<Bound<PyAny>>, plans: Py<PyList>) {
        let mut call = Call::default();
        let described = values.into_iter().try_for_each(|value| call.describe(value));
        if let (Some(()), Ok(mut known)) = (described, self.plans.try_write()) {
            let forgotten = (known.len() >= MAX_KEYS).then(|| std::mem::take(&mut *known));
            let replaced = known.insert(call.key, plans);
            // Dropping a plan may run Python code, which must not find the lock held.
            drop(known);
            drop((forgotten, replaced));
        }
    }
}
