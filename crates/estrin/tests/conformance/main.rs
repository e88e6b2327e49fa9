//! File tests and random programs, run by the interpreter and on every back end.
//!
//! `ESTRIN_SEED` and `ESTRIN_PROGRAMS` choose other programs and more of them.

mod arrays;
mod emulate;
mod executors;
mod file_tests;
mod limits;
mod outsized;
mod programs;
mod spirv;
mod subject;

use std::sync::LazyLock;

use estrin_ir::{Dialect, Features, Opcode, Traits};
use estrin_testing::{machines, samples};
use fastrand::Rng;
use libtest_mimic::{Arguments, Failed, Trial};

use executors::{EXECUTORS, Executor, INTERPRETER, OPENCL};
use file_tests::FileTest;
use subject::{Kernel, Settings, Subject, functions, scalar_types};

/// More than one trip of the widest interleaved loop, and then a tail.
const ELEMENTS: usize = 83;

static FILES: LazyLock<Vec<FileTest>> = LazyLock::new(file_tests::read_all);

/// The right results are those of the program as it is written.
static EXACT_PROGRAMS: LazyLock<Vec<Subject>> =
    LazyLock::new(|| seeds(40).map(|seed| random_subject(seed, &[])).collect());

/// Math functions are not exact, but `--reproducible` promises the bits that `interp` gives.
static REPRODUCIBLE_PROGRAMS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let is_math =
        |opcode: &Opcode| opcode.dialect() == Dialect::Math && opcode.is(Traits::APPROXIMATE);
    let functions: Vec<_> = Opcode::ALL.iter().copied().filter(is_math).collect();
    let subject = |seed| {
        let mut subject = random_subject(seed, &functions);
        subject.settings = Settings { reproducible: true, fast: seed % 2 == 1, ..subject.settings };
        let results = INTERPRETER.run(&subject, &subject.kernels[0]).unwrap();
        for (call, results) in subject.kernels[0].calls.iter_mut().zip(results) {
            call.expected = results;
        }
        subject
    };
    seeds(12).map(subject).collect()
});

fn seeds(usual_count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = setting("ESTRIN_SEED").unwrap_or(0);
    first..first + setting("ESTRIN_PROGRAMS").unwrap_or(usual_count)
}

fn random_subject(seed: u64, math: &[Opcode]) -> Subject {
    let rng = &mut Rng::with_seed(seed);
    let text = programs::generate(rng, math);
    let function = functions(&text).pop().unwrap();
    let types = scalar_types(&function.signature.inputs);
    let row = |_| types.iter().map(|&ty| samples::random(rng, ty)).collect();
    let kernels = vec![Kernel::interpreted(&function, (0..ELEMENTS).map(row).collect())];
    // Kept, so that a failure can be tried by hand.
    let kind = if math.is_empty() { "exact" } else { "reproducible" };
    let label = format!("{}/{kind}_{seed}.mlir", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&label, &text).unwrap();
    Subject { label, text, settings: Settings::default(), kernels }
}

fn running(
    executor: &'static Executor,
    group: &str,
    subjects: fn(&Executor) -> Vec<&'static Subject>,
) -> Trial {
    Trial::test(format!("{group}::{}", executor.name), move || {
        let failures: Vec<_> =
            subjects(executor).chunks(100).flat_map(|it| executor.failures(it)).collect();
        if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
    })
    .with_ignored_flag(executor.name == OPENCL.name)
}

/// Covers feature sets that no back end has.
fn legalized_for(features: &Features) -> Result<(), Failed> {
    for Subject { label, text, kernels, .. } in &*EXACT_PROGRAMS {
        let mut function = functions(text).pop().unwrap();
        estrin_passes::legalize::legalize(&mut function, features);
        machines::assert_legal(&function, features);
        let rows: Vec<_> = kernels[0].calls.iter().map(|call| call.arguments.clone()).collect();
        let results = machines::run(function, features, &rows);
        kernels[0].check("f", &results).map_err(|error| format!("{label}: {error}"))?;
    }
    Ok(())
}

fn main() {
    let mut trials = limits::trials();
    for (name, features) in &machines::MACHINES {
        let name = format!("exact_programs::legalized for {name}");
        trials.push(Trial::test(name, || legalized_for(features)));
    }
    for FileTest { subject, listings } in &*FILES {
        for (stage, lines) in listings {
            let check = move || Ok(file_tests::check_listing(subject, stage, lines)?);
            trials.push(Trial::test(format!("{}::{stage}", subject.label), check));
        }
    }
    for executor in EXECUTORS.iter().chain([&OPENCL]) {
        trials.extend([
            running(executor, "files", |_| {
                FILES.iter().map(|file| &file.subject).filter(|it| !it.kernels.is_empty()).collect()
            }),
            running(executor, "exact_programs", |it| it.suited(&EXACT_PROGRAMS)),
            running(executor, "reproducible_programs", |it| it.suited(&REPRODUCIBLE_PROGRAMS)),
            running(executor, "outsized", |_| outsized::SUBJECTS.iter().collect()),
        ]);
        if executor.runs_elf() {
            let check =
                || Ok(executor.check_assembly(&executor.suited(&REPRODUCIBLE_PROGRAMS[..3]))?);
            trials.push(Trial::test(format!("assembly::{}", executor.name), check));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
