//! The reciprocal square root.

use crate::steps::*;

include!("generated/rsqrt.rs");

/// `(1 - e)^(-1/2) = 1 + e (1/2 + 3/8 e + ...)`
const BINOMIAL_SERIES: [f64; 3] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0];

pub(super) static RSQRT: Spec = Spec {
    names: &["rsqrt"],
    derivative: Slope(|x, y| y * -0.5 / x),
    domain: &[0.0..=INF],
    everyday: &[0.01..=100.0],
    test_intervals: &[1.0..=4.0, 0.0..=8.0],
    measured_f32: PerTier { precise: [0.89, 0.85], fast: [1.50, 1.50] },
    measured_f64: PerTier { precise: [0.86, 0.86], fast: [1.48, 1.50] },
    ..Spec::new(Opcode::Rsqrt, Unary(rsqrt))
};

/// `1 / sqrt(x)`, in one of three ways:
///
/// - From a hardware estimate `y`: `y / sqrt(x y^2)`, by a polynomial in `x y^2`, which is near 1.
/// - In f64 with FMA but no estimate, the same from a `y` that the bits of `x` and a parabola give.
/// - Elsewhere by the slow divider. `precise` takes `sqrt(1 / x)`, an order that halves the first
///   rounding error, and `fast` takes `1 / sqrt(x)`.
fn rsqrt<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let has_estimate = x.scope().features.rsqrt_estimate_bits >= x.by_type(8, 14);
    let usual = match (x.has_fma(), mode.is_fast()) {
        (true, _) | (_, true) if has_estimate => return from_estimate(x, mode),
        (true, _) if !x.is_f32() => without_estimate(x, mode),
        (_, true) => return by_division(x, mode),
        (_, false) => (1.0 / x).sqrt(),
    };
    let least = two_to(1 - x.exponent_bias());
    usual.rarely(x.is_outside(least, 0.5 / least), || by_division(x, mode))
}

/// Corrects the machine's estimate `y` by a polynomial in `x y^2`. The rare case is that this lies
/// outside the polynomial's window, as it does where a subnormal `x` has no good estimate.
fn from_estimate<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let bits = x.scope().features.rsqrt_estimate_bits;
    let ([middle, radius], correction) = match bits {
        14.. => x.by_type((FINEST_WINDOW_F32, FINEST_F32), (FINEST_WINDOW_F64, FINEST_F64)),
        11.. => (FINE_WINDOW_F32, FINE_F32),
        _ => (COARSE_WINDOW_F32, COARSE_F32),
    };
    // Cut short, the estimate has an exact square, even if that is subnormal. But an f32 has no room for the
    // square of 14 bits. Rounding it adds 0.36 ULP, and more in the rare case that it is subnormal.
    let rounds_square = !mode.is_fast() && x.is_f32() && bits >= 14;
    let estimate = x.unary(Opcode::RsqrtEstimate);
    let y = if mode.is_fast() || rounds_square {
        estimate
    } else {
        estimate.leading_bits(x.by_type(10, 24))
    };
    let distance = if mode.is_fast() { (x * y).mul_add(y, -middle) } else { x.fma(y * y, -middle) };
    // Where that is a NaN, `y` is the result already, and any positive correction keeps it.
    let within = distance.gt(-radius).select(distance, -radius);
    let mut usual = y.mul_add(within.horner(correction), y);
    if rounds_square {
        usual = usual.rarely(x.gt(two_to(126)), || by_division(x, mode));
    }
    // Only a negative subnormal that counts as a zero falls below the window, and none does from 14 bits up.
    let key = if bits >= 14 { distance } else { distance.abs() };
    usual.rarely(key.gt(radius), || by_division(x, mode))
}

/// For a positive normal f64: `y (1 - e)^(-1/2)`, where `y` has 15 good bits and `e = 1 - x y^2`.
fn without_estimate<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    // Halving the bits halves the logarithm, roughly: this puts x guess^2 in [3/4, 27/32].
    let halved = x.to_bits() >> 1;
    let guess = (halved.like(x.bits_of(1.25 * two_to(511))) - halved).from_bits();
    let (estimate, one) = (guess * (x * guess * guess).horner(FIRST_STEP), x.like(1.0));
    // Cut to half its bits, the estimate has an exact square.
    let y = if mode.is_fast() { estimate } else { estimate.split().hi };
    let e = if mode.is_fast() { one.sub_product(x * y, y) } else { one.sub_product(x, y * y) };
    (y * e).mul_add(e.horner(&BINOMIAL_SERIES), y)
}

/// For any `x`. In `precise` it is scaled so that its reciprocal is normal.
fn by_division<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    if mode.is_fast() {
        return 1.0 / x.sqrt();
    }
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
