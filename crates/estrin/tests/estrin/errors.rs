//! The kind of each error that the library gives.

use estrin::check::{Range, Request};
use estrin::{
    Accuracy, DType, Error, ErrorKind, FastMath, Format, Input, Options, Output, Program, Target,
};

fn kind<T>(outcome: Result<T, Error>) -> Option<ErrorKind> {
    outcome.err().map(|error| error.kind())
}

#[track_caller]
fn all_are(wanted: ErrorKind, kinds: &[Option<ErrorKind>]) {
    assert_eq!(kinds, vec![Some(wanted); kinds.len()]);
}

fn formula(text: &str) -> Program {
    Program::from_formula(text).unwrap()
}

fn on(target: &str) -> Options {
    let mut options = Options::default();
    options.target = target.parse().unwrap();
    options
}

#[test]
fn a_faulty_program() {
    let kinds = [
        kind(Program::from_formula("x +")),
        kind(Program::from_mlir("func.func")),
        kind(Program::from_graph("x")),
        kind(formula("x").with_entry("g")),
        kind(formula("x").compile(&[DType::F32; 2], &on("native"))),
        kind(formula("x << 1").compile(&[DType::F32], &on("native"))),
        kind(formula("main(x) = x").emit(Format::Object, &[], "", &on("amd64"))),
        kind(formula("sum(x)").check(&[], &on("native"), &Request::default())),
    ];
    all_are(ErrorKind::Program, &kinds);
}

#[test]
fn a_faulty_option() {
    let check = |name: &str, low, high, exhaustive| {
        let mut request = Request::default();
        request.ranges.push(Range { name: name.into(), low, high });
        request.exhaustive = exhaustive;
        kind(formula("x").check(&[], &on("native"), &request))
    };
    let kinds = [
        kind("exact".parse::<Accuracy>()),
        kind("nnan,quick".parse::<FastMath>()),
        kind("vax".parse::<Target>()),
        kind(on("amd64").target.with_cpu("i386")),
        kind(on("arm64").target.with_cpu("x86-64-v3")),
        kind(on("native").target.with_device("0")),
        kind(formula("x").compile(&[], &on("mips"))),
        kind(formula("sum(x)").compile(&[], &on("spirv"))),
        kind(formula("x").emit(Format::Object, &[], "", &on("interp"))),
        kind(formula("x").emit(Format::Header, &[], "", &on("spirv"))),
        kind(formula("sum(x)").emit(Format::Object, &[], "", &on("spirv"))),
        check("y", 0.0, 1.0, false),
        check("x", 1.0, 0.0, false),
        check("x", 0.0, 1.0, true),
    ];
    all_are(ErrorKind::Option, &kinds);
}

#[test]
fn a_missing_device() {
    all_are(ErrorKind::Device, &[kind(on("spirv").target.with_device("no such device"))]);
}

/// `views.rs` has the kinds `Overflow` and `Stopped`.
#[test]
fn a_faulty_run() {
    let run = |text: &str, inputs: &[Input]| {
        let kernel = formula(text).compile(&[], &on("native")).unwrap();
        kind(kernel.run(inputs, &mut [Output::new(&mut [0.0])]))
    };
    let pair = [Input::new(&[1.0, 2.0])];
    let misfits = [run("x", &pair), run("x + y", &pair), run("x", &[Input::scalar(&1)])];
    all_are(ErrorKind::Array, &misfits);
    all_are(ErrorKind::Axis, &[run("sum(x, axis=1)", &pair)]);
    all_are(ErrorKind::Index, &[run("x[2]", &pair)]);
}
