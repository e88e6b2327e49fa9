//! One true result and its error, worked out far enough to be printed.
//!
//! A search needs each error only roughly, and often learns that a result is wrong long before it
//! knows the right one. So the input that is reported is run again, at rising precision, until every
//! digit that will be shown is the same for all the numbers that the true value might be.

use estrin_ir::{Scalar, Type};

use super::{HIGHEST_PRECISION, MOST_STEPS, Oracle, places, run, ulps};
use crate::exact::convert::to_integer;
use crate::exact::encoding::Encoding;
use crate::reference::number::{Attempt, Magnitude, Mantissa, Precision, Real};
use crate::reference::{Ideal, Value};
use crate::tape::Tape;

/// The top of the ladder. Above [`HIGHEST_PRECISION`] a step is slow, and few are allowed.
const TOP_PRECISION: i64 = 10_240;
const MOST_SLOW_STEPS: u64 = 1 << 12;

/// An error is worked out to 2^this ULP, or this share of itself.
const TOLERANCE_EXPONENT: i64 = -40;

/// More than any f64 needs, unless the true value is all but midway between two.
const MOST_DIGITS: i64 = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub truth: Truth,
    /// As in a [`Verdict`](super::Verdict), for a float whose error could be worked out.
    pub ulps: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    Integer(Scalar),
    /// Correctly rounded in decimal, to the fewest digits that single out the nearest number of 53
    /// bits, and spelled as Rust spells an f64. It may lie far outside the range of that type.
    Real(String),
    /// Finite, and with an exponent too large to keep count of.
    Huge,
    /// Not zero, and with an exponent too small to keep count of.
    Tiny,
    /// No precision was enough. That is so for a zero that is reached by cancellation.
    Unknown,
}

impl Oracle {
    /// The true value of the flat result `place` at `arguments`, and the error of that in `results`.
    pub fn measure(
        &mut self,
        arguments: &[Scalar],
        results: &[Scalar],
        place: usize,
    ) -> Measurement {
        let Oracle { tape, outputs, ladder, .. } = self;
        let best = Measurement { truth: Truth::Unknown, ulps: None };
        let mut measuring =
            Measuring { tape, outputs, arguments, got: results[place], place, best };
        ladder.climb(TOP_PRECISION, &mut measuring);
        measuring.best
    }
}

struct Measuring<'a> {
    tape: &'a Tape,
    outputs: &'a [Type],
    arguments: &'a [Scalar],
    got: Scalar,
    place: usize,
    /// What the precisions so far have settled.
    best: Measurement,
}

impl Attempt for Measuring<'_> {
    type Output = ();

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, _: bool) -> Option<()> {
        let is_slow = precision.width > HIGHEST_PRECISION;
        let steps_left = if is_slow { MOST_SLOW_STEPS } else { MOST_STEPS };
        let (slots, returned) =
            run(self.tape, &mut Ideal { precision, steps_left }, self.arguments)?;
        let value = |place: usize| &slots[returned[place] as usize];
        let truth = match value(self.place) {
            Value::Integer(bits) => {
                self.best.truth = Truth::Integer(Scalar::new(self.got.ty, *bits as u64));
                return Some(());
            }
            Value::Real(truth) => truth,
        };
        let parts = places(self.outputs).find(|parts| parts.contains(&self.place))?;
        let larger = parts.map(value).reduce(|a, b| if b.size() > a.size() { b } else { a })?;
        let (Value::Real(larger), Some(format)) = (larger, self.got.ty.format()) else {
            return None;
        };
        let (scale, is_scale_certain) = binade(larger);
        let encoding = Encoding::of(format)?;
        let got = precision.exactly(encoding.unpack(self.got.bits.into()));
        self.best.ulps = ulps(encoding, &got, truth, scale, TOLERANCE_EXPONENT).or(self.best.ulps);
        self.best.truth = describe(truth)?;
        self.best.ulps.filter(|_| is_scale_certain).map(drop)
    }
}

/// A size in the binade of `x`, and whether that is certain. The spacing of floats doubles at a power
/// of two, and a number that cannot be told from one is taken to be it.
fn binade<M: Mantissa>(x: &Real<M>) -> (Magnitude, bool) {
    if x.special().is_some() || x.size().is_zero() {
        return (x.size(), true);
    }
    let nearest = (x.size() * Magnitude::new(1.5, 0)).exponent();
    match (x.abs() - x.precision.integer(1).scaled(nearest)).class() {
        Some(-1.0) => (Magnitude::power_of_two(nearest - 1), true),
        class => (Magnitude::power_of_two(nearest), class.is_some()),
    }
}

/// `None` if `x` is not known well enough.
fn describe<M: Mantissa>(x: &Real<M>) -> Option<Truth> {
    let sign = if x.class()? < 0.0 { "-" } else { "" };
    Some(match x.special() {
        Some(special) => Truth::Real(format!("{special:?}").to_lowercase()),
        None if x.is_far() && x.size().exponent() > 0 => Truth::Huge,
        None if x.is_far() => Truth::Tiny,
        None => Truth::Real(format!("{sign}{}", decimal(&x.abs())?)),
    })
}

/// The text of a positive number; see [`Truth::Real`].
fn decimal<M: Mantissa>(x: &Real<M>) -> Option<String> {
    if x.radius() > x.size().scaled(-80) {
        return None;
    }
    // The place of the leading digit. This is at most two too low, which the digits will show.
    let lowest_lead = (x.size().exponent() as f64 * std::f64::consts::LOG10_2).floor() as i64 - 1;
    let nearest_53_bits = |y: &Real<M>| y.clone().scaled(-x.size().exponent()).round(Encoding::F64);
    // Each candidate ends at the place `last`, and so is a whole number times 10^last.
    (lowest_lead - MOST_DIGITS - 2..=lowest_lead + 2).rev().find_map(|last| {
        let scaled = times_ten_to(x, -last);
        let whole = scaled.nearest();
        let error = (&scaled - &whole).abs() - x.precision.integer(1).scaled(-1);
        let digits = to_integer(whole.midpoint(), false, 128).to_string();
        let lead = last + digits.len() as i64 - 1;
        // Below 1e16 there is a digit after the point, and it must be a true one.
        let is_positional = (-4..16).contains(&lead);
        if error.class() != Some(-1.0) || whole.is_zero() || is_positional && last >= 0 {
            return None;
        }
        let reads_back = nearest_53_bits(&times_ten_to(&whole, last))
            .is_some_and(|bits| Some(bits) == nearest_53_bits(x));
        (reads_back || digits.len() as i64 >= MOST_DIGITS).then(|| match lead {
            _ if !is_positional => {
                let (first, rest) = digits.split_at(1);
                let rest = rest.trim_end_matches('0');
                format!("{first}{}{rest}e{lead}", if rest.is_empty() { "" } else { "." })
            }
            ..0 => format!("0.{digits:0>width$}", width = -last as usize),
            _ => format!("{}.{}", &digits[..=lead as usize], &digits[lead as usize + 1..]),
        })
    })
}

fn times_ten_to<'p, M: Mantissa>(x: &Real<'p, M>, power: i64) -> Real<'p, M> {
    let factor = x.precision.integer(10).powi(power.abs().into());
    if power < 0 { x / factor } else { x * factor }
}
