//! Formulas with reductions, views and tables, in the library and on the command line.

use std::num::NonZeroUsize;

use estrin::{DType, Error, ErrorKind, Input, Options, Output, Program};
use fastrand::Rng;

use crate::CPUS;
use crate::support::{Folder, f32_bytes, npy, run_words};

/// `A` and `B` stand for earlier values, and `#` for an axis.
const STEPS: &[&str] = &[
    "sin(A) * B",
    "float32(A) + 1",
    "int16(A * 9)",
    "sum(A * B, #)",
    "prod(1 + A / 64, #)",
    "mean(A)",
    "nanvar(sqrt(A), #, ddof=1)",
    "A - max(A, axis=#, keepdims=True)",
    "exp(A) / sum(exp(A), #, keepdims=True)",
    "argmin(A, #) + count_nonzero(A > 0)",
    "norm(A, axis=#)",
    "A[1:] - A[:-1]",
    "A[..., ::-2].T",
    "A[..., None] * [1.5, 2, 3]",
    "A.reshape(-1, 2)",
    "stack((A, A * A), #)",
    "concatenate((A, B), #)",
    "A @ ravel(B[..., :1])",
    "[0.5, 4, 8][int(A > 0) + 1]",
    "take(A, [2, -7], #, mode='wrap')",
    "A[int(max(B) > 0)]",
    "interp(A, [-1, 0, 0.5], [3, 1, 2])",
    "digitize(A, [0.5, 0, -0.5])",
];

fn random_formula(random: &mut Rng) -> String {
    let mut names = vec!["x".to_owned(), "y".to_owned()];
    let mut text = "f(x, y) = ".to_owned();
    for _ in 0..random.usize(1..5) {
        let (a, b) = (random.usize(names.len() - 2..names.len()), random.usize(..names.len()));
        let step = random.choice(STEPS).unwrap().replace('#', ["0", "-1"][random.usize(..2)]);
        let step = step.replace('A', &names[a]).replace('B', &names[b]);
        names.push(format!("v{}", names.len()));
        text += &format!("{} = {step}; ", names[names.len() - 1]);
    }
    let results = names.iter().rev().take(2).map(|name| format!("float64({name})[...]"));
    text + &results.collect::<Vec<_>>().join(", ")
}

/// An array whose axes lie in memory in any order, in either direction and with gaps.
struct Scattered {
    memory: Vec<f64>,
    first: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Scattered {
    /// The elements depend on `seed` and the shape alone.
    fn new(shape: &[usize], seed: u64, random: &mut Rng) -> Scattered {
        let mut order: Vec<usize> = (0..shape.len()).collect();
        random.shuffle(&mut order);
        let (mut strides, mut first, mut size) = (vec![0; shape.len()], 0, 1);
        for axis in order {
            let step = size * random.usize(1..3);
            let is_reversed = random.usize(..4) == 0;
            strides[axis] = if is_reversed { -(step as isize) } else { step as isize };
            first += if is_reversed { step * shape[axis].saturating_sub(1) } else { 0 };
            size = step * shape[axis].max(1);
        }
        let (mut memory, mut values) = (vec![f64::NAN; size], Rng::with_seed(seed));
        for mut rest in 0..shape.iter().product() {
            let mut place = first as isize;
            for (&length, &stride) in shape.iter().zip(&strides) {
                place += (rest % length) as isize * stride;
                rest /= length;
            }
            memory[place as usize] = values.f64() * 4.0 - 2.0;
        }
        Scattered { memory, first, shape: shape.to_vec(), strides }
    }

    fn input(&self) -> Input<'_> {
        Input::strided(&self.memory, self.first, &self.shape, &self.strides).unwrap()
    }
}

/// The shape and the bits of each result, with one NaN for all.
type Results = Vec<(Vec<usize>, Vec<u64>)>;

