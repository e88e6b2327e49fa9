//! Dense and sparse constants. Their type comes last, so a literal is read twice: for its shape,
//! and then for its values.

use estrin_ir::{Attr, AttrData, Diagnostic, Dim, Span, Type, TypeData};

use super::{Parser, Result};
use crate::lexer::{Token, hex_byte};
use crate::packing::{Packing, static_shape};
use crate::type_text;

/// A constant with more elements is kept as bytes, and is not folded.
const MAX_UNPACKED: u64 = 1 << 16;

/// What the first reading of a literal finds.
struct Outline {
    span: Span,
    /// `None` if there are no brackets.
    shape: Option<Vec<u64>>,
}

impl Parser<'_> {
    /// `<literal> : type`
    pub(super) fn dense(&mut self) -> Result<Attr> {
        let outline = self.enclosed("<", ">", Self::outline)?;
        let ty = self.shaped_type()?;
        self.elements(&outline, ty)
    }

    /// `<name> : type`
    pub(super) fn dense_resource(&mut self) -> Result<Attr> {
        let name = self.enclosed("<", ">", |p| p.name("the name of a resource"))?;
        self.expect(":")?;
        let (span, ty) = (self.span(), self.ty()?);
        match self.ir.type_data(ty) {
            Some(TypeData::Vector { .. } | TypeData::Tensor { .. } | TypeData::MemRef { .. }) => {
                Ok(self.ir.intern_attr(AttrData::Resource { ty, name }))
            }
            _ => Err(Diagnostic::at(span, "expected a vector, tensor or memref")),
        }
    }

    /// `<indices, values> : type`, or `<> : type`
    pub(super) fn sparse(&mut self) -> Result<Attr> {
        self.expect("<")?;
        let is_empty = self.at(">");
        let indices = self.outline()?;
        if !is_empty {
            self.expect(",")?;
        }
        let values = self.outline()?;
        self.expect(">")?;
        let ty = self.shaped_type()?;
        let (shape, element) = static_shape(&self.ir, ty).expect("the type was checked");
        let rank = shape.len() as u64;
        let index_shape = indices.shape.clone().unwrap_or(vec![u64::from(!is_empty), rank]);
        if index_shape[1..] != [rank] && (rank, index_shape.len()) != (1, 1) {
            return Err(Diagnostic::at(indices.span, format!("expected indices of rank {rank}")));
        }
        let index_type = self.tensor_of(&index_shape, Type::I64);
        let value_type = self.tensor_of(&index_shape[..1], element);
        let span = indices.span;
        let (indices, values) =
            (self.elements(&indices, index_type)?, self.elements(&values, value_type)?);
        if !self.are_within(indices, &shape) {
            return Err(Diagnostic::at(span, "an index is outside the shape"));
        }
        Ok(self.ir.intern_attr(AttrData::Sparse { ty, indices, values }))
    }

    fn are_within(&self, indices: Attr, shape: &[u64]) -> bool {
        let indices: Vec<u64> = match self.ir.attr_data(indices) {
            AttrData::Packed { bytes, .. } => {
                bytes.as_chunks().0.iter().map(|&index| u64::from_le_bytes(index)).collect()
            }
            AttrData::Dense { elements, .. } => {
                let all = elements.iter().cycle().take(elements.len().max(shape.len()));
                all.map(|&index| self.ir.int_value(index).unwrap_or(-1) as u64).collect()
            }
            _ => Vec::new(),
        };
        indices.iter().zip(shape.iter().cycle()).all(|(index, size)| index < size)
    }

    fn tensor_of(&mut self, shape: &[u64], element: Type) -> Type {
        let shape = Some(shape.iter().map(|&size| Dim::Fixed(size)).collect());
        self.ir.intern_type(TypeData::Tensor { shape, element, encoding: None })
    }

    fn shaped_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        let (span, ty) = (self.span(), self.ty()?);
        let message = "expected a vector, tensor or memref whose sizes are all known";
        static_shape(&self.ir, ty)
            .map(|_| ty)
            .ok_or_else(|| Diagnostic::at(self.span_from(span), message))
    }

    fn outline(&mut self) -> Result<Outline> {
        let first = self.span();
        if self.at(">") {
            return Ok(Outline { span: Span { end: first.start, ..first }, shape: None });
        }
        let mut shape = self.reversed_shape()?;
        shape.reverse();
        Ok(Outline { span: self.span_from(first), shape: Some(shape).filter(|s| !s.is_empty()) })
    }

    fn reversed_shape(&mut self) -> Result<Vec<u64>> {
        if !self.at("[") {
            return self.skip_element().map(|()| Vec::new());
        }
        let mut first_shape = None;
        let items = self.nested(|p| {
            p.bracketed("[]", |p| {
                let (span, shape) = (p.span(), p.reversed_shape()?);
                match *first_shape.get_or_insert_with(|| shape.clone()) == shape {
                    true => Ok(()),
                    false => Err(Diagnostic::at(span, "this differs in shape from the first item")),
                }
            })
        })?;
        let mut shape = first_shape.unwrap_or_default();
        shape.push(items.len() as u64);
        Ok(shape)
    }

    fn skip_element(&mut self) -> Result<()> {
        if self.token == Token::String {
            self.bump();
        } else if self.eat("(") {
            self.literal()?;
            self.enclosed(",", ")", Self::literal)?;
        } else {
            self.literal()?;
        }
        Ok(())
    }

    /// Goes back to the literal for its values, and returns to where it was.
    fn elements(&mut self, outline: &Outline, ty: Type) -> Result<Attr> {
        let (shape, element) = static_shape(&self.ir, ty).expect("the type was checked");
        let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size));
        let is_empty = outline.span.start == outline.span.end;
        if outline.shape.as_ref().is_some_and(|given| *given != shape) || (is_empty && count > 0) {
            let message = format!("this does not have the shape of '{}'", type_text(&self.ir, ty));
            return Err(Diagnostic::at(outline.span, message));
        }
        let resume = self.previous_end;
        self.seek(outline.span.start as usize);
        let data = match (Packing::of(&self.ir, element), &outline.shape) {
            (Some(packing), None) if self.token == Token::String => self.hex(ty, packing, count)?,
            (Some(packing), Some(_)) if count > MAX_UNPACKED && packing.is_narrow() => {
                let mut bytes = Vec::new();
                for _ in 0..count {
                    self.element_parts(packing)?
                        .iter()
                        .for_each(|part| packing.write(part, &mut bytes));
                }
                self.unpack(ty, packing, bytes)
            }
            (packing, brackets) => {
                let given = if brackets.is_some() || is_empty { count } else { 1 };
                let elements = (0..given).map(|_| self.element_attr(packing));
                dense(ty, elements.collect::<Result<_>>()?)
            }
        };
        self.seek(resume);
        Ok(self.ir.intern_attr(data))
    }

    fn skip_separators(&mut self) {
        while matches!(self.lexeme, "[" | "]" | ",") {
            self.bump();
        }
    }

    fn element_attr(&mut self, packing: Option<Packing>) -> Result<Attr> {
        let Some(packing) = packing else {
            self.skip_separators();
            let string = AttrData::String(self.string()?);
            return Ok(self.ir.intern_attr(string));
        };
        let parts = self.element_parts(packing)?;
        Ok(self.intern_element(parts))
    }

    fn element_parts(&mut self, packing: Packing) -> Result<Parts> {
        self.skip_separators();
        let part = |p: &mut Self| p.literal().and_then(|literal| p.number(literal, packing.part));
        if packing.is_complex {
            return Ok(self.bracketed("()", part)?.into_iter().collect());
        }
        Ok(Parts::from_iter([part(self)?]))
    }

    fn intern_element(&mut self, parts: Parts) -> Attr {
        let attrs: smallvec::SmallVec<[Attr; 2]> =
            parts.into_iter().map(|part| self.ir.intern_attr(part)).collect();
        match attrs[..] {
            [real] => real,
            _ => self.ir.intern_attr(AttrData::Array(attrs.into_boxed_slice())),
        }
    }

    /// `"0x..."`, which holds one element or all of them.
    fn hex(&mut self, ty: Type, packing: Packing, count: u64) -> Result<AttrData> {
        let bytes = hex_string(self.lexeme)
            .ok_or_else(|| self.error("expected \"0x\" and pairs of hex digits"))?;
        match packing.read_hex(bytes, count) {
            Some(bytes) => Ok(self.unpack(ty, packing, bytes)),
            None => {
                Err(self.error(format!("this is not the size of '{}'", type_text(&self.ir, ty))))
            }
        }
    }

    fn unpack(&mut self, ty: Type, packing: Packing, mut bytes: Vec<u8>) -> AttrData {
        let size = packing.size().max(1);
        if bytes.chunks(size).all(|element| *element == bytes[..size]) {
            bytes.truncate(size);
        }
        if (bytes.len() / size) as u64 > MAX_UNPACKED && packing.is_narrow() {
            return AttrData::Packed { ty, bytes: bytes.into() };
        }
        let element = |bytes: &[u8]| {
            let parts = bytes.chunks(size >> usize::from(packing.is_complex));
            self.intern_element(parts.map(|part| packing.read(part)).collect())
        };
        dense(ty, bytes.chunks(size).map(element).collect())
    }
}

/// A number, or the two parts of a complex one.
type Parts = smallvec::SmallVec<[AttrData; 2]>;

fn dense(ty: Type, mut elements: Vec<Attr>) -> AttrData {
    if elements.iter().all(|&element| element == elements[0]) {
        elements.truncate(1);
    }
    AttrData::Dense { ty, elements: elements.into() }
}

/// The bytes of a `String` token of the form `"0x..."`.
pub(super) fn hex_string(token: &str) -> Option<Vec<u8>> {
    let (pairs, []) = token.strip_prefix("\"0x")?.strip_suffix('"')?.as_bytes().as_chunks() else {
        return None;
    };
    pairs.iter().map(|&[high, low]| hex_byte(high, low)).collect()
}
