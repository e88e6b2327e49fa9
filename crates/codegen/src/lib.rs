//! Machine code for each target. Internal to estrin, with no stable API.
//!
//! `lower` selects instructions by a target's rules, `allocate` gives them registers, and the
//! target encodes them. docs/backends.md says what a target supplies.

mod allocate;
mod amd64;
mod elf;
mod lower;
mod machine;
mod pool;
mod target;

pub use amd64::Level;
pub use target::{Code, Symbol, Target};
