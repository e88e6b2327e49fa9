use std::sync::atomic::AtomicBool;

use estrin_formula::DTypeExt;
use estrin_ir::{Scalar, Tier};
use estrin_math::SPECS;
use estrin_testing::functions::call;
use estrin_testing::samples;
use fastrand::Rng;

use super::*;
use crate::{Accuracy, DType, Input, Kernel, Output, Program};

/// More than a buffer holds.
const COUNT: usize = BUFFER + 2 * LEAN_BATCH;

/// `COUNT` elements, in little-endian words so that any type is aligned.
struct Column(DType, Vec<u64>);

impl Column {
    fn new(dtype: DType) -> Column {
        Column(dtype, vec![0; COUNT * dtype.size() / 8])
    }

    /// Half of the numbers are everyday ones, and the others are apt to be rare cases.
    fn random(rng: &mut Rng, dtype: DType) -> Column {
        let (mut column, ty, size) = (Column::new(dtype), dtype.part().ir(), dtype.part().size());
        for byte in (0..COUNT * dtype.size()).step_by(size) {
            let everyday = Scalar::from_f64(ty, 3.0 * rng.f64()).filter(|_| rng.bool());
            let bits = everyday.unwrap_or_else(|| samples::random(rng, ty)).bits;
            column.1[byte / 8] |= bits << (byte % 8 * 8);
        }
        column
    }

    /// The bits of each part, or `None` for a NaN.
    fn element(&self, index: usize) -> Vec<Option<u64>> {
        let (part, size) = (self.0.part(), self.0.size());
        let at = |byte: usize| Scalar::new(part.ir(), self.1[byte / 8] >> (byte % 8 * 8));
        let parts = (index * size..(index + 1) * size).step_by(part.size()).map(at);
        parts.map(|it| (!it.to_f64().is_some_and(f64::is_nan)).then_some(it.bits)).collect()
    }
}

/// Compares the three codes of a formula, whose arguments are all of `dtype`. Gives how many
/// elements the hot code has flagged, if there is any.
fn compare(formula: &str, dtype: DType, options: &Options) -> Option<usize> {
    let program = Program::from_formula(formula).unwrap();
    let typed = program.typed(&program.bindings(&[], dtype).unwrap(), options).unwrap();
    let (mut function, (inputs, outputs)) = (typed.function, typed.dtypes.unwrap());
    function.signature.set_uniform_inputs(&typed.uniform);
    let rng = &mut Rng::with_seed(1);
    let mut inputs: Vec<_> = inputs.iter().map(|&dtype| Column::random(rng, dtype)).collect();
    let mut results_of = |last: *mut u8, call: &dyn Fn(&[*mut u8])| {
        let mut results: Vec<_> = outputs.iter().map(|&dtype| Column::new(dtype)).collect();
        let arrays = inputs.iter_mut().chain(&mut results).map(|it| it.1.as_mut_ptr().cast());
        call(&arrays.chain([last]).collect::<Vec<_>>());
        let row = |index| results.iter().flat_map(|it| it.element(index)).collect::<Vec<_>>();
        (0..COUNT).map(row).collect::<Vec<_>>()
    };
    let (never, mut flags) = (AtomicBool::new(false), [1_u64; COUNT]);
    let lean = Lean::new(&function, options).unwrap().unwrap();
    let full = Code::full(function, Lengths::Any, options).unwrap();
    // SAFETY: each array has `COUNT` elements of its own, which are whole batches.
    let (expected, results, hot) = unsafe {
        let (stop, flags) = (never.as_ptr().cast(), flags.as_mut_ptr().cast());
        (
            results_of(stop, &|arrays| full.call(arrays, COUNT).unwrap()),
            results_of(stop, &|arrays| lean.call(arrays, COUNT).unwrap()),
            lean.hot.as_ref().map(|hot| results_of(flags, &|arrays| hot.call(arrays, COUNT))),
        )
    };
    assert!(lean.full().is_none());
    for (index, expected) in expected.iter().enumerate() {
        let place = || format!("{formula} of {dtype}, element {index}, with {options:?}");
        assert_eq!(results[index], *expected, "{}", place());
        if let Some(hot) = hot.as_ref().filter(|_| flags[index] == 0) {
            assert!(hot[index] == *expected && !expected.contains(&None), "hot {}", place());
        }
    }
    hot.map(|_| flags.iter().filter(|&&flag| flag != 0).count())
}

