//! The ARGs of the command line, matched with a function's arguments and read as their types.

use std::ffi::OsStr;
use std::path::Path;

use estrin_formula::{Binding, DTypeExt, Kind, Literal, nearest, parse_float};
use estrin_ir::Scalar;

use super::npy;
use crate::cli::array::Array;
use crate::cli::common::argument_name;
use crate::program::Argument;
use crate::{DType, Error, Options, Program, counted, listed};

/// One ARG as it was written.
pub(super) struct Given<'w> {
    pub name: Option<String>,
    value: &'w OsStr,
}

impl<'w> Given<'w> {
    pub fn new(word: &'w OsStr) -> Given<'w> {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '\\']);
        match word.to_str().and_then(|text| text.split_once('=')) {
            Some((name, value)) if is_name(name) && !Path::new(word).is_file() => {
                Given { name: Some(argument_name(name)), value: value.as_ref() }
            }
            _ => Given { name: None, value: word },
        }
    }
}

pub(super) enum Operand {
    Array(Array),
    Weak(Literal),
}

impl Operand {
    pub fn binding(&self) -> Binding {
        match self {
            Operand::Array(array) => array.dtype.into(),
            Operand::Weak(literal) => Binding::Constant(*literal),
        }
    }

    pub fn array(&self) -> Option<&Array> {
        match self {
            Operand::Array(array) => Some(array),
            Operand::Weak(_) => None,
        }
    }
}

/// An operand for each argument of `program`. `default` is `--type`.
pub(super) fn bind(
    program: &Program,
    given: &[Given],
    default: DType,
    options: &Options,
) -> Result<Vec<Operand>, Error> {
    let arguments = program.arguments()?;
    let values = arrange(program, &arguments, given)?.into_iter().map(Value::parse);
    let values = values.collect::<Result<Vec<_>, _>>()?;
    let has_array = values.iter().any(|value| !matches!(value, Value::Number(_)));
    let is_signless = program.formula().is_none();
    let operand = |(value, argument): (Value, &Argument)| {
        let dtype = |numbers: &[&Number]| match argument.declared {
            None if numbers.iter().any(|it| it.imaginary.is_some()) => default.promote(DType::C64),
            declared => declared.unwrap_or(default),
        };
        Ok(Operand::Array(match value {
            Value::Number(number) if has_array && argument.declared.is_none() => {
                return Ok(Operand::Weak(number.literal));
            }
            Value::Number(number) => number.array(dtype(&[&number]), is_signless)?,
            Value::Range(low, high, count) => range(&low, &high, count, dtype(&[&low, &high]))?,
            Value::File(path) => widen(npy::read(path)?, path, argument, is_signless, options)?,
        }))
    };
    let operands = values.into_iter().zip(&arguments).map(operand);
    let operands = operands.collect::<Result<Vec<_>, Error>>()?;
    let parameters = program.formula().map_or(&[][..], |formula| formula.graph.parameters());
    for (parameter, operand) in parameters.iter().zip(&operands) {
        if parameter.is_uniform && operand.array().is_some_and(|array| !array.shape.is_empty()) {
            let name = &parameter.name;
            return Err(Error::new(format!(
                "`{name}` is uniform: it takes one value, not an array"
            ))
            .with_help(format!("write {name}=NUMBER")));
        }
    }
    Ok(operands)
}

