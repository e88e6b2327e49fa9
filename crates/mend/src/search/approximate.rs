//! New forms in which a series stands for the whole, or for a culprit.

use estrin_eval::Ball;
use estrin_ir::{Opcode, Type};

use super::{MOST_KEYS, Search};
use crate::join::roundest;
use crate::landmarks::{MOST_ZEROS, is_another};
use crate::series::{Approach, Expansion, LENGTH, zero_near};
use crate::term::{Head, Term};

/// The series of a term takes as long as measuring so many subterms does.
const WORK_OF_A_SERIES: usize = 100;

/// From this round on, a gap with no zero in it gets a series about its middle.
const LAST_RESORT: usize = 4;

/// So many forms of a round have their culprits approximated, and so many gaps get a new centre.
const MOST_FORMS: usize = 2;
const MOST_GAPS: usize = 3;

impl<'t> Search<'t> {
    /// `gaps` are the runs of points at which nothing is good yet.
    pub(super) fn approximate(&mut self, chosen: &[usize], gaps: &[Vec<usize>]) {
        let targets = gaps.concat();
        if let Some(place) = self.variable {
            gaps.iter().take(MOST_GAPS).for_each(|gap| self.centre_on(place, gap));
        }
        for &form in [0].iter().chain(chosen.iter().take(MOST_FORMS)) {
            let root = self.table.forms[form].term;
            let mut sites = self.culprits(form, &targets);
            sites.insert(0, root);
            sites.dedup();
            for site in sites {
                for argument in arguments(site) {
                    self.approximate_site(root, site, argument, &targets);
                }
            }
        }
    }

    /// Adds the zero that a gap is due to, or else a round number in its middle.
    fn centre_on(&mut self, place: usize, gap: &[usize]) {
        let mut x: Vec<f64> =
            gap.iter().map(|&point| self.table.sample.points[point].input[place]).collect();
        let worst = x[0];
        x.sort_by(f64::total_cmp);
        let zero =
            zero_near(self.original, self.original.terms.variable(place), worst, self.constants);
        let zero = zero
            .filter(|it| is_another(it, &self.centres) && (it.to_f64() / worst - 1.0).abs() < 0.5);
        let middle = || {
            let (low, high) = (x[x.len() / 4], x[x.len() * 3 / 4]);
            let (middle, reach) = (low.midpoint(high), (high - low) / 4.0 + low.abs() / 32.0);
            let is_narrow = (0.25..4.0).contains(&(low / high));
            // A number of few bits is the same in every type.
            let middle = roundest(middle - reach, middle + reach, Type::BF16);
            let middle = self.constants.ball(middle);
            (self.round >= LAST_RESORT && is_narrow && is_another(&middle, &self.centres))
                .then_some(middle)
        };
        if let Some(centre) = zero.or_else(middle).filter(|_| self.centres.len() < 2 * MOST_ZEROS) {
            self.add_centre(place, centre);
        }
    }

    fn approximate_site(
        &mut self,
        root: Term<'t>,
        site: Term<'t>,
        argument: Term<'t>,
        targets: &[usize],
    ) {
        let Some(values) = self.table.sample.values(argument) else { return };
        let is_variable = self.variable.is_some() && matches!(argument.head(), Head::Variable(_));
        let centres = self.centres.iter().filter(|_| is_variable).cloned().map(Some);
        let centres: Vec<Option<Ball>> =
            [Some(self.constants.ball(0.0)), None].into_iter().chain(centres).collect();
        for (centre, is_negative) in centres.iter().flat_map(|it| [(it, false), (it, true)]) {
            let at = centre.as_ref().map_or(f64::INFINITY, Ball::to_f64);
            // A series is of use only if some bad point is on its side, and not too far off.
            let is_near = |&point: &usize| match centre {
                _ if at == 0.0 || at.is_infinite() => {
                    values[point].is_sign_negative() == is_negative
                }
                _ => (values[point] < at) == is_negative && (values[point] / at - 1.0).abs() < 2.0,
            };
            // All forms are one function, so the whole needs a series only once.
            let approach = (argument.id, at.to_bits(), is_negative);
            let is_done = self.approximated.contains(&(None, approach))
                && (site == root || is_variable && root != self.original);
            if is_done
                || self.is_spent()
                || !targets.iter().any(is_near)
                || !self.approximated.insert((Some(site.id), approach))
            {
                continue;
            }
            let polynomials = (1..=3).find_map(|degree| {
                let approach = Approach { centre: centre.clone(), is_negative, degree };
                let mut expansion = Expansion::new(argument, approach, self.constants, LENGTH);
                let polynomials = expansion.polynomials(site, self.ty);
                self.work_left = self.work_left.saturating_sub(expansion.work() * WORK_OF_A_SERIES);
                polynomials
            });
            if polynomials.is_some() && site == root {
                self.approximated.insert((None, approach));
            }
            for polynomial in polynomials.into_iter().flatten() {
                let whole = root.replaced(site, polynomial);
                self.offer(whole, None);
                // With no series of the whole, only algebra can cancel the leading power.
                if self.variable.is_none() {
                    let simplified = self.algebra.simplified(whole);
                    self.offer(simplified, None);
                }
            }
            let key = argument.unary(Opcode::AbsF);
            if self.variable.is_none()
                && !self.keys.contains(&key)
                && self.keys.len() < 3 * MOST_KEYS
            {
                self.keys.push(key);
            }
        }
    }
}

/// The innermost and the outermost subterm that `site` is a function of alone, and has more than once.
fn arguments(site: Term<'_>) -> Vec<Term<'_>> {
    let subterms = site.subterms();
    let uses =
        |term: &Term| subterms.iter().flat_map(|it| it.operands()).filter(|it| it == term).count();
    let is_argument = |&term: &Term<'_>| {
        let is_shared = uses(&term) > 1 || matches!(term.head(), Head::Variable(_));
        is_shared
            && !term.is_constant()
            && term != site
            && site.replaced(term, term.like(1.0)).is_constant()
    };
    let mut all = subterms.iter().copied().filter(is_argument);
    all.next().into_iter().chain(all.next_back()).collect()
}
