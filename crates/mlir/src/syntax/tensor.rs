//! The tensor dialect's ops that make tensors, measure them and change their shapes.

use estrin_ir::{AttrData, Diagnostic, Ir, Op, Type, Value};

use super::foreign::{Row, are_indices, has_parts, integers, is_tensor};
use super::{Syntax, vector};
use crate::lexer::Token;
use crate::parse::{OpState, Operand, Parser, Result};
use crate::print::Printer;

pub const ROWS: &[Row] = &[
    Row {
        name: "tensor.empty",
        syntax: Syntax { parse: parse_empty, print: print_empty },
        fits: |ir, op| is_plain(ir, op) && are_indices(ir, ir.operands(op)),
        stem: None,
    },
    Row {
        name: "tensor.dim",
        syntax: Syntax { parse: parse_dim, print: print_dim },
        fits: |ir, op| {
            is_plain(ir, op)
                && matches!(*ir.operands(op), [_, axis] if are_indices(ir, &[axis, ir.result(op)]))
        },
        stem: Some("dim"),
    },
    Row {
        name: "tensor.splat",
        syntax: Syntax { parse: parse_splat, print: print_splat },
        fits: |ir, op| is_indexed(ir, op) && is_element(ir, ir.operands(op)[0], ir.result(op)),
        stem: Some("splat"),
    },
    Row {
        name: "tensor.extract",
        syntax: Syntax { parse: parse_extract, print: print_extract },
        fits: |ir, op| is_indexed(ir, op) && is_element(ir, ir.result(op), ir.operands(op)[0]),
        stem: Some("extracted"),
    },
    Row {
        name: "tensor.from_elements",
        syntax: vector::FROM_ELEMENTS,
        fits: |ir, op| {
            is_plain(ir, op) && ir.operands(op).iter().all(|&x| is_element(ir, x, ir.result(op)))
        },
        stem: Some("from_elements"),
    },
    Row {
        name: "tensor.cast",
        syntax: vector::CAST,
        fits: |ir, op| is_plain(ir, op) && ir.operands(op).len() == 1,
        stem: Some("cast"),
    },
    Row {
        name: "tensor.collapse_shape",
        syntax: Syntax { parse: parse_reshape, print: print_reshape },
        fits: |ir, op| is_reshape(ir, op, &["reassociation"], 0),
        stem: Some("collapsed"),
    },
    Row {
        name: "tensor.expand_shape",
        syntax: Syntax { parse: parse_reshape, print: print_reshape },
        fits: |ir, op| {
            integers(ir, op, OUTPUT_SHAPE).is_some_and(|sizes| {
                let dynamic = sizes.iter().filter(|&&size| size == DYNAMIC).count();
                is_reshape(ir, op, &["reassociation", OUTPUT_SHAPE], dynamic)
            })
        },
        stem: Some("expanded"),
    },
];

const OUTPUT_SHAPE: &str = "static_output_shape";
/// It stands for a size that an operand gives.
const DYNAMIC: i64 = i64::MIN;

fn is_plain(ir: &Ir, op: Op) -> bool {
    has_parts(ir, op, &[], 1, 0)
}

/// Whether it has one operand, and then indices.
fn is_indexed(ir: &Ir, op: Op) -> bool {
    is_plain(ir, op) && matches!(ir.operands(op), [_, indices @ ..] if are_indices(ir, indices))
}

fn is_element(ir: &Ir, element: Value, of: Value) -> bool {
    is_tensor(ir, of) && ir.element_type(ir.ty(of)) == ir.ty(element)
}

fn is_reshape(ir: &Ir, op: Op, properties: &[&str], sizes: usize) -> bool {
    has_parts(ir, op, properties, 1, 0)
        && matches!(ir.property(op, "reassociation"), Some(AttrData::Array(_)))
        && ir.operands(op).len() == 1 + sizes
        && are_indices(ir, &ir.operands(op)[1..])
}

/// `{attributes} : type`
fn parse_type(p: &mut Parser, state: &mut OpState) -> Result<Type> {
    p.attributes(state)?;
    p.expect(":")?;
    p.ty()
}

fn bind_indices<'a>(p: &mut Parser<'a>, state: &mut OpState, all: &[Operand<'a>]) -> Result<()> {
    all.iter().try_for_each(|&index| p.bind(state, index, Type::Index))
}

