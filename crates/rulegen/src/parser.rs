//! Tokens to a rule, checked against the op table.

use estrin_ir::{Opcode, Traits};

use crate::lexer::{Token, closing_bracket};
use crate::ops;
use crate::syntax::{Expr, Head, OpPattern, Pattern, Rule, Test};

type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Other,
}

struct Parser<'t> {
    rest: &'t [Token],
    bound: Vec<(String, Kind)>,
    /// The names given to the operands that `...` stands for.
    kept: Option<Vec<String>>,
    /// The values that guards mention.
    tested: Vec<String>,
}

pub fn parse_rule(tokens: &[Token], file: usize, line: usize) -> Parsed<Rule> {
    let mut parser = Parser { rest: tokens, bound: Vec::new(), kept: None, tested: Vec::new() };
    let mut root = parser.op_pattern()?;
    parser.bound.push(("op".into(), Kind::Other));
    if ops::result_count(root.opcode) != Some(0) {
        parser.bound.push(("v".into(), Kind::Value));
    }
    let mut guards = Vec::new();
    while parser.eat("&&") {
        guards.push(parser.guard()?);
    }
    parser.expect("=>")?;
    let result = parser.expr()?;
    if !parser.rest.is_empty() {
        return Err(format!("`{}` is left over after the rule", parser.peek()));
    }
    let mut mentions = parser.tested;
    root.walk(&mut |operand| mentions.extend(operand.name.clone()));
    mark_commuted(&mut root, &mentions);
    Ok(Rule { file, line, root, guards, result })
}

/// The second order is tried only where it might match although the first did not.
fn mark_commuted(pattern: &mut OpPattern, mentions: &[String]) {
    let matches_all = |operand: &Pattern| {
        let count = mentions.iter().filter(|&name| Some(name) == operand.name.as_ref()).count();
        operand.ty.is_none() && operand.op.is_none() && count <= 1
    };
    if let [first, second, ..] = &pattern.operands[..] {
        let compares = ops::is_comparison(pattern.opcode);
        let names_a_predicate = compares && matches!(pattern.attribute, Some(Test::Rust(_)));
        let tells_apart = first != second && !(matches_all(first) && matches_all(second));
        pattern.commuted =
            names_a_predicate || tells_apart && (compares || pattern.opcode.is(Traits::COMMUTES));
    }
    for inner in pattern.operands.iter_mut().filter_map(|operand| operand.op.as_mut()) {
        mark_commuted(inner, mentions);
    }
}

pub fn is_variable(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
        && !["true", "false"].contains(&text)
}

fn is_capitalized(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_uppercase())
}

fn joined(tokens: &[Token]) -> String {
    let spaced =
        |token: &Token| format!("{}{}", if token.after_space { " " } else { "" }, token.text);
    tokens.iter().map(spaced).collect::<String>().trim_start().into()
}

fn check_arity(opcode: Opcode, given: usize, open: bool) -> Parsed<()> {
    match ops::arity(opcode) {
        Some(arity) if given > arity || (given < arity && !open) => {
            Err(format!("`{opcode:?}` takes {arity} operands, not {given}"))
        }
        _ => Ok(()),
    }
}

fn check_has_attribute(opcode: Opcode) -> Parsed<()> {
    ops::attribute_variant(opcode).map(drop).ok_or(format!("`{opcode:?}` has no attribute"))
}

fn number(text: &str) -> Option<Test> {
    let hex = text.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
    let float = || text.parse::<f64>().ok().filter(|float| !float.is_nan());
    hex.or(text.parse().ok()).map(Test::Int).or_else(|| Some(Test::Float(float()?.to_bits())))
}

