//! Numbers as text that reads back as the same numbers.

use estrin_formula::{DTypeExt, Kind, parse_float};
use estrin_ir::{Scalar, Type};

use crate::DType;

/// A value of a type that is not complex.
pub(crate) fn real(dtype: DType, value: Scalar) -> String {
    match dtype.kind() {
        Kind::Bool => if value.bits == 0 { "False" } else { "True" }.into(),
        Kind::Signed => value.signed().to_string(),
        Kind::Unsigned => value.bits.to_string(),
        Kind::Float | Kind::Complex => shortest(value),
    }
}

fn shortest(float: Scalar) -> String {
    let value = float.to_f64().unwrap_or(f64::NAN);
    match float.ty {
        _ if value.is_nan() => "nan".into(),
        Type::F32 => format!("{:?}", value as f32),
        Type::F64 => format!("{value:?}"),
        narrow => {
            let mut candidates = (0..5).map(|decimals| format!("{value:.decimals$e}"));
            let digits = candidates.find(|text| parse_float(text, narrow) == Some(float));
            format!("{:?}", digits.and_then(|text| text.parse().ok()).unwrap_or(value))
        }
    }
}
