//! A float taken apart into a power of two and a mantissa near 1.

use crate::steps::*;

/// A number as `mantissa * 2^exponent`, with the mantissa in `[least, 2 * least)`.
///
/// For an irregular number both are wrong, but finite.
#[derive(Clone, Copy)]
pub(crate) struct Decomposed<'s> {
    number: Expr<'s>,
    least: f64,
    /// The number's bits, moved so that the exponent field steps at `least`, and so that the lowest
    /// regular number is the lowest integer. One addition thus serves the split and the test.
    moved: Expr<'s>,
    offset: u64,
}

impl<'s> Decomposed<'s> {
    /// `least` is between 1/2 and 1.
    pub fn new(number: Expr<'s>, least: f64) -> Self {
        let lowest = least * two_to(lowest_exponent(number));
        let offset = number.bits_of(-0.0) - number.bits_of(lowest);
        Decomposed { number, least, moved: number.to_bits() + offset, offset }
    }

    /// The exponent of a number that may be subnormal, and a decomposition that has its mantissa. For zero
    /// they make a tiny number, and for infinity a huge one.
    pub fn of_any_magnitude(number: Expr<'s>, least: f64) -> (Expr<'s>, Self) {
        let (is_small, lift) = (number.lt(least), number.mantissa_bits() + 1);
        let lifted = Decomposed::new(number.unless(is_small, number * two_to(lift)), least);
        let lift = is_small.select(number.like(f64::from(lift)), 0.0);
        (lifted.exponent() - lift, lifted)
    }

    /// Whether the number is negative, zero, subnormal or nearly so, infinite or a NaN.
    pub fn is_irregular(self) -> Expr<'s> {
        self.moved.gt(self.number.bits_of(self.number.largest()) + self.offset)
    }

    /// Whether it is known to be regular, infinite or a NaN.
    pub fn is_never_small(self) -> bool {
        self.number.bounds().low >= two_to(lowest_exponent(self.number))
    }

    /// As a float. Zero comes out as -0, so that adding a multiple of it keeps any zero's sign.
    pub fn exponent(self) -> Expr<'s> {
        let width = self.number.mantissa_bits();
        let field = (self.moved >> width | self.number.bits_of(two_to(width))).from_bits();
        -((two_to(width) + f64::from(self.field_at_one())) - field)
    }

    pub fn mantissa(self) -> Expr<'s> {
        ((self.moved & mantissa_mask(self.number)) + self.number.bits_of(self.least)).from_bits()
    }

    /// `2^exponent`.
    pub fn power(self) -> Expr<'s> {
        let bias = self.number.exponent_bias() - self.field_at_one();
        (self.field() + (i64::from(bias) << self.number.mantissa_bits())).from_bits()
    }

    /// `2^-exponent`, if that is normal.
    pub fn inverse_power(self) -> Expr<'s> {
        mirrored(self.number, self.least, 1.0)
    }

    /// The exponent times 2^23, and the mantissa, of an f32. This is one op shorter, for a user
    /// that multiplies the exponent anyway.
    pub fn in_place(self) -> [Expr<'s>; 2] {
        let x = self.number;
        let field = (x.to_bits() - x.bits_of(self.least)) & !mantissa_mask(x);
        [field.cast(Opcode::SIToFP, x.ty()), (x.to_bits() - field).from_bits()]
    }

    /// The bits of `moved` above its mantissa, in place.
    fn field(self) -> Expr<'s> {
        self.moved & !mantissa_mask(self.number)
    }

    /// Their value when the exponent is zero.
    fn field_at_one(self) -> i32 {
        2 * (self.number.exponent_bias() + 1) - lowest_exponent(self.number)
    }
}

/// [`Decomposed::inverse_power`] of `1 + v`. Where that sum is too large, or is not positive, this is
/// not positive either, or it is infinite.
pub(super) fn inverse_power_of_one_plus(v: Expr, least: f64) -> Expr {
    // The sum is negated so that its zero, which is +0, has the sign of the sums below zero.
    mirrored(-1.0 - v, least, -1.0)
}

/// `sign / 2^e`, where e is the exponent of `x`, with the sign of `x` too.
fn mirrored(x: Expr, least: f64, sign: f64) -> Expr {
    let (bits, mask) = (x.to_bits(), mantissa_mask(x));
    ((bits.like(x.bits_of(least) + x.bits_of(sign) + mask) - bits) & !mask).from_bits()
}

fn mantissa_mask(like: Expr) -> u64 {
    (1 << like.mantissa_bits()) - 1
}

/// The exponent of a normal power of two. That of 1 is +0.
pub(super) fn exponent_of_power(power: Expr) -> Expr {
    let (width, bias) = (power.mantissa_bits(), f64::from(power.exponent_bias()));
    if power.scope().features.scale {
        power.unary(Opcode::ExponentOf)
    } else if power.is_f32() {
        power.to_bits().cast(Opcode::SIToFP, power.ty()).mul_add(two_to(-width), -bias)
    } else {
        (power.to_bits() >> width | power.bits_of(two_to(width))).from_bits()
            - (two_to(width) + bias)
    }
}

/// The lowest exponent with which every mantissa makes a normal number.
fn lowest_exponent(like: Expr) -> i32 {
    2 - like.exponent_bias()
}
