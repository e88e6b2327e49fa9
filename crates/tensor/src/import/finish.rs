//! The end of an import: whether the function is elementwise, and what it returns and checks.

use estrin_formula::DType;
use estrin_ir::{
    ArrayFunction, ArrayOp, Axes, Block, Builder, Diagnostic, Imm, Op, Opcode, Span, Value, Values,
    remove_dead, rewrite,
};
use estrin_passes::reduce::describe;

use super::shape::{Held, ONE, Size, Tensor};
use super::{Imported, Importer, Purpose, Result};

const OTHER_SHAPE: &str = "a result of another shape than the arguments have together";

impl Importer<'_> {
    pub(super) fn finish(
        mut self,
        body: Block,
        arguments: &[Tensor],
        results: &[Tensor],
        purpose: Purpose,
    ) -> Result<Imported> {
        let source = self.source;
        let dtypes = |values: &[Value]| -> Result<Vec<DType>> {
            values
                .iter()
                .map(|&it| self.element(source.ty(it))?.dtype().ok_or_else(|| self.invalid()))
                .collect()
        };
        let (inputs, outputs) = (dtypes(source.arguments(body))?, dtypes(source.yielded(body))?);
        self.begin(*source.ops(body).last().expect("the block was imported"))?;
        let mut returned: Vec<Value> = results.iter().map(|result| result.value).collect();
        let needed = self.needed_array_ops(&returned);
        let obstacle = match needed.iter().find(|it| !changes_only_shapes(&it.0)) {
            Some((op, span)) => Some((describe(op), *span)),
            None => (!results.iter().all(|it| self.spans(it, arguments)))
                .then_some((OTHER_SHAPE, self.cursor.location.span)),
        };
        let (mut checks, mut uniform) = (Vec::new(), vec![false; arguments.len()]);
        match (obstacle, purpose) {
            (None, _) => self.array_ops.clear(),
            (Some(_), Purpose::Run) => checks = self.return_arrays(results, &mut returned)?,
            (Some(_), Purpose::Export) => {
                self.admit(arguments, results, &needed)?;
                uniform = arguments.iter().map(is_single).collect();
            }
        }

        self.function.signature.outputs = self.builder().types(&returned).to_vec();
        self.builder().terminate(Opcode::Return, &returned);
        let (mut function, ops) = (self.function, Vec::from_iter(self.array_ops));
        remove_dead(&mut function.ir, function.region);
        rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op: Op| {
            let (Opcode::Array, Imm::Number(number)) = (b.ir[op].opcode, b.ir[op].imm) else {
                return None;
            };
            let is_spent = |it| purpose == Purpose::Export && changes_only_shapes(it);
            ops.get(number as usize)
                .is_none_or(is_spent)
                .then(|| Values::from_slice(&b.ir.operands(op)[..1]))
        });
        Ok(Imported {
            graph: ArrayFunction { function, ops, checks },
            inputs,
            outputs,
            uniform,
            obstacle,
        })
    }

    /// In their order.
    fn needed_array_ops(&self, values: &[Value]) -> Vec<(ArrayOp, Span)> {
        let (ir, sources) = (&self.function.ir, self.sources(values, |_| false));
        let needed = |&op: &Op| match (ir[op].opcode, ir[op].imm) {
            (Opcode::Array, Imm::Number(number)) if sources.contains(&ir.result(op)) => {
                Some((self.array_ops[number as usize].clone(), ir[op].location.span))
            }
            _ => None,
        };
        ir.ops(self.function.body()).iter().filter_map(needed).collect()
    }

    /// Whether a result of elementwise ops has the shape that all the arguments broadcast to.
    fn spans(&mut self, result: &Tensor, arguments: &[Tensor]) -> bool {
        let sources = self.sources(&[result.value], |_| false);
        let mut unread = arguments.iter().filter(|argument| !sources.contains(&argument.value));
        let Some(shape) = &result.shape else { return unread.all(Tensor::is_scalar) };
        // The axes along which an argument has the result's size, if it has no others.
        let within = |argument: &Tensor| {
            let own = argument.shape.as_deref()?;
            let last = shape.get(shape.len().checked_sub(own.len())?..)?;
            own.iter()
                .zip(last)
                .all(|(own, size)| own == size || *own == ONE)
                .then(|| Held::all(own))
        };
        let spanned = arguments.iter().filter_map(within).fold(self.held(result.value), Held::or);
        unread.all(|argument| within(argument).is_some()) && spanned.covers(Held::all(shape))
    }

    /// Gives the results their shapes, and adds a check for each requirement. Gives their messages.
    fn return_arrays(
        &mut self,
        results: &[Tensor],
        returned: &mut Vec<Value>,
    ) -> Result<Vec<String>> {
        for (result, returned) in results.iter().zip(returned.iter_mut()) {
            *returned = self.materialize(result)?;
            if self.array_ops.is_empty() {
                // In a graph without array ops, all the results would be broadcast together.
                let ty = self.function.ir.ty(*returned);
                *returned = self.array(ArrayOp::Broadcast, &[*returned], ty, Held::default())?;
            }
        }
        let mut messages = Vec::new();
        for (a, b, op) in std::mem::take(&mut self.requirements) {
            let sizes = [self.index_of(a)?, self.index_of(b)?];
            returned.push(self.express(sizes, |[a, b]| a.ne(b)));
            messages.push(format!(
                "the arguments' shapes do not agree as `{}` needs",
                self.source.op_name(op)
            ));
        }
        Ok(messages)
    }

    /// Refuses what `NAME_map` cannot be: it sees each tensor as one axis, and has one length for all.
    fn admit(
        &mut self,
        arguments: &[Tensor],
        results: &[Tensor],
        needed: &[(ArrayOp, Span)],
    ) -> Result<()> {
        let mut arrays = arguments.iter().chain(results).filter(|it| !is_single(it));
        let lengths = |it: &Tensor| {
            it.shape.as_ref().map(|it| it.iter().map(|it| it.fixed()).collect::<Vec<_>>())
        };
        let domain = arrays.clone().next().map(lengths);
        let has_one_axis = domain.iter().flatten().any(|lengths| lengths.len() == 1);
        let refusal = |what, span| {
            Diagnostic::at(span, format!("compiled code cannot hold {what}"))
                .with_help("it maps and reduces whole arrays of one shape; `estrin run` takes any")
        };
        for (op, span) in needed {
            match op {
                ArrayOp::Reduce { axes: Axes::All, .. } => {}
                ArrayOp::Reduce { .. } => {
                    return Err(refusal("a reduction along some of the axes", *span));
                }
                ArrayOp::Length(_) if has_one_axis => {}
                ArrayOp::Length(_) => {
                    return Err(refusal("the size of one of several axes", *span));
                }
                _ if changes_only_shapes(op) => {}
                _ => return Err(refusal(describe(op), *span)),
            }
        }
        let mut is_whole = |it: &Tensor| {
            it.shape.as_ref().is_none_or(|shape| self.held(it.value).covers(Held::all(shape)))
        };
        if !arrays.all(|it| Some(lengths(it)) == domain && is_whole(it)) {
            return Err(refusal("arrays of different shapes", self.cursor.location.span));
        }
        Ok(())
    }
}

/// An elementwise kernel has no use for these, since it broadcasts all its arguments together.
fn changes_only_shapes(op: &ArrayOp) -> bool {
    matches!(op, ArrayOp::Declared { .. } | ArrayOp::Broadcast)
}

fn is_single(tensor: &Tensor) -> bool {
    tensor.shape.as_ref().is_some_and(|shape| shape.iter().all(|&size| size == Size::Fixed(1)))
}
