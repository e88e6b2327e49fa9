//! `#name = attribute` and `!name = type`. A use of an alias is replaced by its value.

use estrin_ir::{Attr, AttrData, Diagnostic, Location, Op, Span};
use rustc_hash::FxHashMap;

use super::{Parser, Result};
use crate::lexer::Token;
use crate::locate::update_locations;

/// How much text the uses of aliases may stand for. Aliases of aliases can double it on each line.
const MAX_EXPANSION: u64 = 1 << 28;

#[derive(Default)]
pub struct Aliases<'a> {
    defined: FxHashMap<&'a str, Alias<'a>>,
    /// The bytes that the uses so far stand for, counted apart inside a definition.
    expansion: u64,
    /// The aliases that the current definition has used.
    used: Vec<&'a str>,
    /// The aliases that opaque text mentions, which have to be printed.
    mentioned: Vec<&'a str>,
    /// The stand-in for each location that was used before its definition.
    awaited: FxHashMap<Attr, (&'a str, Span)>,
}

struct Alias<'a> {
    value: Attr,
    span: Span,
    expansion: u64,
    uses: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let (span, name, is_type) = (self.span(), self.lexeme, self.token == Token::Bang);
        if name.contains('.') {
            return Err(self.error("an alias cannot have a '.' in its name: that marks a dialect"));
        }
        if self.aliases.defined.contains_key(name) {
            return Err(self.error(format!("'{name}' is already defined")));
        }
        self.bump();
        self.expect("=")?;
        let outside = std::mem::take(&mut self.aliases.expansion);
        self.aliases.used = Vec::new();
        let value = match is_type {
            true => self.ty().map(|ty| self.ir.intern_attr(AttrData::Type(ty)))?,
            false => self.attr()?,
        };
        let length = (self.previous_end - span.start as usize) as u64;
        let expansion = std::mem::replace(&mut self.aliases.expansion, outside) + length;
        let uses = std::mem::take(&mut self.aliases.used);
        self.aliases.defined.insert(name, Alias { value, span, expansion, uses });
        Ok(())
    }

    /// The value of the alias that is the current token.
    pub(super) fn alias(&mut self) -> Result<Attr> {
        let Some(alias) = self.aliases.defined.get(self.lexeme) else {
            return Err(self.error(format!("'{}' is not defined", self.lexeme)));
        };
        let (value, expansion) = (alias.value, alias.expansion);
        // A location is printed once, under an alias of its own.
        if !matches!(self.ir.attr_data(value), AttrData::Location(_)) {
            self.expand(expansion, self.span())?;
        }
        let name = self.bump();
        self.aliases.used.push(name);
        Ok(value)
    }

    fn expand(&mut self, bytes: u64, span: Span) -> Result<()> {
        self.aliases.expansion += bytes;
        if self.aliases.expansion > MAX_EXPANSION.max(self.text.len() as u64) {
            let message = format!("aliases stand for over {} MiB of text", MAX_EXPANSION >> 20);
            return Err(Diagnostic::at(span, message));
        }
        Ok(())
    }

    /// Notes that opaque text mentions `name`, which may be an alias.
    pub(super) fn keep_alias(&mut self, name: &'a str) {
        if self.aliases.defined.contains_key(name) {
            self.aliases.mentioned.push(name);
        }
    }

    /// A stand-in for the current token, if that is an alias which is yet to be defined.
    pub(super) fn awaited_location(&mut self) -> Option<Attr> {
        let (span, name) = (self.span(), self.lexeme);
        if self.token != Token::Hash
            || name.contains('.')
            || self.aliases.defined.contains_key(name)
        {
            return None;
        }
        let stand_in = self.ir.intern_attr(AttrData::Opaque(name.into()));
        self.aliases.awaited.entry(stand_in).or_insert((name, span));
        self.bump();
        Some(stand_in)
    }

    pub(super) fn finish_aliases(&mut self, top: Op) -> Result<()> {
        let mut awaited: Vec<_> = self.aliases.awaited.iter().collect();
        awaited.sort_by_key(|(_, (_, span))| span.start);
        let mut values = FxHashMap::default();
        for (&stand_in, &(name, span)) in awaited {
            let undefined = || Diagnostic::at(span, format!("'{name}' is not defined"));
            let value = self.aliases.defined.get(name).ok_or_else(undefined)?.value;
            values.insert(stand_in, self.check_location(value, span)?);
        }
        if !values.is_empty() {
            update_locations(&mut self.ir, top, |_, location| {
                let attr = location.attr.map(|attr| *values.get(&attr).unwrap_or(&attr));
                Location { attr, ..location }
            });
        }
        self.keep_mentioned_aliases()
    }

    /// Those that they use are kept too, so that a location is still printed only once.
    fn keep_mentioned_aliases(&mut self) -> Result<()> {
        let mut kept = Vec::new();
        while let Some(name) = self.aliases.mentioned.pop() {
            if let Some(alias) = self.aliases.defined.remove(name) {
                self.expand(alias.expansion, alias.span)?;
                self.aliases.mentioned.extend(alias.uses);
                kept.push((alias.span.start, (name.into(), alias.value)));
            }
        }
        kept.sort_by_key(|entry| entry.0);
        self.metadata.aliases = kept.into_iter().map(|entry| entry.1).collect();
        Ok(())
    }
}
