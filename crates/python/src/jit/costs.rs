//! The figures of `_costs.py`, in nanoseconds.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// Of an operation on one element: in NumPy, and in a kernel.
#[derive(Clone, Copy, Default, FromPyObject)]
pub struct Cost(pub f64, pub f64);

#[derive(FromPyObject)]
#[pyo3(rename_all = "UPPERCASE")]
pub struct Costs {
    pub access: f64,
    pub broadcasting: f64,
    pub protection: f64,
    pub worth_storing: f64,
    pub hook: f64,
    pub slow_hook: f64,
    pub call: f64,
    pub twin: f64,
    pub start: f64,
    pub least_gain: f64,
    pub node: f64,
    pub launch: f64,
    pub compilation: f64,
    pub patience: f64,
}

pub fn costs(py: Python) -> PyResult<&'static Costs> {
    static COSTS: PyOnceLock<Costs> = PyOnceLock::new();
    COSTS.get_or_try_init(py, || py.import("estrin._costs")?.extract())
}
