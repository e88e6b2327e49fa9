//! Holds the `correct` tier to the reference, bit for bit: at every input where there are at most 2^32,
//! and otherwise at a search's hardest. docs/reference/accuracy.md describes the method.
//!
//! The screen is the function's `fast` kernel in f64, which shares no coefficient with the code under
//! test. Where every number within its margin rounds to what a variant gave, that variant passes. The
//! reference decides every other input.

use std::ops::Range;
use std::sync::Mutex;

use estrin::{Element, Input, Kernel, Program};
use estrin_eval::Interpreter;
use estrin_ir::{Opcode, Scalar, Tier, Type};
use estrin_passes::simplify::context::ScalarFacts;
use estrin_testing::functions::{alone, call};
use estrin_testing::midpoints::{Gauge, nearest_midpoint};
use fastrand::Rng;
use half::{bf16, f16};
use rayon::prelude::*;

use super::inputs::Format;
use super::sieve::{LENGTH, places_of_ones, run};
use super::variants::{Subject, options};
use crate::Result;

/// The relative error that the screen is allowed: 128 ULP or more, where its bound is 3.5.
const MARGIN: &str = "0x1p-45";

/// For a function with so few inputs that the reference can afford all that an f32 would misround.
const WIDE_MARGIN: &str = "0x1p-19";

/// Batches that cover 2^32 inputs.
const ALL_BATCHES: u32 = 1 << 16;

/// Of a function of two f32s.
const SEARCHED_BATCHES: u32 = 1 << 14;

/// 1 unless the three are the same float, or are all NaNs.
const IS_SUSPECT: &str = "same(a, b) = (a == b) & (signbit(a) == signbit(b)) | isnan(a) & isnan(b)
f(got, lower, upper) = uint8(~(same(got, lower) & same(got, upper)))";

#[derive(Default)]
pub struct Findings {
    /// For each variant, arguments at which it is wrong.
    pub wrong: Vec<Option<Vec<Scalar>>>,
    pub referred: Vec<Referred>,
}

/// Arguments that the reference decided, after their true value's relative distance from a midpoint.
pub type Referred = (f64, Vec<Scalar>);

impl Findings {
    /// Those on a midpoint, or as near as a tiny `atan2` can be, and the others from the nearest on.
    pub fn ties_and_others(&self) -> (&[Referred], &[Referred]) {
        self.referred.split_at(self.referred.partition_point(|it| it.0 < 1e-30))
    }
}

/// Whether [`usual_batches`] cover every input.
pub fn is_exhaustive(subject: &Subject) -> bool {
    subject.ty.bits() as usize * subject.spec.arity() <= 32
}

pub fn usual_batches(subject: &Subject) -> Range<u32> {
    match subject.ty.bits() as usize * subject.spec.arity() {
        16 => 0..1,
        32 => 0..ALL_BATCHES,
        _ => 0..SEARCHED_BATCHES,
    }
}

/// In each batch the first argument takes consecutive bit patterns, and any second one is fixed.
pub fn prove(subject: &Subject, batches: Range<u32>) -> Result<Findings> {
    let prover = Prover::new(subject)?;
    match subject.ty {
        Type::F16 => prover.try_all::<f16>(batches),
        Type::BF16 => prover.try_all::<bf16>(batches),
        _ => prover.try_all::<f32>(batches),
    }
    let mut findings = prover.findings.into_inner().expect("no task panicked");
    let key = |it: &Referred| (it.0.to_bits(), Vec::from_iter(it.1.iter().map(|x| x.bits)));
    findings.referred.sort_by_cached_key(key);
    findings.referred.dedup();
    Ok(findings)
}

trait Float: Element + Default + Copy + Into<f64> + Send {}
impl<T: Element + Default + Copy + Into<f64> + Send> Float for T {}

struct Prover<'s> {
    subject: &'s Subject,
    offsets: Vec<i32>,
    /// The floats whose bits are `first + step * offset`.
    floats: Kernel,
    /// What the two ends of the screen's margin round to.
    screen: Kernel,
    is_suspect: Kernel,
    /// See [`aim`].
    aim: Option<Kernel>,
    reference: Interpreter,
    /// It rounds to f64.
    wide_reference: Interpreter,
    findings: Mutex<Findings>,
}

/// One thread's arrays.
#[derive(Default)]
struct Buffers<T> {
    x: [Vec<T>; 2],
    ends: [Vec<T>; 2],
    got: Vec<T>,
    marks: Vec<u8>,
}

