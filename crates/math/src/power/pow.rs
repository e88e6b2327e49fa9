//! Powers with any exponent.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use estrin_ir::Scalar;

use super::pow_cells::by_cells;
use super::whole_power::{GREATEST_EXPONENT, invariant_whole_power, whole_power};
use crate::exponential::exp2_of_product;
use crate::logarithmic::{Decomposed, double_word_log2, short_log2};
use crate::steps::*;

include!("generated/pow.rs");

pub(super) static POW: Spec = Spec {
    names: &["power", "pow"],
    derivative: Partials(&[
        Some(slope_in_base),
        Some(|x, y| (y * x[0].unary(Opcode::Log)).unless(y.eq(0.0), 0.0)),
    ]),
    domain: &[0.0..=INF],
    everyday: &[0.01..=10.0, -5.0..=5.0],
    test_intervals: &[0.0..=10.0, -10.0..=10.0],
    hard_cases: HardCases::Powers,
    measured_f32: PerTier { precise: [0.87, 0.86], fast: [2.17, 1.91] },
    measured_f64: PerTier { precise: [0.82, 0.80], fast: [1.96, 1.86] },
    ..Spec::new(Opcode::PowF, Binary(powf))
};

/// For `|x| = 2^e m`, with `m` near 1,
///
/// ```text
/// |x|^y = 2^(y L) = 2^n 2^r,    L = e + log2 m,    n = round(y L),    r = y L - n.
/// ```
///
/// `L` and the product `y L` are double words. The error of `L` grows by the factor `y`, so a small
/// constant `y` gets a cheaper [`Logarithm`], and a small whole one needs none. The rare cases are an
/// `x` that is not positive, normal and finite, and a 2^n that is not normal. Where a table is quick to
/// look up, `pow_cells` takes over.
fn powf<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let constant = y.as_constant().and_then(Scalar::to_f64).filter(|n| n.is_finite());
    match constant {
        Some(n) if n.fract() == 0.0 && (2.0..=GREATEST_EXPONENT).contains(&n.abs()) => {
            whole_power(x, n as i32, mode)
        }
        None if mode.second_is_invariant => with_short_cuts(x, y, mode),
        _ => by_logarithm(x, y, constant, mode),
    }
}

/// Tests `y`, which is the same for a whole call, for the exponents that need no logarithm.
fn with_short_cuts<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    // Unlike a root, this power is +0 at -0, and +inf at -inf.
    let root = || (x.sqrt() + 0.0).unless(x.eq(-INF), INF);
    let trivial = || y.lt(0.0).branch(|| 1.0 / x, || x.unless(y.eq(0.0), 1.0));
    let whole = || y.abs().le(1.0).branch(trivial, || invariant_whole_power(x, y, mode));
    let short = || y.eq(2.0).branch(|| x * x, || y.eq(0.5).branch(root, whole));
    let has_short_cut = is_whole(y) & y.abs().le(GREATEST_EXPONENT) | y.eq(0.5);
    has_short_cut.branch(short, || by_logarithm(x, y, None, mode))
}

/// Up to this an exponent needs the logarithm to no more than a twentieth of an ULP of 1/2.
fn greatest_small_exponent(mode: Mode) -> f64 {
    if mode.is_fast() { 32.0 } else { 3.0 }
}

/// Ways to a binary logarithm, from the cheapest to the finest.
#[derive(Clone, Copy, PartialEq)]
enum Logarithm {
    /// The exponent, and the rest in one float.
    Short,
    /// To about a twentieth of an ULP of 1/2.
    DoubleWord,
    /// To a relative 2^-10 ULP, by [`fine_log2`].
    Fine,
    /// To a relative 2^-12 ULP, by the same on half the range.
    Finest,
}

impl Logarithm {
    /// The cheapest that holds the bound. A variable exponent may magnify its relative error by
    /// the greatest natural logarithm of a result: 88 in f32, and 709 in f64.
    fn choose(x: Expr, constant_exponent: Option<f64>, mode: Mode) -> Logarithm {
        match constant_exponent.map(f64::abs) {
            Some(..=1.0) if mode.is_fast() => Logarithm::Short,
            Some(y) if y <= greatest_small_exponent(mode) => Logarithm::DoubleWord,
            _ if mode.is_fast() || x.is_f32() => Logarithm::Fine,
            _ => Logarithm::Finest,
        }
    }

    /// The least mantissa that it takes.
    fn least(self) -> f64 {
        if self == Logarithm::Finest { 0.875 } else { FRAC_1_SQRT_2 }
    }

    fn of<'s>(self, exponent: Expr<'s>, mantissa: Expr<'s>) -> DoubleWord<'s> {
        // Adding -0 changes nothing, so the simplifier drops it.
        let nothing = mantissa.like(-0.0);
        match self {
            Logarithm::Short => DoubleWord { hi: exponent, lo: short_log2(nothing, mantissa) },
            Logarithm::DoubleWord => double_word_log2(exponent, mantissa),
            Logarithm::Fine => {
                let series = mantissa.by_type(FINE_F32, FINE_F64);
                fine_log2(
                    DoubleWord { hi: exponent, lo: nothing },
                    mantissa,
                    mantissa.like(1.0),
                    series,
                )
            }
            Logarithm::Finest => {
                let is_upper = mantissa.ge(1.25);
                let if_upper = |number| is_upper.select(mantissa.like(number), 0.0);
                let [hi, lo] = LOG2_THREE_HALVES_F64.map(if_upper);
                fine_log2(
                    DoubleWord { hi: exponent + hi, lo },
                    mantissa,
                    if_upper(0.5) + 1.0,
                    FINEST_F64,
                )
            }
        }
    }
}

