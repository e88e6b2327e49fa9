//! The two searches for each variant's worst input: by samples, and through every f32.

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;

use estrin::{Element, Input, Kernel, Output};
use estrin_ir::Type;
use estrin_testing::peers::peer;
use fastrand::Rng;
use rayon::prelude::*;

use super::inputs::{Format, Point, crossings};
use super::judge::{Batch, Judge, Worst};
use super::sieve::{self, Sieve};
use super::variants::Subject;
use crate::Result;

/// Inputs that go to a kernel at once, few enough to stay in the cache.
const BATCH: u64 = 4000;

/// Tries the special values and `count` samples. The last sixteenth closes in on the worst so far.
pub fn sample(subject: &Subject, count: u64) -> Vec<Worst> {
    sample_near(subject, count, &crossings(subject.spec, count.div_ceil(32) as usize))
}

/// The samples beside an exhaustive search. They guard against a fault that its f64 screen shares,
/// and give it errors to beat. Without a peer to screen them, they are slow, and so fewer.
pub fn cross_check(subject: &Subject) -> Vec<Worst> {
    sample_near(subject, if peer(subject.spec).is_some() { 1 << 20 } else { 1 << 16 }, &[])
}

fn sample_near(subject: &Subject, count: u64, crossings: &[f64]) -> Vec<Worst> {
    let (spec, format) = (subject.spec, Format(subject.ty));
    let mut worsts = vec![Worst::default(); subject.variants.len()];
    Judge::new(subject).judge(&batch_of(subject, format.special_points(spec.arity())), &mut worsts);

    let draw = |seed: u64, pick: &dyn Fn(&mut Rng) -> Point| {
        let mut rng = Rng::with_seed(seed);
        let batch = batch_of(subject, (0..BATCH).map(|_| pick(&mut rng)).collect());
        // The first batch is not screened, so that a fault of the screen cannot hide everything.
        let peer = peer(spec).filter(|_| seed > 0);
        let estimates =
            peer.map(|peer| batch.points.iter().map(|at| (peer.f64)([at[0], at[1]])).collect());
        Batch { estimates, ..batch }
    };
    let batches = count.div_ceil(BATCH);
    let closing = batches - batches / 16;
    let centres = judge_all(subject, 0..closing, worsts, |seed, _, ()| {
        draw(seed, &|rng| format.point(spec, crossings, rng))
    });
    judge_all(subject, closing..batches, centres.clone(), |seed, _, ()| {
        draw(seed, &|rng| centres[rng.usize(..centres.len())].at.map(|x| format.near(x, rng)))
    })
}

/// Tries a function of one f32 at each of these bit patterns. Its own f64 kernel is the screen.
pub fn exhaust(
    subject: &Subject,
    bits: RangeInclusive<u32>,
    worsts: Vec<Worst>,
) -> Result<Vec<Worst>> {
    let (sieve, length) = (Sieve::new(subject)?, u64::from(sieve::LENGTH));
    let (first, end) = (u64::from(*bits.start()), u64::from(*bits.end()) + 1);
    Ok(judge_all(subject, 0..(end - first).div_ceil(length), worsts, |index, worsts, buffers| {
        let start = first + index * length;
        sieve.sift(start as u32, length.min(end - start) as usize, worsts, buffers)
    }))
}

/// Judges these batches on every core. Each starts from the worst errors that any has found.
/// `batch` is told those, and may keep its `Buffers` from one call to the next.
fn judge_all<Buffers: Default>(
    subject: &Subject,
    indices: Range<u64>,
    worsts: Vec<Worst>,
    batch: impl Fn(u64, &[Worst], &mut Buffers) -> Batch + Sync,
) -> Vec<Worst> {
    let shared = Mutex::new(worsts);
    let lock = || shared.lock().expect("no task panicked");
    indices.into_par_iter().for_each_init(
        || (Judge::new(subject), Buffers::default()),
        |(judge, buffers), index| {
            let mut found = lock().clone();
            judge.judge(&batch(index, &found, buffers), &mut found);
            lock().iter_mut().zip(found).for_each(|(worst, found)| worst.raise(found));
        },
    );
    lock().clone()
}

fn batch_of(subject: &Subject, points: Vec<Point>) -> Batch {
    fn columns<T>(points: &[Point], arity: usize, narrow: fn(f64) -> T) -> Vec<Vec<T>> {
        (0..arity).map(|place| points.iter().map(|point| narrow(point[place])).collect()).collect()
    }
    let results = match subject.ty {
        Type::F32 => results(subject, &columns(&points, subject.spec.arity(), |x| x as f32)),
        _ => results(subject, &columns(&points, subject.spec.arity(), |x| x)),
    };
    Batch { points, results, estimates: None }
}

fn results<T: Element + Into<f64>>(subject: &Subject, columns: &[Vec<T>]) -> Vec<Vec<f64>> {
    subject.variants.iter().map(|variant| run(&variant.kernel, columns)).collect()
}

fn run<T: Element + Into<f64>>(kernel: &Kernel, columns: &[Vec<T>]) -> Vec<f64> {
    let inputs: Vec<_> = columns.iter().map(|column| Input::new(column)).collect();
    let mut results = columns[0].clone();
    kernel.run(&inputs, &mut [Output::new(&mut results)]).expect("the types fit");
    results.into_iter().map(Into::into).collect()
}
