//! The worst errors that a search has met.

use estrin_eval::Verdict;
use estrin_ir::Scalar;

use super::axis::{Axis, number};

/// How many bins a profile has.
pub(super) const BINS: usize = 360;

/// The axes past this many are not profiled.
const MOST_PROFILES: usize = 6;

#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub arguments: Vec<Scalar>,
    pub results: Vec<Scalar>,
    pub verdict: Verdict,
}

impl Sample {
    /// Of equal errors, the one at the smaller input wins, since it shows where the trouble begins.
    fn is_worse_than(&self, other: &Sample) -> bool {
        let sizes = |sample: &Sample| {
            let size =
                |x: &Scalar| x.to_f64().map_or(x.signed().unsigned_abs(), |x| x.abs().to_bits());
            sample.arguments.iter().map(|x| (size(x), x.bits)).collect::<Vec<_>>()
        };
        let order = self.verdict.ulps.total_cmp(&other.verdict.ulps);
        order.then_with(|| sizes(other).cmp(&sizes(self))).is_gt()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    pub worst: Option<Sample>,
    /// Along each of the first axes, the worst error in each bin.
    pub profiles: Vec<[Option<f32>; BINS]>,
    pub tried: u64,
    pub undecided: u64,
    pub is_exhaustive: bool,
    pub is_screened: bool,
}

impl Findings {
    pub fn new(axes: &[Axis]) -> Findings {
        let profiles = vec![[None; BINS]; axes.len().min(MOST_PROFILES)];
        Findings { profiles, ..Findings::default() }
    }

    pub fn record(&mut self, axes: &[Axis], sample: Sample) {
        for (profile, bin) in self.profiles.iter_mut().zip(bins(axes, &sample.arguments)) {
            if let Some(bin) = bin {
                raise(&mut profile[bin], Some(sample.verdict.ulps as f32));
            }
        }
        self.offer(sample);
    }

    /// An error at `arguments` that is no larger than this would change nothing.
    pub fn floor(&self, axes: &[Axis], arguments: &[Scalar]) -> f64 {
        let profiles = self.profiles.iter().zip(bins(axes, arguments));
        let floors =
            profiles.filter_map(|(profile, bin)| Some(profile[bin?].map_or(-1.0, f64::from)));
        floors.fold(self.worst.as_ref().map_or(-1.0, |worst| worst.verdict.ulps), f64::min)
    }

    fn offer(&mut self, sample: Sample) {
        if self.worst.as_ref().is_none_or(|worst| sample.is_worse_than(worst)) {
            self.worst = Some(sample);
        }
    }

    /// The outcome does not depend on the order of merging.
    pub fn merge(&mut self, other: Findings) {
        for (own, others) in self.profiles.iter_mut().flatten().zip(other.profiles.iter().flatten())
        {
            raise(own, *others);
        }
        self.tried += other.tried;
        self.undecided += other.undecided;
        other.worst.into_iter().for_each(|sample| self.offer(sample));
    }
}

fn raise(worst: &mut Option<f32>, error: Option<f32>) {
    if error > *worst {
        *worst = error;
    }
}

/// An infinity or a NaN has no bin.
fn bins(axes: &[Axis], arguments: &[Scalar]) -> impl Iterator<Item = Option<usize>> {
    axes.iter().zip(arguments).map(|(axis, &value)| {
        let number = Some(number(axis.dtype, value)).filter(|number| number.is_finite())?;
        Some(((axis.scale.position(number) * BINS as f64) as usize).min(BINS - 1))
    })
}
