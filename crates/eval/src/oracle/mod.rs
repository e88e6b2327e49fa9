//! How far a function's computed results are from the true ones, by ball arithmetic and Ziv's strategy.
//!
//! The function is run as written, but on *balls*: a midpoint and a radius, within which the value
//! that no rounding has touched is sure to lie. If the last ball is too wide to tell the error, the
//! whole run is repeated at a higher precision. For `sqrt(x + 1) - sqrt(x)` at 1e60:
//!
//! ```text
//! precision      sqrt(x + 1)       the difference       the error of a computed 0.0
//! 120 bits       1e30 ± 1e-6       0 ± 2e-6             not known
//! 256 bits       1e30 ± 1e-47      5e-31 ± 2e-47        5.7e15 ULP
//! ```
//!
//! A verdict is given only when it holds for every number in the ball. Where no precision is enough,
//! as when a true value lies exactly on the jump of a `floor`, there is none. `truth` works one value
//! out to all its printed digits, and `blame` finds the op that lost them.

mod ball;
mod blame;
mod rounded;
mod truth;

use std::ops::Range;

use estrin_ir::{Diagnostic, Function, Location, Scalar, Type};
use smallvec::SmallVec;

pub use ball::{Ball, Balls};
pub use blame::{Blame, Cause};
pub use truth::{Measurement, Truth};

use crate::exact::convert::sign_extend;
use crate::exact::encoding::Encoding;
use crate::interpreter::tape_of;
use crate::operation::parts;
use crate::reference::number::{Attempt, Ladder, Magnitude, Mantissa, Precision, Real};
use crate::reference::{Ideal, Value};
use crate::tape::{Domain, Slot, Tape};

/// An error is known to within 2^this ULP, or this share of itself if it is larger than 1.
const TOLERANCE_EXPONENT: i64 = -12;

/// Enough bits to cancel the largest f64 and still see the smallest.
const HIGHEST_PRECISION: i64 = 2560;

const MOST_STEPS: u64 = 1 << 20;

/// A step of a tape takes as long as so many operations on narrow balls.
const OPERATIONS_PER_STEP: u64 = 5;

/// The true results of a function that has not been expanded: those with nothing rounded.
pub struct Oracle {
    tape: Tape,
    outputs: Vec<Type>,
    locations: Vec<Location>,
    ladder: Ladder,
    effort: u64,
}

/// The worst of the results for one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// In units of the spacing of floats at the true value, or at the larger part of a complex one.
    /// In the last binade infinity is one step past the largest float; any other wrong infinity or
    /// NaN is infinitely wrong. The sign of a zero does not count.
    pub ulps: f64,
    /// Among the flat results, where a complex number takes two places.
    pub place: usize,
    /// The true value, known only as well as `ulps` needed: [`Oracle::measure`] has its digits.
    pub truth: f64,
}

type Verdicts = SmallVec<[Verdict; 4]>;

impl Oracle {
    pub fn new(function: &Function) -> Result<Oracle, Diagnostic> {
        let outputs = function.signature.outputs.clone();
        let formats = outputs.iter().filter_map(|ty| Encoding::of(ty.format()?));
        let precision = formats.map(Encoding::precision).max().unwrap_or(53);
        let mut locations = vec![Location::default(); function.ir.op_count()];
        function.ir.walk(function.region, &mut |op| {
            locations[op.as_u32() as usize] = function.ir[op].location;
        });
        let ladder = Ladder::new(i64::from(precision) - TOLERANCE_EXPONENT + 4);
        Ok(Oracle { tape: tape_of(function)?, outputs, locations, ladder, effort: 0 })
    }

    /// The error of `results` at `arguments`, both flat. `None` if no precision decides the true
    /// values, as at the jump of `floor(log10(x))`, or if there are none.
    pub fn judge(&mut self, arguments: &[Scalar], results: &[Scalar]) -> Option<Verdict> {
        self.judge_each(arguments, results)?.pop()
    }

    /// As `judge`, for several rows of results laid end to end, and at little more cost.
    pub fn judge_each(&mut self, arguments: &[Scalar], results: &[Scalar]) -> Option<Verdicts> {
        let Oracle { tape, outputs, ladder, effort, .. } = self;
        ladder.climb(HIGHEST_PRECISION, &mut Judging { tape, outputs, arguments, results, effort })
    }

    /// The work done so far, in the time of a simple step at the lowest precision. It does not depend on the host.
    pub fn effort(&self) -> u64 {
        self.effort
    }
}

struct Judging<'a> {
    tape: &'a Tape,
    outputs: &'a [Type],
    arguments: &'a [Scalar],
    results: &'a [Scalar],
    effort: &'a mut u64,
}

