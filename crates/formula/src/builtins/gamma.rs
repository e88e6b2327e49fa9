//! SciPy's functions that are a line on top of the gamma family.

use estrin_ir::{Expr, Opcode};

/// The sign of Γ: that of a zero at zero, and a NaN at the other poles.
pub(super) fn sign<'s>(x: &[Expr<'s>]) -> Expr<'s> {
    let (x, floor) = (x[0], x[0].unary(Opcode::Floor));
    let is_odd = (floor * 0.5).unary(Opcode::Floor).ne(floor * 0.5);
    let sign = x.like(1.0).copysign(x).unless(x.lt(0.0) & !is_odd, 1.0);
    sign.unless(x.ne(x) | x.lt(0.0) & x.eq(floor), f64::NAN)
}

/// A tail of the chi-square distribution, from the degrees of freedom and the point.
pub(super) fn chi_square<'s>(tail: Opcode, operands: &[Expr<'s>]) -> Expr<'s> {
    (operands[0] * 0.5).binary(tail, operands[1] * 0.5)
}

/// A tail of the Poisson distribution, from the count and the mean. It is the opposite `tail` of the
/// time until one more event.
pub(super) fn poisson<'s>(tail: Opcode, operands: &[Expr<'s>]) -> Expr<'s> {
    let (count, mean) = (operands[0], operands[1]);
    (count.unary(Opcode::Floor) + 1.0).unless(count.lt(0.0), f64::NAN).binary(tail, mean)
}
