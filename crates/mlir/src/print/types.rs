//! Types.

use estrin_ir::{Dim, Type, TypeData, Value, deeper};

use super::Printer;
use super::aliases::Item;

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        match ty {
            Type::Float(format) => self.text(format.name()),
            Type::Int(bits) => self.text("i").unsigned(bits),
            Type::Interned(_) if self.alias(Item::Type(ty)) => self,
            _ => deeper(|| self.unaliased_type(ty)),
        }
    }

    pub fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.ir.ty(value))
    }

    pub fn types_of(&mut self, values: impl IntoIterator<Item = Value>) -> &mut Self {
        self.list(values, Self::type_of)
    }

    /// `(inputs) -> results`
    pub fn signature(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl ExactSizeIterator<Item = Type> + Clone,
    ) -> &mut Self {
        let is_bare = results.len() == 1 && !results.clone().any(|ty| self.is_function(ty));
        self.text("(").list(inputs, Self::ty).text(") -> ");
        self.text_if(!is_bare, "(").list(results, Self::ty).text_if(!is_bare, ")")
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.ir.type_data(ty), Some(TypeData::Function { .. }))
    }

    pub(super) fn unaliased_type(&mut self, ty: Type) -> &mut Self {
        let Some(data) = self.ir.type_data(ty) else { return self.display(ty) };
        match data {
            TypeData::Vector { shape, element } => {
                self.text("vector<").shape(Some(shape)).ty(*element).text(">")
            }
            TypeData::Tensor { shape, element, encoding } => {
                self.text("tensor<").shape(shape.as_deref()).ty(*element);
                encoding.iter().fold(self, |p, &encoding| p.text(", ").attr(encoding)).text(">")
            }
            TypeData::MemRef { shape, element, layout, space } => {
                self.text("memref<").shape(shape.as_deref()).ty(*element);
                layout
                    .iter()
                    .chain(space)
                    .fold(self, |p, &attr| p.text(", ").short_attr(attr))
                    .text(">")
            }
            TypeData::Function { inputs, results } => {
                self.signature(inputs.iter().copied(), results.iter().copied())
            }
            TypeData::Tuple(types) => {
                self.text("tuple<").list(types.iter().copied(), Self::ty).text(">")
            }
            TypeData::Signed(bits) => self.text("si").unsigned(*bits),
            TypeData::Unsigned(bits) => self.text("ui").unsigned(*bits),
            TypeData::IntComplex(part) => self.text("complex<").ty(*part).text(">"),
            TypeData::None => self.text("none"),
            TypeData::Opaque(text) => self.text(text),
        }
    }

    fn shape(&mut self, shape: Option<&[Dim]>) -> &mut Self {
        let Some(shape) = shape else { return self.text("*x") };
        shape.iter().fold(self, |p, dim| match dim {
            Dim::Fixed(size) => p.display(size).text("x"),
            Dim::Scalable(size) => p.text("[").display(size).text("]x"),
            Dim::Dynamic => p.text("?x"),
        })
    }
}
