//! Tangents and cotangents, and the linear steps that carry them along an edge.
//!
//! The side of a `where` that is not taken must contribute nothing. A zero would not do, since the next
//! slope may be infinite or a NaN there. So a term has a *mask*, and is zero wherever that is false,
//! whatever its value says. The zeros are written only when it is added to something else.
//!
//! ```text
//! y = Select c (Sqrt x) 0          dy/dx = Select c (DivF 1 (MulF (Sqrt x) 2)) 0
//! ```

use estrin_ir::{Expr, Opcode, Type};

use crate::number;

/// Its value and its mask broadcast to the shape of the value that it belongs to.
#[derive(Clone, Copy)]
pub struct Term<'s> {
    pub value: Expr<'s>,
    pub mask: Option<Expr<'s>>,
    /// The value is zero wherever the mask is false.
    pub is_zeroed: bool,
}

/// A linear map, named for what it does to a tangent.
#[derive(Clone, Copy)]
pub enum Step<'s> {
    Negate,
    /// The factor is complex only if the tangent is, and likewise the divisor.
    Times(Expr<'s>),
    Over(Expr<'s>),
    /// Nothing passes where this is false.
    Only(Expr<'s>),
    /// From the precision of one type to that of another.
    Convert(Type, Type),
    Conjugate,
    TimesI,
    RealPart,
    AsComplex,
}

impl Step<'_> {
    /// The step that does the same to a cotangent, which travels the other way.
    pub fn transposed(self) -> Self {
        match self {
            Step::Convert(from, to) => Step::Convert(to, from),
            Step::RealPart => Step::AsComplex,
            Step::AsComplex => Step::RealPart,
            _ => self,
        }
    }
}

impl<'s> Term<'s> {
    pub fn whole(value: Expr<'s>) -> Self {
        Term { value, mask: None, is_zeroed: true }
    }

    /// The first term, for the value `owner`: `given`, whose zeros take no part, or else 1.
    pub fn seed(given: Option<Expr<'s>>, owner: Expr<'s>) -> Self {
        let ty = number::working_type(owner.ty());
        let Some(given) = given else {
            return Term::whole(number::constant(owner.scope(), ty, 1.0));
        };
        let value = number::convert(given, ty);
        Term { value, mask: Some(!number::is_zero(value)), is_zeroed: true }
    }

    /// `term`, or else one for `owner` that is nowhere.
    pub fn or_zero(term: Option<Self>, owner: Expr<'s>) -> Self {
        term.unwrap_or_else(|| Term::nowhere(owner))
    }

    pub fn nowhere(owner: Expr<'s>) -> Self {
        let value = number::constant(owner.scope(), number::working_type(owner.ty()), 0.0);
        Term { value, mask: Some(owner.scope().bits(Type::I1, 0)), is_zeroed: true }
    }

    pub fn mask_or_true(self) -> Expr<'s> {
        self.mask.unwrap_or_else(|| self.value.scope().bits(Type::I1, 1))
    }

    /// The value, with zeros where the mask is false.
    pub fn zeroed(self) -> Expr<'s> {
        match self.mask {
            Some(mask) if !self.is_zeroed => mask.select(self.value, number::like(self.value, 0.0)),
            _ => self.value,
        }
    }

    /// Moves the value and the mask alike.
    pub fn moved(self, mut step: impl FnMut(Expr<'s>) -> Expr<'s>) -> Self {
        Term { value: step(self.value), mask: self.mask.map(step), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        if self.mask.map(Expr::value) == other.mask.map(Expr::value) {
            let is_zeroed = self.is_zeroed && other.is_zeroed;
            return Term { value: number::add(self.value, other.value), is_zeroed, ..self };
        }
        let mask = self.mask.zip(other.mask).map(|(own, others)| own | others);
        Term { value: number::add(self.zeroed(), other.zeroed()), mask, is_zeroed: true }
    }

    pub fn then(self, step: Step<'s>) -> Self {
        let x = self.value;
        let (value, keeps_zeros) = match step {
            Step::Only(condition) => {
                let mask = Some(self.mask.map_or(condition, |mask| mask & condition));
                return Term { value: x, mask, is_zeroed: false };
            }
            Step::Times(factor) => {
                (number::multiply(x, factor), number::known(factor).is_some_and(f64::is_finite))
            }
            Step::Over(divisor) => (number::divide(x, divisor), false),
            Step::Negate => (number::negate(x), true),
            Step::Convert(_, to) => (number::convert(x, to), true),
            Step::Conjugate => (x.unary(Opcode::ComplexConj), true),
            Step::TimesI => (number::times_i(x), true),
            Step::RealPart => (x.unary(Opcode::ComplexRe), true),
            Step::AsComplex => (number::as_complex(x), true),
        };
        Term { value, is_zeroed: self.is_zeroed && keeps_zeros, ..self }
    }

    /// A tangent, taken through `steps`.
    pub fn along(self, steps: &[Step<'s>]) -> Self {
        steps.iter().fold(self, |term, &step| term.then(step))
    }

    /// A cotangent, taken back through them.
    pub fn back_along(self, steps: &[Step<'s>]) -> Self {
        steps.iter().rev().fold(self, |term, step| term.then(step.transposed()))
    }
}
