//! Text to tokens, tokens to rules, and a rule to one list of tokens for each of its alternatives.

/// The brackets of the two kinds of alternation, which vary independently.
const AXES: [(char, char); 2] = [('(', ')'), ('{', '}')];

/// Bounds the recursion of everything that follows.
const MAX_NESTING: usize = 64;

const LONG_SYMBOLS: [&str; 9] = ["...", "=>", "&&", "||", "::", "==", "!=", "<=", ">="];

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub text: String,
    /// Rust that a rule quotes is put together again with its spaces.
    pub after_space: bool,
}

enum Piece<'a> {
    Text(&'a str),
    Choice { axis: usize, alternatives: Vec<&'a str> },
}

/// A token that may have alternations in it.
struct Template<'a> {
    pieces: Vec<Piece<'a>>,
    after_space: bool,
}

pub struct WrittenRule<'a> {
    pub line: usize,
    templates: Vec<Template<'a>>,
}

/// A rule begins in the first column, and goes on through the indented lines after it.
pub fn split_rules(text: &str) -> Vec<WrittenRule<'_>> {
    let mut rules: Vec<WrittenRule> = Vec::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let templates = lex_line(text);
        match rules.last_mut() {
            _ if templates.is_empty() => {}
            Some(rule) if text.starts_with(char::is_whitespace) => rule.templates.extend(templates),
            _ => rules.push(WrittenRule { line, templates }),
        }
    }
    rules
}

fn lex_line(mut rest: &str) -> Vec<Template<'_>> {
    let mut templates = Vec::new();
    loop {
        let after_space = rest.starts_with(char::is_whitespace);
        rest = rest.trim_start();
        let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) else {
            return templates;
        };
        let mut pieces = Vec::new();
        while let Some((piece, length)) = word_piece(rest) {
            pieces.push(piece);
            rest = &rest[length..];
        }
        if pieces.is_empty() {
            let symbol = LONG_SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol));
            let length = symbol.map_or(first.len_utf8(), |symbol| symbol.len());
            pieces.push(Piece::Text(&rest[..length]));
            rest = &rest[length..];
        }
        templates.push(Template { pieces, after_space });
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The letters or the alternation that `text` begins with, and their length.
fn word_piece(text: &str) -> Option<(Piece<'_>, usize)> {
    let length = text.find(|character| !is_word_character(character)).unwrap_or(text.len());
    if length > 0 {
        return Some((Piece::Text(&text[..length]), length));
    }
    let axis = AXES.iter().position(|axis| text.starts_with(axis.0))?;
    let end = 1 + text[1..].find(|next| !is_word_character(next) && !"|.-".contains(next))?;
    let alternatives: Vec<_> = text[1..end].split('|').collect();
    (text[end..].starts_with(AXES[axis].1) && alternatives.len() > 1)
        .then_some((Piece::Choice { axis, alternatives }, end + 1))
}

impl WrittenRule<'_> {
    pub fn variants(&self) -> Result<Vec<Vec<Token>>, String> {
        let [outer, inner] = self.alternative_counts()?;
        let choices = (0..outer).flat_map(|first| (0..inner).map(move |second| [first, second]));
        choices.map(|choice| check_brackets(self.variant(choice))).collect()
    }

    fn alternative_counts(&self) -> Result<[usize; 2], String> {
        let mut counts = [None; 2];
        for piece in self.templates.iter().flat_map(|template| &template.pieces) {
            if let Piece::Choice { axis, alternatives } = piece {
                let count = *counts[*axis].get_or_insert(alternatives.len());
                if count != alternatives.len() {
                    let text = alternatives.join("|");
                    return Err(format!(
                        "`{text}` needs {count} alternatives, like those before it"
                    ));
                }
            }
        }
        Ok(counts.map(|count| count.unwrap_or(1)))
    }

    fn variant(&self, choice: [usize; 2]) -> Vec<Token> {
        let token = |template: &Template| {
            let text = template.pieces.iter().map(|piece| match piece {
                Piece::Text(text) => *text,
                Piece::Choice { axis, alternatives } => alternatives[choice[*axis]],
            });
            Token { text: text.collect(), after_space: template.after_space }
        };
        self.templates.iter().map(token).filter(|token| !token.text.is_empty()).collect()
    }
}

pub fn closing_bracket(text: &str) -> Option<&'static str> {
    [("(", ")"), ("[", "]"), ("{", "}")].iter().find(|pair| pair.0 == text).map(|pair| pair.1)
}

fn check_brackets(tokens: Vec<Token>) -> Result<Vec<Token>, String> {
    let mut open = Vec::new();
    for Token { text, .. } in &tokens {
        open.extend(closing_bracket(text));
        if open.len() > MAX_NESTING {
            return Err(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        if [")", "]", "}"].contains(&text.as_str()) && open.pop() != Some(text) {
            return Err(format!("unmatched `{text}`"));
        }
    }
    open.last().map_or(Ok(tokens), |bracket| Err(format!("missing `{bracket}`")))
}
