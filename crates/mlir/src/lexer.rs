//! Tokens. The parser tells keywords and punctuation apart by their text.

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x00]+")]
pub enum Token {
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_$.]*")]
    Word,
    #[regex(r"%([0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)")]
    Value,
    #[regex(r"\^([0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)")]
    Block,
    #[regex(r"#([0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)")]
    Hash,
    #[regex(r"!([0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*)")]
    Bang,
    #[regex(r"@[a-zA-Z_][a-zA-Z0-9_$.]*")]
    #[token("@\"", rest_of_string)]
    Symbol,
    #[regex(r"[0-9]+|0x[0-9a-fA-F]+")]
    Integer,
    #[regex(r"[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    Float,
    #[token("\"", rest_of_string)]
    String,
    #[regex(r"[(){}\[\]<>,:=?*+|-]|->|\{-#|#-\}")]
    Punctuation,
    #[token("//", rest_of_line)]
    #[token("\u{feff}")]
    Comment,
    Invalid,
    End,
}

fn rest_of_line(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len()));
}

fn rest_of_string(lexer: &mut Lexer<Token>) -> bool {
    string_length(lexer.remainder().as_bytes()).map(|length| lexer.bump(length)).is_ok()
}

/// The length of a string from after its opening quote to after its closing one, or its fault.
pub fn string_length(rest: &[u8]) -> Result<usize, &'static str> {
    let mut at = 0;
    loop {
        at += match rest[at..] {
            [b'"', ..] => return Ok(at + 1),
            [] | [b'\n' | 0x0b | 0x0c, ..] => return Err("this string has no closing quote"),
            [b'\\', b'"' | b'\\' | b'n' | b't', ..] => 2,
            [b'\\', high, low, ..] if hex_byte(high, low).is_some() => 3,
            [b'\\', ..] => return Err("this string has an unknown escape"),
            _ => 1,
        };
    }
}

pub fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// The bytes that a `String` token stands for.
pub fn unquote(token: &str) -> Vec<u8> {
    let mut rest = &token.as_bytes()[1..token.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
            [b'\\', high, low, ..] => (hex_byte(high, low).unwrap_or(first), 3),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

/// Whether `name` can be written without quotes.
pub fn is_word(name: &[u8]) -> bool {
    name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(byte))
}
