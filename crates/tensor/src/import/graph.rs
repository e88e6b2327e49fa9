//! The nodes that the importer adds to the array graph.

use estrin_ir::{
    ArrayOp, Axes, Builder, Diagnostic, Expr, Imm, Length, Location, MathFeatures, Opcode, Scalar,
    Type, Value, deeper,
};
use estrin_passes::inline;
use rustc_hash::FxHashSet;

use super::shape::{Fact, Held, Size, Tensor};
use super::{Importer, Result};
use crate::Elements;

impl Importer<'_> {
    pub(super) fn builder(&mut self) -> Builder<'_> {
        Builder { ir: &mut self.function.ir, cursor: self.cursor }
    }

    /// Elementwise steps on `operands`.
    pub(super) fn express<const N: usize>(
        &mut self,
        operands: [Value; N],
        steps: impl for<'s> FnOnce([Expr<'s>; N]) -> Expr<'s>,
    ) -> Value {
        let mut builder = self.builder();
        builder.express(MathFeatures::default(), |it| steps(operands.map(|x| it.expr(x))).value())
    }

    pub(super) fn argument(&mut self, ty: Type, name: &str) -> Result<Tensor> {
        let (element, block) = (self.element(ty)?, self.function.body());
        self.function.signature.inputs.push(element.ty);
        let value = self.function.ir.add_argument(block, element.ty, Location::default());
        match self.declared(ty)? {
            Some(lengths) => self.declare(value, name.into(), lengths),
            None => Ok(Tensor { value, shape: None, fact: Fact::None }),
        }
    }

    /// The op's one result, which has this value.
    pub(super) fn constant(&mut self, value: Imm) -> Result<Tensor> {
        let ty = match value {
            Imm::Attr(attr) => self.source.attr_type(attr).ok_or_else(|| self.invalid())?,
            _ => self.result_type()?,
        };
        let (element, lengths) = (self.element(ty)?, self.declared(ty)?);
        let lengths: Option<Vec<usize>> = lengths.and_then(|all| all.into_iter().collect());
        let elements = Elements::read(self.source, value, element, &self.module.metadata.resources);
        let (Some(lengths), Some(elements)) = (lengths, elements) else {
            return Err(self.refuse("its value is not a dense tensor whose elements are given"));
        };
        let shape: Vec<Size> = lengths.iter().copied().map(Size::Fixed).collect();
        if let Some(parts) = elements.splat().or((elements.count() == 0).then_some([0; 2])) {
            return Ok(Tensor::new(
                inline::constant(&mut self.builder(), element.ty, parts),
                &shape,
            ));
        }
        let bytes = elements.into_native_bytes().into();
        let table = ArrayOp::Constant { ty: element.ty, shape: lengths, bytes };
        Ok(Tensor::new(self.array(table, &[], element.ty, Held::all(&shape))?, &shape))
    }

    /// Whether a value is defined outside every loop and branch that is open.
    pub(super) fn is_outside(&self, value: Value) -> bool {
        self.enclosure.is_none_or(|first| (value.as_u32() as usize) < first)
            || self.is_array_op(value)
    }

    pub(super) fn enclosed(&self) -> Diagnostic {
        self.refuse("what a loop or a branch computes can be used there only element by element")
    }

    /// An array op. It goes before any loop or branch that is open, since none may stand in one.
    pub(super) fn array(
        &mut self,
        op: ArrayOp,
        operands: &[Value],
        ty: Type,
        held: Held,
    ) -> Result<Value> {
        if !operands.iter().all(|&operand| self.is_outside(operand)) {
            return Err(self.enclosed());
        }
        let number = self.array_ops.insert_full(op).0 as u32;
        let block = self.function.body();
        let mut builder = self.builder();
        builder.cursor.block = block;
        let value = builder.value(Opcode::Array, Imm::Number(number), operands, ty);
        self.held.insert(value, held);
        Ok(value)
    }

    /// An array op that gives elements of its first operand. A size that is `None` is its result's own.
    pub(super) fn view(
        &mut self,
        op: ArrayOp,
        operands: &[Value],
        sizes: &[Option<Size>],
    ) -> Result<Tensor> {
        let held = Held::some(sizes.iter().map(|&size| size != Some(Size::Fixed(1))));
        let value = self.array(op, operands, self.function.ir.ty(operands[0]), held)?;
        let own = |(axis, size): (usize, &Option<Size>)| size.unwrap_or(Size::Of(value, axis));
        Ok(Tensor::new(value, &sizes.iter().enumerate().map(own).collect::<Vec<_>>()))
    }

    pub(super) fn held(&mut self, value: Value) -> Held {
        if let Some(&held) = self.held.get(&value) {
            return held;
        }
        let ir = &self.function.ir;
        let operands = ir.defining_op(value).map_or(Vec::new(), |op| ir.operands(op).to_vec());
        let held = operands
            .into_iter()
            .fold(Held::default(), |held, it| held.or(deeper(|| self.held(it))));
        self.held.insert(value, held);
        held
    }

    /// These values and all from which they are computed, back to those at which it `stops`.
    pub(super) fn sources(
        &self,
        values: &[Value],
        stops: impl Fn(Value) -> bool,
    ) -> FxHashSet<Value> {
        let (ir, mut pending, mut found) =
            (&self.function.ir, values.to_vec(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if found.insert(value)
                && !stops(value)
                && let Some(op) = ir.defining_op(value)
            {
                let yielded = ir.regions(op).iter().flat_map(|&it| ir.yielded(ir.entry_block(it)));
                pending.extend(ir.operands(op).iter().chain(yielded));
            }
        }
        found
    }

    pub(super) fn is_array_op(&self, value: Value) -> bool {
        let ir = &self.function.ir;
        ir.defining_op(value).is_some_and(|op| ir[op].opcode == Opcode::Array)
    }

    /// A size as an array op takes it, with any array that has it added to `operands`.
    pub(super) fn length(&self, size: Size, operands: &mut Vec<Value>) -> Result<Length> {
        match size {
            Size::Fixed(length) => Ok(Length::Fixed(length)),
            Size::Of(array, axis) => {
                operands.push(array);
                Ok(Length::Like { operand: operands.len() - 1, axis })
            }
            Size::Computed(_) => Err(self
                .refuse("it needs a size that the function computes")
                .with_help("a size must be a constant, or the `tensor.dim` of a tensor")),
        }
    }

    /// A size as an `index`.
    pub(super) fn index_of(&mut self, size: Size) -> Result<Value> {
        Ok(match size {
            Size::Fixed(size) => self.builder().constant(Scalar::new(Type::Index, size as u64)),
            Size::Computed(index) => index,
            Size::Of(array, axis) => {
                let length = ArrayOp::Length(Axes::Listed(vec![axis as i32]));
                let length = self.array(length, &[array], Type::I64, Held::default())?;
                self.builder().cast(Opcode::IndexCast, length, Type::Index)
            }
        })
    }

    /// The `i64` index of each element along one axis of `shape`.
    pub(super) fn iota(&mut self, shape: &[Size], axis: usize) -> Result<Tensor> {
        let (size, mut operands) = (*shape.get(axis).ok_or_else(|| self.invalid())?, Vec::new());
        let iota = ArrayOp::Iota(self.length(size, &mut operands)?);
        let indices = self.array(iota, &operands, Type::I64, Held::all(&[size]))?;
        self.rearrange(&Tensor::new(indices, &[size]), &[Some(axis)], shape)
    }
}
