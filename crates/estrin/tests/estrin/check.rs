//! The report of `estrin check`, without its suggestion.

use crate::support::Folder;

fn words<'w>(formula: &'w str, options: &'w str) -> Vec<&'w str> {
    let command = ["estrin", "check", "--no-suggestion", "-e", formula];
    command.into_iter().chain(options.split_whitespace()).collect()
}

fn check(formula: &str, options: &str) -> String {
    Folder::new().succeed(&words(formula, options))
}

#[test]
fn the_worst_error_comes_with_its_input() {
    // 1/3 is 11184810.67 steps of 2^-25.
    let report = "\
worst error  0.333 ULP
at           n = 3
computed     0.33333334
true value   0.3333333333333333
inputs       all 4; i8 n from 1 to 4
median       0.00 ULP
past 16 ULP  none
";
    assert_eq!(check("f(n: i8) = 1 / float32(n)", "--range n=1:4"), report);
}

/// The digits are from series and from whole numbers.
#[test]
fn every_digit_of_the_true_value_is_worked_out() {
    let rows = [
        ("(1 - cos(x)) / x**2", "1e-300", "0.5"),
        ("(sqrt(x*x + 1) - x) * x", "1e200", "0.5"),
        ("(x - sin(x)) / x**3", "1e-300", "0.16666666666666667"),
        ("(x - sin(x)) / x**3", "1e-30 --type f32", "0.16666666666666667"),
        ("(exp(x) - 1 - x) / x**2", "1e-200", "0.5"),
        ("exp(x)", "1 --type f16", "2.718281828459045"),
        ("-sqrt(x)", "2 --type f32", "-1.41421356237309505"),
        ("x + 0.25", "4503599627370497", "4503599627370497.25"),
        ("x * 25", "4", "100.0"),
        ("x / 1024", "1", "0.0009765625"),
        ("10 ** x", "400", "1e400"),
        ("3 * 10 ** x", "-400", "3e-400"),
        ("exp(x)", "1000", "1.970071114017047e434"),
        ("1 / x", "0", "inf"),
        ("x * x + 2", "3037000499 --type i64", "9223372030926249003"),
        ("exp(x)", "1e300", "unknown: it is finite, but too large"),
        ("exp(x)", "-1e300", "unknown: it is not zero, but too small"),
        ("sin(x)**2 + cos(x)**2 - 1", "1", "unknown: no precision"),
    ];
    for (formula, at, truth) in rows {
        let x = at.split(' ').next().unwrap();
        let report = check(formula, &format!("--range x={x}:{at}"));
        let end = if truth.starts_with("unknown") { "" } else { "\n" };
        assert!(report.contains(&format!("true value   {truth}{end}")), "{formula}\n{report}");
    }
}

#[test]
fn every_digit_of_the_error_is_worked_out() {
    let rows = [
        // The true value is 1 - 5e-601, where floats lie twice as close as they do at 1.
        ("(cos(x) + 2**-53) - 2**-53", "1e-300", "1.000 ULP"),
        // 1 + 2^-30 loses 2^-30, which is 2^-7 of an f32's spacing at 1.
        ("1 + x", "0x1p-30 --type f32", "0.008 ULP"),
        ("f(x) = uint8(floor((x + 2**53) - 2**53))", "127.5", "1.000 ULP"),
    ];
    for (formula, at, error) in rows {
        let x = at.split(' ').next().unwrap();
        let report = check(formula, &format!("--range x={x}:{at}"));
        assert!(report.starts_with(&format!("worst error  {error}\n")), "{formula}\n{report}");
    }
}

#[test]
fn the_sign_of_a_nan_has_no_true_value() {
    for formula in ["signbit(x)", "copysign(1, x)"] {
        let report = check(formula, "--type bf16 --exhaustive");
        let is_exact = report.starts_with("worst error  0.000");
        assert!(is_exact && report.contains("left out     254,"), "{report}");
    }
}

#[test]
fn a_finite_range_holds_no_infinity() {
    let report = check("x", "--type f16 --range x=65000:1e6");
    assert!(report.contains("x from 65000.0 to 65500.0"), "{report}");
}

