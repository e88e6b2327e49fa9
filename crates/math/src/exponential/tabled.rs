//! Exponentials with half the polynomial, for machines that hold a table in registers. After Tang,
//! "Table-driven implementation of the exponential function" (1989).
//!
//! n is rounded to multiples of 1 / N, for an N of 16 or 32, so r is N times smaller. With j / N the
//! fraction of n,
//!
//! ```text
//! b^x = 2^floor(n) 2^(j / N) b^r,    |r| <= log_b(2) / (2 N).
//! ```
//!
//! Rounding 2^(j / N) costs up to half an ULP, which a second table can give back. Where a quarter may be
//! lost, one table is enough. It holds K 2^(j / 16), for a K near 1 that brings all sixteen close to
//! floats, and the polynomial divides by K. `fast` moves the polynomial's leading coefficient into
//! the table.

use estrin_ir::Table;

use super::{Base, Reduced, expm1};
use crate::steps::*;

include!("generated/tabled.rs");

/// The number `2^floor(n) entry (1 + excess)`.
#[derive(Clone, Copy)]
pub(crate) struct Tabled<'s> {
    pub n: Expr<'s>,
    pub entry: Expr<'s>,
    pub excess: Expr<'s>,
}

impl<'s> Tabled<'s> {
    /// `base^x` to within 0.3 ULP, or with `halved` half of it.
    pub(super) fn new(base: Base, x: Expr<'s>, halved: bool) -> Self {
        let (powers, polynomial) = constants(base, x);
        let halves = x.by_type(&ACCURATE_HALVES_F32, &ACCURATE_HALVES_F64);
        let n = nearest_exponent(base, x, powers);
        let stretched = |[a, b]: [f64; 2]| x.fma(a, n.value * -b);
        // In f32, n leaves B too few bits for a stretched reduction.
        let r = match base {
            Base::E if !x.is_f32() => stretched(EXP_FACTORS_F64),
            Base::Ten if !x.is_f32() => stretched(EXP10_FACTORS_F64),
            _ => Reduced::by(x, base, n).r,
        };
        let entry = n.bits.look_up(if halved { halves } else { powers }, x.ty());
        Tabled { n: n.value, entry, excess: r.horner(polynomial) }
    }

    /// `2^(factor * x)` for an f32, with room left for an error in `x`. `|factor * x.lo|` must be below 1/8.
    pub fn of_product(factor: Expr<'s>, x: DoubleWord<'s>) -> Self {
        let n = factor.round_product_to(x.rounded(), step(&POWERS_F32));
        let r = factor.fma(x.lo, factor.product_minus(x.hi, n.value));
        let excess = r.horner(&EXP2_FINE_F32[1..]).fma(r, -surplus(n));
        Tabled { n: n.value, entry: n.bits.look_up(&POWERS_F32, r.ty()), excess }
    }

    /// The number without its power of two.
    pub fn mantissa(self) -> Expr<'s> {
        self.entry.fma(self.excess, self.entry)
    }

    pub fn exponent(self) -> Expr<'s> {
        self.n.unary(Opcode::Floor)
    }
}

/// `base^x`, with no clamp and no rare case.
///
/// Far out of range r is useless, but n is still near `x log2 base`. So any positive mantissa is scaled
/// to 0 or infinity, as long as it is finite where n is negative. A polynomial of even degree is positive.
pub(super) fn power(base: Base, x: Expr, mode: Mode) -> Expr {
    let (n, mantissa) = split_power(base, x, false, mode);
    let (Bounds { low, high }, far) = (x.bounds(), 1e4);
    let has_even_degree = mode.is_fast() || !x.is_f32();
    // x - n is never much more than the constant that rounds n, so its sixth power is finite.
    let is_finite = base == Base::Two || low > -far;
    let mantissa = if is_finite && has_even_degree || low > -far && high < far {
        mantissa
    } else {
        // This forces any bits into [1/2, 2).
        (mantissa.to_bits() & (x.bits_of(2.0) - 1) | x.bits_of(0.5)).from_bits()
    };
    mantissa.scale(n.unary(Opcode::Floor))
}

