//! Several functions in one formula.

use estrin::Program;

use crate::support::{Folder, run_words};

#[test]
fn a_function_calls_earlier_ones_as_if_they_were_written_in_place() {
    let folder = Folder::new();
    for (formula, arguments, printed) in [
        ("sq(x) = x*x; g(x, y) = sq(y) - sq(x + 1)", "2 5", "16.0"),
        ("sq(x) = x*x; g(x) = sq(x) + 1", "3 --entry sq", "9.0"),
        ("a(x) =\n t = x + 1\n t*t\n\nb(t) =\n x = 10\n a(t) + x", "1", "14.0"),
        // A constant stays weak, and a declared argument is a cast.
        ("third() = 1/3; g(x: f32) = x * third()", "1", "0.33333334"),
        ("whole(n: i32) = n; g(x) = x - whole(x)", "2.5", "0.5"),
        ("three(x) = x, 2*x, 3*x; g(x) = a, b, c = three(x); a + b*c + three(x)[-1]", "1", "10.0"),
        ("both(x) = x, -x; g(x) = both(x + 1)", "1", "2.0 -2.0"),
        ("centred(x) = x - mean(x); g(x) = max(centred(x))", "0:4:3", "2.0"),
        // A callee's derivative is with respect to its own argument, whatever is passed for that.
        ("cube(x) = x**3; slope(x) = diff(cube(2*x), x)", "1", "24.0"),
        ("d(a, b) = diff(a*a*b, a); g(x) = d(x, x), d(2*x, x), d(3.0, x)", "5", "50.0 100.0 30.0"),
        // Its own functions hide the builtins, from their end on.
        ("sqrt(x) = sqrt(x) + 1; g(x) = sqrt(x), np.sqrt(x)", "4", "3.0 2.0"),
        ("frexp(x) = x; g(x) = frexp(x)", "4", "4.0"),
        // A temporary before a head holds for the later functions too.
        ("k = 2; m = k*k; a(x) = k*x; k = k + 1; b(x) = a(x) + k + m", "10", "27.0"),
        ("k = 2; a(x) = k = 5; k*x; b(x) = k; c(k) = a(k) + b(k) + k", "1", "8.0"),
    ] {
        assert_eq!(folder.run(formula, arguments), printed, "{formula}");
    }
}

#[test]
fn a_mistake_among_several_functions_is_named() {
    let folder = Folder::new();
    for (formula, message) in [
        ("a(x) = x; a(y) = y", "two functions are named `a`"),
        ("a(x) = later(x); later(x) = x", "defined before it"),
        ("again(x) = again(x)", "defined before it"),
        ("a(x) = x; b(x) = a(x, x)", "`a` takes 1 argument, not 2"),
        ("a(x) = x, x, x; b(x) = a(x) + 1", "`a` has 3 results"),
        ("a(x) = x, x, x; b(x) = p, q = a(x); p", "3 results for 2 names"),
        ("a(x) = t = x; b(x) = x", "`a` before this one has no result"),
        ("a(x) = t = x; t; b(x) = t", "unknown name `t`"),
        ("t = x + 1; a(x) = t; b(x) = t", "`t` depends on the arguments of `a`"),
        ("a(x) = x\n+ 1\nb(x) = x", "goes on after its result"),
        ("a(x) = x; a(2)", "goes on after its result"),
        ("a(x) = x << 1; b(x) = a(x)", "a(x) = x << 1"),
    ] {
        folder.fail(&run_words(formula, "1.5"), 1, message);
    }
    folder.fail(&run_words("a(x) = x; b(x) = x", "1 --entry c"), 1, "the functions are: a, b");
}

#[test]
fn all_are_exported_but_those_with_an_underscore() {
    let folder = Folder::new();
    folder.write("k", "a(x) = x; _b(x) = x; c(x) = _b(x); _last(x) = x");
    let exported =
        |options| folder.shell(&format!("estrin compile k -o k.o {options} && nm -gj k.o"));
    assert_eq!(exported(""), "_last\n_last_map\na\na_map\nc\nc_map\n");
    assert_eq!(exported("--entry _b --prefix my"), "my_b\nmy_b_map\n");
}

#[test]
fn calls_that_multiply_are_refused_at_the_limit_on_terms() {
    let doubling = (1..64).map(|n| format!("f{n}(x) = f{0}(f{0}(x))\n", n - 1));
    let text = "f0(x) = x + 1\n".to_owned() + &doubling.collect::<String>();
    assert!(Program::from_formula(&text).unwrap_err().message().contains("terms at most"));
}
