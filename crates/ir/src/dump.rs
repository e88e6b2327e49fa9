//! A compact listing of a function at any stage, for tests and debugging. It is not MLIR.

use std::fmt::{self, Display, Formatter};

use crate::{Block, Flags, Function, Imm, Ir, Op, Opcode, Type, Value, deeper};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Index => f.write_str("index"),
            Type::Float(float) => f.write_str(float.name()),
            Type::Complex(float) => write!(f, "complex<{}>", float.name()),
            Type::Simd(lane) => write!(f, "simd<{lane:?}>"),
            Type::Interned(id) => write!(f, "{id:?}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        write_block(f, &self.ir, self.body(), 0)?;
        writeln!(f)
    }
}

fn definitions(ir: &Ir, values: impl Iterator<Item = Value>) -> String {
    values.map(|value| format!("{value}: {}", ir.ty(value))).collect::<Vec<_>>().join(", ")
}

fn write_block(f: &mut Formatter, ir: &Ir, block: Block, indent: usize) -> fmt::Result {
    writeln!(f, " ({}) {{", definitions(ir, ir.arguments(block).iter().copied()))?;
    for &op in ir.ops(block) {
        deeper(|| write_op(f, ir, op, indent + 2))?;
    }
    write!(f, "{:indent$}}}", "")
}

fn write_op(f: &mut Formatter, ir: &Ir, op: Op, indent: usize) -> fmt::Result {
    let results = definitions(ir, ir.results(op));
    let equals = if results.is_empty() { "" } else { " = " };
    write!(f, "{:indent$}{results}{equals}", "")?;
    match ir[op].opcode {
        Opcode::Unknown => f.write_str(ir.op_name(op))?,
        opcode => write!(f, "{opcode:?}")?,
    }
    match (ir[op].imm, ir.results(op).next().and_then(|result| ir.constant(result))) {
        (_, Some(constant)) => match constant.to_f64() {
            Some(float) => write!(f, " [{float:?}]")?,
            None => write!(f, " [{}]", constant.signed())?,
        },
        (Imm::None, _) => {}
        (Imm::Int(predicate), _) => write!(f, " [{}]", predicate.name())?,
        (Imm::Float(predicate), _) => write!(f, " [{}]", predicate.name())?,
        (Imm::Table(table), _) => write!(f, " [{} entries]", table.0.len())?,
        (other, _) => write!(f, " [{other:?}]")?,
    }
    ir.operands(op).iter().try_for_each(|operand| write!(f, " {operand}"))?;
    for (name, _) in Flags::FASTMATH_NAMES.iter().filter(|row| ir[op].flags.contains(row.1)) {
        write!(f, " {name}")?;
    }
    for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
        write_block(f, ir, block, indent)?;
    }
    writeln!(f)
}
