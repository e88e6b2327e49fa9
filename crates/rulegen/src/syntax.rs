//! A rule as it was parsed, with one choice made in each alternation.

use estrin_ir::Opcode;

#[derive(Clone, Debug)]
pub struct Rule {
    /// The position of its file among the sources.
    pub file: usize,
    pub line: usize,
    pub root: OpPattern,
    /// Rust conditions, each of which may be a `let`.
    pub guards: Vec<String>,
    pub result: Expr,
}

/// What one operand must be. With no field set it is `_`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    pub name: Option<String>,
    pub ty: Option<Test>,
    pub op: Option<OpPattern>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpPattern {
    pub opcode: Opcode,
    /// Which of its results the operand is.
    pub result: usize,
    pub ty: Option<Test>,
    pub attribute: Option<Test>,
    pub operands: Vec<Pattern>,
    /// It ends in `___`.
    pub open: bool,
    /// Its first two operands are tried in both orders.
    pub commuted: bool,
}

/// What a type or an attribute must be.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// Binds the name, or equals what it is already bound to.
    Name(String),
    /// A Rust pattern.
    Rust(String),
    /// A constant with these bits, sign-extended if the number is negative.
    Int(i128),
    /// A float constant of exactly this value and sign, as the bits of an `f64`.
    Float(u64),
}

/// The right side of a rule, or a part of it.
#[derive(Clone, Debug)]
pub enum Expr {
    Rust(String),
    Op { head: Head, ty: Option<String>, attribute: Option<String>, operands: Vec<Expr> },
    Helper { name: String, arguments: Vec<Expr> },
}

#[derive(Clone, Debug)]
pub enum Head {
    Ir(Opcode),
    Machine(String),
}

impl OpPattern {
    /// Visits the operands at every depth, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Pattern)) {
        for operand in &self.operands {
            visit(operand);
            if let Some(inner) = &operand.op {
                inner.walk(visit);
            }
        }
    }
}
