//! The size of a number or of an error: an f64 that neither overflows nor underflows.

use std::ops::{Add, Div, Mul};

/// `fraction * 2^exponent`, with the fraction in [1, 2) unless it is zero.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Magnitude {
    exponent: i64,
    fraction: f64,
}

const EXPONENT_LIMIT: i64 = 1 << 60;

impl Magnitude {
    pub const ZERO: Magnitude = Magnitude { exponent: -2 * EXPONENT_LIMIT, fraction: 0.0 };

    /// `size * 2^exponent`, for a `size` that is zero or a positive normal number.
    pub fn new(size: f64, exponent: i64) -> Magnitude {
        if size == 0.0 {
            return Magnitude::ZERO;
        }
        let own = (size.to_bits() >> 52) as i64 - 1023;
        let fraction = f64::from_bits(size.to_bits().wrapping_sub((own as u64) << 52));
        Magnitude { exponent: (exponent + own).clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT), fraction }
    }

    pub const fn power_of_two(exponent: i64) -> Magnitude {
        Magnitude { exponent, fraction: 1.0 }
    }

    pub fn is_zero(self) -> bool {
        self.fraction == 0.0
    }

    /// The logarithm to base 2, rounded down.
    pub fn exponent(self) -> i64 {
        self.exponent
    }

    pub fn scaled(self, by: i64) -> Magnitude {
        Magnitude::new(self.fraction, self.exponent + by)
    }

    pub fn min(self, other: Magnitude) -> Magnitude {
        if self < other { self } else { other }
    }

    pub fn max(self, other: Magnitude) -> Magnitude {
        if self < other { other } else { self }
    }

    /// Zero below the normal numbers, and infinite above them.
    pub fn to_f64(self) -> f64 {
        self.in_units(0)
    }

    /// `self / 2^exponent`
    fn in_units(self, exponent: i64) -> f64 {
        let biased = (self.exponent - exponent).clamp(-1023, 1024) + 1023;
        self.fraction * f64::from_bits((biased as u64) << 52)
    }
}

impl Add for Magnitude {
    type Output = Magnitude;

    fn add(self, other: Magnitude) -> Magnitude {
        let exponent = self.exponent.max(other.exponent);
        Magnitude::new(self.in_units(exponent) + other.in_units(exponent), exponent)
    }
}

impl Mul for Magnitude {
    type Output = Magnitude;

    fn mul(self, other: Magnitude) -> Magnitude {
        Magnitude::new(self.fraction * other.fraction, self.exponent + other.exponent)
    }
}

impl Div for Magnitude {
    type Output = Magnitude;

    /// The divisor is not zero.
    fn div(self, other: Magnitude) -> Magnitude {
        Magnitude::new(self.fraction / other.fraction, self.exponent - other.exponent)
    }
}
