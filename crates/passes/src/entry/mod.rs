//! The two entry points of a kernel, made from its legal scalar function.

use estrin_ir::{Features, Function};

/// `NAME`, with at most one result: any others are stored through trailing pointers.
pub fn scalar_entry(_legal: &Function, _features: &Features) -> Function {
    todo!()
}

/// `NAME_map(args, n)`.
pub fn map_entry(_legal: &Function, _features: &Features) -> Function {
    todo!()
}
