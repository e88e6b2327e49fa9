//! The compiler's side of the search: it runs single functions, and puts whole proposals on trial.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use estrin_eval::Oracle;
use estrin_ir::Scalar;
use estrin_mend::{Host, Input};
use fastrand::Rng;

use super::head::Head;
use crate::check::Search;
use crate::check::axis::Axis;
use crate::check::findings::Sample;
use crate::check::report::Errors;
use crate::check::sampling::{Trial, anywhere};
use crate::target::Runtime;
use crate::{Kernel, Options, Output, Program, Target};

/// The search ends by its budget of work, and so is the same each time. This is a backstop for costly
/// functions and slow machines, which an unoptimized build would pass for.
const LONGEST_SEARCH: Duration = Duration::from_secs(if cfg!(debug_assertions) { 120 } else { 6 });

/// An error past this share of the aim is worth mending: other samples would find a larger one.
const MARGIN: f64 = 0.85;
const MOST_FAILURES: usize = 32;

/// A share of bad inputs may differ by this much between two samples of one formula.
const NOISE: f64 = 0.01;

pub(super) struct Trials<'a> {
    search: &'a Search<'a>,
    head: &'a Head,
    original: &'a Errors,
    aim: f64,
    start: Instant,
    rng: RefCell<Rng>,
    kernels: RefCell<HashMap<String, Option<Kernel>>>,
    count: Cell<u64>,
    /// The worst input of the original, and of each proposal so far.
    worst_inputs: RefCell<Vec<Input>>,
    best: RefCell<Option<(String, Kernel, Errors)>>,
}

impl<'a> Trials<'a> {
    pub fn new(search: &'a Search<'a>, head: &'a Head, original: &'a Errors, aim: f64) -> Self {
        let (kernels, count, best) = Default::default();
        let (start, rng) = (Instant::now(), Rng::with_seed(0).into());
        let worst_inputs = search.inputs_past(search.bound, original, 1).into();
        Trials { search, head, original, aim, start, rng, kernels, count, worst_inputs, best }
    }

    /// Of the proposals that measured better than the original.
    pub fn best(self) -> Option<(String, Kernel, Errors)> {
        self.best.into_inner()
    }

    fn measure(&self, formula: &str, delicate: &[Input]) -> Option<(Kernel, Errors)> {
        let Search { kernel: original, ref axes, options, function, .. } = *self.search;
        let kernel =
            Program::from_formula(formula).ok()?.compile(original.inputs(), options).ok()?;
        if (kernel.inputs(), kernel.outputs()) != (original.inputs(), original.outputs()) {
            return None;
        }
        self.count.set(self.count.get() + 1);
        let ranks =
            |input: &Input| axes.iter().zip(input).map(|(axis, &it)| axis.rank_of(it)).collect();
        let delicate = self.worst_inputs.borrow().iter().chain(delicate).map(ranks).collect();
        let trial =
            Some(Trial { number: self.count.get(), delicate, keeps_past: MARGIN * self.aim });
        let search = Search { kernel: &kernel, axes: axes.clone(), trial, ..*self.search };
        let survey = search.survey();
        let errors = Errors::new(
            &search,
            &mut Oracle::new(function).ok()?,
            &survey,
            search.sample(&survey),
        )?;
        kernel.health().ok().map(|()| (kernel, errors))
    }
}

