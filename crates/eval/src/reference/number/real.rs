//! Real numbers with IEEE 754's zeros, infinities and NaN, but none of its rounding.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops;

use super::ball::Ball;
use super::{Magnitude, Mantissa, Precision};

/// The exponent of a stand-in for any number that is too large, or too small, to keep count of.
const FAR_EXPONENT: i64 = 1 << 55;

#[derive(Clone, Debug)]
pub enum Kind<M> {
    /// A zero, an infinity or NaN.
    Special(f64),
    Ball(Ball<M>),
    /// The precision was too low to tell anything, as in a division by a ball around zero.
    Unknown,
}

#[derive(Clone)]
pub struct Real<'p, M> {
    pub precision: &'p Precision<M>,
    pub kind: Kind<M>,
}

impl<M: Mantissa> Precision<M> {
    pub fn special(&self, value: f64) -> Real<'_, M> {
        Real { precision: self, kind: Kind::Special(value) }
    }

    pub fn unknown(&self) -> Real<'_, M> {
        Real { precision: self, kind: Kind::Unknown }
    }

    pub fn integer(&self, value: i64) -> Real<'_, M> {
        self.ball(Ball::exact(i128::from(value).into(), 0))
    }

    /// A positive number far above every format's range, or far below it.
    pub fn far(&self, is_large: bool) -> Real<'_, M> {
        let exponent = if is_large { FAR_EXPONENT } else { -FAR_EXPONENT };
        let radius = Magnitude::power_of_two(exponent - self.width);
        self.ball(Ball { mantissa: M::one(), exponent, radius })
    }

    #[inline]
    pub(super) fn ball(&self, ball: Ball<M>) -> Real<'_, M> {
        self.count_operation();
        if ball.mantissa.is_zero() || ball.exponent.abs() > 2 * FAR_EXPONENT {
            return self.unusual_ball(ball);
        }
        Real { precision: self, kind: Kind::Ball(ball) }
    }

    #[inline(never)]
    fn unusual_ball(&self, ball: Ball<M>) -> Real<'_, M> {
        match (ball.mantissa.is_zero(), ball.radius.is_zero()) {
            (true, true) => self.special(0.0),
            (true, false) => Real { precision: self, kind: Kind::Ball(ball) },
            _ if ball.has_sign() => {
                self.far(ball.exponent > 0).negated_if(ball.mantissa.is_negative())
            }
            _ => self.unknown(),
        }
    }
}

impl<'p, M: Mantissa> Real<'p, M> {
    pub fn special(&self) -> Option<f64> {
        if let Kind::Special(value) = self.kind { Some(value) } else { None }
    }

    pub fn is_nan(&self) -> bool {
        self.special().is_some_and(f64::is_nan)
    }

    pub fn is_infinite(&self) -> bool {
        self.special().is_some_and(f64::is_infinite)
    }

    pub fn is_finite(&self) -> bool {
        self.special().is_none_or(f64::is_finite)
    }

