//! Operation legalization: one expansion for each op that a target may lack.
//!
//! An expansion may use other optional ops. Those are offered for expansion in their turn, so each is
//! written once. On a target with no rounding instruction, `Ceil` takes three rounds:
//!
//! ```text
//! Ceil x   =>   NegF (Floor (NegF x))
//! Floor x  =>   n = RoundEven x;  SubF n (Select (n > x) 1.0 0.0)
//! RoundEven x  =>   CopySign ((|x| + s) - s) x,  where s is 2^52 if |x| is below that, and else 0
//! ```
//!
//! Three things hold of every expansion:
//! - It gives the op's exact result for every operand, a NaN's sign and payload aside.
//! - It ends. No two expansions use each other, unless one first asks whether the other's op is legal.
//! - Its ops carry no fastmath flags, because they rely on being rounded as written.

mod bits;
mod conversions;
mod division;
mod floats;
mod fma;
mod integers;
mod loops;
mod remainder;
mod steps;

use estrin_ir::{
    Builder, Expr, Flags, Float, Imm, MathFeatures, Op, OpShape, Opcode, Operand, Type, Values,
    two_to,
};
use smallvec::{SmallVec, smallvec};

pub(super) use conversions::fit_f64;
pub(super) use fma::sum_to_odd;

use super::legality::Legality;

pub(super) type Exprs<'s> = SmallVec<[Expr<'s>; 4]>;

/// Builds the expansion of `op` in any shape, if it has one. `is_native` only chooses between forms.
///
/// Shifts, and divisions by a variable, must be in range. Those, multiplies, bit counts and
/// conversions are for `i32`, `i64`, `f32` and `f64` only.
pub fn expand_op(
    builder: &mut Builder,
    op: Op,
    is_native: &dyn Fn(OpShape) -> bool,
) -> Option<Values> {
    expand_for(Legality { is_native, rounds_quotients: true }, builder, op)
}

pub(super) fn expand_for(legality: Legality, builder: &mut Builder, op: Op) -> Option<Values> {
    let (opcode, imm, flags) = (builder.ir[op].opcode, builder.ir[op].imm, builder.ir[op].flags);
    builder.cursor.flags = Flags::empty();
    let operands = Values::from_slice(builder.ir.operands(op));
    let result = builder.ir.element_type(builder.ir.ty(builder.ir.results(op).next()?));
    builder.express(MathFeatures::default(), |scope| {
        let operands: Exprs = operands.iter().map(|&operand| scope.expr(operand)).collect();
        let site = Site { legality, opcode, imm, flags, result };
        let results: Exprs = match (opcode, &operands[..]) {
            (Opcode::AddUIExtended, &[x, y]) => {
                integers::add_with_carry(x, y).into_iter().collect()
            }
            (Opcode::MulUIExtended, &[x, y]) => {
                integers::unsigned_product(x, y).into_iter().collect()
            }
            (Opcode::MulSIExtended, &[x, y]) => {
                integers::signed_product(site.legality, x, y).into_iter().collect()
            }
            (_, &[x]) => smallvec![site.unary(x)?],
            (_, &[x, y]) => smallvec![site.binary(x, y)?],
            (_, &[x, y, z]) => smallvec![site.ternary(x, y, z)?],
            _ => return None,
        };
        Some(results.into_iter().map(Expr::value).collect())
    })
}

/// All of an op but its operands.
struct Site<'a> {
    legality: Legality<'a>,
    opcode: Opcode,
    imm: Imm,
    flags: Flags,
    result: Type,
}

