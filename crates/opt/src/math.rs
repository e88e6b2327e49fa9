//! The passes that replace math and complex ops by recipes and exact expansions.

use estrin_ir::{
    Builder, Diagnostic, Dialect, Expr, Flags, Ir, MathFeatures, Op, Opcode, Tier, Traits, Type,
    Values,
};
use estrin_math::{ComplexRange, expand_complex, expand_real, refuse_unless_correct};

use estrin_passes::legalize::expand_op;
use estrin_passes::spell::AVX_LANES;

use crate::Settings;
use crate::lower::{element, expand_all, expand_all_with, express, is_common_float};

/// A longer vector would take too many instructions to spell out.
const MAX_UNROLLED_LANES: u64 = 4096;

/// The op of `--math-approximate` that has this name, with or without its dialect.
pub fn approximable(name: &str) -> Result<Opcode, String> {
    let all = Opcode::ALL.iter().copied();
    named(all.filter(|it| it.dialect() == Dialect::Math && it.is(Traits::APPROXIMATE)), name)
}

pub fn approximate(
    ir: &mut Ir,
    top: Op,
    accuracy: Tier,
    settings: &Settings,
) -> Result<(), Diagnostic> {
    let Settings { avx2, fma, rare_cases, expanded: ref chosen, .. } = *settings;
    let mut refusal = None;
    expand_all_with(ir, top, rare_cases, |builder, op| {
        let opcode = builder.ir[op].opcode;
        if opcode.is_complex() || !chosen.is_empty() && !chosen.contains(&opcode) {
            return None;
        }
        if accuracy == Tier::Correct
            && let Err(error) = refuse_unless_correct(builder.ir, op)
        {
            refusal.get_or_insert(error);
            return None;
        }
        let ty = builder.cursor.shape;
        let lanes = builder.ir.element_count(ty).filter(|_| avx2 && builder.ir.is_vector(ty));
        let estimates =
            lanes.is_some_and(|lanes| lanes % AVX_LANES == 0 && lanes <= MAX_UNROLLED_LANES);
        let rsqrt_estimate_bits = if estimates { 11 } else { 0 };
        let features = MathFeatures { fma, rsqrt_estimate_bits, ..MathFeatures::PLAIN };
        expand_real(builder, op, accuracy, features)
    })?;
    refusal.map_or(Ok(()), Err)
}

pub fn lower_complex(ir: &mut Ir, top: Op, range: ComplexRange) -> Result<(), Diagnostic> {
    expand_all(ir, top, |builder, op| expand_complex(builder, op, range, MathFeatures::default()))
}

const EXPANDABLE: &[Opcode] = {
    use Opcode::*;
    &[
        Acosh, Asinh, Atanh, Ceil, ClampF, Cosh, Ctlz, Exp2, Fma, FPowI, PowF, Round, RoundEven,
        Rsqrt, Sinh, Tan, Tanh,
    ]
};

/// The op of `--math-expand-ops` that has this name, with or without its dialect.
pub fn expandable(name: &str) -> Result<Opcode, String> {
    named(EXPANDABLE.iter().copied(), name)
}

fn named(choices: impl Iterator<Item = Opcode> + Clone, name: &str) -> Result<Opcode, String> {
    let found = choices.clone().find(|it| it.short_name() == name.trim_start_matches("math."));
    found.ok_or_else(|| {
        let names: Vec<_> = choices.map(|it| it.short_name()).collect();
        format!("some of {}", names.join(", "))
    })
}

pub fn expand(ir: &mut Ir, top: Op, chosen: &[Opcode]) -> Result<(), Diagnostic> {
    let chosen = if chosen.is_empty() { EXPANDABLE } else { chosen };
    expand_all(ir, top, |builder, op| {
        let opcode = Some(builder.ir[op].opcode).filter(|opcode| chosen.contains(opcode))?;
        match (opcode, element(builder.ir, op)?) {
            (Opcode::Ctlz, Type::I32 | Type::I64) | (Opcode::ClampF, _) => {
                expand_op(builder, op, &|_| true)
            }
            (Opcode::Ctlz, Type::Int(1..64) | Type::Index) => {
                Some(express(builder, op, |x| leading_zeros(x[0])))
            }
            (_, ty) if !is_common_float(ty) => None,
            (Opcode::FPowI, _) => whole_power(builder, op),
            (Opcode::Fma, _) if builder.ir[op].flags.contains(Flags::REASSOC) => {
                Some(unfused(builder, op))
            }
            _ => expand_real(builder, op, Tier::Precise, MathFeatures::PLAIN)
                .or_else(|| expand_op(builder, op, &|_| true)),
        }
    })
}

fn leading_zeros(x: Expr<'_>) -> Expr<'_> {
    let (wide, widen, narrow) = match x.ty() {
        Type::Index => (Type::I64, Opcode::IndexCastUI, Opcode::IndexCastUI),
        ty => (if ty.bits() < 32 { Type::I32 } else { Type::I64 }, Opcode::ExtUI, Opcode::TruncI),
    };
    (x.cast(widen, wide).unary(Opcode::Ctlz) - (wide.bits() - x.ty().bits())).cast(narrow, x.ty())
}

fn unfused(builder: &mut Builder, op: Op) -> Values {
    let operands = Values::from_slice(builder.ir.operands(op));
    // The product may overflow although the sum would not.
    builder.cursor.flags -= Flags::NINF;
    let product = builder.op(Opcode::MulF, &operands[..2]);
    [builder.op(Opcode::AddF, &[product, operands[2]])][..].into()
}

/// A step for each bit of a variable exponent, since vectors and tensors cannot loop by element.
fn whole_power(builder: &mut Builder, op: Op) -> Option<Values> {
    let exponent = builder.ir.operands(op)[1];
    if builder.ir.constant(exponent).is_some() {
        return expand_op(builder, op, &|_| true);
    }
    let width = builder.ir.element_type(builder.ir.ty(exponent)).bits();
    (1..=64).contains(&width).then(|| {
        express(builder, op, |operands| {
            let (mut square, exponent) = (operands[0], operands[1]);
            let (mut product, count) = (square.like(1.0), exponent.abs());
            for bit in 0..width {
                product = (count & 1u64 << bit).eq(0).select(product, product * square);
                square = square * square;
            }
            exponent.lt(0).select(1.0 / product, product)
        })
    })
}
