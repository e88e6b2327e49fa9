//! Which recipe computes each real function, in which type and under which flags.

use estrin_ir::{
    Bounds, Builder, Expr, Flags, MathFeatures, Op, Opcode, Scope, Tier, Traits, Type, Value,
    Values,
};

use crate::{exponential, gaussian, inverse_trigonometric, logarithmic, power, trigonometric};

/// What the op that a recipe replaces allows it.
#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub tier: Tier,
    /// No argument or result is a NaN.
    pub no_nans: bool,
    /// No argument or result is infinite.
    pub no_infinities: bool,
    /// The sign of a zero does not matter.
    pub no_signed_zeros: bool,
}

impl Mode {
    /// For a function that is a step of another, and so may meet any value.
    pub const PRECISE: Mode =
        Mode { tier: Tier::Precise, no_nans: false, no_infinities: false, no_signed_zeros: false };

    fn new(tier: Tier, flags: Flags) -> Mode {
        Mode {
            tier: if flags.contains(Flags::AFN) { Tier::Fast } else { tier },
            no_nans: flags.contains(Flags::NNAN),
            no_infinities: flags.contains(Flags::NINF),
            no_signed_zeros: flags.contains(Flags::NSZ),
        }
    }

    pub fn is_fast(self) -> bool {
        self.tier == Tier::Fast
    }
}

/// A function of f32s or of f64s.
#[derive(Clone, Copy)]
enum Recipe {
    Unary(for<'s> fn(Expr<'s>, Mode) -> Expr<'s>),
    Binary(for<'s> fn(Expr<'s>, Expr<'s>, Mode) -> Expr<'s>),
    Pair(for<'s> fn(Expr<'s>, Mode) -> [Expr<'s>; 2]),
}

fn recipe(opcode: Opcode) -> Option<Recipe> {
    use Recipe::{Binary, Pair, Unary};
    Some(match opcode {
        // Exponentials
        Opcode::Exp => Unary(exponential::exp),
        Opcode::Exp2 => Unary(exponential::exp2),
        Opcode::Exp10 => Unary(exponential::exp10),
        Opcode::Expm1 => Unary(exponential::expm1),
        Opcode::Sinh => Unary(exponential::sinh),
        Opcode::Cosh => Unary(exponential::cosh),
        Opcode::Tanh => Unary(exponential::tanh),
        Opcode::Expit => Unary(exponential::expit),

        // Integrals of the Gaussian
        Opcode::Erf => Unary(gaussian::erf),
        Opcode::Erfc => Unary(gaussian::erfc),
        Opcode::Ndtr => Unary(gaussian::ndtr),

        // Logarithms and powers
        Opcode::Log => Unary(logarithmic::log),
        Opcode::Log2 => Unary(logarithmic::log2),
        Opcode::Log10 => Unary(logarithmic::log10),
        Opcode::Log1p => Unary(logarithmic::log1p),
        Opcode::Asinh => Unary(logarithmic::asinh),
        Opcode::Acosh => Unary(logarithmic::acosh),
        Opcode::Atanh => Unary(logarithmic::atanh),
        Opcode::Softplus => Unary(logarithmic::softplus),
        Opcode::LogAddExp => Binary(logarithmic::logaddexp),
        Opcode::Rsqrt => Unary(power::rsqrt),
        Opcode::Cbrt => Unary(power::cbrt),
        Opcode::Hypot => Binary(power::hypot),
        Opcode::PowF => Binary(power::powf),

        // Trigonometric functions
        Opcode::Sin => Unary(trigonometric::sin),
        Opcode::Cos => Unary(trigonometric::cos),
        Opcode::SinCos => Pair(trigonometric::sin_cos),
        Opcode::Tan => Unary(trigonometric::tan),

        // Their inverses
        Opcode::Asin => Unary(inverse_trigonometric::asin),
        Opcode::Acos => Unary(inverse_trigonometric::acos),
        Opcode::Atan => Unary(inverse_trigonometric::atan),
        Opcode::Atan2 => Binary(inverse_trigonometric::atan2),
        _ => return None,
    })
}

/// The results of `op` by its recipe, if it is a real math function of f16, bf16, f32 or f64.
///
/// The op's flags choose among recipes and leave steps out, but the steps do not inherit them.
/// Each relies on being rounded as written, or the measured bound would not hold; and any may
/// overflow or make a NaN in a lane that a rare case then replaces.
pub fn expand_real(
    builder: &mut Builder,
    op: Op,
    tier: Tier,
    features: MathFeatures,
) -> Option<Values> {
    expand_real_within(builder, op, Bounds::ANY, tier, features)
}

/// As [`expand_real`], where the first operand is known to keep to `bounds`. They spare a recipe
/// some of its rare cases, and change none of its results.
pub fn expand_real_within(
    builder: &mut Builder,
    op: Op,
    bounds: Bounds,
    tier: Tier,
    features: MathFeatures,
) -> Option<Values> {
    let opcode = builder.ir[op].opcode;
    if !opcode.is(Traits::APPROXIMATE) {
        return None;
    }
    let recipe = recipe(opcode)?;
    let operands = Values::from_slice(builder.ir.operands(op));
    let ty = builder.ir.element_type(builder.ir.ty(operands[0]));
    let mut mode = Mode::new(tier, builder.ir[op].flags);
    let working = match ty {
        Type::F32 | Type::F64 => ty,
        Type::F16 | Type::BF16 => Type::F32,
        _ => return None,
    };
    if working != ty {
        // 3.5 ULP of f32 add under 0.001 ULP to the rounding of a narrower result.
        mode.tier = match mode.tier {
            Tier::Precise | Tier::Fast => Tier::Fast,
        };
    }
    Some(builder.express(features, |scope| {
        scope.with_flags(Flags::empty(), || apply(recipe, scope, &operands, bounds, working, mode))
    }))
}

/// Runs `recipe` in the type `working`, which is at least as wide as the operands.
fn apply(
    recipe: Recipe,
    scope: &Scope,
    operands: &[Value],
    bounds: Bounds,
    working: Type,
    mode: Mode,
) -> Values {
    let ty = scope.expr(operands[0]).ty();
    let operand = |index: usize| {
        let operand = scope.expr(operands[index]);
        if ty == working { operand } else { operand.cast(Opcode::ExtF, working) }
    };
    let result = |y: Expr| if ty == working { y } else { y.cast(Opcode::TruncF, ty) }.value();
    let first = operand(0).known_within(bounds);
    match recipe {
        Recipe::Unary(f) => Values::from_slice(&[result(f(first, mode))]),
        Recipe::Binary(f) => Values::from_slice(&[result(f(first, operand(1), mode))]),
        Recipe::Pair(f) => Values::from_slice(&f(first, mode).map(result)),
    }
}
