//! The passes between a typed function and its code, as tables.
//!
//! `expansion` decides the bits of every result, and no later table may change them. `table` says
//! what a row is and runs the rows, and `probes` lets environment variables look between them.

mod backend;
mod expansion;
mod lowering;
mod probes;
mod table;
mod vectorize;

pub(crate) use backend::{
    Backend, Entries, Export, Form, Spirv, Wasm, emit_dispatching, lean_code, map_code,
};
#[cfg(feature = "vulkan")]
pub(crate) use backend::{legalize_for_spirv, spirv_module};
pub(crate) use expansion::{change_flags, expand, expand_for_mlir, expand_hot_path};
pub(crate) use lowering::LEAN_BATCH;
pub(crate) use probes::timed;
