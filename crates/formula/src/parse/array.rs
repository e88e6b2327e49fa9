//! Calls of the functions of whole arrays, with their keywords, and lists.

use estrin_ir::{Diagnostic, Span};

use super::primary::dtype_named;
use super::{Parsed, Parser, Token};
use crate::array::{ArrayBuiltin, Form, Setting};
use crate::{ArrayCall, Id, Literal, Node};

/// What a call gives for one parameter.
enum Given {
    Operands(Vec<Id>),
    Setting(Setting),
}

impl Parser<'_> {
    pub(super) fn array_node(
        &mut self,
        call: ArrayCall,
        operands: Vec<Id>,
        span: Span,
    ) -> Parsed<Id> {
        self.graph.push(Node::Array(Box::new(call), operands), span)
    }

    /// Reads the rest of a call, up to its `)`. It may have its `first` argument already.
    pub(super) fn array_call(
        &mut self,
        builtin: ArrayBuiltin,
        first: Option<Id>,
        span: Span,
    ) -> Parsed<Id> {
        let row = builtin.row();
        let mut given: Vec<Option<Given>> = row.parameters.iter().map(|_| None).collect();
        given[0] = first.map(|id| Given::Operands(vec![id]));
        let mut position = Some(usize::from(first.is_some()));
        while self.accept(Token::Close).is_none() {
            let place = self.span();
            let index = self.parameter_index(builtin, &mut position)?;
            let (key, form) = row.parameters[index];
            if given[index].replace(self.argument(key, form)?).is_some() {
                return Err(Diagnostic::at(place, format!("`{key}` is given twice")));
            }
            if self.peek() != Token::Close {
                self.expect(Token::Comma, "an operator, `,` or `)`")?;
            }
        }
        let (mut settings, mut operands) = (Vec::new(), Vec::new());
        for (&(key, form), given) in row.parameters.iter().zip(given) {
            match given {
                Some(Given::Operands(ids)) => {
                    let is_optional = form == Form::Number && !ids.is_empty();
                    settings.extend(is_optional.then_some((key, Setting::Operand)));
                    operands.extend(ids);
                }
                Some(Given::Setting(setting)) => settings.push((key, setting)),
                None if matches!(form, Form::Array | Form::Arrays) => {
                    let error = Diagnostic::at(span, format!("`{}` needs `{key}`", builtin.name()));
                    return Err(error.with_help(usage(builtin)));
                }
                None => {}
            }
        }
        self.array_node(ArrayCall { builtin, settings }, operands, span)
    }

    /// `x.sum(axis=1)`. In `x.reshape(2, 3)` and `x.transpose(1, 0)` the arguments are one tuple.
    pub(super) fn array_method(&mut self, builtin: ArrayBuiltin, x: Id, span: Span) -> Parsed<Id> {
        self.expect(Token::Open, "`(`")?;
        let is_one_argument = self.at_keyword()
            || self.at_none()
            || matches!(self.peek(), Token::Open | Token::OpenSquare | Token::Close);
        match *builtin.row().parameters {
            [_, (key, Form::Shape | Form::Axes)] if !is_one_argument => {
                let items = self.listed(Token::Close, |parser| parser.integer_setting(key))?;
                let settings = vec![(key, Setting::Tuple(items))];
                self.array_node(ArrayCall { builtin, settings }, vec![x], span)
            }
            _ => self.array_call(builtin, Some(x), span),
        }
    }

    /// `[a, b]` is `stack((a, b))`.
    pub(super) fn list(&mut self) -> Parsed<Id> {
        let span = self.advance();
        let items = self.listed(Token::CloseSquare, Parser::expression)?;
        if items.is_empty() {
            return Err(Diagnostic::at(span, "a list must have an element"));
        }
        self.array_node(ArrayCall::new("stack", Vec::new()), items, span)
    }

    /// Passes the next argument's keyword, if it has one. `position` is `None` after the first.
    fn parameter_index(
        &mut self,
        builtin: ArrayBuiltin,
        position: &mut Option<usize>,
    ) -> Parsed<usize> {
        let (row, span) = (builtin.row(), self.span());
        if !self.at_keyword() {
            let index = position.filter(|&index| index < row.positional);
            *position = index.map(|index| index + 1);
            let message = format!("`{}` takes no more arguments by position", builtin.name());
            return index.ok_or_else(|| Diagnostic::at(span, message).with_help(usage(builtin)));
        }
        *position = None;
        let keys = row.parameters.iter().map(|parameter| parameter.0);
        self.keyword(builtin.name(), keys).map_err(|error| Diagnostic {
            help: error.help.or_else(|| Some(usage(builtin))),
            ..error
        })
    }

    fn argument(&mut self, key: &str, form: Form) -> Parsed<Given> {
        let span = self.span();
        let setting = match (form, self.peek()) {
            (Form::Array, _) => return Ok(Given::Operands(vec![self.expression()?])),
            (Form::Arrays, _) => return self.arrays().map(Given::Operands),
            _ if self.accept_none() => Setting::None,
            (Form::Number, _) => return Ok(Given::Operands(vec![self.expression()?])),
            (_, Token::Text) => {
                self.advance();
                let word = self.slice(span).trim_matches(['\'', '"']);
                let dtype = dtype_named(word).filter(|_| form == Form::DType);
                Setting::Word(dtype.map_or(word, |dtype| dtype.numpy_name()).into())
            }
            (Form::DType, _) => Setting::Word(self.dtype()?.numpy_name().into()),
            (Form::Choice(_), _) => {
                return Err(Diagnostic::at(span, format!("`{key}` must be {form}")));
            }
            (_, Token::Open | Token::OpenSquare) if self.at_sequence() => {
                Setting::Tuple(self.sequence(|parser| parser.integer_setting(key))?)
            }
            _ => {
                let id = self.expression()?;
                match (form, &self.graph.nodes[id].0) {
                    (_, Node::Literal(Literal::Bool(truth))) => Setting::Bool(*truth),
                    (_, Node::Literal(Literal::Float(f64::INFINITY))) => {
                        Setting::Word("inf".into())
                    }
                    (Form::Flag, _) => {
                        self.constant(id).map_or(Setting::None, |it| Setting::Bool(it != 0))
                    }
                    _ => Setting::Integer(self.required_constant(id, key, span)?),
                }
            }
        };
        match (form, setting) {
            (Form::Number, Setting::None) => Ok(Given::Operands(Vec::new())),
            (_, setting) if form.accepts(&setting) => Ok(Given::Setting(setting)),
            _ => Err(Diagnostic::at(span, format!("`{key}` must be {form}"))),
        }
    }

    fn integer_setting(&mut self, key: &str) -> Parsed<Setting> {
        let span = self.span();
        let id = self.expression()?;
        self.required_constant(id, key, span).map(Setting::Integer)
    }

    fn arrays(&mut self) -> Parsed<Vec<Id>> {
        if !matches!(self.peek(), Token::Open | Token::OpenSquare) {
            let error = self.expected("a tuple of arrays");
            return Err(error.with_help("put them in brackets, as in `stack((a, b))`"));
        }
        self.sequence(Parser::expression)
    }

    /// Whether the bracket at hand opens a list or a tuple, and not just an expression.
    fn at_sequence(&self) -> bool {
        let mut depth = 0;
        let mut inside = self.tokens[self.next..].iter().map_while(|&(token, _)| {
            depth += i32::from(token.opens()) - i32::from(token.closes());
            (depth > 0).then_some((token, depth))
        });
        self.peek() == Token::OpenSquare
            || self.token_at(self.next + 1) == Token::Close
            || inside.any(|found| found == (Token::Comma, 1))
    }

    /// A list or a tuple.
    fn sequence<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let close = if self.peek() == Token::Open { Token::Close } else { Token::CloseSquare };
        self.advance();
        self.listed(close, item)
    }
}

fn usage(builtin: ArrayBuiltin) -> String {
    let row = builtin.row();
    let each = row.parameters.iter().enumerate().map(|(index, &(key, form))| match form {
        Form::Array | Form::Arrays | Form::Shape if index < row.positional => key.into(),
        _ => format!("{key}=..."),
    });
    format!("it is `{}({})`", builtin.name(), each.collect::<Vec<_>>().join(", "))
}
