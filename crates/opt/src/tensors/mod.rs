//! The passes' work on the elementwise ops of TensorFlow, StableHLO and CHLO.

mod fold;
mod legalize;
mod operands;

use estrin_ir::{Block, Builder, Dim, Ir, Op, Opcode, Region, Type, TypeData, Value};
use estrin_passes::spell::foreign;
use estrin_tensor::Broadcasting;
use rustc_hash::FxHashSet;

use crate::nesting::regions_under;

pub use fold::canonicalize;
pub use legalize::legalize;

/// The tensor that `value` was cast from, if that is ranked and the cast only forgot sizes.
fn uncast(ir: &Ir, value: Value) -> Value {
    let cast = ir.defining_op(value).filter(|&op| ir.op_name(op) == "tensor.cast");
    let Some(&[source]) = cast.map(|op| ir.operands(op)) else { return value };
    let (source, to) = (ir.resolve(source), ir.ty(value));
    let from = ir.ty(source);
    let forgets = ir.is_tensor(from)
        && ir.element_type(from) == ir.element_type(to)
        && ir.shape(from).is_some_and(|own| refined(ir, own, to).as_deref() == Some(own));
    if forgets { source } else { value }
}

/// What `shape` and the type say together, unless they disagree.
fn refined(ir: &Ir, shape: &[Dim], ty: Type) -> Option<Vec<Dim>> {
    let Some(stated) = ir.shape(ty) else { return Some(shape.to_vec()) };
    let meet = |(&a, &b): (&Dim, &Dim)| match (a, b) {
        (Dim::Dynamic, known) | (known, Dim::Dynamic) => Some(known),
        _ => (a == b).then_some(a),
    };
    shape
        .iter()
        .zip(stated)
        .map(meet)
        .collect::<Option<_>>()
        .filter(|_| shape.len() == stated.len())
}

/// How an elementwise op's operands make up the shape of its result.
struct Layout {
    operands: Vec<Value>,
    /// For each operand, the axis of the result at which its own begin.
    offsets: Vec<usize>,
    shape: Vec<Dim>,
}

impl Layout {
    /// `None` if an operand is unranked, or the shapes do not agree.
    fn of(ir: &Ir, op: Op, broadcasting: Broadcasting) -> Option<Layout> {
        let operands: Vec<Value> = ir.operands(op).iter().map(|&it| uncast(ir, it)).collect();
        let shapes: Vec<&[Dim]> =
            operands.iter().map(|&it| ir.shape(ir.ty(it))).collect::<Option<_>>()?;
        let rank = shapes.iter().map(|shape| shape.len()).max()?;
        let mut offsets: Vec<usize> = shapes.iter().map(|shape| rank - shape.len()).collect();
        if broadcasting == Broadcasting::FirstAxis {
            offsets[0] = 0;
        }
        let mut shape = vec![Dim::Fixed(1); rank];
        for (own, &offset) in shapes.iter().zip(&offsets) {
            for (common, &dim) in shape[offset..].iter_mut().zip(*own) {
                *common = match (*common, dim) {
                    (known, Dim::Fixed(1))
                    | (Dim::Fixed(1) | Dim::Dynamic, known)
                    | (known, Dim::Dynamic) => known,
                    (known, _) => (known == dim).then_some(known)?,
                };
            }
        }
        refined(ir, &shape, ir.ty(ir.result(op)))?;
        Some(Layout { operands, offsets, shape })
    }
}

fn tensor_type(ir: &mut Ir, shape: &[Dim], element: Type) -> Type {
    ir.intern_type(TypeData::Tensor { shape: Some(shape.into()), element, encoding: None })
}

/// `tensor` in the type that its users expect, which may say more or less of its shape.
fn cast(builder: &mut Builder, tensor: Value, ty: Type) -> Value {
    if builder.ir.ty(tensor) == ty {
        tensor
    } else {
        foreign(builder, "tensor.cast", &[tensor], ty)
    }
}

/// Erases the unused ops of `region` that `is_pure` names. Tells whether there were any.
fn remove_unused(ir: &mut Ir, region: Region, is_pure: fn(&Ir, Op) -> bool) -> bool {
    let mut changed = false;
    for block in blocks_under(ir, region).into_iter().rev() {
        let mut ops = std::mem::take(ir.ops_mut(block));
        // The last op may be all that stands for a terminator.
        let last = ops.pop();
        ops.reverse();
        ops.retain(|&op| {
            let is_plain = ir.regions(op).is_empty() && ir.successors(op).is_empty();
            let is_dead =
                is_plain && ir.results(op).all(|it| ir.use_count(it) == 0) && is_pure(ir, op);
            if is_dead {
                ir.erase(op);
            }
            changed |= is_dead;
            !is_dead
        });
        *ir.ops_mut(block) = ops.into_iter().rev().chain(last).collect();
    }
    changed
}

/// Whether an op may be replaced by ordinary ones, which cannot end a block.
fn may_replace(ir: &Ir, op: Op, ends: &FxHashSet<Op>) -> bool {
    ir[op].opcode == Opcode::Unknown && ir.successors(op).is_empty() && !ends.contains(&op)
}

/// The last op of each block under `region`.
fn block_ends(ir: &Ir, region: Region) -> FxHashSet<Op> {
    blocks_under(ir, region).into_iter().filter_map(|block| ir.ops(block).last().copied()).collect()
}

fn blocks_under(ir: &Ir, region: Region) -> Vec<Block> {
    regions_under(ir, region).into_iter().flat_map(|it| ir.blocks(it)).copied().collect()
}
