//! `estrin run`

mod argument;
mod npy;
mod print;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use estrin_formula::Binding;

use super::array::Array;
use super::common::{Subject, Tuning};
use super::files::{self, Staged};
use super::{Failure, warn};
use crate::options::MAX_THREADS;
use crate::program::Body;
use crate::{Error, Options, Program, counted};
use argument::{Given, Operand};

#[derive(clap::Args)]
#[command(override_usage = "estrin run [OPTIONS] (FILE | -e FORMULA) [ARG]...")]
pub(super) struct Args {
    /// A number, LO:HI:COUNT or a .npy file, by position or as NAME=...; without -e, the first is
    /// the file of MLIR or of a formula
    #[arg(value_name = "ARG")]
    words: Vec<OsString>,
    /// A .npy file for each result, in place of standard output
    #[arg(short, value_name = "OUT.npy")]
    outputs: Vec<PathBuf>,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

fn thread_count(text: &str) -> Result<NonZeroUsize, Error> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MAX_THREADS);
    count.ok_or_else(|| Error::new(format!("expected a number of threads from 1 to {MAX_THREADS}")))
}

/// Respells each ARG that begins with a minus, so that it does not look like an option.
pub(super) fn protect_minus_signs(words: &mut [OsString]) {
    for index in 1..words.len() {
        let Some(rest) = words[index].to_str().and_then(|word| word.strip_prefix('-')) else {
            continue;
        };
        if ["-e", "-o", "--threads"].iter().any(|option| words[index - 1] == *option) {
            continue;
        }
        if rest.ends_with(".npy") && !rest.starts_with(['-', 'o']) {
            words[index] = format!("./-{rest}").into();
        } else if argument::begins_as_number(rest) {
            words[index] = format!("−{rest}").into();
        }
    }
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let options = Options { threads: self.threads, ..self.tuning.runnable_options()? };
        let (file, words) = match self.words.split_first() {
            Some((file, rest)) if self.subject.formula.is_none() => (Some(Path::new(file)), rest),
            _ => (None, &self.words[..]),
        };
        // An input array may be replaced, since it is read whole first.
        self.outputs.iter().try_for_each(|output| files::spare_source(file, output))?;
        let given: Vec<Given> = words.iter().map(|word| Given::new(word)).collect();
        let is_bound = |name: &str| given.iter().any(|given| given.name.as_deref() == Some(name));
        let program = self.subject.read(file, &is_bound)?;
        if given.is_empty() && self.outputs.is_empty() && run_script(&program)? {
            return Ok(());
        }

        let operands = argument::bind(&program, &given, self.subject.dtype, &options)?;
        let bindings: Vec<Binding> = operands.iter().map(Operand::binding).collect();
        let kernel = program.compile_on_demand(&bindings, &options)?;
        self.check_outputs(kernel.outputs().len())?;
        let inputs: Vec<_> = operands.iter().filter_map(Operand::array).collect();
        let results = Array::compute(&kernel, &inputs)?;
        warn(kernel.warning());
        if self.outputs.is_empty() {
            return Ok(files::print(|out| print::results(out, &results))?);
        }
        let stage = |(path, array): (&PathBuf, &Array)| {
            Staged::write(path, &[&npy::header(array), array.bytes()])
        };
        let staged: Result<Vec<_>, _> = self.outputs.iter().zip(&results).map(stage).collect();
        Ok(staged?.into_iter().try_for_each(Staged::commit)?)
    }

    fn check_outputs(&self, results: usize) -> Result<(), Error> {
        if !self.outputs.is_empty() && self.outputs.len() != results {
            let (results, files) =
                (counted(results, "result"), counted(self.outputs.len(), "file"));
            return Err(Error::new(format!("the function has {results}, for {files}"))
                .with_help("give one `-o` for each result"));
        }
        let paths = self.outputs.iter().map(|path| files::destination(path).ok());
        let paths: Vec<_> = paths.collect();
        for (index, path) in self.outputs.iter().enumerate() {
            let is_device = path.exists() && !path.is_file();
            if !is_device && paths[index].is_some() && paths[..index].contains(&paths[index]) {
                return Err(Error::new(format!("two results would go to {}", path.display())));
            }
        }
        Ok(())
    }
}

/// Interprets `@main`, or the chosen entry, if it takes nothing and is there for what it prints.
fn run_script(program: &Program) -> Result<bool, Error> {
    let Body::Mlir { module, entry } = &program.body else { return Ok(false) };
    let ir = &module.ir;
    let main = module.functions().find(|&func| ir.symbol_name(func) == Some("main"));
    let Some(func) = entry.or(main) else { return Ok(false) };
    let Some(&body) = ir.blocks(ir.regions(func)[0]).first() else { return Ok(false) };
    if !ir.arguments(body).is_empty() || (Some(func) != main && !ir.yielded(body).is_empty()) {
        return Ok(false);
    }
    if estrin_tensor::has_tensor_ops(module, func) || !module.functions().any(|it| it == func) {
        return Ok(false);
    }
    let mut outcome = Ok(());
    files::print(|out| {
        let mut text = print::Text { out, written: Ok(()) };
        outcome =
            estrin_eval::run_main(module, ir.symbol_name(func).unwrap_or_default(), &mut text);
        if text.written.is_err() {
            outcome = Ok(());
        }
        text.written
    })?;
    outcome.map(|()| true).map_err(|error| program.error(error))
}
