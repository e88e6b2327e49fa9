//! The elements that one trip of the loop computes, and how a function is unrolled over them.

use estrin_ir::{Block, Function, Ir, Op, Opcode, Value};

use super::captures::Captures;
use super::interleave::Timetable;
use super::varying::Varying;

/// An argument that so many ops have not used gives up its registers, and is loaded again.
pub const RELOAD_DISTANCE: u32 = 4;

/// What is known of the `n` with which an entry point is called. Each number is a power of two, and
/// no less than the lanes of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lengths {
    Any,
    /// The batch is to divide this, so that few calls have a tail.
    MostlyMultiplesOf(u32),
    /// The same, and the loop needs no tail at all.
    MultiplesOf(u32),
}

impl Lengths {
    pub(super) fn suits(self, batch: u32) -> bool {
        match self {
            Lengths::Any => true,
            Lengths::MostlyMultiplesOf(count) | Lengths::MultiplesOf(count) => {
                count.is_multiple_of(batch)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// The unroll factor. One unrolled copy computes one register of the narrowest lanes.
    pub copies: usize,
    /// 32 if the hot code has any lanes of that width, and otherwise 64.
    pub narrowest_bits: u32,
}

impl Default for Batch {
    fn default() -> Self {
        Batch { copies: 1, narrowest_bits: 64 }
    }
}

impl Batch {
    /// One unrolled copy of `function`.
    pub fn single(function: &Function, varying: &Varying) -> Batch {
        Batch { copies: 1, narrowest_bits: narrowest_bits(function, varying) }
    }

    /// How many registers a value with lanes of this width takes. Lanes that are narrower than the
    /// narrowest occur only in cold code, and may fill their last register twice over.
    pub fn registers(self, bits: u32) -> usize {
        (self.copies * bits as usize).div_ceil(self.narrowest_bits as usize)
    }

    /// How many SIMD registers `value` takes, if a mask has the narrowest lanes.
    pub fn registers_of(self, ir: &Ir, varying: &Varying, value: Value) -> u32 {
        let bits = ir.ty(value).bits().max(self.narrowest_bits);
        if varying.has(value) { self.registers(bits) as u32 } else { 0 }
    }

    pub fn elements(self, register_bytes: u32) -> u32 {
        self.copies as u32 * register_bytes * 8 / self.narrowest_bits
    }
}

/// All that `widen` needs to know about a function.
pub struct Unrolling {
    pub captures: Captures,
    pub varying: Varying,
    /// `None` for scalar code.
    pub batch: Option<Batch>,
    pub timetable: Timetable,
}

impl Unrolling {
    pub fn new(function: &Function, varying: Varying, batch: Option<Batch>) -> Self {
        let (captures, timetable) = (Captures::of(function), Timetable::default());
        Unrolling { captures, varying, batch, timetable }
    }

    pub fn scalar(function: &Function) -> Self {
        Unrolling::new(function, Varying::nothing(), None)
    }

    pub fn copies(&self) -> usize {
        self.batch.map_or(1, |batch| batch.copies)
    }

    /// Comment lines for a dump.
    pub fn describe(&self, function: &Function) -> String {
        let Batch { copies, narrowest_bits } = self.batch.unwrap_or_default();
        let order = self.timetable.describe(function);
        format!("// unrolled copies: {copies}, of {narrowest_bits}-bit lanes\n{order}")
    }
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
    regions.iter().map(|&region| ir.entry_block(region))
}
