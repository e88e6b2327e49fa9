//! erf of an f64, from its value and its slope S at the nearest point p of a table in memory.
//!
//! For `a = p + d`,
//!
//! ```text
//! erf a = erf p + S d M,    M = the mean of e^(p^2 - t^2) for t from p to a.
//! ```
//!
//! M is near 1, and its series in p and d has the same coefficients at every point. So one short
//! rational function serves them all. Each tier's table reaches to just short of 6.

use crate::steps::*;

include!("generated/erf_rows.rs");

/// With `q = d^2` and `v = a^2 - p^2`, to within 2^-59,
///
/// ```text
/// M = (120 + 2 v^2 + 20 q + 2 q^2) / (120 + 60 v + 12 v^2 + v^3).
/// ```
///
/// Without q, that is `(1 - e^-v) / v` by the Padé approximant of degree 3. To round erf p would cost half
/// an ULP, so the table holds only its distance from a line, which is added last.
pub(super) fn precise(a: Expr) -> Expr {
    let cell = a.round_product_to(1.0 / SPACING, 1.0);
    let d = a.sub_product(cell.value, SPACING);
    let [off_line, slope] = cell.bits.look_up_row(&PRECISE_ROWS, a.ty());

    // M - 1 = (20 q + 2 q^2 - v g) / (120 + v (g + 2 v)), for g = 60 + 10 v + v^2.
    // v is quickest to find in units of twice the spacing, so every term is divided by that unit's cube.
    let scale = 0.5 / SPACING;
    let (q, v) = (d * d, d * d.fma(scale, cell.value));
    let (squared, cubed) = (scale * scale, scale * scale * scale);
    let g = v.horner(&[60.0 * squared, 10.0 * scale, 1.0]);
    let above = q.fma(q.fma(2.0 * cubed, 20.0 * cubed), -(v * g));
    let below = v.fma(v.fma(2.0 * scale, g), 120.0 * cubed);

    let [rise, knee] = LINE;
    let rest = slope.fma(d, (slope * d).fma(above / below, off_line));
    cell.value.at_most(knee).fma(rise, rest)
}

/// The series of `1 / M` is the shorter. Its terms in `p^2 d^4` and `p^4 d^4` are left out, which costs
/// up to 1.9 ULP:
///
/// ```text
/// 1 / M = 1 + p d + (1 + p^2 + p d / 2 + d^2 / 30) d^2 / 3.
/// ```
///
/// A third of that, written in `n = p / 3`, takes five steps once the quadratic form is factored.
pub(super) fn fast(a: Expr) -> Expr {
    let n = a.round_product_to(1.0 / 3.0, two_to(-10));
    let d = a.sub_product(n.value, 3.0);
    let [entry, third_of_slope] = n.bits.look_up_row(&FAST_ROWS, a.ty());

    // n^2 + n d / 6 + d^2 / 270 = u w
    let spread = f64::sqrt(7.0 / 15.0);
    let [u, w] = [1.0 + spread, 1.0 - spread].map(|root| d.fma(root / 12.0, n.value));
    let below = u.fma(w, 1.0 / 9.0).fma(d, n.value).fma(d, 1.0 / 3.0);
    third_of_slope.fma(d / below, entry)
}
