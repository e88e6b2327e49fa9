//! The regularized incomplete gamma and beta functions, by series whose remainders have simple bounds.
//!
//! I(a, b, x) is the share of the integral of t^(a-1) (1 - t)^(b-1) that lies below x. The gamma
//! functions are its limits for an infinite b and a given mean (a + b) x, so one set of series serves both.

use super::number::{Magnitude, Mantissa, Real};

/// `betainc` is a NaN if both shapes exceed 2^this.
const GREATEST_SHAPE_EXPONENT: i64 = 50;

/// Near the centre a series needs terms in proportion to the root of the lesser shape. From this shape
/// up, the density is integrated there instead.
const LARGE_SHAPE: f64 = 500.0;

/// For each bit of the goal. Only a wide ball reaches it.
const MOST_TERMS: i64 = 100;

/// a with x, or b with y = 1 - x.
#[derive(Clone)]
struct Side<'p, M> {
    shape: Real<'p, M>,
    share: Real<'p, M>,
    /// The share times a + b.
    mean: Real<'p, M>,
    /// The mean less the shape. Those of the two sides add up to zero.
    excess: Real<'p, M>,
}

impl<M: Mantissa> Real<'_, M> {
    /// The lower or the upper tail at `x`, for the shape `self`.
    pub fn incomplete_gamma(&self, x: &Self, is_upper: bool) -> Self {
        let (precision, a) = (self.precision, self);
        match (a.class(), x.class()) {
            (None, _) | (_, None) => precision.unknown(),
            (Some(1.0), Some(1.0)) => {
                let (excess, infinity) = (x - a, precision.special(f64::INFINITY));
                let [zero, one] = [0, 1].map(|it| precision.integer(it));
                let right =
                    Side { shape: infinity.clone(), share: one, mean: infinity, excess: -&excess };
                let left = Side { shape: a.clone(), share: zero, mean: x.clone(), excess };
                if is_upper { Tail(&right, &left).value() } else { Tail(&left, &right).value() }
            }
            (Some(a @ 0.0..), Some(x @ 0.0..)) if a != x => {
                precision.integer(((x > a) != is_upper).into())
            }
            _ => precision.special(f64::NAN),
        }
    }

    /// I(`self`, `b`, `x`).
    pub fn incomplete_beta(&self, b: &Self, x: &Self) -> Self {
        let (precision, y) = (self.precision, -x + 1);
        let limit = precision.integer(1).scaled(GREATEST_SHAPE_EXPONENT);
        let is_past = |shape: &Self| (shape - &limit).class() > Some(0.0);
        let [Some(a_class), Some(b_class), Some(x_class), Some(y_class)] =
            [self, b, x, &y].map(Self::class)
        else {
            return precision.unknown();
        };
        match [a_class, b_class, x_class, y_class] {
            _ if is_past(self) && is_past(b) => precision.special(f64::NAN),
            [1.0, 1.0, 1.0, 1.0] => self.beta_tail(b, x.clone(), y),
            [0.0, 0.0, ..] => precision.special(f64::NAN),
            classes if classes.iter().all(|&class| class >= 0.0) => {
                let is_all_at_zero = a_class == 0.0 || b_class == f64::INFINITY;
                precision.integer((y_class == 0.0 || x_class > 0.0 && is_all_at_zero).into())
            }
            _ => precision.special(f64::NAN),
        }
    }

    /// The distribution function of Student's t, with `self` degrees of freedom.
    pub fn stdtr(&self, t: &Self) -> Self {
        let precision = self.precision;
        match (self.class(), t.class()) {
            (None, _) | (_, None) => precision.unknown(),
            (Some(1.0), Some(class)) if class.abs() == 1.0 => {
                let (sum, half) = (self + t.square(), precision.integer(1).scaled(-1));
                let both = (self * &half).beta_tail(&half, self / &sum, t.square() / &sum);
                if class < 0.0 { both * half } else { -both * half + 1 }
            }
            // At zero and the infinities, all these distributions agree with the normal one.
            (Some(1.0..), _) => t.ndtr(),
            _ => precision.special(f64::NAN),
        }
    }

    fn beta_tail(&self, b: &Self, x: Self, y: Self) -> Self {
        let (sum, excess) = (self + b, b * &x - self * &y);
        let right = Side { shape: b.clone(), mean: &sum * &y, share: y, excess: -&excess };
        Tail(&Side { shape: self.clone(), mean: sum * &x, share: x, excess }, &right).value()
    }

    /// The sum of `self` and the terms after it, to the goal. `ratio` gives the k-th term over the one
    /// before, and a bound on all that is left out after the one before, as a multiple of it. It gives
    /// `None` if the terms will never be small enough.
    fn sum_by_ratios(&self, ratio: impl Fn(i64) -> Option<(Self, f64)>) -> Option<Self> {
        let precision = self.precision;
        let (mut term, mut sum) = (self.clone(), self.clone());
        for k in 1..MOST_TERMS * precision.goal {
            let (ratio, rest) = ratio(k)?;
            let size = term.size() + term.radius();
            let negligible = sum.size().scaled(-precision.goal - 4).max(sum.radius());
            if rest.is_finite() && size * Magnitude::new(rest, 0) <= negligible {
                return Some(sum.widened(size * Magnitude::new(rest, 0)));
            }
            term = term * ratio;
            if term.is_zero() || term.is_unknown() {
                return Some(sum + term);
            }
            sum = sum + &term;
        }
        Some(precision.unknown())
    }

    /// No less than its magnitude.
    fn ceiling(&self) -> f64 {
        (self.size() + self.radius()).to_f64()
    }
}

