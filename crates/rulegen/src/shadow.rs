//! Finds the rules that an earlier one leaves nothing to match.

use estrin_ir::Traits;

use crate::syntax::{OpPattern, Pattern, Rule, Test};

/// Guards are opaque, so they count only when both rules have the same pattern.
pub fn shadows(first: &Rule, later: &Rule) -> bool {
    if first.guards.is_empty() {
        Comparison::default().op_covers(&first.root, &later.root)
    } else {
        first.root == later.root && first.guards.iter().all(|guard| later.guards.contains(guard))
    }
}

/// For each name in the general pattern, what the special one says of the same place.
#[derive(Clone, Default)]
struct Comparison<'r> {
    values: Vec<(&'r str, Option<&'r String>)>,
    tests: Vec<(&'r str, Option<&'r Test>)>,
}

/// A name that is repeated covers only places that are known to be equal.
fn unify<'r, T: PartialEq>(
    seen: &mut Vec<(&'r str, Option<T>)>,
    name: &'r str,
    here: Option<T>,
) -> bool {
    match seen.iter().find(|entry| entry.0 == name) {
        Some((_, earlier)) => here.is_some() && *earlier == here,
        None => {
            seen.push((name, here));
            true
        }
    }
}

impl<'r> Comparison<'r> {
    fn op_covers(&mut self, general: &'r OpPattern, special: &'r OpPattern) -> bool {
        let (needed, given) = (general.operands.len(), special.operands.len());
        let heads_agree = (general.opcode, general.result) == (special.opcode, special.result)
            && if general.open { needed <= given } else { needed == given && !special.open }
            && self.test_covers(general.ty.as_ref(), special.ty.as_ref())
            && self.test_covers(general.attribute.as_ref(), special.attribute.as_ref());
        let orders = 1 + usize::from(general.opcode.is(Traits::COMMUTES));
        heads_agree
            && (0..orders).any(|swap| {
                let mut attempt = self.clone();
                let covered = general.operands.iter().enumerate().all(|(index, operand)| {
                    attempt.covers(
                        operand,
                        &special.operands[if index < 2 { index ^ swap } else { index }],
                    )
                });
                if covered {
                    *self = attempt;
                }
                covered
            })
    }

    fn covers(&mut self, general: &'r Pattern, special: &'r Pattern) -> bool {
        let ty = special.ty.as_ref().or(special.op.as_ref().and_then(|op| op.ty.as_ref()));
        general
            .name
            .as_ref()
            .is_none_or(|name| unify(&mut self.values, name, special.name.as_ref()))
            && self.test_covers(general.ty.as_ref(), ty)
            && match (&general.op, &special.op) {
                (Some(general), Some(special)) => self.op_covers(general, special),
                (general, _) => general.is_none(),
            }
    }

    fn test_covers(&mut self, general: Option<&'r Test>, special: Option<&'r Test>) -> bool {
        match (general, special) {
            (None, _) => true,
            (Some(Test::Name(name)), _) => unify(&mut self.tests, name, special),
            (Some(Test::Rust(general)), Some(Test::Rust(special))) => {
                special.split(" | ").all(|case| general.split(" | ").any(|known| known == case))
            }
            _ => general == special,
        }
    }
}
