//! Attributes: the constant data of MLIR text, interned in the [`Ir`].

use crate::{Ir, Loc, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attr(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrData {
    Unit,
    /// Two's complement, least significant word first. Words past the last repeat its top bit, and
    /// as few are kept as that allows (one at least), so that a small value of a huge type is small.
    /// The value is sign-extended from the type's width, unless the type is unsigned: `true` is -1.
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
    /// A dense constant too large to fold, with its elements laid end to end, little-endian.
    Packed {
        ty: Type,
        bytes: Box<[u8]>,
    },
    /// `array<i64: 1, 2>`
    DenseArray {
        element: Type,
        elements: Box<[Attr]>,
    },
    /// `dense_resource<name>`, whose bytes are among the module's [`Resource`]s.
    Resource {
        ty: Type,
        name: Box<str>,
    },
    /// Zeros, but for the `Dense` values at the `Dense` indices.
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    /// Its text is in canonical form, without the `affine_map<>` around it.
    AffineMap {
        dims: u32,
        is_identity: bool,
        text: Box<str>,
    },
    IntegerSet(Box<str>),
    /// A memref's layout. `None` is `?`.
    Strided {
        strides: Box<[Option<i64>]>,
        offset: Option<i64>,
    },
    Distinct {
        id: u64,
        attr: Attr,
    },
    Location(Loc),
    /// A string or an opaque attribute that was followed by `: type`.
    Typed {
        attr: Attr,
        ty: Type,
    },
    /// Another dialect's attribute, as it was written.
    Opaque(Box<str>),
}

impl From<Scalar> for AttrData {
    fn from(constant: Scalar) -> AttrData {
        match constant.ty {
            ty @ Type::Float(_) => AttrData::Float { ty, bits: constant.bits.into() },
            ty => AttrData::Int { ty, words: Box::new([constant.signed() as u64]) },
        }
    }
}

/// What MLIR text holds outside its ops, and must be printed with them.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// The aliases that opaque types and attributes mention, in order, with their `#` or `!`.
    /// A type's alias stands for a `Type` attribute.
    pub aliases: Vec<(Box<str>, Attr)>,
    pub resources: Vec<Resource>,
    /// Opaque text mentions distinct attributes or resources, so none may be renumbered or dropped.
    pub is_pinned: bool,
}

/// One entry of the `{-# ... #-}` section.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Whether it is among the `external_resources`, rather than the `dialect_resources`.
    pub external: bool,
    pub owner: Box<str>,
    pub key: Box<str>,
    /// As it was written.
    pub value: Box<str>,
}

impl Resource {
    /// The bytes of a `dense_resource`. They are written in hex, after four bytes that give its alignment.
    pub fn blob(resources: &[Resource], name: &str) -> Option<Vec<u8>> {
        let is_it = |it: &&Resource| !it.external && &*it.owner == "builtin" && &*it.key == name;
        let hex = resources.iter().rfind(is_it)?.value.strip_prefix("\"0x")?.strip_suffix('"')?;
        (8..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok())
            .collect()
    }
}

impl Ir {
    pub fn intern_attr(&mut self, data: AttrData) -> Attr {
        Attr(self.attrs.insert_full(data).0 as u32)
    }

    pub fn attr_data(&self, attr: Attr) -> &AttrData {
        &self.attrs[attr.0 as usize]
    }

    /// An integer attribute of a type that has room for `value`.
    pub fn int_attr(&mut self, ty: Type, value: i64) -> Attr {
        self.intern_attr(AttrData::Int { ty, words: Box::new([value as u64]) })
    }

    pub fn string_attr(&mut self, text: &str) -> Attr {
        self.intern_attr(AttrData::String(text.as_bytes().into()))
    }

    /// `array<element: values...>`
    pub fn int_array_attr(&mut self, element: Type, values: &[i64]) -> Attr {
        let elements = values.iter().map(|&value| self.int_attr(element, value)).collect();
        self.intern_attr(AttrData::DenseArray { element, elements })
    }

    /// A dictionary of entries with distinct names, in any order; `None` if there are none.
    pub fn dictionary_attr<N: Into<Box<str>>>(
        &mut self,
        entries: impl IntoIterator<Item = (N, Attr)>,
    ) -> Option<Attr> {
        let mut entries: Vec<_> = entries.into_iter().map(|(n, attr)| (n.into(), attr)).collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        (!entries.is_empty()).then(|| self.intern_attr(AttrData::Dictionary(entries.into())))
    }

    /// The value of an integer attribute, if it fits.
    pub fn int_value(&self, attr: Attr) -> Option<i64> {
        match self.attr_data(attr) {
            AttrData::Int { words, .. } if words.len() == 1 => Some(words[0] as i64),
            _ => None,
        }
    }

    /// The type of an attribute that has one.
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        use AttrData::*;
        match *self.attr_data(attr) {
            Int { ty, .. } | Float { ty, .. } | Typed { ty, .. } => Some(ty),
            Dense { ty, .. } | Packed { ty, .. } | Resource { ty, .. } | Sparse { ty, .. } => {
                Some(ty)
            }
            _ => None,
        }
    }

    /// The entries of `dictionary`, if it is one.
    pub fn attr_entries(&self, dictionary: Option<Attr>) -> &[(Box<str>, Attr)] {
        match dictionary.map(|attr| self.attr_data(attr)) {
            Some(AttrData::Dictionary(entries)) => entries,
            _ => &[],
        }
    }

    /// The entry called `name`, if `dictionary` is one and has it.
    pub fn attr_entry(&self, dictionary: Option<Attr>, name: &str) -> Option<&AttrData> {
        let entry = self.attr_entries(dictionary).iter().find(|entry| &*entry.0 == name)?;
        Some(self.attr_data(entry.1))
    }
}
