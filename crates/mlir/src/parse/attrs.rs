//! Builtin attributes, other than dense constants, affine maps and locations.

use estrin_ir::{Attr, AttrData, Diagnostic, Float, Span, Type, TypeData};

use super::{Entries, Parser, Result};
use crate::integers::{IntType, small_literal};
use crate::lexer::Token;
use crate::{floats, type_text};

/// A number or a boolean, before its type is known.
#[derive(Clone, Copy)]
pub struct Literal<'a> {
    token: Token,
    negative: bool,
    text: &'a str,
    span: Span,
}

impl<'a> Parser<'a> {
    pub fn attr(&mut self) -> Result<Attr> {
        let data = match self.token {
            Token::Integer | Token::Float => self.typed_number()?,
            Token::Hash => return self.dialect_attr(),
            Token::Symbol => self.symbol()?,
            Token::String => {
                let string = AttrData::String(self.string()?);
                return self.with_optional_type(string);
            }
            _ => return self.nested(Self::keyword_attr),
        };
        Ok(self.ir.intern_attr(data))
    }

    fn keyword_attr(&mut self) -> Result<Attr> {
        let after_keyword: fn(&mut Self) -> Result<Attr> = match self.lexeme {
            "dense" => Self::dense,
            "sparse" => Self::sparse,
            "dense_resource" => Self::dense_resource,
            "array" => Self::dense_array,
            "affine_map" => Self::affine_map,
            "affine_set" => Self::affine_set,
            "strided" => Self::strided,
            "distinct" => Self::distinct,
            "loc" => |p| p.enclosed("(", ")", Self::location),
            "unit" => |p| Ok(p.ir.intern_attr(AttrData::Unit)),
            "true" => |p| Ok(p.ir.int_attr(Type::I1, -1)),
            "false" => |p| Ok(p.ir.int_attr(Type::I1, 0)),
            _ => return self.other_attr().map(|data| self.ir.intern_attr(data)),
        };
        self.bump();
        after_keyword(self)
    }

    fn other_attr(&mut self) -> Result<AttrData> {
        Ok(match self.lexeme {
            "-" => self.typed_number()?,
            "[" => AttrData::Array(self.bracketed("[]", Self::attr)?.into_boxed_slice()),
            "{" => AttrData::Dictionary(self.entries()?.into()),
            _ => {
                AttrData::Type(self.optional_type()?.ok_or_else(|| self.expected("an attribute"))?)
            }
        })
    }

