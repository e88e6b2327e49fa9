//! Conversions to and from bf16, f8E8M0FNU and f4E2M1FN, in integer ops. Each is given the result's type.

use estrin_ir::{Expr, FloatPredicate, Opcode, Type};

/// The bits of a narrow float, extended with zeros to an i32.
fn code(x: Expr<'_>) -> Expr<'_> {
    x.to_bits().cast(Opcode::ExtUI, Type::I32)
}

fn from_code(code: Expr<'_>, to: Type) -> Expr<'_> {
    code.cast(Opcode::TruncI, Type::Int(to.bits())).cast(Opcode::Bitcast, to)
}

fn resized(x: Expr<'_>, to: Type) -> Expr<'_> {
    match x.ty().bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => x.cast(Opcode::ExtF, to),
        std::cmp::Ordering::Equal => x,
        std::cmp::Ordering::Greater => x.cast(Opcode::TruncF, to),
    }
}

pub fn from_bf16(x: Expr<'_>, _: Type) -> Expr<'_> {
    (code(x) << 16).from_bits()
}

pub fn to_bf16(x: Expr<'_>, to: Type) -> Expr<'_> {
    let bits = x.to_bits();
    let rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
    from_code(rounded.unless(x.ne(x), 0x7fc0), to)
}

/// A scale is an exponent alone. The least one is subnormal in f32, and the greatest code is NaN.
pub fn from_scale(x: Expr<'_>, to: Type) -> Expr<'_> {
    let code = code(x);
    let bits = (code << 23).unless(code.eq(0), 1 << 22).unless(code.eq(0xff), 0x7fc0_0000);
    resized(bits.from_bits(), to)
}

/// Keeps the exponent field, as the microscaling formats prescribe, rather than rounding.
pub fn to_scale(x: Expr<'_>, to: Type) -> Expr<'_> {
    from_code(resized(x, Type::F32).to_bits() >> 23, to)
}

pub fn from_f4(x: Expr<'_>, to: Type) -> Expr<'_> {
    let (code, half) = (code(x), 0.5f32.to_bits());
    let magnitude = code & 7;
    let bits = magnitude.lt(2).select(magnitude * half, (magnitude << 22) + half);
    resized((bits | ((code >> 3) << 31)).from_bits(), to)
}

/// The format has no infinity and no NaN, so both become 6.
pub fn to_f4(x: Expr<'_>, to: Type) -> Expr<'_> {
    const MAGNITUDES: [f64; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
    let (magnitude, mut nearest) = (x.abs(), x.scope().constant(Type::I32, 0));
    for (code, pair) in (1..).zip(MAGNITUDES.windows(2)) {
        let past = if code % 2 == 0 { FloatPredicate::Uge } else { FloatPredicate::Ugt };
        nearest = nearest.unless(magnitude.cmpf(past, pair[0].midpoint(pair[1])), code);
    }
    from_code(x.to_bits().lt(0).select(nearest | 8, nearest), to)
}
