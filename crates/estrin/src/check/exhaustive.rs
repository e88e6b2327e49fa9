//! A search through every input.

use std::sync::atomic::{AtomicU64, Ordering};

use super::columns::Columns;
use super::findings::{Findings, Keep};
use super::screen::screen;
use super::survey::Survey;
use super::{Bench, Search};
use crate::{DType, Error, Kernel};

/// Inputs that go to the kernel at once, few enough to stay in the cache.
const ROWS: usize = 1 << 13;
const MOST_TASKS: u64 = 1 << 11;

const MOST_SCREENED: u128 = 1 << 32;
/// The most inputs that the oracle is asked about one by one, if it must be.
const MOST_UNSCREENED: u128 = 1 << 28;
/// So few inputs take the oracle under a second.
const FEW: u128 = 1 << 17;

/// An estimate must exceed the worst error so far by this many ULPs, or this share, to be confirmed.
const SLACK: f64 = 1.0 / 2048.0;

/// The oracle's steps for one batch whose estimates are too high. What remains is left out.
const CONFIRMING_EFFORT: u64 = 1536;

impl Search<'_> {
    pub(super) fn exhaust(&self, survey: &Survey) -> Result<Findings, Error> {
        if survey.is_whole {
            return Ok(self.sample(survey));
        }
        let count = self.input_count();
        let screen = if count > FEW { screen(self)? } else { None };
        let limit = if screen.is_some() { MOST_SCREENED } else { MOST_UNSCREENED };
        if count > limit {
            let inputs = format!(
                "2^{:.0}",
                self.axes.iter().map(|it| (it.count() as f64).log2()).sum::<f64>()
            );
            let message = format!(
                "about {inputs} inputs are too many to try: the limit is 2^{}",
                limit.ilog2()
            );
            return Err(Error::option(message)
                .with_help("narrow the ranges, or check a function of one f32 with `--type f32`"));
        }
        let mut findings = self.try_every_input(count as u64, screen.as_ref(), Keep::Worst);
        findings.is_screened = screen.is_some();
        if screen.is_some() {
            // Where f64 loses every digit too, only the oracle can see it.
            findings.merge(Findings { tried: 0, ..self.sample(survey) });
        } else {
            findings.points = self.chart().points;
        }
        Ok(findings)
    }

    pub(super) fn try_every_input(
        &self,
        count: u64,
        screen: Option<&Kernel>,
        keep: Keep,
    ) -> Findings {
        let task_length = count.div_ceil(MOST_TASKS).next_multiple_of(ROWS as u64);
        let done = AtomicU64::new(0);
        let mut findings = self.share(
            count.div_ceil(task_length) as usize,
            ROWS,
            keep,
            |task, bench, findings| {
                let start = task as u64 * task_length;
                let end = count.min(start + task_length);
                let mut estimates = Columns::new(&[DType::F32], ROWS);
                for first in (start..end).step_by(ROWS) {
                    let rows = (end - first).min(ROWS as u64) as usize;
                    self.count_from(first, rows, &mut bench.inputs);
                    self.run(bench, rows);
                    let Some(screen) = screen else {
                        (0..rows).for_each(|row| self.judge(bench, row, findings));
                        continue;
                    };
                    let operands = [bench.inputs.arrays(), bench.outputs.arrays()].concat();
                    screen.map(&operands, &mut estimates.arrays_mut(), rows);
                    self.confirm(&estimates.arrays()[0].as_chunks().0[..rows], bench, findings);
                }
                findings.tried = end - start;
                let done = done.fetch_add(end - start, Ordering::Relaxed) + (end - start);
                let progress = self.request.progress.filter(|_| self.request.exhaustive);
                progress.inspect(|progress| progress(done, count));
            },
        );
        findings.is_exhaustive = true;
        findings
    }

    /// Fills rows with consecutive inputs, where the last axis changes fastest.
    fn count_from(&self, first: u64, rows: usize, inputs: &mut Columns) {
        let mut stride = 1;
        for (place, axis) in self.axes.iter().enumerate().rev() {
            let (flips, low, count) = (axis.flips(), axis.low, axis.count() as u64);
            let (start, mask) = (low.wrapping_add(first), flips.mask(low.wrapping_add(first)));
            if self.axes.len() == 1 && mask == flips.mask(start + (rows - 1) as u64) {
                // The usual case, in a form that is vectorized.
                inputs.fill(place, rows, |row| (start + row as u64) ^ mask);
            } else {
                inputs.fill(place, rows, |row| {
                    flips.bits(low + (first + row as u64) / stride % count)
                });
            }
            stride *= count;
        }
    }

    /// Has the oracle judge the rows whose estimated errors would count, the largest first.
    fn confirm(&self, estimates: &[[u8; 4]], bench: &mut Bench, findings: &mut Findings) {
        let estimate = |row: usize| f64::from(f32::from_ne_bytes(estimates[row]));
        let counts = |estimate: f64, floor: f64| estimate > floor + SLACK * floor.max(1.0);
        let floor_at = |row, bench: &Bench, findings: &Findings| {
            findings.floor(&self.axes, &bench.inputs.row(row))
        };
        // Floats that are not negative order as their bits do, which is quicker to find.
        let largest = estimates.iter().map(|&bytes| i32::from_ne_bytes(bytes)).max().unwrap_or(0);
        let ends = [0, estimates.len() - 1].map(|row| floor_at(row, bench, findings));
        if !counts(f32::from_bits(largest as u32).into(), ends[0].min(ends[1])) {
            return;
        }
        let top = estimates.iter().position(|&bytes| bytes == largest.to_ne_bytes()).unwrap_or(0);
        self.judge(bench, top, findings);

        // Any are left only if that estimate was too high.
        let floor = floor_at(top, bench, findings);
        if !counts(estimate(top), floor) {
            return;
        }
        // Where a function is flat, as exp is near 0, equal estimates are too high alike.
        let is_alike = |row| estimate(row) == estimate(top) && estimate(top).is_finite();
        let is_open = |&row: &usize| row != top && !is_alike(row) && counts(estimate(row), floor);
        let mut rest: Vec<usize> = (0..estimates.len()).filter(is_open).collect();
        rest.sort_by(|&a, &b| estimate(b).total_cmp(&estimate(a)));
        let limit = bench.oracle.effort() + CONFIRMING_EFFORT;
        for (judged, &row) in rest.iter().enumerate() {
            if !counts(estimate(row), floor_at(top, bench, findings)) {
                break;
            } else if bench.oracle.effort() > limit {
                findings.undecided += (rest.len() - judged) as u64;
                break;
            }
            self.judge(bench, row, findings);
        }
    }
}
