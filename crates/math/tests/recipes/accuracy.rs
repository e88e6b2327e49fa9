//! Each recipe keeps what its `Spec` promises: the bound, the domain, the image and the special values.

use std::collections::HashSet;

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{Function, Opcode, Scalar, Tier, Traits, Type};
use estrin_math::{SPECS, Spec};
use estrin_testing::functions::error;

use crate::inputs::inputs;
use crate::variant::Variant;

#[test]
fn f32_is_within_bounds() {
    check_all(&[Type::F32]);
}

#[test]
fn f64_is_within_bounds() {
    check_all(&[Type::F64]);
}

#[test]
fn narrow_types_are_within_bounds() {
    check_all(&[Type::F16, Type::BF16]);
}

#[test]
fn every_real_function_has_a_spec() {
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is(Traits::APPROXIMATE)) {
        let needs_none = opcode == Opcode::SinCos || opcode.is_complex();
        assert!(needs_none || Spec::of(opcode).is_some(), "{opcode:?}");
    }
}

#[test]
fn measured_errors_are_within_bounds() {
    for (spec, ty) in SPECS.iter().flat_map(|&spec| [(spec, Type::F32), (spec, Type::F64)]) {
        let holds = |tier| spec.measured(ty).at(tier).iter().all(|&it| it <= spec.bound.at(tier));
        let name = spec.name();
        assert!(Tier::BOUNDED.into_iter().all(holds), "run `cargo xtask sweep --save {name}`");
    }
}

#[test]
fn sincos_gives_the_bits_of_sin_and_cos() {
    for both in Variant::all(Opcode::SinCos, &[Type::F16, Type::F32, Type::F64]) {
        let apart = [Opcode::Sin, Opcode::Cos].map(|opcode| Variant { opcode, ..both });
        let (together, apart) = (both.interpreter(), apart.map(Variant::interpreter));
        for x in inputs(Spec::of(Opcode::Sin).unwrap(), both.ty) {
            let expected = [apart[0].call(&x), apart[1].call(&x)].concat();
            assert_eq!(together.call(&x), expected, "{both:?} at {x:x?}");
        }
    }
}

#[test]
fn sincos_has_fewer_steps_in_fast_where_pairs_are_looked_up() {
    let variants = Variant::all(Opcode::SinCos, &[Type::F32, Type::F64]);
    let fast: Vec<_> =
        variants.iter().filter(|it| it.tier == Tier::Fast && it.features.pairs).collect();
    assert!(!fast.is_empty());
    let hot_steps = |variant: Variant| {
        let function = variant.expanded();
        function.ir.ops(function.body()).len()
    };
    for &variant in fast {
        let precise = Variant { tier: Tier::Precise, ..variant };
        assert!(hot_steps(variant) < hot_steps(precise), "{variant:?}");
    }
}

#[test]
fn exp2_of_a_whole_number_is_exact() {
    for variant in Variant::all(Opcode::Exp2, &[Type::F32, Type::F64]) {
        let exp2 = variant.interpreter();
        for n in [-149, -126, -3, 0, 1, 10, 127] {
            let y = exp2.call(&[Scalar::from_f64(variant.ty, n.into()).unwrap()])[0];
            assert_eq!(y.to_f64(), Some(2f64.powi(n)), "{variant:?} at {n}");
        }
    }
}

/// With tables nothing clamps the argument, so the remainder of a huge one may be anything.
#[test]
fn huge_arguments_saturate_exponentials() {
    use Opcode::{Cosh, Exp, Exp2, Exp10};
    for opcode in [Exp, Exp2, Exp10, Cosh] {
        for variant in Variant::all(opcode, &[Type::F32, Type::F64]) {
            let (function, below) =
                (variant.interpreter(), if opcode == Cosh { f64::INFINITY } else { 0.0 });
            let huge = (0..300).map(|step| 2e3 * 1.37f64.powi(step)).chain([1e300, f64::MAX]);
            for (x, want) in huge.flat_map(|x| [(x, f64::INFINITY), (-x, below)]) {
                let y = function.call(&[Scalar::from_f64(variant.ty, x).unwrap()])[0];
                assert_eq!(y.to_f64().unwrap().to_bits(), want.to_bits(), "{variant:?} at {x}");
            }
        }
    }
}

fn check_all(types: &[Type]) {
    for spec in SPECS {
        for &ty in types {
            // The narrow types have one tier. Code that both tiers share is held to the first's bound.
            let mut seen = HashSet::new();
            let variants = Variant::all(spec.opcode, &[ty]).into_iter();
            let distinct: Vec<_> = variants
                .filter(|it| ty.bits() > 16 || it.tier == Tier::Precise)
                .map(|variant| (variant, variant.expanded()))
                .filter(|(_, expanded)| seen.insert(expanded.to_string()))
                .collect();
            check(&distinct, &inputs(spec, ty));
        }
    }
}

/// Holds each function to the bound of the variant beside it. All the variants have one op and one type.
pub fn check(expansions: &[(Variant, Function)], inputs: &[Vec<Scalar>]) {
    let first = expansions[0].0;
    let spec = Spec::of(first.opcode).unwrap();
    let interpreters: Vec<_> =
        expansions.iter().map(|it| Interpreter::new(&it.1).unwrap()).collect();
    let mut oracle = Oracle::new(&first.unexpanded()).unwrap();
    for arguments in inputs {
        let results: Vec<_> = interpreters.iter().map(|it| it.call(arguments)[0]).collect();
        let verdicts = oracle.judge_each(arguments, &results).expect("the oracle decides");
        let x: Vec<f64> = arguments.iter().map(|x| x.to_f64().unwrap()).collect();
        for (((variant, _), result), verdict) in expansions.iter().zip(results).zip(verdicts) {
            let ulps = error(spec, &x, result, verdict);
            assert!(
                ulps <= spec.bound_in(variant.ty, variant.tier),
                "{ulps} ULP: {variant:?} at {x:?} gave {:?}, not {:?}",
                result.to_f64().unwrap(),
                verdict.truth
            );
        }
    }
}
