//! Machine code for each target. Internal to estrin, with no stable API.
//!
//! A [`Platform`] names an instruction set, a calling convention and an object format. Its
//! [`Generator`] takes a function through instruction selection (`lower`), register allocation
//! (`allocate`) and encoding, and each of those gives a value that can be printed and verified.
//! [`wasm`] shares the first step, and has its own for the others. docs/internals/backends.md says
//! what a target supplies.

mod allocate;
mod amd64;
mod arm64;
pub mod built;
mod convention;
mod generator;
mod loong64;
mod lower;
mod machine;
mod mips;
mod object;
mod platform;
mod pool;
mod risc;
mod riscv64;
mod unwind;
mod variant;
pub mod wasm;

pub use self::object::{Code, ObjectFormat, Symbol};
pub use amd64::Level;
pub use generator::{Allocated, Encoded, Generator, Selected};
pub use mips::Mips;
pub use platform::{Isa, Platform};
pub use unwind::{EhFrame, Unwind};
pub use variant::{MAX_VARIANT_ARGUMENTS, Variant};
