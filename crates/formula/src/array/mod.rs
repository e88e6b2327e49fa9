//! The functions of whole arrays: reductions, views and look-ups. The rows are in `table.rs`.
//!
//! A call stays one node of the graph, with NumPy's name and keywords. It is composed of the array
//! graph's few ops only when its operands' types are known.

mod setting;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;

use estrin_ir::{Axes, Subscript};

use crate::DType;
pub(crate) use setting::{Form, Setting};
use table::ROWS;

/// A function of whole arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ArrayBuiltin(u8);

pub(crate) struct Row {
    /// NumPy's name, then any others.
    names: &'static [&'static str],
    pub method: Method,
    /// In NumPy's order, the arrays first.
    pub parameters: &'static [(&'static str, Form)],
    /// How many of them may be given by position.
    pub positional: usize,
    /// Whether a formula can call it by name. The others stand for syntax, or serve other front ends.
    pub is_callable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Reduce(Statistic),
    /// The same, of the elements that are not NaN.
    ReduceNumbers(Statistic),
    Norm,
    Dot,
    Inner,
    Vdot,
    Index,
    Transpose,
    Reshape,
    Broadcast,
    Stack,
    Concatenate,
    Take,
    Gather,
    SearchSorted,
    Digitize,
    Interp,
    Tangent,
    Gradient,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Statistic {
    Sum,
    Product,
    Mean,
    Variance,
    Deviation,
    Extreme(End),
    PlaceOf(End),
    Range,
    Any,
    All,
    Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Least,
    Greatest,
}

impl ArrayBuiltin {
    pub fn from_name(name: &str) -> Option<ArrayBuiltin> {
        let index = ROWS.iter().position(|row| row.names.contains(&name))?;
        Some(ArrayBuiltin(index as u8))
    }

    /// One that the table is known to have.
    pub fn named(name: &str) -> ArrayBuiltin {
        ArrayBuiltin::from_name(name).unwrap_or_else(|| panic!("the table has no `{name}`"))
    }

    /// One that a formula can call.
    pub fn callable(name: &str) -> Option<ArrayBuiltin> {
        ArrayBuiltin::from_name(name).filter(|builtin| builtin.row().is_callable)
    }

    /// Every name that a formula can call, aliases included.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        ROWS.iter().filter(|row| row.is_callable).flat_map(|row| row.names).copied()
    }

    pub fn name(self) -> &'static str {
        self.row().names[0]
    }

    pub fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    pub fn parameter(self, name: &str) -> Option<(&'static str, Form)> {
        self.row().parameters.iter().copied().find(|parameter| parameter.0 == name)
    }
}

impl fmt::Debug for ArrayBuiltin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A function of whole arrays, with all of a call but its operands. Those are the function's
/// arrays, and then one for each setting that is `Setting::Operand`.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayCall {
    pub(crate) builtin: ArrayBuiltin,
    pub(crate) settings: Vec<(&'static str, Setting)>,
}

impl ArrayCall {
    pub(crate) fn new(name: &str, settings: Vec<(&'static str, Setting)>) -> ArrayCall {
        ArrayCall { builtin: ArrayBuiltin::named(name), settings }
    }

    /// Whether the settings are the function's, and suit so many operands.
    pub(crate) fn check(&self, operands: usize) -> Result<(), String> {
        let (name, parameters) = (self.builtin.name(), self.builtin.row().parameters);
        for &(key, form) in parameters {
            let mut given = self.settings.iter().filter(|setting| setting.0 == key);
            match (given.next(), given.next()) {
                (_, Some(_)) => return Err(format!("`{key}` is given twice")),
                (Some((_, setting)), _) if !form.accepts(setting) => {
                    return Err(format!("`{key}` must be {form}"));
                }
                (None, _) if matches!(form, Form::Shape | Form::Subscripts) => {
                    return Err(format!("`{name}` needs `{key}`"));
                }
                _ => {}
            }
        }
        let arrays = parameters.iter().filter(|parameter| parameter.1 == Form::Array).count();
        match (parameters[0].1, arrays + self.optional_operands().count()) {
            (Form::Arrays, _) if operands == 0 => Err(format!("`{name}` needs an array")),
            (Form::Array, wanted) if operands != wanted => {
                Err(crate::graph::wrong_count(name, wanted, operands))
            }
            _ => Ok(()),
        }
    }

    fn optional_operands(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.settings.iter().filter(|it| it.1 == Setting::Operand).map(|setting| setting.0)
    }
}

/// As a message names it.
impl fmt::Display for ArrayCall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.builtin.row().method {
            Method::Index | Method::Gather => f.write_str("a subscript"),
            Method::Stack => f.write_str("a list or `stack`"),
            _ => write!(f, "`{}`", self.builtin.name()),
        }
    }
}

/// The settings of a call that has been checked.
impl ArrayCall {
    pub(crate) fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.0 == key).map(|setting| &setting.1)
    }

    pub(crate) fn operand<T: Copy>(&self, key: &str, operands: &[T]) -> Option<T> {
        let after = self.optional_operands().rev().position(|other| other == key)?;
        Some(operands[operands.len() - 1 - after])
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        self.get(key) == Some(&Setting::Bool(true))
    }

    pub(crate) fn word(&self, key: &str) -> Option<&str> {
        self.get(key)?.word()
    }

    pub(crate) fn dtype(&self) -> Option<DType> {
        DType::from_name(self.word("dtype")?)
    }

    pub(crate) fn integers(&self, key: &str) -> Option<Vec<i64>> {
        self.get(key)?.integers()
    }

    /// An axis too large for an `i32` stays one that no array has.
    pub(crate) fn axis_list(&self, key: &str) -> Option<Vec<i32>> {
        let narrow = |axis: i64| axis.clamp(-i64::from(i32::MAX), i32::MAX.into()) as i32;
        Some(self.integers(key)?.into_iter().map(narrow).collect())
    }

    pub(crate) fn axis(&self) -> Option<i32> {
        self.axis_list("axis")?.first().copied()
    }

    pub(crate) fn axes(&self) -> Axes {
        self.axis_list("axis").map_or(Axes::All, Axes::Listed)
    }

    pub(crate) fn subscripts(&self) -> Vec<Subscript> {
        self.get("key").and_then(Setting::subscripts).unwrap_or_default()
    }
}
