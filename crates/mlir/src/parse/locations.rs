//! What `loc(...)` holds.

use estrin_ir::{Attr, AttrData, Diagnostic, Loc, Span};

use super::{Parser, Result};
use crate::lexer::Token;

impl Parser<'_> {
    /// `loc(...)` after an op or an argument, or nothing. Only here may an alias precede its
    /// definition.
    pub fn trailing_location(&mut self) -> Result<Option<Attr>> {
        if !self.eat("loc") {
            return Ok(None);
        }
        self.enclosed("(", ")", |p| p.awaited_location().map_or_else(|| p.location(), Ok)).map(Some)
    }

    pub(super) fn location(&mut self) -> Result<Attr> {
        let (span, token) = (self.span(), self.token);
        let location = match token {
            Token::Hash => return self.attr().and_then(|attr| self.check_location(attr, span)),
            Token::String => self.nested(Self::file_or_name)?,
            _ if self.eat("unknown") => Loc::Unknown,
            _ if self.eat("fused") => return self.nested(Self::fused),
            _ if self.eat("callsite") => self.nested(Self::call_site)?,
            _ => return Err(self.expected("a location")),
        };
        Ok(self.ir.location_attr(location))
    }

    /// Another dialect's attribute may be a location too.
    pub(super) fn check_location(&self, attr: Attr, span: Span) -> Result<Attr> {
        match self.ir.attr_data(attr) {
            AttrData::Location(_) | AttrData::Opaque(_) => Ok(attr),
            _ => Err(Diagnostic::at(span, "this is not a location")),
        }
    }

    fn call_site(&mut self) -> Result<Loc> {
        let callee = self.enclosed("(", "at", Self::location)?;
        let caller = self.location()?;
        self.expect(")")?;
        Ok(Loc::CallSite { callee, caller })
    }

    fn fused(&mut self) -> Result<Attr> {
        let metadata = self.at("<").then(|| self.enclosed("<", ">", Self::attr)).transpose()?;
        let locations = self.bracketed("[]", Self::location)?;
        Ok(self.ir.fused_location(metadata, &locations))
    }

    /// `"file":1:2 to 3:4` or a start of that, or `"name"(child)` or a start of that.
    fn file_or_name(&mut self) -> Result<Loc> {
        let name = AttrData::String(self.string()?);
        let name = self.ir.intern_attr(name);
        if !self.eat(":") {
            let child = match self.at("(") {
                true => self.enclosed("(", ")", Self::location)?,
                false => self.ir.location_attr(Loc::Unknown),
            };
            return Ok(Loc::Name { name, child });
        }
        let line = self.integer()?;
        if !self.eat(":") {
            return Ok(Loc::File { file: name, start: (line, 0), end: (line, 0) });
        }
        let start = (line, self.integer()?);
        let mut end = start;
        if self.eat("to") {
            end.0 = if self.at(":") { line } else { self.integer()? };
            self.expect(":")?;
            end.1 = self.integer()?;
        }
        Ok(Loc::File { file: name, start, end })
    }
}
