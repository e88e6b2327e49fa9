//! The sine and the cosine.
//!
//! With `x = n π/2 + r` and `|r| <= π/4`, `n mod 4` picks `sin r` or `cos r`, and its sign. A sine and a
//! cosine together need both series. One alone needs only one in each lane, if it can look up the
//! coefficients, and it has the same bits either way. The cosine is the sine a quadrant ahead.
//!
//! Where looking up is slow, `fast` with FMA takes one longer series for `|r| <= π/2`. That is the quickest
//! way to one wave anywhere, but two of them cost more than the `precise` pair.
//!
//! The rare cases are those of the reductions in `quadrant`.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2};

use estrin_ir::Table;

use super::quadrant::{Quadrant, bit_on_top, is_odd, rounded_remainder, unless_huge};
use crate::literals::float_bits;
use crate::steps::*;

include!("generated/sin_cos.rs");

pub(super) static SIN: Spec = Spec {
    names: &["sin"],
    derivative: Slope(|x, _| x.unary(Opcode::Cos)),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.92, 0.98], fast: [2.03, 0.98] },
    measured_f64: PerTier { precise: [0.87, 0.91], fast: [3.19, 0.91] },
    ..Spec::new(Opcode::Sin, Unary(sin))
};

/// The sine.
pub(super) fn sin(x: Expr, mode: Mode) -> Expr {
    sine_ahead(x, 0, mode)
}

pub(super) static COS: Spec = Spec {
    names: &["cos"],
    derivative: Slope(|x, _| -x.unary(Opcode::Sin)),
    domain: &[FINITE],
    image: -1.0..=1.0,
    everyday: &[-10.0..=10.0],
    hard_cases: HardCases::Angles,
    measured_f32: PerTier { precise: [0.89, 0.94], fast: [2.03, 0.94] },
    measured_f64: PerTier { precise: [0.87, 0.90], fast: [3.23, 0.90] },
    ..Spec::new(Opcode::Cos, Unary(cos))
};

fn cos(x: Expr, mode: Mode) -> Expr {
    sine_ahead(x, 1, mode)
}

/// The very bits of [`sin`] and [`cos`], for less work.
pub(crate) fn sin_cos(x: Expr, mode: Mode) -> [Expr; 2] {
    match Method::of(x, mode) {
        Method::Precise => sine_and_cosine_of(Quadrant::of(x, 0, mode)),
        Method::Quadrants => fast_sine_and_cosine(x, mode),
        Method::HalfTurns => by_half_turns(x, [0, 1], mode),
    }
}

/// `sin(x - π/4 + small + quadrants π/2)`, for a `small` up to π/4 in magnitude. The sum is not rounded.
pub(crate) fn sine_an_eighth_behind<'s>(
    x: Expr<'s>,
    small: Expr<'s>,
    quadrants: i32,
    mode: Mode,
) -> Expr<'s> {
    sine_of(Quadrant::of(x, 0, mode).an_eighth_behind(small).ahead(quadrants))
}

/// `sin(x + ahead π/2)`, where `ahead` is 0 or 1.
fn sine_ahead(x: Expr, ahead: i32, mode: Mode) -> Expr {
    match Method::of(x, mode) {
        Method::Precise => sine_of(Quadrant::of(x, ahead, mode)),
        Method::Quadrants => fast_sine(x, ahead, mode),
        Method::HalfTurns => by_half_turns(x, [ahead], mode)[0],
    }
}

enum Method {
    /// A remainder in two words. `fast` without FMA takes it too.
    Precise,
    /// A remainder in one word, up to π/4.
    Quadrants,
    /// The same up to π/2.
    HalfTurns,
}

impl Method {
    fn of(x: Expr, mode: Mode) -> Method {
        match mode.is_fast() && x.has_fma() {
            false => Method::Precise,
            true if x.scope().features.pairs => Method::Quadrants,
            true => Method::HalfTurns,
        }
    }
}

/// Within 1 ULP. For the angle `r - e`,
///
/// ```text
/// sin = r - (e + r^3 P(r^2)),    cos = 1 - r (r/2 - (e + r^3 Q(r^2))).
/// ```
///
/// The innermost brackets are the tails. They are small, so `r^2` may be rounded in them.
pub(super) fn sine_and_cosine_of(quadrant: Quadrant) -> [Expr; 2] {
    let Quadrant { count, r, excess } = quadrant;
    let cosine = if r.has_fma() {
        r.like(1.0).sub_product(r, r.fma(0.5, -tail(quadrant, count.like(1))))
    } else {
        let DoubleWord { hi: square, lo } = r.two_product(r);
        let parabola = r.like(1.0).fast_two_difference(square * 0.5);
        let small = square * square * curve(square, count.like(1)) + (r * excess - lo * 0.5);
        parabola.plus_small(small).rounded()
    };
    turned(count, r - tail(quadrant, count.like(0)), cosine)
}

