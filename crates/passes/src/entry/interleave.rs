//! How many registers of elements are computed together, by a small model of cost.
//!
//! More of them hide the latency of long chains and share the loop's overhead, until their values
//! no longer fit in the registers. The constants are fitted to timings of the math functions and the
//! workloads at each number of parts, on Zen 3.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Block, Features, Function, Ir, Op, Opcode, Type, Value, deeper};

use super::captures::Captures;
use super::pressure::Pressure;
use super::speculate::waits_for_lanes;
use super::varying::Varying;

/// The elements that one trip of the loop computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// A part is one register of the narrowest lanes that the hot code has.
    pub parts: usize,
    pub narrowest_bits: u32,
}

impl Default for Batch {
    fn default() -> Self {
        Batch { parts: 1, narrowest_bits: 64 }
    }
}

impl Batch {
    /// How many registers a value with lanes of this width takes. Lanes that are narrower than the
    /// narrowest occur only in cold code, and may fill their last register twice over.
    pub fn registers(self, bits: u32) -> usize {
        (self.parts * bits as usize).div_ceil(self.narrowest_bits as usize)
    }

    /// One part of `function`.
    pub fn single(function: &Function, varying: &Varying) -> Batch {
        Batch { parts: 1, narrowest_bits: narrowest_bits(function, varying) }
    }

    /// The number of parts that takes the least time for each.
    pub fn best(
        self,
        function: &Function,
        captures: &Captures,
        varying: &Varying,
        pressure: &Pressure,
        features: &Features,
    ) -> Batch {
        let ready = SecondaryMap::with_capacity(function.ir.value_count());
        let cost = Model { function, captures, varying, part: self, ready }.block(function.body());
        let candidates = (2..=MAX_PARTS).filter(|parts| parts * cost.ops <= MAX_OPS);
        let cycles = |parts| cost.cycles_per_part(parts, pressure, features.float_registers);
        let worthwhile =
            |best, parts| if cycles(parts) < WORTHWHILE * cycles(best) { parts } else { best };
        Batch { parts: candidates.fold(1, worthwhile) as usize, ..self }
    }
}

/// The most elements that one trip of any kernel's loop computes.
pub fn largest_batch(features: &Features) -> usize {
    (MAX_PARTS * features.vector_bits / 32).max(1) as usize
}

const MAX_PARTS: u32 = 6;
/// No loop is interleaved to more ops than this, for the sake of compile time and of the caches.
const MAX_OPS: u32 = 1200;
/// A larger batch lengthens the tail and the compilation, so it must take at most this share.
const WORTHWHILE: f32 = 0.97;
/// How many ops a core looks ahead for work that is ready.
const WINDOW: f32 = 64.0;
/// Chains that lie farther apart than this in one part do not overlap, even if they could.
const CHAIN_WINDOW: usize = 20;
const OPS_PER_CYCLE: f32 = 3.0;
const LOOP_OVERHEAD_CYCLES: f32 = 1.0;
/// What a store and a reload cost.
const SPILL_CYCLES: f32 = 2.0;
/// Registers for temporaries, and for constants that cannot be memory operands.
const RESERVED_REGISTERS: u32 = 1;
/// How much longer a loop waits for its slowest lane with each further part.
const STRAGGLING: f32 = 0.4;
/// How often an inner loop is taken to run.
pub const TRIPS: f32 = 16.0;

/// Whether `block` holds no loop, and fewer than `limit` ops.
pub fn is_cheaper_than(ir: &Ir, block: Block, limit: u32) -> bool {
    let (mut pending, mut count) = (vec![block], 0);
    while let Some(block) = pending.pop() {
        for &op in ir.ops(block) {
            count += u32::from(!matches!(ir[op].opcode, Opcode::Const | Opcode::Yield));
            if count >= limit || ir[op].opcode == Opcode::While {
                return false;
            }
            pending.extend(ir.regions(op).iter().map(|&region| ir.entry(region)));
        }
    }
    true
}

fn narrowest_bits(function: &Function, varying: &Varying) -> u32 {
    let ir = &function.ir;
    let is_narrow = |value| ir.ty(value).bits() == 32 && ir.use_count(value) > 0;
    let mut found =
        function.arguments().iter().chain(function.returned()).any(|&value| is_narrow(value));
    let mut pending = vec![function.body()];
    while let Some(block) = pending.pop().filter(|_| !found) {
        let results = ir.ops(block).iter().flat_map(|&op| ir.results(op));
        let mut values = results.chain(ir.arguments(block).iter().copied());
        found = values.any(|value| varying.has(value) && is_narrow(value));
        pending.extend(ir.ops(block).iter().flat_map(|&op| hot_blocks(ir, op)));
    }
    if found { 32 } else { 64 }
}

