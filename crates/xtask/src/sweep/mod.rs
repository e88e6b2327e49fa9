//! Measures every different recipe of each math function, and fails if one breaks its bound.
//! docs/reference/accuracy.md describes the method.

mod inputs;
mod judge;
mod proof;
mod save;
mod search;
mod sieve;
mod variants;

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use estrin_ir::{Tier, Type};
use estrin_math::{PerTier, SPECS, Spec};

use crate::{Result, docs};
use judge::Worst;
use variants::Subject;

pub const TYPES: [Type; 2] = [Type::F32, Type::F64];

const CORRECT_TYPES: [Type; 3] = [Type::F16, Type::BF16, Type::F32];

const USUAL_SAMPLES: u64 = 100_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// By default, all of them
    #[arg(value_parser = function)]
    functions: Vec<&'static Spec>,
    /// Take only this many samples of each function, even where every input could be tried
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "save")]
    samples: Option<u64>,
    /// By default f32,f64, or with --correct f16,bf16,f32
    #[arg(long, value_delimiter = ',', value_parser = float_type)]
    types: Vec<Type>,
    /// Prove the correctly rounded tier, in place of measuring the others
    #[arg(long, conflicts_with = "samples")]
    correct: bool,
    /// Write the figures into the Specs and the manual, and add the worst inputs to the tests
    #[arg(long)]
    save: bool,
}

fn function(name: &str) -> std::result::Result<&'static Spec, String> {
    Spec::named(name).ok_or_else(|| format!("choose from {}", SPECS.map(Spec::name).join(", ")))
}

fn count(text: &str) -> std::result::Result<u64, std::num::ParseFloatError> {
    Ok(text.parse::<f64>()? as u64)
}

fn float_type(name: &str) -> std::result::Result<Type, &'static str> {
    let mut all = CORRECT_TYPES.into_iter().chain(TYPES);
    all.find(|ty| ty.to_string() == name).ok_or("choose from f16, bf16, f32, f64")
}

/// Which inputs of a function are tried.
#[derive(Clone, Copy)]
pub enum Inputs {
    All,
    Samples(u64),
}

impl Inputs {
    /// Those that the manual's figures come from.
    pub fn usual(spec: &Spec, ty: Type) -> Inputs {
        match ty == Type::F32 && spec.arity() == 1 {
            true => Inputs::All,
            false => Inputs::Samples(spec.sweep_samples.unwrap_or(USUAL_SAMPLES)),
        }
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Inputs::All => f.write_str("all"),
            Inputs::Samples(count) => write!(f, "{count:e} samples"),
        }
    }
}

pub fn run(Args { mut functions, samples, mut types, correct, save }: Args) -> Result {
    let (tier, known) =
        if correct { (Tier::Correct, &CORRECT_TYPES[..]) } else { (Tier::Precise, &TYPES[..]) };
    if let Some(ty) = types.iter().find(|ty| !known.contains(ty)) {
        return Err(format!("{ty} is not swept in the tier `{}`", tier.name()).into());
    }
    if types.is_empty() {
        types = known.to_vec();
    }
    if functions.is_empty() {
        functions.extend(SPECS.iter().filter(|spec| spec.has(Type::F32, tier)));
    }
    if correct {
        prove(&functions, &types, save)
    } else {
        measure(&functions, &types, samples, save)
    }
}

