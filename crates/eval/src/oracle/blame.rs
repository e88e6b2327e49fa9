//! Finds the op that loses the most digits, by shadow execution.
//!
//! Each value is computed twice: with each op correctly rounded, and as a ball with nothing rounded.
//! The distance between the two is its error. An op's *gain* is the error of its result over that of
//! the operand which brings in the most. Each value carries a suspect: the op with the largest gain
//! on the way to it. For `log(1 + x)` at 1e-10:
//!
//! ```text
//! s = AddF 1.0 x      0.04 ULP      no suspect
//! y = Log s           6.4e8 ULP     `Log`, since its operand's error counts as half a ULP at least
//! ```
//!
//! A value that is within a few ULPs has no suspect, so a loss that later ops made good is not blamed.
//! The exception is an overflow or an underflow, which stays the suspect while the value is out of range.

use estrin_ir::{Op, Opcode, Scalar, Span, Type};

use super::{HIGHEST_PRECISION, MOST_STEPS, Oracle, error, run};
use crate::Bits;
use crate::exact::encoding::{Encoding, Unpacked};
use crate::reference::number::{Attempt, Magnitude, Mantissa, Precision};
use crate::reference::{Ideal, Value};
use crate::tape::{Domain, Step, Tape};

/// A value that is off by fewer ULPs than this has lost nothing worth explaining.
const NOTABLE_ULPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blame {
    pub opcode: Opcode,
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A sum of nearly opposite terms keeps their rounding errors, and loses so many leading bits.
    Cancellation {
        bits: u32,
    },
    /// The op is so steep that it magnifies the rounding error of an operand by 2^`bits`.
    Sensitivity {
        bits: u32,
    },
    Overflow,
    Underflow,
    /// Rounding put an operand on the wrong side of a comparison, a step or an edge of the domain.
    Threshold,
}

impl Oracle {
    /// The op that is most to blame for the error of the flat result `place`. `None` if that error
    /// is small when each op is correctly rounded, or no one op stands out.
    pub fn blame(&mut self, arguments: &[Scalar], place: usize) -> Option<Blame> {
        let mut tracing = Tracing { tape: &self.tape, arguments, place };
        let Suspect { op, opcode, cause, .. } =
            self.ladder.climb(HIGHEST_PRECISION, &mut tracing)??;
        Some(Blame { opcode, span: self.locations[op.as_u32() as usize].span, cause })
    }
}

#[derive(Clone, Copy)]
struct Suspect {
    op: Op,
    opcode: Opcode,
    cause: Cause,
    /// The factor by which it raises the error.
    gain: f64,
}

/// A value as computed, beside its true value.
#[derive(Clone)]
struct Shadowed<'p, M> {
    computed: Bits,
    truth: Value<'p, M>,
    /// The distance between the two, for floats.
    distance: Magnitude,
    /// The same in ULPs; `None` if the precision does not tell.
    ulps: Option<f64>,
    suspect: Option<Suspect>,
}

impl<M> Default for Shadowed<'_, M> {
    fn default() -> Self {
        let (computed, truth, suspect) = Default::default();
        Shadowed { computed, truth, distance: Magnitude::ZERO, ulps: Some(0.0), suspect }
    }
}

impl<'p, M: Mantissa> Shadowed<'p, M> {
    fn new(ty: Type, computed: Bits, truth: Value<'p, M>) -> Self {
        let mut value = Shadowed { computed, truth, ..Shadowed::default() };
        value.ulps = match (&value.truth, ty.format().and_then(Encoding::of)) {
            (Value::Real(truth), Some(encoding)) => {
                value.distance =
                    (truth.precision.exactly(encoding.unpack(computed)) - truth).size();
                let got = Scalar::new(Type::Float(encoding.format()), computed as u64);
                error(got, &value.truth, truth.size()).map(|(ulps, _)| ulps)
            }
            (Value::Integer(truth), _) if *truth != computed => Some(f64::INFINITY),
            _ => Some(0.0),
        };
        value
    }

    fn size(&self) -> Magnitude {
        self.truth.size()
    }

    fn ulps(&self) -> f64 {
        self.ulps.unwrap_or(0.0)
    }
}

struct Shadow<'p, M> {
    ideal: Ideal<'p, M>,
    is_in_doubt: bool,
}

impl<'p, M: Mantissa> Domain for Shadow<'p, M> {
    type Value = Shadowed<'p, M>;
    type Error = ();

    fn constant(&mut self, ty: Type, bits: Bits) -> Self::Value {
        Shadowed { computed: bits, truth: self.ideal.constant(ty, bits), ..Shadowed::default() }
    }

    fn is_true(value: &Self::Value) -> bool {
        value.computed != 0
    }

    fn apply(&mut self, step: &Step, slots: &mut [Self::Value]) -> Result<(), ()> {
        let operands = step.operands.map(|slot| &slots[slot as usize]);
        let computed = step.operation.apply(operands.map(|operand| operand.computed));
        let truths = self.ideal.results(&step.operation, operands.map(|operand| &operand.truth));
        let mut results: [Self::Value; 2] = Default::default();
        let types = step.operation.result_types();
        for (((result, ty), computed), truth) in
            results.iter_mut().zip(types).zip(computed).zip(truths.map_err(drop)?)
        {
            *result = Shadowed::new(ty, computed, truth);
            result.suspect = suspect(step, operands, result);
            self.is_in_doubt |= result.ulps.is_none();
        }
        step.store(results, slots);
        Ok(())
    }
}

