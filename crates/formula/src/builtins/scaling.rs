//! Functions that scale a number by a power of two or of ten.

use std::cmp::Ordering;

use estrin_ir::{Expr, Flags, Opcode, Type};

/// The exponent bias and the width of the mantissa.
fn layout(x: Expr) -> (i32, i32) {
    let format = x.ty().format().expect("it is a float");
    (format.bias(), format.mantissa_bits() as i32)
}

fn resized(n: Expr<'_>, bits: u32) -> Expr<'_> {
    match n.ty().bits().cmp(&bits) {
        Ordering::Less => n.cast(Opcode::ExtSI, Type::Int(bits)),
        Ordering::Equal => n,
        Ordering::Greater => n.cast(Opcode::TruncI, Type::Int(bits)),
    }
}

/// `x * 2^n` for an f32 or an f64, rounded once.
///
/// Three normal powers of two reach from any finite number to zero and to infinity. The one furthest
/// from 1 comes last, so if an earlier product rounds, the result is zero in any case.
pub(super) fn ldexp<'s>(x: Expr<'s>, n: Expr<'s>) -> Expr<'s> {
    let (bias, digits) = layout(x);
    let clamp =
        |n: Expr<'s>, low: i32, high: i32| n.binary(Opcode::MaxSI, low).binary(Opcode::MinSI, high);
    let n = resized(clamp(n, 3 * (1 - bias), 3 * bias), 32);
    let last = clamp(n, 1 - bias, bias);
    let middle = clamp(n - last, 1 - bias, bias);
    let power = |n: Expr<'s>| (resized(n + bias, x.ty().bits()) << digits).from_bits();
    x.scope().without(Flags::INEXACT, || x * power(n - last - middle) * power(middle) * power(last))
}

/// `m` and the i32 `e` for which `x = m 2^e` and `1/2 <= |m| < 1`, of an f32 or an f64. A zero, an
/// infinity or a NaN is its own `m`, and has 0 for `e`.
pub(super) fn frexp(x: Expr<'_>) -> [Expr<'_>; 2] {
    let (bias, digits) = layout(x);
    x.scope().without(Flags::FAST, || {
        let is_small = x.abs().lt(1.0);
        let normal = x.unless(is_small, x * (1_u64 << digits) as f64);
        let field = normal.abs().to_bits() >> digits;
        // This is 2^(bias + 1 - field), which is normal whenever `normal` is.
        let factor = ((field ^ (2 * bias + 1)) << digits).from_bits();
        let exponent = resized(field, 32) - (bias - 1);
        let exponent = exponent.unless(is_small, exponent - digits);
        let is_regular = x.unary(Opcode::IsFinite) & x.ne(0.0);
        [is_regular.select(normal * factor * 0.25, x), is_regular.select(exponent, 0)]
    })
}

fn literal(decimals: Expr) -> i64 {
    decimals.as_constant().expect("`Promotion::Digits` makes it a constant").signed()
}

/// NumPy's method: it scales, rounds to even and scales back, each in the type of `x`.
pub(super) fn round<'s>(x: Expr<'s>, decimals: Expr<'s>) -> Expr<'s> {
    // NumPy's powers of ten are running products. They overflow before the 400th.
    let scale = (0..literal(decimals).unsigned_abs().min(400)).fold(1.0, |power, _| power * 10.0);
    x.scope().without(Flags::INEXACT, || match literal(decimals) {
        0 => x.unary(Opcode::RoundEven),
        1.. => (x * scale).unary(Opcode::RoundEven) / scale,
        _ => (x / scale).unary(Opcode::RoundEven) * scale,
    })
}

/// By way of f64, as in NumPy. The two casts go there and back.
pub(super) fn round_integer<'s>(n: Expr<'s>, decimals: Expr<'s>, casts: [Opcode; 2]) -> Expr<'s> {
    if literal(decimals) >= 0 {
        return n;
    }
    let rounded = round(n.cast(casts[0], Type::F64), decimals);
    resized(rounded.cast(casts[1], Type::I64), n.ty().bits())
}