/// `precise` and `fast` at every level.
fn settings() -> Vec<Options> {
    let at = |cpu, tier: &Tier| {
        let target = Options::default().target;
        let target = target.with_cpu(cpu).unwrap_or(target);
        Options { target, accuracy: tier.name().parse().unwrap(), ..Options::default() }
    };
    let cpus = ["x86-64-v2", "x86-64-v3", "x86-64-v4"].into_iter();
    cpus.flat_map(|cpu| Tier::BOUNDED.iter().map(move |tier| at(cpu, tier))).collect()
}

#[test]
fn each_function_has_the_bits_of_the_full_code() {
    let settings = settings();
    let mut turns = settings.iter().cycle();
    for spec in SPECS {
        let formula = call(spec);
        for dtype in [DType::F32, DType::F64] {
            let flagged = compare(&formula, dtype, turns.next().unwrap());
            assert_ne!(flagged, Some(COUNT), "{formula}");
        }
        // Or else each type would meet only some of the settings.
        turns.next();
    }
}

#[test]
fn correctly_rounded_functions_have_the_bits_of_the_full_code() {
    let formulas = [
        ("exp(x), log(x), sin(x)", DType::F32),
        ("x**y, arctan2(x, y), hypot(x, y)", DType::F32),
        ("tanh(x), erfc(x)", DType::F16),
    ];
    let mut settings = settings().into_iter().step_by(Tier::BOUNDED.len());
    for (formula, dtype) in formulas {
        let options = Options { accuracy: Accuracy::Correct, ..settings.next().unwrap() };
        assert_ne!(compare(formula, dtype, &options), Some(COUNT), "{formula}");
    }
}

#[test]
fn formulas_have_the_bits_of_the_full_code() {
    let formulas = [
        ("sin(x) * cos(x) + log(y), x > y", DType::F64),
        ("where(x > 0, sin(x), cos(tanh(y)))", DType::F32),
        ("2.5**x + y**1.5 + hypot(x, 3) + arctan2(2, y)", DType::F32),
        ("f(x, k: uniform f64) = exp(k * x) + sin(k) * sin(x)", DType::F64),
        ("exp(x) % y, sin(x)", DType::F16),
        ("exp(z) / sqrt(w), abs(z)", DType::C64),
        ("f(x, n: i8, d: uniform i32) = sin(x) * n, n // d", DType::F32),
    ];
    for ((formula, dtype), options) in formulas.into_iter().zip(settings().iter().rev().cycle()) {
        let flagged = compare(formula, dtype, options);
        assert!(matches!(flagged, Some(1..COUNT)), "{formula}: {flagged:?}");
    }
    let fast = Options { fastmath: "contract,arcp,nsz".parse().unwrap(), ..Options::default() };
    assert_eq!(compare("sin(x * y + 1) / y + x / y", DType::F64, &fast), None);
    // The short cut for a whole exponent is a loop.
    assert_eq!(compare("f(x, k: uniform f64) = x**k", DType::F64, &Options::default()), None);
    assert_eq!(compare("x * y + 1", DType::I16, &Options::default()), None);
}

/// Which of the hot, the whole and the full code a kernel has.
fn compiled(kernel: &Kernel) -> [bool; 3] {
    match kernel.codes().next().unwrap().lean() {
        Some(lean) => [lean.hot.is_some(), lean.whole.values().count() > 0, false],
        None => [false, false, true],
    }
}

#[test]
fn code_is_compiled_when_it_is_needed_or_repaid() {
    let (program, options) = (Program::from_formula("sin(x)").unwrap(), Options::default());
    let eager = program.compile(&[], &options).unwrap();
    let on_demand = || program.compile_with(&[DType::F64.into()], &options).unwrap();
    let after = |kernel: &Kernel, x: &[f64]| {
        let (mut expected, mut in_place) = (x.to_vec(), x.to_vec());
        eager.run(&[Input::new(x)], &mut [Output::new(&mut expected)]).unwrap();
        kernel.run(&[Input::from_output(0)], &mut [Output::new(&mut in_place)]).unwrap();
        assert_eq!(in_place, expected);
        compiled(kernel)
    };
    let (kernel, mut x) = (on_demand(), (2..).take(LONG_RUN).map(f64::from).collect::<Vec<_>>());
    for length in [2, 17, BUFFER, BUFFER + 1, 1000] {
        assert_eq!(after(&kernel, &x[..length]), [true, false, false]);
    }
    x[BUFFER + 5] = 1e300;
    assert_eq!(after(&kernel, &x[..1000]), [true, true, false]);
    let calls = (1..=LONG_RUN / CALL).find(|_| after(&kernel, &x[..2])[2]);
    assert!(calls > Some(1000), "{calls:?}");
    assert_eq!(after(&on_demand(), &x), [false, false, true]);
    assert_eq!(compiled(&eager), [false, false, true]);
}
