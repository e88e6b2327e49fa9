//! Each stage keeps to the error that the rounding test takes for granted. The results alone would
//! seldom show it if one did not.

use std::collections::HashSet;

use estrin_eval::Interpreter;
use estrin_ir::{Builder, Function, MathFeatures, Scalar, Signature};
use estrin_testing::estimates::{Skew, imitate};
use estrin_testing::functions::{between, draw, spec_of};
use estrin_testing::midpoints::{Gauge, hard_to_round};
use estrin_testing::targets::math_features;

use super::*;

/// A function from f32s to the two words of a stage.
fn words(method: Method, arity: usize, stage: Stage, features: MathFeatures) -> Function {
    let signature = Signature::new(vec![Type::F32; arity], vec![Type::F64; 2]);
    let mut function = Function::new("words", signature);
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let mut builder = Builder::new(&mut function.ir, body);
    let words = builder.express(features, |scope| {
        let x: Vec<_> = arguments.iter().map(|&it| scope.expr(it)).collect();
        let DoubleWord { hi, lo } = (method.evaluate)(&x, stage).words();
        [hi.value(), lo.value()]
    });
    builder.terminate(Opcode::Return, &words);
    function
}

fn check(stage: Stage, draws: usize, bound: impl Fn(Opcode) -> f64) {
    for own in crate::SPECS {
        let Some(method) = Method::of(own.opcode) else { continue };
        let spec = spec_of(own.opcode);
        let (mut gauge, mut seen) = (Gauge::new(spec), HashSet::new());
        let variants = math_features().into_iter().flat_map(|features| {
            [Skew::Up, Skew::Down].map(|skew| {
                let mut function = words(method, spec.arity(), stage, features);
                imitate(&mut function, features, skew);
                function
            })
        });
        let variants = variants.filter(|it| seen.insert(it.to_string()));
        let variants: Vec<_> = variants.map(|it| Interpreter::new(&it).unwrap()).collect();

        let rng = &mut fastrand::Rng::with_seed(0);
        let mut inputs = hard_to_round(spec, Type::F32);
        for row in 0..draws {
            let mut x: Vec<_> = (0..spec.arity()).map(|place| draw(spec, place, rng)).collect();
            match (row % 4, spec.opcode) {
                (0, Opcode::PowF) => {
                    x[0] = between(&(0.7..=1.42), rng);
                    x[1] = between(&(-149.0..=127.0), rng) / x[0].log2();
                }
                (0, _) => x[0] = x[0].signum() * between(&(-40.0..=127.0), rng).exp2(),
                (1, _) => x[0] *= between(&(-20.0..=3.0), rng).exp2(),
                _ => {}
            }
            inputs.push(x.into_iter().map(|it| Scalar::from_f64(Type::F32, it).unwrap()).collect());
        }
        for mut arguments in inputs {
            arguments[0].bits &= if method.is_odd { 0x7fff_ffff } else { u64::MAX };
            let x: Vec<_> = arguments.iter().map(|it| it.to_f64().unwrap()).collect();
            if x.iter().zip(spec.domain).any(|(x, domain)| !domain.contains(x)) {
                continue;
            }
            for variant in &variants {
                let words = variant.call(&arguments);
                let words = [0, 1].map(|word| words[word].to_f64().unwrap());
                if is_claimed(spec.opcode, stage, &x, words[0]) {
                    let error = gauge.error(&x, words);
                    assert!(
                        error <= bound(spec.opcode),
                        "{}{x:?}: 2^{}",
                        spec.name(),
                        error.log2()
                    );
                }
            }
        }
    }
}

/// No error is claimed where the argument was clamped, or where no refinement is ever asked for.
fn is_claimed(opcode: Opcode, stage: Stage, x: &[f64], y: f64) -> bool {
    let is_in_range = (two_to(-150)..two_to(129)).contains(&y.abs());
    is_in_range
        && match opcode {
            Opcode::Erf => x[0] <= 4.0,
            Opcode::Tanh => x[0] <= 50.0,
            // Its cubic term is exaggerated on purpose.
            Opcode::Atan | Opcode::Atan2 if stage == Stage::Refinement => y > two_to(-40),
            _ => true,
        }
}

#[test]
fn estimates_keep_to_their_error() {
    check(Stage::Estimate, 800, |_| ESTIMATE_ERROR);
}

#[test]
fn refinements_keep_to_their_error() {
    use Opcode::{Atan2, Hypot, PowF};
    check(Stage::Refinement, 160, |opcode| {
        two_to(if matches!(opcode, Atan2 | Hypot | PowF) { -90 } else { -62 })
    });
}
