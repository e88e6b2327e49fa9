//! Real powers, exact wherever the result could be a tie.

use super::number::{Mantissa, Real};

/// An odd number's 64th root is 1 or irrational in every format, and its 128th power too long.
const MOST_ROOTS: i64 = 6;
const LARGEST_NUMERATOR: f64 = 128.0;

/// `base^count` by squaring and multiplying; `None` for the empty product.
pub fn repeat<T: Clone>(base: &T, count: u128, times: impl Fn(&T, &T) -> T) -> Option<T> {
    let bits = (0..count.checked_ilog2()?).rev();
    Some(bits.fold(base.clone(), |power, bit| {
        let square = times(&power, &power);
        if count >> bit & 1 == 1 { times(&square, base) } else { square }
    }))
}

impl<M: Mantissa> Real<'_, M> {
    pub fn pow(&self, exponent: &Self) -> Self {
        let precision = self.precision;
        if exponent.is_zero() || (self - 1).is_zero() {
            return precision.integer(1);
        } else if self.is_nan() || exponent.is_nan() {
            return precision.special(f64::NAN);
        } else if exponent.is_infinite() {
            let size = self.abs();
            return if (&size - 1).is_zero() { size } else { (size.log() * exponent).exp() };
        }
        if let Some((count, 0)) = exponent.as_small_fraction() {
            return self.powi(count);
        }
        let Some(class) = self.class() else { return precision.unknown() };
        if class.is_sign_positive() {
            return self.positive_pow(exponent);
        }
        let lowest_bit = exponent.lowest_bit();
        let is_fractional = lowest_bit.map(|bit| bit < 0).or_else(|| {
            let distance = exponent - exponent.nearest();
            distance.class().map(|_| true)
        });
        match is_fractional {
            Some(true) if class == -1.0 => precision.special(f64::NAN),
            Some(_) => self.abs().positive_pow(exponent).negated_if(lowest_bit == Some(0)),
            None => precision.unknown(),
        }
    }

    fn positive_pow(&self, exponent: &Self) -> Self {
        match exponent.as_small_fraction() {
            Some((count, roots)) => (0..roots).fold(self.clone(), |x, _| x.sqrt()).powi(count),
            // This is exact for a power of two.
            None => (self.log2() * exponent).exp2(),
        }
    }

    pub fn powi(&self, count: i128) -> Self {
        let power = repeat(self, count.unsigned_abs(), |a, b| a * b);
        let power = power.unwrap_or_else(|| self.precision.integer(1));
        if count < 0 { power.recip() } else { power }
    }

    /// `(n, k)`, if this is exactly `n / 2^k` for small ones.
    pub fn as_small_fraction(&self) -> Option<(i128, i64)> {
        let roots = (-self.lowest_bit()?).max(0);
        let numerator = self.size().scaled(roots).to_f64().copysign(self.estimate());
        (roots <= MOST_ROOTS && numerator.abs() <= LARGEST_NUMERATOR)
            .then_some((numerator as i128, roots))
    }
}
