//! Seeded random programs, whose derivatives are held to differences.

use estrin::{DType, ErrorKind, Input, Program};
use estrin_ir::{Scalar, Type};
use fastrand::Rng;

use super::{at, oracle, results};

/// `A` and `B` stand for earlier values. No step makes much of a small error.
const ELEMENTWISE: &[&str] = &[
    "sin(A) * B",
    "A - cos(A * B)",
    "tanh(A) + B / (2 + A * A)",
    "exp(-A * A) * 3",
    "sqrt(1 + A * A) - log(2 + B * B)",
    "(1.5 + sin(A))**cos(B)",
    "atan2(A, 2 + B * B)",
    "hypot(A, 1) * expit(B)",
    "where(A > 0.1, log(A), A * B)",
    "maximum(A, B / 2) - abs(B + 0.25)",
    "fma(A, A, -B) / 4",
    "logaddexp(A, B)",
    "abs(exp(complex(sin(A), B)) + 4)",
    "(complex(A, 1)**3 / complex(2, B)).imag / (1 + A**4)",
];

/// `#` stands for an axis.
const OF_ARRAYS: &[&str] = &[
    "sin(A) * B",
    "where(A > 0, sqrt(A + 0.5), B)",
    "sum(A * B, #)",
    "prod(1 + A / 4, #)",
    "A * log(1 + mean(B**2))",
    "sqrt(1 + sum(A * A)) + B",
    "nanvar(where(A > -1, A, nan), #, keepdims=True) + std(B + [0, 1][:, None, None, None])",
    "A - max(A, axis=#, keepdims=True)",
    "exp(A) / sum(exp(A), #, keepdims=True)",
    "A[1:] * A[:-1]",
    "A[..., ::-2].T * sum(A[..., 1::3]) + A[-1].sum()",
    "A[..., None] * [1.5, 2, 3]",
    "transpose(A[None, ..., None][:, 0], (-1, 0, 1))",
    "A.reshape(-1, 2)",
    "stack((A, A * A), #)",
    "concatenate((A, cos(A), A[:0]), 0)",
    "A @ cos(A).T",
    "take(A, [[2, -7], [2, 0]], #, mode='wrap')",
    "take(A, [0, -1, 0])",
    "interp(A, [-9, -1, 0.5, 9], sin(mean(B) * [3, 1, 2, 0]))",
];

/// Statements that follow the two `names`, with `suffix` on each new name, and the last of these.
fn statements(steps: &[&str], names: [&str; 2], suffix: &str, seed: u64) -> (String, String) {
    let (mut rng, mut text) = (Rng::with_seed(seed), String::new());
    let mut names = names.map(String::from).to_vec();
    for number in 0..rng.usize(1..6) {
        let step = rng.choice(steps).unwrap().replace('#', ["0", "-1"][rng.usize(..2)]);
        let step = step.replace('A', &names[names.len() - 1]);
        let step = step.replace('B', &names[rng.usize(..names.len())]);
        names.push(format!("v{number}{suffix}"));
        text += &format!("v{number}{suffix} = {step}; ");
    }
    (text, names.pop().unwrap())
}

#[test]
fn elementwise_programs_agree_with_high_precision_differences() {
    for seed in 0..40 {
        let [(text, y), (above, high), (below, low)] =
            [("x", ""), ("(x + h)", "h"), ("(x - h)", "l")]
                .map(|(x, suffix)| statements(ELEMENTWISE, ["w", x], suffix, seed));
        let mut rng = Rng::with_seed(seed);
        let point = [0; 2].map(|_| rng.f64() * 4.0 - 2.0);
        let formula = format!(
            "f(x, w) = {text}d = diff({y}, x); g = diff(sum({y}), x); d, g, diff(d, x), diff(sum(g), x)"
        );
        let got = at(&formula, &[&point[..1], &point[1..]]);
        let differences = [
            format!("({high} - {low}) / (2 * h)"),
            format!("({high} - 2 * {y} + {low}) / (h * h)"),
        ];
        for (difference, got) in differences.iter().zip(got.chunks(2)) {
            let reference = format!("f(x, w) = h = 0x1p-50; {text}{above}{below}{difference}");
            let scalar = |x| Scalar::from_f64(Type::F64, x).unwrap();
            // With 1 added, a derivative that is zero can be told from its neighbours.
            let mut oracle = oracle(&format!("{reference} + 1"), DType::F64);
            let truth =
                oracle.judge(&point.map(scalar), &[scalar(got[0] + 1.0)]).unwrap().truth - 1.0;
            let is_near = |it: &f64| (it - truth).abs() < 1e-13 * (1.0 + truth.abs());
            assert!(got.iter().all(is_near), "{formula} at {point:?}: {got:?}, not {truth}");
        }
    }
}

