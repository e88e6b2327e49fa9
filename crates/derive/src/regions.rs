//! Loops and branches, in forward mode.
//!
//! The op is copied. Wherever it hands on a float or a complex number, as an operand, an argument of a
//! region, a yield or a result, the copy also hands on a tangent and its mask, after all the rest.
//!
//! ```text
//! r = While x0 { x -> Yield (Sin x) }        r, t, m = While x0 t0 m0
//!                                                      { x t m -> Yield (Sin x) (MulF t (Cos x)) m }
//! ```
//!
//! A loop is elementwise, so reverse mode needs no record of its trips: it takes the tangent for each
//! input as a slope.

use estrin_ir::{Block, Expr, Op, Region, Type, Value, Values, deeper};
use rustc_hash::FxHashMap;

use crate::forward::Seed;
use crate::number::{is_inexact, working_type};
use crate::term::Term;
use crate::{Derives, Differentiator};

impl<'s> Differentiator<'_, 's> {
    /// The tangents of the op's results. `seeds` has all that it reads.
    pub(crate) fn through_regions(
        &mut self,
        op: Op,
        seeds: &[Seed<'s>],
    ) -> Derives<FxHashMap<Value, Term<'s>>> {
        let (operands, regions, results) = self.scope.build(|b| {
            let results: Values = b.ir.results(op).collect();
            (Values::from(b.ir.operands(op)), b.ir.regions(op).to_vec(), results)
        });
        let seed_of = |operand| seeds.iter().find(|it| it.0 == operand).and_then(|it| it.1);
        let tangents: Vec<_> = operands.iter().map(|&it| seed_of(it)).collect();
        let operands = self.with_tangents(&operands, &tangents);
        let mut copies = Vec::new();
        for region in regions {
            copies.push(deeper(|| self.region_with_tangents(region, seeds))?);
        }
        let copy = self.rebuilt(op, &operands, &self.types_with_tangents(&results), &copies);
        Ok(self.tangents_among(&results, &copy[results.len()..]).collect())
    }

    fn region_with_tangents(&mut self, region: Region, outer: &[Seed<'s>]) -> Derives<Region> {
        let (block, own) = self.scope.build(|b| {
            let block = b.ir.entry_block(region);
            (block, Values::from(b.ir.arguments(block)))
        });
        let types = self.types_with_tangents(&own);
        let (copy, arguments, outside) = self.scope.build(|b| b.open_region(&types));
        let (arguments, carried) = arguments.split_at(own.len());
        let yielded = self.copy_block(block, arguments, &mut FxHashMap::default());
        let carried = self.tangents_among(arguments, carried).map(|it| (it.0, Some(it.1)));
        let seeds: Vec<Seed> = outer.iter().copied().chain(carried).collect();
        let tangents = self.forward(&yielded, &seeds)?;
        let yielded = self.with_tangents(&yielded, &tangents);
        self.close_like(block, &yielded, outside);
        Ok(copy)
    }

    fn inexact_among(&self, values: &[Value]) -> impl Iterator<Item = Expr<'s>> {
        values.iter().map(|&it| self.scope.expr(it)).filter(|it| is_inexact(it.ty()))
    }

    fn types_with_tangents(&self, values: &[Value]) -> Vec<Type> {
        let added = self.inexact_among(values).flat_map(|it| [working_type(it.ty()), Type::I1]);
        values.iter().map(|&it| self.scope.expr(it).ty()).chain(added).collect()
    }

    fn with_tangents(&self, values: &[Value], tangents: &[Option<Term<'s>>]) -> Values {
        let owners = values.iter().map(|&it| self.scope.expr(it)).zip(tangents);
        let terms = owners.filter(|it| is_inexact(it.0.ty())).map(|it| Term::or_zero(*it.1, it.0));
        let added = terms.flat_map(|term| [term.value.value(), term.mask_or_true().value()]);
        values.iter().copied().chain(added).collect()
    }

    /// Pairs the inexact ones of `values` with the tangents and masks that were `added` for them.
    fn tangents_among(
        &self,
        values: &[Value],
        added: &[Value],
    ) -> impl Iterator<Item = (Value, Term<'s>)> {
        self.inexact_among(values).zip(added.chunks(2)).map(|(owner, pair)| {
            let (value, mask) = (self.scope.expr(pair[0]), Some(self.scope.expr(pair[1])));
            (owner.value(), Term { value, mask, is_zeroed: false })
        })
    }

    /// Appends a copy of `block` without its terminator, and gives what that would hand on.
    fn copy_block(
        &mut self,
        block: Block,
        arguments: &[Value],
        copies: &mut FxHashMap<Value, Value>,
    ) -> Values {
        let ops = self.scope.build(|b| {
            copies.extend(b.ir.arguments(block).iter().copied().zip(arguments.iter().copied()));
            b.ir.ops(block).to_vec()
        });
        for &op in &ops[..ops.len() - 1] {
            self.copy_op(op, copies);
        }
        self.scope.build(|b| copied(b.ir.yielded(block), copies))
    }

    fn copy_op(&mut self, op: Op, copies: &mut FxHashMap<Value, Value>) {
        let mut regions = self.scope.build(|b| b.ir.regions(op).to_vec());
        for region in &mut regions {
            let (block, (copy, arguments, outside)) = self.scope.build(|b| {
                let block = b.ir.entry_block(*region);
                (block, b.open_region(&b.types(b.ir.arguments(block))))
            });
            let yielded = deeper(|| self.copy_block(block, &arguments, copies));
            self.close_like(block, &yielded, outside);
            *region = copy;
        }
        let (operands, types, results) = self.scope.build(|b| {
            let results: Values = b.ir.results(op).collect();
            (copied(b.ir.operands(op), copies), b.types(&results), results)
        });
        for (old, new) in results.into_iter().zip(self.rebuilt(op, &operands, &types, &regions)) {
            copies.insert(old, new);
            if let Some(mut composite) = self.notes.composites.get(&old).cloned() {
                composite.arguments = copied(&composite.arguments, copies)[..].into();
                self.notes.composites.insert(new, composite);
            }
        }
    }

    /// The results of an op like `op`, but for these parts.
    fn rebuilt(&self, op: Op, operands: &[Value], types: &[Type], regions: &[Region]) -> Values {
        self.scope.build(|b| {
            let copy = b.typed(b.ir[op].opcode, b.ir[op].imm, operands, types);
            (b.ir[copy].flags, b.ir[copy].location) = (b.ir[op].flags, b.ir[op].location);
            if !regions.is_empty() {
                b.ir.details_mut(copy).regions = regions.into();
            }
            b.ir.results(copy).collect()
        })
    }

    /// Ends the open region with the terminator that `block` has.
    fn close_like(&self, block: Block, yielded: &[Value], outside: estrin_ir::Cursor) {
        self.scope.build(|b| {
            let terminator = *b.ir.ops(block).last().expect("a block has a terminator");
            b.close_region(b.ir[terminator].opcode, yielded, outside);
        });
    }
}

/// A value from outside the copy stays as it is.
fn copied(values: &[Value], copies: &FxHashMap<Value, Value>) -> Values {
    values.iter().map(|it| *copies.get(it).unwrap_or(it)).collect()
}
