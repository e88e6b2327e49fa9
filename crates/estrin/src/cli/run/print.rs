//! Results as text that reads back as the same numbers.

use std::fmt;
use std::io::{self, Write};

use estrin_formula::DTypeExt;
use estrin_ir::Scalar;

use crate::cli::array::Array;
use crate::text::real;

/// Results of one shape side by side, or else one after another with an empty line between them.
pub(super) fn results(out: &mut dyn Write, results: &[Array]) -> io::Result<()> {
    if results.iter().all(|array| array.shape == results[0].shape) {
        return columns(out, results);
    }
    for (index, array) in results.chunks(1).enumerate() {
        write!(out, "{}", if index == 0 { "" } else { "\n" })?;
        columns(out, array)?;
    }
    Ok(())
}

/// A line for each element, with the last index varying fastest, and a tab between results.
fn columns(out: &mut dyn Write, results: &[Array]) -> io::Result<()> {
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
    let dtype = array.dtype.part();
    let part = |index| real(dtype, Scalar::new(dtype.ir(), array.bits(index)));
    if dtype == array.dtype {
        return part(index);
    }
    let (real, imaginary) = (part(2 * index), part(2 * index + 1));
    format!("{real}{}{imaginary}j", if imaginary.starts_with('-') { "" } else { "+" })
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
