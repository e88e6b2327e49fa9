//! Powers and roots.

mod cbrt;
mod hypot;
mod pow;
mod rsqrt;
mod whole_power;

pub(crate) use cbrt::cbrt;
pub(crate) use hypot::hypot;
pub(crate) use pow::powf;
pub(crate) use rsqrt::rsqrt;
