//! Math functions and complex ops replaced by their recipes.

use estrin_ir::{Builder, Ir, MathFeatures, Region, Tier, rewrite};
use estrin_math::ComplexRange;

use crate::simplify::expand_with_ranges;

/// Leaves no complex op but constants, `create`, `re`, `im` and `bitcast`.
pub fn expand_complex(ir: &mut Ir, region: Region, range: ComplexRange, features: MathFeatures) {
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        estrin_math::expand_complex(builder, op, range, features)
    });
}

/// Leaves no real function that is only approximate.
pub fn expand_math(ir: &mut Ir, region: Region, accuracy: Tier, features: MathFeatures) {
    expand_with_ranges(ir, region, |builder, op, bounds| {
        estrin_math::expand_real_within(builder, op, bounds, accuracy, features)
    });
}
