//! Operands that sit where expansions go wrong: at the ends of ranges, on ties, and just beside them.

use estrin_ir::{Scalar, Type};
use fastrand::Rng;

/// The handful of values that every pair of operands is tried on.
pub fn edges(ty: Type) -> Vec<Scalar> {
    let top = 1u64 << (ty.bits() - 1);
    let bits = match ty.format() {
        None => vec![0, 1, 2, 7, top - 1, top, top + 1, !0, !1],
        Some(format) => {
            let infinity = top - (1 << format.mantissa_bits());
            let one = (format.bias() as u64) << format.mantissa_bits();
            let half = one - (1 << format.mantissa_bits());
            let magnitudes = [0, 1, half - 1, one, infinity - 1, infinity, top - 1];
            magnitudes.iter().flat_map(|&magnitude| [magnitude, magnitude | top]).collect()
        }
    };
    bits.into_iter().map(|bits| Scalar::new(ty, bits)).collect()
}

pub fn random(rng: &mut Rng, ty: Type) -> Scalar {
    let edges = edges(ty);
    if rng.u32(..10) == 0 {
        return edges[rng.usize(..edges.len())];
    }
    let Some(format) = ty.format() else {
        let magnitude = digits(rng, ty.bits()) >> (rng.u32(..ty.bits()) * rng.u32(..2));
        return Scalar::new(ty, if rng.bool() { magnitude } else { magnitude.wrapping_neg() });
    };
    let (bias, mantissa_bits) = (format.bias(), format.mantissa_bits());
    let exponent = match rng.u32(..8) {
        0 => rng.i32(-bias..=bias),
        1 => rng.i32(-bias..3 - bias),
        2 => rng.i32(bias - 2..=bias),
        // Where narrower floats underflow and overflow, and where integers do.
        3 => [-149, -133, -126, -24, -14, 15, 31, 63, 127][rng.usize(..9)] + rng.i32(-2..=1),
        4 | 5 => rng.i32(-2..64),
        _ => rng.i32(-3..4),
    };
    let field = (exponent + bias).clamp(0, 2 * bias) as u64;
    let sign = u64::from(rng.bool()) << (ty.bits() - 1);
    Scalar::new(ty, sign | field << mantissa_bits | digits(rng, mantissa_bits))
}

/// Random leading digits, often followed by a tie or by a near miss of one.
fn digits(rng: &mut Rng, count: u32) -> u64 {
    let any = rng.u64(..) >> (64 - count);
    let cut = rng.u32(..count);
    let tie = (any >> cut | 1) << cut;
    [any, tie, tie, tie | 1, tie - 1, 1 << cut | 1][rng.usize(..6)]
}
