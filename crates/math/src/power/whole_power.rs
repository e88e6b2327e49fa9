//! Powers with a small whole exponent, which is a constant or is the same for a whole call.

use estrin_ir::Type;

use crate::steps::*;

/// Up to here, multiplying is both faster than a logarithm and easy to keep in range.
pub(super) const GREATEST_EXPONENT: f64 = 32.0;

/// `x^n` by squaring and multiplying, in double words so that the errors do not pile up.
///
/// In `fast`, plain products serve for the exponents whose errors sum to under 3 ULP.
pub(super) fn whole_power<'s>(x: Expr<'s>, n: i32, mode: Mode) -> Expr<'s> {
    if mode.is_fast() && (2..=5).contains(&n) {
        return by_squaring(x, n.unsigned_abs(), |power| power * power, |power| power * x);
    }
    let scale = |is_small: Expr<'s>, times_n: bool| {
        let shift = room(x).unsigned_abs().div_ceil(n.unsigned_abs()) as i32;
        let by = if times_n { -shift * n } else { shift };
        x.like(two_to(-by)).unless(is_small, two_to(by))
    };
    let inverse_if_negative = |plain: Expr<'s>| if n < 0 { 1.0 / plain } else { plain };
    in_range(x, |x| double_word_power(x, n), inverse_if_negative, scale)
}

/// As [`whole_power`], by the same steps, for an `n` that is known only when the call starts.
pub(super) fn invariant_whole_power<'s>(x: Expr<'s>, n: Expr<'s>, mode: Mode) -> Expr<'s> {
    // The digits of `|n|` after its leading one, from the top bit down, and how many they are.
    let bits = if n.is_f32() { n } else { n.cast(Opcode::TruncF, Type::F32) }.abs().to_bits();
    let (digits, count) = (bits << 9, (bits >> 23) - 127);
    let (is_negative, scope) = (n.lt(0.0), x.scope());
    let power = |x: Expr<'s>| {
        let with_digit = |square: DoubleWord<'s>, digits: Expr<'s>, count: Expr<'s>| {
            let product = || times(square.hi, Some(square.lo), x, x);
            let words = |it: DoubleWord<'s>| [it.hi, it.lo];
            let [hi, lo] = scope.branch(digits.lt(0), || words(product()), || words(square));
            [hi, lo, digits + digits, count - 1]
        };
        let [hi, lo, ..] = scope.repeat(
            with_digit(x.two_product(x), digits, count),
            |[.., count]| count.gt(0),
            |[hi, lo, digits, count]| with_digit(times(hi, Some(lo), hi, hi + hi), digits, count),
        );
        (is_negative.branch(|| reciprocal(hi, lo), || hi + lo), hi)
    };
    let scale = |is_small: Expr<'s>, times_n: bool| {
        let shift = (f64::from(room(x)) / n.abs()).unary(Opcode::Ceil);
        let by = if times_n { -shift * n } else { shift };
        x.like(1.0).binary(Opcode::Scale, is_small.select(by, -by))
    };
    let careful = || in_range(x, power, |plain| plain.unless(is_negative, 1.0 / plain), scale);
    if !mode.is_fast() {
        return careful();
    }
    let plain = || {
        let square = x * x;
        square * square.unless(n.eq(3.0), 1.0) * x.unless(n.eq(4.0), 1.0)
    };
    (n.ge(3.0) & n.le(5.0)).branch(plain, careful)
}

/// Scaled by 2 to this or to its negative, any power that is neither zero nor infinite is within
/// the bounds of [`in_range`].
fn room(x: Expr) -> i32 {
    3 * x.mantissa_bits() + 2
}

/// The first result of `power`, which is computed again on a scaled `x` if it is very large or small.
///
/// `scale` is told whether `|x| < 1`. It gives the factor for `x`, or else the one that undoes it in
/// the power.
fn in_range<'s>(
    x: Expr<'s>,
    power: impl Fn(Expr<'s>) -> (Expr<'s>, Expr<'s>),
    inverse_if_negative: impl Fn(Expr<'s>) -> Expr<'s>,
    scale: impl Fn(Expr<'s>, bool) -> Expr<'s>,
) -> Expr<'s> {
    // A low word is about 2^-mantissa_bits of its high word, and its own error as much less again.
    // Within these bounds, both words of the power and of its reciprocal are normal.
    let most = two_to(x.exponent_bias() - 2 * x.mantissa_bits());
    let (result, plain) = power(x);
    result.rarely(plain.abs().is_outside(1.0 / most, most), || {
        let is_small = x.abs().lt(1.0);
        let (result, plain) = power(x * scale(is_small, false));
        let plain = inverse_if_negative(plain);
        // The low word spoils a zero's sign, and makes an infinity a NaN.
        result.unless(result.ne(result) | plain.eq(0.0), plain) * scale(is_small, true)
    })
}

/// `x^n`, and `x^|n|` as plain products give it.
fn double_word_power<'s>(x: Expr<'s>, n: i32) -> (Expr<'s>, Expr<'s>) {
    // Only the first factor has no low word.
    let words = |it: DoubleWord<'s>| (it.hi, Some(it.lo));
    let square = |(hi, lo): (Expr<'s>, _)| words(times(hi, lo, hi, hi + hi));
    let (hi, lo) =
        by_squaring((x, None), n.unsigned_abs(), square, |(hi, lo)| words(times(hi, lo, x, x)));
    let lo = lo.expect("the exponent is at least 2");
    (if n > 0 { hi + lo } else { reciprocal(hi, lo) }, hi)
}

/// `hi * factor + lo * weight`.
fn times<'s>(
    hi: Expr<'s>,
    lo: Option<Expr<'s>>,
    factor: Expr<'s>,
    weight: Expr<'s>,
) -> DoubleWord<'s> {
    let product = hi.two_product(factor);
    DoubleWord { lo: lo.map_or(product.lo, |lo| lo.mul_add(weight, product.lo)), ..product }
}

fn reciprocal<'s>(hi: Expr<'s>, lo: Expr<'s>) -> Expr<'s> {
    let reciprocal = 1.0 / hi;
    let shortfall = hi.like(1.0).residual(reciprocal, hi).sub_product(reciprocal, lo);
    reciprocal.mul_add(shortfall, reciprocal)
}

/// Works through the bits of `n` from the top.
fn by_squaring<T>(base: T, n: u32, square: impl Fn(T) -> T, times_base: impl Fn(T) -> T) -> T {
    (0..n.ilog2()).rev().fold(base, |power, bit| match n >> bit & 1 {
        0 => square(power),
        _ => times_base(square(power)),
    })
}
