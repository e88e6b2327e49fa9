//! Hardware estimates, imitated at their worst.
//!
//! The interpreter's `RsqrtEstimate` is exact, and a processor's is often better than it promises.
//! Neither would show that a recipe holds its bound with every vendor's.

use estrin_ir::{Builder, Function, MathFeatures, Op, Opcode, Values, rewrite};

/// Which way an imitated estimate errs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skew {
    Up,
    Down,
    /// By the second lowest bit of the operand, so that neighbouring inputs meet both.
    Alternating,
}

/// Replaces each estimate by exact ops that err by 99.9% of what `features` allow. Tells whether
/// there was any.
pub fn imitate(function: &mut Function, features: MathFeatures, skew: Skew) -> bool {
    let bits = features.rsqrt_estimate_bits;
    let error = 0.999 * if bits == 11 { 0.75 } else { 1.0 } / f64::from(1 << bits);
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op: Op| {
        let (Opcode::RsqrtEstimate, &[x]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
            return None;
        };
        Some(builder.express(features, |scope| {
            let x = scope.expr(x);
            let factor = match skew {
                Skew::Up => x.like(1.0 + error),
                Skew::Down => x.like(1.0 - error),
                Skew::Alternating => {
                    (x.to_bits() & 2).eq(0).select(x.like(1.0 + error), 1.0 - error)
                }
            };
            Values::from_slice(&[(factor / x.sqrt()).value()])
        }))
    })
}
