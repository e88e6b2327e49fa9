//! The integers that hold a number's digits: `i128` for speed, and `BigInt` for any precision.

use std::ops::{AddAssign, Shl, Shr};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::Magnitude;

/// The precision that `i128` serves, which leaves room for carries.
pub const NARROW_WIDTH: i64 = 120;

pub trait Mantissa:
    Clone
    + Ord
    + Signed
    + From<i128>
    + ToPrimitive
    + Into<BigInt>
    + Shl<i64, Output = Self>
    + Shr<i64, Output = Self>
    + for<'a> AddAssign<&'a Self>
{
    /// From a number that fits.
    fn from_big(number: BigInt) -> Self;
    /// The number of bits in the magnitude.
    fn length(&self) -> i64;
    /// Of a number that is not zero.
    fn low_zeros(&self) -> i64;
    /// `self * other / 2^shift`, to within 1.
    fn product(&self, other: &Self, shift: i64) -> Self;
    /// `self * 2^(width - 1) / other` to within 1, and whether exactly. Both have `width` bits.
    fn quotient(&self, other: &Self, width: i64) -> (Self, bool);
    /// `self / denominator * numerator`, with the quotient truncated.
    fn times_ratio(self, numerator: u32, denominator: u32) -> Self;
    /// The square root, rounded down.
    fn root(&self) -> Self;
    fn magnitude(&self) -> Magnitude;

    /// `self * 2^by`, rounded down.
    fn shifted(self, by: i64) -> Self {
        if by >= 0 { self << by } else { self.clone() >> (-by).min(self.length()) }
    }
}

impl Mantissa for i128 {
    fn from_big(number: BigInt) -> i128 {
        number.to_i128().expect("the number was cut to fit")
    }

    fn length(&self) -> i64 {
        (u128::BITS - self.unsigned_abs().leading_zeros()).into()
    }

    fn low_zeros(&self) -> i64 {
        self.trailing_zeros().into()
    }

    fn product(&self, other: &i128, shift: i64) -> i128 {
        let (low, high) = self.unsigned_abs().carrying_mul(other.unsigned_abs(), 0);
        let magnitude = match shift {
            0 => low,
            1..128 => high << (128 - shift) | low >> shift,
            128..256 => high >> (shift - 128),
            _ => 0,
        } as i128;
        if (self ^ other) < 0 { -magnitude } else { magnitude }
    }

    fn quotient(&self, other: &i128, width: i64) -> (i128, bool) {
        debug_assert_eq!(width, NARROW_WIDTH);
        let (mut remainder, divisor) = (self.unsigned_abs(), other.unsigned_abs());
        let mut quotient = 0;
        // Each digit is at most 1 too small, so the remainder is right though its terms wrap.
        for digit_bits in [60, 59] {
            let digit = (remainder << (digit_bits - 56)) / ((divisor >> 56) + 1);
            remainder = (remainder << digit_bits).wrapping_sub(digit.wrapping_mul(divisor));
            quotient = (quotient << digit_bits) + digit;
        }
        let magnitude = (quotient + u128::from(remainder >= divisor)) as i128;
        let is_exact = remainder == 0 || remainder == divisor;
        (if (self ^ other) < 0 { -magnitude } else { magnitude }, is_exact)
    }

    fn times_ratio(self, numerator: u32, denominator: u32) -> i128 {
        let magnitude =
            (self.unsigned_abs() / u128::from(denominator)).wrapping_mul(numerator.into());
        if self < 0 { -(magnitude as i128) } else { magnitude as i128 }
    }

    fn root(&self) -> i128 {
        self.isqrt()
    }

    fn magnitude(&self) -> Magnitude {
        let dropped = (self.length() - 63).max(0);
        Magnitude::new((self.unsigned_abs() >> dropped) as i64 as f64, dropped)
    }
}

impl Mantissa for BigInt {
    fn from_big(number: BigInt) -> BigInt {
        number
    }

    fn length(&self) -> i64 {
        self.bits() as i64
    }

    fn low_zeros(&self) -> i64 {
        self.trailing_zeros().unwrap_or(0) as i64
    }

    fn product(&self, other: &BigInt, shift: i64) -> BigInt {
        if shift >= self.length() + other.length() { BigInt::ZERO } else { (self * other) >> shift }
    }

    fn quotient(&self, other: &BigInt, width: i64) -> (BigInt, bool) {
        let (quotient, remainder) = num_integer::Integer::div_rem(&(self << (width - 1)), other);
        (quotient, remainder.is_zero())
    }

    fn times_ratio(self, numerator: u32, denominator: u32) -> BigInt {
        self / denominator * numerator
    }

    fn root(&self) -> BigInt {
        self.sqrt()
    }

    fn magnitude(&self) -> Magnitude {
        let mut digits = self.iter_u64_digits();
        let below = 64 * (digits.len() as i64 - 2);
        let [high, low] = [(); 2].map(|()| digits.next_back().map_or(0, u128::from));
        Magnitude::new((high << 64 | low) as f64, below)
    }
}
