//! A formula's text to a graph for each function: the head and the statements.

mod array;
mod calls;
mod derivative;
mod expression;
mod functions;
mod primary;
mod subscript;
mod token;

use std::sync::Arc;

use estrin_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{DType, Graph, Id};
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

/// Tokens.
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

    fn skip_separators(&mut self) {
        while is_separator(self.peek()) {
            self.advance();
        }
    }
}

fn is_separator(token: Token) -> bool {
    matches!(token, Token::Semicolon | Token::LineEnd)
}

impl Token {
    /// Whether it may follow the last value of a statement.
    fn ends_values(self) -> bool {
        is_separator(self) || matches!(self, Token::End | Token::Close)
    }
}

/// Statements.
impl<'t> Parser<'t> {
    /// Reads as far as the next function, if there is one.
    fn function(&mut self) -> Parsed<Graph> {
        self.names.clear();
        self.constants.clear();
        let head = self.head()?;
        let results = self.statements(head)?;
        let has_passed_head = head.is_some_and(|(_, end)| end <= self.next);
        if self.peek() != Token::End && !(has_passed_head && self.next_head().is_some()) {
            return Err(self.goes_on());
        }
        let mut graph = std::mem::take(&mut self.graph);
        graph.finish(results)?;
        Ok(graph)
    }

    fn goes_on(&self) -> Diagnostic {
        Diagnostic::at(self.span(), "the formula goes on after its result").with_help(
            "name each value before the last, put one expression in brackets, \
             or give a further function a head",
        )
    }

    /// Whether a statement that starts at this token is a head.
    fn is_head(&self, index: usize) -> bool {
        (self.token_at(index), self.token_at(index + 1)) == (Token::Name, Token::Open)
            && self.token_at(self.past_brackets(index + 1)) == Token::Assign
    }

    fn next_head(&self) -> Option<usize> {
        let starts_statement = |index| index == 0 || is_separator(self.token_at(index - 1));
        (self.next..self.tokens.len()).find(|&index| starts_statement(index) && self.is_head(index))
    }

    /// Reads the head, which may follow temporaries. Gives the indices of its tokens.
    fn head(&mut self) -> Parsed<Option<(usize, usize)>> {
        let Some(start) = self.next_head() else { return Ok(None) };
        let (first, span) = (self.next, self.tokens[start].1);
        let name = self.slice(span);
        if self.earlier.find(name).is_some() {
            return Err(Diagnostic::at(span, format!("two functions are named `{name}`")));
        }
        self.graph.name = name.into();
        self.has_head = true;
        self.next = start + 2;
        while self.peek() != Token::Close {
            self.parameter()?;
            if self.peek() != Token::Close {
                self.expect(Token::Comma, "`,` or `)`").map_err(without_help)?;
            }
        }
        Ok(Some((start, std::mem::replace(&mut self.next, first) + 2)))
    }

    fn parameter(&mut self) -> Parsed<()> {
        let span = self.expect(Token::Name, "the name of an argument")?;
        let (declared, is_uniform) = self.annotation()?;
        let name = self.slice(span);
        let id = self.graph.parameter(name, declared, is_uniform, span);
        match self.names.insert(name, id) {
            Some(_) => Err(Diagnostic::at(span, format!("two arguments are named `{name}`"))),
            None => Ok(()),
        }
    }

    /// Reads `: f32`, `: uniform f32`, `: uniform` or nothing. Gives the type, and whether it is uniform.
    fn annotation(&mut self) -> Parsed<(Option<DType>, bool)> {
        if self.accept(Token::Colon).is_none() {
            return Ok((None, false));
        }
        let is_uniform = self.peek() == Token::Name && self.slice(self.span()) == "uniform";
        self.next += usize::from(is_uniform);
        let has_type = !is_uniform || self.peek() == Token::Name;
        Ok((has_type.then(|| self.dtype()).transpose()?, is_uniform))
    }

