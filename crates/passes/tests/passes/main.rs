//! Each pass against the interpreter.

mod legalize;