/// The value for each argument: named ones first, and then the others in order.
fn arrange<'w>(
    program: &Program,
    arguments: &[Argument],
    given: &[Given<'w>],
) -> Result<Vec<&'w OsStr>, Error> {
    let names = || arguments.iter().map(|argument| argument.name.as_str());
    let function = format!("`{}({})`", program.name()?, listed(names()));
    let mut values = vec![None; arguments.len()];
    for (name, value) in
        given.iter().filter_map(|given| Some((given.name.as_deref()?, given.value)))
    {
        let Some(position) = names().position(|other| other == name) else {
            let error = Error::new(format!("{function} has no argument `{name}`"));
            let near = nearest(name, names()).filter(|_| name.len() > 1);
            return Err(near
                .into_iter()
                .fold(error, |error, near| error.with_help(format!("did you mean `{near}`?"))));
        };
        if values[position].replace(value).is_some() {
            return Err(Error::new(format!("`{name}` is given twice")));
        }
    }
    if given.len() > arguments.len() {
        let count = counted(arguments.len(), "argument");
        return Err(Error::new(format!("{function} takes {count}, not {}", given.len())));
    }
    let mut positional = given.iter().filter(|given| given.name.is_none()).peekable();
    let is_headless = program.formula().is_some_and(|formula| !formula.has_head);
    if is_headless && arguments.len() > 1 && positional.peek().is_some() {
        let each = names().map(|name| format!("{name}=...")).collect::<Vec<_>>().join(" ");
        return Err(Error::new("the formula has no head to put its arguments in order")
            .with_help(format!("name them: {each}")));
    }
    let complete = |(value, name): (Option<&'w OsStr>, &str)| {
        value.or_else(|| positional.next().map(|given| given.value)).ok_or_else(|| {
            Error::new(format!("{function} has no value for `{name}`"))
                .with_help(format!("add {name}=NUMBER, {name}=LO:HI:COUNT or {name}=FILE.npy"))
        })
    };
    values.into_iter().zip(names()).map(complete).collect()
}

/// `array` in the argument's declared type, if that loses nothing.
fn widen(
    array: Array,
    path: &Path,
    argument: &Argument,
    is_signless: bool,
    options: &Options,
) -> Result<Array, Error> {
    let (from, to) = (array.dtype, argument.declared.unwrap_or(array.dtype));
    if from == to || (is_signless && from.ir() == to.ir()) {
        return Ok(array);
    }
    if !from.widens_to(to) {
        let (path, name) = (path.display(), &argument.name);
        return Err(Error::new(format!("{path} holds {from}, but `{name}` is {to}"))
            .with_help(format!("save it with `.astype(np.{})`", to.numpy_name())));
    }
    let cast = Program::from_formula(&format!("{to}(x)"))?.compile(&[from], options)?;
    Ok(Array::compute(&cast, &[&array])?.remove(0))
}

enum Value<'w> {
    Number(Number),
    Range(Number, Number, usize),
    File(&'w Path),
}

impl<'w> Value<'w> {
    fn parse(word: &'w OsStr) -> Result<Value<'w>, Error> {
        let (path, text) = (Path::new(word), word.to_string_lossy());
        let parsed = match text.split(':').collect::<Vec<_>>()[..] {
            [number] => Number::parse(number).map(Value::Number),
            [low, high, count] => Number::parse(low)
                .zip(Number::parse(high))
                .zip(whole_count(count))
                .map(|((low, high), count)| Value::Range(low, high, count)),
            _ => None,
        };
        let is_file = path.exists() || path.extension().is_some_and(|it| it == "npy");
        parsed.or(is_file.then_some(Value::File(path))).ok_or_else(|| {
            Error::new(format!("`{text}` is not a number, a range or a file"))
                .with_help("write 1.5, 1+2j, LO:HI:COUNT as in 0:1:101, or FILE.npy")
        })
    }
}

/// `1000000` or `1e6`.
fn whole_count(text: &str) -> Option<usize> {
    let count = Number::parse(text).filter(|number| number.imaginary.is_none())?.whole()?;
    count.try_into().ok()
}

pub(super) fn begins_as_number(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || text.starts_with("inf")
        || text.starts_with("nan")
}

/// Its parts are kept as text, to be rounded once to whatever type they get.
struct Number {
    literal: Literal,
    real: String,
    imaginary: Option<String>,
}

impl Number {
    fn parse(text: &str) -> Option<Number> {
        let text = text.trim().replace(['−', '–'], "-").replace('_', "").to_ascii_lowercase();
        if let Ok(truth) = text.parse::<bool>() {
            let real = u8::from(truth).to_string();
            return Some(Number { literal: Literal::Bool(truth), real, imaginary: None });
        }
        let Some(both) = text.trim_matches(['(', ')']).strip_suffix('j') else {
            return Some(Number { literal: Literal::parse(&text)?, real: text, imaginary: None });
        };
        let splits = both.match_indices(['+', '-']).map(|(index, _)| both.split_at(index));
        [("0", both)].into_iter().chain(splits).find_map(|(real, imaginary)| {
            let part = |text| parse_float(text, DType::F64.ir())?.to_f64();
            let literal = Literal::Complex(part(real)?, part(imaginary)?);
            Some(Number { literal, real: real.into(), imaginary: Some(imaginary.into()) })
        })
    }