#[test]
fn samples_find_cancellation_and_the_sum_that_causes_it() {
    let report = check("1 + erf(x)", "--type f32 --range x=-5:-4");
    let ulps: f64 = report.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!(ulps > 1e7, "{report}");
    let blame =
        "24 bits to cancellation, at 1:3\n    1 + erf(x)\n      ^ for x from -5.0 to -4.0\n";
    assert!(report.contains(blame), "{report}");
    assert!(!check("erfc(-x)", "--type f32 --range x=-5:-4.9999").contains("this"));
}

#[test]
fn each_kind_of_loss_is_named() {
    let rows = [
        ("sqrt(x + 1) - sqrt(x)", "1e10", "this difference loses 34 bits to cancellation, at 1:13"),
        ("(exp(x) - 1) / x", "1e-300", "this difference loses 53 bits to cancellation, at 1:9"),
        ("log(1 + x)", "1e-10", "this `log` magnifies the rounding error"),
        ("sqrt(x * x + 1)", "1e200", "this product overflows"),
        ("log(exp(x))", "-800", "this `exp` underflows"),
        ("where(x + 1 > 1, x, 5.0)", "1e-30", "this comparison changes abruptly"),
        ("x, floor(x * 10)", "0.3", "this `floor` changes abruptly"),
    ];
    for (formula, x, blame) in rows {
        let report = check(formula, &format!("--range x={x}:{x}"));
        assert!(report.contains(blame), "{formula}\n{report}");
    }
}

#[test]
fn an_exhaustive_check_finds_one_bad_input_among_a_million() {
    let formula = "where(x == 1.0123456, (x + 4096) - 4096, x / 3)";
    let report = check(formula, "--type f32 --range x=1:1.125 --exhaustive");
    assert!(
        report.contains("x = 1.0123456\n") && report.contains("all 1048577, screened"),
        "{report}"
    );
}

#[test]
fn several_results_and_complex_ones_are_told_apart() {
    let report = check("f(z: c64) = z, z * z - 1", "--range z=1e-3:1e-3");
    assert!(report.contains("part of result 2") && report.contains("z.imag = 0.001"), "{report}");
}

#[test]
fn an_input_whose_true_result_is_at_a_jump_is_left_out() {
    let report = check("f(n: i32) = floor(log10(n))", "--range n=999:1001");
    assert!(
        report.starts_with("worst error  0.000") && report.contains("left out     1,"),
        "{report}"
    );
}

#[test]
fn a_plot_shows_the_formula_as_text() {
    let folder = Folder::new();
    folder.succeed(&words(
        "where((x < 1) & (y > 0), x, x / y)",
        "--type f16 --range x=2:2.01 --range y=3:3.1 --plot e.svg",
    ));
    let svg = String::from_utf8(folder.read("e.svg")).unwrap();
    assert!(svg.contains(">where((x &lt; 1) &amp; (y &gt; 0), x, x / y)<"), "{svg}");
    // The worst input is marked on the map, and on both profiles.
    assert_eq!(svg.matches("<circle").count(), 3);
}

#[test]
fn a_plot_is_logarithmic_where_the_trouble_is_near_zero() {
    let is_logarithmic =
        |formula| check(formula, "--type f16 --range x=0:1 --plot -").contains(">x (logarithmic)<");
    assert!(is_logarithmic("exp(x) - 1"));
    assert!(!is_logarithmic("x * x - 0.5") && !is_logarithmic("exp(x)"));
}

#[test]
fn the_ends_of_a_range_are_formulas() {
    let report = check("a + x", "--type f16 --range a=2**-3 --range x=3:pi");
    assert!(report.contains("f16 a = 0.125; f16 x from 3.0 to 3.14\n"), "{report}");
}

#[test]
fn the_report_says_how_much_of_the_range_is_bad() {
    let report = check("x * x / x", "--type f32 --range x=2**62:2**66");
    // A finite square is at most 2^128, and so 12 of the 15 units and 2 of the 4 binades are bad.
    let row = report.lines().find(|line| line.starts_with("past 16 ULP")).unwrap();
    let shares = row.split(' ').filter_map(|word| word.strip_suffix('%')?.parse::<f64>().ok());
    let shares: Vec<_> = shares.collect();
    assert!((shares[0] - 80.0).abs() < 3.0 && (shares[1] - 50.0).abs() < 3.0, "{report}");
    let story = "\
good         x from 4.611686e18 to 1.84e19
bad          x from 1.84e19 to 7.378698e19: up to an infinite error
";
    assert!(report.contains(story) && report.contains("median       infinite over"), "{report}");
}