    fn dtype(&mut self) -> Parsed<DType> {
        let name = self.qualified_name("a type")?;
        primary::dtype_named(name.last).ok_or_else(|| {
            let all: Vec<_> = DType::all().map(DType::name).collect();
            Diagnostic::at(name.span, format!("unknown type `{}`", name.last))
                .with_help(format!("the types are {}", all.join(", ")))
        })
    }

    fn statements(&mut self, head: Option<(usize, usize)>) -> Parsed<Vec<Id>> {
        let mut last_name = None;
        loop {
            self.skip_separators();
            let is_before_head = head.is_some_and(|(start, _)| self.next < start);
            let assigned = match (self.peek(), self.token_at(self.next + 1), head) {
                (_, _, Some((start, end))) if start == self.next => {
                    self.next = end;
                    continue;
                }
                (Token::Name, Token::Assign, _) => {
                    let name = self.slice(self.span());
                    self.next += 2;
                    last_name = Some(name);
                    vec![(name, self.expression()?)]
                }
                (Token::Name, Token::Comma, _) if self.at_unpacking() => self.unpack()?,
                (next, ..) if next == Token::End || self.is_head(self.next) => {
                    let subject = match next {
                        Token::End => "this formula".into(),
                        _ => format!("the function `{}` before this one", self.graph.name),
                    };
                    let error = Diagnostic::at(self.span(), format!("{subject} has no result"));
                    let help = last_name.map(|name| format!("end it with `; {name}`"));
                    return Err(Diagnostic { help, ..error });
                }
                _ if is_before_head && !self.earlier.graphs.is_empty() => {
                    return Err(self.goes_on());
                }
                _ => return self.results(),
            };
            self.end_statement()?;
            for (name, value) in assigned {
                self.names.insert(name, value);
                if is_before_head {
                    self.earlier.shared.insert(name, (self.earlier.graphs.len(), value));
                }
            }
        }
    }

    /// Whether `a, b =` or a longer list of names comes next.
    fn at_unpacking(&self) -> bool {
        let mut separators = (self.next + 1..).step_by(2).map(|index| self.token_at(index));
        separators.find(|&token| token != Token::Comma) == Some(Token::Assign)
    }

    /// `a, b = frexp(x)`
    fn unpack(&mut self) -> Parsed<Vec<(&'t str, Id)>> {
        let mut names = vec![self.advance()];
        while self.accept(Token::Comma).is_some() {
            names.push(self.expect(Token::Name, "a name")?);
        }
        let sign = self.advance();
        let Some(values) = self.whole_tuple()? else {
            let message = "only a function with two results or more can be unpacked";
            return Err(
                Diagnostic::at(sign, message).with_help("give each name a statement of its own")
            );
        };
        if values.len() != names.len() {
            let message = format!("there are {} results for {} names", values.len(), names.len());
            return Err(Diagnostic::at(sign, message));
        }
        Ok(names.into_iter().map(|span| self.slice(span)).zip(values).collect())
    }

    fn end_statement(&mut self) -> Parsed<()> {
        if self.peek() != Token::End && !is_separator(self.peek()) {
            return Err(self.expected("an operator"));
        }
        self.skip_separators();
        Ok(())
    }

    /// The last statement: a value or a tuple, with or without brackets.
    fn results(&mut self) -> Parsed<Vec<Id>> {
        let ends = Token::ends_values;
        let bracketed =
            self.peek() == Token::Open && ends(self.token_at(self.past_brackets(self.next)));
        self.next += usize::from(bracketed);
        let mut results = match self.whole_tuple()? {
            Some(tuple) => tuple,
            None => vec![self.expression()?],
        };
        while self.accept(Token::Comma).is_some() && !ends(self.peek()) {
            results.push(self.expression()?);
        }
        if bracketed {
            self.expect(Token::Close, "an operator or `)`")?;
        }
        self.end_statement()?;
        Ok(results)
    }
}

fn without_help(error: Diagnostic) -> Diagnostic {
    Diagnostic { help: None, ..error }
}
