//! Integers of any width, to and from the words of an `AttrData::Int`.

use estrin_ir::{Ir, Type, TypeData};
use num_bigint::{BigInt, BigUint};

#[derive(Clone, Copy, PartialEq)]
enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
pub struct IntType {
    pub width: u32,
    signedness: Signedness,
}

impl IntType {
    pub fn of(ir: &Ir, ty: Type) -> Option<IntType> {
        let signedness = match (ty, ir.type_data(ty)) {
            (Type::Index, _) | (_, Some(TypeData::Signed(_))) => Signedness::Signed,
            (_, Some(TypeData::Unsigned(_))) => Signedness::Unsigned,
            _ => Signedness::Signless,
        };
        Some(IntType { width: ir.int_width(ty)?, signedness })
    }

    /// The words of a decimal or hex literal, if it is in range.
    pub fn literal(self, negative: bool, digits: &str) -> Option<Box<[u64]>> {
        let magnitude = match small_literal(digits) {
            Some(small) => BigUint::from(small),
            None => {
                let (digits, radix) = split_radix(digits);
                // Converting takes quadratic time, so spare it a literal that cannot fit.
                let significant = digits.trim_start_matches('0').len();
                (significant <= self.width as usize / 3 + 1).then_some(())?;
                BigUint::parse_bytes(digits.as_bytes(), radix)?
            }
        };
        let width = u64::from(self.width);
        if negative {
            let fits = magnitude.bits() > 0 && (&magnitude - 1u32).bits() < width;
            let fits = fits && self.signedness != Signedness::Unsigned;
            return fits.then(|| to_words(&-BigInt::from(magnitude)));
        }
        let sign_bit = u64::from(self.signedness == Signedness::Signed && width > 0);
        (magnitude.bits() + sign_bit <= width).then(|| self.extend(magnitude))
    }

    /// The words of the value whose low bits are these little-endian bytes.
    pub fn read(self, bytes: &[u8]) -> Box<[u64]> {
        let mut bits = BigUint::from_bytes_le(bytes);
        (u64::from(self.width)..bits.bits()).for_each(|spare| bits.set_bit(spare, false));
        self.extend(bits)
    }

    /// Appends the value in little-endian bytes, with zeros above its width.
    pub fn write(self, words: &[u64], out: &mut Vec<u8>) {
        let fill = (words[words.len() - 1] as i64 >> 63) as u8;
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).chain(std::iter::repeat(fill));
        out.extend(bytes.take(self.width.div_ceil(8) as usize));
        if let (spare @ 1.., Some(last)) = (self.width.wrapping_neg() % 8, out.last_mut()) {
            *last &= 0xff >> spare;
        }
    }

    fn extend(self, bits: BigUint) -> Box<[u64]> {
        let top_is_set = self.width > 0 && bits.bits() == u64::from(self.width);
        let mut value = BigInt::from(bits);
        if top_is_set && self.signedness != Signedness::Unsigned {
            value -= BigInt::from(1) << self.width;
        }
        to_words(&value)
    }
}

fn split_radix(digits: &str) -> (&str, u32) {
    digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16))
}

/// The value of an `Integer` token, if it fits.
pub fn small_literal(digits: &str) -> Option<u128> {
    let (digits, radix) = split_radix(digits);
    u128::from_str_radix(digits, radix).ok()
}

fn to_words(value: &BigInt) -> Box<[u64]> {
    if let Ok(small) = i64::try_from(value) {
        return Box::new([small as u64]);
    }
    let mut bytes = value.to_signed_bytes_le();
    let fill = if *value < BigInt::ZERO { 0xff } else { 0 };
    bytes.resize(bytes.len().next_multiple_of(8), fill);
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}

pub fn from_words(words: &[u64]) -> BigInt {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    BigInt::from_signed_bytes_le(&bytes)
}
