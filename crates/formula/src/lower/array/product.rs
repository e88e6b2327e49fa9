//! Products of vectors and matrices.

use estrin_ir::{ArrayOp, Axes, Opcode, Reduction};

use super::super::convert::convert;
use super::super::{Lowering, Lowers, Term};
use super::reduce::accumulator;
use super::strong;
use super::view::element_type;
use crate::array::Method;
use crate::{DTypeExt, Kind};

impl Lowering<'_> {
    pub(super) fn product(&mut self, method: Method, a: Term, b: Term) -> Lowers<Term> {
        let dtype = element_type(&[a, b]).dtype;
        let wide = accumulator(dtype);
        let mut a = convert(self.convert(a, dtype)?, dtype, wide);
        let mut b = convert(self.convert(b, dtype)?, dtype, wide);
        if method == Method::Inner {
            b = self.array_op(ArrayOp::Transpose(None), &[b]);
        }
        if method == Method::Vdot {
            (a, b) = (self.flattened(a), self.flattened(b));
            if dtype.kind() == Kind::Complex {
                a = a.unary(Opcode::ComplexConj);
            }
        }
        let (multiply, reduction) = match dtype.kind() {
            Kind::Bool => (Opcode::AndI, Reduction::Any),
            Kind::Signed | Kind::Unsigned => (Opcode::MulI, Reduction::Sum),
            Kind::Float => (Opcode::MulF, Reduction::Sum),
            Kind::Complex => (Opcode::ComplexMul, Reduction::Sum),
        };
        let terms = self.array_op(ArrayOp::Contract, &[a, b]).binary(multiply, b);
        let sum = ArrayOp::Reduce { reduction, axes: Axes::Contracted, keep_axes: false };
        Ok(strong(convert(self.array_op(sum, &[terms, b]), wide, dtype), dtype))
    }
}
