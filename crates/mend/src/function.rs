//! From a function of the IR to terms, and back.

use estrin_ir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Une};
use estrin_ir::{Block, Builder, Function, Imm, Ir, Opcode, Scalar, Signature, Span, Type, Value};
use rustc_hash::FxHashMap;

use crate::print::function_name;
use crate::term::{Head, Operands, Term, Terms};

/// The results of a function, unless it has an op that a formula of real numbers cannot say. A
/// conversion to a float changes no real number, and is dropped.
pub fn import<'t>(terms: &'t Terms, function: &Function) -> Option<Operands<'t>> {
    let arguments = function.arguments().iter().enumerate();
    let mut known = arguments.map(|(place, &value)| (value, terms.variable(place))).collect();
    import_block(terms, &function.ir, function.body(), &mut known)
}

fn import_block<'t>(
    terms: &'t Terms,
    ir: &Ir,
    block: Block,
    known: &mut FxHashMap<Value, Term<'t>>,
) -> Option<Operands<'t>> {
    use Opcode::*;
    for &op in ir.ops(block) {
        // An op that cannot be said is left out, and so then is each that uses it.
        let operands = ir.operands(op).iter().map(|value| known.get(value).copied());
        let Some(x) = operands.collect::<Option<Operands>>() else { continue };
        let Some(result) = ir.results(op).next() else { continue };
        let select = |chosen, other| terms.op(Select, &[x[0], chosen, other]);
        let results: Operands = match (ir[op].opcode, ir[op].imm) {
            (Const, _) => match ir.constant(result) {
                Some(it) if it.ty != Type::I1 => {
                    [terms.number(it.to_f64().unwrap_or(it.signed() as f64))][..].into()
                }
                _ => continue,
            },
            (ExtF | TruncF | SIToFP | UIToFP, Imm::None) if !x[0].is_condition() => x,
            (FPowI, _) if x[1].is_constant() => [x[0].binary(PowF, x[1])][..].into(),
            (SinCos, _) => [x[0].unary(Sin), x[0].unary(Cos)][..].into(),
            (CmpF, Imm::Float(predicate @ (Oeq | Une | Olt | Ole | Ogt | Oge))) => {
                [x[0].compare(predicate, x[1])][..].into()
            }
            (opcode @ (AndI | OrI), _) if x.iter().all(|it| it.is_condition()) => {
                [terms.op(opcode, &x)][..].into()
            }
            (Select, _) if x[0].is_condition() && !x[1].is_condition() => {
                [select(x[1], x[2])][..].into()
            }
            (If, _) if x[0].is_condition() => {
                let mut arms = ir
                    .regions(op)
                    .iter()
                    .map(|&arm| import_block(terms, ir, ir.entry_block(arm), known));
                let (chosen, other) = (arms.next()??, arms.next()??);
                chosen.into_iter().zip(other).map(|(chosen, other)| select(chosen, other)).collect()
            }
            (opcode, _) if ir.ty(result).is_float() && function_name(opcode).is_some() => {
                [terms.op(opcode, &x)][..].into()
            }
            _ => continue,
        };
        known.extend(ir.results(op).zip(results));
    }
    ir.yielded(block).iter().map(|value| known.get(value).copied()).collect()
}

/// A function of `count` floats of type `ty`. The span of each op begins at its term's id.
pub fn export(root: Term, count: usize, ty: Type) -> Function {
    let mut function = Function::new("term", Signature::new(vec![ty; count], vec![ty]));
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let mut builder = Builder::new(&mut function.ir, body);
    let mut values = FxHashMap::default();
    for term in root.subterms() {
        builder.cursor.location = Span { start: term.id, end: term.id }.into();
        let operands: Vec<Value> = term.operands().iter().map(|it| values[&it.id]).collect();
        let value = match term.head() {
            Head::Variable(place) => arguments[place],
            Head::Number(bits) => builder.constant(scalar(ty, f64::from_bits(bits))),
            Head::Op(opcode) => builder.op(opcode, &operands),
            Head::Compare(predicate) => builder.op_with(Opcode::CmpF, predicate, &operands),
        };
        values.insert(term.id, value);
    }
    builder.terminate(Opcode::Return, &[values[&root.id]]);
    function
}

pub fn scalar(ty: Type, number: f64) -> Scalar {
    Scalar::from_f64(ty, number).expect("the type is an array's float")
}

/// The nearest float of type `ty`.
pub fn rounded(ty: Type, number: f64) -> f64 {
    scalar(ty, number).to_f64().expect("the type is an array's float")
}
