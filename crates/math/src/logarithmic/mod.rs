//! Logarithms, and the functions that end in one.
//!
//! Each writes its argument as `2^e (1 + f)`. Then
//!
//! ```text
//! log(2^e (1 + f)) = e ln 2 + 2 atanh s,    s = f / (2 + f),    2 atanh s = 2 s + s^3 P(s^2).
//! ```
//!
//! `1 + f` lies in `[1/√2, √2)`, so that `|s| < 0.172`, or for `log1p` and its kin in `[3/4, 3/2)`,
//! so that `|s| <= 0.2`. The series in `s` is odd, and a third as long as the one in `f`. The division
//! has a unit of its own, and costs less than the terms or the table that it saves. Where
//! registers hold a table, `accurate` takes over.

mod accurate;
mod acosh;
mod asinh;
mod atanh;
mod boxcox;
mod decomposed;
mod entropy;
mod fused;
mod log;
mod log1p;
mod logit;
mod reduced;
mod softplus;

mod constants {
    include!("generated/log.rs");
}

use crate::Family;
pub(crate) use decomposed::Decomposed;
pub(crate) use log::{
    double_word_log, double_word_log2, log, log_of_quotient, log_of_sum, short_log2,
};
pub(crate) use reduced::exponent_and_mantissa;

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
        &softplus::LOGADDEXP2,
        &softplus::LOG_EXPIT,
        &logit::LOGIT,
        &entropy::XLOGY,
        &entropy::XLOG1PY,
        &entropy::ENTR,
        &entropy::REL_ENTR,
        &boxcox::BOXCOX,
        &boxcox::BOXCOX1P,
    ],
};
