//! Each pass against the interpreter.

mod complex;
mod entry;
mod files;
mod legalize;