/// A formula for the second argument with which `x` has about the result `midpoint`. It is a NaN unless
/// the exact solution is within 2^-44 of a float, and so 2^20 times nearer than most.
fn aim(opcode: Opcode) -> String {
    let solution = match opcode {
        Opcode::PowF => "log(abs(midpoint)) / log(abs(float64(x)))",
        Opcode::Atan2 => "x / tan(midpoint)",
        Opcode::Hypot => "sqrt((midpoint - x) * (midpoint + x))",
        _ => unreachable!("{opcode:?} has no correct rounding of two arguments"),
    };
    format!(
        "f(x: f32, midpoint: f64) = y = {solution}
        where(abs(float32(y) - y) < abs(y) * 0x1p-44, float32(y), nan)"
    )
}

impl<'s> Prover<'s> {
    fn new(subject: &'s Subject) -> Result<Self> {
        let (&Subject { spec, ty, .. }, dtype) = (subject, subject.dtype());
        let options = options(Tier::Fast)?;
        let compile =
            |formula: &str, types: &[_]| Program::from_formula(formula)?.compile(types, &options);
        let narrowed = if ty == Type::F32 { "arith.bitcast" } else { "arith.trunci" };
        let floats = format!(
            "func.func @floats(%first: i32, %step: i32, %offset: i32) -> {ty} {{
              %distance = arith.muli %step, %offset : i32
              %sum = arith.addi %first, %distance : i32
              %bits = {narrowed} %sum : i32 to i{width}
              %float = arith.bitcast %bits : i{width} to {ty}
              return %float : {ty}
            }}",
            width = ty.bits()
        );
        let margin = if usual_batches(subject).len() == 1 { WIDE_MARGIN } else { MARGIN };
        let (wide, cast) =
            (call(spec).replace("x0", "float64(x0)"), ty.to_string().replace('f', "float"));
        let screen = format!("y = {wide}; {cast}(y * (1 - {margin})), {cast}(y * (1 + {margin}))");
        let aim = (!is_exhaustive(subject)).then(|| compile(&aim(spec.opcode), &[]));
        let reference = |ty| Interpreter::new(&alone(spec.opcode, ty, Default::default()));
        let wrong = vec![None; subject.variants.len()];
        Ok(Prover {
            subject,
            offsets: (0..LENGTH as i32).collect(),
            floats: Program::from_mlir(&floats)?.compile(&[], &options)?,
            screen: compile(&screen, &vec![dtype; spec.arity()])?,
            is_suspect: compile(IS_SUSPECT, &[dtype; 3])?,
            aim: aim.transpose()?,
            reference: reference(ty).expect("the function is one op"),
            wide_reference: reference(Type::F64).expect("the function is one op"),
            findings: Mutex::new(Findings { wrong, referred: Vec::new() }),
        })
    }

    fn try_all<T: Float>(&self, batches: Range<u32>) {
        let Subject { spec, ty, .. } = *self.subject;
        let start = || (Buffers::<T>::default(), Gauge::new(spec));
        batches.into_par_iter().for_each_init(start, |(buffers, gauge), batch| {
            // A narrow first argument takes all its values in each batch.
            let mut starts = [batch << 16, batch];
            if self.aim.is_some() {
                let point = Format(ty).point(spec, &[], &mut Rng::with_seed(batch.into()));
                let [x, y] = [point[0], point[1]].map(|it| (it as f32).to_bits());
                starts = [x.wrapping_sub(LENGTH - 1), y];
            }
            for (place, column) in buffers.x.iter_mut().enumerate().take(spec.arity()) {
                let [first, step] = [starts[place] as i32, (place == 0).into()];
                let inputs =
                    [Input::scalar(&first), Input::scalar(&step), Input::new(&self.offsets)];
                run(&self.floats, &inputs, [column], LENGTH as usize);
            }
            self.try_batch(buffers, gauge);
            if let Some(aim) = &self.aim {
                self.try_aimed(aim, buffers, gauge);
            }
        });
    }

    fn try_batch<T: Float>(
        &self,
        Buffers { x, ends, got, marks }: &mut Buffers<T>,
        gauge: &mut Gauge,
    ) {
        let x = &x[..self.subject.spec.arity()];
        let (inputs, length) = (Vec::from_iter(x.iter().map(|it| Input::new(it))), x[0].len());
        run(&self.screen, &inputs, ends.each_mut(), length);
        // The reference's results, by their place in the batch.
        let mut decided = std::collections::HashMap::new();
        for (number, variant) in self.subject.variants.iter().enumerate() {
            if self.findings().wrong[number].is_some() {
                continue;
            }
            run(&variant.kernel, &inputs, [&mut *got], length);
            let compared = [&*got, &ends[0], &ends[1]].map(|it| Input::new(it));
            run(&self.is_suspect, &compared, [&mut *marks], length);
            let wrong = places_of_ones(marks).find_map(|place| {
                let arguments: Vec<_> = x.iter().map(|column| self.scalar(column[place])).collect();
                let right = *decided.entry(place).or_insert_with(|| self.refer(&arguments, gauge));
                let got = self.scalar(got[place]);
                (got != right && !(got.is_nan() && right.is_nan())).then_some(arguments)
            });
            if wrong.is_some() {
                self.findings().wrong[number] = wrong;
            }
        }
    }

    /// Gives each first argument of a batch the second one that brings it nearest to one midpoint,
    /// and tries the few pairs that come very near.
    fn try_aimed<T: Float>(&self, aim: &Kernel, buffers: &mut Buffers<T>, gauge: &mut Gauge) {
        let Buffers { x: [x, y], got: aimed, marks, .. } = buffers;
        let last = [&*x, y].map(|column| self.scalar(column[column.len() - 1]));
        let result = self.reference.call(&last)[0].to_f64().expect("it is a float");
        if !result.is_finite() {
            return;
        }
        let midpoint = nearest_midpoint(Type::F32, result);
        run(aim, &[Input::new(x), Input::scalar(&midpoint)], [&mut *aimed], x.len());
        // Only a number is not the same as a NaN.
        let nan = f32::NAN;
        let compared = [Input::new(aimed), Input::scalar(&nan), Input::scalar(&nan)];
        run(&self.is_suspect, &compared, [&mut *marks], x.len());
        // With simple enough numbers a whole batch may come near.
        (*x, *y) = places_of_ones(marks).take(16).map(|place| (x[place], aimed[place])).unzip();
        if !x.is_empty() {
            self.try_batch(buffers, gauge);
        }
    }

    /// The right result. Notes how hard it is to round.
    fn refer(&self, arguments: &[Scalar], gauge: &mut Gauge) -> Scalar {
        let x: Vec<_> = arguments.iter().filter_map(|it| it.to_f64()).collect();
        let wide: Vec<_> = x.iter().map(|it| Scalar::new(Type::F64, it.to_bits())).collect();
        let value = f64::from_bits(self.wide_reference.call(&wide)[0].bits);
        let distance = match value.is_finite() {
            true => gauge.error(&x, [nearest_midpoint(self.subject.ty, value), 0.0]),
            false => f64::INFINITY,
        };
        self.findings().referred.push((distance, arguments.to_vec()));
        self.reference.call(arguments)[0]
    }

    fn scalar(&self, x: impl Float) -> Scalar {
        Scalar::from_f64(self.subject.ty, x.into()).expect("the type is a float")
    }

    fn findings(&self) -> std::sync::MutexGuard<'_, Findings> {
        self.findings.lock().expect("no task panicked")
    }
}

