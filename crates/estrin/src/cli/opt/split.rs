//! The pieces of a file under `--split-input-file`.

use estrin_ir::{Diagnostic, Span};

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

/// As in `mlir-opt`, a marker may stand anywhere in a line, and the rest of that line belongs to
/// the next piece. Without `split` the text is one piece.
pub fn pieces(text: &str, split: bool) -> impl Iterator<Item = Piece<'_>> {
    let (mut offset, mut origin) = (0, (1, 1));
    text.splitn(if split { usize::MAX } else { 1 }, MARKER).map(move |text| {
        let piece = Piece { text, offset, origin };
        if split {
            offset += (text.len() + MARKER.len()) as u32;
            let last_line = text.rsplit('\n').next().unwrap_or_default();
            let line_ends = text.matches('\n').count() as u32;
            let column = if line_ends == 0 { origin.1 } else { 1 };
            origin = (origin.0 + line_ends, column + (last_line.len() + MARKER.len()) as u32);
        }
        piece
    })
}
