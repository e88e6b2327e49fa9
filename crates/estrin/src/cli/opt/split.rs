//! The pieces of a file under `--split-input-file`.

use estrin_ir::{Diagnostic, Span};

use super::flags::truth;

pub const MARKER: &str = "// -----";

pub struct Piece<'a> {
    pub text: &'a str,
    offset: u32,
    /// The line and column where it begins.
    pub origin: (u32, u32),
}

impl Piece<'_> {
    pub fn in_whole_file(&self, diagnostic: Diagnostic) -> Diagnostic {
        let moved =
            |span: Span| Span { start: span.start + self.offset, end: span.end + self.offset };
        Diagnostic { span: diagnostic.span.map(moved), ..diagnostic }
    }
}

/// The marker that `--split-input-file=VALUE` asks for. The values of a switch keep their meaning.
pub fn marker(value: &str) -> Option<&str> {
    truth(value).map_or(Some(value), |splits| splits.then_some(MARKER))
}

/// As in `mlir-opt`, a marker may stand anywhere in a line, and the rest of that line belongs to
/// the next piece. Without a marker the text is one piece.
pub fn pieces<'a>(text: &'a str, marker: Option<&'a str>) -> impl Iterator<Item = Piece<'a>> {
    let (mut offset, mut origin) = (0, (1, 1));
    let most = if marker.is_some() { usize::MAX } else { 1 };
    text.splitn(most, marker.unwrap_or(MARKER)).map(move |text| {
        let piece = Piece { text, offset, origin };
        for passed in marker.into_iter().flat_map(|marker| [text, marker]) {
            offset += passed.len() as u32;
            let last_line = passed.rsplit('\n').next().unwrap_or_default();
            let line_ends = passed.matches('\n').count() as u32;
            let column = if line_ends == 0 { origin.1 } else { 1 };
            origin = (origin.0 + line_ends, column + last_line.len() as u32);
        }
        piece
    })
}
