//! The bounds and special values of docs/reference/complex.md.

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::Opcode::{self, *};
use estrin_ir::{MathFeatures, Tier, Type};
use estrin_math::ComplexRange;
use estrin_passes::expand::expand_math;
use fastrand::Rng;

use super::{Subject, WITH_FMA, grid, numbers, part_count};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    EachPart,
    LargerPart,
    /// Against the larger part, for operands within [-2, 2] and results of at least 1/2.
    Moderate,
    /// Against the larger part, for any first operand and a second within [-4, 4], short of overflow.
    AnyBase,
}

const BOUNDS: &[(Opcode, Measure, f64)] = &[
    (ComplexAbs, Measure::EachPart, 2.0),
    (ComplexAngle, Measure::EachPart, 1.0),
    (ComplexSqrt, Measure::EachPart, 4.0),
    (ComplexExp, Measure::EachPart, 4.0),
    (ComplexLog, Measure::EachPart, 4.0),
    (ComplexSin, Measure::EachPart, 4.0),
    (ComplexCos, Measure::EachPart, 4.0),
    (ComplexExp2, Measure::EachPart, 4.0),
    (ComplexAsin, Measure::EachPart, 4.0),
    (ComplexAcos, Measure::EachPart, 4.0),
    (ComplexAtan, Measure::EachPart, 4.0),
    (ComplexAsinh, Measure::EachPart, 4.0),
    (ComplexAcosh, Measure::EachPart, 4.0),
    (ComplexAtanh, Measure::EachPart, 4.0),
    (ComplexTan, Measure::EachPart, 6.0),
    (ComplexTanh, Measure::EachPart, 6.0),
    (ComplexLog1p, Measure::LargerPart, 4.0),
    (ComplexExpm1, Measure::LargerPart, 4.0),
    (ComplexRsqrt, Measure::LargerPart, 4.0),
    (ComplexSign, Measure::LargerPart, 4.0),
    (ComplexDiv, Measure::LargerPart, 4.0),
    (ComplexPow, Measure::AnyBase, 32.0),
    (ComplexPowI, Measure::Moderate, 32.0),
    (ComplexAtan2, Measure::Moderate, 16.0),
];

fn compiled(subject: Subject, range: ComplexRange, features: MathFeatures) -> Interpreter {
    let mut function = subject.lowered(range, features);
    expand_math(&mut function, Tier::Precise, features);
    Interpreter::new(&function).unwrap()
}

fn run(subject: Subject, range: ComplexRange, arguments: &[f64]) -> Vec<f64> {
    numbers(&compiled(subject, range, WITH_FMA).call(&subject.scalars(arguments)))
}

/// Tiny, huge, near where `exp` overflows, on the unit circle, beside ±1, or ordinary.
fn sample(random: &mut Rng, part: Type, measure: Measure) -> [f64; 2] {
    let format = part.format().unwrap();
    let (top, digits) = (f64::from(format.bias() + 1), f64::from(format.mantissa_bits()));
    if random.u8(..8) == 0 {
        return (8.0 * random.f64() - 4.0).sin_cos().into();
    }
    let magnitude = |random: &mut Rng| match random.u8(..5) {
        _ if measure == Measure::Moderate => 2.0 * random.f64(),
        0 => (top - 0.01 - random.f64() * (2.0 * top + digits - 3.0)).exp2(),
        1 => top * (0.6 + random.f64()),
        2 => (-20.0 * random.f64()).exp2(),
        3 => 1.0 + (random.f64() - 0.5) * (-1.5 * digits * random.f64()).exp2(),
        _ => 4.0 * random.f64(),
    };
    [(); 2].map(|()| magnitude(random) * if random.bool() { 1.0 } else { -1.0 })
}

fn check_bounds(part: Type, features: MathFeatures, samples: usize, limit: impl Fn(f64) -> f64) {
    for &(opcode, measure, bound) in BOUNDS {
        let subject =
            Subject { returns_parts: measure == Measure::EachPart, ..Subject::new(opcode, part) };
        let kernel = compiled(subject, ComplexRange::Improved, features);
        let mut oracle = Oracle::new(&subject.function()).unwrap();
        let random = &mut Rng::with_seed(opcode as u64);
        let mut judged = 0;
        for _ in 0..samples {
            let mut point: Vec<f64> =
                (0..part_count(opcode) / 2).flat_map(|_| sample(random, part, measure)).collect();
            if measure == Measure::AnyBase {
                point[2..].fill_with(|| 8.0 * random.f64() - 4.0);
                if random.u8(..4) == 0 {
                    (point[2], point[3]) = (point[2].round(), 0.0);
                }
                let [x, y, a, b] = point[..] else { unreachable!() };
                let binades = (a * x.hypot(y).ln() - b * y.atan2(x)) * std::f64::consts::LOG2_E;
                if binades > f64::from(part.format().unwrap().bias() + 1) {
                    continue;
                }
            }
            let arguments = subject.scalars(&point);
            let results = kernel.call(&arguments);
            let size = numbers(&results).iter().fold(0.0, |size, part| part.abs().max(size));
            if measure == Measure::Moderate && size < 0.5 {
                continue;
            }
            let Some(verdict) = oracle.judge(&arguments, &results) else { continue };
            let at = numbers(&arguments);
            assert!(verdict.ulps <= limit(bound), "{opcode:?} {part} at {at:?}: {verdict:?}");
            judged += 1;
        }
        assert!(judged > samples / 8, "{opcode:?} {part}: only {judged} were judged");
    }
}

