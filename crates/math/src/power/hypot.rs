//! The length of a vector.

use crate::steps::*;

pub(super) static HYPOT: Spec = Spec {
    names: &["hypot"],
    derivative: Partials(&[Some(|x, y| weight_over(x[0], y)), Some(|x, y| weight_over(x[1], y))]),
    image: 0.0..=INF,
    everyday: &[-10.0..=10.0, -10.0..=10.0],
    measured_f32: PerTier { precise: [0.78, 0.78], fast: [1.20, 1.20] },
    measured_f64: PerTier { precise: [0.78, 0.78], fast: [1.20, 1.21] },
    ..Spec::new(Opcode::Hypot, Binary(hypot))
};

/// `sqrt(x^2 + y^2)`, without overflow or underflow on the way.
///
/// `precise` keeps the sum of the squares as a double word `S`, and corrects its rounded root `h` by one
/// Newton step, `h + (S - h^2) / (2 h)`. The rare case is a sum near overflow or underflow. There both
/// arguments are scaled by 2^±(3/4 bias), which brings the square of any finite one into range.
pub(crate) fn hypot<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> Expr<'s> {
    let [length, square] = length_and_square(x, y, mode);
    // From here up, the rounding errors of the squares are normal or too small to matter.
    let least = two_to(2 * x.mantissa_bits() - x.exponent_bias());
    length.rarely(square.is_outside(least, 0.5 * x.largest()), || {
        let far = two_to(x.exponent_bias() * 3 / 4);
        let is_small = square.lt(1.0);
        let scale = x.like(1.0 / far).unless(is_small, far);
        let [length, _] = length_and_square(x * scale, y * scale, mode);
        let length = length * x.like(far).unless(is_small, 1.0 / far);
        if mode.no_infinities {
            return length;
        }
        // An infinity wins even over a NaN.
        length.unless(x.abs().eq(f64::INFINITY) | y.abs().eq(f64::INFINITY), f64::INFINITY)
    })
}

fn length_and_square<'s>(x: Expr<'s>, y: Expr<'s>, mode: Mode) -> [Expr<'s>; 2] {
    if mode.is_fast() {
        let square = x.mul_add(x, y * y);
        return [square.sqrt(), square];
    }
    let (xx, yy) = (x.two_product(x), y.two_product(y));
    let square = xx.hi.at_least(yy.hi).fast_two_sum(yy.hi.at_most(xx.hi));
    let root = square.hi.sqrt();
    let remainder = square.hi.residual(root, root) + (square.lo + (xx.lo + yy.lo));
    [remainder.mul_add(root.rough_half_reciprocal(), root), square.hi]
}
