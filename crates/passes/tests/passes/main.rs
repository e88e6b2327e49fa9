//! Each pass against the interpreter.

mod complex;
mod files;
mod legalize;
mod vectorize;
