//! Double-word arithmetic: a number held as the sum of two floats, a high word and a low word.
//!
//! It rests on the error-free sums and products of Knuth and Dekker. Nothing here is exact once a step
//! overflows or underflows.

use std::ops::Neg;

use estrin_ir::{Expr, Operand};

use super::FloatSteps;

/// The number `hi + lo`, where `lo` is much the smaller.
#[derive(Clone, Copy)]
pub(crate) struct DoubleWord<'s> {
    pub hi: Expr<'s>,
    pub lo: Expr<'s>,
}

/// Arithmetic that keeps its rounding error.
pub(crate) trait ExactSteps<'s>: Sized {
    /// `self + other`, exactly. Six ops.
    fn two_sum(self, other: impl Operand<'s>) -> DoubleWord<'s>;

    /// `self + smaller`, exactly if `self` is zero or its exponent is not the lower. Three ops.
    fn fast_two_sum(self, smaller: impl Operand<'s>) -> DoubleWord<'s>;

    /// `self - smaller`, on the terms of `fast_two_sum`.
    fn fast_two_difference(self, smaller: impl Operand<'s>) -> DoubleWord<'s>;

    /// The leading half of the significand and the rest. A product of two `hi`s is exact.
    fn split(self) -> DoubleWord<'s>;

    /// `self * other`: exactly with FMA, and otherwise to nearly twice the precision.
    fn two_product(self, other: impl Operand<'s>) -> DoubleWord<'s>;

    /// `self - a * b`, where the two nearly cancel, as for the remainder of a quotient or a root.
    /// It is as precise as `two_product`, and with FMA one op.
    fn residual(self, a: Self, b: impl Operand<'s>) -> Self;

    /// `self * factor - near`, as `residual`, but +0 if the two cancel.
    fn product_minus(self, factor: impl Operand<'s>, near: Self) -> Self;

    /// `self + a * b` to nearly twice the precision, for `|a * b| <= |self| / 2`. Three ops with FMA.
    fn add_product(self, a: Self, b: impl Operand<'s>) -> DoubleWord<'s>;
}

impl<'s> ExactSteps<'s> for Expr<'s> {
    fn two_sum(self, other: impl Operand<'s>) -> DoubleWord<'s> {
        let other = self.like(other);
        let hi = self + other;
        let from_other = hi - self;
        DoubleWord { hi, lo: (self - (hi - from_other)) + (other - from_other) }
    }

    fn fast_two_sum(self, smaller: impl Operand<'s>) -> DoubleWord<'s> {
        let smaller = self.like(smaller);
        let hi = self + smaller;
        DoubleWord { hi, lo: (self - hi) + smaller }
    }

    fn fast_two_difference(self, smaller: impl Operand<'s>) -> DoubleWord<'s> {
        let smaller = self.like(smaller);
        let hi = self - smaller;
        DoubleWord { hi, lo: (self - hi) - smaller }
    }

    fn split(self) -> DoubleWord<'s> {
        // Masking is shorter than Veltkamp's multiplication, and cannot overflow.
        let hi = self.leading_bits(self.by_type(12, 26));
        DoubleWord { hi, lo: self - hi }
    }

    fn two_product(self, other: impl Operand<'s>) -> DoubleWord<'s> {
        let other = self.like(other);
        let hi = self * other;
        DoubleWord { hi, lo: self.product_minus(other, hi) }
    }

    fn residual(self, a: Self, b: impl Operand<'s>) -> Self {
        if self.has_fma() { self.sub_product(a, b) } else { -a.product_minus(b, self) }
    }

    fn product_minus(self, factor: impl Operand<'s>, near: Self) -> Self {
        if self.has_fma() {
            return self.fma(factor, -near);
        }
        let (a, b) = (self.split(), self.like(factor).split());
        a.hi * b.hi - near + a.hi * b.lo + a.lo * b.hi + a.lo * b.lo
    }

    fn add_product(self, a: Self, b: impl Operand<'s>) -> DoubleWord<'s> {
        let b = a.like(b);
        if self.has_fma() {
            let hi = a.fma(b, self);
            return DoubleWord { hi, lo: a.fma(b, self - hi) };
        }
        let product = a.two_product(b);
        self.fast_two_sum(product.hi).plus_small(product.lo)
    }
}

impl<'s> DoubleWord<'s> {
    /// A constant, from its two words, in the type of `like`.
    pub fn constant(like: Expr<'s>, [hi, lo]: [f64; 2]) -> Self {
        DoubleWord { hi: like.like(hi), lo: like.like(lo) }
    }

    pub fn rounded(self) -> Expr<'s> {
        self.hi + self.lo
    }

    /// The same number, with `lo` at most half an ULP of `hi`.
    pub fn normalized(self) -> Self {
        self.hi.fast_two_sum(self.lo)
    }

    /// Adds a term of about the size of `lo`.
    pub fn plus_small(self, term: impl Operand<'s>) -> Self {
        DoubleWord { hi: self.hi, lo: self.lo + term }
    }

    /// The sum. If it cancels, its `lo` may be the larger word.
    pub fn plus(self, other: Self) -> Self {
        self.hi.two_sum(other.hi).plus_small(self.lo + other.lo)
    }

    /// The sum, on the terms of `fast_two_sum`.
    pub fn plus_smaller(self, smaller: Self) -> Self {
        self.hi.fast_two_sum(smaller.hi).plus_small(self.lo + smaller.lo)
    }

    pub fn times(self, other: Self) -> Self {
        let DoubleWord { hi, lo } = self.hi.two_product(other.hi);
        DoubleWord { hi, lo: self.hi.mul_add(other.lo, self.lo.mul_add(other.hi, lo)) }
    }

    pub fn times_float(self, factor: Expr<'s>) -> Self {
        let DoubleWord { hi, lo } = self.hi.two_product(factor);
        DoubleWord { hi, lo: self.lo.mul_add(factor, lo) }
    }

    /// The quotient by a normalized `divisor`, in one division, which need not be correctly rounded.
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = 1.0 / divisor.hi;
        let hi = self.hi * reciprocal;
        let remainder = (self.hi.residual(hi, divisor.hi) + self.lo).sub_product(hi, divisor.lo);
        DoubleWord { hi, lo: remainder * reciprocal }
    }

    /// Applies an exact step, such as a scaling or a change of sign, to both words.
    pub fn map(self, step: impl Fn(Expr<'s>) -> Expr<'s>) -> Self {
        DoubleWord { hi: step(self.hi), lo: step(self.lo) }
    }

    /// `other` where `condition` is true, else `self`.
    pub fn unless(self, condition: Expr<'s>, other: Self) -> Self {
        DoubleWord {
            hi: self.hi.unless(condition, other.hi),
            lo: self.lo.unless(condition, other.lo),
        }
    }
}

impl Neg for DoubleWord<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}
