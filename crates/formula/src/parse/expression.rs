//! Operators, with Python's precedence.

use estrin_ir::{Diagnostic, Span, deeper};

use super::{Parsed, Parser, Token};
use crate::{ArrayCall, Builtin, Id, Node};

const MAX_NESTING: usize = 10_000;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Loosest,
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power,
}

fn prefix(token: Token) -> Option<(Level, &'static str)> {
    Some(match token {
        Token::Not => (Level::Not, "logical_not"),
        Token::Plus => (Level::Sign, "positive"),
        Token::Minus => (Level::Sign, "negative"),
        Token::Tilde => (Level::Sign, "invert"),
        _ => return None,
    })
}

fn infix(token: Token) -> Option<(Level, &'static str)> {
    Some(match token {
        Token::If => (Level::Conditional, "where"),
        Token::Or => (Level::Or, "where"),
        Token::And => (Level::And, "where"),
        Token::Less => (Level::Comparison, "less"),
        Token::LessEqual => (Level::Comparison, "less_equal"),
        Token::Greater => (Level::Comparison, "greater"),
        Token::GreaterEqual => (Level::Comparison, "greater_equal"),
        Token::Equal => (Level::Comparison, "equal"),
        Token::NotEqual => (Level::Comparison, "not_equal"),
        Token::Bar => (Level::BitOr, "bitwise_or"),
        Token::Caret => (Level::BitXor, "bitwise_xor"),
        Token::Ampersand => (Level::BitAnd, "bitwise_and"),
        Token::ShiftLeft => (Level::Shift, "left_shift"),
        Token::ShiftRight => (Level::Shift, "right_shift"),
        Token::Plus => (Level::Sum, "add"),
        Token::Minus => (Level::Sum, "subtract"),
        Token::Star => (Level::Product, "multiply"),
        Token::Slash => (Level::Product, "divide"),
        Token::DoubleSlash => (Level::Product, "floor_divide"),
        Token::At => (Level::Product, "matmul"),
        Token::Percent => (Level::Product, "remainder"),
        Token::DoubleStar => (Level::Power, "power"),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Id> {
        self.tighter_than(Level::Loosest)
    }

    pub(super) fn apply(&mut self, name: &str, operands: &[Id], span: Span) -> Parsed<Id> {
        self.graph.push(Node::Apply(Builtin::named(name), operands.into()), span)
    }

    /// An expression whose infix operators all bind more tightly than `floor`.
    fn tighter_than(&mut self, floor: Level) -> Parsed<Id> {
        if self.depth > MAX_NESTING {
            let message = format!("a formula may be nested {MAX_NESTING} deep at most");
            return Err(Diagnostic::at(self.span(), message));
        }
        self.depth += 1;
        let value = deeper(|| self.operators(floor));
        self.depth -= 1;
        value
    }

    fn operators(&mut self, floor: Level) -> Parsed<Id> {
        let mut left = self.prefixed()?;
        while let Some((level, name)) = infix(self.peek()).filter(|row| row.0 > floor) {
            if level == Level::Comparison {
                left = self.comparisons(left)?;
                continue;
            }
            let span = self.advance();
            let right =
                self.tighter_than(if level == Level::Power { Level::Sign } else { level })?;
            left = match level {
                Level::Conditional => {
                    self.expect(Token::Else, "`else`")?;
                    let otherwise = self.expression()?;
                    self.apply(name, &[right, left, otherwise], span)?
                }
                Level::Or => self.apply(name, &[left, left, right], span)?,
                Level::And => self.apply(name, &[left, right, left], span)?,
                _ if name == "matmul" => {
                    self.array_node(ArrayCall::new(name, Vec::new()), vec![left, right], span)?
                }
                _ => self.apply(name, &[left, right], span)?,
            };
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Parsed<Id> {
        let Some((level, name)) = prefix(self.peek()) else { return self.primary() };
        let span = self.advance();
        let operand = self.tighter_than(level)?;
        self.apply(name, &[operand], span)
    }

    /// `a < b < c` is `(a < b) & (b < c)`.
    fn comparisons(&mut self, mut left: Id) -> Parsed<Id> {
        let mut all = None;
        while let Some((Level::Comparison, name)) = infix(self.peek()) {
            let span = self.advance();
            let right = self.tighter_than(Level::Comparison)?;
            let holds = self.apply(name, &[left, right], span)?;
            all = Some(match all {
                Some(earlier) => self.apply("logical_and", &[earlier, holds], span)?,
                None => holds,
            });
            left = right;
        }
        Ok(all.unwrap_or(left))
    }
}
