//! The better formula of `estrin check`. `bench/suggestions.py` has many more cases.

use estrin::check::{Range, Report, Request};
use estrin::{Accuracy, DType, Input, Options, Output, Program};

use crate::support::Folder;

fn check(
    program: &Program,
    dtype: DType,
    options: &Options,
    ranges: &[(&str, f64, f64)],
) -> Report {
    let mut request = Request::default();
    request.ranges.extend(ranges.iter().map(|&(name, low, high)| Range {
        name: name.into(),
        low,
        high,
    }));
    let types: Vec<_> =
        program.arguments().unwrap().iter().map(|it| it.declared.unwrap_or(dtype)).collect();
    program.check(&types, options, &request).unwrap()
}

/// The suggestion for a formula, which must have measured as good.
#[track_caller]
fn mended(formula: &str, dtype: DType, ranges: &[(&str, f64, f64)]) -> String {
    let report =
        check(&Program::from_formula(formula).unwrap(), dtype, &Options::default(), ranges);
    let suggestion = report.suggestion().unwrap_or_else(|| panic!("{report}"));
    assert!(suggestion.ulps() <= 16.0 && suggestion.bad_share() == 0.0, "{report}");
    suggestion.formula().into()
}

/// Runs a formula of one f64. The values are from mpmath.
#[track_caller]
fn assert_gives(formula: &str, rows: &[(f64, f64)]) {
    let kernel = Program::from_formula(formula).unwrap().compile(&[], &Options::default()).unwrap();
    for &(x, wanted) in rows {
        let mut got = [0.0];
        kernel.run(&[Input::new(&[x])], &mut [Output::new(&mut got)]).unwrap();
        let is_near = (got[0] - wanted).abs() <= 16.0 * f64::EPSILON * wanted.abs();
        assert!(is_near || wanted.is_nan() && got[0].is_nan(), "{formula} is {} at {x}", got[0]);
    }
}

#[test]
fn a_conjugate_removes_the_difference_of_roots() {
    let formula = mended("sqrt(x + 1) - sqrt(x)", DType::F64, &[("x", 0.0, 1e15)]);
    assert_eq!(formula, "1/(sqrt(x + 1) + sqrt(x))");
}

#[test]
fn a_series_is_joined_to_a_closed_form_and_gives_the_limit() {
    let formula = mended("(exp(x) - 1 - x)/x**2", DType::F64, &[("x", -20.0, 20.0)]);
    assert!(
        formula.starts_with("where(abs(x) < 0.") && formula.contains("1/2 + x*(1/6 + "),
        "{formula}"
    );
    assert_gives(
        &formula,
        &[
            (0.0, 0.5),
            (1e-09, 0.5000000001666667),
            (-0.1, 0.4837418035959573),
            (0.25, 0.5444066670038638),
            (15.0, 14528.894988764936),
        ],
    );
}

#[test]
fn a_suggestion_is_a_nan_outside_the_domain() {
    let formula = mended("log(x + 1) - log(x)", DType::F64, &[("x", -1e9, 1e9)]);
    assert_gives(&formula, &[(-5.0, f64::NAN), (1e9, 9.999999995e-10)]);
}

#[test]
fn a_head_keeps_the_order_and_the_types_of_the_arguments() {
    let formula = "root(c: f32, b: f32, a: uniform f32) = (-b + sqrt(b*b - 4*a*c))/(2*a)";
    let formula =
        mended(formula, DType::F64, &[("a", 1.0, 2.0), ("b", -1e4, 1e4), ("c", -2.0, -1.0)]);
    assert!(formula.starts_with("root(c: f32, b: f32, a: uniform f32) = "), "{formula}");
    assert!(formula.contains("where(b <"), "{formula}");
    // Without `x` in it, a formula needs a head to take one.
    assert_eq!(mended("(x + 1) - x", DType::F16, &[("x", 1e3, 1e4)]), "f(x) = 1.0");
}

#[test]
fn mlir_gets_a_formula_for_each_result() {
    let text = "func.func @\"a-b\"(%0: f16, %n: i8) -> (f16, f16) {
        %one = arith.constant 1.0 : f16
        %1 = math.exp %0 : f16
        %2 = arith.subf %1, %one : f16
        %3 = arith.sitofp %n : i8 to f16
        %4 = arith.mulf %0, %3 : f16
        return %2, %4 : f16, f16
    }";
    let program = Program::from_mlir(text).unwrap();
    let first = &program.argument_names().unwrap()[0];
    let report =
        check(&program, DType::F16, &Options::default(), &[(first, 0.01, 0.1), ("n", 3.0, 4.0)]);
    let formula = report.suggestion().map(|it| it.formula());
    assert_eq!(formula, Some("f(arg0: f16, n: i8) = expm1(arg0), arg0*float16(n)"), "{report}");
}

#[test]
fn a_suggestion_has_only_the_functions_of_its_tier() {
    let program = Program::from_formula("cos(x) - 1").unwrap();
    let mut options = Options::default();
    let formula = |options: &Options| {
        let report = check(&program, DType::F16, options, &[("x", 0.01, 1.0)]);
        report.suggestion().map(|it| it.formula().to_string())
    };
    assert_eq!(formula(&options).as_deref(), Some("cosm1(x)"));
    options.accuracy = Accuracy::Correct;
    assert_eq!(formula(&options).as_deref(), Some("-2*sin(x/2)**2"));
}

#[test]
fn the_report_says_why_it_has_no_suggestion() {
    let rows = [
        ("-e 'floor(x * 10)' --range x=0.3:0.9", "\n\nno better formula was found\n"),
        ("-e 'f(x) = exp(x) - 1, x > 0' --range x=0.01:1", "no better formula was sought"),
        ("-e 'exp(x) - 1' --range x=0.01:1 --no-suggestion", "^ for x from 0.01 to 0.0"),
        ("-e 'exp(x) - 1' --range x=1:2", "past 16 ULP  none\n"),
    ];
    for (options, ending) in rows {
        let printed = Folder::new().shell(&format!("estrin check --type f16 {options}"));
        let is_silent = !ending.contains("better");
        assert!(printed.contains(ending) && printed.contains("better") != is_silent, "{printed}");
    }
}

#[test]
fn json_has_the_formula_and_the_status_is_the_originals() {
    let script =
        "estrin check -e '1 - exp(x)' --type f16 --range x=0.01:1 --json --max-ulp 4; echo $?";
    let printed = Folder::new().shell(script);
    assert!(
        printed.contains(r#""suggestion": "-expm1(x)", "suggestion_measured": {"worst_ulp": 0."#)
    );
    assert!(printed.ends_with("}}\n1\n"), "{printed}");
}