fn run(formula: &str, options: &Options, arrays: &[Scattered]) -> Result<Results, Error> {
    let kernel = Program::from_formula(formula)?.compile(&[DType::F64; 2], options)?;
    let inputs: Vec<Input> = arrays.iter().map(Scattered::input).collect();
    let shapes = kernel.output_shapes(&inputs)?;
    let mut results: Vec<Vec<f64>> =
        shapes.iter().map(|shape| vec![7.0; shape.iter().product()]).collect();
    kernel.run(&inputs, &mut results.iter_mut().map(|it| Output::new(it)).collect::<Vec<_>>())?;
    let bits = |x: f64| if x.is_nan() { f64::NAN } else { x }.to_bits();
    let results = results.into_iter().map(|result| result.into_iter().map(bits).collect());
    Ok(shapes.into_iter().zip(results).collect())
}

#[test]
fn reproducible_results_are_the_interpreters_for_any_cpu_layout_and_thread_count() {
    let mut computed = 0;
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let formula = random_formula(&mut random);
        let lengths = [0, 1, 2, 2, 3, 3, 4, 5, 8, 17, 40];
        let mut shape: Vec<usize> =
            (0..random.usize(1..4)).map(|_| random.choice(lengths).unwrap()).collect();
        if shape.iter().product::<usize>() < 30 && random.bool() {
            let axis = random.usize(..shape.len());
            shape[axis] *= 131;
        }
        let other: Vec<usize> = shape.iter().map(|&it| [it, it, 1][random.usize(..3)]).collect();
        let [interpreted, compiled] = ["interp", "native"].map(|target| {
            let mut options = Options::default();
            options.target = target.parse().unwrap();
            if target == "native" {
                options.target = options.target.with_cpu(random.choice(CPUS).unwrap()).unwrap();
            }
            (options.reproducible, options.threads) = (true, NonZeroUsize::new(random.usize(1..5)));
            let arrays = [(&shape, seed), (&other, !seed)];
            let arrays = arrays.map(|(shape, seed)| Scattered::new(shape, seed, &mut random));
            run(&formula, &options, &arrays).map_err(|error| error.kind())
        });
        assert!(interpreted == compiled, "{seed}: {formula} on {shape:?} and {other:?}");
        assert_ne!(compiled.as_ref().err(), Some(&ErrorKind::Program), "{formula}");
        computed += usize::from(compiled.is_ok());
    }
    assert!(computed > 75, "{computed}");
}

#[test]
fn the_command_prints_and_saves_results_of_any_shapes() {
    let folder = Folder::new();
    folder.write("m.npy", npy("<f4", "(2, 2)", &f32_bytes(&[1.0, 2.0, 3.0, 5.0])));
    let rows = [
        ("sum(x), max(x)", "1:4:4", "10.0\t4.0\n"),
        ("x - mean(x), argmax(x)", "1:3:2", "-1.0\n1.0\n\n1\n"),
        ("m.T @ [1, -1]", "m.npy", "-2.0\n-3.0\n"),
        ("m[i] * k", "m=m.npy i=-1 k=2", "6.0\n10.0\n"),
        ("f(x, k: uniform) = dot(x, x) * k", "1:2:2 3", "15.0\n"),
        ("sum([1, 2, 4])", "", "7\n"),
    ];
    for (formula, arguments, printed) in rows {
        assert_eq!(folder.succeed(&run_words(formula, arguments)), printed, "{formula}");
    }
    folder.run("m.sum(1), m.max()", "m.npy -o rows.npy -o top.npy");
    assert_eq!(folder.read("rows.npy"), npy("<f4", "(2,)", &f32_bytes(&[3.0, 8.0])));
    assert_eq!(folder.read("top.npy"), npy("<f4", "()", &f32_bytes(&[5.0])));

    let rows = [
        ("m[[0, 2]]", "m.npy -o out.npy", "index 2 is out of bounds"),
        ("sum(m, axis=2)", "m.npy", "axis 2 is out of bounds"),
        ("nanargmax(m * nan)", "m.npy -o out.npy", "All-NaN"),
        ("f(x, k: uniform) = x * k", "1 0:1:2", "`k` is uniform"),
    ];
    for (formula, arguments, message) in rows {
        folder.fail(&run_words(formula, arguments), 1, message);
    }
    for command in ["check", "bench"] {
        folder.fail(&["estrin", command, "-e", "x - mean(x)"], 1, "`mean` is not");
    }
}
