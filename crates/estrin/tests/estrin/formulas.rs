//! The grammar, the types of results, and the message for each mistake.

use estrin::DType::{self, *};
use estrin::{Input, Options, Output, Program};

/// The formula's value at `x`, on which compiled code and the interpreter must agree.
#[track_caller]
fn at(formula: &str, x: f64) -> f64 {
    let program = Program::from_formula(&format!("f(x) = {formula}")).unwrap();
    let [compiled, interpreted] = ["native", "interp"].map(|target| {
        let mut options = Options::default();
        options.target = target.parse().unwrap();
        let kernel = program.compile(&[], &options).unwrap();
        let mut result = [0.0_f64];
        kernel.run(&[Input::scalar(&x)], &mut [Output::new(&mut result)]).unwrap();
        result[0]
    });
    assert_eq!(format!("{compiled:?}"), format!("{interpreted:?}"), "{formula}");
    compiled
}

#[track_caller]
fn check_values(rows: &[(&str, f64, f64)]) {
    for &(formula, x, expected) in rows {
        assert_eq!(format!("{:?}", at(formula, x)), format!("{expected:?}"), "{formula} at {x}");
    }
}

#[test]
fn operators_bind_as_in_python() {
    check_values(&[
        ("1 + 2 * x", 3.0, 7.0),
        ("x - 1 - 1", 3.0, 1.0),
        ("x / 2 * 4", 3.0, 6.0),
        ("-x**2", 3.0, -9.0),
        ("2**-x", 3.0, 0.125),
        ("2**x**2", 3.0, 512.0),
        ("x * (1 << 2 + 1 | 1)", 1.0, 9.0),
        ("x * (6 & 3 ^ 1)", 1.0, 3.0),
        ("1.0 if 0 < x <= 2 else 2.0 if x > 9 else 3.0", 3.0, 3.0),
        ("1.0 if not x > 4 and x > 1 or False else 2.0", 3.0, 1.0),
        ("x or 5", 0.0, 5.0),
        ("x and 5", 3.0, 5.0),
        ("where(~(x > 0) | (x == 3), 1.0, 2.0)", 3.0, 1.0),
    ]);
}

#[test]
fn booleans_that_depend_on_no_array_count_as_in_python() {
    check_values(&[
        ("x * (True + True)", 3.0, 6.0),
        ("x * -True", 3.0, -3.0),
        ("x * ((sqrt(2) > 1) + (e > 2) - False)", 3.0, 6.0),
        ("x * ((x > 1) + (x > 2))", 3.0, 3.0),
        ("x * (where(x > 1, True, False) + True)", 3.0, 3.0),
    ]);
}

#[test]
fn names_are_normalized_as_in_python() {
    // The micro sign and the letter mu, and then two forms of phi.
    check_values(&[("\u{B5} = x + 1; \u{3BC} * 2", 3.0, 8.0), ("\u{3D5} = x; \u{3C6}", 3.0, 3.0)]);
    let names = Program::from_formula("\u{3BB} - \u{B5}").unwrap().argument_names().unwrap();
    assert_eq!(names, ["\u{3BC}", "\u{3BB}"], "in the order of their spellings");
}

#[test]
fn text_may_be_pasted_from_anywhere() {
    check_values(&[
        ("\u{A0}2\t× x − 1e−1 ÷ 0.1", 3.0, 5.0),
        ("2·x", 3.0, 6.0),
        ("t = x + 1  # one more\r\nθ = t * t\r\n\r\nθ + t;", 2.0, 12.0),
        ("x = x + 1; x = x * x; x", 2.0, 9.0),
        ("(x +\n 1) * \\\n 2", 2.0, 6.0),
        ("np.sqrt(x) + math.floor(np.pi) + scipy.special.erfc(0)", 4.0, 6.0),
        ("x + 1_000 + 0x10 + 0b1 + 0x1p-1 + .25 + 1.", 0.0, 1018.75),
        ("(x + 1j).conj().imag + x.astype(np.int8)", 2.5, 1.0),
    ]);
}

