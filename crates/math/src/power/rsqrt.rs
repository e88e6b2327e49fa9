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
    measured_f32: PerTier { precise: [0.89, 0.85], fast: [2.98, 1.50] },
    measured_f64: PerTier { precise: [0.86, 0.86], fast: [1.48, 1.50] },
    ..Spec::new(Opcode::Rsqrt, Unary(rsqrt))
};

/// `1 / sqrt(x)`, in one of three ways:
///
/// - From a hardware estimate `y`: `y / sqrt(1 + e)`, by a polynomial in the small `e = x y^2 - 1`.
/// - In f64 with FMA but no estimate, the same from a `y` that the bits of `x` and a parabola give.
/// - Elsewhere by the slow divider. `precise` takes `sqrt(1 / x)`, an order that halves the first
///   rounding error, and `fast` takes `1 / sqrt(x)`.
fn rsqrt<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let bits = x.scope().features.rsqrt_estimate_bits;
    let has_estimate = bits >= x.by_type(8, 14);
    let usual = match (x.has_fma(), mode.is_fast()) {
        (true, is_fast) if bits >= 14 && (is_fast || !x.is_f32()) => {
            return from_finest_estimate(x, mode);
        }
        (true, true) if has_estimate && bits >= 11 => return by_newton(x, mode),
        (true, _) | (_, true) if has_estimate => from_estimate(x, mode),
        (true, _) if !x.is_f32() => return without_estimate(x, mode),
        (_, true) => return by_division(x, mode),
        (_, false) => (1.0 / x).sqrt(),
    };
    let least = two_to(1 - x.exponent_bias());
    usual.rarely(x.is_outside(least, 1.0 / least), || by_division(x, mode))
}

/// For a normal f32 whose reciprocal is normal too.
fn from_estimate<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let estimate = x.unary(Opcode::RsqrtEstimate);
    // Rounding `y^2` adds 0.36 ULP. It would add more if `y` lay well above a power of two and the result below
    // it, so a coarse estimate is cut short, to have an exact square.
    let (y, correction) = match x.scope().features.rsqrt_estimate_bits {
        14.. => (estimate, FINEST_F32),
        11.. => (estimate, FINE_F32),
        _ if mode.is_fast() => (estimate, SHORT_COARSE_F32),
        _ => (estimate.leading_bits(12), COARSE_F32),
    };
    let e = x.mul_add(y * y, -1.0);
    let usual = y.mul_add(e.horner(correction), y);
    if x.has_tables() { unless_far_off(usual, e, x, mode) } else { usual }
}

/// An estimate of 14 bits is good for subnormals too. `precise` is for f64.
fn from_finest_estimate<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let estimate = x.unary(Opcode::RsqrtEstimate);
    // Cut short, the estimate has an exact square, even if that is subnormal.
    let y = if mode.is_fast() { estimate } else { estimate.leading_bits(24) };
    let e = if mode.is_fast() { (x * y).fma(y, -1.0) } else { x.fma(y * y, -1.0) };
    // Where `e` is a NaN, `y` is the result already, and any positive correction keeps it.
    let within = x.like(-two_to(-12)).at_least(e);
    let usual = y.fma(within.horner(x.by_type(FINEST_F32, FINEST_F64)), y);
    unless_far_off(usual, e, x, mode)
}

/// The rare case is that `y^2` overflows, or that Bochs has estimated the root of an odd power of two.
/// It is the only emulator for AVX-512, so without this the code could not be tested on other machines.
fn unless_far_off<'s>(usual: Expr<'s>, e: Expr<'s>, x: Expr<'s>, mode: Mode) -> Expr<'s> {
    usual.rarely(e.gt(0.5), || by_division(x, mode))
}

/// For `fast`, from an estimate of 11 bits: `y - e y / 2`. The rare case is that `y` is not positive and finite.
fn by_newton<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let y = x.unary(Opcode::RsqrtEstimate);
    // The step falls short by up to 3.4 ULP, so it aims 2 ULP high.
    let e = (x * y).fma(y, -1.0 - two_to(-22));
    // This is the guard's key too: a zero, an infinity or a NaN gives a greater integer than any other `y`.
    let minus_half = y.to_bits() + (x.bits_of(-0.5) - x.bits_of(1.0));
    let is_rare = minus_half.gt(x.bits_of(-two_to(100)));
    minus_half.from_bits().fma(e, y).rarely(is_rare, || by_division(x, mode))
}

/// For f64: `y (1 - e)^(-1/2)`, where `y` has 15 good bits and `e = 1 - x y^2`.
fn without_estimate<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    // Halving the bits halves the logarithm, roughly.
    let halved = x.to_bits() >> 1;
    let guess = (halved.like(x.bits_of(GUESS_AT_ZERO * two_to(511))) - halved).from_bits();
    // `1 / sqrt(w)` as a parabola in `w = x guess^2`. The guess is scaled so that its leading coefficient is 1.
    let [vertex, least, most] = PARABOLA;
    let distance = (x * guess).fma(guess, -vertex);
    let factor = distance.fma(distance, least);
    let (estimate, one) = (guess * factor, x.like(1.0));
    // Cut short, the estimate has an exact square, even if that is subnormal.
    let y = if mode.is_fast() { estimate } else { estimate.leading_bits(24) };
    let e = if mode.is_fast() { one.sub_product(x * y, y) } else { one.sub_product(x, y * y) };
    // Unless `x` is positive and normal, `w` leaves its interval, and the parabola rises.
    (y * e).fma(e.horner(&BINOMIAL_SERIES), y).rarely(factor.gt(most), || by_division(x, mode))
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
