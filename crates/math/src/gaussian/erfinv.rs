//! The inverses of erf, of erfc and of the normal distribution function.
//!
//! All three are erfinv of some y. With c = 1 - y^2, t = 1 - |y|, w = -log c and u = -log t,
//!
//! ```text
//! middle, c >= 2^-14:    erfinv y = y sqrt(π/4 + w - w R(w))
//! tail, which is rare:   erfinv y = ±sqrt(u - u T(√u - 3))
//! ```
//!
//! R and T are rational, and fall from 0.59 and 0.2 towards 0. The square root halves their errors,
//! and those of the logarithm. Each function finds t from its own argument, so a tail keeps all
//! its bits. Both tiers are alike.
//!
//! A machine that holds tables in registers needs no logarithm, division or root in the middle. The
//! leading bits of c pick a cell, and erfinv(y) / y is a polynomial in the distance from its centre.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use crate::logarithmic::log;
use crate::steps::*;

include!("generated/erfinv.rs");

/// The tail has the c below this.
const TAIL_START: f64 = two_to(-14);

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

pub(super) static ERFINV: Spec = Spec {
    names: &["erfinv"],
    derivative: Slope(|x, y| slope_of_inverse(y, x.lt(0.0), 1.0 - x, 1.0 + x)),
    domain: &[-1.0..=1.0],
    transfer: keeps_sign,
    bound: BOUND,
    everyday: &[-1.0..=1.0],
    test_intervals: &[0.99..=1.0],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1e-300], 8.86226925452758e-301),
        (&[-0.3], -0.2724627147267543),
        (&[0.9], 1.1630871536766743),
        (&[0.9999999999999999], 5.8635847487551676),
        (&[-0.0], 0.0),
        (&[-1.0], -INF),
        (&[2.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.58, 2.10], fast: [1.58, 2.10] },
    measured_f64: PerTier { precise: [1.61, 2.33], fast: [1.61, 2.33] },
    ..Spec::new(Opcode::ErfInv, Unary(erfinv))
};

/// It is +0 at either zero, as in SciPy.
fn erfinv(y: Expr, mode: Mode) -> Expr {
    let (y, complement) = (y + 0.0, y.like(1.0).residual(y, y));
    let middle = middle(y, None, complement, 1.0);
    or_tail(middle, complement, || tail(1.0 - y.abs(), 1.0, mode).copysign(y))
}

pub(super) static ERFCINV: Spec = Spec {
    names: &["erfcinv"],
    derivative: Slope(|x, y| -slope_of_inverse(y, x.gt(1.0), x, 2.0 - x)),
    domain: &[0.0..=2.0],
    bound: BOUND,
    everyday: &[0.0..=2.0],
    test_intervals: &[0.0..=0.01],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[5e-324], 27.21329321081295),
        (&[1e-20], 6.601580622355143),
        (&[0.3], 0.7328690779592169),
        (&[1.9], -1.1630871536766738),
        (&[1.0], -0.0),
        (&[0.0], INF),
        (&[2.0], -INF),
        (&[-1.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.68, 2.30], fast: [1.68, 2.30] },
    measured_f64: PerTier { precise: [1.55, 2.02], fast: [1.55, 2.02] },
    ..Spec::new(Opcode::ErfcInv, Unary(erfcinv))
};

/// -erfinv(q - 1).
fn erfcinv(q: Expr, mode: Mode) -> Expr {
    -shifted(q, 1.0, mode)
}

pub(super) static NDTRI: Spec = Spec {
    names: &["ndtri"],
    derivative: Slope(|x, y| slope_of_inverse(y * FRAC_1_SQRT_2, x.lt(0.5), 1.0 - x, x) * SQRT_2),
    domain: &[0.0..=1.0],
    bound: BOUND,
    everyday: &[0.0..=1.0],
    test_intervals: &[0.0..=0.01],
    // From mpmath, at 1,500 bits. The special values are SciPy's.
    known_values: &[
        (&[1e-300], -37.0470962993612),
        (&[0.025], -1.9599639845400543),
        (&[0.5000000000000001], 2.782916424671767e-16),
        (&[0.999], 3.090232306167813),
        (&[0.5], 0.0),
        (&[0.0], -INF),
        (&[1.0], INF),
        (&[2.0], f64::NAN),
    ],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.67, 2.10], fast: [1.67, 2.10] },
    measured_f64: PerTier { precise: [1.53, 1.90], fast: [1.53, 1.90] },
    ..Spec::new(Opcode::Ndtri, Unary(ndtri))
};

/// √2 erfinv(2 p - 1).
fn ndtri(p: Expr, mode: Mode) -> Expr {
    shifted(p + p, 2.0, mode)
}

