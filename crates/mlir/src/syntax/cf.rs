//! The cf dialect.

use estrin_ir::{AttrData, Op, Type};

use super::foreign::{Row, has_parts};
use super::{Rows, Syntax};
use crate::parse::{OpState, Parser, Result};
use crate::print::Printer;

pub const ROWS: Rows = &[
    ("cf.br", Syntax { parse: parse_branch, print: print_branch }),
    ("cf.cond_br", Syntax { parse: parse_conditional, print: print_conditional }),
];

pub const FOREIGN_ROWS: &[Row] = &[Row {
    name: "cf.assert",
    syntax: Syntax { parse: parse_assertion, print: print_assertion },
    fits: |ir, op| {
        has_parts(ir, op, &["msg"], 0, 0)
            && matches!(ir.property(op, "msg"), Some(AttrData::String(_)))
            && matches!(*ir.operands(op), [condition] if ir.ty(condition) == Type::I1)
    },
    stem: None,
}];

/// `%condition, "message" {attributes}`
fn parse_assertion(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let condition = p.operand()?;
    p.expect(",")?;
    let message = AttrData::String(p.string()?);
    state.properties.push(("msg".into(), p.ir.intern_attr(message)));
    p.attributes(state)?;
    p.bind(state, condition, Type::I1)
}

fn print_assertion(p: &mut Printer, op: Op) {
    let (operands, message) = (p.ir.operands(op), p.string_property(op, "msg"));
    p.text(" ").values(operands).text(", ").string(message.unwrap_or_default()).attributes(op);
}

/// `^block(%a, %b : types)`
fn parse_destination(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.successors.push(p.successor()?);
    if p.at("(") {
        p.enclosed("(", ")", |p| p.typed_operands(state))?;
    }
    Ok(())
}

fn print_destination(p: &mut Printer, op: Op, index: usize) {
    let operands = p.ir.successor_operands(op, index);
    p.block_name(p.ir.successors(op)[index]);
    p.typed_values("(", operands).text_if(!operands.is_empty(), ")");
}

fn parse_branch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    parse_destination(p, state)?;
    p.attributes(state)
}

fn print_branch(p: &mut Printer, op: Op) {
    print_destination(p.text(" "), op, 0);
    p.attributes(op);
}

/// `%condition weights([1, 2]), destination, destination {attributes}`
fn parse_conditional(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let condition = p.operand()?;
    p.bind(state, condition, Type::I1)?;
    if p.eat("weights") {
        let weight = |p: &mut Parser| p.integer::<i32>().map(i64::from);
        let weights = p.enclosed("(", ")", |p| p.bracketed("[]", weight))?;
        state.properties.push(("branch_weights".into(), p.ir.int_array_attr(Type::I32, &weights)));
    }
    p.enclosed(",", ",", |p| parse_destination(p, state))?;
    state.first_successor_operands = Some(state.operands.len() - 1);
    parse_branch(p, state)
}

fn print_conditional(p: &mut Printer, op: Op) {
    let ir = p.ir;
    p.text(" ").value(ir.operands(op)[0]);
    if let Some(AttrData::DenseArray { elements, .. }) = ir.property(op, "branch_weights") {
        let weights = elements.iter().filter_map(|&weight| ir.int_value(weight));
        let weights: Vec<i64> = weights.collect();
        p.text(" weights([").list(weights, Printer::display).text("])");
    }
    print_destination(p.text(", "), op, 0);
    print_destination(p.text(", "), op, 1);
    p.attributes(op);
}