#[cfg(test)]
mod tests {
    use estrin_math::Spec;

    use super::*;

    /// With `formula`, in the `correct` tier, as its only variant.
    fn posing_as(name: &str, ty: Type, formula: &str) -> Subject {
        let mut subject =
            Subject::in_tiers(Spec::named(name).unwrap(), ty, &[Tier::Correct]).unwrap();
        let types = vec![subject.dtype(); subject.spec.arity()];
        let program = Program::from_formula(formula).unwrap();
        subject.variants.truncate(1);
        subject.variants[0].kernel =
            program.compile(&types, &options(Tier::Correct).unwrap()).unwrap();
        subject
    }

    #[test]
    fn one_wrong_bit_is_found_whether_or_not_the_screen_decides_it() {
        // The second logarithm is too near a midpoint for the screen.
        for at in [1.5f32.to_bits(), 0x3c41_3d3a] {
            let (x, batch) = (f32::from_bits(at), at >> 16);
            for toward in ["inf", "-inf"] {
                let formula = format!("where(x == {x:?}, nextafter(log(x), {toward}), log(x))");
                let found =
                    prove(&posing_as("log", Type::F32, &formula), batch..batch + 1).unwrap();
                assert_eq!(found.wrong, [Some(vec![Scalar::new(Type::F32, at.into())])]);
            }
        }
    }

    #[test]
    fn a_wrong_sign_of_zero_and_a_second_rounding_are_found() {
        for (name, formula) in [("sin", "sin(x) + 0"), ("exp", "float16(exp(float32(x)))")] {
            let found = prove(&posing_as(name, Type::F16, formula), 0..1).unwrap();
            assert!(found.wrong[0].is_some(), "{formula}");
        }
    }

    #[test]
    fn the_search_finds_hard_pairs() {
        let found = prove(&posing_as("pow", Type::F32, "x ** y"), 0..300).unwrap();
        assert_eq!(found.wrong, [None]);
        assert!(found.referred.iter().any(|it| 0.0 < it.0 && it.0 < 1e-17));
    }
}
