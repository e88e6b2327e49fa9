//! How fast a processor core runs SIMD code, as far as scheduling and interleaving need to know.

use crate::{Ir, Op, Opcode, Type};

/// No result depends on these numbers.
#[derive(Debug)]
pub struct CoreModel {
    /// Takes an op that is not yet widened.
    pub timing: fn(&Ir, Op) -> Timing,
    /// How many simple ops it starts in a cycle.
    pub ops_per_cycle: f32,
    /// How many ops it looks ahead for work that is ready.
    pub window: f32,
    /// What counting, the test of the guards and branching cost for each trip.
    pub loop_cycles: f32,
    /// What a store and a reload cost.
    pub spill_cycles: f32,
    /// More unrolled copies than this were not found to repay their compilation.
    pub most_copies: u32,
    /// The most cycles by which one copy should follow another. Without it they stay in step, which
    /// is as quick where there are only sixteen registers.
    pub longest_lag: Option<f32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The op's share of the core's throughput, counted in simple ops.
    pub work: f32,
    /// The cycles until its result is ready.
    pub latency: f32,
}

impl CoreModel {
    /// For SSE and AVX2, with their sixteen registers. The latencies are Zen 3's.
    /// The rest was fitted to timings of the math functions and the workloads, at each unroll factor, with
    /// AVX2 on Zen 5. A spill is cheap, since it falls between groups, off any chain that is running.
    pub const ZEN_3: CoreModel = CoreModel {
        timing: zen_3_timing,
        ops_per_cycle: 2.5,
        window: 160.0,
        loop_cycles: 1.0,
        spill_cycles: 0.25,
        most_copies: 12,
        longest_lag: None,
    };

    /// Fitted likewise with AVX-512. Its two multipliers are full only with eight chains.
    pub const ZEN_5: CoreModel = CoreModel {
        timing: zen_5_timing,
        ops_per_cycle: 3.5,
        window: 64.0,
        loop_cycles: 3.0,
        spill_cycles: 0.75,
        most_copies: 12,
        longest_lag: Some(13.0),
    };

    /// For NEON. Only its lag was fitted, and to llvm-mca's model of that core rather than to timings.
    pub const NEOVERSE_V2: CoreModel = CoreModel {
        ops_per_cycle: 3.0,
        window: 64.0,
        spill_cycles: 2.0,
        most_copies: 6,
        longest_lag: Some(12.0),
        ..CoreModel::ZEN_3
    };

    /// For wasm. The engine allocates the registers, and in V8 a spill costs far more than ours do.
    pub const V8: CoreModel = CoreModel {
        ops_per_cycle: 3.0,
        window: 64.0,
        spill_cycles: 4.0,
        most_copies: 4,
        ..CoreModel::ZEN_3
    };
}

fn zen_3_timing(ir: &Ir, op: Op) -> Timing {
    use Opcode::*;
    let (work, latency) = match ir[op].opcode {
        Bitcast | NegF | Return | Yield => (0.0, 0.0),
        DivF if ir.ty(ir.result(op)) == Type::F32 => (4.0, 11.0),
        DivF | Sqrt => (6.0, 15.0),
        AddF | SubF | MulF | MulI | MulWide => (1.0, 3.0),
        Fma | Lookup | Scale | ExtF | TruncF | SIToFP | FPToSI | RoundEven | Floor | Ceil
        | Trunc => (1.0, 4.0),
        _ => (1.0, 1.0),
    };
    Timing { work, latency }
}

/// No op on vectors takes a single cycle.
fn zen_5_timing(ir: &Ir, op: Op) -> Timing {
    let Timing { work, latency } = zen_3_timing(ir, op);
    Timing { work, latency: if latency == 1.0 { 2.0 } else { latency } }
}
