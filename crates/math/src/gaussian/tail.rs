//! The tail of a Gaussian, from which erfc, the normal distribution function and their scaled forms are made.

use std::f64::consts::{LN_2, LOG2_E};

use crate::exponential::{Base, Reduced};
use crate::steps::*;

include!("generated/tail.rs");
include!("generated/tail_fast.rs");

/// The area under a Gaussian to the right of a >= 0:
///
/// ```text
/// precise:  area = e^(-rate a^2) factor / h(a),    h(a) = a + 1 / w(a),    w(a) = start + slope a + R(a)
/// fast:     area = e^(-rate a^2) P(0) / g(a),      g(a) = start + slope a + a S(a)
/// ```
///
/// By Laplace's continued fraction, w is nearly a line. Only a small rest is left to the rational
/// function R, so its rounding errors hardly count, and one formula serves every a. The square a^2 is
/// never rounded on its way into the exponential. Nothing is a rare case. P is that of [`Tail::fast_area`].
pub(super) struct Tail {
    rate: f64,
    factor: f64,
    /// The area under the whole curve.
    pub whole: f64,
    /// From here on the area rounds to 0.
    pub vanishes: f64,
    /// The start and the slope of the line in w, both of them short.
    line: [f64; 2],
    /// w(a) less the line.
    precise: Rational,
    /// The start and the slope of the line in g.
    fast_line: [f64; 2],
    /// S(a).
    fast: Rational,
}

impl Tail {
    /// In the type of `x`.
    pub fn of_erfc(x: Expr) -> Tail {
        let [factor, vanishes] = x.by_type(ERFC_F32, ERFC_F64);
        let precise = x.by_type(ERFC_PRECISE_F32, ERFC_PRECISE_F64);
        let fast = x.by_type(ERFC_FAST_F32, ERFC_FAST_F64);
        let fast_line = x.by_type(ERFC_LINE_F32, ERFC_LINE_F64);
        Tail {
            rate: 1.0,
            factor,
            whole: 2.0,
            vanishes,
            line: [1.75, 1.0],
            precise,
            fast_line,
            fast,
        }
    }

    /// In the type of `x`.
    pub fn of_ndtr(x: Expr) -> Tail {
        let [factor, vanishes] = x.by_type(NDTR_F32, NDTR_F64);
        let precise = x.by_type(NDTR_PRECISE_F32, NDTR_PRECISE_F64);
        let fast = x.by_type(NDTR_FAST_F32, NDTR_FAST_F64);
        let fast_line = x.by_type(NDTR_LINE_F32, NDTR_LINE_F64);
        Tail {
            rate: 0.5,
            factor,
            whole: 1.0,
            vanishes,
            line: [1.25, 0.5],
            precise,
            fast_line,
            fast,
        }
    }

