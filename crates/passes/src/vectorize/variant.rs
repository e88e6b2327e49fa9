//! A vector variant: the function on one vector of each argument, from registers to registers.
//!
//! It needs an if-converted function whose arguments and only result have one type. Its caller's loop
//! takes the place of ours, so there is no hot path and no replay: cold code stays in place.
//!
//! The vector may be two registers, or a half or a quarter of one. Then the spare lanes repeat real
//! elements, because whatever else they hold might take cold code or never leave a loop.

use estrin_ir::{Features, Function, Lane, Opcode, Signature, Type, Value};

use super::batch::{Batch, Unrolling};
use super::emit::{Emitter, Registers, simd};
use super::varying::Varying;
use super::widen;

/// The entry point has the registers of its first argument, then those of the second, and so on.
pub fn variant_entry(function: &Function, lanes: u32, features: &Features) -> Function {
    let (ty, count) = (function.signature.outputs[0], function.arguments().len());
    let bits = lanes * ty.bits();
    let (copies, repeats) =
        (bits.div_ceil(features.vector_bits) as usize, features.vector_bits / bits);
    let types = vec![simd(ty, 0); count * copies];
    let signature = Signature::new(types.clone(), vec![simd(ty, 0); copies]);
    let mut out = Emitter::new(function.name.clone(), signature, &types, features);

    let mut registers = out.arguments();
    for register in &mut registers {
        if repeats == 4 {
            *register = out.op(Opcode::ZipLow, &[*register; 2]);
        }
        if repeats >= 2 {
            *register = repeat_low_half(&mut out, *register);
        }
    }
    let arguments: Vec<Registers> = registers.chunks(copies).map(Registers::from_slice).collect();
    let batch = Batch { copies, narrowest_bits: ty.bits() };
    let unrolling = Unrolling::new(function, Varying::of(function), Some(batch));
    let mut result = widen::on_registers(&mut out, function, &unrolling, &arguments);
    if repeats == 4 {
        result[0] = out.op(Opcode::EvenLanes, &[result[0]; 2]);
    }
    out.finish(&result)
}

fn repeat_low_half(out: &mut Emitter, register: Value) -> Value {
    let (ty, words) = (out.ty(register), out.reinterpret(register, Type::Simd(Lane::F32)));
    let repeated = out.op(Opcode::JoinHalves, &[words; 2]);
    out.reinterpret(repeated, ty)
}
