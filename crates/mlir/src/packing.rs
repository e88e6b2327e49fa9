//! The elements of a dense constant as bytes: in `AttrData::Packed`, and in hex literals.

use estrin_ir::{AttrData, Dim, Ir, Type, TypeData};

use crate::integers::IntType;

/// Each number takes whole bytes, little-endian. Only a hex literal puts eight `i1` in a byte.
#[derive(Clone, Copy)]
pub struct Packing {
    /// The element type, or the type of its parts if it is complex.
    pub part: Type,
    pub is_complex: bool,
    int: Option<IntType>,
}

impl Packing {
    /// `None` unless the elements are numbers.
    pub fn of(ir: &Ir, element: Type) -> Option<Packing> {
        let part = ir.part_type(element).unwrap_or(element);
        let int = IntType::of(ir, part);
        (int.is_some() || part.is_float()).then_some(Packing {
            part,
            is_complex: part != element,
            int,
        })
    }

    fn width(self) -> u32 {
        self.int.map_or(self.part.bits(), |int| int.width)
    }

    /// Whether bytes are a compact form. They are not for small values of a huge integer type.
    pub fn is_narrow(self) -> bool {
        (1..=1024).contains(&self.width())
    }

    /// The bytes in one element.
    pub fn size(self) -> usize {
        (self.width().div_ceil(8) as usize) << usize::from(self.is_complex)
    }

    fn is_bit(self) -> bool {
        self.width() == 1 && !self.is_complex
    }

    /// One number from its bytes.
    pub fn read(self, bytes: &[u8]) -> AttrData {
        if let Some(int) = self.int {
            return AttrData::Int { ty: self.part, words: int.read(bytes) };
        }
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        AttrData::Float { ty: self.part, bits: bits & u128::MAX >> (128 - self.width()) }
    }

    /// Appends the bytes of one number.
    pub fn write(self, number: &AttrData, out: &mut Vec<u8>) {
        match (number, self.int) {
            (AttrData::Int { words, .. }, Some(int)) => int.write(words, out),
            (AttrData::Float { bits, .. }, _) => {
                out.extend(&bits.to_le_bytes()[..self.width().div_ceil(8) as usize]);
            }
            _ => debug_assert!(false, "{number:?} is not a {}", self.part),
        }
    }

    /// The bytes of one element or of all `count`, if a hex literal has the size of either.
    pub fn read_hex(self, bytes: Vec<u8>, count: u64) -> Option<Vec<u8>> {
        if !self.is_bit() {
            let all = (self.size() as u64).checked_mul(count);
            let fits = bytes.len() == self.size() || Some(bytes.len() as u64) == all;
            return (fits && self.width() > 0).then_some(bytes);
        }
        if let [splat @ (0 | 0xff)] = bytes[..] {
            return Some(vec![splat & 1]);
        }
        let bit = |index: u64| bytes[index as usize / 8] >> (index % 8) & 1;
        (bytes.len() as u64 == count.div_ceil(8)).then(|| (0..count).map(bit).collect())
    }

    pub fn write_hex(self, bytes: &[u8], out: &mut String) {
        let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
        let step = if self.is_bit() { 8 } else { 1 };
        out.reserve(2 * bytes.len() / step);
        for chunk in bytes.chunks(step) {
            let byte = chunk.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
            out.extend([digit(byte >> 4), digit(byte & 15)]);
        }
    }
}

/// The sizes and the element of a type that a dense constant may have.
pub fn static_shape(ir: &Ir, ty: Type) -> Option<(Vec<u64>, Type)> {
    let (shape, element) = match ir.type_data(ty)? {
        TypeData::Vector { shape, element } => (shape, element),
        TypeData::Tensor { shape, element, .. } | TypeData::MemRef { shape, element, .. } => {
            (shape.as_ref()?, element)
        }
        _ => return None,
    };
    let size = |dim: &Dim| match *dim {
        Dim::Fixed(size) | Dim::Scalable(size) => Some(size),
        Dim::Dynamic => None,
    };
    Some((shape.iter().map(size).collect::<Option<_>>()?, *element))
}
