//! A first, unbiased look at the errors: how large they usually are, and at which sizes they lie.
//!
//! "Usually" has two meanings. Half of the floats from 0 to 1 lie below 1e-154, and next to none of
//! that range's length does. So there are two sets of samples, and a summary of each.

use super::Search;
use super::axis::{Axis, number};
use super::findings::{Findings, Keep, Sample, median};
use super::sampling::{Draw, by_rank, by_value};

const TASKS: usize = 4;

/// So few inputs are all tried.
const FEW: u128 = 1 << 13;

/// A number is near zero if the far end of its range is this many times as large.
const NEAR_ZERO: f64 = 64.0;

/// A plot reaches this many times nearer to zero than the smallest bad input.
const MARGIN: f64 = 4096.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub median: f64,
    /// Of the inputs, from 0 to 1.
    pub bad_share: f64,
}

impl Summary {
    fn of(findings: &Findings) -> Option<Summary> {
        let mut errors: Vec<f64> = findings.points.iter().map(|it| it.verdict.ulps).collect();
        let bad = errors.iter().filter(|&&error| error > findings.bound).count();
        Some(Summary { bad_share: bad as f64 / errors.len() as f64, median: median(&mut errors)? })
    }
}

pub(super) struct Survey {
    /// Over the length of the ranges, if each float has a finite one.
    pub by_value: Option<Summary>,
    /// Over the values that the types have there.
    pub by_rank: Option<Summary>,
    /// Whether it tried every input.
    pub is_whole: bool,
    found: Findings,
}

impl Survey {
    pub fn points(&self) -> &[Sample] {
        &self.found.points
    }

    /// What it found, binned on the scales that the search has now.
    pub fn findings(&self, search: &Search, keep: Keep) -> Findings {
        let Findings { tried, undecided, is_exhaustive, bound, .. } = self.found;
        let mut findings = Findings::new(&search.axes, bound, keep);
        self.points().iter().for_each(|point| findings.record(&search.axes, point.clone()));
        Findings { tried, undecided, is_exhaustive, ..findings }
    }
}

impl Search<'_> {
    pub(super) fn survey(&self) -> Survey {
        let is_whole = self.input_count() <= FEW;
        let mut found = match is_whole {
            true => self.try_every_input(self.input_count() as u64, None, Keep::All),
            false => {
                self.try_random(Draw::ByRank, TASKS, Keep::All, |axis, _, rng| by_rank(axis, rng))
            }
        };
        let by_rank = Summary::of(&found);
        let floats =
            || self.axes.iter().filter(|axis| axis.varies() && axis.value(0).ty.is_float());
        let has_length = floats().next().is_some() && floats().all(Axis::has_length);
        let by_value = (has_length && !is_whole).then(|| {
            let more = self
                .try_random(Draw::ByValue, TASKS, Keep::All, |axis, _, rng| by_value(axis, rng));
            let summary = Summary::of(&more);
            found.merge(more);
            summary
        });
        Survey { by_value: by_value.flatten(), by_rank, is_whole, found }
    }

    /// Gives each axis the scale that best shows where the bad inputs are.
    pub(super) fn focus(&mut self, survey: &Survey) {
        for (place, axis) in self.axes.iter_mut().enumerate() {
            let size = |point: &Sample| number(axis.dtype, point.arguments[place]).abs();
            let sized = survey.points().iter().map(|point| (size(point), point.verdict.ulps));
            let sized: Vec<_> = sized.filter(|it| it.0 > 0.0 && it.0.is_finite()).collect();
            let bad = sized.iter().filter(|it| it.1 > self.bound);
            let Some(smallest) = bad.map(|it| it.0).reduce(f64::min) else { continue };
            if !axis.scale.is_linear() || is_worse_near_zero(axis, &sized, self.bound) {
                let least = axis.number(axis.rank_of(0.0) + 1) / 2.0;
                axis.scale =
                    axis.scale.compressed((smallest.min(1.0) / MARGIN).max(least).max(5e-324));
            }
        }
    }
}

/// Whether the larger errors crowd near zero, where a linear scale would hide them. Each point is an
/// argument's size and an error.
fn is_worse_near_zero(axis: &Axis, points: &[(f64, f64)], bound: f64) -> bool {
    let [low, high] = axis.finite_ranks().map(|rank| axis.number(rank).abs());
    let (near, far): (Vec<_>, Vec<_>) =
        points.iter().partition(|it| it.0 < low.max(high) / NEAR_ZERO);
    let high_error = |points: Vec<&(f64, f64)>| {
        let mut errors: Vec<f64> = points.iter().map(|it| it.1).collect();
        errors.sort_by(f64::total_cmp);
        errors.get(errors.len() * 99 / 100).copied()
    };
    high_error(near).is_some_and(|near| near > bound && Some(near / 4.0) > high_error(far))
}
