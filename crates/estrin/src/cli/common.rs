//! The options that several commands share.

use std::path::Path;

use estrin_formula::{DTypeExt, normalize_name, parse_float};

use super::{Failure, files};
use crate::check::Range;
use crate::error::Source;
use crate::options::unknown;
use crate::{Accuracy, DType, Error, ErrorKind, FastMath, Options, Output, Program, Target};

/// Which function, of which types.
#[derive(clap::Args)]
pub(super) struct Subject {
    /// The formula, in place of a file
    #[arg(short = 'e', value_name = "FORMULA", allow_hyphen_values = true)]
    pub formula: Option<String>,
    /// The function to take from a file that has several
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The type of a formula's arguments, where neither an array nor the head gives one
    #[arg(long = "type", value_name = "TYPE", default_value = "f64", value_parser = dtype)]
    pub dtype: DType,
}

impl Subject {
    /// `is_bound` tells which names the command line gives values to.
    pub fn read(
        &self,
        file: Option<&Path>,
        is_bound: &dyn Fn(&str) -> bool,
    ) -> Result<Program, Failure> {
        let program = match (file, &self.formula) {
            (None, Some(formula)) => Program::read_formula(Source::new(formula, None), is_bound)?,
            (Some(path), None) => {
                let source = files::read_source(path)?;
                let is_mlir = path.extension().is_some_and(|extension| extension == "mlir");
                if is_mlir || source.text.contains("func.func") {
                    Program::read_mlir(source)?
                } else {
                    Program::read_formula(source, is_bound)?
                }
            }
            _ => return Err(Failure::Usage(Error::new("give either a file or `-e FORMULA`"))),
        };
        Ok(match &self.entry {
            Some(name) => program.with_entry(name)?,
            None => program,
        })
    }
}

/// The name before an `=`, as a formula's parser or MLIR's would have read it.
pub(super) fn argument_name(text: &str) -> String {
    normalize_name(text.trim().trim_start_matches('%'))
}

fn dtype(name: &str) -> Result<DType, Error> {
    DType::from_name(name).ok_or_else(|| unknown("type", name, DType::all().map(DType::name)))
}

/// Where its arguments lie.
#[derive(clap::Args)]
pub(super) struct Ranges {
    /// The values that an argument takes, both ends included: x=-3:3, x=0:pi/2, or a=2 for one
    #[arg(long = "range", value_name = "NAME=LO:HI", value_parser = range)]
    pub ranges: Vec<Range>,
}

fn range(text: &str) -> Result<Range, Error> {
    let malformed = |what: &str| Error::new(format!("{what}, as in `x=-3:3`, `x=0:pi/2` or `x=2`"));
    let Some((name, ends)) = text.split_once('=').filter(|it| !it.0.trim().is_empty()) else {
        return Err(malformed("expected a name and its values"));
    };
    let (low, high) = ends.split_once(':').unwrap_or((ends, ends));
    if high.contains(':') {
        return Err(malformed("a range has two ends and no count"));
    }
    let end = |text| constant(text).map_err(|why| malformed(&format!("{why}; give numbers")));
    Ok(Range { name: argument_name(name), low: end(low)?, high: end(high)? })
}

/// The value of a number, or of a formula without arguments such as `pi/2`. It is not a NaN.
pub(super) fn constant(text: &str) -> Result<f64, String> {
    let text = text.trim().replace(['−', '–'], "-");
    if text.is_empty() {
        return Err("a number is missing".into());
    }
    let computed = || {
        // The product makes an f64 of an integer, and of nothing that is not a real number.
        let program = Program::from_formula(&format!("({text}) * 1.0")).ok()?;
        let options = Options { target: "interp".parse().ok()?, ..Options::default() };
        let mut value = [f64::NAN];
        program.compile(&[], &options).ok()?.run(&[], &mut [Output::new(&mut value)]).ok()?;
        Some(value[0])
    };
    let written = parse_float(&text.replace('_', ""), DType::F64.ir()).and_then(|it| it.to_f64());
    let number = written.or_else(computed).filter(|number| !number.is_nan());
    number.ok_or_else(|| format!("`{text}` is not a number"))
}

/// How to compile it.
#[derive(clap::Args)]
pub(super) struct Tuning {
    /// Where the code is to run: native, interp, amd64, arm64, wasm, spirv, ... [default: native]
    #[arg(long)]
    target: Option<Target>,
    /// The amd64 level: x86-64-v2, x86-64-v3, x86-64-v4, or dispatch for all three
    #[arg(long)]
    pub cpu: Option<String>,
    /// The Vulkan device of spirv: its number, or part of its name [default: a GPU if there is one]
    #[arg(long)]
    device: Option<String>,
    /// precise (1 ULP), fast (3.5 ULP) or correct (correctly rounded; not for f64)
    #[arg(long, value_name = "TIER", default_value = "precise")]
    accuracy: Accuracy,
    /// MLIR's flags, to add to every op: contract,nnan or fast
    #[arg(long, value_name = "FLAGS", default_value = "none")]
    fastmath: FastMath,
    /// Give the same bits on every CPU target
    #[arg(long)]
    reproducible: bool,
}

impl Tuning {
    pub fn options(&self) -> Result<Options, Failure> {
        self.options_or(None)
    }

    /// `target` is the one to take, in place of `native`, if none is named.
    pub fn options_or(&self, target: Option<&str>) -> Result<Options, Failure> {
        let by_default = || target.map_or(Ok(Target::default()), str::parse);
        let mut target = self.target.map_or_else(by_default, Ok).map_err(Failure::Usage)?;
        let Tuning { ref cpu, ref device, accuracy, fastmath, reproducible, .. } = *self;
        if let Some(cpu) = cpu {
            target = target.with_cpu(cpu).map_err(Failure::Usage)?;
        }
        if let Some(device) = device {
            let failure = |error: Error| match error.kind() {
                ErrorKind::Option => Failure::Usage(error),
                _ => Failure::Input(error),
            };
            target = target.with_device(device).map_err(failure)?;
        }
        Ok(Options { target, accuracy, fastmath, reproducible, ..Options::default() })
    }

    /// For a command that runs what it compiles.
    pub fn runnable_options(&self) -> Result<Options, Failure> {
        self.target.unwrap_or_default().check_runs_here().map_err(Failure::Usage)?;
        self.options()
    }
}
