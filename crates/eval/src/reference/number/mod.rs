//! Real numbers known to within a stated distance, at any precision.

mod ball;
mod magnitude;
mod mantissa;
mod precision;
mod real;
mod rounding;
mod series;

pub use magnitude::Magnitude;
pub use mantissa::Mantissa;
pub use precision::{Attempt, Ladder, Precision};
pub use real::{Kind, Real};
