//! Whether a wide number is near enough to the true value to round as that does.
//!
//! Rounding drops the low bits of the significand, and changes its result where they are `100...0`. That
//! is a *midpoint*. The threshold of overflow is one too, so it needs no test of its own.

use estrin_ir::{FloatPredicate, Type};

use crate::steps::*;

/// Where a function can have an f32 result that is subnormal, and may be near a midpoint.
#[derive(Clone, Copy)]
pub(super) enum Underflow {
    /// A tiny result is nearly the argument, which is a float.
    Never,
    /// For a first argument of one sign, between the lesser and the greater of these magnitudes.
    Between([f64; 2]),
    Anywhere,
}

impl Underflow {
    /// Whether the result may be subnormal.
    pub fn is_near<'s>(self, argument: Expr<'s>, estimate: Expr<'s>) -> Expr<'s> {
        match self {
            Underflow::Never => argument.scope().bits(Type::I1, 0),
            Underflow::Between(ends) => {
                // With the greater end moved to the greatest integer, one comparison tests both.
                let [lesser, greater] = ends.map(|end| (end as f32).to_bits() as i32);
                let moved = argument.to_bits() + i32::MAX.wrapping_sub(greater);
                moved.gt(i32::MAX - (greater - lesser) - 1)
            }
            Underflow::Anywhere => estimate.abs().lt(f64::from(f32::MIN_POSITIVE)),
        }
    }
}

/// A number that is as far from a midpoint of `ty` as `y` is, and has it in the usual bits.
///
/// Subnormals are as far apart as the floats of the least normal binade, so a tiny `y` moves there.
pub(super) fn on_grid_of(ty: Type, y: Expr) -> Expr {
    let bias = ty.format().expect("it is a float").bias();
    if bias == y.exponent_bias() {
        return y;
    }
    let (size, least_normal) = (y.abs(), two_to(1 - bias));
    size.unless(size.lt(least_normal), size + least_normal)
}

/// Whether `y`, which is [`on_grid_of`] `ty`, is within so many of its own `ulps` of a midpoint.
pub(super) fn is_near_midpoint(y: Expr, ty: Type, ulps: f64) -> Expr {
    let dropped = y.mantissa_bits() as u32 - ty.format().expect("it is a float").mantissa_bits();
    // The move to the grid may have added half a ULP.
    let (half, reach) = (1u64 << (dropped - 1), (ulps + 0.5) as u64);
    // Twice as many low words fit a register.
    let bits = match y.to_bits() {
        bits if !y.is_f32() && dropped < 32 => bits.cast(Opcode::TruncI, Type::I32),
        bits => bits,
    };
    // This moves the numbers within reach to the top, where a maximum finds them in a whole batch.
    let moved = (bits + (half - reach - 1)) & (2 * half - 1);
    moved.gt(2 * half - 2 * reach - 2)
}

/// The f64 nearest to `y` whose last bit is set, unless `y` is an f64. No such number is a midpoint of
/// a narrower type, so it rounds to that type as `y` would (Boldo and Melquiond, 2008).
pub(super) fn rounded_to_odd(y: DoubleWord) -> Expr {
    let DoubleWord { hi, lo } = y.normalized();
    let has_other_sign = (hi.to_bits() ^ lo.to_bits()) >> 63;
    let odd = ((hi.to_bits() - has_other_sign) | 1).from_bits();
    hi.unless(lo.cmpf(FloatPredicate::One, 0.0), odd)
}
