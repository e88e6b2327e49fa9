//! The `correct` tier: results in f32, f16 and bf16 that are the true value, rounded to nearest.
//!
//! This is Ziv's strategy, with two stages. The *estimate* is an f64 within a relative 2^-40 of the true
//! value. Unless a midpoint between two floats lies that near to it, the two round alike. One
//! argument in 30,000 is left undecided, and cold code computes its *refinement* in double words.
//!
//! ```text
//! y = TruncF estimate
//! y = Rare (estimate is near a midpoint) y { Yield (TruncF (refinement, rounded to odd)) }
//! ```
//!
//! Each function is written once, as arithmetic on [`Real`], which runs at either stage. In f64 no step
//! on an f32 overflows or underflows, so the formulas are the textbook's, with no scaling.
//!
//! The refinement of a function of one argument is within 2^-62, and the sweep proves that it decides
//! every case. Those of two arguments are within 2^-90, and treat apart the true values that are ties.
//!
//! A narrow type has a stage before these, which is the `fast` recipe in f32. So may an exponential, in
//! `paired`.

mod algebraic;
mod circular;
mod exponential;
mod gaussian;
mod logarithmic;
mod paired;
mod power;
mod real;
mod refusal;
mod rounding;
#[cfg(test)]
mod tests;

mod constants {
    include!("generated/correct.rs");
}

use estrin_ir::Type;

use crate::exponential::Base;
use crate::steps::*;
use real::{Real, Stage, Stages};
pub use refusal::refuse_unless_correct;
use rounding::{Underflow, is_near_midpoint, on_grid_of, rounded_to_odd};

/// The greatest relative error of an estimate. A smaller one would cost more in terms than it saved
/// in refinements.
const ESTIMATE_ERROR: f64 = two_to(-40);

/// How a function is correctly rounded.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    /// From f32 arguments.
    evaluate: for<'s> fn(&[Expr<'s>], Stage) -> Real<'s>,
    /// The function is odd in its first argument, and `evaluate` takes only the magnitude of that.
    is_odd: bool,
    underflow: Underflow,
    /// The function is a power of this, and has the stage of [`paired`].
    base: Option<Base>,
}

impl Method {
    pub fn of(opcode: Opcode) -> Option<Method> {
        use Opcode::*;
        let plain =
            |evaluate| Method { evaluate, is_odd: false, underflow: Underflow::Never, base: None };
        let power_of = |base, evaluate| plain(evaluate).with(exponential::underflow_of_power(base));
        let paired = |base, evaluate| Method { base: Some(base), ..power_of(base, evaluate) };
        let odd = |evaluate| Method { is_odd: true, ..plain(evaluate) };
        Some(match opcode {
            Exp => paired(Base::E, exponential::exp),
            Exp2 => paired(Base::Two, exponential::exp2),
            Exp10 => power_of(Base::Ten, exponential::exp10),
            Expm1 => plain(exponential::expm1),
            Sinh => odd(exponential::sinh),
            Cosh => plain(exponential::cosh),
            Tanh => odd(exponential::tanh),
            Log => plain(logarithmic::log),
            Log2 => plain(logarithmic::log2),
            Log10 => plain(logarithmic::log10),
            Log1p => plain(logarithmic::log1p),
            Asinh => odd(logarithmic::asinh),
            Acosh => plain(logarithmic::acosh),
            Atanh => odd(logarithmic::atanh),
            PowF => plain(power::pow).with(Underflow::Anywhere),
            Rsqrt => plain(algebraic::rsqrt),
            Cbrt => odd(algebraic::cbrt),
            Hypot => plain(algebraic::hypot).with(Underflow::Anywhere),
            Sin => plain(circular::sin),
            Cos => plain(circular::cos),
            Tan => plain(circular::tan),
            Asin => odd(circular::asin),
            Acos => plain(circular::acos),
            Atan => odd(circular::atan),
            Atan2 => odd(circular::atan2).with(Underflow::Anywhere),
            Erf => odd(gaussian::erf).with(gaussian::ERF_UNDERFLOW),
            Erfc => plain(gaussian::erfc).with(gaussian::ERFC_UNDERFLOW),
            _ => return None,
        })
    }

    fn with(self, underflow: Underflow) -> Method {
        Method { underflow, ..self }
    }

    /// The result in f32.
    pub fn single<'s>(self, x: &[Expr<'s>]) -> Expr<'s> {
        let rounded = || self.rounded(x, Type::F32);
        let Some(base) = self.base.filter(|_| x[0].has_tables()) else { return rounded() };
        let [y, gap] = paired::power(x[0], base);
        // Two rare cases in a row are two cheap guards, and they share their cold code.
        let gap = gap.rarely(self.underflow.is_near(x[0], y), || gap.like(1.0));
        y.rarely(gap.gt(0.0), rounded)
    }

    /// The result in `ty`, which is f32 or narrower. It and the arguments are held as f32s.
    fn rounded<'s>(self, x: &[Expr<'s>], ty: Type) -> Expr<'s> {
        let mut arguments = x.to_vec();
        if self.is_odd {
            arguments[0] = x[0].abs();
        }
        let narrowed = |y: Expr<'s>| match y.cast(Opcode::TruncF, ty) {
            y if ty == Type::F32 => y,
            y => y.cast(Opcode::ExtF, Type::F32),
        };
        let estimate = (self.evaluate)(&arguments, Stage::Estimate).hi;
        let on_grid = || on_grid_of(ty, estimate);
        let tested = match ty {
            Type::F32 => estimate.rarely(self.underflow.is_near(arguments[0], estimate), on_grid),
            _ => on_grid(),
        };
        // A relative error is up to 2^53 times as many ULPs.
        let is_undecided = is_near_midpoint(tested, ty, ESTIMATE_ERROR * two_to(53));
        let y = narrowed(estimate).rarely(is_undecided, || {
            narrowed(rounded_to_odd((self.evaluate)(&arguments, Stage::Refinement).words()))
        });
        if self.is_odd { y.flip_sign(x[0].sign_bit()) } else { y }
    }

    /// An f32 that rounds to the result in the narrow type `ty`, from one that is within `ulps` of it.
    pub fn narrow<'s>(self, rough: Expr<'s>, ulps: f64, x: &[Expr<'s>], ty: Type) -> Expr<'s> {
        let is_undecided = is_near_midpoint(on_grid_of(ty, rough), ty, ulps);
        rough.rarely(is_undecided, || self.rounded(x, ty))
    }
}
