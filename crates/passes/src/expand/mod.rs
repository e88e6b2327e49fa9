//! Math functions and complex ops replaced by their recipes.

mod hot_path;

use estrin_ir::{
    Builder, Diagnostic, Function, Ir, MathFeatures, Op, Opcode, Region, Tier, rewrite,
};
use estrin_math::ComplexRange;

use crate::invariant::ops_by_invariant;
use crate::simplify::{expand_with_ranges, simplify};
pub use hot_path::flag_rare_cases;

/// Leaves no complex op but constants, `create`, `re`, `im` and `bitcast`.
pub fn expand_complex(ir: &mut Ir, region: Region, range: ComplexRange, features: MathFeatures) {
    rewrite(ir, region, &mut |builder: &mut Builder, op| {
        estrin_math::expand_complex(builder, op, range, features)
    });
}

/// Refuses the first math function that the `correct` tier lacks. One that would be simplified away
/// does not count, such as the f64 `log(2)` or `x**2`.
pub fn require_correct_rounding(function: &Function) -> Result<(), Diagnostic> {
    let check = |Function { ir, region, .. }: &Function| {
        let mut refusal = None;
        ir.walk(*region, &mut |op| {
            refusal = refusal.take().or_else(|| estrin_math::refuse_unless_correct(ir, op).err());
        });
        refusal.map_or(Ok(()), Err)
    };
    check(function).or_else(|_| {
        let mut simplified = function.clone();
        simplify(&mut simplified, MathFeatures::PLAIN);
        check(&simplified)
    })
}

/// Leaves no real function that is only approximate.
pub fn expand_math(function: &mut Function, accuracy: Tier, features: MathFeatures) {
    expand_recipes(function, accuracy, features, |_, _| {});
}

/// As [`expand_math`], but it spends no time on the cold code that [`flag_rare_cases`] will drop.
pub fn expand_hot_math(function: &mut Function, accuracy: Tier, features: MathFeatures) {
    let body = function.body();
    expand_recipes(function, accuracy, features, |builder, op| {
        if builder.ir[op].opcode == Opcode::Rare && builder.cursor.block == body {
            hot_path::clear_cold_code(builder.ir, op);
        }
    });
}

/// `prepare` sees each op that has operands, before any that it holds.
fn expand_recipes(
    function: &mut Function,
    accuracy: Tier,
    features: MathFeatures,
    prepare: impl Fn(&mut Builder, Op),
) {
    let powers = ops_by_invariant(function, &[Opcode::PowF]);
    expand_with_ranges(&mut function.ir, function.region, |builder, op, bounds| {
        prepare(builder, op);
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
