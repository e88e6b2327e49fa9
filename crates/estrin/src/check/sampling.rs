//! A search by random inputs, which then closes in on the worst of them, and on the ends of the bad
//! intervals.

use estrin_formula::DTypeExt;
use fastrand::Rng;

use super::Search;
use super::axis::Axis;
use super::findings::{Findings, Keep};
use super::intervals::bad_intervals;
use super::survey::Survey;
use crate::DType;

const ROWS: usize = 1024;
const CHART_TASKS: usize = 32;
const BROAD_TASKS: usize = 208;
/// A suggestion gets fewer, and others near its delicate inputs.
const BROAD_TASKS_OF_A_TRIAL: usize = 40;
const MOST_DELICATE: usize = 24;
const CLOSING_ROUNDS: u64 = 8;
const CLOSING_TASKS: usize = 4;

/// The oracle's steps in one task, so that a large or ill-conditioned function gets fewer samples
/// rather than more time.
const EFFORT: u64 = 48 * ROWS as u64;

/// A task may take this many times as long for the sake of a survey, or to get to so many rows.
const OVERTIME: u64 = 4;
const FEWEST_ROWS: usize = 64;

/// The measurement of a suggestion.
pub(super) struct Trial {
    /// From 1. Each trial has samples of its own.
    pub number: u64,
    /// The ranks of inputs near which it is likeliest to fail, such as its joins.
    pub delicate: Vec<Vec<u64>>,
    /// Samples with larger errors are kept.
    pub keeps_past: f64,
}

/// A set of samples. Each has its own random numbers.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    ByValue,
    ByRank,
    Chart,
    Broad,
    NearWorst(u64),
    NearEdges(u64),
    NearDelicate(u64),
}

impl Draw {
    fn seed(self) -> u64 {
        match self {
            Draw::ByValue => 0,
            Draw::ByRank => 1,
            Draw::Chart => 2,
            Draw::Broad => 3,
            Draw::NearWorst(round) => 4 + 3 * round,
            Draw::NearEdges(round) => 5 + 3 * round,
            Draw::NearDelicate(index) => 6 + 3 * index,
        }
    }
}

impl Search<'_> {
    pub(super) fn sample(&self, survey: &Survey) -> Findings {
        if survey.is_whole {
            return survey.findings(self, Keep::All);
        }
        let mut findings = self.chart();
        let (tasks, keep) = match &self.trial {
            Some(trial) => (BROAD_TASKS_OF_A_TRIAL, Keep::Past(trial.keeps_past)),
            None => (BROAD_TASKS, Keep::Worst),
        };
        findings.merge(survey.findings(self, keep));
        findings
            .merge(self.try_random(Draw::Broad, tasks, keep, |axis, _, rng| anywhere(axis, rng)));
        let delicate = self.trial.iter().flat_map(|trial| &trial.delicate).take(MOST_DELICATE);
        for (index, centre) in (0..).zip(delicate) {
            let pick = |axis: &Axis, place: usize, rng: &mut Rng| near(axis, centre[place], rng);
            findings.merge(self.try_random(Draw::NearDelicate(index), 1, keep, pick));
        }
        self.close_in(&mut findings, keep);
        findings
    }

    /// Samples that are spread evenly over the plot, and are all kept.
    pub(super) fn chart(&self) -> Findings {
        self.try_random(Draw::Chart, CHART_TASKS, Keep::All, |axis, _, rng| on_plot(axis, rng))
    }

    fn close_in(&self, findings: &mut Findings, keep: Keep) {
        for round in 0..CLOSING_ROUNDS {
            let Some(centre) = findings.worst.clone() else { break };
            let near_worst = |axis: &Axis, place: usize, rng: &mut Rng| {
                near(axis, axis.rank(centre.arguments[place]), rng)
            };
            findings.merge(self.try_random(
                Draw::NearWorst(round),
                CLOSING_TASKS,
                keep,
                near_worst,
            ));

            let mut edges = vec![Vec::new(); self.axes.len()];
            for profile in &findings.profiles {
                let intervals = bad_intervals(&self.axes[profile.place], profile);
                edges[profile.place].extend(intervals.iter().flat_map(|it| it.ranks));
            }
            let near_edges =
                |axis: &Axis, place: usize, rng: &mut Rng| match rng.choice(&edges[place]) {
                    Some(&edge) => near(axis, edge, rng),
                    None => anywhere(axis, rng),
                };
            findings.merge(self.try_random(Draw::NearEdges(round), 1, keep, near_edges));
        }
    }

    /// `pick` gives a rank on the axis at a place.
    pub(super) fn try_random(
        &self,
        draw: Draw,
        tasks: usize,
        keep: Keep,
        pick: impl Fn(&Axis, usize, &mut Rng) -> u64 + Sync,
    ) -> Findings {
        self.share(tasks, ROWS, keep, |task, bench, findings| {
            let trial = self.trial.as_ref().map_or(0, |trial| trial.number);
            let mut rng = Rng::with_seed(trial << 32 | draw.seed() << 16 | task as u64);
            for (place, axis) in self.axes.iter().enumerate() {
                bench.inputs.fill(place, ROWS, |_| axis.value(pick(axis, place, &mut rng)).bits);
            }
            self.run(bench, ROWS);
            let (start, is_survey) =
                (bench.oracle.effort(), matches!(draw, Draw::ByValue | Draw::ByRank));
            for row in 0..ROWS {
                self.judge(bench, row, findings);
                findings.tried += 1;
                let limit = if is_survey || row < FEWEST_ROWS { OVERTIME * EFFORT } else { EFFORT };
                if bench.oracle.effort() - start > limit {
                    break;
                }
            }
        })
    }
}

