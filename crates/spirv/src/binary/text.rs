//! A module in the syntax of `spirv-dis`, which `spirv-as` reads back.

use std::fmt;

use estrin_ir::{Scalar, Type};

use super::module::{Id, Instruction, Module, Operand};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "; SPIR-V\n; Version: {}.{}", self.version.0, self.version.1)?;
        for Instruction { op, ty, result, operands } in self.instructions() {
            let assignment = result.map(|Id(number)| format!("%{number} =")).unwrap_or_default();
            write!(f, "{assignment:>9} Op{op:?}")?;
            for operand in ty.map(Operand::Id).iter().chain(operands) {
                write!(f, " {operand}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Id(Id(number)) => write!(f, "%{number}"),
            Operand::Literal(number) => write!(f, "{number}"),
            Operand::Number(number) => write_number(f, *number),
            Operand::Text(text) => {
                write!(f, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
            Operand::DontUnroll => f.write_str("DontUnroll"),
            _ => match self.enumerant() {
                Some((_, name)) => write!(f, "{name:?}"),
                None => f.write_str("None"),
            },
        }
    }
}

fn write_number(f: &mut fmt::Formatter, number: Scalar) -> fmt::Result {
    let (Some(value), Some(format)) = (number.to_f64(), number.ty.format()) else {
        return write!(f, "{}", number.bits);
    };
    match number.ty {
        // An infinity or a NaN is written as if its exponent were an ordinary one.
        _ if !value.is_finite() => {
            let sign = if number.signed() < 0 { "-" } else { "" };
            let digits = format!("{:016x}", number.bits << (64 - format.mantissa_bits()));
            let fraction = format!(".{digits}");
            let fraction = fraction.trim_end_matches(['0', '.']);
            write!(f, "{sign}0x1{fraction}p+{}", format.bias() + 1)
        }
        Type::F32 => write!(f, "{:?}", value as f32),
        _ => write!(f, "{value:?}"),
    }
}
