//! A scalar function applied to every element of tensors, in ops that upstream MLIR has.

use estrin_ir::{
    Attr, AttrData, Builder, Dim, Function, Imm, IntPredicate, Ir, Opcode, Signature, Type, Value,
    Values,
};
use estrin_passes::inline::Cloner;
use estrin_passes::spell::foreign;
use rustc_hash::FxHashMap;

use super::tensor_type;
use crate::lower::named;

/// The operands of an elementwise function, laid over the shape of its result.
pub struct Operands {
    /// Each with the axis of the result for each of its own.
    pub tensors: Vec<(Value, Vec<usize>)>,
    pub shape: Vec<Dim>,
    /// The result's dynamic sizes, once they are needed.
    sizes: Option<Vec<Value>>,
}

impl Operands {
    pub fn new(tensors: Vec<(Value, Vec<usize>)>, shape: Vec<Dim>) -> Operands {
        Operands { tensors, shape, sizes: None }
    }

    /// The different tensors that run along an axis of the result, each with its own axis and size.
    fn along(&self, ir: &Ir, axis: usize) -> Vec<(Value, usize, Dim)> {
        let mut found = Vec::new();
        for (tensor, axes) in &self.tensors {
            let own = axes.iter().position(|&it| it == axis);
            let entry = own.and_then(|own| Some((*tensor, own, ir.shape(ir.ty(*tensor))?[own])));
            found.extend(entry.filter(|entry| entry.2 != Dim::Fixed(1) && !found.contains(entry)));
        }
        found
    }

    fn dynamic_sizes(&mut self, builder: &mut Builder) -> Vec<Value> {
        if self.sizes.is_none() {
            let dynamic = (0..self.shape.len()).filter(|&axis| self.shape[axis] == Dim::Dynamic);
            self.sizes =
                Some(dynamic.map(|axis| size(builder, self.along(builder.ir, axis)[0])).collect());
        }
        self.sizes.clone().unwrap_or_default()
    }

    /// TensorFlow would stretch a dynamic size that turns out to be 1. The new ops do not, and say so.
    pub fn assert_equal_sizes(&self, builder: &mut Builder) {
        for axis in 0..self.shape.len() {
            for pair in self.along(builder.ir, axis).windows(2) {
                if pair.iter().any(|tensor| tensor.2 == Dim::Dynamic) {
                    let sizes = [size(builder, pair[0]), size(builder, pair[1])];
                    let are_equal = builder.op_with(Opcode::CmpI, IntPredicate::Eq, &sizes);
                    let message = builder.ir.string_attr("dynamic sizes must be equal");
                    named(builder, "cf.assert", &[are_equal], &[], &[("msg", message)]);
                }
            }
        }
    }

    /// The function's steps, each on tensors in the shape of `like`.
    pub fn on_tensors(&mut self, builder: &mut Builder, function: &Function, like: Type) -> Value {
        let (steps, mut values) = (&function.ir, FxHashMap::default());
        for (&argument, (tensor, _)) in function.arguments().iter().zip(self.tensors.clone()) {
            let ty = builder.ir.with_element(like, steps.ty(argument));
            let value = match builder.ir.constant(tensor) {
                Some(number) if builder.ir.ty(tensor) != ty => {
                    self.splat(builder, number.into(), ty)
                }
                _ => tensor,
            };
            values.insert(argument, value);
        }
        for &step in
            steps.ops(function.body()).iter().filter(|&&it| steps[it].opcode != Opcode::Return)
        {
            let types: Vec<_> =
                steps.results(step).map(|it| builder.ir.with_element(like, steps.ty(it))).collect();
            if steps[step].opcode == Opcode::Const {
                values.insert(steps.result(step), self.splat(builder, steps[step].imm, types[0]));
                continue;
            }
            let operands: Values = steps.operands(step).iter().map(|it| values[it]).collect();
            let copy = builder.typed(steps[step].opcode, steps[step].imm, &operands, &types);
            values.extend(steps.results(step).zip(builder.ir.results(copy)));
        }
        values[&function.returned()[0]]
    }

    fn splat(&mut self, builder: &mut Builder, bits: Imm, ty: Type) -> Value {
        let sizes = self.dynamic_sizes(builder);
        if sizes.is_empty() {
            return builder.value(Opcode::Const, bits, &[], ty);
        }
        let scalar = builder.value(Opcode::Const, bits, &[], builder.ir.element_type(ty));
        foreign(builder, "tensor.splat", &[&[scalar], &sizes[..]].concat(), ty)
    }

    /// A `linalg.generic` that has the function for its body.
    pub fn generic(mut self, builder: &mut Builder, function: &Function) -> Value {
        let (rank, Signature { inputs, outputs, .. }) = (self.shape.len(), &function.signature);
        let (sizes, ty) =
            (self.dynamic_sizes(builder), tensor_type(builder.ir, &self.shape, outputs[0]));
        self.tensors.push((foreign(builder, "tensor.empty", &sizes, ty), (0..rank).collect()));

        let (body, arguments, outside) = builder.open_region(&[&inputs[..], outputs].concat());
        let result = Cloner::new(&function.ir).block(builder, function.body(), &arguments);
        named(builder, "linalg.yield", &result, &[], &[]);
        for op in builder.ir.ops(builder.cursor.block).to_vec() {
            builder.ir[op].location = outside.location;
        }
        builder.cursor = outside;

        let ir = &mut *builder.ir;
        let maps = self.tensors.iter().map(|(tensor, axes)| self.map(ir, *tensor, axes)).collect();
        let parallel = ir.intern_attr(AttrData::Opaque("#linalg.iterator_type<parallel>".into()));
        let properties = [
            ("indexing_maps", ir.intern_attr(AttrData::Array(maps))),
            ("iterator_types", ir.intern_attr(AttrData::Array(vec![parallel; rank].into()))),
            ("operandSegmentSizes", ir.int_array_attr(Type::I32, &[inputs.len() as i64, 1])),
        ];
        let operands: Values = self.tensors.iter().map(|tensor| tensor.0).collect();
        let op = named(builder, "linalg.generic", &operands, &[ty], &properties);
        builder.ir.details_mut(op).regions.push(body);
        builder.ir.result(op)
    }

    fn map(&self, ir: &mut Ir, tensor: Value, axes: &[usize]) -> Attr {
        let loops: Vec<String> = (0..self.shape.len()).map(|axis| format!("d{axis}")).collect();
        let subscript = |(&axis, &dim): (&usize, &Dim)| {
            if dim == Dim::Fixed(1) && dim != self.shape[axis] { "0" } else { &loops[axis][..] }
        };
        let subscripts: Vec<&str> =
            axes.iter().zip(ir.shape(ir.ty(tensor)).unwrap_or_default()).map(subscript).collect();
        let text = format!("({}) -> ({})", loops.join(", "), subscripts.join(", ")).into();
        ir.intern_attr(AttrData::AffineMap {
            dims: loops.len() as u32,
            is_identity: subscripts == loops,
            text,
        })
    }
}

fn size(builder: &mut Builder, (tensor, axis, dim): (Value, usize, Dim)) -> Value {
    let mut index = |number| builder.value(Opcode::Const, Imm::Bits(number), &[], Type::Index);
    if let Dim::Fixed(size) = dim {
        return index(size);
    }
    let axis = index(axis as u64);
    foreign(builder, "tensor.dim", &[tensor, axis], Type::Index)
}
