//! A formula's text to a graph for each function, by recursive descent.

mod array;
mod calls;
mod derivative;
mod expression;
mod functions;
mod primary;
mod statement;
mod subscript;
mod token;

use std::sync::Arc;

use estrin_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Graph, Id};
use functions::Earlier;
use token::Token;

const MAX_BYTES: usize = 16 << 20;

type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub struct Formula {
    /// The function that is chosen, or else the last.
    pub graph: Graph,
    /// Without a head, the arguments are in the order of their names, as these are first written.
    pub has_head: bool,
    /// The other functions of the text.
    others: Arc<[Graph]>,
    is_chosen: bool,
}

impl From<Graph> for Formula {
    fn from(graph: Graph) -> Formula {
        Formula { graph, has_head: true, others: Arc::new([]), is_chosen: false }
    }
}

impl Formula {
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.others.iter().chain([&self.graph]).map(|graph| graph.name.as_str())
    }

    pub fn choose(&self, name: &str) -> Option<Formula> {
        let mut others: Vec<Graph> = self.others.iter().chain([&self.graph]).cloned().collect();
        let name = normalize_name(name);
        let graph = others.remove(others.iter().position(|graph| graph.name == name)?);
        Some(Formula { graph, others: others.into(), is_chosen: true, has_head: self.has_head })
    }

    /// What is exported besides `graph`: unless that was chosen, each whose name does not begin with `_`.
    pub fn other_exports(&self) -> impl Iterator<Item = &Graph> {
        self.others.iter().filter(|graph| !self.is_chosen && !graph.name.starts_with('_'))
    }
}

/// The form in which a name is compared: NFKC, as in Python. The micro sign is then the letter mu.
pub fn normalize_name(name: &str) -> String {
    name.nfkc().collect()
}

/// `is_bound` tells which names the caller has values for: these hide the constants.
pub fn parse(text: &str, is_bound: &dyn Fn(&str) -> bool) -> Result<Formula, Diagnostic> {
    if text.len() > MAX_BYTES {
        return Err(Diagnostic::new(format!("a formula may have {} MiB at most", MAX_BYTES >> 20)));
    }
    let tokens = token::tokenize(text)?;
    let spelling = |span: Span| &text[span.start as usize..span.end as usize];
    let names = tokens.iter().filter(|token| token.0 == Token::Name).map(|token| spelling(token.1));
    let normal_forms =
        names.filter(|name| !name.is_ascii()).map(|name| (name, normalize_name(name))).collect();
    let mut parser = Parser {
        text,
        tokens,
        normal_forms: &normal_forms,
        next: 0,
        graph: Graph::new("f"),
        names: FxHashMap::default(),
        constants: Vec::new(),
        is_bound,
        has_head: false,
        depth: 0,
        earlier: Earlier::default(),
    };
    let mut graph = parser.function()?;
    while parser.peek() != Token::End {
        parser.earlier.add(graph)?;
        graph = parser.function()?;
    }
    if !parser.has_head {
        graph.parameters.sort_by_key(|parameter| spelling(graph.nodes[parameter.node].1));
    }
    let (has_head, others) = (parser.has_head, parser.earlier.graphs.into());
    Ok(Formula { graph, has_head, others, is_chosen: false })
}

struct Parser<'t> {
    text: &'t str,
    tokens: Vec<(Token, Span)>,
    /// Of the names that are not ASCII.
    normal_forms: &'t FxHashMap<&'t str, String>,
    next: usize,
    graph: Graph,
    /// Arguments and temporaries.
    names: FxHashMap<&'t str, Id>,
    /// By node, as far as has been asked: its value, if integer literals alone give it.
    constants: Vec<Option<i128>>,
    is_bound: &'t dyn Fn(&str) -> bool,
    has_head: bool,
    depth: usize,
    earlier: Earlier<'t>,
}

impl<'t> Parser<'t> {
    fn token_at(&self, index: usize) -> Token {
        self.tokens.get(index).map_or(Token::End, |token| token.0)
    }

    fn peek(&self) -> Token {
        self.token_at(self.next)
    }

    fn span(&self) -> Span {
        self.tokens[self.next].1
    }

    /// A token's text, normalized if it is a name.
    fn slice(&self, span: Span) -> &'t str {
        let written = &self.text[span.start as usize..span.end as usize];
        self.normal_forms.get(written).map_or(written, String::as_str)
    }

    /// Passes the next token, and gives its place.
    fn advance(&mut self) -> Span {
        let span = self.span();
        self.next += usize::from(self.peek() != Token::End);
        span
    }

    fn accept(&mut self, token: Token) -> Option<Span> {
        (self.peek() == token).then(|| self.advance())
    }

    fn expect(&mut self, token: Token, what: &str) -> Parsed<Span> {
        self.accept(token).ok_or_else(|| self.expected(what))
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek() {
            Token::End => "the end of the formula".into(),
            Token::LineEnd => "the end of the line".into(),
            _ => format!("`{}`", self.slice(self.span())),
        };
        let previous = self.next.checked_sub(1).map(|index| self.token_at(index));
        let after_value =
            previous.is_some_and(|it| matches!(it, Token::Name | Token::Number) || it.closes());
        let help = match self.peek() {
            Token::Name | Token::Number | Token::Open if after_value => {
                Some("a product needs a `*`")
            }
            Token::Assign => Some("compare with `==`; an elementwise function has no keywords"),
            Token::Ampersand | Token::Bar if previous == Some(self.peek()) => {
                Some("write one `&` or `|`, with each comparison in brackets")
            }
            Token::LineEnd => Some("put brackets around an expression of several lines"),
            _ => None,
        };
        let error = Diagnostic::at(self.span(), format!("expected {what}, found {found}"));
        Diagnostic { help: help.map(String::from), ..error }
    }

    /// Items between commas, and the bracket that closes them.
    fn listed<T>(
        &mut self,
        close: Token,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let due = if close == Token::Close {
            "an operator, `,` or `)`"
        } else {
            "an operator, `,` or `]`"
        };
        let mut items = Vec::new();
        while self.accept(close).is_none() {
            items.push(item(self)?);
            if self.peek() != close {
                self.expect(Token::Comma, due)?;
            }
        }
        Ok(items)
    }

    /// The index after the bracket that closes the one at `open`.
    fn past_brackets(&self, open: usize) -> usize {
        let mut depth = 0;
        let inside = self.tokens[open..].iter().take_while(|(token, _)| {
            depth += i32::from(*token == Token::Open) - i32::from(*token == Token::Close);
            depth > 0
        });
        open + inside.count() + 1
    }
}
