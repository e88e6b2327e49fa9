//! Runs a real function's recipe: in which type, and under which flags.

use estrin_ir::{Bounds, Builder, Expr, Flags, MathFeatures, Op, Opcode, Tier, Type, Values};

use crate::correct::Method;
use crate::spec::{Recipe, Spec};
use crate::trigonometric::sin_cos;

/// What the op that a recipe replaces allows it.
#[derive(Clone, Copy)]
pub(crate) struct Mode {
    /// One of [`Tier::BOUNDED`].
    pub tier: Tier,
    /// No argument or result is a NaN.
    pub no_nans: bool,
    /// No argument or result is infinite.
    pub no_infinities: bool,
    /// The sign of a zero does not matter.
    pub no_signed_zeros: bool,
    /// The second operand is the same for a whole call, so a branch on it costs next to nothing.
    pub second_is_invariant: bool,
}

impl Mode {
    /// For a function that is a step of another, and so may meet any value.
    pub const PRECISE: Mode = Mode {
        tier: Tier::Precise,
        no_nans: false,
        no_infinities: false,
        no_signed_zeros: false,
        second_is_invariant: false,
    };

    fn new(tier: Tier, flags: Flags) -> Mode {
        Mode {
            tier,
            no_nans: flags.contains(Flags::NNAN),
            no_infinities: flags.contains(Flags::NINF),
            no_signed_zeros: flags.contains(Flags::NSZ),
            second_is_invariant: false,
        }
    }

    /// The same promises, for a step that needs the `precise` bound in either tier.
    pub fn precisely(self) -> Mode {
        Mode { tier: Tier::Precise, ..self }
    }

    pub fn is_fast(self) -> bool {
        self.tier == Tier::Fast
    }
}

fn recipe(opcode: Opcode) -> Option<Recipe> {
    match opcode {
        // It is no function of its own: it gives the results of `Sin` and `Cos`.
        Opcode::SinCos => Some(Recipe::Pair(sin_cos)),
        _ => Some(Spec::of(opcode)?.recipe),
    }
}

/// The results of `op` by its recipe, if it is a real math function of f16, bf16, f32 or f64.
///
/// The op's flags choose among recipes and leave steps out, but the steps do not inherit them.
/// Each relies on being rounded as written, or the measured bound would not hold; and any may
/// overflow or make a NaN in a lane that a rare case then replaces.
///
/// In the `correct` tier, the caller must first ask [`crate::refuse_unless_correct`].
pub fn expand_real(
    builder: &mut Builder,
    op: Op,
    tier: Tier,
    features: MathFeatures,
) -> Option<Values> {
    expand_real_within(builder, op, Bounds::ANY, false, tier, features)
}

/// As [`expand_real`], where the first operand is known to keep to `bounds`. They spare a recipe
/// some of its rare cases, and change none of its results. A power whose exponent is invariant
/// tests it for the short cuts, which keep to the same bound but may give other bits.
pub fn expand_real_within(
    builder: &mut Builder,
    op: Op,
    bounds: Bounds,
    second_is_invariant: bool,
    tier: Tier,
    features: MathFeatures,
) -> Option<Values> {
    let (opcode, flags) = (builder.ir[op].opcode, builder.ir[op].flags);
    let recipe = recipe(opcode)?;
    let operands = Values::from_slice(builder.ir.operands(op));
    let ty = builder.ir.element_type(builder.ir.ty(operands[0]));
    let working = match ty {
        Type::F32 | Type::F64 => ty,
        Type::F16 | Type::BF16 => Type::F32,
        _ => return None,
    };
    let tier = if flags.contains(Flags::AFN) { Tier::Fast } else { tier };
    // 3.5 ULP of f32 add under 0.001 ULP to the rounding of a narrower result.
    let is_fast = tier == Tier::Fast || working != ty;
    let mode = Mode::new(if is_fast { Tier::Fast } else { Tier::Precise }, flags);
    let mode = Mode { second_is_invariant, ..mode };
    Some(builder.express(features, |scope| {
        scope.with_flags(Flags::empty(), || {
            let widened = |&operand| {
                let operand = scope.expr(operand);
                if ty == working { operand } else { operand.cast(Opcode::ExtF, working) }
            };
            let mut x: Vec<_> = operands.iter().map(widened).collect();
            x[0] = x[0].known_within(bounds);
            let by_recipe = || apply(recipe, &x, mode);
            let correct = (tier == Tier::Correct && working == Type::F32)
                .then(|| correctly_rounded(opcode, &x, ty, by_recipe));
            let narrowed =
                |y: Expr| if ty == working { y } else { y.cast(Opcode::TruncF, ty) }.value();
            correct.flatten().unwrap_or_else(by_recipe).into_iter().map(narrowed).collect()
        })
    }))
}

fn apply<'s>(recipe: Recipe, x: &[Expr<'s>], mode: Mode) -> Vec<Expr<'s>> {
    match recipe {
        Recipe::Unary(f) => vec![f(x[0], mode)],
        Recipe::Binary(f) => vec![f(x[0], x[1], mode)],
        Recipe::Ternary(f) => vec![f(x[0], x[1], x[2], mode)],
        Recipe::Pair(f) => f(x[0], mode).into(),
    }
}

/// For each result, an f32 whose rounding to `ty` is correct. `fast` gives those of the `fast` tier.
fn correctly_rounded<'s>(
    opcode: Opcode,
    x: &[Expr<'s>],
    ty: Type,
    fast: impl FnOnce() -> Vec<Expr<'s>>,
) -> Option<Vec<Expr<'s>>> {
    let parts = if opcode == Opcode::SinCos { &[Opcode::Sin, Opcode::Cos][..] } else { &[opcode] };
    if ty == Type::F32 {
        return parts.iter().map(|&part| Some(Method::of(part)?.single(x))).collect();
    }
    let narrow = |(&part, y)| Some(Method::of(part)?.narrow(y, Spec::of(part)?.bound.fast, x, ty));
    parts.iter().zip(fast()).map(narrow).collect()
}
