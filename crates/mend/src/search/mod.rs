//! The search for one result: rounds of rewriting, aimed at the points that are still bad.

mod approximate;
mod rewrite;

use estrin_eval::Ball;
use estrin_formula::DTypeExt;
use estrin_ir::{Opcode, Type};
use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::algebra::Algebra;
use crate::constants::Constants;
use crate::join::Joined;
use crate::sample::{Sample, Truth};
use crate::table::{BAD, Table};
use crate::term::{Head, Term};
use crate::{Host, Input, Problem, landmarks};

const RANDOM_POINTS: usize = 512;
const MOST_ROUNDS: usize = 14;

/// Each round rewrites a few of the most accurate forms, and a few of the simplest. A row has their
/// number, and what each bit that a form loses counts for in its rank.
const BEAMS: [(usize, f32); 2] = [(4, 1.0), (3, 0.02)];
/// What a form's cost counts for there, and each rewrite that led to it.
const RANK_OF_COST: f32 = 0.2;
const RANK_OF_DEPTH: f32 = 0.5;
/// A bad point counts as this many lost bits at least.
const FEWEST_LOST_BITS: f32 = 4.0;
const MOST_RANKING_POINTS: usize = 128;

/// The rounds that look for something shorter, after one closed form was good, or after pieces were.
const MORE_ROUNDS: [usize; 2] = [1, 3];

/// So many steps of algebra take as long as measuring one subterm does.
const STEPS_PER_SUBTERM: usize = 8;

/// The variables past this many are no keys.
const MOST_KEYS: usize = 4;

/// If nothing is good everywhere, costs count this many times, so that no piece is added for the sake
/// of a few lucky points. With several variables the points lie far apart, and luck goes further.
const THRIFT_OF_ONE: f32 = 5.0;
const THRIFT_OF_SEVERAL: f32 = 100.0;

/// An argument, the bits of a centre, and whether the side is the lower one.
type Neighbourhood = (u32, u64, bool);

pub struct Proposal<'t> {
    pub term: Term<'t>,
    /// Inputs near which it may yet fail.
    pub delicate: Vec<Input>,
    /// Whether it is within the aim at every point so far.
    pub is_good: bool,
}

pub struct Search<'t> {
    problem: &'t Problem<'t>,
    constants: &'t Constants,
    host: &'t dyn Host,
    ty: Type,
    original: Term<'t>,
    /// The place of the original's variable, if it has just one.
    variable: Option<usize>,
    truth: Truth,
    table: Table<'t>,
    algebra: Algebra<'t>,
    /// What pieces may be told apart by.
    keys: Vec<Term<'t>>,
    /// The points other than 0 about which there are series.
    centres: Vec<Ball<'t>>,
    /// The forms that have been rewritten.
    rewritten: FxHashSet<usize>,
    /// Each term whose series has been sought, or `None` for one of the whole that was found.
    approximated: FxHashSet<(Option<u32>, Neighbourhood)>,
    round: usize,
    /// The round from which on some pieces have been good at every point.
    good_since: Option<usize>,
    /// In subterms that were measured, or their equal in time. The algebra keeps its own count.
    work_left: usize,
    rng: Rng,
}

impl<'t> Search<'t> {
    pub fn new(
        original: Term<'t>,
        problem: &'t Problem<'t>,
        constants: &'t Constants,
        host: &'t dyn Host,
        work: usize,
    ) -> Option<Search<'t>> {
        let mut variables: Vec<Term> = original.subterms();
        variables.retain(|it| matches!(it.head(), Head::Variable(_)));
        variables.sort();
        let variable = match variables[..] {
            [only] if let Head::Variable(place) = only.head() => Some(place),
            _ => None,
        };
        let has_sign = |it: &Term| match it.head() {
            Head::Variable(place) => host.nearest(place, -1.0) < 0.0,
            _ => false,
        };
        variables.truncate(MOST_KEYS);
        let sizes = variables.iter().copied().filter(has_sign).map(|it| it.unary(Opcode::AbsF));
        let keys = variables.iter().copied().chain(sizes).collect();

