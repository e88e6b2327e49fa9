//! The parser's view of the tokens: one at a time, from any offset.

use estrin_ir::{Diagnostic, Span, deeper};
use logos::Logos;
use smallvec::SmallVec;

use super::{Parser, Result};
use crate::integers::small_literal;
use crate::lexer::{Token, string_length, unquote};

/// How deep regions, types, attributes and expressions may nest, all together.
const MAX_DEPTH: usize = 4096;

pub type List<T> = SmallVec<[T; 4]>;

impl<'a> Parser<'a> {
    /// Moves to the first token at or after `offset`.
    pub(super) fn seek(&mut self, offset: usize) {
        let mut lexer = Token::lexer(&self.text[offset..]);
        self.token = loop {
            match lexer.next() {
                Some(Ok(Token::Comment)) => {}
                Some(token) => break token.unwrap_or(Token::Invalid),
                None => break Token::End,
            }
        };
        (self.previous_end, self.start) = (offset, offset + lexer.span().start);
        self.lexeme = if self.token == Token::Invalid { "" } else { lexer.slice() };
    }

    /// Moves past the current token, and gives its text.
    pub fn bump(&mut self) -> &'a str {
        let lexeme = self.lexeme;
        self.seek(self.start + lexeme.len());
        lexeme
    }

    pub fn span(&self) -> Span {
        (self.start..self.start + self.lexeme.len()).into()
    }

    /// From the start of `first` to the end of the last token that was read.
    pub fn span_from(&self, first: Span) -> Span {
        (first.start as usize..self.previous_end).into()
    }

    pub fn starts_line(&self) -> bool {
        self.text[self.previous_end..self.start].contains('\n')
    }

    /// Whether the current token is this keyword or punctuation.
    #[inline]
    pub fn at(&self, text: &str) -> bool {
        self.lexeme == text
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    /// The text of the current token, which must be of this kind.
    pub fn take(&mut self, token: Token, what: &str) -> Result<&'a str> {
        if self.token == token { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.span(), message)
    }

    /// What is missing at the end of a line is reported there, not on the next.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let here = self.previous_end..self.previous_end;
        match self.token {
            Token::Invalid => self.invalid_token(what),
            Token::End => Diagnostic::at(here, format!("expected {what} before the input ends")),
            _ if self.starts_line() && self.previous_end > 0 => {
                Diagnostic::at(here, format!("expected {what}"))
            }
            _ => self.error(format!("expected {what}")),
        }
    }

    fn invalid_token(&self, what: &str) -> Diagnostic {
        let rest = &self.text[self.start..];
        let first = rest.chars().next().unwrap_or_default();
        let string = rest.strip_prefix('@').unwrap_or(rest).strip_prefix('"');
        let message = match string.map(|string| string_length(string.as_bytes())) {
            Some(Err(fault)) => fault.to_owned(),
            _ if "%^#!@".contains(first) => format!("expected a name after {first:?}"),
            _ => format!("expected {what}, but found the character {first:?}"),
        };
        Diagnostic::at(self.start..self.start + first.len_utf8(), message)
    }

    /// Runs one level of a recursion whose depth the input decides.
    pub(super) fn nested<T>(&mut self, level: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let result = deeper(|| level(self));
        self.depth -= 1;
        result
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<List<T>> {
        let mut items = List::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Any number of items between brackets, which are given as `"()"`.
    pub fn bracketed<T>(
        &mut self,
        brackets: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<List<T>> {
        let (open, close) = brackets.split_at(1);
        self.enclosed(open, close, |p| if p.at(close) { Ok(List::new()) } else { p.list(item) })
    }

    pub fn enclosed<T>(
        &mut self,
        open: &str,
        close: &str,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let result = inside(self)?;
        self.expect(close)?;
        Ok(result)
    }

    /// An integer, with its sign, that fits in a `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let first = self.span();
        let sign = if self.eat("-") { -1 } else { 1 };
        let magnitude = small_literal(self.take(Token::Integer, "an integer")?);
        let value = magnitude.and_then(|m| T::try_from(sign * i128::try_from(m).ok()?).ok());
        value.ok_or_else(|| Diagnostic::at(self.span_from(first), "this integer is out of range"))
    }

    pub fn string(&mut self) -> Result<Box<[u8]>> {
        Ok(unquote(self.take(Token::String, "a string")?).into())
    }

    /// A word, or a string that stands for a name.
    pub fn name(&mut self, what: &str) -> Result<Box<str>> {
        match self.token {
            Token::String => self.quoted_name(0),
            _ => Ok(self.take(Token::Word, what)?.into()),
        }
    }

    /// The name in `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Result<Box<str>> {
        if self.lexeme.starts_with("@\"") {
            return self.quoted_name(1);
        }
        Ok(self.take(Token::Symbol, "a symbol such as '@name'")?[1..].into())
    }

    fn quoted_name(&mut self, sigil_length: usize) -> Result<Box<str>> {
        let name = String::from_utf8(unquote(&self.lexeme[sigil_length..]));
        let name = name.map_err(|_| self.error("a name must be valid UTF-8"))?;
        self.bump();
        Ok(name.into())
    }

    /// The position in `cases` of the current word or string, which is read if it is there.
    pub fn case<'c>(&mut self, cases: impl IntoIterator<Item = &'c str>) -> Option<usize> {
        let word = self.lexeme.trim_matches('"');
        let index = cases.into_iter().position(|case| case == word)?;
        self.bump();
        Some(index)
    }
}
