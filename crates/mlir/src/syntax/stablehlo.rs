//! The custom forms of StableHLO and CHLO, as JAX prints them.
//!
//! They are only read. The ops are printed in generic form, which tools without these dialects take.

use estrin_ir::{Diagnostic, Type};

use super::foreign::{combine, implied_block, parse_integers, parse_yield};
use crate::lexer::Token;
use crate::parse::{OpState, Operand, Parser, Result};

/// What may follow an op's operands, as `keyword = value`.
#[derive(Clone, Copy)]
enum Clause {
    Integer(&'static str),
    Integers(&'static str),
    /// `e5m10`
    FloatFormat,
}

/// An op, the keyword of a clause, and the property that this gives.
const CLAUSES: &[(&str, &str, Clause)] = &[
    ("stablehlo.broadcast_in_dim", "dims", Clause::Integers("broadcast_dimensions")),
    ("stablehlo.transpose", "dims", Clause::Integers("permutation")),
    ("stablehlo.reverse", "dims", Clause::Integers("dimensions")),
    ("stablehlo.concatenate", "dim", Clause::Integer("dimension")),
    ("stablehlo.iota", "dim", Clause::Integer("iota_dimension")),
    ("stablehlo.pad", "low", Clause::Integers("edge_padding_low")),
    ("stablehlo.pad", "high", Clause::Integers("edge_padding_high")),
    ("stablehlo.pad", "interior", Clause::Integers("interior_padding")),
    ("stablehlo.reduce_precision", "format", Clause::FloatFormat),
];

pub fn has(name: &str) -> bool {
    name.starts_with("stablehlo.") || name.starts_with("chlo.")
}

pub fn parse(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let operands = match state.name() {
        "stablehlo.constant" | "chlo.constant" => return parse_constant(p, state),
        "stablehlo.return" => return parse_yield(p, state),
        "stablehlo.reduce" => return parse_reduce(p, state),
        "stablehlo.compare" => parse_comparison(p, state)?,
        "stablehlo.slice" => parse_slice(p, state)?,
        _ => parse_operands_and_clauses(p, state)?,
    };
    p.attributes(state)?;
    if !p.eat(":") {
        return Err(unknown_form(state));
    }
    parse_types(p, state, &operands)
}

fn unknown_form(state: &OpState) -> Diagnostic {
    let message = format!("estrin cannot compile '{}', or read this form of it", state.name());
    Diagnostic::at(state.span, message).with_help(
        "it takes elementwise ops, views and reductions; `opt` passes any op through in generic form",
    )
}

fn set(state: &mut OpState, name: &str, value: estrin_ir::Attr) {
    state.properties.push((name.into(), value));
}

/// `{attributes} dense<...> : type`
fn parse_constant(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.attributes(state)?;
    let (span, value) = (p.span(), p.attr()?);
    state
        .types
        .push(p.ir.attr_type(value).ok_or_else(|| Diagnostic::at(span, "this has no type"))?);
    set(state, "value", value);
    Ok(())
}

/// `%a, %b, keyword = value, keyword = value`
fn parse_operands_and_clauses<'a>(
    p: &mut Parser<'a>,
    state: &mut OpState,
) -> Result<Vec<Operand<'a>>> {
    let (mut operands, mut goes_on) = (Vec::new(), true);
    while goes_on && p.token == Token::Value {
        operands.push(p.operand()?);
        goes_on = p.eat(",");
    }
    for &(op, keyword, clause) in CLAUSES {
        if op != state.name() {
            continue;
        }
        p.expect(keyword).and_then(|()| p.expect("="))?;
        match clause {
            Clause::Integers(name) => parse_integers(p, state, name)?,
            Clause::Integer(name) => {
                let integer = p.integer()?;
                set(state, name, p.ir.int_attr(Type::I64, integer));
            }
            Clause::FloatFormat => parse_float_format(p, state)?,
        }
        p.eat(",");
    }
    Ok(operands)
}

fn parse_float_format(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let widths = p.lexeme.strip_prefix('e').and_then(|rest| rest.split_once('m'));
    let widths = widths.and_then(|(e, m)| Some([e.parse::<u16>().ok()?, m.parse().ok()?]));
    let widths = widths.ok_or_else(|| p.expected("a format such as 'e5m10'"))?;
    p.bump();
    for (name, width) in ["exponent_bits", "mantissa_bits"].into_iter().zip(widths) {
        set(state, name, p.ir.int_attr(Type::I32, width.into()));
    }
    Ok(())
}

