//! `estrin compile`

use std::path::PathBuf;

use super::common::{Subject, Tuning};
use super::{Failure, files};
use crate::Format;
use crate::emit::describe_arguments;

#[derive(clap::Args)]
pub(super) struct Args {
    /// MLIR, or a formula; - is standard input
    file: Option<PathBuf>,
    /// The file to write; - is standard output
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "obj")]
    emit: Emit,
    /// Text to put before the name of each function
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    prefix: String,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    tuning: Tuning,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Obj,
    Asm,
    Header,
    Mlir,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let options = self.tuning.options()?;
        files::spare_source(self.file.as_deref(), &self.output)?;
        let program = self.subject.read(self.file.as_deref(), &|_| false)?;
        let functions = program.exported(&[], self.subject.dtype, &self.prefix, &options)?;
        // Without a head, the order of the arguments is our choice.
        let is_headless = program.formula().is_some_and(|formula| !formula.has_head);
        let is_told = is_headless && !files::is_standard(&self.output);
        let arguments = is_told.then(|| describe_arguments(&functions[0]));
        let format = match self.emit {
            Emit::Obj => Format::Object,
            Emit::Asm => Format::Assembly,
            Emit::Header => Format::Header,
            Emit::Mlir => Format::Mlir,
        };
        files::write_whole(&self.output, &program.emit_typed(format, functions, &options)?)?;
        if let Some(arguments) = arguments {
            let arguments = arguments.map_err(|error| program.error(error))?;
            files::print(|out| write!(out, "{arguments}"))?;
        }
        Ok(())
    }
}
