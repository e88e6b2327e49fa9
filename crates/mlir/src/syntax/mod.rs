//! The custom syntax of ops.
//!
//! That of arith, math and complex follows from each op's `Relation`, and spirv's from its `Form`.
//! Any other op has a row in its dialect's file. To add a dialect, write such a file and list it in
//! [`FOREIGN`]: its ops need no `Opcode`, since a row is found by name, and they keep their data in
//! `OpState::properties`. A printer may assume what the verifier or its row checks, and no more.

mod builtin;
mod cf;
mod foreign;
mod func;
mod linalg;
mod relation;
mod scf;
mod spirv;
mod stablehlo;
mod tensor;
mod vector;

use estrin_ir::spirv::Instruction;
use estrin_ir::{Ir, Op, Opcode, Relation};

use crate::parse::{OpState, Parser, Result};
use crate::print::Printer;
pub use linalg::input_count;

type Parse = fn(&mut Parser, &mut OpState) -> Result<()>;

/// How to read and write all that follows an op's name.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub parse: Parse,
    pub print: fn(&mut Printer, Op),
}

type Rows = &'static [(&'static str, Syntax)];

const DIALECTS: &[Rows] = &[func::ROWS, scf::ROWS, cf::ROWS, vector::ROWS, builtin::ROWS];

const FOREIGN: &[&[foreign::Row]] = &[tensor::ROWS, linalg::ROWS, cf::FOREIGN_ROWS];

fn foreign_row(name: &str) -> Option<&'static foreign::Row> {
    FOREIGN.iter().copied().flatten().find(|row| row.name == name)
}

pub fn of(opcode: Opcode, name: &str) -> Option<Syntax> {
    if opcode.info().relation != Relation::Own && !name.starts_with("estrin.") {
        return Some(relation::SYNTAX);
    }
    if Instruction::from_name(name).is_some() {
        return Some(spirv::SYNTAX);
    }
    let known = DIALECTS.iter().copied().flatten().find(|row| row.0 == name).map(|row| row.1);
    known.or_else(|| Some(foreign_row(name)?.syntax))
}

/// The parser of an op's custom form, which may have no printer.
pub fn parser(opcode: Opcode, name: &str) -> Option<Parse> {
    let read_only = || stablehlo::has(name).then_some(stablehlo::parse as Parse);
    of(opcode, name).map(|syntax| syntax.parse).or_else(read_only)
}

/// Whether an op that nothing verifies would not be read back from its custom form as it is.
pub fn is_misshapen(ir: &Ir, op: Op) -> bool {
    ir[op].opcode == Opcode::Unknown
        && (spirv::is_misshapen(ir, op)
            || foreign_row(ir.op_name(op)).is_some_and(|row| !(row.fits)(ir, op)))
}

/// The name that upstream gives the results of a foreign op.
pub fn foreign_stem(ir: &Ir, op: Op) -> Option<&'static str> {
    foreign_row(ir.op_name(op)).filter(|row| (row.fits)(ir, op))?.stem
}

/// The dialect whose name may be left out in the op's regions.
pub fn default_dialect(opcode: Opcode) -> &'static str {
    match opcode {
        Opcode::Module => "builtin",
        Opcode::Func => "func",
        _ => "",
    }
}

/// `{attributes} %a, %b : i32, f32`
const TERMINATOR: Syntax = Syntax {
    parse: |p, state| {
        p.attributes(state)?;
        p.typed_operands(state)
    },
    print: |p, op| {
        let operands = p.ir.operands(op);
        p.attributes(op).typed_values(" ", operands);
    },
};
