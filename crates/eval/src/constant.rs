//! Constants of any type, read from and written to the immediates of ops.

use estrin_ir::{Attr, AttrData, Imm, Ir, Opcode, Type, Value};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use smallvec::{SmallVec, smallvec};

use crate::exact::convert::sign_extend;
use crate::operation::{is_computable, parts};
use crate::{Bits, mask};

/// A scalar, or a part of a complex number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    Bits(Bits),
    /// An integer of a type of over 128 bits, read as signed.
    Wide(BigInt),
}

impl Element {
    pub fn from_integer(number: BigInt, ty: Type) -> Element {
        match number.to_i128() {
            Some(narrow) if is_computable(ty) => Element::Bits(narrow as Bits & mask(ty.bits())),
            _ => Element::Wide(number),
        }
    }

    pub fn to_integer(&self, ty: Type) -> BigInt {
        match self {
            Element::Bits(bits) => sign_extend(*bits, ty.bits()).into(),
            Element::Wide(number) => number.clone(),
        }
    }

    pub fn bits(&self) -> Option<Bits> {
        match self {
            Element::Bits(bits) => Some(*bits),
            Element::Wide(_) => None,
        }
    }

    fn to_attr(&self, ir: &mut Ir, ty: Type) -> Attr {
        if let (Element::Bits(bits), true) = (self, ty.is_float()) {
            return ir.intern_attr(AttrData::Float { ty, bits: *bits });
        }
        let bytes = self.to_integer(ty).to_signed_bytes_le();
        let fill = if bytes.last().is_some_and(|&top| top >= 0x80) { 0xFF } else { 0 };
        let word = |chunk: &[u8]| {
            u64::from_le_bytes(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(fill)))
        };
        ir.intern_attr(AttrData::Int { ty, words: bytes.chunks(8).map(word).collect() })
    }
}

#[derive(Clone, Debug)]
pub struct Constant {
    /// The type of an element.
    pub ty: Type,
    /// In row-major order, two for each complex number. A splat has one element.
    pub parts: SmallVec<[Element; 2]>,
}

impl Constant {
    pub fn of(ir: &Ir, value: Value) -> Option<Constant> {
        let op = &ir[ir.defining_op(ir.resolve(value))?];
        let mut constant = Constant { ty: ir.element_type(ir.ty(value)), parts: smallvec![] };
        match (op.opcode, op.imm) {
            (Opcode::Const, Imm::Bits(bits)) => constant.parts.push(Element::Bits(bits.into())),
            (Opcode::Const | Opcode::ComplexConst, Imm::Attr(attr)) => constant.read(ir, attr)?,
            _ => return None,
        }
        Some(constant)
    }

    fn read(&mut self, ir: &Ir, attr: Attr) -> Option<()> {
        match ir.attr_data(attr) {
            AttrData::Float { bits, .. } => self.parts.push(Element::Bits(*bits)),
            AttrData::Int { words, .. } if self.ty.is_int() => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.parts
                    .push(Element::from_integer(BigInt::from_signed_bytes_le(&bytes), self.ty));
            }
            AttrData::Array(elements) | AttrData::Dense { elements, .. } => {
                elements.iter().try_for_each(|&element| self.read(ir, element))?;
            }
            _ => return None,
        }
        Some(())
    }

    pub fn element_count(&self) -> usize {
        self.parts.len() / parts(self.ty).len()
    }

    /// The parts of an element. A splat has every element.
    pub fn element(&self, index: usize) -> &[Element] {
        let count = parts(self.ty).len();
        &self.parts[index % self.element_count() * count..][..count]
    }

    pub fn flat_bits(&self) -> Option<Vec<Bits>> {
        self.parts.iter().map(Element::bits).collect()
    }

    /// The immediate of a constant op whose type is `ty`.
    pub fn to_imm(&self, ir: &mut Ir, ty: Type) -> Imm {
        let count = self.element_count();
        let is_splat = (1..count).all(|index| self.element(index) == self.element(0));
        let count = if is_splat { count.min(1) } else { count };
        if let (1, false, ..=64) = (count, self.ty.is_complex(), self.ty.bits())
            && let Element::Bits(bits) = self.parts[0]
        {
            return Imm::Bits(bits as u64);
        }
        let elements: Box<[Attr]> = (0..count).map(|index| self.element_attr(ir, index)).collect();
        Imm::Attr(match ty == self.ty {
            true => elements[0],
            false => ir.intern_attr(AttrData::Dense { ty, elements }),
        })
    }

    fn element_attr(&self, ir: &mut Ir, index: usize) -> Attr {
        let parts = self.element(index).iter().zip(parts(self.ty));
        let attrs: Box<[Attr]> = parts.map(|(part, ty)| part.to_attr(ir, ty)).collect();
        if self.ty.is_complex() { ir.intern_attr(AttrData::Array(attrs)) } else { attrs[0] }
    }
}
