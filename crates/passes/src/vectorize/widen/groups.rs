//! The order of the ops in a group: all those of the first unrolled copy, then all of the second.
//!
//! A group is widened like any other ops, as `a0 a1 b0 b1`, and is then sorted to `a0 b0 a1 b1`.

use cranelift_entity::SecondaryMap;
use estrin_ir::Value;

use crate::vectorize::emit::Emitter;

pub struct Groups {
    copies: usize,
    /// The unrolled copy to which each register belongs; 0 for those that were never noted.
    copy_of: SecondaryMap<Value, u8>,
}

impl Groups {
    pub fn new(copies: usize) -> Self {
        Groups { copies, copy_of: SecondaryMap::new() }
    }

    /// Notes that `registers` are spread evenly over the copies, from the first one on.
    pub fn note(&mut self, registers: &[Value]) {
        if self.copies > 1 {
            for (index, &register) in registers.iter().enumerate() {
                self.copy_of[register] = (index * self.copies / registers.len()) as u8;
            }
        }
    }

    /// Sorts the ops from `start` on. One that reads several copies goes with the last of them.
    pub fn sort(&mut self, out: &mut Emitter, start: usize) {
        if self.copies == 1 {
            return;
        }
        let mut ops = out.ops().split_off(start);
        let ir = out.ir();
        for &op in &ops {
            let read = ir.operands(op).iter().map(|&operand| self.copy_of[operand]).max();
            let copy = read.unwrap_or(0).max(self.copy_of[ir.result(op)]);
            ir.results(op).for_each(|result| self.copy_of[result] = copy);
        }
        ops.sort_by_key(|&op| self.copy_of[ir.result(op)]);
        out.ops().extend(ops);
    }
}
