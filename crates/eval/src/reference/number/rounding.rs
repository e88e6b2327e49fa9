//! Between reals and whole numbers or floats.

use super::ball::Ball;
use super::{Kind, Magnitude, Mantissa, Precision, Real};
use crate::Bits;
use crate::exact::encoding::{Encoding, Unpacked};

impl<M: Mantissa> Precision<M> {
    pub fn exactly(&self, value: Unpacked) -> Real<'_, M> {
        match value {
            Unpacked::Nan => self.special(f64::NAN),
            Unpacked::Infinite { negative } => self.special(f64::INFINITY).negated_if(negative),
            Unpacked::Finite { negative, mantissa, exponent } => {
                // Only a 128-bit integer is too long for a mantissa.
                let (high, low) = ((mantissa >> 113) as i128, (mantissa << 15 >> 15) as i128);
                let magnitude = match self.ball(Ball::exact(low.into(), exponent)) {
                    low if high == 0 => low,
                    low => low + self.ball(Ball::exact(high.into(), exponent + 113)),
                };
                magnitude.negated_if(negative)
            }
        }
    }
}

impl<M: Mantissa> Real<'_, M> {
    /// The nearest float, if every number that this may be has the same one.
    pub fn round(&self, encoding: Encoding) -> Option<Bits> {
        let ball = match &self.kind {
            Kind::Unknown => return None,
            Kind::Ball(ball) if !ball.radius.is_zero() => ball,
            _ => return Some(self.round_midpoint(encoding)),
        };
        if !ball.has_sign() {
            return None;
        }
        let Ball { mantissa, exponent, radius } = ball.normalized(self.precision.width);
        let reach = M::one() << (radius.exponent() + 2 - exponent).max(0);
        let ends = [mantissa.clone() - reach.clone(), mantissa + reach];
        let [low, high] = ends.map(|end| encoding.pack(unpacked(&end, exponent)));
        (low == high).then_some(low)
    }

    pub fn round_midpoint(&self, encoding: Encoding) -> Bits {
        encoding.pack(self.midpoint())
    }

    pub fn midpoint(&self) -> Unpacked {
        match &self.kind {
            Kind::Special(value) => Encoding::F64.unpack(value.to_bits().into()),
            Kind::Ball(ball) => unpacked(&ball.mantissa, ball.exponent),
            Kind::Unknown => Unpacked::Nan,
        }
    }

    /// The whole number nearest to the midpoint.
    pub fn nearest(&self) -> Self {
        match &self.kind {
            Kind::Ball(ball) => self.precision.ball(ball.nearest()),
            _ => self.clone(),
        }
    }

    /// The exponent of the lowest bit that is set in an exact number other than zero.
    pub fn lowest_bit(&self) -> Option<i64> {
        let Kind::Ball(ball) = &self.kind else { return None };
        ball.radius.is_zero().then(|| ball.exponent + ball.mantissa.low_zeros())
    }

    /// Of an exact whole number.
    pub fn modulo_4(&self) -> u32 {
        let Kind::Ball(ball) = &self.kind else { return 0 };
        let whole = ball.mantissa.clone().shifted(ball.exponent.min(2));
        (whole.clone() - (whole >> 2 << 2)).to_u32().expect("it is below 4")
    }

    pub fn floor(&self) -> Self {
        if self.special().is_some() {
            return self.clone();
        } else if self.radius() > Magnitude::power_of_two(-2) {
            return self.clone().widened(Magnitude::power_of_two(0));
        }
        let nearest = self.nearest();
        match (self - &nearest).class() {
            Some(class) if class < 0.0 => nearest - 1,
            Some(_) => nearest,
            None => self.precision.unknown(),
        }
    }

    pub fn trunc(&self) -> Self {
        if self.estimate().is_sign_negative() { -(-self).floor() } else { self.floor() }
    }

    pub fn round_half_away(&self) -> Self {
        if self.special().is_some() || self.lowest_bit() >= Some(0) {
            return self.clone();
        }
        let size = (self.abs() + self.precision.integer(1).scaled(-1)).floor();
        size.negated_if(self.estimate().is_sign_negative())
    }

    pub fn round_half_even(&self) -> Self {
        match self.lowest_bit() {
            Some(-1) => self.clone().scaled(-1).round_half_away().scaled(1),
            _ => self.round_half_away(),
        }
    }

    /// C's `fmod`.
    pub fn remainder(&self, divisor: &Self) -> Self {
        if self.is_finite() && divisor.is_infinite() {
            return self.clone();
        }
        (self - (self / divisor).trunc() * divisor).copysign(self)
    }
}

fn unpacked<M: Mantissa>(mantissa: &M, exponent: i64) -> Unpacked {
    let dropped = (mantissa.length() - 128).max(0);
    let leading = (mantissa.abs() >> dropped).to_u128().expect("128 bits are left");
    let inexact = dropped > 0 && mantissa.low_zeros() < dropped;
    Unpacked::Finite {
        negative: mantissa.is_negative(),
        mantissa: leading | u128::from(inexact),
        exponent: exponent + dropped,
    }
}
