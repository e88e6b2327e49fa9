//! A constant integer or float of at most 64 bits.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half};
use rustc_apfloat::{Float as _, FloatConvert};

use crate::{Float, Type};

/// Bits above the type's width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub ty: Type,
    pub bits: u64,
}

impl Scalar {
    /// Keeps as many low bits as the type has.
    pub const fn new(ty: Type, bits: u64) -> Scalar {
        let mask = if ty.bits() >= 64 { u64::MAX } else { (1 << ty.bits()) - 1 };
        Scalar { ty, bits: bits & mask }
    }

    /// `value` rounded to nearest, if `ty` is a format that estrin computes in.
    pub fn from_f64(ty: Type, value: f64) -> Option<Scalar> {
        fn narrow<T: rustc_apfloat::Float>(value: f64) -> u64
        where
            Double: FloatConvert<T>,
        {
            Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits() as u64
        }
        let bits = match ty {
            Type::F64 => value.to_bits(),
            Type::F32 => (value as f32).to_bits().into(),
            Type::F16 => narrow::<Half>(value),
            Type::BF16 => narrow::<BFloat>(value),
            Type::Float(Float::F8E5M2) => narrow::<Float8E5M2>(value),
            Type::Float(Float::F8E4M3FN) => narrow::<Float8E4M3FN>(value),
            _ => return None,
        };
        Some(Scalar { ty, bits })
    }

    /// The exact value, if the type is a format that estrin computes in.
    #[inline]
    pub fn to_f64(self) -> Option<f64> {
        fn widen<T: FloatConvert<Double>>(bits: u64) -> f64 {
            f64::from_bits(T::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
        }
        Some(match self.ty {
            Type::F64 => f64::from_bits(self.bits),
            Type::F32 => f32::from_bits(self.bits as u32).into(),
            Type::F16 => widen::<Half>(self.bits),
            Type::BF16 => widen::<BFloat>(self.bits),
            Type::Float(Float::F8E5M2) => widen::<Float8E5M2>(self.bits),
            Type::Float(Float::F8E4M3FN) => widen::<Float8E4M3FN>(self.bits),
            _ => return None,
        })
    }

    /// The bits, sign-extended.
    pub const fn signed(self) -> i64 {
        let spare = 64 - self.ty.bits();
        if spare == 64 { 0 } else { (self.bits << spare) as i64 >> spare }
    }
}

/// 2^`exponent`, which must be a normal f64.
pub const fn two_to(exponent: i32) -> f64 {
    assert!(f64::MIN_EXP - 1 <= exponent && exponent < f64::MAX_EXP);
    f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}
