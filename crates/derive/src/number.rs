//! Arithmetic on a float or a complex number alike. The functions of formulas and of tensors use it too.

use estrin_ir::Opcode::*;
use estrin_ir::{Expr, Scope, Type};

pub fn is_inexact(ty: Type) -> bool {
    ty.is_float() || ty.is_complex()
}

fn part_type(ty: Type) -> Type {
    Type::Float(ty.format().expect("it is a float or a complex number"))
}

/// The type in which derivatives of a `ty` are computed. A narrow one is rounded once, at the end.
pub fn working_type(ty: Type) -> Type {
    if ty.is_float() && ty.bits() < 32 { Type::F32 } else { ty }
}

pub fn widened(x: Expr) -> Expr {
    convert(x, working_type(x.ty()))
}

/// To the precision of `like`. A real number stays real, and a complex one complex.
pub fn convert(x: Expr, like: Type) -> Expr {
    let (from, to) = (x.ty(), like);
    if from == to || from.format() == to.format() {
        return x;
    }
    let to = part_type(to);
    map_parts(x, |part| part.cast(if part.ty().bits() < to.bits() { ExtF } else { TruncF }, to))
}

pub fn constant(scope: &Scope, ty: Type, real: f64) -> Expr<'_> {
    let real = scope.constant(part_type(ty), real);
    if ty.is_complex() { as_complex(real) } else { real }
}

pub fn like(x: Expr, real: f64) -> Expr {
    constant(x.scope(), x.ty(), real)
}

/// The value of a real constant.
pub fn known(x: Expr) -> Option<f64> {
    x.as_constant()?.to_f64()
}

pub fn parts(z: Expr<'_>) -> [Expr<'_>; 2] {
    [z.unary(ComplexRe), z.unary(ComplexIm)]
}

pub fn from_parts<'s>(real: Expr<'s>, imaginary: Expr<'s>) -> Expr<'s> {
    real.binary(ComplexCreate, imaginary)
}

pub fn as_complex(x: Expr) -> Expr {
    if x.ty().is_complex() { x } else { from_parts(x, x.like(0.0)) }
}

pub fn map_parts<'s>(x: Expr<'s>, mut step: impl FnMut(Expr<'s>) -> Expr<'s>) -> Expr<'s> {
    if !x.ty().is_complex() {
        return step(x);
    }
    let [real, imaginary] = parts(x).map(step);
    from_parts(real, imaginary)
}

pub fn times_i(z: Expr) -> Expr {
    let [real, imaginary] = parts(z);
    from_parts(-imaginary, real)
}

pub fn is_zero(x: Expr) -> Expr {
    if x.ty().is_complex() { x.binary(ComplexEq, like(x, 0.0)) } else { x.eq(0.0) }
}

pub fn negate(x: Expr) -> Expr {
    x.unary(if x.ty().is_complex() { ComplexNeg } else { NegF })
}

pub fn add<'s>(a: Expr<'s>, b: Expr<'s>) -> Expr<'s> {
    a.binary(if a.ty().is_complex() { ComplexAdd } else { AddF }, b)
}

pub fn subtract<'s>(a: Expr<'s>, b: Expr<'s>) -> Expr<'s> {
    a.binary(if a.ty().is_complex() { ComplexSub } else { SubF }, b)
}

/// Either factor may be real beside a complex one.
pub fn multiply<'s>(a: Expr<'s>, b: Expr<'s>) -> Expr<'s> {
    match (a.ty().is_complex(), b.ty().is_complex()) {
        _ if known(a) == Some(1.0) => b,
        _ if known(b) == Some(1.0) => a,
        (true, true) => a.binary(ComplexMul, b),
        (_, false) => map_parts(a, |part| part * b),
        (false, true) => map_parts(b, |part| a * part),
    }
}

/// The divisor may be real beside a complex dividend.
pub fn divide<'s>(a: Expr<'s>, b: Expr<'s>) -> Expr<'s> {
    if b.ty().is_complex() { a.binary(ComplexDiv, b) } else { map_parts(a, |part| part / b) }
}
