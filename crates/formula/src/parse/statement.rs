//! One function of a formula: its head, its temporaries and its results.

use estrin_ir::Diagnostic;

use super::primary::dtype_named;
use super::{Parsed, Parser, Token};
use crate::{DType, Graph, Id};

impl<'t> Parser<'t> {
    /// Reads as far as the next function, if there is one.
    pub(super) fn function(&mut self) -> Parsed<Graph> {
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
    pub(super) fn is_head(&self, index: usize) -> bool {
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

    pub(super) fn dtype(&mut self) -> Parsed<DType> {
        let name = self.qualified_name("a type")?;
        dtype_named(name.last).ok_or_else(|| {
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
    pub(super) fn ends_values(self) -> bool {
        is_separator(self) || matches!(self, Token::End | Token::Close)
    }
}

fn without_help(error: Diagnostic) -> Diagnostic {
    Diagnostic { help: None, ..error }
}
