//! A vector variant whose vectors are twice as wide as its registers. The upper half of register `n`
//! is moved to register `8 + n` on entry, and that of the result is put back before the return.

use super::bytes::Bytes;
use super::frame::VZEROUPPER;
use crate::variant::VectorCall;

fn is_halved(call: &VectorCall, out: &Bytes) -> bool {
    call.bytes > out.isa.vector_bytes
}

pub fn split_arguments(call: Option<VectorCall>, out: &mut Bytes) {
    let Some(call) = call.filter(|call| is_halved(call, out)) else { return };
    // `vextractf128` or `vextractf64x4`, to one of the registers from 8 up.
    let extract: &[u8] =
        if call.bytes == 32 { &[0xC4, 0xC3, 0x7D, 0x19] } else { &[0x62, 0xD3, 0xFD, 0x48, 0x1B] };
    for number in 0..call.arguments {
        out.code.extend([extract, &[0xC0 | number << 3 | number, 1]].concat());
    }
    // SSE instructions are slow while any upper half is in use.
    if !out.isa.has_vex() {
        out.code.extend(VZEROUPPER);
    }
}

pub fn join_result(call: Option<VectorCall>, out: &mut Bytes) {
    let Some(call) = call.filter(|call| is_halved(call, out)) else { return };
    // `vinsertf128` or `vinsertf64x4`, from register 8 into register 0.
    let insert: &[u8] =
        if call.bytes == 32 { &[0xC4, 0xC3, 0x7D, 0x18] } else { &[0x62, 0xD3, 0xFD, 0x48, 0x1A] };
    out.code.extend([insert, &[0xC0, 1]].concat());
}
