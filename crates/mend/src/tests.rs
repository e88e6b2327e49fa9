//! Each part against the reference.

use estrin_eval::Oracle;
use estrin_formula::{Binding, DType, lower, parse};
use estrin_ir::{Flags, Scalar, Type};
use fastrand::Rng;

use crate::algebra::Algebra;
use crate::constants::Constants;
use crate::function::{export, import, scalar};
use crate::identities::{
    DEFINITIONS, Identity, REDUCTIONS, REWRITES, ROUNDINGS, SPECIALIZATIONS, Shape,
};
use crate::print::print;
use crate::series::{Approach, Expansion, zero_near};
use crate::term::{Term, Terms};

const NAMES: [&str; 4] = ["x", "y", "z", "s"];

fn read<'t>(terms: &'t Terms, text: &str, dtype: DType) -> Term<'t> {
    let graph = parse(&format!("f(x, y, z, s) = {text}"), &|_| false).expect(text).graph;
    let lowered = lower(&graph, &[Binding::from(dtype); 4], Flags::empty()).expect(text);
    import(terms, &lowered.function).expect(text)[0]
}

fn text(term: Term, dtype: DType) -> String {
    print(&[term], &NAMES.map(String::from), &[dtype; 4], dtype)
}

/// Whether two terms are equal at each of some points where both are defined, and how many those are.
fn agree(a: Term, b: Term, points: usize) -> Result<usize, String> {
    let mut oracles = [a, b].map(|term| Oracle::new(&export(term, 4, Type::F64)).unwrap());
    let (mut rng, mut defined) = (Rng::with_seed(1), 0);
    for point in 0..points {
        // Large and small, and of both signs; and then within what most functions take.
        let (low, width) = [(-4.0, 8.0), (-1.0, 2.0), (0.0, 1.0), (0.5, 3.0)][point % 4];
        let input: [Scalar; 4] =
            std::array::from_fn(|_| scalar(Type::F64, low + width * rng.f64()));
        if let [Some(left), Some(right)] = oracles.each_mut().map(|it| it.estimate(&input))
            && left.is_finite()
            && right.is_finite()
        {
            if (left - right).abs() > 2.0 * f64::EPSILON * left.abs() {
                let [a, b] = [a, b].map(|term| text(term, DType::F64));
                return Err(format!(
                    "{a} is {left}, but {b} is {right}, at {:?}",
                    input.map(Scalar::to_f64)
                ));
            }
            defined += 1;
        }
    }
    Ok(defined)
}

