//! Every form that has been measured, with its loss at each point.
//!
//! A *form* is a term that equals the original, or a series of it. A *loss* is what an error is worth
//! in ops, so that accuracy and length can be added up.

use rustc_hash::FxHashSet;

use crate::sample::{Point, Sample};
use crate::term::Term;

/// The least loss at a point where a form is bad. It pays for a long series.
pub const BAD: f32 = 60.0;

/// As shares of the error that is aimed at: below the first an error hardly matters, and past the second
/// a form is bad. The rest is a margin for the inputs that are not in the sample.
const HARMLESS: f64 = 0.25;
const TOLERATED: f64 = 0.75;

/// A series says less than a closed form, and holds only nearby.
const COST_OF_APPROXIMATING: f32 = 8.0;

#[derive(Clone, Copy)]
pub struct Form<'t> {
    pub term: Term<'t>,
    pub cost: f32,
    /// How many rewrites led to it. A series has `None`, and is not rewritten.
    pub depth: Option<u8>,
}

pub struct Table<'t> {
    pub sample: Sample<'t>,
    pub forms: Vec<Form<'t>>,
    /// By point, and then by form.
    pub losses: Vec<Vec<f32>>,
    /// In ULPs.
    aim: f64,
    seen: FxHashSet<u32>,
}

impl<'t> Table<'t> {
    pub fn new(sample: Sample<'t>, aim: f64) -> Self {
        let losses = vec![Vec::new(); sample.points.len()];
        Table { sample, forms: Vec::new(), losses, aim, seen: FxHashSet::default() }
    }

    /// Whether it is the first time that this is asked of the term.
    pub fn is_new(&mut self, term: Term) -> bool {
        self.seen.insert(term.id)
    }

    pub fn add(&mut self, term: Term<'t>, depth: Option<u8>) {
        let Some(errors) = self.sample.errors(term) else { return };
        self.losses
            .iter_mut()
            .zip(errors)
            .for_each(|(row, error)| row.push(loss(error / self.aim)));
        let cost = term.cost() + if depth.is_none() { COST_OF_APPROXIMATING } else { 0.0 };
        self.forms.push(Form { term, cost, depth });
    }

    /// Measures every form at more points.
    pub fn extend(&mut self, points: Vec<Point>) {
        let mut rows = vec![Vec::with_capacity(self.forms.len()); points.len()];
        let mut more = self.sample.like(points);
        for form in self.forms.iter().filter(|_| !rows.is_empty()).collect::<Vec<_>>() {
            let mut errors = more.errors(form.term);
            for row in &mut rows {
                let error = errors.as_mut().and_then(Iterator::next).unwrap_or(f64::INFINITY);
                row.push(loss(error / self.aim));
            }
        }
        self.losses.extend(rows);
        self.sample.append(more);
    }

    /// The points at which a form is bad.
    pub fn bad_points(&self, form: usize) -> Vec<usize> {
        (0..self.losses.len()).filter(|&point| self.losses[point][form] >= BAD).collect()
    }
}

/// Of an error as a share of the aim. A bad one costs 1 more for each bit that is lost.
pub fn loss(error: f64) -> f32 {
    if error <= TOLERATED {
        return (0.05 * error + 1.5 * (error - HARMLESS).max(0.0)) as f32;
    }
    // The bits of a float grow almost as its logarithm does.
    let bits = ((error / TOLERATED).to_bits() - 1f64.to_bits()) as f64 / (1u64 << 52) as f64;
    BAD + bits.min(50.0) as f32
}
