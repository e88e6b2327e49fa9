//! `x[...]`, and the integers that must be known before any array is.

use estrin_ir::{Diagnostic, Span};

use super::{Parsed, Parser, Token};
use crate::array::Setting;
use crate::{ArrayCall, Id, Literal, Node};

enum Item {
    /// An integer, a slice, `None` or `...`.
    Basic(Setting),
    /// Indices that are known only in a run.
    Computed(Id, Span),
}

impl Item {
    fn is_index(&self) -> bool {
        matches!(self, Item::Computed(..) | Item::Basic(Setting::Integer(_)))
    }
}

impl Parser<'_> {
    /// `x[1:, i]` is a view, `x[1:, :]`, and then a look-up along the axis where `i` stands.
    pub(super) fn subscripted(&mut self, mut x: Id) -> Parsed<Id> {
        let span = self.advance();
        let items = self.listed(Token::CloseSquare, Parser::subscript)?;
        if items.is_empty() {
            return Err(Diagnostic::at(span, "a subscript is missing"));
        }
        let look_up = look_up_among(&items)?;
        if look_up.is_none() || items.len() > 1 {
            let key = items.into_iter().map(|item| match item {
                Item::Basic(setting) => setting,
                Item::Computed(..) => Setting::Tuple(vec![Setting::None; 3]),
            });
            let call = ArrayCall::new("index", vec![("key", Setting::Tuple(key.collect()))]);
            x = self.array_node(call, vec![x], span)?;
        }
        let Some((indices, axis)) = look_up else { return Ok(x) };
        let call = ArrayCall::new("gather", vec![("axis", Setting::Integer(axis))]);
        self.array_node(call, vec![x, indices], span)
    }

    fn subscript(&mut self) -> Parsed<Item> {
        if self.accept(Token::Ellipsis).is_some() {
            return Ok(Item::Basic(Setting::Ellipsis));
        }
        let mut parts = vec![self.slice_part()?];
        while parts.len() < 3 && self.accept(Token::Colon).is_some() {
            parts.push(self.slice_part()?);
        }
        match parts[..] {
            [(None, span)] if span == self.span() => return Err(self.expected("a subscript")),
            [(None, _)] => return Ok(Item::Basic(Setting::None)),
            [(Some(id), span)] => {
                let constant = self.constant(id).map(|at| Item::Basic(Setting::Integer(at)));
                return Ok(constant.unwrap_or(Item::Computed(id, span)));
            }
            _ => {}
        }
        let mut slice = vec![Setting::None; 3];
        for (index, (id, span)) in parts.into_iter().enumerate() {
            let Some(id) = id else { continue };
            let key = ["start", "stop", "step"][index];
            let number = self.required_constant(id, key, span)?;
            if (key, number) == ("step", 0) {
                return Err(Diagnostic::at(span, "a slice's step cannot be 0"));
            }
            slice[index] = Setting::Integer(number);
        }
        Ok(Item::Basic(Setting::Tuple(slice)))
    }

    /// What stands before, between or after a slice's colons, unless that is nothing or `None`.
    fn slice_part(&mut self) -> Parsed<(Option<Id>, Span)> {
        let span = self.span();
        let is_empty = matches!(self.peek(), Token::Colon | Token::Comma | Token::CloseSquare);
        let is_absent = is_empty || self.accept_none();
        Ok((if is_absent { None } else { Some(self.expression()?) }, span))
    }

    /// `None` and `newaxis` are names like any other, except where a keyword or a subscript is due.
    pub(super) fn accept_none(&mut self) -> bool {
        let start = self.next;
        let name = self.qualified_name("").ok().map(|name| name.last);
        let is_none = matches!(name, Some("None" | "newaxis"));
        if !is_none {
            self.next = start;
        }
        is_none
    }

    pub(super) fn at_none(&mut self) -> bool {
        let start = self.next;
        let is_none = self.accept_none();
        self.next = start;
        is_none
    }

    /// The value of a node that is computed from integer literals alone. No array is long enough
    /// to tell a value beyond an `i64` from the nearest one within.
    pub(super) fn constant(&mut self, id: Id) -> Option<i64> {
        for (node, _) in self.graph.nodes.iter().take(id + 1).skip(self.constants.len()) {
            let value = match node {
                Node::Literal(Literal::Int(integer)) => Some(*integer),
                Node::Apply(builtin, ids) => {
                    let known: Option<Vec<_>> = ids.iter().map(|&id| self.constants[id]).collect();
                    known.and_then(|operands| builtin.row().fold?(&operands))
                }
                _ => None,
            };
            self.constants.push(value);
        }
        let limit = i128::from(i64::MAX);
        self.constants[id].map(|value| value.clamp(-limit, limit) as i64)
    }

    pub(super) fn required_constant(&mut self, id: Id, key: &str, span: Span) -> Parsed<i64> {
        self.constant(id).ok_or_else(|| {
            Diagnostic::at(span, format!("`{key}` must be a constant integer"))
                .with_help("it decides a shape, so write the number itself in the formula")
        })
    }
}

/// The computed subscript, if there is one, and its axis in the view that the others make.
fn look_up_among(items: &[Item]) -> Parsed<Option<(Id, i64)>> {
    let mut computed = items.iter().enumerate().filter_map(|(place, item)| match *item {
        Item::Computed(id, span) => Some((place, id, span)),
        Item::Basic(_) => None,
    });
    let Some((place, id, span)) = computed.next() else { return Ok(None) };
    if let Some((.., second)) = computed.next() {
        return Err(Diagnostic::at(second, "only one subscript may be computed")
            .with_help("look up in the flattened table, as in `take(table, i * columns + j)`"));
    }
    // NumPy would then move the axes of the indices to the front.
    let runs = items.split(|item| !item.is_index()).filter(|run| !run.is_empty());
    if runs.count() > 1 {
        return Err(Diagnostic::at(span, "a computed subscript must be next to the integer ones")
            .with_help("take two steps, as in `table[0][:, i]`"));
    }
    let axes = |items: &[Item]| items.iter().filter(|item| !item.is_index()).count() as i64;
    let (before, after) = (&items[..place], &items[place + 1..]);
    let is_from_end = before.iter().any(|item| matches!(item, Item::Basic(Setting::Ellipsis)));
    Ok(Some((id, if is_from_end { -1 - axes(after) } else { axes(before) })))
}