/// The first of [`sine_and_cosine_of`].
pub(super) fn sine_of(quadrant: Quadrant) -> Expr {
    let Quadrant { count, r, .. } = quadrant;
    if !r.scope().features.pairs {
        return sine_and_cosine_of(quadrant)[0];
    }
    let share = count.look_up(r.by_type(&SHARES_F32, &SHARES_F64), r.ty());
    // The sine in an even quadrant, and the cosine's outer bracket in an odd one.
    let series = r.fma(share, -tail(quadrant, count));
    if looks_up_quadrants(r) {
        // With s and c the sine and the cosine of `count π/2`, that times `c - r s`, plus s, is the result.
        let [s, c] = r.by_type(&AXES_F32, &AXES_F64).each_ref().map(|it| count.look_up(it, r.ty()));
        return series.fma(c.sub_product(r, s), s);
    }
    let (odd, top) = odd_and_top_bits(count);
    series.unless(odd, r.like(1.0).sub_product(r, series)).flip_sign(top.from_bits().sign_bit())
}

// The sine of 0 is -0, which changes no sum, not even a zero.
const SINES: [&str; 4] = ["-0", "1", "0", "-1"];
const COSINES: [&str; 4] = ["1", "0", "-1", "0"];
static AXES_F32: [Table; 2] = [Table(&float_bits(32, SINES)), Table(&float_bits(32, COSINES))];
static AXES_F64: [Table; 2] = [Table(&float_bits(64, SINES)), Table(&float_bits(64, COSINES))];

/// That of the sine if `cell` is even, and else that of the cosine.
fn tail<'s>(Quadrant { r, excess, .. }: Quadrant<'s>, cell: Expr<'s>) -> Expr<'s> {
    let square = r * r;
    (r * square).mul_add(curve(square, cell), excess)
}

/// P or Q.
fn curve<'s>(square: Expr<'s>, cell: Expr<'s>) -> Expr<'s> {
    square.horner_in(cell, square.by_type(CURVES_F32, CURVES_F64))
}

/// `sin r = r S(r^2)` and `cos r = C(r^2)`.
fn fast_sine_and_cosine(x: Expr, mode: Mode) -> [Expr; 2] {
    let [count, r] = Quadrant::roughly(x, 0, mode);
    let [s, c] = [0, 1].map(|cell| fast_curve(r * r, count.like(cell)));
    turned(count, r * s, c)
}

/// The first of [`fast_sine_and_cosine`], `ahead` quadrants on.
fn fast_sine(x: Expr, ahead: i32, mode: Mode) -> Expr {
    let [count, r] = Quadrant::roughly(x, ahead, mode);
    if looks_up_quadrants(r) {
        // With a polynomial for each quadrant, the sign is in the coefficients.
        let curve = (r * r).horner_in(count, x.by_type(SIGNED_CURVES_F32, SIGNED_CURVES_F64));
        return is_odd(count).select(curve, r * curve);
    }
    // Beside the sign, an odd count flips the exponent's top bit, which turns an infinity into 1.
    let (odd, top) = odd_and_top_bits(count);
    r.unless(odd, INF).flip_sign(top) * fast_curve(r * r, count)
}

/// S or C.
fn fast_curve<'s>(square: Expr<'s>, cell: Expr<'s>) -> Expr<'s> {
    square.horner_in(cell, square.by_type(FAST_CURVES_F32, FAST_CURVES_F64)).fma(square, 1.0)
}

/// `sin(x + ahead π/2)` for each of `aheads`, which is
///
/// ```text
/// sin((-1)^n (x - (n - ahead/2) π)),    n = round(x / π + ahead/2).
/// ```
fn by_half_turns<const N: usize>(x: Expr, aheads: [i32; N], mode: Mode) -> [Expr; N] {
    let usual = aheads.map(|ahead| {
        let n = if ahead == 0 { x } else { x + FRAC_PI_2 }.round_product_to(FRAC_1_PI, 1.0);
        let half_turns = if ahead == 0 { n.value } else { n.value - 0.5 };
        rounded_remainder(x, half_turns, 2.0).flip_sign(bit_on_top(n.bits, 0))
    });
    let angles = unless_huge(x, mode, usual, |Quadrant { count, r, .. }| {
        aheads.map(|ahead| turned(count, r, FRAC_PI_2 - r.abs())[ahead as usize])
    });
    // The constant term is not negative, which keeps the sign of a zero. The script says why the result
    // needs no clamp.
    angles.map(|r| r.fma((r * r).horner(x.by_type(WIDE_SINE_F32, WIDE_SINE_F64)), r))
}

/// The sine and the cosine of an angle `count` quadrants past one for which they are given.
fn turned<'s>(count: Expr<'s>, sine: Expr<'s>, cosine: Expr<'s>) -> [Expr<'s>; 2] {
    let (odd, top) = (is_odd(count), bit_on_top(count, 1));
    let top_ahead = top + (1i64 << (count.ty().bits() - 2));
    [
        odd.select(cosine, sine).flip_sign(top.from_bits().sign_bit()),
        odd.select(sine, cosine).flip_sign(top_ahead.from_bits().sign_bit()),
    ]
}

/// Whether `count` is odd, and its two low bits moved to the top. Both come from twice the count, since
/// that is what AVX2 looks up f64s by, and the count itself then needs no register.
fn odd_and_top_bits(count: Expr) -> (Expr, Expr) {
    let doubled = count + count;
    (bit_on_top(doubled, 1).lt(0), bit_on_top(doubled, 2))
}

/// Whether a `Lookup` of one of four is one instruction.
fn looks_up_quadrants(like: Expr) -> bool {
    like.has_tables() || like.is_f32() && like.scope().features.pairs
}
