//! The values of an array function's keywords. As text they are Python's literals, with no spaces.

use std::fmt;

use estrin_ir::Subscript;

use crate::DType;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Setting {
    None,
    Ellipsis,
    Bool(bool),
    Integer(i64),
    Word(String),
    Tuple(Vec<Setting>),
    /// `_`: the value is one of the call's operands.
    Operand,
}

/// What a parameter takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// An operand that every call has.
    Array,
    /// All the operands, as one sequence.
    Arrays,
    /// An operand that a call may leave out.
    Number,
    Axis,
    AxisOrNone,
    Axes,
    Shape,
    Flag,
    DType,
    Choice(&'static [&'static str]),
    /// Of a norm.
    Order,
    /// A slice among them is a tuple of its start, stop and step.
    Subscripts,
}

impl Form {
    pub fn accepts(self, setting: &Setting) -> bool {
        match (self, setting) {
            (Form::Number, Setting::Operand)
            | (Form::Axis | Form::AxisOrNone, Setting::Integer(_))
            | (Form::AxisOrNone | Form::Axes | Form::DType | Form::Order, Setting::None)
            | (Form::Flag, Setting::Bool(_))
            | (Form::Order, Setting::Integer(1 | 2)) => true,
            (Form::Axes | Form::Shape, _) => setting.integers().is_some(),
            (Form::DType, Setting::Word(word)) => DType::from_name(word).is_some(),
            (Form::Choice(words), Setting::Word(word)) => words.contains(&word.as_str()),
            (Form::Order, Setting::Word(word)) => word == "inf",
            (Form::Subscripts, _) => setting.subscripts().is_some(),
            _ => false,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Form::Array | Form::Number => "a value",
            Form::Arrays => "a tuple of arrays",
            Form::Axis => "an integer",
            Form::AxisOrNone => "an integer or `None`",
            Form::Axes => "an integer, a tuple of integers or `None`",
            Form::Shape => "an integer or a tuple of integers",
            Form::Flag => "`True` or `False`",
            Form::DType => "a type",
            Form::Choice(words) => return write!(f, "'{}'", words.join("' or '")),
            Form::Order => "1, 2, `inf` or `None`",
            Form::Subscripts => "integers, slices whose step is not 0, `None` and `...`",
        })
    }
}

impl Setting {
    pub fn word(&self) -> Option<&str> {
        if let Setting::Word(word) = self { Some(word) } else { None }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Setting::Integer(integer) = *self { Some(integer) } else { None }
    }

    /// Of a tuple, or the only one.
    pub fn integers(&self) -> Option<Vec<i64>> {
        match self {
            Setting::Tuple(items) => items.iter().map(Setting::integer).collect(),
            _ => Some(vec![self.integer()?]),
        }
    }

    pub fn subscripts(&self) -> Option<Vec<Subscript>> {
        let Setting::Tuple(items) = self else { return None };
        items.iter().map(Setting::subscript).collect()
    }

    fn subscript(&self) -> Option<Subscript> {
        let bound =
            |it: &Setting| (*it == Setting::None).then_some(None).or(it.integer().map(Some));
        Some(match self {
            Setting::None => Subscript::NewAxis,
            Setting::Ellipsis => Subscript::Ellipsis,
            Setting::Tuple(parts) => {
                let [start, stop, step] = &parts[..] else { return None };
                let step = Some(bound(step)?.unwrap_or(1)).filter(|&step| step != 0)?;
                Subscript::Slice { start: bound(start)?, stop: bound(stop)?, step }
            }
            _ => Subscript::At(self.integer()?),
        })
    }

    pub fn parse(text: &str) -> Option<Setting> {
        // Nothing is nested more deeply than a slice among subscripts.
        Setting::read(text, 2).and_then(|(setting, rest)| rest.is_empty().then_some(setting))
    }

    /// Also gives the text that follows.
    fn read(text: &str, depth: u8) -> Option<(Setting, &str)> {
        if let Some(mut rest) = text.strip_prefix('(') {
            let mut items = Vec::new();
            while !rest.starts_with(')') {
                let (item, after) = Setting::read(rest, depth.checked_sub(1)?)?;
                items.push(item);
                rest = if after.starts_with(')') { after } else { after.strip_prefix(',')? };
            }
            return Some((Setting::Tuple(items), &rest[1..]));
        }
        let (atom, rest) = text.split_at(text.find([',', ')']).unwrap_or(text.len()));
        let setting = match atom {
            "None" => Setting::None,
            "..." => Setting::Ellipsis,
            "True" | "False" => Setting::Bool(atom == "True"),
            "_" => Setting::Operand,
            _ => match atom.strip_prefix('\'') {
                Some(quoted) => Setting::Word(quoted.strip_suffix('\'')?.into()),
                None => Setting::Integer(atom.parse().ok()?),
            },
        };
        Some((setting, rest))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Setting::None => f.write_str("None"),
            Setting::Ellipsis => f.write_str("..."),
            Setting::Bool(truth) => f.write_str(if *truth { "True" } else { "False" }),
            Setting::Integer(integer) => write!(f, "{integer}"),
            Setting::Word(word) => write!(f, "'{word}'"),
            Setting::Tuple(items) => {
                let items: Vec<_> = items.iter().map(Setting::to_string).collect();
                write!(f, "({}{})", items.join(","), if items.len() == 1 { "," } else { "" })
            }
            Setting::Operand => f.write_str("_"),
        }
    }
}