    /// `{name = value, name}`, sorted by name.
    pub fn entries(&mut self) -> Result<Entries> {
        let mut entries = self.bracketed("{}", |p| {
            let (span, name) = (p.span(), p.name("an attribute's name")?);
            if name.is_empty() {
                return Err(Diagnostic::at(span, "an attribute's name cannot be empty"));
            }
            Ok((name, if p.eat("=") { p.attr()? } else { p.ir.intern_attr(AttrData::Unit) }, span))
        })?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some([_, (name, _, span)]) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Diagnostic::at(*span, format!("'{name}' is given twice")));
        }
        Ok(entries.into_iter().map(|(name, attr, _)| (name, attr)).collect())
    }

    pub(super) fn with_optional_type(&mut self, data: AttrData) -> Result<Attr> {
        let attr = self.ir.intern_attr(data);
        if !self.eat(":") {
            return Ok(attr);
        }
        let ty = self.ty()?;
        let is_none = self.ir.type_data(ty) == Some(&TypeData::None);
        Ok(if is_none { attr } else { self.ir.intern_attr(AttrData::Typed { attr, ty }) })
    }

    fn symbol(&mut self) -> Result<AttrData> {
        let mut path = vec![self.symbol_name()?];
        while self.text[self.start..].starts_with("::") {
            self.seek(self.start + 2);
            path.push(self.symbol_name()?);
        }
        Ok(AttrData::Symbol(path.into()))
    }

    fn typed_number(&mut self) -> Result<AttrData> {
        let literal = self.literal()?;
        let default = if literal.token == Token::Float { Type::F64 } else { Type::I64 };
        let ty = if self.eat(":") { self.ty()? } else { default };
        self.number(literal, ty)
    }

    pub(super) fn literal(&mut self) -> Result<Literal<'a>> {
        let (first, negative) = (self.span(), self.eat("-"));
        let token = self.token;
        let is_boolean = !negative && matches!(self.lexeme, "true" | "false");
        if !is_boolean && !matches!(token, Token::Integer | Token::Float) {
            return Err(self.expected("a number"));
        }
        Ok(Literal { token, negative, text: self.bump(), span: self.span_from(first) })
    }

    /// The value of `literal` in the type `ty`.
    pub(super) fn number(&self, literal: Literal, ty: Type) -> Result<AttrData> {
        let Literal { token, negative, text, span } = literal;
        let refuse = |why| Diagnostic::at(span, format!("{why} '{}'", type_text(&self.ir, ty)));
        match (token, ty, IntType::of(&self.ir, ty)) {
            (Token::Float, Type::Float(format), _) if !negative || format != Float::F8E8M0FNU => {
                let value: f64 = text.parse().map_err(|_| refuse("this is not a value of"))?;
                let bits = floats::encode(format, if negative { -value } else { value });
                Ok(AttrData::Float { ty, bits })
            }
            (Token::Integer, Type::Float(_), _) if !text.starts_with("0x") => {
                let help = format!("write '{}{text}.0'", if negative { "-" } else { "" });
                Err(refuse("a decimal integer is not a value of").with_help(help))
            }
            (Token::Integer, Type::Float(format), _) if !negative => small_literal(text)
                .filter(|bits| bits.checked_shr(format.bits()).unwrap_or(0) == 0)
                .map(|bits| AttrData::Float { ty, bits })
                .ok_or_else(|| refuse("these are too many bits for")),
            (Token::Integer, _, Some(int)) => {
                let words = int.literal(negative, text);
                Ok(AttrData::Int {
                    ty,
                    words: words.ok_or_else(|| refuse("this is out of range for"))?,
                })
            }
            (Token::Word, _, Some(int @ IntType { width: 1, .. })) => {
                Ok(AttrData::Int { ty, words: int.read(&[u8::from(text == "true")]) })
            }
            _ => Err(refuse("this is not a value of")),
        }
    }

    /// `<type>` or `<type: elements>`
    fn dense_array(&mut self) -> Result<Attr> {
        self.expect("<")?;
        let (span, element) = (self.span(), self.ty()?);
        let is_number = element != Type::Index && self.ir.int_width(element).is_some();
        let width = self.ir.int_width(element).unwrap_or(element.bits());
        if !(is_number || element.is_float()) || (width != 1 && !width.is_multiple_of(8)) {
            return Err(Diagnostic::at(
                span,
                "expected 'i1', or an integer or float of whole bytes",
            ));
        }
        let mut elements = Default::default();
        if self.eat(":") {
            elements = self.list(|p| {
                if width == 1 && p.token != Token::Word {
                    return Err(p.expected("'true' or 'false'"));
                }
                let literal = p.literal()?;
                p.number(literal, element).map(|data| p.ir.intern_attr(data))
            })?;
        }
        self.expect(">")?;
        Ok(self
            .ir
            .intern_attr(AttrData::DenseArray { element, elements: elements.into_boxed_slice() }))
    }

    /// `<[strides]>` or `<[strides], offset: offset>`
    fn strided(&mut self) -> Result<Attr> {
        let step = |p: &mut Self| if p.eat("?") { Ok(None) } else { p.integer().map(Some) };
        self.expect("<")?;
        let strides = self.bracketed("[]", step)?.into_boxed_slice();
        let mut offset = Some(0);
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = step(self)?;
        }
        self.expect(">")?;
        Ok(self.ir.intern_attr(AttrData::Strided { strides, offset }))
    }

    /// `[id]<attribute>`
    fn distinct(&mut self) -> Result<Attr> {
        let (span, id) = (self.span(), self.enclosed("[", "]", Self::integer)?);
        let attr = self.enclosed("<", ">", |p| {
            if p.at(">") { Ok(p.ir.intern_attr(AttrData::Unit)) } else { p.attr() }
        })?;
        if *self.distinct.entry(id).or_insert(attr) != attr {
            return Err(Diagnostic::at(span, format!("distinct[{id}] had another value before")));
        }
        Ok(self.ir.intern_attr(AttrData::Distinct { id, attr }))
    }
}
