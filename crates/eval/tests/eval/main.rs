//! The definitions of ops, against CORE-MATH, rustc_apfloat, Rust's own integers and known values.

mod complex;
mod exact;
mod fold;
mod interpreter;
mod reference;
mod runner;

use estrin_ir::{Imm, Opcode, Scalar, Type};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// The flat results of an op whose first result is of type `ty`, as are the parts of its operands.
fn on_floats(opcode: Opcode, ty: Type, operands: &[f64]) -> Vec<f64> {
    let part = Type::Float(ty.format().unwrap());
    let operands: Vec<_> = operands.iter().map(|&x| Scalar::from_f64(part, x).unwrap()).collect();
    let results = estrin_eval::evaluate(opcode, Imm::None, &operands, ty).unwrap();
    results.iter().map(|result| result.to_f64().unwrap()).collect()
}

/// Equal to the bit, or both NaN.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn assert_real(ty: Type, rows: &[(Opcode, &[f64], f64)]) {
    for &(opcode, operands, want) in rows {
        let got = on_floats(opcode, ty, operands)[0];
        assert!(is_same(got, want), "{opcode:?} {operands:?}: {got:e}, not {want:e}");
    }
}