/// Tokens, and the Rust that a rule quotes.
impl<'t> Parser<'t> {
    fn peek(&self) -> &'t str {
        self.rest.first().map_or("the end of the rule", |token| &token.text)
    }

    fn next(&mut self) -> &'t str {
        let text = self.peek();
        self.rest = self.rest.get(1..).unwrap_or_default();
        text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && !self.next().is_empty()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(format!("expected `{text}`, found `{}`", self.peek()))
        }
    }

    /// The tokens before the first of `ends` that is outside all brackets.
    fn until(&mut self, ends: &[&str]) -> Parsed<&'t [Token]> {
        let mut open = Vec::new();
        let end = self.rest.iter().position(|Token { text, .. }| {
            let found = open.is_empty() && ends.contains(&text.as_str());
            open.pop_if(|bracket| bracket == text);
            open.extend(closing_bracket(text));
            found
        });
        let (taken, rest) = self.rest.split_at(end.ok_or(format!("missing `{}`", ends[0]))?);
        self.rest = rest;
        if taken.is_empty() {
            Err(format!("nothing comes before `{}`", self.peek()))
        } else {
            Ok(taken)
        }
    }

    fn enclosed(&mut self, open: &str, close: &str) -> Parsed<Option<&'t [Token]>> {
        if !self.eat(open) {
            return Ok(None);
        }
        let tokens = self.until(&[close])?;
        self.next();
        Ok(Some(tokens))
    }

    fn kind(&self, name: &str) -> Option<Kind> {
        self.bound.iter().rev().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn bind(&mut self, name: &str, kind: Kind) -> Parsed<String> {
        if ["cx", "op", "v"].contains(&name) {
            return Err(format!("the name `{name}` is reserved"));
        }
        if self.kind(name).is_some_and(|earlier| earlier != kind) {
            return Err(format!("`{name}` names both a value and a type or attribute"));
        }
        self.bound.push((name.into(), kind));
        Ok(name.into())
    }

    fn bind_rust_pattern(&mut self, tokens: &[Token]) {
        let names = tokens.iter().filter(|token| is_variable(&token.text));
        self.bound.extend(names.map(|token| (token.text.clone(), Kind::Other)));
    }

    /// Rust, with each method call on a matched value sent to the context.
    fn rust(&self, mut tokens: &[Token]) -> Parsed<String> {
        if let [only] = tokens
            && is_variable(&only.text)
            && self.kind(&only.text).is_none()
        {
            return Err(format!("`{}` is not bound", only.text));
        }
        let mut output: Vec<Token> = Vec::new();
        while let Some((token, rest)) = tokens.split_first() {
            output.push(match rest {
                [dot, method, open, rest @ ..]
                    if (dot.text.as_str(), open.text.as_str()) == (".", "(")
                        && self.kind(&token.text) == Some(Kind::Value)
                        && output.last().is_none_or(|last| last.text != ".") =>
                {
                    tokens = rest;
                    Token { text: format!("cx.{}({},", method.text, token.text), ..*token }
                }
                _ => {
                    tokens = rest;
                    token.clone()
                }
            });
        }
        Ok(joined(&output))
    }

    fn guard(&mut self) -> Parsed<String> {
        let tokens = self.until(&["=>", "&&", "||"])?;
        if self.peek() == "||" {
            return Err("put `||` and its operands in brackets".into());
        }
        self.tested.extend(tokens.iter().map(|token| token.text.clone()));
        let guard = self.rust(tokens)?;
        if tokens[0].text == "let" {
            let equals = tokens.iter().position(|token| token.text == "=").ok_or("missing `=`")?;
            self.bind_rust_pattern(&tokens[1..equals]);
        }
        Ok(guard)
    }
}

/// The left side.
impl Parser<'_> {
    fn op_pattern(&mut self) -> Parsed<OpPattern> {
        self.expect("(")?;
        let name = self.next();
        let opcode = ops::find(name).ok_or_else(|| ops::unknown(name))?;
        let ty = self.type_test()?;
        if ty.is_some() && ops::result_count(opcode) == Some(0) {
            return Err(format!("`{opcode:?}` has no result, and so no type"));
        }
        let attribute = self.enclosed("[", "]")?;
        let attribute = attribute.map(|tokens| self.attribute_test(opcode, tokens)).transpose()?;
        let mut operands = Vec::new();
        while ![")", "___", "..."].contains(&self.peek()) {
            operands.push(self.pattern()?);
        }
        let open = self.eat("___");
        if !open && self.eat("...") {
            self.keep_operands(opcode, &mut operands)?;
        }
        self.expect(")")?;
        check_arity(opcode, operands.len(), open)?;
        // Spelling out what `___` covers lets the first two operands be exchanged.
        operands.resize(ops::arity(opcode).unwrap_or(operands.len()), Pattern::default());
        let open = open && ops::arity(opcode).is_none();
        Ok(OpPattern { opcode, result: 0, ty, attribute, operands, open, commuted: false })
    }

    fn keep_operands(&mut self, opcode: Opcode, operands: &mut Vec<Pattern>) -> Parsed<()> {
        let arity =
            ops::arity(opcode).ok_or("`...` needs an op with a fixed number of operands")?;
        let names: Vec<_> = (operands.len()..arity).map(|index| format!("_kept{index}")).collect();
        let named = |name: &String| Pattern { name: Some(name.clone()), ..Pattern::default() };
        operands.extend(names.iter().map(named));
        self.kept.replace(names).map_or(Ok(()), |_| Err("the left side has `...` twice".into()))
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let mut pattern = Pattern::default();
        if self.peek() != "(" {
            pattern.name = match self.next() {
                "_" => None,
                name if is_variable(name) => Some(self.bind(name, Kind::Value)?),
                other => return Err(format!("expected an operand, found `{other}`")),
            };
            if !self.eat(":") {
                return Ok(pattern);
            }
            pattern.ty = self.type_test()?;
            if pattern.ty.is_some() {
                return Ok(pattern);
            }
        }
        Ok(Pattern { op: Some(self.inner_op_pattern()?), ..pattern })
    }

    fn inner_op_pattern(&mut self) -> Parsed<OpPattern> {
        if self.rest.get(1).is_none_or(|token| token.text != "Result") {
            let pattern = self.op_pattern()?;
            return match ops::result_count(pattern.opcode) {
                Some(1) => Ok(pattern),
                _ => Err(format!("write `(Result [N] ({:?} …))`", pattern.opcode)),
            };
        }
        self.expect("(")?;
        self.next();
        let position = self.enclosed("[", "]")?.and_then(|tokens| joined(tokens).parse().ok());
        let result = position.ok_or("`Result` needs a position, such as `[0]`")?;
        let pattern = self.op_pattern()?;
        self.expect(")")?;
        if ops::result_count(pattern.opcode).is_some_and(|count| result >= count) {
            return Err(format!("`{:?}` has no result {result}", pattern.opcode));
        }
        Ok(OpPattern { result, ..pattern })
    }

    fn type_test(&mut self) -> Parsed<Option<Test>> {
        self.enclosed("<", ">")?.map(|tokens| self.test(tokens)).transpose()
    }

    fn test(&mut self, tokens: &[Token]) -> Parsed<Test> {
        match tokens {
            [name] if is_variable(&name.text) => {
                Ok(Test::Name(self.bind(&name.text, Kind::Other)?))
            }
            _ => {
                self.bind_rust_pattern(tokens);
                Ok(Test::Rust(joined(tokens)))
            }
        }
    }

    fn attribute_test(&mut self, opcode: Opcode, tokens: &[Token]) -> Parsed<Test> {
        check_has_attribute(opcode)?;
        if let Some(number) = number(&joined(tokens)).filter(|_| opcode == Opcode::Const) {
            return Ok(number);
        }
        let mut tokens = tokens.to_vec();
        for token in &mut tokens {
            if ops::is_comparison(opcode) && is_capitalized(&token.text) {
                token.text = ops::predicate_path(opcode, &token.text)
                    .ok_or(format!("`{opcode:?}` has no predicate `{}`", token.text))?;
            }
        }
        self.test(&tokens)
    }
}

