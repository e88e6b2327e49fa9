//! The Faddeeva function, `w(z) = e^(-z^2) erfc(-iz)`, with SciPy's special values.

use super::complex::Complex;
use super::number::{Magnitude, Mantissa, Real};

impl<'p, M: Mantissa> Complex<'p, M> {
    pub fn wofz(&self) -> Self {
        let (Complex { re: x, im: y }, precision) = (self, self.re.precision);
        let both = |part: Real<'p, M>| Complex { re: part.clone(), im: part };
        if x.is_zero() {
            Complex { re: y.erfcx(), im: x.clone() }
        } else if x.is_nan() || y.is_nan() || y.special() == Some(f64::NEG_INFINITY) {
            both(precision.special(f64::NAN))
        } else if x.is_unknown() || y.is_unknown() {
            both(precision.unknown())
        } else if x.is_infinite() || y.is_infinite() {
            Complex { re: precision.special(0.0), im: precision.special(0.0).copysign(x) }
        } else if y.is_zero() {
            Complex { re: (-x.square()).exp(), im: x.dawsn().scaled(1) / precision.pi().sqrt() }
        } else if !(x.square() + y.square()).outruns_factorials() {
            self.wofz_series()
        } else if y.estimate().is_sign_positive() {
            self.wofz_asymptotic()
        } else {
            let gaussian = self.gaussian();
            gaussian.add(&gaussian).add(&self.neg().wofz_asymptotic().neg())
        }
    }

    /// `e^(-z^2)`
    fn gaussian(&self) -> Self {
        let Complex { re: x, im: y } = self;
        Complex { re: (y - x) * (y + x), im: (-x * y).scaled(1) }.exp()
    }

    /// `e^(-z^2) (1 + (2iz / √π) sum(z^2k / (k! (2k + 1))))`
    fn wofz_series(&self) -> Self {
        let (Complex { re, im }, rest) = self.mul(self).sum(|k| (2 * k - 1, k * (2 * k + 1)));
        let sum = Complex { re: re.widened(rest), im: im.widened(rest) };
        let Complex { re, im } = self.mul(&sum).over_root_pi();
        self.gaussian().mul(&Complex { re: -im.scaled(1) + 1, im: re.scaled(1) })
    }

    /// `(i / (√π z)) sum((2k - 1)!! / (2 z^2)^k)`, above the real axis.
    fn wofz_asymptotic(&self) -> Self {
        let norm = self.re.square() + self.im.square();
        let inverse = Complex { re: &self.re / &norm, im: -&self.im / norm };
        let (Complex { re, im }, rest) = inverse.mul(&inverse).sum(|k| (2 * k - 1, 2));
        // The rest is real on the imaginary axis, and by `w' = 2i / √π - 2 z w` its slope is below
        // `8 |z| rest`. That keeps a tiny imaginary part precise.
        let share =
            (reach(&self.re) * reach(&self.abs())).scaled(3).min(Magnitude::power_of_two(0));
        let sum = Complex { re: re.widened(rest), im: im.widened(rest * share) };
        let Complex { re, im } = inverse.mul(&sum).over_root_pi();
        Complex { re: -im, im: re }
    }

    fn over_root_pi(self) -> Self {
        let root = self.re.precision.pi().sqrt();
        Complex { re: self.re / &root, im: self.im / root }
    }

    /// The first terms of a [`Real::long_series`], and a bound on the rest: 2k times term k, the last.
    /// That covers the asymptotic series, whose remainder is about √k times its next term.
    fn sum(&self, ratio: impl Fn(i64) -> (i64, i64)) -> (Self, Magnitude) {
        let precision = self.re.precision;
        let is_vague = self.re.radius() + self.im.radius() > Magnitude::power_of_two(-6);
        if is_vague || self.re.is_unknown() || self.im.is_unknown() {
            return (Complex { re: precision.unknown(), im: precision.unknown() }, Magnitude::ZERO);
        }
        let largest = reach(&self.abs()).to_f64();
        let mut sum = Complex { re: precision.integer(1), im: precision.special(0.0) };
        // The first term is not a product with 1, whose zero part times a ball of no sign is unknown.
        let (mut term, mut k) = (self.clone(), 1);
        loop {
            let ((p, q), Complex { re, im }) = (ratio(k), term);
            term = Complex { re: re * p / q, im: im * p / q };
            sum = sum.add(&term);
            let size = reach(&term.re) + reach(&term.im);
            let is_lost = size <= (reach(&sum.re) + reach(&sum.im)).scaled(-precision.goal);
            if is_lost && largest * (p as f64) < 0.5 * q as f64 {
                return (sum, size * Magnitude::new(k as f64, 1));
            }
            (term, k) = (term.mul(self), k + 1);
        }
    }
}

/// The greatest magnitude in a ball.
fn reach<M: Mantissa>(ball: &Real<M>) -> Magnitude {
    ball.size() + ball.radius()
}
