//! Attributes: the constant data of MLIR text, interned in the [`Ir`].

use crate::{Ir, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attr(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrData {
    Unit,
    /// Two's complement, least significant word first. Words past the last repeat its top bit, and
    /// as few are kept as that allows, so that a small value of a huge type is small.
    Int {
        ty: Type,
        words: Box<[u64]>,
    },
    Float {
        ty: Type,
        bits: u128,
    },
    String(Box<[u8]>),
    Type(Type),
    Array(Box<[Attr]>),
    /// Sorted by name.
    Dictionary(Box<[(Box<str>, Attr)]>),
    /// `@outer::@inner`
    Symbol(Box<[Box<str>]>),
    /// The elements of a vector or tensor in row-major order, each an `Int`, a `Float`, or an
    /// `Array` of two for a complex number. A splat has just one.
    Dense {
        ty: Type,
        elements: Box<[Attr]>,
    },
    /// Another dialect's attribute, as it was written.
    Opaque(Box<str>),
}

impl Ir {
    pub fn intern_attr(&mut self, data: AttrData) -> Attr {
        Attr(self.attrs.insert_full(data).0 as u32)
    }

    pub fn attr_data(&self, attr: Attr) -> &AttrData {
        &self.attrs[attr.0 as usize]
    }

    /// The entry called `name`, if `dictionary` is one and has it.
    pub fn attr_entry(&self, dictionary: Option<Attr>, name: &str) -> Option<&AttrData> {
        let AttrData::Dictionary(entries) = self.attr_data(dictionary?) else { return None };
        entries.iter().find(|entry| &*entry.0 == name).map(|entry| self.attr_data(entry.1))
    }
}
