//! Bounded caches whose keys are words.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Object;

/// If a word is an object's address, the entry must keep that object alive.
pub type Key = SmallVec<[u64; 24]>;

/// Once it is full, it forgets everything.
#[pyclass(frozen, module = "estrin._native")]
pub struct Memo {
    /// Nobody waits for this lock, which a forked child might find held.
    entries: Mutex<FxHashMap<Box<[u64]>, Py<PyAny>>>,
    limit: AtomicUsize,
}

impl Memo {
    pub fn get<'py>(&self, py: Python<'py>, key: &[u64]) -> Option<Object<'py>> {
        Some(self.entries.try_lock().ok()?.get(key)?.bind(py).clone())
    }

    pub fn insert(&self, key: &[u64], value: Object) {
        let Ok(mut entries) = self.entries.try_lock() else { return };
        let forgotten = (entries.len() >= self.limit()).then(|| std::mem::take(&mut *entries));
        let replaced = entries.insert(key.into(), value.unbind());
        // Dropping an entry may run Python code, which must not find the lock held.
        drop(entries);
        drop((forgotten, replaced));
    }

    pub fn get_or_insert<'py>(
        &self,
        py: Python<'py>,
        key: &[u64],
        make: impl FnOnce() -> PyResult<Object<'py>>,
    ) -> PyResult<Object<'py>> {
        match self.get(py, key) {
            Some(found) => Ok(found),
            None => make().inspect(|made| self.insert(key, made.clone())),
        }
    }
}

/// One of those that `_memos.py` declares.
macro_rules! memo {
    ($py:expr, $name:literal) => {
        python!($py, "estrin._memos", $name).cast_exact::<$crate::jit::memo::Memo>()?.get()
    };
}
pub(super) use memo;

#[pymethods]
impl Memo {
    #[new]
    fn new(limit: usize) -> Memo {
        Memo { entries: Mutex::default(), limit: limit.into() }
    }

    #[getter]
    fn limit(&self) -> usize {
        self.limit.load(Ordering::Relaxed)
    }

    #[setter]
    fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Ordering::Relaxed);
    }

    fn __len__(&self) -> usize {
        self.entries.try_lock().map_or(0, |entries| entries.len())
    }
}

/// A number that equal things share, and no others. It is never used again once it is forgotten.
pub fn serial_number(thing: &Object) -> PyResult<u64> {
    const MOST: usize = 8192;
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let known = python!(thing.py(), "estrin._memos", "SERIAL_NUMBERS");
    let known = known.cast_exact::<pyo3::types::PyDict>()?;
    if let Some(number) = known.get_item(thing)? {
        return number.extract();
    }
    if known.len() >= MOST {
        known.clear();
    }
    let number = NEXT.fetch_add(1, Ordering::Relaxed) as u64;
    known.set_item(thing, number)?;
    Ok(number)
}
