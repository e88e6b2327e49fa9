//! Integer division without a divide instruction.

use estrin_ir::{Expr, IntPredicate, Opcode, Scalar, Type, two_to};

use super::pair;
use crate::legalize::guards::in_range;
use crate::legalize::known::{signed_width, unsigned_width};

pub(super) fn quotient<'s>(signed: bool, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let width_of = if signed { signed_width } else { unsigned_width };
    match d.as_constant() {
        Some(Scalar { bits: 0, .. }) => d,
        Some(d) if signed => by_signed_constant(n, d.signed()),
        Some(d) => by_unsigned_constant(n, unsigned_width(n), d.bits),
        None if n.ty() == Type::I32 && width_of(n).max(width_of(d)) <= 24 => {
            in_float(true, n, d, Type::F32)
        }
        None if width_of(n).max(width_of(d)) <= 53 => in_float(signed, n, d, Type::F64),
        None if signed => {
            let magnitude = by_reciprocal(n.abs(), d.abs());
            (n ^ d).lt(0).select(-magnitude, magnitude)
        }
        None => by_reciprocal(n, d),
    }
}

pub(super) fn remainder<'s>(signed: bool, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    match d.as_constant() {
        Some(Scalar { bits: 0, .. }) => d,
        Some(d) if !signed && d.bits.is_power_of_two() => n & (d.bits - 1),
        _ => {
            n - in_range(n, || n.binary(if signed { Opcode::DivSI } else { Opcode::DivUI }, d)) * d
        }
    }
}

/// A floor or ceiling division: the truncated one, moved by one if it fell on the wrong side.
pub(super) fn rounded_quotient<'s>(opcode: Opcode, n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let divisor = d.as_constant().map(Scalar::signed);
    if let (Opcode::FloorDivSI, Some(divisor @ 1..)) = (opcode, divisor) {
        return floor_by_constant(n, divisor.unsigned_abs());
    }
    let truncated = if opcode == Opcode::CeilDivUI { n.binary(Opcode::DivUI, d) } else { n / d };
    let mut inexact = n.ne(truncated * d);
    if matches!(divisor, None | Some(0)) {
        inexact = inexact & d.ne(0);
    }
    match opcode {
        Opcode::FloorDivSI => (inexact & (n ^ d).lt(0)).select(truncated - 1, truncated),
        Opcode::CeilDivSI => (inexact & (n ^ d).ge(0)).select(truncated + 1, truncated),
        _ => inexact.select(truncated + 1, truncated),
    }
}

/// Of integers that `float` holds exactly, the rounded quotient never reaches the next integer.
fn in_float<'s>(signed: bool, n: Expr<'s>, d: Expr<'s>, float: Type) -> Expr<'s> {
    let [into, back] =
        if signed { [Opcode::SIToFP, Opcode::FPToSI] } else { [Opcode::UIToFP, Opcode::FPToUI] };
    (n.cast(into, float) / d.cast(into, float)).cast(back, n.ty())
}

/// Unsigned 64-bit division. An estimate that is never too large gives all but the last 16 bits of
/// the quotient; the same estimate of what remains leaves at most 1.
fn by_reciprocal<'s>(n: Expr<'s>, d: Expr<'s>) -> Expr<'s> {
    let float = |x: Expr<'s>| x.cast(Opcode::UIToFP, Type::F64);
    // The four roundings of an estimate together add less than this takes away.
    let reciprocal = (1.0 - two_to(-50)) / float(d);
    let coarse = (float(n) * reciprocal).cast(Opcode::FPToUI, Type::I64);
    let rest = n - coarse * d;
    let fine = (float(rest) * reciprocal).cast(Opcode::FPToSI, Type::I32);
    let fine = fine.cast(Opcode::ExtUI, Type::I64);
    let last = (rest - fine * d).cmpi(IntPredicate::Uge, d);
    coarse + fine + last.cast(Opcode::ExtUI, Type::I64)
}

/// The least shift, and its multiplier, such that `n * multiplier >> (width + shift)` is `n / d` for
/// all `n` up to 2^`precision`: Granlund and Montgomery, "Division by invariant integers using
/// multiplication", 1994. The multiplier may need `width + 1` bits. `d` is below 2^63.
fn multiplier(d: u64, width: u32, precision: u32) -> (u128, u32) {
    let d = u128::from(d);
    let candidates = (0..).map(|shift| ((1u128 << (width + shift)).div_ceil(d), shift));
    let mut exact = candidates.filter(|&(multiplier, shift)| {
        multiplier * d - (1 << (width + shift)) <= 1 << (width + shift - precision)
    });
    exact.next().expect("a shift of ceil(log2(d)) is always enough")
}

/// `n * multiplier` and its shift, if the product fits in the `room` of one word.
fn short_product(n: Expr<'_>, precision: u32, d: u64, room: u32) -> Option<(Expr<'_>, u32)> {
    let (multiplier, shift) = multiplier(d, precision, precision);
    let fits = precision + multiplier.ilog2().max(shift) < room;
    fits.then(|| (n * multiplier as u64, precision + shift))
}

/// `n` is below 2^`precision`.
fn by_unsigned_constant(n: Expr<'_>, precision: u32, d: u64) -> Expr<'_> {
    let width = n.ty().bits();
    if d.is_power_of_two() {
        return n >> d.ilog2();
    }
    if d >> (width - 1) == 1 {
        return n.cmpi(IntPredicate::Uge, d).cast(Opcode::ExtUI, n.ty());
    }
    if let Some((product, shift)) = short_product(n, precision, d, width) {
        return product >> shift;
    }
    let (multiplier, shift) = multiplier(d, width, precision);
    let [_, high] = pair(Opcode::MulUIExtended, n, n.like(multiplier as u64));
    if multiplier >> width == 0 {
        high >> shift
    } else {
        // The multiplier's top bit adds `n`; this halves the sum without overflowing.
        (((n - high) >> 1) + high) >> (shift - 1)
    }
}

fn by_signed_constant(n: Expr<'_>, d: i64) -> Expr<'_> {
    let (width, magnitude) = (n.ty().bits(), d.unsigned_abs());
    // For a negative `n` a product's floor is one too low, even when `d` divides it.
    let toward_zero = |floor| (n >> (width - 1)) + floor;
    let quotient = if magnitude.is_power_of_two() {
        n.lt(0).select(n + (magnitude - 1), n).shr_signed(magnitude.ilog2())
    } else if let Some((product, shift)) =
        short_product(n, signed_width(n) - 1, magnitude, width - 1)
    {
        toward_zero(product.shr_signed(shift))
    } else {
        let (multiplier, shift) = multiplier(magnitude, width, width - 1);
        let [_, high] = pair(Opcode::MulSIExtended, n, n.like(multiplier as u64));
        let high = if multiplier >> (width - 1) == 0 { high } else { high + n };
        toward_zero(high.shr_signed(shift))
    };
    if d < 0 { -quotient } else { quotient }
}

/// The floor of a negative `n` over `d` is the complement of `!n / d`.
fn floor_by_constant(n: Expr<'_>, d: u64) -> Expr<'_> {
    if d.is_power_of_two() {
        return n.shr_signed(d.ilog2());
    }
    let signs = n.shr_signed(n.ty().bits() - 1);
    by_unsigned_constant(n ^ signs, signed_width(n) - 1, d) ^ signs
}
