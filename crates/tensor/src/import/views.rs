//! Ops that move elements about and compute nothing.

use estrin_ir::{ArrayOp, Subscript, Value};

use super::shape::{Held, ONE, Size, Tensor, count};
use super::{Importer, Result};

impl Importer<'_> {
    /// A value that has the tensor's very shape.
    pub(super) fn materialize(&mut self, tensor: &Tensor) -> Result<Value> {
        let Some(shape) = &tensor.shape else { return Ok(tensor.value) };
        if self.held(tensor.value).covers(Held::all(shape)) {
            return Ok(tensor.value);
        }
        let mut operands = vec![tensor.value];
        let lengths =
            shape.iter().map(|&size| self.length(size, &mut operands)).collect::<Result<_>>()?;
        let ty = self.function.ir.ty(tensor.value);
        self.array(ArrayOp::BroadcastTo(lengths), &operands, ty, Held::all(shape))
    }

    /// A tensor of `shape` whose axis `targets[i]` is axis `i` of `tensor`, and that repeats along its
    /// others. An axis of size 1 may be stretched, or have no target.
    pub(super) fn rearrange(
        &mut self,
        tensor: &Tensor,
        targets: &[Option<usize>],
        shape: &[Size],
    ) -> Result<Tensor> {
        let (from, held) = (self.ranked(tensor)?, self.held(tensor.value));
        if targets.len() != from.len() {
            return Err(self.invalid());
        }
        // The target of each axis along which the value varies.
        let (mut moved, mut is_in_place) = (Vec::new(), held.rank <= shape.len());
        for (axis, (&size, &target)) in
            from.iter().zip(targets).enumerate().filter(|it| *it.1.0 != ONE)
        {
            let is_free = |&it: &usize| it < shape.len() && !targets[..axis].contains(&Some(it));
            let target = target.filter(is_free).ok_or_else(|| self.invalid())?;
            self.require(size, shape[target])?;
            if held.varies(from, axis) {
                moved.push(target);
                is_in_place &= from.len() - axis == shape.len() - target;
            }
        }
        if is_in_place {
            return Ok(Tensor::new(tensor.value, shape));
        }
        let own_axes = from.len() - held.rank..from.len();
        let squeeze = own_axes
            .map(|it| if held.varies(from, it) { Subscript::WHOLE } else { Subscript::At(0) });
        let mut order: Vec<i32> = (0..moved.len() as i32).collect();
        order.sort_by_key(|&axis| moved[axis as usize]);
        let spread = (0..shape.len())
            .map(|it| if moved.contains(&it) { Subscript::WHOLE } else { Subscript::NewAxis });
        let steps = [
            (moved.len() < held.rank).then(|| ArrayOp::Index(squeeze.collect())),
            (!order.is_sorted()).then_some(ArrayOp::Transpose(Some(order))),
            (moved.len() < shape.len()).then(|| ArrayOp::Index(spread.collect())),
        ];
        let (ty, held) = (
            self.function.ir.ty(tensor.value),
            Held::some((0..shape.len()).map(|it| moved.contains(&it))),
        );
        let value = steps
            .into_iter()
            .flatten()
            .try_fold(tensor.value, |value, step| self.array(step, &[value], ty, held))?;
        Ok(Tensor::new(value, shape))
    }

    /// The elements in row-major order, with these sizes. One may be `None`, for the rest.
    pub(super) fn reshape(&mut self, tensor: &Tensor, sizes: &[Option<Size>]) -> Result<Tensor> {
        let from = self.ranked(tensor)?;
        if let Some(shape) = sizes.iter().copied().collect::<Option<Vec<Size>>>() {
            let mut long_axes = (0..shape.len()).filter(|&axis| shape[axis] != ONE);
            if from
                .iter()
                .filter(|&&size| size != ONE)
                .eq(long_axes.clone().map(|axis| &shape[axis]))
            {
                let target = |&size: &Size| if size == ONE { None } else { long_axes.next() };
                return self.rearrange(
                    tensor,
                    &from.iter().map(target).collect::<Vec<_>>(),
                    &shape,
                );
            }
            match count(from).zip(count(&shape)) {
                Some((before, after)) if before != after => return Err(self.invalid()),
                Some(_) if self.held(tensor.value) == Held::default() => {
                    return Ok(Tensor::new(tensor.value, &shape));
                }
                _ => {}
            }
        } else if sizes.iter().filter(|size| size.is_none()).count() > 1 {
            return Err(self.refuse("more than one size of its result would have to be worked out"));
        }
        let mut operands = vec![self.materialize(tensor)?];
        let lengths =
            sizes.iter().map(|size| size.map(|it| self.length(it, &mut operands)).transpose());
        let reshape = ArrayOp::ReshapeTo(lengths.collect::<Result<_>>()?);
        self.view(reshape, &operands, sizes)
    }

    /// NumPy's indexing, with a subscript for each axis, which gives `shape`.
    pub(super) fn index(
        &mut self,
        tensor: &Tensor,
        subscripts: Vec<Subscript>,
        shape: &[Size],
    ) -> Result<Tensor> {
        if subscripts.iter().all(|&it| it == Subscript::WHOLE)
            || self.held(tensor.value) == Held::default()
        {
            return Ok(Tensor::new(tensor.value, shape));
        }
        let (whole, sizes): (_, Vec<_>) =
            (self.materialize(tensor)?, shape.iter().copied().map(Some).collect());
        self.view(ArrayOp::Index(subscripts), &[whole], &sizes)
    }

    /// The part of a tensor at these positions, without their axes. `None` keeps an axis.
    pub(super) fn part_at(
        &mut self,
        tensor: &Tensor,
        positions: &[Option<usize>],
    ) -> Result<Tensor> {
        let from = self.ranked(tensor)?;
        let is_past =
            |(size, at): (&Size, &Option<usize>)| size.fixed().is_some_and(|it| *at >= Some(it));
        if positions.len() != from.len() || from.iter().zip(positions).any(is_past) {
            return Err(self.invalid());
        }
        let kept = from.iter().zip(positions).filter(|it| it.1.is_none());
        let subscripts =
            positions.iter().map(|at| at.map_or(Subscript::WHOLE, |at| Subscript::At(at as i64)));
        self.index(tensor, subscripts.collect(), &kept.map(|it| *it.0).collect::<Vec<_>>())
    }

    pub(super) fn concatenate(&mut self, parts: &[Tensor], axis: usize) -> Result<Tensor> {
        let first = parts.first().ok_or_else(|| self.invalid())?;
        let (mut shape, mut total) = (self.ranked(first)?.to_vec(), Some(0_usize));
        let mut values = Vec::new();
        for part in parts {
            let (own, ir) = (self.ranked(part)?, &self.function.ir);
            if axis >= own.len().min(shape.len()) || ir.ty(part.value) != ir.ty(first.value) {
                return Err(self.invalid());
            }
            total = total.and_then(|total| total.checked_add(own[axis].fixed()?));
            shape[axis] = own[axis];
            shape = self.require_all(&shape, own)?;
            values.push(self.materialize(part)?);
        }
        let mut sizes: Vec<_> = shape.into_iter().map(Some).collect();
        sizes[axis] = total.map(Size::Fixed);
        self.view(ArrayOp::Concatenate(axis as i32), &values, &sizes)
    }
}
