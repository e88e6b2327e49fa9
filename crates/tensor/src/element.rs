//! The type of a tensor's elements.

use estrin_formula::{DType, DTypeExt, Kind};
use estrin_ir::{Float, Ir, Type, TypeData};

/// These dialects say in the type whether an integer is unsigned, where arith says it in the op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// An integer is signless here.
    pub ty: Type,
    pub kind: Kind,
}

impl Element {
    /// Of a tensor or a scalar. `None` if estrin has no arithmetic for it.
    pub fn of(ir: &Ir, ty: Type) -> Option<Element> {
        let element = ir.element_type(ty);
        let (ty, kind) = match (element, ir.type_data(element)) {
            (Type::Index, _) => (element, Kind::Signed),
            (Type::Float(Float::F8E5M2 | Float::F8E4M3FN), _) => (element, Kind::Float),
            (_, Some(&TypeData::Signed(bits @ (8 | 16 | 32 | 64)))) => {
                (Type::Int(bits), Kind::Signed)
            }
            (_, Some(&TypeData::Unsigned(bits @ (8 | 16 | 32 | 64)))) => {
                (Type::Int(bits), Kind::Unsigned)
            }
            _ => (element, DType::from_ir(element)?.kind()),
        };
        Some(Element { ty, kind })
    }

    /// `None` for the floats of 8 bits, which no array holds.
    pub fn dtype(self) -> Option<DType> {
        match self.kind {
            Kind::Unsigned => DType::sized(self.kind, self.size()),
            _ => DType::from_ir(self.ty),
        }
    }

    pub fn size(self) -> usize {
        self.ty.bits().div_ceil(8) as usize
    }

    /// The type of each number in an element, and how many those are.
    pub fn parts(self) -> (Type, usize) {
        match self.ty {
            Type::Complex(format) => (Type::Float(format), 2),
            real => (real, 1),
        }
    }
}
