//! Each pass against the interpreter.

mod entry;
mod legalize;
