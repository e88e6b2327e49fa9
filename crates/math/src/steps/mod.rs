//! The steps that recipes share, as further methods of `Expr`. A recipe imports them all.

mod floats;
mod polynomial;
mod wide;

pub(crate) use estrin_ir::Expr;

pub(crate) use crate::literals::two_to;
pub(crate) use crate::real::Mode;
pub(crate) use floats::{FloatSteps, Rounded};
pub(crate) use polynomial::{Polynomial, Rational};
pub(crate) use wide::{ExactSteps, Wide};
