//! The regularized incomplete beta function I(a, b, x), the lower tail of a beta distribution.
//!
//! With y = 1 - x, the upper tail is I(b, a, y). The sides are swapped so that x max(b, 1) <= y max(a, 1).
//! Then, for a below 1,
//!
//! ```text
//! I = (x^a Γ(a + b) / (Γ(a + 1) Γ(b))) (1 + a Σ (1 - b) (2 - b) ... (k - b) x^k / (k! (a + k))).
//! ```
//!
//! For a larger a, I is x^a y^b / B(a, b) times the continued fraction of DiDonato and Morris, "Significant
//! digit computation of the incomplete beta function ratios" (1992). The uniform expansion takes over
//! where that would be long.

use super::deviance::{LARGE_SHAPE, deviance, peak};
use super::logarithm::{fine_log, fine_log_of, log_factorial, renormalized, widened};
use super::ratio::log_rising;
use super::sums::{SmallShape, continued_fraction, scaled_tail};
use super::uniform::{central_factor, is_central};
use super::{ABOVE_ZERO, INCOMPLETE_BOUND, slopes};
use crate::steps::*;

/// The result is a NaN if both shapes exceed this. The excess would then need a third word.
const GREATEST_SHAPE: f64 = two_to(50);

pub(super) static BETAINC: Spec = Spec {
    names: &["betainc"],
    derivative: Partials(&[None, None, Some(|x, _| slopes::beta_density(x[0], x[1], x[2]))]),
    domain: &[ABOVE_ZERO..=GREATEST_SHAPE, 0.0..=INF, 0.0..=1.0],
    image: 0.0..=1.0,
    bound: INCOMPLETE_BOUND,
    everyday: &[0.5..=20.0, 0.5..=20.0, 0.0..=1.0],
    test_intervals: &[0.0..=1.0],
    hard_cases: HardCases::Quantiles,
    // From mpmath, at 1,500 bits, or by symmetry. The special values are SciPy's.
    known_values: &[
        (&[2.5, 3.5, 0.25], 0.20928433186343012),
        (&[0.25, 0.5, 0.875], 0.8606467158808988),
        (&[3.0, 1e-200, 0.875], 8.216290416798359e-201),
        (&[1000.0, 2000.0, 0.34375], 0.8865538341592611),
        (&[2000.0, 1.5, 0.875], 1.8551121851084175e-115),
        (&[5.0, 1e12, 4e-12], 0.37116306482325234),
        (&[GREATEST_SHAPE, GREATEST_SHAPE, 0.5], 0.5),
        (&[0.0, 1.0, 0.5], 1.0),
        (&[0.0, 1.0, 0.0], 0.0),
        (&[INF, 1.0, 0.5], 0.0),
        (&[0.0, 0.0, 0.5], f64::NAN),
        (&[1.0, 1.0, 2.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [12.88, 12.88], fast: [12.88, 12.88] },
    measured_f64: PerTier { precise: [10.85, 12.78], fast: [10.85, 12.78] },
    ..Spec::new(Opcode::BetaInc, Ternary(betainc))
};

fn betainc<'s>(a: Expr<'s>, b: Expr<'s>, x: Expr<'s>, _: Mode) -> Expr<'s> {
    let has_shapes = a.ge(0.0) & b.ge(0.0) & (a.gt(0.0) | b.gt(0.0));
    let is_valid =
        has_shapes & (a.le(GREATEST_SHAPE) | b.le(GREATEST_SHAPE)) & x.ge(0.0) & x.le(1.0);
    let is_inside = a.gt(0.0) & a.lt(INF) & b.gt(0.0) & b.lt(INF) & x.gt(0.0) & x.lt(1.0);
    let limit = || {
        let is_one = x.eq(1.0) | x.gt(0.0) & (a.eq(0.0) | b.eq(INF));
        is_valid.select(is_one.select(x.like(1.0), 0.0), f64::NAN)
    };
    let inside = || {
        let y = x.like(1.0).fast_two_difference(x);
        let left = Side { shape: a, share: x, log_share: fine_log(x) };
        let right = Side { shape: b, share: y.hi, log_share: fine_log_of(y) };
        lower_tail(left, right, excess(a, b, x, y))
    };
    (is_valid & is_inside).branch(inside, limit)
}

/// b x - a y. The products can cancel, so the leading words of each part are added exactly.
fn excess<'s>(a: Expr<'s>, b: Expr<'s>, x: Expr<'s>, y: DoubleWord<'s>) -> DoubleWord<'s> {
    let [first, second, third] = [(b, x), (-a, y.hi), (-a, y.lo)].map(|(p, q)| p.two_product(q));
    let add = |sum: DoubleWord<'s>, term| sum.hi.two_sum(term).plus_small(sum.lo);
    let sum = [first.lo, second.lo, third.hi].into_iter().fold(first.hi.two_sum(second.hi), add);
    renormalized(sum.plus_small(third.lo))
}

/// a with x, or b with y.
#[derive(Clone, Copy)]
pub(super) struct Side<'s> {
    pub shape: Expr<'s>,
    pub share: Expr<'s>,
    pub log_share: DoubleWord<'s>,
}

impl<'s> Side<'s> {
    fn unless(self, condition: Expr<'s>, other: Self) -> Self {
        Side {
            shape: self.shape.unless(condition, other.shape),
            share: self.share.unless(condition, other.share),
            log_share: self.log_share.unless(condition, other.log_share),
        }
    }
}

