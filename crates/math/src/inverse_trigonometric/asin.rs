//! The inverse sine and cosine.
//!
//! For `a = |x|`, one polynomial P on `[0, 1]` serves both halves of the domain:
//!
//! ```text
//! a <= 1/2:   asin a = a + a c^2 P(c^2),                    c = 2 a
//! a >  1/2:   acos a = 2 asin(c / 2) = c + c c^2 P(c^2),    c = sqrt(2 - 2 a)
//! ```
//!
//! `c` is a chord of the unit circle. The rest follows from `asin x + acos x = π/2` and from the symmetry of
//! `asin`. `precise` adds back the errors of the root and of the float π/2. No lane is rare: outside
//! the domain the chord is a NaN.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::steps::*;

include!("generated/asin.rs");

pub(super) static ASIN: Spec = Spec {
    names: &["arcsin", "asin"],
    derivative: Slope(|x, _| one_minus_square(x).unary(Opcode::Rsqrt)),
    domain: &[-1.0..=1.0],
    image: with_slack(-FRAC_PI_2)..=with_slack(FRAC_PI_2),
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.68, 0.69], fast: [2.76, 2.76] },
    measured_f64: PerTier { precise: [0.76, 0.78], fast: [2.49, 2.50] },
    ..Spec::new(Opcode::Asin, Unary(asin))
};

/// The inverse sine.
fn asin<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let arc = Arc::new(x);
    let base = arc.is_near_one.select(x.like(FRAC_PI_2), 0.0);
    arc.added_to(base, arc.is_near_one.select(-arc.chord, x.abs()), mode).flip_sign(x.sign_bit())
}

pub(super) static ACOS: Spec = Spec {
    names: &["arccos", "acos"],
    derivative: Slope(|x, _| -one_minus_square(x).unary(Opcode::Rsqrt)),
    domain: &[-1.0..=1.0],
    image: 0.0..=with_slack(PI),
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.67, 0.69], fast: [2.54, 2.54] },
    measured_f64: PerTier { precise: [0.73, 0.76], fast: [1.45, 1.47] },
    ..Spec::new(Opcode::Acos, Unary(acos))
};

/// The inverse cosine.
fn acos<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    if mode.is_fast() && x.is_f32() {
        return acos_in_one_piece(x);
    }
    let (arc, sign) = (Arc::new(x), x.sign_bit());
    let base = FRAC_PI_2 - arc.is_near_one.select(x.like(FRAC_PI_2).flip_sign(sign), 0.0);
    arc.added_to(base, arc.is_near_one.select(arc.chord.flip_sign(sign), -x), mode)
}

/// `acos a = sqrt(1 - a) Q(a)` on all of `[0, 1]`, which spares the selects. In f64 Q would be too long.
fn acos_in_one_piece(x: Expr) -> Expr {
    let (a, sign) = (x.abs(), x.sign_bit());
    let base = FRAC_PI_2 - x.like(FRAC_PI_2).flip_sign(sign);
    (1.0 - a).sqrt().flip_sign(sign).mul_add(a.horner(OVER_ROOT_F32), base)
}

/// The arc over the chord if `x` is near ±1, and otherwise the arc whose sine is `x`.
#[derive(Clone, Copy)]
struct Arc<'s> {
    is_near_one: Expr<'s>,
    chord_squared: Expr<'s>,
    chord: Expr<'s>,
    /// The argument of the series: `chord^2` or `4 x^2`.
    square: Expr<'s>,
}

impl<'s> Arc<'s> {
    fn new(x: Expr<'s>) -> Self {
        let a = x.abs();
        let twice = a + a;
        let chord_squared = 2.0 - twice;
        let square = (twice * twice).at_most(chord_squared);
        Arc { is_near_one: a.gt(0.5), chord_squared, chord: chord_squared.sqrt(), square }
    }

    /// `base`, a multiple of pi / 2, plus the arc. `leading` is the arc's first term, with the
    /// sign that the arc is to have.
    fn added_to(self, base: Expr<'s>, leading: Expr<'s>, mode: Mode) -> Expr<'s> {
        let coefficients = base.by_type(SERIES_F32, SERIES_F64);
        // Machines with tables have the registers to hide one long chain.
        let series = match base.has_tables() {
            true => self.square.horner(coefficients),
            false => self.square.horner_or_even_odd(coefficients),
        };
        let cubic = leading * self.square;
        if mode.is_fast() {
            return cubic.mul_add(series, base + leading);
        }
        let sum = base.fast_two_sum(leading);
        let lo = base.mul_add(base.by_type(SHORTFALL_F32, SHORTFALL_F64), sum.lo);
        let remainder = self.chord_squared.residual(self.chord, self.chord);
        let lo =
            self.is_near_one.select(remainder, 0.0).mul_add(leading.rough_half_reciprocal(), lo);
        sum.hi + cubic.mul_add(series, lo)
    }
}
