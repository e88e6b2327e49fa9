//! `estrin opt`, which takes the command lines of `mlir-opt`.

mod expected;
mod flags;
mod pipeline;
mod split;
mod timing;

use std::io::Write;
use std::path::PathBuf;

use estrin_ir::{Diagnostic, Module};
use estrin_mlir::PrintOptions;

use self::expected::Check;
pub(super) use self::flags::respell;
use self::flags::{FixedFlags, PassFlags};
use self::pipeline::Step;
use self::split::{MARKER, Piece};
use self::timing::Timing;
use super::{Failure, files, report};
use crate::Error;

/// The most that `--mlir-print-local-scope` prints, unless the input is itself near that size.
const MAX_LOCAL_BYTES: usize = 1 << 28;

#[derive(clap::Args)]
#[command(args_override_self = true, mut_args = flags::switch_with_value)]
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
    /// Treat each piece between '// -----' markers, or those given, as a file of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = MARKER)]
    split_input_file: Option<String>,
    /// The line between the outputs of two pieces
    #[arg(long, value_name = "MARKER", default_value = MARKER, allow_hyphen_values = true)]
    output_split_marker: String,
    /// Succeed only if the errors are those that the 'expected-error' comments give
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "all", hide_default_value = true)]
    verify_diagnostics: Check,
    /// Verify the module after each pass, and not only after the last
    #[arg(long, default_value = "true")]
    verify_each: bool,
    /// Changes nothing: any op in generic form is always accepted
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each op's location
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print attributes, types and locations in place, with no aliases and no resources
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Print the module on standard error before each pass
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Print the module on standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Changes nothing: those two always print the whole module
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
    /// Changes nothing: an error always shows its line, and no more
    #[arg(long)]
    mlir_print_op_on_diagnostic: bool,
    /// Changes nothing: the passes always run on one thread
    #[arg(long)]
    mlir_disable_threading: bool,
    /// Print the time that each pass took on standard error
    #[arg(long)]
    mlir_timing: bool,
    #[command(flatten)]
    _fixed: FixedFlags,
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
        let marker = self.split_input_file.as_deref().and_then(split::marker);
        for piece in split::pieces(&source.text, marker) {
            let (output, error) = match self.process(&piece, name, &steps, &mut timing) {
                Ok(output) => (output, None),
                Err(error) => (String::new(), Some(error)),
            };
            let failures = match self.verify_diagnostics {
                Check::False => error.into_iter().collect(),
                check => expected::disagreements(piece.text, error, check),
            };
            refused |= !failures.is_empty();
            failures.into_iter().for_each(|it| report(&source.error(piece.in_whole_file(it))));
            outputs.push(output);
        }
        // A pipe gets the pieces that were good, but a file is written whole or not at all.
        if !refused || files::is_standard(&self.output) {
            let parts = outputs
                .iter()
                .flat_map(|output| [&*self.output_split_marker, "\n", output])
                .skip(2);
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
        let dump = |when: &str, step: &Step, module: &Module| {
            let (name, text) = (step.name, self.print(module, piece)?);
            _ = write!(std::io::stderr(), "{MARKER}// IR Dump {when} {name} //----- //\n{text}");
            Ok::<_, Diagnostic>(())
        };
        // The printer relies on what the verifier checks.
        let verifies_each =
            self.verify_each || self.mlir_print_ir_before_all || self.mlir_print_ir_after_all;
        for (index, step) in steps.iter().enumerate() {
            if self.mlir_print_ir_before_all {
                dump("Before", step, &module)?;
            }
            timing.measure(step.name, || step.run(&mut module))?;
            if verifies_each || index + 1 == steps.len() {
                timing.measure("Verifier", || step.verify(&module, verifies_each))?;
            }
            if self.mlir_print_ir_after_all {
                dump("After", step, &module)?;
            }
        }
        timing.measure("Output", || self.print(&module, piece))
    }

    fn print(&self, module: &Module, piece: &Piece) -> Result<String, Diagnostic> {
        let (generic, locations) = (self.mlir_print_op_generic, self.mlir_print_debuginfo);
        let options = PrintOptions { generic, locations };
        if !self.mlir_print_local_scope {
            return Ok(estrin_mlir::print(module, options) + "\n");
        }
        let limit = MAX_LOCAL_BYTES.max(piece.text.len().saturating_mul(4));
        estrin_mlir::print_in_local_scope(module, options, limit).ok_or_else(|| {
            Diagnostic::new(format!("without aliases, the output has over {} MiB", limit >> 20))
                .with_help("leave out --mlir-print-local-scope")
        })
    }
}