impl Attempt for Judging<'_> {
    type Output = Verdicts;

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, _: bool) -> Option<Verdicts> {
        let (slots, returned) = run_counted(self.tape, precision, self.arguments, self.effort)?;
        let truth = |place: usize| &slots[returned[place] as usize];
        let rows = self.results.chunks(returned.len().max(1));
        rows.map(|results| verdict(self.outputs, results, truth)).collect()
    }
}

fn verdict<'v, 'p: 'v, M: Mantissa + 'p>(
    outputs: &[Type],
    results: &[Scalar],
    truth: impl Fn(usize) -> &'v Value<'p, M>,
) -> Option<Verdict> {
    let mut worst: Option<Verdict> = None;
    for places in places(outputs) {
        let sizes = places.clone().map(|place| truth(place).size());
        let scale = sizes.fold(Magnitude::ZERO, Magnitude::max);
        for place in places {
            let (ulps, truth) = error(results[place], truth(place), scale)?;
            if worst.is_none_or(|worst| ulps > worst.ulps) {
                worst = Some(Verdict { ulps, place, truth });
            }
        }
    }
    worst
}

/// The flat places of each result.
fn places(outputs: &[Type]) -> impl Iterator<Item = Range<usize>> {
    outputs.iter().scan(0, |end, &ty| {
        let start = std::mem::replace(end, *end + parts(ty).len());
        Some(start..*end)
    })
}

/// All the slots after a run, and those of the results.
fn run<'t, D: Domain>(
    tape: &'t Tape,
    domain: &mut D,
    arguments: &[Scalar],
) -> Option<(Vec<D::Value>, &'t [Slot])> {
    let mut slots = tape.new_slots(domain);
    for (&slot, argument) in tape.arguments.iter().zip(arguments) {
        slots[slot as usize] = domain.constant(argument.ty, argument.bits.into());
    }
    let returned = tape.run(domain, &mut slots).ok()?;
    Some((slots, returned))
}

/// A run with nothing rounded, whose work is added to `effort`.
fn run_counted<'t, 'p, M: Mantissa>(
    tape: &'t Tape,
    precision: &'p Precision<M>,
    arguments: &[Scalar],
    effort: &mut u64,
) -> Option<(Vec<Value<'p, M>>, &'t [Slot])> {
    let mut ideal = Ideal { precision, steps_left: MOST_STEPS };
    precision.take_effort();
    let run = run(tape, &mut ideal, arguments);
    *effort += MOST_STEPS - ideal.steps_left + 1 + precision.take_effort() / OPERATIONS_PER_STEP;
    run
}

/// The error in ULPs at `scale`, and the true value.
fn error<M: Mantissa>(got: Scalar, truth: &Value<M>, scale: Magnitude) -> Option<(f64, f64)> {
    match truth {
        Value::Integer(bits) => {
            let truth =
                if got.ty == Type::I1 { *bits as i128 } else { sign_extend(*bits, got.ty.bits()) };
            let got = if got.ty == Type::I1 { got.bits as i64 } else { got.signed() };
            Some((truth.abs_diff(got.into()) as f64, truth as f64))
        }
        Value::Real(truth) => {
            let encoding = Encoding::of(got.ty.format()?)?;
            let got = truth.precision.exactly(encoding.unpack(got.bits.into()));
            let nearest = f64::from_bits(truth.round_midpoint(Encoding::F64) as u64);
            Some((ulps(encoding, &got, truth, scale, TOLERANCE_EXPONENT)?, nearest))
        }
    }
}

/// `None` unless it is known to within 2^`tolerance` ULP, or that share of itself.
fn ulps<'p, M: Mantissa>(
    encoding: Encoding,
    got: &Real<'p, M>,
    truth: &Real<'p, M>,
    scale: Magnitude,
    tolerance: i64,
) -> Option<f64> {
    if truth.is_unknown() {
        return None;
    } else if !truth.is_finite() || got.is_nan() {
        let is_same = truth.special() == got.special() || truth.is_nan() && got.is_nan();
        return Some(if is_same { 0.0 } else { f64::INFINITY });
    }
    let top = i64::from(encoding.format().bias()) + 1;
    if got.is_infinite() && (truth.size() + truth.radius()).exponent() < top - 1 {
        return Some(f64::INFINITY);
    }
    let capped = |x: &Real<'p, M>| match x.is_infinite() || x.size().exponent() >= top {
        true => x.precision.integer(1).scaled(top).copysign(x),
        false => x.clone(),
    };
    let difference = capped(got) - capped(truth);
    let ulp = scale.exponent().min(top - 1) + 1 - i64::from(encoding.precision());
    let ulp = Magnitude::power_of_two(ulp.max(encoding.least_exponent()));
    // The spacing must be known too, however large the error.
    let is_known = !difference.is_unknown()
        && difference.radius() <= ulp.max(difference.size().min(scale)).scaled(tolerance);
    is_known.then(|| (difference.size() / ulp).to_f64().min(f64::MAX))
}
