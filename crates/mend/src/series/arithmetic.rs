//! Truncated Laurent series in a small positive number `s`, by the usual recurrences.

use estrin_eval::Ball;
use estrin_ir::Opcode;

use crate::algebra::Ratio;

/// s^`valuation` (c0 + c1 s + ...), where all that follows the last coefficient is unknown.
///
/// A coefficient that cannot be told from zero is zero, which is how leading terms cancel. The first is
/// never zero.
#[derive(Clone)]
pub struct Series<'p> {
    pub valuation: i64,
    pub coefficients: Vec<Ball<'p>>,
}

/// No series begins at a higher or a lower power.
const FARTHEST: i64 = 1 << 12;

impl<'p> Series<'p> {
    pub fn new(valuation: i64, mut coefficients: Vec<Ball<'p>>) -> Series<'p> {
        if let Some(unknown) = coefficients.iter().position(|it| !it.is_finite()) {
            coefficients.truncate(unknown);
        }
        coefficients.iter_mut().filter(|it| it.may_be_zero()).for_each(|it| *it = it.like(0.0));
        let zeros = coefficients.iter().take_while(|it| it.may_be_zero()).count();
        coefficients.drain(..zeros);
        Series { valuation: (valuation + zeros as i64).clamp(-FARTHEST, FARTHEST), coefficients }
    }

    /// Smaller than any power of `s`.
    pub fn negligible() -> Series<'p> {
        Series { valuation: FARTHEST, coefficients: Vec::new() }
    }

    /// A polynomial, to `length` coefficients.
    pub fn exact(valuation: i64, mut coefficients: Vec<Ball<'p>>, length: usize) -> Series<'p> {
        if coefficients.iter().all(|it| it.is_finite() && it.may_be_zero()) {
            return Series::negligible();
        }
        coefficients.resize(length, coefficients[0].like(0.0));
        Series::new(valuation, coefficients)
    }

    /// The first power that is unknown.
    fn end(&self) -> i64 {
        self.valuation + self.coefficients.len() as i64
    }

    pub fn at(&self, power: i64) -> Option<&Ball<'p>> {
        self.coefficients.get(usize::try_from(power - self.valuation).ok()?)
    }

    pub fn is_negative(&self) -> bool {
        self.coefficients.first().is_some_and(Ball::is_negative)
    }

