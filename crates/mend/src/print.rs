//! Terms as the text of a formula, which reads back as the same terms.

use std::f64::consts::{E, PI};

use estrin_formula::{DType, DTypeExt};
use estrin_ir::{FloatPredicate, Opcode};
use estrin_math::SPECS;
use rustc_hash::FxHashMap;

use crate::function::rounded;
use crate::term::{Head, Term};

/// A term that is used again gets a name if writing it out would repeat this many characters.
const LONGEST_REPETITION: usize = 12;

/// How tightly a piece of text binds, as in Python.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Comparison,
    Or,
    And,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

/// What a formula calls an op on floats.
pub fn function_name(opcode: Opcode) -> Option<&'static str> {
    use Opcode::*;
    Some(match opcode {
        AddF => "add",
        SubF => "subtract",
        MulF => "multiply",
        DivF => "divide",
        NegF => "negative",
        AbsF => "abs",
        Sqrt => "sqrt",
        Fma => "fma",
        RemF => "fmod",
        CopySign => "copysign",
        Floor => "floor",
        Ceil => "ceil",
        Trunc => "trunc",
        RoundEven => "rint",
        MinimumF => "minimum",
        MaximumF => "maximum",
        MinNumF => "fmin",
        MaxNumF => "fmax",
        _ => return SPECS.iter().find(|spec| spec.opcode == opcode)?.names.first().copied(),
    })
}

/// The statements of a formula, on one line and without a head. It computes in `dtype`.
pub fn print(results: &[Term], names: &[String], dtypes: &[DType], dtype: DType) -> String {
    let mut order: Vec<Term> = Vec::new();
    for term in results.iter().flat_map(|result| result.subterms()) {
        order.extend((!order.contains(&term)).then_some(term));
    }
    let mut uses = FxHashMap::<u32, usize>::default();
    for term in &order {
        let mut operands = term.operands();
        if term.opcode() == Some(Opcode::MulF) {
            // A square is written with one.
            operands.dedup();
        }
        operands.iter().for_each(|operand| *uses.entry(operand.id).or_default() += 1);
    }
    results.iter().for_each(|result| *uses.entry(result.id).or_default() += 1);

    let mut printer = Printer { names, dtypes, dtype, texts: FxHashMap::default() };
    let letters = ["t", "u", "v", "w"].map(String::from).into_iter();
    let mut spare = letters.chain((1..).map(|n| format!("t{n}"))).filter(|it| !names.contains(it));
    let mut statements = String::new();
    for term in order {
        let mut text = printer.text(term);
        if (uses[&term.id] - 1) * text.0.len() > LONGEST_REPETITION
            && !term.operands().is_empty()
            && (text.0.len() > LONGEST_REPETITION || !term.is_constant())
        {
            let name = spare.next().expect("there is no end of names");
            statements += &format!("{name} = {}; ", text.0);
            text = (name, Level::Atom);
        }
        printer.texts.insert(term.id, text);
    }
    let results: Vec<_> = results.iter().map(|&it| printer.float(it, Level::Comparison)).collect();
    statements + &results.join(", ")
}

struct Printer<'a> {
    names: &'a [String],
    dtypes: &'a [DType],
    dtype: DType,
    texts: FxHashMap<u32, (String, Level)>,
}

