//! erfc from its value and its slope at the nearest point p of a table in memory.
//!
//! The points are the multiples of 1/128, of either sign. For `x = p + d`, with the M of
//! [`erf_rows`](super::erf_rows),
//!
//! ```text
//! erfc x = E (1 + ε - L d M),    E (1 + ε) = erfc p,    E L = -erfc' p,    |L d| < 0.08.
//! ```
//!
//! A row has room for the float E and for one more word, W. Neither ε nor L needs all of its bits, so
//! they share it. Its significand is 1 + m, where m is L over a constant. Its sign and exponent are
//! chosen so that W itself is within a third of ε, which leaves a sixth of an ULP of the rounding of E.

use crate::steps::*;

include!("generated/erfc_rows.rs");

/// For x from -4 to 10.125 in f32, and from -6 to 8 in f64.
pub(super) fn erfc(x: Expr) -> Expr {
    let multiple = multiple(x);
    let n = x.round_product_to(multiple, multiple / 128.0);
    from_point(n, x.sub_product(n.value, 1.0 / multiple))
}

/// `erfc(-x / √2) / 2`, for an f64 in the same range once it is scaled. Only its distance from p is rounded.
pub(super) fn ndtr(x: Expr) -> Expr {
    let (multiple, [hi, lo]) = (multiple(x), MINUS_ROOT_OF_HALF);
    let n = x.round_product_to(multiple * hi, multiple / 128.0);
    from_point(n, x.fma(lo, x.fma(hi, n.value * (-1.0 / multiple)))) * 0.5
}

/// The multiple of p that [`from_point`] wants as `n`.
fn multiple(like: Expr) -> f64 {
    like.by_type(0.125, 2.0)
}

fn from_point<'s>(n: Rounded<'s>, d: Expr<'s>) -> Expr<'s> {
    let [entry, word] = n.bits.look_up_row(d.by_type(&ROWS_F32, &ROWS_F64), d.ty());

    // |W| < 1, so these bits make it -(1 + m). What multiplies m d below is M times the constant.
    let minus_m_d = (word.to_bits() | d.bits_of(-1.0)).from_bits().fma(d, d);
    let excess = if d.is_f32() {
        // 1 / M = 1 + w + w^2 / 3, for w = p d + d^2 / 3.
        let eighth_of_w = d * d.fma(1.0 / 24.0, n.value);
        word + minus_m_d / eighth_of_w.horner(&[3.0 / 64.0, 3.0 / 8.0, 1.0])
    } else {
        // M = 40 (42 + v^2 + q (7 + v^2 / 20 + 7 q / 10)) / (1680 + 840 v + 180 v^2 + 20 v^3 + v^4),
        // for q = d^2 and v = x^2 - p^2. Without q, it comes from the Padé approximant of degree 4.
        let q = d * d;
        let v = n.value.fma(d, q);
        let even = v.fma(v, 42.0);
        let above = q.fma(q.fma(0.7, even.fma(0.05, 4.9)), even);
        let below = v.horner(&[1680.0, 840.0, 180.0, 20.0, 1.0].map(|term| term / 1024.0));
        minus_m_d.fma(above / below, word)
    };
    entry.fma(excess, entry)
}
