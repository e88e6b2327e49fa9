//! `diff` in formulas: its values at chosen points, and what it refuses.

mod random;
mod rules;

use estrin::{DType, Error, Input, Kernel, Options, Output, Program};
use estrin_eval::Oracle;
use estrin_formula::{Binding, Lowered, lower, parse};
use estrin_ir::{ArrayFunction, Flags};
use estrin_plan::{Graph, Layout, Storage};

use crate::support::{Folder, run_words};

/// The elements of each result. Every argument and result is of f64.
fn results(program: &Program, inputs: &[Input]) -> Result<Vec<Vec<f64>>, Error> {
    let types = vec![DType::F64.into(); inputs.len()];
    run(&program.compile_with(&types, &Options::default())?, inputs)
}

fn run(kernel: &Kernel, inputs: &[Input]) -> Result<Vec<Vec<f64>>, Error> {
    let shapes = kernel.output_shapes(inputs)?;
    let mut results: Vec<_> = shapes.iter().map(|it| vec![7.0; it.iter().product()]).collect();
    kernel.run(inputs, &mut Vec::from_iter(results.iter_mut().map(|it| Output::new(it))))?;
    Ok(results)
}

/// All the results' elements, one result after another.
#[track_caller]
fn at(formula: &str, arguments: &[&[f64]]) -> Vec<f64> {
    let inputs: Vec<Input> = arguments.iter().map(|it| Input::new(it)).collect();
    results(&Program::from_formula(formula).unwrap(), &inputs).unwrap().concat()
}

/// The formula with nothing rounded, for arguments of one type.
fn oracle(formula: &str, dtype: DType) -> Oracle {
    let graph = parse(formula, &|_| false).unwrap().graph;
    let bindings = vec![Binding::from(dtype); graph.parameters().len()];
    Oracle::new(&lower(&graph, &bindings, Flags::empty()).unwrap().function).unwrap()
}

#[track_caller]
fn assert_near(got: &[f64], expected: &[f64], label: &str) {
    let is_near = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-14 * b.abs();
    let agrees = got.len() == expected.len() && got.iter().zip(expected).all(is_near);
    assert!(agrees, "{label}: {got:?}, not {expected:?}");
}

#[test]
fn kinks_have_the_mean_slope_and_a_side_that_is_not_taken_has_none() {
    let rows: [(&str, [f64; 3]); 16] = [
        ("abs(x)", [-1.0, 0.0, 1.0]),
        ("maximum(x, 0)", [0.0, 0.5, 1.0]),
        ("fmin(0, x)", [1.0, 0.5, 0.0]),
        ("fmax(x, nan)", [1.0, 1.0, 1.0]),
        ("clip(x, -1, 4)", [0.5, 1.0, 0.5]),
        ("hypot(x, 0)", [-1.0, 0.0, 1.0]),
        ("copysign(x, -2)", [1.0, 0.0, -1.0]),
        ("floor(x) + sign(x) + x // 2 + int(x)", [0.0, 0.0, 0.0]),
        ("(x - 4) % 2 + fmod(x, 2)", [2.0, 2.0, 2.0]),
        ("where(x > 0, sqrt(x), 0)", [0.0, 0.0, 0.25]),
        ("sqrt(where(x > 0, x, 0))", [0.0, 0.0, 0.25]),
        ("x + where(x <= 0, 1, log(x) * sqrt(x) / sqrt(x))", [1.0, 1.0, 1.25]),
        ("sqrt(maximum(x - 3, 0))", [0.0, 0.0, 0.5]),
        ("modf(x)[0] + ldexp(frexp(x)[0], frexp(x)[1])", [2.0, 2.0, 2.0]),
        ("x**0 + x**1 + x**3", [4.0, 1.0, 49.0]),
        ("abs(x)**1.5 + 0**(x + 2) + xlogy(0, x)", [-1.5, 0.0, 3.0]),
    ];
    for (expression, slopes) in rows {
        for form in ["diff(E, x)", "diff(sum(E), x)"] {
            let formula = form.replace('E', expression);
            assert_near(&at(&formula, &[&[-1.0, 0.0, 4.0]]), &slopes, &formula);
        }
    }
    // A zero that is no mask hides nothing: the true slope here is 1.
    assert!(at("diff(sum(sqrt(x)**2), x)", &[&[0.0]])[0].is_nan());
}

