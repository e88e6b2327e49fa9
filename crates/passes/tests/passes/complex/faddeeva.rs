//! The bounds of `wofz`, which differ between the two half-planes.

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::Opcode::ComplexWofz;
use estrin_ir::{MathFeatures, Tier, Type};
use estrin_math::ComplexRange;
use estrin_passes::expand::expand_math;
use estrin_testing::functions::spacing;
use fastrand::Rng;

use super::{Subject, WITH_FMA, grid, numbers};

const LARGER_PART: f64 = 12.0;
const REAL_PART: f64 = 8.0;
const IMAGINARY_PART: f64 = 64.0;

const SAMPLES: usize = 200;

fn kernels(subject: Subject) -> [Interpreter; 2] {
    [MathFeatures::PLAIN, WITH_FMA].map(|features| {
        let mut function = subject.lowered(ComplexRange::Improved, features);
        expand_math(&mut function, Tier::Precise, features);
        Interpreter::new(&function).unwrap()
    })
}

/// Among the nodes, near an axis, where the Gaussian underflows, or of any size.
fn magnitude(random: &mut Rng, part: Type) -> f64 {
    let bias = f64::from(part.format().unwrap().bias());
    match random.u8(..8) {
        0 => (bias * (2.0 * random.f64() - 1.0)).exp2(),
        1 => bias.sqrt() * random.f64(),
        2 | 3 => (-40.0 * random.f64()).exp2(),
        4 => random.f64(),
        _ => 7.0 * random.f64(),
    }
}

#[test]
fn each_part_is_within_its_bound_above_the_real_axis() {
    for part in [Type::F32, Type::F64] {
        let subject = Subject::new(ComplexWofz, part);
        let (kernels, random) = (kernels(subject), &mut Rng::with_seed(1));
        let mut oracle = Oracle::new(&subject.function()).unwrap();
        let reference = Interpreter::new(&subject.function()).unwrap();
        let mut point = || {
            let sign = if random.bool() { 1.0 } else { -1.0 };
            [sign * magnitude(random, part), magnitude(random, part)]
        };
        // At these the residue's factor is subnormal.
        for z in (0..SAMPLES).map(|_| point()).chain([[1e-36, 4.8], [1e-305, 4.8]]) {
            let z = subject.scalars(&z);
            // Each part is judged beside the true value of the other.
            let truth = reference.call(&z);
            let rows = kernels.each_ref().map(|it| it.call(&z));
            let rows = rows.map(|w| [w[0], truth[1], truth[0], w[1]]).concat();
            let bounds = [REAL_PART, IMAGINARY_PART].into_iter().cycle();
            for (verdict, bound) in oracle.judge_each(&z, &rows).unwrap().iter().zip(bounds) {
                assert!(verdict.ulps <= bound, "{part} at {:?}: {verdict:?}", numbers(&z));
            }
        }
    }
}

#[test]
fn the_larger_part_is_within_its_bound() {
    for part in [Type::F32, Type::F64] {
        let subject = Subject { returns_parts: false, ..Subject::new(ComplexWofz, part) };
        let (kernels, random) = (kernels(subject), &mut Rng::with_seed(2));
        let mut oracle = Oracle::new(&subject.function()).unwrap();
        for _ in 0..SAMPLES {
            let [x, mut y] = [(); 2].map(|()| magnitude(random, part).min(1e7));
            if random.u8(..8) == 0 {
                // Beside the diagonal, the Gaussian stays finite while its angle grows.
                y = x * (1.0 + random.f64() / (1.0 + x * x));
            }
            let y = if random.u8(..4) == 0 { y } else { -y };
            let (z, mirrored) = (subject.scalars(&[x, y]), subject.scalars(&[x, y.abs()]));
            for kernel in &kernels {
                let ulp = |z| {
                    let w = numbers(&kernel.call(z));
                    spacing(part, w[0].abs().max(w[1].abs()))
                };
                let verdict = oracle.judge(&z, &kernel.call(&z)).unwrap();
                let ulps = verdict.ulps * (ulp(&z) / ulp(&mirrored)).min(1.0);
                assert!(ulps <= LARGER_PART, "{part} at {:?}: {verdict:?}", numbers(&z));
            }
        }
    }
}

#[test]
fn special_values_are_those_of_folding() {
    let values = [0.0, -0.0, 1.0, -1.0, 2000.0, -2000.0, f64::INFINITY, -f64::INFINITY, f64::NAN];
    for part in [Type::F32, Type::F64] {
        let subject = Subject::new(ComplexWofz, part);
        let (kernels, reference) =
            (kernels(subject), Interpreter::new(&subject.function()).unwrap());
        for point in grid(&values, 2) {
            let z = subject.scalars(&point);
            let want = numbers(&reference.call(&z));
            for got in kernels.each_ref().map(|it| numbers(&it.call(&z))) {
                let agrees = got.iter().zip(&want).all(|(&got, &want)| match want {
                    _ if want.is_nan() => got.is_nan(),
                    _ if want.is_normal() => (got / want - 1.0).abs() < 1e-5,
                    _ => got.to_bits() == want.to_bits(),
                });
                assert!(agrees, "{part} at {point:?}: {got:?}, not {want:?}");
            }
        }
    }
}
