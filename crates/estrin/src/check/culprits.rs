//! The ops that are to blame for the bad inputs, each with the intervals in which it is.

use std::mem::discriminant;
use std::ops;

use estrin_eval::{Blame, Cause, Oracle};
use estrin_ir::{Opcode, Scalar};

use super::Range;
use super::axis::Axis;
use super::findings::Sample;
use super::intervals::{Interval, Stretch};
use crate::counted;

/// The most bad inputs that are traced, and how many samples pay for each.
const MOST_TRACED: usize = 512;
const SAMPLES_PER_TRACE: usize = 16;

/// The most borders between culprits that are found by bisection.
const MOST_BORDERS: usize = 8;

/// So many inputs of other culprits in a row part two intervals.
const NARROWEST_GAP: usize = 6;

/// With several arguments, an interval that ends within this share of the plot from the end of a
/// bad interval is taken to reach it.
const REACH: f64 = 0.08;

const MOST_CULPRITS: usize = 5;

/// An operation that loses digits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Culprit {
    /// `cancellation`, `sensitivity`, `overflow`, `underflow` or `threshold`.
    pub cause: &'static str,
    /// As the report has it: `this sum loses up to 24 bits to cancellation`.
    pub description: String,
    /// Its bytes in the program's text, if there is one.
    pub span: Option<ops::Range<usize>>,
    /// Where it is to blame. An argument may have several, and one that has none does not matter.
    pub ranges: Vec<Range>,
    pub(super) intervals: Vec<Interval>,
}

/// An input, and the op that is most to blame there.
struct Trace {
    arguments: Vec<Scalar>,
    /// Of the result with the error.
    place: usize,
    blame: Blame,
}

fn is_same(a: &Blame, b: &Blame) -> bool {
    (a.span, a.opcode, discriminant(&a.cause)) == (b.span, b.opcode, discriminant(&b.cause))
}

/// The commonest first. That of the worst input is among them, even if no input is bad.
pub(super) fn find(
    oracle: &mut Oracle,
    axes: &[Axis],
    stretches: &[Stretch],
    worst: &Sample,
    samples: &[&[Sample]],
    bound: f64,
) -> Vec<Culprit> {
    let mut trace = |arguments: &[Scalar], place| {
        Some(Trace { blame: oracle.blame(arguments, place)?, arguments: arguments.to_vec(), place })
    };
    let mut traces = Vec::from_iter(trace(&worst.arguments, worst.verdict.place));
    let of_worst = traces.first().map(|it| it.blame);
    let samples = samples.iter().copied().flatten();
    let count = (samples.clone().count() / SAMPLES_PER_TRACE).clamp(16, MOST_TRACED);
    let bad: Vec<_> = samples.filter(|sample| sample.verdict.ulps > bound).collect();
    let chosen = bad.iter().step_by(bad.len().div_ceil(count).max(1));
    traces.extend(chosen.filter_map(|it| trace(&it.arguments, it.verdict.place)));

    let mut tally: Vec<(Blame, usize)> = Vec::new();
    for Trace { blame, .. } in &traces {
        match tally.iter_mut().find(|it| is_same(&it.0, blame)) {
            Some(entry) => entry.1 += 1,
            None => tally.push((*blame, 1)),
        }
    }
    let is_worst = |blame: &Blame| of_worst.is_some_and(|it| is_same(&it, blame));
    tally.retain(|(blame, count)| is_worst(blame) || count * 100 >= traces.len());
    tally.sort_by_key(|(blame, count)| (!is_worst(blame), usize::MAX - count));
    tally.truncate(MOST_CULPRITS);
    tally.sort_by_key(|it| usize::MAX - it.1);

    let varying: Vec<usize> = (0..axes.len()).filter(|&place| axes[place].varies()).collect();
    if let ([place], MOST_TRACED) = (&varying[..], count) {
        bisect_borders(&axes[*place], *place, &mut traces, trace);
    }
    let culprit = |(blame, _): &(Blame, usize)| {
        let bad = stretches.iter().filter(|it| it.1.is_some());
        let within = bad.flat_map(|it| runs(axes, it.0, &traces, blame, varying.len() == 1));
        let intervals: Vec<_> =
            within.filter(|it| varying.len() == 1 || !it.is_whole(axes)).collect();
        let own = traces.iter().filter(|it| is_same(&it.blame, blame));
        let (cause, description) = describe(blame, own.map(|it| it.blame.cause));
        let span = blame.span.start as usize..blame.span.end as usize;
        let ranges = intervals.iter().map(|it| it.range(axes)).collect();
        Culprit { cause, description, span: (!span.is_empty()).then_some(span), ranges, intervals }
    };
    tally.iter().map(culprit).collect()
}