        let mut truth = Truth::new(original, problem)?;
        let mut inputs = problem.bad_inputs.to_vec();
        inputs.extend(landmarks::everyday(problem.names.len(), host));
        inputs.extend((0..RANDOM_POINTS).map(|_| host.draw()));
        let sample = Sample::new(truth.points(inputs, host), problem, constants, host);
        let mut search = Search {
            problem,
            constants,
            host,
            ty: problem.dtype.ir(),
            original,
            variable,
            truth,
            table: Table::new(sample, problem.aim),
            algebra: Algebra::new(original.terms),
            keys,
            centres: Vec::new(),
            rewritten: FxHashSet::default(),
            approximated: FxHashSet::default(),
            round: 0,
            good_since: None,
            work_left: work,
            rng: Rng::with_seed(0),
        };
        search.table.is_new(original);
        search.table.add(original, Some(0));
        if search.table.forms.is_empty() || search.table.losses.is_empty() {
            return None;
        }
        if let Some(place) = variable {
            for zero in landmarks::zeros(original, place, &mut search.table.sample, constants) {
                search.add_centre(place, zero);
            }
        }
        Some(search)
    }

    /// Measures every form at these inputs too.
    pub fn learn(&mut self, inputs: Vec<Input>) {
        let points = self.truth.points(inputs, self.host);
        self.table.extend(points);
    }

    fn add_centre(&mut self, place: usize, centre: Ball<'t>) {
        // Closely where the series must end, and then ever nearer, down to the last bit.
        let shares =
            (1..26).map(|step| 0.5f64.powi(if step < 6 { step } else { 5 * step / 2 - 8 }));
        let inputs = landmarks::around(place, centre.to_f64(), shares, self.host, &mut self.rng);
        self.learn(inputs);
        self.centres.push(centre);
    }

    fn is_spent(&self) -> bool {
        self.work_left <= self.algebra.steps / STEPS_PER_SUBTERM || self.host.is_late()
    }

    /// The best term that it can find.
    pub fn propose(&mut self) -> Option<Proposal<'t>> {
        let mut joined = self.improve()?;
        // A join is only as well placed as the points beside it allow.
        for widest in [0.5, 0.125] {
            let shares = (1..=12).map(|step| widest * f64::from(step) / 12.0);
            let mut inputs = Vec::new();
            for (place, value) in self.joins(&joined) {
                let near =
                    landmarks::around(place, value, shares.clone(), self.host, &mut self.rng);
                inputs.extend(near);
            }
            if !inputs.is_empty() {
                self.learn(inputs);
                joined = self.improve()?;
            }
        }
        let is_good = joined.is_within_aim(&self.table);
        if !is_good {
            let thrift = if self.variable.is_some() { THRIFT_OF_ONE } else { THRIFT_OF_SEVERAL };
            joined = Joined::best(&mut self.table, &self.keys, thrift)?;
        }
        let centres = self
            .variable
            .iter()
            .flat_map(|&place| self.centres.iter().map(move |it| (place, it.to_f64())));
        let delicate = self.joins(&joined).into_iter().chain(centres).map(|(place, value)| {
            let mut input = self.host.draw();
            input[place] = self.host.nearest(place, value);
            input
        });
        Some(Proposal {
            term: joined.term(&self.table, self.ty),
            delicate: delicate.collect(),
            is_good,
        })
    }

    /// Each variable's values at which one piece ends, as far as the key tells them.
    fn joins(&self, joined: &Joined) -> Vec<(usize, f64)> {
        let (key, signs): (_, &[f64]) = match joined.key().opcode() {
            Some(Opcode::AbsF) => (joined.key().operand(0), &[1.0, -1.0]),
            _ => (joined.key(), &[1.0]),
        };
        let Head::Variable(place) = key.head() else { return Vec::new() };
        let thresholds = joined.thresholds(&self.table, self.ty).into_iter();
        let values = thresholds.flat_map(|it| signs.iter().map(move |sign| sign * it.value));
        values
            .filter(|&it| it != 0.0 && self.host.nearest(place, it) == it)
            .map(|it| (place, it))
            .collect()
    }

    fn improve(&mut self) -> Option<Joined<'t>> {
        loop {
            let joined = Joined::best(&mut self.table, &self.keys, 1.0)?;
            let gaps = joined.gaps(&self.table);
            self.good_since = gaps.is_empty().then(|| self.good_since.unwrap_or(self.round));
            let more = MORE_ROUNDS[usize::from(!joined.is_plain(&self.table))];
            let is_done =
                self.good_since.is_some_and(|since| since == 0 || self.round >= since + more);
            if is_done || self.round >= MOST_ROUNDS || self.is_spent() {
                return Some(joined);
            }
            let targets = if gaps.is_empty() { self.table.bad_points(0) } else { gaps.concat() };
            let chosen = self.choose(&targets);
            for &form in &chosen {
                self.rewrite(form, &targets);
            }
            if self.round > 0 && !gaps.is_empty() {
                self.approximate(&chosen, &gaps);
            }
            self.round += 1;
        }
    }

    /// The forms to rewrite next. A step toward a good form often gains nothing itself, so those that
    /// are merely simple get their turn too.
    fn choose(&mut self, targets: &[usize]) -> Vec<usize> {
        let forms = &self.table.forms;
        let points = targets.iter().step_by(targets.len() / MOST_RANKING_POINTS + 1);
        let (mut bits_lost, count) = (vec![0.0; forms.len()], points.len().max(1) as f32);
        for &point in points {
            for (sum, loss) in bits_lost.iter_mut().zip(&self.table.losses[point]) {
                *sum += (loss - (BAD - FEWEST_LOST_BITS)).max(0.0);
            }
        }
        let mut chosen = Vec::new();
        for (width, weight) in BEAMS {
            let rank = |index: usize| {
                let (cost, depth) = (forms[index].cost, f32::from(forms[index].depth?));
                Some(
                    weight * bits_lost[index] / count + RANK_OF_COST * cost + RANK_OF_DEPTH * depth,
                )
            };
            let open = (0..forms.len()).filter(|index| !self.rewritten.contains(index));
            let mut ranked: Vec<_> = open.filter_map(|index| Some((rank(index)?, index))).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            chosen.extend(ranked.iter().take(width).map(|it| it.1));
            self.rewritten.extend(&chosen);
        }
        chosen
    }

    fn offer(&mut self, term: Term<'t>, depth: Option<u8>) {
        if self.is_spent() || !self.table.is_new(term) {
            return;
        }
        let folded = self.constants.folded(term, self.ty);
        self.work_left = self.work_left.saturating_sub(term.subterms().len());
        if folded == term || self.table.is_new(folded) {
            self.table.add(folded, depth);
        }
    }
}
