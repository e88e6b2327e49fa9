//! What an elementwise op of TensorFlow, StableHLO or CHLO computes. The rows are in `table.rs`.

mod methods;
mod table;

use estrin_derive::number::widened;
use estrin_formula::{Builtin, Kind};
use estrin_ir::{Builder, Expr, Function, Ir, MathFeatures, Op, Opcode, Signature, Type};

use crate::Element;
use crate::attributes::{attribute, integers};

struct Row {
    names: &'static [&'static str],
    method: Method,
}

#[derive(Clone, Copy)]
enum Method {
    /// It is this function of formulas, on operands that need no promotion.
    NumPy(&'static str),
    /// So many operands of one type, and steps that give `None` for a kind that they do not take.
    Steps(usize, for<'s> fn(&Call<'_, 's>) -> Option<Expr<'s>>),
    /// So many floats, and a formula that the op stands for as a whole: a fold rounds it only once.
    Formula(usize, for<'s> fn(&[Expr<'s>]) -> Expr<'s>),
    /// A condition, and two operands of one type.
    Select,
}

/// An op, with an element of each of its operands.
struct Call<'a, 's> {
    ir: &'a Ir,
    op: Op,
    x: &'a [Expr<'s>],
    /// That of the operands.
    from: Element,
    /// That of the result.
    to: Element,
}

/// How the shapes of an op's operands may differ from that of its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Broadcasting {
    /// An operand may have no axes.
    Scalars,
    NumPy,
    /// The first operand may have the result's first axis alone.
    FirstAxis,
}

pub struct Meaning {
    /// From an element of each operand to one of the result.
    pub function: Function,
    pub broadcasting: Broadcasting,
    /// Whether its true value is that of the whole function, with no step rounded.
    pub is_formula: bool,
}

impl Meaning {
    /// `None` if the table has no row for the op. An error says why this op has no meaning.
    pub fn of(ir: &Ir, op: Op) -> Option<Result<Meaning, String>> {
        let name = Some(ir.op_name(op)).filter(|_| ir[op].opcode == Opcode::Unknown)?;
        let row = table::ROWS.iter().find(|row| row.names.contains(&name))?;
        Some(row.method.meaning(ir, op))
    }
}

impl Method {
    fn arity(self) -> usize {
        match self {
            Method::NumPy(name) => Builtin::named(name).arity(),
            Method::Steps(arity, _) | Method::Formula(arity, _) => arity,
            Method::Select => 3,
        }
    }

    fn meaning(self, ir: &Ir, op: Op) -> Result<Meaning, String> {
        let (operands, to) = self.elements(ir, op)?;
        let from = operands[operands.len() - 1];
        let inputs = operands.iter().map(|operand| operand.ty).collect();
        let mut function = Function::new(ir.op_name(op), Signature::new(inputs, vec![to.ty]));
        let (block, arguments) = (function.body(), function.arguments().to_vec());
        let mut builder = Builder::new(&mut function.ir, block);
        builder.cursor.location = ir[op].location.span.into();
        let result = builder.express(MathFeatures::default(), |scope| {
            let x: Vec<_> = arguments.iter().map(|&argument| scope.expr(argument)).collect();
            self.apply(&Call { ir, op, x: &x, from, to }).map(|it| (it.value(), it.ty()))
        });
        let (result, ty) = result.ok_or_else(|| {
            let name = from.dtype().map_or(from.ty.to_string(), |dtype| dtype.to_string());
            format!("it does not take {name}, or not with these attributes or constants")
        })?;
        if ty != to.ty {
            return Err(format!("its result has elements of {ty}, not of {}", to.ty));
        }
        builder.terminate(Opcode::Return, &[result]);
        let is_formula = matches!(self, Method::Formula(..));
        Ok(Meaning { function, broadcasting: broadcasting(ir, op)?, is_formula })
    }

