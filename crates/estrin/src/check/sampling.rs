//! A search by random inputs, which then closes in on the worst of them.

use fastrand::Rng;

use super::Search;
use super::axis::Axis;
use super::findings::Findings;

const ROWS: usize = 1024;
const BROAD_TASKS: usize = 256;
const CLOSING_ROUNDS: usize = 8;
const CLOSING_TASKS: usize = 4;

/// The oracle's steps in one task, so that a large or ill-conditioned function gets fewer samples
/// rather than more time.
const EFFORT: u64 = 32 * ROWS as u64;

impl Search<'_> {
    pub(super) fn sample(&self) -> Findings {
        let count = self.input_count();
        if count <= ROWS as u128 {
            return self.try_every_input(count as u64, None);
        }
        let mut findings = self.try_random(0..BROAD_TASKS, |axis, _, rng| anywhere(axis, rng));
        for round in 0..CLOSING_ROUNDS {
            let Some(centre) = findings.worst.clone() else { break };
            let first = BROAD_TASKS + round * CLOSING_TASKS;
            findings.merge(self.try_random(first..first + CLOSING_TASKS, |axis, place, rng| {
                near(axis, axis.rank(centre.arguments[place]), rng)
            }));
        }
        findings
    }

    /// A task for each of `seeds`. `pick` gives a rank on the axis at a place.
    fn try_random(
        &self,
        seeds: std::ops::Range<usize>,
        pick: impl Fn(&Axis, usize, &mut Rng) -> u64 + Sync,
    ) -> Findings {
        self.share(seeds.len(), ROWS, |task, bench, findings| {
            let mut rng = Rng::with_seed((seeds.start + task) as u64);
            for (place, axis) in self.axes.iter().enumerate() {
                bench.inputs.fill(place, ROWS, |_| axis.value(pick(axis, place, &mut rng)).bits);
            }
            self.run(bench, ROWS);
            let limit = bench.oracle.effort() + EFFORT;
            for row in 0..ROWS {
                self.judge(bench, row, findings);
                findings.tried += 1;
                if bench.oracle.effort() > limit {
                    break;
                }
            }
        })
    }
}

/// Any value alike, any point of the plot alike, an everyday value, or a landmark.
fn anywhere(axis: &Axis, rng: &mut Rng) -> u64 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let number = match rng.u8(..64) {
        0..12 => return rng.u64(axis.low..=axis.high),
        12..40 => axis.scale.number(rng.f64()),
        40..52 => sign * 10.0 * rng.f64(),
        52..62 => sign * (40.0 * rng.f64() - 30.0).exp2(),
        62 => sign * [0.0, 0.5, 1.0, 2.0, f64::INFINITY][rng.usize(..5)],
        _ => return axis.finite_ranks()[rng.usize(..2)],
    };
    let in_range = |rank: &u64| (axis.low..=axis.high).contains(rank);
    let rank = Some(axis.rank_of(number)).filter(in_range);
    rank.unwrap_or_else(|| axis.clamp(axis.rank_of(axis.scale.number(rng.f64()))))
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
