//! The error of a whole function: its kernel, against what it would give with no rounding.
//!
//! [`Program::check`] takes a [`Request`] and gives a [`Report`], as `estrin check` does.
//!
//! ```
//! use estrin::check::{Range, Request};
//! use estrin::{DType, Options, Program};
//!
//! let mut request = Request::default();
//! request.ranges.push(Range { name: "x".into(), low: 1e-4, high: 1.0001e-4 });
//! request.exhaustive = true;
//! let program = Program::from_formula("exp(x) - 1")?;
//! let report = program.check(&[DType::F32], &Options::default(), &request)?;
//! assert!(report.ulps() > 1000.0 && report.culprits()[0].cause == "cancellation");
//! assert_eq!(report.suggestion().map(|it| it.formula()), Some("expm1(x)"));
//! # Ok::<(), estrin::Error>(())
//! ```

mod axis;
mod columns;
mod culprits;
mod exhaustive;
mod findings;
mod intervals;
mod json;
mod plot;
mod report;
mod sampling;
mod scale;
mod screen;
mod suggestion;
mod survey;
mod words;

use std::sync::Mutex;

use estrin_eval::Oracle;
use estrin_formula::DTypeExt;
use estrin_ir::{Flags, Function, Opcode};

#[cfg(feature = "cli")]
pub(crate) use axis::validate_ranges;
pub use culprits::Culprit;
pub use report::Report;
pub use suggestion::Suggestion;

use self::axis::Axis;
use self::columns::Columns;
use self::findings::{Findings, Keep, Sample};
use self::sampling::Trial;
use crate::kernel::{share, with_ieee_mode};
use crate::{DType, Error, Kernel, Options, Program};

/// The error in ULPs past which a float is bad, unless the request gives another.
const USUAL_BOUND: f64 = 16.0;

/// The values that an argument takes, both ends included. Both parts of a complex one take them.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// As [`Program::argument_names`] has it.
    pub name: String,
    /// The least value. It may be infinite.
    pub low: f64,
    /// The greatest value. It may be infinite.
    pub high: f64,
}

/// The inputs to try. Start from the default, and set what should differ.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request<'a> {
    /// An argument that has none takes every value of its type.
    pub ranges: Vec<Range>,
    /// Tries every input within the ranges, in place of samples. Too many are an error.
    pub exhaustive: bool,
    /// Told how many inputs of an exhaustive check are done, and how many there are.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// The error in ULPs past which a result is bad. By default it is 16, or 0 if no result is a
    /// float.
    pub max_ulp: Option<f64>,
    /// Spares the search for a better formula, which a bad one otherwise gets.
    pub no_suggestion: bool,
}

impl Program {
    /// Measures the error of the kernel that [`Program::compile`] gives for these `types` and
    /// `options`. The function must be elementwise. The same request gives the same report,
    /// but for the times in its suggestion.
    pub fn check(
        &self,
        types: &[DType],
        options: &Options,
        request: &Request,
    ) -> Result<Report, Error> {
        with_ieee_mode(|| self.search(types, options, request))
    }

    fn search(
        &self,
        types: &[DType],
        options: &Options,
        request: &Request,
    ) -> Result<Report, Error> {
        self.require_elementwise("`check`")?;
        if request.max_ulp.is_some_and(|bound| !(0.0..f64::INFINITY).contains(&bound)) {
            return Err(Error::option("the bound on the error must be finite, and not negative"));
        }
        let typed = self.typed(&self.bindings(types, DType::F64)?, options)?;
        let (function, names) = (typed.function.clone(), typed.names.clone());
        let kernel = Kernel::new(typed, options)?;
        let oracle = Oracle::new(&function).map_err(|error| self.error(error))?;
        if kernel.outputs().is_empty() {
            return Err(Error::new(format!("`{}` has no result to check", function.name)));
        }
        let (mut flags, mut has_loop) = (Flags::empty(), false);
        function.ir.walk(function.region, &mut |op| {
            flags |= function.ir[op].flags;
            has_loop |= matches!(function.ir[op].opcode, Opcode::For | Opcode::While);
        });
        let axes = Axis::all(&names, kernel.inputs(), &request.ranges)?;
        if let Some(axis) = axes.iter().find(|axis| has_loop && axis.is_unbounded()) {
            let name = &names[axis.argument];
            return Err(Error::option(format!("a loop might not end for every value of `{name}`"))
                .with_help(format!("give it a range, as in `{name}=0:100`")));
        }

        let has_float = kernel.outputs().iter().any(|dtype| dtype.kind().is_inexact());
        let bound = request.max_ulp.unwrap_or(if has_float { USUAL_BOUND } else { 0.0 });

        let (function, kernel) = (&function, &kernel);
        let mut search =
            Search { function, kernel, axes, flags, bound, options, request, trial: None };
        let survey = search.survey();
        search.focus(&survey);
        let findings =
            if request.exhaustive { search.exhaust(&survey)? } else { search.sample(&survey) };
        kernel.health()?;
        Report::new(self, &search, oracle, survey, findings)
    }
}

