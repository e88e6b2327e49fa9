//! The elements of a constant tensor.

use estrin_ir::{Attr, AttrData, Imm, Ir, Op, Opcode, Resource, Scalar};

use crate::Element;
use crate::attributes::attribute;

/// The value of a constant op of any of the dialects, and of arith.
pub fn constant_value(ir: &Ir, op: Op) -> Option<Imm> {
    let value = match ir.op_name(op) {
        _ if ir[op].opcode == Opcode::Const => return Some(ir[op].imm),
        "tf.Const" | "stablehlo.constant" | "chlo.constant" => attribute(ir, op, "value")?,
        _ => return None,
    };
    let is_alone = ir.operands(op).is_empty() && ir.regions(op).is_empty();
    (is_alone && ir.results(op).len() == 1).then_some(value.into())
}

/// In row-major order. A splat has just one.
pub struct Elements {
    element: Element,
    /// Little-endian, with whole bytes for each number.
    bytes: Vec<u8>,
}

impl Elements {
    /// `None` unless `value` is numbers of this type.
    pub fn read(ir: &Ir, value: Imm, element: Element, resources: &[Resource]) -> Option<Elements> {
        let mut elements = Elements { element, bytes: Vec::new() };
        let attr = match value {
            Imm::Bits(bits) => return elements.push(bits).map(|()| elements),
            Imm::Attr(attr) if Element::of(ir, ir.attr_type(attr)?) == Some(element) => attr,
            _ => return None,
        };
        match ir.attr_data(attr) {
            AttrData::Packed { bytes, .. } => elements.bytes = bytes.to_vec(),
            AttrData::Resource { ty, name } => {
                elements.bytes = Resource::blob(resources, name)?;
                let size = ir.element_count(*ty)?.checked_mul(element.size() as u64)?;
                (size == elements.bytes.len() as u64).then_some(())?;
            }
            _ => elements.push_all(ir, attr)?,
        }
        Some(elements)
    }

    fn push(&mut self, bits: u64) -> Option<()> {
        let bits = Scalar::new(self.element.parts().0, bits).bits.to_le_bytes();
        self.bytes.extend_from_slice(bits.get(..self.part_size())?);
        Some(())
    }

    fn push_all(&mut self, ir: &Ir, attr: Attr) -> Option<()> {
        match ir.attr_data(attr) {
            AttrData::Int { words, .. } => self.push(words[0]),
            AttrData::Float { bits, .. } => self.push(*bits as u64),
            AttrData::Dense { elements, .. } | AttrData::Array(elements) => {
                elements.iter().try_for_each(|&element| self.push_all(ir, element))
            }
            _ => None,
        }
    }

    fn part_size(&self) -> usize {
        self.element.size() / self.element.parts().1
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// The one number of an element, or the two of a complex one. A splat has every element.
    pub fn parts(&self, index: usize) -> impl Iterator<Item = Scalar> {
        let (size, ty) = (self.element.size(), self.element.parts().0);
        let join = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let parts = self.bytes[index % self.count() * size..][..size].chunks(self.part_size());
        parts.map(move |bytes| Scalar::new(ty, join(bytes)))
    }

    /// The bits of the parts of the element that all are equal to.
    pub fn splat(&self) -> Option<[u64; 2]> {
        let mut elements = self.bytes.chunks(self.element.size());
        let first = elements.next()?;
        let mut parts = self.parts(0).map(|part| part.bits);
        elements.all(|other| other == first).then(|| [(); 2].map(|()| parts.next().unwrap_or(0)))
    }

    /// As the host lays them out in an array.
    pub fn into_native_bytes(mut self) -> Vec<u8> {
        let size = self.part_size();
        if cfg!(target_endian = "big") {
            self.bytes.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        self.bytes
    }
}
