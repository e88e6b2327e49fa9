//! The rules of the ops whose row has a `Relation`.

use super::{Check, Verifier, require};
use crate::{
    AttrData, Class, Dim, Flags, Imm, Op, Opcode, Relation, Traits, Type, TypeData, Width,
};

/// All of a type but its element.
#[derive(PartialEq)]
enum Shape<'a> {
    Scalar,
    Simd,
    Vector(&'a [Dim]),
    Tensor(Option<&'a [Dim]>, Option<crate::Attr>),
    MemRef(Option<&'a [Dim]>),
}

impl Class {
    fn contains(self, element: Type) -> bool {
        match self {
            Class::Int => matches!(element, Type::Int(_)),
            Class::IntOrIndex => element.is_int(),
            Class::Float => element.is_float(),
            Class::IntOrFloat => matches!(element, Type::Int(_) | Type::Float(_)),
            Class::Complex => element.is_complex(),
            Class::Any => true,
        }
    }

    fn text(self) -> &'static str {
        match self {
            Class::Int => "signless integers",
            Class::IntOrIndex => "signless integers or indices",
            Class::Float => "floats",
            Class::IntOrFloat => "signless integers or floats",
            Class::Complex => "complex floats",
            Class::Any => "any type",
        }
    }
}

impl Verifier<'_> {
    pub(super) fn relation(&self, op: Op, relation: Relation) -> Check {
        let ir = self.ir;
        let result_count =
            1 + usize::from(matches!(relation, Relation::Pair(..) | Relation::Carry));
        self.counts(op, [relation.arity(), Some(result_count), Some(0), Some(0)])?;
        // Any op may promise to be in range: only some have a use for it.
        let spare = ir[op].flags - ir[op].opcode.info().flags - Flags::IN_RANGE;
        require!(spare.is_empty(), "cannot carry {spare:?}");
        self.related_types(op, relation)
    }

    fn related_types(&self, op: Op, relation: Relation) -> Check {
        use Relation::*;
        let ir = self.ir;
        let operand = |index: usize| ir.ty(ir.operands(op)[index]);
        let result = ir.ty(ir.result(op));
        let last_result = ir.results(op).nth(1).map_or(result, |second| ir.ty(second));
        let all_operands_are = |ty, from: usize| {
            ir.operands(op)[from..]
                .iter()
                .try_for_each(|&value| self.same("an operand", ir.ty(value), ty))
        };
        match relation {
            Constant(_) => self.constant(op, result),
            Same(_, class) | Pair(_, class) => {
                self.belongs(op, operand(0), class)?;
                require!(
                    ir[op].opcode != Opcode::VectorFma || ir.is_vector(result),
                    "needs vectors"
                );
                all_operands_are(operand(0), 1)?;
                [result, last_result]
                    .into_iter()
                    .try_for_each(|ty| self.same("a result", ty, operand(0)))
            }
            Test(_, class) | Compare(class) => {
                self.belongs(op, operand(0), class)?;
                all_operands_are(operand(0), 1)?;
                self.predicate(op)?;
                self.truth_values(result, operand(0))
            }
            Carry => {
                self.belongs(op, result, Class::IntOrIndex)?;
                all_operands_are(result, 0)?;
                self.truth_values(last_result, result)
            }
            Select if operand(0) == Type::I1 => all_operands_are(result, 1),
            Select => {
                all_operands_are(result, 1).and_then(|()| self.truth_values(operand(0), result))
            }
            Cast(..) if ir[op].opcode == Opcode::ComplexBitcast => {
                self.complex_bitcast(operand(0), result)
            }
            Cast(from, to, width) => self.cast(op, (operand(0), from), (result, to), width),
            ScaledCast(width) => {
                self.cast(op, (operand(0), Class::Float), (result, Class::Float), width)?;
                if operand(1).is_float() {
                    return Ok(());
                }
                self.cast(op, (operand(1), Class::Float), (result, Class::Float), Width::Any)
            }
            Power(class) => {
                let exponents =
                    if class == Class::Complex { Class::Int } else { Class::IntOrIndex };
                self.same("an operand", operand(0), result)?;
                self.cast(op, (operand(1), exponents), (result, class), Width::Any)
            }
            Part => {
                self.belongs(op, operand(0), Class::Complex)?;
                self.same("a result", result, ir.part_type(operand(0)).unwrap_or(result))
            }
            Compose => {
                self.belongs(op, result, Class::Complex)?;
                all_operands_are(ir.part_type(result).unwrap_or(result), 0)
            }
            Own => unreachable!("it has rules of its own"),
        }
    }

    pub(super) fn same(&self, what: &str, actual: Type, expected: Type) -> Check {
        require!(
            actual == expected,
            "has {what} of type {} where {} is needed",
            self.text(actual),
            self.text(expected)
        );
        Ok(())
    }

    fn split(&self, ty: Type) -> (Shape<'_>, Type) {
        match self.ir.type_data(ty) {
            Some(TypeData::Vector { shape, element }) => (Shape::Vector(shape), *element),
            Some(TypeData::Tensor { shape, element, encoding }) => {
                (Shape::Tensor(shape.as_deref(), *encoding), *element)
            }
            Some(TypeData::MemRef { shape, element, .. }) => {
                (Shape::MemRef(shape.as_deref()), *element)
            }
            _ if ty.is_simd() => (Shape::Simd, ty.lane()),
            _ => (Shape::Scalar, ty),
        }
    }

    fn belongs(&self, op: Op, ty: Type, class: Class) -> Check {
        let opcode = self.ir[op].opcode;
        let (shape, element) = self.split(ty);
        let allows_shape = match shape {
            Shape::Scalar => true,
            Shape::MemRef(_) => {
                matches!(opcode, Opcode::IndexCast | Opcode::IndexCastUI | Opcode::Bitcast)
            }
            _ => !opcode.is(Traits::SCALAR),
        };
        require!(
            allows_shape && class.contains(element),
            "needs {}, not {}",
            class.text(),
            self.text(ty)
        );
        Ok(())
    }

    fn predicate(&self, op: Op) -> Check {
        match (self.ir[op].opcode, self.ir[op].imm) {
            (Opcode::CmpI, Imm::Int(_)) | (Opcode::CmpF, Imm::Float(_)) => Ok(()),
            (Opcode::CmpI | Opcode::CmpF, _) => Err("needs a 'predicate'".into()),
            _ => Ok(()),
        }
    }

    /// Checks that `ty` has an `i1` for each element of `like`.
    fn truth_values(&self, ty: Type, like: Type) -> Check {
        let ((shape, element), expected) = (self.split(ty), self.split(like).0);
        let same_lanes = !ty.is_simd() || ty.bits() == like.bits();
        let fits = element == Type::I1
            && shape == expected
            && same_lanes
            && !matches!(shape, Shape::MemRef(_));
        require!(fits, "needs 'i1' in the shape of {}, not {}", self.text(like), self.text(ty));
        Ok(())
    }

    fn cast(
        &self,
        op: Op,
        (from, from_class): (Type, Class),
        (to, to_class): (Type, Class),
        width: Width,
    ) -> Check {
        self.belongs(op, from, from_class)?;
        self.belongs(op, to, to_class)?;
        let ((from_shape, a), (to_shape, b)) = (self.split(from), self.split(to));
        let shapes_fit = match self.ir[op].opcode {
            Opcode::Splat => to.is_simd() && to.lane() == from,
            Opcode::MaskOfBits => !from.is_simd() && to.is_mask(),
            Opcode::AnyLane => from.lane() == Type::I1 && to == Type::I1,
            _ => from_shape == to_shape,
        };
        require!(
            shapes_fit,
            "cannot change the shape of {} to that of {}",
            self.text(from),
            self.text(to)
        );
        // A mask is as wide as its lanes, unless it is being made into numbers or out of them.
        let by_lanes = from.is_simd() && (a == b || width == Width::Equal);
        let (m, n) = if by_lanes { (from.bits(), to.bits()) } else { (a.bits(), b.bits()) };
        let (fits, rule) = match width {
            Width::Any => (true, ""),
            Width::Wider => (m < n, "the result must be wider"),
            Width::Narrower => (m > n, "the result must be narrower"),
            // All SIMD registers are of one size, however they are split into lanes.
            Width::Equal => (
                m == n || from.is_simd() && !from.is_mask() && !to.is_mask(),
                "both must be equally wide",
            ),
            Width::Index => {
                ((a == Type::Index) != (b == Type::Index), "exactly one must be 'index'")
            }
        };
        require!(fits, "cannot turn {} into {}: {rule}", self.text(from), self.text(to));
        Ok(())
    }

    fn complex_bitcast(&self, from: Type, to: Type) -> Check {
        let measure = |ty: Type| {
            let part = self.ir.part_type(ty).unwrap_or(ty);
            let bits = self.ir.int_width(part).or(part.format().map(crate::Float::bits));
            bits.filter(|_| ty != Type::Index)
                .map(|bits| (part != ty, bits << u32::from(part != ty)))
        };
        let fits = measure(from).zip(measure(to)).is_some_and(|(a, b)| a.0 != b.0 && a.1 == b.1);
        let [from_text, to_text] = [from, to].map(|ty| self.text(ty));
        require!(
            fits || from == to,
            "needs a complex and a real type of one width, not {from_text} and {to_text}"
        );
        Ok(())
    }

    fn constant(&self, op: Op, ty: Type) -> Check {
        let (ir, element) = (self.ir, self.split(ty).1);
        let value = match (ir[op].opcode, ir[op].imm) {
            (Opcode::Const, Imm::Bits(bits)) => {
                let is_number = (element.is_int() || element.is_float()) && element.bits() <= 64;
                let fits = bits.checked_shr(element.bits()).unwrap_or(0) == 0;
                require!(is_number && fits, "has bits {bits:#x} that are no {}", self.text(ty));
                return Ok(());
            }
            (_, Imm::Attr(value)) => value,
            _ => return Err("needs a 'value'".into()),
        };
        match (ir[op].opcode, ir.attr_data(value)) {
            (Opcode::ComplexConst, AttrData::Array(parts)) if parts.len() == 2 => {
                let is_part =
                    |&part| ir.attr_type(part).is_some_and(|it| ir.part_type(ty) == Some(it));
                require!(
                    parts.iter().all(is_part),
                    "has parts that do not make a {}",
                    self.text(ty)
                );
                return Ok(());
            }
            (Opcode::ComplexConst, _) => return Err("needs an array of two parts".into()),
            (_, AttrData::Typed { attr, .. })
                if matches!(ir.attr_data(*attr), AttrData::Opaque(_)) =>
            {
                require!(
                    self.split(ty).0 != Shape::Scalar,
                    "needs an integer, a float or elements"
                );
            }
            (_, AttrData::Typed { .. }) => {
                return Err("needs an integer, a float or elements".into());
            }
            _ => {}
        }
        require!(
            ir.attr_type(value) == Some(ty),
            "needs a value of its own type, {}",
            self.text(ty)
        );
        require!(
            ty.is_int() || ir.int_width(ty).is_none(),
            "needs a signless integer, not {}",
            self.text(ty)
        );
        let is_scalable =
            ir.shape(ty).is_some_and(|dims| dims.iter().any(|dim| matches!(dim, Dim::Scalable(_))));
        let is_splat =
            matches!(ir.attr_data(value), AttrData::Dense { elements, .. } if elements.len() == 1);
        require!(!is_scalable || is_splat, "needs a splat for a scalable vector");
        Ok(())
    }
}
