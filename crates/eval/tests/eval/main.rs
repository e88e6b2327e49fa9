//! The definitions of ops, against CORE-MATH, rustc_apfloat, Rust's own integers and known values.

mod reference;

use estrin_ir::{Imm, Opcode, Scalar, Type};

/// The first result of an op on floats of type `ty`.
fn on_floats(opcode: Opcode, ty: Type, operands: &[f64]) -> f64 {
    let operands: Vec<_> = operands.iter().map(|&x| Scalar::from_f64(ty, x).unwrap()).collect();
    estrin_eval::evaluate(opcode, Imm::None, &operands, ty).unwrap()[0].to_f64().unwrap()
}

/// Equal to the bit, or both NaN.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}
