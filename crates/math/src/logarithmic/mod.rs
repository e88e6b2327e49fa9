//! Logarithms, and the functions that end in one.
//!
//! Each writes its argument as `2^e (1 + f)` with `f` small. Then `log(1 + f) = 2 atanh(s)` for
//! `s = f / (2 + f)`, whose series is odd and so a third as long as the one in `f`. The division
//! has a unit of its own, and costs less than the terms or the table that it saves. With the
//! widest registers it does not, and there `tabled` takes over the fast tier.

mod acosh;
mod asinh;
mod atanh;
mod log;
mod log1p;
mod parts;
mod reduced;
mod softplus;
mod tabled;

mod constants {
    include!("generated/log.rs");
}

pub(crate) use acosh::acosh;
pub(crate) use asinh::asinh;
pub(crate) use atanh::atanh;
pub(crate) use log::{log, log2, log10, short_log2, wide_log2};
pub(crate) use log1p::log1p;
pub(crate) use parts::Parts;
pub(crate) use softplus::{logaddexp, softplus};