/// The right side.
impl Parser<'_> {
    fn expr(&mut self) -> Parsed<Expr> {
        if let Some(rust) = self.quoted("{", "}")? {
            return Ok(Expr::Rust(rust));
        }
        match self.next() {
            "(" => match self.next() {
                name if is_capitalized(name) => self.op_expr(name),
                name if is_variable(name) => self.helper(name),
                other => Err(format!("expected an op or a helper, found `{other}`")),
            },
            name if is_capitalized(name) || self.kind(name).is_some() => {
                Ok(Expr::Rust(name.into()))
            }
            name if is_variable(name) => Err(format!("`{name}` is not bound")),
            other => Err(format!("expected an operand, found `{other}`")),
        }
    }

    fn quoted(&mut self, open: &str, close: &str) -> Parsed<Option<String>> {
        self.enclosed(open, close)?.map(|tokens| self.rust(tokens)).transpose()
    }

    /// One operand, or all that `...` stands for.
    fn operands(&mut self) -> Parsed<Vec<Expr>> {
        if !self.eat("...") {
            return Ok(vec![self.expr()?]);
        }
        let kept = self.kept.clone().ok_or("the left side has no `...`")?;
        Ok(kept.into_iter().map(Expr::Rust).collect())
    }

    fn op_expr(&mut self, name: &str) -> Parsed<Expr> {
        let (ty, mut attribute) = (self.quoted("<", ">")?, self.quoted("[", "]")?);
        let mut operands = Vec::new();
        while !self.eat(")") {
            operands.extend(self.operands()?);
        }
        let Some(opcode) = ops::find(name) else {
            return Ok(Expr::Op { head: Head::Machine(name.into()), ty, attribute, operands });
        };
        check_arity(opcode, operands.len(), false)?;
        if let Some(text) = attribute {
            check_has_attribute(opcode)?;
            attribute = Some(ops::predicate_path(opcode, &text).unwrap_or(text));
        } else if opcode == Opcode::Const || ops::is_comparison(opcode) {
            return Err(format!("`{opcode:?}` needs an attribute"));
        }
        Ok(Expr::Op { head: Head::Ir(opcode), ty, attribute, operands })
    }

    fn helper(&mut self, name: &str) -> Parsed<Expr> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            match self.peek() {
                "<" => arguments.extend(self.quoted("<", ">")?.map(Expr::Rust)),
                "[" => arguments.extend(self.quoted("[", "]")?.map(Expr::Rust)),
                _ => arguments.extend(self.operands()?),
            }
        }
        Ok(Expr::Helper { name: name.into(), arguments })
    }
}
