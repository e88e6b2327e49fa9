//! Where a logarithm is a whole number, it is exact.

use estrin_ir::{Opcode, Scalar, Tier, Type};

use crate::variant::Variant;

fn assert_exact(variant: Variant, cases: impl Iterator<Item = (f64, i32)>) {
    let interpreter = variant.interpreter();
    for (x, n) in cases {
        let got = interpreter.call(&[Scalar::from_f64(variant.ty, x).unwrap()])[0];
        assert_eq!(got.to_f64(), Some(f64::from(n)), "{variant:?} at {x:e}");
    }
}

#[test]
fn log2_is_exact_at_powers_of_two() {
    for variant in Variant::all(Opcode::Log2, &[Type::F32, Type::F64]) {
        let exponents = if variant.ty == Type::F32 { -149..=127 } else { -1074..=1023 };
        // In two halves, since the least powers have no reciprocal.
        assert_exact(variant, exponents.map(|n| (2f64.powi(n / 2) * 2f64.powi(n - n / 2), n)));
    }
}

#[test]
fn precise_log10_is_exact_at_powers_of_ten() {
    for variant in Variant::in_tiers(Opcode::Log10, &[Type::F32, Type::F64], &[Tier::Precise]) {
        let last = if variant.ty == Type::F32 { 10 } else { 22 };
        assert_exact(variant, (0..=last).map(|n| (10u128.pow(n as u32) as f64, n)));
    }
}