    pub fn negated(&self) -> Series<'p> {
        Series { coefficients: self.coefficients.iter().map(|it| -it).collect(), ..*self }
    }

    pub fn plus(&self, other: &Series<'p>) -> Series<'p> {
        let (start, end) = (self.valuation.min(other.valuation), self.end().min(other.end()));
        let lower = if self.valuation < other.valuation { self } else { other };
        let sums = (start..end).map(|power| match (self.at(power), other.at(power)) {
            (Some(a), Some(b)) => a + b,
            _ => lower.coefficients[(power - start) as usize].clone(),
        });
        Series::new(start, sums.collect())
    }

    pub fn times(&self, other: &Series<'p>) -> Series<'p> {
        let (a, b) = (&self.coefficients, &other.coefficients);
        let products = (0..a.len().min(b.len())).map(|n| convolved(a, b, 0, n, |_| None));
        Series::new(self.valuation + other.valuation, products.collect())
    }

    pub fn over(&self, other: &Series<'p>) -> Option<Series<'p>> {
        let (a, b) = (&self.coefficients, &other.coefficients);
        let inverse = &b.first()?.like(1.0) / &b[0];
        let mut quotient: Vec<Ball> = Vec::new();
        for (n, own) in a.iter().enumerate().take(b.len()) {
            quotient.push(&(own - &convolved(b, &quotient, 1, n, |_| None)) * &inverse);
        }
        Some(Series::new(self.valuation - other.valuation, quotient))
    }

    /// By J. C. P. Miller's recurrence. Unless the series begins with a constant, the exponent must be a
    /// fraction, and leave a whole power of `s`.
    pub fn power(&self, exponent: &Ball<'p>, fraction: Option<Ratio>) -> Option<Series<'p>> {
        let a = &self.coefficients;
        let valuation = match self.valuation {
            0 => 0,
            own => Some(fraction? * Ratio::whole(own)).filter(|it| it.is_whole())?.numerator,
        };
        let mut result = vec![Ball::apply(Opcode::PowF, &[a.first()?.clone(), exponent.clone()])?];
        for n in 1..a.len() {
            let weight =
                |k: usize| Some(&(exponent * &a[0].like(k as f64)) - &a[0].like((n - k) as f64));
            let sum = convolved(a, &result, 1, n, weight);
            result.push(&sum / &(&a[0] * &a[0].like(n as f64)));
        }
        result[0].is_finite().then(|| Series::new(valuation, result))
    }

    /// The coefficients from s^0 on, and no more than `length`, unless there is a pole.
    pub fn taylor(&self, zero: &Ball<'p>, length: usize) -> Option<Vec<Ball<'p>>> {
        let powers = 0..self.end().min(length as i64);
        let coefficients = powers.map(|power| self.at(power).unwrap_or(zero).clone());
        (self.valuation >= 0 && self.end() > 0).then(|| coefficients.collect())
    }

    pub fn derivative(&self) -> Series<'p> {
        let powers = (self.valuation..).zip(&self.coefficients);
        Series::new(self.valuation - 1, powers.map(|(k, it)| it * &it.like(k as f64)).collect())
    }

    /// The series with this derivative that is `start` at zero.
    pub fn integral(&self, start: Ball<'p>, length: usize) -> Option<Series<'p>> {
        let slopes = self.taylor(&start.like(0.0), length - 1)?;
        let rest = (1..).zip(&slopes).map(|(k, it)| it / &it.like(f64::from(k)));
        start.is_finite().then(|| Series::new(0, std::iter::once(start).chain(rest).collect()))
    }
}

/// The sum of `weight(k) a[k] b[n - k]` for k from `first` to n. No weight is a weight of 1.
fn convolved<'p>(
    a: &[Ball<'p>],
    b: &[Ball<'p>],
    first: usize,
    n: usize,
    weight: impl Fn(usize) -> Option<Ball<'p>>,
) -> Ball<'p> {
    let nonzero = (first..=n).filter(|&k| !a[k].is_zero() && !b[n - k].is_zero());
    nonzero.fold(a[0].like(0.0), |sum, k| {
        let product = &a[k] * &b[n - k];
        &sum + &weight(k).map_or_else(|| product.clone(), |weight| &product * &weight)
    })
}

/// The coefficients of a' s, from those of a.
fn slopes<'p>(a: &[Ball<'p>]) -> Vec<Ball<'p>> {
    a.iter().zip(0..).map(|(it, k)| it * &it.like(f64::from(k))).collect()
}

/// From y' = a' y.
pub fn exp<'p>(a: &[Ball<'p>]) -> Option<Series<'p>> {
    let (slopes, mut y) = (slopes(a), vec![Ball::apply(Opcode::Exp, &a[..1])?]);
    for n in 1..a.len() {
        y.push(&convolved(&slopes, &y, 1, n, |_| None) / &a[0].like(n as f64));
    }
    Some(Series::new(0, y))
}

/// From sin' = a' cos and cos' = -a' sin.
pub fn sin_cos<'p>(a: &[Ball<'p>]) -> Option<[Series<'p>; 2]> {
    let start = |opcode| Some(vec![Ball::apply(opcode, &a[..1])?]);
    let (slopes, mut sin, mut cos) = (slopes(a), start(Opcode::Sin)?, start(Opcode::Cos)?);
    for n in 1..a.len() {
        sin.push(&convolved(&slopes, &cos, 1, n, |_| None) / &a[0].like(n as f64));
        cos.push(&convolved(&slopes, &sin, 1, n, |_| None) / &a[0].like(-(n as f64)));
    }
    Some([sin, cos].map(|coefficients| Series::new(0, coefficients)))
}
