//! The rules of the vector dialect's ops.

use super::{Check, Fault, Verifier, require};
use crate::{AttrData, Dim, Op, Opcode, Type, TypeData};

fn size(dim: &Dim) -> u64 {
    match *dim {
        Dim::Fixed(size) | Dim::Scalable(size) => size,
        Dim::Dynamic => 0,
    }
}

impl Verifier<'_> {
    pub(super) fn vector_rules(&self, op: Op, operands: &[Type], results: &[Type]) -> Check {
        match (self.ir[op].opcode, operands, results) {
            (Opcode::VectorBroadcast, &[from], &[to]) => self.broadcast(from, to),
            (Opcode::VectorShapeCast, &[from], &[to]) => self.shape_cast(from, to),
            (Opcode::VectorExtract, &[whole, ref indices @ ..], &[part]) => {
                self.position(op, whole, indices, part)
            }
            (Opcode::VectorInsert, &[part, whole, ref indices @ ..], &[result]) => {
                self.same("a result", result, whole)?;
                self.position(op, whole, indices, part)
            }
            (Opcode::VectorFromElements, _, &[result]) => {
                let element = self.vector(result)?.1;
                let is_full = self.ir.element_count(result) == Some(operands.len() as u64);
                require!(is_full, "needs an operand for each element of {}", self.text(result));
                operands.iter().try_for_each(|&ty| self.same("an operand", ty, element))
            }
            (Opcode::VectorPrint, [], _) => self.print(op),
            (Opcode::VectorPrint, &[ty], _) => {
                let is_number = ty.is_float() || self.ir.int_width(ty).is_some();
                require!(is_number || self.ir.is_vector(ty), "cannot print {}", self.text(ty));
                require!(
                    self.ir.property(op, "stringLiteral").is_none(),
                    "takes a value or a string, not both"
                );
                self.print(op)
            }
            _ => Err(format!("cannot have {} operands", operands.len())),
        }
    }

    fn vector(&self, ty: Type) -> Result<(&[Dim], Type), Fault> {
        match self.ir.type_data(ty) {
            Some(TypeData::Vector { shape, element }) => Ok((shape, *element)),
            _ => Err(format!("needs a vector, not {}", self.text(ty))),
        }
    }

    fn broadcast(&self, from: Type, to: Type) -> Check {
        let (shape, element) = self.vector(to)?;
        let (source, source_element) = self.vector(from).unwrap_or((&[], from));
        let stretches = |(a, b): (&Dim, &Dim)| a == b || *a == Dim::Fixed(1);
        let fits = source.len() <= shape.len()
            && source.iter().rev().zip(shape.iter().rev()).all(stretches);
        require!(
            fits && source_element == element,
            "cannot turn {} into {}",
            self.text(from),
            self.text(to)
        );
        Ok(())
    }

    fn shape_cast(&self, from: Type, to: Type) -> Check {
        let measure = |(shape, element): (&[Dim], Type)| {
            let scalable = shape.iter().filter(|dim| matches!(dim, Dim::Scalable(_))).count();
            (element, scalable, shape.iter().map(size).fold(1, u64::saturating_mul))
        };
        let fits = measure(self.vector(from)?) == measure(self.vector(to)?);
        require!(fits, "cannot turn {} into {}", self.text(from), self.text(to));
        Ok(())
    }

    fn position(&self, op: Op, whole: Type, indices: &[Type], part: Type) -> Check {
        let is_given = matches!(
            self.ir.property(op, "static_position"),
            Some(AttrData::DenseArray { element: Type::I64, .. })
        );
        require!(is_given, "needs a 'static_position'");
        let ((shape, element), position) = (self.vector(whole)?, self.ir.position(op));
        require!(
            position.len() <= shape.len(),
            "has more indices than {} has dimensions",
            self.text(whole)
        );
        let dynamic = position.iter().filter(|index| index.is_none()).count();
        self.same_types("indices", indices, &vec![Type::Index; dynamic])?;
        for (index, dim) in position.iter().zip(shape) {
            let index = index.unwrap_or(0);
            require!(
                (-1..size(dim) as i64).contains(&index),
                "has the index {index}, outside {}",
                self.text(whole)
            );
        }
        let found = self.vector(part).unwrap_or((&[], part));
        let fits = match (&shape[position.len()..], self.ir[op].opcode) {
            // What is extracted may be a scalar or a vector of one, whichever of them is there.
            ([] | [Dim::Fixed(1)], Opcode::VectorExtract) => {
                part == element || found == (&[Dim::Fixed(1)], element)
            }
            ([], _) => part == element,
            (rest, _) => found == (rest, element),
        };
        require!(fits, "finds no {} at this position in {}", self.text(part), self.text(whole));
        Ok(())
    }

    fn print(&self, op: Op) -> Check {
        let is_text = self
            .ir
            .property(op, "stringLiteral")
            .is_none_or(|it| matches!(it, AttrData::String(_)));
        require!(is_text, "has an invalid 'stringLiteral'");
        let given =
            ["stringLiteral", "punctuation"].map(|name| self.ir.property(op, name).is_some());
        require!(given != [true; 2], "takes a string or punctuation, not both");
        let is_punctuation = |attr: &AttrData| {
            let AttrData::Opaque(text) = attr else { return false };
            let kind = text.strip_prefix("#vector.punctuation");
            matches!(
                kind,
                Some("<no_punctuation>" | "<newline>" | "<comma>" | "<open>" | "<close>")
            )
        };
        require!(
            self.ir.property(op, "punctuation").is_none_or(is_punctuation),
            "has an invalid 'punctuation'"
        );
        Ok(())
    }
}
