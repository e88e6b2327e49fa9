//! `--legalize-to-math`: the elementwise ops of TensorFlow, StableHLO and CHLO as ordinary ones.
//!
//! The steps of an op's `Meaning` are applied to whole tensors where they can be. The complex dialect
//! takes only scalars, and arith does not broadcast, so those cases go into a `linalg.generic`.

use estrin_ir::{
    AttrData, Builder, Diagnostic, Dialect, Dim, Function, Imm, Ir, MathFeatures, Op, Opcode,
    Signature, Type, Value, Values, remove_dead, rewrite,
};
use estrin_math::{ComplexRange, expand_complex};
use estrin_passes::spell;
use estrin_tensor::{Broadcasting, Element, Elements, Meaning, constant_value, integers};

use super::operands::Operands;
use super::{Layout, block_ends, cast, may_replace, remove_unused, tensor_type};

pub fn legalize(ir: &mut Ir, top: Op) -> Result<(), Diagnostic> {
    crate::each_region(ir, top, |ir, region| {
        let ends = block_ends(ir, region);
        rewrite(ir, region, &mut |builder: &mut Builder, op| {
            may_replace(builder.ir, op, &ends).then_some(())?;
            let result = match builder.ir.op_name(op) {
                "stablehlo.broadcast_in_dim" => broadcast(builder, op),
                _ => constant(builder, op).or_else(|| elementwise(builder, op)),
            };
            Some(Values::from_slice(&[as_declared(builder, result?)]))
        });
        remove_unused(ir, region, |ir, op| ir.op_name(op) == "tensor.cast");
        remove_dead(ir, region);
    })
}

/// A tensor with signless elements, in the type of the result that it replaces.
fn as_declared(builder: &mut Builder, tensor: Value) -> Value {
    let declared = builder.cursor.shape;
    let tensor = with_element(builder, tensor, builder.ir.element_type(declared));
    cast(builder, tensor, declared)
}

/// From signless integers to others, or back.
fn with_element(builder: &mut Builder, tensor: Value, element: Type) -> Value {
    let ir = &*builder.ir;
    let earlier = ir.defining_op(tensor).filter(|&op| ir[op].opcode == Opcode::UnrealizedCast);
    let earlier = earlier
        .filter(|&op| ir.results(op).len() == 1)
        .map_or(&[][..], |op| ir.operands(op))
        .to_vec();
    let ty = builder.ir.with_element(builder.ir.ty(tensor), element);
    match earlier[..] {
        _ if builder.ir.ty(tensor) == ty => tensor,
        [source] if builder.ir.ty(source) == ty => source,
        _ => builder.value(Opcode::UnrealizedCast, Imm::None, &[tensor], ty),
    }
}

fn constant(builder: &mut Builder, op: Op) -> Option<Value> {
    let ir = &mut *builder.ir;
    let Imm::Attr(value) = constant_value(ir, op)? else { return None };
    let (own, declared) =
        (ir.attr_type(value).filter(|&ty| ir.is_tensor(ty))?, ir.ty(ir.result(op)));
    super::refined(ir, ir.shape(own)?, declared).filter(|_| ir.is_tensor(declared))?;
    let element = Element::of(ir, own).filter(|&it| Element::of(ir, declared) == Some(it))?;
    let ty = ir.with_element(own, element.ty);
    let imm = match (splat(ir, op, element), ir.attr_data(value).clone()) {
        (Some(bits), _) => Imm::Bits(bits),
        _ if ty == own => value.into(),
        (_, AttrData::Packed { bytes, .. }) => {
            ir.intern_attr(AttrData::Packed { ty, bytes }).into()
        }
        (_, AttrData::Dense { .. }) => {
            let all = Elements::read(ir, value.into(), element, &[])?;
            let numbers = (0..all.count()).flat_map(|index| all.parts(index));
            let elements = numbers.map(|number| ir.intern_attr(number.into())).collect();
            ir.intern_attr(AttrData::Dense { ty, elements }).into()
        }
        _ => return None,
    };
    Some(builder.value(Opcode::Const, imm, &[], ty))
}

/// The bits of every element of a constant that is not complex.
fn splat(ir: &Ir, op: Op, element: Element) -> Option<u64> {
    let elements = Elements::read(ir, constant_value(ir, op)?, element, &[])?;
    elements.splat().filter(|_| !element.ty.is_complex()).map(|parts| parts[0])
}

