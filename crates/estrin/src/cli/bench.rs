//! `estrin bench`

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use estrin_formula::DTypeExt;
use estrin_ir::Scalar;

use super::array::Array;
use super::common::{Ranges, Subject, Tuning};
use super::{Failure, files, warn};
use crate::check::{Range, validate_ranges};
use crate::program::Body;
use crate::timing::best_seconds;
use crate::{DType, Error, Kernel, Options, Program};

/// The bytes of all arrays together: for the first-level cache, for the last, and for memory.
const SIZES: [usize; 3] = [16 << 10, 2 << 20, 256 << 20];
/// The first result is for arrays of this length.
const FIRST_ELEMENTS: usize = 8;
/// How long each figure is measured for.
const PATIENCE: Duration = Duration::from_millis(200);
/// A size is left out if one run over it would take more seconds than this.
const LONGEST_RUN: f64 = 1.0;
/// So many random elements are repeated: too many for a branch predictor to learn.
const DISTINCT_ELEMENTS: usize = 1 << 18;

#[derive(clap::Args)]
#[command(override_usage = "estrin bench [OPTIONS] (FILE | -e FORMULA)")]
pub(super) struct Args {
    /// MLIR, or a formula; - is standard input
    file: Option<PathBuf>,
    #[command(flatten)]
    ranges: Ranges,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

/// What is drawn for one argument.
struct Argument {
    dtype: DType,
    ends: [f64; 2],
    /// It is one value for the whole call.
    is_uniform: bool,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let threads = Some(NonZeroUsize::MIN);
        let options = Options { threads, ..self.tuning.runnable_options()? };
        let ranges = &self.ranges.ranges;
        let is_bound = |name: &str| ranges.iter().any(|range| range.name == name);
        let program = self.subject.read(self.file.as_deref(), &is_bound)?;
        program.require_elementwise("`bench`")?;
        let names = program.argument_names()?;
        validate_ranges(&names, ranges)?;
        let (name, bindings) = (program.name()?, program.bindings(&[], self.subject.dtype)?);
        let from_text = || {
            let again = match program.body {
                Body::Formula(_) => Program::read_formula(program.source.clone(), &is_bound),
                Body::Mlir { .. } => Program::read_mlir(program.source.clone()),
            };
            again?.with_entry(name)
        };
        let for_long_arrays = || from_text()?.compile_bound(&bindings, &options);
        let kernel = for_long_arrays()?;
        warn(kernel.warning());
        let range_of = |name: &String| ranges.iter().find(|range| range.name == *name);
        let uniform = program.typed(&bindings, &options)?.uniform;
        let argument = |(index, (name, &dtype))| {
            let is_uniform = uniform[index] && kernel.takes_as_uniform(index);
            ends(range_of(name), dtype).map(|ends| Argument { dtype, ends, is_uniform })
        };
        let arguments = names.iter().zip(kernel.inputs()).enumerate().map(argument);
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;

        let inputs = random_inputs(&arguments, FIRST_ELEMENTS)?;
        let inputs: Vec<&Array> = inputs.iter().collect();
        let first_result =
            || Array::compute(&from_text()?.compile_on_demand(&bindings, &options)?, &inputs);
        first_result()?;
        let first = 1e3 * best_seconds(PATIENCE, || _ = black_box(first_result()));
        let full = 1e3 * best_seconds(PATIENCE, || _ = black_box(for_long_arrays()));
        let times =
            format!("{first:.3} ms for a first result, and in {full:.3} ms for long arrays");
        files::print(|out| writeln!(out, "{name} compiles in {times}\n"))?;
        Ok(print_speeds(&kernel, &arguments)?)
    }
}

