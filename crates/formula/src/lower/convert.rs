//! Conversions between types, as NumPy's `astype` does them.

use std::cmp::Ordering;

use estrin_ir::{Expr, Opcode, Scope, Type};

use super::{Lowering, Lowers, Origin, Term};
use crate::{DType, DTypeExt, Kind, Literal, Typing};

impl<'s> Lowering<'s> {
    pub(super) fn cast(&mut self, term: Term, to: DType) -> Lowers<Term> {
        Ok(Term::computed(self.convert(term, to)?.value(), Typing::strong(to)))
    }

    pub(super) fn convert(&mut self, term: Term, to: DType) -> Lowers<Expr<'s>> {
        let (least, greatest) = term.bounds().unwrap_or_default();
        if let Some(number) = [least, greatest].into_iter().find(|&number| !to.holds(number)) {
            return Err(self.error(format!("{number} does not fit in {to}")).with_help(format!(
                "cast the other operand to a wider type, or write `{number}.0`"
            )));
        }
        Ok(match term {
            Term::Literal(literal) => constant(self.scope, literal, to),
            Term::Value(value, typing, origin) => {
                if let (Origin::Input(input), true) = (origin, typing == Typing::weak(DType::I64)) {
                    self.narrowed.extend(to.kind().is_integer().then_some((input, to)));
                }
                convert(self.scope.expr(value), typing.dtype, to)
            }
        })
    }
}

fn constant(scope: &Scope, literal: Literal, to: DType) -> Expr<'_> {
    let [real, imaginary] = literal.parts();
    let float = |number: f64| scope.constant(to.part().ir(), number);
    match (to.kind(), literal.integer()) {
        (Kind::Bool, _) => scope.bits(Type::I1, (real != 0.0 || imaginary != 0.0).into()),
        (Kind::Float, _) => float(real),
        (Kind::Complex, _) => float(real).binary(Opcode::ComplexCreate, float(imaginary)),
        (_, Some(integer)) => scope.bits(to.ir(), integer as u64),
        (_, None) => convert(scope.constant(Type::F64, real), DType::F64, to),
    }
}

pub fn convert(x: Expr<'_>, from: DType, to: DType) -> Expr<'_> {
    use Kind::*;
    let zero = |dtype: DType| x.scope().bits(dtype.ir(), 0);
    let part = |opcode, to| convert(x.unary(opcode), from.part(), to);
    let opcode = match (from.kind(), to.kind(), x.ty().bits().cmp(&to.ir().bits())) {
        _ if from.ir() == to.ir() => return x,
        (Complex, Bool, _) => return part(Opcode::ComplexRe, to) | part(Opcode::ComplexIm, to),
        (Complex, Complex, _) => {
            let real = part(Opcode::ComplexRe, to.part());
            return real.binary(Opcode::ComplexCreate, part(Opcode::ComplexIm, to.part()));
        }
        (Complex, ..) => return part(Opcode::ComplexRe, to),
        (_, Complex, _) => {
            return convert(x, from, to.part()).binary(Opcode::ComplexCreate, zero(to.part()));
        }
        (_, Bool, _) => return x.ne(zero(from)),
        (Bool, Float, _) => return x.select(x.scope().constant(to.ir(), 1.0), 0.0),
        (Float, Float, Ordering::Equal) => {
            return x.cast(Opcode::ExtF, Type::F32).cast(Opcode::TruncF, to.ir());
        }
        (Float, Float, Ordering::Less) => Opcode::ExtF,
        (Float, Float, Ordering::Greater) => Opcode::TruncF,
        (Float, Signed, _) => Opcode::FPToSI,
        (Float, Unsigned, _) => Opcode::FPToUI,
        (Signed, Float, _) => Opcode::SIToFP,
        (Unsigned, Float, _) => Opcode::UIToFP,
        (Signed, _, Ordering::Less) => Opcode::ExtSI,
        (_, _, Ordering::Less) => Opcode::ExtUI,
        _ => Opcode::TruncI,
    };
    x.cast(opcode, to.ir())
}
