//! Every math function, called by its name in a formula, in f32 and f64 and in each tier.

use std::sync::LazyLock;

use estrin_ir::{Flags, Scalar, Signature, Tier, Type};
use estrin_math::{SPECS, Spec};
use estrin_testing::functions::{alone, between, call, draw};
use estrin_testing::midpoints::hard_to_round;
use estrin_testing::{samples, targets};
use fastrand::Rng;

use crate::executors::INTERPRETER;
use crate::subject::{Call, Kernel, Language, Settings, Subject, elements};

/// How many functions share a reproducible kernel. Each result takes one of a shader's few buffers.
const TOGETHER: usize = 8;

/// Each function alone, by the target's own recipe, is within its bound.
pub static BOUNDED: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let subject = |spec: &'static Spec, (ty, tier)| {
        let function = alone(spec.opcode, ty, Flags::empty());
        let kernel = Kernel::interpreted(&function, rows(&[spec], ty));
        let kernel = Kernel { bound: Some((spec, tier)), ..kernel };
        formula(&[spec], Settings { tier, ..Settings::default() }, kernel)
    };
    SPECS.iter().flat_map(|&spec| cases().map(move |case| subject(spec, case))).collect()
});

/// In the `correct` tier each gives the reference's bits, also where it is hardest to round. The
/// narrow types differ from f32 in the same way for every function, so a few stand for them.
pub static CORRECT: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let subject = |(spec, ty): (&Spec, Type)| {
        let rows = [rows(&[spec], ty), hard_to_round(spec, ty)].concat();
        let kernel = Kernel::interpreted(&alone(spec.opcode, ty, Flags::empty()), rows);
        formula(&[spec], Settings { tier: Tier::Correct, ..Settings::default() }, kernel)
    };
    let single = SPECS.iter().filter(|it| it.has(Type::F32, Tier::Correct));
    let narrow = [("exp2", Type::F16), ("hypot", Type::BF16)];
    let narrow = narrow.map(|(name, ty)| (Spec::named(name).unwrap(), ty));
    single.map(|&spec| (spec, Type::F32)).chain(narrow).map(subject).collect()
});

/// Under `--reproducible`, each gives the bits that `interp` gives.
pub static REPRODUCIBLE: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let subject = |specs: &[&Spec], (ty, tier)| {
        let rows = rows(specs, ty);
        let signature = Signature::new(vec![ty; rows[0].len()], vec![ty; specs.len()]);
        let call = |arguments| Call { arguments, expected: Vec::new(), tolerance: 0 };
        let calls = rows.into_iter().map(call).collect();
        let kernel =
            Kernel { name: "f".into(), signature, calls, bound: None, reduced_length: None };
        let settings = Settings { tier, reproducible: true, ..Settings::default() };
        INTERPRETER.expecting_own_results(formula(specs, settings, kernel))
    };
    let real =
        SPECS.chunks(TOGETHER).flat_map(|specs| cases().map(move |case| subject(specs, case)));
    real.chain([Type::F32, Type::F64].into_iter().flat_map(without_specs)).collect()
});

/// The functions that have no `Spec`, and that no MLIR can name.
fn without_specs(ty: Type) -> [Subject; 3] {
    let (int, complex) = (Type::Int(ty.bits()), Type::Complex(ty.format().unwrap()));
    let exact = "m, e = frexp(x); ldexp(x, n >> 20), m, e, spacing(x), lcm(n, n >> 7 << 3)";
    [
        ("z = complex(x, y); exp2(z), asin(z), atanh(z), z**int8(n % 9)", vec![complex; 4]),
        ("wofz(complex(x, y)), voigt_profile(x, y, 0.5)", vec![complex, ty]),
        (exact, vec![ty, ty, Type::I32, ty, int]),
    ]
    .map(|(body, outputs)| {
        let text = format!("f(x: {ty}, y: {ty}, n: {int}) = {body}");
        let (rng, hypot) = (&mut Rng::with_seed(0), Spec::named("hypot").unwrap());
        let call = |mut arguments: Vec<_>| {
            arguments.push(samples::random(rng, int));
            Call { arguments, expected: Vec::new(), tolerance: 0 }
        };
        let calls = rows(&[hypot], ty).into_iter().map(call).collect();
        let signature = Signature::new(vec![ty, ty, int], outputs);
        let kernel =
            Kernel { name: "f".into(), signature, calls, bound: None, reduced_length: None };
        INTERPRETER.expecting_own_results(Subject {
            label: format!("`{text}`"),
            text,
            language: Language::Formula,
            settings: Settings { reproducible: true, ..Settings::default() },
            kernels: vec![kernel],
        })
    })
}

pub fn cases() -> impl Iterator<Item = (Type, Tier)> {
    [Type::F32, Type::F64].into_iter().flat_map(|ty| Tier::BOUNDED.map(|tier| (ty, tier)))
}

/// `f(x0: f32, x1: f32) = exp(x0), hypot(x0, x1)`
fn formula(specs: &[&Spec], settings: Settings, kernel: Kernel) -> Subject {
    let inputs = kernel.signature.inputs.iter().enumerate();
    let head: Vec<_> = inputs.map(|(place, ty)| format!("x{place}: {ty}")).collect();
    let calls: Vec<_> = specs.iter().map(|spec| call(spec)).collect();
    let text = format!("f({}) = {}", head.join(", "), calls.join(", "));
    let label = format!("`{text}`, {}", settings.tier.name());
    Subject { label, text, language: Language::Formula, settings, kernels: vec![kernel] }
}

/// The first batch is everyday, so that it stays on the hot path. Later ones mix in rare cases.
pub fn rows(specs: &[&Spec], ty: Type) -> Vec<Vec<Scalar>> {
    let arity = specs.iter().map(|spec| spec.arity()).max().unwrap();
    let (rng, edges) = (&mut Rng::with_seed(0), samples::edges(ty));
    let batch = targets::largest_batch();
    let number = |x| Scalar::from_f64(ty, x).unwrap();
    let mut argument = |row: usize, place: usize| {
        let spec = specs[row % specs.len()];
        let own_place = place.min(spec.arity() - 1);
        match row.checked_sub(batch) {
            None => number(between(&spec.everyday[own_place], rng)),
            Some(edge) if edge < edges.len() && place == 0 => edges[edge],
            Some(_) if rng.bool() => number(draw(spec, own_place, rng)),
            Some(_) => samples::random(rng, ty),
        }
    };
    (0..elements()).map(|row| (0..arity).map(|place| argument(row, place)).collect()).collect()
}
