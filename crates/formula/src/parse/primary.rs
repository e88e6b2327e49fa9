//! Numbers, names, calls and brackets.

use std::f64::consts;

use estrin_ir::{Diagnostic, Span};

use super::calls::Options;
use super::{Parsed, Parser, Token};
use crate::array::{ArrayBuiltin, Form};
use crate::{ArrayCall, Builtin, DType, Id, Literal, Node, nearest};

const CONSTANTS: [(&str, f64); 4] =
    [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)];

const MODULES: [&str; 5] = ["np", "numpy", "math", "scipy", "special"];

/// Other languages' names for what a formula has.
const FOREIGN_NAMES: [(&str, &str); 9] = [
    ("ln", "log"),
    ("sigmoid", "expit"),
    ("logistic", "expit"),
    ("clamp", "clip"),
    ("select", "where"),
    ("cdf", "ndtr"),
    ("avg", "mean"),
    ("grad", "diff"),
    ("derivative", "diff"),
];

/// `exp` or `np.exp`.
pub(super) struct QualifiedName<'t> {
    module: Option<&'t str>,
    pub last: &'t str,
    pub span: Span,
}

pub(super) fn dtype_named(name: &str) -> Option<DType> {
    match name {
        "int" => Some(DType::I64),
        "float" => Some(DType::F64),
        _ => DType::from_name(name),
    }
}

impl<'t> Parser<'t> {
    pub(super) fn primary(&mut self) -> Parsed<Id> {
        let mut value = self.atom()?;
        loop {
            value = match self.peek() {
                Token::Dot => self.attribute(value)?,
                Token::OpenSquare => self.subscripted(value)?,
                _ => return Ok(value),
            };
        }
    }

