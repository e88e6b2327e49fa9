//! Results as text that reads back as the same numbers.

use std::fmt;
use std::io::{self, Write};

use estrin_formula::{Kind, parse_float};
use estrin_ir::{Scalar, Type};

use crate::cli::array::Array;

/// A line for each element, with the last index varying fastest, and a tab between results.
pub(super) fn columns(out: &mut dyn Write, results: &[Array]) -> io::Result<()> {
    let count = results.first().map_or(0, |array| array.bytes().len() / array.dtype.size());
    for index in 0..count {
        for (column, array) in results.iter().enumerate() {
            write!(out, "{}{}", if column == 0 { "" } else { "\t" }, element(array, index))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn element(array: &Array, index: usize) -> String {
    let scalar = |index| Scalar::new(array.dtype.part().ir(), array.bits(index));
    match array.dtype.kind() {
        Kind::Bool => if array.bits(index) == 0 { "False" } else { "True" }.into(),
        Kind::Signed => scalar(index).signed().to_string(),
        Kind::Unsigned => array.bits(index).to_string(),
        Kind::Float => shortest(scalar(index)),
        Kind::Complex => {
            let (real, imaginary) = (shortest(scalar(2 * index)), shortest(scalar(2 * index + 1)));
            format!("{real}{}{imaginary}j", if imaginary.starts_with('-') { "" } else { "+" })
        }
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

/// Formatted text to a stream, keeping the stream's own error.
pub(super) struct Text<'o> {
    pub out: &'o mut dyn Write,
    pub written: io::Result<()>,
}

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.written.is_ok() {
            self.written = self.out.write_all(text.as_bytes());
        }
        self.written.as_ref().map(drop).map_err(|_| fmt::Error)
    }
}
