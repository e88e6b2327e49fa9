//! Array ops on terms, for both modes.
//!
//! An op that moves elements moves the mask too. One that adds elements gives a mask of the places that
//! anything was added to. That is dead code unless a slope follows.

use estrin_ir::{ArrayOp, Axes, Expr, Imm, Op, Opcode, Reduction, Subscript, Type};
use smallvec::{SmallVec, smallvec};

use crate::Differentiator;
use crate::number::{self, widened};
use crate::rules::Steps;
use crate::term::{Step, Term};

impl<'s> Differentiator<'_, 's> {
    pub(crate) fn array_op_of(&self, op: Op) -> Option<ArrayOp> {
        match self.scope.build(|b| (b.ir[op].opcode, b.ir[op].imm)) {
            (Opcode::Array, Imm::Number(number)) => Some(self.array_ops[number as usize].clone()),
            _ => None,
        }
    }

    fn typed_array(&mut self, op: ArrayOp, operands: &[Expr<'s>], ty: Type) -> Expr<'s> {
        let imm = Imm::Number(self.array_ops.insert_full(op).0 as u32);
        let values: SmallVec<[_; 3]> = operands.iter().map(|it| it.value()).collect();
        self.scope.expr(self.scope.build(|b| b.value(Opcode::Array, imm, &values, ty)))
    }

    /// `op` of `first` and `rest`, in the type of `first`.
    pub(crate) fn array(&mut self, op: ArrayOp, first: Expr<'s>, rest: &[Expr<'s>]) -> Expr<'s> {
        self.typed_array(op, &[&[first], rest].concat(), first.ty())
    }

    pub(crate) fn broadcast(&mut self, x: Expr<'s>, like: Expr<'s>) -> Expr<'s> {
        self.array(ArrayOp::Broadcast, x, &[like])
    }

    /// `op`, which only moves elements, of the term that belongs to `owner`.
    pub(crate) fn view(
        &mut self,
        op: &ArrayOp,
        (term, owner): (Term<'s>, Expr<'s>),
        rest: &[Expr<'s>],
    ) -> Term<'s> {
        term.moved(|x| {
            let whole = self.broadcast(x, owner);
            self.array(op.clone(), whole, rest)
        })
    }

    /// The sum that `op` makes of the term that belongs to `owner`.
    pub(crate) fn total(
        &mut self,
        op: impl Fn(Reduction) -> ArrayOp,
        (term, owner): (Term<'s>, Expr<'s>),
        rest: &[Expr<'s>],
    ) -> Term<'s> {
        let mut reduce = |reduction, x| {
            let whole = self.broadcast(x, owner);
            self.array(op(reduction), whole, rest)
        };
        let value = reduce(Reduction::Sum, term.zeroed());
        Term { value, mask: term.mask.map(|it| reduce(Reduction::Any, it)), is_zeroed: true }
    }

    /// `op`, which joins its operands, of a term for each of them.
    pub(crate) fn join(&mut self, op: &ArrayOp, parts: &[(Term<'s>, Expr<'s>)]) -> Term<'s> {
        let mut join = |of: fn(Term<'s>) -> Expr<'s>| {
            let parts: Vec<_> = parts.iter().map(|it| self.broadcast(of(it.0), it.1)).collect();
            self.array(op.clone(), parts[0], &parts[1..])
        };
        let mask = parts.iter().any(|it| it.0.mask.is_some()).then(|| join(Term::mask_or_true));
        Term { value: join(|it| it.value), mask, is_zeroed: parts.iter().all(|it| it.0.is_zeroed) }
    }

    /// A term in the shape of `like`, from the terms of some of its slices.
    pub(crate) fn unindex(&mut self, like: Expr<'s>, slices: &[Slice<'s>]) -> Term<'s> {
        let op = ArrayOp::Unindex(slices.iter().map(|it| it.subscripts.clone()).collect());
        let mut unindex = |of: fn(Term<'s>) -> Expr<'s>| {
            let parts = slices.iter().map(|it| self.broadcast(of(it.term), it.owner));
            let operands: Vec<_> = std::iter::once(like).chain(parts).collect();
            self.typed_array(op.clone(), &operands, operands[1].ty())
        };
        Term {
            value: unindex(Term::zeroed),
            mask: Some(unindex(Term::mask_or_true)),
            is_zeroed: true,
        }
    }

    /// A term in the shape of `table`, from that of its entries at `indices`. They are added in f64,
    /// since they are added one after another.
    pub(crate) fn untake(
        &mut self,
        axis: i32,
        [table, indices]: [Expr<'s>; 2],
        (term, owner): (Term<'s>, Expr<'s>),
    ) -> Term<'s> {
        let mut untake = |x: Expr<'s>| {
            let whole = self.broadcast(number::convert(x, Type::F64), owner);
            let sums = self.typed_array(ArrayOp::Untake(axis), &[table, indices, whole], Type::F64);
            number::convert(sums, x.ty())
        };
        let ones = term.mask_or_true().select(owner.scope().constant(Type::F64, 1.0), 0.0);
        let mask = Some(untake(ones).ne(0.0));
        Term { value: number::map_parts(term.zeroed(), untake), mask, is_zeroed: true }
    }

    /// How a reduction of `x[0]` varies with each element. Its tangent is the sum of these.
    pub(crate) fn weights(
        &mut self,
        reduction: Reduction,
        axes: &Axes,
        x: &[Expr<'s>],
    ) -> Steps<'s> {
        let mut reduce = |reduction, terms| {
            self.array(
                ArrayOp::Reduce { reduction, axes: axes.clone(), keep_axes: true },
                terms,
                &x[1..],
            )
        };
        let x = widened(x[0]);
        match reduction {
            Reduction::Min(_) | Reduction::Max(_) => {
                // Elements that tie have equal shares.
                let is_chosen = x.eq(reduce(reduction, x)) | x.unary(Opcode::IsNan);
                let count = reduce(Reduction::Sum, is_chosen.select(x.like(1.0), 0.0));
                smallvec![Step::Only(is_chosen), Step::Over(count)]
            }
            Reduction::Product => smallvec![Step::Times(product_of_others(x, reduce))],
            _ => smallvec![],
        }
    }
}

