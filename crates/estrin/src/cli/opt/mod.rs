//! `estrin opt`, which takes the command lines of `mlir-opt`.

mod flags;
mod pipeline;
mod split;
mod timing;

use std::io::Write;
use std::path::PathBuf;

use estrin_ir::{Diagnostic, Module};
use estrin_mlir::PrintOptions;

use self::flags::PassFlags;
pub(super) use self::flags::respell;
use self::pipeline::Step;
use self::split::{MARKER, Piece};
use self::timing::Timing;
use super::{Failure, files, report};
use crate::Error;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Args {
    /// MLIR; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The passes as one text, such as 'builtin.module(func.func(canonicalize, cse))'
    #[arg(long, short, value_name = "PIPELINE")]
    pass_pipeline: Option<String>,
    /// Treat each piece between '// -----' markers as a file of its own
    #[arg(long)]
    split_input_file: bool,
    /// Changes nothing: any op in generic form is always accepted
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each op's location
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print the module on standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time that each pass took on standard error
    #[arg(long)]
    mlir_timing: bool,
    #[command(flatten)]
    passes: PassFlags,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let steps = self.steps().map_err(Failure::Usage)?;
        let mut timing = Timing::start();
        let source = files::read_source(&self.file)?;
        let name = source.path.as_deref().unwrap_or_default();
        let (mut outputs, mut refused) = (Vec::new(), false);
        for piece in split::pieces(&source.text, self.split_input_file) {
            let output = self.process(&piece, name, &steps, &mut timing);
            outputs.push(output.unwrap_or_else(|diagnostic| {
                report(&source.error(piece.in_whole_file(diagnostic)));
                refused = true;
                String::new()
            }));
        }
        // A pipe gets the pieces that were good, but a file is written whole or not at all.
        if !refused || files::is_standard(&self.output) {
            let parts = outputs.iter().flat_map(|output| [MARKER, "\n", output]).skip(2);
            let parts: Vec<&[u8]> = parts.map(str::as_bytes).collect();
            files::Staged::write(&self.output, &parts)?.commit()?;
        }
        if self.mlir_timing {
            _ = write!(std::io::stderr(), "{timing}");
        }
        if refused { Err(Failure::Reported) } else { Ok(()) }
    }

    fn steps(&self) -> Result<Vec<Step>, Error> {
        match (&self.pass_pipeline, &self.passes.0[..]) {
            (Some(text), []) => pipeline::parse(text),
            (Some(_), [(name, _), ..]) => {
                let error = Error::new(format!("--pass-pipeline cannot be used with --{name}"));
                Err(error.with_help(format!("put '{name}' in the pipeline")))
            }
            (None, flags) => {
                flags.iter().map(|(name, options)| Step::new(&[], name, options)).collect()
            }
        }
    }

    fn process(
        &self,
        piece: &Piece,
        file: &str,
        steps: &[Step],
        timing: &mut Timing,
    ) -> Result<String, Diagnostic> {
        let mut module = timing.measure("Parser", || estrin_mlir::parse(piece.text))?;
        if self.mlir_print_debuginfo {
            estrin_mlir::locate(&mut module, file, piece.text, piece.origin);
        }
        for step in steps {
            timing.measure(step.name, || step.run(&mut module))?;
            timing.measure("Verifier", || step.verify(&module))?;
            if self.mlir_print_ir_after_all {
                let (name, text) = (step.name, self.print(&module));
                _ = write!(std::io::stderr(), "{MARKER}// IR Dump After {name} //----- //\n{text}");
            }
        }
        Ok(timing.measure("Output", || self.print(&module)))
    }

    fn print(&self, module: &Module) -> String {
        let (generic, locations) = (self.mlir_print_op_generic, self.mlir_print_debuginfo);
        estrin_mlir::print(module, PrintOptions { generic, locations }) + "\n"
    }
}
