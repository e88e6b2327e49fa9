//! The inverses of erf, of erfc and of the normal distribution function.
//!
//! All three are erfinv of some y. With t = 1 - |y|, w = -log(1 - y^2) and u = -log t,
//!
//! ```text
//! middle, t >= 2^-15:    erfinv y = y sqrt(π/4 + w - w R(w))
//! tail, which is rare:   erfinv y = ±sqrt(u - u T(√u - 3))
//! ```
//!
//! R and T are rational, and fall from 0.59 and 0.2 towards 0. The square root halves their errors,
//! and those of the logarithm. Each function finds t from its own argument, so a tail keeps all
//! its bits. Both tiers are alike.

use crate::logarithmic::log;
use crate::steps::*;

include!("generated/erfinv.rs");

const TAIL_START: f64 = two_to(-15);

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

pub(super) static ERFINV: Spec = Spec {
    names: &["erfinv"],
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
    measured_f64: PerTier { precise: [1.62, 2.02], fast: [1.62, 2.02] },
    ..Spec::new(Opcode::ErfInv, Unary(erfinv))
};

/// It is +0 at either zero, as in SciPy.
fn erfinv(y: Expr, mode: Mode) -> Expr {
    let factor = factor(y.like(1.0).residual(y, y), 1.0);
    or_tail(y.mul_add(factor.hi, y * factor.lo), 1.0 - y.abs(), 1.0, mode).copysign(y + 0.0)
}

pub(super) static ERFCINV: Spec = Spec {
    names: &["erfcinv"],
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
    measured_f32: PerTier { precise: [1.44, 1.92], fast: [1.44, 1.92] },
    measured_f64: PerTier { precise: [1.61, 2.12], fast: [1.61, 2.12] },
    ..Spec::new(Opcode::ErfcInv, Unary(erfcinv))
};

/// -erfinv(q - 1).
fn erfcinv(q: Expr, mode: Mode) -> Expr {
    -shifted(q, 1.0, mode)
}

pub(super) static NDTRI: Spec = Spec {
    names: &["ndtri"],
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
    measured_f32: PerTier { precise: [1.34, 1.81], fast: [1.34, 1.81] },
    measured_f64: PerTier { precise: [1.40, 1.83], fast: [1.40, 1.83] },
    ..Spec::new(Opcode::Ndtri, Unary(ndtri))
};

/// √2 erfinv(2 p - 1).
fn ndtri(p: Expr, mode: Mode) -> Expr {
    shifted(p + p, 2.0, mode)
}

/// `sqrt(scale) erfinv(q - 1)`, with `q - 1` as a double word.
fn shifted(q: Expr, scale: f64, mode: Mode) -> Expr {
    let (y, t) = (q.like(-1.0).fast_two_sum(q), q.at_most(2.0 - q));
    let factor = factor((t + t).sub_product(t, t), scale);
    let middle = y.hi.mul_add(factor.hi, y.hi.mul_add(factor.lo, y.lo * factor.hi));
    or_tail(middle, t, scale, mode).copysign(y.hi)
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

/// `middle`, unless `t` is in the tail, outside the domain or a NaN. The sign is left open.
fn or_tail<'s>(middle: Expr<'s>, t: Expr<'s>, scale: f64, mode: Mode) -> Expr<'s> {
    middle.rarely(t.like(TAIL_START).exceeds(t), || {
        let u = -log(t, mode.precisely());
        let rest = (u.sqrt() - 3.0).rational(u.by_type(TAIL_F32, TAIL_F64));
        root(u.fast_two_difference(u * rest), scale).rounded().unless(t.eq(0.0), INF)
    })
}

/// `sqrt(scale * square)`. The low word is only within an eighth, which spares a division.
fn root(square: DoubleWord, scale: f64) -> DoubleWord {
    let square = if scale == 1.0 { square } else { square.map(|word| word * scale) };
    let hi = square.hi.sqrt();
    DoubleWord { hi, lo: (square.hi.residual(hi, hi) + square.lo) * hi.rough_half_reciprocal() }
}
