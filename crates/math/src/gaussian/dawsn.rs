//! Dawson's integral, D(x) = e^(-x^2) ∫ e^(u^2) du from 0 to x.

use crate::steps::*;

include!("generated/dawsn.rs");

/// A little above the greatest value, which it takes at 0.924.
const PEAK: f64 = with_slack(0.541_044_224_635_181_6);

pub(super) static DAWSN: Spec = Spec {
    names: &["dawsn"],
    derivative: Slope(dawsn_slope),
    image: -PEAK..=PEAK,
    transfer: keeps_sign,
    bound: PerTier { precise: 3.5, fast: 3.5 },
    everyday: &[-10.0..=10.0],
    test_intervals: &[-3.0..=3.0, 0.0..=200.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1e-5], 9.999999999333333e-6),
        (&[-0.9], -0.5407243187262987),
        (&[3.0], 0.1782710306105583),
        (&[8.5], 0.05923937177997214),
        (&[11.0], 0.04564475216411602),
        (&[1e9], 5e-10),
        (&[-0.0], -0.0),
        (&[-INF], -0.0),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [2.25, 2.25], fast: [2.25, 2.25] },
    measured_f64: PerTier { precise: [2.06, 2.06], fast: [2.06, 2.06] },
    ..Spec::new(Opcode::Dawsn, Unary(dawsn))
};

/// With t = x^2,
///
/// ```text
/// D(x) = x / (2 t + R(t)).
/// ```
///
/// R is rational. It goes from 1 at 0 to -1 at infinity, and from t = 1/2 on it is under 0.3 of
/// the sum, which damps its rounding errors. Below that it is taken as 1 + (R - 1). Both tiers are
/// alike. The rare case is an x so large that R is lost, and D(x) = 1 / (2 x).
fn dawsn(x: Expr, _: Mode) -> Expr {
    let a = x.abs();
    let square = a.two_product(a);
    // At these limits R is -1 as far as the sum can tell, and its polynomials are finite.
    let t = square.hi.at_most(two_to(x.by_type(13, 28)));
    let [numerator, denominator] = x.by_type(REST_F32, REST_F64);
    // The two have the same constant term, so their difference has none.
    let (above, below) = (t.horner(&numerator[1..]), t.horner(&denominator[1..]));
    let is_near = t.lt(0.5);
    let above = t.mul_add(above, denominator[0]).unless(is_near, t * (above - below));
    let rest = above / t.mul_add(below, denominator[0]);

    let twice = square.hi + square.hi;
    let sum = twice.unless(is_near, 1.0).fast_two_sum(rest.unless(is_near, rest + twice));
    let divisor = sum.plus_small(square.lo + square.lo);
    let y = DoubleWord { hi: a, lo: a.like(-0.0) }.over(divisor).rounded();
    y.rarely(a.gt(two_to(x.by_type(14, 28))), || 0.5 / a).flip_sign(x.sign_bit())
}

/// `1 - 2 x y`, whose terms cancel as x grows. From 7 up it is the asymptotic series: the sum of
/// `-(2k - 1)!! u^k` from k = 1, for `u = 1 / 2x^2`.
fn dawsn_slope<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let u = 0.5 / x / x;
    let far = u * u.horner(&series(-1.0, x.by_type(9, 28), |k| 2.0 * k + 1.0));
    (1.0 - x * y * 2.0).unless(x.abs().ge(7.0), far)
}
