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
//! `asin`. `precise` adds back the errors of the root and of the float π/2. In f32, `acos` needs only the second
//! form, with a longer polynomial. No lane is rare: outside the domain the chord is a NaN.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::steps::*;

include!("generated/asin.rs");

pub(super) static ASIN: Spec = Spec {
    names: &["arcsin", "asin"],
    derivative: Slope(|x, _| one_minus_square(x).unary(Opcode::Rsqrt)),
    domain: &[-1.0..=1.0],
    image: with_slack(-FRAC_PI_2)..=with_slack(FRAC_PI_2),
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.68, 0.70], fast: [2.36, 2.37] },
    measured_f64: PerTier { precise: [0.76, 0.78], fast: [2.27, 2.29] },
    ..Spec::new(Opcode::Asin, Unary(asin))
};

/// The inverse sine.
fn asin<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let (a, arc) = (x.abs(), Arc::new(x));
    if mode.is_fast() {
        let leading = arc.is_near_one.select(arc.chord, a);
        let angle = arc.plus_curve(leading, leading);
        return angle.unless(arc.is_near_one, FRAC_PI_2 - angle).flip_sign(x.sign_bit());
    }
    // The chord is rounded again, to what `hi` really lacks of π/2. One remainder then holds both errors.
    let hi = FRAC_PI_2 - arc.chord;
    let chord = FRAC_PI_2 - hi;
    let lo =
        plus_root_error(x.like(-x.by_type(PI_LO_F32, PI_LO_F64) / 2.0), arc.chord_squared, chord);
    let excess = arc.square * arc.series;
    let angle = a.mul_add(excess, a).unless(arc.is_near_one, hi - chord.mul_add(excess, lo));
    angle.flip_sign(x.sign_bit())
}

pub(super) static ACOS: Spec = Spec {
    names: &["arccos", "acos"],
    derivative: Slope(|x, _| -one_minus_square(x).unary(Opcode::Rsqrt)),
    domain: &[-1.0..=1.0],
    image: 0.0..=with_slack(PI),
    everyday: &[-1.0..=1.0],
    measured_f32: PerTier { precise: [0.98, 0.79], fast: [2.54, 2.54] },
    measured_f64: PerTier { precise: [0.80, 0.80], fast: [1.20, 1.22] },
    ..Spec::new(Opcode::Acos, Unary(acos))
};

/// The inverse cosine.
fn acos<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    if x.is_f32() && (x.has_fma() || mode.is_fast()) {
        return acos_in_one_piece(x, mode);
    }
    // The result is the arc from 1/2 up. Below that it is `base` less the arc.
    let (arc, is_difference) = (Arc::new(x), x.le(0.5));
    let leading = arc.is_near_one.select(arc.chord, x);
    let base = arc.is_near_one.select(x.like(PI), FRAC_PI_2);
    let angle = if mode.is_fast() {
        arc.plus_curve(leading, leading)
    } else {
        let pi_lo = x.by_type(PI_LO_F32, PI_LO_F64);
        let lo = is_difference.select(x.like(-pi_lo), 0.0);
        let lo = plus_root_error(lo, arc.chord_squared, arc.chord);
        leading + arc.plus_curve(arc.is_near_one.select(lo, -pi_lo / 2.0), leading)
    };
    angle.unless(is_difference, base - angle)
}

/// `acos a = c + c Q(a)` on all of `[0, 1]`, which spares the selects. `fast` has the 1 and a factor of `sqrt 2`
/// in its polynomial. In f64 Q would be too long.
fn acos_in_one_piece<'s>(x: Expr<'s>, mode: Mode) -> Expr<'s> {
    let a = x.abs();
    if mode.is_fast() {
        let angle = (1.0 - a).sqrt() * a.horner(OVER_ROOT_F32);
        return angle.unless(x.to_bits().lt(0), PI - angle);
    }
    let (chord_squared, is_obtuse) = (2.0 - (a + a), x.lt(0.0));
    let chord = chord_squared.sqrt();
    let lo = plus_root_error(is_obtuse.select(x.like(-PI_LO_F32), 0.0), chord_squared, chord);
    let angle = chord + chord.fma(a.horner(OVER_CHORD_F32), lo);
    angle.unless(is_obtuse, PI - angle)
}

/// `addend + sqrt(square) - root`, roughly, for a `root` that is nearly right.
fn plus_root_error<'s>(addend: Expr<'s>, square: Expr<'s>, root: Expr<'s>) -> Expr<'s> {
    square.residual(root, root).mul_add(root.rough_half_reciprocal(), addend)
}

/// The arc over the chord if `x` is near ±1, and otherwise the arc whose sine is `x`.
#[derive(Clone, Copy)]
struct Arc<'s> {
    is_near_one: Expr<'s>,
    chord_squared: Expr<'s>,
    chord: Expr<'s>,
    /// `chord^2` or `4 x^2`. It does not wait for the root.
    square: Expr<'s>,
    /// P of that.
    series: Expr<'s>,
}

impl<'s> Arc<'s> {
    fn new(x: Expr<'s>) -> Self {
        let a = x.abs();
        let twice = a + a;
        let chord_squared = 2.0 - twice;
        let chord = chord_squared.sqrt();
        let square = (twice * twice).at_most(chord_squared);
        Arc { is_near_one: a.gt(0.5), chord_squared, chord, square, series: series(square) }
    }

    /// `addend`, plus all of the arc but its first term, which is `leading`.
    fn plus_curve(self, addend: Expr<'s>, leading: Expr<'s>) -> Expr<'s> {
        (leading * self.square).mul_add(self.series, addend)
    }
}

/// P. In f64 its coefficients are adapted, after Knuth, "Evaluation of polynomials by computer" (1962): a step by
/// `z^2 + a` gains two degrees for one product, which shortens the chain and spares the multipliers.
fn series(z: Expr) -> Expr {
    if z.is_f32() {
        return z.horner(SERIES_F32);
    }
    let square = z * z;
    let step = |sum: _, &[a, b, c]: &[f64; 3]| Expr::mul_add(sum, square + a, b).mul_add(z, c);
    STEPS_F64.as_chunks().0.iter().fold(z.horner(HEAD_F64), step)
}
