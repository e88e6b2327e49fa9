//! The names of values and blocks, either of which may be used before it is defined.

use std::collections::hash_map::Entry;

use cranelift_entity::EntityRef;
use estrin_ir::{Block, Diagnostic, Location, Op, Region, Span, Type, Value};
use rustc_hash::FxHashMap;

use super::tokens::List;
use super::{OpState, Parser, Result};
use crate::lexer::Token;
use crate::type_text;

/// `%name#index`, before its type is known.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    name: &'a str,
    index: u32,
    pub span: Span,
}

#[derive(Default)]
pub struct Names<'a> {
    /// The first of the consecutive values that a name stands for, and their number.
    values: FxHashMap<&'a str, (Value, u32)>,
    /// The keys of `values`, in the order of their definition.
    defined: Vec<&'a str>,
    /// A stand-in for each value that was used before its definition.
    awaited: FxHashMap<(&'a str, u32), (Value, Span)>,
    /// The block, in no op, whose arguments are the stand-ins.
    stand_ins: Option<Block>,
    regions: Vec<RegionNames<'a>>,
    /// Branches that said how many operands go to their first successor.
    pub(super) splits: Vec<(Op, usize)>,
}

struct RegionNames<'a> {
    region: Region,
    values_before: usize,
    /// Each block, with its first use for as long as it has no definition.
    blocks: FxHashMap<&'a str, (Block, Option<Span>)>,
}

impl<'a> Parser<'a> {
    pub(super) fn enter_region(&mut self, region: Region) {
        let values_before = self.names.defined.len();
        self.names.regions.push(RegionNames { region, values_before, blocks: Default::default() });
    }

    pub(super) fn leave_region(&mut self) -> Result<()> {
        let region = self.names.regions.pop().expect("a region was entered");
        if region.values_before == 0 && self.names.values.len() * 4 > self.names.values.capacity() {
            self.names.values.clear();
            self.names.defined.clear();
        }
        for name in self.names.defined.drain(region.values_before..) {
            self.names.values.remove(name);
        }
        let undefined = region.blocks.iter().filter_map(|(name, block)| Some((name, block.1?)));
        match undefined.min_by_key(|(_, span)| span.start) {
            Some((name, span)) => Err(Diagnostic::at(span, format!("'{name}' is not defined"))),
            None => Ok(()),
        }
    }

    pub(super) fn finish_names(&mut self, top: Op) -> Result<()> {
        if let Some(((name, _), (_, span))) =
            self.names.awaited.iter().min_by_key(|it| it.1.1.start)
        {
            return Err(Diagnostic::at(*span, format!("'{name}' is not defined")));
        }
        if self.names.stand_ins.is_some() {
            let mut ops = vec![top];
            self.ir.regions(top).iter().for_each(|&r| self.ir.walk(r, &mut |op| ops.push(op)));
            ops.into_iter().for_each(|op| self.ir.resolve_operands(op));
        }
        for &(op, given) in &self.names.splits {
            let taken =
                self.ir.successors(op).first().map_or(given, |&b| self.ir.arguments(b).len());
            if taken != given {
                let message = format!(
                    "the number of values for the first block is {given}, but it takes {taken}"
                );
                return Err(Diagnostic::at(self.ir[op].location.span, message));
            }
        }
        Ok(())
    }

    /// Names `count` consecutive values.
    pub(super) fn define(&mut self, name: Operand<'a>, first: Value, count: u32) -> Result<()> {
        let Operand { name, span, .. } = name;
        if self.names.values.insert(name, (first, count)).is_some() {
            return Err(Diagnostic::at(span, format!("'{name}' is already defined")));
        }
        self.names.defined.push(name);
        if !self.names.awaited.is_empty() {
            for index in 0..count {
                if let Some((stand_in, span)) = self.names.awaited.remove(&(name, index)) {
                    let value = Value::new(first.index() + index as usize);
                    self.check_type(Operand { name, index, span }, value, self.ir.ty(stand_in))?;
                    self.ir.replace(stand_in, value);
                }
            }
        }
        Ok(())
    }

