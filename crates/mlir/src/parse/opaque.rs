//! The types and attributes of dialects: `!name.body<...>` and `#name<body>`. They are kept as text.

use estrin_ir::{Attr, AttrData, Diagnostic, Flags, Type, TypeData};

use super::{Parser, Result};
use crate::floats;
use crate::lexer::{Token, is_word, string_length};
use crate::properties::{FASTMATH, FlagSet, OVERFLOW};

/// A dialect's type or attribute, whose body begins at the offset `body_start`.
struct Opaque<'a> {
    dialect: &'a str,
    body: &'a str,
    body_start: usize,
}

impl Opaque<'_> {
    /// The short form if the body allows it, however it was written.
    fn text(&self, sigil: char) -> Box<str> {
        let Opaque { dialect, body, .. } = self;
        let rest = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._".contains(c));
        let is_short = body.starts_with(|c: char| c.is_ascii_alphabetic())
            && (rest.is_empty() || rest.starts_with('<') && rest.ends_with('>'))
            && closing_bracket(rest.as_bytes()).is_ok_and(|end| end == rest.len());
        match is_short {
            true => format!("{sigil}{dialect}.{body}").into(),
            false => format!("{sigil}{dialect}<{body}>").into(),
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn dialect_type(&mut self) -> Result<Type> {
        if let Some(opaque) = self.opaque()? {
            return Ok(self.ir.intern_type(TypeData::Opaque(opaque.text('!'))));
        }
        match self.alias().map(|alias| self.ir.attr_data(alias))? {
            AttrData::Type(ty) => Ok(*ty),
            _ => unreachable!("a name with '!' is defined as a type"),
        }
    }

    pub(super) fn dialect_attr(&mut self) -> Result<Attr> {
        let Some(opaque) = self.opaque()? else { return self.alias() };
        let resume = self.previous_end;
        let is = |dialect, name: &str| {
            opaque.dialect == dialect && opaque.body.split('<').next().map(str::trim) == Some(name)
        };
        let flag_set = [&FASTMATH, &OVERFLOW].into_iter().find(|set| is("arith", set.keyword));
        if flag_set.is_none() && !is("complex", "number") {
            return self.with_optional_type(AttrData::Opaque(opaque.text('#')));
        }
        self.seek(opaque.body_start);
        self.bump();
        let attr = match flag_set {
            Some(set) => self.flags(set).map(|flags| self.opaque_attr(set.attr_text(flags)))?,
            None => self.nested(Self::complex_number)?,
        };
        self.seek(resume);
        if self.eat(":") {
            self.ty()?;
        }
        Ok(attr)
    }

    pub fn opaque_attr(&mut self, text: String) -> Attr {
        self.ir.intern_attr(AttrData::Opaque(text.into()))
    }

    /// `<name, name>`, or the attribute for that.
    pub fn spelled_flags(&mut self, set: &FlagSet) -> Result<Flags> {
        if self.token != Token::Hash {
            return self.flags(set);
        }
        let (span, attr) = (self.span(), self.attr()?);
        let flags = set.read_attr(self.ir.attr_data(attr));
        flags.ok_or_else(|| Diagnostic::at(span, format!("expected {} flags", set.keyword)))
    }

    fn flags(&mut self, set: &FlagSet) -> Result<Flags> {
        let flag = |p: &mut Self| {
            let flag = set.named(p.lexeme).ok_or_else(|| {
                let names: Vec<_> = set.rows().map(|row| row.0).collect();
                p.expected(&format!("one of none, {}", names.join(", ")))
            })?;
            p.bump();
            Ok(flag)
        };
        Ok(self.enclosed("<", ">", |p| p.list(flag))?.into_iter().collect())
    }

    /// `<:f32 1.0, 2.0>`
    fn complex_number(&mut self) -> Result<Attr> {
        self.expect("<")?;
        self.expect(":")?;
        let (span, Type::Float(format)) = (self.span(), self.ty()?) else {
            return Err(self.error("the parts of a complex number must be floats"));
        };
        let mut text = format!("#complex.number<:{} ", format.name());
        for (after, printed) in [(",", ", "), (">", ">")] {
            let literal = self.literal()?;
            let AttrData::Float { bits, .. } = self.number(literal, Type::Float(format))? else {
                return Err(Diagnostic::at(span, "expected a float"));
            };
            floats::write(&mut text, format, bits);
            text.push_str(printed);
            self.expect(after)?;
        }
        let attr = self.opaque_attr(text);
        Ok(self.ir.intern_attr(AttrData::Typed { attr, ty: Type::Complex(format) }))
    }

    /// `None`, with nothing read, if the current token is an alias.
    fn opaque(&mut self) -> Result<Option<Opaque<'a>>> {
        let (name, name_end) = (&self.lexeme[1..], self.start + self.lexeme.len());
        let rest = &self.text[name_end..];
        let length = closing_bracket(rest.as_bytes()).map_err(|fault| self.error(fault))?;
        let (dialect, body_start, body_end) = match name.split_once('.') {
            Some((dialect, _)) => (dialect, self.start + dialect.len() + 2, name_end + length),
            None if length > 0 => (name, name_end + 1, name_end + length - 1),
            None => return Ok(None),
        };
        if !is_word(dialect.as_bytes()) || dialect == "builtin" {
            return Err(
                self.error(format!("'{dialect}' is not a dialect with types or attributes"))
            );
        }
        self.note_mentions(&rest[..length]);
        self.seek(name_end + length);
        Ok(Some(Opaque { dialect, body: &self.text[body_start..body_end], body_start }))
    }

    /// What opaque text refers to must be printed too, under the same name or number.
    fn note_mentions(&mut self, text: &'a str) {
        for (at, _) in text.match_indices(['#', '!']) {
            let mut lexer = <Token as logos::Logos>::lexer(&text[at..]);
            if let Some(Ok(Token::Hash | Token::Bang)) = lexer.next() {
                self.keep_alias(lexer.slice());
            }
        }
        self.metadata.is_pinned |= text.contains("distinct[") || text.contains("dense_resource<");
    }
}

/// The length of the `<...>` that `text` begins with, or 0 if it does not begin with `<`.
fn closing_bracket(text: &[u8]) -> std::result::Result<usize, &'static str> {
    const UNBALANCED: &str = "the brackets after this are not balanced";
    let (mut awaited, mut at) = (Vec::new(), 0);
    while !awaited.is_empty() || (at == 0 && text.starts_with(b"<")) {
        let byte = *text.get(at).ok_or(UNBALANCED)?;
        at += 1;
        match byte {
            b'<' => awaited.push(b'>'),
            b'(' => awaited.push(b')'),
            b'[' => awaited.push(b']'),
            b'{' => awaited.push(b'}'),
            b'>' | b')' | b']' | b'}' if awaited.pop() != Some(byte) => return Err(UNBALANCED),
            b'-' if text.get(at) == Some(&b'>') => at += 1,
            b'"' => at += string_length(&text[at..])?,
            _ => {}
        }
    }
    Ok(at)
}