impl Printer<'_> {
    fn text(&self, term: Term) -> (String, Level) {
        use Level::*;
        use Opcode::*;
        let x = term.operands();
        // A number that meets a variable is rounded to its type, and needs only that type's digits.
        let dtype = if term.is_constant() { DType::F64 } else { self.dtype };
        let operand = |place: usize, level| self.operand(x[place], level, dtype);
        let infix = |left, sign: &str, right, level| {
            (format!("{}{sign}{}", operand(0, left), operand(1, right)), level)
        };
        match term.head() {
            Head::Variable(place) if self.dtypes[place] == self.dtype => {
                (self.names[place].clone(), Atom)
            }
            Head::Variable(place) => {
                (format!("{}({})", self.dtype.numpy_name(), self.names[place]), Atom)
            }
            Head::Number(bits) => self.number(f64::from_bits(bits), dtype),
            Head::Compare(predicate) => infix(Sum, sign(predicate), Sum, Comparison),
            Head::Op(OrI) => infix(Or, " | ", Sum, Or),
            Head::Op(AndI) => infix(And, " & ", Sum, And),
            Head::Op(AddF) => infix(Sum, " + ", Product, Sum),
            Head::Op(SubF) => infix(Sum, " - ", Product, Sum),
            Head::Op(MulF) if x[0] == x[1] => (format!("{}**2", operand(0, Atom)), Power),
            Head::Op(MulF) => infix(Product, "*", Sign, Product),
            Head::Op(DivF) => infix(Product, "/", Sign, Product),
            Head::Op(PowF) => infix(Atom, "**", Sign, Power),
            Head::Op(NegF) => (format!("-{}", operand(0, Power)), Sign),
            Head::Op(Select) => {
                let arm = |place| match x[1].is_constant() && x[2].is_constant() {
                    true => self.float(x[place], Comparison),
                    false => operand(place, Comparison),
                };
                (format!("where({}, {}, {})", operand(0, Comparison), arm(1), arm(2)), Atom)
            }
            Head::Op(opcode) => {
                let operands: Vec<_> = (0..x.len()).map(|it| operand(it, Comparison)).collect();
                let name = function_name(opcode).expect("a term has only ops that have names");
                (format!("{name}({})", operands.join(", ")), Atom)
            }
        }
    }

    /// In brackets, if it binds less tightly than `least`.
    fn operand(&self, term: Term, least: Level, dtype: DType) -> String {
        let number = term.number().map(|number| self.number(number, dtype));
        let (text, level) = number.as_ref().unwrap_or_else(|| &self.texts[&term.id]);
        if *level < least { format!("({text})") } else { text.clone() }
    }

    /// For a place where nothing else would make a float of an integer.
    fn float(&self, term: Term, least: Level) -> String {
        let text = self.operand(term, least, self.dtype);
        let is_integer = term.is_constant() && text.chars().all(|c| "0123456789+-*() ".contains(c));
        match (is_integer, term.number()) {
            (true, Some(_)) => text + ".0",
            (true, None) => format!("{}({text})", self.dtype.numpy_name()),
            (false, _) => text,
        }
    }

    /// The fewest digits that give the same float of `dtype`, by way of f64 as in a formula.
    fn number(&self, number: f64, dtype: DType) -> (String, Level) {
        let size = rounded(dtype.ir(), number.abs());
        let is_same = |other: f64| rounded(dtype.ir(), other) == size;
        let constants = [("pi", PI), ("e", E), ("inf", f64::INFINITY)];
        let text = match constants.into_iter().find(|it| is_same(it.1)) {
            Some((name, _)) if self.names.iter().any(|it| it == name) => format!("np.{name}"),
            Some((name, _)) => name.into(),
            None if size.is_nan() => "np.nan".into(),
            None => {
                let short = (1..=17)
                    .map(|digits| round_to(size, digits))
                    .find(|&it| is_same(it))
                    .unwrap_or(size);
                let (plain, scientific) = (format!("{short}"), format!("{short:e}"));
                let is_plain = short < 1e15 && plain.len() <= scientific.len() + 1 || short == 0.0;
                if is_plain { plain } else { scientific }
            }
        };
        match number.is_sign_negative() {
            true if size == 0.0 => ("-0.0".into(), Level::Sign),
            true => (format!("-{text}"), Level::Sign),
            false => (text, Level::Atom),
        }
    }
}

/// The nearest number of so many significant digits.
pub fn round_to(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

fn sign(predicate: FloatPredicate) -> &'static str {
    match predicate {
        FloatPredicate::Oeq => " == ",
        FloatPredicate::Une => " != ",
        FloatPredicate::Olt => " < ",
        FloatPredicate::Ole => " <= ",
        FloatPredicate::Ogt => " > ",
        FloatPredicate::Oge => " >= ",
        _ => unreachable!("a term has only Python's comparisons"),
    }
}
