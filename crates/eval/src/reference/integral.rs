//! The exponential integrals, and Lambert's W.

use super::number::{Mantissa, Real};

/// From the starts below, so many of Newton's steps reach any precision.
const NEWTON_STEPS: usize = 24;

impl<M: Mantissa> Real<'_, M> {
    pub fn exp1(&self) -> Self {
        match self.class() {
            Some(..0.0) => self.precision.special(f64::NAN),
            _ => -(-self).expi(),
        }
    }

    pub fn expi(&self) -> Self {
        let (precision, x) = (self.precision, self.estimate());
        match self.class() {
            None => precision.unknown(),
            Some(0.0) => precision.special(f64::NEG_INFINITY),
            Some(f64::NEG_INFINITY) => precision.special(-0.0),
            _ if !self.is_finite() => self.clone(),
            _ if x < -(precision.goal as f64) / 32.0 => -self.exp() / (-self).exp1_fraction(),
            _ if self.outruns_factorials() => {
                self.exp() / self * self.recip().series(1, |k| (k, 1))
            }
            _ => {
                let series = self * self.long_series(|k| (k, (k + 1) * (k + 1)));
                precision.euler() + self.abs().log() + series
            }
        }
    }

    /// `e^-x / E1(x) = x + 1 - 1 / (x + 3 - 4 / (x + 5 - 9 / ...))`.
    fn exp1_fraction(&self) -> Self {
        let bits = self.precision.goal;
        let depth = (0.033 * (bits * bits) as f64 / self.estimate()) as i64;
        let depth = depth + bits / self.size().exponent().max(2) + 1;
        let from_end = |end: i64| {
            (1..=depth).rev().fold(self + end, |below, k| {
                self + (2 * k - 1) - self.precision.integer(k * k) / below
            })
        };
        // The fraction rises with its last denominator, which lies between these two.
        let (low, high) = (from_end(depth), from_end(2 * depth + 1));
        let gap = high - &low;
        if gap.is_unknown() { gap } else { low.widened(gap.size() + gap.radius()) }
    }

    /// The principal branch.
    pub fn lambertw(&self) -> Self {
        if self.is_zero() || self.special() == Some(f64::INFINITY) {
            return self.clone();
        }
        self.on_branch(|excess| match self.estimate() {
            -0.25.. => self.log1p(),
            _ => excess.clone().scaled(1).sqrt() - excess * 2 / 3 - 1,
        })
    }

    pub fn lambertwm1(&self) -> Self {
        match self.class() {
            Some(0.0) => self.precision.special(f64::NEG_INFINITY),
            Some(1.0..) => self.precision.special(f64::NAN),
            _ => self.on_branch(|_| {
                let depth = -(-self).log() - 1;
                -depth.clone().scaled(1).sqrt() - depth * 2 / 3 - 1
            }),
        }
    }

    /// The root of `g(w) = log(self / w) - w` near the `start` that follows from `1 + e self`.
    ///
    /// It is Newton's method on intervals. The root is `w + g(w) v / (1 + v)` for some `v` between
    /// it and `w`, so if every `v` in a ball gives a point of that ball, one of them gives the root.
    fn on_branch(&self, start: impl FnOnce(&Self) -> Self) -> Self {
        let precision = self.precision;
        let excess = self * precision.integer(1).exp() + 1;
        let mut w = match excess.class() {
            Some(1.0) => start(&excess).centre(),
            None => return precision.unknown(),
            Some(_) => return precision.special(f64::NAN),
        };
        for _ in 0..NEWTON_STEPS {
            let misfit = (self / &w).log() - &w;
            let step_by = |v: &Self| &misfit * v / (v + 1);
            let step = step_by(&w);
            let reach = (step.size() + step.radius()).scaled(1);
            let enclosure = step_by(&w.clone().widened(reach));
            let is_inside = enclosure.size() + enclosure.radius() <= reach;
            let is_settled =
                enclosure.radius() <= step.radius().scaled(1) + w.size().scaled(-precision.goal);
            if !enclosure.is_unknown() && is_inside && is_settled {
                return w + enclosure;
            }
            w = (w + step).centre();
        }
        precision.unknown()
    }
}
