//! What a check found, in words.

use std::fmt;
use std::sync::Arc;

use estrin_eval::{Blame, Cause, Measurement, Truth, Verdict};
use estrin_formula::{DTypeExt, Kind};
use estrin_ir::{Opcode, Scalar, Span};

use super::Search;
use super::axis::{Axis, number};
use super::findings::{Findings, Sample};
use crate::error::Source;
use crate::text::real;
use crate::{DType, counted, listed};

/// How much of a line is quoted on each side of an op.
const CONTEXT: usize = 40;

/// What [`Program::check`](crate::Program::check) found. It displays as `estrin check` prints it.
pub struct Report {
    pub(super) source: Arc<Source>,
    pub(super) name: String,
    pub(super) axes: Vec<Axis>,
    pub(super) findings: Findings,
    pub(super) worst: Sample,
    measured: Measurement,
    outputs: Vec<DType>,
    blame: Option<Blame>,
    warning: Option<String>,
}

impl Report {
    pub(super) fn new(
        search: Search,
        findings: Findings,
        worst: Sample,
        measured: Measurement,
        blame: Option<Blame>,
    ) -> Report {
        let Search { program, function, kernel, axes, .. } = search;
        let source = program.source.clone();
        let (outputs, warning) = (kernel.outputs().to_vec(), kernel.warning().map(String::from));
        let name = function.name;
        Report { source, name, axes, findings, worst, measured, outputs, blame, warning }
    }

    /// The worst error in ULPs.
    pub fn ulps(&self) -> f64 {
        let Verdict { ulps: rough, place, .. } = self.worst.verdict;
        let (dtype, _) = self.result();
        let whole = |x: Scalar| match dtype.kind() {
            Kind::Signed => i128::from(x.signed()),
            _ => i128::from(x.bits),
        };
        match self.measured.truth {
            Truth::Integer(truth) => whole(truth).abs_diff(whole(self.worst.results[place])) as f64,
            _ => self.measured.ulps.unwrap_or(rough),
        }
    }

    /// The worst error, to three digits or so.
    pub(super) fn error(&self) -> String {
        let is_rough = self.measured.ulps.is_none() && self.result().0.kind() == Kind::Float;
        match self.ulps() {
            f64::MAX => "over 1e308 ULP".into(),
            f64::INFINITY => "infinite".into(),
            ulps @ ..10.0 if is_rough => format!("about {ulps:.1} ULP"),
            ulps if is_rough => format!("about {ulps:.1e} ULP"),
            ulps @ ..10.0 => format!("{ulps:.3} ULP"),
            ulps @ ..1e5 => format!("{ulps:.0} ULP"),
            ulps => format!("{ulps:.2e} ULP"),
        }
    }

