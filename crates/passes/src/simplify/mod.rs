//! Rewrites by rules, and the clean-ups that go with them, all in one forward walk.

mod constants;
pub mod context;
pub mod control;
mod fire;
pub mod fold;
mod guards;
mod loops;
mod ranges;
pub mod share;
#[cfg(test)]
mod tests;
mod walk;

use estrin_ir::{Function, MathFeatures};

use context::RuleSet;
pub use fire::fire;
pub(crate) use ranges::expand_with_ranges;
pub use walk::Plan;
use walk::is_constant;

crate::rule_sets!(identities, generic, powers, kernel, fusion);

/// Applies the rules, merges equal ops, hoists invariants and removes dead code.
pub fn simplify(function: &mut Function, features: MathFeatures) {
    const RULES: &[RuleSet] = &[
        fold::constants,
        control::simplify,
        control::to_selects,
        identities,
        fold::constant_last,
        generic,
        powers,
        kernel,
    ];
    let fused: &[RuleSet] = if features.fma { &[fusion] } else { &[] };
    Plan::for_kernel(&[RULES, fused].concat()).run(&mut function.ir, function.region);
    share::sines_and_cosines(&mut function.ir, function.region);
    share::reciprocals(&mut function.ir, function.region);
    loops::reuse_tests(&mut function.ir, function.region);
}

/// Like [`simplify`], but makes no new kind of op other than constants, so that legal code stays legal.
pub fn clean_up(function: &mut Function) {
    let rules = [fold::constants, control::simplify, identities];
    Plan::for_kernel(&rules).run(&mut function.ir, function.region);
}
