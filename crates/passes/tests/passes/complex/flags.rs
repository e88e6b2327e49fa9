//! Flags reach the ops of an expansion, shorten it, and never poison a finite result.

use std::collections::HashMap;

use estrin_eval::{Interpreter, evaluate};
use estrin_ir::Opcode::{self, *};
use estrin_ir::{
    Block, Dialect, Flags, Function, Ir, MathFeatures, Op, Scalar, Type, Value, remove_dead,
};
use estrin_math::ComplexRange;

use super::{Subject, WITH_FMA, grid, numbers, part_count};

/// Those that compute, and so carry flags.
fn flagged_ops() -> impl Iterator<Item = Opcode> {
    let carries =
        |opcode: &Opcode| opcode.dialect() == Dialect::Complex && !opcode.info().flags.is_empty();
    Opcode::ALL
        .iter()
        .copied()
        .filter(carries)
        .filter(|opcode| !matches!(opcode, ComplexRe | ComplexIm))
}

fn lowered(opcode: Opcode, flags: Flags) -> Function {
    let subject = Subject { flags, ..Subject::new(opcode, Type::F32) };
    let mut function = subject.lowered(ComplexRange::Improved, MathFeatures::default());
    remove_dead(&mut function.ir, function.region);
    function
}

/// The opcode and flags of each real op that can carry any.
fn steps(function: &Function) -> Vec<(Opcode, Flags)> {
    let mut steps = Vec::new();
    function.ir.walk(function.region, &mut |op| {
        steps.push((function.ir[op].opcode, function.ir[op].flags))
    });
    steps.retain(|(opcode, _)| {
        opcode.dialect() != Dialect::Complex && opcode.info().flags.contains(Flags::FAST)
    });
    steps
}

/// The flags that some steps of a recipe go without, as docs/reference/complex.md lists them.
fn withheld(opcode: Opcode) -> Flags {
    let as_written = Flags::REASSOC | Flags::CONTRACT;
    match opcode {
        ComplexNeg | ComplexConj | ComplexAdd | ComplexSub | ComplexMul | ComplexAngle => {
            Flags::empty()
        }
        ComplexExp | ComplexExpm1 | ComplexSin | ComplexCos | ComplexTan | ComplexTanh => {
            as_written
        }
        ComplexPow | ComplexPowI => as_written | Flags::NINF | Flags::NNAN,
        _ => as_written | Flags::NINF,
    }
}

#[test]
fn each_flag_reaches_every_step_but_the_listed_ones() {
    for opcode in flagged_ops() {
        for (name, flag) in Flags::FASTMATH_NAMES {
            let steps = steps(&lowered(opcode, flag));
            assert!(steps.iter().all(|step| flag.contains(step.1)), "{opcode:?} invents flags");
            let all_carry = steps.iter().all(|step| step.1 == flag);
            assert_eq!(all_carry, !withheld(opcode).contains(flag), "{opcode:?} under {name}");
        }
    }
}

#[test]
fn flags_reach_the_ops_within_atan2() {
    let flags = Flags::NNAN | Flags::CONTRACT;
    let steps = steps(&lowered(ComplexAtan2, flags));
    for inner in [MulF, Sqrt, DivF, Log, Atan2] {
        assert!(steps.contains(&(inner, flags)), "{inner:?}");
    }
}

#[test]
fn flags_remove_code() {
    let size = |opcode, flags| steps(&lowered(opcode, flags)).len();
    let is_plain = |opcode| withheld(opcode).is_empty();
    for opcode in flagged_ops().filter(|&opcode| !is_plain(opcode)) {
        let [none, finite, fast] = [Flags::empty(), Flags::NNAN | Flags::NINF, Flags::FAST]
            .map(|flags| size(opcode, flags));
        assert!(fast < finite && finite <= none, "{opcode:?}: {none}, {finite}, {fast}");
        // These have no code for special values, or meet infinities of their own.
        assert!(finite < none || matches!(opcode, ComplexSign | ComplexPowI), "{opcode:?}");
    }
    assert!(size(ComplexAtan2, Flags::NSZ) < size(ComplexAtan2, Flags::empty()));
}

/// `None` is poison.
type Held = Option<Vec<Scalar>>;

/// Runs a block as MLIR defines it: `nnan` and `ninf` make poison of an op that meets such a value,
/// and poison spreads through everything but the side of a choice that is not taken.
fn run_strictly(ir: &Ir, block: Block, values: &mut HashMap<Value, Held>) -> Vec<Held> {
    let (_, ops) = ir.ops(block).split_last().unwrap();
    for &op in ops {
        let operands: Vec<Held> =
            ir.operands(op).iter().map(|value| values[value].clone()).collect();
        let condition = || operands[0].as_ref().map(|truth| truth[0].bits == 1);
        let results = match ir[op].opcode {
            Const => vec![ir.constant(ir.result(op)).map(|constant| vec![constant])],
            Select => {
                vec![condition().and_then(|holds| operands[if holds { 1 } else { 2 }].clone())]
            }
            Rare => match condition() {
                Some(true) => run_strictly(ir, ir.entry_block(ir.regions(op)[0]), values),
                Some(false) => operands[1..].into(),
                None => vec![None; operands.len() - 1],
            },
            _ => vec![
                operands
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .and_then(|all| step(ir, op, &all.concat())),
            ],
        };
        values.extend(ir.results(op).zip(results));
    }
    ir.yielded(block).iter().map(|value| values[value].clone()).collect()
}