/// Any value alike, any point of the plot alike, an everyday value, or a landmark.
pub(super) fn anywhere(axis: &Axis, rng: &mut Rng) -> u64 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let number = match rng.u8(..64) {
        0..12 => return by_rank(axis, rng),
        12..32 => return on_plot(axis, rng),
        32..40 => return by_value(axis, rng),
        40..52 => sign * 10.0 * rng.f64(),
        52..62 => sign * (40.0 * rng.f64() - 30.0).exp2(),
        62 => sign * [0.0, 0.5, 1.0, 2.0, f64::INFINITY][rng.usize(..5)],
        _ => return axis.finite_ranks()[rng.usize(..2)],
    };
    let in_range = |rank: &u64| (axis.low..=axis.high).contains(rank);
    Some(axis.rank_of(number)).filter(in_range).unwrap_or_else(|| on_plot(axis, rng))
}

/// Each value of the type alike.
pub(super) fn by_rank(axis: &Axis, rng: &mut Rng) -> u64 {
    rng.u64(axis.low..=axis.high)
}

/// Each stretch of the same length alike.
pub(super) fn by_value(axis: &Axis, rng: &mut Rng) -> u64 {
    if !axis.dtype.ir().is_float() {
        return by_rank(axis, rng);
    }
    let ([low, high], share) = (axis.finite_ranks().map(|rank| axis.number(rank)), rng.f64());
    blurred(axis, low * (1.0 - share) + high * share, rng)
}

fn on_plot(axis: &Axis, rng: &mut Rng) -> u64 {
    blurred(axis, axis.scale.number(rng.f64()), rng)
}

/// A random f64 has 53 bits however near to zero it lies, and so is rounder than most floats there.
/// Sums of such numbers would often be exact.
fn blurred(axis: &Axis, number: f64, rng: &mut Rng) -> u64 {
    let noise =
        if axis.dtype == DType::F64 && axis.count() > 1 << 32 { rng.u64(..1 << 16) } else { 0 };
    axis.clamp(axis.rank_of(number) ^ noise)
}

/// At any distance from `centre`, with every order of magnitude alike.
fn near(axis: &Axis, centre: u64, rng: &mut Rng) -> u64 {
    let distance = rng.u64(..=axis.high - axis.low) >> rng.u32(..=axis.count().ilog2().min(63));
    axis.clamp(if rng.bool() {
        centre.saturating_add(distance)
    } else {
        centre.saturating_sub(distance)
    })
}
