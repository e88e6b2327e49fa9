//! Integrals of the Gaussian, and their inverses.

use std::f64::consts::LOG2_E;

use super::number::{Magnitude, Mantissa, Real};

/// Each of Newton's steps doubles the bits, so this many reach any precision.
const NEWTON_STEPS: usize = 16;

impl<M: Mantissa> Real<'_, M> {
    pub fn erf(&self) -> Self {
        self.odd(|x| if x.is_in_tail() { -x.erfc_tail() + 1 } else { x.erf_series() })
    }

    pub fn erfc(&self) -> Self {
        match (self.is_in_tail(), self.estimate() > 0.0) {
            (false, _) => -self.erf() + 1,
            (true, true) => self.erfc_tail(),
            (true, false) => -(-self).erfc_tail() + 2,
        }
    }

    /// Whether erfc is cheaper to find than erf.
    fn is_in_tail(&self) -> bool {
        self.estimate() * self.estimate() > (self.precision.goal / 6).min(300) as f64
    }

    /// `2x / sqrt(π) * exp(-x^2) * sum((2x^2)^k / (2k + 1)!!)`, whose terms are all positive.
    fn erf_series(&self) -> Self {
        let square = self.square();
        let growth = (square.estimate() * LOG2_E) as i64 + 2;
        (self * self.bell() * square.series(growth, |k| (2, 2 * k + 1))).scaled(1)
    }

    fn erfc_tail(&self) -> Self {
        self.bell() * self.mills_ratio()
    }

    /// `erfc(x) / bell(x)`, in the tail.
    fn mills_ratio(&self) -> Self {
        let x = self.estimate();
        if self.is_infinite() {
            self.precision.special(0.0)
        } else if x * x > (self.precision.goal + 8) as f64 && self.radius().exponent() < -8 {
            // The asymptotic series alternates, and its terms are negligible before they grow.
            (-self.square().recip()).series(1, |k| (2 * k - 1, 2)) / self
        } else {
            self.erfc_fraction()
        }
    }

    /// Laplace's continued fraction `1 / (x + 1/2 / (x + 2/2 / (x + ...)))`, from a bound on its end.
    fn erfc_fraction(&self) -> Self {
        let (bits, square) = (self.precision.goal, self.square().size());
        let depth = (0.06 * (bits * bits) as f64 / square.to_f64()) as i64;
        let depth = depth + bits / square.exponent().max(2) + 1;
        let half = |k| self.precision.integer(k).scaled(-1);
        // The denominators ascend, so each lies between two fixed points of `t = x + k/2 / t`.
        let fixed_point = (self + (self.square() + 2 * depth).sqrt()).scaled(-1);
        let mut denominator = fixed_point.widened(Magnitude::power_of_two(-self.size().exponent()));
        for k in (1..=depth).rev() {
            denominator = self + half(k) / denominator;
        }
        denominator.recip()
    }

    /// `exp(-x^2) / sqrt(π)`
    fn bell(&self) -> Self {
        (-self.square()).exp() / self.precision.pi().sqrt()
    }

    pub fn ndtr(&self) -> Self {
        (-self / self.precision.integer(2).sqrt()).erfc().scaled(-1)
    }

    pub fn erfcx(&self) -> Self {
        if self.is_in_tail() && self.estimate() > 0.0 {
            self.mills_ratio() / self.precision.pi().sqrt()
        } else {
            self.square().exp() * self.erfc()
        }
    }

    pub fn log_ndtr(&self) -> Self {
        if self.estimate() < 0.0 {
            let scaled = (-self / self.precision.integer(2).sqrt()).erfcx();
            scaled.scaled(-1).log() - self.square().scaled(-1)
        } else {
            (-(-self).ndtr()).log1p()
        }
    }

    pub fn dawsn(&self) -> Self {
        self.odd(|x| match x.square() {
            _ if x.is_infinite() => x.recip(),
            t if t.outruns_factorials() => (t.recip().series(1, |k| (2 * k - 1, 2)) / x).scaled(-1),
            t => x * (-&t).exp() * t.long_series(|k| (2 * k - 1, k * (2 * k + 1))),
        })
    }

    /// It is +0 at either zero, as in SciPy.
    pub fn erfinv(&self) -> Self {
        (self + 0).odd(|y| y.where_erf_is(&(-y + 1)))
    }

    /// It is -0 at 1, as in SciPy.
    pub fn erfcinv(&self) -> Self {
        match self.estimate() {
            ..0.75 => (-self + 1).where_erf_is(self),
            _ => -(self - 1).erfinv(),
        }
    }

    /// The positive `x` at which erf is `self`, and erfc is `complement`.
    fn where_erf_is(&self, complement: &Self) -> Self {
        let precision = self.precision;
        match complement.class() {
            Some(1.0) if !complement.is_far() => {}
            Some(0.0) => return precision.special(f64::INFINITY),
            None | Some(1.0) => return precision.unknown(),
            Some(_) => return precision.special(f64::NAN),
        }
        if self.estimate() < 0.5 {
            let start = self * (self.square() / 4 + 1) * 8 / 9;
            return start.newton(|x| (x.erf() - self) / x.bell().scaled(1));
        }
        // With w = -log(1 - erf(x)^2), x^2 is near the root of t^2 + (9 - w) t = 7 w.
        let log = complement.log();
        let w = -(&log + (self + 1).log());
        let half = (&w - 9).scaled(-1);
        let start = ((half.square() + w * 7).sqrt() + half).sqrt();
        // The logarithm of erfc is nearly a parabola, which suits the method far better than erfc.
        start.newton(|x| {
            let scaled = x.erfcx();
            (&log + x.square() - scaled.log()) * (scaled * precision.pi().sqrt()).scaled(-1)
        })
    }

    /// The root near `self` of a function `f` with `|f'' / f'| <= 2`. `step` is `f / f'`.
    ///
    /// A short step `d` from an exact point lands within `2 d^2` of the root.
    fn newton(&self, step: impl Fn(&Self) -> Self) -> Self {
        let mut x = self.centre();
        for _ in 0..NEWTON_STEPS {
            let step = step(&x);
            let length = step.size() + step.radius();
            let (next, error) = (&x - &step, (length * length).scaled(1));
            let is_settled = error <= step.radius() + next.size().scaled(-self.precision.goal);
            if is_settled && length < Magnitude::power_of_two(-4) {
                return next.widened(error);
            }
            x = next.centre();
        }
        self.precision.unknown()
    }
}
