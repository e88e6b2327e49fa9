//! A stage before the estimate of `b^x`, in pairs of f32s, for machines that hold a table in registers.
//! It has twice the lanes of the estimate and no conversions, and leaves one argument in 2,000 to that.
//!
//! With `n = x log2 b` rounded to 32nds, `j` the 32nds in it, and `d` about `x - n log_b 2`,
//!
//! ```text
//! b^x = 2^floor(n) (T + slope d + T rest),    slope = T ln b.
//! ```
//!
//! `T` is `2^(j / 32)` as an f32, and `T + slope d` is kept exactly. `rest` takes in the curve, and what
//! `T`, `slope` and `d` lack. It is below 2^-13, so all its roundings come to less than [`PAIRED_ERROR`].

use super::constants::*;
use super::exponential::SATURATED;
use crate::exponential::Base;
use crate::steps::*;

/// A normal result, and how far apart the two ends of its error round. Where that is zero, it is right.
/// The base is e or 2.
pub(super) fn power(x: Expr, base: Base) -> [Expr; 2] {
    let x = x.clamped(-SATURATED / base.log2(), SATURATED / base.log2());
    let n = x.round_product_to(base.log2(), 1.0 / 32.0);
    let entry = |table| n.bits.look_up(table, x.ty());
    let (power, lack) = (entry(&THIRTY_SECONDS), entry(&POWER_LACKS));
    let (d, slope, rest) = if base == Base::Two {
        let d = x - n.value;
        (d, power * LN_2[0], d.fma(d.fma(d.horner(BINARY_CURVE), entry(&SLOPE_LACKS)), lack))
    } else {
        let [hi, lo] = PAIRED_LN_2;
        // The difference is exact, since it is so much smaller than its terms.
        let (d, lack) = (x.sub_product(n.value, hi), n.value.fma(-lo, lack));
        let r = d + lack;
        (d, power, (r * r).fma(r.horner(CURVE), lack))
    };
    let linear = power.add_product(slope, d);
    // What `T` lacks was overstated by the error, which makes this the upper end.
    let above = power.fma(rest, linear.lo);
    let [upper, lower] = [above, power.fma(-2.0 * PAIRED_ERROR, above)].map(|lo| linear.hi + lo);
    [upper.scale(n.value.unary(Opcode::Floor)), upper - lower]
}
