//! The gamma function, by Stirling's series.

use std::sync::LazyLock;

use num_bigint::BigInt;

use super::number::{Mantissa, Real};

/// From an argument of a quarter of the bits wanted, so many terms give some 3,000 bits.
const TERMS: usize = 400;

/// The factorials of larger numbers overflow every format.
const LARGEST_FACTORIAL: f64 = 200.0;

/// The odd derivatives of the tangent at 0: 1, 2, 16, 272... They give the Bernoulli numbers with
/// no fractions, by Knuth and Buckholtz's recurrence.
static TANGENT_NUMBERS: LazyLock<Vec<BigInt>> = LazyLock::new(|| {
    let mut numbers = vec![BigInt::from(1)];
    for k in 1..TERMS {
        numbers.push(&numbers[k - 1] * k);
    }
    for k in 1..TERMS {
        for j in k..TERMS {
            numbers[j] = &numbers[j - 1] * (j - k) + &numbers[j] * (j - k + 2);
        }
    }
    numbers
});

impl<M: Mantissa> Real<'_, M> {
    pub fn gamma(&self) -> Self {
        let (precision, x) = (self.precision, self.estimate());
        let is_whole = self.lowest_bit() >= Some(0);
        match self.class() {
            None => precision.unknown(),
            Some(0.0) => self.recip(),
            Some(f64::INFINITY) => self.clone(),
            Some(1.0) if is_whole && x <= LARGEST_FACTORIAL => {
                (1..x.round() as i64).fold(precision.integer(1), |product, k| product * k)
            }
            Some(1.0) => self.log_gamma().exp(),
            Some(-1.0) if !is_whole => self.log_gamma().exp().copysign(&self.sin_pi()),
            Some(_) => precision.special(f64::NAN),
        }
    }

    /// Of its magnitude.
    pub fn log_gamma(&self) -> Self {
        let precision = self.precision;
        let is_whole = self.lowest_bit() >= Some(0);
        match self.class() {
            None => precision.unknown(),
            _ if self.is_nan() => self.clone(),
            // It is exactly zero at 1 and 2.
            Some(1.0) if is_whole && self.estimate() < 2.5 => precision.special(0.0),
            Some(1.0) => self.log_gamma_of_positive(),
            Some(-1.0) if !is_whole => {
                (precision.pi() / self.sin_pi().abs()).log() - (-self + 1).log_gamma_of_positive()
            }
            Some(_) => precision.special(f64::INFINITY),
        }
    }

    /// `sin(π self)`
    fn sin_pi(&self) -> Self {
        let nearest = self.nearest();
        ((self - &nearest) * self.precision.pi()).sin().negated_if(nearest.modulo_4() % 2 == 1)
    }

    /// The recurrence raises the argument to where the series is quick.
    fn log_gamma_of_positive(&self) -> Self {
        let steps = ((self.precision.goal / 4) as f64 - self.estimate()).max(0.0) as i64;
        let rising = (0..steps).fold(self.precision.integer(1), |product, k| product * (self + k));
        (self + steps).stirling() - rising.log()
    }

    /// The series alternates, and what it leaves out is smaller than the last term taken.
    fn stirling(&self) -> Self {
        let precision = self.precision;
        let half_log_tau = precision.pi().scaled(1).log().scaled(-1);
        let mut sum = (self.clone().scaled(1) - 1).scaled(-1) * self.log() - self + half_log_tau;
        let (mut power, ratio) = (self.recip(), -self.square().recip());
        for (k, tangent) in (1..).zip(TANGENT_NUMBERS.iter()) {
            // B(2k) / (2k (2k - 1)) is ±T(k) / ((2k - 1) 4^k (4^k - 1)).
            let divisor = (precision.integer(1).scaled(2 * k) - 1).scaled(2 * k) * (2 * k - 1);
            let term = precision.big_integer(tangent) / divisor * &power;
            let size = term.size() + term.radius();
            sum = sum + term;
            if size.is_zero() || size.exponent() < -precision.goal - 8 || k == TERMS as i64 {
                return sum.widened(size);
            }
            power = power * &ratio;
        }
        unreachable!("the last term ends the sum")
    }
}
