//! What the passes that expand ops share.

use estrin_ir::{
    Attr, Builder, Diagnostic, Expr, Flags, Imm, Ir, MathFeatures, Op, Opcode, Region, Type, Value,
    Values, rewrite,
};
use estrin_passes::simplify::{Plan, fold, identities};
use estrin_passes::spell::Speller;

use crate::rare::{self, RareCases};

/// Replaces each op under `top` that `expand` takes, and then the internal steps that this makes.
/// The new code is straight-line.
pub fn expand_all(
    ir: &mut Ir,
    top: Op,
    expand: impl FnMut(&mut Builder, Op) -> Option<Values>,
) -> Result<(), Diagnostic> {
    expand_all_with(ir, top, RareCases::Select, expand)
}

/// As [`expand_all`], with a choice of what rare cases become.
pub fn expand_all_with(
    ir: &mut Ir,
    top: Op,
    rare_cases: RareCases,
    mut expand: impl FnMut(&mut Builder, Op) -> Option<Values>,
) -> Result<(), Diagnostic> {
    let branches = rare_cases == RareCases::Branch;
    let rules = [fold::constants, identities, rare::simplify];
    // Equal branches never merge, so equal ops must do so before they are expanded.
    let folding = Plan {
        rules: &rules[..1],
        gathers_constants: true,
        merges_equal_ops: branches,
        ..Plan::default()
    };
    crate::each_region(ir, top, |ir, region: Region| {
        folding.run(ir, region);
        let mut speller = Speller::for_ops_after(ir);
        let changed = rewrite(ir, region, &mut |builder: &mut Builder, op| {
            speller.admit(builder.ir, op)?;
            // It stays a `Rare` while the rules run, since they know nothing of a vector's reduction.
            if branches && rare::can_branch(builder.ir, op) {
                return None;
            }
            expand(builder, op).or_else(|| speller.step(builder, op))
        });
        if changed {
            Plan { rules: &rules, merges_equal_ops: true, ..folding }.run(ir, region);
        }
        if changed && branches {
            rewrite(ir, region, &mut rare::as_branch);
        }
    })
}

/// The element type of the op's first operand.
pub fn element(ir: &Ir, op: Op) -> Option<Type> {
    ir.operands(op).first().map(|&first| ir.element_type(ir.ty(first)))
}

/// The floats that expansions are written for.
pub fn is_common_float(ty: Type) -> bool {
    matches!(ty, Type::F16 | Type::BF16 | Type::F32 | Type::F64)
}

/// The replacement of `op` as arithmetic on its operands, by steps that carry no flags.
pub fn express(
    builder: &mut Builder,
    op: Op,
    write: impl for<'s> FnOnce(&[Expr<'s>]) -> Expr<'s>,
) -> Values {
    let operands = Values::from_slice(builder.ir.operands(op));
    builder.cursor.flags = Flags::empty();
    builder.express(MathFeatures::default(), |scope| {
        let operands: Vec<_> = operands.iter().map(|&operand| scope.expr(operand)).collect();
        [write(&operands).value()][..].into()
    })
}

/// Appends an op that has no `Opcode`.
pub fn named(
    builder: &mut Builder,
    name: &str,
    operands: &[Value],
    types: &[Type],
    properties: &[(&str, Attr)],
) -> Op {
    let op = builder.typed(Opcode::Unknown, Imm::None, operands, types);
    builder.ir.details_mut(op).properties = builder.ir.dictionary_attr(properties.iter().copied());
    builder.ir.details_mut(op).name = Some(name.into());
    op
}
