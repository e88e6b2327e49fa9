//! The syntax that follows from an op's `Relation`:
//! `predicate, %operands rounding exact flags<...> {attributes} : types`.

use estrin_ir::{Diagnostic, Flags, Imm, Op, Opcode, Relation, Type};

use super::Syntax;
use crate::parse::{OpState, Operand, Parser, Result};
use crate::print::Printer;
use crate::properties::{FASTMATH, FlagSet, OVERFLOW, ROUNDING_MODES, predicates};
use crate::type_text;

pub const SYNTAX: Syntax = Syntax { parse, print };

/// The flags that are spelled after the operands. A test has its own among its attributes.
fn flag_set(opcode: Opcode) -> Option<&'static FlagSet> {
    let info = opcode.info();
    let set = [&FASTMATH, &OVERFLOW].into_iter().find(|set| info.flags.contains(set.all));
    set.filter(|_| !matches!(info.relation, Relation::Test(..)))
}

fn predicate_name(predicate: Imm) -> &'static str {
    match predicate {
        Imm::Int(predicate) => predicate.name(),
        Imm::Float(predicate) => predicate.name(),
        other => unreachable!("{other:?} is not a predicate"),
    }
}

fn parse(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let relation = state.opcode.info().relation;
    match relation {
        Relation::Constant(_) => return parse_constant(p, state),
        Relation::Compare(_) => parse_predicate(p, state)?,
        _ => {}
    }
    let mut operands = smallvec::SmallVec::<[Operand; 3]>::new();
    for index in 0..relation.arity().unwrap_or(0) {
        match (state.opcode, index) {
            (_, 0) => {}
            (Opcode::ClampF, 1) => p.expect("to").and_then(|()| p.expect("["))?,
            _ => p.expect(",")?,
        }
        operands.push(p.operand()?);
    }
    if state.opcode == Opcode::ClampF {
        p.expect("]")?;
    }
    if !p.at(":") {
        parse_modifiers(p, state)?;
    }
    p.expect(":")?;
    let types = parse_types(p, state)?;
    operands.into_iter().zip(types).try_for_each(|(operand, ty)| p.bind(state, operand, ty))
}

fn parse_constant(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.attributes(state)?;
    let (span, value) = (p.span(), p.attr()?);
    let ty = match state.opcode {
        Opcode::Const => {
            p.ir.attr_type(value).ok_or_else(|| Diagnostic::at(span, "this has no type"))?
        }
        _ => {
            p.attributes(state)?;
            p.expect(":")?;
            p.ty()?
        }
    };
    state.types.push(ty);
    p.store(state, "value", value).map(drop)
}

fn parse_predicate(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let predicates = predicates(state.opcode);
    let names = predicates.iter().map(|&predicate| predicate_name(predicate));
    let Some(index) = p.case(names.clone()) else {
        return Err(p.expected(&format!("one of {}", names.collect::<Vec<_>>().join(", "))));
    };
    state.imm = predicates[index];
    p.expect(",")
}

fn parse_modifiers(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if matches!(state.opcode, Opcode::TruncF | Opcode::ScalingTruncF) {
        state.imm = p.case(ROUNDING_MODES).map_or(Imm::None, |mode| Imm::Number(mode as u32));
    }
    if state.opcode.info().flags.contains(Flags::EXACT) && p.eat("exact") {
        state.flags |= Flags::EXACT;
    }
    if let Some(set) = flag_set(state.opcode).filter(|set| p.eat(set.keyword)) {
        state.flags |= p.spelled_flags(set)?;
    }
    p.attributes(state)
}

/// Sets the types of the results, and gives those of the operands.
fn parse_types(p: &mut Parser, state: &mut OpState) -> Result<[Type; 3]> {
    use Relation::*;
    let relation = state.opcode.info().relation;
    let (span, first) = (p.span(), p.ty()?);
    let has_second =
        matches!(relation, Carry | Power(_) | ScaledCast(_)) || (relation == Select && p.at(","));
    let second = if has_second { p.expect(",").and_then(|()| p.ty())? } else { first };
    let not_complex = |p: &Parser| {
        let message = format!("expected a complex type, not '{}'", type_text(&p.ir, first));
        Diagnostic::at(p.span_from(span), message)
    };
    match relation {
        Cast(..) | ScaledCast(_) => state.types.push(p.expect("to").and_then(|()| p.ty())?),
        Carry => state.types.extend([first, second]),
        Select => state.types.push(second),
        _ => state.types = p.ir.infer_from(relation, first).ok_or_else(|| not_complex(p))?,
    }
    Ok(match relation {
        Select => [if has_second { first } else { Type::I1 }, second, second],
        Power(_) | ScaledCast(_) => [first, second, second],
        Compose => [p.ir.part_type(first).ok_or_else(|| not_complex(p))?; 3],
        _ => [first; 3],
    })
}

fn print(p: &mut Printer, op: Op) {
    let (data, operands) = (&p.ir[op], p.ir.operands(op));
    match (data.opcode, operands) {
        (Opcode::Const, _) => {
            p.attributes(op).text(" ").constant(op);
            return;
        }
        (Opcode::ComplexConst, _) => p.text(" ").constant(op),
        (Opcode::CmpI | Opcode::CmpF, _) => {
            p.text(" ").text(predicate_name(data.imm)).text(", ").values(operands)
        }
        (Opcode::ClampF, [x, bounds @ ..]) => {
            p.text(" ").value(*x).text(" to [").values(bounds).text("]")
        }
        _ => p.text(" ").values(operands),
    };
    if let Imm::Number(mode) = data.imm {
        p.text(" ").text(ROUNDING_MODES[mode as usize]);
    }
    p.text_if(data.flags.contains(Flags::EXACT), " exact");
    match flag_set(data.opcode).filter(|set| data.flags.intersects(set.all)) {
        Some(set) => {
            set.write(data.flags, &mut p.text(" ").out);
            p.attributes(op)
        }
        None if data.flags.intersects(Flags::FAST) => p.attributes_with(op, " ", &["fastmath"]),
        None => p.attributes(op),
    };
    print_types(p.text(" : "), op);
}

fn print_types(p: &mut Printer, op: Op) {
    use Relation::*;
    let (operands, result) = (p.ir.operands(op), p.ir.result(op));
    match p.ir[op].opcode.info().relation {
        Cast(..) | ScaledCast(_) => {
            p.types_of(operands.iter().copied()).text(" to ").type_of(result)
        }
        Power(_) => p.types_of(operands.iter().copied()),
        Carry => p.types_of(p.ir.results(op)),
        Select if p.ir.ty(operands[0]) != Type::I1 => p.types_of([operands[0], result]),
        Select | Constant(_) | Compose => p.type_of(result),
        _ => p.type_of(operands[0]),
    };
}