/// For terms whose ratios are all at most `ratio`: their sum after one of them, as a multiple of it.
fn geometric(ratio: f64) -> f64 {
    if ratio < 0.9999 { 1.0 / (1.0 - ratio) } else { f64::INFINITY }
}

/// I(a, b, x), given the sides of a and of b.
struct Tail<'t, 'p, M>(&'t Side<'p, M>, &'t Side<'p, M>);

impl<'p, M: Mantissa> Tail<'_, 'p, M> {
    fn value(&self) -> Real<'p, M> {
        let Tail(own, other) = *self;
        // The series are quick on the side whose mean is below its shape. A small shape counts as 1.
        let load = |side: &Side<'p, M>| match side.shape.estimate() {
            1.0.. => (&side.excess / &side.shape).estimate(),
            _ => side.mean.estimate() - 1.0,
        };
        if load(own) > load(other) {
            return Tail(other, own).complement(Tail::by_quickest);
        }
        self.by_quickest()
    }

    fn by_quickest(&self) -> Real<'p, M> {
        let Tail(own, other) = *self;
        let least = own.shape.estimate().min(other.shape.estimate());
        if least > LARGE_SHAPE && own.excess.ceiling() < least / 4.0 {
            self.by_integration()
        } else if own.share.estimate() <= 0.75 {
            self.by_power_series()
        } else {
            self.by_parts().unwrap_or_else(|| Tail(other, own).complement(Tail::by_power_series))
        }
    }

    /// 1 - I, where `method` gives I. For a tiny a, I is too near 1, and
    ///
    /// ```text
    /// I = (x^a Γ(a + b) / (Γ(a + 1) Γ(b))) (1 + a Σ (1 - b) (2 - b) ... (k - b) x^k / (k! (a + k))).
    /// ```
    fn complement(&self, method: impl FnOnce(&Self) -> Real<'p, M>) -> Real<'p, M> {
        let Tail(Side { shape: a, share: x, mean, .. }, Side { shape: b, .. }) = *self;
        if a.estimate() > 1e-3 {
            return -method(self) + 1;
        }
        let (log, bx) = match b.is_infinite() {
            true => (a * mean.log(), mean.clone()),
            false => (a * x.log() + b.log_rising(a), b * x),
        };
        let log = log - a.precision.integer(1).log_rising(a);
        let sum = ((x - &bx) / (a + 1)).sum_by_ratios(|before| {
            let (k, steps) = (before + 1, (before + 1) as f64);
            let ratio = (x * k - &bx) * (a + before) / ((a + k) * k);
            Some((ratio, geometric(x.ceiling().max(bx.ceiling() / steps))))
        });
        let complement = -log.expm1() - log.exp() * a * sum.expect("the series converges");
        // Even a result that underflows must have the right sign.
        if complement.class().is_some() { complement } else { a.precision.unknown() }
    }

    /// x^a y^b / B(a, b)
    fn factor(&self) -> Real<'p, M> {
        let log = |Side { shape, mean, excess, .. }: &Side<'p, M>| {
            let relative = excess / shape;
            let log =
                if relative.estimate() < -0.5 { (mean / shape).log() } else { relative.log1p() };
            shape.log_peak() + shape * log
        };
        match *self {
            Tail(infinite, side) | Tail(side, infinite) if infinite.shape.is_infinite() => {
                log(side) - &side.excess
            }
            Tail(own, other) => log(own) + log(other) - (&own.shape + &other.shape).log_peak(),
        }
        .exp()
    }

    /// The factor over a, times 1 + (a + b) x / (a + 1) + ..., whose ratios tend steadily to x.
    fn by_power_series(&self) -> Real<'p, M> {
        let Side { shape: a, share: x, mean, .. } = self.0;
        let sum = a.recip().sum_by_ratios(|k| {
            let ratio = (x * (k - 1) + mean) / (a + k);
            let rest = geometric(ratio.ceiling().max(x.ceiling()));
            Some((ratio, rest))
        });
        self.factor() * sum.expect("the series converges")
    }

    /// The factor over a y, times 1 + (b - 1) x / ((a + 1) y) + ..., by repeated integration by parts.
    ///
    /// The ratios shrink while k < b. After that the series alternates, and leaves out less than its next
    /// term; but it may diverge before that is small enough.
    fn by_parts(&self) -> Option<Real<'p, M>> {
        let Tail(Side { shape: a, share: x, .. }, Side { shape: b, share: y, mean, .. }) = *self;
        let ay = if a.is_infinite() { mean.clone() } else { a * y };
        let sum = ay.recip().sum_by_ratios(|k| {
            let ratio = (b - k) * x / (y * k + &ay);
            let (size, alternates) = (ratio.ceiling(), ratio.estimate() < 0.0);
            let is_spent = alternates && size > 0.9;
            (!is_spent).then(|| (ratio, if alternates { 1.0 } else { geometric(size) }))
        })?;
        Some(self.factor() * sum)
    }

    /// Integrates the density outward, a piece at a time, by its Taylor series.
    ///
    /// At a distance d below the centre, the means are μ = a - d and ν = b + d, and the density f has
    /// f' / f = (1 - d) / μ - (1 + d) / ν. Each piece is so short that log f changes by a few units.
    fn by_integration(&self) -> Real<'p, M> {
        let Tail(own, other) = *self;
        let precision = own.shape.precision;
        let (mut distance, mut total) = (other.excess.clone(), precision.integer(0));
        // As a multiple of its value at the start.
        let mut density = precision.integer(1);
        for _ in 0..MOST_TERMS * precision.goal {
            let (p, q) = ((&own.shape - &distance).recip(), (&other.shape + &distance).recip());
            let curvature = (&p + &q).size();
            let steepness = (distance.size() + distance.radius()) * curvature;
            // The piece is 2^this long.
            let length = (-curvature.exponent() / 2).min(1 - steepness.exponent());
            let (p, q) = (p.scaled(length), q.scaled(length));
            let slope = (-&distance + 1) * &p - (&distance + 1) * &q;
            if slope.class() == Some(-1.0) {
                // The density is log-concave, so it stays below its tangent exponential.
                let rest = (&density / &slope).scaled(length);
                let rest = rest.size() + rest.radius();
                if rest < total.size().scaled(-precision.goal - 2) {
                    let start = own.mean.recip() + other.mean.recip();
                    return self.factor() * start * total.widened(rest);
                }
            }
            let (tilt, product) = (&q - &p, &p * &q);
            let bend = product.clone().scaled(1) - (p + q).scaled(length);
            let Some([integral, end]) = taylor_piece([slope, bend], [tilt, product]) else { break };
            total = total + (integral * &density).scaled(length);
            density = density * end;
            distance = distance + precision.integer(1).scaled(length);
        }
        precision.unknown()
    }
}