/// A term that belongs to `owner`, which is some array at these subscripts.
pub struct Slice<'s> {
    pub subscripts: Vec<Subscript>,
    pub term: Term<'s>,
    pub owner: Expr<'s>,
}

/// For each element, the product of all the others, with no division by zero.
///
/// It is the product of the others that are not zero, times a factor for those that are. With one
/// such, the factor is that very element, so that second derivatives are right. With more it is
/// their sum to the power 3/2: zero, with the slope zero. Third derivatives are then not finite, where
/// a constant would make them wrong.
fn product_of_others<'s>(
    x: Expr<'s>,
    mut reduce: impl FnMut(Reduction, Expr<'s>) -> Expr<'s>,
) -> Expr<'s> {
    let (is_zero, one) = (number::is_zero(x), number::like(x, 1.0));
    let (factor, zero) = (x.unless(is_zero, one), is_zero.select(x, number::like(x, 0.0)));
    let counted = is_zero.select(x.scope().bits(Type::I64, 1), 0);
    let other_zeros = reduce(Reduction::Sum, counted) - counted;
    let zeros = reduce(Reduction::Sum, zero);
    let power = if x.ty().is_complex() { Opcode::ComplexPow } else { Opcode::PowF };
    let of_zeros = zeros
        .binary(power, number::like(x, 1.5))
        .unless(other_zeros.eq(1), number::subtract(zeros, zero))
        .unless(other_zeros.eq(0), one);
    number::multiply(number::divide(reduce(Reduction::Product, factor), factor), of_zeros)
}
