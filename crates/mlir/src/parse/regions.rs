//! Regions and their blocks.

use estrin_ir::{Block, Location, Region, Type};

use super::{Operand, Parser, Result};
use crate::lexer::Token;

/// A block argument that is yet to be defined.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: Operand<'a>,
    pub ty: Type,
    pub location: Location,
}

impl<'a> Argument<'a> {
    pub fn new(name: Operand<'a>, ty: Type) -> Self {
        Argument { name, ty, location: name.span.into() }
    }
}

impl<'a> Parser<'a> {
    /// `{ blocks }`, where the op's syntax may have named the arguments of the first already.
    pub fn region(&mut self, arguments: &[Argument<'a>]) -> Result<Region> {
        let region = self.ir.new_region();
        self.enter_region(region);
        // Blocks are made when they are first mentioned, but belong in the order of their labels.
        *self.ir.blocks_mut(region) =
            self.nested(|p| p.enclosed("{", "}", |p| p.blocks(region, arguments)))?;
        self.leave_region()?;
        Ok(region)
    }

    fn blocks(&mut self, region: Region, arguments: &[Argument<'a>]) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        if !arguments.is_empty() || !self.at_end_of_block() {
            if self.token == Token::Block {
                return Err(self.error("the op names this block's arguments, so it takes no label"));
            }
            let entry = self.ir.new_block(region);
            arguments.iter().try_for_each(|&argument| self.add_argument(entry, argument))?;
            self.block_body(entry)?;
            blocks.push(entry);
        }
        while self.token == Token::Block {
            let block = self.label()?;
            if self.at("(") {
                self.bracketed("()", |p| p.block_argument(block))?;
            }
            self.expect(":")?;
            self.block_body(block)?;
            blocks.push(block);
        }
        Ok(blocks)
    }

    fn at_end_of_block(&self) -> bool {
        matches!(self.token, Token::Block | Token::End) || self.at("}")
    }

    fn block_body(&mut self, block: Block) -> Result<()> {
        while !self.at_end_of_block() {
            self.operation(block)?;
        }
        Ok(())
    }

    fn block_argument(&mut self, block: Block) -> Result<()> {
        let argument = self.located_argument()?;
        self.add_argument(block, argument)
    }

    /// `%name: type loc(...)`, where the location is optional.
    pub fn located_argument(&mut self) -> Result<Argument<'a>> {
        let mut argument = self.argument()?;
        argument.location.attr = self.trailing_location()?;
        Ok(argument)
    }

    /// `%name: type`
    pub fn argument(&mut self) -> Result<Argument<'a>> {
        let name = self.value_name()?;
        self.expect(":")?;
        Ok(Argument::new(name, self.ty()?))
    }

    fn add_argument(&mut self, block: Block, argument: Argument<'a>) -> Result<()> {
        let value = self.ir.add_argument(block, argument.ty, argument.location);
        self.define(argument.name, value, 1)
    }
}