/// `e^a / 2` in `fast`, for `a >= 0`. It saturates as [`power`] does.
pub(super) fn fast_half_exp(a: Expr, mode: Mode) -> Expr {
    let (n, mantissa) = split_power(Base::E, a, true, mode);
    mantissa.scale(n.unary(Opcode::Floor))
}

/// n, and `base^x / 2^floor(n)`. In base e that may be `halved`.
fn split_power(base: Base, x: Expr, halved: bool, mode: Mode) -> (Expr, Expr) {
    let (powers, monic) = match (mode.tier, base, x.is_f32()) {
        (Tier::Fast, Base::E, true) if halved => (&EXP_MONIC_HALVES_F32, EXP_MONIC_F32),
        (Tier::Fast, Base::E, true) => (&EXP_MONIC_POWERS_F32, EXP_MONIC_F32),
        (Tier::Fast, Base::Two, true) => (&EXP2_MONIC_POWERS_F32, EXP2_MONIC_F32),
        (Tier::Fast, Base::Two, false) => (&EXP2_MONIC_POWERS_F64, EXP2_MONIC_F64),
        (Tier::Fast, Base::Ten, true) => (&EXP10_MONIC_POWERS_F32, EXP10_MONIC_F32),
        _ => {
            let power = Tabled::new(base, x, halved);
            return (power.n, power.mantissa());
        }
    };
    let n = nearest_exponent(base, x, powers);
    (n.value, n.bits.look_up(powers, x.ty()) * Reduced::by(x, base, n).r.horner(monic))
}

/// `e^x - 1 = (S - 1) + S (e^r - 1)` for `S = 2^n`, where `x` is not so low that `S` underflows.
///
/// n stops at the last finite S. That doubles r just before the result overflows, which the
/// polynomial can bear, and leaves no rare case.
pub(super) fn fast_expm1(x: Expr) -> Expr {
    let (n, scale) = nearest_power(x.at_most(x.by_type(88.7, 709.74)));
    let r = Reduced::by(x, Base::E, n).r;
    let slope = r.horner(x.by_type(SHORT_CURVE_F32, SHORT_CURVE_F64)).fma(r, 1.0);
    scale.fma(slope.fma(r, -surplus(n)), -(1.0 - scale))
}

/// As [`fast_expm1`], of an f64 for which `S` is finite. The rounding error of `S - 1` is added back.
pub(super) fn precise_expm1(x: Expr) -> Expr {
    let (n, scale) = nearest_power(x);
    let offset = x.like(1.0).two_sum(-scale);
    expm1::by_parts(x, n, scale, offset, -surplus(n), SHORT_CURVE_F64)
}

/// The n for e^x, and 2^n rounded.
fn nearest_power(x: Expr) -> (Rounded, Expr) {
    let powers = x.by_type(&POWERS_F32, &POWERS_F64);
    let n = nearest_exponent(Base::E, x, powers);
    (n, n.bits.look_up(powers, x.ty()).scale(n.value.unary(Opcode::Floor)))
}

/// The n for base^x and this table.
fn nearest_exponent<'s>(base: Base, x: Expr<'s>, powers: &Table) -> Rounded<'s> {
    match base {
        Base::Two => x.round_to(step(powers)),
        _ => x.round_product_to(base.log2(), step(powers)),
    }
}

/// The table, and the polynomial for the excess.
fn constants(base: Base, like: Expr) -> (&'static Table, &'static [f64]) {
    let [for_f32, for_f64] = match base {
        Base::E => [EXP_F32, EXP_F64],
        Base::Two => [EXP2_F32, EXP2_F64],
        Base::Ten => [EXP10_F32, EXP10_F64],
    };
    like.by_type((&ACCURATE_POWERS_F32, for_f32), (&ACCURATE_POWERS_F64, for_f64))
}

/// 1 / N.
fn step(powers: &Table) -> f64 {
    1.0 / powers.0.len() as f64
}

/// How far the table's 2^(j / N) was rounded up, relative to itself.
fn surplus(n: Rounded) -> Expr {
    n.bits.look_up(n.value.by_type(&SURPLUSES_F32, &SURPLUSES_F64), n.value.ty())
}
