//! Folds of the ops that only MLIR modules have: poison, unrealized casts and vector ops.

use estrin_ir::{
    Attr, AttrData, Builder, Dim, Imm, Ir, Op, Opcode, Relation, Scalar, Type, Value, Values,
};
use estrin_passes::simplify::context::{Context, Replacement};

pub fn structural(cx: &mut Context, op: Op) -> Option<Replacement> {
    let builder = &mut cx.builder;
    match builder.ir[op].opcode {
        Opcode::UnrealizedCast => undo_cast(builder.ir, op).map(Replacement),
        Opcode::VectorBroadcast | Opcode::VectorShapeCast => reshape(builder, op).map(Into::into),
        Opcode::VectorExtract => extract(builder, op).map(Into::into),
        Opcode::VectorInsert => insert(builder, op).map(Into::into),
        Opcode::VectorFromElements => from_elements(builder, op).map(Into::into),
        _ => spread_poison(builder, op).map(Replacement),
    }
}

fn made_by(ir: &Ir, value: Value, opcode: Opcode) -> Option<Op> {
    ir.defining_op(value).filter(|&op| ir[op].opcode == opcode)
}

/// An elementwise op on poison gives poison, but a select may take its other operand.
fn spread_poison(builder: &mut Builder, op: Op) -> Option<Values> {
    let (ir, operands) = (&*builder.ir, builder.ir.operands(op));
    let position = operands.iter().position(|&x| made_by(ir, x, Opcode::Poison).is_some())?;
    match ir[op].opcode.info().relation {
        Relation::Own | Relation::Compose => None,
        Relation::Select if position > 0 => Some(Values::from_slice(&[operands[3 - position]])),
        _ => {
            let results = ir.results(op);
            let poison =
                |result| builder.value(Opcode::Poison, Imm::None, &[], builder.ir.ty(result));
            Some(results.map(poison).collect())
        }
    }
}

/// A cast to the same types, or back to those that an earlier cast started from.
fn undo_cast(ir: &Ir, op: Op) -> Option<Values> {
    let operands = ir.operands(op);
    let earlier = made_by(ir, *operands.first()?, Opcode::UnrealizedCast)
        .filter(|&earlier| ir.results(earlier).eq(operands.iter().copied()));
    let fits =
        |values: &&[Value]| values.iter().map(|&x| ir.ty(x)).eq(ir.results(op).map(|x| ir.ty(x)));
    [operands]
        .into_iter()
        .chain(earlier.map(|earlier| ir.operands(earlier)))
        .find(fits)
        .map(Values::from_slice)
}

/// The elements of a constant; one, if it is a scalar or a splat.
fn elements(ir: &mut Ir, value: Value) -> Option<Vec<Attr>> {
    match (ir.constant(value), ir[made_by(ir, value, Opcode::Const)?].imm) {
        (Some(Scalar { ty, bits }), _) if ty.is_float() => {
            Some(vec![ir.intern_attr(AttrData::Float { ty, bits: bits.into() })])
        }
        (Some(int), _) => int.ty.is_int().then(|| vec![ir.int_attr(int.ty, int.signed())]),
        (None, Imm::Attr(attr)) => match ir.attr_data(attr) {
            AttrData::Dense { elements, .. } => Some(elements.to_vec()),
            AttrData::Int { .. } | AttrData::Float { .. } => Some(vec![attr]),
            _ => None,
        },
        _ => None,
    }
}

/// The constant that replaces the builder's op.
fn constant(builder: &mut Builder, elements: &[Attr]) -> Value {
    let (ty, ir) = (builder.cursor.shape, &mut *builder.ir);
    let is_splat = elements.iter().all(|&element| element == elements[0]);
    let elements = if is_splat { &elements[..1] } else { elements };
    let imm = match *ir.attr_data(elements[0]) {
        AttrData::Float { ty, bits } if is_splat && ty.bits() <= 64 => Imm::Bits(bits as u64),
        AttrData::Int { ty: ty @ (Type::Int(..=64) | Type::Index), ref words } if is_splat => {
            Scalar::new(ty, words[0]).into()
        }
        _ if ir.element_type(ty) == ty => elements[0].into(),
        _ => ir.intern_attr(AttrData::Dense { ty, elements: elements.into() }).into(),
    };
    builder.value(Opcode::Const, imm, &[], ty)
}

/// A broadcast or a shape cast.
fn reshape(builder: &mut Builder, op: Op) -> Option<Value> {
    let (opcode, source, ty) =
        (builder.ir[op].opcode, builder.ir.operands(op)[0], builder.cursor.shape);
    if builder.ir.ty(source) == ty {
        return Some(source);
    }
    if let Some(earlier) = made_by(builder.ir, source, opcode) {
        return Some(builder.value(opcode, Imm::None, &[builder.ir.operands(earlier)[0]], ty));
    }
    let elements = elements(builder.ir, source)?;
    (elements.len() == 1 || opcode == Opcode::VectorShapeCast).then(|| constant(builder, &elements))
}

/// The positions in row-major order of the elements that an extract or an insert names in `vector`.
fn slice(ir: &Ir, op: Op, vector: Value) -> Option<std::ops::Range<usize>> {
    let (mut start, mut length) = (0, ir.element_count(ir.ty(vector))?);
    for (index, dim) in ir.position(op).into_iter().zip(ir.shape(ir.ty(vector))?) {
        let Dim::Fixed(size @ 1..) = *dim else { return None };
        length /= size;
        start += u64::try_from(index?).ok().filter(|&index| index < size)? * length;
    }
    Some(start.try_into().ok()?..(start + length).try_into().ok()?)
}

fn extract(builder: &mut Builder, op: Op) -> Option<Value> {
    let (source, ty) = (builder.ir.operands(op)[0], builder.cursor.shape);
    let wanted = slice(builder.ir, op, source);
    if let Some(elements) = elements(builder.ir, source) {
        return Some(constant(
            builder,
            if elements.len() == 1 { &elements } else { &elements[wanted?] },
        ));
    }
    let ir = &*builder.ir;
    let earlier = ir.defining_op(source)?;
    let found = match ir[earlier].opcode {
        Opcode::VectorBroadcast => {
            Some(ir.operands(earlier)[0]).filter(|&x| !ir.is_vector(ir.ty(x)))?
        }
        Opcode::VectorFromElements => ir.operands(earlier)[wanted?.start],
        Opcode::VectorInsert if wanted? == slice(ir, earlier, source)? => ir.operands(earlier)[0],
        _ => return None,
    };
    (ir.ty(found) == ty).then_some(found)
}

/// A larger splat is left as it is, rather than written out.
const MAX_WRITTEN_OUT: u64 = 256;

fn insert(builder: &mut Builder, op: Op) -> Option<Value> {
    let &[part, whole, ..] = builder.ir.operands(op) else { return None };
    let count =
        builder.ir.element_count(builder.cursor.shape).filter(|&count| count <= MAX_WRITTEN_OUT)?;
    let (new, old) = (elements(builder.ir, part)?, elements(builder.ir, whole)?);
    let mut elements: Vec<Attr> = old.into_iter().cycle().take(count as usize).collect();
    for (index, element) in slice(builder.ir, op, whole)?.zip(new.into_iter().cycle()) {
        elements[index] = element;
    }
    Some(constant(builder, &elements))
}

fn from_elements(builder: &mut Builder, op: Op) -> Option<Value> {
    let operands = builder.ir.operands(op).to_vec();
    let parts: Vec<_> =
        operands.into_iter().map(|x| elements(builder.ir, x)?.pop()).collect::<Option<_>>()?;
    Some(constant(builder, &parts))
}