/// I(a, b, x), for positive and finite shapes and shares. `excess` is b x - a y, normalized.
pub(super) fn lower_tail<'s>(left: Side<'s>, right: Side<'s>, excess: DoubleWord<'s>) -> Expr<'s> {
    let both_reach = |least: f64| left.shape.ge(least) & right.shape.ge(least);
    let rough = left.share * right.shape.at_least(1.0) - right.share * left.shape.at_least(1.0);
    let is_swapped = rough.unless(both_reach(1.0), excess.hi).gt(0.0);
    let is_large = both_reach(LARGE_SHAPE);
    let (left, right) = (left.unless(is_swapped, right), right.unless(is_swapped, left));
    let sum = left.shape.two_sum(right.shape);
    let (log_b, log_sum) = (fine_log(right.shape), fine_log_of(sum));
    let excess = excess.unless(is_swapped, -excess);
    let tail = Tail { left, right, excess, sum: sum.hi, log_b, log_sum };

    let of_small = || {
        let small = tail.of_small_shape();
        scaled_tail(small.log, small.rest + 1.0).unless(is_swapped, small.complement())
    };
    let of_others = || {
        let tail = tail.of_shape_from_one(is_large);
        tail.unless(is_swapped, 1.0 - tail)
    };
    left.shape.lt(1.0).branch(of_small, of_others).at_most(1.0)
}

/// A lower tail whose sides are in order.
#[derive(Clone, Copy)]
struct Tail<'s> {
    left: Side<'s>,
    right: Side<'s>,
    excess: DoubleWord<'s>,
    /// a + b.
    sum: Expr<'s>,
    log_b: DoubleWord<'s>,
    log_sum: DoubleWord<'s>,
}

impl<'s> Tail<'s> {
    /// Each term of its logarithm has an error that shrinks with a, as the complement does.
    fn of_small_shape(self) -> SmallShape<'s> {
        let (a, b, x) = (self.left.shape, self.right.shape, self.left.share);
        // For b below 1, Γ(a + b) / Γ(b) is Γ(a + b + 1) / Γ(b + 1) over 1 + a / b.
        let is_raised = b.lt(1.0);
        let near_one = fine_log_of(a.like(1.0).fast_two_sum(a / b));
        let log_divisor = self.log_sum.plus(-self.log_b).unless(a.lt(b), near_one);
        let log_divisor = widened(a.like(0.0)).unless(is_raised, log_divisor);
        let rising = log_rising(b.unless(is_raised, b + 1.0), a);
        let log = self.left.log_share.times_float(a).plus(rising).plus(-log_factorial(a));
        SmallShape::new(a, renormalized(log.plus(-log_divisor)), |k| (k - b) * x)
    }

    /// x^a y^b / B(a, b) is the factor of the shape a and the mean (a + b) x, times that of b and
    /// (a + b) y, over that of a + b at its peak.
    fn of_shape_from_one(self, is_large: Expr<'s>) -> Expr<'s> {
        let Tail { left, right, excess, sum, log_b, log_sum } = self;
        let (a, b, log_a) = (left.shape, right.shape, fine_log(left.shape));
        let of_side = |side: Side<'s>, log_shape: DoubleWord<'s>, excess| {
            deviance(side.shape, excess, log_sum.plus(side.log_share).plus(-log_shape))
        };
        let deviance =
            renormalized(of_side(left, log_a, excess).plus(of_side(right, log_b, -excess)));
        let size = a * (b / sum);
        let central = || {
            let factor = central_factor(deviance.hi, size, Some((b - a) / sum), a.like(-1.0));
            [-deviance.hi, -deviance.lo, factor]
        };
        let outer = || {
            let peaks = peak(a, log_a).plus(peak(b, log_b)).plus(-peak(sum, log_sum));
            let log = renormalized(peaks.plus(-deviance));
            [log.hi, log.lo, self.fraction()]
        };
        let is_central = is_large & is_central(deviance.hi, size);
        let [hi, lo, factor] = a.scope().branch(is_central, central, outer);
        scaled_tail(DoubleWord { hi, lo }, factor)
    }

    /// With the excess λ, which is not positive, and h = k (b - k) x / (a + 2k - 1),
    ///
    /// ```text
    /// α(k) = h (a + k - 1) (a + b + k - 1) x / (a + 2k - 1)
    /// β(k) = k + h + (1 - λ + k (1 + y)) (a + k) / (a + 2k + 1).
    /// ```
    fn fraction(self) -> Expr<'s> {
        let (a, b, x) = (self.left.shape, self.right.shape, self.left.share);
        let (start, slope) = (1.0 - self.excess.hi, self.right.share + 1.0);
        continued_fraction(start * (a / (a + 1.0)), |k| {
            // No factor grows with a, which may be near overflow.
            let (before, divisor) = (k - 1.0, a + k.mul_add(2.0, -1.0));
            let numerator = (b - k) * x * k;
            let alpha = numerator * ((a + before) / divisor) * ((self.sum + before) * x / divisor);
            let weight = (a + k) / (a + k.mul_add(2.0, 1.0));
            [alpha, k.mul_add(slope, start).mul_add(weight, k + numerator / divisor)]
        })
    }
}
