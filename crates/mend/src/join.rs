//! The best form for each interval, joined by `where`.
//!
//! The points are sorted by a *key*, such as `x` or `abs(x)`. The Viterbi algorithm then finds the
//! sequence of forms with the least total of losses and costs, where each change of form pays for the
//! new one. A join can usually move some way at little loss, and is put at the roundest number there.

use estrin_ir::{FloatPredicate, Opcode, Type};

use crate::function::rounded;
use crate::print::round_to;
use crate::table::{BAD, Table, loss};
use crate::term::Term;

const MOST_PIECES: usize = 9;
const COST_OF_JOINING: f32 = 6.0;

/// What it is worth to move a threshold to a rounder number, and to one of three digits at least.
const SLACKS: [f32; 3] = [0.4, 3.0, 10.0];

pub struct Joined<'t> {
    key: Term<'t>,
    /// The points, each with its key, in the order of those.
    sorted: Vec<(f64, usize)>,
    /// The form of each piece, and where in `sorted` it ends.
    pieces: Vec<(usize, usize)>,
    total: f32,
    thrift: f32,
}

/// The upper end of a piece.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub value: f64,
    is_included: bool,
}

impl<'t> Joined<'t> {
    /// By the best of the `keys`. Costs count `thrift` times.
    pub fn best(table: &mut Table<'t>, keys: &[Term<'t>], thrift: f32) -> Option<Joined<'t>> {
        let by_key = |&key: &Term<'t>| {
            let mut sorted: Vec<_> =
                table.sample.values(key)?.iter().map(|it| it + 0.0).zip(0..).collect();
            sorted.iter_mut().filter(|it| it.0.is_nan()).for_each(|it| it.0 = f64::INFINITY);
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut attempts = (0..16).map(|doubling| {
                viterbi(table, &sorted, thrift, COST_OF_JOINING * 4f32.powi(doubling))
            });
            let (pieces, total) = attempts.find(|it| it.0.len() <= MOST_PIECES)?;
            Some(Joined { key, sorted, pieces, total, thrift })
        };
        keys.iter().filter_map(by_key).min_by(|a, b| a.total.total_cmp(&b.total))
    }

    pub fn key(&self) -> Term<'t> {
        self.key
    }

    /// Whether it is one closed form.
    pub fn is_plain(&self, table: &Table) -> bool {
        matches!(self.pieces[..], [(form, _)] if table.forms[form].depth.is_some())
    }

    /// At the point with this place in `sorted`.
    fn loss(&self, table: &Table, index: usize) -> f32 {
        let (form, _) = self.pieces[self.pieces.partition_point(|piece| piece.1 <= index)];
        table.losses[self.sorted[index].1][form]
    }

    /// At every point, though perhaps without a margin.
    pub fn is_within_aim(&self, table: &Table) -> bool {
        (0..self.sorted.len()).all(|index| self.loss(table, index) <= loss(1.0))
    }

    /// The runs of neighbouring points at which it is still bad, each with the worst first.
    pub fn gaps(&self, table: &Table) -> Vec<Vec<usize>> {
        let loss = |index| self.loss(table, index);
        let bad: Vec<usize> = (0..self.sorted.len()).filter(|&index| loss(index) >= BAD).collect();
        let gap = |run: &[usize]| {
            let mut run = run.to_vec();
            run.sort_by(|&a, &b| loss(b).total_cmp(&loss(a)));
            run.into_iter().map(|index| self.sorted[index].1).collect()
        };
        bad.chunk_by(|a, b| b - a <= 8).map(gap).collect()
    }

    /// One for each piece but the last.
    pub fn thresholds(&self, table: &Table, ty: Type) -> Vec<Threshold> {
        let (mut thresholds, mut start) = (Vec::new(), 0);
        for pair in self.pieces.windows(2) {
            let [(lower, join), (upper, end)] = [pair[0], pair[1]];
            let mut placings = SLACKS
                .into_iter()
                .map(|slack| self.place(table, [lower, upper], [start, join, end], slack, ty));
            let first = placings.next().expect("there is a slack");
            let is_round = |it: &Threshold| rounded(ty, round_to(it.value, 3)) == it.value;
            let threshold = [first].into_iter().chain(placings).find(is_round).unwrap_or(first);
            start = self.sorted.partition_point(|it| it.0 < threshold.value).min(end - 1);
            thresholds.push(threshold);
        }
        thresholds
    }

    /// The threshold between two forms, which have the points from `start` to `join` and from there to `end`.
    fn place(
        &self,
        table: &Table,
        [lower, upper]: [usize; 2],
        [start, join, end]: [usize; 3],
        slack: f32,
        ty: Type,
    ) -> Threshold {
        // How many points in a row the form `to` can take over.
        let reach = |indices: &mut dyn Iterator<Item = usize>, from: usize, to: usize| {
            let rows = indices.map(|index| &table.losses[self.sorted[index].1]);
            let sums = rows.scan(0.0, |sum, row| {
                *sum += row[to] - row[from];
                Some(*sum)
            });
            sums.take_while(|&sum| sum <= slack + COST_OF_JOINING * (self.thrift - 1.0)).count()
        };
        let first = join - reach(&mut (start + 1..join).rev(), lower, upper);
        let past = join + reach(&mut (join..end - 1), upper, lower);
        let key = |index: usize| self.sorted[index].0;
        // From `first` to `past` both forms are good. If they are nowhere, the join is between two points.
        let value = match past > first {
            _ if key(first - 1) == 0.0 && rounded(ty, key(first) / 2.0) == 0.0 => 0.0,
            true => roundest(key(first), key(past - 1), ty),
            false => roundest(key(first - 1), key(first), ty),
        };
        Threshold { value, is_included: value <= key(first - 1) }
    }

    /// Each form stands once, under a condition for all of its pieces.
    pub fn term(&self, table: &Table<'t>, ty: Type) -> Term<'t> {
        use FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt};
        let (thresholds, key) = (self.thresholds(table, ty), self.key);
        let places =
            |form: usize| (0..self.pieces.len()).filter(move |&it| self.pieces[it].0 == form);
        let mut forms: Vec<usize> = Vec::new();
        for &(form, _) in &self.pieces {
            forms.extend((!forms.contains(&form)).then_some(form));
        }
        // The last form needs no condition. A NaN goes to it, and must come out as one.
        forms.sort_by_key(|&form| (!table.forms[form].term.is_constant(), places(form).count()));
        let below = |&Threshold { value, is_included }: &Threshold| match is_included {
            true if value == 0.0 && key.opcode() == Some(Opcode::AbsF) => {
                key.operand(0).compare(Oeq, key.like(0.0))
            }
            _ => key.compare(if is_included { Ole } else { Olt }, key.like(value)),
        };
        let above = |it: &Threshold| {
            key.compare(if it.is_included { Ogt } else { Oge }, key.like(it.value))
        };
        let condition = |order: usize| {
            // A bound is needless if all that lies beyond it has been taken already.
            let is_open = |piece: &(usize, usize)| !forms[..=order].contains(&piece.0);
            let within = |place: usize| {
                let lower =
                    self.pieces[..place].iter().any(is_open).then(|| above(&thresholds[place - 1]));
                let upper =
                    self.pieces[place..].iter().any(is_open).then(|| below(&thresholds[place]));
                lower.into_iter().chain(upper).reduce(|a, b| a.binary(Opcode::AndI, b))
            };
            let either =
                places(forms[order]).filter_map(within).reduce(|a, b| a.binary(Opcode::OrI, b));
            either.expect("a later form has a piece")
        };
        let term = |order: usize| table.forms[forms[order]].term;
        let last = forms.len() - 1;
        (0..last).rfold(term(last), |other, order| {
            key.terms.op(Opcode::Select, &[condition(order), term(order), other])
        })
    }
}

