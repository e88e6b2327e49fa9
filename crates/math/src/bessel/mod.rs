//! Bessel functions of orders 0 and 1. Both tiers are alike.
//!
//! Each has a form for small arguments and one for large ones. It computes both and chooses by lane,
//! so it needs no table and has no rare case of its own. Near 0 each rests on the power series of
//! the first kind, [`Series`]. Further out each is an [`Envelope`](envelope::Envelope) that falls as
//! 1 / √x, times a wave or an exponential.

mod envelope;
mod modified;
mod ordinary;
mod slopes;

mod constants {
    include!("generated/bessel.rs");
}

use crate::Family;
use crate::steps::*;

pub(crate) const FAMILY: Family = Family {
    title: "Bessel",
    specs: &[
        &ordinary::J0,
        &ordinary::J1,
        &ordinary::Y0,
        &ordinary::Y1,
        &modified::I0,
        &modified::I1,
        &modified::I0E,
        &modified::I1E,
        &modified::K0,
        &modified::K1,
        &modified::K0E,
        &modified::K1E,
    ],
};

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Zero,
    One,
}

impl Order {
    /// The one that goes with this order, and then with the type of `like`.
    fn pick<T>(self, like: Expr, for_zero: [T; 2], for_one: [T; 2]) -> T {
        let [for_f32, for_f64] = if self == Order::Zero { for_zero } else { for_one };
        like.by_type(for_f32, for_f64)
    }
}

/// J(a) or I(a) as `lead (1 + rest)`, for an a from 0 to 2:
///
/// ```text
/// lead = (a / 2)^order,    rest = a^2 P(a^2).
/// ```
#[derive(Clone, Copy)]
struct Series<'s> {
    lead: Expr<'s>,
    rest: Expr<'s>,
}

impl<'s> Series<'s> {
    fn new(order: Order, a: Expr<'s>, coefficients: &[f64]) -> Self {
        let lead = if order == Order::Zero { a.like(1.0) } else { a * 0.5 };
        let square = a * a;
        Series { lead, rest: square * square.horner(coefficients) }
    }

    /// `factor (1 + rest)`.
    fn times_sum(self, factor: Expr<'s>) -> Expr<'s> {
        factor.mul_add(self.rest, factor)
    }
}

/// The function of the first kind at `x`, from `y`, its value at |x|.
fn with_parity<'s>(order: Order, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    if order == Order::Zero { y } else { y.flip_sign(x.sign_bit()) }
}
