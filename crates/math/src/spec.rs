//! A real math function as one value: its op, its names, what it promises and its recipe.

use std::ops::RangeInclusive;

use estrin_ir::{Bounds, Expr, Opcode, Tier, Type};

use crate::correct::Method;
use crate::real::Mode;

/// An end that is zero admits zeros of both signs.
pub type Interval = RangeInclusive<f64>;

pub(crate) const INF: f64 = f64::INFINITY;

/// The domain of a function that is a NaN at both infinities.
pub(crate) const FINITE: Interval = f64::MIN..=f64::MAX;

/// All that estrin knows of a real function, but for its reference, which `estrin-eval` keeps apart
/// so that the two can check each other. Formulas, the optimizer, the tests, the sweep, the
/// benchmarks and the manual's tables read it.
pub struct Spec {
    pub opcode: Opcode,
    /// NumPy's or SciPy's name, and then C's if that differs.
    pub names: &'static [&'static str],
    /// Without one, to differentiate the function is an error that names it.
    pub derivative: Derivative,
    /// Arguments within these intervals never give a NaN. One that has no interval may be any number.
    pub domain: &'static [Interval],
    /// Every computed result that is not a NaN lies here. The optimizer deletes tests on the
    /// strength of this, so the recipe must keep to it exactly.
    pub image: Interval,
    /// Bounds on the result, from bounds on the first argument. They may exceed the image.
    pub(crate) transfer: fn(Bounds) -> Bounds,
    /// The greatest error in ULPs, over every input.
    pub bound: PerTier<f64>,
    /// For a function whose terms can cancel: a ULP is taken at this magnitude, which follows from
    /// the arguments, if the result is smaller.
    pub error_scale: Option<fn(&[f64]) -> f64>,
    /// Where each argument usually lies. Benchmarks draw from these, and so do tests.
    pub everyday: &'static [Interval],
    /// Further intervals that tests draw any argument from, such as those where the method changes.
    pub test_intervals: &'static [Interval],
    pub hard_cases: HardCases,
    /// Arguments and correctly rounded f64 results from an outside source. They check the reference
    /// of a function that CORE-MATH lacks.
    pub known_values: &'static [(&'static [f64], f64)],
    /// How many samples the sweep takes, if fewer than usual. A function of one f32 gets every input.
    pub sweep_samples: Option<u64>,
    /// The worst errors in ULPs that the sweep found, with FMA and without. The sweep writes them.
    pub(crate) measured_f32: PerTier<[f64; 2]>,
    pub(crate) measured_f64: PerTier<[f64; 2]>,
    pub(crate) recipe: Recipe,
}

/// One value for each of [`Tier::BOUNDED`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerTier<T> {
    pub precise: T,
    pub fast: T,
}

impl<T: Copy> PerTier<T> {
    pub fn new(of: impl Fn(Tier) -> T) -> Self {
        PerTier { precise: of(Tier::Precise), fast: of(Tier::Fast) }
    }

    pub fn at(self, tier: Tier) -> T {
        match tier {
            Tier::Precise => self.precise,
            Tier::Fast => self.fast,
            Tier::Correct => panic!("a correctly rounded function has no figures of its own"),
        }
    }
}

/// Arguments that are hard for a function, and that random draws would seldom meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HardCases {
    None,
    /// Those nearest to multiples of π/2.
    Angles,
    /// Pairs whose power lies anywhere from underflow to overflow.
    Powers,
    /// Pairs whose exponentials add up to nearly 1.
    Complements,
    /// The shapes of a gamma or beta distribution, of any size, and a point in its bulk or its tails.
    Quantiles,
}

/// A function's derivative, in f32 or f64 and in ops that are not yet expanded. `steps/slopes.rs` says
/// what it must keep to.
#[derive(Clone, Copy)]
pub enum Derivative {
    None,
    /// From the one argument and the result.
    Slope(for<'s> fn(Expr<'s>, Expr<'s>) -> Expr<'s>),
    /// In each argument, unless it has none there.
    Partials(&'static [Option<Partial>]),
}

/// From the arguments and the result.
type Partial = for<'s> fn(&[Expr<'s>], Expr<'s>) -> Expr<'s>;