/// The pieces with the least total, and that total.
fn viterbi(
    table: &Table,
    sorted: &[(f64, usize)],
    thrift: f32,
    joining: f32,
) -> (Vec<(usize, usize)>, f32) {
    let costs: Vec<f32> = table.forms.iter().map(|form| thrift * form.cost).collect();
    // For each form: the least total of a sequence that ends in it, and where that last piece begins.
    let mut paths: Vec<(f32, usize)> = costs.iter().map(|&cost| (cost, 0)).collect();
    // For each point: the best of those, as a form and a beginning.
    let (mut bests, mut least) = (Vec::with_capacity(sorted.len()), f32::INFINITY);
    for (index, &(key, point)) in sorted.iter().enumerate() {
        let may_join = index > 0 && sorted[index - 1].0 < key;
        let anew = if may_join { least + thrift * joining } else { f32::INFINITY };
        let (mut best, losses) = ((0, 0), &table.losses[point]);
        least = f32::INFINITY;
        for (form, path) in paths.iter_mut().enumerate() {
            if anew + costs[form] < path.0 {
                *path = (anew + costs[form], index);
            }
            path.0 += losses[form];
            if path.0 < least {
                (least, best) = (path.0, (form, path.1));
            }
        }
        bests.push(best);
    }
    let (mut pieces, mut end) = (Vec::new(), sorted.len());
    while end > 0 {
        pieces.insert(0, (bests[end - 1].0, end));
        end = bests[end - 1].1;
    }
    (pieces, least)
}

/// A float of type `ty` from `low` to `high` with the fewest digits. It is well inside, but in a wide
/// interval it is toward the end that is nearer to 1.
pub fn roundest(low: f64, high: f64, ty: Type) -> f64 {
    let (near, far) = (low.abs().min(high.abs()), low.abs().max(high.abs()).min(f64::MAX));
    let middle = match far / near > 1e4 {
        true => 1f64.max(near * 30.0).min(far / 30.0),
        false => near.sqrt() * far.sqrt(),
    };
    let power =
        format!("{middle:e}").split_once('e').and_then(|it| it.1.parse::<i32>().ok()).unwrap_or(0);
    let tens = [power, power + 1].into_iter().filter_map(|power| format!("1e{power}").parse().ok());
    let sizes =
        [0.0, 1.0].into_iter().chain(tens).chain((1..=17).map(|digits| round_to(middle, digits)));
    let mut candidates = sizes.map(|size| rounded(ty, size.copysign(low + high)) + 0.0);
    candidates.find(|it| (low..=high).contains(it)).unwrap_or(high)
}
