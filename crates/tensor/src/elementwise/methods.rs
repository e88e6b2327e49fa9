//! The steps of the ops that differ from NumPy's function, or that NumPy lacks.

use estrin_derive::number::{is_inexact, like, widened};
use estrin_formula::{Builtin, DType, DTypeExt, Kind};
use estrin_ir::Opcode::*;
use estrin_ir::{AttrData, Expr, Scalar, Type};

use super::Call;
use crate::attributes::{case, integer};
use crate::{Element, Elements, constant_value};

/// A small whole number in the operands' type.
pub(super) fn whole<'s>(call: &Call<'_, 's>, number: u8) -> Expr<'s> {
    let x = call.x[0];
    if is_inexact(x.ty()) { like(x, number.into()) } else { x.scope().bits(x.ty(), number.into()) }
}

/// Integers are rounded toward zero. A division by zero sets every bit, as it does in XLA.
pub(super) fn divide<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let opcode = match call.from.kind {
        Kind::Signed => DivSI,
        Kind::Unsigned => DivUI,
        _ => return call.numpy("divide"),
    };
    Some(by_integer(call, opcode, call.x[0].like(-1)))
}

/// It has the sign of the dividend. As in XLA, an integer over zero leaves all of itself.
pub(super) fn remainder<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let opcode = match call.from.kind {
        Kind::Signed => RemSI,
        Kind::Unsigned => RemUI,
        _ => return call.numpy("fmod"),
    };
    Some(by_integer(call, opcode, call.x[0]))
}

/// The division never sees a divisor of zero or an overflow, on which arith's may trap elsewhere.
fn by_integer<'s>(call: &Call<'_, 's>, opcode: estrin_ir::Opcode, by_zero: Expr<'s>) -> Expr<'s> {
    let (x, y) = (call.x[0], call.x[1]);
    let is_zero = y.eq(0);
    let is_undefined = match call.from.kind {
        Kind::Signed => is_zero | (x.eq(1_u64 << (x.ty().bits() - 1)) & y.eq(-1)),
        _ => is_zero,
    };
    x.binary(opcode, y.unless(is_undefined, 1)).unless(is_zero, by_zero)
}

/// Unlike Python's `//`, it is the floor of the rounded quotient.
pub(super) fn floor_divide<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    match call.from.kind {
        Kind::Float => Some((call.x[0] / call.x[1]).unary(Floor)),
        _ => call.numpy("floor_divide"),
    }
}

/// Unlike NumPy's, it keeps the sign of a zero.
pub(super) fn sign<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let x = call.x[0];
    match call.from.kind {
        Kind::Float => Some(x.unless(x.gt(0.0), 1.0).unless(x.lt(0.0), -1.0)),
        _ => call.numpy("sign"),
    }
}

/// Of complex numbers, it is the square of the distance.
pub(super) fn squared_difference<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let difference = call.numpy("subtract")?;
    call.numpy_of("multiply", &[call.numpy_of("conjugate", &[difference])?, difference])
}

/// NumPy's `function`, but 0 where the operand at `position` is, even if the other is a NaN.
pub(super) fn zero_with<'s>(
    call: &Call<'_, 's>,
    position: usize,
    function: &str,
) -> Option<Expr<'s>> {
    let zero = whole(call, 0);
    Some(call.numpy_of("equal", &[call.x[position], zero])?.select(zero, call.numpy(function)?))
}

/// Unlike NumPy's `clip`, it gives the lower bound if the bounds cross.
pub(super) fn clip_by_value<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    call.numpy_of("maximum", &[call.numpy_of("minimum", &[call.x[0], call.x[2]])?, call.x[1]])
}

pub(super) fn atan2<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    match call.from.kind {
        Kind::Complex => Some(call.x[0].binary(ComplexAtan2, call.x[1])),
        _ => call.numpy("arctan2"),
    }
}

/// As in XLA, the pole at 0 is a NaN like the others, where SciPy's is an infinity.
pub(super) fn digamma(x: Expr<'_>) -> Expr<'_> {
    x.unary(Digamma).unless(x.eq(0.0), f64::NAN)
}

/// Only of the orders 0 and 1, as a constant, which is how the derivatives of `lgamma` have it.
pub(super) fn polygamma<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let (ir, ty) = (call.ir, call.from.ty);
    let mut order = ir.defining_op(ir.operands(call.op)[0])?;
    if ir.op_name(order) == "stablehlo.broadcast_in_dim" {
        order = ir.defining_op(*ir.operands(order).first()?)?;
    }
    let [bits, _] = Elements::read(ir, constant_value(ir, order)?, call.from, &[])?.splat()?;
    match Scalar::new(ty, bits).to_f64()? {
        0.0 => Some(digamma(call.x[1])),
        1.0 => Some(call.x[1].unary(Trigamma)),
        _ => None,
    }
}

pub(super) fn leaky_relu<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let slope = match call.attribute("alpha") {
        Some(&AttrData::Float { ty: Type::F32, bits }) => f32::from_bits(bits as u32),
        Some(_) => return None,
        None => 0.2,
    };
    call.on_floats(|x| x[0].gt(0.0).select(x[0], x[0] * f64::from(slope)))
}