/// `sqrt(scale) erfinv(q - 1)`, with `q - 1` as a double word.
fn shifted(q: Expr, scale: f64, mode: Mode) -> Expr {
    let (y, t) = (q.like(-1.0).fast_two_sum(q), q.at_most(2.0 - q));
    // Either of q and t serves if the square is not rounded.
    let end = if q.has_fma() { q } else { t };
    let complement = (end + end).sub_product(end, end);
    let middle = middle(y.hi, Some(y.lo), complement, scale);
    or_tail(middle, complement, || tail(t, scale, mode).copysign(y.hi))
}

/// `sqrt(scale) erfinv(y + y_lo)` in the middle, for a scale of 1 or 2.
fn middle<'s>(y: Expr<'s>, y_lo: Option<Expr<'s>>, complement: Expr<'s>, scale: f64) -> Expr<'s> {
    let has_tables = y.has_fma() && y.scope().features.tables;
    let factor = if has_tables { tabled(complement, scale) } else { factor(complement, scale) };
    let small = y * factor.lo;
    y.mul_add(factor.hi, y_lo.map_or(small, |y_lo| y_lo.mul_add(factor.hi, small)))
}

/// As [`factor`]. A cell is half a binade in f32 and a whole one in f64, so that a table takes
/// 128 bytes. The low word is up to a tenth of the first.
fn tabled(complement: Expr, scale: f64) -> DoubleWord {
    let tables = complement.by_type(CELLS_F32, CELLS_F64);
    let [doubled, constant, rest @ ..] = tables else { unreachable!("there are more tables") };
    let (bits, shift) = (complement.to_bits(), complement.by_type(22, 52));
    let cell = bits >> shift;
    let look_up = |table| cell.look_up(table, complement.ty());
    let r = complement - (bits & -1i64 << shift | 1i64 << (shift - 1)).from_bits();
    let slope = r.horner_in(cell, rest);
    match scale {
        1.0 => DoubleWord { hi: look_up(constant), lo: r * slope },
        _ => DoubleWord { hi: look_up(doubled), lo: r * SQRT_2 * slope },
    }
}

/// `sqrt(scale) erfinv(y) / y` in the middle, from `1 - y^2`. The scale is a power of two.
fn factor(complement: Expr, scale: f64) -> DoubleWord {
    // The tail replaces the lanes that break these bounds, so the logarithm needs no rare case.
    let complement = complement.known_within(Bounds { low: TAIL_START, high: 2.0 });
    let w = -log(complement, Mode { no_nans: true, no_infinities: true, ..Mode::PRECISE });
    let rest = w.rational(w.by_type(MIDDLE_F32, MIDDLE_F64));
    let [start, start_lo] = w.by_type(QUARTER_PI_F32, QUARTER_PI_F64);
    root(w.sub_product(w, rest).two_sum(start).plus_small(start_lo), scale)
}

/// `middle`, unless `1 - y^2` is in the tail, outside the domain or a NaN.
fn or_tail<'s>(
    middle: Expr<'s>,
    complement: Expr<'s>,
    tail: impl FnOnce() -> Expr<'s>,
) -> Expr<'s> {
    middle.rarely(complement.like(TAIL_START).exceeds(complement), tail)
}

/// `sqrt(scale) erfinv(1 - t)`.
fn tail(t: Expr, scale: f64, mode: Mode) -> Expr {
    let u = -log(t, mode.precisely());
    let rest = (u.sqrt() - 3.0).rational(u.by_type(TAIL_F32, TAIL_F64));
    root(u.fast_two_difference(u * rest), scale).rounded().unless(t.eq(0.0), INF)
}

/// `sqrt(scale * square)`. The low word is only within an eighth, which spares a division.
fn root(square: DoubleWord, scale: f64) -> DoubleWord {
    let square = if scale == 1.0 { square } else { square.map(|word| word * scale) };
    let hi = square.hi.sqrt();
    DoubleWord { hi, lo: (square.hi.residual(hi, hi) + square.lo) * hi.rough_half_reciprocal() }
}

/// `e^(y^2) sqrt(π) / 2`, given `erfc(y)` and `erfc(-y)`.
///
/// The exponential would magnify the error of `y`. It is `erfcx(|y|) / erfc(|y|)`, which does not.
fn slope_of_inverse<'s>(
    y: Expr<'s>,
    is_negative: Expr<'s>,
    upper_tail: Expr<'s>,
    lower_tail: Expr<'s>,
) -> Expr<'s> {
    let tail = upper_tail.unless(is_negative, lower_tail);
    let scaled = y.unless(is_negative, -y).unary(Opcode::Erfcx) * (1.0 / FRAC_2_SQRT_PI);
    (scaled / tail).unless(tail.eq(0.0), INF)
}