    pub fn is_zero(&self) -> bool {
        self.special() == Some(0.0)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown)
    }

    /// Whether it stems from [`Precision::far`], so that its size means nothing.
    pub fn is_far(&self) -> bool {
        matches!(&self.kind, Kind::Ball(ball) if ball.exponent.abs() > FAR_EXPONENT >> 10)
    }

    /// The size of the midpoint of a finite number.
    pub fn size(&self) -> Magnitude {
        if let Kind::Ball(ball) = &self.kind { ball.size() } else { Magnitude::ZERO }
    }

    pub fn radius(&self) -> Magnitude {
        if let Kind::Ball(ball) = &self.kind { ball.radius } else { Magnitude::ZERO }
    }

    /// Roughly the midpoint, to choose between methods that are all valid nearby.
    pub fn estimate(&self) -> f64 {
        match &self.kind {
            Kind::Special(value) => *value,
            Kind::Ball(ball) if ball.mantissa.is_negative() => -ball.size().to_f64(),
            Kind::Ball(ball) => ball.size().to_f64(),
            Kind::Unknown => f64::NAN,
        }
    }

    /// A special value itself, and ±1 for any other; `None` if the sign is in doubt.
    pub fn class(&self) -> Option<f64> {
        match &self.kind {
            Kind::Special(value) => Some(*value),
            Kind::Ball(ball) if ball.has_sign() => Some(1f64.copysign(self.estimate())),
            _ => None,
        }
    }

    /// `None` if it is in doubt, and `Some(None)` beside a NaN.
    pub fn compare(&self, other: &Self) -> Option<Option<Ordering>> {
        if self.is_infinite() && self.special() == other.special() {
            return Some(Some(Ordering::Equal));
        }
        Some((self - other).class()?.partial_cmp(&0.0))
    }

    fn map_ball(self, change: impl FnOnce(Ball<M>) -> Ball<M>) -> Self {
        match self.kind {
            Kind::Ball(ball) => self.precision.ball(change(ball)),
            _ => self,
        }
    }

    /// `self * 2^by`
    pub fn scaled(self, by: i64) -> Self {
        self.map_ball(|ball| ball.scaled(by))
    }

    /// Takes in the numbers within `by` of a ball.
    pub fn widened(self, by: Magnitude) -> Self {
        self.map_ball(|ball| ball.widened(by))
    }

    /// The midpoint, as an exact number.
    pub fn centre(&self) -> Self {
        self.clone().map_ball(|ball| Ball::exact(ball.mantissa, ball.exponent))
    }

    pub fn negated_if(self, condition: bool) -> Self {
        if condition { -self } else { self }
    }

    pub fn abs(&self) -> Self {
        self.clone().negated_if(self.estimate().is_sign_negative())
    }

    pub fn copysign(&self, sign: &Self) -> Self {
        match sign.class() {
            Some(class) => self.abs().negated_if(class.is_sign_negative() && !class.is_nan()),
            None => self.precision.unknown(),
        }
    }

    pub fn square(&self) -> Self {
        self * self
    }

    pub fn recip(&self) -> Self {
        self.precision.integer(1) / self
    }

    pub fn sqrt(&self) -> Self {
        match (&self.kind, self.class()) {
            (Kind::Ball(ball), Some(1.0)) => self.precision.ball(ball.sqrt(self.precision.width)),
            (_, Some(class)) => self.precision.special(class.sqrt()),
            (_, None) => self.precision.unknown(),
        }
    }

    fn sum(&self, other: &Self) -> Self {
        let precision = self.precision;
        match (&self.kind, &other.kind) {
            (Kind::Ball(a), Kind::Ball(b)) => precision.ball(a.add(b, precision.width)),
            (Kind::Special(a), Kind::Special(b)) => precision.special(a + b),
            (Kind::Unknown, _) | (_, Kind::Unknown) => precision.unknown(),
            _ if self.is_zero() || !other.is_finite() => other.clone(),
            _ => self.clone(),
        }
    }

    fn difference(&self, other: &Self) -> Self {
        self.sum(&-other)
    }

    fn product(&self, other: &Self) -> Self {
        match (&self.kind, &other.kind) {
            _ if self.is_far() && other.is_far() && self.is_large() != other.is_large() => {
                self.precision.unknown()
            }
            (Kind::Ball(a), Kind::Ball(b)) => self.precision.ball(a.mul(b, self.precision.width)),
            _ => self.by_class(other, |a, b| a * b),
        }
    }

    fn quotient(&self, other: &Self) -> Self {
        match (&self.kind, &other.kind) {
            _ if self.is_far() && other.is_far() && self.is_large() == other.is_large() => {
                self.precision.unknown()
            }
            (Kind::Ball(a), Kind::Ball(b)) if b.has_sign() => {
                self.precision.ball(a.div(b, self.precision.width))
            }
            _ => self.by_class(other, |a, b| a / b),
        }
    }

    fn is_large(&self) -> bool {
        self.size().exponent() > 0
    }

    /// A product or a quotient with a special operand.
    fn by_class(&self, other: &Self, operator: fn(f64, f64) -> f64) -> Self {
        match (self.class(), other.class()) {
            (Some(a), Some(b)) => self.precision.special(operator(a, b)),
            _ if self.is_nan() || other.is_nan() => self.precision.special(f64::NAN),
            _ => self.precision.unknown(),
        }
    }
}

/// The right operand of arithmetic: a [`Real`], a reference to one, or an integer.
pub trait Operand<'p, M: Mantissa> {
    fn at(&self, precision: &'p Precision<M>) -> Cow<'_, Real<'p, M>>;
}

impl<'p, M: Mantissa> Operand<'p, M> for Real<'p, M> {
    fn at(&self, _: &'p Precision<M>) -> Cow<'_, Real<'p, M>> {
        Cow::Borrowed(self)
    }
}

impl<'p, M: Mantissa> Operand<'p, M> for &Real<'p, M> {
    fn at(&self, _: &'p Precision<M>) -> Cow<'_, Real<'p, M>> {
        Cow::Borrowed(self)
    }
}

impl<'p, M: Mantissa> Operand<'p, M> for i64 {
    fn at(&self, precision: &'p Precision<M>) -> Cow<'_, Real<'p, M>> {
        Cow::Owned(precision.integer(*self))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $result:ident),*) => {$(
        impl<'p, M: Mantissa, T: Operand<'p, M>> ops::$trait<T> for &Real<'p, M> {
            type Output = Real<'p, M>;

            fn $method(self, other: T) -> Real<'p, M> {
                self.$result(&other.at(self.precision))
            }
        }

        impl<'p, M: Mantissa, T: Operand<'p, M>> ops::$trait<T> for Real<'p, M> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$result(&other.at(self.precision))
            }
        }
    )*};
}
operators!(Add add sum, Sub sub difference, Mul mul product, Div div quotient);

impl<M: Mantissa> ops::Neg for Real<'_, M> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.kind {
            Kind::Special(value) => self.precision.special(-value),
            _ => self.map_ball(Ball::negated),
        }
    }
}

impl<'p, M: Mantissa> ops::Neg for &Real<'p, M> {
    type Output = Real<'p, M>;

    fn neg(self) -> Real<'p, M> {
        -self.clone()
    }
}
