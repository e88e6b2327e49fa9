//! What a check found.

use std::fmt;
use std::sync::Arc;

use estrin_eval::{Measurement, Oracle, Truth};
use estrin_formula::{DTypeExt, Kind};
use estrin_ir::Scalar;

use super::axis::{Axis, number};
use super::culprits::{self, Culprit};
use super::findings::{Findings, Sample};
use super::intervals::{Stretch, stretches};
use super::suggestion::{Lack, Suggestion};
use super::survey::{Summary, Survey};
use super::{Range, Search};
use crate::error::Source;
use crate::{DType, Error, Program};

/// What [`Program::check`](crate::Program::check) found. It displays as `estrin check` prints it.
pub struct Report {
    pub(super) source: Arc<Source>,
    pub(super) name: String,
    pub(super) axes: Vec<Axis>,
    pub(super) outputs: Vec<DType>,
    pub(super) errors: Errors,
    pub(super) stretches: Vec<Stretch>,
    culprits: Vec<Culprit>,
    pub(super) suggestion: Result<Suggestion, Lack>,
    warning: Option<String>,
}

/// All that was measured of one kernel.
pub(super) struct Errors {
    pub findings: Findings,
    pub worst: Sample,
    /// At the worst input.
    pub measured: Measurement,
    /// The worst error.
    pub ulps: f64,
    pub by_value: Option<Summary>,
    pub by_rank: Option<Summary>,
}

impl Errors {
    /// `None` if no input was judged.
    pub fn new(
        search: &Search,
        oracle: &mut Oracle,
        survey: &Survey,
        findings: Findings,
    ) -> Option<Errors> {
        let worst = findings.worst.clone()?;
        let place = worst.verdict.place;
        let measured = oracle.measure(&worst.arguments, &worst.results, place);
        let whole = |x: Scalar| match result_at(search.kernel.outputs(), place).0.kind() {
            Kind::Signed => i128::from(x.signed()),
            _ => i128::from(x.bits),
        };
        let ulps = match measured.truth {
            Truth::Integer(truth) => whole(truth).abs_diff(whole(worst.results[place])) as f64,
            _ => measured.ulps.unwrap_or(worst.verdict.ulps),
        };
        let Survey { by_value, by_rank, .. } = *survey;
        Some(Errors { findings, worst, measured, ulps, by_value, by_rank })
    }

    /// At the worst input: the name and the value of each axis.
    pub fn arguments<'a>(&self, axes: &'a [Axis]) -> impl Iterator<Item = (&'a str, f64)> {
        let arguments = axes.iter().zip(&self.worst.arguments);
        arguments.map(|(axis, &value)| (&*axis.name, number(axis.dtype, value)))
    }

    /// Over the length of the ranges if they have one, and otherwise over their values. It is of
    /// the worst input alone if the survey could judge none.
    pub fn summary(&self) -> Summary {
        let bad_share = f64::from(self.ulps > self.findings.bound);
        self.by_value.or(self.by_rank).unwrap_or(Summary { median: self.ulps, bad_share })
    }
}

impl Report {
    pub(super) fn new(
        program: &Program,
        search: &Search,
        mut oracle: Oracle,
        survey: Survey,
        findings: Findings,
    ) -> Result<Report, Error> {
        let errors = Errors::new(search, &mut oracle, &survey, findings).ok_or_else(|| {
            Error::new("no input could be judged")
                .with_help("each broke a fastmath promise, or its true result could not be decided")
        })?;
        let Search { axes, kernel, bound, .. } = search;
        let profiles = errors.findings.profiles.iter();
        let stretches: Vec<_> = profiles.flat_map(|it| stretches(&axes[it.place], it)).collect();
        let samples = [&errors.findings.points[..], survey.points()];
        let culprits =
            culprits::find(&mut oracle, axes, &stretches, &errors.worst, &samples, *bound);
        Ok(Report {
            source: program.source.clone(),
            name: search.function.name.clone(),
            axes: axes.clone(),
            outputs: kernel.outputs().to_vec(),
            suggestion: search.suggest(program, &errors),
            errors,
            stretches,
            culprits,
            warning: kernel.warning().map(String::from),
        })
    }

    /// The worst error in ULPs.
    pub fn ulps(&self) -> f64 {
        self.errors.ulps
    }

    /// Where the worst error is: each argument's name, and its value as the nearest `f64`. A complex
    /// argument is `NAME.real` and `NAME.imag`.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, f64)> {
        self.errors.arguments(&self.axes)
    }

    /// The median error in ULPs, of inputs that are spread evenly over the ranges. If a float has no
    /// finite range, every value of each type counts alike.
    pub fn median_ulps(&self) -> f64 {
        self.errors.summary().median
    }

    /// The error in ULPs past which an input is bad: the request's `max_ulp`, or its default.
    pub fn max_ulp(&self) -> f64 {
        self.errors.findings.bound
    }

    /// The share of the inputs that are bad, from 0 to 1. They are those of
    /// [`median_ulps`](Report::median_ulps).
    pub fn bad_share(&self) -> f64 {
        self.errors.summary().bad_share
    }

    /// The intervals of each argument in which no input was bad, whatever the other arguments were.
    /// Only the first six arguments that vary have any.
    pub fn good_ranges(&self) -> Vec<Range> {
        self.ranges(false)
    }

    /// The intervals between the [good ones](Report::good_ranges). They hold the bad inputs.
    pub fn bad_ranges(&self) -> Vec<Range> {
        self.ranges(true)
    }

    fn ranges(&self, are_bad: bool) -> Vec<Range> {
        let chosen = self.stretches.iter().filter(|stretch| stretch.1.is_some() == are_bad);
        chosen.map(|stretch| stretch.0.range(&self.axes)).collect()
    }

    /// The operations that are to blame, with the commonest first.
    pub fn culprits(&self) -> &[Culprit] {
        &self.culprits
    }

    /// A better formula, if this one is bad and the search found one.
    pub fn suggestion(&self) -> Option<&Suggestion> {
        self.suggestion.as_ref().ok()
    }

    /// How many of the inputs that were tried could not be judged.
    pub fn left_out(&self) -> u64 {
        self.errors.findings.undecided
    }

    /// The kernel's own [warning](crate::Kernel::warning).
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut report, at) = (f.debug_struct("Report"), self.place(&self.errors));
        report.field("ulps", &self.ulps()).field("at", &at).finish_non_exhaustive()
    }
}

/// The type of the flat result at `place`, and which it is if there is a choice.
pub(super) fn result_at(outputs: &[DType], place: usize) -> (DType, String) {
    let places = outputs.iter().enumerate().flat_map(|(index, &dtype)| {
        let parts: &[_] = if dtype == dtype.part() {
            &[""]
        } else {
            &["the real part of ", "the imaginary part of "]
        };
        parts.iter().map(move |&part| match (part, outputs.len()) {
            ("", 1) => (dtype, String::new()),
            (_, 1) => (dtype.part(), format!(", in {part}the result")),
            _ => (dtype.part(), format!(", in {part}result {}", index + 1)),
        })
    });
    { places }.nth(place).expect("the verdict is of a result")
}
