//! SciPy's functions that are a line on top of the elementary ones, with its special values.

use super::number::{Mantissa, Real};

impl<M: Mantissa> Real<'_, M> {
    pub fn exprel(&self) -> Self {
        match self.special() {
            Some(0.0) => self.precision.integer(1),
            Some(f64::INFINITY) => self.clone(),
            _ => self.expm1() / self,
        }
    }

    pub fn cosm1(&self) -> Self {
        self.precision.integer(0) - self.clone().scaled(-1).sin().square().scaled(1)
    }

    /// The transform of Box and Cox, of the number whose logarithm this is.
    pub fn box_cox(&self, lambda: &Self) -> Self {
        if lambda.is_zero() { self.clone() } else { (self * lambda).expm1() / lambda }
    }

    pub fn logit(&self) -> Self {
        (self / (-self + 1)).log()
    }

    /// `self * logarithm(y)`, where a weight of zero gives zero for any number `y`.
    pub fn weighing(&self, y: &Self, logarithm: impl FnOnce(&Self) -> Self) -> Self {
        match self.is_zero() {
            true if y.is_nan() || y.is_unknown() => y.clone(),
            true => self.precision.special(0.0),
            false => self * logarithm(y),
        }
    }

    pub fn entr(&self) -> Self {
        match self.class() {
            Some(..0.0) => self.precision.special(f64::NEG_INFINITY),
            _ => (-self).weighing(self, Self::log),
        }
    }

    pub fn rel_entr(&self, y: &Self) -> Self {
        let precision = self.precision;
        match (self.class(), y.class()) {
            _ if self.is_nan() || y.is_nan() => precision.special(f64::NAN),
            (None, _) | (_, None) => precision.unknown(),
            (Some(..0.0), _) | (_, Some(..0.0)) => precision.special(f64::INFINITY),
            _ => self.weighing(y, |y| (self / y.abs()).log()),
        }
    }
}
