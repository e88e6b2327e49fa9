//! b^r as one float, after a reduction that often spares the polynomial a product.
//!
//! In bases e and 10 it gives a multiple of the remainder r = x - n log_b 2:
//!
//! ```text
//! A r = A x - B n,    A = B log2 b.
//! ```
//!
//! B is so short that B n is exact, and is chosen so that A is very nearly a float. One FMA then
//! gives A r with one rounding. Many B will do, so one is taken for which the polynomial in A r has a
//! power of two as its leading coefficient. The exponent of the result can take that over.
//! In base 2, A = B = 1.

use super::{Base, Reduced};
use crate::steps::*;

include!("generated/stretched.rs");

/// base^x as 2^n base^r.
#[derive(Clone, Copy)]
pub(super) struct Stretched<'s> {
    base: Base,
    pub n: Rounded<'s>,
    /// A r.
    variable: Expr<'s>,
    polynomial: &'static [f64],
}

impl<'s> Stretched<'s> {
    /// The bits of `n` count from `origin`. `precise` needs FMA.
    pub fn new(x: Expr<'s>, base: Base, origin: i32, mode: Mode) -> Self {
        let Reduced { n, r, .. } = Reduced::new(x, base, origin);
        let ([a, b], polynomial) = match (base, mode.is_fast(), x.is_f32()) {
            (Base::Two, fast, _) => {
                return Stretched { base, n, variable: r, polynomial: base.polynomial(r, fast) };
            }
            (Base::E, false, true) => (EXP_PRECISE_FACTORS_F32, EXP_PRECISE_F32),
            (Base::E, false, false) => (EXP_PRECISE_FACTORS_F64, EXP_PRECISE_F64),
            (Base::E, true, true) => (EXP_FAST_FACTORS_F32, EXP_FAST_F32),
            (Base::E, true, false) => (EXP_FAST_FACTORS_F64, EXP_FAST_F64),
            (Base::Ten, false, true) => (EXP10_PRECISE_FACTORS_F32, EXP10_PRECISE_F32),
            (Base::Ten, false, false) => (EXP10_PRECISE_FACTORS_F64, EXP10_PRECISE_F64),
            (Base::Ten, true, true) => (EXP10_FAST_FACTORS_F32, EXP10_FAST_F32),
            (Base::Ten, true, false) => (EXP10_FAST_FACTORS_F64, EXP10_FAST_F64),
        };
        let shifter = 1.5 * two_to(x.mantissa_bits());
        let variable = match (x.has_fma(), origin) {
            (false, _) => r * a,
            // The constant that rounded n then has two bits, so its product with B is exact too.
            (true, 0) => x.fma(a, n.bits.from_bits().fma(-b, shifter * b)),
            (true, _) => x.fma(a, n.value * -b),
        };
        Stretched { base, n, variable, polynomial }
    }

    /// The lift that makes the leading coefficient 1, in bases e and 10.
    pub fn monic_lift(x: Expr, mode: Mode) -> i32 {
        if mode.is_fast() || x.is_f32() { 0 } else { 25 }
    }

    /// 2^`lift` base^r by Horner's rule. The lift must be small enough to change no other bit.
    pub fn horner(self, lift: i32) -> Expr<'s> {
        self.variable.horner(&scaled_by(two_to(lift), self.polynomial))
    }

    /// base^r for f64 in `fast`, as (Q + A r P) / (Q - A r P). P and Q are quadratics in (A r)^2.
    pub fn quotient(self) -> Expr<'s> {
        let halves = match self.base {
            Base::E => EXP_HALVES_F64,
            Base::Two => EXP2_HALVES_F64,
            Base::Ten => EXP10_HALVES_F64,
        };
        let r = self.variable;
        let [q, p] = halves.map(|half| (r * r).horner(half));
        r.mul_add(p, q) / q.sub_product(r, p)
    }
}
