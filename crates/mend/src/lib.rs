//! The search for a more accurate formula. Internal to estrin, with no stable API.
//!
//! The method is that of Herbie (Panchekha, Sanchez-Stern, Wilcox and Tatlock, "Automatically Improving
//! Accuracy for Floating Point Expressions", PLDI 2015): rewrite near the ops that are to blame,
//! simplify, take series, measure every form on samples, and join the best by intervals.
//! docs/internals/suggestions.md follows a formula through it.
//!
//! Nothing here is trusted. Each form is measured against the true value of the original, and the
//! [`Host`] compiles what is proposed from its text and measures that afresh.

mod algebra;
mod constants;
mod function;
mod identities;
mod join;
mod landmarks;
mod print;
mod sample;
mod search;
mod series;
mod table;
mod term;
#[cfg(test)]
mod tests;

use estrin_formula::DType;
use estrin_ir::Function;

use self::constants::Constants;
use self::search::Search;
use self::term::Terms;

/// A function with more ops is not searched.
pub const MOST_OPS: usize = 256;

/// In subterms that are measured, for all results together.
const WORK: usize = 250_000;
const MOST_TRIALS: usize = 5;

/// A value for each argument.
pub type Input = Vec<f64>;

pub struct Problem<'a> {
    pub function: &'a Function,
    /// Of each argument, as a formula can write it.
    pub names: &'a [String],
    pub dtypes: &'a [DType],
    /// Of every result. It is a float, and the formula computes in it.
    pub dtype: DType,
    /// The error in ULPs to stay within.
    pub aim: f64,
    /// Some at which the function is known to be bad.
    pub bad_inputs: &'a [Input],
}

/// What the search needs of the compiler, which lies above this crate.
pub trait Host {
    /// A random input within the ranges.
    fn draw(&self) -> Input;

    /// The nearest value to `number` that the argument at `place` takes.
    fn nearest(&self, place: usize, number: f64) -> f64;

    /// Whether a fastmath flag promises that no argument and no result is `number`.
    fn is_ruled_out(&self, number: f64) -> bool;

    /// Runs a formula of f64s. `None` if the options refuse it.
    fn map(&self, formula: &str, operands: &[&[f64]]) -> Option<Vec<f64>>;

    /// Measures a proposal, which has no head, on new inputs and near the `delicate` ones. Gives some at
    /// which it is past the aim, or nearly.
    fn try_out(&self, formula: &str, delicate: &[Input]) -> Vec<Input>;

    /// Whether the search must end now, though it has work left.
    fn is_late(&self) -> bool;
}

/// Has the host [try out](Host::try_out) a few formulas, each mended where the last one failed. `None`
/// if the function is not one that can be searched.
pub fn mend(problem: &Problem, host: &dyn Host) -> Option<()> {
    let (terms, constants) = (Terms::default(), Constants::new());
    let is_small = problem.function.ir.op_count() <= 4 * MOST_OPS;
    let originals = is_small.then(|| function::import(&terms, problem.function))??;
    if originals.iter().map(|it| it.subterms().len()).sum::<usize>() > MOST_OPS {
        return None;
    }
    let search =
        |&original| Search::new(original, problem, &constants, host, WORK / originals.len());
    let mut searches: Vec<Option<Search>> = originals.iter().map(search).collect();

    let mut tried = vec![originals.to_vec()];
    while tried.len() <= MOST_TRIALS {
        let (mut results, mut delicate, mut is_good) = (originals.to_vec(), Vec::new(), true);
        for (result, search) in results.iter_mut().zip(&mut searches) {
            let Some(proposal) = search.as_mut().and_then(Search::propose) else { continue };
            *result = proposal.term;
            delicate.extend(proposal.delicate);
            is_good &= proposal.is_good;
        }
        if tried.contains(&results) {
            break;
        }
        let formula = print::print(&results, problem.names, problem.dtypes, problem.dtype);
        let failures = host.try_out(&formula, &delicate);
        tried.push(results);
        if failures.is_empty() || !is_good || host.is_late() {
            break;
        }
        searches.iter_mut().flatten().for_each(|search| search.learn(failures.clone()));
    }
    Some(())
}
