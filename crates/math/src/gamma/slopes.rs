//! The derivatives that are more than a product with `digamma`.

use std::f64::consts::{PI, TAU};

use estrin_ir::Flags;

use crate::steps::*;

/// B_2, B_4 and so on, of which all the asymptotic series here are made.
const BERNOULLI: [f64; 9] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
];

/// From here up, those series have converged in f64.
const LARGE: f64 = 12.0;

/// Each B_n times `weight(n)`, as far as the type of `like` needs.
fn weighted(like: Expr, weight: impl Fn(f64) -> f64) -> Vec<f64> {
    let terms = BERNOULLI.iter().zip(1..=like.by_type(4, 9));
    terms.map(|(number, k)| number * weight(f64::from(2 * k))).collect()
}

/// `-y ψ(x)`. At a pole of ψ, y is zero. So below 1/2 it is, by the reflection formula,
/// `Γ(1 - x) (cos πx - ψ(1 - x) sin πx / π)`.
pub(super) fn of_rgamma<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    let (is_reflected, is_far) = (x.lt(0.5), x.le(-1.0));
    let psi = x.unless(is_reflected, 1.0 - x).unary(Opcode::Digamma);
    // Γ would magnify the rounding of 1 - x.
    let gamma = (1.0 - x).unless(is_far, -x).unary(Opcode::Gamma);
    let wave = x.unary(Opcode::CosPi) - psi * x.unary(Opcode::SinPi) * (1.0 / PI);
    (-y * psi).unless(is_reflected, gamma * wave.unless(is_far, -x * wave))
}

/// With `a` the greater of x and 1 - x, and `z = a + 12`,
///
/// ```text
/// -ψ''(a) = 2 / a^3 + ... + 2 / (z - 1)^3 + 1 / z^2 + 1 / z^3 + the sum of (n + 1) B_n / z^(n + 2),
/// ψ''(x) = ψ''(1 - x) - 2 π^3 cos πx / sin^3 πx.
/// ```
pub(super) fn of_trigamma<'s>(x: Expr<'s>, _: Expr<'s>) -> Expr<'s> {
    let is_reflected = x.lt(0.5);
    let a = x.unless(is_reflected, 1.0 - x);
    let twice_cubed = |it: Expr<'s>| it * it * (it * 2.0);
    let inverse = 1.0 / (a + LARGE);
    let u = inverse * inverse;
    let far = u * (1.0 + inverse + u * u.horner(&weighted(x, |n| n + 1.0)));
    let sum =
        (0..LARGE as u32).rev().fold(far, |sum, k| sum + twice_cubed(1.0 / (a + f64::from(k))));
    -sum.unless(
        is_reflected,
        sum + twice_cubed(PI / x.unary(Opcode::SinPi)) * x.unary(Opcode::CosPi),
    )
}

/// `sin π(x + m)`, with the rounding error of the sum put back. A zero of the sine would magnify it.
fn sine_of_sum<'s>(x: Expr<'s>, m: Expr<'s>) -> Expr<'s> {
    let DoubleWord { hi, lo } = x.scope().without(Flags::INEXACT, || x.two_sum(m));
    hi.unary(Opcode::SinPi) + hi.unary(Opcode::CosPi) * (lo * PI)
}

/// `ψ(w)` for `w = x + m`. The rare case is among the poles, where it is `ψ(1 - w) - π cot πw`.
pub(super) fn digamma_of_sum<'s>(x: Expr<'s>, m: Expr<'s>) -> Expr<'s> {
    let w = x + m;
    w.unary(Opcode::Digamma).rarely(w.lt(0.0), || {
        (1.0 - w).unary(Opcode::Digamma) - w.unary(Opcode::CosPi) * PI / sine_of_sum(x, m)
    })
}