/// A kernel, the function that it should compute, and the inputs to try it on.
struct Search<'a> {
    function: &'a Function,
    kernel: &'a Kernel,
    axes: Vec<Axis>,
    /// Those of any op.
    flags: Flags,
    /// An input is bad if its error is larger.
    bound: f64,
    options: &'a Options,
    request: &'a Request<'a>,
    /// If the kernel is not the function's own, but that of a suggestion.
    trial: Option<Trial>,
}

/// What a thread works with. The oracle keeps its constants from task to task.
struct Bench {
    oracle: Oracle,
    inputs: Columns,
    outputs: Columns,
}

impl Search<'_> {
    /// Does `count` tasks on every core, with room for `rows` elements each.
    fn share(
        &self,
        count: usize,
        rows: usize,
        keep: Keep,
        task: impl Fn(usize, &mut Bench, &mut Findings) + Sync,
    ) -> Findings {
        let nothing = Findings::new(&self.axes, self.bound, keep);
        let (total, idle) = (Mutex::new(nothing.clone()), Mutex::new(Vec::new()));
        // By task, so that their order does not depend on the threads.
        let points = Mutex::new(vec![Vec::new(); count]);
        share(self.options.threads, 0..count, |index| {
            let waiting = idle.lock().expect("no task panicked").pop();
            let mut bench = waiting.unwrap_or_else(|| Bench {
                oracle: Oracle::new(self.function).expect("an oracle was made before"),
                inputs: Columns::new(self.kernel.inputs(), rows),
                outputs: Columns::new(self.kernel.outputs(), rows),
            });
            let mut findings = nothing.clone();
            with_ieee_mode(|| task(index, &mut bench, &mut findings));
            points.lock().expect("no task panicked")[index] = std::mem::take(&mut findings.points);
            total.lock().expect("no task panicked").merge(findings);
            idle.lock().expect("no task panicked").push(bench);
        });
        let points = points.into_inner().expect("no task panicked").into_iter().flatten().collect();
        Findings { points, ..total.into_inner().expect("no task panicked") }
    }

    fn input_count(&self) -> u128 {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.count()))
    }

    fn run(&self, bench: &mut Bench, rows: usize) {
        self.kernel.map(&bench.inputs.arrays(), &mut bench.outputs.arrays_mut(), rows);
    }

    /// Has the oracle judge one row.
    fn judge(&self, bench: &mut Bench, row: usize, findings: &mut Findings) {
        let (arguments, results) = (bench.inputs.row(row), bench.outputs.row(row));
        let Some(verdict) = bench.oracle.judge(&arguments, &results) else {
            findings.undecided += 1;
            return;
        };
        let numbers = arguments.iter().filter_map(|argument| argument.to_f64());
        if numbers.chain([verdict.truth]).any(|number| self.is_ruled_out(number)) {
            return;
        }
        let sample = Sample { arguments, results, verdict };
        if !(self.trial.is_some() && self.is_singular(&mut bench.oracle, &sample)) {
            findings.record(&self.axes, sample);
        }
    }

    fn is_ruled_out(&self, number: f64) -> bool {
        number.is_nan() && self.flags.contains(Flags::NNAN)
            || number.is_infinite() && self.flags.contains(Flags::NINF)
    }
}
