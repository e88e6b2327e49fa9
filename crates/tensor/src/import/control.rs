//! The scf dialect. A loop or a branch over tensors is the same for each of their elements.

use estrin_ir::{Cursor, Op, Opcode, Region, Type, Value};

use super::shape::{Held, Size, Tensor};
use super::{Importer, Result};

impl Importer<'_> {
    /// All the tensors that the op carries must have one shape.
    pub(super) fn control(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let (source, op, outer) = (self.source, self.op, self.enclosure);
        let first = self.function.ir.value_count();
        self.enclosure = outer.or(Some(first));
        let mut shape = self.widen(Vec::new(), operands)?;
        let regions = source.regions(op).iter().map(|&region| self.region(region, &mut shape));
        let regions = regions.collect::<Result<_>>()?;
        self.enclosure = outer;

        let types = source.results(op).map(|result| Ok(self.element(source.ty(result))?.ty));
        let types = types.collect::<Result<Vec<Type>>>()?;
        let values: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        let copy = self.builder().typed(source[op].opcode, source[op].imm, &values, &types);
        self.function.ir.details_mut(copy).regions = regions;
        let (held, mut results) = (self.held_by(copy, first), Vec::new());
        for (original, value) in source.results(op).zip(self.function.ir.results(copy)) {
            let shape = self.shape_among(source.ty(original), &shape);
            let is_used = self.domain.is_none() && source.use_count(original) > 0;
            if is_used && !Held::all(shape).covers(held) {
                return Err(self.refuse("it computes tensors, and gives a result of another shape"));
            }
            self.held.insert(value, held);
            results.push(Tensor::new(value, shape));
        }
        Ok(results)
    }

    /// In the graph, each result has the shape of all that the op reads from outside. The values in its
    /// regions are numbered from `first`.
    fn held_by(&mut self, op: Op, first: usize) -> Held {
        let is_input = |it: Value| (it.as_u32() as usize) < first || self.is_array_op(it);
        let sources = self.sources(&self.function.ir.results(op).collect::<Vec<_>>(), is_input);
        let inputs: Vec<Value> = sources.into_iter().filter(|&it| is_input(it)).collect();
        inputs.into_iter().fold(Held::default(), |held, input| held.or(self.held(input)))
    }

    fn widen(&mut self, shape: Vec<Size>, tensors: &[Tensor]) -> Result<Vec<Size>> {
        let shapes = tensors.iter().map(|tensor| self.ranked(tensor));
        let shapes = [Ok(&shape[..])].into_iter().chain(shapes).collect::<Result<Vec<_>>>()?;
        self.common_shape(&shapes)
    }

    /// `shape`, unless the type has no axes.
    fn shape_among<'s>(&self, ty: Type, shape: &'s [Size]) -> &'s [Size] {
        let has_axes =
            self.source.is_tensor(ty) && self.source.shape(ty).is_none_or(|it| !it.is_empty());
        if has_axes { shape } else { &[] }
    }

    fn region(&mut self, region: Region, shape: &mut Vec<Size>) -> Result<Region> {
        let (source, outside) = (self.source, self.cursor);
        if source.blocks(region).is_empty() {
            return Ok(self.builder().region(&[], Opcode::Yield, |_, _| Default::default()));
        }
        let block = source.entry_block(region);
        let declared: Vec<Type> = source.arguments(block).iter().map(|&it| source.ty(it)).collect();
        let types =
            declared.iter().map(|&ty| Ok(self.element(ty)?.ty)).collect::<Result<Vec<_>>>()?;
        let (copy, values, _) = self.builder().open_region(&types);
        self.cursor = Cursor { block: self.function.ir.entry_block(copy), ..outside };
        let mut arguments = Vec::new();
        for (value, ty) in values.into_iter().zip(declared) {
            // What is carried may come to vary along every axis, whatever it starts as.
            let shape = self.shape_among(ty, shape);
            self.held.insert(value, Held::all(shape));
            arguments.push(Tensor::new(value, shape));
        }
        let terminator = source.ops(block).last().map_or(Opcode::Yield, |&op| source[op].opcode);
        let yielded = self.block(block, &arguments, terminator.name())?;
        *shape = self.widen(std::mem::take(shape), &yielded)?;
        self.builder()
            .terminate(terminator, &yielded.iter().map(|it| it.value).collect::<Vec<_>>());
        self.cursor = outside;
        Ok(copy)
    }
}
