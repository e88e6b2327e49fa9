//! The worst error in a batch. A quick estimate screens out the results that cannot be the worst,
//! and the oracle judges the rest.

use estrin_eval::Oracle;
use estrin_ir::{Scalar, Type};
use estrin_testing::functions::{error, rounded, spacing};

use super::inputs::Point;
use super::variants::Subject;

/// The most that an estimate in f64 is off, in ULPs of f32.
pub const SCREEN_ERROR: f64 = 1e-4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Worst {
    pub ulps: f64,
    pub at: Point,
}

impl Worst {
    pub fn raise(&mut self, other: Worst) {
        if other.ulps > self.ulps {
            *self = other;
        }
    }
}

pub struct Batch {
    pub points: Vec<Point>,
    /// What each variant gave for each point.
    pub results: Vec<Vec<f64>>,
    /// The true values: correctly rounded for f64, and within 1 ULP of f64 for f32. Without them,
    /// the oracle judges every result.
    pub estimates: Option<Vec<f64>>,
}

pub struct Judge<'s> {
    subject: &'s Subject,
    oracle: Oracle,
}

impl<'s> Judge<'s> {
    pub fn new(subject: &'s Subject) -> Self {
        Judge { subject, oracle: Oracle::new(&subject.function()).expect("the function is one op") }
    }

    /// Raises each variant's worst to the worst of its results in `batch`.
    pub fn judge(&mut self, batch: &Batch, worsts: &mut [Worst]) {
        let &Subject { spec, ty, .. } = self.subject;
        let scalar = |x: f64| Scalar::from_f64(ty, x).expect("the type is a float");
        let (mut suspects, mut candidates) = (Vec::new(), Vec::new());
        for (index, &at) in batch.points.iter().enumerate() {
            let x = &at[..spec.arity()];
            let most_error = batch.estimates.as_ref().map(|it| self.most_error(x, it[index]));
            let is_suspect = |&variant: &usize| {
                let got = batch.results[variant][index];
                most_error.as_ref().is_none_or(|most_error| most_error(got) > worsts[variant].ulps)
            };
            suspects.clear();
            suspects.extend((0..worsts.len()).filter(is_suspect));
            if suspects.is_empty() {
                continue;
            }
            candidates.clear();
            candidates.extend(suspects.iter().map(|&it| scalar(batch.results[it][index])));
            let verdicts = self.oracle.judge_each(&at.map(scalar)[..x.len()], &candidates);
            let verdicts = verdicts.unwrap_or_else(|| panic!("{}{x:?} is undecided", spec.name()));
            for ((&variant, &got), verdict) in suspects.iter().zip(&candidates).zip(verdicts) {
                worsts[variant].raise(Worst { ulps: error(spec, x, got, verdict), at });
            }
        }
    }

    /// For a result, a bound on its error, or 0 if it is the rounded `estimate`.
    fn most_error(&self, x: &[f64], estimate: f64) -> impl Fn(f64) -> f64 + use<'s> {
        let &Subject { spec, ty, .. } = self.subject;
        let nearest = rounded(ty, estimate);
        let scale = spec.error_scale.map_or(0.0, |scale| scale(x));
        // The true value may lie just below a power of two, where floats are twice as dense.
        let ulp = spacing(ty, estimate.abs().next_down().max(scale).max(0.0));
        let own_error = if ty == Type::F32 { SCREEN_ERROR } else { 0.5 };
        move |got| {
            if got.to_bits() == nearest.to_bits() || got.is_nan() && estimate.is_nan() {
                return 0.0;
            }
            let ulps = (got - estimate).abs() / ulp;
            let has_sign = got.signum() == estimate.signum() || scale > estimate.abs();
            let is_plausible = has_sign && spec.image.contains(&got) && !ulps.is_nan();
            if is_plausible { ulps + own_error } else { f64::INFINITY }
        }
    }
}
