//! Measures every math function in both tiers, with and without FMA, and prints the table of
//! docs/accuracy.md, which describes the method. It fails if any result breaks its bound.
//!
//!     cargo run --release --example sweep -- [FUNCTION]... [--samples N] [--types f32,f64]

mod functions;
mod inputs;
mod sampled;
mod variants;
mod worst;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use estrin::check::Request;
use estrin::{DType, Error};

use functions::{FUNCTIONS, Row};
use variants::{COLUMNS, Subject};
use worst::Worst;

/// Beside an exhaustive sweep, these only guard against a fault that the f64 screen shares.
const SAMPLES_BESIDE_A_SWEEP: u64 = 1 << 20;

#[derive(Parser)]
struct Args {
    /// By default, all of them
    #[arg(value_parser = function)]
    functions: Vec<&'static Row>,
    /// Take only this many samples of each function, even where every input could be tried
    #[arg(long, value_name = "N", value_parser = count)]
    samples: Option<u64>,
    #[arg(long, value_delimiter = ',', default_value = "f32,f64", value_parser = dtype)]
    types: Vec<DType>,
    /// Add the worst inputs to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

fn function(name: &str) -> Result<&'static Row, String> {
    let names = || FUNCTIONS.iter().map(|row| row.name).collect::<Vec<_>>().join(", ");
    Row::named(name).ok_or_else(|| format!("choose from {}", names()))
}

fn count(text: &str) -> Result<u64, std::num::ParseFloatError> {
    Ok(text.parse::<f64>()? as u64)
}

fn dtype(name: &str) -> Result<DType, &'static str> {
    let dtype = DType::from_name(name).filter(|dtype| matches!(dtype, DType::F32 | DType::F64));
    dtype.ok_or("choose from f32, f64")
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let Args { mut functions, samples, types, save } = Args::parse();
    if functions.is_empty() {
        functions.extend(FUNCTIONS);
    }
    println!("| Function | Type | Inputs | {} |", COLUMNS.map(|column| column.heading).join(" | "));
    println!("| --- | --- | --- |{}", " ---: |".repeat(COLUMNS.len()));
    let mut status = ExitCode::SUCCESS;
    for (row, &dtype) in functions.iter().flat_map(|&row| types.iter().map(move |it| (row, it))) {
        let (subject, start) = (Subject::new(row, dtype)?, Instant::now());
        let (inputs, worsts) = measure(&subject, samples)?;
        for (variant, worst) in subject.variants.iter().zip(&worsts) {
            let holds = worst.ulps <= row.bound(variant.options.accuracy);
            let verdict = if holds { "ok  " } else { "FAIL" };
            eprintln!("{verdict} {} {dtype} {}: {worst}", row.name, variant.name);
            status = if holds { status } else { ExitCode::FAILURE };
        }
        eprintln!("     {:.1} s", start.elapsed().as_secs_f64());
        let cells = subject.columns.iter().map(|members| {
            let ulps = members.iter().map(|&variant| worsts[variant].ulps).reduce(f64::max);
            // Rounded up, so that the table never flatters.
            ulps.map_or("not run".into(), |ulps| format!("{:.2}", (ulps * 100.0).ceil() / 100.0))
        });
        println!(
            "| `{}` | {dtype} | {inputs} | {} |",
            row.name,
            cells.collect::<Vec<_>>().join(" | ")
        );
        if let Some(path) = &save {
            worst::save(path, &subject, &worsts)?;
        }
    }
    Ok(status)
}

/// Which inputs were tried, and the worst of them for each variant.
fn measure(subject: &Subject, samples: Option<u64>) -> Result<(String, Vec<Worst>), Error> {
    if samples.is_some() || subject.dtype != DType::F32 || subject.row.arity() > 1 {
        let samples = samples.unwrap_or(100_000_000);
        return Ok((format!("{samples:e} samples"), sampled::sample(subject, samples)));
    }
    let mut worsts = sampled::sample(subject, SAMPLES_BESIDE_A_SWEEP);
    let mut left_out = 0;
    let request =
        Request { exhaustive: true, limits: Some(subject.row.limits), ..Request::default() };
    for (variant, worst) in subject.variants.iter().zip(&mut worsts) {
        let report = subject.program.check(&[subject.dtype.into()], &variant.options, &request)?;
        left_out = left_out.max(report.left_out());
        let x = report.arguments().find_map(|(_, x)| x.to_f64()).expect("there is an argument");
        worst.raise(Worst { ulps: report.ulps(), at: [x, 0.0], arity: 1 });
    }
    Ok((if left_out == 0 { "all".into() } else { format!("all but {left_out}") }, worsts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_compiled_function_holds_at_a_few_samples() {
        for (row, dtype) in FUNCTIONS.iter().flat_map(|row| [(row, DType::F32), (row, DType::F64)])
        {
            let subject = Subject::new(row, dtype).unwrap();
            for (variant, worst) in subject.variants.iter().zip(sampled::sample(&subject, 4000)) {
                let holds = worst.ulps <= row.bound(variant.options.accuracy);
                assert!(holds, "{} {dtype} {}: {worst}", row.name, variant.name);
            }
        }
    }

    #[test]
    fn a_wrong_function_is_caught() {
        for (formula, least) in [("exp(x) * (1 + 2e-7)", 1.5), ("exp(x) - 1e-45", f64::INFINITY)] {
            let mut subject = Subject::new(Row::named("exp").unwrap(), DType::F32).unwrap();
            let wrong = estrin::Program::from_formula(formula).unwrap();
            let variant = &mut subject.variants[0];
            variant.kernel = wrong.compile(&[DType::F32], &variant.options).unwrap();
            assert!(sampled::sample(&subject, 4000)[0].ulps >= least, "{formula}");
        }
    }
}