impl Site<'_> {
    fn unary<'s>(&self, x: Expr<'s>) -> Option<Expr<'s>> {
        use Opcode::*;
        let &Site { legality, result, .. } = self;
        Some(match (self.opcode, self.imm) {
            (AbsI, _) => x.lt(0).select(-x, x),
            (Ctpop, _) => bits::count_ones(x),
            (Ctlz, _) => bits::leading_zeros(x),
            (Cttz, _) => bits::trailing_zeros(legality, x),
            (RoundEven, _) => floats::round_even(x),
            (Floor, _) => floats::floor(x),
            (Ceil, _) => -(-x).unary(Floor),
            (Trunc, _) => x.abs().unary(Floor).copysign(x),
            (Round, _) => floats::round(x),
            (IsNan, _) => x.ne(x),
            (IsInf, _) => x.abs().eq(f64::INFINITY),
            (IsFinite, _) => x.abs().lt(f64::INFINITY),
            (IsNormal, _) => x.abs().ge(two_to(1 - format(x.ty()).bias())) & x.unary(IsFinite),
            (SIToFP, _) => conversions::from_integer(x, true, result),
            (UIToFP, _) => conversions::from_unsigned(legality, x, result),
            (FPToSI, _) => conversions::to_i64(x),
            (FPToUI, _) => conversions::to_unsigned(legality, x, result),
            (TruncF, Imm::Number(mode)) => conversions::narrow_in_mode(x, result, mode),
            (Lookup, Imm::Table(table)) => steps::look_up(x, table.0, result),
            (ExponentOf, _) => steps::exponent(x),
            (MantissaOf, _) => steps::mantissa(x),
            (RsqrtEstimate, _) => 1.0 / x.sqrt(),
            (FromHalf, _) => steps::from_half(x),
            (ToHalf, _) => steps::to_half(x),
            _ => return None,
        })
    }

    fn binary<'s>(&self, x: Expr<'s>, y: Expr<'s>) -> Option<Expr<'s>> {
        use Opcode::*;
        let &Site { legality, opcode, flags, .. } = self;
        Some(match (opcode, self.imm) {
            (CmpI, Imm::Int(predicate)) => integers::compare_unsigned(predicate, x, y)?,
            (CmpF, Imm::Float(predicate)) => floats::compare(predicate, x, y)?,
            (MinSI | MaxSI | MinUI | MaxUI, _) => integers::extremum(opcode, x, y),
            (MulI, _) => integers::low_product(x, y),
            (MulWide, _) => (x & u32::MAX) * (y & u32::MAX),
            (ShlI | ShrUI | ShrSI, _) => bits::shift(opcode, x, y),
            (DivSI | DivUI, _) => division::quotient(opcode == DivSI, x, y),
            (RemSI | RemUI, _) => division::remainder(opcode == RemSI, x, y),
            (CeilDivSI | CeilDivUI | FloorDivSI, _) => division::rounded_quotient(opcode, x, y),
            (IPowI, _) => loops::integer_power(x, y),
            (FPowI, _) => loops::float_power(x, y),
            (MinimumF | MaximumF | MinNumF | MaxNumF, _) => floats::extremum(opcode, flags, x, y),
            (CopySign, _) => floats::copysign(x, y),
            (RemF, _) => remainder::remainder(legality, x, y),
            (Scale, _) => steps::scale(x, y),
            _ => return None,
        })
    }

    fn ternary<'s>(&self, x: Expr<'s>, y: Expr<'s>, z: Expr<'s>) -> Option<Expr<'s>> {
        use Opcode::*;
        Some(match (self.opcode, self.result) {
            (Select, Type::I1) => (x & y) | (!x & z),
            (ClampF, _) => {
                x.scope().with_flags(self.flags, || x.binary(MinimumF, z).binary(MaximumF, y))
            }
            (Fma, Type::F16 | Type::BF16 | Type::F32) => fma::fma_in_f64(x, y, z),
            (Fma, Type::F64) => fma::fma_f64(x, y, z),
            _ => return None,
        })
    }
}

/// The two results of an extended sum or product.
pub(crate) fn pair<'s>(opcode: Opcode, x: Expr<'s>, y: Expr<'s>) -> [Expr<'s>; 2] {
    let mut results = x.scope().build(|builder| {
        let op = builder.inferred(opcode, Imm::None, &[x.value(), y.value()]);
        builder.ir.results(op)
    });
    [(); 2].map(|()| x.scope().expr(results.next().expect("the op has two results")))
}

/// The integer `x`, extended or truncated to the type `to`.
pub(super) fn resize(x: Expr<'_>, to: Type, signed: bool) -> Expr<'_> {
    match x.as_constant() {
        Some(constant) if signed => x.scope().constant(to, constant.signed()),
        Some(constant) => x.scope().bits(to, constant.bits),
        None if x.ty() == to => x,
        None if x.ty().bits() > to.bits() => x.cast(Opcode::TruncI, to),
        None => x.cast(if signed { Opcode::ExtSI } else { Opcode::ExtUI }, to),
    }
}

pub(super) fn format(ty: Type) -> Float {
    ty.format().expect("the type is a float")
}

/// The power of two at or just below `|x|`; 0 for a subnormal, and infinity for a NaN.
pub(super) fn binade(x: Expr<'_>) -> Expr<'_> {
    let format = format(x.ty());
    let exponent_field = ((1u64 << format.exponent_bits()) - 1) << format.mantissa_bits();
    (x.to_bits() & exponent_field).from_bits()
}

/// `y` unless `x` is less: x86's minimum.
pub(super) fn smaller<'s>(x: Expr<'s>, y: impl Operand<'s>) -> Expr<'s> {
    let y = x.like(y);
    x.lt(y).select(x, y)
}

/// `y` unless `x` is greater: x86's maximum.
pub(super) fn larger<'s>(x: Expr<'s>, y: impl Operand<'s>) -> Expr<'s> {
    let y = x.like(y);
    x.gt(y).select(x, y)
}

/// The sign bit of an integer or a float of this type.
fn top_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}
