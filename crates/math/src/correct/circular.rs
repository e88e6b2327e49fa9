//! The circular functions and their inverses.

use std::f64::consts::SQRT_2;

use super::constants::*;
use super::{Real, Stage};
use crate::steps::*;

/// `x * rate / π + ahead`, as a whole number and a fraction of at most 1/2.
struct Reduced<'s> {
    /// The last bit of the whole number, in the place of a sign.
    parity: Expr<'s>,
    fraction: Real<'s>,
}

impl<'s> Reduced<'s> {
    /// `rate` is 1 or 2, and `ahead` is 0 or 1/2.
    ///
    /// No f32 has a fraction below 2^-31, unless it is small itself. So an estimate needs the product to
    /// 2^-75, and a few pieces of 1/π give that for all but a huge `x`.
    fn new(x: Expr<'s>, rate: f64, ahead: f64, stage: Stage) -> Self {
        let wide = stage.real(x).hi;
        if stage == Stage::Refinement {
            return Self::of_any(wide, rate, ahead);
        }
        let n = match ahead {
            0.0 => wide.round_product_to(rate * HALF_TURNS[0], 1.0),
            _ => wide.mul_add(rate * HALF_TURNS[0], ahead).round_to(1.0),
        };
        let pieces: &[f64] = if x.has_fma() { &HALF_TURNS } else { &SHORT_HALF_TURNS };
        let whole = n.value - ahead;
        let fraction = pieces.iter().fold(-whole, |sum, piece| wide.mul_add(rate * piece, sum));
        let [parity, fraction] =
            x.scope().rare(x.abs().gt(two_to(28)), [n.bits << 63, fraction], || {
                let Reduced { parity, fraction } = Self::of_any(wide, rate, ahead);
                [parity, fraction.hi]
            });
        Reduced { parity, fraction: stage.real(fraction) }
    }

    /// Payne and Hanek's reduction, to 2^-100. An f32 is so short that it needs no table: each piece
    /// of 1/π has an exact product with it, from which the even numbers are dropped.
    fn of_any(x: Expr<'s>, rate: f64, ahead: f64) -> Self {
        let terms = ALL_HALF_TURNS.map(|piece| {
            let product = x * (rate * piece);
            let may_be_whole = rate * piece * f64::from(f32::MAX) > 1.0;
            let even = || (product * 0.5).unary(Opcode::RoundEven) * 2.0;
            Stage::Refinement.real(if may_be_whole { product - even() } else { product })
        });
        let sum = terms[1..].iter().fold(terms[0], |sum, &term| sum + term);
        let n = (sum.hi + ahead).round_to(1.0);
        Reduced { parity: n.bits << 63, fraction: sum - (n.value - ahead) }
    }

    /// `sin(π (n + f)) = (-1)^n f P(f^2)`.
    fn sine(self) -> Real<'s> {
        let f = self.fraction;
        f.map(|word| word.flip_sign(self.parity)) * (f * f).polynomial(&SINE)
    }
}

pub(super) fn sin<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Reduced::new(x[0], 1.0, 0.0, stage).sine()
}

pub(super) fn cos<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    Reduced::new(x[0], 1.0, 0.5, stage).sine()
}

/// `tan(π f / 2) = f P(f^2) / (1 - f^2)`. An odd quadrant turns the quotient over, and negates it.
pub(super) fn tan<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let Reduced { parity, fraction: f } = Reduced::new(x[0], 2.0, 0.0, stage);
    let square = f * f;
    let above = f.map(|word| word.flip_sign(parity)) * square.polynomial(&TANGENT);
    let (below, is_odd) = (f.like(1.0) - square, parity.lt(0));
    above.unless(is_odd, below) / below.unless(is_odd, above)
}

/// One polynomial serves both halves of the domain, for `a = |x|`:
///
/// ```text
/// a <= 1/2:   asin a = a P(a^2)
/// a >  1/2:   acos a = c P(c^2 / 4),    c = sqrt(2 - 2 a)
/// ```
///
/// Gives whether `a > 1/2`, then the chord `c`, which is a NaN outside the domain, and then `P`.
fn arc<'s>(a: Real<'s>) -> (Expr<'s>, Real<'s>, Real<'s>) {
    // Each of these is exact in one word, where it is used.
    let chord_squared = a.hi.mul_add(-2.0, 2.0);
    let square = (a.hi * a.hi).at_most(chord_squared * 0.25);
    (a.hi.gt(0.5), a.like(chord_squared).sqrt(), a.like(square).polynomial(&ARC_SINE))
}

const HALF_PI: [f64; 2] = [2.0 * QUARTER_PI[0], 2.0 * QUARTER_PI[1]];

pub(super) fn asin<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let a = stage.real(a[0]);
    let (is_near_one, chord, series) = arc(a);
    a.unless(is_near_one, -chord).mul_add(series, a.like(0.0).unless(is_near_one, HALF_PI))
}

pub(super) fn acos<'s>(x: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let x = stage.real(x[0]);
    let (is_near_one, chord, series) = arc(x.map(Expr::abs));
    let signed = |it: Real<'s>| it.map(|word| word.flip_sign(x.hi.sign_bit()));
    let base = x.like(HALF_PI) - x.like(0.0).unless(is_near_one, signed(x.like(HALF_PI)));
    (-x).unless(is_near_one, signed(chord)).mul_add(series, base)
}

/// The angle of a point in the first quadrant, as `eighths π/4 + atan t`. A sum and a difference turn
/// the point back by 0, 1 or 2 eighths of a turn, which leaves `|t| <= tan(π/8)`.
fn turned<'s>(up: Real<'s>, across: Real<'s>) -> (Expr<'s>, Real<'s>) {
    let is_flat = up.hi.lt(across.hi * (SQRT_2 - 1.0));
    let is_steep = up.hi.gt(across.hi * (SQRT_2 + 1.0));
    let rise = up.unless(is_steep, 0.0) - across.unless(is_flat, 0.0);
    let run = across.unless(is_steep, 0.0) + up.unless(is_flat, 0.0);
    (up.hi.like(1.0).unless(is_steep, 2.0).unless(is_flat, 0.0), rise / run)
}

fn angle<'s>(eighths: Expr<'s>, t: Real<'s>) -> Real<'s> {
    let mut square = t * t;
    if t.is_refined() {
        // A tiny quotient of f32s may be a midpoint of subnormals, and then the cubic term decides.
        // So that is kept from vanishing. Any other quotient is 2^-49 or more from a midpoint.
        square = square.unless(square.hi.lt(two_to(-80)), two_to(-80));
    }
    t.mul_add(square.polynomial(&ARC_TANGENT), t.like(eighths) * QUARTER_PI)
}

pub(super) fn atan<'s>(a: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let a = stage.real(a[0]);
    let (eighths, t) = turned(a, a.like(1.0));
    angle(eighths, t)
}

pub(super) fn atan2<'s>(point: &[Expr<'s>], stage: Stage) -> Real<'s> {
    let [up, x] = [point[0], point[1]].map(|it| stage.real(it));
    // These stand for zero and infinity beside any f32. They leave no 0 / 0 and no ∞ / ∞.
    let (tiny, huge) = (two_to(-400), two_to(400));
    let (eighths, t) = turned(up.clamped(-INF, huge), x.map(Expr::abs).clamped(tiny, huge));
    // A negative `x` mirrors the angle in the y axis.
    let mirrored = |it: Expr<'s>| it.flip_sign(x.hi.sign_bit());
    angle(mirrored(eighths - 2.0) + 2.0, t.map(mirrored))
}