#[test]
fn division_is_floored() {
    check_values(&[
        ("x // 2", -7.0, -4.0),
        ("x % 2", -7.0, 1.0),
        ("x % -2", 4.0, -0.0),
        ("x // 0.1", 1.0, 9.0),
        ("x // 0", -1.0, f64::NEG_INFINITY),
        ("x // inf", -1.0, -1.0),
        ("1.0 * (int32(x) // 2)", -7.0, -4.0),
        ("1.0 * (int32(x) % -2)", 7.0, -1.0),
        ("1.0 * (int32(x) // 0)", 7.0, 0.0),
        ("x * (-7 // 2) + 7 % -2", 10.0, -41.0),
    ]);
}

#[test]
fn integers_follow_numpy() {
    check_values(&[
        ("1.0 * (uint8(x) + 100)", 200.0, 44.0),
        ("1.0 * (uint8(x) + int8(-1))", 0.0, -1.0),
        ("1.0 * (uint8(x) < 300)", 255.0, 1.0),
        ("1.0 * (uint64(x) > int64(-x))", 1.0, 1.0),
        ("1.0 * (int16(x) << 16)", 1.0, 0.0),
        ("1.0 * (int16(x) >> 99)", -5.0, -1.0),
        ("1.0 * uint8(3)**uint8(x)", 129.0, 3.0),
        ("x * 10**20", 1.0, 1e20),
        ("x * 2**200", 1.0, 2_f64.powi(200)),
    ]);
}

#[test]
fn small_functions_keep_their_special_values() {
    check_values(&[
        ("sign(x)", -0.0, 0.0),
        ("sign(x)", -1e-320, -1.0),
        ("sign(x)", f64::NAN, f64::NAN),
        ("clip(x, 0, 1)", f64::NAN, f64::NAN),
        ("clip(x, 2, 1)", 0.0, 1.0),
        ("softsign(x)", f64::NEG_INFINITY, -1.0),
        ("softsign(x)", -0.0, -0.0),
        ("softsign(x)", 5e-324, 5e-324),
        ("softsign(x)", f64::NAN, f64::NAN),
        ("rad2deg(x)", std::f64::consts::PI, 180.0),
        ("round(x)", 2.5, 2.0),
        ("real((x * 1j)**2)", 1.0, -1.0),
        ("imag(1j**x)", 2.0, 0.0),
        ("sinc(x)", 0.0, 1.0),
        ("sinpi(x)", -3.0, -0.0),
        ("cospi(x)", 1.5, 0.0),
        ("ldexp(x, 2097)", 5e-324, 2_f64.powi(1023)),
        ("float64(spacing(bfloat16(x)))", -1.0, -0.0078125),
        ("1.0 * (gcd(int8(x), 18) + lcm(4, 6))", -12.0, 18.0),
    ]);
}

#[test]
fn a_function_may_have_two_results() {
    check_values(&[
        ("m, e = frexp(x); m + 10 * e", 12.0, 40.75),
        ("x, y = np.modf(x); y - x", 2.25, 1.75),
        ("divmod(x, 4)[0] + divmod(x, 4)[-1] / 8", -5.0, -1.625),
        ("frexp = 2; frexp * x", 3.0, 6.0),
    ]);
}

#[test]
fn options_are_given_by_position_or_by_name() {
    check_values(&[
        ("round(x, 1) + x.round(decimals=-1) + np.around(x)", 12.34, 34.3),
        ("1.0 * round(int8(x), -1)", -25.0, -20.0),
        ("1.0 * isclose(x, 1) + 2 * isclose(x, 1, 0, atol=0.01)", 1.001, 2.0),
        ("1.0 * isclose(x, x, equal_nan=True)", f64::NAN, 1.0),
        ("nan_to_num(x, nan=7)", f64::NAN, 7.0),
        ("nan_to_num(x, posinf=None, neginf=0)", f64::INFINITY, f64::MAX),
        ("float64(nan_to_num(float16(x), posinf=1))", -1e9, -65504.0),
        ("float64(nan_to_num(bfloat16(x)))", f64::INFINITY, 255.0 * 2_f64.powi(120)),
    ]);
}

