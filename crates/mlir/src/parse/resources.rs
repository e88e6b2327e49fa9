//! The `{-# ... #-}` section, which holds large constants and the data of tools.

use estrin_ir::Resource;

use super::dense::hex_string;
use super::{Parser, Result};
use crate::lexer::Token;

impl Parser<'_> {
    pub(super) fn resources(&mut self) -> Result<()> {
        self.enclosed("{-#", "#-}", |p| match p.at("#-}") {
            true => Ok(()),
            false => p.list(Self::resource_section).map(drop),
        })
    }

    fn resource_section(&mut self) -> Result<()> {
        let external = self.eat("external_resources");
        if !external && !self.eat("dialect_resources") {
            return Err(self.expected("'dialect_resources' or 'external_resources'"));
        }
        self.expect(":")?;
        let group = |p: &mut Self| {
            let owner = p.take(Token::Word, "the name of a dialect or a tool")?;
            p.expect(":")?;
            p.bracketed("{}", |p| p.resource(external, owner)).map(drop)
        };
        self.bracketed("{}", group).map(drop)
    }

    fn resource(&mut self, external: bool, owner: &str) -> Result<()> {
        let key = self.name("the name of a resource")?;
        self.expect(":")?;
        let mut value = self.lexeme.to_owned();
        if value.starts_with("\"0x") || (owner == "builtin" && !external) {
            let alignment = hex_string(&value).and_then(|blob| blob.first_chunk().copied());
            if !alignment.map(u32::from_le_bytes).is_some_and(|n| n == 0 || n.is_power_of_two()) {
                return Err(self
                    .error("expected hex bytes, the first four a power of two to align them to"));
            }
            value[3..].make_ascii_uppercase();
        } else if self.token != Token::String && !matches!(self.lexeme, "true" | "false") {
            return Err(self.expected("a string, 'true' or 'false'"));
        }
        self.bump();
        self.metadata.resources.push(Resource {
            external,
            owner: owner.into(),
            key,
            value: value.into(),
        });
        Ok(())
    }
}
