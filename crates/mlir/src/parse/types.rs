//! Builtin types.

use estrin_ir::{Attr, AttrData, Diagnostic, Dim, Float, Span, Type, TypeData};

use super::tokens::List;
use super::{Parser, Result};
use crate::lexer::Token;
use crate::type_text;

const MAX_INT_WIDTH: u32 = (1 << 24) - 1;

type Shape = Box<[Dim]>;

impl Parser<'_> {
    pub fn ty(&mut self) -> Result<Type> {
        self.optional_type()?.ok_or_else(|| self.expected("a type"))
    }

    pub(super) fn optional_type(&mut self) -> Result<Option<Type>> {
        let inside: fn(&mut Self) -> Result<Type> = match self.lexeme {
            "vector" => Self::vector,
            "tensor" => Self::tensor,
            "memref" => Self::memref,
            "complex" => Self::complex,
            "tuple" => Self::tuple,
            "(" => return self.nested(Self::function_type).map(Some),
            _ if self.token == Token::Bang => return self.dialect_type().map(Some),
            _ => return self.scalar_type(),
        };
        self.bump();
        self.nested(|p| p.enclosed("<", ">", inside)).map(Some)
    }

    fn scalar_type(&mut self) -> Result<Option<Type>> {
        let ty = match self.lexeme {
            "f32" => Some(Type::F32),
            "f64" => Some(Type::F64),
            "index" => Some(Type::Index),
            "none" => Some(self.ir.intern_type(TypeData::None)),
            word => self.integer_type()?.or_else(|| Float::from_name(word).map(Type::Float)),
        };
        if ty.is_some() {
            self.bump();
        }
        Ok(ty)
    }

    fn integer_type(&mut self) -> Result<Option<Type>> {
        let Some((sign @ ("" | "s" | "u"), digits)) = self.lexeme.split_once('i') else {
            return Ok(None);
        };
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        let Some(width) = digits.parse().ok().filter(|&width| width <= MAX_INT_WIDTH) else {
            return Err(self.error(format!("an integer has at most {MAX_INT_WIDTH} bits")));
        };
        Ok(Some(match sign {
            "s" => self.ir.intern_type(TypeData::Signed(width)),
            "u" => self.ir.intern_type(TypeData::Unsigned(width)),
            _ => Type::Int(width),
        }))
    }

    fn function_type(&mut self) -> Result<Type> {
        let (inputs, results) = self.signature()?;
        Ok(self.ir.function_type(&inputs, &results))
    }

    /// The inputs and results of a function type.
    pub fn signature(&mut self) -> Result<(List<Type>, List<Type>)> {
        if self.token == Token::Bang {
            let (span, alias) = (self.span(), self.ty()?);
            let Some(TypeData::Function { inputs, results }) = self.ir.type_data(alias) else {
                return Err(Diagnostic::at(span, "expected a function type"));
            };
            return Ok((List::from_slice(inputs), List::from_slice(results)));
        }
        if !self.at("(") {
            return Err(self.expected("a function type"));
        }
        let inputs = self.bracketed("()", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// One type, or any number of them in parentheses.
    pub fn result_types(&mut self) -> Result<List<Type>> {
        if self.at("(") {
            self.bracketed("()", Self::ty)
        } else {
            Ok(List::from_slice(&[self.ty()?]))
        }
    }

    fn tuple(&mut self) -> Result<Type> {
        let types = if self.at(">") { List::new() } else { self.list(Self::ty)? };
        Ok(self.ir.intern_type(TypeData::Tuple(types.into_boxed_slice())))
    }

    fn complex(&mut self) -> Result<Type> {
        let (span, part) = (self.span(), self.ty()?);
        self.complex_of(part).ok_or_else(|| self.cannot_hold("complex number", part, span))
    }

    pub(super) fn complex_of(&mut self, part: Type) -> Option<Type> {
        match part {
            Type::Float(format) => Some(Type::Complex(format)),
            Type::Index => None,
            _ => self.ir.int_width(part).map(|_| self.ir.intern_type(TypeData::IntComplex(part))),
        }
    }

    fn vector(&mut self) -> Result<Type> {
        let mut shape = Vec::new();
        while self.token == Token::Integer || self.at("[") {
            let (span, scalable) = (self.span(), self.eat("["));
            let size = self.size()?;
            if size == 0 {
                return Err(Diagnostic::at(span, "a vector's sizes must be positive"));
            }
            if scalable {
                self.expect("]")?;
            }
            shape.push(if scalable { Dim::Scalable(size) } else { Dim::Fixed(size) });
            self.times()?;
        }
        let element = self.element("vector", |ty, data| {
            !ty.is_complex()
                && !matches!(
                    data,
                    Some(
                        TypeData::IntComplex(_) | TypeData::Vector { .. } | TypeData::MemRef { .. }
                    )
                )
        })?;
        Ok(self.ir.intern_type(TypeData::Vector { shape: shape.into(), element }))
    }

    fn tensor(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element =
            self.element("tensor", |_, data| !matches!(data, Some(TypeData::MemRef { .. })))?;
        let mut encoding = None;
        if self.eat(",") && !self.at(">") {
            if shape.is_none() {
                return Err(self.error("an unranked tensor cannot have an encoding"));
            }
            encoding = Some(self.attr()?);
        }
        Ok(self.ir.intern_type(TypeData::Tensor { shape, element, encoding }))
    }

    fn memref(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element = self.element("memref", |_, _| true)?;
        let (mut layout, mut space) = (None, None);
        while space.is_none() && self.eat(",") {
            let (span, attr) = (self.span(), self.attr()?);
            let rank = match self.ir.attr_data(attr) {
                AttrData::AffineMap { dims, .. } => Some(*dims as usize),
                AttrData::Strided { strides, .. } => Some(strides.len()),
                AttrData::Opaque(_) if self.at(",") => shape.as_deref().map(<[Dim]>::len),
                AttrData::Int { .. }
                | AttrData::String(_)
                | AttrData::Dictionary(_)
                | AttrData::Opaque(_)
                | AttrData::Typed { .. } => {
                    space = Some(attr);
                    continue;
                }
                _ => return Err(Diagnostic::at(span, "expected a layout or a memory space")),
            };
            if rank.is_none() || rank != shape.as_deref().map(<[Dim]>::len) {
                return Err(Diagnostic::at(span, "this layout does not have the memref's rank"));
            }
            layout = Some(attr);
        }
        let layout = layout.filter(|&layout| !self.is_identity(layout));
        let space = space.filter(|&space| self.ir.int_value(space) != Some(0));
        Ok(self.ir.intern_type(TypeData::MemRef { shape, element, layout, space }))
    }

    fn is_identity(&self, layout: Attr) -> bool {
        matches!(self.ir.attr_data(layout), AttrData::AffineMap { is_identity: true, .. })
    }

    /// No container holds a tensor, a function, a tuple or `none`; `allows` judges the rest.
    fn element(
        &mut self,
        container: &str,
        allows: fn(Type, Option<&TypeData>) -> bool,
    ) -> Result<Type> {
        use TypeData::{Function, Tensor, Tuple};
        let (span, element) = (self.span(), self.ty()?);
        match self.ir.type_data(element) {
            Some(Tensor { .. } | Function { .. } | Tuple(_) | TypeData::None) => {}
            data if allows(element, data) => return Ok(element),
            _ => {}
        }
        Err(self.cannot_hold(container, element, span))
    }

    fn cannot_hold(&self, container: &str, element: Type, span: Span) -> Diagnostic {
        let message = format!("a {container} cannot hold '{}'", type_text(&self.ir, element));
        Diagnostic::at(self.span_from(span), message)
    }

    /// `4x?x`, or `*x` for no shape.
    fn shape(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Vec::new();
        while self.token == Token::Integer || self.at("?") {
            shape.push(if self.eat("?") { Dim::Dynamic } else { Dim::Fixed(self.size()?) });
            self.times()?;
        }
        Ok(Some(shape.into()))
    }

    /// Sizes are decimal: in `0xf32`, which is one token elsewhere, the size is 0.
    fn size(&mut self) -> Result<u64> {
        if self.token != Token::Integer {
            return Err(self.expected("a size"));
        }
        let digits = if self.lexeme.starts_with("0x") { "0" } else { self.lexeme };
        let size: i64 = digits.parse().map_err(|_| self.error("this size is too large"))?;
        let end = self.start + digits.len();
        if self.text[end..].starts_with('x') {
            // Taking the rest of the shape as one word at each size would be quadratic.
            (self.token, self.start, self.lexeme) = (Token::Word, end, "x");
        } else {
            self.seek(end);
        }
        Ok(size as u64)
    }

    /// The `x` after a size, which begins a longer word as a rule.
    fn times(&mut self) -> Result<()> {
        if !self.lexeme.starts_with('x') {
            return Err(self.expected("'x'"));
        }
        self.seek(self.start + 1);
        Ok(())
    }
}
