//! The errors that a search has met.

use estrin_eval::Verdict;
use estrin_ir::Scalar;

use super::axis::Axis;

/// How many bins a profile has.
pub(super) const BINS: usize = 360;

/// Of the axes that vary, those past this many are not profiled.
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

/// The errors along one axis, whatever the other arguments are.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    /// Of the axis.
    pub place: usize,
    pub bins: [Bin; BINS],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bin {
    pub worst: Option<f64>,
    /// The ranks of the first and the last bad input.
    pub bad: Option<[u64; 2]>,
}

impl Bin {
    fn merge(&mut self, other: Bin) {
        if other.worst > self.worst {
            self.worst = other.worst;
        }
        if let Some([low, high]) = other.bad {
            self.bad =
                Some(self.bad.map_or([low, high], |own| [own[0].min(low), own[1].max(high)]));
        }
    }
}

/// Which samples outlive their task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keep {
    Worst,
    All,
    /// The worst, and all whose errors are larger than this.
    Past(f64),
}

#[derive(Clone, Debug)]
pub(super) struct Findings {
    pub bound: f64,
    pub keep: Keep,
    pub worst: Option<Sample>,
    pub points: Vec<Sample>,
    pub profiles: Vec<Profile>,
    pub tried: u64,
    pub undecided: u64,
    pub is_exhaustive: bool,
    pub is_screened: bool,
}

impl Findings {
    pub fn new(axes: &[Axis], bound: f64, keep: Keep) -> Findings {
        let places = (0..axes.len()).filter(|&place| axes[place].varies()).take(MOST_PROFILES);
        let profiles = places.map(|place| Profile { place, bins: [Bin::default(); BINS] });
        Findings {
            bound,
            keep,
            worst: None,
            points: Vec::new(),
            profiles: profiles.collect(),
            tried: 0,
            undecided: 0,
            is_exhaustive: false,
            is_screened: false,
        }
    }

    pub fn record(&mut self, axes: &[Axis], sample: Sample) {
        let ulps = sample.verdict.ulps;
        for Profile { place, bins } in &mut self.profiles {
            let (axis, value) = (&axes[*place], sample.arguments[*place]);
            if let Some(bin) = axis.bin(value, BINS) {
                let bad = (ulps > self.bound).then(|| [axis.rank(value); 2]);
                bins[bin].merge(Bin { worst: Some(ulps), bad });
            }
        }
        if self.keep == Keep::All || matches!(self.keep, Keep::Past(bound) if ulps > bound) {
            self.points.push(sample.clone());
        }
        self.offer(sample);
    }

    /// An error at `arguments` that is no larger than this would raise no worst error.
    pub fn floor(&self, axes: &[Axis], arguments: &[Scalar]) -> f64 {
        let floors = self.profiles.iter().filter_map(|Profile { place, bins }| {
            let bin = axes[*place].bin(arguments[*place], BINS)?;
            Some(bins[bin].worst.unwrap_or(-1.0))
        });
        floors.fold(self.worst.as_ref().map_or(-1.0, |worst| worst.verdict.ulps), f64::min)
    }

    fn offer(&mut self, sample: Sample) {
        if self.worst.as_ref().is_none_or(|worst| sample.is_worse_than(worst)) {
            self.worst = Some(sample);
        }
    }

    /// Only the order of the points depends on the order of merging.
    pub fn merge(&mut self, other: Findings) {
        for (own, others) in self.profiles.iter_mut().zip(&other.profiles) {
            own.bins.iter_mut().zip(others.bins).for_each(|(own, other)| own.merge(other));
        }
        self.tried += other.tried;
        self.undecided += other.undecided;
        self.points.extend(other.points);
        other.worst.into_iter().for_each(|sample| self.offer(sample));
    }
}

/// The middle error of some, which are left in any order.
pub(super) fn median(errors: &mut [f64]) -> Option<f64> {
    let middle = errors.len().checked_sub(1)? / 2;
    Some(*errors.select_nth_unstable_by(middle, f64::total_cmp).1)
}
