//! Payne and Hanek's reduction, in floating point.

use estrin_ir::Table;

use super::quadrant::Quadrant;
use crate::steps::*;

include!("generated/huge.rs");

/// The quadrant of an `x` from 2 up to the largest finite value in magnitude.
///
/// `x` is a whole number times one of a few powers of two. For each of those, tables hold the
/// digits of 2/π that can change the product modulo 4: enough for the nearest that any float comes
/// to a multiple of π/2, which is 2^-30 in f32 and 2^-61 in f64.
pub(super) fn reduce(x: Expr) -> Quadrant {
    let tables = x.by_type(
        [&PIECE_0_F32, &PIECE_1_F32, &PIECE_2_F32, &PIECE_3_F32],
        [&PIECE_0_F64, &PIECE_1_F64, &PIECE_2_F64, &PIECE_3_F64],
    );
    reduce_by(x, tables)
}

/// The same for the angle `x ln 2`.
pub(super) fn reduce_ln_2_times(x: Expr) -> Quadrant {
    let tables = x.by_type(
        [&BINARY_0_F32, &BINARY_1_F32, &BINARY_2_F32, &BINARY_3_F32],
        [&BINARY_0_F64, &BINARY_1_F64, &BINARY_2_F64, &BINARY_3_F64],
    );
    reduce_by(x, tables)
}

/// `tables` hold the digits of the number of quadrants in a unit of `x`.
fn reduce_by<'s>(x: Expr<'s>, tables: [&'static Table; 4]) -> Quadrant<'s> {
    let (whole, [first, second, third, fourth]) = factors(x, tables);
    let [first, second, third] = [first, second, third].map(|piece| exact_product(whole, piece));

    // The pieces are aligned so that these sums are exact, whichever term is the greater.
    let turns = (first.hi * 0.25).unary(Opcode::RoundEven);
    let leading = first.hi.sub_product(turns, 4.0) + first.lo;
    let n = (leading + second.hi).round_to(1.0);
    let upper = (leading - n.value).fast_two_sum(second.hi);
    let lower = second.lo.fast_two_sum(third.hi);

    let least = whole.mul_add(fourth, third.lo) + lower.lo + upper.lo;
    from_quadrants(n.bits, upper.hi.two_sum(lower.hi).plus_small(least))
}

/// The angle of `count + fraction` quadrants.
pub(super) fn from_quadrants<'s>(count: Expr<'s>, fraction: DoubleWord<'s>) -> Quadrant<'s> {
    let r = fraction.times(half_pi(fraction.hi)).normalized();
    Quadrant::new(count, r.hi, -r.lo)
}

pub(super) fn half_pi(like: Expr) -> DoubleWord {
    DoubleWord::constant(like, like.by_type(HALF_PI_F32, HALF_PI_F64))
}

/// The whole number, and the pieces that go with the power of two that was taken out of `x`.
fn factors<'s>(x: Expr<'s>, tables: [&'static Table; 4]) -> (Expr<'s>, [Expr<'s>; 4]) {
    // The low bits of the exponent stay with the whole number, and the others pick a row.
    let kept = x.mantissa_bits() + x.by_type(3, 5);
    let sign_and_kept = (1u64 << (x.ty().bits() - 1)) | ((1 << kept) - 1);
    let unit_ulp = i64::from(x.exponent_bias() + x.mantissa_bits()) << x.mantissa_bits();
    let whole = ((x.to_bits() & sign_and_kept) + unit_ulp).from_bits();
    let row = x.to_bits() >> kept;
    (whole, tables.map(|table| row.look_up(table, x.ty())))
}

/// As `two_product`, but exact to the last bit in f64 without FMA too.
pub(super) fn exact_product<'s>(a: Expr<'s>, b: Expr<'s>) -> DoubleWord<'s> {
    if a.has_fma() || a.is_f32() {
        return a.two_product(b);
    }
    // Rounding one split, where the other truncates, keeps every partial product within 53 bits.
    let (hi, halves) = (a * b, b.split());
    let upper = (a.to_bits() + (1 << 26)).from_bits().leading_bits(26);
    let lower = a - upper;
    let lo = upper * halves.hi - hi + upper * halves.lo + lower * halves.hi + lower * halves.lo;
    DoubleWord { hi, lo }
}
