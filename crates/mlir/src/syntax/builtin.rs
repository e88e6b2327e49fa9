//! The builtin dialect, and `ub.poison`.

use estrin_ir::Op;

use super::{Rows, Syntax};
use crate::lexer::Token;
use crate::parse::{OpState, Parser, Result};
use crate::print::{Printer, RegionStyle};

pub const ROWS: Rows = &[
    ("builtin.module", Syntax { parse: parse_module, print: print_module }),
    ("builtin.unrealized_conversion_cast", Syntax { parse: parse_cast, print: print_cast }),
    ("ub.poison", Syntax { parse: parse_poison, print: print_poison }),
];

/// `@name attributes {...} {body}`
fn parse_module(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.token == Token::Symbol {
        let name = p.symbol_name()?;
        state.properties.push(("sym_name".into(), p.ir.string_attr(&name)));
    }
    p.keyword_attributes(state)?;
    let body = p.region(&[])?;
    if p.ir.blocks(body).is_empty() {
        p.ir.new_block(body);
    }
    state.regions.push(body);
    Ok(())
}

fn print_module(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if let Some(name) = p.string_property(op, "sym_name") {
        p.text(" @").name(name);
    }
    p.attributes_with(op, " attributes ", &["sym_visibility"]);
    p.text(" ").region(ir.regions(op)[0], RegionStyle::Plain);
}

/// `%a, %b : types to types {attributes}`
fn parse_cast(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.typed_operands(state)?;
    p.expect("to")?;
    state.types.extend(p.list(Parser::ty)?);
    p.attributes(state)
}

fn print_cast(p: &mut Printer, op: Op) {
    let ir = p.ir;
    p.typed_values(" ", ir.operands(op)).text(" to ").types_of(ir.results(op)).attributes(op);
}

/// `{attributes} <value> : type`
fn parse_poison(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.attributes(state)?;
    if p.at("<") {
        let value = p.enclosed("<", ">", Parser::attr)?;
        p.store(state, "value", value)?;
    }
    p.expect(":")?;
    state.types.push(p.ty()?);
    Ok(())
}

fn print_poison(p: &mut Printer, op: Op) {
    let ir = p.ir;
    p.attributes(op);
    if let Some(value) = ir.property_attr(op, "value") {
        p.text(" <").attr(value).text(">");
    }
    p.text(" : ").type_of(ir.result(op));
}