    /// The exponential is 2^n e^r, with n down to -149 in f32 and -1081 in f64. So each tier gives the area as
    /// a multiple of 2^-k times 2^(n+k): both factors are normal, and the last product rounds once.
    pub fn right_of<'s>(&self, x: Expr<'s>, mode: Mode) -> Expr<'s> {
        let a = x.abs().at_most(self.vanishes);
        let [unscaled, scale] = if mode.is_fast() && x.has_fma() {
            self.fast_area(a, |times| self.g(a, times))
        } else {
            self.precise_area(a, |factor| self.quotient(a, factor))
        };
        // For a negative x the result is `whole` less the tail. A sign bit, shifted right by one place,
        // is the bits of 2.0, so `whole` below is 0 for a positive x.
        let whole = (x.sign_bit() >> 1).from_bits() * (self.whole / 2.0);
        unscaled.mul_add(scale.flip_sign(x.sign_bit()), whole)
    }

    /// From 8 on, for erfc in f64. There h and g are within a hundredth of a multiple of a. So what is left
    /// needs no low word, and is a short rational function of a^2.
    pub fn far_right_of<'s>(&self, x: Expr<'s>, mode: Mode) -> Expr<'s> {
        let a = x.at_most(self.vanishes);
        let beyond = a.fma(a, -64.0);
        let [unscaled, scale] = if mode.is_fast() {
            self.fast_area(a, |times| {
                let [above, below] = ERFC_FAR_FAST_F64;
                let rest = beyond.horner(&scaled_by(times, above)) / beyond.horner(below);
                a.fma(times * self.fast_line[1], a * rest)
            })
        } else {
            let h = DoubleWord { hi: a, lo: a * beyond.rational(ERFC_FAR_F64) };
            self.precise_area(a, |factor| divided(factor, h.rounded(), h))
        };
        // On Zen, a plain product is slow when it underflows.
        unscaled.fma(scale, 0.0)
    }

    /// `P(r) / (2^k g(a))` and `2^(n+k)`, where P is the multiple of e^r whose leading coefficient is 1.
    /// `times_g` multiplies a power of two by g(a).
    ///
    /// One word of ln 2 is enough. Its error changes the exponent in proportion to a^2, which g takes up.
    fn fast_area<'s>(&self, a: Expr<'s>, times_g: impl FnOnce(f64) -> Expr<'s>) -> [Expr<'s>; 2] {
        let (k, square) = (exponent_offset(a), a.two_product(a * self.rate));
        let n = square.hi.round_product_from(-LOG2_E, a.exponent_bias() + k);
        let r = n.value.fma(-LN_2, -square.hi) - square.lo;
        [r.horner(a.by_type(POWER_F32, POWER_F64)) / times_g(two_to(k)), n.power_of_two()]
    }

    /// g(a), `times` a power of two.
    fn g<'s>(&self, a: Expr<'s>, times: f64) -> Expr<'s> {
        let ([start, slope], [above, below]) = (self.fast_line, self.fast);
        // The Gaussian needs the square anyway.
        let s = a.horner_or_even_odd(&scaled_by(times, above)) / a.horner_or_even_odd(below);
        a.fma(times * slope, a.fma(s, times * start))
    }

    /// `e^r factor 2^-k / h(a)` and `2^(n+k)`. `over_h` divides a number by h(a), as [`divided`] does.
    fn precise_area<'s>(
        &self,
        a: Expr<'s>,
        over_h: impl FnOnce(f64) -> [Expr<'s>; 2],
    ) -> [Expr<'s>; 2] {
        let (k, exponent) = (exponent_offset(a), a.two_product(a * -self.rate));
        let origin = a.exponent_bias() + k;
        let gaussian = Reduced::new(exponent.hi, Base::E, origin).plus_small(exponent.lo);
        let (power, [quotient, error]) = (gaussian.power(), over_h(self.factor * two_to(-k)));
        let small = quotient * error.mul_add(power.rounded(), power.lo);
        let unscaled = if a.has_fma() {
            quotient.fma(power.hi, small)
        } else {
            quotient.two_product(power.hi).plus_small(small).rounded()
        };
        [unscaled, gaussian.n.power_of_two()]
    }

    /// `factor / h(a)` for any a >= 0: the area without its exponential.
    ///
    /// The rare case is an a past `vanishes`, where R ends. There the asymptotic series in
    /// t = 1 / (2 rate a^2) is cut before its term in t^8, which is below 2^-63 in f64 and 2^-40 in f32:
    ///
    /// ```text
    /// 1 / h(a) = (1 - t + 3 t^2 - 15 t^3 + ...) / a
    /// ```
    pub fn scaled<'s>(&self, a: Expr<'s>) -> Expr<'s> {
        const SERIES: &[f64] = &[-1.0, 3.0, -15.0, 105.0, -945.0, 10395.0, -135135.0];
        // With the factor that `right_of` has, the two share their steps.
        let exponent_offset = exponent_offset(a);
        let factor = self.factor * two_to(-exponent_offset);
        let [quotient, error] = self.quotient(a.at_most(self.vanishes), factor);
        (quotient.mul_add(error, quotient) * two_to(exponent_offset)).rarely(
            a.gt(self.vanishes),
            || {
                let (leading, t) = (self.factor / a, (0.5 / self.rate) / (a * a));
                leading.mul_add(t * t.horner(SERIES), leading)
            },
        )
    }

    /// `factor / h(a)`, as [`divided`] gives it.
    fn quotient<'s>(&self, a: Expr<'s>, factor: f64) -> [Expr<'s>; 2] {
        let [start, slope] = self.line;
        let (rise, rest) = (a * slope, a.rational(self.precise));
        let inverse = 1.0 / (rise + start + rest);
        // 1 / w is guess + shortfall / w. With only ten bits, the guess makes the first steps exact.
        let guess = inverse.leading_bits(10);
        let shortfall = guess.mul_add(-start, 1.0).residual(guess, rise).sub_product(guess, rest);
        let DoubleWord { hi, lo } = guess.fast_two_sum(a);
        divided(factor, a + inverse, DoubleWord { hi, lo: shortfall.mul_add(inverse, lo) })
    }
}

/// `factor / h` to a few ULP, and the share of itself by which it falls short. `near_h` is h to a few ULP.
fn divided<'s>(factor: f64, near_h: Expr<'s>, h: DoubleWord<'s>) -> [Expr<'s>; 2] {
    let quotient = factor / near_h;
    let remainder = near_h.like(factor).residual(quotient, h.hi).sub_product(quotient, h.lo);
    [quotient, remainder * (1.0 / factor)]
}

/// The k of [`Tail::right_of`].
fn exponent_offset(like: Expr) -> i32 {
    like.by_type(32, 64)
}
