//! Midpoint-radius arithmetic: each result encloses every value that its operands allow.

use super::{Magnitude, Mantissa};

/// The numbers within `radius` of `mantissa * 2^exponent`. An exact result has no radius.
///
/// The radius is itself rounded to nearest, so whoever relies on it first widens it a little.
#[derive(Clone, Debug)]
pub struct Ball<M> {
    pub mantissa: M,
    pub exponent: i64,
    pub radius: Magnitude,
}

impl<M: Mantissa> Ball<M> {
    pub fn exact(mantissa: M, exponent: i64) -> Self {
        Ball { mantissa, exponent, radius: Magnitude::ZERO }
    }

    /// The size of the midpoint.
    pub fn size(&self) -> Magnitude {
        self.mantissa.magnitude().scaled(self.exponent)
    }

    /// Whether all its numbers have the sign of the midpoint.
    pub fn has_sign(&self) -> bool {
        !self.mantissa.is_zero() && self.radius.exponent() + 3 < self.top()
    }

    /// The midpoint is below 2^this.
    fn top(&self) -> i64 {
        self.exponent + self.mantissa.length()
    }

    pub fn widened(self, by: Magnitude) -> Self {
        Ball { radius: self.radius + by, ..self }
    }

    pub fn scaled(self, by: i64) -> Self {
        Ball { exponent: self.exponent + by, radius: self.radius.scaled(by), ..self }
    }

    pub fn negated(self) -> Self {
        Ball { mantissa: -self.mantissa, ..self }
    }

    /// The same numbers, and perhaps more, with the last digit at 2^`exponent`.
    pub fn aligned(&self, exponent: i64) -> Self {
        let (mantissa, dropped) = (self.mantissa.clone(), exponent - self.exponent);
        if mantissa.is_zero() {
            Ball { mantissa, exponent, radius: self.radius }
        } else if dropped <= 0 || dropped <= mantissa.low_zeros() {
            Ball { mantissa: mantissa.shifted(-dropped), exponent, radius: self.radius }
        } else if dropped >= mantissa.length() {
            // Its own size is the tighter bound, which keeps `1 + tiny - 1` tiny.
            Ball { mantissa: M::zero(), exponent, radius: self.radius + self.size() }
        } else {
            let radius = self.radius + Magnitude::power_of_two(exponent);
            let magnitude = mantissa.abs() >> dropped;
            Ball {
                mantissa: if mantissa.is_negative() { -magnitude } else { magnitude },
                exponent,
                radius,
            }
        }
    }

    /// With exactly `width` bits, unless the midpoint is zero.
    pub fn normalized(&self, width: i64) -> Self {
        self.aligned(self.top() - width)
    }

    pub fn add(&self, other: &Self, width: i64) -> Self {
        for (this, that) in [(self, other), (other, self)] {
            if that.mantissa.is_zero() {
                return this.clone().widened(that.radius);
            }
        }
        let exponent = (self.top().max(other.top()) - width).max(self.exponent.min(other.exponent));
        let (a, b) = (self.aligned(exponent), other.aligned(exponent));
        Ball { mantissa: a.mantissa + b.mantissa, exponent, radius: a.radius + b.radius }
    }

    pub fn mul(&self, other: &Self, width: i64) -> Self {
        let (a, b) = (&self.mantissa, &other.mantissa);
        let radius = self.radius * (other.size() + other.radius) + other.radius * self.size();
        if a.is_zero() || b.is_zero() {
            return Ball { mantissa: M::zero(), exponent: 0, radius };
        }
        let shift = (a.length() + b.length() - width).max(0);
        let exponent = self.exponent + other.exponent + shift;
        let product = Ball { mantissa: a.product(b, shift), exponent, radius };
        product.unless_exact(shift <= a.low_zeros() + b.low_zeros(), 0)
    }

    /// `other` has a sign.
    pub fn div(&self, other: &Self, width: i64) -> Self {
        let (a, b) = (self.normalized(width), other.normalized(width));
        let (mantissa, is_exact) = a.mantissa.quotient(&b.mantissa, width);
        let exponent = if mantissa.is_zero() { 0 } else { a.exponent - b.exponent - (width - 1) };
        let relative = b.radius / b.size();
        let least_divisor = b.size() * Magnitude::new(1.0 - relative.to_f64(), 0);
        let radius = (a.radius + a.size() * relative) / least_divisor;
        Ball { mantissa, exponent, radius }.unless_exact(is_exact, 0)
    }

    /// `self` is positive. An integer root gives half of the bits, and Newton's step the rest.
    pub fn sqrt(&self, width: i64) -> Self {
        let square = self.aligned((self.top() - width) & !1);
        let root = square.mantissa.root();
        let remainder = square.mantissa - root.clone() * root.clone();
        let (is_exact, half) = (remainder.is_zero(), width / 2 - 1);
        let mantissa = (root.clone() << half) + (remainder << half) / (root << 1);
        let root = Ball::exact(mantissa, square.exponent / 2 - half);
        let radius = square.radius / root.size();
        Ball { radius, ..root }.unless_exact(is_exact, 1)
    }

    /// Allows for an error of 2^`bits` in the mantissa.
    fn unless_exact(self, is_exact: bool, bits: i64) -> Self {
        let error = Magnitude::power_of_two(self.exponent + bits);
        if is_exact { self } else { self.widened(error) }
    }

    /// The whole number nearest to the midpoint.
    pub fn nearest(&self) -> Self {
        if self.exponent >= 0 {
            return Ball::exact(self.mantissa.clone(), self.exponent);
        }
        let halves = self.mantissa.clone().shifted(self.exponent + 1);
        Ball::exact((halves + M::one()) >> 1, 0)
    }

    pub fn convert<N: Mantissa>(&self, width: i64) -> Ball<N> {
        let Ball { mantissa, exponent, radius } =
            self.aligned(self.exponent.max(self.top() - width));
        Ball { mantissa: N::from_big(mantissa.into()), exponent, radius }
    }
}
