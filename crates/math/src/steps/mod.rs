//! The steps that recipes share, as further methods of `Expr`. A recipe imports them all.

mod double_word;
mod floats;
mod polynomial;

pub(crate) use estrin_ir::{Expr, Tier};

pub(crate) use crate::literals::two_to;
pub(crate) use crate::real::Mode;
pub(crate) use double_word::{DoubleWord, ExactSteps};
pub(crate) use floats::{FloatSteps, Rounded};
pub(crate) use polynomial::{Polynomial, Rational};
