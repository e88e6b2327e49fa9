//! The loop of `NAME_map`, by strip-mining: whole batches, and then a tail.
//!
//! It needs the widened bodies of a `LoopPlan`. It guarantees that nothing outside the arrays is
//! touched, and that every load of a batch comes before its first store, since an output may be
//! the array of an input.
//!
//! ```text
//! body (x0, x1) {                  While (left, p, q) {
//!   a0 = Fetch x0                    a0 = Load [0] p
//!   a1 = Fetch x1           =>       a1 = Load [32] p
//!   ...                              ...
//!   Return y0 y1                     Store [0] q y0;  Store [32] q y1
//! }                                  Condition (left - 16 >= 16) (left - 16) (p + 64) (q + 64)
//!                                  }
//! ```

mod loads;
mod loops;
mod plan;
mod position;
mod replay;
mod tail;

use estrin_ir::{Features, Function, Signature, TailPolicy};

use super::emit::Emitter;
pub use plan::LoopPlan;

/// About how many ops the loops and the tail take.
const LOOP_OPS: usize = 200;

/// An empty `NAME_map(args, n)`, with room for bodies of so many ops.
pub fn start(name: &str, body_ops: usize, features: &Features) -> Emitter {
    let types = [features.pointer; 2];
    let signature = Signature { inputs: types.into(), outputs: Vec::new() };
    let mut out = Emitter::new(format!("{name}_map"), signature, &types, features);
    out.ir().reserve(body_ops + LOOP_OPS);
    out
}

pub fn build(mut out: Emitter, plan: &LoopPlan, tail: TailPolicy) -> Function {
    let arguments = out.arguments();
    let (args, n) = (arguments[0], arguments[1]);
    match (plan.body.batch, tail) {
        _ if plan.arrays.outputs().is_empty() => {}
        (None, _) => loops::by_elements(&mut out, plan, args, n),
        (Some(batch), TailPolicy::Buffer) => tail::with_buffers(&mut out, plan, batch, args, n),
    }
    out.finish(&[])
}
