//! The `estrin` command, for a program that embeds it, as the Python package does. Needs the
//! feature `cli`.

mod array;
mod bench;
mod check;
mod common;
mod compile;
mod files;
mod help;
mod opt;
mod run;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};

use clap::{Parser, Subcommand};

use crate::Error;

/// Compiles formulas and MLIR functions to fused SIMD kernels.
#[derive(Parser)]
#[command(name = "estrin", bin_name = "estrin", version, after_help = help::overview())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compute a function of numbers, ranges and .npy files
    #[command(after_help = help::of("run"))]
    Run(run::Args),
    /// Write an object file, a library, a C header, an ES module, assembly or MLIR
    #[command(after_help = help::of("compile"))]
    Compile(compile::Args),
    /// Run passes on MLIR, as mlir-opt does
    Opt(opt::Args),
    /// Measure the error of a function, find what is to blame, and suggest a better formula
    #[command(after_help = help::of("check"))]
    Check(check::Args),
    /// Time the compiler and the kernel, beside a plain copy
    #[command(after_help = help::of("bench"))]
    Bench(bench::Args),
}

enum Failure {
    /// Exit status 1.
    Input(Error),
    /// Exit status 2.
    Usage(Error),
    /// Exit status 1, after errors that have been printed.
    Reported,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Input(error)
    }
}

/// Runs the command line `words`, which begin with the program's name, on this process's standard
/// streams. Gives the exit status: 0, or 1 for bad input, or 2 for bad usage.
///
/// ```
/// let words = ["estrin", "run", "-e", "sqrt(x)", "2"];
/// assert_eq!(estrin::cli::main(words.map(Into::into)), 0);
/// ```
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let mut words: Vec<OsString> = words.into_iter().collect();
    if words.get(1).is_some_and(|command| command == "run") {
        run::protect_minus_signs(&mut words);
    }
    if words.get(1).is_some_and(|command| command == "opt") {
        opt::respell(&mut words);
    }
    let outcome = match Cli::try_parse_from(words).map(|cli| cli.command) {
        Ok(Command::Run(args)) => args.run(),
        Ok(Command::Compile(args)) => args.run(),
        Ok(Command::Opt(args)) => args.run(),
        Ok(Command::Check(args)) => args.run(),
        Ok(Command::Bench(args)) => args.run(),
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let (status, error) = match outcome {
        Ok(()) => return 0,
        Err(Failure::Reported) => return 1,
        Err(Failure::Input(error)) => (1, error),
        Err(Failure::Usage(error)) => (2, error),
    };
    report(&error);
    status
}

/// Prints an error with its line and a caret.
fn report(error: &Error) {
    let mut stderr = std::io::stderr();
    let colored =
        stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    _ = writeln!(stderr, "{}", error.render(colored));
}

fn warn(message: Option<&str>) {
    if let Some(message) = message {
        _ = writeln!(std::io::stderr(), "warning: {message}");
    }
}