    /// Where the worst error is: each argument's name, and its value as the nearest `f64`. A complex
    /// argument is `NAME.real` and `NAME.imag`.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, f64)> {
        let arguments = self.axes.iter().zip(&self.worst.arguments);
        arguments.map(|(axis, &value)| (&*axis.name, number(axis.dtype, value)))
    }

    /// How many of the inputs that were tried could not be judged.
    pub fn left_out(&self) -> u64 {
        self.findings.undecided
    }

    /// The kernel's own [warning](crate::Kernel::warning).
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// `x = 1.5, y = 2.0`
    pub(super) fn place(&self) -> String {
        let arguments = self.axes.iter().zip(&self.worst.arguments);
        listed(
            arguments.map(|(axis, &value)| format!("{} = {}", axis.name, real(axis.dtype, value))),
        )
    }

    /// The type of the result with the worst error, and which it is if there is a choice.
    fn result(&self) -> (DType, String) {
        let places = self.outputs.iter().enumerate().flat_map(|(index, &dtype)| {
            let parts: &[_] = if dtype == dtype.part() {
                &[""]
            } else {
                &["the real part of ", "the imaginary part of "]
            };
            parts.iter().map(move |&part| match (part, self.outputs.len()) {
                ("", 1) => (dtype, String::new()),
                (_, 1) => (dtype.part(), format!(", in {part}the result")),
                _ => (dtype.part(), format!(", in {part}result {}", index + 1)),
            })
        });
        { places }.nth(self.worst.verdict.place).expect("the verdict is of a result")
    }

    /// `1000 samples, x from 0.0 to 1.0`
    pub(super) fn coverage(&self) -> String {
        let Findings { tried, is_exhaustive, is_screened, .. } = self.findings;
        let count = match (is_exhaustive, is_screened) {
            (false, _) => counted(tried as usize, "sample"),
            (true, false) => format!("all {tried}"),
            (true, true) => format!("all {tried}, screened in f64"),
        };
        let range = |axis: &Axis| {
            let [low, high] = [axis.low, axis.high].map(|rank| real(axis.dtype, axis.value(rank)));
            match axis.has_range {
                true => format!("; {} {} from {low} to {high}", axis.dtype, axis.name),
                false => format!("; any {} {}", axis.dtype, axis.name),
            }
        };
        count + &self.axes.iter().map(range).collect::<String>()
    }

    fn explain(&self, f: &mut fmt::Formatter, Blame { opcode, span, cause }: Blame) -> fmt::Result {
        let op = match opcode {
            Opcode::AddF | Opcode::ComplexAdd | Opcode::Fma => "this sum",
            Opcode::SubF | Opcode::ComplexSub => "this difference",
            Opcode::MulF | Opcode::ComplexMul => "this product",
            Opcode::DivF | Opcode::ComplexDiv => "this quotient",
            Opcode::CmpF => "this comparison",
            _ => &format!("this `{}`", opcode.name().rsplit('.').next().unwrap_or_default()),
        };
        let what = match cause {
            Cause::Cancellation { bits } => {
                format!("loses {} to cancellation", counted(bits as usize, "bit"))
            }
            Cause::Sensitivity { bits } => {
                format!("magnifies the rounding error of its operand by about 2^{bits}")
            }
            Cause::Overflow => "overflows, though the result need not".into(),
            Cause::Underflow => "underflows, and its lost digits matter".into(),
            Cause::Threshold => {
                "changes abruptly here, and rounding moves its operand across".into()
            }
        };
        write!(f, "\n\n{op} {what}")?;
        quote(f, &self.source, span)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut report = f.debug_struct("Report");
        report.field("ulps", &self.ulps()).field("at", &self.place()).finish_non_exhaustive()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Sample { results, verdict, .. }, (dtype, which)) = (&self.worst, self.result());
        write!(f, "worst error  {}{which}", self.error())?;
        if !self.axes.is_empty() {
            write!(f, "\nat           {}", self.place())?;
        }
        write!(f, "\ncomputed     {}", real(dtype, results[verdict.place]))?;
        let truth = match &self.measured.truth {
            Truth::Integer(integer) => &real(dtype, *integer),
            Truth::Real(digits) => digits,
            Truth::Huge => "unknown: it is finite, but too large to work out",
            Truth::Tiny => "unknown: it is not zero, but too small to work out",
            Truth::Unknown => "unknown: no precision that was tried settles its digits",
        };
        write!(f, "\ntrue value   {truth}")?;
        write!(f, "\ninputs       {}", self.coverage())?;
        if self.findings.undecided > 0 {
            write!(
                f,
                "\nleft out     {}, whose true results could not be decided",
                self.findings.undecided
            )?;
        }
        self.blame.map_or(Ok(()), |blame| self.explain(f, blame))
    }
}

/// The line that `span` begins on, with a caret under it. A traced function has no text.
fn quote(f: &mut fmt::Formatter, source: &Source, span: Span) -> fmt::Result {
    let Some((before, rest)) = source.text.split_at_checked(span.start as usize) else {
        return Ok(());
    };
    let Some(rest) = rest.lines().next().filter(|_| span.end > span.start) else { return Ok(()) };
    let line = before.matches('\n').count() + 1;
    let lead = before.rsplit('\n').next().unwrap_or_default();
    let column = lead.chars().count();
    let shown = |c: char| if c.is_control() { ' ' } else { c };
    let marked =
        rest.get(..(span.end - span.start) as usize).unwrap_or(rest).chars().count().min(CONTEXT);
    let text = lead
        .chars()
        .skip(column.saturating_sub(CONTEXT))
        .chain(rest.chars().take(marked + CONTEXT));
    let file = source.path.as_ref().map_or(String::new(), |path| format!("{path}:"));
    let indent = " ".repeat(column.min(CONTEXT));
    write!(f, ", at {file}{line}:{}", column + 1)?;
    write!(f, "\n    {}\n    {indent}{}", text.map(shown).collect::<String>(), "^".repeat(marked))
}
