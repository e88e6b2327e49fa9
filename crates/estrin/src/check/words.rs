//! A report in words.

use std::fmt;
use std::ops::Range;

use estrin_eval::Truth;
use estrin_formula::{DTypeExt, Kind};
use estrin_mend::MOST_OPS;

use super::axis::Axis;
use super::findings::Findings;
use super::intervals::Interval;
use super::report::{Errors, Report, result_at};
use super::suggestion::{Lack, Suggestion};
use super::survey::Summary;
use crate::error::Source;
use crate::text::real;
use crate::{counted, listed};

/// How much of a line is quoted on each side of an op.
const CONTEXT: usize = 40;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let errors = &self.errors;
        let (dtype, which) = result_at(&self.outputs, errors.worst.verdict.place);
        write!(f, "worst error  {}{which}", self.worst_error(errors))?;
        if !self.axes.is_empty() {
            row(f, "at", &self.place(errors))?;
        }
        row(f, "computed", &real(dtype, errors.worst.results[errors.worst.verdict.place]))?;
        row(f, "true value", &self.true_value().unwrap_or_else(|why| format!("unknown: {why}")))?;
        row(f, "inputs", &self.coverage())?;
        if self.left_out() > 0 {
            let count = self.left_out();
            row(f, "left out", &format!("{count}, whose true results could not be decided"))?;
        }
        if self.axes.iter().any(Axis::varies) {
            self.write_summaries(f, errors)?;
            self.write_stretches(f)?;
        }
        for culprit in self.culprits() {
            write!(f, "\n\n{}", culprit.description)?;
            let is_quoted = quote(f, &self.source, culprit.span.clone())?;
            if !culprit.intervals.is_empty() {
                let lead = if is_quoted { " " } else { "\n    " };
                write!(f, "{lead}for {}", self.intervals(&culprit.intervals))?;
            }
        }
        match &self.suggestion {
            Ok(suggestion) => self.write_suggestion(f, suggestion),
            Err(Lack::Unwanted) => Ok(()),
            Err(Lack::NotFound) => write!(f, "\n\nno better formula was found"),
            Err(Lack::Unsearchable) => write!(
                f,
                "\n\nno better formula was sought: the search takes up to {MOST_OPS} ops on real floats, \
                 with no loop, and with results of one type"
            ),
        }
    }
}

fn row(f: &mut fmt::Formatter, label: &str, text: &str) -> fmt::Result {
    write!(f, "\n{label:12} {text}")
}

impl Report {
    fn write_summaries(&self, f: &mut fmt::Formatter, errors: &Errors) -> fmt::Result {
        let both = |link: &str, show: &dyn Fn(Summary) -> String| match (
            errors.by_value,
            errors.by_rank,
        ) {
            (Some(by_value), Some(by_rank)) => {
                format!("{} {link} the range, {} {link} its floats", show(by_value), show(by_rank))
            }
            _ => show(errors.summary()),
        };
        row(f, "median", &both("over", &|summary| ulps(summary.median)))?;
        let label = self.past();
        match errors.ulps > self.max_ulp() {
            true => row(f, &label, &both("of", &|summary| percent(summary.bad_share))),
            false => row(f, &label, "none"),
        }
    }

    fn write_suggestion(&self, f: &mut fmt::Formatter, suggestion: &Suggestion) -> fmt::Result {
        write!(f, "\n\na better formula on these ranges\n    {}\n", suggestion.formula())?;
        let both = |show: &dyn Fn(&Errors) -> String| [&self.errors, &suggestion.errors].map(show);
        let times = [suggestion.original_nanoseconds(), suggestion.nanoseconds()];
        let rows = [
            ("", ["as written", "suggested"].map(String::from)),
            ("worst error", both(&|errors| self.worst_error(errors))),
            ("median", both(&|errors| ulps(errors.summary().median))),
            (&self.past(), both(&bad_share)),
            ("ns/element", times.map(|time| format!("{time:.2}"))),
        ];
        rows.iter()
            .try_for_each(|(label, [old, new])| row(f, label, &format!("{old:16} {new}")))?;
        match suggestion.ulps() > self.max_ulp() {
            true => write!(f, "\n\nit is still bad at {}", self.place(&suggestion.errors)),
            false => Ok(()),
        }
    }

    /// `past 16 ULP`
    pub(super) fn past(&self) -> String {
        format!("past {} ULP", shortest(self.max_ulp()))
    }

    fn write_stretches(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // An argument that is good or bad throughout tells nothing more.
        let telling = self.stretches.iter().filter(|it| !it.0.is_whole(&self.axes));
        for &(interval, worst) in telling.clone() {
            let place = self.intervals(&[interval]);
            match worst {
                None => row(f, "good", &place)?,
                Some(f64::INFINITY) => row(f, "bad", &format!("{place}: up to an infinite error"))?,
                Some(worst) => row(f, "bad", &format!("{place}: up to {}", ulps(worst)))?,
            }
        }
        if telling.count() == 0 && self.stretches.iter().any(|it| it.1.is_some()) {
            let is_alone = self.errors.findings.profiles.len() == 1;
            row(
                f,
                "bad",
                if is_alone { "throughout the range" } else { "in every part of each range" },
            )?;
        }
        Ok(())
    }

    /// `x from 1.0 to 2.0 or from 3.0 to 4.0, and y = 5.0`
    pub(super) fn intervals(&self, intervals: &[Interval]) -> String {
        let of_axis = |intervals: &[Interval]| {
            let axis = &self.axes[intervals[0].place];
            let each: Vec<_> = intervals.iter().map(|it| between(axis, it.ranks)).collect();
            format!("{} {}", axis.name, each.join(" or "))
        };
        let each: Vec<_> = intervals.chunk_by(|a, b| a.place == b.place).map(of_axis).collect();
        each.join(", and ")
    }

