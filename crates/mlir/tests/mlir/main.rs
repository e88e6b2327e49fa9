//! The reader, the verifier and the printer, beside `mlir-opt-22`.

mod files;
mod functions;
mod limits;
mod support;
