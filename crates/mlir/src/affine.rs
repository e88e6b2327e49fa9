//! Affine expressions, with the simplifications that MLIR makes as it builds them. They matter
//! beyond looks: two memref types are the same if their layouts simplify alike.

use std::fmt::Write;
use std::ops::Index;

use estrin_ir::deeper;
use rustc_hash::FxHashMap;

use self::Node::{Binary, Constant, Dim, Symbol};
use self::Operator::{Add, CeilDiv, FloorDiv, Mod, Mul};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Expr(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i64),
    Dim(u32),
    Symbol(u32),
    Binary(Operator, Expr, Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

impl Operator {
    pub fn text(self) -> &'static str {
        ["+", "*", "floordiv", "ceildiv", "mod"][self as usize]
    }

    fn fold(self, a: i64, b: i64) -> Option<i64> {
        let inexact = || a % b != 0;
        match self {
            Add => a.checked_add(b),
            Mul => a.checked_mul(b),
            FloorDiv => Some(a.checked_div(b)? - i64::from(inexact() && (a < 0) != (b < 0))),
            CeilDiv => Some(a.checked_div(b)? + i64::from(inexact() && (a < 0) == (b < 0))),
            Mod => (b > 0).then(|| a.rem_euclid(b)),
        }
    }
}

struct Facts {
    node: Node,
    has_dims: bool,
    /// The largest number that is known to divide it.
    divisor: u64,
}

/// Equal expressions are the same `Expr`.
#[derive(Default)]
pub struct Exprs {
    facts: Vec<Facts>,
    interned: FxHashMap<Node, Expr>,
}

impl Index<Expr> for Exprs {
    type Output = Node;

    fn index(&self, expr: Expr) -> &Node {
        &self.facts[expr.0 as usize].node
    }
}

impl Exprs {
    pub fn intern(&mut self, node: Node) -> Expr {
        let (has_dims, divisor) = match node {
            Constant(value) => (false, value.unsigned_abs()),
            Dim(_) | Symbol(_) => (matches!(node, Dim(_)), 1),
            Binary(operator, a, b) => {
                (self.has_dims(a) || self.has_dims(b), self.divisor_of(operator, a, b))
            }
        };
        *self.interned.entry(node).or_insert_with(|| {
            self.facts.push(Facts { node, has_dims, divisor });
            Expr(self.facts.len() as u32 - 1)
        })
    }

    fn divisor_of(&self, operator: Operator, a: Expr, b: Expr) -> u64 {
        let [mut x, mut y] = [a, b].map(|expr| self.facts[expr.0 as usize].divisor);
        match (operator, self[b]) {
            (Mul, _) => x.checked_mul(y).unwrap_or(1),
            (FloorDiv | CeilDiv, Constant(by)) if self.divides(by, a) => x / y,
            (FloorDiv | CeilDiv, _) => 1,
            (Add | Mod, _) => {
                while y != 0 {
                    (x, y) = (y, x % y);
                }
                x
            }
        }
    }

    fn divides(&self, by: i64, expr: Expr) -> bool {
        by != 0 && self.facts[expr.0 as usize].divisor.is_multiple_of(by.unsigned_abs())
    }

    pub fn has_dims(&self, expr: Expr) -> bool {
        self.facts[expr.0 as usize].has_dims
    }

    pub fn constant(&mut self, value: i64) -> Expr {
        self.intern(Constant(value))
    }

    pub fn scale(&mut self, expr: Expr, factor: i64) -> Expr {
        self.apply_constant(Mul, expr, factor)
    }

    pub fn subtract(&mut self, a: Expr, b: Expr) -> Expr {
        let negated = self.scale(b, -1);
        self.apply(Add, a, negated)
    }

    fn apply_constant(&mut self, operator: Operator, expr: Expr, constant: i64) -> Expr {
        let constant = self.constant(constant);
        self.apply(operator, expr, constant)
    }

    pub fn apply(&mut self, operator: Operator, a: Expr, b: Expr) -> Expr {
        deeper(|| self.simplify(operator, a, b)).unwrap_or_else(|| {
            let swap = match (operator, self[a], self[b]) {
                (Add | Mul, Dim(x), Dim(y)) | (Add | Mul, Symbol(x), Symbol(y)) => x > y,
                _ => false,
            };
            self.intern(if swap { Binary(operator, b, a) } else { Binary(operator, a, b) })
        })
    }

    /// `x` and `c`, if `expr` is `x operator c`.
    fn with_constant(&self, operator: Operator, expr: Expr) -> Option<(Expr, i64)> {
        match self[expr] {
            Binary(found, x, c)
                if found == operator
                    && let Constant(c) = self[c] =>
            {
                Some((x, c))
            }
            _ => None,
        }
    }

