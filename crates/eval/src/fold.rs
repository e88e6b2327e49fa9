//! Ops on constants.

use estrin_ir::{Imm, Ir, Op, Opcode, Relation, Type};
use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive, Zero};
use smallvec::{SmallVec, smallvec};

use crate::constant::{Constant, Element};
use crate::exact::encoding::{Encoding, Unpacked};
use crate::exact::integer::{self, LONGEST_NUMBER, Whole};
use crate::operation::{Operation, parts};

/// If all the operands of an elementwise op are constants, the immediate of a constant for each of
/// its results: of a `ComplexConst` where the result is a complex number, and otherwise of a `Const`.
///
/// A splat is never expanded. Nothing is folded in a float format that has no arithmetic here, or
/// where an integer's value (whatever its type) would be thousands of bits long.
pub fn fold(ir: &mut Ir, op: Op) -> Option<SmallVec<[Imm; 2]>> {
    let (opcode, imm) = (ir[op].opcode, ir[op].imm);
    if matches!(opcode.info().relation, Relation::Own | Relation::Constant(_)) {
        return None;
    }
    let operands = ir.operands(op).iter().map(|&operand| Constant::of(ir, operand));
    let operands: SmallVec<[Constant; 3]> = operands.collect::<Option<_>>()?;
    let types: SmallVec<[Type; 3]> = operands.iter().map(|operand| operand.ty).collect();
    let empty = |result| Constant { ty: ir.element_type(ir.ty(result)), parts: smallvec![] };
    let mut results: SmallVec<[Constant; 2]> = ir.results(op).map(empty).collect();
    let result = results.first()?.ty;
    let operation = Operation::new(opcode, imm, &types, result);

    let counts = operands.iter().map(Constant::element_count);
    let count = if counts.clone().min()? == 0 { 0 } else { counts.max()? };
    for index in 0..count {
        let mut flat = operands.iter().flat_map(|operand| operand.element(index));
        let computed: SmallVec<[Element; 2]> = match operation {
            Some(operation) => {
                let bits =
                    std::array::from_fn(|_| flat.next().and_then(Element::bits).unwrap_or(0));
                operation.apply(bits).map(Element::Bits).into()
            }
            None if opcode == Opcode::Select => {
                operands[if flat.next()?.bits()? != 0 { 1 } else { 2 }].element(index).into()
            }
            None => with_wide_integers(opcode, imm, &types, result, [flat.next(), flat.next()])?,
        };
        let mut computed = computed.into_iter();
        for result in &mut results {
            result.parts.extend(computed.by_ref().take(parts(result.ty).len()));
        }
    }
    Some(results.iter().zip(ir.results(op)).map(|(c, value)| c.to_imm(ir, ir.ty(value))).collect())
}

/// An op that has an integer of over 128 bits as an operand or a result.
fn with_wide_integers(
    opcode: Opcode,
    imm: Imm,
    types: &[Type],
    result: Type,
    [first, second]: [Option<&Element>; 2],
) -> Option<SmallVec<[Element; 2]>> {
    use Opcode::*;
    let (ty, first) = (types[0], first?);
    if matches!(opcode, FPToSI | FPToUI) {
        let value = Encoding::of(ty.format()?)?.unpack(first.bits()?);
        let number = to_integer(value, opcode == FPToSI, result.bits())?;
        return Some(smallvec![Element::from_integer(number.wrap(result.bits()), result)]);
    }
    let number = |element: &Element| {
        let number = Some(element).filter(|_| ty.is_int())?.to_integer(ty);
        (number.bits() <= LONGEST_NUMBER.into()).then_some(number)
    };
    let (a, b) = (number(first)?, second.map_or(Some(BigInt::ZERO), number)?);
    if matches!(opcode, SIToFP | UIToFP) {
        let extension = if opcode == SIToFP { ExtSI } else { ExtUI };
        let [number, _] = integer::apply(extension, imm, ty.bits(), a, b)?;
        let bits = Encoding::of(result.format()?)?.pack(to_float(&number));
        return Some(smallvec![Element::Bits(bits)]);
    }
    let [low, high] = integer::apply(opcode, imm, ty.bits(), a, b)?;
    let second = if opcode == AddUIExtended { Type::I1 } else { result };
    let wrapped = |number: BigInt, ty: Type| Element::from_integer(number.wrap(ty.bits()), ty);
    Some(smallvec![wrapped(low, result), wrapped(high, second)])
}

fn to_float(number: &BigInt) -> Unpacked {
    let dropped = number.bits().saturating_sub(u128::BITS.into());
    let inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let leading = (number.magnitude() >> dropped).to_u128().expect("128 bits are left");
    let (negative, mantissa) = (number.sign() == Sign::Minus, leading | u128::from(inexact));
    Unpacked::Finite { negative, mantissa, exponent: dropped as i64 }
}

/// Rounds toward zero and saturates. NaN gives 0.
fn to_integer(value: Unpacked, signed: bool, width: u32) -> Option<BigInt> {
    let value_bits = width.saturating_sub(signed.into());
    let (negative, magnitude) = match value {
        Unpacked::Nan => return Some(BigInt::ZERO),
        Unpacked::Infinite { negative } => (negative, None),
        Unpacked::Finite { negative, mantissa, exponent } => {
            let whole = (BigInt::from(mantissa) << exponent.max(0)) >> (-exponent).max(0);
            (negative, Some(whole).filter(|whole| whole.bits() <= value_bits.into()))
        }
    };
    let limit = || (width <= LONGEST_NUMBER).then(|| BigInt::one() << value_bits);
    match (negative, magnitude) {
        (true, _) if !signed => Some(BigInt::zero()),
        (true, magnitude) => Some(-magnitude.or_else(limit)?),
        (false, magnitude) => magnitude.or_else(|| Some(limit()? - 1)),
    }
}