impl Search<'_> {
    /// Whether a suggestion is off only because the original has the likes of 0/0 or ∞ - ∞ at this very
    /// input. It may give the limit there. Outside the original's domain it must be a NaN too.
    pub(in crate::check) fn is_singular(&self, oracle: &mut Oracle, sample: &Sample) -> bool {
        let Sample { arguments, results, verdict } = sample;
        if verdict.truth.is_finite() || verdict.ulps.is_finite() {
            return false;
        }
        let is_otherwise_beside = |direction: i64| {
            // Each argument takes another number of steps, so as to leave a line such as x = y.
            let step = |(axis, (&value, steps)): (&Axis, (&Scalar, i64))| {
                let moved = axis.value(axis.rank(value).saturating_add_signed(direction * steps));
                if value.to_f64().is_some_and(f64::is_nan) { value } else { moved }
            };
            let beside: Vec<_> =
                self.axes.iter().zip(arguments.iter().zip(1..)).map(step).collect();
            oracle.judge(&beside, results).is_some_and(|beside| match verdict.truth.is_nan() {
                true => !beside.truth.is_nan(),
                // 1/x - 1/(exp(x) - 1) is 1/2 on both sides of zero, and yet infinite at -0.
                false => beside.truth.is_finite() && beside.ulps <= self.bound,
            })
        };
        let is_at_infinity = arguments.iter().any(|it| it.to_f64().is_some_and(f64::is_infinite));
        verdict.truth.is_nan() && is_at_infinity || [-2, 2].into_iter().any(is_otherwise_beside)
    }
}

impl Host for Trials<'_> {
    fn draw(&self) -> Input {
        let rng = &mut self.rng.borrow_mut();
        self.search.axes.iter().map(|axis| axis.number(anywhere(axis, rng))).collect()
    }

    fn nearest(&self, place: usize, number: f64) -> f64 {
        let axis = &self.search.axes[place];
        axis.number(axis.clamp(axis.rank_of(number)))
    }

    fn is_ruled_out(&self, number: f64) -> bool {
        self.search.is_ruled_out(number)
    }

    fn map(&self, formula: &str, operands: &[&[f64]]) -> Option<Vec<f64>> {
        let compile = || {
            // A call of the interpreter or of a device takes too long to make thousands.
            let Options { target, .. } = *self.search.options;
            let target =
                if matches!(target.runtime(), Runtime::Jit) { target } else { Target::default() };
            let options =
                Options { target, threads: Some(NonZeroUsize::MIN), ..self.search.options.clone() };
            Program::from_formula(formula).ok()?.compile(&[], &options).ok()
        };
        let mut kernels = self.kernels.borrow_mut();
        let kernel = kernels.entry(formula.into()).or_insert_with(compile).as_ref()?;
        let inputs: Vec<_> = operands.iter().map(|values| crate::Input::new(values)).collect();
        let mut results = vec![0.0; operands[0].len()];
        kernel.run(&inputs, &mut [Output::new(&mut results)]).ok()?;
        Some(results)
    }

    fn try_out(&self, body: &str, delicate: &[Input]) -> Vec<Input> {
        let formula = self.head.before(body);
        let Some((kernel, errors)) = self.measure(&formula, delicate) else { return Vec::new() };
        let failures = self.search.inputs_past(MARGIN * self.aim, &errors, MOST_FAILURES);
        self.worst_inputs.borrow_mut().extend(failures.first().cloned());
        let mut best = self.best.borrow_mut();
        let figures = |errors: &Errors| (errors.summary().bad_share, errors.ulps);
        if is_better(&errors, self.original)
            && best.as_ref().is_none_or(|it| figures(&errors) <= figures(&it.2))
        {
            *best = Some((formula, kernel, errors));
        }
        failures
    }

    fn is_late(&self) -> bool {
        self.start.elapsed() > LONGEST_SEARCH
    }
}

/// No worse in its worst error or in either share of bad inputs, and twice as good in one of them.
fn is_better(new: &Errors, old: &Errors) -> bool {
    let summaries =
        [new.by_value.zip(old.by_value), new.by_rank.zip(old.by_rank)].into_iter().flatten();
    let mut shares = summaries.map(|(new, old)| (new.bad_share, old.bad_share));
    let is_no_worse = new.ulps <= old.ulps && shares.clone().all(|(new, old)| new <= old + NOISE);
    let is_good = new.ulps <= new.findings.bound;
    is_no_worse
        && (is_good
            || new.ulps < old.ulps / 2.0
            || shares.any(|(new, old)| new < (old - NOISE) / 2.0))
}
