//! New forms from an old one, by the identities that match at its culprits or near them.

use estrin_eval::Oracle;
use estrin_ir::Scalar;

use super::Search;
use crate::function::{export, scalar};
use crate::identities::{DEFINITIONS, REWRITES, ROUNDINGS, results, specialized};
use crate::table::BAD;
use crate::term::Term;

/// The culprits of a form are those at so many points.
const TRACED_POINTS: usize = 6;
const MOST_SITES: usize = 8;

impl<'t> Search<'t> {
    pub(super) fn rewrite(&mut self, form: usize, targets: &[usize]) {
        if self.is_spent() {
            return;
        }
        let (root, depth) =
            (self.table.forms[form].term, self.table.forms[form].depth.map(|it| it + 1));
        let simplified = self.algebra.simplified(root);
        self.offer(specialized(root), depth);
        self.offer(simplified, depth);
        for site in nearest(root, self.culprits(form, targets)) {
            for rounding in results(ROUNDINGS, site) {
                self.offer(root.replaced(site, rounding), depth);
            }
            let mut news = self.algebra.rearrangements(site);
            let mut exact: Vec<_> =
                results(DEFINITIONS, site).chain(results(REWRITES, site)).collect();
            exact.push(site);
            news.extend(exact.into_iter().map(|it| self.algebra.simplified(it)));
            for regrouping in self.algebra.regroupings(site) {
                if self.is_spent() {
                    return;
                }
                for result in results(REWRITES, regrouping.pair).chain([regrouping.pair]) {
                    news.push(
                        regrouping.whole.replaced(regrouping.pair, self.algebra.simplified(result)),
                    );
                }
            }
            for new in news {
                if self.is_spent() {
                    return;
                }
                // More may cancel in the whole, but that can also undo an earlier step.
                let whole = root.replaced(site, new);
                let simplified = self.algebra.simplified(whole);
                for term in [self.algebra.simplified(specialized(simplified)), simplified, whole] {
                    self.offer(term, depth);
                }
            }
        }
    }

    /// The subterms that are most to blame at some of the `targets`. If none is, it is the form itself.
    pub(super) fn culprits(&self, form: usize, targets: &[usize]) -> Vec<Term<'t>> {
        let root = self.table.forms[form].term;
        let bad: Vec<_> =
            targets.iter().filter(|&&point| self.table.losses[point][form] >= BAD).collect();
        let mut culprits = Vec::new();
        if let Ok(mut oracle) = Oracle::new(&export(root, self.problem.names.len(), self.ty)) {
            for &&point in bad.iter().step_by(bad.len().div_ceil(TRACED_POINTS).max(1)) {
                let input = self.table.sample.points[point].input.iter();
                let blame =
                    oracle.blame(&input.map(|&it| scalar(self.ty, it)).collect::<Vec<Scalar>>(), 0);
                let culprit = blame.map(|blame| root.terms.get(blame.span.start));
                culprits.extend(culprit.filter(|it| !it.is_constant() && !culprits.contains(it)));
            }
        }
        if culprits.is_empty() { vec![root] } else { culprits }
    }
}

/// The culprits, their users and their operands, and so on outward.
fn nearest<'t>(root: Term<'t>, mut sites: Vec<Term<'t>>) -> Vec<Term<'t>> {
    let mut others = root.subterms();
    others.retain(|it| {
        it.opcode().is_some() && !it.is_constant() && !it.is_condition() && !sites.contains(it)
    });
    others.reverse();
    let mut next = 0;
    while let Some(&site) = sites.get(next).filter(|_| sites.len() < MOST_SITES) {
        let is_beside =
            |it: &mut Term| it.operands().contains(&site) || site.operands().contains(it);
        sites.extend(others.extract_if(.., is_beside));
        next += 1;
    }
    sites.truncate(MOST_SITES);
    sites.retain(|site| !site.is_condition());
    sites
}