/// Adds traces on both sides of each point at which one culprit takes over from another.
fn bisect_borders(
    axis: &Axis,
    place: usize,
    traces: &mut Vec<Trace>,
    mut trace: impl FnMut(&[Scalar], usize) -> Option<Trace>,
) {
    let rank = |trace: &Trace| axis.rank(trace.arguments[place]);
    traces.sort_by_key(rank);
    let borders =
        (1..traces.len()).filter(|&at| !is_same(&traces[at - 1].blame, &traces[at].blame));
    for at in borders.take(MOST_BORDERS).collect::<Vec<_>>() {
        let mut sides = [at - 1, at];
        while let [low, high] = sides.map(|side| rank(&traces[side]))
            && high - low > 1
        {
            let mut arguments = traces[at].arguments.clone();
            arguments[place] = axis.value(low.midpoint(high));
            let Some(middle) = trace(&arguments, traces[at].place) else { break };
            sides[usize::from(!is_same(&middle.blame, &traces[at - 1].blame))] = traces.len();
            traces.push(middle);
        }
    }
}

/// The parts of a bad interval in which one op is to blame. Where other arguments vary too, culprits
/// mingle, and only the first and the last input of each say anything.
fn runs(
    axes: &[Axis],
    bad: Interval,
    traces: &[Trace],
    blame: &Blame,
    is_alone: bool,
) -> Vec<Interval> {
    let axis = &axes[bad.place];
    let ranked =
        traces.iter().map(|it| (axis.rank(it.arguments[bad.place]), is_same(&it.blame, blame)));
    let mut ranked: Vec<_> = ranked.filter(|it| bad.holds(it.0)).collect();
    ranked.sort_unstable();
    let own: Vec<usize> = (0..ranked.len()).filter(|&index| ranked[index].1).collect();
    let position = |rank| axis.position(axis.value(rank)).unwrap_or_default();
    let end = |index: usize, side: usize| {
        let (rank, limit) = (ranked[index].0, bad.ranks[side]);
        let is_outermost = index == [0, ranked.len() - 1][side];
        let is_near =
            !is_alone && own.len() > 2 && (position(rank) - position(limit)).abs() < REACH;
        if is_outermost || is_near { limit } else { rank }
    };
    let interval = |run: &[usize]| {
        let ranks = [end(run[0], 0), end(run[run.len() - 1], 1)];
        let [low, high] = Interval { ranks, ..bad }.rounded(axis).ranks;
        Interval { ranks: [low.max(bad.ranks[0]), high.min(bad.ranks[1])], ..bad }
    };
    let gap = NARROWEST_GAP.max(ranked.len() / 32);
    own.chunk_by(|a, b| !is_alone || b - a <= gap).map(interval).collect()
}

/// The name of its cause, and a sentence. `causes` are those at each of its inputs.
fn describe(blame: &Blame, causes: impl Iterator<Item = Cause>) -> (&'static str, String) {
    let op = match blame.opcode {
        Opcode::AddF | Opcode::ComplexAdd | Opcode::Fma => "sum",
        Opcode::SubF | Opcode::ComplexSub => "difference",
        Opcode::MulF | Opcode::ComplexMul => "product",
        Opcode::DivF | Opcode::ComplexDiv => "quotient",
        Opcode::PowF | Opcode::FPowI | Opcode::ComplexPow => "power",
        Opcode::CmpF => "comparison",
        opcode => &format!("`{}`", opcode.name().rsplit('.').next().unwrap_or_default()),
    };
    let bits = causes.filter_map(|cause| match cause {
        Cause::Cancellation { bits } | Cause::Sensitivity { bits } => Some(bits as usize),
        _ => None,
    });
    let (least, most) =
        bits.fold((usize::MAX, 0), |(least, most), it| (it.min(least), it.max(most)));
    let (cause, what) = match blame.cause {
        Cause::Cancellation { .. } => {
            let limit = if least < most { "up to " } else { "" };
            ("cancellation", format!("loses {limit}{} to cancellation", counted(most, "bit")))
        }
        Cause::Sensitivity { .. } => {
            let limit = if least < most { "up to" } else { "about" };
            (
                "sensitivity",
                format!("magnifies the rounding error of its operand by {limit} 2^{most}"),
            )
        }
        Cause::Overflow => ("overflow", "overflows, though the result need not".into()),
        Cause::Underflow => ("underflow", "underflows, and its lost digits matter".into()),
        Cause::Threshold => {
            ("threshold", "changes abruptly here, and rounding moves its operand across".into())
        }
    };
    (cause, format!("this {op} {what}"))
}
