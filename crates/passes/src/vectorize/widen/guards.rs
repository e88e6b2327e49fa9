//! The guards of a hot path, gathered into one test for the whole batch.
//!
//! The masks of all guards and all unrolled copies are merged by `OrI`. A `GuardBound` is cheaper
//! still: the keys of all copies are reduced to the farthest, and only that is compared.
//!
//! ```text
//! GuardBound [sgt] key bound     =>     farthest = MaxSI (MaxSI key0 key1) key2
//!                                       failed = AnyLane (CmpI [sgt] farthest bound)
//! ```
//!
//! That does not tell which copy failed, so cold code tests the masks and keys of each copy again. It
//! computes them anew if that is quick. The others must be kept, which costs the hot path a spill.

use estrin_ir::{Block, Imm, Lane, Op, Opcode, Type, Value, Values};

use super::Widener;
use super::recompute::recompute;
use super::shapes::Shape;
use crate::vectorize::emit::{Emitter, Registers};
use crate::vectorize::speculate::is_guard;

/// The outcome of all the guards of a body.
pub struct Guards {
    /// Whether one has failed in any lane of the batch.
    pub any_failed: Value,
    /// Of those in inner regions.
    inner: Option<Inner>,
    /// Those in no inner region.
    outer: Vec<Guard>,
    pub copies: usize,
}

#[derive(Clone, Copy)]
enum Inner {
    /// Whether one has failed. Nothing records in which copy.
    Failed(Value),
    /// A bit for each copy in which one has.
    FailedCopies(Value),
}

impl Guards {
    /// Emits the test of whether one may have failed in this unrolled copy. If `any_failed` holds,
    /// so does this for some copy.
    pub fn failed_in(&self, out: &mut Emitter, copy: usize) -> Value {
        let failures = failures_in(out, &self.outer, copy, self.copies, recompute);
        let inner_failed = self.inner.map(|inner| match inner {
            Inner::Failed(failed) => failed,
            Inner::FailedCopies(bits) => {
                let bit = out.by_constant(Opcode::AndI, bits, 1 << copy);
                out.is_nonzero(bit)
            }
        });
        failures.any(out, inner_failed).expect("the body has a guard")
    }
}

/// `obtain` gives the value of a guard's register.
fn failures_in(
    out: &mut Emitter,
    guards: &[Guard],
    copy: usize,
    copies: usize,
    obtain: fn(&mut Emitter, Value) -> Value,
) -> Failures {
    let mut failures = Failures::default();
    for Guard { registers, bound } in guards {
        let count = registers.len() / copies;
        for &register in &registers[copy * count..][..count] {
            let register = obtain(out, register);
            let mask = bound.map_or(register, |bound| bound.test(out, register));
            failures.merge(out, mask);
        }
    }
    failures
}

/// One guard, over a whole batch.
struct Guard {
    /// Masks or, if there is a bound, the keys to compare with it.
    registers: Registers,
    bound: Option<Bound>,
}

#[derive(Clone, Copy)]
struct Bound {
    predicate: Imm,
    value: Value,
}

impl Bound {
    fn test(self, out: &mut Emitter, key: Value) -> Value {
        let opcode =
            if matches!(self.predicate, Imm::Int(_)) { Opcode::CmpI } else { Opcode::CmpF };
        out.builder().op_with(opcode, self.predicate, &[key, self.value])
    }
}

/// A disjunction of masks that is being built.
#[derive(Default)]
struct Failures {
    /// For 32-bit and for 64-bit lanes, the `OrI` of the masks so far.
    merged: [Option<Value>; 2],
    /// Scalars, into which the merged masks go once the last one is in.
    tests: Values,
}

impl Failures {
    fn merge(&mut self, out: &mut Emitter, mask: Value) {
        let merged = &mut self.merged[usize::from(out.ty(mask).bits() == 64)];
        *merged = Some(merged.map_or(mask, |old| out.op(Opcode::OrI, &[old, mask])));
    }

    fn test_merged(&mut self, out: &mut Emitter) {
        let masks = std::mem::take(&mut self.merged).into_iter().flatten();
        self.tests.extend(masks.map(|mask| out.cast(Opcode::AnyLane, mask, Type::I1)));
    }

    /// Whether any lane is set, or `besides` holds. `None` if there is nothing to test.
    fn any(mut self, out: &mut Emitter, besides: Option<Value>) -> Option<Value> {
        self.test_merged(out);
        self.tests.into_iter().chain(besides).reduce(|a, b| out.op(Opcode::OrI, &[a, b]))
    }
}

/// The guards of one region so far.
#[derive(Default)]
pub struct RegionGuards {
    failures: Failures,
    each: Vec<Guard>,
}

#[derive(Default)]
pub struct GuardState {
    /// Of the region that is being widened.
    current: RegionGuards,
    /// A stack slot that is nonzero once a guard in an inner region has failed. As a value, it
    /// would take a register through every loop around that guard.
    inner_flag: Option<Value>,
    /// The last guard that is in no inner region.
    last: Option<Op>,
}

