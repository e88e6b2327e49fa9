//! One math function on its own: how to call it, and how a result is held to its `Spec`.

use estrin_eval::Verdict;
use estrin_ir::{
    Bounds, Builder, Flags, Function, Imm, Opcode, Relation, Scalar, Signature, Type, Values,
};
use estrin_math::{HardCases, Interval, Spec};
use fastrand::Rng;

/// A function `f` of the op alone.
pub fn alone(opcode: Opcode, ty: Type, flags: Flags) -> Function {
    let relation = opcode.info().relation;
    let inputs = vec![ty; relation.arity().expect("a math function has an arity")];
    let outputs = vec![ty; if matches!(relation, Relation::Pair(..)) { 2 } else { 1 }];
    let mut function = Function::new("f", Signature::new(inputs, outputs));
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let mut builder = Builder::new(&mut function.ir, body);
    builder.cursor.flags = flags;
    let op = builder.inferred(opcode, Imm::None, &arguments);
    let results: Values = builder.ir.results(op).collect();
    builder.terminate(Opcode::Return, &results);
    function
}

/// For the unit tests of `estrin-math`, whose own `Spec` is another type than the one here.
pub fn spec_of(opcode: Opcode) -> &'static Spec {
    Spec::of(opcode).expect("it is a real math function")
}

/// A formula that calls it on the arguments `x0`, `x1` and so on.
pub fn call(spec: &Spec) -> String {
    let arguments: Vec<_> = (0..spec.arity()).map(|place| format!("x{place}")).collect();
    format!("{}({})", spec.name(), arguments.join(", "))
}

/// The everyday interval of the argument at `place`, and then the test intervals.
pub fn intervals(spec: &Spec, place: usize) -> impl Iterator<Item = &Interval> {
    std::iter::once(&spec.everyday[place]).chain(spec.test_intervals)
}

/// An argument from one of the [`intervals`].
pub fn draw(spec: &Spec, place: usize, rng: &mut Rng) -> f64 {
    let chosen = rng.usize(..=spec.test_intervals.len());
    between(intervals(spec, place).nth(chosen).expect("it is one of them"), rng)
}

pub fn between(interval: &Interval, rng: &mut Rng) -> f64 {
    let width = interval.end() - interval.start();
    // The second draw fills the low bits of numbers near zero.
    interval.start() + width * rng.f64() + width * f64::EPSILON * (rng.f64() - 0.5)
}

/// The error of `result`, in the ULPs that `spec.bound` counts. `verdict` is the oracle's on it.
///
/// It is infinite where no bound excuses the result: it is outside the image, or a NaN within the
/// domain; its sign is wrong, even a zero's; it is finite far past an overflow; or it is inexact where
/// Annex F is exact.
pub fn error(spec: &Spec, x: &[f64], result: Scalar, Verdict { ulps, truth, .. }: Verdict) -> f64 {
    let got = result.to_f64().expect("the result is a float");
    let is_inexact = is_exact(spec, x, truth) && rounded(result.ty, truth) == truth && got != truth;
    if !is_allowed(spec, x, result.ty, got) || is_inexact {
        return f64::INFINITY;
    }
    if truth.is_nan() {
        return ulps;
    }
    if let Some(scale) = spec.error_scale.map(|scale| scale(x)).filter(|&it| it > truth.abs()) {
        return ulps * (spacing(result.ty, truth) / spacing(result.ty, scale));
    }
    let has_wrong_sign = got.is_sign_negative() != truth.is_sign_negative();
    let misses_overflow = got.is_finite()
        && truth.abs() > got.abs() * 1.5
        && rounded(result.ty, truth / 2.0).is_infinite();
    if has_wrong_sign || misses_overflow { f64::INFINITY } else { ulps }
}

/// Whether the optimizer's beliefs hold of the result `got`: it is a number if the arguments are in
/// the domain, and a number keeps to the bounds that follow from the first argument.
fn is_allowed(spec: &Spec, x: &[f64], ty: Type, got: f64) -> bool {
    if got.is_nan() {
        let is_outside = |(x, domain): (&f64, &Interval)| !domain.contains(x);
        return x.iter().any(|x| x.is_nan()) || x.iter().zip(spec.domain).any(is_outside);
    }
    let first = if x[0].is_nan() { Bounds::ANY } else { Bounds { low: x[0], high: x[0] } };
    let Bounds { low, high } = spec.result_bounds(first);
    (rounded(ty, low)..=rounded(ty, high)).contains(&got)
}

/// Annex F's whole results at zeros and infinities are exact, as are `log(1)` and `pow(1, y)`.
fn is_exact(spec: &Spec, x: &[f64], truth: f64) -> bool {
    let is_special = |x: &f64| *x == 0.0 || x.is_infinite();
    let at_special = match spec.error_scale {
        // Its other argument still makes the result inexact.
        Some(_) => x.iter().all(is_special),
        None => x.iter().any(is_special),
    };
    at_special && truth.fract() == 0.0
        || x[0] == 1.0 && (truth == 0.0 || spec.hard_cases == HardCases::Powers)
}

/// The distance between floats of type `ty` at `x`.
pub fn spacing(ty: Type, x: f64) -> f64 {
    let format = ty.format().expect("the type is a float");
    let power_of_two = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    let exponent = ((x.to_bits() >> 52) as i32 & 0x7FF) - 1023;
    power_of_two(exponent.clamp(1 - format.bias(), format.bias()))
        * power_of_two(-(format.mantissa_bits() as i32))
}

/// The float of type `ty` that is nearest to `x`.
pub fn rounded(ty: Type, x: f64) -> f64 {
    Scalar::from_f64(ty, x).and_then(Scalar::to_f64).expect("the type is a float")
}
