//! Arithmetic that is written once for both stages: in f64 for an estimate, and in double words for
//! a refinement, where each op errs by about 2^-103 of its operands.

use std::ops::{Add, Div, Mul, Neg, Sub};

use estrin_ir::Type;

use crate::steps::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Estimate,
    Refinement,
}

impl Stage {
    /// An f32 or an f64, exactly.
    pub fn real(self, x: Expr) -> Real {
        let hi = if x.is_f32() { x.cast(Opcode::ExtF, Type::F64) } else { x };
        Real { hi, lo: None, stage: self }
    }
}

/// A polynomial for each stage, from the constant term on.
pub(super) struct Stages {
    pub estimate: &'static [f64],
    /// The high words of the refinement's.
    pub hi: &'static [f64],
    /// The low words of its leading terms. The other terms are so small that an f64 serves.
    pub lo: &'static [f64],
}

#[derive(Clone, Copy)]
pub(super) struct Real<'s> {
    /// The number to about an ULP of f64, which is enough to choose a method by.
    pub hi: Expr<'s>,
    lo: Option<Expr<'s>>,
    pub stage: Stage,
}

/// A [`Real`], an exact f64, or a constant of one word or two.
pub(super) trait Term<'s>: Copy {
    fn beside(self, other: Real<'s>) -> Real<'s>;
}

impl<'s> Term<'s> for Real<'s> {
    fn beside(self, _: Real<'s>) -> Real<'s> {
        self
    }
}

impl<'s> Term<'s> for Expr<'s> {
    fn beside(self, other: Real<'s>) -> Real<'s> {
        other.stage.real(self)
    }
}

impl<'s> Term<'s> for f64 {
    fn beside(self, other: Real<'s>) -> Real<'s> {
        other.hi.like(self).beside(other)
    }
}

impl<'s> Term<'s> for [f64; 2] {
    fn beside(self, other: Real<'s>) -> Real<'s> {
        let lo = (other.is_refined() && self[1] != 0.0).then(|| other.hi.like(self[1]));
        Real { lo, ..self[0].beside(other) }
    }
}

impl<'s> Real<'s> {
    pub fn is_refined(self) -> bool {
        self.stage == Stage::Refinement
    }

    /// `other`, at the stage of `self`.
    pub fn like(self, other: impl Term<'s>) -> Self {
        other.beside(self)
    }

    pub fn words(self) -> DoubleWord<'s> {
        // Adding -0 changes nothing, so the simplifier drops it.
        DoubleWord { hi: self.hi, lo: self.lo.unwrap_or_else(|| self.hi.like(-0.0)) }
    }

    fn refined(DoubleWord { hi, lo }: DoubleWord<'s>) -> Self {
        Real { hi, lo: Some(lo), stage: Stage::Refinement }
    }

