//! What `--save` writes: the figures into the `Spec`s, and the worst inputs into the tests.

use std::fs;

use estrin_ir::{Scalar, Tier, Type};
use estrin_math::{PerTier, Spec};

use super::judge::Worst;
use super::proof::{Findings, Referred};
use super::variants::Subject;
use crate::{Result, files};

/// Each line is a function's name, a type, and the bits of the arguments.
pub fn worst_inputs(&Subject { spec, ty, .. }: &Subject, worsts: &[Worst]) -> Result {
    let bits = |&x: &f64| Some(format!(" {:x}", Scalar::from_f64(ty, x)?.bits));
    let line = |worst: &Worst| {
        let arguments: String = worst.at[..spec.arity()].iter().filter_map(bits).collect();
        format!("{} {ty}{arguments}", spec.name())
    };
    let path = files::in_repository("crates/math/tests/recipes/worst.txt");
    let old = fs::read_to_string(&path)?;
    let mut lines: Vec<_> = old.lines().map(String::from).chain(worsts.iter().map(line)).collect();
    lines.sort();
    lines.dedup();
    Ok(fs::write(path, lines.join("\n") + "\n")?)
}

/// Replaces the function's lines in the tests' list: a few ties, and the inputs that come nearest to one.
pub fn hardest_inputs(&Subject { spec, ty, .. }: &Subject, findings: &Findings) -> Result {
    let (ties, others) = findings.ties_and_others();
    let ties = ties.iter().step_by(ties.len().div_ceil(4).max(1));
    let count = if ty == Type::F32 { 6 * spec.arity() } else { 4 };
    let start = format!("{} {ty} ", spec.name());
    let line = |(_, arguments): &Referred| {
        let words: Vec<_> = arguments.iter().map(|it| format!("{:x}", it.bits)).collect();
        format!("{start}{}\n", words.join(" "))
    };
    let path = files::in_repository("crates/testing/src/hardest.txt");
    let old = fs::read_to_string(&path)?;
    let kept = old.split_inclusive('\n').filter(|it| !it.starts_with(&start)).map(String::from);
    let mut lines: Vec<_> = kept.chain(ties.chain(others.iter().take(count)).map(line)).collect();
    lines.sort();
    Ok(fs::write(path, lines.concat())?)
}

pub fn figures(spec: &Spec, ty: Type, ulps: PerTier<[f64; 2]>) -> Result {
    let (path, source) = files::containing("crates/math/src", &last_line(spec))?;
    Ok(fs::write(path, with_figures(&source, spec, ty, ulps))?)
}

/// How the source of a `Spec` ends.
fn last_line(spec: &Spec) -> String {
    format!("    ..Spec::new(Opcode::{:?},", spec.opcode)
}

/// `source`, with the field `measured_f32` or `measured_f64` of `spec` replaced, or added at its end.
fn with_figures(source: &str, spec: &Spec, ty: Type, ulps: PerTier<[f64; 2]>) -> String {
    let number = |x: f64| if x.is_finite() { format!("{x:.2}") } else { "INF".into() };
    let tiers =
        Tier::BOUNDED.map(|it| format!("{}: [{}]", it.name(), ulps.at(it).map(number).join(", ")));
    let field = format!("    measured_{ty}: ");
    let end = source.find(&last_line(spec)).expect("the source has the Spec");
    let start = source[..end].rfind("= Spec {").expect("a Spec has a start");
    let old = match source[start..end].find(&field).map(|offset| start + offset) {
        Some(at) => at..at + source[at..].find('\n').expect("the line ends") + 1,
        None => end..end,
    };
    let line = format!("{field}PerTier {{ {} }},\n", tiers.join(", "));
    [&source[..old.start], &line, &source[old.end..]].concat()
}

#[test]
fn figures_go_to_their_own_spec() {
    for spec in estrin_math::SPECS {
        let (_, source) = files::containing("crates/math/src", &last_line(spec)).unwrap();
        for ty in super::TYPES {
            assert_eq!(with_figures(&source, spec, ty, spec.measured(ty)), source);
        }
    }
    let exp = Spec::named("exp").unwrap();
    let (other, start) = ("= Spec {\n    measured_f32: other,\n};\n", "= Spec {\n");
    let line = "    measured_f32: PerTier { precise: [0.50, 0.75], fast: [1.00, INF] },\n";
    let ulps = PerTier { precise: [0.5, 0.75], fast: [1.0, f64::INFINITY] };
    let added = with_figures(&[other, start, &last_line(exp)].concat(), exp, Type::F32, ulps);
    assert_eq!(added, [other, start, line, &last_line(exp)].concat());
}
