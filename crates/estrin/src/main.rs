use std::process::ExitCode;

fn main() -> ExitCode {
    estrin::cli::main(std::env::args_os()).into()
}
