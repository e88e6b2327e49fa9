//! What is known of each real function, apart from its recipe.

use std::ops::RangeInclusive;

use estrin_ir::Opcode::{self, *};

pub struct Real {
    pub opcode: Opcode,
    /// CORE-MATH's correctly rounded f64 function, or a formula of a few of them.
    pub reference: fn(&[f64]) -> f64,
    /// Where the recipe does most of its work.
    pub everyday: RangeInclusive<f64>,
    /// No result may round to a number outside this.
    pub image: RangeInclusive<f64>,
}

const INF: f64 = f64::INFINITY;
const ANY: RangeInclusive<f64> = -INF..=INF;

const fn row(
    opcode: Opcode,
    reference: fn(&[f64]) -> f64,
    everyday: RangeInclusive<f64>,
    image: RangeInclusive<f64>,
) -> Real {
    Real { opcode, reference, everyday, image }
}

pub const FUNCTIONS: &[Real] = &[
    row(Exp, |x| core_math::exp(x[0]), -20.0..=20.0, 0.0..=INF),
    row(Exp2, |x| core_math::exp2(x[0]), -20.0..=20.0, 0.0..=INF),
    row(Exp10, |x| core_math::exp10(x[0]), -10.0..=10.0, 0.0..=INF),
    row(Expm1, |x| core_math::expm1(x[0]), -1.5..=1.5, -1.0..=INF),
    row(Sinh, |x| core_math::sinh(x[0]), -2.0..=2.0, ANY),
    row(Cosh, |x| core_math::cosh(x[0]), -2.0..=2.0, 1.0..=INF),
    row(Tanh, |x| core_math::tanh(x[0]), -3.0..=3.0, -1.0..=1.0),
    row(Expit, |x| expit(x[0]), -10.0..=10.0, 0.0..=1.0),
    row(Erf, |x| core_math::erf(x[0]), -3.0..=3.0, -1.0..=1.0),
    row(Erfc, |x| core_math::erfc(x[0]), -3.0..=6.0, 0.0..=2.0),
    row(Ndtr, |x| core_math::erfc(-x[0] / 2f64.sqrt()) / 2.0, -8.0..=4.0, 0.0..=1.0),
    row(Log, |x| core_math::log(x[0]), 0.25..=4.0, ANY),
    row(Log2, |x| core_math::log2(x[0]), 0.25..=4.0, ANY),
    row(Log10, |x| core_math::log10(x[0]), 0.25..=4.0, ANY),
    row(Log1p, |x| core_math::log1p(x[0]), -1.0..=3.0, ANY),
    row(Asinh, |x| core_math::asinh(x[0]), -3.0..=3.0, ANY),
    row(Acosh, |x| core_math::acosh(x[0]), 1.0..=3.0, 0.0..=INF),
    row(Atanh, |x| core_math::atanh(x[0]), -1.0..=1.0, ANY),
    row(Softplus, |x| logaddexp(x[0], 0.0), -10.0..=10.0, 0.0..=INF),
    row(LogAddExp, |x| logaddexp(x[0], x[1]), -10.0..=10.0, ANY),
    row(Rsqrt, |x| core_math::rsqrt(x[0]), 1.0..=4.0, ANY),
    row(Cbrt, |x| core_math::cbrt(x[0]), -8.0..=8.0, ANY),
    row(Hypot, |x| core_math::hypot(x[0], x[1]), -10.0..=10.0, 0.0..=INF),
    row(PowF, |x| core_math::pow(x[0], x[1]), 0.0..=10.0, ANY),
    row(Sin, |x| core_math::sin(x[0]), -10.0..=10.0, -1.0..=1.0),
    row(Cos, |x| core_math::cos(x[0]), -10.0..=10.0, -1.0..=1.0),
    row(Tan, |x| core_math::tan(x[0]), -10.0..=10.0, ANY),
    row(Asin, |x| core_math::asin(x[0]), -1.0..=1.0, ANY),
    row(Acos, |x| core_math::acos(x[0]), -1.0..=1.0, 0.0..=INF),
    row(Atan, |x| core_math::atan(x[0]), -5.0..=5.0, ANY),
    row(Atan2, |x| core_math::atan2(x[0], x[1]), -10.0..=10.0, ANY),
];

fn expit(x: f64) -> f64 {
    let small = core_math::exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

fn logaddexp(a: f64, b: f64) -> f64 {
    let gap = if a == b { 0.0 } else { (a - b).abs() };
    a.max(b) + core_math::log1p(core_math::exp(-gap))
}