/// `(%sizes) {attributes} : type`
fn parse_empty(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (sizes, ty) = (p.bracketed("()", Parser::operand)?, parse_type(p, state)?);
    state.types.push(ty);
    bind_indices(p, state, &sizes)
}

fn print_empty(p: &mut Printer, op: Op) {
    let ir = p.ir;
    p.text("(").values(ir.operands(op)).text(")").attributes(op).text(" : ").type_of(ir.result(op));
}

/// `{attributes} %tensor, %axis : type`
fn parse_dim(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.attributes(state)?;
    let (tensor, axis) = (p.operand()?, p.enclosed(",", ":", Parser::operand)?);
    let ty = p.ty()?;
    state.types.push(Type::Index);
    p.bind_all(state, &[tensor, axis], &[ty, Type::Index])
}

fn print_dim(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    p.attributes(op).text(" ").values(operands).text(" : ").type_of(operands[0]);
}

/// `%element[%sizes] {attributes} : type`, without the brackets if they would be empty.
fn parse_splat(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let element = p.operand()?;
    let sizes = if p.at("[") { p.bracketed("[]", Parser::operand)? } else { Default::default() };
    let ty = parse_type(p, state)?;
    state.types.push(ty);
    p.bind(state, element, p.ir.element_type(ty))?;
    bind_indices(p, state, &sizes)
}

fn print_splat(p: &mut Printer, op: Op) {
    let ((element, sizes), result) = (p.ir.operands(op).split_at(1), p.ir.result(op));
    p.text(" ").values(element).text_if(!sizes.is_empty(), "[").values(sizes);
    p.text_if(!sizes.is_empty(), "]").attributes(op).text(" : ").type_of(result);
}

/// `%tensor[%indices] {attributes} : type`
fn parse_extract(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (tensor, indices) = (p.operand()?, p.bracketed("[]", Parser::operand)?);
    let ty = parse_type(p, state)?;
    state.types.push(p.ir.element_type(ty));
    p.bind(state, tensor, ty)?;
    bind_indices(p, state, &indices)
}

fn print_extract(p: &mut Printer, op: Op) {
    let (tensor, indices) = p.ir.operands(op).split_at(1);
    p.text(" ").values(tensor).text("[").values(indices).text("]");
    p.attributes(op).text(" : ").type_of(tensor[0]);
}

/// `%tensor [[0, 1], [2]] output_shape [%size, 4, 2] {attributes} : type into type`
fn parse_reshape(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (tensor, span, groups) = (p.operand()?, p.span(), p.attr()?);
    if !matches!(p.ir.attr_data(groups), AttrData::Array(_)) {
        return Err(Diagnostic::at(span, "expected groups of axes, such as '[[0, 1], [2]]'"));
    }
    state.properties.push(("reassociation".into(), groups));
    let mut dynamic = Vec::new();
    if state.name() == "tensor.expand_shape" {
        p.expect("output_shape")?;
        let sizes = p.bracketed("[]", |p| match p.token {
            Token::Value => p.operand().map(|size| dynamic.push(size)).map(|()| DYNAMIC),
            _ => p.integer(),
        })?;
        state.properties.push((OUTPUT_SHAPE.into(), p.ir.int_array_attr(Type::I64, &sizes)));
    }
    let from = parse_type(p, state)?;
    state.types.push(p.expect("into").and_then(|()| p.ty())?);
    p.bind(state, tensor, from)?;
    bind_indices(p, state, &dynamic)
}

fn print_reshape(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let (tensor, mut dynamic) = (ir.operands(op)[0], ir.operands(op)[1..].iter().copied());
    p.text(" ").value(tensor).text(" ").list(ir.property_attr(op, "reassociation"), Printer::attr);
    if let Some(sizes) = integers(ir, op, OUTPUT_SHAPE) {
        p.text(" output_shape [").list(sizes, |p, size| match size {
            DYNAMIC => p.list(dynamic.next(), Printer::value),
            _ => p.display(size),
        });
        p.text("]");
    }
    p.attributes(op).text(" : ").type_of(tensor).text(" into ").type_of(ir.result(op));
}
