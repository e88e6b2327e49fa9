//! The library and the command, as their users see them.

mod abi;
mod array_formulas;
mod check;
mod compile;
mod correct;
mod derivatives;
mod division;
mod dumps;
mod errors;
mod executor;
mod formulas;
mod functions;
mod kernels;
mod libraries;
mod linking;
mod manual;
mod opt;
mod opt_approximate;
mod opt_flags;
mod released_api;
mod run;
mod scale;
#[cfg(feature = "vulkan")]
mod spirv;
mod suggestions;
mod support;
mod tensors;
mod unwinding;
mod variants;
mod views;
mod wasm;

/// With the target `native`, a level that this machine lacks is its best one again.
const CPUS: [&str; 3] = ["x86-64-v2", "x86-64-v3", "x86-64-v4"];
