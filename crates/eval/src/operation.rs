//! One op at given types, resolved to the function that defines it.

use std::num::Wrapping;

use estrin_ir::{Dialect, Imm, Opcode, Relation, Scalar, Traits, Type};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use smallvec::SmallVec;

use crate::exact::arithmetic::{Arithmetic, for_encoding};
use crate::exact::convert::{from_integer, rounding_mode, sign_extend, to_integer};
use crate::exact::encoding::Encoding;
use crate::exact::integer::Whole;
use crate::exact::{float, integer};
use crate::{Bits, mask, reference};

/// Operands and results are flat: a complex number takes two places, and spare places hold anything.
type Definition = fn(&Operation, [Bits; 4]) -> Option<[Bits; 2]>;

/// An elementwise op on integers of at most 128 bits, floats or complex numbers.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    pub imm: Imm,
    /// The type of the first operand.
    pub operand: Type,
    /// The width of the last operand, which differs in a power.
    pub last_width: u32,
    /// The type of the first result.
    pub result: Type,
    definition: Definition,
}

impl Operation {
    /// `None` if estrin cannot compute in one of the types, or the op is not elementwise.
    pub fn new(opcode: Opcode, imm: Imm, operands: &[Type], result: Type) -> Option<Operation> {
        use Opcode::*;
        let (&operand, last) = (operands.first()?, operands.last()?);
        if !operands.iter().chain([&result]).all(|&ty| is_computable(ty)) {
            return None;
        }
        let encoding = operand.format().and_then(Encoding::of);
        let definition: Definition = match opcode {
            Select if result.is_complex() => return None,
            Select => |_, [condition, a, b, _]| Some([if condition != 0 { a } else { b }, 0]),
            Bitcast => |_, [bits, ..]| Some([bits, 0]),
            ComplexBitcast => complex_bitcast,
            Lookup => look_up,
            JoinWords => |_, [low, high, ..]| Some([low | high << 32, 0]),
            LowWord => |_, [bits, ..]| Some([bits & mask(32), 0]),
            HighWord => |_, [bits, ..]| Some([bits >> 32, 0]),
            ExtF | TruncF | SIToFP | UIToFP | FPToSI | FPToUI | FromHalf | ToHalf => convert,
            _ if opcode.is(Traits::APPROXIMATE) => reference::correctly_rounded,
            _ if opcode.dialect() == Dialect::Complex => for_encoding!(encoding?, on_complex),
            FPowI => for_encoding!(encoding?, float_power),
            _ if operand.is_float() => for_encoding!(encoding?, on_floats),
            _ if operand.bits() <= 64 => on_narrow_integers,
            _ => on_wide_integers,
        };
        let last_width = last.bits();
        let operation = Operation { opcode, imm, operand, last_width, result, definition };
        // A definition refuses the ops that are not its own, whatever the operands.
        definition(&operation, [0; 4]).map(|_| operation)
    }

    #[inline]
    pub fn apply(&self, operands: [Bits; 4]) -> [Bits; 2] {
        (self.definition)(self, operands).expect("`new` saw that the op is defined")
    }

    /// The type of each flat result.
    pub fn result_types(&self) -> SmallVec<[Type; 2]> {
        match self.opcode.info().relation {
            Relation::Pair(..) => [self.result; 2].into(),
            Relation::Carry => [self.result, Type::I1].into(),
            _ => parts(self.result).collect(),
        }
    }

    fn wrap_integers(&self, [low, high]: [i128; 2]) -> [Bits; 2] {
        [low, high].map(|number| number as Bits & mask(self.result.bits()))
    }
}

/// The results of an op on scalars. A complex operand or result is two scalars, and `result` is the
/// type of the first result. `None` if it is not such an op, or estrin cannot compute in its types.
pub fn evaluate(
    opcode: Opcode,
    imm: Imm,
    operands: &[Scalar],
    result: Type,
) -> Option<SmallVec<[Scalar; 2]>> {
    let mut types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.ty).collect();
    if opcode.info().relation.arity()? < operands.len() {
        types[0] = Type::Complex(types[0].format()?);
    }
    let operation = Operation::new(opcode, imm, &types, result)?;
    let bits = std::array::from_fn(|place| operands.get(place).map_or(0, |x| x.bits.into()));
    let results = operation.result_types().into_iter().zip(operation.apply(bits));
    results.map(|(ty, bits)| (ty.bits() <= 64).then(|| Scalar::new(ty, bits as u64))).collect()
}

