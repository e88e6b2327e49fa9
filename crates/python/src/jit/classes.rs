//! The sets of classes that `_classes.py` declares, in a form that is quick to ask.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};
use rustc_hash::FxHashMap;

use super::{Object, address, invoke};

/// The sets that one class is in. A subclass is in none of its base's.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Class(u16);

const NAMES: [&str; 13] = [
    "NUMBERS",
    "SIGNED",
    "SCALARS",
    "CONTAINERS",
    "OPERANDS",
    "ACT_ON_SCALARS",
    "TRANSPARENT",
    "HOLDERS",
    "BASIC_ENTRIES",
    "OPTIONS",
    "ITERATORS",
    "BIND_PLAINLY",
    "METHODS",
];
pub const NUMBER: Class = Class(1);
pub const SIGNED: Class = Class(1 << 1);
pub const SCALAR: Class = Class(1 << 2);
pub const CONTAINER: Class = Class(1 << 3);
pub const OPERAND: Class = Class(1 << 4);
pub const ACTS_ON_SCALARS: Class = Class(1 << 5);
pub const TRANSPARENT: Class = Class(1 << 6);
pub const HOLDER: Class = Class(1 << 7);
pub const BASIC_ENTRY: Class = Class(1 << 8);
pub const OPTION: Class = Class(1 << 9);
pub const ITERATOR: Class = Class(1 << 10);
pub const BINDS_PLAINLY: Class = Class(1 << 11);
pub const METHOD: Class = Class(1 << 12);
pub const PLAIN: Class = Class(SCALAR.0 | CONTAINER.0);

impl Class {
    pub fn of(thing: &Object) -> Class {
        static CLASSES: PyOnceLock<FxHashMap<u64, Class>> = PyOnceLock::new();
        let read = || read(thing.py()).expect("`_classes.py` declares each set");
        let classes = CLASSES.get_or_init(thing.py(), read);
        classes.get(&type_address(thing)).copied().unwrap_or_default()
    }

    pub fn is(self, any_of: Class) -> bool {
        self.0 & any_of.0 != 0
    }
}

fn read(py: Python) -> PyResult<FxHashMap<u64, Class>> {
    let (module, mut classes) = (py.import("estrin._classes")?, FxHashMap::<_, Class>::default());
    for (bit, name) in NAMES.into_iter().enumerate() {
        for class in module.getattr(name)?.try_iter()? {
            classes.entry(address(&class?)).or_default().0 |= 1 << bit;
        }
    }
    Ok(classes)
}

pub fn type_address(thing: &Object) -> u64 {
    thing.get_type_ptr().addr() as u64
}

pub fn has_class(thing: &Object, class: &Object) -> bool {
    type_address(thing) == address(class)
}

/// The `__dict__` of an instance, which is had without any code of its class.
pub fn attributes_of<'py>(thing: &Object<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
    let py = thing.py();
    if Class::of(thing) != Class::default() || thing.is_instance_of::<PyType>() {
        return Ok(None);
    }
    if !thing.get_type().getattr(pyo3::intern!(py, "__dictoffset__"))?.is_truthy()? {
        return Ok(None);
    }
    let get = python!(py, "estrin._classes", "get_plainly");
    let found = invoke(get, (thing, pyo3::intern!(py, "__dict__")));
    Ok(found.ok().and_then(|it| it.cast_into_exact().ok()))
}
