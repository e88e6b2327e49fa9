//! Functions of integers where NumPy differs from the machine.

use estrin_ir::IntPredicate::Uge;
use estrin_ir::{Expr, Opcode};

/// Python's `%`: the result has the sign of the divisor.
pub(super) fn remainder<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, y) = (operands[0], operands[1]);
    let remainder = x.binary(Opcode::RemSI, y);
    remainder.unless(remainder.ne(0) & (remainder ^ y).lt(0), remainder + y)
}

/// `IPowI` reads an exponent with the top bit set as negative. Modulo 2^w, powers from the w-th on
/// repeat with a period that divides 2^(w-2), so the bit below does as well.
pub(super) fn unsigned_power<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (base, exponent) = (operands[0], operands[1]);
    let top = 1_u64 << (base.ty().bits() - 1);
    base.binary(Opcode::IPowI, (exponent & (top - 1)) | ((exponent & top) >> 1))
}

/// A shift by the width or more, or by a negative amount, leaves nothing.
pub(super) fn shift_in_zeros<'s>(shift: Opcode, operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, amount) = (operands[0], operands[1]);
    x.binary(shift, amount).unless(amount.cmpi(Uge, x.ty().bits()), 0)
}

pub(super) fn shift_in_sign<'s>(operands: &[Expr<'s>]) -> Expr<'s> {
    let (x, amount) = (operands[0], operands[1]);
    x.shr_signed(amount.binary(Opcode::MinUI, x.ty().bits() - 1))
}

pub(super) fn fold_floor_divide(operands: &[i128]) -> Option<i128> {
    let (x, y) = (operands[0], operands[1]);
    if y < 0 {
        x.checked_neg()?.checked_div_euclid(y.checked_neg()?)
    } else {
        x.checked_div_euclid(y)
    }
}

pub(super) fn fold_remainder(operands: &[i128]) -> Option<i128> {
    operands[0].checked_sub(fold_floor_divide(operands)?.checked_mul(operands[1])?)
}
