//! What the passes that expand ops share.

use estrin_ir::{
    Builder, Diagnostic, Expr, Flags, Ir, MathFeatures, Op, Region, Type, Values, rewrite,
};
use estrin_passes::simplify::{Plan, fold, identities};
use estrin_passes::spell::Speller;

/// Replaces each op under `top` that `expand` takes, and then the internal steps that this makes.
pub fn expand_all(
    ir: &mut Ir,
    top: Op,
    mut expand: impl FnMut(&mut Builder, Op) -> Option<Values>,
) -> Result<(), Diagnostic> {
    let rules = [fold::constants, identities];
    let folding = Plan { rules: &rules[..1], gathers_constants: true, ..Plan::default() };
    crate::each_region(ir, top, |ir, region: Region| {
        folding.run(ir, region);
        let mut speller = Speller::for_ops_after(ir);
        let changed = rewrite(ir, region, &mut |builder: &mut Builder, op| {
            speller.admit(builder.ir, op)?;
            expand(builder, op).or_else(|| speller.step(builder, op))
        });
        if changed {
            Plan { rules: &rules, merges_equal_ops: true, ..folding }.run(ir, region);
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
