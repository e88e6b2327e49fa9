//! Places in the source text, and errors that point at them.

use crate::Attr;

/// A range of bytes in the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { start: narrow(range.start), end: narrow(range.end) }
    }
}

/// Where an op came from. Ops made by a rewrite inherit it from the op that they replace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub span: Span,
    /// What MLIR text said in `loc(...)`.
    pub attr: Option<Attr>,
}

impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Location { span, attr: None }
    }
}

/// An error in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    /// The likely fix.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), span: None, help: None }
    }

    pub fn at(span: impl Into<Span>, message: impl Into<String>) -> Self {
        Diagnostic { span: Some(span.into()), ..Self::new(message) }
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }
}
