//! Each function's derivative, against a central difference of its high-precision reference.

use estrin::{DType, Input, Options, Output, Program};
use estrin_eval::Verdict;
use estrin_formula::{Builtin, DTypeExt};
use estrin_ir::Scalar;
use estrin_math::{SPECS, Spec};
use estrin_testing::functions::{call, draw, rounded, spacing};
use fastrand::Rng;

use super::{at, oracle};

const MANUAL: &str = include_str!("../../../../../docs/reference/derivatives.md");

/// The manual's list of what has no derivative must name it.
#[track_caller]
fn assert_refused_by_name(name: &str, error: &estrin::Error) {
    assert!(error.to_string().contains(&format!("`{name}` has no derivative")), "{name}: {error}");
    let (_, refusals) = MANUAL.split_once("## What is refused").unwrap();
    assert!(refusals.contains(&format!("`{name}`")), "the manual does not list `{name}`");
}

/// At each point: the function's value, and the verdict on its derivative in the argument at `place`.
fn judge(
    (call, arity): (&str, usize),
    place: usize,
    dtype: DType,
    points: &[Vec<f64>],
) -> Result<Vec<(f64, Verdict)>, estrin::Error> {
    let names: Vec<_> = (0..arity).map(|it| format!("x{it}")).collect();
    let (head, x) = (format!("f({})", names.join(", ")), &names[place]);
    let typed = names.iter().map(|it| format!("{it} = {dtype}({it}); ")).collect::<String>();
    let formula = format!("{head} = {typed}f64({call}), f64(diff({call}, {x}))");
    let kernel = Program::from_formula(&formula)?.compile(&[], &Options::default())?;
    let [above, below] = ['+', '-'].map(|sign| {
        let words = call.split_inclusive(|it: char| !it.is_alphanumeric());
        let moved = |rest| format!("({x} {sign} h){rest}");
        String::from_iter(words.map(|word| word.strip_prefix(x).map_or(word.into(), moved)))
    });
    let difference = format!("{head} = h = {x} * 0x1p-56; ({above} - {below}) / (2 * h)");
    let (mut oracle, ty) = (oracle(&difference, dtype), dtype.ir());
    let judge = |point: &Vec<f64>| {
        let (mut value, mut slope) = ([0.0_f64], [0.0_f64]);
        let inputs: Vec<_> = point.chunks(1).map(Input::new).collect();
        kernel.run(&inputs, &mut [Output::new(&mut value), Output::new(&mut slope)]).unwrap();
        let scalar = |&number: &f64| Scalar::from_f64(ty, number).unwrap();
        let verdict = oracle.judge(&Vec::from_iter(point.iter().map(scalar)), &[scalar(&slope[0])]);
        // Nothing is promised where the value or the derivative has left the normal numbers.
        let least = if dtype == DType::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let is_normal = |x: f64| rounded(ty, x).is_finite() && x.abs() >= least;
        Some((value[0], verdict?)).filter(|it| is_normal(it.0) && is_normal(it.1.truth))
    };
    Ok(points.iter().filter_map(judge).collect())
}

fn hold_to_its_bound(spec: &Spec, place: usize, dtype: DType, rng: &mut Rng) {
    let is_elementary = spec.bound.precise <= 1.0;
    let mut point = |number: usize| -> Vec<f64> {
        // Some are scaled down, towards a zero of the derivative or a pole.
        let scale = if number % 4 == 3 { 0.5_f64.powi(rng.i32(1..40)) } else { 1.0 };
        let argument = |at| draw(spec, at, rng) * if at == place { scale } else { 1.0 };
        (0..spec.arity()).map(argument).map(|it| rounded(dtype.ir(), it)).collect()
    };
    let points: Vec<_> = (0..if is_elementary { 24 } else { 12 }).map(&mut point).collect();
    let verdicts = match judge((&call(spec), spec.arity()), place, dtype, &points) {
        Ok(verdicts) => verdicts,
        Err(error) => return assert_refused_by_name(spec.names[0], &error),
    };
    let label = format!("{} in x{place}, {dtype}", spec.name());
    let is_flat = || at(&format!("diff({}, x0)", call(spec)), &[&[0.5]]) == [0.0];
    assert!(verdicts.len() >= 3 || is_flat(), "{label}: only {} were judged", verdicts.len());
    for (value, Verdict { ulps, truth, .. }) in verdicts {
        let unit = |x| spacing(dtype.ir(), x);
        let bound = match spec.bound.precise {
            ..=1.0 => 8.0,
            ..=3.5 => 256.0 * (unit(value) / unit(truth)).max(1.0),
            _ => 256.0 * (truth.abs().ln().abs() / 16.0).max(1.0),
        };
        assert!(ulps <= bound, "{label}: {ulps} ULP, where it is {value} with the slope {truth}");
    }
}

#[test]
fn every_math_function_has_its_derivative_within_the_bound_or_is_refused() {
    for spec in SPECS {
        let rng = &mut Rng::with_seed(1);
        for place in 0..spec.arity() {
            hold_to_its_bound(spec, place, DType::F32, rng);
            hold_to_its_bound(spec, place, DType::F64, rng);
        }
    }
}

