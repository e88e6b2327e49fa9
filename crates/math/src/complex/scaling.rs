//! Brings any finite number to where the products of its parts neither overflow nor underflow.

use super::flags::Permissions;
use super::number::Complex;
use crate::steps::*;

/// Sizes within `2^±this` are moderate: 48 in f32 and 384 in f64. Twice that, as a step, takes both
/// the largest float and the least subnormal close enough.
fn reach(like: Expr) -> i32 {
    (like.exponent_bias() + 1) * 3 / 8
}

/// Between the modulus and √2 times that.
pub(super) fn size(z: Complex) -> Expr {
    z.re.overflowing(|| z.re.abs() + z.im.abs())
}

/// Whether a size is not moderate: that includes zero, infinity and NaN.
pub(super) fn is_extreme(size: Expr) -> Expr {
    size.is_outside(two_to(-reach(size)), two_to(reach(size)))
}

/// As `is_extreme`, of the square of a size.
pub(super) fn is_extreme_norm(norm: Expr) -> Expr {
    norm.is_outside(two_to(-2 * reach(norm)), two_to(2 * reach(norm)))
}

/// The norm of `z`, and whether it cannot be relied on.
pub(super) fn tested_norm(z: Complex) -> [Expr; 2] {
    let norm = z.re.overflowing(|| z.norm());
    [norm, is_extreme_norm(norm)]
}

/// A factor of `2^-step` for a large number, `2^step` for a small one, and otherwise 1.
#[derive(Clone, Copy)]
pub(super) struct Scaling<'s> {
    size: Expr<'s>,
    is_large: Expr<'s>,
    is_small: Expr<'s>,
}

impl<'s> Scaling<'s> {
    pub fn of(z: Complex<'s>) -> Self {
        Self::for_size(size(z))
    }

    pub fn for_size(size: Expr<'s>) -> Self {
        let [is_large, is_small] =
            size.overflowing(|| [size.gt(two_to(reach(size))), size.lt(two_to(-reach(size)))]);
        Scaling { size, is_large, is_small }
    }

    /// `of_exponent(n)` as a constant, where the factor is `2^n`.
    pub fn constant(self, of_exponent: impl Fn(i32) -> f64) -> Expr<'s> {
        let step = 2 * reach(self.size);
        let moderate = self.size.like(of_exponent(0));
        moderate.unless(self.is_large, of_exponent(-step)).unless(self.is_small, of_exponent(step))
    }

    pub fn factor(self) -> Expr<'s> {
        self.constant(two_to)
    }

    pub fn apply(self, z: Complex<'s>) -> Complex<'s> {
        let factor = self.factor();
        factor.as_written(|| z.times(factor))
    }
}
