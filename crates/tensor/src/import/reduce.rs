//! Reductions. A body is imported like any other ops, on stand-ins, and is then recognized in the graph.

use estrin_ir::Signedness::{Signed, Unsigned};
use estrin_ir::{ArrayOp, Axes, Diagnostic, Imm, Opcode, Reduction, Type, Value};

use super::shape::{Held, ONE, Size, Tensor};
use super::{Importer, Result};

impl Importer<'_> {
    /// A value that stands for an accumulator or a term, and that nothing may use in the end.
    pub(super) fn stand_in(&mut self, ty: Type) -> Tensor {
        Tensor::new(self.builder().value(Opcode::Poison, Imm::None, &[], ty), &[])
    }

    /// The op and the term, if `result` combines `accumulator` with a term and nothing else uses either.
    pub(super) fn combiner(&self, result: Value, accumulator: Value) -> Result<(Opcode, Value)> {
        let ir = &self.function.ir;
        let is_alone = ir.use_count(accumulator) == 1 && ir.use_count(result) == 0;
        match ir.defining_op(result).map(|op| (ir[op].opcode, ir.operands(op))) {
            Some((opcode, &[a, b])) if is_alone && (a == accumulator || b == accumulator) => {
                Ok((opcode, if a == accumulator { b } else { a }))
            }
            _ => Err(self.unknown_reduction()),
        }
    }

    pub(super) fn unknown_reduction(&self) -> Diagnostic {
        self.refuse(
            "its body is not a sum, a product, a minimum, a maximum, or a logical op on `i1`",
        )
    }

    /// `initial` combined by `opcode` with the terms along `axes`. `place` lays their total out as it.
    pub(super) fn accumulate(
        &mut self,
        opcode: Opcode,
        (terms, axes): (&Tensor, &[usize]),
        initial: &Tensor,
        place: impl FnOnce(&mut Self, Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let total = self.total(opcode, terms, axes)?;
        let total = place(self, total)?;
        if axes
            .iter()
            .any(|&axis| terms.shape.as_ref().is_some_and(|it| it[axis] == Size::Fixed(0)))
        {
            return Ok(Tensor { value: initial.value, ..total });
        }
        Ok(Tensor { value: self.builder().op(opcode, &[initial.value, total.value]), ..total })
    }

    fn total(&mut self, opcode: Opcode, terms: &Tensor, axes: &[usize]) -> Result<Tensor> {
        use Opcode::*;
        let ty = self.function.ir.ty(terms.value);
        let reduction = match opcode {
            AddF | AddI | ComplexAdd => Reduction::Sum,
            MulF | MulI | ComplexMul => Reduction::Product,
            MaximumF | MaxSI => Reduction::Max(Signed),
            MinimumF | MinSI => Reduction::Min(Signed),
            MaxUI => Reduction::Max(Unsigned),
            MinUI => Reduction::Min(Unsigned),
            OrI if ty == Type::I1 => Reduction::Any,
            AndI if ty == Type::I1 => Reduction::All,
            // The lowest bit of the count.
            XorI if ty == Type::I1 => Reduction::Sum,
            MaxNumF => return self.total_of_numbers(MaximumF, f64::NEG_INFINITY, terms, axes),
            MinNumF => return self.total_of_numbers(MinimumF, f64::INFINITY, terms, axes),
            _ => return Err(self.unknown_reduction()),
        };
        let total = self.reduce(reduction, terms, axes)?;
        let narrowing = match ty {
            _ if self.function.ir.ty(total.value) == ty => return Ok(total),
            Type::Float(_) => TruncF,
            Type::Index => IndexCast,
            _ => TruncI,
        };
        Ok(Tensor { value: self.builder().cast(narrowing, total.value, ty), ..total })
    }

    /// An extreme that is a NaN only if every term is.
    fn total_of_numbers(
        &mut self,
        opcode: Opcode,
        identity: f64,
        terms: &Tensor,
        axes: &[usize],
    ) -> Result<Tensor> {
        let is_nan = self.express([terms.value], |[x]| x.unary(Opcode::IsNan));
        let numbers = self.express([terms.value, is_nan], |[x, is_nan]| x.unless(is_nan, identity));
        let extreme = self.total(opcode, &Tensor { value: numbers, ..terms.clone() }, axes)?;
        let all_nan =
            self.reduce(Reduction::All, &Tensor { value: is_nan, ..terms.clone() }, axes)?;
        let value = self
            .express([extreme.value, all_nan.value], |[x, all_nan]| x.unless(all_nan, f64::NAN));
        Ok(Tensor { value, ..extreme })
    }

    /// In the type that the graph has this reduction in, which may be wider than that of the terms.
    pub(super) fn reduce(
        &mut self,
        reduction: Reduction,
        terms: &Tensor,
        axes: &[usize],
    ) -> Result<Tensor> {
        use Reduction::*;
        let shape = self.ranked(terms)?;
        let kept: Vec<Size> =
            (0..shape.len()).filter(|it| !axes.contains(it)).map(|it| shape[it]).collect();
        if kept.len() + axes.len() != shape.len() {
            return Err(self.invalid());
        }
        let widening = match (self.function.ir.ty(terms.value), reduction) {
            (Type::F16 | Type::BF16, _) => Some((Opcode::ExtF, Type::F32)),
            (Type::Index, _) => Some((Opcode::IndexCast, Type::I64)),
            (Type::Int(..64), Sum | Product) => Some((Opcode::ExtUI, Type::I64)),
            (Type::I1, Min(Signed) | Max(Signed)) => Some((Opcode::ExtSI, Type::I8)),
            (Type::I1, Min(_) | Max(_) | ArgMin(_) | ArgMax(_)) => Some((Opcode::ExtUI, Type::I8)),
            _ => None,
        };
        let value = widening
            .map_or(terms.value, |(opcode, to)| self.builder().cast(opcode, terms.value, to));
        let value = self.materialize(&Tensor::new(value, shape))?;
        let ty = if matches!(reduction, ArgMin(_) | ArgMax(_)) {
            Type::I64
        } else {
            self.function.ir.ty(value)
        };
        let (axes, held) = match kept.iter().all(|&size| size == ONE) {
            true => (Axes::All, Held::default()),
            false => {
                (Axes::Listed(axes.iter().map(|&axis| axis as i32).collect()), Held::all(&kept))
            }
        };
        let total =
            self.array(ArrayOp::Reduce { reduction, axes, keep_axes: false }, &[value], ty, held)?;
        Ok(Tensor::new(total, &kept))
    }
}
