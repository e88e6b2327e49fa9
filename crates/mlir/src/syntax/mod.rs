//! The custom syntax of ops.
//!
//! That of arith, math and complex follows from each op's `Relation`, and spirv's from its `Form`.
//! Any other op has a row in its dialect's file. To add a dialect, write such a file and list it in
//! [`DIALECTS`]: its ops need no `Opcode`, since a row is found by name, and they keep their data in
//! `OpState::properties`. A printer may assume whatever the verifier checks, and no more.

mod builtin;
mod cf;
mod func;
mod relation;
mod scf;
mod spirv;
mod vector;

use estrin_ir::spirv::Instruction;
use estrin_ir::{Op, Opcode, Relation};

use crate::parse::{OpState, Parser, Result};
use crate::print::Printer;
pub use spirv::is_misshapen;

/// How to read and write all that follows an op's name.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub parse: fn(&mut Parser, &mut OpState) -> Result<()>,
    pub print: fn(&mut Printer, Op),
}

type Rows = &'static [(&'static str, Syntax)];

const DIALECTS: &[Rows] = &[func::ROWS, scf::ROWS, cf::ROWS, vector::ROWS, builtin::ROWS];

pub fn of(opcode: Opcode, name: &str) -> Option<Syntax> {
    if opcode.info().relation != Relation::Own && !name.starts_with("estrin.") {
        return Some(relation::SYNTAX);
    }
    if Instruction::from_name(name).is_some() {
        return Some(spirv::SYNTAX);
    }
    DIALECTS.iter().copied().flatten().find(|row| row.0 == name).map(|row| row.1)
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
