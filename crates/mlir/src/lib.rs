//! MLIR text in and out. Internal to estrin, with no stable API.
//!
//! [`parse()`] reads all of MLIR 22's builtin syntax, and [`print()`] writes what `mlir-opt` would.
//! The custom syntax of ops is in `syntax`, where each op's reader stands beside its writer.

mod affine;
mod floats;
mod integers;
mod lexer;
mod locate;
mod packing;
mod parse;
mod print;
mod properties;
mod syntax;

use estrin_ir::{Diagnostic, Module};

pub use locate::locate;
pub use print::{PrintOptions, print, print_functions, print_in_local_scope, type_text};

/// Reads and verifies a module. Ops outside of any `module` are put in one.
pub fn parse(text: &str) -> Result<Module, Diagnostic> {
    let module = parse::module(text)?;
    verify(&module)?;
    Ok(module)
}

/// Checks a module, naming types as MLIR does.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    module.verify(&|ty| type_text(&module.ir, ty))
}
