//! Elementwise ops, and the shape that their operands have together.

use estrin_ir::{ArrayOp, Builder, Imm, IntPredicate, Opcode, Value};
use estrin_passes::inline::Cloner;

use super::shape::{Fact, Held, ONE, Size, Tensor};
use super::{Importer, Result};
use crate::{Broadcasting, Meaning};

impl Importer<'_> {
    /// An op of arith, math or complex.
    pub(super) fn ordinary(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let op = self.op;
        let mut results =
            self.elementwise_by(operands, Broadcasting::Scalars, |this, values| {
                let builder = &mut Builder { ir: &mut this.function.ir, cursor: this.cursor };
                Ok(this.extractor.op(builder, op, values.into())?.to_vec())
            })?;
        if let [result] = &mut results[..] {
            result.fact = self.fact(operands);
            if operands.is_empty() {
                result.shape = Some(self.result_shape(&[])?);
            }
        }
        Ok(results)
    }

    /// What lowerings to linalg do with sizes, as they check and broadcast them.
    fn fact(&self, operands: &[Tensor]) -> Fact {
        let size = |x| self.size_of(x).filter(|size| !matches!(size, Size::Computed(_)));
        let [Some(a), Some(b)] = operands.iter().map(size).collect::<Vec<_>>()[..] else {
            return Fact::None;
        };
        match (self.source[self.op].opcode, self.source[self.op].imm) {
            (Opcode::MaxUI | Opcode::MaxSI, _) if a == b => Fact::Size(a),
            (Opcode::CmpI, Imm::Int(IntPredicate::Eq)) => Fact::Equality(a, b),
            _ => Fact::None,
        }
    }

    pub(super) fn elementwise(&mut self, meaning: &Meaning, operands: &[Tensor]) -> Result<Tensor> {
        let Meaning { function, broadcasting, .. } = meaning;
        let mut results = self.elementwise_by(operands, *broadcasting, |this, values| {
            Ok(Cloner::new(&function.ir)
                .block(&mut this.builder(), function.body(), values)
                .to_vec())
        })?;
        Ok(results.remove(0))
    }

    fn elementwise_by(
        &mut self,
        operands: &[Tensor],
        broadcasting: Broadcasting,
        compute: impl FnOnce(&mut Self, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Vec<Tensor>> {
        let shapes: Option<Vec<&[Size]>> = operands.iter().map(|it| it.shape.as_deref()).collect();
        let mut values: Vec<Value> = operands.iter().map(|it| it.value).collect();
        let sizes = match (shapes.as_deref(), broadcasting) {
            (None, Broadcasting::FirstAxis) => return Err(self.refuse("a rank is not known")),
            (None, _) => None,
            (Some(shapes), Broadcasting::NumPy) => Some(self.broadcast(shapes)?),
            (Some(&[[_], ref others @ ..]), Broadcasting::FirstAxis) => {
                let shape = self.common_shape(others)?;
                values[0] = self.rearrange(&operands[0], &[Some(0)], &shape)?.value;
                Some(shape.into_iter().map(Some).collect())
            }
            (Some(shapes), _) => Some(self.common_shape(shapes)?.into_iter().map(Some).collect()),
        };
        if let Some(shape) = sizes.iter().flatten().copied().collect::<Option<Vec<Size>>>()
            && sizes.is_some()
            && (broadcasting != Broadcasting::NumPy || !may_stretch(operands, &shape))
        {
            return Ok(compute(self, &values)?
                .into_iter()
                .map(|it| Tensor::new(it, &shape))
                .collect());
        }
        // Only the run can tell which operand is stretched, so each must have its own shape.
        let values = operands.iter().map(|it| self.materialize(it)).collect::<Result<Vec<_>>>()?;
        let spread = |this: &mut Self, result: Value| {
            let all = [&[result], &values[..]].concat();
            let Some(sizes) = &sizes else {
                let value = this.array(
                    ArrayOp::Broadcast,
                    &all,
                    this.function.ir.ty(result),
                    Held::default(),
                )?;
                return Ok(Tensor { value, shape: None, fact: Fact::None });
            };
            this.view(ArrayOp::Broadcast, &all, sizes)
        };
        compute(self, &values)?.into_iter().map(|result| spread(self, result)).collect()
    }

    /// The shape that all must have, but for those without axes.
    pub(super) fn common_shape(&mut self, shapes: &[&[Size]]) -> Result<Vec<Size>> {
        let mut shapes = shapes.iter().filter(|shape| !shape.is_empty());
        let first = shapes.next().map_or(Vec::new(), |shape| shape.to_vec());
        shapes.try_fold(first, |common, shape| self.require_all(&common, shape))
    }

    /// By NumPy's rule. A size is `None` if it is one of several that are not known.
    fn broadcast(&self, shapes: &[&[Size]]) -> Result<Vec<Option<Size>>> {
        let rank = shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
        let mut common = vec![Some(ONE); rank];
        for shape in shapes {
            for (common, &size) in common.iter_mut().rev().zip(shape.iter().rev()) {
                *common = match (*common, size) {
                    (_, ONE) => *common,
                    (Some(ONE), _) => Some(size),
                    (Some(Size::Fixed(a)), Size::Fixed(b)) if a != b => {
                        return Err(
                            self.refuse(&format!("its sizes of {a} and {b} do not broadcast"))
                        );
                    }
                    (Some(Size::Fixed(_)), _) => *common,
                    (_, Size::Fixed(_)) => Some(size),
                    _ => common.filter(|&other| other == size),
                };
            }
        }
        Ok(common)
    }
}

/// Whether an operand has a size that is not known to be either 1 or that of `shape`.
fn may_stretch(operands: &[Tensor], shape: &[Size]) -> bool {
    let differs = |own: &Vec<Size>| {
        own.iter().rev().zip(shape.iter().rev()).any(|(a, b)| a != b && *a != ONE)
    };
    operands.iter().filter_map(|operand| operand.shape.as_ref()).any(differs)
}