/// This step, or the suspect of the operand that brings in the most error.
fn suspect<M: Mantissa>(
    step: &Step,
    operands: [&Shadowed<M>; 4],
    result: &Shadowed<M>,
) -> Option<Suspect> {
    use Opcode::*;
    let (op, opcode) = (step.source, step.operation.opcode);
    if let Some(cause) = left_range(step, operands, result) {
        return Some(Suspect { op, opcode, cause, gain: f64::INFINITY });
    }
    let is_sum = matches!(opcode, AddF | SubF | Fma | ComplexAdd | ComplexSub);
    let source = match opcode {
        Select if operands[0].ulps() == 0.0 => {
            operands[if operands[0].computed != 0 { 1 } else { 2 }]
        }
        AddF | SubF if result.ulps().is_finite() => {
            operands[usize::from(operands[1].distance > operands[0].distance)]
        }
        _ => operands.into_iter().max_by(|a, b| a.ulps().total_cmp(&b.ulps()))?,
    };
    // An overflow or an underflow counts as no error until a later op brings it back into range.
    let out_of_range =
        |operand: &&Shadowed<M>| operand.suspect.is_some_and(|s| s.gain.is_infinite());
    let inherited = operands.into_iter().find(out_of_range).filter(|_| opcode != Select);
    let inherited = inherited.unwrap_or(source).suspect;
    if result.ulps() < NOTABLE_ULPS {
        return inherited.filter(|_| !is_normal(step, result.computed));
    }
    let gain = (result.ulps() / source.ulps().max(0.5)).min(f64::MAX);
    let largest = operands.into_iter().map(Shadowed::size).fold(Magnitude::ZERO, Magnitude::max);
    let precision = step.operation.result.format().map_or(0, |format| format.mantissa_bits() + 1);
    let cause = if is_sum || opcode == ComplexMul {
        let lost = largest.exponent() - result.size().exponent();
        let lost = if opcode == ComplexMul { gain.log2() as i64 } else { lost };
        Cause::Cancellation { bits: lost.clamp(1, precision.into()) as u32 }
    } else if result.ulps().is_infinite()
        || matches!(opcode, Floor | Ceil | Trunc | Round | RoundEven)
    {
        Cause::Threshold
    } else {
        Cause::Sensitivity { bits: (gain.log2().ceil() as u32).min(precision) }
    };
    // Once every digit is gone, nothing later can be more to blame.
    let is_beyond_harm = source.ulps() >= (1u128 << precision.max(2) >> 2) as f64;
    let is_worse = inherited.is_none_or(|other| !is_beyond_harm && gain > other.gain);
    if is_worse && gain > 2.0 { Some(Suspect { op, opcode, cause, gain }) } else { inherited }
}

/// Whether this step overflows or underflows from operands that had not.
fn left_range<M: Mantissa>(
    step: &Step,
    operands: [&Shadowed<M>; 4],
    result: &Shadowed<M>,
) -> Option<Cause> {
    let encoding = Encoding::of(step.operation.result.format()?)?;
    let is_harmed = |operand: &Shadowed<M>| operand.suspect.is_some();
    if result.size().is_zero() || operands.into_iter().any(is_harmed) {
        return None;
    }
    let least_normal = encoding.least_exponent() + i64::from(encoding.precision()) - 1;
    match result.size().exponent() {
        exponent if exponent > encoding.format().bias().into() => Some(Cause::Overflow),
        exponent if exponent >= least_normal || result.distance.is_zero() => None,
        // A sum that is so small is exact, so its error is that of its larger terms.
        _ if matches!(step.operation.opcode, Opcode::AddF | Opcode::SubF) => {
            Some(Cause::Cancellation { bits: encoding.precision() })
        }
        _ => Some(Cause::Underflow),
    }
}

fn is_normal(step: &Step, bits: Bits) -> bool {
    step.operation.result.format().and_then(Encoding::of).is_none_or(|encoding| {
        let Unpacked::Finite { mantissa, .. } = encoding.unpack(bits) else { return false };
        mantissa >> (encoding.precision() - 1) != 0
    })
}

struct Tracing<'a> {
    tape: &'a Tape,
    arguments: &'a [Scalar],
    place: usize,
}

impl Attempt for Tracing<'_> {
    type Output = Option<Suspect>;

    fn at<M: Mantissa>(&mut self, precision: &Precision<M>, is_last: bool) -> Option<Self::Output> {
        let ideal = Ideal { precision, steps_left: MOST_STEPS };
        let mut shadow = Shadow { ideal, is_in_doubt: false };
        let (slots, returned) = run(self.tape, &mut shadow, self.arguments)?;
        let result = &slots[returned[self.place] as usize];
        let suspect = result.suspect.filter(|_| result.ulps() >= NOTABLE_ULPS);
        (is_last || !shadow.is_in_doubt).then_some(suspect)
    }
}
