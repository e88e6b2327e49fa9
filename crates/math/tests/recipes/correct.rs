//! In the `correct` tier, every variant gives the very bits of the reference.

use estrin_eval::Interpreter;
use estrin_ir::{Flags, Opcode, Scalar, Tier, Type};
use estrin_math::{SPECS, Spec};
use estrin_testing::midpoints::hard_to_round;

use crate::inputs::{inputs, special_inputs};
use crate::powers::with_exponent;
use crate::variant::Variant;

const TYPES: [Type; 3] = [Type::F32, Type::F16, Type::BF16];

fn variants(opcode: Opcode, ty: Type) -> Vec<Variant> {
    Variant::in_tiers(opcode, &[ty], &[Tier::Correct])
}

/// The hard ones, the special values, and some samples.
fn arguments(spec: &Spec, ty: Type) -> Vec<Vec<Scalar>> {
    let special = special_inputs(spec.arity(), ty);
    let samples = inputs(spec, ty).into_iter().skip(special.len()).step_by(9).collect();
    [hard_to_round(spec, ty), special, samples].concat()
}

fn assert_same(variant: Variant, x: &[Scalar], got: &[Scalar], right: &[Scalar]) {
    let is_nan = |it: &Scalar| it.to_f64().is_some_and(f64::is_nan);
    let is_same = |(a, b)| a == b || is_nan(a) && is_nan(b);
    assert!(got.iter().zip(right).all(is_same), "{variant:?} at {x:x?}: {got:x?}, not {right:x?}");
}

fn check(opcode: Opcode, ty: Type, arguments: &[Vec<Scalar>]) {
    let variants = variants(opcode, ty);
    let reference = Interpreter::new(&variants[0].unexpanded()).unwrap();
    let interpreters: Vec<_> = variants.iter().map(|it| it.interpreter()).collect();
    for x in arguments {
        let right = reference.call(x);
        for (&variant, interpreter) in variants.iter().zip(&interpreters) {
            assert_same(variant, x, &interpreter.call(x), &right);
        }
    }
}

#[test]
fn every_variant_is_correctly_rounded() {
    let specs: Vec<_> = SPECS.iter().filter(|it| it.has(Type::F32, Tier::Correct)).collect();
    assert_eq!(specs.len(), 27);
    for (spec, ty) in specs.into_iter().flat_map(|spec| TYPES.map(|ty| (spec, ty))) {
        check(spec.opcode, ty, &arguments(spec, ty));
    }
}

#[test]
fn both_results_of_sincos_are_correctly_rounded() {
    for ty in TYPES {
        let of = |opcode| hard_to_round(Spec::of(opcode).unwrap(), ty);
        check(
            Opcode::SinCos,
            ty,
            &[of(Opcode::Sin), of(Opcode::Cos), special_inputs(1, ty)].concat(),
        );
    }
}

#[test]
fn a_constant_exponent_costs_no_bit() {
    let spec = Spec::of(Opcode::PowF).unwrap();
    for ty in TYPES {
        let (plain, variants) = (arguments(spec, ty), variants(Opcode::PowF, ty));
        let reference = Interpreter::new(&variants[0].unexpanded()).unwrap();
        for exponent in [0.5, -0.5, 1.5, 2.0, 3.0, 5.0, 15.0, -1.0, -2.0, -75.0, 256.0, 258.0] {
            let y = Scalar::from_f64(ty, exponent).unwrap();
            let own = plain.iter().filter(|x| x[1] == y);
            let bases = own.chain(plain.iter().step_by(23)).map(|x| [x[0], y]);
            let cases: Vec<_> = bases.map(|x| (x, reference.call(&x))).collect();
            for &variant in &variants[..2] {
                let function = variant.expand(with_exponent(variant.unexpanded(), y));
                let interpreter = Interpreter::new(&function).unwrap();
                for (x, right) in &cases {
                    assert_same(variant, x, &interpreter.call(x), right);
                }
            }
        }
    }
}

#[test]
fn afn_is_the_only_flag_that_gives_up_correct_rounding() {
    for opcode in [Opcode::Exp, Opcode::Log, Opcode::PowF] {
        for variant in variants(opcode, Type::F32) {
            let with = |flags| Variant { flags, ..variant }.steps();
            assert_eq!(with(Flags::FAST - Flags::AFN), variant.steps());
            assert_eq!(with(Flags::AFN), Variant { tier: Tier::Fast, ..variant }.steps());
        }
    }
}
