//! The reciprocal square root.

use estrin_ir::Opcode;

use crate::steps::*;

include!("generated/rsqrt.rs");

/// `(1 - e)^(-1/2) = 1 + e (1/2 + 3/8 e + ...)`
const BINOMIAL_SERIES: [f64; 3] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0];

/// `1 / sqrt(x)`.
///
/// Where it can, it refines an estimate, which keeps clear of the slow divider. The bound holds
/// for any estimate as precise as `MathFeatures` says. Elsewhere `precise` takes the root of the
/// reciprocal, an order that halves the first rounding error.
/// Worst measured: 0.85 ULP in f32 and 0.85 in f64; 1.46 and 1.49 when fast.
pub(crate) fn rsqrt<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let usual = match estimate(x) {
        Some((y, bits)) if x.has_fma() || mode.fast && x.is_f32() => refine(x, y, bits, mode),
        _ if mode.fast => return 1.0 / x.sqrt(),
        _ => (1.0 / x).sqrt(),
    };
    let least = two_to(1 - x.exponent_bias());
    let is_rare = x.is_outside(least, 0.5 / least);
    usual.rarely(is_rare, || if mode.fast { 1.0 / x.sqrt() } else { at_any_scale(x, mode) })
}

/// An estimate for a positive normal `x`, and how many of its bits are good.
fn estimate(x: Expr) -> Option<(Expr, u32)> {
    if x.is_f32() {
        let bits = x.scope().features.rsqrt_estimate_bits;
        return (bits >= 8).then(|| (x.unary(Opcode::RsqrtEstimate), bits));
    }
    // Halving the bits halves the logarithm, roughly: this puts x guess^2 in [3/4, 27/32].
    let halved = x.to_bits() >> 1;
    let guess = (halved.like(x.bits_of(1.25 * two_to(511))) - halved).to_float_bits();
    Some((guess * (x * guess * guess).horner(FIRST_STEP), 15))
}

/// `y (1 - e)^(-1/2)`, where `e = 1 - x y^2`.
fn refine<'s>(x: Expr<'s>, estimate: Expr<'s>, good_bits: u32, mode: Mode) -> Expr<'s> {
    let one = x.like(1.0);
    // Cut to half its bits, the estimate has an exact square.
    let y = if mode.fast { estimate } else { estimate.split().hi };
    let e = if mode.fast { one.sub_product(x * y, y) } else { one.sub_product(x, y * y) };
    let terms = if x.is_f32() && good_bits >= 11 { 2 } else { 3 };
    (y * e).mul_add(e.horner(&BINOMIAL_SERIES[..terms]), y)
}

/// The root of the reciprocal, scaled so that the reciprocal is normal.
fn at_any_scale<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let scale = x.like(two_to(-32)).unless(x.lt(1.0), two_to(32));
    let reciprocal = 1.0 / (x * scale * scale);
    let mut result = reciprocal.sqrt() * scale;
    // The reciprocals of -0 and of what scales to -inf have each other's roots.
    if !mode.no_infinities {
        result = result.unless(x.eq(0.0), reciprocal);
    }
    if !mode.no_nans {
        result = result.unless(x.lt(0.0), f64::NAN);
    }
    result
}
