//! Where along an axis the bad inputs lie.
//!
//! Rounding errors are noise: beside a bad input there is nearly always a lucky one. So a *bad*
//! interval is one that holds bad inputs, and a *good* one holds none of those that were tried.

use super::Range;
use super::axis::Axis;
use super::findings::{BINS, Profile};
use super::scale::round_up;

/// A stretch of fewer good bins than this does not part two bad intervals.
const NARROWEST_GAP: usize = 4;
const MOST_BAD_INTERVALS: usize = 6;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    /// Of the axis.
    pub place: usize,
    pub ranks: [u64; 2],
}

impl Interval {
    /// Widened by a twentieth at most, to ends of few digits.
    pub fn rounded(self, axis: &Axis) -> Interval {
        let [low, high] = self.ranks.map(|rank| axis.number(rank));
        if !axis.value(0).ty.is_float() {
            return self;
        }
        let up = |end: f64| {
            let mut candidates = (3..16).map(|digits| round_up(end, digits));
            candidates.find(|it| it.is_finite() && it - end <= (high - low) / 20.0).unwrap_or(end)
        };
        let [first, last] = [-up(-low), up(high)].map(|end| axis.clamp(axis.rank_of(end)));
        Interval { ranks: [first.min(self.ranks[0]), last.max(self.ranks[1])], ..self }
    }

    pub fn holds(self, rank: u64) -> bool {
        (self.ranks[0]..=self.ranks[1]).contains(&rank)
    }

    pub fn is_whole(self, axes: &[Axis]) -> bool {
        let [low, high] = axes[self.place].finite_ranks();
        self.holds(low) && self.holds(high)
    }

    pub fn range(self, axes: &[Axis]) -> Range {
        let axis = &axes[self.place];
        let [low, high] = self.ranks.map(|rank| axis.number(rank));
        Range { name: axis.name.clone(), low, high }
    }
}

/// An interval, and its worst error if it is bad.
pub(super) type Stretch = (Interval, Option<f64>);

/// In order. Their ends are bad inputs, or the ends of the range.
pub(super) fn bad_intervals(axis: &Axis, profile: &Profile) -> Vec<Interval> {
    let Profile { place, bins } = profile;
    let tried: Vec<_> = bins.iter().filter(|bin| bin.worst.is_some()).collect();
    let bad: Vec<_> =
        (0..tried.len()).filter_map(|index| Some((index, tried[index].bad?))).collect();
    // The widest gaps part the intervals. Where there are few inputs, each has a bin to itself.
    let narrowest = if tried.len() > BINS / 4 { NARROWEST_GAP } else { 1 };
    let mut gaps: Vec<usize> = bad.windows(2).map(|pair| pair[1].0 - pair[0].0 - 1).collect();
    gaps.sort_unstable_by(|a, b| b.cmp(a));
    let narrowest =
        gaps.get(MOST_BAD_INTERVALS - 1).map_or(narrowest, |gap| narrowest.max(gap + 1));

    let [low, high] = axis.finite_ranks();
    let interval = |run: &[(usize, [u64; 2])]| {
        let ((first, [start, _]), (last, [_, end])) = (run[0], run[run.len() - 1]);
        let start = if first == 0 && last > first { start.min(low) } else { start };
        let end = if last == tried.len() - 1 && last > first { end.max(high) } else { end };
        Interval { place: *place, ranks: [start, end] }
    };
    bad.chunk_by(|a, b| b.0 - a.0 - 1 < narrowest).map(interval).collect()
}

/// The whole axis in order, as good and bad intervals with round ends. A good one ends where its bad
/// neighbours begin.
pub(super) fn stretches(axis: &Axis, profile: &Profile) -> Vec<Stretch> {
    let (place, [mut start, end]) = (profile.place, axis.ordered_ranks());
    let mut stretches = Vec::new();
    for exact in bad_intervals(axis, profile) {
        let bins = profile.bins.iter().filter(|bin| bin.bad.is_some_and(|bad| exact.holds(bad[0])));
        let worst = bins.filter_map(|bin| bin.worst).reduce(f64::max);
        let bad = exact.rounded(axis);
        if start < bad.ranks[0] {
            stretches.push((
                Interval { place, ranks: [start, bad.ranks[0].min(exact.ranks[0] - 1)] },
                None,
            ));
        }
        stretches.push((bad, worst));
        start = bad.ranks[1].max(exact.ranks[1].saturating_add(1));
    }
    if stretches.last().is_none_or(|last| last.0.ranks[1] < end) {
        stretches.push((Interval { place, ranks: [start, end] }, None));
    }
    stretches
}
