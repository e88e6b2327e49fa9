//! Samples that CORE-MATH screens and the oracle judges.

use std::sync::Mutex;

use estrin::check::is_forbidden;
use estrin::{Element, Input, Kernel, Output};
use estrin_eval::{Oracle, Verdict};
use estrin_ir::Scalar;
use fastrand::Rng;
use rayon::prelude::*;

use crate::functions::Family;
use crate::inputs::{Format, Pair, crossings};
use crate::variants::Subject;
use crate::worst::Worst;

const BATCH: u64 = 4000;

/// The worst of the special values and of `count` samples, for each variant.
pub fn sample(subject: &Subject, count: u64) -> Vec<Worst> {
    let format = Format::of(subject.dtype);
    let none =
        vec![Worst { ulps: 0.0, at: [0.0; 2], arity: subject.row.arity() }; subject.variants.len()];
    let worsts = Mutex::new(Judge::new(subject).batch(&format.special_pairs(), none, false));
    let current = || worsts.lock().unwrap().clone();
    let run = |batches: std::ops::Range<u64>, pick: &(dyn Fn(&mut Rng) -> Pair + Sync)| {
        batches.into_par_iter().for_each_init(
            || Judge::new(subject),
            |judge, batch| {
                let mut rng = Rng::with_seed(batch);
                let pairs: Vec<Pair> = (0..BATCH).map(|_| pick(&mut rng)).collect();
                let found = judge.batch(&pairs, current(), batch > 0);
                worsts
                    .lock()
                    .unwrap()
                    .iter_mut()
                    .zip(found)
                    .for_each(|(worst, it)| worst.raise(it));
            },
        );
    };
    let batches = count.div_ceil(BATCH);
    let closing = batches - batches / 16;
    let crossings = crossings(subject.row);
    run(0..closing, &|rng| format.pair(subject.row, &crossings, rng));
    let centres = current();
    run(closing..batches, &|rng| {
        centres[rng.usize(..centres.len())].at.map(|x| format.near(x, rng))
    });
    current()
}

struct Judge<'s> {
    subject: &'s Subject,
    format: Format,
    oracle: Oracle,
}

impl<'s> Judge<'s> {
    fn new(subject: &'s Subject) -> Self {
        let oracle = Oracle::new(&subject.function).expect("the function is one op");
        Judge { subject, format: Format::of(subject.dtype), oracle }
    }

    fn batch(&mut self, pairs: &[Pair], mut worsts: Vec<Worst>, screens: bool) -> Vec<Worst> {
        let Subject { row, variants, dtype, .. } = self.subject;
        let results: Vec<_> =
            variants.iter().map(|variant| self.run(&variant.kernel, pairs)).collect();
        let screens = screens && (row.peer_is_rounded || self.format.is_single);
        let scalar = |x: f64| Scalar::from_f64(dtype.ir(), x).expect("the type is a float");
        let (mut suspects, mut candidates) = (Vec::new(), Vec::new());
        for (index, &at) in pairs.iter().enumerate() {
            let peer = screens.then(|| (row.peer)(at[0], at[1]));
            let is_suspect = |&variant: &usize| {
                peer.is_none_or(|peer| {
                    self.most_error(at, results[variant][index], peer) > worsts[variant].ulps
                })
            };
            suspects.clear();
            suspects.extend((0..variants.len()).filter(is_suspect));
            if suspects.is_empty() {
                continue;
            }
            candidates.clear();
            candidates.extend(suspects.iter().map(|&variant| scalar(results[variant][index])));
            let verdicts = self.oracle.judge_each(&at.map(scalar)[..row.arity()], &candidates);
            let verdicts = verdicts.unwrap_or_else(|| panic!("{}{at:?} is undecided", row.name));
            for ((&variant, &got), verdict) in suspects.iter().zip(&candidates).zip(verdicts) {
                worsts[variant].raise(Worst {
                    ulps: self.error(at, got, verdict),
                    at,
                    arity: row.arity(),
                });
            }
        }
        worsts
    }

    fn run(&self, kernel: &Kernel, pairs: &[Pair]) -> Vec<f64> {
        fn run<T: Element + Into<f64>>(
            kernel: &Kernel,
            pairs: &[Pair],
            narrow: fn(f64) -> T,
        ) -> Vec<f64> {
            let column =
                |place: usize| pairs.iter().map(|pair| narrow(pair[place])).collect::<Vec<_>>();
            let columns: Vec<_> = (0..kernel.inputs().len()).map(column).collect();
            let inputs: Vec<_> = columns.iter().map(|column| Input::new(column)).collect();
            let mut results = columns[0].clone();
            kernel.run(&inputs, &mut [Output::new(&mut results)]).expect("the types fit");
            results.into_iter().map(Into::into).collect()
        }
        if self.format.is_single {
            run(kernel, pairs, |x| x as f32)
        } else {
            run(kernel, pairs, |x| x)
        }
    }

    /// A bound on the error of `got`, or 0 if it is correctly rounded.
    fn most_error(&self, at: Pair, got: f64, peer: f64) -> f64 {
        let [low, high] = self.subject.row.limits;
        if got.to_bits() == self.format.round(peer).to_bits() || got.is_nan() && peer.is_nan() {
            return 0.0;
        }
        let ulps = (got - peer).abs() / self.format.ulp(self.scale(at, peer).next_down().max(0.0));
        let is_plausible =
            got.signum() == peer.signum() && (low..=high).contains(&got) && !ulps.is_nan();
        let peer_error = if self.format.is_single { 1e-4 } else { 0.5 };
        if is_plausible { ulps + peer_error } else { f64::INFINITY }
    }

    /// The size at which a ULP is taken.
    fn scale(&self, [x, y]: Pair, truth: f64) -> f64 {
        let cancels = self.subject.row.family == Family::LogAddExp;
        if cancels { truth.abs().max(x.max(y).abs()) } else { truth.abs() }
    }

    fn error(&self, at: Pair, got: Scalar, Verdict { ulps, truth, .. }: Verdict) -> f64 {
        let row = self.subject.row;
        if row.family == Family::LogAddExp {
            return ulps * (self.format.ulp(truth) / self.format.ulp(self.scale(at, truth)));
        }
        // Annex F is exact at zeros and infinities, and where a logarithm or the like is zero.
        let is_special = |x: &f64| x.is_infinite() || *x == 0.0 && row.name != "erfc";
        let is_exact = truth.fract() == 0.0 && at[..row.arity()].iter().any(is_special)
            || at[0] == 1.0 && (truth == 0.0 || row.family == Family::Power);
        let is_wrong =
            is_exact && got.to_f64() != Some(truth) || is_forbidden(got, truth, row.limits);
        if is_wrong { f64::INFINITY } else { ulps }
    }
}
