//! MLIR text in and out. Internal to estrin, with no stable API.

use estrin_ir::{Diagnostic, Function, Module};

/// How to print. The default is what `mlir-opt` prints without flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Every op in generic form.
    pub generic: bool,
}

/// Reads and verifies a module.
pub fn parse(_text: &str) -> Result<Module, Diagnostic> {
    todo!()
}

pub fn print(_module: &Module, _options: PrintOptions) -> String {
    todo!()
}

/// A module that holds these functions.
pub fn print_functions(_functions: &[Function]) -> String {
    todo!()
}
