//! Branches and loops as jumps.

use estrin_ir::{Block, Diagnostic, Imm, IntPredicate, Op, Opcode, Region, deeper};
use rustc_hash::FxHashMap;

use super::compile::{Compiler, Outcome, Slots};
use super::{Event, Instruction, Slot};

impl Compiler<'_> {
    pub(super) fn function_body(&mut self, body: Region) -> Outcome {
        let ir = self.ir;
        for &block in ir.blocks(body) {
            self.define_all(ir.arguments(block).iter().copied())?;
        }
        // A search from the entry meets each definition before its uses, as the text need not.
        let mut waiting = vec![ir.entry_block(body)];
        let mut starts = FxHashMap::default();
        let mut branches = Vec::new();
        while let Some(block) = waiting.pop() {
            if starts.contains_key(&block) {
                continue;
            }
            starts.insert(block, self.here());
            let (last, operands) = self.block(block)?;
            match (ir[last].opcode, ir.successors(last)) {
                (Opcode::Return, _) => self.pause(Event::Return(operands.into_vec())),
                (Opcode::Br, &[target]) => branches.push(self.branch(&operands, target)?),
                (Opcode::CondBr, &[taken, other]) => {
                    let split = self.slots_of_all(ir.arguments(taken)).len();
                    let (for_taken, for_other) = operands[1..].split_at(split);
                    let skip = self.jump_unless(operands[0]);
                    branches.push(self.branch(for_taken, taken)?);
                    self.land(skip);
                    branches.push(self.branch(for_other, other)?);
                }
                _ => {
                    let message = format!("`{}` cannot be interpreted", ir.op_name(last));
                    return Err(Diagnostic::at(ir[last].location.span, message));
                }
            }
            waiting.extend(ir.successors(last));
        }
        for (jump, target) in branches {
            self.aim(jump, starts[&target]);
        }
        Ok(())
    }

    fn branch(&mut self, operands: &[Slot], target: Block) -> Outcome<(usize, Block)> {
        self.assign(&self.slots_of_all(self.ir.arguments(target)), operands)?;
        Ok((self.jump(), target))
    }

    pub(super) fn if_op(&mut self, op: Op) -> Outcome {
        let results = self.define_all(self.ir.results(op))?;
        let regions = self.ir.regions(op);
        let to_else = self.jump_unless(self.slots_of(self.ir.operands(op)[0])[0]);
        self.arm(regions[0], &results)?;
        let to_end = self.jump();
        self.land(to_else);
        if !self.ir.blocks(regions[1]).is_empty() {
            self.arm(regions[1], &results)?;
        }
        self.land(to_end);
        Ok(())
    }

    pub(super) fn rare_op(&mut self, op: Op) -> Outcome {
        let results = self.define_all(self.ir.results(op))?;
        let operands = self.slots_of_all(self.ir.operands(op));
        self.assign(&results, &operands[1..])?;
        let to_end = self.jump_unless(operands[0]);
        self.arm(self.ir.regions(op)[0], &results)?;
        self.land(to_end);
        Ok(())
    }

    /// A step that is not positive makes no trips, and the loop ends if its counter overflows.
    pub(super) fn for_op(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let body = ir.entry_block(ir.regions(op)[0]);
        let operands = self.slots_of_all(ir.operands(op));
        let (ty, upper, step) = (ir.ty(ir.operands(op)[0]), operands[1], operands[2]);
        let state = self.define_all(ir.arguments(body).iter().copied())?;
        let (counter, carried) = (state[0], &state[1..]);
        self.assign(&[counter], &operands[..1])?;
        self.assign(carried, &operands[3..])?;

        let below = if ir[op].imm == Imm::None { IntPredicate::Slt.into() } else { ir[op].imm };
        let exit_unless_below = |compiler: &mut Self, operands: [Slot; 2]| {
            let is_below = compiler.helper(op, Opcode::CmpI, below, ty, &operands)?;
            Ok::<_, Diagnostic>(compiler.jump_unless(is_below))
        };
        let zero = self.constant(ty, 0)?;
        let stalled = exit_unless_below(self, [zero, step])?;
        let top = self.here();
        let finished = exit_unless_below(self, [counter, upper])?;
        self.arm(ir.regions(op)[0], carried)?;
        let next = self.helper(op, Opcode::AddI, Imm::None, ty, &[counter, step])?;
        let overflowed = exit_unless_below(self, [counter, next])?;
        self.assign(&[counter], &[next])?;
        self.emit(Instruction::Jump { to: top });
        for exit in [stalled, finished, overflowed] {
            self.land(exit);
        }

        let results = self.define_all(ir.results(op))?;
        self.assign(&results, carried)
    }

    pub(super) fn while_op(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let [before, after] = [0, 1].map(|index| ir.entry_block(ir.regions(op)[index]));
        let state = self.define_all(ir.arguments(before).iter().copied())?;
        self.assign(&state, &self.slots_of_all(ir.operands(op)))?;

        let top = self.here();
        let (_, passed) = self.block(before)?;
        let to_end = self.jump_unless(passed[0]);
        let received = self.define_all(ir.arguments(after).iter().copied())?;
        self.assign(&received, &passed[1..])?;
        self.arm(ir.regions(op)[1], &state)?;
        self.emit(Instruction::Jump { to: top });
        self.land(to_end);

        let results = self.define_all(ir.results(op))?;
        self.assign(&results, &passed[1..])
    }

    /// Compiles a region of one block, and leaves what it yields in `results`.
    fn arm(&mut self, region: Region, results: &[Slot]) -> Outcome {
        let (_, yielded) = self.block(self.ir.entry_block(region))?;
        self.assign(results, &yielded)
    }

    /// Compiles all but the terminator, and gives that with the slots of its operands.
    fn block(&mut self, block: Block) -> Outcome<(Op, Slots)> {
        let Some((&last, ops)) = self.ir.ops(block).split_last() else {
            return Err(Diagnostic::new("a block has no terminator"));
        };
        deeper(|| ops.iter().try_for_each(|&op| self.op(op)))?;
        Ok((last, self.slots_of_all(self.ir.operands(last))))
    }

    /// Copies all at once. The `targets` ascend, and may be among the `sources`.
    fn assign(&mut self, targets: &[Slot], sources: &[Slot]) -> Outcome {
        self.spend(targets.len())?;
        let mut sources = Slots::from_slice(sources);
        for from in sources.iter_mut().filter(|from| targets.binary_search(from).is_ok()) {
            let to = self.fresh(1)?[0];
            self.emit(Instruction::Copy { from: std::mem::replace(from, to), to });
        }
        for (&to, from) in targets.iter().zip(sources) {
            self.emit(Instruction::Copy { from, to });
        }
        Ok(())
    }

    fn here(&self) -> usize {
        self.tape.instructions.len()
    }

    /// A jump that is yet to be aimed.
    fn jump(&mut self) -> usize {
        self.emit(Instruction::Jump { to: usize::MAX })
    }

    fn jump_unless(&mut self, condition: Slot) -> usize {
        self.emit(Instruction::JumpUnless { condition, to: usize::MAX })
    }

    /// Aims a jump at the next instruction.
    fn land(&mut self, jump: usize) {
        self.aim(jump, self.here());
    }

    fn aim(&mut self, jump: usize, target: usize) {
        if let Instruction::Jump { to } | Instruction::JumpUnless { to, .. } =
            &mut self.tape.instructions[jump]
        {
            *to = target;
        }
    }
}
