//! `--verify-diagnostics`: the comments that say which diagnostics a piece should get.

use std::ops::Range;

use estrin_ir::Diagnostic;

const PREFIX: &str = "expected-";
const KINDS: [&str; 4] = ["error", "warning", "note", "remark"];

/// Which diagnostics must have a comment.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Check {
    #[value(hide = true, aliases = ["0", "False", "FALSE"])]
    False,
    /// An error that no comment expects is a failure
    #[value(aliases = ["", "1", "true", "True", "TRUE"])]
    All,
    /// Such an error is ignored
    OnlyExpected,
}

/// A comment such as `// expected-error @+1 {{is not defined}}`.
struct Expectation<'a> {
    kind: &'a str,
    /// Counted from 0. `None` expects a diagnostic that has no place.
    line: Option<i64>,
    /// What the message must contain.
    words: &'a str,
    span: Range<usize>,
}

/// The ways in which `text` and the error that it got, if any, disagree.
pub fn disagreements(text: &str, error: Option<Diagnostic>, check: Check) -> Vec<Diagnostic> {
    let mut unmet = match expectations(text) {
        Ok(expectations) => expectations,
        Err(refusal) => return vec![refusal],
    };
    let mut failures = Vec::new();
    if let Some(error) = error {
        let line = error.span.map(|span| {
            text.bytes().take(span.start as usize).filter(|&byte| byte == b'\n').count() as i64
        });
        let count = unmet.len();
        unmet.retain(|it| {
            it.kind != "error" || it.line != line || !error.message.contains(it.words)
        });
        if unmet.len() == count && check == Check::All {
            let message = format!("unexpected error: {}", error.message);
            failures.push(Diagnostic { message, ..error });
        }
    }
    failures.extend(unmet.into_iter().map(|Expectation { kind, words, span, .. }| {
        Diagnostic::at(span, format!("expected {kind} \"{words}\" was not produced"))
    }));
    failures
}

fn expectations(text: &str) -> Result<Vec<Expectation<'_>>, Diagnostic> {
    let mut found: Vec<Expectation> = Vec::new();
    // `@above` and `@below` mean the nearest line that has no such comment.
    let (mut above, mut awaiting_below) = (-1, Vec::<usize>::new());
    let mut offset = 0;
    for (number, whole_line) in (0i64..).zip(text.split('\n')) {
        let (line, start) = (whole_line.trim_end(), offset);
        offset += whole_line.len() + 1;
        let mut comments = line.match_indices(PREFIX);
        let Some((at, comment)) =
            comments.find_map(|(at, _)| Some((at, Comment::read(&line[at..])?)))
        else {
            above = number;
            awaiting_below.drain(..).for_each(|index| found[index].line = Some(number));
            continue;
        };
        let span = start + at..start + line.len();
        if comment.is_pattern {
            let message = format!("'{PREFIX}{}-re' is not supported", comment.kind);
            return Err(Diagnostic::at(span, message)
                .with_help("leave out '-re', and give a part of the message as it is"));
        }
        let line = match comment.target {
            Target::Offset(lines) => Some(number + i64::from(lines)),
            Target::Above => Some(above),
            Target::Below => {
                awaiting_below.push(found.len());
                Some(number)
            }
            Target::Unknown => None,
        };
        found.push(Expectation { kind: comment.kind, line, words: comment.words, span });
    }
    Ok(found)
}

/// `expected-KIND[-re] [@TARGET] {{WORDS}}`, which ends its line.
struct Comment<'a> {
    kind: &'static str,
    is_pattern: bool,
    target: Target,
    words: &'a str,
}

enum Target {
    Offset(i32),
    Above,
    Below,
    Unknown,
}

impl<'a> Comment<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix(PREFIX)?.strip_suffix("}}")?;
        let kind = KINDS.into_iter().find(|kind| text.starts_with(kind))?;
        let rest = &text[kind.len()..];
        let (is_pattern, rest) =
            rest.strip_prefix("-re").map_or((false, rest), |rest| (true, rest));
        let rest = rest.trim_start_matches(' ');
        let (target, rest) = rest.split_at(rest.find([' ', '{'])?);
        let target = match target {
            "" => Target::Offset(0),
            "@above" => Target::Above,
            "@below" => Target::Below,
            "@unknown" => Target::Unknown,
            _ => {
                let lines = target.strip_prefix('@').filter(|it| it.starts_with(['+', '-']))?;
                Target::Offset(lines.parse().ok()?)
            }
        };
        let words = rest.trim_start_matches(' ').strip_prefix("{{")?;
        Some(Comment { kind, is_pattern, target, words })
    }
}
