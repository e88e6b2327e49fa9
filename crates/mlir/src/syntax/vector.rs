//! The vector dialect's ops that build vectors, take them apart and print them.

use estrin_ir::{AttrData, Diagnostic, Op, Type, Value};

use super::{Rows, Syntax};
use crate::lexer::Token;
use crate::parse::{OpState, Operand, Parser, Result};
use crate::print::Printer;

pub const CAST: Syntax = Syntax { parse: parse_cast, print: print_cast };
pub const FROM_ELEMENTS: Syntax = Syntax { parse: parse_from_elements, print: print_from_elements };

pub const ROWS: Rows = &[
    ("vector.broadcast", CAST),
    ("vector.shape_cast", CAST),
    ("vector.extract", Syntax { parse: parse_extract, print: print_extract }),
    ("vector.insert", Syntax { parse: parse_insert, print: print_insert }),
    ("vector.from_elements", FROM_ELEMENTS),
    ("vector.print", Syntax { parse: parse_print, print: print_print }),
];

const PUNCTUATION: [&str; 5] = ["no_punctuation", "newline", "comma", "open", "close"];

/// `{attributes} : type keyword type`
fn parse_two_types(p: &mut Parser, state: &mut OpState, keyword: &str) -> Result<(Type, Type)> {
    p.attributes(state)?;
    Ok((p.enclosed(":", keyword, Parser::ty)?, p.ty()?))
}

/// `%source {attributes} : type to type`
fn parse_cast(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (source, (from, to)) = (p.operand()?, parse_two_types(p, state, "to")?);
    state.types.push(to);
    p.bind(state, source, from)
}

fn print_cast(p: &mut Printer, op: Op) {
    let (source, result) = (p.ir.operands(op)[0], p.ir.result(op));
    p.text(" ")
        .value(source)
        .attributes(op)
        .text(" : ")
        .type_of(source)
        .text(" to ")
        .type_of(result);
}

/// `[1, %index]`. Gives the indices that are values.
fn parse_position<'a>(p: &mut Parser<'a>, state: &mut OpState) -> Result<Vec<Operand<'a>>> {
    let mut dynamic = Vec::new();
    let position = p.bracketed("[]", |p| match p.token {
        Token::Value => p.operand().map(|index| dynamic.push(index)).map(|()| i64::MIN),
        _ => p.integer(),
    })?;
    state.properties.push(("static_position".into(), p.ir.int_array_attr(Type::I64, &position)));
    Ok(dynamic)
}

fn print_position(p: &mut Printer, op: Op, dynamic: &[Value]) {
    let ir = p.ir;
    let mut dynamic = dynamic.iter().copied();
    p.text("[").list(ir.position(op), |p, index| match index {
        Some(index) => p.display(index),
        None => p.list(dynamic.next(), Printer::value),
    });
    p.text("]").attributes(op).text(" : ");
}

/// `%source[position] {attributes} : type from type`
fn parse_extract(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (source, dynamic) = (p.operand()?, parse_position(p, state)?);
    let (part, whole) = parse_two_types(p, state, "from")?;
    state.types.push(part);
    p.bind(state, source, whole)?;
    dynamic.into_iter().try_for_each(|index| p.bind(state, index, Type::Index))
}

fn print_extract(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    print_position(p.text(" ").value(operands[0]), op, &operands[1..]);
    p.type_of(p.ir.result(op)).text(" from ").type_of(operands[0]);
}

/// `%value, %destination [position] {attributes} : type into type`
fn parse_insert(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let value = p.operand()?;
    p.expect(",")?;
    let (destination, dynamic) = (p.operand()?, parse_position(p, state)?);
    let (part, whole) = parse_two_types(p, state, "into")?;
    state.types.push(whole);
    p.bind_all(state, &[value, destination], &[part, whole])?;
    dynamic.into_iter().try_for_each(|index| p.bind(state, index, Type::Index))
}

fn print_insert(p: &mut Printer, op: Op) {
    let (operands, dynamic) = p.ir.operands(op).split_at(2);
    print_position(p.text(" ").values(operands).text(" "), op, dynamic);
    p.type_of(operands[0]).text(" into ").type_of(operands[1]);
}

/// `%a, %b {attributes} : type`
fn parse_from_elements(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let elements = p.operands()?;
    p.attributes(state)?;
    p.expect(":")?;
    let ty = p.ty()?;
    state.types.push(ty);
    elements.into_iter().try_for_each(|element| p.bind(state, element, p.ir.element_type(ty)))
}

fn print_from_elements(p: &mut Printer, op: Op) {
    let ir = p.ir;
    p.text(" ").values(ir.operands(op)).attributes(op).text(" : ").type_of(ir.result(op));
}

/// `%value : type str "text" punctuation <comma> {attributes}`, each part being optional.
fn parse_print(p: &mut Parser, state: &mut OpState) -> Result<()> {
    // A value on the next line is the next op's result.
    if p.token == Token::Value && !p.starts_line() {
        p.typed_operands(state)?;
    }
    let mut seen = Vec::new();
    while matches!(p.lexeme, "str" | "punctuation") {
        let (span, clause) = (p.span(), p.bump());
        if seen.contains(&clause) {
            return Err(Diagnostic::at(span, format!("'{clause}' is given twice")));
        }
        seen.push(clause);
        match clause {
            "str" => p.attr().and_then(|text| p.store(state, "stringLiteral", text))?,
            _ => parse_punctuation(p).and_then(|kind| p.store(state, "punctuation", kind))?,
        };
    }
    p.attributes(state)
}

fn parse_punctuation(p: &mut Parser) -> Result<estrin_ir::Attr> {
    if p.token == Token::Hash {
        return p.attr();
    }
    let expected = |p: &mut Parser| p.expected(&format!("one of {}", PUNCTUATION.join(", ")));
    let kind = p.enclosed("<", ">", |p| p.case(PUNCTUATION).ok_or_else(|| expected(p)))?;
    Ok(p.opaque_attr(format!("#vector.punctuation<{}>", PUNCTUATION[kind])))
}

fn print_print(p: &mut Printer, op: Op) {
    p.typed_values(" ", p.ir.operands(op));
    if let Some(text) = p.string_property(op, "stringLiteral") {
        p.text(" str ").string(text);
    }
    if let Some(AttrData::Opaque(kind)) = p.ir.property(op, "punctuation") {
        p.text(" punctuation ").text(kind.trim_start_matches("#vector.punctuation"));
    }
    p.attributes(op);
}