    /// To three digits or so.
    pub(super) fn worst_error(&self, errors: &Errors) -> String {
        let dtype = result_at(&self.outputs, errors.worst.verdict.place).0;
        let is_rough = errors.measured.ulps.is_none() && dtype.kind() == Kind::Float;
        match errors.ulps {
            error @ ..10.0 if is_rough => format!("about {error:.1} ULP"),
            error @ ..f64::MAX if is_rough => format!("about {error:.1e} ULP"),
            error @ ..10.0 => format!("{error:.3} ULP"),
            error => ulps(error),
        }
    }

    /// At the worst input, or why it is not known.
    pub(super) fn true_value(&self) -> Result<String, &'static str> {
        let dtype = result_at(&self.outputs, self.errors.worst.verdict.place).0;
        match &self.errors.measured.truth {
            Truth::Integer(integer) => Ok(real(dtype, *integer)),
            Truth::Real(digits) => Ok(digits.clone()),
            Truth::Huge => Err("it is finite, but too large to work out"),
            Truth::Tiny => Err("it is not zero, but too small to work out"),
            Truth::Unknown => Err("no precision that was tried settles its digits"),
        }
    }

    /// `x = 1.5, y = 2.0`
    pub(super) fn place(&self, errors: &Errors) -> String {
        let arguments = self.axes.iter().zip(&errors.worst.arguments);
        listed(
            arguments.map(|(axis, &value)| format!("{} = {}", axis.name, real(axis.dtype, value))),
        )
    }

    /// `1000 samples; f64 x from 0.0 to 1.0`
    pub(super) fn coverage(&self) -> String {
        let Findings { tried, is_exhaustive, is_screened, .. } = self.errors.findings;
        let count = match (is_exhaustive, is_screened) {
            (false, _) => counted(tried as usize, "sample"),
            (true, false) => format!("all {tried}"),
            (true, true) => format!("all {tried}, screened in f64"),
        };
        let range = |axis: &Axis| match axis.has_range {
            true => {
                format!("; {} {} {}", axis.dtype, axis.name, between(axis, [axis.low, axis.high]))
            }
            false => format!("; any {} {}", axis.dtype, axis.name),
        };
        count + &self.axes.iter().map(range).collect::<String>()
    }
}

fn between(axis: &Axis, ranks: [u64; 2]) -> String {
    let [low, high] = ranks.map(|rank| real(axis.dtype, axis.value(rank)));
    if low == high { format!("= {low}") } else { format!("from {low} to {high}") }
}

pub(super) fn ulps(error: f64) -> String {
    match error {
        f64::MAX => "over 1e308 ULP".into(),
        f64::INFINITY => "infinite".into(),
        ..10.0 => format!("{error:.2} ULP"),
        ..1e5 => format!("{error:.0} ULP"),
        _ => format!("{error:.2e} ULP"),
    }
}

pub(super) fn bad_share(errors: &Errors) -> String {
    if errors.ulps > errors.findings.bound {
        percent(errors.summary().bad_share)
    } else {
        "none".into()
    }
}

/// Of a sample, and known not to be zero.
fn percent(share: f64) -> String {
    match share * 100.0 {
        ..0.1 => "under 0.1%".into(),
        percent @ (1.0..99.0 | 100.0) => format!("{percent:.0}%"),
        percent => format!("{:.1}%", percent.min(99.9)),
    }
}

/// The shorter of a number's plain and scientific forms.
pub(super) fn shortest(number: f64) -> String {
    let (plain, scientific) = (format!("{number}"), format!("{number:e}"));
    if plain.len() <= scientific.len().max(5 + usize::from(number < 0.0)) {
        plain
    } else {
        scientific
    }
}

/// The line and the column at which `span` begins, counted from 1. A traced function has no text.
pub(super) fn locate(source: &Source, span: Option<Range<usize>>) -> Option<(usize, usize)> {
    let (before, rest) = source.text.split_at_checked(span?.start)?;
    let column = before.chars().rev().take_while(|&c| c != '\n').count();
    (!rest.is_empty()).then(|| (before.matches('\n').count() + 1, column + 1))
}

/// The line that `span` begins on, with a caret under it. Tells whether there is one.
fn quote(
    f: &mut fmt::Formatter,
    source: &Source,
    span: Option<Range<usize>>,
) -> Result<bool, fmt::Error> {
    let (Some((line, column)), Some(span)) = (locate(source, span.clone()), span) else {
        return Ok(false);
    };
    let (before, rest) = source.text.split_at(span.start);
    let lead = before.rsplit('\n').next().unwrap_or_default();
    let rest = rest.lines().next().unwrap_or_default();
    let shown = |c: char| if c.is_control() { ' ' } else { c };
    let marked = rest.get(..span.len()).unwrap_or(rest).chars().count().min(CONTEXT);
    let indent = (column - 1).min(CONTEXT);
    let text = lead.chars().skip(column - 1 - indent).chain(rest.chars().take(marked + CONTEXT));
    let file = source.path.as_ref().map_or(String::new(), |path| format!("{path}:"));
    write!(f, ", at {file}{line}:{column}\n    {}", text.map(shown).collect::<String>())?;
    write!(f, "\n    {}{}", " ".repeat(indent), "^".repeat(marked))?;
    Ok(true)
}
