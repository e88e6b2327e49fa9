//! The internal steps, in ops that every target has.

use estrin_ir::{Expr, Opcode, Type, two_to};

use super::format;

/// Multiplies by two powers that are both normal. Only the second product can round.
pub(super) fn scale<'s>(x: Expr<'s>, n: Expr<'s>) -> Expr<'s> {
    let (digits, bias) = (format(x.ty()).mantissa_bits(), format(x.ty()).bias());
    // The low bits of this are the sum of the two exponent fields.
    let fields = (n + (1.5 * two_to(digits as i32) + f64::from(2 * bias))).to_bits();
    let first = (fields >> 1) << digits;
    let second = (fields << digits) - first;
    x * first.from_bits() * second.from_bits()
}

pub(super) fn exponent(x: Expr<'_>) -> Expr<'_> {
    let (digits, bias) = (format(x.ty()).mantissa_bits(), format(x.ty()).bias());
    let (a, whole) = (x.abs(), two_to(digits as i32));
    let (bits, is_lifted) = normal_bits(a);
    let field = (bits >> digits | x.like(whole).to_bits()).from_bits() - whole;
    let origin = is_lifted.select(x.like(f64::from(bias) + f64::from(digits)), f64::from(bias));
    a.lt(f64::INFINITY).select(field - origin, a).unless(a.eq(0.0), f64::NEG_INFINITY)
}

pub(super) fn mantissa(x: Expr<'_>) -> Expr<'_> {
    let fraction = normal_bits(x.abs()).0 & ((1u64 << format(x.ty()).mantissa_bits()) - 1);
    x.ge(0.0).select((fraction | x.like(1.0).to_bits()).from_bits(), f64::NAN)
}

/// The bits of a magnitude, and whether it is subnormal and was first lifted by 2^`mantissa_bits`.
fn normal_bits(a: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let is_lifted = a.lt(two_to(1 - format(a.ty()).bias()));
    let lifted = a * two_to(format(a.ty()).mantissa_bits() as i32);
    (a.unless(is_lifted, lifted).to_bits(), is_lifted)
}

/// A tree of selects, with a level for each bit of the index.
pub(super) fn look_up<'s>(index: Expr<'s>, entries: &[u64], ty: Type) -> Expr<'s> {
    let mut level: Vec<_> = entries.iter().map(|&bits| index.scope().bits(ty, bits)).collect();
    for bit in 0..entries.len().ilog2() {
        // A test of the sign is what SIMD blends do anyway.
        let is_set = (index << (index.ty().bits() - 1 - bit)).lt(0);
        level = level.chunks(2).map(|pair| is_set.select(pair[1], pair[0])).collect();
    }
    level[0]
}

/// The difference of the exponent biases of f32 and f16, in place in an f32.
const REBIAS: i32 = (127 - 15) << 23;
const HALF_INFINITY: i32 = 0x7c00;

pub(super) fn from_half(bits: Expr<'_>) -> Expr<'_> {
    let magnitude = bits & 0x7fff;
    let rebias = magnitude.lt(HALF_INFINITY).select(bits.like(REBIAS), 2 * REBIAS);
    let normal = ((magnitude << 13) + rebias).from_bits();
    let subnormal = magnitude.cast(Opcode::SIToFP, Type::F32) * two_to(-24);
    let magnitude = magnitude.lt(0x400).select(subnormal, normal);
    (magnitude.to_bits() | ((bits >> 15) << 31)).from_bits()
}

pub(super) fn to_half(x: Expr<'_>) -> Expr<'_> {
    let magnitude = x.abs();
    let bits = magnitude.to_bits();
    let normal = (bits + (0xfff - REBIAS) + ((bits >> 13) & 1)) >> 13;
    // The last place of 1/2 in f32 is the least f16.
    let subnormal = (magnitude + 0.5).to_bits() - 0.5f32.to_bits();
    let finite = magnitude.lt(two_to(-14)).select(subnormal, normal);
    let magnitude = finite.binary(Opcode::MinSI, HALF_INFINITY).unless(x.ne(x), 0x7e00);
    magnitude | ((x.to_bits() >> 31) << 15)
}
