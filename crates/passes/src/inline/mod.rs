//! Calls replaced by their callees.

use estrin_ir::{Diagnostic, Function, Module, Op};

/// The scalar function that `func` computes, with its calls inlined and its shapes stripped.
pub fn extract(_module: &Module, _func: Op) -> Result<Function, Diagnostic> {
    todo!()
}