    pub(super) fn qualified_name(&mut self, what: &str) -> Parsed<QualifiedName<'t>> {
        let span = self.expect(Token::Name, what)?;
        let mut name = QualifiedName { module: None, last: self.slice(span), span };
        while self.is_module(name.last) && self.accept(Token::Dot).is_some() {
            let span = self.expect(Token::Name, "a name")?;
            name = QualifiedName { module: Some(name.last), last: self.slice(span), span };
        }
        Ok(name)
    }

    /// `linalg` may be an argument's name, as in `linalg.real`.
    fn is_module(&self, name: &str) -> bool {
        let member = || self.tokens.get(self.next + 1).map(|token| self.slice(token.1));
        MODULES.contains(&name) || (name == "linalg" && member() == Some("norm"))
    }

    fn atom(&mut self) -> Parsed<Id> {
        let (token, span) = (self.peek(), self.span());
        let literal = match token {
            Token::Name => return self.named(),
            Token::Open => return self.bracketed(),
            Token::OpenSquare => return self.list(),
            Token::True | Token::False => Literal::Bool(token == Token::True),
            Token::Number => {
                Literal::parse(&self.slice(span).replace('_', "").replace('−', "-"))
                    .ok_or_else(|| Diagnostic::at(span, "this number is malformed or too large"))?
            }
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        self.graph.push(Node::Literal(literal), span)
    }

    fn bracketed(&mut self) -> Parsed<Id> {
        self.advance();
        let value = self.expression()?;
        if self.peek() == Token::Comma {
            let error = Diagnostic::at(self.span(), "only the formula's result may be a tuple");
            return Err(error.with_help("an array has square brackets, as in `[1, 2]`"));
        }
        self.expect(Token::Close, "an operator or `)`")?;
        Ok(value)
    }

    fn named(&mut self) -> Parsed<Id> {
        let name = self.qualified_name("a name")?;
        if self.peek() == Token::Open {
            return self.call(&name);
        }
        let QualifiedName { module, last, span } = name;
        if let (None, Some(&value)) = (module, self.names.get(last)) {
            return Ok(value);
        }
        if module.is_none()
            && let Some(value) = self.shared_constant(last, span)?
        {
            return Ok(value);
        }
        let may_be_argument = module.is_none() && !self.has_head;
        match CONSTANTS.iter().find(|constant| constant.0 == last) {
            Some(&(_, value)) if !(may_be_argument && (self.is_bound)(last)) => {
                self.graph.push(Node::Literal(Literal::Float(value)), span)
            }
            _ if may_be_argument => {
                let argument = self.graph.parameter(last, None, false, span);
                self.names.insert(last, argument);
                Ok(argument)
            }
            _ => Err(self.unknown_name(&name)),
        }
    }

    /// The text's own functions hide the builtins, so that a new builtin changes no formula.
    pub(super) fn earlier_function(&self, name: &QualifiedName) -> Option<usize> {
        self.earlier.find(name.last).filter(|_| name.module.is_none())
    }

    fn call(&mut self, name: &QualifiedName) -> Parsed<Id> {
        let span = name.span;
        if let Some(index) = self.earlier_function(name) {
            let results = self.call_earlier(index, span)?;
            return self.one_result(name.last, &results, span);
        }
        if (name.module, name.last) == (Some("math"), "remainder") {
            return Err(Diagnostic::at(span, "estrin has no `math.remainder`")
                .with_help("`%` rounds the quotient down, and `fmod` towards zero"));
        }
        if Options::of(name.last).is_some() {
            return self.call_with_options(name.last, Vec::new(), span);
        }
        if name.last == "polygamma" {
            return self.polygamma(span);
        }
        match (Builtin::from_name(name.last), ArrayBuiltin::callable(name.last)) {
            _ if name.last == "diff" => self.derivative(name.module.is_some(), span),
            (Some(builtin), Some(reduction)) => self.extreme(builtin, reduction, span),
            (Some(builtin), None) => {
                let operands = self.arguments()?;
                self.graph.push(Node::Apply(builtin, operands.into()), span)
            }
            (None, Some(builtin)) => {
                self.advance();
                self.array_call(builtin, None, span)
            }
            (None, None) => {
                if let Some(pair) = Builtin::pair(name.last) {
                    let results = self.pair(name.last, pair, span)?;
                    return self.one_result(name.last, &results, span);
                }
                let dtype = dtype_named(name.last).ok_or_else(|| self.unknown_function(name))?;
                match self.arguments()?[..] {
                    [operand] => self.graph.push(Node::Cast(dtype, operand), span),
                    _ => Err(Diagnostic::at(span, "a cast takes 1 argument")),
                }
            }
        }
    }

    /// The order chooses the function, so it must be written out.
    fn polygamma(&mut self, span: Span) -> Parsed<Id> {
        self.advance();
        let name = match self.slice(self.span()) {
            "0" => "digamma",
            "1" => "trigamma",
            _ => {
                return Err(Diagnostic::at(
                    self.span(),
                    "`polygamma` takes only the orders 0 and 1",
                )
                .with_help("write the order as a number, as in `polygamma(1, x)`"));
            }
        };
        self.advance();
        self.expect(Token::Comma, "`,` after the order of `polygamma`")?;
        match self.listed(Token::Close, Parser::expression)?[..] {
            [x] => self.apply(name, &[x], span),
            _ => Err(Diagnostic::at(span, "`polygamma` takes 2 arguments")),
        }
    }

    /// `min(a, b)` is elementwise, while `min(a)` and `min(a, axis=1)` reduce.
    fn extreme(&mut self, builtin: Builtin, reduction: ArrayBuiltin, span: Span) -> Parsed<Id> {
        self.advance();
        let first = self.expression()?;
        if self.peek() != Token::Close {
            self.expect(Token::Comma, "an operator, `,` or `)`")?;
        }
        if self.peek() == Token::Close || self.at_keyword() {
            return self.array_call(reduction, Some(first), span);
        }
        let operands = [vec![first], self.listed(Token::Close, Parser::expression)?].concat();
        self.graph.push(Node::Apply(builtin, operands.into()), span)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Id>> {
        self.expect(Token::Open, "`(`")?;
        self.listed(Token::Close, Parser::expression)
    }

    fn attribute(&mut self, value: Id) -> Parsed<Id> {
        self.advance();
        let span = self.expect(Token::Name, "a name")?;
        match self.slice(span) {
            name @ ("real" | "imag") => self.apply(name, &[value], span),
            name @ ("conj" | "conjugate" | "clip") => {
                let operands = [vec![value], self.arguments()?].concat();
                self.apply(name, &operands, span)
            }
            "round" => self.call_with_options("round", vec![value], span),
            "astype" => {
                self.expect(Token::Open, "`(`")?;
                let dtype = self.dtype()?;
                self.expect(Token::Close, "`)`")?;
                self.graph.push(Node::Cast(dtype, value), span)
            }
            "T" => self.array_node(ArrayCall::new("transpose", Vec::new()), vec![value], span),
            name => match ArrayBuiltin::callable(name) {
                Some(builtin) if builtin.row().parameters[0].1 == Form::Array => {
                    self.array_method(builtin, value, span)
                }
                _ => Err(unknown_attribute(name, span)),
            },
        }
    }

    fn unknown_name(&self, name: &QualifiedName) -> Diagnostic {
        let mut known: Vec<_> = self.names.keys().copied().collect();
        known.sort_unstable();
        known.extend(CONSTANTS.map(|constant| constant.0));
        let help = match nearest(name.last, known) {
            _ if name.module.is_some() => "the constants are `pi`, `e`, `inf` and `nan`".into(),
            Some(near) if name.last.len() > 1 => format!("did you mean `{near}`?"),
            _ => "add it to the head".into(),
        };
        Diagnostic::at(name.span, format!("unknown name `{}`", name.last)).with_help(help)
    }

    fn unknown_function(&self, name: &QualifiedName) -> Diagnostic {
        let last = name.last;
        let foreign = FOREIGN_NAMES.iter().find(|row| row.0 == last).map(|row| row.1);
        let known = crate::function_names().chain(DType::all().map(|dtype| dtype.numpy_name()));
        let known = known.chain(self.earlier.graphs.iter().map(|graph| graph.name.as_str()));
        let is_defined = |index| self.is_head(index) && self.slice(self.tokens[index].1) == last;
        let help = if (0..self.tokens.len()).any(is_defined) {
            Some("a function can call only those that are defined before it".into())
        } else if self.names.contains_key(last) || last == "pi" || last.chars().count() == 1 {
            Some(format!("a product needs a `*`: `{last}*(...)`"))
        } else {
            foreign.or_else(|| nearest(last, known)).map(|near| format!("did you mean `{near}`?"))
        };
        Diagnostic { help, ..Diagnostic::at(name.span, format!("unknown function `{last}`")) }
    }
}

fn unknown_attribute(name: &str, span: Span) -> Diagnostic {
    let help = match nearest(name, ArrayBuiltin::names()) {
        _ if matches!(name, "shape" | "size" | "ndim") => {
            "a formula cannot read a shape: pass the length as an argument".into()
        }
        Some(near) if near != name => format!("did you mean `{near}`?"),
        _ => "there are `.real`, `.imag`, `.T`, `.conj()`, `.clip()`, `.round()`, `.astype()`, \
              and the functions of one array, such as `.sum()`"
            .into(),
    };
    Diagnostic::at(span, format!("a value has no attribute `{name}`")).with_help(help)
}