    fn whole(&self) -> Option<i128> {
        let real = self.literal.parts()[0];
        self.literal.integer().or((real.fract() == 0.0).then_some(real as i128))
    }

    /// The bits of its parts in `dtype`. A signless integer may be written signed or unsigned.
    fn bits(&self, dtype: DType, is_signless: bool) -> Result<[u64; 2], Error> {
        let part = |text: &str, value: f64| {
            let ty = dtype.part().ir();
            Some(parse_float(text, ty).or_else(|| Scalar::from_f64(ty, value))?.bits)
        };
        let fits = |&integer: &i128| match DType::sized(Kind::Unsigned, dtype.size()) {
            _ if dtype == DType::Bool => (0..=1).contains(&integer),
            Some(unsigned) if is_signless && unsigned.holds(integer) => true,
            _ => dtype.holds(integer),
        };
        let [real, imaginary] = self.literal.parts();
        let bits = match (dtype.kind(), self.imaginary.as_deref()) {
            (Kind::Complex, text) => {
                part(&self.real, real).zip(part(text.unwrap_or("0"), imaginary))
            }
            (_, Some(_)) => None,
            (Kind::Float, None) => part(&self.real, real).zip(Some(0)),
            (_, None) => self.whole().filter(fits).map(|integer| (integer as u64, 0)),
        };
        bits.map(<[u64; 2]>::from).ok_or_else(|| match &self.imaginary {
            Some(_) => Error::new(format!("a complex number is not a value of {dtype}")),
            None => Error::new(format!("{} is not a value of {dtype}", self.real)),
        })
    }

    fn array(&self, dtype: DType, is_signless: bool) -> Result<Array, Error> {
        let bits = self.bits(dtype, is_signless)?;
        let mut array = Array::zeros(dtype, Vec::new())?;
        array.fill(|part| bits[part]);
        Ok(array)
    }
}

/// As `numpy.linspace`: evenly spaced, with both ends.
fn range(low: &Number, high: &Number, count: usize, dtype: DType) -> Result<Array, Error> {
    let ends = [low.bits(dtype, false)?, high.bits(dtype, false)?];
    let steps = count.saturating_sub(1).max(1);
    let mut array = Array::zeros(dtype, vec![count])?;
    if let (false, Some(low), Some(high)) = (dtype.kind().is_inexact(), low.whole(), high.whole()) {
        let (step, left_over) = ((high - low) / steps as i128, (high - low) % steps as i128);
        if left_over != 0 {
            return Err(Error::new(format!(
                "{count} even steps from {low} to {high} are not whole"
            ))
            .with_help(format!(
                "a range of {dtype} with every value has {}",
                (high - low).abs() + 1
            )));
        }
        array.fill(|index| (low + index as i128 * step) as u64);
        return Ok(array);
    }
    let (low, high) = (low.literal.parts(), high.literal.parts());
    let is_finite =
        |&bits| Scalar::new(dtype.part().ir(), bits).to_f64().is_some_and(f64::is_finite);
    if !ends.as_flattened().iter().all(is_finite) {
        return Err(Error::new(format!("the ends of a range must be finite, and within {dtype}")));
    }
    let parts = dtype.size() / dtype.part().size();
    array.fill(|position| match (position / parts, position % parts) {
        (0, part) => ends[0][part],
        (index, part) if index == steps => ends[1][part],
        (index, part) => {
            let value = interpolate(low[part], high[part], index as f64, steps as f64);
            Scalar::from_f64(dtype.part().ir(), value).map_or(0, |scalar| scalar.bits)
        }
    });
    Ok(array)
}

fn interpolate(low: f64, high: f64, index: f64, steps: f64) -> f64 {
    let step = (high - low) / steps;
    if step.is_normal() {
        index * step + low
    } else if step.is_infinite() {
        2.0 * interpolate(low / 2.0, high / 2.0, index, steps)
    } else {
        index / steps * (high - low) + low
    }
}
