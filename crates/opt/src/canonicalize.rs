//! `--canonicalize`: rounds of rules and branch clean-up, until nothing changes.

use estrin_ir::{Diagnostic, Ir, Op};
use estrin_passes::simplify::context::RuleSet;
use estrin_passes::simplify::{Plan, control, fold, generic, identities};

use crate::{Settings, branches, canonical, folds, tensors};

const RULES: &[RuleSet] = &[
    fold::constants,
    folds::structural,
    control::simplify,
    control::to_selects,
    identities,
    fold::constant_last,
    generic,
    canonical,
];

pub fn run(ir: &mut Ir, op: Op, settings: &Settings) -> Result<(), Diagnostic> {
    let plan = Plan { rules: RULES, gathers_constants: true, ..Plan::default() };
    for region in ir.regions(op).to_vec() {
        let mut round = || {
            tensors::canonicalize(ir, region)
                | plan.run(ir, region)
                | branches::simplify(ir, region, settings.removes_blocks)
        };
        if (0..settings.rounds).all(|_| round()) && settings.must_converge {
            let message = format!("`--canonicalize` did not settle in {} rounds", settings.rounds);
            return Err(Diagnostic::at(ir[op].location.span, message));
        }
    }
    Ok(())
}
