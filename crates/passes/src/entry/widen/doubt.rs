//! The doubts of a hot path, gathered into one test.

use estrin_ir::{Imm, Lane, Op, Opcode, Type, Value, Values};

use super::Widener;
use super::shapes::Shape;
use crate::entry::arrays::{Registers, load, store};
use crate::entry::emit::Emitter;
use crate::entry::speculate::is_doubt;

/// The doubts of one region so far.
#[derive(Default)]
pub struct Doubts {
    /// For 32-bit and for 64-bit lanes, one mask into which those of all parts are merged.
    merged: [Option<Value>; 2],
    /// Scalars, into which the merged masks go once the last doubt is in.
    tests: Values,
    each: Vec<Doubt>,
}

/// The lanes of a batch that one rare case may concern.
struct Doubt {
    /// Masks, or the keys that `beyond` compares.
    registers: Registers,
    beyond: Option<Limit>,
}

#[derive(Clone, Copy)]
struct Limit {
    predicate: Imm,
    bound: Value,
}

impl Limit {
    fn test(self, out: &mut Emitter, key: Value) -> Value {
        let opcode =
            if matches!(self.predicate, Imm::Int(_)) { Opcode::CmpI } else { Opcode::CmpF };
        out.builder().op_with(opcode, self.predicate, &[key, self.bound])
    }
}

impl Doubts {
    pub fn merged(&self) -> impl Iterator<Item = Value> {
        self.merged.into_iter().flatten()
    }

    fn merge(&mut self, out: &mut Emitter, mask: Value) {
        let merged = &mut self.merged[usize::from(out.ty(mask).bits() == 64)];
        *merged = Some(merged.map_or(mask, |old| out.op(Opcode::OrI, &[old, mask])));
    }

    fn test_merged(&mut self, out: &mut Emitter) {
        let masks = std::mem::take(&mut self.merged).into_iter().flatten();
        self.tests.extend(masks.map(|mask| out.cast(Opcode::AnyLane, mask, Type::I1)));
    }

    /// Whether any lane is in doubt, or `besides` holds. `None` if there is nothing to test.
    pub fn any(&mut self, out: &mut Emitter, besides: Option<Value>) -> Option<Value> {
        self.test_merged(out);
        self.tests.drain(..).chain(besides).reduce(|a, b| out.op(Opcode::OrI, &[a, b]))
    }

    /// The doubts of one of so many parts.
    pub fn of_part(&self, out: &mut Emitter, part: usize, parts: usize) -> Doubts {
        let mut own = Doubts::default();
        for Doubt { registers, beyond } in &self.each {
            let count = registers.len() / parts;
            for &register in &registers[part * count..][..count] {
                let mask = beyond.map_or(register, |limit| limit.test(out, register));
                own.merge(out, mask);
            }
        }
        own
    }
}

impl Widener<'_> {
    pub(super) fn doubt(&mut self, op: Op) {
        let source = self.source;
        let doubt = match *source.operands(op) {
            [key, bound] => {
                let shape = Shape::Lanes(source.ty(key).bits());
                let (registers, bound) = (self.get(key, shape), self.get(bound, shape)[0]);
                let limit = Limit { predicate: source[op].imm, bound };
                let mask = self.farthest_is_beyond(&registers, limit);
                self.doubts.merge(self.out, mask);
                Doubt { registers, beyond: Some(limit) }
            }
            ref mask => {
                let registers = self.get(mask[0], Shape::Lanes(self.mask_bits(mask)));
                registers.iter().for_each(|&mask| self.doubts.merge(self.out, mask));
                Doubt { registers, beyond: None }
            }
        };
        self.doubts.each.push(doubt);
        // The sooner a branch is decided, the less its misprediction costs.
        if self.last_doubt == Some(op) {
            self.doubts.test_merged(self.out);
        }
    }

    /// One comparison serves all the keys.
    fn farthest_is_beyond(&mut self, keys: &[Value], limit: Limit) -> Value {
        let out = &mut *self.out;
        let farthest = match (keys, limit.predicate) {
            (&[only], _) => only,
            // Starting from the bound, so that no NaN is ever the farthest.
            (_, Imm::Float(_)) => keys.iter().fold(limit.bound, |farthest, &key| {
                let is_farther = Limit { bound: farthest, ..limit }.test(out, key);
                out.op(Opcode::Select, &[is_farther, key, farthest])
            }),
            // Of a 64-bit key only the high word counts.
            _ => {
                let (ty, words) = (out.ty(keys[0]), Type::Simd(Lane::I32));
                let mut greatest = out.reinterpret(keys[0], words);
                for &key in &keys[1..] {
                    let key = out.reinterpret(key, words);
                    greatest = out.op(Opcode::MaxSI, &[greatest, key]);
                }
                out.reinterpret(greatest, ty)
            }
        };
        limit.test(out, farthest)
    }

    fn set_inner_doubt(&mut self, truth: u64) {
        let slot = *self.inner_doubt.get_or_insert_with(|| self.out.stack_slot(4));
        let truth = self.out.constant(Type::I32, truth);
        store(self.out, slot, 32, 0, truth);
    }

    pub(super) fn prepare_doubts(&mut self) {
        let (source, mut has_inner) = (self.source, false);
        for &op in source.ops(self.kernel.function.body()) {
            if is_doubt(source, op) {
                self.last_doubt = Some(op);
            }
            for &region in source.regions(op) {
                source.walk(region, &mut |op| has_inner |= is_doubt(source, op));
            }
        }
        if has_inner {
            self.set_inner_doubt(0);
        }
    }

    /// Whether a region has had a doubt, if any can.
    pub(super) fn any_inner_doubt(&mut self) -> Option<Value> {
        let flag = load(self.out, self.inner_doubt?, Type::I32, 32, 0);
        Some(self.out.is_nonzero(flag))
    }

    /// Ends a region. Its doubts go through memory, so that no loop has to carry them.
    pub(super) fn pass_doubts_out(&mut self, outer: Doubts) {
        if let Some(doubt) = std::mem::replace(&mut self.doubts, outer).any(self.out, None) {
            let (cold, _) = self.out.open(&[]);
            self.set_inner_doubt(1);
            let cold = self.out.close(cold, Opcode::Yield, &[]);
            self.out.builder().control(Opcode::Rare, &[doubt], &[cold]);
        }
    }
}
