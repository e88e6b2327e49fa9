//! The error bounds, the special values and the images.

use estrin_eval::Oracle;
use estrin_ir::{Dialect, Opcode, Scalar, Tier, Traits, Type};

use crate::functions::{FUNCTIONS, Real};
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
fn every_real_function_is_checked() {
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is(Traits::APPROXIMATE)) {
        let listed = FUNCTIONS.iter().any(|function| function.opcode == opcode);
        assert!(
            listed || opcode == Opcode::SinCos || opcode.dialect() == Dialect::Complex,
            "{opcode:?}"
        );
    }
}

#[test]
fn sincos_gives_the_bits_of_sin_and_cos() {
    let sine = FUNCTIONS.iter().find(|function| function.opcode == Opcode::Sin).unwrap();
    for both in Variant::all(Opcode::SinCos, &[Type::F16, Type::F32, Type::F64]) {
        let apart = [Opcode::Sin, Opcode::Cos].map(|opcode| Variant { opcode, ..both });
        let (together, apart) = (both.interpreter(), apart.map(Variant::interpreter));
        for x in inputs(sine, both.ty) {
            let expected = [apart[0].call(&x), apart[1].call(&x)].concat();
            assert_eq!(together.call(&x), expected, "{both:?} at {x:x?}");
        }
    }
}

fn check_all(types: &[Type]) {
    for function in FUNCTIONS {
        for &ty in types {
            let inputs = inputs(function, ty);
            // The narrow types have one tier.
            let variants = Variant::all(function.opcode, &[ty]).into_iter();
            for variant in variants.filter(|v| ty.bits() > 16 || v.tier == Tier::Precise) {
                check(function, variant, &inputs);
            }
        }
    }
}

fn check(function: &Real, variant: Variant, inputs: &[Vec<Scalar>]) {
    let interpreter = variant.interpreter();
    let mut oracle = Oracle::new(&variant.unexpanded()).unwrap();
    for arguments in inputs {
        let result = interpreter.call(arguments);
        let x: Vec<f64> = arguments.iter().map(|x| x.to_f64().unwrap()).collect();
        let (y, reference) = (result[0].to_f64().unwrap(), (function.reference)(&x));
        let place = || format!("{variant:?} at {x:?} gave {y:?}, not {reference:?}");
        assert_eq!(y.is_nan(), reference.is_nan(), "{}", place());
        if y.is_nan() {
            continue;
        }
        assert!(function.image.contains(&y), "{}", place());
        // Annex F's values at zeros and infinities are exact where they can be.
        let special = x.iter().any(|&x| x == 0.0 || x.is_infinite());
        if special && (reference == 0.0 || reference.abs() == 1.0 || reference.is_infinite()) {
            let is_rounded = x.iter().any(|&x| x != 0.0 && x.is_finite());
            assert!(y == reference || is_rounded, "{}", place());
        }
        let ulps = oracle.judge(arguments, &result).expect("the oracle decides").ulps;
        if variant.opcode == Opcode::LogAddExp {
            // Its bound is in ULPs of the greater argument, where that is larger than the result.
            let scale = spacing(variant.ty, x[0].max(x[1]).abs().max(reference.abs()));
            let ulps = ulps * (spacing(variant.ty, reference.abs()) / scale);
            assert!(y == reference || ulps <= 2.5, "{ulps} ULP: {}", place());
            continue;
        }
        assert_eq!(y.is_sign_negative(), reference.is_sign_negative(), "{}", place());
        assert!(ulps <= bound(variant), "{ulps} ULP: {}", place());
    }
}

pub fn bound(variant: Variant) -> f64 {
    match variant.tier {
        _ if variant.ty.bits() == 16 => 0.501,
        Tier::Precise => 1.0,
        Tier::Fast => 3.5,
    }
}

/// The distance between floats of type `ty` at `magnitude`.
fn spacing(ty: Type, magnitude: f64) -> f64 {
    let format = ty.format().unwrap();
    let exponent = magnitude.log2().floor().max(f64::from(1 - format.bias()));
    (exponent - f64::from(format.mantissa_bits())).exp2()
}