#[test]
fn every_identity_holds_where_both_sides_are_defined() {
    let terms = Terms::default();
    let [x, y, z, s] = [0, 1, 2, 3].map(|place| terms.variable(place));
    // Only what is rounded has a residual.
    let rounded = [x * y + z / s, (x * x + s * s).unary(estrin_ir::Opcode::Sqrt) - z, z, s];
    let mut failures = Vec::new();
    for Identity { left, right } in
        [DEFINITIONS, REDUCTIONS, REWRITES, ROUNDINGS, SPECIALIZATIONS].into_iter().flatten()
    {
        let sides = |bound: &[Term<'_>]| Some(agree(left.build(bound)?, right.build(bound)?, 48));
        match sides(&[x, y, z, s]).or_else(|| sides(&rounded)).expect("it can be built") {
            Ok(3..) => {}
            Ok(_) => failures.push(format!(
                "{} is seldom defined",
                text(right.build(&rounded).unwrap(), DType::F64)
            )),
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_near_identity_is_caught() {
    let terms = Terms::default();
    let [left, right] =
        ["atan(x) - atan(y)", "atan((x - y)/(1 + x*y))"].map(|it| read(&terms, it, DType::F64));
    assert!(agree(left, right, 48).is_err());
}

#[test]
fn no_definition_leads_back_to_itself() {
    fn depth(shape: &Shape, left: usize) -> bool {
        let Shape::Op(opcode, operands) = shape else { return true };
        let is_own = |it: &&Identity| matches!(it.left, Shape::Op(own, _) if own == *opcode);
        let definition = DEFINITIONS.iter().find(is_own);
        left > 0
            && definition
                .map(|it| &it.right)
                .into_iter()
                .chain(*operands)
                .all(|it| depth(it, left - 1))
    }
    assert!(DEFINITIONS.iter().all(|definition| depth(&definition.left, 32)));
}

fn random_term<'t>(terms: &'t Terms, rng: &mut Rng, depth: u32) -> Term<'t> {
    use estrin_ir::Opcode::*;
    if depth == 0 || rng.u8(..8) == 0 {
        let number = terms.number([1.0, 2.0, -3.0, 0.5, 0.1][rng.usize(..5)]);
        return if rng.u8(..3) == 0 { number } else { terms.variable(rng.usize(..2)) };
    }
    let [a, b] = [(); 2].map(|()| random_term(terms, rng, depth - 1));
    match rng.u8(..16) {
        0..10 => a.binary([AddF, SubF, MulF, DivF][rng.usize(..4)], b),
        10..12 => a.binary(PowF, a.like([2.0, 3.0, -1.0, 1.5, 0.25][rng.usize(..5)])),
        _ => a.unary([NegF, Sqrt, Sqrt, Cbrt, AbsF, Exp, Log, Cos][rng.usize(..8)]),
    }
}

#[test]
fn algebra_keeps_the_value_and_printing_keeps_the_term() {
    let (terms, mut rng) = (Terms::default(), Rng::with_seed(2));
    let (mut algebra, mut compared) = (Algebra::new(&terms), 0);
    for _ in 0..150 {
        let term = random_term(&terms, &mut rng, 3);
        let mut others = algebra.rearrangements(term);
        others.extend(algebra.regroupings(term).iter().map(|it| it.whole).take(3));
        for other in others.into_iter().chain([algebra.simplified(term)]) {
            compared += agree(term, other, 4).unwrap();
        }
        // Python's arithmetic on integers leaves no op to read back.
        if term.subterms().iter().all(|it| !it.is_constant() || it.number().is_some()) {
            let printed = text(term, DType::F64);
            assert!(read(&terms, &printed, DType::F64) == term, "{printed}");
        }
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn like_terms_and_like_factors_cancel() {
    let rows = [
        ("(x + 1)**2 - x**2", "2*x + 1"),
        ("((1 + x)**2 - 1)/x", "x + 2"),
        ("(x + 1e-9) - x", "1e-9"),
        ("sqrt(x + 1)**2 - sqrt(x)*sqrt(x)", "1.0"),
        ("sqrt(4*x*x)", "2*abs(x)"),
        ("sqrt(x*y)", "sqrt(x*y)"),
        ("exp(2*x)/exp(x + y)", "exp(x - y)"),
        ("log(exp(x)**3)", "3*x"),
        ("x/sqrt(2)*sqrt(2)", "x"),
    ];
    let terms = Terms::default();
    for (written, simple) in rows {
        let simplified = Algebra::new(&terms).simplified(read(&terms, written, DType::F64));
        assert_eq!(text(simplified, DType::F64), simple);
    }
}

#[test]
fn text_is_printed_as_it_is_read() {
    let rows = [
        "-x**2 + (-x)**3 - 2**-x",
        "x - (y - z)/(x*y)",
        "where((x < 0.1) | ((x > 1) & (y != 2)), 1.0, 0.0)",
        "t = exp(x*y) + log1p(z); t/(t + pi)",
        "x*(1/3) + 1e-30 - 7.0385307e-26",
    ];
    let terms = Terms::default();
    for (written, dtype) in rows.into_iter().flat_map(|it| [(it, DType::F32), (it, DType::F64)]) {
        assert_eq!(text(read(&terms, written, dtype), dtype), written);
    }
}

/// The coefficients are the textbooks'.
#[test]
fn series_have_their_known_terms() {
    let rows = [
        ("x - sin(x)", Some(0.0), 1, "x**3*(1/6 - x**2*(1/120 - x**2/5040))"),
        ("1/x - 1/tan(x)", Some(0.0), 1, "x*(1/3 + x**2*(1/45 + x**2*(2/945)))"),
        ("(exp(x) - 1 - x)/x**2", Some(0.0), 1, "1/2 + x*(1/6 + x/24)"),
        ("log(x)", Some(1.0), 1, "(x - 1)*(1 - (x - 1)*(1/2 - (x - 1)/3))"),
        ("sqrt(x + 1) - sqrt(x)", None, 2, "(1/2 - 1/x*(1/8 - 1/x/16))/sqrt(x)"),
        ("atan(x + 1) - atan(x)", None, 1, "(1/x)**2*(1 - 1/x*(1 - (1/x)**2))"),
    ];
    let (terms, constants) = (Terms::default(), Constants::new());
    for (function, centre, degree, series) in rows {
        let approach =
            Approach { centre: centre.map(|it| constants.ball(it)), is_negative: false, degree };
        let mut expansion = Expansion::new(terms.variable(0), approach, &constants, 12);
        let third =
            expansion.polynomials(read(&terms, function, DType::F64), Type::F64).unwrap()[2];
        assert!(third == read(&terms, series, DType::F64), "{}", text(third, DType::F64));
    }
}

#[test]
fn a_double_zero_is_found_beyond_the_precision_of_a_float() {
    let (terms, constants) = (Terms::default(), Constants::new());
    let zero =
        zero_near(read(&terms, "1 + cos(x)", DType::F64), terms.variable(0), 3.0, &constants)
            .unwrap();
    let pi = std::f64::consts::PI;
    assert_eq!([zero.to_f64(), (&zero - &zero.like(pi)).to_f64()], [pi, 1.2246467991473532e-16]);
}