/// Whether values of `ty` fit in [`Bits`] and have arithmetic.
pub fn is_computable(ty: Type) -> bool {
    match ty.format() {
        Some(format) => Encoding::of(format).is_some(),
        None => ty.is_int() && ty.bits() <= Bits::BITS,
    }
}

/// The real type of each place that a value of `ty` takes.
pub fn parts(ty: Type) -> impl ExactSizeIterator<Item = Type> + Clone {
    match ty {
        Type::Complex(format) => std::iter::repeat_n(Type::Float(format), 2),
        _ => std::iter::repeat_n(ty, 1),
    }
}

fn on_floats<F: Arithmetic>(op: &Operation, operands: [Bits; 4]) -> Option<[Bits; 2]> {
    Some([float::real::<F>(op.opcode, op.imm, operands)?, 0])
}

fn float_power<F: Arithmetic>(
    op: &Operation,
    [base, exponent, ..]: [Bits; 4],
) -> Option<[Bits; 2]> {
    on_floats::<F>(op, [base, sign_extend(exponent, op.last_width) as Bits, 0, 0])
}

fn on_complex<F: Arithmetic>(op: &Operation, operands: [Bits; 4]) -> Option<[Bits; 2]> {
    float::complex::<F>(op.opcode, operands)
}

fn on_narrow_integers(op: &Operation, [a, b, ..]: [Bits; 4]) -> Option<[Bits; 2]> {
    let width = op.operand.bits();
    let [a, b] = [a, b].map(|bits| Wrapping(sign_extend(bits, width)));
    Some(op.wrap_integers(integer::apply(op.opcode, op.imm, width, a, b)?.map(|number| number.0)))
}

fn on_wide_integers(op: &Operation, [a, b, ..]: [Bits; 4]) -> Option<[Bits; 2]> {
    let width = op.operand.bits();
    let [a, b] = [a, b].map(|bits| BigInt::from(sign_extend(bits, width)));
    let [low, high] = integer::apply(op.opcode, op.imm, width, a, b)?.map(|n| n.wrap(i128::BITS));
    Some(op.wrap_integers([low.to_i128()?, high.to_i128()?]))
}

fn convert(op: &Operation, [bits, ..]: [Bits; 4]) -> Option<[Bits; 2]> {
    use Opcode::*;
    let encoding = |ty: Type| Encoding::of(ty.format()?);
    let value = match op.opcode {
        SIToFP | UIToFP => from_integer(bits, op.opcode == SIToFP, op.operand.bits()),
        FromHalf => Encoding::F16.unpack(bits & mask(16)),
        _ => encoding(op.operand)?.unpack(bits),
    };
    let converted = match op.opcode {
        FPToSI | FPToUI => to_integer(value, op.opcode == FPToSI, op.result.bits()),
        ToHalf => Encoding::F16.pack(value),
        _ => encoding(op.result)?.pack_rounding(value, rounding_mode(op.imm)),
    };
    Some([converted, 0])
}

fn look_up(op: &Operation, [index, ..]: [Bits; 4]) -> Option<[Bits; 2]> {
    let Imm::Table(table) = op.imm else { return None };
    Some([Bits::from(table.0[index as usize & (table.0.len() - 1)]) & mask(op.result.bits()), 0])
}

/// The real part is the low half.
fn complex_bitcast(op: &Operation, [low, high, ..]: [Bits; 4]) -> Option<[Bits; 2]> {
    let half = op.operand.bits() / 2;
    Some(match (op.operand.is_complex(), op.result.is_complex()) {
        (true, true) => [low, high],
        (true, false) => [low | high << half, 0],
        (false, true) => [low & mask(half), low >> half],
        (false, false) => [low, 0],
    })
}