#[test]
fn small_functions_keep_their_bounds() {
    type Reference = fn(f64) -> f64;
    let rows: [(&str, Reference, f64); 3] = [
        ("softsign(x)", |x| x / (1.0 + x.abs()), 0.51),
        ("deg2rad(x)", f64::to_radians, 0.66),
        ("rad2deg(x)", f64::to_degrees, 0.82),
    ];
    let inputs: Vec<f32> = (0..1e36_f32.to_bits()).step_by(9973).map(f32::from_bits).collect();
    for (formula, reference, bound) in rows {
        let kernel = Program::from_formula(formula).unwrap().compile(&[F32], &Options::default());
        let mut results = vec![0.0_f32; inputs.len()];
        kernel.unwrap().run(&[Input::new(&inputs)], &mut [Output::new(&mut results)]).unwrap();
        for (&x, &result) in inputs.iter().zip(&results) {
            let exact = reference(x.into());
            let ulp = (exact.log2().floor().max(-126.0) - 23.0).exp2();
            assert!((f64::from(result) - exact).abs() <= bound * ulp, "{formula} at {x:e}");
        }
    }
}

#[test]
fn weak_values_take_the_type_that_they_meet() {
    let rows: &[(&str, &[DType], &[DType])] = &[
        ("x / sqrt(2) + pi", &[F32], &[F32]),
        ("x * where(x > 0, 1.0, 0.0)", &[F16], &[F16]),
        ("where(x > 0, 1.0, 0.0), where(x > 0, 1, 0), x > 0", &[F32], &[F32, I64, Bool]),
        ("x * float64(2)", &[F32], &[F64]),
        ("x + 1, x + 1.0, x / 2, sqrt(x)", &[I16], &[I16, F64, F64, F32]),
        ("x + y", &[U32, I8], &[I64]),
        ("(x * 1j, abs(x * 1j))", &[F32], &[C64, F32]),
        ("x + x, x * 2, x // x", &[Bool], &[Bool, I64, I8]),
        ("g(y: f32, n: i32) = y, n, y * n", &[], &[F32, I32, F64]),
        ("g(y: f32) = y", &[F16], &[F32]),
        ("exp(x)", &[BF16], &[BF16]),
        ("frexp(x)", &[BF16], &[BF16, I32]),
        ("ldexp(x, y), bitwise_count(y), sinc(y), round(x, 2)", &[F16, I64], &[F16, U8, F64, F16]),
    ];
    for &(formula, inputs, outputs) in rows {
        let kernel = Program::from_formula(formula).unwrap().compile(inputs, &Options::default());
        assert_eq!(kernel.unwrap().outputs(), outputs, "{formula}");
    }
    // Worked out in f32, the bracket would be 0.
    assert_eq!(at("float64(float32(x) * (1 + 0x1p-40 - 1))", 1.0), 2_f64.powi(-40));
}

#[test]
fn a_head_or_else_their_names_order_the_arguments() {
    let rows: &[(&str, &[&str])] = &[
        ("b + a + B + pi * e", &["B", "a", "b"]),
        ("sum + None + linalg.real + uniform", &["None", "linalg", "sum", "uniform"]),
        ("g(uniform: uniform, k: uniform f32) = uniform * k", &["uniform", "k"]),
        ("g(b, e, a) = a + b + e", &["b", "e", "a"]),
        ("t = y * y\ng(y, x) = t + x", &["y", "x"]),
        ("g(y, x) =\n  t = y * y\n  t + x", &["y", "x"]),
    ];
    for &(formula, names) in rows {
        assert_eq!(Program::from_formula(formula).unwrap().argument_names().unwrap(), names);
    }
}

