//! The complementary error function and the normal distribution function.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::exponential::{Base, Reduced, Tabled};
use crate::steps::*;

include!("generated/erfc.rs");
include!("generated/erfc_cells.rs");

/// The area under a Gaussian to the right of a >= 0:
///
/// ```text
/// area = e^(-rate a^2) factor / h(a)
/// precise:  h(a) = a + 1 / w(a),    w(a) = start + slope a + R(a)
/// fast:     h(a) = a + h(0) + a S(a)
/// ```
///
/// By Laplace's continued fraction, w is nearly a line. Only a small rest is left to the rational
/// function R, so its rounding errors hardly count, and one formula serves every a. The square a^2 is
/// never rounded on its way into the exponential. Nothing is a rare case.
pub(super) struct Tail {
    rate: f64,
    factor: f64,
    /// The area under the whole curve.
    whole: f64,
    /// From here on the area rounds to 0.
    pub vanishes: f64,
    /// The start and the slope of the line, both of them short.
    line: [f64; 2],
    /// w(a) less the line.
    precise: Rational,
    /// (h(a) - a - h(0)) / a.
    fast: Rational,
}

pub(super) static ERFC: Spec = Spec {
    names: &["erfc"],
    derivative: Slope(|x, _| bell(x, 1.0) * -FRAC_2_SQRT_PI),
    image: 0.0..=2.0,
    everyday: &[-3.0..=6.0],
    test_intervals: &[-6.0..=28.0],
    measured_f32: PerTier { precise: [0.83, 0.86], fast: [2.91, 0.86] },
    measured_f64: PerTier { precise: [0.89, 0.86], fast: [2.74, 0.86] },
    ..Spec::new(Opcode::Erfc, Unary(erfc))
};

/// 1 - erf x, without the cancellation.
fn erfc(x: Expr, mode: Mode) -> Expr {
    let tail = Tail::of_erfc(x);
    // In `fast` and in f64, the look-ups would cost as much as the rational function.
    let is_tabled = x.has_tables() && x.is_f32() && !mode.is_fast();
    if is_tabled { tabled(&tail, x) } else { tail.right_of(x, mode) }
}

/// `erfc a = e^(-a^2) F(a)` with no division. F is a polynomial on each cell, in the distance from its middle.
/// That is placed so that the first two coefficients are very nearly floats, and need no low words.
fn tabled<'s>(tail: &Tail, x: Expr<'s>) -> Expr<'s> {
    let a = x.abs().at_most(tail.vanishes);
    // The cells are quarters of the binades of a + 1.
    let cell = (a + 1.0).to_bits() >> (x.mantissa_bits() - 2);
    let column = |index: usize| cell.look_up(&CELLS[index], x.ty());
    let distance = a - column(0);
    let curve = distance.horner_in(cell, &CELLS[3..]);
    let DoubleWord { hi, lo } = column(1).add_product(distance, column(2));
    let lo = (distance * distance).fma(curve, lo);

    let rate = DoubleWord::constant(x, MINUS_LOG2_E);
    let Tabled { n, entry, excess } = Tabled::of_product(a, rate.times_float(a), Mode::PRECISE);
    let unscaled = entry.fma(hi, entry * excess.fma(hi + lo, lo));
    // The tables hold 2^-k F, for the reason that `right_of` gives.
    let n = (n + f64::from(exponent_offset(x))).unary(Opcode::Floor);
    tail.on_either_side(x, unscaled, x.like(1.0).flip_sign(x.sign_bit()).scale(n))
}

pub(super) static NDTR: Spec = Spec {
    names: &["ndtr"],
    derivative: Slope(|x, _| normal_density(x)),
    image: 0.0..=1.0,
    everyday: &[-8.0..=4.0],
    test_intervals: &[-39.0..=9.0],
    // From mpmath, at 5,000 bits.
    known_values: &[
        (&[-37.5], 4.605353009581955e-308),
        (&[-38.4], 6.4e-323),
        (&[0.3], 0.6179114221889527),
        (&[-INF], 0.0),
        (&[0.0], 0.5),
    ],
    measured_f32: PerTier { precise: [0.82, 0.85], fast: [3.31, 0.85] },
    measured_f64: PerTier { precise: [0.88, 0.87], fast: [2.93, 0.87] },
    ..Spec::new(Opcode::Ndtr, Unary(ndtr))
};

/// erfc(-x / √2) / 2, without the error of rounding that argument.
fn ndtr(x: Expr, mode: Mode) -> Expr {
    Tail::of_ndtr(x).right_of(-x, mode)
}

