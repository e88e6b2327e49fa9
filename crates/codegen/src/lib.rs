//! Machine code for each target. Internal to estrin, with no stable API.
//!
//! `lower` selects instructions by a target's rules, `allocate` gives them registers, and the
//! target encodes them. docs/backends.md says what a target supplies.

mod allocate;
mod amd64;
mod arm64;
mod elf;
mod loong64;
mod lower;
mod machine;
mod mips;
mod pool;
mod risc;
mod riscv64;
mod target;
mod wasm;

pub use amd64::Level;
pub use mips::Mips;
pub use target::{Code, Symbol, Target};
