//! The inputs that random ones miss: zeros, the ends of the ranges, and their neighbours.

use estrin_eval::Ball;
use fastrand::Rng;

use crate::constants::Constants;
use crate::sample::Sample;
use crate::series::zero_near;
use crate::term::Term;
use crate::{Host, Input};

/// A sum has all but cancelled if it is less than this share of its terms.
const CANCELLED: f64 = 0.125;

const MOST_GUESSES: usize = 24;
pub const MOST_ZEROS: usize = 6;

/// Each variable in turn at 0, beside it, at ±1 and at its ends, with the others anywhere.
pub fn everyday(count: usize, host: &dyn Host) -> Vec<Input> {
    let values = [0.0, 5e-324, 1e-45, 6e-8, 1.0, f64::MAX, f64::INFINITY]
        .into_iter()
        .flat_map(|it| [it, -it]);
    let mut inputs = Vec::new();
    for (place, value) in
        (0..count.min(4)).flat_map(|place| values.clone().map(move |it| (place, it)))
    {
        let mut input = host.draw();
        input[place] = host.nearest(place, value);
        inputs.extend((!inputs.contains(&input)).then_some(input));
    }
    inputs
}

/// Inputs whose variable at `place` is on both sides of `centre`, by each of these shares of it at most.
pub fn around(
    place: usize,
    centre: f64,
    shares: impl Iterator<Item = f64>,
    host: &dyn Host,
    rng: &mut Rng,
) -> Vec<Input> {
    let offsets =
        shares.flat_map(|share| [share, -share]).map(|share| share * (1.0 - rng.f64() / 2.0));
    let input = |offset: f64| {
        let mut input = host.draw();
        input[place] = host.nearest(place, centre + centre * offset);
        input
    };
    offsets.chain([0.0]).map(input).collect()
}

/// The zeros of `root`, a function of one variable, and of the sums in it. Not 0 itself.
pub fn zeros<'t>(
    root: Term<'t>,
    place: usize,
    sample: &mut Sample,
    constants: &'t Constants,
) -> Vec<Ball<'t>> {
    let mut order: Vec<usize> = (0..sample.points.len()).collect();
    let x: Vec<f64> = sample.points.iter().map(|point| point.input[place]).collect();
    order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
    let crossings = |values: &dyn Fn(usize) -> f64| -> Vec<f64> {
        let pairs = order.windows(2).map(|pair| (pair[0], pair[1]));
        let pairs = pairs.filter(|&(a, b)| {
            values(a).signum() * values(b) < 0.0 && values(a) != 0.0 && x[a] * x[b] > 0.0
        });
        pairs.map(|(a, b)| x[a] + (x[b] - x[a]) / (1.0 - values(b) / values(a))).collect()
    };

    let mut guesses: Vec<_> =
        crossings(&|it| sample.points[it].truth).into_iter().map(|it| (root, it)).collect();
    // There would be no end of series for a function that oscillates.
    if guesses.len() > MOST_ZEROS {
        return Vec::new();
    }
    for sum in root.subterms().into_iter().rev().filter(|it| it.is_sum() && !it.is_constant()) {
        let (Some(values), Some(last)) =
            (sample.values(sum), sample.values(*sum.operands().last().expect("a sum has terms")))
        else {
            continue;
        };
        let left = |point: usize| (values[point] / last[point]).abs();
        let runs = order.chunk_by(|&a, &b| left(a) < CANCELLED && left(b) < CANCELLED);
        let lowest =
            runs.filter_map(|run| run.iter().copied().min_by(|&a, &b| left(a).total_cmp(&left(b))));
        guesses.extend(lowest.filter(|&it| left(it) < CANCELLED).map(|it| (sum, x[it])));
        let clean = |point: usize| if left(point) < CANCELLED { 0.0 } else { values[point] };
        guesses.extend(crossings(&clean).into_iter().map(|it| (sum, it)));
    }

    let mut zeros = Vec::new();
    for (term, guess) in guesses.into_iter().take(MOST_GUESSES) {
        let zero = zero_near(term, root.terms.variable(place), guess, constants);
        zeros.extend(zero.filter(|zero| is_another(zero, &zeros)));
    }
    zeros.truncate(MOST_ZEROS);
    zeros
}

pub fn is_another(zero: &Ball, known: &[Ball]) -> bool {
    known.iter().all(|other| other.to_f64() != zero.to_f64())
}
