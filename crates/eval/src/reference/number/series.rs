//! Power series, summed in fixed point with a bound on the error.

use super::ball::Ball;
use super::{Kind, Magnitude, Mantissa, Real};

impl<M: Mantissa> Real<'_, M> {
    /// The sum of `t(0) = 1` and every `t(k) = t(k - 1) * self * p / q`, where `(p, q) = ratio(k)`.
    ///
    /// The sum is below 2^`growth`. It ends at a negligible term that is under 0.4 times the one
    /// before, so there must be one, and what it leaves out must be smaller than that term.
    pub fn series(&self, growth: i64, ratio: impl Fn(u32) -> (u32, u32)) -> Self {
        let precision = self.precision;
        let x = match &self.kind {
            Kind::Special(_) => return precision.integer(1),
            Kind::Ball(x) if x.radius < Magnitude::power_of_two(-6) => {
                x.normalized(precision.width)
            }
            _ => return precision.unknown(),
        };
        let point = precision.width - growth;
        let negligible = (point - precision.goal).max(8);
        let largest_x = (x.size() + x.radius).to_f64();

        let mut term = M::one() << point;
        let mut sum = term.clone();
        // The errors are in units of the last digit; `slope` bounds the sum's derivative.
        let (mut term_error, mut sum_error, mut term_size, mut slope) = (0.0, 0.0, 1.0, 0.0);
        for k in 1.. {
            let (p, q) = ratio(k);
            term = term.product(&x.mantissa, (-x.exponent).max(0)).times_ratio(p, q);
            sum += &term;
            precision.count_operation();

            let coefficient_ratio = f64::from(p) / f64::from(q);
            let shrinkage = largest_x * coefficient_ratio;
            term_error = term_error * shrinkage + coefficient_ratio + f64::from(p);
            sum_error += term_error;
            slope += f64::from(k) * term_size * coefficient_ratio;
            term_size *= shrinkage;
            let is_lost = term.length() <= negligible || term.length() <= 8 + i64::from(p.ilog2());
            if is_lost && shrinkage < 0.4 {
                break;
            }
        }
        let tail = term.magnitude() + Magnitude::new(term_error, 0);
        let error = (tail + Magnitude::new(sum_error, 0)).scaled(-point);
        let radius = error + x.radius * Magnitude::new(slope, 1);
        precision.ball(Ball { mantissa: sum, exponent: -point, radius })
    }

    /// As `series`, for terms that grow too far for fixed point. The ratios must not rise.
    pub fn long_series(&self, ratio: impl Fn(i64) -> (i64, i64)) -> Self {
        let precision = self.precision;
        if self.radius() > Magnitude::power_of_two(-6) {
            return precision.unknown();
        }
        let largest = (self.size() + self.radius()).to_f64();
        let (mut term, mut sum, mut k) = (precision.integer(1), precision.integer(1), 1);
        loop {
            let (p, q) = ratio(k);
            term = term * self * p / q;
            sum = sum + &term;
            let size = term.size() + term.radius();
            let is_lost = size <= (sum.size() + sum.radius()).scaled(-precision.goal - 8);
            if is_lost && largest * (p as f64) < 0.4 * q as f64 {
                return sum.widened(size);
            }
            k += 1;
        }
    }

    /// Whether it is so large that `series` can sum terms of about `k! / self^k`: they are
    /// negligible before `k` is 0.4 of it.
    pub fn outruns_factorials(&self) -> bool {
        self.estimate() > (self.precision.goal + 8) as f64 && self.radius() < self.size().scaled(-8)
    }

    /// `atanh(self)`, for a size of at most 1/2.
    pub fn small_atanh(&self) -> Self {
        self * self.square().series(1, odd_reciprocals)
    }

    /// `atan(self)`, for a size of at most 1/2.
    pub fn small_atan(&self) -> Self {
        self * (-self.square()).series(1, odd_reciprocals)
    }
}

/// 1, 1/3, 1/5...
fn odd_reciprocals(k: u32) -> (u32, u32) {
    (2 * k - 1, 2 * k + 1)
}
