//! The func dialect.

use estrin_ir::{Attr, AttrData, Diagnostic, Imm, Op, Type};

use super::{Rows, Syntax, TERMINATOR};
use crate::lexer::Token;
use crate::parse::{Argument, OpState, Parser, Result};
use crate::print::{Printer, RegionStyle};

pub const ROWS: Rows = &[
    ("func.return", TERMINATOR),
    ("func.func", Syntax { parse: parse_function, print: print_function }),
    ("func.call", Syntax { parse: parse_call, print: print_call }),
];

/// The type of an argument or a result, and its dictionary of attributes.
type Slot = (Type, Option<Attr>);

/// `private @name(%a: type {...}) -> (type {...}) attributes {...} {body}`
fn parse_function(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if matches!(p.lexeme, "public" | "private" | "nested") {
        let visibility = p.bump();
        state.properties.push(("sym_visibility".into(), p.ir.string_attr(visibility)));
    }
    let name = p.symbol_name()?;
    state.properties.push(("sym_name".into(), p.ir.string_attr(&name)));
    let arguments = parse_signature(p, state)?;
    let span = p.span();
    p.keyword_attributes(state)?;
    let is_implied = |name: &str| matches!(name, "sym_name" | "sym_visibility" | "function_type");
    if let Some((name, _)) = state.attributes.iter().find(|entry| is_implied(&entry.0)) {
        return Err(Diagnostic::at(span, format!("'{name}' follows from the signature")));
    }
    if !p.at("{") {
        state.regions.push(p.ir.new_region());
        return Ok(());
    }
    let (span, body) = (p.span(), p.region(&arguments)?);
    if p.ir.blocks(body).is_empty() {
        return Err(Diagnostic::at(span, "a function's body cannot be empty"));
    }
    state.regions.push(body);
    Ok(())
}

/// Gives the arguments if they are named, which either all or none of them are.
fn parse_signature<'a>(p: &mut Parser<'a>, state: &mut OpState) -> Result<Vec<Argument<'a>>> {
    let (mut arguments, mut are_named) = (Vec::new(), None);
    let inputs = p.bracketed("()", |p| {
        let name = match *are_named.get_or_insert(p.token == Token::Value) {
            true => Some(p.value_name().and_then(|name| p.expect(":").map(|()| name))?),
            false => None,
        };
        let (slot, attr) = (parse_slot(p)?, p.trailing_location()?);
        if let Some(name) = name {
            let location = estrin_ir::Location { span: name.span, attr };
            arguments.push(Argument { name, ty: slot.0, location });
        }
        Ok(slot)
    })?;
    let results = match p.eat("->") {
        true if p.at("(") => p.bracketed("()", parse_slot)?,
        true => [(p.ty()?, None)].into_iter().collect(),
        false => Default::default(),
    };
    let types = |slots: &[Slot]| slots.iter().map(|slot| slot.0).collect::<Vec<_>>();
    let ty = p.ir.function_type(&types(&inputs), &types(&results));
    state.properties.push(("function_type".into(), p.ir.intern_attr(AttrData::Type(ty))));
    for (name, slots) in [("arg_attrs", inputs), ("res_attrs", results)] {
        if slots.iter().any(|slot| slot.1.is_some()) {
            let empty = p.ir.intern_attr(AttrData::Dictionary(Box::new([])));
            let all = slots.iter().map(|slot| slot.1.unwrap_or(empty)).collect();
            state.properties.push((name.into(), p.ir.intern_attr(AttrData::Array(all))));
        }
    }
    Ok(arguments)
}

fn parse_slot(p: &mut Parser) -> Result<Slot> {
    let ty = p.ty()?;
    let entries = if p.at("{") { p.entries()? } else { Vec::new() };
    Ok((ty, p.ir.dictionary_attr(entries)))
}

fn print_function(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if let Some(visibility) = p.string_property(op, "sym_visibility") {
        p.text(" ").name(visibility);
    }
    let name = p.string_property(op, "sym_name").unwrap_or_default();
    let (inputs, results) = ir.function_signature(op).unwrap_or_default();
    let entry = ir.blocks(ir.regions(op)[0]).first();
    p.text(" @").name(name).text("(");
    p.list(slots(p, op, inputs, "arg_attrs").into_iter().enumerate(), |p, (index, slot)| {
        let Some(&entry) = entry else { return print_slot(p, slot) };
        print_slot(p.value(ir.arguments(entry)[index]).text(": "), slot)
            .argument_location(ir.argument_locations(entry)[index].attr)
    });
    match slots(p.text(")"), op, results, "res_attrs")[..] {
        [] => &mut *p,
        [(ty, None)] if !p.is_function(ty) => p.text(" -> ").ty(ty),
        ref slots => p.text(" -> (").list(slots.iter().copied(), print_slot).text(")"),
    };
    p.attributes_with(op, " attributes ", &["no_inline"]);
    if entry.is_some() {
        p.text(" ").region(ir.regions(op)[0], RegionStyle::NamedArguments);
    }
}

fn slots(p: &Printer, op: Op, types: &[Type], property: &str) -> Vec<Slot> {
    let dictionaries = match p.ir.property(op, property) {
        Some(AttrData::Array(dictionaries)) => &dictionaries[..],
        _ => &[],
    };
    let attributes = |index| {
        dictionaries.get(index).copied().filter(|&it| !p.ir.attr_entries(Some(it)).is_empty())
    };
    types.iter().enumerate().map(|(index, &ty)| (ty, attributes(index))).collect()
}

fn print_slot<'p, 'a>(p: &'p mut Printer<'a>, (ty, attributes): Slot) -> &'p mut Printer<'a> {
    attributes.into_iter().fold(p.ty(ty), |p, attributes| p.text(" ").attr(attributes))
}

/// `@callee(%a, %b) {attributes} : (types) -> types`
fn parse_call(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let callee = p.attr()?;
    p.store(state, "callee", callee)?;
    let operands = p.bracketed("()", Parser::operand)?;
    p.attributes(state)?;
    p.functional_type(state, &operands)
}

fn print_call(p: &mut Printer, op: Op) {
    let ir = p.ir;
    if let Imm::Attr(callee) = ir[op].imm {
        p.text(" ").attr(callee);
    }
    p.text("(").values(ir.operands(op)).text(")");
    p.attributes_with(op, " ", &["arg_attrs", "res_attrs", "no_inline"]).functional_type(op);
}
