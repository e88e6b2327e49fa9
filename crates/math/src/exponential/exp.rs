//! e^x, 2^x and 10^x, and the reduction that the whole family shares.
//!
//! For a base b, let n = round(x log2 b) and r = x - n log_b 2. Then
//!
//! ```text
//! b^x = 2^n b^r,    |r| <= log_b(2) / 2,    1/√2 <= b^r <= √2.
//! ```
//!
//! r comes from Cody and Waite's reduction: log_b 2 is split in two pieces, the first so short that
//! its product with n is exact. b^r is a minimax polynomial of degree 6 in f32 and 11 in f64.
//!
//! The three functions themselves want b^r only as one float, which `stretched` gives in fewer steps.
//! Their rare case is a 2^n that is not normal. Where registers hold a table, `tabled` takes over.

use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E};

use super::stretched::Stretched;
use super::tabled;
use crate::steps::*;

include!("generated/exp.rs");

pub(super) static EXP: Spec = Spec {
    names: &["exp"],
    derivative: Slope(|_, y| y),
    image: 0.0..=INF,
    transfer: |x| Base::E.bounds_of_power(x),
    everyday: &[-20.0..=20.0],
    measured_f32: PerTier { precise: [0.97, 0.78], fast: [2.67, 2.54] },
    measured_f64: PerTier { precise: [0.93, 0.79], fast: [2.49, 2.79] },
    ..Spec::new(Opcode::Exp, Unary(exp))
};

/// e^x.
pub(crate) fn exp(x: Expr, mode: Mode) -> Expr {
    Base::E.raised_to(x, mode)
}

pub(super) static EXP2: Spec = Spec {
    names: &["exp2"],
    derivative: Slope(|_, y| y * LN_2),
    image: 0.0..=INF,
    transfer: |x| Base::Two.bounds_of_power(x),
    everyday: &[-20.0..=20.0],
    measured_f32: PerTier { precise: [0.89, 0.79], fast: [2.81, 2.17] },
    measured_f64: PerTier { precise: [0.89, 0.78], fast: [2.43, 2.50] },
    ..Spec::new(Opcode::Exp2, Unary(exp2))
};

/// 2^x. Here r = x - n is exact.
fn exp2(x: Expr, mode: Mode) -> Expr {
    Base::Two.raised_to(x, mode)
}

pub(super) static EXP10: Spec = Spec {
    names: &["exp10"],
    derivative: Slope(|_, y| y * LN_10),
    image: 0.0..=INF,
    transfer: |x| Base::Ten.bounds_of_power(x),
    everyday: &[-10.0..=10.0],
    measured_f32: PerTier { precise: [0.95, 0.78], fast: [2.53, 2.49] },
    measured_f64: PerTier { precise: [0.94, 0.80], fast: [2.48, 2.83] },
    ..Spec::new(Opcode::Exp10, Unary(exp10))
};

/// 10^x.
fn exp10(x: Expr, mode: Mode) -> Expr {
    Base::Ten.raised_to(x, mode)
}