    /// A name that is about to be defined.
    pub fn value_name(&mut self) -> Result<Operand<'a>> {
        let span = self.span();
        Ok(Operand { name: self.take(Token::Value, "a value such as '%name'")?, index: 0, span })
    }

    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let mut operand = self.value_name()?;
        if self.token == Token::Hash {
            let index = self.lexeme[1..].parse();
            operand.index = index.map_err(|_| self.error("expected a result number after '#'"))?;
            self.bump();
            operand.span = self.span_from(operand.span);
        }
        Ok(operand)
    }

    /// Any number of operands with commas between them.
    pub fn operands(&mut self) -> Result<List<Operand<'a>>> {
        if self.token == Token::Value { self.list(Self::operand) } else { Ok(List::new()) }
    }

    /// Adds `operand`, which the text says is of type `ty`, to the op.
    pub fn bind(&mut self, state: &mut OpState, operand: Operand<'a>, ty: Type) -> Result<()> {
        let Operand { name, index, span } = operand;
        let value = match self.names.values.get(name) {
            Some(&(first, count)) if index < count => Value::new(first.index() + index as usize),
            Some((_, count)) => {
                let message = format!("'{name}' has no result #{index}: it names only {count}");
                return Err(Diagnostic::at(span, message));
            }
            None => self.stand_in(operand, ty),
        };
        state.operands.push(value);
        self.check_type(operand, value, ty)
    }

    pub fn bind_all(
        &mut self,
        state: &mut OpState,
        operands: &[Operand<'a>],
        types: &[Type],
    ) -> Result<()> {
        if operands.len() != types.len() {
            let message = format!(
                "the number of operands is {}, but that of their types is {}",
                operands.len(),
                types.len()
            );
            return Err(Diagnostic::at(state.span, message));
        }
        operands.iter().zip(types).try_for_each(|(&operand, &ty)| self.bind(state, operand, ty))
    }

    /// `%a, %b : i32, f32`, or nothing.
    pub fn typed_operands(&mut self, state: &mut OpState) -> Result<()> {
        let operands = self.operands()?;
        if operands.is_empty() {
            return Ok(());
        }
        self.expect(":")?;
        let types = self.list(Self::ty)?;
        self.bind_all(state, &operands, &types)
    }

    fn stand_in(&mut self, operand: Operand<'a>, ty: Type) -> Value {
        let (ir, names) = (&mut self.ir, &mut self.names);
        let block = *names.stand_ins.get_or_insert_with(|| {
            let region = ir.new_region();
            ir.new_block(region)
        });
        let new = || (ir.add_argument(block, ty, Location::default()), operand.span);
        names.awaited.entry((operand.name, operand.index)).or_insert_with(new).0
    }

    fn check_type(&self, operand: Operand, value: Value, used_as: Type) -> Result<()> {
        if self.ir.ty(value) == used_as {
            return Ok(());
        }
        let [actual, used_as] = [self.ir.ty(value), used_as].map(|ty| type_text(&self.ir, ty));
        let message =
            format!("'{}' is used as '{used_as}', but its type is '{actual}'", operand.name);
        Err(Diagnostic::at(operand.span, message))
    }

    /// A use of `^name`.
    pub fn successor(&mut self) -> Result<Block> {
        let span = self.span();
        let name = self.take(Token::Block, "a block such as '^name'")?;
        let names = self.names.regions.last_mut().expect("a region was entered");
        let new = || (self.ir.new_block(names.region), Some(span));
        Ok(names.blocks.entry(name).or_insert_with(new).0)
    }

    /// The definition of `^name`.
    pub(super) fn label(&mut self) -> Result<Block> {
        let span = self.span();
        let name = self.bump();
        let names = self.names.regions.last_mut().expect("a region was entered");
        match names.blocks.entry(name) {
            Entry::Vacant(entry) => Ok(entry.insert((self.ir.new_block(names.region), None)).0),
            Entry::Occupied(mut entry) => match entry.get_mut().1.take() {
                Some(_first_use) => Ok(entry.get().0),
                None => Err(Diagnostic::at(span, format!("'{name}' is already defined"))),
            },
        }
    }
}
