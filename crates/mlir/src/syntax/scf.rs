//! The scf dialect.

use estrin_ir::{Diagnostic, Imm, IntPredicate, Op, Opcode, Region, Traits, Type, Value};

use super::{Rows, Syntax, TERMINATOR};
use crate::parse::{Argument, OpState, Operand, Parser, Result};
use crate::print::{Printer, RegionStyle};

pub const ROWS: Rows = &[
    ("scf.yield", TERMINATOR),
    ("scf.if", Syntax { parse: parse_if, print: print_if }),
    ("scf.for", Syntax { parse: parse_for, print: print_for }),
    ("scf.while", Syntax { parse: parse_while, print: print_while }),
    ("scf.condition", Syntax { parse: parse_condition, print: print_condition }),
];

/// A region that is given an `scf.yield` if it has no terminator.
fn yielding_region<'a>(
    p: &mut Parser<'a>,
    state: &mut OpState,
    arguments: &[Argument<'a>],
) -> Result<()> {
    let region = p.region(arguments)?;
    let block = p.ir.blocks(region).last().copied().unwrap_or_else(|| p.ir.new_block(region));
    if !p.ir.ops(block).last().is_some_and(|&last| p.ir[last].opcode.is(Traits::TERMINATOR)) {
        let terminator = p.ir.new_op(Opcode::Yield, Imm::None, &[], &[]);
        p.ir[terminator].location = state.span.into();
        p.ir.ops_mut(block).push(terminator);
    }
    state.regions.push(region);
    Ok(())
}

/// `%condition -> (types) {then} else {else} {attributes}`
fn parse_if(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let condition = p.operand()?;
    p.bind(state, condition, Type::I1)?;
    if p.eat("->") {
        state.types.extend(p.result_types()?);
    }
    yielding_region(p, state, &[])?;
    match p.eat("else") {
        true => yielding_region(p, state, &[])?,
        false => state.regions.push(p.ir.new_region()),
    }
    p.attributes(state)
}

fn print_if(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let regions = ir.regions(op);
    print_result_types(p.text(" ").values(ir.operands(op)), op);
    p.text(" ").region(regions[0], RegionStyle::ImplicitTerminator);
    if !ir.blocks(regions[1]).is_empty() {
        p.text(" else ").region(regions[1], RegionStyle::ImplicitTerminator);
    }
    p.attributes(op);
}

fn print_result_types(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if ir.results(op).len() > 0 {
        p.text(" -> (").types_of(ir.results(op)).text(")");
    }
}

/// The name of an argument, and the value that it starts with.
type Assignment<'a> = (Operand<'a>, Operand<'a>);

/// `%name = %value`
fn parse_assignment<'a>(p: &mut Parser<'a>) -> Result<Assignment<'a>> {
    let name = p.value_name()?;
    p.expect("=")?;
    Ok((name, p.operand()?))
}

/// Makes the values operands of the op, and gives the arguments.
fn bind_assignments<'a>(
    p: &mut Parser<'a>,
    state: &mut OpState,
    assignments: &[Assignment<'a>],
    types: &[Type],
) -> Result<Vec<Argument<'a>>> {
    if assignments.len() != types.len() {
        let message = format!(
            "the number of carried values is {}, but that of their types is {}",
            assignments.len(),
            types.len()
        );
        return Err(Diagnostic::at(state.span, message));
    }
    let bind = |(&(name, value), &ty)| p.bind(state, value, ty).map(|()| Argument::new(name, ty));
    assignments.iter().zip(types).map(bind).collect()
}

/// `(%name = %value)` for the last arguments of `region`, after `prefix`; or nothing.
fn print_assignments(p: &mut Printer, prefix: &str, region: Region, values: &[Value]) {
    let arguments = p.ir.arguments(p.ir.entry_block(region));
    let assignments = arguments[arguments.len() - values.len()..].iter().zip(values);
    if !values.is_empty() {
        p.text(prefix).text("(");
        p.list(assignments, |p, (&name, &value)| p.value(name).text(" = ").value(value)).text(")");
    }
}

/// `unsigned %i = %lower to %upper step %step iter_args(%a = %b) -> (types) : type {body} {...}`
fn parse_for(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.eat("unsigned") {
        state.imm = IntPredicate::Ult.into();
    }
    let (counter, lower) = parse_assignment(p)?;
    let (upper, step) = (p.enclosed("to", "step", Parser::operand)?, p.operand()?);
    let mut carried = Default::default();
    if p.eat("iter_args") {
        carried = p.bracketed("()", parse_assignment)?;
        p.expect("->")?;
        state.types.extend(p.result_types()?);
    }
    let ty = if p.eat(":") { p.ty()? } else { Type::Index };
    p.bind_all(state, &[lower, upper, step], &[ty; 3])?;
    let mut arguments = bind_assignments(p, state, &carried, &state.types.clone())?;
    arguments.insert(0, Argument::new(counter, ty));
    yielding_region(p, state, &arguments)?;
    p.attributes(state)
}

fn print_for(p: &mut Printer, op: Op) {
    let (bounds, initial) = p.ir.operands(op).split_at(3);
    let body = p.ir.regions(op)[0];
    let counter = p.ir.arguments(p.ir.entry_block(body))[0];
    p.text_if(p.ir[op].imm == IntPredicate::Ult.into(), " unsigned").text(" ").value(counter);
    p.text(" = ").value(bounds[0]).text(" to ").value(bounds[1]).text(" step ").value(bounds[2]);
    print_assignments(p, " iter_args", body, initial);
    print_result_types(p, op);
    if p.ir.ty(counter) != Type::Index {
        p.text("  : ").type_of(counter);
    }
    p.text(" ").region(body, RegionStyle::ImplicitTerminator).attributes(op);
}

/// `(%a = %b) : (types) -> types {before} do {after} attributes {...}`
fn parse_while(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let carried = if p.at("(") { p.bracketed("()", parse_assignment)? } else { Default::default() };
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    state.types.extend(results);
    let arguments = bind_assignments(p, state, &carried, &inputs)?;
    state.regions.push(p.region(&arguments)?);
    p.expect("do")?;
    state.regions.push(p.region(&[])?);
    p.keyword_attributes(state)
}

fn print_while(p: &mut Printer, op: Op) {
    let regions = p.ir.regions(op);
    print_assignments(p, " ", regions[0], p.ir.operands(op));
    p.functional_type(op).text(" ").region(regions[0], RegionStyle::NamedArguments);
    p.text(" do ").region(regions[1], RegionStyle::Plain).attributes_with(op, " attributes ", &[]);
}

/// `(%condition) {attributes} %a, %b : types`
fn parse_condition(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let condition = p.enclosed("(", ")", Parser::operand)?;
    p.bind(state, condition, Type::I1)?;
    (TERMINATOR.parse)(p, state)
}

fn print_condition(p: &mut Printer, op: Op) {
    let (condition, passed) = p.ir.operands(op).split_at(1);
    p.text("(").values(condition).text(")").attributes(op).typed_values(" ", passed);
}
