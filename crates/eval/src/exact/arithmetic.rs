//! IEEE 754's basic operations: the host's for f32 and f64, and in software for the other formats.

use estrin_ir::Float;
use libm::Libm;
use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Float8E4M3FN, Float8E5M2, Half, Quad, X87DoubleExtended};
use rustc_apfloat::{Float as SoftFloat, Round};

use super::encoding::{Encoding, Unpacked};
use crate::Bits;

pub trait Arithmetic: Copy + PartialOrd {
    const FORMAT: Float;

    fn decode(bits: Bits) -> Self;
    fn encode(self) -> Bits;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    /// C's `fmod`.
    fn rem(self, other: Self) -> Self;
    fn fma(self, factor: Self, addend: Self) -> Self;
    fn sqrt(self) -> Self;
    fn to_integral(self, round: Round) -> Self;

    fn encoding() -> Encoding {
        Encoding::of(Self::FORMAT).expect("a format with arithmetic has an encoding")
    }

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// The bits of a computed result. Hosts differ in the NaNs that they make.
    fn canonical(self) -> Bits {
        if self.is_nan() { Self::encoding().nan() } else { self.encode() }
    }
}

/// Instantiates a function that is generic over [`Arithmetic`] for the given [`Encoding`].
macro_rules! for_encoding {
    ($encoding:expr, $($function:ident)::+) => {{
        use estrin_ir::Float;
        use rustc_apfloat::ieee;
        match $encoding.format() {
            Float::F32 => $($function)::+::<f32>,
            Float::F64 => $($function)::+::<f64>,
            Float::F16 => $($function)::+::<ieee::Half>,
            Float::BF16 => $($function)::+::<ieee::BFloat>,
            Float::F80 => $($function)::+::<ieee::X87DoubleExtended>,
            Float::F128 => $($function)::+::<ieee::Quad>,
            Float::F8E5M2 => $($function)::+::<ieee::Float8E5M2>,
            Float::F8E4M3FN => $($function)::+::<ieee::Float8E4M3FN>,
            format => unreachable!("{format:?} has no encoding"),
        }
    }};
}
pub(crate) use for_encoding;

// The standard library would call the system's `fma` and `round`, and MinGW's are wrong.
macro_rules! native {
    ($($float:ident $format:ident),*) => {$(
        impl Arithmetic for $float {
            const FORMAT: Float = Float::$format;

            fn decode(bits: Bits) -> Self { Self::from_bits(bits as _) }
            fn encode(self) -> Bits { self.to_bits().into() }
            fn add(self, other: Self) -> Self { self + other }
            fn sub(self, other: Self) -> Self { self - other }
            fn mul(self, other: Self) -> Self { self * other }
            fn div(self, other: Self) -> Self { self / other }
            fn rem(self, other: Self) -> Self { Libm::<Self>::fmod(self, other) }
            fn fma(self, factor: Self, addend: Self) -> Self { Libm::<Self>::fma(self, factor, addend) }
            fn sqrt(self) -> Self { $float::sqrt(self) }

            fn to_integral(self, round: Round) -> Self {
                match round {
                    Round::NearestTiesToEven => self.round_ties_even(),
                    Round::NearestTiesToAway => Libm::<Self>::round(self),
                    Round::TowardPositive => self.ceil(),
                    Round::TowardNegative => self.floor(),
                    Round::TowardZero => self.trunc(),
                }
            }
        }
    )*};
}
native!(f32 F32, f64 F64);

macro_rules! soft {
    ($($float:ident $format:ident),*) => {$(
        impl Arithmetic for $float {
            const FORMAT: Float = Float::$format;

            fn decode(bits: Bits) -> Self { Self::from_bits(bits) }
            fn encode(self) -> Bits { self.to_bits() }
            fn add(self, other: Self) -> Self { (self + other).value }
            fn sub(self, other: Self) -> Self { (self - other).value }
            fn mul(self, other: Self) -> Self { (self * other).value }
            fn div(self, other: Self) -> Self { (self / other).value }
            fn rem(self, other: Self) -> Self { self.c_fmod(other).value }
            fn fma(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend).value }
            fn sqrt(self) -> Self { Self::decode(sqrt(Self::encoding(), self.encode())) }
            fn to_integral(self, round: Round) -> Self { self.round_to_integral(round).value }
        }
    )*};
}
soft!(
    Half F16, BFloat BF16, X87DoubleExtended F80, Quad F128,
    Float8E5M2 F8E5M2, Float8E4M3FN F8E4M3FN
);

fn sqrt(encoding: Encoding, bits: Bits) -> Bits {
    match encoding.unpack(bits) {
        Unpacked::Finite { mantissa: 0, .. } | Unpacked::Infinite { negative: false } => bits,
        Unpacked::Finite { negative: false, mantissa, exponent } => {
            // Enough bits for the root to have two to spare, and an even exponent.
            let shift = i64::from(2 * encoding.precision() + 4 - mantissa.ilog2());
            let shift = shift + ((exponent - shift) & 1);
            let square = BigUint::from(mantissa) << shift;
            let root = square.sqrt();
            let inexact = u128::from(&root * &root != square);
            let mantissa = u128::try_from(root).expect("the root has at most 116 bits") | inexact;
            let exponent = (exponent - shift) / 2;
            encoding.pack(Unpacked::Finite { negative: false, mantissa, exponent })
        }
        _ => encoding.nan(),
    }
}