#[test]
fn derivatives_nest() {
    let nested = |order: usize, text: &str| {
        (0..order).fold(text.to_owned(), |inner, _| format!("diff({inner}, x)"))
    };
    let rows = [
        (3, "tanh(x)", 0.0, -2.0),
        (5, "tanh(x)", 0.0, 16.0),
        (2, "tanh(x)", 800.0, 0.0),
        (3, "expit(x)", 0.0, -0.125),
        (3, "erf(x)", 0.0, -2.0 * std::f64::consts::FRAC_2_SQRT_PI),
        (2, "asin(x)", 1e-30, 1e-30),
        (3, "x**2.5", 4.0, 0.9375),
        (2, "x**2.5", 0.0, 0.0),
        (2, "sinc(x)", 0.0, -std::f64::consts::PI.powi(2) / 3.0),
        (4, "j0(x)", 0.0, 0.375),
        (4, "x**3", 0.0, 0.0),
        (2, "logaddexp(x, 1)", 1.0, 0.25),
        (12, "exp(x) * sin(x)", 1.0, -64.0 * 1_f64.exp() * 1_f64.sin()),
    ];
    for (order, text, x, expected) in rows {
        assert_near(&at(&nested(order, text), &[&[x]]), &[expected], text);
    }
}

#[test]
fn a_variable_is_an_argument_or_a_temporary() {
    let rows = [
        ("t = x * x; diff(t * t + x, t)", 18.0),
        ("t = +x; diff(t * x, t)", 3.0),
        ("k = 2.0; diff(k * k * x + 2.0, k)", 12.0),
        ("s = +x; t = +x; diff(diff(s * t * x, s) * s, t)", 9.0),
        ("diff = 2 * x; diff(diff**2, diff)", 12.0),
        ("g(a, b) = diff(a * b, a)\nf(x) = g(x, x) + g(x, 2 * x)", 9.0),
        ("diff(2, x) + diff(diff(x, x), x)", 0.0),
    ];
    for (formula, expected) in rows {
        assert_eq!(at(formula, &[&[3.0]]), [expected], "{formula}");
    }
}

#[test]
fn complex_derivatives_are_those_of_jax() {
    let rows = [
        // That of a holomorphic function is its complex derivative.
        ("z * z", [6.0, 8.0]),
        ("1 / z", [7.0 / 625.0, 24.0 / 625.0]),
        // That of a real function is df/dx - i df/dy.
        ("abs(z)", [0.6, -0.8]),
        ("real(z * conj(z)) + imag(z)", [6.0, -9.0]),
        ("angle(z)", [-0.16, -0.12]),
        ("sum(abs(z)**2)", [6.0, -8.0]),
        ("sum(imag(z * z))", [8.0, -6.0]),
    ];
    for (expression, expected) in rows {
        let formula = format!("z = complex(x, y); d = diff({expression}, z); d.real, d.imag");
        assert_near(&at(&formula, &[&[3.0], &[4.0]]), &expected, expression);
    }
}

#[test]
fn gradients_pass_through_reductions_slices_and_tables() {
    let rows: [(&str, [f64; 4]); 9] = [
        ("max(x)", [0.0, 0.0, 0.5, 0.5]),
        ("prod(x)", [16.0, 0.0, 0.0, 0.0]),
        ("diff(prod(x), x)[1]", [16.0, 0.0, 0.0, 0.0]),
        ("sum(sqrt(x)[1:])", [0.0, 0.5, 0.25, 0.25]),
        ("sum(sqrt(x)[[2, 1, 1]])", [0.0, 1.0, 0.25, 0.0]),
        ("sum(where(x > 9, x * sqrt(x[0] - 1), 0))", [0.0; 4]),
        ("sum((x[1:] - x[:-1])**2)", [-2.0, -4.0, 6.0, 0.0]),
        ("nanmean(where(x > 0, x, nan)) * 3", [0.0, 1.0, 1.0, 1.0]),
        ("sum(interp([0.25, 2.25], [0, 1, 2, 3], x))", [0.75, 0.25, 0.75, 0.25]),
    ];
    for (expression, gradient) in rows {
        let got = at(&format!("diff({expression}, x)"), &[&[0.0, 1.0, 4.0, 4.0]]);
        assert_near(&got, &gradient, expression);
    }
}

