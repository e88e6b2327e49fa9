//! The passes against the interpreter, and against what upstream accepts.

mod files;
mod spirv;
