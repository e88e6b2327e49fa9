//! Each pass against the interpreter.

mod entry;
mod files;
mod legalize;
