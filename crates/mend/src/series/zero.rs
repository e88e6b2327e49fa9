//! The zeros of a term. Its cancellation is complete there, and a series about one has none.

use estrin_eval::Ball;

use super::{Approach, Expansion};
use crate::constants::Constants;
use crate::term::Term;

const MOST_STEPS: usize = 14;

/// A zero is taken to be known to this many bits. Within so wide a ball the term is zero, even if its
/// zero is a triple one and was found to only a third of the working precision.
const KNOWN_BITS: i64 = 128;

/// A zero or a pole of `term` other than 0, by Schröder's method from `guess`. That is Newton's
/// on f/f', and so converges as fast to a multiple zero.
pub fn zero_near<'t>(
    term: Term<'t>,
    variable: Term<'t>,
    guess: f64,
    constants: &'t Constants,
) -> Option<Ball<'t>> {
    let series_at = |x: &Ball<'t>| {
        let approach = Approach { centre: Some(x.clone()), is_negative: false, degree: 1 };
        Expansion::new(variable, approach, constants, 4).series(term)
    };
    // Where the precision does not tell the term from zero, every point would pass for one.
    series_at(&constants.ball(guess * 1.0009765625))
        .filter(|it| it.valuation == 0 && it.at(0).is_some())?;
    let mut x = constants.ball(guess);
    for _ in 0..MOST_STEPS {
        let near = x.to_f64();
        if !(1e-20..1e6).contains(&(near / guess).abs()) {
            return None;
        }
        // A zero of few digits is found exactly, however multiple it is.
        let short = constants.ball(f64::from_bits((near.to_bits() + (1 << 31)) >> 32 << 32));
        let is_close = (short.to_f64() / near - 1.0).abs() < 1e-9;
        if is_close && series_at(&short).is_some_and(|it| it.valuation != 0) {
            return Some(short);
        }
        let series = series_at(&x)?;
        if series.valuation != 0 {
            return Some(x.widened(KNOWN_BITS));
        }
        let [f, slope, half_curvature] = [series.at(0)?, series.at(1)?, series.at(2)?];
        let step = &(f * slope) / &(&(slope * slope) - &(&(f * half_curvature) * &x.like(2.0)));
        x = (&x - &step).midpoint();
        if (step.to_f64() / near).abs() < 1e-45 {
            // It also comes to rest where the slope is zero and the term is not.
            return Some(x.widened(KNOWN_BITS))
                .filter(|x| series_at(x).is_some_and(|it| it.valuation != 0));
        }
    }
    None
}
