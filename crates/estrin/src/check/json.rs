//! A report as one JSON object.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::axis::number;
use super::report::{Errors, Report, result_at};
use super::words::locate;
use super::{Culprit, Range, Suggestion};

/// The arguments must stay in their order. A `Value` sorts its keys, unless a feature changes that
/// for every crate in the program.
enum Json<'a> {
    Plain(Value),
    Ordered(Vec<(&'a str, Json<'a>)>),
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Json::Plain(value) => value.serialize(serializer),
            Json::Ordered(entries) => serializer.collect_map(entries.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl Report {
    /// What `estrin check --json` prints: one object, on one line. The manual lists its keys.
    pub fn to_json(&self) -> String {
        let Errors { worst, findings, .. } = &self.errors;
        let place = worst.verdict.place;
        let computed = number(result_at(&self.outputs, place).0, worst.results[place]);
        let culprits = self.culprits().iter().map(|it| self.culprit_object(it));
        let measured = self.suggestion().map(|it| self.suggestion_object(it));
        let mut entries = vec![("name", plain(&*self.name))];
        entries.extend(self.error_entries(&self.errors));
        entries.extend([
            ("computed", plain(float(computed))),
            ("true_value", plain(self.true_value().ok())),
            ("exhaustive", plain(findings.is_exhaustive)),
            ("left_out", plain(self.left_out())),
            ("max_ulp", plain(self.max_ulp())),
            ("good", plain(ranges(&self.good_ranges()))),
            ("bad", plain(ranges(&self.bad_ranges()))),
            ("culprits", Json::Plain(culprits.collect())),
            ("suggestion", plain(self.suggestion().map(Suggestion::formula))),
            ("suggestion_measured", measured.unwrap_or(plain(()))),
        ]);
        serde_json::to_string(&Json::Ordered(entries)).expect("every key is a string")
    }

    fn error_entries(&self, errors: &Errors) -> [(&str, Json<'_>); 7] {
        let at = errors.arguments(&self.axes).map(|(name, value)| (name, plain(float(value))));
        [
            ("worst_ulp", plain(float(errors.ulps))),
            ("at", Json::Ordered(at.collect())),
            ("median_ulp", plain(float(errors.summary().median))),
            ("bad_share", plain(errors.summary().bad_share)),
            ("median_ulp_of_floats", plain(errors.by_rank.map(|it| float(it.median)))),
            ("bad_share_of_floats", plain(errors.by_rank.map(|it| it.bad_share))),
            ("inputs", plain(errors.findings.tried)),
        ]
    }

    fn suggestion_object(&self, suggestion: &Suggestion) -> Json<'_> {
        let times = [
            ("nanoseconds", plain(suggestion.nanoseconds())),
            ("original_nanoseconds", plain(suggestion.original_nanoseconds())),
        ];
        Json::Ordered(self.error_entries(&suggestion.errors).into_iter().chain(times).collect())
    }

    fn culprit_object(&self, culprit: &Culprit) -> Value {
        let (line, column) = locate(&self.source, culprit.span.clone()).unzip();
        json!({
            "cause": culprit.cause,
            "description": culprit.description,
            "line": line,
            "column": column,
            "ranges": ranges(&culprit.ranges),
        })
    }
}

fn plain(value: impl Into<Value>) -> Json<'static> {
    Json::Plain(value.into())
}

fn ranges(ranges: &[Range]) -> Value {
    let object =
        |it: &Range| json!({ "name": it.name, "low": float(it.low), "high": float(it.high) });
    ranges.iter().map(object).collect()
}

/// JSON has no infinities and no NaN, so those are `"inf"`, `"-inf"` and `"nan"`.
fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().to_lowercase().into() }
}
