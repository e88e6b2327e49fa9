//! Complex ops in terms of real ones. docs/reference/complex.md gives the bounds, and what each
//! flag changes.
//!
//! A recipe is the short formula, a test for the arguments that it gets wrong, and a slow path for
//! those. Its ops inherit the flags of the op that it replaces, but for the steps that `flags` wraps.
//!
//! Throughout, `z = x + iy`. "Worst measured" is the greatest error found in about 300,000 samples
//! of finite arguments, in `precise`, and is the greater of the figures with and without FMA.

mod arithmetic;
mod exponential;
mod faddeeva;
mod flags;
mod hyperbolic;
mod inverse;
mod logarithm;
mod number;
mod power;
mod roots;
mod scaling;
mod squares;

use estrin_ir::{Builder, Expr, MathFeatures, Op, Opcode, Scope, Type, Value, Values};

use number::Complex;

/// How much of the plane complex multiplication and division get right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComplexRange {
    /// Both are the short formulas.
    Basic,
    /// Division neither overflows nor underflows on the way, and recovers infinities.
    #[default]
    Improved,
    /// Multiplication recovers infinities too.
    Full,
}

/// The results of `op` in real ops, if it is a complex op that computes. Parts that are wider than
/// f64 have only the ops that need no recipe.
pub fn expand_complex(
    builder: &mut Builder,
    op: Op,
    range: ComplexRange,
    features: MathFeatures,
) -> Option<Values> {
    use Opcode::*;
    let opcode = builder.ir[op].opcode;
    let is_structural =
        matches!(opcode, ComplexConst | ComplexCreate | ComplexRe | ComplexIm | ComplexBitcast);
    if is_structural || !opcode.is_complex() {
        return None;
    }
    let operands = Values::from_slice(builder.ir.operands(op));
    let value = builder.express(features, |scope| expand(scope, opcode, &operands, range))?;
    Some(Values::from_slice(&[value]))
}

fn expand(scope: &Scope, opcode: Opcode, operands: &[Value], range: ComplexRange) -> Option<Value> {
    use Opcode::*;
    let part = Type::Float(scope.expr(operands[0]).ty().format()?);
    let is_exact = matches!(
        opcode,
        ComplexNeg | ComplexConj | ComplexEq | ComplexNeq | ComplexAdd | ComplexSub | ComplexMul
    );
    let is_common = matches!(part, Type::F16 | Type::BF16 | Type::F32 | Type::F64);
    // Exact ops round at each step to their own type; the others compute narrow parts in f32.
    let working = match part.bits() {
        ..32 if !is_exact => Type::F32,
        65.. if !is_exact => return None,
        _ => part,
    };
    let operand = |index: usize| {
        let parts = [ComplexRe, ComplexIm].map(|part| scope.expr(operands[index]).unary(part));
        Complex::from(parts).map(|x| if part == working { x } else { x.cast(ExtF, working) })
    };
    let real = |x: Expr| if part == working { x } else { x.cast(TruncF, part) }.value();

    let z = operand(0);
    let result = match opcode {
        ComplexEq => return Some(z.equals(operand(1)).value()),
        ComplexNeq => return Some(z.differs_from(operand(1)).value()),
        ComplexAbs => return Some(real(roots::abs(z))),
        ComplexAngle => return Some(real(z.angle())),
        ComplexNeg => z.map(|part| -part),
        ComplexConj => z.conj(),
        ComplexAdd => z + operand(1),
        ComplexSub => z - operand(1),
        ComplexMul if is_common => arithmetic::mul(z, operand(1), range),
        ComplexMul => z * operand(1),
        ComplexDiv => arithmetic::div(z, operand(1), range),
        ComplexSign => roots::sign(z),
        ComplexSqrt => roots::sqrt(z),
        ComplexRsqrt => roots::rsqrt(z),
        ComplexExp => exponential::exp(z),
        ComplexExp2 => exponential::exp2(z),
        ComplexExpm1 => exponential::expm1(z),
        ComplexLog => logarithm::log(z),
        ComplexLog1p => logarithm::log1p(z),
        ComplexSin => hyperbolic::sinh(z.times_i()).over_i(),
        ComplexCos => hyperbolic::cosh(z.times_i()),
        ComplexTan => hyperbolic::tanh(z.times_i()).over_i(),
        ComplexTanh => hyperbolic::tanh(z),
        ComplexAsin => inverse::asin(z),
        ComplexAcos => inverse::acos(z),
        ComplexAtan => inverse::atanh(z.swapped()).swapped(),
        ComplexAsinh => inverse::asin(z.swapped()).swapped(),
        ComplexAcosh => inverse::acosh(z),
        ComplexAtanh => inverse::atanh(z),
        ComplexWofz => faddeeva::wofz(z),
        ComplexPow => power::pow(z, operand(1)),
        ComplexPowI => power::powi(z, scope.expr(operands[1]), range),
        ComplexAtan2 => logarithm::atan2(z, operand(1), range),
        _ => unreachable!("{opcode:?} has no recipe"),
    };
    let parts = result.parts().map(real);
    Some(scope.build(|b| b.op(ComplexCreate, &parts)))
}