fn step(ir: &Ir, op: Op, operands: &[Scalar]) -> Held {
    let results = match ir[op].opcode {
        ComplexCreate => return Some(operands.into()),
        ComplexRe => return Some(vec![operands[0]]),
        ComplexIm => return Some(vec![operands[1]]),
        opcode => evaluate(opcode, ir[op].imm, operands, ir.ty(ir.result(op))).unwrap().into_vec(),
    };
    let is_banned = |number: f64| {
        number.is_nan() && ir[op].flags.contains(Flags::NNAN)
            || number.is_infinite() && ir[op].flags.contains(Flags::NINF)
    };
    let is_poison =
        operands.iter().chain(&results).filter_map(|scalar| scalar.to_f64()).any(is_banned);
    (!is_poison).then_some(results)
}

/// Wherever the true result is finite, the flagged expansion must give about the same.
fn check_finite_results(opcode: Opcode, flag_sets: &[Flags], values: &[f64]) {
    let plain = Subject::new(opcode, Type::F32);
    let reference = Interpreter::new(&plain.function()).unwrap();
    let lower =
        |&flags| (flags, Subject { flags, ..plain }.lowered(ComplexRange::Improved, WITH_FMA));
    let functions: Vec<(Flags, Function)> = flag_sets.iter().map(lower).collect();
    for point in grid(values, part_count(opcode)) {
        let arguments = plain.scalars(&point);
        let want = numbers(&reference.call(&arguments));
        if !want.iter().all(|part| part.is_finite()) {
            continue;
        }
        let tolerance = 1e-4 * want.iter().fold(1.0, |size, part| part.abs().max(size));
        for (flags, function) in &functions {
            // The axes hold cuts of atan2, and without signed zeros either side is right.
            let may_cross = opcode == ComplexAtan2 && flags.contains(Flags::NSZ);
            let tolerance = tolerance + if may_cross { std::f64::consts::TAU } else { 0.0 };
            let held = arguments.iter().map(|&argument| Some(vec![argument]));
            let mut values = function.arguments().iter().copied().zip(held).collect();
            let results = run_strictly(&function.ir, function.body(), &mut values);
            let got =
                results.into_iter().collect::<Option<Vec<_>>>().map(|all| numbers(&all.concat()));
            let is_close =
                |got: &Vec<f64>| got.iter().zip(&want).all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(
                got.as_ref().is_some_and(is_close),
                "{opcode:?} {flags:?} at {point:?}: {got:?}, not {want:?}"
            );
        }
    }
}

#[test]
fn no_flag_narrows_the_range_of_the_functions_that_only_formulas_have() {
    let is_ours = |opcode: &&Opcode| opcode.is_complex() && opcode.dialect() == Dialect::Estrin;
    for &opcode in Opcode::ALL.iter().filter(is_ours) {
        // With or without flags, the range of `wofz` ends sooner below the real axis.
        let huge = if opcode == ComplexWofz { 3e38 } else { -3e38 };
        check_finite_results(opcode, &[Flags::FAST], &[0.0, 1.0, -2.5, 1e-42, huge]);
    }
}

#[test]
fn no_flag_spoils_zero_or_the_axes() {
    let mut flag_sets = Flags::FASTMATH_NAMES.map(|row| row.1).to_vec();
    flag_sets.push(Flags::FAST);
    for opcode in flagged_ops() {
        let values = [0.0, 1.0, -2.5, -0.0, -1.0, 40.0];
        check_finite_results(
            opcode,
            &flag_sets,
            &values[..if part_count(opcode) == 2 { 6 } else { 3 }],
        );
    }
}

#[test]
fn only_afn_narrows_the_range() {
    let flags = [Flags::NNAN, Flags::NINF, Flags::FAST - Flags::AFN];
    // Sums and plain products overflow as written, and a power is ill-conditioned this far out.
    for opcode in flagged_ops().filter(|&opcode| !withheld(opcode).is_empty()) {
        match opcode {
            ComplexPow => {}
            // It scales all four parts by one factor, so they are either huge or tiny.
            ComplexAtan2 => {
                check_finite_results(opcode, &flags[2..], &[1e20, -3e38]);
                check_finite_results(opcode, &flags[2..], &[1e-25, -1e-42]);
            }
            ComplexDiv => check_finite_results(opcode, &flags, &[0.0, 1e-42, -3e38]),
            _ => check_finite_results(opcode, &flags, &[0.0, 1e-42, -3e38, 89.0, 1e20]),
        }
    }
}
