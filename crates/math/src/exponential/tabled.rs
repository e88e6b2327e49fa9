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
//! floats, and the polynomial divides by K.

use estrin_ir::Table;

use super::{Base, Reduced};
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
    /// `base^x`.
    pub fn new(base: Base, x: Expr<'s>, mode: Mode) -> Self {
        let (powers, polynomial) = constants(base, x, mode);
        let n = match base {
            Base::Two => x.round_to(step(powers)),
            _ => x.round_product_to(base.log2(), step(powers)),
        };
        let excess = Reduced::by(x, base, n).r.horner(polynomial);
        Tabled { n: n.value, entry: n.bits.look_up(powers, x.ty()), excess }
    }

    /// `2^(factor * x)`, with room left in either tier's bound for an error in `x`. `|factor * x.lo|`
    /// must be below 1/8, or 2 when fast.
    pub fn of_product(factor: Expr<'s>, x: DoubleWord<'s>, mode: Mode) -> Self {
        let (powers, polynomial) = match mode.is_fast() {
            true => constants(Base::Two, factor, mode),
            false => factor.by_type((&POWERS_F32, EXP2_FINE_F32), (&POWERS_F64, EXP2_FINE_F64)),
        };
        let n = factor.round_product_to(x.rounded(), step(powers));
        let r = factor.fma(x.lo, factor.product_minus(x.hi, n.value));
        let offset = if mode.is_fast() { r.like(polynomial[0]) } else { -surplus(n) };
        let excess = r.horner(&polynomial[1..]).fma(r, offset);
        Tabled { n: n.value, entry: n.bits.look_up(powers, r.ty()), excess }
    }

    /// The number without its power of two.
    pub fn mantissa(self) -> Expr<'s> {
        self.entry.fma(self.excess, self.entry)
    }

    pub fn exponent(self) -> Expr<'s> {
        self.n.unary(Opcode::Floor)
    }

    /// The number, if `|n|` is at most one and a half times the exponent bias, or is a NaN.
    pub fn rounded(self) -> Expr<'s> {
        self.mantissa().scale(self.exponent())
    }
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
    let Reduced { r, head, rest, .. } = Reduced::by(x, Base::E, n).plus_small(-surplus(n));
    let offset = x.like(1.0).two_sum(-scale);
    let beyond_linear = (r * r).fma(r.horner(SHORT_CURVE_F64), rest);
    scale.fma(head, -offset.lo.sub_product(scale, beyond_linear)) - offset.hi
}

/// The n for e^x, and 2^n rounded.
fn nearest_power(x: Expr) -> (Rounded, Expr) {
    let powers = x.by_type(&POWERS_F32, &POWERS_F64);
    let n = x.round_product_to(Base::E.log2(), step(powers));
    (n, n.bits.look_up(powers, x.ty()).scale(n.value.unary(Opcode::Floor)))
}

/// The table, and the polynomial for the excess.
fn constants(base: Base, like: Expr, mode: Mode) -> (&'static Table, &'static [f64]) {
    let [fast_f32, for_f32, for_f64] = match base {
        Base::E => [EXP_FAST_F32, EXP_F32, EXP_F64],
        Base::Two => [EXP2_FAST_F32, EXP2_F32, EXP2_F64],
        Base::Ten => [EXP10_FAST_F32, EXP10_F32, EXP10_F64],
    };
    match like.is_f32() {
        true if mode.is_fast() => (&POWERS_F32, fast_f32),
        true => (&ACCURATE_POWERS_F32, for_f32),
        false => (&ACCURATE_POWERS_F64, for_f64),
    }
}

/// 1 / N.
fn step(powers: &Table) -> f64 {
    1.0 / powers.0.len() as f64
}

/// How far the table's 2^(j / N) was rounded up, relative to itself.
fn surplus(n: Rounded) -> Expr {
    n.bits.look_up(n.value.by_type(&SURPLUSES_F32, &SURPLUSES_F64), n.value.ty())
}