impl GuardState {
    pub fn merged(&self) -> impl Iterator<Item = Value> {
        self.current.failures.merged.into_iter().flatten()
    }

    /// Gives what `leave_guarded_region` needs.
    pub fn enter_region(&mut self) -> RegionGuards {
        std::mem::take(&mut self.current)
    }
}

impl Widener<'_> {
    pub(super) fn prepare_guards(&mut self, body: Block) {
        let (source, ops) = (self.source, self.source.ops(body));
        let is_a_guard = |op: Op| is_guard(source[op].opcode);
        self.guards.last = ops.iter().copied().rfind(|&op| is_a_guard(op));
        let mut regions = ops.iter().flat_map(|&op| source.regions(op));
        if regions.any(|&region| source.any_op(region, is_a_guard)) {
            self.set_inner_flag(0);
        }
    }

    pub(super) fn guard(&mut self, op: Op) {
        let (source, operands) = (self.source, self.source.operands(op));
        let guard = if source[op].opcode == Opcode::GuardBound {
            let shape = Shape::Lanes(source.ty(operands[0]).bits());
            let (keys, value) = (self.get(operands[0], shape), self.get(operands[1], shape)[0]);
            let bound = Bound { predicate: source[op].imm, value };
            let mask = self.farthest_is_beyond(&keys, bound);
            self.guards.current.failures.merge(self.out, mask);
            Guard { registers: keys, bound: Some(bound) }
        } else {
            let masks = self.get(operands[0], Shape::Lanes(self.mask_bits(operands)));
            masks.iter().for_each(|&mask| self.guards.current.failures.merge(self.out, mask));
            Guard { registers: masks, bound: None }
        };
        self.guards.current.each.push(guard);
        // The sooner a branch is decided, the less its misprediction costs.
        if self.guards.last == Some(op) {
            self.guards.current.failures.test_merged(self.out);
        }
    }

    /// One comparison serves all the keys.
    fn farthest_is_beyond(&mut self, keys: &[Value], bound: Bound) -> Value {
        let out = &mut *self.out;
        let farthest = match (keys, bound.predicate) {
            (&[only], _) => only,
            // Starting from the bound, so that no NaN is ever the farthest.
            (_, Imm::Float(_)) => keys.iter().fold(bound.value, |farthest, &key| {
                let is_farther = Bound { value: farthest, ..bound }.test(out, key);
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
        bound.test(out, farthest)
    }

    fn set_inner_flag(&mut self, truth: u64) {
        let slot = *self.guards.inner_flag.get_or_insert_with(|| self.out.stack_slot(4));
        let truth = self.out.constant(Type::I32, truth);
        self.out.store(slot, 32, 0, truth);
    }

    /// To tell the copies apart keeps the keys live through their region. That pays where a branch
    /// on an invariant may hold all of a math function.
    fn records_copies(&self) -> bool {
        self.invariants.is_some()
    }

    fn record_failed_copies(&mut self, guards: &[Guard]) {
        let (out, copies) = (&mut *self.out, self.batch.copies);
        let slot = self.guards.inner_flag.expect("the body has an inner guard");
        let mut bits = out.load(slot, Type::I32, 32, 0);
        for copy in 0..copies {
            let failed = failures_in(out, guards, copy, copies, |_, kept| kept)
                .any(out, None)
                .expect("there is a guard");
            let with_copy = out.by_constant(Opcode::OrI, bits, 1 << copy);
            bits = out.op(Opcode::Select, &[failed, with_copy, bits]);
        }
        out.store(slot, 32, 0, bits);
    }

    /// Ends an inner region, which sets the flag if one of its guards has failed.
    pub(super) fn leave_guarded_region(&mut self, outer: RegionGuards) {
        let own = std::mem::replace(&mut self.guards.current, outer);
        if let Some(failed) = own.failures.any(self.out, None) {
            let (cold, _) = self.out.open(&[]);
            if self.records_copies() {
                self.record_failed_copies(&own.each);
            } else {
                self.set_inner_flag(1);
            }
            let cold = self.out.close(cold, Opcode::Yield, &[]);
            self.out.builder().control(Opcode::Rare, &[failed], &[cold]);
        }
    }

    /// Ends the body.
    pub(super) fn finish_guards(self) -> Option<Guards> {
        let records_copies = self.records_copies();
        let Widener { out, batch, guards: GuardState { current, inner_flag, .. }, .. } = self;
        let flag = inner_flag.map(|slot| out.load(slot, Type::I32, 32, 0));
        let inner_failed = flag.map(|flag| out.is_nonzero(flag));
        let inner = if records_copies {
            flag.map(Inner::FailedCopies)
        } else {
            inner_failed.map(Inner::Failed)
        };
        let any_failed = current.failures.any(out, inner_failed)?;
        Some(Guards { any_failed, inner, outer: current.each, copies: batch.copies })
    }
}