fn hot_blocks(ir: &Ir, op: Op) -> impl Iterator<Item = Block> {
    let regions = if ir[op].opcode == Opcode::Rare { &[] } else { ir.regions(op) };
    regions.iter().map(|&region| ir.entry(region))
}

/// Of one part.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// The size of the code.
    ops: u32,
    /// Ops that are run, with slow ones counted several times.
    work: f32,
    /// Cycles along the longest chain.
    latency: f32,
    /// Whether an inner loop keeps the core from starting on the next batch early.
    has_loop: bool,
    waits_for_lanes: bool,
}

impl Cost {
    fn cycles_per_part(self, parts: u32, pressure: &Pressure, registers: u32) -> f32 {
        let work = self.work * parts as f32;
        let overlap = if self.has_loop { 1.0 } else { (WINDOW / work).max(1.0) };
        let (busy, waiting) = (work / OPS_PER_CYCLE, self.latency / overlap);
        let (mut spills, mut spilled) = (0.0, 0);
        for boundary in &pressure.boundaries {
            let excess =
                (boundary.registers * parts + RESERVED_REGISTERS).saturating_sub(registers);
            spills += excess.saturating_sub(spilled) as f32 * boundary.weight * SPILL_CYCLES;
            spilled = excess;
        }
        let straggling = if self.waits_for_lanes { STRAGGLING * (parts - 1) as f32 } else { 0.0 };
        (busy.hypot(waiting) + spills + LOOP_OVERHEAD_CYCLES) * (1.0 + straggling) / parts as f32
    }
}

/// An op's share of the core's time, counted in simple ops, and its latency in cycles.
pub fn timing(opcode: Opcode, ty: Type) -> (f32, f32) {
    use Opcode::*;
    match opcode {
        Bitcast | NegF | Return | Yield => (0.0, 0.0),
        DivF if ty == Type::F32 => (4.0, 11.0),
        DivF | Sqrt => (6.0, 15.0),
        AddF | SubF | MulF | MulI | MulWide => (1.0, 3.0),
        Fma | Lookup | Scale | ExtF | TruncF | SIToFP | FPToSI | RoundEven | Floor | Ceil
        | Trunc => (1.0, 4.0),
        _ => (1.0, 1.0),
    }
}

struct Model<'a> {
    function: &'a Function,
    captures: &'a Captures,
    varying: &'a Varying,
    part: Batch,
    /// The cycle, from the start of its block, in which each value is ready.
    ready: SecondaryMap<Value, f32>,
}

impl Model<'_> {
    /// How many registers `value` takes in one part.
    fn size(&self, value: Value) -> u32 {
        let bits = self.function.ir.ty(value).bits().max(self.part.narrowest_bits);
        if self.varying.has(value) { self.part.registers(bits) as u32 } else { 0 }
    }

    fn block(&mut self, block: Block) -> Cost {
        let ir = &self.function.ir;
        let mut cost = Cost::default();
        let mut latencies = Vec::with_capacity(ir.ops(block).len());
        for &op in ir.ops(block) {
            let values = ir.results(op).chain(ir.operands(op).first().copied());
            let width = values.map(|value| self.size(value)).max().unwrap_or(0);
            let ty = ir.results(op).next().map_or(Type::I1, |result| ir.ty(result));
            let (work, mut latency) = timing(ir[op].opcode, ty);
            cost.ops += width;
            cost.work += work * width as f32;
            let is_loop = ir[op].opcode == Opcode::While;
            cost.waits_for_lanes |= is_loop && waits_for_lanes(ir, op);
            for &region in ir.regions(op) {
                let inner = deeper(|| self.block(ir.entry(region)));
                let trips = match ir[op].opcode {
                    Opcode::Rare => 0.0,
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
        let timed =
            ir.ops(block).iter().zip(latencies).filter(|&(&op, _)| ir[op].opcode != Opcode::Const);
        for (index, (&op, latency)) in timed.enumerate() {
            // A predicted branch waits for nothing but its usual values.
            let is_rare = ir[op].opcode == Opcode::Rare;
            let inputs = self.captures.inputs(ir, op).skip(usize::from(is_rare));
            let start = &mut starts[index % CHAIN_WINDOW];
            *start = inputs.map(|input| self.ready[input]).fold(*start, f32::max);
            end = *start + latency;
            ir.results(op).for_each(|result| self.ready[result] = end);
        }
        end
    }
}
