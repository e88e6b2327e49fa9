//! The error function and its complement, each by one rational function for every argument.

use super::constants::*;
use super::exponential::Power;
use super::{Real, Stage, Underflow};
use crate::steps::*;

/// Zero is left out, since it is common and its result is exact.
pub(super) const ERF_UNDERFLOW: Underflow = Underflow::Between([two_to(-149), two_to(-126)]);

/// The result is 2^-126 at 9.19, and 2^-150 at 10.05.
pub(super) const ERFC_UNDERFLOW: Underflow = Underflow::Between([9.125, 10.0625]);

/// From 4 on it rounds to 1.
pub(super) fn erf<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let a = stage.real(a[0].at_most(4.0));
    a * a.like(a.hi * a.hi).rational(&ERF)
}

/// `e^(-a^2) R(a)` for `a = |x|`, or 2 less that. The square of an f32 is exact in f64.
pub(super) fn erfc<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let a = stage.real(x[0].abs().at_most(10.125));
    let bell = Power::new(a.like(a.hi * a.hi), LOG2_E.map(|word| -word), &POWER).value();
    let tail = bell * a.rational(&ERFC);
    tail.unless(x[0].lt(0.0), tail.like(2.0) - tail)
}
