//! Float literals in each of MLIR's formats. As in MLIR, a decimal literal is read as an f64 first.

use std::fmt::Write;

use estrin_ir::{Float, two_to};
use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert};

/// What a format narrower than f64 does with the top of its range.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    Ieee,
    /// No infinities; all ones is NaN.
    NanOnly,
    /// No infinities; the bits of -0 are NaN.
    NanForMinusZero,
    None,
}

struct Layout {
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
    /// Zero in the one format that has no sign, no zero and no subnormals.
    sign: u64,
    /// The bits of the largest finite value.
    largest: u64,
}

impl Layout {
    fn of(format: Float) -> Layout {
        use Float::*;
        let (specials, bias) = match format {
            F4E2M1FN | F6E2M3FN | F6E3M2FN => (Specials::None, format.bias()),
            F8E4M3FN | F8E8M0FNU => (Specials::NanOnly, format.bias()),
            F8E4M3FNUZ | F8E5M2FNUZ => (Specials::NanForMinusZero, format.bias() + 1),
            F8E4M3B11FNUZ => (Specials::NanForMinusZero, 11),
            _ => (Specials::Ieee, format.bias()),
        };
        let mantissa_bits = format.mantissa_bits();
        let ones = (1 << (format.exponent_bits() + mantissa_bits)) - 1;
        let largest = match specials {
            Specials::Ieee => ones - (1 << mantissa_bits),
            Specials::NanOnly => ones - 1,
            Specials::NanForMinusZero | Specials::None => ones,
        };
        let sign = if format == F8E8M0FNU { 0 } else { ones + 1 };
        Layout { mantissa_bits, bias, specials, sign, largest }
    }

    /// The exponent field of the smallest normal value.
    fn lowest_field(&self) -> i32 {
        i32::from(self.sign != 0)
    }

    fn encode(&self, value: f64) -> u64 {
        let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
        let field = (exponent + self.bias).clamp(self.lowest_field(), 1 << 9);
        let unit = two_to(field - self.bias - self.mantissa_bits as i32);
        let units = (value.abs() / unit).round_ties_even().min(1e15) as u64;
        // The leading one of a normal number makes up for the one taken from the field.
        let magnitude = (((field as u64) << self.mantissa_bits) + units)
            .saturating_sub(1 << self.mantissa_bits);
        let sign = if value.is_sign_negative() { self.sign } else { 0 };
        match self.specials {
            Specials::Ieee | Specials::NanOnly => sign | magnitude.min(self.largest + 1),
            Specials::NanForMinusZero if magnitude > self.largest => self.sign,
            Specials::NanForMinusZero if magnitude == 0 => 0,
            Specials::NanForMinusZero | Specials::None => sign | magnitude.min(self.largest),
        }
    }

    /// `None` for an infinity or a NaN.
    fn decode(&self, bits: u64) -> Option<f64> {
        let magnitude = bits & !self.sign;
        let is_nan = self.specials == Specials::NanForMinusZero && bits == self.sign;
        if magnitude > self.largest || is_nan {
            return None;
        }
        let field = ((magnitude >> self.mantissa_bits) as i32).max(self.lowest_field());
        let units = magnitude + (1 << self.mantissa_bits) - ((field as u64) << self.mantissa_bits);
        let value = units as f64 * two_to(field - self.bias - self.mantissa_bits as i32);
        Some(if magnitude == bits { value } else { -value })
    }
}

fn widen<T: rustc_apfloat::Float>(value: f64) -> T
where
    Double: FloatConvert<T>,
{
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// The bits of `value`, which is not NaN, rounded to nearest.
pub fn encode(format: Float, value: f64) -> u128 {
    match format {
        Float::F128 => widen::<Quad>(value).to_bits(),
        Float::F80 => widen::<X87DoubleExtended>(value).to_bits(),
        Float::F64 => value.to_bits().into(),
        _ => Layout::of(format).encode(value).into(),
    }
}

/// The exact value, unless it is an infinity or a NaN.
fn decode(format: Float, bits: u128) -> Option<Quad> {
    let value = match format {
        Float::F128 => Quad::from_bits(bits),
        Float::F80 => X87DoubleExtended::from_bits(bits).convert(&mut false).value,
        Float::F64 => widen(f64::from_bits(bits as u64)),
        _ => widen(Layout::of(format).decode(bits as u64)?),
    };
    value.is_finite().then_some(value)
}

/// Writes six digits if they are enough, or all that the format has, or else the bits in hex.
/// Tells whether it wrote a decimal.
pub fn write(out: &mut String, format: Float, bits: u128) -> bool {
    if let Some(value) = decode(format, bits) {
        let precision = if format == Float::F80 { 64 } else { format.mantissa_bits() as usize + 1 };
        let start = out.len();
        for all_digits in [false, true] {
            _ = match all_digits {
                false => write!(out, "{value:#width$.6}", width = 0),
                true => write!(out, "{value:3.digits$}", digits = 2 + precision * 59 / 196),
            };
            let text = &out[start..];
            let reads_back = text.parse().is_ok_and(|read| encode(format, read) == bits);
            // Six digits that are right only by way of an f64 would mislead in a wider format.
            let is_exact = || text.parse().is_ok_and(|read: Quad| read == value);
            if text.contains('.') && reads_back && (all_digits || format.bits() <= 64 || is_exact())
            {
                return true;
            }
            out.truncate(start);
        }
    }
    _ = write!(out, "0x{bits:X}");
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_to_f32_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            // Few mantissa bits make ties likely.
            let mantissa = random.u64(..1 << 52) & !0 << random.u32(0..52);
            let value =
                f64::from_bits(random.u64(..2) << 63 | random.u64(860..1160) << 52 | mantissa);
            assert_eq!(encode(Float::F32, value), (value as f32).to_bits().into(), "{value:e}");
        }
    }

    #[test]
    fn every_finite_value_of_a_small_format_is_written_in_decimal() {
        use Float::*;
        let finite_values = [
            (F4E2M1FN, 16),
            (F6E2M3FN, 64),
            (F6E3M2FN, 64),
            (F8E3M4, 224),
            (F8E4M3, 240),
            (F8E4M3FN, 254),
            (F8E4M3FNUZ, 255),
            (F8E4M3B11FNUZ, 255),
            (F8E5M2, 248),
            (F8E5M2FNUZ, 255),
            (F8E8M0FNU, 255),
        ];
        for (format, count) in finite_values {
            let decimal = |&bits: &u128| write(&mut String::new(), format, bits);
            assert_eq!((0..1 << format.bits()).filter(decimal).count(), count, "{format:?}");
        }
    }
}
