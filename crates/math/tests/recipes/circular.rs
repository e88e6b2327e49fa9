//! The sine and the cosine at their crests, where no clamp holds them to 1.

use std::f64::consts::{FRAC_PI_2, PI};

use estrin_eval::Interpreter;
use estrin_ir::{Opcode, Scalar, Tier, Type};

use crate::variant::Variant;

const TYPES: &[Type] = &[Type::F32, Type::F64];

fn call(function: &Interpreter, x: Scalar) -> f64 {
    function.call(&[x])[0].to_f64().unwrap()
}

#[test]
fn the_crests_are_exact() {
    let crests = [
        (Opcode::Sin, FRAC_PI_2, 1.0),
        (Opcode::Sin, -FRAC_PI_2, -1.0),
        (Opcode::Cos, 0.0, 1.0),
        (Opcode::Cos, -0.0, 1.0),
        (Opcode::Cos, PI, -1.0),
    ];
    for (opcode, x, y) in crests {
        for variant in Variant::all(opcode, TYPES) {
            let x = Scalar::from_f64(variant.ty, x).unwrap();
            assert_eq!(call(&variant.interpreter(), x), y, "{variant:?} at {x:?}");
        }
    }
}

/// The inputs span all whose sine is within 1.5 ULP of 1. In f32 none is left out.
#[test]
fn a_series_over_a_half_turn_never_passes_one() {
    let by_half_turns =
        |it: &Variant| it.tier == Tier::Fast && it.features.fma && !it.features.pairs;
    let variants: Vec<_> =
        Variant::all(Opcode::Sin, TYPES).into_iter().filter(by_half_turns).collect();
    assert!(!variants.is_empty());
    for variant in variants {
        let (sine, crest) =
            (variant.interpreter(), Scalar::from_f64(variant.ty, FRAC_PI_2).unwrap());
        let stride = if variant.ty == Type::F32 { 1 } else { 23_171 };
        for step in -3600..=3600 {
            let x = Scalar::new(variant.ty, crest.bits.wrapping_add_signed(step * stride));
            assert!(call(&sine, x) <= 1.0, "{variant:?} at {x:?}");
        }
    }
}