    /// Applies an exact step, such as a scaling or a change of sign, to each word.
    pub fn map(self, step: impl Fn(Expr<'s>) -> Expr<'s>) -> Self {
        Real { hi: step(self.hi), lo: self.lo.map(step), ..self }
    }

    /// About the nearest number in `[low, high]`, or a NaN.
    pub fn clamped(self, low: f64, high: f64) -> Self {
        Real { hi: self.hi.clamped(low, high), ..self }
    }

    /// `other` where `condition` is true, else `self`.
    pub fn unless(self, condition: Expr<'s>, other: impl Term<'s>) -> Self {
        let other = self.like(other);
        match (self.lo, other.lo) {
            (None, None) => self.like(self.hi.unless(condition, other.hi)),
            _ => Real::refined(self.words().unless(condition, other.words())),
        }
    }

    /// `self`, except for a rare case of the estimate. A refinement is never asked for at a special
    /// value, since that is near no midpoint.
    pub fn rarely(self, condition: Expr<'s>, result: impl FnOnce() -> Expr<'s>) -> Self {
        match self.stage {
            Stage::Estimate => self.like(self.hi.rarely(condition, || self.like(result()).hi)),
            Stage::Refinement => self,
        }
    }

    pub fn mul_add(self, factor: impl Term<'s>, addend: impl Term<'s>) -> Self {
        match self.stage {
            Stage::Estimate => {
                self.like(self.hi.mul_add(self.like(factor).hi, self.like(addend).hi))
            }
            Stage::Refinement => self * factor + addend,
        }
    }

    /// Of a finite number that is neither -0 nor subnormal. The estimate is within 0.65 ULP, and may spare the
    /// divider, which is no wider in AVX-512, for a function with other work for that.
    pub fn quick_sqrt(self) -> Self {
        let x = self.hi;
        if self.is_refined() || x.scope().features.rsqrt_estimate_bits < 14 {
            return self.sqrt();
        }
        let inverse = x.rough_rsqrt();
        let (root, half_inverse) = (x * inverse, inverse * 0.5);
        // A step of Goldschmidt's, which would always fall short if it aimed at a half.
        let misfit = x.like(0.5 + 0.75 * two_to(-28)).sub_product(root, half_inverse);
        let [root, half_inverse] = [root, half_inverse].map(|it| it.mul_add(misfit, it));
        self.like(x.sub_product(root, root).mul_add(half_inverse, root))
    }

    pub fn sqrt(self) -> Self {
        let root = self.hi.sqrt();
        if !self.is_refined() {
            return self.like(root);
        }
        let remainder = self.hi.residual(root, root) + self.words().lo;
        let lo = remainder / (root + root).at_least(f64::MIN_POSITIVE);
        Real::refined(DoubleWord { hi: root, lo })
    }

    /// By Horner's rule.
    pub fn polynomial(self, Stages { estimate, hi, lo }: &Stages) -> Self {
        if !self.is_refined() {
            return self.like(self.hi.horner(estimate));
        }
        let (leading, rest) = hi.split_at(lo.len());
        let mut terms = leading.iter().zip(*lo).map(|(&hi, &lo)| self.like([hi, lo])).rev();
        let first = match rest {
            [] => terms.next().expect("a polynomial has a term"),
            _ => self.like(self.hi.horner(rest)),
        };
        // No sum here cancels much, so none needs to be normalized.
        terms.fold(first, |sum, term| Real::refined((sum * self).words().plus(term.words())))
    }

    pub fn rational(self, [numerator, denominator]: &[Stages; 2]) -> Self {
        self.polynomial(numerator) / self.polynomial(denominator)
    }
}

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

impl<'s, T: Term<'s>> Add<T> for Real<'s> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = self.like(other);
        match (self.stage, self.lo, other.lo) {
            (Stage::Estimate, ..) => self.like(self.hi + other.hi),
            (_, None, None) => Real::refined(self.hi.two_sum(other.hi)),
            _ => Real::refined(self.words().plus(other.words()).normalized()),
        }
    }
}

impl<'s, T: Term<'s>> Sub<T> for Real<'s> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        let other = self.like(other);
        if self.is_refined() { self.add(-other) } else { self.like(self.hi - other.hi) }
    }
}

impl<'s, T: Term<'s>> Mul<T> for Real<'s> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = self.like(other);
        Real::refined(match (self.stage, self.lo, other.lo) {
            (Stage::Estimate, ..) => return self.like(self.hi * other.hi),
            (_, None, None) => self.hi.two_product(other.hi),
            (_, _, None) => self.words().times_float(other.hi),
            (_, None, _) => other.words().times_float(self.hi),
            _ => self.words().times(other.words()),
        })
    }
}

impl<'s, T: Term<'s>> Div<T> for Real<'s> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = self.like(other);
        match self.stage {
            Stage::Estimate => self.like(self.hi / other.hi),
            Stage::Refinement => Real::refined(self.words().over(other.words())),
        }
    }
}
