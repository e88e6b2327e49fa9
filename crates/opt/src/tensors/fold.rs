//! What `--canonicalize` does to TensorFlow's elementwise ops: it folds them, or refines their types.

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{
    Attr, AttrData, Builder, Dim, Imm, Ir, Op, Opcode, Region, Scalar, Type, TypeData, Value,
    Values, rewrite,
};
use estrin_tensor::{Element, Elements, Meaning, constant_value};

use super::{Layout, block_ends, cast, may_replace, refined, remove_unused, tensor_type};
use crate::lower::named;

/// The most elements that a fold works out. A splat counts as one.
const MAX_FOLDED: u64 = 1 << 16;

/// Tells whether anything changed.
pub fn canonicalize(ir: &mut Ir, region: Region) -> bool {
    if !ir.any_op(region, |op| is_tensorflow(ir, op)) {
        return false;
    }
    let ends = block_ends(ir, region);
    let changed = rewrite(ir, region, &mut |builder: &mut Builder, op| {
        (may_replace(builder.ir, op, &ends) && is_tensorflow(builder.ir, op)).then_some(())?;
        let meaning = Meaning::of(builder.ir, op)?.ok()?;
        let layout = Layout::of(builder.ir, op, meaning.broadcasting)?;
        let result =
            fold(builder, op, &meaning, &layout).or_else(|| refine(builder, op, &layout))?;
        Some(Values::from_slice(&[cast(builder, result, builder.cursor.shape)]))
    });
    let is_pure = |ir: &Ir, op| {
        matches!(ir.op_name(op), "tf.Const" | "tensor.cast")
            || is_tensorflow(ir, op) && Meaning::of(ir, op).is_some_and(|it| it.is_ok())
    };
    remove_unused(ir, region, is_pure) | changed
}

fn is_tensorflow(ir: &Ir, op: Op) -> bool {
    ir[op].opcode == Opcode::Unknown && ir.op_name(op).starts_with("tf.")
}

/// A copy of `op` with all that is known of its operands' shapes and its own, if that is more.
fn refine(builder: &mut Builder, op: Op, layout: &Layout) -> Option<Value> {
    let (ir, declared) = (&mut *builder.ir, builder.cursor.shape);
    let shape = refined(ir, &layout.shape, declared)?;
    let ty = match ir.shape(declared) == Some(&shape) {
        true => declared,
        false => tensor_type(ir, &shape, ir.element_type(declared)),
    };
    if ty == declared && layout.operands == ir.operands(op) {
        return None;
    }
    let copy = builder.typed(Opcode::Unknown, Imm::None, &layout.operands, &[ty]);
    builder.ir[copy].details = builder.ir[op].details.clone();
    Some(builder.ir.result(copy))
}

fn fold(builder: &mut Builder, op: Op, meaning: &Meaning, layout: &Layout) -> Option<Value> {
    let ir = &mut *builder.ir;
    let read = |&operand: &Value| {
        let (value, ty) = (constant_value(ir, ir.defining_op(operand)?)?, ir.ty(operand));
        let is_own = |attr| ir.attr_type(attr).is_some_and(|it| ir.shape(it) == ir.shape(ty));
        (!matches!(value, Imm::Attr(attr) if !is_own(attr))).then_some(())?;
        Some((Elements::read(ir, value, Element::of(ir, ty)?, &[])?, lengths(ir.shape(ty)?)?))
    };
    let operands: Vec<_> = layout.operands.iter().map(read).collect::<Option<_>>()?;
    let (shape, element) = (lengths(&layout.shape)?, ir.element_type(ir.ty(ir.result(op))));
    let ty = tensor_type(ir, &layout.shape, element);
    let is_splat = operands.iter().all(|operand| operand.0.count() == 1);
    let count = ir.element_count(ty).map(|count| if is_splat { count.min(1) } else { count });

    let interpreter = Interpreter::new(&meaning.function).ok()?;
    let mut oracle = meaning.is_formula.then(|| Oracle::new(&meaning.function)).transpose().ok()?;
    let mut elements = Vec::new();
    for index in 0..count.filter(|&count| count <= MAX_FOLDED)? {
        let each = operands.iter().zip(&layout.offsets);
        let parts =
            each.flat_map(|((all, own), &offset)| all.parts(place(index, &shape, own, offset)));
        let arguments: Vec<Scalar> = parts.collect();
        let parts = match &mut oracle {
            Some(oracle) => vec![oracle.rounded(&arguments)?],
            None => interpreter.call(&arguments).to_vec(),
        };
        elements.push(element_attr(ir, &parts, element));
    }
    if elements.iter().all(|&it| it == elements[0]) {
        elements.truncate(1);
    }
    let value = ir.intern_attr(AttrData::Dense { ty, elements: elements.into() });
    let constant = named(builder, "tf.Const", &[], &[ty], &[("value", value)]);
    Some(builder.ir.result(constant))
}

fn lengths(shape: &[Dim]) -> Option<Vec<u64>> {
    shape
        .iter()
        .map(|dim| if let Dim::Fixed(length) = *dim { Some(length) } else { None })
        .collect()
}

/// Where an operand has the element for this row-major `index` of the result. Its `own` axes begin at
/// the result's axis `offset`.
fn place(mut index: u64, shape: &[u64], own: &[u64], offset: usize) -> usize {
    let (mut place, mut stride) = (0, 1);
    for (axis, &length) in shape.iter().enumerate().rev() {
        if let Some(&own) = axis.checked_sub(offset).and_then(|axis| own.get(axis)) {
            place += index % length % own * stride;
            stride *= own;
        }
        index /= length;
    }
    place as usize
}

fn element_attr(ir: &mut Ir, parts: &[Scalar], ty: Type) -> Attr {
    let data = match (parts, ir.type_data(ty)) {
        (&[int], Some(TypeData::Unsigned(_))) if int.bits >> 63 == 1 => {
            AttrData::Int { ty, words: Box::new([int.bits, 0]) }
        }
        (&[int], Some(TypeData::Unsigned(_))) => AttrData::Int { ty, words: Box::new([int.bits]) },
        (&[int], Some(_)) => AttrData::Int { ty, words: Box::new([int.signed() as u64]) },
        (&[real], None) => real.into(),
        _ => AttrData::Array(parts.iter().map(|&part| ir.intern_attr(part.into())).collect()),
    };
    ir.intern_attr(data)
}
