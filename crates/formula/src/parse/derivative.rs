//! `diff(expr, x)`.

use estrin_ir::{Diagnostic, Span};

use super::{Parsed, Parser, Token};
use crate::{Id, Node};

const USAGE: &str =
    "`diff(expr, x)` is a derivative; for NumPy's differences, write `x[1:] - x[:-1]`";

impl Parser<'_> {
    /// `is_numpys` if it was written as `np.diff`.
    pub(super) fn derivative(&mut self, is_numpys: bool, span: Span) -> Parsed<Id> {
        let misused = |span, message: &str| Diagnostic::at(span, message).with_help(USAGE);
        if is_numpys {
            return Err(misused(span, "a formula has no `np.diff`"));
        }
        self.advance();
        let function = self.expression()?;
        if self.peek() == Token::Close {
            return Err(misused(span, "`diff` takes 2 arguments, not 1"));
        }
        self.expect(Token::Comma, "an operator or `,`")?;
        let (place, is_name) = (self.span(), self.peek() == Token::Name);
        let (name, variable) = (self.slice(place), self.expression()?);
        if !is_name || self.names.get(name) != Some(&variable) {
            return Err(misused(place, "`diff` needs the name of an argument or a temporary here"));
        }
        self.accept(Token::Comma);
        self.expect(Token::Close, "`)`")?;
        // Each function has its own copy of such a constant, so a callee's would stay fixed unnoticed.
        if !self.graph.is_argument(variable) && self.earlier.shares(name) {
            return Err(Diagnostic::at(
                place,
                format!("`{name}` is a constant of several functions"),
            )
            .with_help("make it an argument of each"));
        }
        // In `t = 2*x; diff(x*x, t)` the writer expects the chain rule backwards, and not zero.
        if !self.graph.is_argument(variable) && !self.graph.is_computed_from(function, variable) {
            return Err(Diagnostic::at(place, format!("the expression does not use `{name}`"))
                .with_help(format!("write it in terms of `{name}`")));
        }
        self.graph.push(Node::Diff([function, variable]), span)
    }
}