/// `ψ(x + m) - ψ(x)`. For large arguments that cancels, and the difference is taken term by term in
///
/// ```text
/// ψ(x) = log x - 1 / 2x - P(1 / x^2),    P(u) = the sum of (B_n / n) u^(n / 2).
/// ```
pub(super) fn digamma_rise<'s>(x: Expr<'s>, m: Expr<'s>) -> Expr<'s> {
    let w = x + m;
    let (s, t) = (1.0 / x, 1.0 / w);
    // Horner's rule for P(t^2) / t^2, and beside it for (P(s^2) - P(t^2)) / (s^2 - t^2).
    let (mut value, mut quotient) = (x.like(0.0), x.like(0.0));
    for coefficient in weighted(x, f64::recip).into_iter().rev() {
        value = value * (t * t) + coefficient;
        quotient = quotient * (s * s) + value;
    }
    let far = (m * s).unary(Opcode::Log1p) + m * s * t * (0.5 + (s + t) * quotient);
    let near = digamma_of_sum(x, m) - x.unary(Opcode::Digamma);
    // Two poles may cancel too. Then both terms are reflected, and the cotangents are taken together.
    near.unless(x.ge(LARGE) & w.ge(LARGE), far).rarely(x.lt(0.25) & w.lt(0.25), || {
        let poles = m.unary(Opcode::SinPi) * PI / sine_of_sum(x, m) / x.unary(Opcode::SinPi);
        (1.0 - w).unary(Opcode::Digamma) - (1.0 - x).unary(Opcode::Digamma) + poles
    })
}

/// `log Γ(a)` less the leading terms of Stirling's series, for a large `a`.
fn stirling_error(a: Expr) -> Expr {
    let inverse = 1.0 / a;
    inverse * (inverse * inverse).horner(&weighted(a, |n| (n * (n - 1.0)).recip()))
}

/// `a log(a / mean) + mean - a`. Near `a = mean` it is `(a - mean) s + 2a (s^3 / 3 + s^5 / 5 + ...)`,
/// for `s = (a - mean) / (a + mean)`.
fn deviance<'s>(a: Expr<'s>, mean: Expr<'s>) -> Expr<'s> {
    let s = (a - mean) / (a + mean);
    let odd = series(2.0 / 3.0, a.by_type(6, 13), |k| (2.0 * k + 1.0) / (2.0 * k + 3.0));
    let near = s * ((a - mean) + a * s * s * (s * s).horner(&odd));
    (a * (a / mean).unary(Opcode::Log) + (mean - a)).unless(s.abs().lt(0.25), near)
}

/// `x^(a - 1) e^-x / Γ(a)`. For a large shape the logarithms of these factors cancel, and it takes the
/// saddle-point form that Loader gave for the binomial and Poisson distributions.
pub(super) fn gamma_density<'s>(a: Expr<'s>, x: Expr<'s>) -> Expr<'s> {
    let is_large = a.ge(LARGE) & x.gt(0.0);
    let exponent = (a - 1.0).binary(Opcode::XLogY, x) - x;
    let exponent = exponent.unless(is_large, -(stirling_error(a) + deviance(a, x)));
    let factor = a.unary(Opcode::RGamma).unless(is_large, (a * (1.0 / TAU)).sqrt() / x);
    (exponent.unary(Opcode::Exp) * factor).unless(x.eq(INF), 0.0)
}

/// `x^(a - 1) (1 - x)^(b - 1) / B(a, b)`, likewise.
pub(super) fn beta_density<'s>(a: Expr<'s>, b: Expr<'s>, x: Expr<'s>) -> Expr<'s> {
    let is_large = a.ge(LARGE) & b.ge(LARGE) & x.gt(0.0) & x.lt(1.0);
    let powers = (a - 1.0).binary(Opcode::XLogY, x) + (b - 1.0).binary(Opcode::XLog1pY, -x);
    let (n, rest) = (a + b, 1.0 - x);
    let errors = stirling_error(n) - stirling_error(a) - stirling_error(b);
    let saddle = errors - deviance(a, n * x) - deviance(b, n * rest);
    let power = (powers - a.binary(Opcode::BetaLn, b)).unless(is_large, saddle).unary(Opcode::Exp);
    power.unless(is_large, power * (a / n * b * (1.0 / TAU)).sqrt() / (x * rest))
}

/// `(1 + t^2 / n)^(-(n + 1) / 2) / (sqrt(n) B(n / 2, 1 / 2))`, which is the normal density in the limit.
pub(super) fn student_density<'s>(n: Expr<'s>, t: Expr<'s>) -> Expr<'s> {
    let power = ((n + 1.0) * -0.5 * (t * t / n).unary(Opcode::Log1p)).unary(Opcode::Exp);
    let density = power / (n.sqrt() * (n * 0.5).binary(Opcode::Beta, 0.5));
    density.unless(n.eq(INF), bell(t, 0.5) * TAU.sqrt().recip())
}