/// [`Logarithm::Fine`], of a mantissa in `[sqrt(1/2), sqrt(2))`.
pub(crate) fn fine_double_word_log2<'s>(exponent: Expr<'s>, mantissa: Expr<'s>) -> DoubleWord<'s> {
    Logarithm::Fine.of(exponent, mantissa)
}

/// `constant` is `y`, if that is known and finite.
fn by_logarithm<'s>(x: Expr<'s>, y: Expr<'s>, constant: Option<f64>, mode: Mode) -> Expr<'s> {
    if x.scope().features.rows {
        return by_cells(x, y, constant, mode);
    }
    let logarithm = Logarithm::choose(x, constant, mode);
    let least = logarithm.least();
    // Every power of 1 is 1, even where 0 * y is a NaN.
    let always_finite = constant.is_some() || mode.no_nans && mode.no_infinities;
    let factor = if always_finite { y } else { y.unless(x.eq(1.0), 0.0) };

    let decomposed = Decomposed::new(x, least);
    let usual = [decomposed.exponent(), decomposed.mantissa(), factor, x.to_bits().like(0)];
    let [exponent, mantissa, factor, sign] =
        x.scope().rare(decomposed.is_irregular(), usual, || {
            let a = x.abs();
            // Infinity and zero come out as finite numbers, above and below 1.
            let (exponent, lifted) = Decomposed::of_any_magnitude(a, least);
            [exponent, lifted.mantissa(), irregular_factor(x, y, mode), sign_of_power(x, y)]
        });
    exp2_of_product(factor, logarithm.of(exponent, mantissa), mode).flip_sign(sign)
}

/// The sign bit of `x` if `y` is odd, and otherwise 0.
pub(super) fn sign_of_power<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    (is_whole(y) & !is_whole(y * 0.5)).select(x.sign_bit(), 0)
}

/// What to multiply the finite logarithm of an irregular `x` by, for Annex F's special values.
pub(super) fn irregular_factor<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    let is_extreme = a.eq(0.0) | a.exceeds(a.largest());
    // Scaling by `a + inf` rather than by inf passes a NaN on.
    let saturated = (y * (a + f64::INFINITY)).unless(y.eq(0.0), 0.0);
    let factor = y.unless(a.eq(1.0), 0.0).unless(is_extreme, saturated);
    if mode.no_nans {
        return factor;
    }
    factor.unless(x.lt(0.0) & !is_extreme & !is_whole(y), f64::NAN)
}

/// `base + log2(mantissa / centre)`, for a `centre` of one or two bits.
///
/// The logarithm is `2 atanh(s)`. The first two terms of its series, which are `s (3 + s^2)` up to
/// a factor, are exact as a double word, and `series` gives the rest.
fn fine_log2<'s>(
    base: DoubleWord<'s>,
    mantissa: Expr<'s>,
    centre: Expr<'s>,
    series: &[f64],
) -> DoubleWord<'s> {
    let f = mantissa - centre;
    let s = f / (mantissa + centre);
    let remainder = f.residual(s, centre + centre).residual(s, f);
    let lacking = remainder / centre.mul_add(s, centre);

    let square = s * s;
    let series = square.horner_or_even_odd(series);
    let leading = s.like(3.0).add_product(s, s);
    let scaled = DoubleWord::constant(s, s.by_type(TO_BINARY_F32, TO_BINARY_F64)).times_float(s);
    let product = scaled.hi.two_product(leading.hi);
    let sum = base.hi.fast_two_sum(product.hi);

    // The small terms, in the order in which they are ready.
    let lo = scaled.lo.mul_add(leading.hi, product.lo + base.lo);
    let lo = lacking.mul_add(LOG2_E, lo) + sum.lo;
    DoubleWord {
        hi: sum.hi,
        lo: scaled.hi.mul_add((square * square).mul_add(series, leading.lo), lo),
    }
}

/// `n x^(n - 1)`. Unless `n` is a whole constant this is `n y / x`, which costs no second power, and
/// does not magnify the rounding of `n - 1`. The rare case is a `y` that has underflowed or overflowed.
fn slope_in_base<'s>(arguments: &[Expr<'s>], y: Expr<'s>) -> Expr<'s> {
    let (x, n) = (arguments[0], arguments[1]);
    match n.as_constant().and_then(Scalar::to_f64) {
        Some(0.0) => x.like(0.0),
        Some(whole) if whole.fract() == 0.0 && whole.abs() < two_to(x.mantissa_bits()) => {
            x.binary(Opcode::PowF, whole - 1.0) * whole
        }
        _ => {
            let quotient = y / x;
            let is_usual = y.unary(Opcode::IsNormal) & quotient.unary(Opcode::IsFinite);
            let as_written = || (n * x.binary(Opcode::PowF, n - 1.0)).unless(n.eq(0.0), 0.0);
            (n * quotient).rarely(!is_usual, as_written)
        }
    }
}
