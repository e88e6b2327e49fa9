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
mod masked;
mod plan;
mod position;
mod replay;
mod tail;

use estrin_ir::{Access, Builder, Features, Function, Opcode, Signature, Type, Values, rewrite};

use super::arrays::Arrays;
use super::batch::Lengths;
use super::emit::Emitter;
use super::memory::load_element;
use super::widen::Invariants;
pub use plan::LoopPlan;
use position::{load_base, load_bases};

/// About how many ops the loops and the tail take.
const LOOP_OPS: usize = 200;

/// An empty `NAME_map(args, n)`, with room for bodies of so many ops.
pub fn empty_map_entry(name: &str, body_ops: usize, features: &Features) -> Emitter {
    let types = [features.pointer; 2];
    let signature = Signature::new(types.into(), Vec::new());
    let mut out = Emitter::new(format!("{name}_map"), signature, &types, features);
    out.ir().reserve(body_ops + LOOP_OPS);
    out
}

/// Loads the uniform arguments, and computes `setup` from them.
pub fn invariants(out: &mut Emitter, setup: &Function) -> Invariants {
    let (args, (open, _)) = (out.arguments()[0], out.open(&[]));
    let mut arguments = Vec::new();
    for array in Arrays::uniform_inputs(setup) {
        let ty = if out.register_bytes > 0 { Type::Int(array.ty.bits()) } else { array.ty };
        let address = load_base(out, &array, args);
        arguments.extend(array.pieces.iter().copied().zip(load_element(out, &array, address, ty)));
    }
    let region = out.leave(open);
    Invariants::new(out, region, setup, &arguments)
}

pub fn build(mut out: Emitter, plan: &LoopPlan, lengths: Lengths) -> Function {
    let arguments = out.arguments();
    let (args, n) = (arguments[0], arguments[1]);
    // With no elements, not even a uniform argument is read.
    let if_any = plan.invariants.as_ref().map(|invariants| out.reopen(invariants.region));
    match (plan.body.batch, &plan.tail) {
        _ if plan.arrays.outputs().is_empty() => {}
        (None, _) => loops::by_elements(&mut out, plan, args, n),
        (Some(batch), _) if matches!(lengths, Lengths::MultiplesOf(_)) => {
            let bases = load_bases(&mut out, &plan.arrays.all, args);
            loops::whole_batches(&mut out, plan, batch, &bases, n);
        }
        (Some(batch), Some(tail)) => masked::with_masks(&mut out, plan, batch, tail, args, n),
        (Some(batch), None) => tail::with_buffers(&mut out, plan, batch, args, n),
    }
    if let Some(if_any) = if_any {
        let then = out.close(if_any, Opcode::Yield, &[]);
        let has_elements = out.is_nonzero(n);
        out.run_if(has_elements, then);
    }
    let mut entry = out.finish(&[]);
    plan.stop_slot.into_iter().for_each(|slot| load_stop_flags(&mut entry, slot));
    entry
}

/// The address is loaded each time too, so that it takes no register.
fn load_stop_flags(entry: &mut Function, slot: usize) {
    let args = entry.arguments()[0];
    let pointer = entry.ir.ty(args);
    rewrite(&mut entry.ir, entry.region, &mut |b: &mut Builder, op| {
        (b.ir[op].opcode == Opcode::StopFlag).then(|| {
            let bits = pointer.bits();
            let in_args = Access { offset: (slot * bits as usize / 8) as i32, bits };
            let address = b.value(Opcode::Load, in_args.into(), &[args], pointer);
            let byte = Access { offset: 0, bits: 8 };
            Values::from_slice(&[b.value(Opcode::Load, byte.into(), &[address], Type::I32)])
        })
    });
}