pub(super) fn is<'s>(call: &Call<'_, 's>, number: f64) -> Option<Expr<'s>> {
    call.from.ty.is_float().then(|| widened(call.x[0]).eq(number))
}

/// The op, and not the type, says whether the sign is shifted in.
pub(super) fn shift_right<'s>(call: &Call<'_, 's>, kind: Kind) -> Option<Expr<'s>> {
    call.from.kind.is_integer().then(|| Builtin::named("right_shift").compute(kind, call.x))?
}

pub(super) fn compare<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let function = match case(call.ir, call.op, "comparison_direction")? {
        "EQ" => "equal",
        "NE" => "not_equal",
        "LT" => "less",
        "LE" => "less_equal",
        "GT" => "greater",
        "GE" => "greater_equal",
        _ => return None,
    };
    match (case(call.ir, call.op, "compare_type"), call.from.kind) {
        (Some("TOTALORDER"), Kind::Float) => {
            // With all but the sign of a negative number inverted, floats are ordered as their bits.
            let key = |x: Expr<'s>| x.to_bits() ^ (x.to_bits().shr_signed(x.ty().bits() - 1) >> 1);
            Builtin::named(function).compute(Kind::Signed, &[key(call.x[0]), key(call.x[1])])
        }
        (None | Some("NOTYPE"), _)
        | (Some("FLOAT"), Kind::Float | Kind::Complex)
        | (Some("SIGNED"), Kind::Signed)
        | (Some("UNSIGNED"), Kind::Unsigned | Kind::Bool) => call.numpy(function),
        _ => None,
    }
}

pub(super) fn bitcast<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let (from, to) = (call.from.ty, call.to.ty);
    let opcode = if from.is_complex() || to.is_complex() { ComplexBitcast } else { Bitcast };
    (from.bits() == to.bits())
        .then(|| if from == to { call.x[0] } else { call.x[0].cast(opcode, to) })
}

/// As NumPy's `astype`, but a complex number is true only if its real part is, and a float that does
/// not fit an integer saturates.
pub(super) fn convert<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let (from, to, x) = (call.from, call.to, call.x[0]);
    let truncates = integer(call.ir, call.op, "Truncate").is_some_and(|it| it != 0);
    if from == to {
        return Some(x);
    } else if truncates && from.kind.is_inexact() && to.kind.is_inexact() {
        return None;
    }
    let x =
        if from.kind == Kind::Complex && to.kind != Kind::Complex { x.unary(ComplexRe) } else { x };
    let x = widened(x);
    let from = if x.ty().is_float() { DType::from_ir(x.ty()) } else { from.dtype() }?;
    Some(match to.dtype() {
        Some(_) if x.ty().is_float() && to.kind.is_integer() => saturate(x, to),
        Some(to) => estrin_formula::convert(x, from, to),
        None => estrin_formula::convert(x, from, DType::F64).cast(TruncF, to.ty),
    })
}

/// The specifications leave open what does not fit. This is what XLA gives, with 0 for a NaN.
fn saturate(x: Expr<'_>, to: Element) -> Expr<'_> {
    let is_signed = to.kind == Kind::Signed;
    let value_bits = to.ty.bits() - u32::from(is_signed);
    let limit = (1_u128 << value_bits) as f64;
    let least = if is_signed { -limit } else { 0.0 };
    let inside = x.unless(x.lt(least), least).unless(x.unary(IsNan), 0.0);
    let whole = inside.cast(if is_signed { FPToSI } else { FPToUI }, to.ty);
    whole.unless(x.ge(limit), u64::MAX >> (64 - value_bits))
}

/// Rounds the significand to nearest even. What then lies outside the range of the normal numbers
/// with so many exponent bits becomes an infinity or a zero.
pub(super) fn reduce_precision<'s>(call: &Call<'_, 's>) -> Option<Expr<'s>> {
    let (x, ty) = (call.x[0], call.from.ty);
    let format = ty.format().filter(|_| ty.is_float() && ty.bits() >= 16)?;
    let width = |name| u32::try_from(integer(call.ir, call.op, name)?).ok();
    let (exponent_bits, kept) =
        (width("exponent_bits").filter(|&it| it > 0)?, width("mantissa_bits")?);
    let mut bits = x.to_bits();
    if let dropped @ 1.. = format.mantissa_bits().saturating_sub(kept) {
        let below_half = (1_u64 << (dropped - 1)) - 1;
        bits = (bits + below_half + ((bits >> dropped) & 1)) & (u64::MAX << dropped);
    }
    let mut rounded = bits.cast(Bitcast, ty);
    if exponent_bits < format.exponent_bits() {
        let (bias, size) = ((1 << (exponent_bits - 1)) - 1, rounded.abs());
        let two_to = |exponent: i32| {
            let field = (exponent + format.bias()) as u64;
            x.scope().bits(ty, field << format.mantissa_bits())
        };
        let limited = size.unless(size.ge(two_to(bias + 1)), f64::INFINITY);
        rounded = limited.unless(size.lt(two_to(1 - bias)), 0.0).copysign(x);
    }
    Some(rounded.unless(x.unary(IsNan), x))
}