#[test]
fn within_the_bounds() {
    for part in [Type::F32, Type::F64] {
        for features in [MathFeatures::default(), WITH_FMA] {
            check_bounds(part, features, 150, |bound| bound);
        }
    }
}

#[test]
fn narrow_parts_are_nearly_correctly_rounded() {
    for part in [Type::F16, Type::BF16] {
        check_bounds(part, WITH_FMA, 40, |_| 0.51);
    }
}

/// Annex G leaves a sign open beside a NaN, and that of a zero when neither part is finite.
fn agrees(got: &[f64], want: &[f64], point: &[f64]) -> bool {
    let is_open =
        want.iter().any(|part| part.is_nan()) || point.iter().all(|part| !part.is_finite());
    got.iter().zip(want).all(|(&got, &want)| match want {
        _ if want.is_nan() => got.is_nan(),
        _ if want.is_normal() => (got / want - 1.0).abs() < 1e-6,
        _ => got.abs() == want.abs() && (is_open || got.to_bits() == want.to_bits()),
    })
}

#[test]
fn special_values_follow_annex_g() {
    let points = grid(&[0.0, -0.0, 1.0, -2.5, 2000.0, -2000.0, INF, -INF, NAN], 2);
    for (opcode, ..) in BOUNDS.iter().copied().filter(|row| row.1 == Measure::EachPart) {
        for part in [Type::F32, Type::F64] {
            let subject = Subject::new(opcode, part);
            let kernel = compiled(subject, ComplexRange::Improved, WITH_FMA);
            let reference = Interpreter::new(&subject.function()).unwrap();
            for point in &points {
                let [got, want] =
                    [&kernel, &reference].map(|f| numbers(&f.call(&subject.scalars(point))));
                assert!(
                    agrees(&got, &want, point),
                    "{opcode:?} {part} at {point:?}: {got:?}, not {want:?}"
                );
            }
        }
    }
}

