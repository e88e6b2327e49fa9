//! The choice of the unroll factor, which LLVM calls the interleave count.
//!
//! More unrolled copies hide the latency of long chains and share the loop's overhead, until their
//! values no longer fit in the registers. `pressure` counts the registers, and `cost` estimates the
//! cycles from the target's `CoreModel`. `timetable` says how the copies take turns.
//!
//! It needs an if-converted function in its final order. It changes no op, and no result depends on
//! its choice.

mod cost;
mod pressure;
mod timetable;

use estrin_ir::{Features, Function};

use super::batch::{Batch, Lengths, Unrolling};
use super::varying::Varying;
use cost::Cost;
use pressure::Pressure;
pub use timetable::Timetable;

/// The counts between these would leave a tail on nearly every length, and on every block of the executor's.
const COPIES: [u32; 6] = [2, 3, 4, 6, 8, 12];
/// No loop is interleaved to more ops than this, for the sake of compile time and of the caches.
const MAX_OPS: u32 = 2000;
/// A larger batch lengthens the tail and the compilation. So it is chosen only if it takes at most
/// this share of a smaller one's time.
const WORTHWHILE: f32 = 0.97;

/// The most elements that one trip of a loop computes.
pub fn largest_batch(features: &Features) -> usize {
    let largest = Batch { copies: features.core.most_copies as usize, narrowest_bits: 32 };
    largest.elements(features.vector_bits / 8).max(1) as usize
}

/// The multiple of `single` that takes the least time for each element.
pub fn choose(
    function: &Function,
    varying: Varying,
    single: Batch,
    lengths: Lengths,
    features: &Features,
) -> Unrolling {
    let unrolling = Unrolling::new(function, varying, Some(single));
    let Unrolling { captures, varying, .. } = &unrolling;
    let pressure = Pressure::of(function, captures, varying, single);
    let cost = Cost::of(function, captures, varying, single, features.core);
    let cycles = |copies| cost.cycles_per_copy(copies, &pressure, features);
    let better =
        |best, copies| if cycles(copies) < WORTHWHILE * cycles(best) { copies } else { best };
    let elements = single.elements(features.vector_bits / 8);
    let most = cost.most_copies().min(features.core.most_copies);
    let candidates = COPIES.into_iter().filter(|&copies| {
        copies <= most && copies * cost.ops <= MAX_OPS && lengths.suits(copies * elements)
    });
    let copies = candidates.fold(1, better);
    let timetable = match cost.lag(features.core) {
        _ if copies == 1 => Timetable::default(),
        Some(lag) => Timetable::staggered(function, copies, lag, features.core),
        None => Timetable::in_step(function, copies, &pressure.joins_next),
    };
    Unrolling { batch: Some(Batch { copies: copies as usize, ..single }), timetable, ..unrolling }
}
