//! The maintainers' commands, run as `cargo xtask COMMAND`. Each goes through the `Spec`s.

mod docs;
mod files;
mod sweep;

use clap::Parser;
use estrin_math::{SPECS, Spec};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Command {
    /// Measure the error of each math function, and fail if one breaks its bound
    Sweep(sweep::Args),
    /// Write the manual's tables of functions
    Docs,
    /// List each function's op and the everyday interval of each argument, for scripts
    Functions,
}

fn main() -> std::process::ExitCode {
    let outcome = match Command::parse() {
        Command::Sweep(args) => sweep::run(args),
        Command::Docs => docs::write(&Spec::measured),
        Command::Functions => {
            SPECS.map(line).iter().for_each(|line| println!("{line}"));
            Ok(())
        }
    };
    u8::from(outcome.inspect_err(|error| eprintln!("error: {error}")).is_err()).into()
}

/// `math.atan2 -10:10 -10:10`
fn line(spec: &Spec) -> String {
    let intervals = spec.everyday.iter().map(|it| format!(" {}:{}", it.start(), it.end()));
    format!("{}{}", spec.opcode.name(), intervals.collect::<String>())
}
