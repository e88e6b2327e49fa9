//! Functions of integers where NumPy differs from the machine.

use estrin_ir::IntPredicate::Uge;
use estrin_ir::{Expr, Opcode, Type};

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

/// Of unsigned numbers, by Stein's binary method, which needs no division. `a` stays odd, and each
/// trip takes a bit or more from `a` and `b` together.
pub(super) fn gcd<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    // Zero has as many trailing zeros as bits, and no shift may be that long.
    let twos = |n: Expr<'s>| n.unary(Opcode::Cttz) & (n.ty().bits() - 1);
    let (lesser, greater) = (x.binary(Opcode::MinUI, y), x.binary(Opcode::MaxUI, y));
    let [odd_part, _] = x.scope().repeat(
        [greater >> twos(greater), lesser],
        |[_, b]| b.ne(0),
        |[a, b]| {
            let b = b >> twos(b);
            let lesser = a.binary(Opcode::MinUI, b);
            [lesser, a.binary(Opcode::MaxUI, b) - lesser]
        },
    );
    odd_part << twos(x | y)
}

/// Of unsigned numbers. It wraps.
pub(super) fn lcm<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    x.binary(Opcode::DivUI, gcd(x, y).binary(Opcode::MaxUI, 1)) * y
}

pub(super) fn count_ones(x: Expr<'_>) -> Expr<'_> {
    let count = x.unary(Opcode::Ctpop);
    if x.ty() == Type::I8 { count } else { count.cast(Opcode::TruncI, Type::I8) }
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
