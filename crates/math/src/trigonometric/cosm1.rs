//! cos x - 1.

use std::f64::consts::TAU;

use super::sin_cos::sin;
use crate::steps::*;

pub(super) static COSM1: Spec = Spec {
    names: &["cosm1"],
    derivative: Slope(|x, _| -x.unary(Opcode::Sin)),
    domain: &[FINITE],
    image: -2.0..=0.0,
    bound: PerTier { precise: 3.5, fast: 3.5 },
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1e-5], -4.999999999958334e-11),
        (&[TAU], -2.999519565323715e-32),
        (&[1e22], -0.47678521460486106),
        (&[0.0], 0.0),
        (&[INF], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [3.03, 3.03], fast: [3.03, 3.03] },
    measured_f64: PerTier { precise: [2.60, 2.57], fast: [2.60, 2.57] },
    ..Spec::new(Opcode::Cosm1, Unary(cosm1))
};

/// -2 sin(x / 2)^2, in which nothing cancels. Both tiers take the `precise` sine, whose 1 ULP is at
/// most 2√2 of its square.
fn cosm1(x: Expr, mode: Mode) -> Expr {
    let sine = sin(x * 0.5, mode.precisely());
    (sine * -2.0 * sine).unless(x.eq(0.0), 0.0)
}
