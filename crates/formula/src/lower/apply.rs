//! A call of a builtin: its operands promoted, and its method for their kind.

use estrin_ir::Expr;
use estrin_math::Derivative;
use smallvec::SmallVec;

use super::{Lowering, Lowers, Origin, Term, Terms};
use crate::builtins::Promotion;
use crate::{Builtin, DType, DTypeExt, Kind, Literal, Node, Typing, parse};

impl<'s> Lowering<'s> {
    pub(super) fn apply(&mut self, builtin: Builtin, mut operands: Terms) -> Lowers<Term> {
        if is_arithmetic(builtin) && operands.iter().all(|term| term.is_python_number()) {
            for term in &mut operands {
                *term = self.counted(*term)?;
            }
        }
        if let Some(literal) = fold(builtin, &operands) {
            return Ok(Term::Literal(literal));
        }
        let row = builtin.row();
        if let Some(definition) = row.definition {
            let result = self.apply_definition(definition, &operands)?;
            if let (Some(_), Term::Value(value, Typing { dtype, .. }, _)) = (row.derivative, result)
            {
                let converted: Lowers<Vec<_>> =
                    operands.iter().map(|&it| self.convert(it, dtype)).collect();
                self.note_derivative(builtin, &converted?, self.scope.expr(value));
            }
            return Ok(result);
        }
        let has_array = !operands.iter().all(|term| term.is_python_number());
        if row.promotion == Promotion::Comparison {
            self.make_comparable(&mut operands)?;
        }
        let conditions = usize::from(row.promotion == Promotion::Choice);
        let promoted = match row.promotion {
            Promotion::Exponent | Promotion::Digits | Promotion::Replacement => 0..1,
            _ => conditions..operands.len(),
        };
        let typing = self.operand_type(builtin, &operands[promoted.clone()])?;
        let Some(method) = row.method(typing.dtype.kind()) else {
            let message = format!("`{}` does not take {}", builtin.name(), typing.dtype);
            let mut error = self.error(message);
            error.help = row.help.map(String::from);
            return Err(error);
        };
        let mut converted = SmallVec::<[Expr; 3]>::new();
        for (index, &term) in operands.iter().enumerate() {
            let to = match promoted.contains(&index) {
                true => typing.dtype,
                false => self.other_type(builtin, term, typing.dtype)?,
            };
            converted.push(self.convert(term, to)?);
        }
        let result = method.compute(&converted);
        self.note_derivative(builtin, &converted, result);
        let dtype = match DType::from_ir(result.ty()) {
            Some(other) if result.ty() != typing.dtype.ir() => other,
            _ => typing.dtype,
        };
        let typing = row.result.map_or(Typing { dtype, ..typing }, Typing::strong);
        let origin = match operands[..] {
            [condition, chosen, other] if conditions == 1 => between(chosen, other)
                .or((!condition.is_python_number()).then_some(Origin::Elementwise)),
            _ if has_array => Some(Origin::Elementwise),
            _ => None,
        };
        Ok(Term::Value(result.value(), typing, origin.unwrap_or(Origin::Computed)))
    }

    /// A row's own derivative is for floats. On complex numbers it then has none.
    fn note_derivative(&mut self, builtin: Builtin, operands: &[Expr], result: Expr) {
        if let Some(own) = builtin.row().derivative {
            let derivative = if result.ty().is_complex() { Derivative::None } else { own };
            self.notes.define(result, builtin.name(), operands, derivative);
        }
    }

    fn apply_definition(&mut self, definition: &str, operands: &[Term]) -> Lowers<Term> {
        let graph = parse(definition, &|_| false).expect("a definition is a formula").graph;
        let (mut terms, mut arguments) = (Vec::<Term>::new(), operands.iter());
        for (node, _) in &graph.nodes {
            let term = match node {
                Node::Argument => *arguments.next().expect("the arity is that of the head"),
                Node::Literal(literal) => Term::Literal(*literal),
                Node::Apply(builtin, ids) => {
                    self.apply(*builtin, ids.iter().map(|&id| terms[id]).collect())?
                }
                _ => unreachable!("a definition has only elementwise functions"),
            };
            terms.push(term);
        }
        Ok(terms[graph.results[0]])
    }

    /// The type of an operand that takes no part in promotion. The others meet in `common`.
    fn other_type(&self, builtin: Builtin, operand: Term, common: DType) -> Lowers<DType> {
        let (name, given) = (builtin.name(), operand.typing().dtype);
        let wanted = match builtin.row().promotion {
            Promotion::Exponent if given.widens_to(DType::I32) => return Ok(DType::I32),
            Promotion::Exponent if given.widens_to(DType::I64) => return Ok(DType::I64),
            Promotion::Exponent => format!("`{name}` does not take {given} as its exponent"),
            Promotion::Digits if operand.integer().is_some() => return Ok(DType::I64),
            Promotion::Digits => "`decimals` must be a constant integer".into(),
            Promotion::Replacement if given.kind() == Kind::Complex => {
                format!("`{name}` does not take {given} as a substitute")
            }
            Promotion::Replacement => return Ok(common.inexact().part()),
            _ => return Ok(DType::Bool),
        };
        Err(self.error(wanted))
    }