/// Along a direction `v`, each mode gives the first derivative, and each over reverse mode the second.
#[test]
fn both_modes_agree_with_differences_on_whole_arrays() {
    let mut computed = 0;
    for seed in 0..45 {
        let (text, y) = statements(OF_ARRAYS, ["w", "u"], "", seed);
        let formula = format!(
            "f(x, w, v, t: uniform) = u = x + t * v; {text}y = sum(sin({y})); g = sum(diff(y, u) * v); \
             y, g, diff(y, t), diff(g, t), sum(diff(g, u) * v)"
        );
        let mut rng = Rng::with_seed(!seed);
        let shape: Vec<usize> =
            (0..rng.usize(1..3)).map(|_| rng.choice([2, 3, 4, 10]).unwrap()).collect();
        let [own, other] =
            [0; 2].map(|_| Vec::from_iter(shape.iter().map(|&it| [it, it, it, 1][rng.usize(..4)])));
        let arrays = [&own, &other, &own].map(|shape| {
            (Vec::from_iter((0..shape.iter().product()).map(|_| rng.f64() * 2.0 - 1.0)), shape)
        });
        let program = Program::from_formula(&formula).unwrap();
        let kernel = program.compile(&[], &estrin::Options::default()).unwrap();
        let at = |t: f64| {
            let inputs = arrays.iter().map(|it| Input::new(&it.0).with_shape(it.1).unwrap());
            super::run(&kernel, &Vec::from_iter(inputs.chain([Input::scalar(&t)])))
                .map(|it| it.concat())
        };
        let here = match at(0.0) {
            Ok(here) => here,
            Err(error) => {
                assert_ne!(error.kind(), ErrorKind::Program, "{formula}");
                continue;
            }
        };
        let (above, below) = (at(1e-6).unwrap(), at(-1e-6).unwrap());
        for (order, got) in here[1..].chunks(2).enumerate() {
            let difference = (above[order] - below[order]) / 2e-6;
            let is_near = |it: &f64| (it - difference).abs() < 1e-6 * (1.0 + difference.abs());
            let label = format!("{seed}: {formula} on {own:?} and {other:?}");
            assert!(
                got.iter().all(is_near) || here[0].is_nan(),
                "{label}: {got:?}, not {difference}"
            );
        }
        computed += usize::from(!here[0].is_nan());
    }
    assert!(computed > 22, "{computed}");
}

#[test]
fn the_gradient_of_any_slices_has_each_element_once_for_each() {
    let shape = [7, 12];
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut subscript = |length: i64| match rng.usize(..5) {
            0 => rng.i64(-length..length).to_string(),
            _ => {
                let step = rng.choice([1, 1, 1, -1, 2, -2, 3, 5, 20]).unwrap();
                let [start, stop] = [0; 2].map(|_| rng.bool().then(|| rng.i64(-9..9).to_string()));
                format!("{}:{}:{step}", start.unwrap_or_default(), stop.unwrap_or_default())
            }
        };
        let slices = [0; 3].map(|_| format!("x[{}, {}]", subscript(7), subscript(12)));
        // Each element is its own number, so the slices say which ones they hold.
        let squares = slices.each_ref().map(|it| format!("sum({it}**2)")).join(" + ");
        let formula = format!("diff({squares}, x), {}", slices.join(", "));
        let x: Vec<f64> = (0..84).map(f64::from).collect();
        let inputs = [Input::new(&x).with_shape(&shape).unwrap()];
        let got = results(&Program::from_formula(&formula).unwrap(), &inputs).unwrap();
        let mut expected = vec![0.0; 84];
        got[1..].concat().into_iter().for_each(|it| expected[it as usize] += 2.0 * it);
        assert_eq!(got[0], expected, "{formula}");
    }
}