impl Derivative {
    /// In the argument at `place`, if it has one there.
    pub fn at<'s>(self, place: usize, x: &[Expr<'s>], result: Expr<'s>) -> Option<Expr<'s>> {
        match self {
            Derivative::None => None,
            Derivative::Slope(slope) => Some(slope(x[0], result)),
            Derivative::Partials(partials) => Some((*partials.get(place)?)?(x, result)),
        }
    }
}

/// A function of f32s or of f64s, in exact ops.
#[derive(Clone, Copy)]
pub(crate) enum Recipe {
    Unary(for<'s> fn(Expr<'s>, Mode) -> Expr<'s>),
    Binary(for<'s> fn(Expr<'s>, Expr<'s>, Mode) -> Expr<'s>),
    Ternary(for<'s> fn(Expr<'s>, Expr<'s>, Expr<'s>, Mode) -> Expr<'s>),
    /// One argument and two results.
    Pair(for<'s> fn(Expr<'s>, Mode) -> [Expr<'s>; 2]),
}

impl Spec {
    /// The defaults: defined everywhere, with any result, and with the bounds of an elementary function.
    pub(crate) const fn new(opcode: Opcode, recipe: Recipe) -> Spec {
        const NOT_MEASURED: PerTier<[f64; 2]> = PerTier { precise: [INF; 2], fast: [INF; 2] };
        Spec {
            opcode,
            names: &[],
            derivative: Derivative::None,
            domain: &[],
            image: -INF..=INF,
            transfer: |_| Bounds::ANY,
            bound: PerTier { precise: 1.0, fast: 3.5 },
            error_scale: None,
            everyday: &[],
            test_intervals: &[],
            hard_cases: HardCases::None,
            known_values: &[],
            sweep_samples: None,
            measured_f32: NOT_MEASURED,
            measured_f64: NOT_MEASURED,
            recipe,
        }
    }

    /// The shortest of its names, by which tests and tables call it.
    pub const fn name(&self) -> &'static str {
        self.names[self.names.len() - 1]
    }

    pub const fn arity(&self) -> usize {
        self.opcode.info().relation.arity().expect("a function has a fixed number of arguments")
    }

    /// Where the computed result lies, unless it is a NaN, if the first argument keeps to `first`.
    pub fn result_bounds(&self, first: Bounds) -> Bounds {
        let Bounds { low, high } = (self.transfer)(first);
        Bounds { low: low.max(*self.image.start()), high: high.min(*self.image.end()) }
    }

    /// Whether it can be had in this type and tier.
    pub fn has(&self, ty: Type, tier: Tier) -> bool {
        tier != Tier::Correct || ty != Type::F64 && Method::of(self.opcode).is_some()
    }

    /// The greatest error in ULPs of `ty`.
    pub fn bound_in(&self, ty: Type, tier: Tier) -> f64 {
        if tier == Tier::Correct {
            return 0.5;
        }
        // A narrow result is rounded from f32, whose ULP is at most 2^-13 of its own.
        let narrow = (0.5 + self.bound.fast / 8192.0).max(0.501);
        if ty.bits() < 32 { narrow } else { self.bound.at(tier) }
    }

    /// The worst errors that the sweep found in `ty`, which is f32 or f64: with FMA, and without.
    /// They are infinite until it has run.
    pub fn measured(&self, ty: Type) -> PerTier<[f64; 2]> {
        if ty == Type::F32 { self.measured_f32 } else { self.measured_f64 }
    }
}

/// The transfer function of a function whose result has the sign of its argument.
pub(crate) fn keeps_sign(x: Bounds) -> Bounds {
    Bounds { low: if x.low < 0.0 { -INF } else { 0.0 }, high: if x.high > 0.0 { INF } else { 0.0 } }
}

/// An end of an image that is no float, moved outward by 8 ULP of f32 or more, so that it takes in
/// the recipe's error.
pub(crate) const fn with_slack(end: f64) -> f64 {
    end * (1.0 + 1.0 / (1 << 20) as f64)
}