    /// Python's arithmetic takes a boolean as 0 or 1, where NumPy's sum of booleans is their `or`.
    fn counted(&mut self, term: Term) -> Lowers<Term> {
        Ok(match term {
            Term::Literal(Literal::Bool(truth)) => Term::Literal(Literal::Int(truth.into())),
            Term::Value(_, Typing { dtype: DType::Bool, .. }, _) => {
                Term::computed(self.convert(term, DType::I64)?.value(), Typing::weak(DType::I64))
            }
            _ => term,
        })
    }

    fn operand_type(&self, builtin: Builtin, operands: &[Term]) -> Lowers<Typing> {
        let typings = || operands.iter().map(|term| term.typing());
        let strong = || typings().filter(|typing| !typing.weak);
        // A weak operand meets the type of all the strong ones together.
        let ordered = strong().chain(typings().filter(|typing| typing.weak));
        let common = ordered.reduce(Typing::join).expect("every builtin has operands");
        let is_exact = !common.dtype.kind().is_inexact();
        let row = builtin.row();
        let dtype = match row.promotion {
            Promotion::Truth => DType::Bool,
            Promotion::Numeric if common.dtype == DType::Bool => {
                if common.weak {
                    DType::I64
                } else {
                    DType::I8
                }
            }
            Promotion::Double if common.dtype.kind() == Kind::Complex => DType::C128,
            Promotion::Double => DType::F64,
            Promotion::Quotient if is_exact => DType::F64,
            Promotion::Inexact | Promotion::Exponent if is_exact => {
                let widened = strong().map(|typing| typing.dtype.inexact()).reduce(DType::promote);
                let has_weak_integer = common.dtype == DType::I64;
                widened.filter(|_| !has_weak_integer).unwrap_or(DType::F64)
            }
            _ => common.dtype,
        };
        let inverts = builtin.name() == "power" && operands[1].integer().is_some_and(|n| n < 0);
        // These literals have no exact result, or they would have been folded.
        let outgrown = row.fold.is_some() && operands.iter().all(|term| term.integer().is_some());
        match (dtype.kind().is_integer() && (inverts || outgrown), common.weak) {
            (false, _) => Ok(Typing { dtype, ..common }),
            (true, true) => Ok(Typing::weak(DType::F64)),
            (true, false) => Err(self
                .error("an integer cannot be raised to a negative integer power")
                .with_help("make one of them a float, as in `x**-1.0`")),
        }
    }

    /// Replaces two integers that no one type holds by two that are in the same order.
    fn make_comparable(&mut self, operands: &mut [Term]) -> Lowers<()> {
        if !operands.iter().all(|term| term.typing().dtype.kind().is_integer()) {
            return Ok(());
        }
        let integer = |number| Term::Literal(Literal::Int(number));
        for (this, other) in [(0, 1), (1, 0)] {
            let other_type = operands[other].typing().dtype;
            match (operands[this].integer(), operands[other].integer()) {
                (Some(left), Some(right)) => {
                    (operands[this], operands[other]) =
                        (integer(left.cmp(&right) as _), integer(0));
                }
                (Some(number), None) if !other_type.holds(number) => {
                    (operands[this], operands[other]) = (integer(number.signum()), integer(0));
                }
                _ => {}
            }
        }
        let weak = operands.iter().all(|term| term.typing().weak);
        for term in operands.iter_mut() {
            if let Term::Value(value, typing, _) = *term {
                *term = Term::computed(value, Typing { weak, ..typing });
            }
        }
        for (this, other) in [(0, 1), (1, 0)] {
            let is_signed = operands[this].typing().dtype.kind() == Kind::Signed;
            let is_literal = operands[this].integer().is_some();
            if is_signed && !is_literal && operands[other].typing().dtype == DType::U64 {
                let signed = self.convert(operands[this], DType::I64)?;
                let unsigned = self.convert(operands[other], DType::U64)?;
                let is_negative = signed.lt(0);
                let term = |x: Expr| Term::computed(x.value(), Typing::strong(DType::U64));
                operands[this] = term(signed.unless(is_negative, 0));
                operands[other] = term(unsigned.unless(is_negative, 1));
            }
        }
        Ok(())
    }
}

fn is_arithmetic(builtin: Builtin) -> bool {
    matches!(builtin.name(), "add" | "subtract" | "multiply" | "positive" | "negative")
}

/// Integer literals are worked out exactly, as in Python. So is a sign, to keep `-0.5` a literal.
fn fold(builtin: Builtin, operands: &[Term]) -> Option<Literal> {
    if let ("negative", [Term::Literal(Literal::Float(real))]) = (builtin.name(), operands) {
        return Some(Literal::Float(-real));
    }
    let integers: Option<SmallVec<[_; 3]>> = operands.iter().map(|term| term.integer()).collect();
    builtin.row().fold?(&integers?).map(Literal::Int)
}

fn between(chosen: Term, other: Term) -> Option<Origin> {
    let (chosen, other) = (chosen.bounds()?, other.bounds()?);
    Some(Origin::Between(chosen.0.min(other.0), chosen.1.max(other.1)))
}
