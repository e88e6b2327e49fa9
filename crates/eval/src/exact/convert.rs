//! Conversions from, to and between floats.

use estrin_ir::Imm;
use rustc_apfloat::Round;

use super::encoding::Unpacked;
use crate::{Bits, mask};

/// The rounding mode that a `TruncF` names.
pub fn rounding_mode(imm: Imm) -> Round {
    match imm {
        Imm::Number(1) => Round::TowardNegative,
        Imm::Number(2) => Round::TowardPositive,
        Imm::Number(3) => Round::TowardZero,
        Imm::Number(4) => Round::NearestTiesToAway,
        _ => Round::NearestTiesToEven,
    }
}

/// An integer's bits, extended by its sign.
pub fn sign_extend(bits: Bits, width: u32) -> i128 {
    let spare = Bits::BITS - width;
    bits.checked_shl(spare).map_or(0, |raised| raised as i128 >> spare)
}

pub fn from_integer(bits: Bits, signed: bool, width: u32) -> Unpacked {
    let value = sign_extend(bits, width);
    let mantissa = if signed { value.unsigned_abs() } else { bits };
    Unpacked::Finite { negative: signed && value < 0, mantissa, exponent: 0 }
}

/// Rounds toward zero and saturates. NaN gives 0.
pub fn to_integer(value: Unpacked, signed: bool, width: u32) -> Bits {
    let (negative, magnitude) = match value {
        Unpacked::Nan | Unpacked::Finite { mantissa: 0, .. } => return 0,
        Unpacked::Infinite { negative } => (negative, u128::MAX),
        Unpacked::Finite { negative, mantissa, exponent } => {
            let magnitude = match exponent {
                ..=-128 => 0,
                -127..=0 => mantissa >> -exponent,
                _ if exponent <= mantissa.leading_zeros().into() => mantissa << exponent,
                _ => u128::MAX,
            };
            (negative, magnitude)
        }
    };
    let largest = mask(width) >> u32::from(signed);
    match (negative, signed) {
        (false, _) => magnitude.min(largest),
        (true, true) => magnitude.min(largest + 1).wrapping_neg() & mask(width),
        (true, false) => 0,
    }
}
