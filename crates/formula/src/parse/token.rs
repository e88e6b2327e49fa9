//! The words of a formula.

use estrin_ir::{Diagnostic, Span};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0C\u{A0}\u{2000}-\u{200B}\u{202F}\u{FEFF}]+")]
#[logos(skip r"\\[ \t]*(\r\n|\r|\n)")]
#[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub(super) enum Token {
    #[regex(r"[\p{XID_Start}_][\p{XID_Continue}--·]*")] Name,
    #[regex(r"([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][-+−]?[0-9][0-9_]*)?[jJ]?")]
    #[regex(r"0[xX][0-9a-fA-F_]+((\.[0-9a-fA-F_]*)?[pP][-+−]?[0-9]+)?")]
    #[regex(r"0[oO][0-7_]+|0[bB][01_]+")] Number,
    #[regex(r#"'[^'"\r\n]*'|"[^'"\r\n]*""#)] Text,
    #[token("True")] True,
    #[token("False")] False,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("+")] Plus,
    #[regex("[-−–]")] Minus,
    #[regex("[*×·⋅∗]")] Star,
    #[regex("[/÷∕]")] Slash,
    #[token("//")] DoubleSlash,
    #[token("%")] Percent,
    #[token("@")] At,
    #[token("**")] DoubleStar,
    #[token("&")] Ampersand,
    #[token("|")] Bar,
    #[token("^")] Caret,
    #[token("~")] Tilde,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("<")] Less,
    #[regex("<=|≤")] LessEqual,
    #[token(">")] Greater,
    #[regex(">=|≥")] GreaterEqual,
    #[token("==")] Equal,
    #[regex("!=|≠")] NotEqual,
    #[token("(")] Open,
    #[token(")")] Close,
    #[token("[")] OpenSquare,
    #[token("]")] CloseSquare,
    #[token(",")] Comma,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("...")] Ellipsis,
    #[token("=")] Assign,
    #[token(";")] Semicolon,
    #[regex(r"[\r\n]")] LineEnd,
    End,
}

impl Token {
    pub fn opens(self) -> bool {
        matches!(self, Token::Open | Token::OpenSquare)
    }

    pub fn closes(self) -> bool {
        matches!(self, Token::Close | Token::CloseSquare)
    }
}

/// The tokens of `text`, without the line ends inside brackets, and then `End`.
pub(super) fn tokenize(text: &str) -> Result<Vec<(Token, Span)>, Diagnostic> {
    let mut tokens: Vec<(Token, Span)> = Vec::new();
    let mut open = Vec::new();
    for (token, range) in Token::lexer(text).spanned() {
        let token = token.map_err(|()| stray(text, range.start))?;
        match token {
            Token::LineEnd if !open.is_empty() => continue,
            Token::Open => open.push((range.clone(), ")")),
            Token::OpenSquare => open.push((range.clone(), "]")),
            Token::Close | Token::CloseSquare => match open.pop() {
                None => return Err(Diagnostic::at(range, "this bracket closes nothing")),
                Some((_, due)) if due != &text[range.clone()] => {
                    return Err(Diagnostic::at(range, format!("expected `{due}` first")));
                }
                Some(_) => {}
            },
            _ => {}
        }
        tokens.push((token, range.into()));
    }
    if let Some((bracket, due)) = open.pop() {
        let error = Diagnostic::at(bracket, "this bracket is never closed");
        return Err(error.with_help(format!("add a `{due}`")));
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, (end..end).into()));
    Ok(tokens)
}

fn stray(text: &str, start: usize) -> Diagnostic {
    let character = text[start..].chars().next().unwrap_or_default();
    let help = match character {
        '{' | '}' => Some("a formula groups with round brackets"),
        '²' | '³' | '⁴'..='⁹' | '⁻' => Some("write a power as `x**2`"),
        '√' => Some("write `sqrt(x)`"),
        '!' => Some("write `~` to negate a condition"),
        '?' => Some("write `where(condition, a, b)`"),
        _ => None,
    };
    let message = format!("a formula cannot contain `{}`", character.escape_debug());
    let span = start..start + character.len_utf8();
    Diagnostic { help: help.map(String::from), ..Diagnostic::at(span, message) }
}
