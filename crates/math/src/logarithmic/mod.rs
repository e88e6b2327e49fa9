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

use crate::Family;
pub(crate) use log::{double_word_log2, short_log2};
pub(crate) use parts::Parts;

pub(crate) const FAMILY: Family = Family {
    title: "logarithmic",
    specs: &[
        &log::LOG,
        &log::LOG2,
        &log::LOG10,
        &log1p::LOG1P,
        &asinh::ASINH,
        &acosh::ACOSH,
        &atanh::ATANH,
        &softplus::SOFTPLUS,
        &softplus::LOGADDEXP,
    ],
};
