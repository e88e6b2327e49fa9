//! Functions of whole arrays, each composed of elementwise ops and those of the array graph.

mod interp;
mod product;
mod reduce;
mod search;
mod shapes;
mod view;

use estrin_ir::{ArrayOp, Axes, Diagnostic, Expr, Flags, Imm, Opcode, Reduction, Subscript, Type};

use super::{Lowering, Lowers, Term};
use crate::array::Method;
use crate::{ArrayCall, DType, Typing};

impl<'s> Lowering<'s> {
    pub(super) fn array_call(&mut self, call: &ArrayCall, operands: &[Term]) -> Lowers<Term> {
        // These compositions make NaNs and infinities of their own, and test for them.
        let scope = self.scope;
        scope.with_flags(scope.flags() & Flags::CONTRACT, || match call.builtin.row().method {
            Method::Reduce(statistic) => self.statistic(statistic, false, call, operands),
            Method::ReduceNumbers(statistic) => self.statistic(statistic, true, call, operands),
            Method::Norm => self.norm(call, operands[0]),
            method @ (Method::Dot | Method::Inner | Method::Vdot) => {
                self.product(method, operands[0], operands[1])
            }
            Method::Index => self.view(ArrayOp::Index(call.subscripts()), operands),
            Method::Transpose => self.view(ArrayOp::Transpose(call.axis_list("axes")), operands),
            Method::Reshape => {
                self.view(ArrayOp::Reshape(call.integers("shape").unwrap_or(vec![-1])), operands)
            }
            Method::Broadcast => self.broadcast(operands[0], &operands[1..]),
            Method::Stack => self.view(ArrayOp::Stack(call.axis().unwrap_or(0)), operands),
            Method::Concatenate => self.concatenate(call, operands),
            Method::Take | Method::Gather => self.take(call, operands[0], operands[1]),
            Method::SearchSorted => self.search_sorted(call, operands[0], operands[1]),
            Method::Digitize => self.digitize(call, operands[0], operands[1]),
            Method::Interp => self.interp(call, operands),
            Method::Tangent | Method::Gradient => unreachable!("the walk lowers derivatives"),
        })
    }

    pub(super) fn array_op(&mut self, op: ArrayOp, operands: &[Expr<'s>]) -> Expr<'s> {
        use Reduction::{ArgMax, ArgMin};
        let ty = match op {
            ArrayOp::Reduce { reduction: ArgMin(_) | ArgMax(_), .. } | ArrayOp::Length(_) => {
                Type::I64
            }
            _ => operands[0].ty(),
        };
        let values: Vec<_> = operands.iter().map(|x| x.value()).collect();
        let imm = Imm::Number(self.array_ops.insert_full(op).0 as u32);
        self.scope.expr(self.scope.build(|b| b.value(Opcode::Array, imm, &values, ty)))
    }

    fn size(&mut self, x: Expr<'s>) -> Expr<'s> {
        self.array_op(ArrayOp::Length(Axes::All), &[x])
    }

    fn flattened(&mut self, x: Expr<'s>) -> Expr<'s> {
        self.array_op(ArrayOp::Reshape(vec![-1]), &[x])
    }

    /// `x[start:stop]`
    fn slice(&mut self, x: Expr<'s>, start: Option<i64>, stop: Option<i64>) -> Expr<'s> {
        self.array_op(ArrayOp::Index(vec![Subscript::Slice { start, stop, step: 1 }]), &[x])
    }

    /// `x[:-1]` and `x[1:]`
    fn neighbours(&mut self, x: Expr<'s>) -> (Expr<'s>, Expr<'s>) {
        (self.slice(x, None, Some(-1)), self.slice(x, Some(1), None))
    }

    /// Whether any element is true.
    fn anywhere(&mut self, x: Expr<'s>) -> Expr<'s> {
        let any = ArrayOp::Reduce { reduction: Reduction::Any, axes: Axes::All, keep_axes: false };
        self.array_op(any, &[x])
    }

    /// The run fails if `condition`, which has no axes, is true.
    fn fail_if(&mut self, condition: Expr<'s>, message: &str) {
        self.checks.push((message.into(), condition));
    }

    fn wrong_type(&self, call: &ArrayCall, dtype: DType) -> Diagnostic {
        self.error(format!("{call} does not take {dtype}"))
    }
}

fn strong(x: Expr, dtype: DType) -> Term {
    Term::computed(x.value(), Typing::strong(dtype))
}
