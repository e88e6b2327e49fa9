//! File tests, every math function and random programs, run by the interpreter and on every back end.
//!
//! `ESTRIN_SEED` and `ESTRIN_PROGRAMS` choose other programs and more of them.

mod arrays;
mod emulate;
mod executors;
mod file_tests;
mod functions;
mod limits;
mod outsized;
mod programs;
mod reductions;
mod spirv;
mod subject;
mod uniform;

use std::sync::LazyLock;

use estrin_ir::{Dialect, Features, Opcode, Tier, Traits};
use estrin_testing::{made_up_targets, samples};
use fastrand::Rng;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use executors::{EXECUTORS, Executor, INTERPRETER, OPENCL, OTHER_SYSTEMS};
use file_tests::FileTest;
use subject::{
    Kernel, Language, Settings, Subject, elements, functions, scalar_types, with_uniform_columns,
};

static FILES: LazyLock<Vec<FileTest>> = LazyLock::new(file_tests::read_all);

/// The right results are those of the program as it is written.
static EXACT_PROGRAMS: LazyLock<Vec<Subject>> =
    LazyLock::new(|| seeds(40).map(|seed| random_subject(seed, &[], false)).collect());

static UNIFORM_PROGRAMS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let exact = seeds(24).map(|seed| random_subject(seed, &[], true));
    exact.chain(seeds(6).map(|seed| reproducible_subject(seed, true))).collect()
});

/// Math functions are not exact, but `--reproducible` promises the bits that `interp` gives.
static REPRODUCIBLE_PROGRAMS: LazyLock<Vec<Subject>> =
    LazyLock::new(|| seeds(12).map(|seed| reproducible_subject(seed, false)).collect());

fn reproducible_subject(seed: u64, has_uniform: bool) -> Subject {
    // A power with a uniform exponent may have other bits than the plain one.
    let is_math = |opcode: &Opcode| {
        opcode.dialect() == Dialect::Math
            && opcode.is(Traits::APPROXIMATE)
            && !(has_uniform && *opcode == Opcode::PowF)
    };
    let functions: Vec<_> = Opcode::ALL.iter().copied().filter(is_math).collect();
    let tier = Tier::BOUNDED[seed as usize % Tier::BOUNDED.len()];
    let settings = Settings { reproducible: true, tier, ..Settings::default() };
    INTERPRETER.expecting_own_results(Subject {
        settings,
        ..random_subject(seed, &functions, has_uniform)
    })
}

fn seeds(usual_count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = setting("ESTRIN_SEED").unwrap_or(0);
    first..first + setting("ESTRIN_PROGRAMS").unwrap_or(usual_count)
}

fn random_subject(seed: u64, math: &[Opcode], has_uniform: bool) -> Subject {
    let rng = &mut Rng::with_seed(seed);
    let mut text = programs::generate(rng, math);
    if has_uniform {
        text = programs::with_uniform_arguments(rng, &text);
    }
    let function = functions(&text).pop().unwrap();
    let types = scalar_types(&function.signature.inputs);
    let row = |_| types.iter().map(|&ty| samples::random(rng, ty)).collect();
    let rows = with_uniform_columns(&function.signature, (0..elements()).map(row).collect());
    let kernels = vec![Kernel::interpreted(&function, rows)];
    // Kept, so that a failure can be tried by hand.
    let kind = if math.is_empty() { "exact" } else { "reproducible" };
    let access = if has_uniform { "_uniform" } else { "" };
    let label = format!("{}/{kind}{access}_{seed}.mlir", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&label, &text).unwrap();
    Subject { label, text, language: Language::Mlir, settings: Settings::default(), kernels }
}