impl Tail {
    /// In the type of `x`.
    pub fn of_erfc(x: Expr) -> Tail {
        let [factor, vanishes] = x.by_type(ERFC_F32, ERFC_F64);
        let precise = x.by_type(ERFC_PRECISE_F32, ERFC_PRECISE_F64);
        let fast = x.by_type(ERFC_FAST_F32, ERFC_FAST_F64);
        Tail { rate: 1.0, factor, whole: 2.0, vanishes, line: [1.75, 1.0], precise, fast }
    }

    /// In the type of `x`.
    pub fn of_ndtr(x: Expr) -> Tail {
        let [factor, vanishes] = x.by_type(NDTR_F32, NDTR_F64);
        let precise = x.by_type(NDTR_PRECISE_F32, NDTR_PRECISE_F64);
        let fast = x.by_type(NDTR_FAST_F32, NDTR_FAST_F64);
        Tail { rate: 0.5, factor, whole: 1.0, vanishes, line: [1.25, 0.5], precise, fast }
    }

    pub fn right_of<'s>(&self, x: Expr<'s>, mode: Mode) -> Expr<'s> {
        let a = x.abs().at_most(self.vanishes);
        // The exponential is 2^n e^r, with n down to -149 in f32 and -1081 in f64. So compute
        // (factor 2^-k e^r / h) 2^(n+k): both factors are normal, and the last product rounds once.
        let exponent_offset = exponent_offset(x);
        let factor = self.factor * two_to(-exponent_offset);
        let origin = x.exponent_bias() + exponent_offset;
        let (unscaled, n) = if mode.is_fast() && x.has_fma() {
            let gaussian = Reduced::of_square(a, -self.rate, origin);
            let quotient = factor / self.fast_h(a);
            ((quotient * gaussian.r).mul_add(gaussian.slope(), quotient), gaussian.n)
        } else {
            let exponent = a.two_product(a * -self.rate);
            let gaussian = Reduced::new(exponent.hi, Base::E, origin).plus_small(exponent.lo);
            (self.precise_product(a, factor, gaussian.power()), gaussian.n)
        };
        self.on_either_side(x, unscaled, n.power_of_two().flip_sign(x.sign_bit()))
    }

    /// The area to the right of x, where `unscaled * scale` is that to the right of |x| with the sign of x.
    fn on_either_side<'s>(&self, x: Expr<'s>, unscaled: Expr<'s>, scale: Expr<'s>) -> Expr<'s> {
        // For a negative x the result is `whole` less the tail. A sign bit, shifted right by one place,
        // is the bits of 2.0, so `whole` below is 0 for a positive x.
        let whole = (x.sign_bit() >> 1).from_bits() * (self.whole / 2.0);
        unscaled.mul_add(scale, whole)
    }

    fn fast_h<'s>(&self, a: Expr<'s>) -> Expr<'s> {
        // The Gaussian needs the square anyway.
        let [above, below] = self.fast.map(|coefficients| a.horner_or_even_odd(coefficients));
        a + a.mul_add(above / below, 2.0 * self.factor / self.whole)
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

    /// `power * factor / h(a)`.
    fn precise_product<'s>(&self, a: Expr<'s>, factor: f64, power: DoubleWord<'s>) -> Expr<'s> {
        let [quotient, error] = self.quotient(a, factor);
        let small = error.mul_add(power.rounded(), power.lo);
        if a.has_fma() {
            return quotient.fma(power.hi, quotient * small);
        }
        quotient.two_product(power.hi).plus_small(quotient * small).rounded()
    }

    /// `factor / h(a)` to a few ULP, and the share of itself by which it falls short.
    fn quotient<'s>(&self, a: Expr<'s>, factor: f64) -> [Expr<'s>; 2] {
        let [start, slope] = self.line;
        let (rise, rest) = (a * slope, a.rational(self.precise));
        let inverse = 1.0 / (rise + start + rest);
        // 1 / w is guess + shortfall / w. With only ten bits, the guess makes the first steps exact.
        let guess = inverse.leading_bits(10);
        let shortfall = guess.mul_add(-start, 1.0).residual(guess, rise).sub_product(guess, rest);
        let h = guess.fast_two_sum(a);
        let h_lo = shortfall.mul_add(inverse, h.lo);

        let quotient = factor / (a + inverse);
        let remainder = a.like(factor).residual(quotient, h.hi).sub_product(quotient, h_lo);
        [quotient, remainder * (1.0 / factor)]
    }
}

/// The k of [`Tail::right_of`].
fn exponent_offset(like: Expr) -> i32 {
    like.by_type(32, 64)
}

pub(super) fn normal_density(x: Expr) -> Expr {
    // 1 / sqrt(2π)
    bell(x, 0.5) * 0.3989422804014327
}
