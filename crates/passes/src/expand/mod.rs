//! Math functions and complex ops replaced by their recipes.

use estrin_ir::{Builder, Function, Ir, MathFeatures, Opcode, Region, Tier, rewrite};
use estrin_math::ComplexRange;

use crate::invariant::ops_by_invariant;
use crate::simplify::expand_with_ranges;

/// Leaves no complex op but constants, `create`, `re`, `im` and `bitcast`.
pub fn expand_complex(ir: &mut Ir, region: Region, range: ComplexRange, features: MathFeatures) {
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        estrin_math::expand_complex(builder, op, range, features)
    });
}

/// Leaves no real function that is only approximate.
pub fn expand_math(function: &mut Function, accuracy: Tier, features: MathFeatures) {
    let powers = ops_by_invariant(function, &[Opcode::PowF]);
    expand_with_ranges(&mut function.ir, function.region, |builder, op, bounds| {
        estrin_math::expand_real_within(
            builder,
            op,
            bounds,
            powers.contains(&op),
            accuracy,
            features,
        )
    });
}
