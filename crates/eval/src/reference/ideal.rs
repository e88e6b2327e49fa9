//! Runs a tape on real numbers, as the function would run if no float were ever rounded.

use std::cmp::Ordering::{self, Greater, Less};

use estrin_ir::{Imm, Opcode, Type};

use super::number::{Magnitude, Mantissa, Precision, Real};
use super::unrounded;
use crate::Bits;
use crate::exact::convert::{from_integer, sign_extend, to_integer};
use crate::exact::encoding::Encoding;
use crate::exact::float::holds;
use crate::operation::Operation;
use crate::tape::{Domain, Step};

#[derive(Clone)]
pub enum Value<'p, M> {
    Integer(Bits),
    Real(Real<'p, M>),
}

impl<M> Default for Value<'_, M> {
    fn default() -> Self {
        Value::Integer(0)
    }
}

impl<M: Mantissa> Value<'_, M> {
    /// Zero, for an integer.
    pub fn size(&self) -> Magnitude {
        if let Value::Real(real) = self { real.size() } else { Magnitude::ZERO }
    }
}

/// The precision is too low to settle an integer or a branch, or the steps have run out.
pub struct Undecided;

pub struct Ideal<'p, M> {
    pub precision: &'p Precision<M>,
    /// A loop that ends only because floats are rounded would otherwise run for ever.
    pub steps_left: u64,
}

impl<'p, M: Mantissa> Domain for Ideal<'p, M> {
    type Value = Value<'p, M>;
    type Error = Undecided;

    fn constant(&mut self, ty: Type, bits: Bits) -> Self::Value {
        match ty.format().and_then(Encoding::of) {
            Some(encoding) => Value::Real(self.precision.exactly(encoding.unpack(bits))),
            None => Value::Integer(bits),
        }
    }

    fn is_true(value: &Self::Value) -> bool {
        !matches!(value, Value::Integer(0))
    }

    fn apply(&mut self, step: &Step, slots: &mut [Self::Value]) -> Result<(), Undecided> {
        let operands = step.operands.map(|slot| &slots[slot as usize]);
        let results = self.results(&step.operation, operands)?;
        step.store(results, slots);
        Ok(())
    }
}

impl<'p, M: Mantissa> Ideal<'p, M> {
    pub fn results(
        &mut self,
        operation: &Operation,
        operands: [&Value<'p, M>; 4],
    ) -> Result<[Value<'p, M>; 2], Undecided> {
        use Opcode::*;
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Undecided)?;
        let (opcode, precision) = (operation.opcode, self.precision);
        let integer =
            |place: usize| if let Value::Integer(bits) = operands[place] { *bits } else { 0 };
        let real = |place: usize| match operands[place] {
            Value::Real(number) => number.clone(),
            Value::Integer(_) => precision.special(0.0),
        };
        let compare = |a, b| real(a).compare(&real(b)).ok_or(Undecided);
        let truth = |holds: bool| Value::Integer(holds.into());
        let result = match (opcode, operation.imm) {
            // A NaN here has neither a sign nor a payload, so what reads them has no true value.
            (CopySign, _) if real(1).is_nan() && !real(0).is_nan() => return Err(Undecided),
            (Bitcast, _) if real(0).is_nan() => return Err(Undecided),
            (Select, _) => operands[if Self::is_true(operands[0]) { 1 } else { 2 }].clone(),
            (CmpF, Imm::Float(predicate)) => truth(holds(predicate, compare(0, 1)?)),
            (ComplexEq | ComplexNeq, _) => {
                let is_equal = [compare(0, 2)?, compare(1, 3)?] == [Some(Ordering::Equal); 2];
                truth(is_equal == (opcode == ComplexEq))
            }
            (MaximumF | MaxNumF | MinimumF | MinNumF, _) => {
                let wanted = if matches!(opcode, MaximumF | MaxNumF) { Greater } else { Less };
                Value::Real(extreme(wanted, real(0), real(1), matches!(opcode, MaxNumF | MinNumF)))
            }
            (ClampF, _) => Value::Real(extreme(
                Greater,
                extreme(Less, real(0), real(2), false),
                real(1),
                false,
            )),
            (SIToFP | UIToFP, _) => {
                let number = from_integer(integer(0), opcode == SIToFP, operation.operand.bits());
                Value::Real(precision.exactly(number))
            }
            (FPToSI | FPToUI, _) => {
                let whole = real(0).trunc();
                let is_saturated = whole.size().exponent() > 128 && whole.class().is_some();
                if whole.is_unknown() || !whole.radius().is_zero() && !is_saturated {
                    return Err(Undecided);
                }
                Value::Integer(to_integer(
                    whole.midpoint(),
                    opcode == FPToSI,
                    operation.result.bits(),
                ))
            }
            _ => {
                let count = integer(if opcode == FPowI { 1 } else { 2 });
                let count = sign_extend(count, operation.last_width.min(Bits::BITS));
                return match unrounded(opcode, [0, 1, 2, 3].map(real), count) {
                    Some(results) => Ok(results.map(Value::Real)),
                    None => self.on_bits(operation, operands),
                };
            }
        };
        Ok([result, Value::default()])
    }

    /// An op on integers, or one that looks at a float's bits and so must round it.
    fn on_bits(
        &mut self,
        operation: &Operation,
        operands: [&Value<'p, M>; 4],
    ) -> Result<[Value<'p, M>; 2], Undecided> {
        let mut bits = [0; 4];
        for (bits, operand) in bits.iter_mut().zip(operands) {
            *bits = match (operand, operation.operand.format().and_then(Encoding::of)) {
                (Value::Integer(integer), _) => *integer,
                (Value::Real(real), Some(encoding)) => real.round(encoding).ok_or(Undecided)?,
                (Value::Real(_), None) => 0,
            };
        }
        Ok(operation.apply(bits).map(|bits| self.constant(operation.result, bits)))
    }
}

fn extreme<'p, M: Mantissa>(
    wanted: Ordering,
    x: Real<'p, M>,
    y: Real<'p, M>,
    skips_nan: bool,
) -> Real<'p, M> {
    match x.compare(&y) {
        Some(None) if x.is_nan() == skips_nan => y,
        Some(None) => x,
        Some(Some(Ordering::Equal)) if y.estimate().total_cmp(&x.estimate()) == wanted => y,
        Some(Some(order)) if order == wanted.reverse() => y,
        Some(Some(_)) => x,
        // Either will do where they overlap: (x + y ± |x - y|) / 2.
        None => (&x + &y + (x - y).abs().negated_if(wanted == Less)).scaled(-1),
    }
}