#[test]
fn a_sum_over_data_and_its_gradient_take_one_pass_and_no_temporary() {
    let losses = [
        "sum((p[0] * exp(-p[1] * x) * cos(p[2] * x) - x)**2)",
        "-sum(log(p[0] / p[1]) + (p[0] - 1) * log(x / p[1]) - (x / p[1])**p[0])",
        "sqrt(mean((tanh(p[0] * x) - p[1])**2)) + log(sum(exp(p[2] * x)))",
        "sum(where(x > p[2], sqrt(exp(p[0]) * x), p[1]))",
        "sum(log(sum(exp(-(x[:, None] - p)**2), axis=1)))",
    ];
    for loss in losses {
        let graph = parse(&format!("y = {loss}; y, diff(y, p)"), &|_| false).unwrap().graph;
        let Lowered { function, array_ops: ops, checks, .. } =
            lower(&graph, &[DType::F64.into(); 2], Flags::empty()).unwrap();
        let layout =
            |length| Layout { shape: [length][..].into(), is_row_major: true, fastest_axis: 0 };
        let graph = Graph::new(ArrayFunction { function, ops, checks }, 0);
        let plan = graph.plan(&[3, 20_000].map(layout), false).unwrap();
        let is_large = |shape: &[usize]| shape.iter().product::<usize>() > 100;
        let stages = plan.groups.iter().flat_map(|it| &it.stages);
        assert_eq!(stages.filter(|it| is_large(&it.domain)).count(), 1, "{loss}");
        let mut large = plan.arrays.iter().filter(|it| is_large(&it.shape));
        assert!(large.all(|it| it.storage == Storage::Input(1)), "{loss}");
    }
}

/// It runs a loop of `x = sqrt(x) + a` three times from 0, where the slope of the root is infinite.
#[test]
fn a_loop_carries_its_derivatives() {
    let graph = "estrin-graph 3\nname f\nargument 0 any a\nfloat 0\nint 0\nint 1\nint 3\n\
                 variable 1\nvariable 2\nloop 5 6\napply less 6 4\nwhile 8\napply sqrt 5\n\
                 apply add 10 0\napply add 6 3\nrepeat 11 12\n\
                 diff 5 0\ndiff 14 0\narray sum 5\narray gradient 16 0\nreturn 14 15 17";
    let program = Program::from_graph(graph).unwrap();
    assert!(program.to_graph().unwrap().starts_with("estrin-graph 3\n"));
    let got = results(&program, &[Input::new(&[0.5, 4.0])]).unwrap().concat();
    let unrolled = "d = diff(sqrt(sqrt(a) + a) + a, a); d, diff(d, a), d";
    assert_near(&got, &at(unrolled, &[&[0.5, 4.0]]), "the loop");
}

#[test]
fn the_command_runs_checks_and_refuses_derivatives() {
    let folder = Folder::new();
    assert_eq!(folder.run("diff(a * a * x, a)", "a=3 x=1:2:2"), "6.0 12.0");
    assert_eq!(folder.run("diff(a * x - mean(a * x), a)", "a=3 x=1:2:2"), "-0.5 0.5");
    assert_eq!(folder.run("f(x: f16) = diff(x**3, x), diff(sum(x * x), x)", "2"), "12.0 4.0");
    let checked = folder.succeed(&["estrin", "check", "-e", "diff(x**2.5, x)", "--range", "x=0:9"]);
    assert!(checked.starts_with("worst error"), "{checked}");

    let rows = [
        ("f(n: i32) = diff(n * 2.5, n)", "`n` is i32"),
        ("f(b: bool) = diff(b * 2.5, b)", "`b` is bool"),
        ("k = 2; diff(k * x, k)", "the variable is i64"),
        ("diff(x > 0, x)", "a value of bool has no derivative"),
        ("diff(nextafter(x, 2), x)", "`nextafter` has no derivative"),
        ("t = 2 * x; diff(x * x, t)", "does not use `t`"),
        ("k = 2.0; g(x) = k * x; h(x) = diff(k * g(x), k)", "`k` is a constant of several"),
        ("diff(x, 2 * x)", "needs the name"),
        ("diff(x, pi)", "needs the name"),
        ("diff(x)", "x[1:] - x[:-1]"),
        ("np.diff(x, x)", "no `np.diff`"),
        ("diff(x[1:], x)", "takes a single value"),
        ("diff(sum(x * 1j), x)", "takes a real value"),
    ];
    for (formula, message) in rows {
        let argument = if formula.starts_with("f(") { "1" } else { "0:1:2" };
        folder.fail(&run_words(formula, argument), 1, message);
    }
    // What has no derivative may still stand where none is needed.
    assert_eq!(
        folder.run("diff(x * nextafter(y, y) * (nextafter(x, 2) > 0), x)", "x=1 y=2"),
        "2.0"
    );
}