#[test]
fn a_mistake_is_pointed_at_and_explained() {
    let rows = [
        ("x ^ 2", "^", "`**`"),
        ("sqr(x)", "sqr", "did you mean `sqrt`?"),
        ("sinn(x)", "sinn", "did you mean `sin`?"),
        ("ln(x)", "ln", "did you mean `log`?"),
        ("summ(x)", "summ", "did you mean `sum`?"),
        ("sum(x, keepdim=True)", "keepdim", "did you mean `keepdims`?"),
        ("sum(x, 0, axis=1)", "axis", "given twice"),
        ("sum(x, axis=n)", "n", "constant integer"),
        ("argmax(x, axis=(0, 1))", "(", "an integer or `None`"),
        ("any(x, 0, True)", "True", "no more arguments by position"),
        ("max(x * 1j)", "max", "no order"),
        ("interp(x, y)", "interp", "needs `fp`"),
        ("stack(x, y)", "x", "in brackets"),
        ("take(x, 0, mode='round')", "'round'", "'raise' or 'wrap' or 'clip'"),
        ("x[x > 0]", "[", "boolean mask"),
        ("x[y]", "[", "must be an integer"),
        ("x[::0]", "0", "cannot be 0"),
        ("x[:n]", "n", "constant integer"),
        ("x[i, j]", "j", "only one subscript"),
        ("x[0, :, i]", "i", "next to"),
        ("x[0)", ")", "expected `]`"),
        ("x.men()", "men", "did you mean `mean`?"),
        ("2x", "x", "needs a `*`"),
        ("frexp(x) + 1", "frexp", "two results"),
        ("modf(x)[2]", "modf", "`[0]` or `[1]`"),
        ("divmod(x)", "divmod", "`divmod` takes 2 arguments"),
        ("a, b = sin(x); a", "=", "two results"),
        ("ldexp(x, x)", "ldexp", "f64 as its exponent"),
        ("round(x, n)", "round", "constant integer"),
        ("round(x, 1, decimals=2)", "decimals", "given twice"),
        ("isclose(x, 1, rtoll=1)", "rtoll", "did you mean `rtol`?"),
        ("isclose(x, rtol=1, y)", "y", "expected a keyword"),
        ("nan_to_num(x, 0)", "nan_to_num", "`nan=`"),
        ("nan_to_num(x, nan=1j)", "nan_to_num", "c128 as a substitute"),
        ("x(1 + x)", "x", "needs a `*`"),
        ("x²", "²", "`x**2`"),
        ("{x}", "{", "round brackets"),
        ("sin(x", "(", "never closed"),
        ("x)", ")", "closes nothing"),
        ("x +", "", "expected a value"),
        ("", "", "no result"),
        ("y = x", "", "end it with `; y`"),
        ("x\n+ y", "+", "goes on after its result"),
        ("atan2(x)", "atan2", "takes 2 arguments, not 1"),
        ("x > 0 & x < 1", "&", "in brackets"),
        ("(x > 0) && (x < 1)", "&", "one `&`"),
        ("where(x = 0, 1, 2)", "=", "`==`"),
        ("(x, x) + 1", ",", "tuple"),
        ("f(rate) = rat", "rat", "did you mean `rate`?"),
        ("f(x, x) = x", "x", "two arguments"),
        ("f(x: f128) = x", "f128", "unknown type"),
        ("np.tau * x", "tau", "the constants are"),
        ("int8(x) + 300", "+", "300 does not fit in i8"),
        ("uint8(x) * where(x > 0, 1, -1)", "*", "-1 does not fit in u8"),
        ("int32(x)**-1", "**", "negative"),
        ("erf(x * 1j)", "erf", "does not take c128"),
        ("-(x > 0)", "-", "`~`"),
    ];
    for (formula, culprit, explanation) in rows {
        let compile = |program: Program| program.compile(&[], &Options::default());
        let error = Program::from_formula(formula).and_then(compile).unwrap_err();
        assert_eq!(&formula[error.span().unwrap()], culprit, "{formula}: {error}");
        assert!(error.to_string().contains(explanation), "{formula}: {error}");
    }
}

#[test]
fn no_string_of_tokens_panics() {
    let words = "x y 1 -1 2.5 1j 9e999 0x 300 True ( ( ) ) , ; = : . + - * / // % ** & | ^ ~ << < \
                 == if else not and where abs int8 uint64 f16 bool real np f pi é \
                 [ ] ... @ sum min None T frexp round \n";
    let words: Vec<&str> = words.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut options = Options::default();
    options.target = "interp".parse().unwrap();
    let mut accepted = 0;
    for _ in 0..30_000 {
        let tokens = (0..random.usize(1..8)).map(|_| words[random.usize(..words.len())]);
        let text = tokens.collect::<Vec<_>>().join(" ");
        let dtype = [Bool, U8, I64, F16, F64, C64][random.usize(..6)];
        match Program::from_formula(&text).and_then(|it| it.compile(&[dtype], &options)) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(!error.render(false).is_empty()),
        }
    }
    assert!(accepted > 100, "{accepted}");
}