type Subjects<'s> = &'s [&'static Subject];

fn trial(
    group: &str,
    executor: &Executor,
    run: impl FnOnce() -> Result<Completion, Failed> + Send + 'static,
) -> Trial {
    Trial::ignorable_test(format!("{group}::{}", executor.name), run).with_ignored_flag(
        executor.name == OPENCL.name
            || executor.leaves_to_script(group)
            || executor.lacks_its_tools(),
    )
}

fn run_all(executor: &Executor, subjects: Subjects) -> Result<Completion, Failed> {
    let failures: Vec<_> = subjects.chunks(100).flat_map(|it| executor.failures(it)).collect();
    if failures.is_empty() { Ok(Completion::Completed) } else { Err(failures.join("\n").into()) }
}

/// Runs the generated subjects that no fault of the emulator spoils. If any is left out, the trial
/// can still fail, but it cannot pass: it shows as ignored, with the reason.
fn run_unspoiled(
    executor: &Executor,
    subjects: &'static [Subject],
    run: fn(&Executor, Subjects) -> Result<Completion, Failed>,
) -> Result<Completion, Failed> {
    let (sound, spoiled): (Vec<_>, Vec<_>) =
        subjects.iter().partition(|subject| executor.fault(subject).is_none());
    let completion = run(executor, &sound)?;
    let Some(fault) = spoiled.first().and_then(|subject| executor.fault(subject)) else {
        return Ok(completion);
    };
    let (passed, left) = (sound.len(), spoiled.len());
    Ok(Completion::ignored_with(format!("{passed} passed and {left} not run: {fault}")))
}

/// Covers feature sets that no back end has.
fn legalized_for(features: &Features) -> Result<(), Failed> {
    for Subject { label, text, kernels, .. } in &*EXACT_PROGRAMS {
        let mut function = functions(text).pop().unwrap();
        estrin_passes::legalize::legalize(&mut function, features);
        made_up_targets::assert_legal(&function, features);
        let rows: Vec<_> = kernels[0].calls.iter().map(|call| call.arguments.clone()).collect();
        let results = made_up_targets::run(function, features, &rows);
        kernels[0].check("f", &results).map_err(|error| format!("{label}: {error}"))?;
    }
    Ok(())
}

fn main() {
    let mut trials = limits::trials();
    for (name, features) in &made_up_targets::TARGETS {
        let name = format!("exact_programs::legalized for {name}");
        trials.push(Trial::test(name, || legalized_for(features)));
    }
    for FileTest { subject, listings } in &*FILES {
        for (stage, lines) in listings {
            let check = move || Ok(file_tests::check_listing(subject, stage, lines)?);
            trials.push(Trial::test(format!("{}::{stage}", subject.label), check));
        }
    }
    for executor in OTHER_SYSTEMS {
        let all_but_the_long_one = || run_all(executor, &Vec::from_iter(&outsized::SUBJECTS[1..]));
        trials.push(trial("conventions", executor, all_but_the_long_one));
    }
    for executor in EXECUTORS.iter().chain(OTHER_SYSTEMS).chain([&OPENCL]) {
        trials.push(trial("files", executor, || {
            let subjects = FILES.iter().map(|file| &file.subject);
            run_all(executor, &Vec::from_iter(subjects.filter(|it| !it.kernels.is_empty())))
        }));
        let outsized = || run_all(executor, &Vec::from_iter(&*outsized::SUBJECTS));
        trials.push(trial("outsized", executor, outsized));
        for (group, subjects) in [
            ("functions", &functions::BOUNDED),
            ("reproducible_functions", &functions::REPRODUCIBLE),
            ("exact_programs", &EXACT_PROGRAMS),
            ("reproducible_programs", &REPRODUCIBLE_PROGRAMS),
        ] {
            trials.push(trial(group, executor, || run_unspoiled(executor, subjects, run_all)));
        }
        if !executor.is_spirv() {
            for (group, subjects) in [
                ("uniform_programs", &UNIFORM_PROGRAMS),
                ("uniform_divisors", &uniform::DIVISORS),
                ("uniform_exponents", &uniform::EXPONENTS),
                ("reductions", &reductions::SUBJECTS),
            ] {
                trials.push(trial(group, executor, || run_unspoiled(executor, subjects, run_all)));
            }
        }
        // How a result is rounded does not depend on the calling convention.
        if !executor.is_spirv() && EXECUTORS.iter().any(|it| it.name == executor.name) {
            let run = || run_unspoiled(executor, &functions::CORRECT, run_all);
            trials.push(trial("correct_functions", executor, run));
        }
        if executor.runs_objects() {
            trials.push(trial("assembly", executor, || {
                run_unspoiled(executor, &REPRODUCIBLE_PROGRAMS[..3], |executor, subjects| {
                    executor.check_assembly(subjects)?;
                    Ok(Completion::Completed)
                })
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
