//! Attributes and locations.

use estrin_ir::{Attr, AttrData, Imm, Loc, Op, Scalar, Type, deeper};

use super::Printer;
use super::aliases::Item;
use crate::properties::Spelling;
use crate::{floats, integers};

impl Printer<'_> {
    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        if self.alias(Item::Attr(attr)) {
            self
        } else {
            deeper(|| self.unaliased_attr(attr, false))
        }
    }

    /// Without the type of a number, where that is the one it has by default.
    pub(super) fn short_attr(&mut self, attr: Attr) -> &mut Self {
        if self.alias(Item::Attr(attr)) { self } else { deeper(|| self.unaliased_attr(attr, true)) }
    }

    pub(super) fn unaliased_attr(&mut self, attr: Attr, short: bool) -> &mut Self {
        let data = self.ir.attr_data(attr);
        match data {
            AttrData::Unit => self.text("unit"),
            AttrData::Int { ty, .. } | AttrData::Float { ty, .. } => {
                self.typed_number(data, *ty, short)
            }
            AttrData::String(bytes) => self.string(bytes),
            AttrData::Type(ty) => self.ty(*ty),
            AttrData::Array(all) => {
                self.text("[").list(all.iter().copied(), Self::short_attr).text("]")
            }
            AttrData::Dictionary(entries) => {
                self.dictionary(entries.iter().map(|(name, attr)| (&**name, Spelling::Attr(*attr))))
            }
            AttrData::Symbol(path) => (0..)
                .zip(path)
                .fold(self, |p, (index, name)| p.text_if(index > 0, "::").text("@").name(&**name)),
            AttrData::Dense { ty, .. } | AttrData::Packed { ty, .. } => {
                self.text("dense<").elements(attr, true).text("> : ").ty(*ty)
            }
            AttrData::Sparse { ty, indices, values } => {
                self.sparse(*indices, *values).text(" : ").ty(*ty)
            }
            AttrData::DenseArray { element, elements } => {
                self.text("array<").ty(*element).text_if(!elements.is_empty(), ": ");
                self.list(elements.iter().copied(), Self::element).text(">")
            }
            AttrData::Resource { ty, name } => {
                let count = self.resources.len();
                self.resources.entry(name).or_insert(count);
                self.text("dense_resource<").name(&**name).text("> : ").ty(*ty)
            }
            AttrData::AffineMap { text, .. } => self.text("affine_map<").text(text).text(">"),
            AttrData::IntegerSet(text) => self.text("affine_set<").text(text).text(">"),
            AttrData::Strided { strides, offset } => self.strided(strides, *offset),
            AttrData::Distinct { id, attr: inner } => self.distinct(attr, *id, *inner),
            AttrData::Location(_) => self.text("loc(").unaliased_location(attr).text(")"),
            AttrData::Typed { attr, ty } => self.unaliased_attr(*attr, false).text(" : ").ty(*ty),
            AttrData::Opaque(text) => self.text(text),
        }
    }

    /// The value of an `arith.constant` or a `complex.constant`.
    pub fn constant(&mut self, op: Op) -> &mut Self {
        let ty = self.ir.ty(self.ir.result(op));
        let element = self.ir.element_type(ty).lane();
        match self.ir[op].imm {
            Imm::Bits(bits) if element == ty => {
                self.typed_number(&Scalar { ty, bits }.into(), ty, false)
            }
            Imm::Bits(bits) => {
                self.text("dense<").number(&Scalar { ty: element, bits }.into());
                self.text("> : ").ty(ty)
            }
            Imm::Attr(attr) => self.attr(attr),
            other => unreachable!("a constant of {other:?}"),
        }
    }

    fn typed_number(&mut self, number: &AttrData, ty: Type, short: bool) -> &mut Self {
        let is_decimal = self.number(number);
        let is_default = matches!(ty, Type::I64 | Type::F64) && is_decimal;
        if ty == Type::I1 || (short && is_default) { self } else { self.text(" : ").ty(ty) }
    }

    /// An `Int` or a `Float`, without its type. Tells whether it was written in decimal.
    pub(super) fn number(&mut self, number: &AttrData) -> bool {
        match number {
            AttrData::Float { ty: Type::Float(format), bits } => {
                return floats::write(&mut self.out, *format, *bits);
            }
            AttrData::Int { ty: Type::I1, words } => self.display(words[0] != 0),
            AttrData::Int { words, .. } if words.len() == 1 => self.display(words[0] as i64),
            AttrData::Int { words, .. } => self.display(integers::from_words(words)),
            _ => unreachable!("{number:?} is not a number"),
        };
        true
    }

    /// `{name = value, name}`
    pub fn dictionary<'n>(
        &mut self,
        entries: impl IntoIterator<Item = (&'n str, Spelling)>,
    ) -> &mut Self {
        self.text("{").list(entries, |p, (name, value)| match value {
            Spelling::Unit => p.name(name),
            Spelling::Attr(attr) if *p.ir.attr_data(attr) == AttrData::Unit => p.name(name),
            Spelling::Attr(attr) => p.name(name).text(" = ").attr(attr),
            Spelling::Text(text) => p.name(name).text(" = ").text(&text),
            Spelling::Constant(op) => p.name(name).text(" = ").constant(op),
        });
        self.text("}")
    }

    fn strided(&mut self, strides: &[Option<i64>], offset: Option<i64>) -> &mut Self {
        self.text("strided<[").list(strides.iter().copied(), Self::stride).text("]");
        if offset != Some(0) {
            self.text(", offset: ").stride(offset);
        }
        self.text(">")
    }

    fn stride(&mut self, stride: Option<i64>) -> &mut Self {
        match stride {
            Some(stride) => self.display(stride),
            None => self.text("?"),
        }
    }

    fn distinct(&mut self, attr: Attr, id: u64, inner: Attr) -> &mut Self {
        let id = self.distinct.as_mut().map_or(id, |numbers| {
            let count = numbers.len();
            *numbers.entry(attr).or_insert(count) as u64
        });
        self.text("distinct[").display(id).text("]<");
        if *self.ir.attr_data(inner) != AttrData::Unit {
            self.attr(inner);
        }
        self.text(">")
    }

    /// ` loc(#alias)` after an op, if locations are asked for.
    pub(super) fn op_location(&mut self, location: Option<Attr>) -> &mut Self {
        match location {
            _ if !self.options.locations => self,
            None => self.text(" loc(unknown)"),
            Some(location) => {
                self.unnoted(|p| _ = p.text(" loc(").location(location).text(")"));
                self
            }
        }
    }

    /// ` loc(...)` after a block argument, if locations are asked for.
    pub fn argument_location(&mut self, location: Option<Attr>) -> &mut Self {
        let Some(location) = location.filter(|_| self.options.locations) else {
            return self.op_location(None);
        };
        self.aliases.visit(self.ir, Item::Attr(location), false);
        self.text(" loc(").unaliased_location(location).text(")")
    }

    fn location(&mut self, location: Attr) -> &mut Self {
        if self.alias(Item::Attr(location)) {
            self
        } else {
            deeper(|| self.unaliased_location(location))
        }
    }

    fn unaliased_location(&mut self, location: Attr) -> &mut Self {
        let AttrData::Location(data) = self.ir.attr_data(location) else {
            return self.attr(location);
        };
        match *data {
            Loc::Unknown => self.text("unknown"),
            Loc::File { file, start, end } => {
                self.unaliased_attr(file, false)
                    .text(":")
                    .unsigned(start.0)
                    .text(":")
                    .unsigned(start.1);
                match end {
                    _ if end == start => self,
                    (line, column) if line == start.0 => self.text(" to :").unsigned(column),
                    (line, column) => self.text(" to ").unsigned(line).text(":").unsigned(column),
                }
            }
            Loc::Name { name, child } if self.ir.is_unknown_location(child) => {
                self.unaliased_attr(name, false)
            }
            Loc::Name { name, child } => {
                self.unaliased_attr(name, false).text("(").location(child).text(")")
            }
            Loc::CallSite { callee, caller } => {
                self.text("callsite(").location(callee).text(" at ").location(caller).text(")")
            }
            Loc::Fused { metadata, ref locations } => {
                metadata
                    .iter()
                    .fold(self.text("fused"), |p, &attr| p.text("<").attr(attr).text(">"));
                self.text("[").list(locations.iter().copied(), Self::location).text("]")
            }
        }
    }
}
