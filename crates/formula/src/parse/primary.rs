//! Numbers, names, calls and brackets.

use std::f64::consts;

use estrin_ir::{Diagnostic, Span};

use super::{Parsed, Parser, Token};
use crate::{Builtin, DType, Id, Literal, Node, nearest};

const CONSTANTS: [(&str, f64); 4] =
    [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)];

const MODULES: [&str; 5] = ["np", "numpy", "math", "scipy", "special"];

/// Other languages' names for what a formula has.
const FOREIGN_NAMES: [(&str, &str); 6] = [
    ("ln", "log"),
    ("sigmoid", "expit"),
    ("logistic", "expit"),
    ("clamp", "clip"),
    ("select", "where"),
    ("cdf", "ndtr"),
];

const REDUCTIONS: [&str; 8] = ["sum", "prod", "mean", "std", "dot", "cumsum", "any", "all"];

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
        while self.accept(Token::Dot).is_some() {
            value = self.attribute(value)?;
        }
        Ok(value)
    }

    pub(super) fn qualified_name(&mut self, what: &str) -> Parsed<QualifiedName<'t>> {
        let span = self.expect(Token::Name, what)?;
        let mut name = QualifiedName { module: None, last: self.slice(span), span };
        while MODULES.contains(&name.last) && self.accept(Token::Dot).is_some() {
            let span = self.expect(Token::Name, "a name")?;
            name = QualifiedName { module: Some(name.last), last: self.slice(span), span };
        }
        Ok(name)
    }

    fn atom(&mut self) -> Parsed<Id> {
        let (token, span) = (self.peek(), self.span());
        let literal = match token {
            Token::Name => return self.named(),
            Token::Open => return self.bracketed(),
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
            return Err(Diagnostic::at(self.span(), "only the formula's result may be a tuple"));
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

    fn call(&mut self, name: &QualifiedName) -> Parsed<Id> {
        let span = name.span;
        if (name.module, name.last) == (Some("math"), "remainder") {
            return Err(Diagnostic::at(span, "estrin has no `math.remainder`")
                .with_help("`%` rounds the quotient down, and `fmod` towards zero"));
        }
        if let Some(builtin) = Builtin::from_name(name.last) {
            let operands = self.arguments()?;
            return self.graph.push(Node::Apply(builtin, operands.into()), span);
        }
        let dtype = dtype_named(name.last).ok_or_else(|| self.unknown_function(name))?;
        match self.arguments()?[..] {
            [operand] => self.graph.push(Node::Cast(dtype, operand), span),
            _ => Err(Diagnostic::at(span, "a cast takes 1 argument")),
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Id>> {
        self.expect(Token::Open, "`(`")?;
        let mut operands = Vec::new();
        while self.accept(Token::Close).is_none() {
            operands.push(self.expression()?);
            if self.peek() != Token::Close {
                self.expect(Token::Comma, "an operator, `,` or `)`")?;
            }
        }
        Ok(operands)
    }

    fn attribute(&mut self, value: Id) -> Parsed<Id> {
        let span = self.expect(Token::Name, "a name")?;
        match self.slice(span) {
            name @ ("real" | "imag") => self.apply(name, &[value], span),
            name @ ("conj" | "conjugate" | "clip") => {
                let operands = [vec![value], self.arguments()?].concat();
                self.apply(name, &operands, span)
            }
            "astype" => {
                self.expect(Token::Open, "`(`")?;
                let dtype = self.dtype()?;
                self.expect(Token::Close, "`)`")?;
                self.graph.push(Node::Cast(dtype, value), span)
            }
            name => Err(Diagnostic::at(span, format!("a value has no attribute `{name}`"))
                .with_help("there are `.real`, `.imag`, `.conj()`, `.clip()` and `.astype()`")),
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
        let known = Builtin::names().chain(DType::all().map(DType::numpy_name));
        let help = if REDUCTIONS.contains(&last) {
            Some("a formula is elementwise, and has no reductions".into())
        } else if self.names.contains_key(last) || last == "pi" || last.chars().count() == 1 {
            Some(format!("a product needs a `*`: `{last}*(...)`"))
        } else {
            foreign.or_else(|| nearest(last, known)).map(|near| format!("did you mean `{near}`?"))
        };
        Diagnostic { help, ..Diagnostic::at(name.span, format!("unknown function `{last}`")) }
    }
}
