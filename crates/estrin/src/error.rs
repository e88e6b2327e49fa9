//! Errors, with the text that they point into.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use estrin_ir::Diagnostic;

/// The text of a program, and the file that it came from.
#[derive(Debug, Default)]
pub(crate) struct Source {
    pub text: String,
    pub path: Option<String>,
}

impl Source {
    pub fn new(text: impl Into<String>, path: Option<String>) -> Arc<Source> {
        Arc::new(Source { text: text.into(), path })
    }

    pub fn error(self: &Arc<Self>, diagnostic: Diagnostic) -> Error {
        Error { source: Some(self.clone()), ..Error::without_source(diagnostic) }
    }
}

/// What is wrong with a program, an option, an array or a device.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    source: Option<Arc<Source>>,
}

/// What an [`Error`] is about, for a program that must tell errors apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program is malformed, past a limit, or wrong for these types.
    Program,
    /// An option, a target or a [request](crate::check::Request) is unknown, is left out of this
    /// build, or does not go with the rest of the call.
    Option,
    /// The arrays of a run have the wrong number, types or shapes.
    Array,
    /// An axis is not one of its array's.
    Axis,
    /// An index is out of range.
    Index,
    /// A weak integer does not fit the type that it meets.
    Overflow,
    /// There is not enough memory.
    Memory,
    /// A Vulkan device is missing, lacks a feature, or failed.
    Device,
    /// The run was [stopped](crate::RunOptions::stop).
    Stopped,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error::without_source(Diagnostic::new(message))
    }

    pub(crate) fn option(message: impl Into<String>) -> Error {
        Error::new(message).of_kind(ErrorKind::Option)
    }

    pub(crate) fn device(message: impl Into<String>) -> Error {
        Error::new(message).of_kind(ErrorKind::Device)
    }

    pub(crate) fn without_source(diagnostic: Diagnostic) -> Error {
        Error { kind: ErrorKind::Program, diagnostic, source: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Error {
        Error { diagnostic: self.diagnostic.with_help(help), ..self }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Error {
        Error { kind, ..self }
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }

    /// The likely fix.
    pub fn help(&self) -> Option<&str> {
        self.diagnostic.help.as_deref()
    }

    /// The bytes of the program's text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        let (span, text) = (self.diagnostic.span?, &self.source.as_ref()?.text);
        let end = text.ceil_char_boundary(span.end as usize);
        Some(text.floor_char_boundary(end.min(span.start as usize))..end)
    }

    /// As the command prints it: the message, the line with a caret under the fault, and the fix.
    /// Needs the feature `cli`.
    #[cfg(feature = "cli")]
    pub fn render(&self, colored: bool) -> String {
        use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

        let mut group = Group::with_title(Level::ERROR.primary_title(self.message()));
        if let (Some(span), Some(source)) = (self.span(), &self.source) {
            let snippet = Snippet::source(&source.text).path(source.path.as_deref());
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        let group = group.elements(self.help().map(|help| Level::HELP.message(help)));
        if colored { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(span), Some(source)) = (self.span(), &self.source) {
            let before = &source.text[..span.start];
            let column = before.chars().rev().take_while(|&c| c != '\n').count();
            write!(f, "{}:{}: ", before.matches('\n').count() + 1, column + 1)?;
        }
        f.write_str(self.message())?;
        self.help().map_or(Ok(()), |help| write!(f, " ({help})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Error").field(&self.to_string()).finish()
    }
}

impl std::error::Error for Error {}
