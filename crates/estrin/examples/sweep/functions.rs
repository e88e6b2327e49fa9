//! The functions to sweep, and what is promised of each.

use std::f64::consts::FRAC_1_SQRT_2;

use core_math as cm;
use estrin::Accuracy;

const INF: f64 = f64::INFINITY;

pub struct Row {
    /// In a formula.
    pub name: &'static str,
    /// Where each argument usually lies.
    pub everyday: &'static [[f64; 2]],
    /// The function in f64, by code that is not ours.
    pub peer: fn(f64, f64) -> f64,
    /// Whether `peer` is correctly rounded. If not, it is still far more precise than f32.
    pub peer_is_rounded: bool,
    /// No result lies outside these.
    pub limits: [f64; 2],
    pub family: Family,
}

/// What makes inputs hard, beyond what does so for every function.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Plain,
    Periodic,
    Power,
    /// Its terms can cancel, so its error is measured at the larger of them if that is larger than
    /// the result.
    LogAddExp,
}

impl Row {
    pub fn named(name: &str) -> Option<&'static Row> {
        FUNCTIONS.iter().find(|row| row.name == name)
    }

    pub fn arity(&self) -> usize {
        self.everyday.len()
    }

    pub fn bound(&self, tier: Accuracy) -> f64 {
        match (self.family, tier) {
            (Family::LogAddExp, _) => 2.5,
            (_, Accuracy::Fast) => 3.5,
            _ => 1.0,
        }
    }

    const fn within(self, low: f64, high: f64) -> Row {
        Row { limits: [low, high], ..self }
    }

    const fn of(self, family: Family) -> Row {
        Row { family, ..self }
    }

    const fn composed(self) -> Row {
        Row { peer_is_rounded: false, ..self }
    }
}

const fn row(name: &'static str, everyday: &'static [[f64; 2]], peer: fn(f64, f64) -> f64) -> Row {
    Row { name, everyday, peer, peer_is_rounded: true, limits: [-INF, INF], family: Family::Plain }
}

fn log_add_exp(x: f64, y: f64) -> f64 {
    let gap = if x == y { 0.0 } else { (x - y).abs() };
    x.max(y) + cm::log1p(cm::exp(-gap))
}

#[rustfmt::skip]
pub static FUNCTIONS: &[Row] = &[
    row("exp", &[[-20.0, 20.0]], |x, _| cm::exp(x)),
    row("exp2", &[[-20.0, 20.0]], |x, _| cm::exp2(x)),
    row("exp10", &[[-10.0, 10.0]], |x, _| cm::exp10(x)),
    row("expm1", &[[-5.0, 5.0]], |x, _| cm::expm1(x)).within(-1.0, INF),
    row("log", &[[0.0, 8.0]], |x, _| cm::log(x)),
    row("log2", &[[0.0, 8.0]], |x, _| cm::log2(x)),
    row("log10", &[[0.0, 16.0]], |x, _| cm::log10(x)),
    row("log1p", &[[-1.0, 4.0]], |x, _| cm::log1p(x)),
    row("sin", &[[-10.0, 10.0]], |x, _| cm::sin(x)).within(-1.0, 1.0).of(Family::Periodic),
    row("cos", &[[-10.0, 10.0]], |x, _| cm::cos(x)).within(-1.0, 1.0).of(Family::Periodic),
    row("tan", &[[-10.0, 10.0]], |x, _| cm::tan(x)).of(Family::Periodic),
    row("asin", &[[-1.0, 1.0]], |x, _| cm::asin(x)),
    row("acos", &[[-1.0, 1.0]], |x, _| cm::acos(x)),
    row("atan", &[[-5.0, 5.0]], |x, _| cm::atan(x)),
    row("sinh", &[[-10.0, 10.0]], |x, _| cm::sinh(x)),
    row("cosh", &[[-10.0, 10.0]], |x, _| cm::cosh(x)).within(1.0, INF),
    row("tanh", &[[-5.0, 5.0]], |x, _| cm::tanh(x)).within(-1.0, 1.0),
    row("asinh", &[[-5.0, 5.0]], |x, _| cm::asinh(x)),
    row("acosh", &[[1.0, 5.0]], |x, _| cm::acosh(x)),
    row("atanh", &[[-1.0, 1.0]], |x, _| cm::atanh(x)),
    row("erf", &[[-6.0, 6.0]], |x, _| cm::erf(x)).within(-1.0, 1.0),
    row("erfc", &[[-6.0, 28.0]], |x, _| cm::erfc(x)).within(0.0, 2.0),
    row("cbrt", &[[-8.0, 8.0]], |x, _| cm::cbrt(x)),
    row("rsqrt", &[[0.0, 8.0]], |x, _| cm::rsqrt(x)),
    row("ndtr", &[[-39.0, 9.0]], |x, _| cm::erfc(-x * FRAC_1_SQRT_2) / 2.0).within(0.0, 1.0).composed(),
    row("expit", &[[-40.0, 40.0]], |x, _| 1.0 / (1.0 + cm::exp(-x))).within(0.0, 1.0).composed(),
    row("softplus", &[[-40.0, 40.0]], |x, _| log_add_exp(x, 0.0)).composed(),
    row("atan2", &[[-10.0, 10.0], [-10.0, 10.0]], cm::atan2),
    row("hypot", &[[-10.0, 10.0], [-10.0, 10.0]], cm::hypot),
    row("pow", &[[0.0, 10.0], [-10.0, 10.0]], cm::pow).of(Family::Power),
    row("logaddexp", &[[-10.0, 10.0], [-10.0, 10.0]], log_add_exp).of(Family::LogAddExp).composed(),
];