/// `LT, %a, %b, FLOAT`, where the last is optional.
fn parse_comparison<'a>(p: &mut Parser<'a>, state: &mut OpState) -> Result<Vec<Operand<'a>>> {
    let mut case = |p: &mut Parser, property, kind, cases: &[&str]| {
        let found = p.case(cases.iter().copied());
        let found = found.ok_or_else(|| p.expected(&format!("one of {}", cases.join(", "))))?;
        set(state, property, p.opaque_attr(format!("#stablehlo<{kind} {}>", cases[found])));
        Ok(())
    };
    let directions = ["EQ", "NE", "GE", "GT", "LE", "LT"];
    case(p, "comparison_direction", "comparison_direction", &directions)?;
    let operands = vec![p.enclosed(",", ",", Parser::operand)?, p.operand()?];
    if p.eat(",") {
        let types = ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"];
        case(p, "compare_type", "comparison_type", &types)?;
    }
    Ok(operands)
}

/// `%x [start:limit, start:limit:stride]`
fn parse_slice<'a>(p: &mut Parser<'a>, state: &mut OpState) -> Result<Vec<Operand<'a>>> {
    let operand = p.operand()?;
    let ranges = p.bracketed("[]", |p| {
        let (start, limit) = (p.integer()?, p.expect(":").and_then(|()| p.integer())?);
        Ok([start, limit, if p.eat(":") { p.integer()? } else { 1 }])
    })?;
    for (part, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
        let integers: Vec<i64> = ranges.iter().map(|range| range[part]).collect();
        set(state, name, p.ir.int_array_attr(Type::I64, &integers));
    }
    Ok(vec![operand])
}

/// A function type, which CHLO writes without parentheses; or one tensor type that stands for all.
fn parse_types<'a>(
    p: &mut Parser<'a>,
    state: &mut OpState,
    operands: &[Operand<'a>],
) -> Result<()> {
    if p.at("(") {
        let (inputs, results) = p.signature()?;
        state.types.extend(results);
        return p.bind_all(state, operands, &inputs);
    }
    let listed = p.list(Parser::ty)?.to_vec();
    let (inputs, results) = match (state.name(), &listed[..]) {
        _ if p.at("->") => (listed, p.expect("->").and_then(|()| p.result_types())?.to_vec()),
        ("stablehlo.optimization_barrier", _) => (listed.clone(), listed),
        ("stablehlo.select", &[condition, ty]) => (vec![condition, ty, ty], vec![ty]),
        ("stablehlo.complex", &[ty]) if let Some(part) = p.ir.part_type(p.ir.element_type(ty)) => {
            (vec![p.ir.with_element(ty, part); 2], listed)
        }
        (_, &[ty]) if p.ir.is_tensor(ty) => (vec![ty; operands.len()], listed),
        _ => return Err(unknown_form(state)),
    };
    state.types.extend(results);
    p.bind_all(state, operands, &inputs)
}

/// `(%x init: %initial) applies combiner across dimensions = [1] {attributes} : type`. With several
/// pairs or no combiner, `reducer(%a: type, %b: type) ... {body}` follows.
fn parse_reduce(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let pairs = p.list(|p| {
        p.enclosed("(", ")", |p| {
            let input = p.operand()?;
            p.expect("init").and_then(|()| p.expect(":"))?;
            Ok([input, p.operand()?])
        })
    })?;
    let mut combiner = None;
    if pairs.len() == 1 && p.eat("applies") {
        let (span, name) = (p.span(), p.take(Token::Word, "an op")?);
        combiner = Some(OpState::new(name, span));
    }
    ["across", "dimensions", "="].into_iter().try_for_each(|word| p.expect(word))?;
    parse_integers(p, state, "dimensions")?;
    p.attributes(state)?;
    p.functional_type(state, &firsts_then_seconds(&pairs))?;
    if let Some(mut combiner) = combiner {
        let ty = p.ir.ty(state.operands[1]);
        let (block, arguments) = implied_block(p, state, &[ty, ty]);
        combiner.operands = arguments;
        combiner.types.push(ty);
        return combine(p, block, combiner, "stablehlo.return");
    }
    p.expect("reducer")?;
    let mut arguments = Vec::new();
    while p.eat("(") {
        arguments.push([p.located_argument()?, p.enclosed(",", ")", Parser::located_argument)?]);
    }
    state.regions.push(p.region(&firsts_then_seconds(&arguments))?);
    Ok(())
}

fn firsts_then_seconds<T: Copy>(pairs: &[[T; 2]]) -> Vec<T> {
    (0..2).flat_map(|side| pairs.iter().map(move |pair| pair[side])).collect()
}
