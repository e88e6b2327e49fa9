//! The vector ops, as rearrangements of slots.

use estrin_ir::{Dim, IntPredicate, Op, Opcode, Type, Value};

use super::Slot;
use super::compile::{Compiler, Outcome, Slots};
use crate::Bits;

/// A part of a vector that a position may name.
struct Candidate {
    /// Among the parts of the same size.
    index: usize,
    /// Whether the position names this one, where that is known only at run time.
    condition: Option<Slot>,
}

impl Compiler<'_> {
    pub(super) fn broadcast(&mut self, op: Op) -> Outcome {
        let (source, result) = (self.ir.operands(op)[0], self.ir.result(op));
        let count = self.slot_count(self.ir.ty(result))?;
        self.spend(count)?;
        let (from, to) = (self.extents(source), self.extents(result));
        let slots = self.slots_of(source);
        let stretched = (0..count).map(|mut remaining| {
            let (mut index, mut stride) = (0, 1);
            for (from, to) in from.iter().rev().zip(to.iter().rev()) {
                index += remaining % to % from * stride;
                remaining /= to;
                stride *= from;
            }
            slots[index]
        });
        self.bind(result, stretched.collect())
    }

    /// A position that is poison or out of bounds gives zeros.
    pub(super) fn extract(&mut self, op: Op) -> Outcome {
        let (vector, result) = (self.ir.operands(op)[0], self.ir.result(op));
        let (ty, size) = (self.part_type(vector), self.slot_count(self.ir.ty(result))?);
        let source = Slots::from_slice(self.slots_of(vector));
        let mut part = Slots::from_elem(self.constant(ty, 0)?, size);
        for Candidate { index, condition } in self.candidates(op, vector, 1)? {
            self.overwrite(op, ty, condition, &mut part, &source[index * size..][..size])?;
        }
        self.bind(result, part)
    }

    /// A position that is poison or out of bounds changes nothing.
    pub(super) fn insert(&mut self, op: Op) -> Outcome {
        let [part, vector] = [0, 1].map(|index| self.ir.operands(op)[index]);
        let ty = self.part_type(vector);
        let [part, mut whole] = [part, vector].map(|value| Slots::from_slice(self.slots_of(value)));
        for Candidate { index, condition } in self.candidates(op, vector, 2)? {
            let target = &mut whole[index * part.len()..][..part.len()];
            self.overwrite(op, ty, condition, target, &part)?;
        }
        self.bind(self.ir.result(op), whole)
    }

    fn overwrite(
        &mut self,
        op: Op,
        ty: Type,
        condition: Option<Slot>,
        old: &mut [Slot],
        new: &[Slot],
    ) -> Outcome {
        for (old, &new) in old.iter_mut().zip(new) {
            *old = match condition {
                Some(condition) => self.select(op, ty, [condition, new, *old])?,
                None => new,
            };
        }
        Ok(())
    }

    /// The parts of `vector` that the position of `op` may name. Its indices follow `skip` operands.
    fn candidates(&mut self, op: Op, vector: Value, skip: usize) -> Outcome<Vec<Candidate>> {
        let mut variables = self.slots_of_all(&self.ir.operands(op)[skip..]).into_iter();
        let mut candidates = vec![Candidate { index: 0, condition: None }];
        for (fixed, extent) in self.ir.position(op).into_iter().zip(self.extents(vector)) {
            let variable = if fixed.is_none() { variables.next() } else { None };
            let choices = match fixed.map(usize::try_from) {
                None => 0..extent,
                Some(Ok(choice)) if choice < extent => choice..choice + 1,
                Some(_) => 0..0,
            };
            for outer in std::mem::take(&mut candidates) {
                for choice in choices.clone() {
                    let condition = match variable {
                        Some(index) => Some(self.and_equals(op, outer.condition, index, choice)?),
                        None => outer.condition,
                    };
                    candidates.push(Candidate { index: outer.index * extent + choice, condition });
                }
            }
        }
        Ok(candidates)
    }

    /// `condition && index == choice`
    fn and_equals(
        &mut self,
        op: Op,
        condition: Option<Slot>,
        index: Slot,
        choice: usize,
    ) -> Outcome<Slot> {
        let choice = self.constant(Type::Index, choice as Bits)?;
        let equals = IntPredicate::Eq.into();
        let matches = self.helper(op, Opcode::CmpI, equals, Type::Index, &[index, choice])?;
        condition.map_or(Ok(matches), |outer| self.select(op, Type::I1, [outer, matches, outer]))
    }

    /// The shape of a value that has slots; empty for a scalar.
    pub(super) fn extents(&self, value: Value) -> Vec<usize> {
        let shape = self.ir.shape(self.ir.ty(value)).unwrap_or_default();
        shape
            .iter()
            .map(|dim| if let Dim::Fixed(size) = dim { *size as usize } else { 0 })
            .collect()
    }
}