    /// Those of the operands, and that of the result.
    fn elements(self, ir: &Ir, op: Op) -> Result<(Vec<Element>, Element), String> {
        let is_plain = ir.regions(op).is_empty() && ir.successors(op).is_empty();
        if !is_plain || (ir.operands(op).len(), ir.results(op).len()) != (self.arity(), 1) {
            return Err(format!(
                "it must have one result, and operands to the number of {}",
                self.arity()
            ));
        }
        let element = |value| {
            let ty = Some(ir.ty(value)).filter(|&ty| ir.is_tensor(ty));
            let element = ty.and_then(|ty| Element::of(ir, ty)).filter(|it| it.ty != Type::Index);
            element.ok_or("it needs tensors of numbers that estrin computes with")
        };
        let operands: Vec<_> =
            ir.operands(op).iter().map(|&it| element(it)).collect::<Result<_, _>>()?;
        let (conditions, others) = operands.split_at(usize::from(matches!(self, Method::Select)));
        if conditions.iter().any(|it| it.kind != Kind::Bool)
            || others.iter().any(|it| *it != others[0])
        {
            return Err("its operands' elements are not of the types that it takes".into());
        }
        Ok((operands, element(ir.result(op))?))
    }

    fn apply<'s>(self, call: &Call<'_, 's>) -> Option<Expr<'s>> {
        match self {
            Method::NumPy(name) => call.numpy(name),
            Method::Steps(_, steps) => steps(call),
            Method::Formula(_, formula) => call.on_floats(formula),
            Method::Select => Some(call.x[0].select(call.x[1], call.x[2])),
        }
    }
}

impl<'s> Call<'_, 's> {
    fn numpy(&self, name: &str) -> Option<Expr<'s>> {
        self.numpy_of(name, self.x)
    }

    fn numpy_of(&self, name: &str, operands: &[Expr<'s>]) -> Option<Expr<'s>> {
        Builtin::named(name).compute(self.from.kind, operands)
    }

    /// In f32 if the operands are narrower, so that the result is rounded to their type once.
    fn on_floats(&self, formula: impl FnOnce(&[Expr<'s>]) -> Expr<'s>) -> Option<Expr<'s>> {
        let ty = Some(self.from.ty).filter(|ty| ty.is_float())?;
        let result = formula(&self.x.iter().copied().map(widened).collect::<Vec<_>>());
        Some(if result.ty() == ty { result } else { result.cast(Opcode::TruncF, ty) })
    }

    fn attribute(&self, name: &str) -> Option<&estrin_ir::AttrData> {
        attribute(self.ir, self.op, name).map(|attr| self.ir.attr_data(attr))
    }
}

fn broadcasting(ir: &Ir, op: Op) -> Result<Broadcasting, String> {
    let name = ir.op_name(op);
    if let Some(axes) = integers(ir, op, "broadcast_dimensions") {
        let rank = ir.shape(ir.ty(ir.result(op))).map_or(0, <[_]>::len) as i64;
        if !axes.iter().copied().eq(rank - axes.len() as i64..rank) {
            return Err("its `broadcast_dimensions` are not the last ones".into());
        }
    }
    Ok(match name {
        "tf.Select" => Broadcasting::FirstAxis,
        _ if name.starts_with("tf.") || name.starts_with("chlo.broadcast_") => Broadcasting::NumPy,
        _ => Broadcasting::Scalars,
    })
}

#[cfg(test)]
mod tests {
    use super::table::ROWS;

    #[test]
    fn every_row_has_operands_and_names_of_its_own() {
        let mut names = std::collections::HashSet::new();
        for row in ROWS {
            assert!(row.method.arity() > 0);
            assert!(row.names.iter().all(|name| names.insert(name)), "{:?}", row.names);
        }
    }

    #[test]
    fn the_guide_lists_every_op() {
        let guide = include_str!("../../../../docs/guide/tensors.md");
        let words: Vec<&str> = guide.split([' ', '`']).collect();
        for name in ROWS.iter().flat_map(|row| row.names) {
            let short = name.split_once('.').unwrap().1.trim_start_matches("broadcast_");
            assert!(words.contains(&short), "{name}");
        }
    }
}
