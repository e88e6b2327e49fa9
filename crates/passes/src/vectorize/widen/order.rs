//! The order of the widened ops. They are made as `a0 a1 b0 b1`, and each stretch of them between
//! control flow is then sorted by when the `Timetable` has them due.

use cranelift_entity::SecondaryMap;
use estrin_ir::Value;

use crate::vectorize::emit::Emitter;

pub struct Order {
    copies: usize,
    lag: u32,
    slots: SecondaryMap<Value, Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The unrolled copy to which a register belongs; 0 if it was never noted.
    copy: u32,
    due: u32,
}

impl Order {
    pub fn new(copies: usize, lag: u32) -> Self {
        Order { copies, lag, slots: SecondaryMap::new() }
    }

    /// Notes that `registers` are spread evenly over the copies, from the first one on.
    pub fn note(&mut self, registers: &[Value]) {
        if self.lag > 0 {
            for (index, &register) in registers.iter().enumerate() {
                self.slots[register].copy = (index * self.copies / registers.len()) as u32;
            }
        }
    }

    /// Times the ops from `first` on, which were widened from one op with this `start`. One that
    /// reads several copies goes with the last of them.
    pub fn time(&mut self, out: &mut Emitter, first: usize, start: u32) {
        if self.lag == 0 {
            return;
        }
        for index in first..out.ops().len() {
            let op = out.ops()[index];
            let ir = out.ir();
            let mut slot = self.slots[ir.result(op)];
            for operand in ir.operands(op).iter().map(|&operand| self.slots[operand]) {
                slot = Slot { copy: slot.copy.max(operand.copy), due: slot.due.max(operand.due) };
            }
            slot.due = slot.due.max(start + slot.copy * self.lag);
            ir.results(op).for_each(|result| self.slots[result] = slot);
        }
    }

    /// Sorts the ops from `first` on, which have been timed. None is due before its operands.
    pub fn sort(&self, out: &mut Emitter, first: usize) {
        if self.lag > 0 {
            let mut ops = out.ops().split_off(first);
            let ir = out.ir();
            ops.sort_by_cached_key(|&op| self.slots[ir.result(op)].due);
            out.ops().extend(ops);
        }
    }
}
