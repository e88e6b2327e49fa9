//! What each op means. Internal to estrin, with no stable API.
//!
//! An op is defined once, in `exact` if its result is specified to the bit and otherwise in
//! `reference`, which rounds correctly. Folding and the interpreter both go through those
//! definitions, and no result depends on the host.

mod constant;
mod exact;
mod fold;
mod interpreter;
mod operation;
mod oracle;
mod reference;
mod runner;
mod tape;

pub use exact::float::holds;
pub use fold::fold;
pub use interpreter::Interpreter;
pub use operation::evaluate;
pub use oracle::{Ball, Balls, Blame, Cause, Measurement, Oracle, Truth, Verdict};
pub use runner::run_main;

/// The bits of an integer or a float. Those above its width are zero.
type Bits = u128;

/// The low `width` bits set, for a width of at most 128.
const fn mask(width: u32) -> Bits {
    if width == 0 { 0 } else { Bits::MAX >> (Bits::BITS - width) }
}