/// Folding takes the reference's values, so even a sign that Annex G leaves open must be the same.
#[test]
fn zeros_and_infinities_have_the_signs_that_folding_gives() {
    let mut differences = Vec::new();
    for &(opcode, ..) in BOUNDS {
        let subject = Subject::new(opcode, Type::F64);
        let kernel = compiled(subject, ComplexRange::Improved, WITH_FMA);
        let reference = Interpreter::new(&subject.function()).unwrap();
        let values = [0.0, -0.0, 1.0, -1.0, INF, -INF, NAN, 0.5, -2.0, 2000.0, -2000.0];
        let count = part_count(opcode);
        for point in grid(&values[..if count == 2 { 11 } else { 7 }], count) {
            let [got, want] =
                [&kernel, &reference].map(|f| numbers(&f.call(&subject.scalars(&point))));
            let is_flipped = |(got, want): (&f64, &f64)| {
                got.abs() == want.abs() && got.to_bits() != want.to_bits()
            };
            if got.iter().zip(&want).any(is_flipped) {
                differences.push(format!("{opcode:?} at {point:?}: {got:?}, not {want:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Zero,
    Finite,
    Infinite,
    Undefined,
}

fn kind(z: &[f64]) -> Kind {
    match z {
        _ if z.iter().any(|part| part.is_infinite()) => Kind::Infinite,
        _ if z.iter().any(|part| part.is_nan()) => Kind::Undefined,
        [0.0, 0.0] => Kind::Zero,
        _ => Kind::Finite,
    }
}

#[test]
fn quotients_and_full_products_recover_infinities() {
    use Kind::*;
    for opcode in [ComplexMul, ComplexDiv] {
        let subject = Subject::new(opcode, Type::F32);
        let kernel = compiled(subject, ComplexRange::Full, WITH_FMA);
        for point in grid(&[0.0, -1e-42, 3e38, INF, NAN], 4) {
            let want = match (opcode, kind(&point[..2]), kind(&point[2..])) {
                (ComplexMul, Infinite, Finite | Infinite) | (ComplexMul, Finite, Infinite) => {
                    Infinite
                }
                (ComplexDiv, Infinite, Finite | Zero) | (ComplexDiv, Finite, Zero) => Infinite,
                (ComplexDiv, Finite | Zero, Infinite) | (ComplexDiv, Zero, Finite) => Zero,
                (ComplexDiv, Infinite, Infinite) | (ComplexDiv, Zero, Zero) => Undefined,
                _ => continue,
            };
            let got = numbers(&kernel.call(&subject.scalars(&point)));
            assert_eq!(kind(&got), want, "{opcode:?} at {point:?}: {got:?}");
        }
    }
}

#[test]
fn the_range_chooses_the_formula() {
    let [mul, div] = [ComplexMul, ComplexDiv].map(|opcode| Subject::new(opcode, Type::F32));
    assert_eq!(kind(&run(mul, ComplexRange::Improved, &[INF, NAN, 1.0, 0.0])), Kind::Undefined);
    assert_eq!(kind(&run(div, ComplexRange::Basic, &[3e30, 1e30, 3e30, 1e30])), Kind::Undefined);
    assert_eq!(run(div, ComplexRange::Improved, &[3e30, 1e30, 3e30, 1e30]), [1.0, 0.0]);
}

#[test]
fn exact_ops_give_the_bits_of_the_interpreter() {
    for opcode in
        [ComplexNeg, ComplexConj, ComplexEq, ComplexNeq, ComplexAdd, ComplexSub, ComplexMul]
    {
        for part in [Type::F16, Type::BF16, Type::F32, Type::F64] {
            let subject = Subject::new(opcode, part);
            let kernel = compiled(subject, ComplexRange::Improved, WITH_FMA);
            let reference = Interpreter::new(&subject.function()).unwrap();
            for point in grid(&[-0.0, 0.1, 1.7, NAN], part_count(opcode)) {
                let arguments = subject.scalars(&point);
                assert_eq!(
                    kernel.call(&arguments),
                    reference.call(&arguments),
                    "{opcode:?} at {point:?}"
                );
            }
        }
    }
}

#[test]
fn powers_of_zero_and_zeroth_powers() {
    let pow =
        |arguments| run(Subject::new(ComplexPow, Type::F64), ComplexRange::Improved, arguments);
    assert_eq!(pow(&[0.0, 0.0, 0.0, 0.0]), [1.0, 0.0]);
    assert_eq!(pow(&[NAN, INF, 0.0, 0.0]), [1.0, 0.0]);
    assert_eq!(pow(&[0.0, -0.0, 0.1, 3.0]), [0.0, 0.0]);
    let powi = |count, z| {
        run(Subject { count, ..Subject::new(ComplexPowI, Type::F64) }, ComplexRange::Improved, z)
    };
    assert_eq!(powi(0, &[0.0, 0.0]), [1.0, 0.0]);
    assert_eq!(powi(6, &[1.0, 1.0]), [0.0, -8.0]);
    assert_eq!(powi(-5, &[1e100, 1e100]), [0.0, 0.0]);
    assert!((powi(200, &[2.0, 0.0])[0] / 200f64.exp2() - 1.0).abs() < 1e-13);
}

#[test]
fn whole_powers_are_exact_until_their_products_leave_the_range() {
    let pow =
        |arguments| run(Subject::new(ComplexPow, Type::F64), ComplexRange::Improved, arguments);
    assert_eq!(pow(&[0.0, 1.0, 99.0, 0.0]), [0.0, -1.0]);
    assert_eq!(pow(&[1.0, 1.0, -6.0, 0.0]), [0.0, 0.125]);
    assert_eq!(pow(&[1e100, 1e100, -5.0, 0.0]), [0.0, 0.0]);
    assert_eq!(pow(&[-1e200, 1.0, 2.0, 0.0]), [INF, -2e200]);
    assert_eq!(pow(&[1e155, 0.0, -2.0, 0.0]), [1e-310, 0.0]);
}

/// Each point is within a rounding of the root's cut or of the logarithm's.
#[test]
fn atan2_stays_on_the_true_side_of_its_cuts() {
    let subject = Subject::new(ComplexAtan2, Type::F32);
    let kernel = compiled(subject, ComplexRange::Improved, MathFeatures::default());
    let reference = Interpreter::new(&subject.function()).unwrap();
    let random = &mut Rng::with_seed(1);
    for _ in 0..50 {
        let [a, b, c] = [(); 3].map(|()| 0.5 + random.f64());
        for point in [[a / 4.0, b, -a * b / (4.0 * c), c], [a / 4.0, b / 2.0, -2.0 * c, a * c / b]]
        {
            let [got, want] =
                [&kernel, &reference].map(|f| numbers(&f.call(&subject.scalars(&point))));
            assert!((got[0] - want[0]).abs() < 1e-3, "at {point:?}: {got:?}, not {want:?}");
        }
    }
}
