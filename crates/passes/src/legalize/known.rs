//! What the ops just above an integer say of its range.

use estrin_ir::{Expr, Ir, Opcode, Value};

/// How many definitions are looked through.
const REACH: u32 = 3;

/// How many low bits of `x` may be set.
pub(super) fn unsigned_width(x: Expr) -> u32 {
    x.scope().build(|builder| unsigned(builder.ir, x.value(), REACH))
}

/// The width from which `x` is surely sign-extended.
pub(super) fn signed_width(x: Expr) -> u32 {
    x.scope().build(|builder| signed(builder.ir, x.value(), REACH))
}

pub(super) fn is_nonnegative(x: Expr) -> bool {
    unsigned_width(x) < x.ty().bits()
}

/// The operand of the op that defines `x`, if that op is `opcode`.
pub(super) fn operand_of(opcode: Opcode, x: Expr<'_>) -> Option<Expr<'_>> {
    let operand = x.scope().build(|builder| match definition(builder.ir, x.value(), 1) {
        Some((found, &[operand])) if found == opcode => Some(operand),
        _ => None,
    });
    Some(x.scope().expr(operand?))
}

fn definition(ir: &Ir, value: Value, reach: u32) -> Option<(Opcode, &[Value])> {
    let op = ir.defining_op(value).filter(|_| reach > 0)?;
    Some((ir[op].opcode, ir.operands(op)))
}

fn unsigned(ir: &Ir, value: Value, reach: u32) -> u32 {
    if let Some(constant) = ir.constant(value) {
        return u64::BITS - constant.bits.leading_zeros();
    }
    let width = ir.element_type(ir.ty(value)).bits();
    let of = |operand| unsigned(ir, operand, reach - 1);
    match definition(ir, value, reach) {
        Some((Opcode::AndI, &[x, y])) => of(x).min(of(y)),
        Some((Opcode::Select, &[_, x, y])) => of(x).max(of(y)),
        Some((Opcode::ExtUI | Opcode::TruncI, &[x])) => of(x).min(width),
        Some((Opcode::ShrUI, &[x, amount])) if let Some(amount) = ir.constant(amount) => {
            of(x).saturating_sub((amount.bits % u64::from(width)) as u32)
        }
        Some((Opcode::ToHalf, _)) => 16,
        _ => width,
    }
}

fn signed(ir: &Ir, value: Value, reach: u32) -> u32 {
    if let Some(constant) = ir.constant(value).map(|constant| constant.signed()) {
        return i64::BITS + 1 - (constant ^ (constant >> 63)).leading_zeros();
    }
    let width = ir.element_type(ir.ty(value)).bits();
    let of = |operand| signed(ir, operand, reach - 1);
    match definition(ir, value, reach) {
        Some((Opcode::Select, &[_, x, y])) => of(x).max(of(y)),
        Some((Opcode::ExtSI, &[x])) => of(x),
        Some((Opcode::ShrSI, &[_, amount])) if let Some(amount) = ir.constant(amount) => {
            width - (amount.bits % u64::from(width)) as u32
        }
        _ => (unsigned(ir, value, reach) + 1).min(width),
    }
}
