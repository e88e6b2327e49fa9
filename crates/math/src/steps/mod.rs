//! The steps that recipes share, as further methods of `Expr`. A function's file imports all of this
//! module, which therefore also has the words that a `Spec` is written in.

mod double_word;
mod floats;
mod polynomial;
mod slopes;

pub(crate) use estrin_ir::{Bounds, Expr, Opcode, Tier, two_to};

pub(crate) use crate::real::Mode;
pub(crate) use crate::spec::Derivative::{Partials, Slope};
pub(crate) use crate::spec::Recipe::{Binary, Ternary, Unary};
pub(crate) use crate::spec::{FINITE, HardCases, INF, PerTier, Spec, keeps_sign, with_slack};
pub(crate) use double_word::{DoubleWord, ExactSteps};
pub(crate) use floats::{FloatSteps, Rounded, is_whole};
pub(crate) use polynomial::{Polynomial, Rational, scaled_by};
pub(crate) use slopes::*;
