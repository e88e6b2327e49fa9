//! Integer division by an invariant, as a product with its reciprocal: Barrett's reduction.
//!
//! For unsigned `n` and `d` of `w` bits, let `m = floor((2^w - 1) / d)`, so that
//! `2^w / d - 1 <= m <= 2^w / d`. Then `n m / 2^w` is at most `n / d`, and more than `n / d - 1`. Its
//! floor is thus the quotient or one less, and the remainder tells which.
//!
//! Granlund and Montgomery's method needs no correction. But it shifts by an amount that depends on
//! `d`, which SSE and wasm cannot do in one op, and its multiplier takes a division of two words.
//!
//! It changes no result, not even those that estrin gives for 0 and for the least integer over -1.

use estrin_ir::IntPredicate::Uge;
use estrin_ir::Opcode::{self, CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI};
use estrin_ir::{Builder, Expr, Function, MathFeatures, Type, Values, rewrite};

use super::ops_by_invariant;
use crate::legalize::pair;

pub fn divide_by_multiplying(function: &mut Function) {
    let opcodes = [DivSI, DivUI, RemSI, RemUI, FloorDivSI, CeilDivSI, CeilDivUI];
    let divisions = ops_by_invariant(function, &opcodes);
    if divisions.is_empty() {
        return;
    }
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        if !divisions.contains(&op) || builder.ir.ty(builder.ir.result(op)) == Type::I1 {
            return None;
        }
        let (opcode, operands) =
            (builder.ir[op].opcode, Values::from_slice(builder.ir.operands(op)));
        let result = builder.express(MathFeatures::default(), |scope| {
            divide(opcode, scope.expr(operands[0]), scope.expr(operands[1])).value()
        });
        Some(Values::from_slice(&[result]))
    });
}

/// Every kind starts with the same ops, so that a quotient and a remainder share them.
fn divide<'s>(opcode: Opcode, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let is_signed = !matches!(opcode, DivUI | RemUI | CeilDivUI);
    let magnitude = |x: Expr<'s>| if is_signed { x.abs() } else { x };
    let [quotient, remainder] = unsigned(magnitude(n), magnitude(d));
    let rounded_up = || quotient.unless(remainder.ne(0), quotient + 1);
    let is_negative = || (n ^ d).lt(0);
    match opcode {
        DivUI => quotient,
        RemUI => remainder,
        CeilDivUI => rounded_up(),
        RemSI => n.lt(0).select(-remainder, remainder),
        DivSI => is_negative().select(-quotient, quotient),
        FloorDivSI => is_negative().select(-rounded_up(), quotient),
        _ => is_negative().select(-quotient, rounded_up()),
    }
}

/// The quotient and the remainder. Both are 0 if `d` is.
fn unsigned<'s>(n: Expr<'s>, d: Expr<'s>) -> [Expr<'s>; 2] {
    let n = n & d.eq(0).select(d, -1);
    let d = d.unless(d.eq(0), 1);
    let [_, estimate] = pair(Opcode::MulUIExtended, n, d.like(-1).binary(DivUI, d));
    let rest = n - estimate * d;
    let is_short = rest.cmpi(Uge, d);
    [estimate.unless(is_short, estimate + 1), rest.unless(is_short, rest - d)]
}
