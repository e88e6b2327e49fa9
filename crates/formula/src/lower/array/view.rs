//! Functions that only move elements.

use estrin_ir::{ArrayOp, Axes, Expr, Opcode};

use super::super::{Lowering, Lowers, Term};
use crate::array::{Method, Setting};
use crate::{ArrayCall, DType, DTypeExt, Kind, Typing};

/// The type in which the elements of `parts` meet in one array. Weak floats stay weak there, so
/// that f32 times `[0.5, 2.0]` is f32. Integers do not: bytes times `[1, 2]` must not wrap.
pub(super) fn element_type(parts: &[Term]) -> Typing {
    let typings = parts
        .iter()
        .map(|part| part.typing())
        .map(|typing| Typing { weak: typing.weak && typing.dtype.kind().is_inexact(), ..typing });
    let ordered = typings.clone().filter(|it| !it.weak).chain(typings.filter(|it| it.weak));
    let common = ordered.reduce(Typing::join).expect("every array function has operands");
    Typing {
        weak: common.dtype.kind().is_inexact() && parts.iter().all(|it| it.typing().weak),
        ..common
    }
}

impl<'s> Lowering<'s> {
    fn elements(&mut self, parts: &[Term]) -> Lowers<(Vec<Expr<'s>>, Typing)> {
        let typing = element_type(parts);
        let converted = parts.iter().map(|&part| self.convert(part, typing.dtype));
        Ok((converted.collect::<Lowers<_>>()?, typing))
    }

    pub(super) fn view(&mut self, op: ArrayOp, parts: &[Term]) -> Lowers<Term> {
        let (parts, typing) = self.elements(parts)?;
        Ok(Term::elementwise(self.array_op(op, &parts).value(), typing))
    }

    pub(super) fn concatenate(&mut self, call: &ArrayCall, parts: &[Term]) -> Lowers<Term> {
        let (mut parts, typing) = self.elements(parts)?;
        if call.get("axis") == Some(&Setting::None) {
            parts.iter_mut().for_each(|part| *part = self.flattened(*part));
        }
        let joined = self.array_op(ArrayOp::Concatenate(call.axis().unwrap_or(0)), &parts);
        Ok(Term::elementwise(joined.value(), typing))
    }

    pub(super) fn take(&mut self, call: &ArrayCall, table: Term, indices: Term) -> Lowers<Term> {
        let is_subscript = call.builtin.row().method == Method::Gather;
        match indices.typing().dtype {
            DType::Bool if is_subscript => {
                return Err(self
                    .error("a formula cannot select by a boolean mask")
                    .with_help("write `where(mask, x, 0)`, or look up by `int(mask)`"));
            }
            dtype if matches!(dtype.kind(), Kind::Float | Kind::Complex) => {
                return Err(self
                    .error(format!("an index must be an integer, not {dtype}"))
                    .with_help("cast it, as in `table[int(x)]`"));
            }
            _ => {}
        }
        let typing = element_type(&[table]);
        let table = self.convert(table, typing.dtype)?;
        let mut indices = self.convert(indices, DType::I64)?;
        let axis = call.axis().or(is_subscript.then_some(0));
        if let Some(mode @ ("wrap" | "clip")) = call.word("mode") {
            let axes = axis.map_or(Axes::All, |axis| Axes::Listed(vec![axis]));
            let length = self.array_op(ArrayOp::Length(axes), &[table]);
            indices = match mode {
                // A negative remainder counts from the end.
                "wrap" => indices.binary(Opcode::RemSI, length),
                _ => indices.binary(Opcode::MinSI, length - 1).binary(Opcode::MaxSI, 0),
            };
        }
        Ok(Term::elementwise(self.array_op(ArrayOp::Take(axis), &[table, indices]).value(), typing))
    }
}
