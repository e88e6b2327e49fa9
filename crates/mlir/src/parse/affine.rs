//! Affine maps and integer sets, which are read only to be written again in canonical form.

use estrin_ir::{Attr, AttrData, Diagnostic};
use rustc_hash::FxHashMap;

use super::{Parser, Result};
use crate::affine::{Expr, Exprs, Node, Operator};
use crate::lexer::Token;

/// The dimensions and symbols that a map or a set declares, and the expressions over them.
#[derive(Default)]
struct Space<'a> {
    exprs: Exprs,
    names: FxHashMap<&'a str, Expr>,
    dims: u32,
    /// The canonical form so far.
    text: String,
}

impl Space<'_> {
    /// Appends `(item, item)`, where each item is an expression and what follows it.
    fn write_list(&mut self, items: impl IntoIterator<Item = (Expr, &'static str)>) {
        self.text.push('(');
        for (index, (expr, suffix)) in items.into_iter().enumerate() {
            self.text.push_str(if index > 0 { ", " } else { "" });
            self.exprs.write(expr, &mut self.text);
            self.text.push_str(suffix);
        }
        self.text.push(')');
    }
}

impl<'a> Parser<'a> {
    /// `<(dims)[symbols] -> (results)>`
    pub(super) fn affine_map(&mut self) -> Result<Attr> {
        let mut space = self.enclosed("<", "->", Self::space)?;
        let results = self.bracketed("()", |p| p.affine_sum(&mut space))?;
        self.expect(">")?;
        let nodes = results.iter().map(|&result| space.exprs[result]);
        let is_identity = nodes.eq((0..space.dims).map(Node::Dim));
        space.text.push_str(" -> ");
        space.write_list(results.into_iter().map(|result| (result, "")));
        let Space { dims, text, .. } = space;
        Ok(self.ir.intern_attr(AttrData::AffineMap { dims, is_identity, text: text.into() }))
    }

    /// `<(dims)[symbols] : (constraints)>`
    pub(super) fn affine_set(&mut self) -> Result<Attr> {
        let mut space = self.enclosed("<", ":", Self::space)?;
        let mut constraints = self.bracketed("()", |p| p.constraint(&mut space))?;
        self.expect(">")?;
        if constraints.is_empty() {
            constraints.push((space.exprs.constant(0), " == 0"));
        }
        space.text.push_str(" : ");
        space.write_list(constraints);
        Ok(self.ir.intern_attr(AttrData::IntegerSet(space.text.into())))
    }

    fn space(&mut self) -> Result<Space<'a>> {
        let mut space = Space::default();
        space.dims = self.declarations(&mut space, "()", Node::Dim)?;
        if self.at("[") {
            self.declarations(&mut space, "[]", Node::Symbol)?;
        }
        Ok(space)
    }

    fn declarations(
        &mut self,
        space: &mut Space<'a>,
        brackets: &str,
        node: fn(u32) -> Node,
    ) -> Result<u32> {
        let mut count = 0;
        let declared = self.bracketed(brackets, |p| {
            let (span, name) = (p.span(), p.take(Token::Word, "a name")?);
            let expr = space.exprs.intern(node(count));
            count += 1;
            match space.names.insert(name, expr) {
                None => Ok(expr),
                Some(_) => Err(Diagnostic::at(span, format!("'{name}' is already defined"))),
            }
        })?;
        if count > 0 || brackets == "()" {
            space.text.push_str(&brackets[..1]);
            for (index, &expr) in declared.iter().enumerate() {
                space.text.push_str(if index > 0 { ", " } else { "" });
                space.exprs.write(expr, &mut space.text);
            }
            space.text.push_str(&brackets[1..]);
        }
        Ok(count)
    }

    /// An expression, and how it compares with zero.
    fn constraint(&mut self, space: &mut Space<'a>) -> Result<(Expr, &'static str)> {
        let left = self.affine_sum(space)?;
        let relation = self.lexeme;
        if !(self.eat(">") || self.eat("<") || self.eat("=")) || !self.eat("=") {
            return Err(self.expected("'>=', '<=' or '=='"));
        }
        let right = self.affine_sum(space)?;
        Ok(match relation {
            ">" => (space.exprs.subtract(left, right), " >= 0"),
            "<" => (space.exprs.subtract(right, left), " >= 0"),
            _ => (space.exprs.subtract(left, right), " == 0"),
        })
    }

    fn affine_sum(&mut self, space: &mut Space<'a>) -> Result<Expr> {
        let mut sum = self.affine_product(space)?;
        while self.at("+") || self.at("-") {
            let (sign, term) = (self.bump(), self.affine_product(space)?);
            sum = match sign {
                "+" => space.exprs.apply(Operator::Add, sum, term),
                _ => space.exprs.subtract(sum, term),
            };
        }
        Ok(sum)
    }

    fn affine_product(&mut self, space: &mut Space<'a>) -> Result<Expr> {
        use Operator::*;
        let mut left = self.affine_operand(space)?;
        while let Some(operator) =
            [Mul, FloorDiv, CeilDiv, Mod].into_iter().find(|o| self.at(o.text()))
        {
            let span = self.span();
            self.bump();
            let right = self.affine_operand(space)?;
            if space.exprs.has_dims(right) && (operator != Mul || space.exprs.has_dims(left)) {
                return Err(Diagnostic::at(
                    span,
                    "this is not affine: expected a constant or a symbol on the right",
                ));
            }
            left = space.exprs.apply(operator, left, right);
        }
        Ok(left)
    }

    fn affine_operand(&mut self, space: &mut Space<'a>) -> Result<Expr> {
        match self.token {
            Token::Integer => Ok(space.exprs.constant(self.integer()?)),
            Token::Word => {
                let undefined = || self.error(format!("'{}' is not defined", self.lexeme));
                let expr = *space.names.get(self.lexeme).ok_or_else(undefined)?;
                self.bump();
                Ok(expr)
            }
            _ if self.at("-") => {
                self.bump();
                self.nested(|p| p.affine_operand(space)).map(|e| space.exprs.scale(e, -1))
            }
            _ if self.at("(") => self.nested(|p| p.enclosed("(", ")", |p| p.affine_sum(space))),
            _ => Err(self.expected("an affine expression")),
        }
    }
}
