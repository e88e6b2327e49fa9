//! The functions and operators of formulas. What a row says is here; the rows are in `table.rs`.

mod complex;
mod float;
mod gamma;
mod integer;
mod scaling;
mod slopes;
mod table;

use std::fmt;

use estrin_ir::{Expr, Opcode, Type, Values};
use estrin_math::Derivative;

use crate::{DType, Kind};
use table::ROWS;

/// A function that a formula can call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Builtin(u8);

impl Builtin {
    pub fn from_name(name: &str) -> Option<Builtin> {
        ROWS.iter().position(|row| row.names.contains(&name)).map(|index| Builtin(index as u8))
    }

    /// One that the table is known to have.
    pub fn named(name: &str) -> Builtin {
        Builtin::from_name(name).unwrap_or_else(|| panic!("the table has no `{name}`"))
    }

    /// The rows `NAME[0]` and `NAME[1]`, if `name` is a function with two results.
    pub(crate) fn pair(name: &str) -> Option<[Builtin; 2]> {
        let result = |suffix| {
            let is_named = |it: &&str| it.strip_suffix(suffix) == Some(name);
            let index = ROWS.iter().position(|row| row.names.iter().any(is_named))?;
            Some(Builtin(index as u8))
        };
        Some([result("[0]")?, result("[1]")?])
    }

    /// Every name that a formula can call, aliases included.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        let names = ROWS.iter().flat_map(|row| row.names);
        let names = names.map(|name| name.strip_suffix("[0]").unwrap_or(name));
        names.filter(|name| !name.contains(['[', '.']))
    }

    pub fn name(self) -> &'static str {
        self.row().names[0]
    }

    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// The function of operands that need no promotion, if it takes their kind.
    pub fn compute<'s>(self, kind: Kind, operands: &[Expr<'s>]) -> Option<Expr<'s>> {
        Some(self.row().method(kind)?.compute(operands))
    }

    pub(crate) fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The type to which a function's operands are converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promotion {
    /// The one in which they meet.
    Common,
    /// That, but i8 for booleans.
    Numeric,
    /// That, but the least float that holds them for booleans and integers.
    Inexact,
    /// That, but f64 for booleans and integers.
    Quotient,
    /// c128 for complex numbers, and f64 for all others.
    Double,
    /// As `Common`, but integers compare by value whatever their types.
    Comparison,
    /// Booleans.
    Truth,
    /// A boolean, and then as `Common`.
    Choice,
    /// As `Inexact`, and then an integer, as an i32 or an i64.
    Exponent,
    /// Its own, and then an integer literal, as an i64.
    Digits,
    /// Its own, and then real numbers, in the type of its parts.
    Replacement,
}

pub(crate) type Steps = for<'s> fn(&[Expr<'s>]) -> Expr<'s>;

/// How a function is computed for one kind of operand.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    Op(Opcode),
    By(Steps),
    /// In f32 if the floats are narrower, so that they are rounded once.
    Widened(Steps),
}

impl Method {
    pub fn compute<'s>(self, operands: &[Expr<'s>]) -> Expr<'s> {
        let (scope, ty) = (operands[0].scope(), operands[0].ty());
        match self {
            Method::Op(opcode) => {
                let values: Values = operands.iter().map(|x| x.value()).collect();
                scope.expr(scope.build(|b| b.op(opcode, &values)))
            }
            Method::Widened(steps) if ty.bits() < 32 => {
                let cast = |x: Expr<'s>, opcode, to| match x.ty().is_float() {
                    true => x.cast(opcode, to),
                    false => x,
                };
                let wide: Vec<_> =
                    operands.iter().map(|&x| cast(x, Opcode::ExtF, Type::F32)).collect();
                cast(steps(&wide), Opcode::TruncF, ty)
            }
            Method::By(steps) | Method::Widened(steps) => steps(operands),
        }
    }
}

/// The exact result for integer literals, if it is an integer of 128 bits.
pub(crate) type Fold = fn(&[i128]) -> Option<i128>;

#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// NumPy's name, then any others.
    names: &'static [&'static str],
    arity: usize,
    pub promotion: Promotion,
    /// By `Kind`.
    methods: [Option<Method>; 5],
    /// A formula of other rows that takes the place of all methods, so that each of its steps is
    /// typed as NumPy's is.
    pub definition: Option<&'static str>,
    /// The result's type, if it is the same whatever the operands.
    pub result: Option<DType>,
    pub fold: Option<Fold>,
    /// What to tell somebody who applies it to a kind that has no method.
    pub help: Option<&'static str>,
    /// On floats, if that of its steps would be inaccurate, or wrong at some points.
    pub derivative: Option<Derivative>,
}

impl Row {
    const fn new(names: &'static [&'static str], arity: usize, promotion: Promotion) -> Row {
        Row {
            names,
            arity,
            promotion,
            methods: [None; 5],
            definition: None,
            result: None,
            fold: None,
            help: None,
            derivative: None,
        }
    }

    const fn defined(names: &'static [&'static str], arity: usize, formula: &'static str) -> Row {
        Row { definition: Some(formula), ..Row::new(names, arity, Promotion::Common) }
    }

    const fn gives(self, dtype: DType) -> Row {
        Row { result: Some(dtype), ..self }
    }

    const fn on(mut self, kinds: &[Kind], method: Method) -> Row {
        let mut index = 0;
        while index < kinds.len() {
            self.methods[kinds[index] as usize] = Some(method);
            index += 1;
        }
        self
    }

    const fn folds(self, fold: Fold) -> Row {
        Row { fold: Some(fold), ..self }
    }

    const fn derives(self, derivative: Derivative) -> Row {
        Row { derivative: Some(derivative), ..self }
    }

    const fn otherwise(self, help: &'static str) -> Row {
        Row { help: Some(help), ..self }
    }

    pub fn method(&self, kind: Kind) -> Option<Method> {
        self.methods[kind as usize]
    }
}
