//! Runs a function's variants at consecutive f32s, and keeps only the inputs that may be the worst.
//!
//! Every input passes through here, so each step is a compiled kernel on arrays that are reused.

use estrin::{Element, Input, Kernel, Output, Program};
use estrin_ir::{Tier, Type};

use super::judge::{Batch, SCREEN_ERROR, Worst};
use super::variants::{Subject, options};
use crate::Result;

/// Inputs that are sifted at once, few enough to stay in the cache.
pub const LENGTH: u32 = 1 << 16;

/// Formulas have no way to a float from its bits.
const FLOATS: &str = "
func.func @floats(%first: i32, %offset: i32) -> f32 {
  %bits = arith.addi %first, %offset : i32
  %float = arith.bitcast %bits : i32 to f32
  return %float : f32
}";

/// What all variants are held against: the f32 nearest to the estimate, the size of a ULP, and how
/// many ULPs the estimate is above that f32. At a power of two the ULP is the lesser one, below it.
const YARDSTICK: &str = "f(estimate: f64, scale: f64) =
    nearest = float32(estimate)
    size = minimum(maximum(abs(nearest), float32(scale)), 0x1.fffffep127)
    ulp = size - nextafter(size, 0)
    nearest, ulp, float32((estimate - nearest) / ulp)";

/// 1 unless `got` is the nearest f32, or is within `limit` ULPs and in the image from `low` to `high`.
const IS_SUSPECT: &str =
    "f(got: f32, nearest: f32, ulp: f32, offset: f32, limit: f32, low: f32, high: f32) =
    is_near = (abs((got - nearest) / ulp - offset) <= limit) & (low <= got <= high)
    has_sign = signbit(got) == signbit(nearest)
    uint8(~((is_near | (got == nearest)) & has_sign | isnan(got) & isnan(nearest)))";

pub struct Sieve<'s> {
    subject: &'s Subject,
    offsets: Vec<i32>,
    floats: Kernel,
    /// The function's own f64 kernel, on f32 arguments. Either tier is fine enough.
    estimate: Kernel,
    yardstick: Kernel,
    is_suspect: Kernel,
}

/// One thread's arrays.
#[derive(Default)]
pub struct Buffers {
    x: Vec<f32>,
    estimates: Vec<f64>,
    scales: Vec<f64>,
    yardstick: [Vec<f32>; 3],
    /// For each variant.
    results: Vec<Vec<f32>>,
    marks: Vec<u8>,
}

impl<'s> Sieve<'s> {
    pub fn new(subject: &'s Subject) -> Result<Self> {
        assert!(subject.ty == Type::F32 && subject.spec.arity() == 1);
        let options = options(Tier::Fast)?;
        let compile = |formula: &str| Program::from_formula(formula)?.compile(&[], &options);
        Ok(Sieve {
            subject,
            offsets: (0..LENGTH as i32).collect(),
            floats: Program::from_mlir(FLOATS)?.compile(&[], &options)?,
            estimate: compile(&format!("f(x: f32) = {}(float64(x))", subject.spec.name()))?,
            yardstick: compile(YARDSTICK)?,
            is_suspect: compile(IS_SUSPECT)?,
        })
    }

    /// Of the `length` floats from the bits `first` on, those at which some variant may beat its worst.
    pub fn sift(
        &self,
        first: u32,
        length: usize,
        worsts: &[Worst],
        buffers: &mut Buffers,
    ) -> Batch {
        let Buffers { x, estimates, results, .. } = buffers;
        let offsets = Input::new(&self.offsets[..length]);
        run(&self.floats, &[Input::scalar(&(first as i32)), offsets], [&mut *x], length);
        run(&self.estimate, &[Input::new(x)], [estimates], length);
        results.resize(worsts.len(), Vec::new());
        for (variant, got) in self.subject.variants.iter().zip(results) {
            run(&variant.kernel, &[Input::new(x)], [got], length);
        }

        // A scale takes a call for each input, and can only clear more of them. So it is asked last.
        buffers.scales.clear();
        let mut suspects = Vec::new();
        if let Some(scale) = self.subject.spec.error_scale {
            if !self.mark(worsts, buffers, |marks| marks.contains(&1)) {
                return batch_of(&suspects, buffers);
            }
            buffers.scales.extend(buffers.x.iter().map(|&x| scale(&[x.into()])));
        }
        self.mark(worsts, buffers, |marks| {
            suspects.extend(places_of_ones(marks));
            false
        });
        suspects.sort_unstable();
        suspects.dedup();
        batch_of(&suspects, buffers)
    }

    /// Hands `stop` each variant's marks, which are 1 at its suspects, until that gives true.
    fn mark(
        &self,
        worsts: &[Worst],
        buffers: &mut Buffers,
        mut stop: impl FnMut(&[u8]) -> bool,
    ) -> bool {
        let Buffers { x, estimates, scales, yardstick, results, marks } = buffers;
        let scale = if scales.is_empty() { Input::scalar(&0.0_f64) } else { Input::new(scales) };
        run(&self.yardstick, &[Input::new(estimates), scale], yardstick.each_mut(), x.len());
        let image = &self.subject.spec.image;
        // Nothing beats an infinite error.
        results.iter().zip(worsts).filter(|(_, it)| it.ulps.is_finite()).any(|(got, worst)| {
            let limits =
                [worst.ulps - SCREEN_ERROR, *image.start(), *image.end()].map(|it| it as f32);
            let arrays = [got].into_iter().chain(&*yardstick).map(|array| Input::new(array));
            let inputs = Vec::from_iter(arrays.chain(limits.iter().map(Input::scalar)));
            run(&self.is_suspect, &inputs, [&mut *marks], x.len());
            stop(marks)
        })
    }
}

fn batch_of(places: &[usize], Buffers { x, estimates, results, .. }: &Buffers) -> Batch {
    let pick = |all: &Vec<f32>| places.iter().map(|&it| f64::from(all[it])).collect();
    Batch {
        points: places.iter().map(|&it| [x[it].into(), 0.0, 0.0]).collect(),
        results: results.iter().map(pick).collect(),
        estimates: Some(places.iter().map(|&it| estimates[it]).collect()),
    }
}

pub fn run<T: Element + Default, const N: usize>(
    kernel: &Kernel,
    inputs: &[Input],
    outputs: [&mut Vec<T>; N],
    length: usize,
) {
    let mut outputs = outputs.map(|output| {
        output.resize(length, T::default());
        Output::new(output)
    });
    kernel.run(inputs, &mut outputs).expect("the types fit");
}

/// Ones are few, and `contains` passes over zeros quickly.
pub fn places_of_ones(marks: &[u8]) -> impl Iterator<Item = usize> {
    const CHUNK: usize = 256;
    let marks = if marks.contains(&1) { marks } else { &[] };
    let chunks = marks.chunks(CHUNK).enumerate().filter(|(_, chunk)| chunk.contains(&1));
    chunks.flat_map(|(index, chunk)| {
        (index * CHUNK..).zip(chunk).filter(|&(_, &mark)| mark == 1).map(|(place, _)| place)
    })
}
