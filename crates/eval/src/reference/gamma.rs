//! The gamma function and the derivatives of its logarithm, by Stirling's series.

use std::sync::LazyLock;

use num_bigint::BigInt;

use super::number::{Magnitude, Mantissa, Real};

/// From an argument of a quarter of the bits wanted, so many terms give some 3,000 bits.
const TERMS: usize = 400;

const ONE: Magnitude = Magnitude::power_of_two(0);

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

    /// It is +0 at the negative poles, as in SciPy.
    pub fn rgamma(&self) -> Self {
        if self.is_negative_pole() { self.precision.special(0.0) } else { self.gamma().recip() }
    }

    pub fn digamma(&self) -> Self {
        match self.class() {
            None => self.precision.unknown(),
            Some(0.0) => -self.recip(),
            Some(f64::INFINITY) => self.clone(),
            Some(1.0) => {
                let (z, skipped) = self.raised(|z| z.recip());
                let series = z.stirling_series(ONE, |k, term| term * (2 * k - 1));
                z.log() - (series.scaled(1) + 1).scaled(-1) / z - skipped
            }
            Some(-1.0) if !self.is_negative_pole() => {
                let (pi, mirror) = (self.precision.pi(), -self + 1);
                let angle = (self - self.nearest()) * &pi;
                mirror.digamma() - pi * angle.cos() / angle.sin()
            }
            Some(_) => self.precision.special(f64::NAN),
        }
    }

    pub fn trigamma(&self) -> Self {
        match self.class() {
            None => self.precision.unknown(),
            Some(f64::INFINITY) => self.recip(),
            Some(1.0) => {
                let (z, skipped) = self.raised(|z| z.square().recip());
                let series = z.stirling_series(ONE, |k, term| term * (2 * k * (2 * k - 1)));
                ((series.scaled(1) + 1).scaled(-1) / &z + 1) / z + skipped
            }
            Some(-1.0) if !self.is_negative_pole() => {
                (self.precision.pi() / self.sin_pi()).square() - (-self + 1).trigamma()
            }
            _ if self.is_nan() => self.clone(),
            Some(_) => self.precision.special(f64::INFINITY),
        }
    }

    /// -inf counts as one.
    fn is_negative_pole(&self) -> bool {
        self.estimate() < 0.0 && (self.is_infinite() || self.lowest_bit() >= Some(0))
    }

    /// `sin(π self)`
    pub(super) fn sin_pi(&self) -> Self {
        let nearest = self.nearest();
        ((self - &nearest) * self.precision.pi()).sin().negated_if(nearest.modulo_4() % 2 == 1)
    }

    /// How far the recurrence must raise a positive argument for the series to be quick.
    fn steps_to_series(&self) -> i64 {
        ((self.precision.goal / 4) as f64 - self.estimate()).max(0.0) as i64
    }

    /// The raised argument, and the sum of `term` at those that it has passed.
    fn raised(&self, term: impl Fn(Self) -> Self) -> (Self, Self) {
        let steps = self.steps_to_series();
        (self + steps, (0..steps).fold(self.precision.integer(0), |sum, k| sum + term(self + k)))
    }

    fn log_gamma_of_positive(&self) -> Self {
        let steps = self.steps_to_series();
        let rising = (0..steps).fold(self.precision.integer(1), |product, k| product * (self + k));
        let z = self + steps;
        (z.clone().scaled(1) - 1).scaled(-1) * z.log() - &z + z.stirling_rest() - rising.log()
    }

    /// `log(self^self e^-self / Γ(self))`, with no terms that cancel for a large argument.
    pub(super) fn log_peak(&self) -> Self {
        match self.steps_to_series() {
            0 => self.log().scaled(-1) - self.stirling_rest(),
            _ => (self.log() - 1) * self - self.log_gamma(),
        }
    }

    /// `log(Γ(self + step) / Γ(self))` of positive arguments. Its error shrinks with the step.
    pub(super) fn log_rising(&self, step: &Self) -> Self {
        if step.class() == Some(-1.0) {
            return -(self + step).log_rising(&-step);
        }
        // (1 + p) (1 + q) - 1, for a product that stays near 1.
        let compound = |p: &Self, q: &Self| p * (q + 1) + q;
        let (steps, zero) = (self.steps_to_series(), self.precision.integer(0));
        let skipped = (0..steps).fold(zero, |all, k| compound(&all, &(step / (self + k))));
        let z = self + steps;
        let top = &z + step;
        // Each term of the series changes by the factor (z / top)^(2k - 1).
        let mut change = -step / &top;
        let twice = compound(&change, &change);
        let series = z.stirling_series(step.size().min(ONE), |_, term| {
            let difference = term * &change;
            change = compound(&change, &twice);
            difference
        });
        (z.clone().scaled(1) - 1).scaled(-1) * (step / z).log1p() + (top.log() - 1) * step + series
            - skipped.log1p()
    }

    /// `log Γ(z) - (z - 1/2) log z + z`
    fn stirling_rest(&self) -> Self {
        self.precision.pi().scaled(1).log().scaled(-1) + self.stirling_series(ONE, |_, term| term)
    }

    /// The sum of what `change` makes of each k and the term B(2k) / (2k (2k - 1) self^(2k - 1)), to the
    /// goal as a share of `unit`.
    ///
    /// The series alternates, and what it leaves out is smaller than the last term taken. That holds of
    /// its derivatives too, and so of its differences.
    fn stirling_series(&self, unit: Magnitude, mut change: impl FnMut(i64, Self) -> Self) -> Self {
        let precision = self.precision;
        let mut sum = precision.integer(0);
        let (mut power, ratio) = (self.recip(), -self.square().recip());
        for (k, tangent) in (1..).zip(TANGENT_NUMBERS.iter()) {
            // B(2k) / (2k (2k - 1)) is ±T(k) / ((2k - 1) 4^k (4^k - 1)).
            let divisor = (precision.integer(1).scaled(2 * k) - 1).scaled(2 * k) * (2 * k - 1);
            let term = change(k, precision.big_integer(tangent) / divisor * &power);
            let size = term.size() + term.radius();
            sum = sum + term;
            if size <= unit.scaled(-precision.goal - 8) || k == TERMS as i64 {
                return sum.widened(size);
            }
            power = power * &ratio;
        }
        unreachable!("the last term ends the sum")
    }
}
