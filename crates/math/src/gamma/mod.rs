//! The gamma function and the logarithm of its magnitude. Both tiers are alike.
//!
//! Each starts from log |Γ(x)| as a double word. For a = |x|,
//!
//! ```text
//! a < 1/2:         log Γ(a) = M(a) - log a
//! 1/2 <= a < 4:    log Γ(a) = M(a - 1)
//! a >= 4:          log Γ(a) = (a - 1/2) (log a - 1) + (log 2π - 1) / 2 + S(1 / a^2) / a
//! x < 0:           log |Γ(x)| = -log Γ(a) - log a - log |sin(π a) / π|
//!
//! M(u) = log Γ(1 + u) = u (u - 1) / (7/4 + u / 2 + R(u + 1/2)).
//! ```
//!
//! M has the zeros at 1 and 2 as exact factors. R and S are rational, and so small a share of their
//! sums that their rounding errors hardly count. A negative x is the rare case.

use crate::Family;
use crate::exponential::{Base, Reduced, times_power_of_two};
use crate::logarithmic::{double_word_log2, exponent_and_mantissa};
use crate::power::fine_double_word_log2;
use crate::steps::*;

include!("generated/gamma.rs");

pub(crate) const FAMILY: Family = Family { title: "gamma", specs: &[&GAMMA, &GAMMALN] };

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

/// A binary logarithm, from an exponent and a mantissa.
type Log2 = for<'s> fn(Expr<'s>, Expr<'s>) -> DoubleWord<'s>;

static GAMMA: Spec = Spec {
    names: &["gamma", "tgamma"],
    domain: &[0.0..=INF],
    bound: BOUND,
    everyday: &[0.1..=30.0],
    test_intervals: &[-5.0..=5.0, -45.0..=36.0, -185.0..=172.0],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.39, 1.34], fast: [1.39, 1.34] },
    measured_f64: PerTier { precise: [1.36, 1.28], fast: [1.36, 1.28] },
    ..Spec::new(Opcode::Gamma, Unary(gamma))
};

/// ±e^(log |Γ(x)|). An error in log a grows by the factor a, so it takes the logarithm of `pow`.
fn gamma(x: Expr, mode: Mode) -> Expr {
    let (a, log2) = (x.abs(), fine_double_word_log2);
    let (usual, log_a) = of_positive(a, log2);
    let (is_negative, no_sign) = (x.to_bits().lt(0), x.to_bits().like(0));
    let [hi, lo, sign] = x.scope().rare(is_negative, [usual.hi, usual.lo, no_sign], || {
        let DoubleWord { hi, lo } = reflected(a, usual, log_a, log2);
        // Γ is negative between -1 and 0, between -3 and -2, and so on.
        let is_even = floor(a).eq(floor(a * 0.5) * 2.0);
        [hi, lo, is_even.select(x.sign_bit(), 0)]
    });
    let log = hi.fast_two_sum(lo);
    let reduced = Reduced::new(log.hi, Base::E, 0).plus_small(log.lo);
    let size = times_power_of_two(reduced.power().rounded(), reduced.n, mode);
    // Rounding makes the small factorials exact.
    let size = size.unless(floor(a).eq(a), size.unary(Opcode::RoundEven));
    // The logarithm is a NaN at each pole, and where it overflows. Only a negative pole stays one.
    size.unless(is_nan(log.hi) & x.ge(0.0), INF).flip_sign(sign)
}

static GAMMALN: Spec = Spec {
    names: &["gammaln", "lgamma"],
    bound: BOUND,
    error_scale: Some(|x| if x[0] < 0.0 { 1.0 } else { 0.0 }),
    everyday: &[0.1..=100.0],
    test_intervals: &[0.0..=5.0, -25.0..=10.0],
    sweep_samples: Some(200_000),
    measured_f32: PerTier { precise: [1.44, 1.44], fast: [1.44, 1.44] },
    measured_f64: PerTier { precise: [1.06, 1.06], fast: [1.06, 1.06] },
    ..Spec::new(Opcode::GammaLn, Unary(gammaln))
};

/// log |Γ(x)|. For a negative x its terms can cancel, so there a ULP is taken at 1 or more.
fn gammaln(x: Expr, _: Mode) -> Expr {
    let (a, log2) = (x.abs(), double_word_log2);
    let (usual, log_a) = of_positive(a, log2);
    let y = usual.rounded().rarely(x.lt(0.0), || reflected(a, usual, log_a, log2).rounded());
    // The sums are NaNs at each pole, and where they overflow. The zero at 1 is positive.
    (y + 0.0).unless(is_nan(y) & x.eq(x), INF)
}

/// log Γ(a), and log a.
fn of_positive(a: Expr, log2: Log2) -> (DoubleWord, DoubleWord) {
    let (log_a, is_small) = (log(a, log2), a.lt(0.5));
    let middle = middle((a - 1.0).unless(is_small, a));
    let below_four = middle.unless(is_small, (-log_a).plus_smaller(middle));
    (below_four.unless(a.ge(4.0), stirling(a, log_a)), log_a)
}

/// M(u), for u from -1/2 to 3.
fn middle(u: Expr) -> DoubleWord {
    let rest = (u + 0.5).rational(u.by_type(MIDDLE_F32, MIDDLE_F64));
    let line = u.like(1.75).fast_two_sum(u * 0.5);
    let divisor = line.hi.fast_two_sum(rest).plus_small(line.lo);
    // The sum is exact in this order too for a u above 1, which has no bits below those of the result.
    u.like(-1.0).fast_two_sum(u).times_float(u).over(divisor)
}

fn stirling<'s>(a: Expr<'s>, log_a: DoubleWord<'s>) -> DoubleWord<'s> {
    let [offset, offset_lo] = a.by_type(OFFSET_F32, OFFSET_F64);
    let inverse = 1.0 / a;
    let series = (inverse * inverse).rational(a.by_type(STIRLING_F32, STIRLING_F64));
    let leading = DoubleWord { hi: log_a.hi - 1.0, lo: log_a.lo }.times_float(a - 0.5);
    let rest = a.like(offset).fast_two_sum(inverse.mul_add(series, offset_lo));
    leading.plus_smaller(rest)
}

/// log |Γ(-a)|, from log Γ(a) and log a.
fn reflected<'s>(
    a: Expr<'s>,
    log_gamma: DoubleWord<'s>,
    log_a: DoubleWord<'s>,
    log2: Log2,
) -> DoubleWord<'s> {
    let r = (a - a.unary(Opcode::RoundEven)).abs();
    let square = r * r;
    let sine = r.add_product(r, square * square.horner(r.by_type(SINE_F32, SINE_F64)));
    let log_sine = log(sine.hi, log2).plus_small(sine.lo / sine.hi);
    let sum = log_gamma.plus(log_a).plus(log_sine);
    -sum.hi.two_sum(sum.lo)
}

/// The natural logarithm. It has a NaN where it is not finite.
fn log(x: Expr, log2: Log2) -> DoubleWord {
    let [exponent, mantissa] = exponent_and_mantissa(x, Mode::PRECISE);
    let ln_2 = DoubleWord::constant(x, x.by_type(LN_2_F32, LN_2_F64));
    log2(exponent, mantissa).normalized().times(ln_2)
}

fn floor(x: Expr) -> Expr {
    x.unary(Opcode::Floor)
}

fn is_nan(x: Expr) -> Expr {
    x.ne(x)
}
