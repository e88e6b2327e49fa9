//! Large input works on a small stack, and larger input is refused.

use estrin::{Error, Input, Options, Output, Program};

/// The result when every argument is 1.
fn at_ones(read: fn(&str) -> Result<Program, Error>, text: String) -> Result<f64, Error> {
    let run = move || {
        let kernel = read(&text)?.compile(&[], &Options::default())?;
        let mut results = [0.0; 37];
        let inputs = vec![Input::new(&[1.0; 37]); kernel.inputs().len()];
        kernel.run(&inputs, &mut [Output::new(&mut results)])?;
        Ok(results[36])
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap()
}

fn formula(text: String) -> Result<f64, Error> {
    at_ones(Program::from_formula, text)
}

fn sum(count: usize, term: impl Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(" + ")
}

#[test]
fn ten_thousand_terms() {
    assert_eq!(formula(sum(10_000, |index| format!("{index} * x"))).unwrap(), 49_995_000.0);
}

#[test]
fn a_thousand_brackets() {
    let text = format!("{}x{}", "1 + x * (".repeat(1000), ")".repeat(1000));
    assert_eq!(formula(text).unwrap(), 1001.0);
}

#[test]
fn two_hundred_arguments() {
    assert_eq!(formula(sum(200, |index| format!("{index} * x{index}"))).unwrap(), 19_900.0);
}

#[test]
fn a_thousand_regions() {
    let open = |depth| {
        format!(
            "%k{depth} = arith.constant -{depth}.0 : f64
             %c{depth} = arith.cmpf ogt, %x, %k{depth} : f64
             %r{depth} = scf.if %c{depth} -> f64 {{\n"
        )
    };
    let close = |depth: usize| {
        let inner = depth + 1;
        format!(
            "%s{depth} = arith.addf %r{inner}, %x : f64
             scf.yield %s{depth} : f64 }} else {{ scf.yield %k{depth} : f64 }}\n"
        )
    };
    let text = format!(
        "func.func @f(%x: f64) -> f64 {{ {} %r1000 = arith.negf %x : f64 {} return %r0 : f64 }}",
        (0..1000).map(open).collect::<String>(),
        (0..1000).rev().map(close).collect::<String>(),
    );
    assert_eq!(at_ones(Program::from_mlir, text).unwrap(), 999.0);
}

#[test]
fn past_a_limit_the_message_names_it() {
    let rows = [
        (format!("{}x{}", "(".repeat(20_000), ")".repeat(20_000)), "nested 10000 deep"),
        ("-".repeat(20_000) + "x", "nested 10000 deep"),
        ("x = exp(x);".repeat(50_000) + "x", "too large to compile"),
        (" ".repeat(17 << 20), "16 MiB"),
    ];
    for (text, message) in rows {
        let error = formula(text).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert!(error.render(false).len() < 1000);
    }
}
