//! An estimate of the cycles that a batch takes on an out-of-order core.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, CoreModel, Features, Function, Ir, Op, Opcode, Timing, Value, deeper};
use smallvec::SmallVec;

use super::pressure::{Pressure, TRIPS};
use crate::vectorize::batch::Batch;
use crate::vectorize::captures::Captures;
use crate::vectorize::hoist::is_leaf;
use crate::vectorize::if_convert::waits_for_lanes;
use crate::vectorize::speculate::is_guard;
use crate::vectorize::varying::Varying;

/// Chains that lie farther apart than this in one copy do not overlap, even if they could.
const CHAIN_WINDOW: usize = 20;
/// Registers for temporaries, and for constants that cannot be memory operands.
const RESERVED_REGISTERS: u32 = 1;
/// How much more often a loop goes on, or a branch is taken, for one lane's sake with each further copy.
const STRAGGLING: f32 = 0.05;
/// The best lag, as a share of the cycles for which one copy keeps the core busy.
const LAG: f32 = 0.85;

/// Of one unrolled copy.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The size of the code.
    pub ops: u32,
    /// Ops that are run, with slow ones counted several times.
    work: f32,
    /// Cycles along the longest chain.
    latency: f32,
    /// Whether an inner loop keeps the core from starting on the next batch early.
    has_loop: bool,
    /// Whether a loop or a branch runs if any lane wants it.
    waits_for_lanes: bool,
}

impl Cost {
    pub fn of(
        function: &Function,
        captures: &Captures,
        varying: &Varying,
        single: Batch,
        core: &CoreModel,
    ) -> Cost {
        let ready = SecondaryMap::with_capacity(function.ir.value_count());
        Model { function, captures, varying, single, core, ready }.block(function.body())
    }

    /// The cycles by which the copies are staggered, if they are. They would only wait for each other
    /// at the end of each trip of a loop, and at a branch that asks them all.
    pub fn lag(self, core: &CoreModel) -> Option<f32> {
        let most = core.longest_lag.filter(|_| !self.has_loop && !self.waits_for_lanes)?;
        Some((LAG * self.work / core.ops_per_cycle).clamp(1.0, most))
    }

    /// The most copies that can pay, for reasons that [`Cost::cycles_per_copy`] does not model.
    pub fn most_copies(self) -> u32 {
        match self.ops {
            // It waits for memory whatever its copies. With at most four, the short rows that users
            // favour, whose lengths are powers of two, have no tail.
            ..=4 => 4,
            // The lanes' trips may differ by any amount.
            _ if self.has_loop && self.waits_for_lanes => 2,
            // One long chain, which is still short enough for a core's cache of decoded instructions.
            ..=64 if self.latency >= 60.0 && !self.has_loop => 12,
            _ => 8,
        }
    }

    pub fn cycles_per_copy(self, copies: u32, pressure: &Pressure, features: &Features) -> f32 {
        let (core, registers) = (features.core, features.float_registers);
        let work = self.work * copies as f32;
        // How many batches are in flight at once.
        let overlap = if self.has_loop { 1.0 } else { (core.window / work).max(1.0) };
        let (busy, waiting) = (work / core.ops_per_cycle, self.latency / overlap);
        let (mut spills, mut spilled) = (0.0, 0);
        // Only about half of the staggered copies are at a peak at once.
        let at_once = if self.lag(core).is_some() { copies.div_ceil(2) } else { copies };
        for boundary in &pressure.boundaries {
            let excess =
                (boundary.registers * at_once + RESERVED_REGISTERS).saturating_sub(registers);
            // A value is spilled once, where the excess grows.
            spills += excess.saturating_sub(spilled) as f32 * boundary.weight * core.spill_cycles;
            spilled = excess;
        }
        let straggling = if self.waits_for_lanes { STRAGGLING * (copies - 1) as f32 } else { 0.0 };
        // A soft maximum: where the two limits are near, each costs something.
        let limit = (busy.powi(3) + waiting.powi(3)).cbrt();
        (limit + spills + core.loop_cycles) * (1.0 + straggling) / copies as f32
    }
}

struct Model<'a> {
    function: &'a Function,
    captures: &'a Captures,
    varying: &'a Varying,
    single: Batch,
    core: &'a CoreModel,
    /// The cycle, from the start of its block, in which each value is ready.
    ready: SecondaryMap<Value, f32>,
}

impl Model<'_> {
    fn block(&mut self, block: Block) -> Cost {
        let ir = &self.function.ir;
        let mut cost = Cost::default();
        let mut latencies = Vec::with_capacity(ir.ops(block).len());
        for &op in ir.ops(block) {
            let values = ir.results(op).chain(ir.operands(op).first().copied());
            let width = values
                .map(|value| self.single.registers_of(ir, self.varying, value))
                .max()
                .unwrap_or(0);
            let Timing { work, mut latency } = (self.core.timing)(ir, op);
            cost.ops += width;
            cost.work += work * width as f32;
            let is_loop = ir[op].opcode == Opcode::While;
            cost.waits_for_lanes |= waits_for_lanes(ir, op);
            let regions = ir.regions(op).iter();
            let inners: SmallVec<[Cost; 2]> =
                regions.map(|&region| deeper(|| self.block(ir.entry_block(region)))).collect();
            // A whole call takes one side of a branch on an invariant. The longer one is tuned for.
            let skipped =
                branches_on_invariant(ir, op).then(|| usize::from(inners[0].ops >= inners[1].ops));
            for (index, inner) in inners.into_iter().enumerate() {
                let trips = match ir[op].opcode {
                    Opcode::Rare => 0.0,
                    _ if skipped == Some(index) => 0.0,
                    _ if is_loop && !inner.has_loop => TRIPS,
                    _ => 1.0,
                };
                cost.ops += inner.ops;
                cost.work += trips * inner.work;
                cost.has_loop |= is_loop || inner.has_loop && trips > 0.0;
                cost.waits_for_lanes |= inner.waits_for_lanes && trips > 0.0;
                // A core runs ahead of a loop's test, so its two regions overlap.
                latency = latency.max(trips * inner.latency);
            }
            latencies.push(latency);
        }
        cost.latency = self.longest_chain(block, latencies.into_iter());
        cost
    }

    /// Outer values count as ready: an inner block is walked before the one that holds it.
    fn longest_chain(&mut self, block: Block, latencies: impl Iterator<Item = f32>) -> f32 {
        let ir = &self.function.ir;
        let (mut end, mut starts) = (0.0, [0.0; CHAIN_WINDOW]);
        let timed = ir.ops(block).iter().zip(latencies).filter(|&(&op, _)| !is_leaf(ir, op));
        for (index, (&op, latency)) in timed.enumerate() {
            // A predicted branch waits for nothing but its usual values.
            let is_predicted = ir[op].opcode == Opcode::Rare || is_guard(ir[op].opcode);
            let inputs = self.captures.inputs(ir, op).skip(usize::from(is_predicted));
            // An op starts no earlier than the one `CHAIN_WINDOW` before it did.
            let start = &mut starts[index % CHAIN_WINDOW];
            *start = inputs.map(|input| self.ready[input]).fold(*start, f32::max);
            end = *start + latency;
            ir.results(op).for_each(|result| self.ready[result] = end);
        }
        end
    }
}

fn branches_on_invariant(ir: &Ir, op: Op) -> bool {
    let is_invariant =
        |condition| ir.defining_op(condition).is_some_and(|it| ir[it].opcode == Opcode::Invariant);
    ir[op].opcode == Opcode::If && is_invariant(ir.operands(op)[0])
}
