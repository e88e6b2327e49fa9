//! The inverse trigonometric functions.

mod asin;
mod atan;

pub(crate) use asin::{acos, asin};
pub(crate) use atan::{atan, atan2};
