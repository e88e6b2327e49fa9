//! Numbers as they are written.

use estrin_ir::{Scalar, Type};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};

use crate::DType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

impl Literal {
    /// The type in which it is worked out.
    pub fn dtype(self) -> DType {
        match self {
            Literal::Bool(_) => DType::Bool,
            Literal::Int(_) => DType::I64,
            Literal::Float(_) => DType::F64,
            Literal::Complex(..) => DType::C128,
        }
    }

    pub fn integer(self) -> Option<i128> {
        match self {
            Literal::Bool(truth) => Some(truth.into()),
            Literal::Int(integer) => Some(integer),
            _ => None,
        }
    }

    /// The real and the imaginary part.
    pub fn parts(self) -> [f64; 2] {
        match self {
            Literal::Bool(truth) => [truth.into(), 0.0],
            Literal::Int(integer) => [integer as f64, 0.0],
            Literal::Float(real) => [real, 0.0],
            Literal::Complex(real, imaginary) => [real, imaginary],
        }
    }

    /// An integer, a float or an imaginary number, with no underscores.
    pub fn parse(text: &str) -> Option<Literal> {
        let float = |text| parse_float(text, Type::F64)?.to_f64();
        if let Some(imaginary) = text.strip_suffix(['j', 'J']) {
            return Some(Literal::Complex(0.0, float(imaginary)?));
        }
        parse_integer(text).map(Literal::Int).or_else(|| float(text).map(Literal::Float))
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn parse_integer(text: &str) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    (!digits.starts_with(['+', '-'])).then_some(if negative { -magnitude } else { magnitude })
}

/// A decimal or hexadecimal float, `inf` or `nan`, rounded once to `ty`.
pub fn parse_float(text: &str, ty: Type) -> Option<Scalar> {
    fn bits<F: Float>(text: &str) -> Option<u64> {
        text.parse::<F>().ok().map(|float| float.to_bits() as u64)
    }
    let unsigned = split_sign(text).1;
    if !unsigned.starts_with("0x") && !unsigned.starts_with("0X") {
        let double: f64 = text.parse().ok()?;
        if ty == Type::F64 || !double.is_normal() {
            return Scalar::from_f64(ty, double);
        }
    }
    let bits = match ty {
        Type::F16 => bits::<Half>(text),
        Type::BF16 => bits::<BFloat>(text),
        Type::F32 => bits::<Single>(text),
        Type::F64 => bits::<Double>(text),
        _ => None,
    };
    Some(Scalar::new(ty, bits?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_is_read() {
        let rows = [
            ("-0x10", Literal::Int(-16)),
            ("0b101", Literal::Int(5)),
            ("0x1.8p-3", Literal::Float(0.1875)),
            ("-inf", Literal::Float(f64::NEG_INFINITY)),
            ("2.5e1j", Literal::Complex(0.0, 25.0)),
            ("1000000000000000000000000000000000000000000", Literal::Float(1e42)),
        ];
        for (text, literal) in rows {
            assert_eq!(Literal::parse(text), Some(literal), "{text}");
        }
        for text in ["", "-", "--1", "0x", "0x-1", "0xp1", "0x1p", "1e", "j", "1,5"] {
            assert_eq!(Literal::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_float_is_rounded_once() {
        // By way of f64 this lands on a tie, and then on the next f32.
        let once = parse_float("7.038531e-26", Type::F32).unwrap();
        assert_eq!(once.bits, u64::from(7.038531e-26_f32.to_bits()));
    }
}