/// `2^(factor * x)`, with room left in either tier's bound for an error in `x`. Unless the result is
/// far out of range, `|factor * x.lo|` must be below 1/30, or 1/2 when fast.
pub(crate) fn exp2_of_product<'s>(factor: Expr<'s>, x: DoubleWord<'s>, mode: Mode) -> Expr<'s> {
    let n = factor.round_product_from(x.rounded(), 0);
    let power = if mode.is_fast() {
        let r = factor.mul_add(x.lo, -n.value.residual(factor, x.hi));
        r.horner_or_even_odd(&Base::Two.polynomial(r, false)[1..]).mul_add(r, 1.0)
    } else {
        let product = x.times_float(factor);
        Reduced::by(product.hi, Base::Two, n).plus_small(product.lo).power().rounded()
    };
    times_power_of_two(power, n, mode)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Base {
    E,
    Two,
    Ten,
}

impl Base {
    pub fn log2(self) -> f64 {
        match self {
            Base::E => LOG2_E,
            Base::Two => 1.0,
            Base::Ten => LOG2_10,
        }
    }

    /// Bounds on base^x. They are powers of two, at least a factor of 2 away from the true ones.
    pub fn bounds_of_power(self, x: Bounds) -> Bounds {
        // 2^n, or 0 or infinity where that is no normal f64.
        let power = |n: i32| f64::from_bits(((n + 1023).clamp(0, 2047) as u64) << 52);
        let exponent = |x: f64| (x * self.log2()).clamp(-2000.0, 2000.0) as i32;
        // The limits of ±100 keep a low bound finite in f32, and a high bound above zero.
        let (low, high) = ((exponent(x.low) - 2).min(100), (exponent(x.high) + 2).max(-100));
        Bounds { low: power(low), high: power(high) }
    }

    /// base^x. Without a table, there are two ways to apply 2^n, and both give the same bits.
    fn raised_to(self, x: Expr, mode: Mode) -> Expr {
        if x.has_tables() {
            return tabled::power(self, x, mode);
        }
        let bias = x.exponent_bias();
        let at = |binades: i32| f64::from(binades) / self.log2();
        // If x is known to stay clear of one end of the range, no case need be rare: compute
        // (base^r 2^-k) 2^(n+k), with an offset k that keeps both factors normal. The last product
        // then rounds once, to a subnormal or to infinity if need be.
        // - Clear of overflow, n >= -bias - mantissa_bits - 3, so k >= 27 will do in f32, and 56 in f64.
        // - Clear of underflow, 5 - bias <= n <= bias + 2, so k = -3 will do.
        // k is odd, as the bias is. So n is counted from an even origin, and a tie still rounds to even.
        let exponent_offset = match x.by_type(29, 59) {
            exponent_offset if x.bounds().high < at(bias - exponent_offset - 1) => exponent_offset,
            _ if x.bounds().low > at(5 - bias) => -3,
            _ if self == Base::Two || !x.has_fma() => {
                let (n, power) = self.split_power(x, 0, 0, mode);
                return times_power_of_two(power, n, mode);
            }
            _ => {
                let lift = Stretched::monic_lift(x, mode);
                let (n, lifted) = self.split_power(x, -lift, lift, mode);
                // Short of this, |n| <= bias - 2. The hot path may have no other use for n as a float.
                let abnormal = x.abs().exceeds(at(bias) - 1.51 * at(1));
                return lifted.add_to_exponent(n.exponent_field()).rarely(abnormal, || {
                    scale_or_saturate(times_two_to(lifted, -lift), n.value, mode)
                });
            }
        };
        // Below the low end the result rounds to 0, and above the high end it overflows.
        let x = x.clamped(at(-bias - x.mantissa_bits() - 3), at(bias + 2));
        let (n, power) = self.split_power(x, bias + exponent_offset, -exponent_offset, mode);
        power * n.power_of_two()
    }

    /// base^x as n, whose bits count from `origin`, and 2^`lift` base^r.
    fn split_power(self, x: Expr, origin: i32, lift: i32, mode: Mode) -> (Rounded, Expr) {
        // Horner's rule alone stays below 1 ULP only if its last step is fused.
        if !mode.is_fast() && !x.has_fma() {
            let reduced = Reduced::new(x, self, origin);
            return (reduced.n, times_two_to(reduced.power().rounded(), lift));
        }
        let reduced = Stretched::new(x, self, origin, mode);
        match mode.is_fast() && !x.is_f32() && x.scope().features.quick_division {
            true => (reduced.n, times_two_to(reduced.quotient(), lift)),
            false => (reduced.n, reduced.horner(lift)),
        }
    }

    /// The coefficients of base^r. Only 2^r has shorter ones for `fast`.
    pub(super) fn polynomial(self, r: Expr, fast: bool) -> &'static [f64] {
        match self {
            Base::E => r.by_type(EXP_PRECISE_F32, EXP_PRECISE_F64),
            Base::Two if fast => r.by_type(EXP2_FAST_F32, EXP2_FAST_F64),
            Base::Two => r.by_type(EXP2_PRECISE_F32, EXP2_PRECISE_F64),
            Base::Ten => r.by_type(EXP10_PRECISE_F32, EXP10_PRECISE_F64),
        }
    }
}

fn times_two_to(y: Expr, exponent: i32) -> Expr {
    if exponent == 0 { y } else { y * two_to(exponent) }
}

/// base^x as 2^n base^r, where base^r is within a factor of about √2 of 1.
#[derive(Clone, Copy)]
pub(crate) struct Reduced<'s> {
    base: Base,
    pub n: Rounded<'s>,
    /// The remainder, rounded.
    pub r: Expr<'s>,
    /// The leading term of the remainder, which is exact. It has no bits below those of x.
    pub head: Expr<'s>,
    /// The rest of the remainder; -0 where there is none.
    pub rest: Expr<'s>,
}

