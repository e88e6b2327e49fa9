//! The passes between a typed function and a back end, as tables.
//!
//! `expansion` decides the bits of every result, and no later table may change them. `table` says
//! what a row is and runs the rows, and `probes` lets environment variables look between them.

mod expansion;
mod lowering;
mod probes;
mod table;
mod vectorize;

pub(crate) use expansion::{change_flags, expand, expand_for_mlir};
pub(crate) use lowering::{legalize_for_spirv, map_entry, scalar_entry, spirv_module};
pub(crate) use probes::timed;
