//! A compiler for floating-point math. A formula or an MLIR function becomes one fused SIMD loop,
//! with no LLVM and no libm, and with a stated error bound on every function.
//!
//! A [`Program`] is read from text. For given argument types it compiles to a [`Kernel`], which
//! runs over arrays, or it [emits](Program::emit) an object file for any [`Target`].
//!
//! ```
//! use estrin::{DType, Input, Options, Output, Program};
//!
//! let program = Program::from_formula("scaled(x, a) = a * sqrt(x)")?;
//! let kernel = program.compile(&[DType::F32, DType::F32], &Options::default())?;
//!
//! let x = [0.25_f32, 4.0, 9.0];
//! let mut y = [0.0_f32; 3];
//! kernel.run(&[Input::new(&x), Input::scalar(&10.0_f32)], &mut [Output::new(&mut y)])?;
//! assert_eq!(y, [5.0, 20.0, 30.0]);
//! # Ok::<(), estrin::Error>(())
//! ```
//!
//! A kernel takes [strided](Input::strided) arrays and works [in place](Input::from_output).
//! [`Program::check`] measures a function's error, and suggests a better formula. Every failure is an
//! [`Error`] with a [kind](ErrorKind). The repository's `docs/guide/rust.md` has an example of each.
//!
//! # Features
//!
//! | Feature | Default | Gives |
//! | --- | --- | --- |
//! | `threads` | on | large arrays are split among cores |
//! | `vulkan` | on | the target `spirv` runs on a device |
//! | `cli` | on | the `estrin` command, the module `cli`, and `Error::render` |
//! | `all-targets` | on | every back end |
//! | `ndarray` | off | that crate's views convert to [`Input`] and [`Output`] |
//! | `num-complex` | off | that crate's `Complex` is an [`Element`] |
//!
//! To leave back ends out, turn the defaults off and name those that you need: `native` (all that
//! running kernels needs), `amd64`, `arm64`, `loong64`, `mips`, `riscv64`, `spirv` or `wasm`.
//!
//! ```toml
//! estrin = { version = "0.1", default-features = false, features = ["native", "threads"] }
//! ```
//!
//! A build that names none has them all. Cargo merges the features that all the crates of a program ask
//! for, so a library that needs every target should name `all-targets`. Parsing the name of a target that
//! is left out is an error, and without this machine's back end a kernel is
//! [interpreted](Kernel::warning).

#![warn(missing_docs)]

pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod emit;
mod error;
mod kernel;
mod options;
mod pipeline;
mod program;
mod target;
mod text;
mod timing;
#[cfg_attr(not(feature = "vulkan"), path = "vulkan/absent.rs")]
mod vulkan;

pub use emit::Format;
pub use error::{Error, ErrorKind};
pub use estrin_formula::DType;
pub use kernel::{Element, Input, Kernel, Output, RunOptions, broadcast_shape};
pub use options::{Accuracy, FastMath, Options};
pub use program::{Argument, ArgumentType, Program};
pub use target::Target;

/// Runs the examples of the guide.
#[cfg(all(doctest, feature = "ndarray", feature = "num-complex"))]
#[doc = include_str!("../../../docs/guide/rust.md")]
struct Guide;

/// The name of every function that a formula may call, aliases included.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    estrin_formula::Builtin::names()
}

/// `1 argument` or `2 arguments`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b, c`
fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
