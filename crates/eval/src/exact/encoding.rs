//! Floats of any format taken apart, and rounded back together.

use estrin_ir::Float;
use rustc_apfloat::Round;

use crate::{Bits, mask};

/// A float without its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unpacked {
    Nan,
    Infinite {
        negative: bool,
    },
    /// `mantissa * 2^exponent`. A value that is not exact has at least two more bits than the
    /// format that it is bound for, and the last of them is set.
    Finite {
        negative: bool,
        mantissa: u128,
        exponent: i64,
    },
}

/// A format that estrin can compute in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(Float);

impl Encoding {
    pub const F16: Encoding = Encoding(Float::F16);
    pub const F64: Encoding = Encoding(Float::F64);

    pub fn of(format: Float) -> Option<Encoding> {
        use Float::*;
        matches!(format, F8E5M2 | F8E4M3FN | BF16 | F16 | F32 | F64 | F80 | F128)
            .then_some(Encoding(format))
    }

    pub fn format(self) -> Float {
        self.0
    }

    /// The number of significant bits: 24 for f32.
    pub fn precision(self) -> u32 {
        self.0.mantissa_bits() + u32::from(self.0 != Float::F80)
    }

    /// The exponent of the smallest subnormal: -149 for f32.
    pub fn least_exponent(self) -> i64 {
        i64::from(2 - self.0.bias()) - i64::from(self.precision())
    }

    pub fn sign_bit(self) -> Bits {
        1 << (self.0.bits() - 1)
    }

    pub fn nan(self) -> Bits {
        self.pack(Unpacked::Nan)
    }

    pub fn one(self) -> Bits {
        self.pack(Unpacked::Finite { negative: false, mantissa: 1, exponent: 0 })
    }

    /// The nearest f64.
    pub fn to_f64(self, bits: Bits) -> f64 {
        f64::from_bits(Encoding::F64.pack(self.unpack(bits)) as u64)
    }

    /// The first magnitude that is not finite. f8E4M3FN has no infinity, and only one NaN.
    fn overflow(self) -> Bits {
        match self.0 {
            Float::F8E4M3FN => mask(7),
            format => mask(format.exponent_bits()) << (self.precision() - 1),
        }
    }

    pub fn unpack(self, bits: Bits) -> Unpacked {
        let negative = bits & self.sign_bit() != 0;
        let fraction_bits = self.precision() - 1;
        let field = (bits & !self.sign_bit()) >> self.0.mantissa_bits();
        let fraction = bits & mask(fraction_bits);
        let magnitude = field << fraction_bits | fraction;
        if magnitude < self.overflow() {
            let mantissa = fraction | Bits::from(field != 0) << fraction_bits;
            let exponent = self.least_exponent() + field.saturating_sub(1) as i64;
            Unpacked::Finite { negative, mantissa, exponent }
        } else if fraction == 0 {
            Unpacked::Infinite { negative }
        } else {
            Unpacked::Nan
        }
    }

    pub fn pack(self, value: Unpacked) -> Bits {
        self.pack_rounding(value, Round::NearestTiesToEven)
    }

    pub fn pack_rounding(self, value: Unpacked, round: Round) -> Bits {
        let (negative, magnitude) = match value {
            Unpacked::Nan => (false, self.overflow() | 1 << (self.precision() - 2)),
            Unpacked::Infinite { negative } => (negative, self.overflow()),
            Unpacked::Finite { negative, mantissa, exponent } => {
                (negative, self.round(negative, mantissa, exponent, round))
            }
        };
        let sign = if negative { self.sign_bit() } else { 0 };
        if self.0 != Float::F80 {
            return sign | magnitude;
        }
        // f80 stores the leading bit that the other formats imply.
        let field = magnitude >> 63;
        sign | field << 64 | Bits::from(field != 0) << 63 | magnitude & mask(63)
    }

    fn round(self, negative: bool, mantissa: u128, exponent: i64, round: Round) -> Bits {
        let Some(top) = mantissa.checked_ilog2() else { return 0 };
        let fraction_bits = self.precision() - 1;
        let quantum =
            (exponent + i64::from(top) - i64::from(fraction_bits)).max(self.least_exponent());
        let rounded = match u32::try_from((quantum - exponent).min(u32::MAX.into())) {
            Ok(dropped) => shift_rounding(negative, mantissa, dropped, round),
            Err(_) => mantissa << (exponent - quantum),
        };
        // The leading bit adds one to the exponent field, and so does a carry out of it.
        let field = (quantum - self.least_exponent()).min(1 << self.0.exponent_bits()) as Bits;
        let overflows_to_infinity = shift_rounding(negative, 0b11, 2, round) == 1;
        let largest = self.overflow() - Bits::from(!overflows_to_infinity);
        ((field << fraction_bits) + rounded).min(largest)
    }
}

/// `magnitude / 2^dropped` as a whole number.
fn shift_rounding(negative: bool, magnitude: u128, dropped: u32, round: Round) -> u128 {
    let kept = magnitude.checked_shr(dropped).unwrap_or(0);
    let rest = magnitude & mask(dropped.min(128));
    let half = 1u128.checked_shl(dropped.wrapping_sub(1));
    let away = match round {
        Round::NearestTiesToEven => half.is_some_and(|h| rest > h || rest == h && kept & 1 == 1),
        Round::NearestTiesToAway => half.is_some_and(|half| rest >= half),
        Round::TowardPositive => rest != 0 && !negative,
        Round::TowardNegative => rest != 0 && negative,
        Round::TowardZero => false,
    };
    kept + u128::from(away)
}
