//! Tests derived from the rules: each is fired on random instances of its own pattern, and what it
//! makes is compared with what it replaced on edge values.

mod instance;
mod meaning;

use estrin_ir::{Builder, FloatPredicate, Function, Op, Opcode, Signature, Type, remove_dead};
use estrin_rulegen::Source;
use estrin_rulegen::syntax::{Expr, Head, Rule};
use fastrand::Rng;

use super::context::{Context, RuleSet};
use super::ranges::Ranges;
use super::resolve_all_operands;

const INSTANCES: usize = 24;
const ATTEMPTS: usize = 20_000;

fn parse(path: &str) -> Vec<Rule> {
    let text =
        std::fs::read_to_string(format!("{}/src/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    estrin_rulegen::parse(&[Source { path, text: &text }]).unwrap()
}

/// The function after `set` has rewritten `root`, and the position of the rule that did it.
fn fire(set: RuleSet, before: &Function, root: Op) -> Option<(Function, usize)> {
    let mut after = before.clone();
    let (body, ir) = (after.body(), &mut after.ir);
    let mut ranges = Ranges::default();
    ir.ops(body).iter().for_each(|&op| ranges.learn(ir, op));
    let terminator = ir.ops_mut(body).pop()?;
    let mut context = Context::new(Builder::replacing(ir, body, root), &ranges, root);
    let (values, rule) = (context.apply(&[set])?, context.rule);
    ir.ops_mut(body).push(terminator);
    for (old, new) in ir.results(root).zip(values) {
        assert!(ir.use_count(old) == 0 || ir.ty(old) == ir.ty(new), "the type changed in {before}");
        ir.replace(old, new);
    }
    resolve_all_operands(ir, after.region);
    remove_dead(ir, after.region);
    Some((after, rule))
}

pub(crate) fn check_rules(path: &str, set: RuleSet) {
    let mut faults = Vec::new();
    for (index, rule) in parse(path).iter().enumerate() {
        let mut rng = Rng::with_seed(index as u64);
        let mut compared = 0;
        for _ in 0..ATTEMPTS {
            let Some((before, root)) = instance::of(rule, &mut rng) else { continue };
            let Some((after, _)) = fire(set, &before, root).filter(|fired| fired.1 == index) else {
                continue;
            };
            match meaning::compare(&before, &after, &mut rng) {
                Ok(inputs) => compared += usize::from(inputs > 0),
                Err(fault) => {
                    faults.push(format!("{path}:{}: {fault}\n{before}{after}", rule.line));
                    compared = INSTANCES;
                }
            }
            if compared == INSTANCES {
                break;
            }
        }
        if compared == 0 {
            faults.push(format!(
                "{path}:{}: no test fires this form: {:?}",
                rule.line, rule.root.opcode
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! rule_tests {
    ($folder:literal: $($name:ident),*) => {$(
        #[test]
        fn $name() {
            let path = concat!($folder, "/", stringify!($name), ".rules");
            $crate::simplify::tests::check_rules(path, super::$name);
        }
    )*};
}
pub(crate) use rule_tests;

rule_tests!("simplify": identities, generic, powers, kernel, fusion);

#[test]
fn identities_make_only_constants() {
    fn is_plain(expr: &Expr) -> bool {
        match expr {
            Expr::Rust(_) | Expr::Op { head: Head::Ir(Opcode::Const), .. } => true,
            Expr::Helper { name, arguments } => name == "pair" && arguments.iter().all(is_plain),
            Expr::Op { .. } => false,
        }
    }
    for rule in parse("simplify/identities.rules") {
        assert!(is_plain(&rule.result), "line {}", rule.line);
    }
}

#[test]
#[should_panic(expected = "for inputs")]
fn a_rule_without_its_licence_is_caught() {
    check_rules("simplify/tests/unlicensed.rules", |cx, op| Some(cx.ir().operands(op)[0].into()));
}

/// Random chains of float ops from clamped arguments, whose every value must lie in its range.
#[test]
fn values_keep_to_their_ranges() {
    use Opcode::*;
    const OPCODES: &[Opcode] = &[
        NegF, AbsF, CopySign, AddF, SubF, MulF, MulF, DivF, Fma, Sqrt, MaximumF, MinimumF, MaxNumF,
        MinNumF, MaxNumF, MinNumF, ClampF, Floor, Ceil, Round, Select, Exp, Exp2, Expm1, Log, Log2,
        Cos, Tanh, Atan, Atan2, Erfc, Cosh,
    ];
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let ty = [Type::F32, Type::F64][rng.usize(..2)];
        let mut function =
            Function::new("f", Signature { inputs: vec![ty; 2], outputs: Vec::new() });
        let (body, mut values) = (function.body(), function.arguments().to_vec());
        let mut builder = Builder::new(&mut function.ir, body);
        for _ in 0..12 {
            let opcode = OPCODES[rng.usize(..OPCODES.len())];
            values.push(builder.constant(meaning::edge_value(ty, rng)));
            let mut operands =
                [(); 3].map(|()| values[values.len() - 1 - rng.usize(..values.len().min(5))]);
            if opcode == Select {
                let predicate = FloatPredicate::ALL[rng.usize(..FloatPredicate::ALL.len())];
                operands[0] = builder.op_with(CmpF, predicate, &operands[1..]);
            }
            values.push(builder.op(opcode, &operands[..opcode.info().relation.arity().unwrap()]));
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