fn ends(range: Option<&Range>, dtype: DType) -> Result<[f64; 2], Error> {
    let Some(Range { name, low, high }) = range else {
        let is_integer = dtype.kind().is_integer();
        return Ok([0.0, if is_integer { 100.0 } else { 1.0 }]);
    };
    let fits = |end: f64| match Scalar::from_f64(dtype.part().ir(), end) {
        Some(float) => float.to_f64().is_some_and(f64::is_finite),
        None => end.is_finite() && dtype.holds(end as i128),
    };
    if !(fits(*low) && fits(*high)) {
        return Err(Error::new(format!(
            "the range of `{name}` must be finite, and within {dtype}"
        )));
    }
    Ok([*low, *high])
}

fn print_speeds(kernel: &Kernel, arguments: &[Argument]) -> Result<(), Error> {
    let arrays = arguments.iter().filter(|it| !it.is_uniform);
    let dtypes = arrays.map(|it| &it.dtype).chain(kernel.outputs());
    let element_bytes = dtypes.map(|dtype| dtype.size()).sum::<usize>().max(1);
    files::print(|out| writeln!(out, "  elements  ns/element      GB/s   copy GB/s"))?;
    let mut seconds_each = 0.0;
    for size in SIZES {
        let count = (size / element_bytes).max(1).next_multiple_of(64);
        if seconds_each * count as f64 > LONGEST_RUN {
            break;
        }
        let bytes = count * element_bytes;
        let (running, copying) = (time_kernel(kernel, arguments, count)?, time_copy(bytes)?);
        seconds_each = running / count as f64;
        let [own, copy] = [running, copying].map(|seconds| bytes as f64 / seconds / 1e9);
        let nanoseconds = seconds_each * 1e9;
        files::print(|out| {
            writeln!(out, "{count:10}  {nanoseconds:10.3}  {own:8.2}  {copy:10.2}")
        })?;
    }
    Ok(())
}

fn random_inputs(arguments: &[Argument], count: usize) -> Result<Vec<Array>, Error> {
    let mut random = fastrand::Rng::with_seed(0);
    let input = |&Argument { dtype, ends, is_uniform }| {
        random_array(&mut random, dtype, ends, if is_uniform { vec![] } else { vec![count] })
    };
    arguments.iter().map(input).collect()
}

fn time_kernel(kernel: &Kernel, arguments: &[Argument], count: usize) -> Result<f64, Error> {
    let inputs = random_inputs(arguments, count)?;
    let outputs = kernel.outputs().iter().map(|&dtype| Array::zeros(dtype, vec![count]));
    let mut outputs = outputs.collect::<Result<Vec<_>, _>>()?;
    let inputs: Vec<&[u8]> = inputs.iter().map(Array::bytes).collect();
    let mut outputs: Vec<&mut [u8]> = outputs.iter_mut().map(Array::bytes_mut).collect();
    let seconds = best_seconds(PATIENCE, || kernel.map(&inputs, &mut outputs, count));
    kernel.health().map(|()| seconds)
}

/// A copy that reads and writes `bytes` in all.
fn time_copy(bytes: usize) -> Result<f64, Error> {
    let mut array = Array::zeros(DType::U8, vec![bytes / 2 * 2])?;
    // Pages that were never written would all be the same one.
    array.bytes_mut().fill(1);
    let (from, to) = array.bytes_mut().split_at_mut(bytes / 2);
    Ok(best_seconds(PATIENCE, || black_box(&mut *to).copy_from_slice(from)))
}

fn random_array(
    random: &mut fastrand::Rng,
    dtype: DType,
    [low, high]: [f64; 2],
    shape: Vec<usize>,
) -> Result<Array, Error> {
    let count: usize = shape.iter().product();
    let mut distinct = Array::zeros(dtype, vec![count.min(DISTINCT_ELEMENTS)])?;
    distinct.fill(|_| {
        let share = random.f64();
        let float = Scalar::from_f64(dtype.part().ir(), low * (1.0 - share) + high * share);
        float.map_or_else(|| random.i128(low as i128..=high as i128) as u64, |float| float.bits)
    });
    let mut array = Array::zeros(dtype, shape)?;
    for stretch in array.bytes_mut().chunks_mut(distinct.bytes().len()) {
        stretch.copy_from_slice(&distinct.bytes()[..stretch.len()]);
    }
    Ok(array)
}
