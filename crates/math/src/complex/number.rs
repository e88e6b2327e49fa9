//! A complex number as two expressions.

use std::ops::{Add, Mul, Sub};

use estrin_ir::{Opcode, Operand};

use crate::steps::*;

#[derive(Clone, Copy)]
pub(super) struct Complex<'s> {
    pub re: Expr<'s>,
    pub im: Expr<'s>,
}

impl<'s> From<[Expr<'s>; 2]> for Complex<'s> {
    fn from([re, im]: [Expr<'s>; 2]) -> Self {
        Complex { re, im }
    }
}

impl<'s> Complex<'s> {
    pub fn parts(self) -> [Expr<'s>; 2] {
        [self.re, self.im]
    }

    /// A real constant of the same type.
    pub fn like(self, number: f64) -> Self {
        Complex { re: self.re.like(number), im: self.re.like(0.0) }
    }

    pub fn map(self, step: impl FnMut(Expr<'s>) -> Expr<'s>) -> Self {
        self.parts().map(step).into()
    }

    pub fn times(self, factor: impl Operand<'s>) -> Self {
        self.map(|part| part * factor)
    }

    pub fn over(self, divisor: Expr<'s>) -> Self {
        self.map(|part| part / divisor)
    }

    pub fn conj(self) -> Self {
        Complex { re: self.re, im: -self.im }
    }

    pub fn times_i(self) -> Self {
        Complex { re: -self.im, im: self.re }
    }

    pub fn over_i(self) -> Self {
        Complex { re: self.im, im: -self.re }
    }

    /// The mirror image in the diagonal. If `f` is odd and commutes with `conj`, then `-i f(iz)` is
    /// `f` between two of these.
    pub fn swapped(self) -> Self {
        Complex { re: self.im, im: self.re }
    }

    pub fn angle(self) -> Expr<'s> {
        self.im.binary(Opcode::Atan2, self.re)
    }

    /// The square of the modulus.
    pub fn norm(self) -> Expr<'s> {
        self.re.mul_add(self.re, self.im * self.im)
    }

    pub fn equals(self, other: Self) -> Expr<'s> {
        self.re.eq(other.re) & self.im.eq(other.im)
    }

    pub fn differs_from(self, other: Self) -> Expr<'s> {
        self.re.ne(other.re) | self.im.ne(other.im)
    }

    pub fn is_zero(self) -> Expr<'s> {
        self.re.eq(0.0) & self.im.eq(0.0)
    }

    /// One infinite part is enough, even beside a NaN.
    pub fn is_infinite(self) -> Expr<'s> {
        is_infinite(self.re) | is_infinite(self.im)
    }

    /// Of an infinity: ±1 for an infinite part, and ±0 for any other.
    pub fn direction(self) -> Self {
        self.map(|part| part.like(0.0).unless(is_infinite(part), 1.0).copysign(part))
    }

    /// `other` where `condition` is true, else `self`.
    pub fn unless(self, condition: Expr<'s>, other: Self) -> Self {
        Complex { re: self.re.unless(condition, other.re), im: self.im.unless(condition, other.im) }
    }

    /// `self`, except for the rare case of `condition`.
    pub fn rarely(self, condition: Expr<'s>, slow_path: impl FnOnce() -> Self) -> Self {
        condition.scope().rare(condition, self.parts(), || slow_path().parts()).into()
    }
}

pub(super) fn is_infinite(x: Expr) -> Expr {
    x.abs().eq(f64::INFINITY)
}

/// Under `ninf` this tests for a NaN, where a comparison with infinity would be poison.
pub(super) fn is_not_finite(x: Expr) -> Expr {
    x.abs().exceeds(x.largest())
}

impl Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Complex { re: self.re - other.re, im: self.im - other.im }
    }
}

/// The plain formula, unfused.
impl Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        Complex { re: a * c - b * d, im: b * c + a * d }
    }
}
