//! A report as one JSON object.

use super::axis::number;
use super::report::{Errors, Report, result_at};
use super::words::locate;
use super::{Culprit, Range, Suggestion};
use crate::listed;

impl Report {
    /// What `estrin check --json` prints: one object, on one line. The manual lists its keys.
    pub fn to_json(&self) -> String {
        let Errors { worst, findings, .. } = &self.errors;
        let place = worst.verdict.place;
        let computed = number(result_at(&self.outputs, place).0, worst.results[place]);
        let mut entries = vec![("name", string(&self.name))];
        entries.extend(self.error_entries(&self.errors));
        entries.extend([
            ("computed", float(computed)),
            ("true_value", or_null(self.true_value().ok().as_deref().map(string))),
            ("exhaustive", findings.is_exhaustive.to_string()),
            ("left_out", self.left_out().to_string()),
            ("max_ulp", float(self.max_ulp())),
            ("good", ranges(&self.good_ranges())),
            ("bad", ranges(&self.bad_ranges())),
            ("culprits", array(self.culprits().iter().map(|it| self.culprit_object(it)))),
            ("suggestion", or_null(self.suggestion().map(|it| string(it.formula())))),
            (
                "suggestion_measured",
                or_null(self.suggestion().map(|it| self.suggestion_object(it))),
            ),
        ]);
        object(entries)
    }

    fn error_entries(&self, errors: &Errors) -> [(&'static str, String); 7] {
        let at = errors.arguments(&self.axes).map(|(name, value)| (name, float(value)));
        [
            ("worst_ulp", float(errors.ulps)),
            ("at", object(at)),
            ("median_ulp", float(errors.summary().median)),
            ("bad_share", float(errors.summary().bad_share)),
            ("median_ulp_of_floats", or_null(errors.by_rank.map(|it| float(it.median)))),
            ("bad_share_of_floats", or_null(errors.by_rank.map(|it| float(it.bad_share)))),
            ("inputs", errors.findings.tried.to_string()),
        ]
    }

    fn suggestion_object(&self, suggestion: &Suggestion) -> String {
        object(self.error_entries(&suggestion.errors).into_iter().chain([
            ("nanoseconds", float(suggestion.nanoseconds())),
            ("original_nanoseconds", float(suggestion.original_nanoseconds())),
        ]))
    }

    fn culprit_object(&self, culprit: &Culprit) -> String {
        let (line, column) = locate(&self.source, culprit.span.clone()).unzip();
        object([
            ("cause", string(culprit.cause)),
            ("description", string(&culprit.description)),
            ("line", or_null(line.map(|line| line.to_string()))),
            ("column", or_null(column.map(|column| column.to_string()))),
            ("ranges", ranges(&culprit.ranges)),
        ])
    }
}

fn ranges(ranges: &[Range]) -> String {
    array(ranges.iter().map(|Range { name, low, high }| {
        object([("name", string(name)), ("low", float(*low)), ("high", float(*high))])
    }))
}

fn object<'k>(entries: impl IntoIterator<Item = (&'k str, String)>) -> String {
    let entries = entries.into_iter().map(|(key, value)| format!("{}: {value}", string(key)));
    format!("{{{}}}", listed(entries))
}

fn array(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", listed(items))
}

fn or_null(value: Option<String>) -> String {
    value.unwrap_or_else(|| "null".into())
}

/// JSON has no infinities and no NaN, so those are `"inf"`, `"-inf"` and `"nan"`.
fn float(number: f64) -> String {
    let text = format!("{number:?}");
    if number.is_finite() { text } else { string(&text.to_lowercase()) }
}

/// Not by `serde_json`, whose `PartialEq` for numbers would break type inference in the programs that use this crate.
fn string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
