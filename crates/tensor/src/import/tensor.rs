//! The tensor dialect, and the assertions about sizes that go with it.

use estrin_passes::inline;

use super::shape::{Fact, ONE, Size, Tensor, count};
use super::{Import, Importer, Result};
use crate::attributes::{attribute, integers, items};

pub const ROWS: &[(&str, Import)] = &[
    // Its elements are undefined, and zeros here.
    ("tensor.empty", |it, sizes| {
        let (element, shape) = (it.element(it.result_type()?)?, it.result_shape(sizes)?);
        Ok(vec![Tensor::new(inline::constant(&mut it.builder(), element.ty, [0; 2]), &shape)])
    }),
    ("tensor.splat", |it, x| match x {
        [value, sizes @ ..] if value.is_scalar() => {
            Ok(vec![Tensor::new(value.value, &it.result_shape(sizes)?)])
        }
        _ => Err(it.invalid()),
    }),
    ("tensor.cast", |it, x| Ok(vec![it.only(x)?.clone()])),
    ("tensor.dim", |it, x| Ok(vec![it.dim(x)?])),
    ("tensor.extract", |it, x| Ok(vec![it.extract(x)?])),
    ("tensor.from_elements", |it, x| Ok(vec![it.assemble(x)?])),
    ("tensor.collapse_shape", |it, x| Ok(vec![it.collapse(it.only(x)?)?])),
    ("tensor.expand_shape", |it, x| Ok(vec![it.expand(x)?])),
    ("cf.assert", |it, x| it.assert(it.only(x)?).map(|()| Vec::new())),
];

impl Importer<'_> {
    fn position(&self, index: &Tensor) -> Result<usize> {
        let position = self.size_of(index).and_then(Size::fixed);
        position.ok_or_else(|| self.refuse("its indices must be constants"))
    }

    fn dim(&mut self, operands: &[Tensor]) -> Result<Tensor> {
        let [tensor, axis] = operands else { return Err(self.invalid()) };
        let size = *self.ranked(tensor)?.get(self.position(axis)?).ok_or_else(|| self.invalid())?;
        Ok(Tensor::new(self.index_of(size)?, &[]).with_fact(Fact::Size(size)))
    }

    fn extract(&mut self, operands: &[Tensor]) -> Result<Tensor> {
        let (tensor, indices) = operands.split_first().ok_or_else(|| self.invalid())?;
        let positions = indices.iter().map(|index| self.position(index).map(Some));
        self.part_at(tensor, &positions.collect::<Result<Vec<_>>>()?)
    }

    fn assemble(&mut self, elements: &[Tensor]) -> Result<Tensor> {
        let sizes: Vec<_> = self.result_shape(&[])?.into_iter().map(Some).collect();
        let row = match elements {
            _ if !elements.iter().all(Tensor::is_scalar) => return Err(self.invalid()),
            [only] => only.clone(),
            _ => {
                let parts: Vec<_> =
                    elements.iter().map(|it| Tensor::new(it.value, &[ONE])).collect();
                self.concatenate(&parts, 0)?
            }
        };
        self.reshape(&row, &sizes)
    }

    /// The `sizes` of the longer shape, in the groups that each make one axis of the shorter.
    fn groups<'s, T>(&self, sizes: &'s [T]) -> Result<Vec<&'s [T]>> {
        let (source, mut rest) = (self.source, sizes);
        let groups = attribute(source, self.op, "reassociation").and_then(|it| items(source, it));
        let take = |&group| rest.split_off(..items(source, group)?.len());
        groups.and_then(|all| all.iter().map(take).collect()).ok_or_else(|| self.invalid())
    }

    fn collapse(&mut self, tensor: &Tensor) -> Result<Tensor> {
        let product = |group: &[Size]| match group
            .iter()
            .filter(|&&size| size != ONE)
            .collect::<Vec<_>>()[..]
        {
            [&only] => Some(only),
            _ => count(group).map(Size::Fixed),
        };
        let sizes: Vec<_> = self.groups(self.ranked(tensor)?)?.into_iter().map(product).collect();
        self.reshape(tensor, &sizes)
    }

    fn expand(&mut self, operands: &[Tensor]) -> Result<Tensor> {
        let (tensor, dynamic) = operands.split_first().ok_or_else(|| self.invalid())?;
        let stated =
            integers(self.source, self.op, "static_output_shape").ok_or_else(|| self.invalid())?;
        let mut dynamic = dynamic.iter().map(|size| self.size_of(size));
        let size =
            |&size: &i64| usize::try_from(size).ok().map(Size::Fixed).or_else(|| dynamic.next()?);
        let given: Option<Vec<Size>> = stated.iter().map(size).collect();
        let given =
            given.filter(|it| it.len() == self.result_rank()).ok_or_else(|| self.invalid())?;
        let mut sizes: Vec<Option<Size>> = Vec::new();
        for (group, &whole) in self.groups(&given)?.into_iter().zip(self.ranked(tensor)?) {
            let is_alone = group.iter().filter(|&&size| size != ONE).count() == 1;
            sizes.extend(group.iter().map(|&size| match size {
                Size::Fixed(_) => Some(size),
                _ if is_alone => Some(whole),
                _ => Some(size).filter(|size| matches!(size, Size::Of(..))),
            }));
        }
        // A tensor without axes has no groups.
        sizes.resize(given.len(), Some(ONE));
        self.reshape(tensor, &sizes)
    }

    fn result_rank(&self) -> usize {
        let declared = self.result_type().and_then(|ty| self.declared(ty));
        declared.ok().flatten().map_or(0, |sizes| sizes.len())
    }

    fn assert(&mut self, condition: &Tensor) -> Result<()> {
        match (condition.fact, self.function.ir.constant(condition.value)) {
            (Fact::Equality(a, b), _) => self.require(a, b).map(drop),
            (_, Some(holds)) if holds.bits != 0 => Ok(()),
            _ => Err(self.refuse("a kernel can assert only that two sizes are equal")),
        }
    }
}
