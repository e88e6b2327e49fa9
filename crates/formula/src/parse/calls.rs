//! Calls of the functions that have optional arguments or several results.

use estrin_ir::{Diagnostic, Span};

use super::{Parsed, Parser, Token};
use crate::graph::wrong_count;
use crate::{Builtin, Id, Literal, Node, nearest};

/// What stands for an optional argument that is left out.
#[derive(Clone, Copy)]
enum Fallback {
    Number(Literal),
    /// This builtin of the first argument. `None` may be written for it too.
    OfFirst(&'static str),
}

/// The last operands of a builtin, which a call may leave out or give by name.
pub(super) struct Options {
    builtin: &'static str,
    /// Whether they may be given by position too.
    are_positional: bool,
    parameters: &'static [(&'static str, Fallback)],
}

const ROUND: Options = Options {
    builtin: "around",
    are_positional: true,
    parameters: &[("decimals", Fallback::Number(Literal::Int(0)))],
};

const ISCLOSE: Options = Options {
    builtin: "isclose",
    are_positional: true,
    parameters: &[
        ("rtol", Fallback::Number(Literal::Float(1e-5))),
        ("atol", Fallback::Number(Literal::Float(1e-8))),
        ("equal_nan", Fallback::Number(Literal::Bool(false))),
    ],
};

/// In NumPy, `copy` comes before these.
const NAN_TO_NUM: Options = Options {
    builtin: "nan_to_num",
    are_positional: false,
    parameters: &[
        ("nan", Fallback::Number(Literal::Float(0.0))),
        ("posinf", Fallback::OfFirst("finfo.max")),
        ("neginf", Fallback::OfFirst("finfo.min")),
    ],
};

impl Options {
    pub fn of(name: &str) -> Option<&'static Options> {
        match name {
            "round" | "around" => Some(&ROUND),
            "isclose" => Some(&ISCLOSE),
            "nan_to_num" => Some(&NAN_TO_NUM),
            _ => None,
        }
    }
}

