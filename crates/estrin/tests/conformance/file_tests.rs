//! The tests under `files/`, whose comments say what must hold. docs/internals/testing.md has the
//! directives.

use std::fs;
use std::path::{Path, PathBuf};

use estrin::Format;
use estrin_ir::{Function, MathFeatures, Scalar, Tier, Type};
use filecheck::{CheckerBuilder, NO_VARIABLES};

use crate::executors::{EXECUTORS, INTERPRETER};
use crate::subject::{Call, Kernel, Language, Settings, Subject, functions, scalar_types};

pub struct FileTest {
    pub subject: Subject,
    /// What follows each `// test:`, and the lines up to the next one.
    pub listings: Vec<(String, String)>,
}

pub fn read_all() -> Vec<FileTest> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/files");
    let label = |path: &Path| path.strip_prefix(&root).unwrap().with_extension("");
    let paths = entries(&root).into_iter().flat_map(|folder| entries(&folder));
    paths.map(|path| read(label(&path).display().to_string(), &path)).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn directives<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = &'t str> {
    let value =
        move |line: &'t str| line.trim().strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':');
    text.lines().filter_map(value).map(str::trim)
}

fn read(label: String, path: &Path) -> FileTest {
    let text = fs::read_to_string(path).unwrap();
    let mut settings = Settings::default();
    for option in directives(&text, "options").flat_map(str::split_whitespace) {
        match option.split_once('=').unwrap_or((option, "")) {
            ("--reproducible", "") => settings.reproducible = true,
            ("--accuracy", name) => {
                settings.tier = Tier::ALL.into_iter().find(|it| it.name() == name).unwrap()
            }
            ("--fastmath", flags) => settings.fastmath = flags.into(),
            _ => panic!("{label}: unknown option {option}"),
        }
    }
    let section = |section: &str| {
        let (stage, checks) = section.split_once('\n').unwrap();
        (stage.trim().to_owned(), checks.to_owned())
    };
    let listings: Vec<_> = text.split("// test:").skip(1).map(section).collect();
    let kernels = kernels(&text);
    assert!(!kernels.is_empty() || !listings.is_empty(), "{label} tests nothing");
    FileTest {
        subject: Subject { label, text, language: Language::Mlir, settings, kernels },
        listings,
    }
}

fn kernels(text: &str) -> Vec<Kernel> {
    let runs: Vec<_> = directives(text, "run").map(|run| run.split_once('(').expect(run)).collect();
    let mut kernels = Vec::new();
    for function in if runs.is_empty() { Vec::new() } else { functions(text) } {
        let own = runs.iter().filter(|run| run.0.strip_prefix('@') == Some(&function.name));
        let calls: Vec<_> = own.map(|run| call(&function, run.1)).collect();
        if !calls.is_empty() {
            kernels.push(Kernel {
                name: function.name,
                signature: function.signature,
                calls,
                bound: None,
                reduced_length: None,
            });
        }
    }
    let found: usize = kernels.iter().map(|kernel| kernel.calls.len()).sum();
    assert_eq!(found, runs.len(), "a `run` names no function in\n{text}");
    kernels
}

/// Reads `1.5, (0, 1)) == 3, true ulp 2`.
fn call(function: &Function, run: &str) -> Call {
    let (arguments, rest) = run.split_once("==").expect(run);
    let (expected, tolerance) = rest.split_once("ulp").unwrap_or((rest, "0"));
    Call {
        arguments: scalars(arguments, &function.signature.inputs),
        expected: scalars(expected, &function.signature.outputs),
        tolerance: tolerance.trim().parse().expect(run),
    }
}

fn scalars(text: &str, types: &[Type]) -> Vec<Scalar> {
    let words: Vec<_> = text.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty()).collect();
    let types = scalar_types(types);
    assert_eq!(words.len(), types.len(), "the number of values in `{text}`");
    let scalar = |(word, ty): (&str, Type)| match word {
        "true" | "false" => Some(Scalar::new(ty, (word == "true").into())),
        _ if ty.is_int() => Some(Scalar::new(ty, word.parse::<i128>().ok()? as u64)),
        _ => estrin_formula::parse_float(word, ty),
    };
    words.into_iter().zip(types).map(|value| scalar(value).expect(text)).collect()
}

/// Matches the `check` and `not` directives among `lines` against what `stage` prints.
pub fn check_listing(subject: &Subject, stage: &str, lines: &str) -> Result<(), String> {
    let checker = CheckerBuilder::new().text(lines).map_err(|error| error.to_string())?.finish();
    assert!(!checker.is_empty(), "`test: {stage}` checks nothing");
    match checker.explain(&listing(subject, stage)?, NO_VARIABLES) {
        Ok((true, _)) => Ok(()),
        Ok((false, explanation)) => Err(explanation),
        Err(error) => Err(error.to_string()),
    }
}

fn listing(subject: &Subject, stage: &str) -> Result<String, String> {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match stage.split_once(' ').unwrap_or((stage, "")) {
        ("simplify", "") => {
            let mut functions = functions(&subject.text);
            let simplify = |f| estrin_passes::simplify::simplify(f, MathFeatures::default());
            functions.iter_mut().for_each(simplify);
            Ok(functions.iter().map(Function::to_string).collect())
        }
        ("refusal", "") => match INTERPRETER.emit(subject, Format::Mlir, "") {
            Ok(_) => Err("it compiled".into()),
            Err(message) => Ok(message),
        },
        (format @ ("asm" | "mlir"), name) => {
            let executor = EXECUTORS.iter().find(|executor| executor.name == name).expect(stage);
            let format = if format == "asm" { Format::Assembly } else { Format::Mlir };
            executor.emit(subject, format, "").map(text)
        }
        _ => panic!("unknown stage `{stage}`"),
    }
}
