//! The factor of a Bessel function that varies slowly for a large argument.

use crate::steps::*;

/// A function E(a) that falls as 1 / √a:
///
/// ```text
/// (16 E)^2 = q (1 + d0 + d1 z + z^2 R(z - z0)),    q = c / a,    z = q or q^2.
/// ```
///
/// One division gives both the leading term and the variable. The 16 keeps q normal up to the largest
/// a, and d0 makes up for the rounding of c. The rational function R is so small a share of the sum
/// that its rounding errors hardly count. The shift z0 is 0 but for I, whose R has poles near the
/// interval: in powers of z itself its terms would cancel.
pub(super) struct Envelope {
    /// c, d0, d1 and z0.
    pub leading: [f64; 4],
    pub rest: Rational,
}

impl Envelope {
    /// q.
    pub fn quotient<'s>(&self, a: Expr<'s>) -> Expr<'s> {
        self.leading[0] / a
    }

    /// E times `scale`, a power of two. The high word alone is within 1.5 ULP.
    pub fn scaled<'s>(&self, q: Expr<'s>, z: Expr<'s>, scale: f64) -> DoubleWord<'s> {
        let [_, d0, d1, z0] = self.leading;
        let excess = z.mul_add(z.mul_add((z - z0).rational(self.rest), d1), d0);
        // The excess is between -1/2 and 1, where `add_product` is still exact.
        let square = q.add_product(q, excess);
        let root = square.hi.sqrt();
        let lo = (square.hi.residual(root, root) + square.lo) * root.rough_half_reciprocal();
        DoubleWord { hi: root, lo }.map(|word| word * (scale / 16.0))
    }
}