/// At most of these points the textbook's rule has no correct digit.
#[test]
fn tails_keep_their_relative_accuracy() {
    let rows: &[(&str, &[f64])] = &[
        ("tanh(x0)", &[-30.0, 19.5, 300.0]),
        ("expit(x0)", &[-600.0, 40.0, 600.0]),
        ("softplus(x0)", &[-600.0, 600.0]),
        ("log_expit(x0)", &[-600.0, 600.0]),
        ("expm1(x0)", &[-40.0, -600.0]),
        ("erf(x0)", &[-26.1, 5.7, 20.3]),
        ("ndtr(x0)", &[-37.1, 9.3]),
        ("asin(x0)", &[0.9999999, -0.99999999]),
        ("asinh(x0)", &[1e200]),
        ("log_ndtr(x0)", &[-1e8, -45.3, 30.1]),
        ("erfcx(x0)", &[4.0, 4.7, 300.0, 1e100]),
        ("i0e(x0)", &[-24.0, 31.0, 1e12]),
        ("i1e(x0)", &[-24.0, 1e-9, 1e12]),
        ("k1e(x0)", &[24.0, 1e12]),
        ("dawsn(x0)", &[-7.0, 1e9]),
        ("lambertw(x0)", &[-0.36787944, 1e-300, 1e300]),
        ("lambertwm1(x0)", &[-0.36787944, -1e-300]),
        ("wofz(complex(x0, 2)).real", &[8.0, -30.0, 1e6]),
        ("poch(x0, -3)", &[1e-9]),
        ("trigamma(x0)", &[-20.3, 1e-9, 1e9]),
        ("rgamma(x0)", &[-20.000000001, 1e-9]),
        ("betaln(x0, 0.5)", &[12.0, 1e12]),
        ("gammainc(4096, x0)", &[4070.0, 4130.0]),
        ("betainc(512, 1536, x0)", &[0.25, 0.2578125]),
        ("ndtri(x0)", &[1e-300, 1e-20, 0.9999999]),
        ("exprel(x0)", &[-1e10, 1e-9, 712.0]),
        ("logaddexp(x0, 0.125 + 0x1p-50)", &[-600.0]),
        ("x0**0.125 * x0**0x1.555556p-4", &[1e-300, 1e300]),
    ];
    for &(call, points) in rows {
        let points: Vec<_> = points.iter().map(|&x| vec![x]).collect();
        let verdicts = judge((call, 1), 0, DType::F64, &points).unwrap();
        assert_eq!(verdicts.len(), points.len(), "{call}");
        assert!(verdicts.iter().all(|it| it.1.ulps <= 8.0), "{call}: {verdicts:?}");
    }
    // Its reference is its own steps, which round.
    super::assert_near(&at("diff(softsign(x), x)", &[&[-1e20, 3.0]]), &[1e-40, 0.0625], "softsign");
}

/// Holds the derivative of a call to a difference, where the arguments from `first` on move with x. Gives
/// `false` if the function does not take them, or is refused.
fn agrees_with_difference(builtin: Builtin, first: usize, is_complex: bool) -> bool {
    let (name, turn) = (builtin.name(), if is_complex { " * (1 + 0.5j)" } else { "" });
    let operand = |place: usize| {
        let rate = (place + 1).saturating_sub(first);
        let motion = if rate > 0 { format!("+ {rate} * x") } else { String::new() };
        format!("({} {motion}){turn}", [0.7, 0.45, 0.9][place % 3])
    };
    let call = format!("{name}({})", Vec::from_iter((0..builtin.arity()).map(operand)).join(", "));
    let formula = |results: &str| format!("y = {call} * 1.0; y = y.real + 2 * y.imag; {results}");
    let compiles = |results| {
        let program = Program::from_formula(&formula(results))?;
        program.compile_with(&[DType::F64.into()], &Options::default())
    };
    if compiles("y").is_err() {
        return false;
    }
    if let Err(error) = compiles("diff(y, x)") {
        assert_refused_by_name(name, &error);
        return first + 1 < builtin.arity()
            && agrees_with_difference(builtin, first + 1, is_complex);
    }
    let got = at(&formula("y, diff(y, x), diff(sum(y), x)"), &[&[-1e-6, 0.0, 1e-6]]);
    let difference = (got[2] - got[0]) / 2e-6;
    let is_near = |slope: f64| (slope - difference).abs() < 1e-7 * (1.0 + slope.abs());
    assert!(is_near(got[4]) && is_near(got[7]), "{call}: {got:?}");
    true
}

/// This reaches the functions that are no `Spec`, and the complex ones. They are checked in f64.
#[test]
fn every_function_of_formulas_agrees_with_differences_or_is_refused() {
    let own = |name| Builtin::from_name(name).filter(|builtin| builtin.name() == name);
    let mut checked = 0;
    for builtin in Builtin::names().filter_map(own) {
        let is_spec = Spec::named(builtin.name()).is_some();
        checked += usize::from(!is_spec && agrees_with_difference(builtin, 0, false));
        checked += usize::from(agrees_with_difference(builtin, 0, true));
    }
    assert!(checked > 80, "{checked}");
}
