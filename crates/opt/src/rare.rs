//! `rare-cases=branch`: each rare case as an `scf.if`, so that only the elements that need its cold
//! code pay for it.
//!
//! A vector takes the branch if any lane is rare. Its other lanes keep their usual values, so the
//! results have the same bits as those of straight-line code.
//!
//! ```text
//! y = Rare m usual {            any = vector.reduction <or> m
//!   ...                   =>    y = If any {
//!   Yield cold                    ...
//! }                               Yield (Select m cold usual)
//!                               } { Yield usual }
//! ```

use estrin_ir::{AttrData, Builder, Dim, Imm, Ir, Op, Opcode, Type, TypeData, Value, Values};
use estrin_passes::simplify::context::{Context, Replacement};
use estrin_passes::simplify::control;

use crate::lower::named;

/// What becomes of the rare cases of an expansion.
#[derive(Clone, Copy, PartialEq)]
pub enum RareCases {
    /// Their cold code always runs, and selects choose the results.
    Select,
    Branch,
}

/// Whether `op` is a rare case whose condition can be made one bit. Reducing a tensor would take
/// loops, and upstream does not flatten every scalable vector.
pub fn can_branch(ir: &Ir, op: Op) -> bool {
    ir[op].opcode == Opcode::Rare && {
        let ty = ir.ty(ir.operands(op)[0]);
        ty == Type::I1 || ir.is_vector(ty) && (is_flat(ir, ty) || flat_length(ir, ty).is_some())
    }
}

/// The rule that removes a rare case whose condition is a constant, and the results that are unused.
pub fn simplify(cx: &mut Context, op: Op) -> Option<Replacement> {
    (cx.ir()[op].opcode == Opcode::Rare).then(|| control::simplify(cx, op))?
}

/// The replacement of `op`, if it is a rare case that [can branch](can_branch).
pub fn as_branch(builder: &mut Builder, op: Op) -> Option<Values> {
    can_branch(builder.ir, op).then_some(())?;
    let operands = Values::from_slice(builder.ir.operands(op));
    let (mask, usual) = (operands[0], &operands[1..]);
    let body = builder.ir.entry_block(builder.ir.regions(op)[0]);
    let is_scalar = builder.ir.ty(mask) == Type::I1;
    let condition = if is_scalar { mask } else { any_lane(builder, mask) };
    let then = builder.region(&[], Opcode::Yield, |builder, _| {
        let cold = control::splice(builder, body, &[]);
        if is_scalar {
            return cold;
        }
        let select = |(cold, &usual)| builder.op(Opcode::Select, &[mask, cold, usual]);
        cold.into_iter().zip(usual).map(select).collect()
    });
    let otherwise = builder.region(&[], Opcode::Yield, |_, _| usual.into());
    Some(builder.control(Opcode::If, &[condition], &[then, otherwise]))
}

fn is_flat(ir: &Ir, vector: Type) -> bool {
    ir.shape(vector).is_some_and(|shape| shape.len() == 1)
}

/// The number of lanes, if that is fixed and MLIR can hold it in one dimension.
fn flat_length(ir: &Ir, vector: Type) -> Option<u64> {
    ir.element_count(vector).filter(|&lanes| i64::try_from(lanes).is_ok())
}

fn any_lane(builder: &mut Builder, mut mask: Value) -> Value {
    let ty = builder.ir.ty(mask);
    if let Some(lanes) = flat_length(builder.ir, ty).filter(|_| !is_flat(builder.ir, ty)) {
        let flat = TypeData::Vector { shape: Box::new([Dim::Fixed(lanes)]), element: Type::I1 };
        let flat = builder.ir.intern_type(flat);
        mask = builder.value(Opcode::VectorShapeCast, Imm::None, &[mask], flat);
    }
    let kind = builder.ir.intern_attr(AttrData::Opaque("#vector.kind<or>".into()));
    let reduction = named(builder, "vector.reduction", &[mask], &[Type::I1], &[("kind", kind)]);
    builder.ir.result(reduction)
}