fn broadcast(builder: &mut Builder, op: Op) -> Option<Value> {
    let (ir, declared) = (&*builder.ir, builder.cursor.shape);
    let (&[x], 1) = (ir.operands(op), ir.results(op).len()) else { return None };
    let element = Element::of(ir, declared).filter(|&it| Element::of(ir, ir.ty(x)) == Some(it))?;
    let (from, shape) = (ir.shape(ir.ty(x))?, ir.shape(declared)?.to_vec());
    let axes = integers(ir, op, "broadcast_dimensions")?;
    let axes: Vec<usize> =
        axes.into_iter().map(|axis| axis.try_into().ok()).collect::<Option<_>>()?;
    let fits = |(dim, &axis): (&Dim, &usize)| {
        shape.get(axis).is_some_and(|to| dim == to || *dim == Dim::Fixed(1))
    };
    let is_valid = ir.is_tensor(declared)
        && ir.is_tensor(ir.ty(x))
        && axes.len() == from.len()
        && from.iter().zip(&axes).all(fits);
    ir.element_count(declared).filter(|_| is_valid)?;

    let x = with_element(builder, x, element.ty);
    let ty = tensor_type(builder.ir, &shape, element.ty);
    if let Some(bits) = builder.ir.defining_op(x).and_then(|op| splat(builder.ir, op, element)) {
        return Some(builder.value(Opcode::Const, Imm::Bits(bits), &[], ty));
    }
    let mut copy = Function::new("", Signature::new(vec![element.ty], vec![element.ty]));
    let (block, arguments) = (copy.body(), copy.arguments().to_vec());
    Builder::new(&mut copy.ir, block).terminate(Opcode::Return, &arguments);
    Some(Operands::new(vec![(x, axes)], shape).generic(builder, &copy))
}

fn elementwise(builder: &mut Builder, op: Op) -> Option<Value> {
    let Meaning { mut function, broadcasting, .. } = Meaning::of(builder.ir, op)?.ok()?;
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, step| {
        (builder.ir[step].opcode.dialect() == Dialect::Estrin).then_some(())?;
        expand_complex(builder, step, ComplexRange::default(), MathFeatures::default())
    });
    spell::for_upstream(&mut function);
    remove_dead(&mut function.ir, function.region);
    let (mut steps, ir) = (Vec::new(), &function.ir);
    ir.walk(function.region, &mut |step| steps.push(ir[step].opcode));
    if steps.iter().any(|step| step.dialect() == Dialect::Estrin) {
        return None;
    }
    let is_real = !function.signature.inputs.iter().any(|ty| ty.is_complex())
        && steps.iter().all(|step| !matches!(step.dialect(), Dialect::Complex | Dialect::Scf));
    let Some(layout) = Layout::of(builder.ir, op, broadcasting) else {
        // Neither a constant nor a loop can be made for an unranked tensor, and one operand is not broadcast.
        let &[x] = builder.ir.operands(op) else { return None };
        (is_real
            && !steps.contains(&Opcode::Const)
            && builder.ir.shape(builder.ir.ty(x)).is_none())
        .then_some(())?;
        let x = with_element(builder, x, function.signature.inputs[0]);
        let mut operands = Operands::new(vec![(x, Vec::new())], Vec::new());
        return Some(operands.on_tensors(builder, &function, builder.ir.ty(x)));
    };

    let mut tensors = Vec::new();
    for ((&operand, &offset), &element) in
        layout.operands.iter().zip(&layout.offsets).zip(&function.signature.inputs)
    {
        let rank = builder.ir.shape(builder.ir.ty(operand))?.len();
        tensors.push((with_element(builder, operand, element), (offset..offset + rank).collect()));
    }
    let mut operands = Operands::new(tensors, layout.shape);
    if broadcasting == Broadcasting::NumPy {
        operands.assert_equal_sizes(builder);
    }
    let like = tensor_type(builder.ir, &operands.shape, Type::I1);
    let ir = &mut *builder.ir;
    let is_whole = |&(x, _): &(Value, _)| {
        ir.constant(x).is_some() || ir.with_element(ir.ty(x), Type::I1) == like
    };
    Some(match is_real && operands.tensors.iter().all(is_whole) {
        true => operands.on_tensors(builder, &function, like),
        false => operands.generic(builder, &function),
    })
}
