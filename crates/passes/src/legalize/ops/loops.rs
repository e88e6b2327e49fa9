//! The powers that need a loop.

use estrin_ir::{Expr, Scalar, Type};

use super::resize;

pub(super) fn float_power<'s>(base: Expr<'s>, exponent: Expr<'s>) -> Expr<'s> {
    let power = power_of_magnitude(base, base.like(1.0), exponent);
    match exponent.as_constant().map(Scalar::signed) {
        Some(0..) => power,
        Some(_) => 1.0 / power,
        None => exponent.lt(0).select(1.0 / power, power),
    }
}

/// With a negative exponent, only 1 and -1 have a power that does not truncate to 0.
pub(super) fn integer_power<'s>(base: Expr<'s>, exponent: Expr<'s>) -> Expr<'s> {
    let power = power_of_magnitude(base, base.like(1), exponent);
    match exponent.as_constant().map(Scalar::signed) {
        Some(0..) => power,
        _ => power.unless(exponent.lt(0) & base.abs().ne(1), 0),
    }
}

/// `base` to the power `|exponent|`, by squaring, from the exponent's lowest bit.
fn power_of_magnitude<'s>(base: Expr<'s>, one: Expr<'s>, exponent: Expr<'s>) -> Expr<'s> {
    if let Some(count) = exponent.as_constant().map(|constant| constant.signed().unsigned_abs()) {
        let (mut product, mut square) = (None, base);
        for bit in 0..u64::BITS - count.leading_zeros() {
            square = if bit == 0 { base } else { square * square };
            if count >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| product * square));
            }
        }
        return product.unwrap_or(one);
    }
    let is_narrow = exponent.ty().bits() < 32;
    let count = if is_narrow { resize(exponent, Type::I32, true) } else { exponent }.abs();
    let [product, ..] = base.scope().repeat(
        [one, base, count],
        |[_, _, count]| count.ne(0),
        |[product, square, count]| {
            [(count & 1).eq(0).select(product, product * square), square * square, count >> 1]
        },
    );
    product
}
