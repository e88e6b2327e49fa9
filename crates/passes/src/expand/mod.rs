//! Math functions and complex ops replaced by their recipes.

use estrin_ir::{Builder, Function, Ir, MathFeatures, Op, Opcode, Region, Tier, Values, rewrite};
use estrin_math::ComplexRange;

use crate::simplify::expand_with_ranges;

/// Leaves no complex op but constants, `create`, `re`, `im` and `bitcast`.
pub fn expand_complex(ir: &mut Ir, region: Region, range: ComplexRange, features: MathFeatures) {
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        estrin_math::expand_complex(builder, op, range, features)
    });
}

/// Leaves no op that is only approximate.
pub fn expand_math(ir: &mut Ir, region: Region, accuracy: Tier, features: MathFeatures) {
    expand_with_ranges(ir, region, |builder, op, bounds| {
        estrin_math::expand_real_within(builder, op, bounds, accuracy, features)
    });
}

/// Puts exact ops in place of each estimate, which err almost as far as `features` allow: up or
/// down, by a bit of the operand. So one machine can measure the recipes of another.
pub fn imitate_estimates(function: &mut Function, features: MathFeatures) {
    let error = 0.99 / f64::from(1 << features.rsqrt_estimate_bits);
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op: Op| {
        let (Opcode::RsqrtEstimate, &[x]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
            return None;
        };
        Some(builder.express(features, |scope| {
            let x = scope.expr(x);
            let factor = (x.to_bits() & 2).eq(0).select(x.like(1.0 + error), 1.0 - error);
            Values::from_slice(&[(factor / x.sqrt()).value()])
        }))
    });
}