impl Parser<'_> {
    /// Reads the arguments of the function `name`, which follow the `operands` that it has already.
    pub(super) fn call_with_options(
        &mut self,
        name: &str,
        mut operands: Vec<Id>,
        span: Span,
    ) -> Parsed<Id> {
        let options = Options::of(name).expect("the caller has seen that it has options");
        let builtin = Builtin::named(options.builtin);
        let required = builtin.arity() - options.parameters.len();
        let mut named: Vec<(usize, Option<Id>, Span)> = Vec::new();
        self.expect(Token::Open, "`(`")?;
        self.listed(Token::Close, |parser| {
            if parser.at_keyword() {
                named.push(parser.named_argument(name, options)?);
            } else if named.is_empty() {
                operands.push(parser.expression()?);
            } else {
                return Err(parser.expected("a keyword"));
            }
            Ok(())
        })?;
        let most = if options.are_positional { builtin.arity() } else { required };
        if !(required..=most).contains(&operands.len()) {
            let keys: Vec<_> = options.parameters.iter().map(|it| format!("`{}=`", it.0)).collect();
            return Err(Diagnostic::at(span, wrong_count(name, required, operands.len()))
                .with_help(format!("it also takes {}", keys.join(", "))));
        }
        // `round(x)` has a row of its own, which earlier releases can read.
        let plain = Builtin::from_name(name).filter(|it| it.arity() == operands.len());
        if let Some(plain) = plain.filter(|_| named.is_empty()) {
            return self.graph.push(Node::Apply(plain, operands.into()), span);
        }
        for (index, &(key, fallback)) in options.parameters.iter().enumerate() {
            let is_placed = required + index < operands.len();
            let mut given = named.iter().filter(|it| it.0 == index);
            if let Some(twice) = given.clone().nth(usize::from(!is_placed)) {
                return Err(Diagnostic::at(twice.2, format!("`{key}` is given twice")));
            }
            operands.push(match (given.next().and_then(|it| it.1), fallback) {
                _ if is_placed => continue,
                (Some(value), _) => value,
                (None, Fallback::Number(literal)) => {
                    self.graph.push(Node::Literal(literal), span)?
                }
                (None, Fallback::OfFirst(name)) => self.apply(name, &operands[..1], span)?,
            });
        }
        self.graph.push(Node::Apply(builtin, operands.into()), span)
    }

    /// Reads `key=value`. Gives the parameter's index, the value unless it is `None`, and the key's place.
    fn named_argument(
        &mut self,
        name: &str,
        options: &Options,
    ) -> Parsed<(usize, Option<Id>, Span)> {
        let span = self.span();
        let index = self.keyword(name, options.parameters.iter().map(|it| it.0))?;
        let takes_none = matches!(options.parameters[index].1, Fallback::OfFirst(_));
        let value = if takes_none && self.accept_none() { None } else { Some(self.expression()?) };
        Ok((index, value, span))
    }

    pub(super) fn at_keyword(&self) -> bool {
        (self.peek(), self.token_at(self.next + 1)) == (Token::Name, Token::Assign)
    }

    /// Passes `key=` in a call of the function `name`, and gives the index of that key among `keys`.
    pub(super) fn keyword(
        &mut self,
        name: &str,
        keys: impl Iterator<Item = &'static str> + Clone,
    ) -> Parsed<usize> {
        let span = self.span();
        let key = self.slice(span);
        self.next += 2;
        keys.clone().position(|known| known == key).ok_or_else(|| {
            let help = nearest(key, keys).map(|near| format!("did you mean `{near}`?"));
            Diagnostic { help, ..Diagnostic::at(span, format!("`{name}` has no argument `{key}`")) }
        })
    }

    /// Reads `[0]`, after the call of the function `name` that gave these results.
    pub(super) fn one_result(&mut self, name: &str, results: &[Id], span: Span) -> Parsed<Id> {
        let (count, mut chosen) = (results.len() as i64, None);
        if count == 1 {
            return Ok(results[0]);
        }
        if self.accept(Token::OpenSquare).is_some() {
            let index = self.expression()?;
            self.expect(Token::CloseSquare, "`]`")?;
            chosen = self.constant(index).filter(|index| (-count..count).contains(index));
        }
        chosen.map(|index| results[index.rem_euclid(count) as usize]).ok_or_else(|| {
            let (count, more) =
                if count == 2 { ("two".into(), "") } else { (count.to_string(), ", ...") };
            Diagnostic::at(span, format!("`{name}` has {count} results")).with_help(format!(
                "write `a, b{more} = {name}(...)`, or `[0]` or `[1]` after the call"
            ))
        })
    }

    /// All the results, if the rest of the statement is a call of a function that has several.
    pub(super) fn whole_tuple(&mut self) -> Parsed<Option<Vec<Id>>> {
        let start = self.next;
        if let Ok(name) = self.qualified_name("")
            && self.peek() == Token::Open
            && self.token_at(self.past_brackets(self.next)).ends_values()
        {
            match (self.earlier_function(&name), Builtin::pair(name.last)) {
                (Some(index), _) if self.earlier.graphs[index].result_count() > 1 => {
                    return self.call_earlier(index, name.span).map(Some);
                }
                (None, Some(pair)) => {
                    return self.pair(name.last, pair, name.span).map(|both| Some(both.into()));
                }
                _ => {}
            }
        }
        self.next = start;
        Ok(None)
    }

    pub(super) fn pair(&mut self, name: &str, pair: [Builtin; 2], span: Span) -> Parsed<[Id; 2]> {
        let operands = self.arguments()?;
        if operands.len() != pair[0].arity() {
            return Err(Diagnostic::at(span, wrong_count(name, pair[0].arity(), operands.len())));
        }
        let mut result = |builtin| self.graph.push(Node::Apply(builtin, operands[..].into()), span);
        Ok([result(pair[0])?, result(pair[1])?])
    }
}