    fn simplify(&mut self, operator: Operator, a: Expr, b: Expr) -> Option<Expr> {
        match (operator, self[a], self[b]) {
            (_, Constant(x), Constant(y)) => operator.fold(x, y).map(|value| self.constant(value)),
            (Add | Mul, Constant(_), _) => Some(self.apply(operator, b, a)),
            (Add | Mul, ..) if !self.has_dims(a) && self.has_dims(b) => {
                Some(self.apply(operator, b, a))
            }
            (Add, _, Constant(0)) | (Mul | FloorDiv | CeilDiv, _, Constant(1)) => Some(a),
            (Mul, _, Constant(0)) => Some(b),
            (Add, ..) => self.simplify_sum(a, b),
            (Mul, ..) => self.move_constant_last(Mul, a, b),
            (FloorDiv | CeilDiv, _, Constant(by)) if by != 0 => {
                self.simplify_quotient(operator, a, by)
            }
            (Mod, _, Constant(by)) if by > 0 => self.simplify_remainder(a, by),
            _ => None,
        }
    }

    /// `(x + c) + b` becomes `(x + b) + c`, or `x + (c + b)` if `b` is constant; products likewise.
    fn move_constant_last(&mut self, operator: Operator, a: Expr, b: Expr) -> Option<Expr> {
        let (x, c) = self.with_constant(operator, a)?;
        let (rest, last) = match self[b] {
            Constant(d) => (x, operator.fold(c, d)?),
            _ => (self.apply(operator, x, b), c),
        };
        Some(self.apply_constant(operator, rest, last))
    }

    fn simplify_sum(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let [(x, m), (y, n)] =
            [a, b].map(|term| self.with_constant(Mul, term).unwrap_or((term, 1)));
        if x == y {
            return Some(self.scale(x, m.checked_add(n)?));
        }
        self.move_constant_last(Add, a, b).or_else(|| self.find_remainder(a, b))
    }

    /// `a - (a floordiv q) * q` is `a mod q`, also where `a` is the last term of a sum.
    fn find_remainder(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let Binary(Mul, multiple, factor) = self[b] else { return None };
        let nodes = (self[multiple], self[factor], self[a]);
        match nodes {
            (Binary(Mul, quotient, q), Constant(-1), _)
                if self[quotient] == Binary(FloorDiv, a, q) =>
            {
                Some(self.apply(Mod, a, q))
            }
            (Binary(FloorDiv, dividend, q), ..) if dividend == a && q == self.scale(factor, -1) => {
                Some(self.apply(Mod, a, q))
            }
            (Binary(FloorDiv, ..), _, Binary(Add, others, last)) => {
                let sum = deeper(|| self.simplify(Add, last, b))?;
                Some(self.apply(Add, others, sum))
            }
            _ => None,
        }
    }

    fn simplify_quotient(&mut self, operator: Operator, a: Expr, by: i64) -> Option<Expr> {
        if let Some((x, factor)) = self.with_constant(Mul, a)
            && factor.checked_rem(by) == Some(0)
        {
            return Some(self.scale(x, factor / by));
        }
        let (FloorDiv, Binary(Add, x, y)) = (operator, self[a]) else { return None };
        (self.divides(by, x) || self.divides(by, y)).then(|| {
            let [x, y] = [x, y].map(|term| self.apply_constant(FloorDiv, term, by));
            self.apply(Add, x, y)
        })
    }

    fn simplify_remainder(&mut self, a: Expr, by: i64) -> Option<Expr> {
        let rest = match self[a] {
            _ if self.divides(by, a) => return Some(self.constant(0)),
            Binary(Add, x, y) if self.divides(by, x) => y,
            Binary(Add, x, y) if self.divides(by, y) => x,
            _ => self.with_constant(Mod, a).filter(|&(_, inner)| inner > 0 && inner % by == 0)?.0,
        };
        Some(self.apply_constant(Mod, rest, by))
    }

    pub fn write(&self, expr: Expr, out: &mut String) {
        _ = match self[expr] {
            Constant(value) => write!(out, "{value}"),
            Dim(position) => write!(out, "d{position}"),
            Symbol(position) => write!(out, "s{position}"),
            Binary(Add, a, b) => return deeper(|| self.write_sum(a, b, out)),
            Binary(operator, a, b) => return deeper(|| self.write_product(operator, a, b, out)),
        };
    }

    fn write_factor(&self, expr: Expr, out: &mut String) {
        let is_compound = matches!(self[expr], Binary(..));
        out.push_str(if is_compound { "(" } else { "" });
        self.write(expr, out);
        out.push_str(if is_compound { ")" } else { "" });
    }

    fn write_product(&self, operator: Operator, a: Expr, b: Expr, out: &mut String) {
        if (operator, self[b]) == (Mul, Constant(-1)) {
            out.push('-');
            return self.write_factor(a, out);
        }
        self.write_factor(a, out);
        out.extend([" ", operator.text(), " "]);
        self.write_factor(b, out);
    }

    fn write_sum(&self, a: Expr, b: Expr, out: &mut String) {
        self.write(a, out);
        match (self[b], self.with_constant(Mul, b)) {
            (Constant(value @ ..0), _) => _ = write!(out, " - {}", value.unsigned_abs()),
            (_, Some((x, factor @ ..0))) => {
                out.push_str(" - ");
                match factor == -1 && !matches!(self[x], Binary(Add, ..)) {
                    true => self.write(x, out),
                    false => self.write_factor(x, out),
                }
                if factor != -1 {
                    _ = write!(out, " * {}", factor.unsigned_abs());
                }
            }
            _ => {
                out.push_str(" + ");
                self.write(b, out);
            }
        }
    }
}
