//! The text of pass pipelines and of pass options.

use estrin_ir::{Diagnostic, Module};
use estrin_opt::{Configured, PASSES, Pass};

use crate::Error;
use crate::error::Source;

const MAX_NESTING: usize = 100;

/// One pass, and the ops to run it on.
pub struct Step {
    pub name: &'static str,
    /// The names of the ops on the way from the module down to those; none for the module itself.
    anchors: Vec<String>,
    pass: Configured,
}

impl Step {
    pub fn new(anchors: &[&str], name: &str, options: &str) -> Result<Step, Error> {
        let Some(pass) = Pass::find(name) else {
            let names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
            let error = Error::new(format!("there is no pass called '{name}'"));
            return Err(error.with_help(format!("the passes are {}", names.join(", "))));
        };
        let options = split_outside_brackets(unwrap(options), char::is_whitespace)?;
        let pairs = options.iter().filter(|option| !option.is_empty()).map(|option| {
            option.split_once('=').map_or((*option, "true"), |(name, value)| (name, unwrap(value)))
        });
        let configured = pass.configure(&pairs.collect::<Vec<_>>());
        let configured =
            configured.map_err(|diagnostic| Source::new("", None).error(diagnostic))?;
        Ok(Step {
            name: pass.name,
            anchors: anchors.iter().map(|&it| it.into()).collect(),
            pass: configured,
        })
    }

    pub fn run(&self, module: &mut Module) -> Result<(), Diagnostic> {
        self.pass.run(module, &self.anchors)
    }

    /// The input was verified, so any fault now is ours. It is this pass's own if `was_valid` says
    /// that the module was verified just before it.
    pub fn verify(&self, module: &Module, was_valid: bool) -> Result<(), Diagnostic> {
        let help = || match was_valid {
            true => format!("this is a bug in estrin: the IR was valid until '{}' ran", self.name),
            false => "this is a bug in estrin: --verify-each names the pass at fault".into(),
        };
        estrin_mlir::verify(module).map_err(|diagnostic| diagnostic.with_help(help()))
    }
}

/// `builtin.module(pass{options}, op(pass, ...), ...)`
pub fn parse(text: &str) -> Result<Vec<Step>, Error> {
    let Some(("builtin.module" | "any", inside)) = nested(text.trim()) else {
        let error = Error::new("a pass pipeline must be anchored on the module");
        return Err(error.with_help(format!("write 'builtin.module({text})'")));
    };
    let mut steps = Vec::new();
    parse_list(inside, &[], &mut steps)?;
    Ok(steps)
}

fn parse_list(text: &str, anchors: &[&str], steps: &mut Vec<Step>) -> Result<(), Error> {
    if anchors.len() > MAX_NESTING {
        return Err(Error::new(format!(
            "the pipeline is nested more than {MAX_NESTING} levels deep"
        )));
    }
    if text.trim().is_empty() {
        return Ok(());
    }
    for item in split_outside_brackets(text, |c| c == ',')?.into_iter().map(str::trim) {
        if let Some((anchor, inside)) = nested(item) {
            parse_list(inside, &[anchors, &[anchor]].concat(), steps)?;
        } else {
            let (name, options) = item.split_at(item.find('{').unwrap_or(item.len()));
            steps.push(Step::new(anchors, name.trim(), options)?);
        }
    }
    Ok(())
}

/// The two parts of `anchor(inside)`.
fn nested(item: &str) -> Option<(&str, &str)> {
    let (anchor, inside) = item.strip_suffix(')')?.split_once('(')?;
    (!anchor.contains('{')).then(|| (anchor.trim(), inside))
}

/// Without the braces or quotes around it, if it has any.
fn unwrap(text: &str) -> &str {
    let text = text.trim();
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('{', '}'), ('"', '"'), ('\'', '\'')].into_iter().find_map(inside).unwrap_or(text)
}

fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Result<Vec<&str>, Error> {
    let (mut parts, mut start, mut awaited) = (Vec::new(), 0, Vec::new());
    let unbalanced = || Error::new(format!("the brackets or quotes in '{text}' are not balanced"));
    for (at, c) in text.char_indices() {
        match (c, awaited.last()) {
            (_, Some(&close)) if c == close => _ = awaited.pop(),
            (_, Some('"' | '\'')) => {}
            ('"' | '\'', _) => awaited.push(c),
            ('(', _) => awaited.push(')'),
            ('{', _) => awaited.push('}'),
            (')' | '}', _) => return Err(unbalanced()),
            (_, None) if is_separator(c) => {
                parts.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    if awaited.is_empty() { Ok(parts) } else { Err(unbalanced()) }
}
