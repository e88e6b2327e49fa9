//! The tests derived from the rules, and those of value ranges.

use estrin_ir::{Builder, FloatPredicate, Function, Imm, Opcode, Signature, Type};
use estrin_math::SPECS;
use estrin_rulegen::syntax::{Expr, Head};
use estrin_testing::rules::{self, meaning};
use fastrand::Rng;

use super::fire;
use super::ranges::Ranges;

estrin_testing::rule_tests!("src/simplify", fire: identities, generic, powers, kernel, fusion);

#[test]
fn identities_make_only_constants() {
    fn is_plain(expr: &Expr) -> bool {
        match expr {
            Expr::Rust(_) | Expr::Op { head: Head::Ir(Opcode::Const), .. } => true,
            Expr::Helper { name, arguments } => name == "pair" && arguments.iter().all(is_plain),
            Expr::Op { .. } => false,
        }
    }
    for rule in rules::parse("src/simplify/identities.rules") {
        assert!(is_plain(&rule.result), "line {}", rule.line);
    }
}

#[test]
#[should_panic(expected = "for inputs")]
fn a_rule_without_its_licence_is_caught() {
    rules::check("src/simplify/tests/unlicensed.rules", |function, root| {
        fire(|cx, op| Some(cx.ir().operands(op)[0].into()), function, root)
    });
}

/// Random chains of float ops and math functions, whose every value must lie in its range.
#[test]
fn values_keep_to_their_ranges() {
    use Opcode::*;
    // Minima and maxima come twice, since they make the narrow ranges that test the others.
    const EXACT: &[Opcode] = &[
        NegF, AbsF, CopySign, AddF, SubF, MulF, MulF, DivF, Fma, Sqrt, MaximumF, MinimumF, MaxNumF,
        MinNumF, MaxNumF, MinNumF, ClampF, Floor, Ceil, Trunc, Round, RoundEven, Select,
    ];
    let functions: Vec<_> = SPECS.iter().map(|spec| spec.opcode).chain([SinCos]).collect();
    for seed in 0..40 * functions.len() as u64 {
        let rng = &mut Rng::with_seed(seed);
        let ty = [Type::F32, Type::F64][rng.usize(..2)];
        let mut function = Function::new("f", Signature::new(vec![ty; 2], Vec::new()));
        let (body, mut values) = (function.body(), function.arguments().to_vec());
        let mut builder = Builder::new(&mut function.ir, body);
        for _ in 0..12 {
            let opcodes = if rng.u8(..3) == 0 { &functions } else { EXACT };
            let opcode = opcodes[rng.usize(..opcodes.len())];
            values.push(builder.constant(meaning::edge_value(ty, rng)));
            let mut operands =
                [(); 3].map(|()| values[values.len() - 1 - rng.usize(..values.len().min(5))]);
            if opcode == Select {
                let predicate = FloatPredicate::ALL[rng.usize(..FloatPredicate::ALL.len())];
                operands[0] = builder.op_with(CmpF, predicate, &operands[1..]);
            }
            let operands = &operands[..opcode.info().relation.arity().unwrap()];
            let op = builder.inferred(opcode, Imm::None, operands);
            values.extend(builder.ir.results(op));
        }
        builder.terminate(Return, &values);
        let mut ranges = Ranges::default();
        function.ir.ops(body).iter().for_each(|&op| ranges.learn(&function.ir, op));
        for _ in 0..8 {
            let inputs = [(); 2].map(|()| vec![meaning::edge_value(ty, rng)]);
            for (&value, got) in values.iter().zip(meaning::run(&function, &inputs).unwrap().0) {
                let (range, got) = (ranges.of(value), got.to_f64().unwrap());
                let holds =
                    if got.is_nan() { range.nan } else { (range.low..=range.high).contains(&got) };
                assert!(holds, "{value} is {got:e}, outside {range:?}, in {function}");
            }
        }
    }
}