fn prove(functions: &[&'static Spec], types: &[Type], save: bool) -> Result {
    let mut failures = 0;
    println!("| Function | Type | Inputs | Variants | Referred | Ties | Nearest other |");
    println!("| --- | --- | --- | ---: | ---: | ---: | ---: |");
    for (spec, &ty) in functions.iter().flat_map(|&spec| types.iter().map(move |ty| (spec, ty))) {
        let (subject, name) = (Subject::in_tiers(spec, ty, &[Tier::Correct])?, spec.name());
        let findings = proof::prove(&subject, proof::usual_batches(&subject))?;
        for (variant, at) in subject.variants.iter().zip(&findings.wrong) {
            if let Some(at) = at {
                eprintln!("FAIL {name} {ty} {variant}: misrounded at {at:x?}");
                failures += 1;
            }
        }
        let inputs = if proof::is_exhaustive(&subject) { "all" } else { "searched" };
        let (ties, others) = findings.ties_and_others();
        let nearest = others.first().map_or(String::new(), |it| format!("2^{:.1}", it.0.log2()));
        let (variants, referred, ties) =
            (subject.variants.len(), findings.referred.len(), ties.len());
        println!("| `{name}` | {ty} | {inputs} | {variants} | {referred} | {ties} | {nearest} |");
        if save {
            save::hardest_inputs(&subject, &findings)?;
        }
    }
    if failures > 0 { Err(format!("{failures} variants misround").into()) } else { Ok(()) }
}

fn measure(
    functions: &[&'static Spec],
    types: &[Type],
    samples: Option<u64>,
    save: bool,
) -> Result {
    let (mut failures, mut measured) = (0, HashMap::new());
    print!("{}", docs::error_headings());
    for (spec, &ty) in functions.iter().flat_map(|&spec| types.iter().map(move |ty| (spec, ty))) {
        let (subject, start) = (Subject::new(spec, ty)?, Instant::now());
        let inputs = samples.map_or(Inputs::usual(spec, ty), Inputs::Samples);
        let worsts = match inputs {
            Inputs::Samples(count) => search::sample(&subject, count),
            Inputs::All => search::exhaust(&subject, 0..=u32::MAX, search::cross_check(&subject))?,
        };
        for (variant, Worst { ulps, at }) in subject.variants.iter().zip(&worsts) {
            let holds = *ulps <= variant.bound(spec);
            let (verdict, at) = (if holds { "ok  " } else { "FAIL" }, &at[..spec.arity()]);
            eprintln!("{verdict} {} {ty} {variant}: {ulps:.4} ULP at {at:?}", spec.name());
            failures += usize::from(!holds);
        }
        eprintln!("     {:.1} s", start.elapsed().as_secs_f64());
        let figures = figures(&subject, &worsts);
        print!("{}", docs::error_row(spec, ty, inputs, figures));
        if save {
            measured.insert((spec.opcode, ty), figures);
            save::worst_inputs(&subject, &worsts)?;
            save::figures(spec, ty, figures)?;
            // This program still has the Specs that it was built with.
            docs::write(&|spec, ty| {
                *measured.get(&(spec.opcode, ty)).unwrap_or(&spec.measured(ty))
            })?;
        }
    }
    if failures > 0 { Err(format!("{failures} variants break their bound").into()) } else { Ok(()) }
}

/// The worst error of each tier, with FMA and without. It is rounded up, so that it never flatters.
fn figures(subject: &Subject, worsts: &[Worst]) -> PerTier<[f64; 2]> {
    let worst = |tier, has_fma| {
        let pairs = subject.variants.iter().zip(worsts);
        let alike = pairs.filter(|(it, _)| it.tiers.contains(&tier) && it.has_fma == has_fma);
        alike.map(|(_, worst)| worst.ulps).reduce(f64::max).expect("some target has such a recipe")
    };
    PerTier::new(|tier| [true, false].map(|has_fma| (worst(tier, has_fma) * 100.0).ceil() / 100.0))
}

#[cfg(test)]
mod tests {
    use estrin::{DType, Options, Program};

    use super::*;

    #[test]
    fn every_compiled_function_holds_at_a_few_samples() {
        for (spec, ty) in SPECS.iter().flat_map(|&spec| TYPES.map(|ty| (spec, ty))) {
            let subject = Subject::new(spec, ty).unwrap();
            for (variant, worst) in subject.variants.iter().zip(search::sample(&subject, 4000)) {
                assert!(
                    worst.ulps <= variant.bound(spec),
                    "{} {ty} {variant}: {worst:?}",
                    spec.name()
                );
            }
        }
    }

    /// The function `name` in f32, with `formula` as its first variant.
    fn posing_as(name: &str, formula: &str) -> Subject {
        let mut subject = Subject::new(Spec::named(name).unwrap(), Type::F32).unwrap();
        let wrong = Program::from_formula(formula).unwrap();
        subject.variants[0].kernel = wrong.compile(&[DType::F32], &Options::default()).unwrap();
        subject
    }

    #[test]
    fn a_wrong_function_is_caught() {
        for (formula, least) in [("exp(x) * (1 + 2e-7)", 1.5), ("exp(x) - 1e-45", f64::INFINITY)] {
            assert!(search::sample(&posing_as("exp", formula), 4000)[0].ulps >= least, "{formula}");
        }
    }

    #[test]
    fn an_exhaustive_search_finds_one_wrong_input() {
        let wrong_at = 1.234_f32;
        let subject = posing_as("exp", "where(x == 1.234, exp(x) * (1 + 3e-7), exp(x))");
        for bits in [
            wrong_at.to_bits()..=wrong_at.to_bits() + 9999,
            wrong_at.to_bits() - 9999..=wrong_at.to_bits(),
        ] {
            let sampled = search::sample(&subject, 4000);
            assert!(sampled[0].ulps <= 1.0);
            let worst = search::exhaust(&subject, bits, sampled).unwrap()[0];
            assert!(worst.ulps > 2.0 && worst.at[0] == f64::from(wrong_at), "{worst:?}");
        }
    }

    #[test]
    fn the_sieve_keeps_every_kind_of_wrong_result() {
        for (name, wrong_at, result, least) in [
            ("exp", -200.0_f32, "-0.0", f64::INFINITY),
            ("exp", -100.0, "exp(x) + 3e-45", 1.5),
            ("exp", 100.0, "3.4e38", f64::INFINITY),
            ("exp", 1.0, "nan", f64::INFINITY),
            ("log", -1.0, "0.0", f64::INFINITY),
            ("tanh", 20.0, "1 + 1e-7", f64::INFINITY),
            // Near this zero a ULP is taken at 1.
            ("lgamma", -2.457, "lgamma(x) + 6e-7", 4.0),
        ] {
            let formula = format!("where(x == {wrong_at:?}, {result}, {name}(x))");
            let (subject, bits) = (posing_as(name, &formula), wrong_at.to_bits());
            let so_far = vec![Worst { ulps: 1.25, ..Worst::default() }; subject.variants.len()];
            let worst = search::exhaust(&subject, bits - 40_000..=bits + 99, so_far).unwrap()[0];
            assert!(worst.ulps >= least && worst.at[0] == wrong_at.into(), "{formula}: {worst:?}");
        }
    }

    #[test]
    fn a_recipe_that_tiers_or_targets_share_is_one_variant() {
        let subject = Subject::new(Spec::named("expi").unwrap(), Type::F32).unwrap();
        assert!(subject.variants.iter().all(|it| it.tiers == Tier::BOUNDED));
        assert_eq!(subject.variants.len(), 2);
    }

    #[test]
    fn other_vendors_estimates_are_measured() {
        let subject = Subject::new(Spec::named("rsqrt").unwrap(), Type::F32).unwrap();
        for bits in [8, 11, 14] {
            let name = format!("{bits}-bit estimates");
            assert!(subject.variants.iter().any(|it| it.to_string().contains(&name)), "{name}");
        }
    }
}