#[test]
fn each_culprit_has_its_interval() {
    let report = check("log(1 + exp(x))", "--type f16 --range x=-8:16");
    // The largest f16 is e^11.09.
    let culprits =
        ["\n    ^^^ for x from -8.0 to -3.", "\n            ^^^ for x from 11.0 to 16.0\n"];
    assert!(culprits.iter().all(|caret| report.contains(caret)), "{report}");
}

#[test]
fn an_error_past_the_bound_fails_after_the_report() {
    let script = "estrin check -e 'f(n: i8) = 1 / float32(n)' --range n=1:4 --json --max-ulp";
    let folder = Folder::new();
    let passed = folder.shell(&format!("{script} 0.34"));
    assert!(passed.starts_with(r#"{"name": "f", "worst_ulp": 0.33333333"#), "{passed}");
    let failed = folder.shell(&format!("{script} 0.33 2>&1; echo status $?"));
    let expected = [
        r#""at": {"n": 3.0}, "median_ulp": 0.0, "bad_share": 0.25,"#,
        r#""bad": [{"name": "n", "low": 3.0, "high": 3.0}]"#,
        "the worst error is past 0.33 ULP\nstatus 1",
    ];
    assert!(expected.iter().all(|part| failed.contains(part)), "{failed}");
}

#[test]
fn json_keeps_names_and_infinities_as_strings() {
    let folder = Folder::new();
    let square = r#"func.func @"a\"b\\c\0A"(%x: f32) -> f32 {
        %0 = arith.mulf %x, %x : f32
        %1 = math.sqrt %0 : f32
        return %1 : f32
    }"#;
    let printed = folder.write("f.mlir", square).shell("estrin check f.mlir --range x=1e30 --json");
    assert!(printed.starts_with(r#"{"name": "a\"b\\c\u000a", "worst_ulp": "inf","#), "{printed}");
    assert!(printed.contains(r#""cause": "overflow""#) && printed.contains(r#""line": 2,"#));
}

#[test]
fn bad_requests_are_refused() {
    let rows = [
        ("--range y=0:1", 1, "there is no argument `y`"),
        ("--range x=1:0", 1, "the range of `x` is empty"),
        ("--range x=0.2:0.8 --type i32", 1, "the range of `x` is empty"),
        ("--range x=1e50:1e60 --type f32", 1, "the range of `x` is empty"),
        ("--range x=-1e60:-1e50 --type f32", 1, "the range of `x` is empty"),
        ("--range x=0:1 --range x=0:2", 1, "`x` has two ranges"),
        ("--range x=0:nan", 2, "as in `x=-3:3`"),
        ("--range x=0:y", 2, "`y` is not a number"),
        ("--range x=1j", 2, "`1j` is not a number"),
        ("--range x=1:", 2, "a number is missing"),
        ("--range x=0:1:5", 2, "two ends and no count"),
        ("--range 0:1", 2, "expected a name"),
        ("--max-ulp -1", 2, "not negative"),
        ("--json --plot -", 2, "cannot share standard output"),
        ("--exhaustive --plot e.svg", 1, "about 2^64 inputs are too many"),
        ("--range x=-1:-1 --fastmath nnan", 1, "no input could be judged"),
    ];
    let folder = Folder::new();
    for (options, status, message) in rows {
        folder.fail(&words("sqrt(x)", options), status, message);
    }
    folder.write(
        "loop.mlir",
        "func.func @f(%n: index) -> index {
          %1 = arith.constant 1 : index
          %r = scf.for %i = %1 to %n step %1 iter_args(%a = %1) -> index { scf.yield %i : index }
          return %r : index
        }",
    );
    folder.fail(&["estrin", "check", "loop.mlir"], 1, "a loop might not end");
    assert!(
        folder.succeed(&["estrin", "check", "loop.mlir", "--range", "n=0:9"]).contains("all 10")
    );
}
