//! Our values for what MLIR leaves poison, around ops that are then marked `IN_RANGE`.

use estrin_ir::{
    Builder, Expr, Flags, Function, Imm, MathFeatures, Op, Opcode, Scalar, Type, Values, rewrite,
};
use smallvec::smallvec;

use super::known::{signed_width, unsigned_width};

/// Makes every conversion of a float to an integer saturate, with 0 for a NaN.
pub fn saturate_conversions(function: &mut Function) {
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        let opcode @ (Opcode::FPToSI | Opcode::FPToUI) = builder.ir[op].opcode else { return None };
        let to = builder.ir.ty(builder.ir.result(op));
        replace_unguarded(builder, op, |operands| saturated(opcode, operands[0], to))
    });
}

/// The replacement of a shift or a division whose operands may be out of range.
pub(super) fn guard(builder: &mut Builder, op: Op) -> Option<Values> {
    use Opcode::*;
    match builder.ir[op].opcode {
        opcode @ (ShlI | ShrUI | ShrSI) => {
            let amount = builder.ir.operands(op)[1];
            if builder.ir.constant(amount).is_some_and(|n| n.bits < n.ty.bits().into()) {
                return None;
            }
            // Code that is not taken may still hold a constant out of range.
            if builder.ir.constant(amount).is_some() {
                builder.ir[op].flags -= Flags::IN_RANGE;
            }
            replace_unguarded(builder, op, |operands| {
                let amount = modulo_width(operands[1], operands[1].ty().bits());
                in_range(operands[0], || operands[0].binary(opcode, amount))
            })
        }
        // The expansion of a division by a constant covers every divisor.
        DivSI | DivUI | RemSI | RemUI
            if builder.ir.constant(builder.ir.operands(op)[1]).is_some() =>
        {
            None
        }
        opcode @ (DivSI | DivUI | RemSI | RemUI) => {
            replace_unguarded(builder, op, |operands| division(opcode, operands[0], operands[1]))
        }
        _ => None,
    }
}

fn replace_unguarded(
    builder: &mut Builder,
    op: Op,
    guarded: impl for<'s> FnOnce(&[Expr<'s>]) -> Expr<'s>,
) -> Option<Values> {
    if builder.ir[op].flags.contains(Flags::IN_RANGE) {
        return None;
    }
    debug_assert_eq!(builder.ir[op].imm, Imm::None);
    let operands = Values::from_slice(builder.ir.operands(op));
    builder.express(MathFeatures::default(), |scope| {
        let operands: Vec<_> = operands.iter().map(|&operand| scope.expr(operand)).collect();
        Some(smallvec![guarded(&operands).value()])
    })
}

/// Marks the ops that `write` makes in the scope of `x` as needing no guard.
pub(super) fn in_range<'s>(x: Expr<'s>, write: impl FnOnce() -> Expr<'s>) -> Expr<'s> {
    x.scope().with_flags(Flags::IN_RANGE, write)
}

pub(super) fn modulo_width(amount: Expr<'_>, width: u32) -> Expr<'_> {
    match amount.as_constant() {
        Some(constant) => amount.like(constant.bits % u64::from(width)),
        None if unsigned_width(amount) <= width.ilog2() => amount,
        None => amount & (width - 1),
    }
}

/// Dividing by 1 instead gives all that we promise, but for the quotient by 0.
fn division<'s>(opcode: Opcode, dividend: Expr<'s>, divisor: Expr<'s>) -> Expr<'s> {
    let width = dividend.ty().bits();
    let by_zero = divisor.eq(0);
    let mut would_trap = by_zero;
    if matches!(opcode, Opcode::DivSI | Opcode::RemSI) && signed_width(dividend) == width {
        would_trap = would_trap | (dividend.eq(1u64 << (width - 1)) & divisor.eq(-1));
    }
    let divisor = divisor.unless(would_trap, 1);
    let result = in_range(dividend, || dividend.binary(opcode, divisor));
    if matches!(opcode, Opcode::DivSI | Opcode::DivUI) { result.unless(by_zero, 0) } else { result }
}

fn saturated(opcode: Opcode, x: Expr<'_>, to: Type) -> Expr<'_> {
    let signed = opcode == Opcode::FPToSI;
    let most = Scalar::new(to, u64::MAX).bits >> u32::from(signed);
    // In f16 this rounds to infinity, which is then the only value out of range.
    let limit = (u128::from(most) + 1) as f64;
    let converted = in_range(x, || x.cast(opcode, to));
    let converted = if signed {
        converted.unless(x.le(-limit), !most).unless(x.ne(x), 0)
    } else {
        x.gt(0.0).select(converted, 0)
    };
    converted.unless(x.ge(limit), most)
}
