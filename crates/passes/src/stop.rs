//! Lets the caller end a kernel's loops, by setting the byte that `StopFlag` reads.
//!
//! It needs a function whose loops are all the program's own, since those of recipes always end. It
//! changes no result while the byte is zero.
//!
//! ```text
//! While { c = ...; Condition c ... }     =>     While { c = ...; Condition (c & StopFlag == 0) ... }
//! ```

use estrin_ir::{Builder, Function, Imm, IntPredicate, Opcode, Scalar, Type, Values, rewrite};

use crate::legalize::for_as_while;

pub fn poll_in_loops(function: &mut Function) {
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
        match b.ir[op].opcode {
            Opcode::For => return Some(for_as_while(b, op)),
            Opcode::Condition => {
                let mut operands = Values::from_slice(b.ir.operands(op));
                let flag = b.value(Opcode::StopFlag, Imm::None, &[], Type::I32);
                let zero = b.constant(Scalar::new(Type::I32, 0));
                let goes_on = b.op_with(Opcode::CmpI, IntPredicate::Eq, &[flag, zero]);
                operands[0] = b.op(Opcode::AndI, &[operands[0], goes_on]);
                b.ir.set_operands(op, &operands);
            }
            _ => {}
        }
        None
    });
}
