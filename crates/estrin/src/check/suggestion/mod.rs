//! A better formula. `estrin-mend` proposes, and each proposal is compiled from its text and is
//! measured as the original was, against the original's true value.

mod head;
mod trial;

use std::fmt;
use std::time::Duration;

use estrin_formula::{DTypeExt, Kind};
use estrin_mend::{Input, Problem};
use fastrand::Rng;

use self::head::Head;
use self::trial::Trials;
use super::axis::{Axis, number};
use super::columns::Columns;
use super::findings::Sample;
use super::report::Errors;
use super::sampling::{anywhere, by_value};
use super::{Search, USUAL_BOUND};
use crate::timing::best_seconds;
use crate::{Kernel, Program};

/// No search aims at less than this many ULPs, which the functions themselves may be off by.
const LOWEST_AIM: f64 = 2.0;

/// The search begins with so many of the bad inputs that the check found.
const KNOWN_BAD_INPUTS: usize = 48;

const TIMED_ROWS: usize = 2048;
const PATIENCE: Duration = Duration::from_millis(5);

/// A formula that measured better than the one that was checked, on the ranges that were given.
pub struct Suggestion {
    formula: String,
    pub(super) errors: Errors,
    /// For one element: of the original, and of this.
    nanoseconds: [f64; 2],
}

impl Suggestion {
    /// One line, with the same arguments in the same order. It has a head if it needs one for that.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    /// Its worst error in ULPs, against the true value of the formula that was checked.
    pub fn ulps(&self) -> f64 {
        self.errors.ulps
    }

    /// As [`Report::median_ulps`](super::Report::median_ulps).
    pub fn median_ulps(&self) -> f64 {
        self.errors.summary().median
    }

    /// As [`Report::bad_share`](super::Report::bad_share).
    pub fn bad_share(&self) -> f64 {
        self.errors.summary().bad_share
    }

    /// The time that its kernel takes for an element, on one thread and in the cache.
    pub fn nanoseconds(&self) -> f64 {
        self.nanoseconds[1]
    }

    /// The same of the formula that was checked, on the same inputs.
    pub fn original_nanoseconds(&self) -> f64 {
        self.nanoseconds[0]
    }
}

impl fmt::Debug for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut suggestion = f.debug_struct("Suggestion");
        suggestion
            .field("formula", &self.formula)
            .field("ulps", &self.ulps())
            .finish_non_exhaustive()
    }
}

/// Why a report has no suggestion.
#[derive(Clone, Copy)]
pub(super) enum Lack {
    /// The function is good, no argument varies, or none was asked for.
    Unwanted,
    Unsearchable,
    NotFound,
}

impl Search<'_> {
    /// `original` is what this search found.
    pub(super) fn suggest(&self, program: &Program, original: &Errors) -> Result<Suggestion, Lack> {
        if self.request.no_suggestion
            || original.ulps <= self.bound
            || !self.axes.iter().any(Axis::varies)
        {
            return Err(Lack::Unwanted);
        }
        let (dtypes, dtype) = (self.kernel.inputs(), self.kernel.outputs()[0]);
        let is_real = dtype.kind() == Kind::Float && self.axes.len() == dtypes.len();
        if !is_real || self.kernel.outputs().iter().any(|&other| other != dtype) {
            return Err(Lack::Unsearchable);
        }
        let head = Head::new(program, &self.function.name, &self.axes);
        let aim = self.bound.clamp(LOWEST_AIM, USUAL_BOUND);
        let bad_inputs = &self.inputs_past(self.bound, original, KNOWN_BAD_INPUTS);
        let problem =
            Problem { function: self.function, names: &head.names, dtypes, dtype, aim, bad_inputs };
        let trials = Trials::new(self, &head, original, aim);
        estrin_mend::mend(&problem, &trials).ok_or(Lack::Unsearchable)?;
        let (formula, kernel, errors) = trials.best().ok_or(Lack::NotFound)?;
        Ok(Suggestion { formula, errors, nanoseconds: self.time([self.kernel, &kernel]) })
    }

    /// The worst input if it is past `bound`, and some others that are.
    fn inputs_past(&self, bound: f64, errors: &Errors, count: usize) -> Vec<Input> {
        let samples = [&errors.worst].into_iter().chain(&errors.findings.points);
        let past: Vec<&Sample> = samples.filter(|sample| sample.verdict.ulps > bound).collect();
        let input = |sample: &&Sample| {
            self.axes
                .iter()
                .zip(&sample.arguments)
                .map(|(axis, &it)| number(axis.dtype, it))
                .collect()
        };
        past.iter().step_by(past.len().div_ceil(count).max(1)).map(input).collect()
    }

    /// In nanoseconds for an element. They take turns, so that other work on the machine slows both.
    fn time(&self, kernels: [&Kernel; 2]) -> [f64; 2] {
        let mut inputs = Columns::new(self.kernel.inputs(), TIMED_ROWS);
        let mut outputs = Columns::new(self.kernel.outputs(), TIMED_ROWS);
        let rng = &mut Rng::with_seed(0);
        for (place, axis) in self.axes.iter().enumerate() {
            let pick = if axis.has_length() { by_value } else { anywhere };
            inputs.fill(place, TIMED_ROWS, |_| axis.value(pick(axis, rng)).bits);
        }
        let (inputs, mut outputs) = (inputs.arrays(), outputs.arrays_mut());
        let mut best = [f64::INFINITY; 2];
        for turn in [0, 1, 0, 1, 0, 1] {
            let seconds =
                best_seconds(PATIENCE, || kernels[turn].map(&inputs, &mut outputs, TIMED_ROWS));
            best[turn] = best[turn].min(seconds * 1e9 / TIMED_ROWS as f64);
        }
        best
    }
}
