//! Pochhammer's symbol and the beta function. Where poles meet above and below the bar, their
//! residues give the limit.

use super::number::{Mantissa, Real};

/// Up to this many factors are multiplied out, which is exact wherever the result can be a tie.
const MOST_FACTORS: f64 = 64.0;

/// For z <= 0, the factor π / sin(π z) by which Γ(z) differs from 1 / Γ(1 - z), or a product of such
/// factors. At a pole it is the residue, ±1.
struct Reflection<'p, M> {
    factor: Real<'p, M>,
    /// The poles above the bar less those below it.
    order: i32,
}

impl<'p, M: Mantissa> Reflection<'p, M> {
    /// At z = x + y. Whole parts are taken off first, so that a pole shows even if the sum is too long
    /// to be exact.
    fn of_sum(x: &Real<'p, M>, y: &Real<'p, M>) -> Self {
        let (precision, wholes) = (x.precision, [x.nearest(), y.nearest()]);
        let factor = match (x + y).class() {
            None => precision.unknown(),
            Some(class) if class > 0.0 => precision.integer(1),
            Some(_) => {
                let is_odd = (wholes[0].modulo_4() + wholes[1].modulo_4()) % 2 == 1;
                let rest = (x - &wholes[0]) + (y - &wholes[1]);
                if rest.is_zero() || rest.lowest_bit() >= Some(0) {
                    let residue = precision.integer(1).negated_if(is_odd == rest.is_zero());
                    return Reflection { factor: residue, order: 1 };
                }
                (precision.pi() / rest.sin_pi()).negated_if(is_odd)
            }
        };
        Reflection { factor, order: 0 }
    }

    fn of(z: &Real<'p, M>) -> Self {
        Self::of_sum(z, &z.precision.integer(0))
    }

    fn times(self, other: Self) -> Self {
        Reflection { factor: self.factor * other.factor, order: self.order + other.order }
    }

    fn over(self, other: Self) -> Self {
        Reflection { factor: self.factor / other.factor, order: self.order - other.order }
    }
}

impl<M: Mantissa> Real<'_, M> {
    /// `Γ(self + m) / Γ(self)`
    pub fn poch(&self, m: &Self) -> Self {
        let precision = self.precision;
        let is_undefined = |x: &Self| x.is_nan() || x.special() == Some(f64::NEG_INFINITY);
        if m.is_zero() {
            return precision.integer(1);
        } else if is_undefined(self) || is_undefined(m) {
            return precision.special(f64::NAN);
        } else if self.class().is_none() || m.class().is_none() {
            return precision.unknown();
        }
        let Reflection { factor, order } = Reflection::of_sum(self, m).over(Reflection::of(self));
        match order {
            _ if factor.is_unknown() => factor,
            1.. => precision.special(f64::INFINITY),
            ..0 => precision.special(0.0),
            0 if self.is_infinite() || m.is_infinite() => {
                (m * precision.special(f64::INFINITY)).exp() * factor
            }
            0 if m.lowest_bit() >= Some(0) && (0.0..=MOST_FACTORS).contains(&m.estimate()) => {
                (1..m.estimate() as i64).fold(self.clone(), |product, k| product * (self + k))
            }
            0 => self.unreflected_ratio(m).exp() * factor,
        }
    }

    pub fn beta(&self, b: &Self) -> Self {
        let (log, factor) = self.beta_parts(b);
        log.exp() * factor
    }

    /// Of its magnitude.
    pub fn log_beta(&self, b: &Self) -> Self {
        let (log, factor) = self.beta_parts(b);
        log + factor.abs().log()
    }

    /// The function as `exp(log) * factor`.
    fn beta_parts(&self, b: &Self) -> (Self, Self) {
        let (precision, a) = (self.precision, self);
        let [one, infinity] = [precision.integer(1), precision.special(f64::INFINITY)];
        let is_least = |x: &Self| x.special() == Some(f64::NEG_INFINITY);
        if a.is_nan() || b.is_nan() {
            return (precision.special(f64::NAN), one);
        } else if a.class().is_none() || b.class().is_none() {
            return (precision.unknown(), one);
        } else if is_least(a) || is_least(b) {
            return (infinity, one);
        } else if a.estimate().abs() > b.estimate().abs() {
            return b.beta_parts(a);
        }
        let Reflection { factor, order } =
            Reflection::of(a).times(Reflection::of(b)).over(Reflection::of_sum(a, b));
        match order {
            _ if factor.is_unknown() => (factor, one),
            1.. => (infinity, one),
            ..0 => (-infinity, factor),
            0 if b.is_infinite() => (-a * infinity, factor),
            // These are exact where the logarithm is zero.
            0 if (a - 1).is_zero() => (precision.integer(0), b.recip()),
            0 if (b - 1).is_zero() => (precision.integer(0), a.recip()),
            0 => (a.unreflected() - b.unreflected_ratio(a), factor),
        }
    }

    /// The logarithm of Γ over its [`Reflection`].
    fn unreflected(&self) -> Self {
        if self.class() == Some(1.0) { self.log_gamma() } else { -(-self + 1).log_gamma() }
    }

    /// That at `self + m`, less that at `self`.
    fn unreflected_ratio(&self, m: &Self) -> Self {
        let top = self + m;
        match [self, &top].map(|it| it.class() == Some(1.0)) {
            [true, true] => self.log_rising(m),
            [false, false] => (-top + 1).log_rising(m),
            _ => top.unreflected() - self.unreflected(),
        }
    }
}
