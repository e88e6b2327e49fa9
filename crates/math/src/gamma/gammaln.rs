//! The logarithm of the gamma function's magnitude.

use super::BOUND;
use super::logarithm::{log_gamma, reflected};
use crate::logarithmic::double_word_log;
use crate::steps::*;

pub(super) static GAMMALN: Spec = Spec {
    names: &["gammaln", "lgamma"],
    derivative: Slope(|x, _| x.unary(Opcode::Digamma)),
    bound: BOUND,
    error_scale: Some(|x| if x[0] < 0.0 { 1.0 } else { 0.0 }),
    everyday: &[0.1..=100.0],
    test_intervals: &[0.0..=5.0, -25.0..=10.0],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.44, 1.44], fast: [1.44, 1.44] },
    measured_f64: PerTier { precise: [1.06, 1.06], fast: [1.06, 1.06] },
    ..Spec::new(Opcode::GammaLn, Unary(gammaln))
};

/// log |Γ(x)|. The rare cases are a huge x and a negative one, where the terms can cancel, so that a
/// ULP is taken at 1 or more.
fn gammaln(x: Expr, _: Mode) -> Expr {
    let (a, log) = (x.abs(), double_word_log);
    let log_a = log(a);
    let usual = log_gamma(a, log_a);
    let y = usual.rounded().rarely(x.is_outside(0.0, two_to(100)), || {
        // The high word alone would overflow a little before the result does.
        let half = DoubleWord { hi: log_a.hi - 1.0, lo: log_a.lo }.times_float(a * 0.5);
        reflected(a, usual, log_a, log).rounded().unless(x.gt(0.0), half.rounded() * 2.0)
    });
    // The sums are NaNs at each pole, and where they overflow. The zero at 1 is positive.
    (y + 0.0).unless(y.is_nan() & x.eq(x), INF)
}