/// The integral from 0 to 1 of f, and f(1), where f(0) = 1 and f' / f = (s + t τ) / (1 + u τ - v τ^2).
fn taylor_piece<'p, M: Mantissa>(
    [s, t]: [Real<'p, M>; 2],
    [u, v]: [Real<'p, M>; 2],
) -> Option<[Real<'p, M>; 2]> {
    let precision = s.precision;
    let (mut before, mut term) = (precision.integer(0), precision.integer(1));
    let (mut integral, mut end) = (term.clone(), term.clone());
    let mut factors = [s.clone(), &t - &v];
    for k in 0..MOST_TERMS * precision.goal {
        // The factors are s - k u and t + (k - 1) v.
        let next = (&factors[0] * &term + &factors[1] * before) / (k + 1);
        if next.is_unknown() {
            break;
        }
        factors = [&factors[0] - &u, &factors[1] + &v];
        (before, term) = (term, next);
        (integral, end) = (integral + &term / (k + 2), end + &term);
        // From here on, each term is under half the greater of the two before it.
        let halves = (s.ceiling() + t.ceiling()) / (k + 2) as f64 + u.ceiling() + v.ceiling() < 0.5;
        let rest = (before.size() + before.radius() + term.size() + term.radius()).scaled(1);
        if halves && rest.exponent() < -precision.goal - 12 {
            return Some([integral.widened(rest), end.widened(rest)]);
        }
    }
    None
}
