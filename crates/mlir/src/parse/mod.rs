//! A recursive-descent reader of MLIR text.

mod affine;
mod aliases;
mod attrs;
mod dense;
mod locations;
mod names;
mod opaque;
mod ops;
mod regions;
mod resources;
mod tokens;
mod types;

use estrin_ir::{Attr, Block, Diagnostic, Imm, Ir, Metadata, Module, Op, Opcode, Region};
use rustc_hash::FxHashMap;

pub use self::names::Operand;
pub use self::ops::{Entries, OpState};
pub use self::regions::Argument;
use crate::lexer::Token;

pub type Result<T> = std::result::Result<T, Diagnostic>;

pub struct Parser<'a> {
    text: &'a str,
    pub token: Token,
    /// The text of the current token, which begins at `start`.
    pub lexeme: &'a str,
    start: usize,
    previous_end: usize,
    depth: usize,
    /// The dialect of op names that have none.
    pub default_dialect: &'static str,
    pub ir: Ir,
    metadata: Metadata,
    names: names::Names<'a>,
    aliases: aliases::Aliases<'a>,
    distinct: FxHashMap<u64, Attr>,
}

/// Reads a module without verifying it.
pub fn module(text: &str) -> Result<Module> {
    if u32::try_from(text.len()).is_err() {
        return Err(Diagnostic::new("the input is over the limit of 4 GiB"));
    }
    let mut parser = Parser {
        text,
        token: Token::End,
        lexeme: "",
        start: 0,
        previous_end: 0,
        depth: 0,
        default_dialect: "builtin",
        ir: Ir::default(),
        metadata: Metadata::default(),
        names: Default::default(),
        aliases: Default::default(),
        distinct: Default::default(),
    };
    parser.seek(0);
    let top = parser.file()?;
    Ok(Module { ir: parser.ir, top, metadata: parser.metadata })
}

impl Parser<'_> {
    fn file(&mut self) -> Result<Op> {
        let region = self.ir.new_region();
        let block = self.ir.new_block(region);
        self.enter_region(region);
        while self.token != Token::End {
            match self.token {
                Token::Hash | Token::Bang => self.alias_definition()?,
                _ if self.at("{-#") => self.resources()?,
                _ => self.operation(block)?,
            }
        }
        self.leave_region()?;
        let top = self.top_module(region, block);
        self.finish_names(top)?;
        self.finish_aliases(top)?;
        Ok(top)
    }

    /// The file's one op if that is a module, or else a module around its ops.
    fn top_module(&mut self, region: Region, block: Block) -> Op {
        if let [only] = *self.ir.ops(block)
            && self.ir[only].opcode == Opcode::Module
        {
            return only;
        }
        let top = self.ir.new_op(Opcode::Module, Imm::None, &[], &[]);
        self.ir.details_mut(top).regions.push(region);
        top
    }
}