impl<'s> Reduced<'s> {
    /// Cody and Waite's reduction. The bits of `n` count from `origin`.
    pub fn new(x: Expr<'s>, base: Base, origin: i32) -> Self {
        let n = match base {
            Base::Two => x.round_from(origin),
            _ => x.round_product_from(base.log2(), origin),
        };
        Self::by(x, base, n)
    }

    /// The reduction by an `n` of the caller's choice.
    pub fn by(x: Expr<'s>, base: Base, n: Rounded<'s>) -> Self {
        let [hi, lo] = match base {
            Base::E => x.by_type(LN_2_F32, LN_2_F64),
            Base::Ten => x.by_type(LOG10_2_F32, LOG10_2_F64),
            Base::Two => {
                let r = x - n.value;
                return Reduced { base, n, r, head: r, rest: x.like(-0.0) };
            }
        };
        let head = x.sub_product(n.value, hi);
        Reduced { base, n, r: n.value.mul_add(-lo, head), head, rest: n.value * -lo }
    }

    /// The reduction of e^(rate a^2) by FMA, for a `rate` that is a power of two or its negative.
    /// `head` is rounded once, so only `r` is of use.
    pub fn of_square(a: Expr<'s>, rate: f64, origin: i32) -> Self {
        let [hi, lo] = a.by_type(LN_2_F32, LN_2_F64);
        let n = (a * a).round_product_from(rate * LOG2_E, origin);
        let head = (a * rate).fma(a, n.value * -hi);
        Reduced { base: Base::E, n, r: n.value.fma(-lo, head), head, rest: n.value * -lo }
    }

    /// The reduction of an x that is greater by `term`.
    pub fn plus_small(self, term: Expr<'s>) -> Self {
        let rest = self.rest + term;
        Reduced { r: self.head + rest, rest, ..self }
    }

    /// The same reduction, with the rounded remainder taken to be exact.
    pub(super) fn rounded(self) -> Self {
        Reduced { head: self.r, rest: self.r.like(-0.0), ..self }
    }

    /// (base^r - 1) / r, to about 0.6 ULP.
    pub fn slope(self) -> Expr<'s> {
        self.r.horner(&self.base.polynomial(self.r, false)[1..])
    }

    /// base^r to about 1 ULP.
    pub fn plain_power(self) -> Expr<'s> {
        self.slope().mul_add(self.r, 1.0)
    }

    /// base^r to about 0.2 ULP. The low word is up to a thirteenth of the first.
    pub fn power(self) -> DoubleWord<'s> {
        let Reduced { r, head, rest, .. } = self;
        let coefficients = self.base.polynomial(r, false);
        let linear = if self.base == Base::E {
            r.like(1.0).fast_two_sum(head).plus_small(rest)
        } else {
            let DoubleWord { hi, lo } = r.like(1.0).add_product(head, coefficients[1]);
            DoubleWord { hi, lo: rest.mul_add(coefficients[1], lo) }
        };
        DoubleWord { hi: linear.hi, lo: (r * r).mul_add(r.horner(&coefficients[2..]), linear.lo) }
    }
}

/// `y * 2^n` for a `y` between 1/2 and 2, on the terms of [`scale_or_saturate`].
pub(crate) fn times_power_of_two<'s>(y: Expr<'s>, n: Rounded<'s>, mode: Mode) -> Expr<'s> {
    let abnormal = n.value.abs().exceeds(f64::from(y.exponent_bias() - 2));
    y.add_to_exponent(n.exponent_field()).rarely(abnormal, || scale_or_saturate(y, n.value, mode))
}

/// `y * 2^n` for any whole `n`. Where that is far out of range, `y` is ignored.
pub(crate) fn scale_or_saturate<'s>(y: Expr<'s>, n: Expr<'s>, mode: Mode) -> Expr<'s> {
    // Beyond this, the result is 0 or infinite for any `y` that a reduction gives, and `y` may be a NaN.
    let far = 1.5 * f64::from(y.exponent_bias());
    let scaled = y.scale(n).unless(n.lt(-far), 0.0);
    if mode.no_infinities { scaled } else { scaled.unless(n.gt(far), f64::INFINITY) }
}
