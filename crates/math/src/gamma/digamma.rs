//! ψ, the derivative of log Γ.

use super::constants::*;
use super::{BOUND, nearest};
use crate::logarithmic::{log, log_of_sum};
use crate::steps::*;

/// Up to here ψ(x) rounds as -1 / x does.
const TINY: f64 = two_to(-60);

pub(super) static DIGAMMA: Spec = Spec {
    names: &["psi", "digamma"],
    derivative: Slope(|x, _| x.unary(Opcode::Trigamma)),
    domain: &[0.0..=INF],
    bound: BOUND,
    error_scale: Some(|x| if x[0] < 0.0 { (-x[0]).ln().max(1.0) } else { 0.0 }),
    everyday: &[0.1..=100.0],
    test_intervals: &[0.0..=5.0, 1.4..=1.5, -25.0..=10.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1.0], -0.5772156649015329),
        (&[1.4616321449683622], -9.241265521729427e-17),
        (&[1e-9], -1000000000.5772156),
        (&[-2.5], 1.103156640645243),
        (&[-1000.25], 10.050097693066705),
        (&[1e100], 230.25850929940458),
        (&[0.0], -INF),
        (&[-0.0], INF),
        (&[INF], INF),
        (&[-3.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.52, 2.87], fast: [2.52, 2.87] },
    measured_f64: PerTier { precise: [2.26, 2.59], fast: [2.26, 2.59] },
    ..Spec::new(Opcode::Digamma, Unary(digamma))
};

/// The rare cases are a tiny x, a huge one, where ψ(x) rounds as log x does, and a negative one:
///
/// ```text
/// ψ(x) = ψ(1 - x) - π cot(π x).
/// ```
///
/// Those terms can cancel, so there a ULP is taken at 1 and at log |x|, or more.
fn digamma(x: Expr, _: Mode) -> Expr {
    let huge = two_to(x.by_type(24, 50));
    of_moderate(x).rarely(x.is_outside(TINY, huge), || {
        let mirror = x.like(1.0).two_sum(-x);
        let a = x.unless(x.lt(0.0), mirror.hi);
        let right = of_moderate(a).unless(a.gt(huge), log(a, Mode::PRECISE));
        // ψ'(a) is near 1 / (a - 1/2).
        let left = DoubleWord { hi: right, lo: mirror.lo / (a - 0.5) }.plus(-cotangent(x));
        right.unless(x.lt(0.0), left.rounded()).unless(x.abs().lt(TINY), -1.0 / x)
    })
}

/// With c the float nearest to the zero of ψ, and h = (x - c) / 2,
///
/// ```text
/// ψ(x) = ψ(c) + log(1 + h) + (h / x) (11/8 + R(x)).
/// ```
///
/// The second and third terms have the zero as an exact factor and share their sign, so nothing cancels.
/// They also have the growth and the pole of ψ, so one rational R, below 1/80, serves every x.
fn of_moderate(x: Expr) -> Expr {
    let [root, at_root] = x.by_type(ROOT_F32, ROOT_F64);
    let h = x.mul_add(0.5, -root / 2.0);
    let (quotient, rest) = (h / x, x.rational(x.by_type(DIGAMMA_F32, DIGAMMA_F64)));
    quotient.mul_add(1.375, log_of_sum(x.like(1.0), h) + quotient.mul_add(rest, at_root))
}

/// π cot(π x) = 1 / r - 4 r + r C(r^2), for r = x - round(x). The last term is below 1/6. It is a NaN
/// at each pole.
fn cotangent(x: Expr) -> DoubleWord {
    let r = x - nearest(x);
    let inverse = 1.0 / r;
    let lacking = r.like(1.0).residual(inverse, r) * inverse;
    let rest = r.mul_add((r * r).horner(r.by_type(COTANGENT_F32, COTANGENT_F64)), lacking);
    inverse.fast_two_difference(r * 4.0).plus_small(rest)
}
