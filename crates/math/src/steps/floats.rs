//! Clamping, rounding, signs and exponents, each in the form that takes the fewest instructions.

use estrin_ir::{Bounds, Expr, FloatPredicate, Opcode, Operand, Scalar, Type, two_to};

/// A number rounded by adding a constant so large that the bits to be dropped fall off the end.
#[derive(Clone, Copy)]
pub(crate) struct Rounded<'s> {
    /// The nearest multiple of the step.
    pub value: Expr<'s>,
    /// An integer whose low bits count the steps, in two's complement. The top 10 bits of an
    /// i32, and the top 13 of an i64, do not belong to the count.
    pub bits: Expr<'s>,
}

/// Steps on an f32 or an f64.
pub(crate) trait FloatSteps<'s>: Copy {
    fn is_f32(self) -> bool;

    /// Whether `mul_add` rounds once.
    fn has_fma(self) -> bool;

    /// Whether `Lookup`, `Scale`, `ExponentOf`, `MantissaOf` and `Fma` are all single instructions.
    fn has_tables(self) -> bool;

    /// The one of the two that goes with this type.
    fn by_type<T>(self, for_f32: T, for_f64: T) -> T {
        if self.is_f32() { for_f32 } else { for_f64 }
    }

    /// The width of the field below the exponent.
    fn mantissa_bits(self) -> i32 {
        self.by_type(23, 52)
    }

    fn exponent_bias(self) -> i32 {
        self.by_type(127, 1023)
    }

    /// The greatest finite number of this type.
    fn largest(self) -> f64 {
        self.by_type(f32::MAX.into(), f64::MAX)
    }

    /// The bits of `number`, rounded to this type.
    fn bits_of(self, number: f64) -> u64;

    /// `self - a * b`, fused where that is one instruction.
    fn sub_product(self, a: Self, b: impl Operand<'s>) -> Self;

    /// The lesser of the two; `self` if either is a NaN.
    fn at_most(self, limit: impl Operand<'s>) -> Self;

    /// The greater of the two; `self` if either is a NaN.
    fn at_least(self, limit: impl Operand<'s>) -> Self;

    /// As `at_most`, but `limit` if `self` is a NaN.
    fn capped(self, limit: f64) -> Self;

    /// The nearest number in `[low, high]`, or a NaN. An end that `self` is known to keep to is free.
    fn clamped(self, low: f64, high: f64) -> Self;

    /// `self > limit`, or either is a NaN.
    fn exceeds(self, limit: impl Operand<'s>) -> Self;

    /// Whether `self` is a NaN or not in `[low, high]`, where `+0 <= low`. Two integer ops.
    fn is_outside(self, low: f64, high: f64) -> Self;

    /// `1 / (2 * self)`, or up to an eighth more, in one integer op. It is exact at powers of two,
    /// and finite at zero.
    fn rough_half_reciprocal(self) -> Self;

    /// About `1 / sqrt(self)`, and finite at zero. The operand's last bit is set for that, which also keeps
    /// it from the powers of two at which Bochs, the emulator for AVX-512, gets the estimate wrong.
    fn rough_rsqrt(self) -> Self;

    /// The sign bit alone, as an integer.
    fn sign_bit(self) -> Self;

    /// `self`, negated where the integer `sign_bit` is not zero.
    fn flip_sign(self, sign_bit: Self) -> Self;

    /// `self` with all but the leading `count` bits of its significand cleared.
    fn leading_bits(self, count: i32) -> Self;

    /// The nearest multiple of `step`, a power of two, for `|self / step| < 2^(mantissa_bits - 1)`.
    fn round_to(self, step: f64) -> Rounded<'s>;

    /// As `round_to`, of `self * factor`.
    fn round_product_to(self, factor: impl Operand<'s>, step: f64) -> Rounded<'s>;

    /// The nearest whole number, with `bits` counting from `origin`.
    fn round_from(self, origin: i32) -> Rounded<'s>;

    /// As `round_from`, of `self * factor`.
    fn round_product_from(self, factor: impl Operand<'s>, origin: i32) -> Rounded<'s>;

    /// `self * 2^n`, where the integer `field` is `n << mantissa_bits` and the result is normal.
    fn add_to_exponent(self, field: Self) -> Self;

    /// `self * 2^n`, which may overflow or be subnormal; see [`Opcode::Scale`].
    fn scale(self, n: Self) -> Self;
}

impl<'s> FloatSteps<'s> for Expr<'s> {
    fn is_f32(self) -> bool {
        self.ty() == Type::F32
    }

    fn has_fma(self) -> bool {
        self.scope().features.fma
    }

    fn has_tables(self) -> bool {
        let features = self.scope().features;
        features.fma && features.tables && features.scale
    }

    fn bits_of(self, number: f64) -> u64 {
        Scalar::from_f64(self.ty(), number).expect("steps are on f32 and f64").bits
    }

    fn sub_product(self, a: Self, b: impl Operand<'s>) -> Self {
        if self.has_fma() { (-a).fma(b, self) } else { self - a * b }
    }

    fn at_most(self, limit: impl Operand<'s>) -> Self {
        let limit = self.like(limit);
        limit.lt(self).select(limit, self)
    }

    fn at_least(self, limit: impl Operand<'s>) -> Self {
        let limit = self.like(limit);
        limit.gt(self).select(limit, self)
    }

    fn capped(self, limit: f64) -> Self {
        self.like(limit).at_most(self)
    }

    fn clamped(self, low: f64, high: f64) -> Self {
        let known = self.bounds();
        let raised = if known.low < low { self.at_least(low) } else { self };
        let clamped = if known.high > high { raised.at_most(high) } else { raised };
        let [low, high] = [known.low, known.high].map(|end| end.clamp(low, high));
        clamped.known_within(Bounds { low, high })
    }

    fn exceeds(self, limit: impl Operand<'s>) -> Self {
        self.cmpf(FloatPredicate::Ugt, limit)
    }

    fn is_outside(self, low: f64, high: f64) -> Self {
        // With `low` moved to the least integer, a signed comparison serves for an unsigned one.
        let offset = self.bits_of(-0.0) - self.bits_of(low);
        (self.to_bits() + offset).gt(self.bits_of(high) + offset)
    }

    fn rough_half_reciprocal(self) -> Self {
        let bits = self.to_bits();
        (bits.like(self.bits_of(1.0) + self.bits_of(0.5)) - bits).from_bits()
    }

    fn rough_rsqrt(self) -> Self {
        (self.to_bits() | 1).from_bits().unary(Opcode::RsqrtEstimate)
    }

    fn sign_bit(self) -> Self {
        self.to_bits() & 1u64 << (self.ty().bits() - 1)
    }

    fn flip_sign(self, sign_bit: Self) -> Self {
        (self.to_bits() ^ sign_bit).from_bits()
    }

    fn leading_bits(self, count: i32) -> Self {
        (self.to_bits() & -1i64 << (self.mantissa_bits() + 1 - count)).from_bits()
    }

    fn round_to(self, step: f64) -> Rounded<'s> {
        let shifter = shifter(self, step);
        Rounded::from_sum(self + shifter, shifter)
    }

    fn round_product_to(self, factor: impl Operand<'s>, step: f64) -> Rounded<'s> {
        let shifter = shifter(self, step);
        Rounded::from_sum(self.mul_add(factor, shifter), shifter)
    }

    fn round_from(self, origin: i32) -> Rounded<'s> {
        let shifter = shifter(self, 1.0) + f64::from(origin);
        Rounded::from_sum(self + shifter, shifter)
    }

    fn round_product_from(self, factor: impl Operand<'s>, origin: i32) -> Rounded<'s> {
        let shifter = shifter(self, 1.0) + f64::from(origin);
        Rounded::from_sum(self.mul_add(factor, shifter), shifter)
    }

    fn add_to_exponent(self, field: Self) -> Self {
        (self.to_bits() + field).from_bits()
    }

    fn scale(self, n: Self) -> Self {
        self.binary(Opcode::Scale, n)
    }
}

/// Infinities count as whole.
pub fn is_whole(x: Expr) -> Expr {
    x.unary(Opcode::RoundEven).eq(x)
}

/// The middle of the binade in which neighbouring floats are `step` apart.
fn shifter(like: Expr, step: f64) -> f64 {
    1.5 * two_to(like.mantissa_bits()) * step
}

impl<'s> Rounded<'s> {
    fn from_sum(sum: Expr<'s>, shifter: f64) -> Self {
        Rounded { value: sum - shifter, bits: sum.to_bits() }
    }

    /// The count, moved to where a float keeps its exponent.
    pub fn exponent_field(self) -> Expr<'s> {
        self.bits << self.value.mantissa_bits()
    }

    /// 2^count, if the count starts from the exponent bias and the power is normal.
    pub fn power_of_two(self) -> Expr<'s> {
        self.exponent_field().from_bits()
    }
}
