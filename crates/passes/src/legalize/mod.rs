//! What a target lacks, expanded into what it has.

use estrin_ir::{Features, Function};

/// Makes every conversion of a float to an integer saturate, with 0 for a NaN.
pub fn saturate_conversions(_function: &mut Function) {
    todo!()
}

/// Leaves only `i1`, `i32`, `i64`, `f32` and `f64`, and only ops that the target lowers.
pub fn legalize(_function: &mut Function, _features: &Features) {
    todo!()
}
