//! The spirv dialect, whose syntax follows from each instruction's `Form`.
//!
//! Nothing verifies these ops, so one that its custom form would misstate is printed generically.

use estrin_ir::spirv::{Form, Instruction, Number};
use estrin_ir::{AttrData, Diagnostic, Dim, Float, Ir, Op, Type, TypeData};

use super::Syntax;
use crate::parse::{OpState, Parser, Result};
use crate::print::Printer;
use crate::type_text;

pub const SYNTAX: Syntax = Syntax { parse, print };

fn parse(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let form = Instruction::from_name(state.name()).expect("it was found by its name").form();
    match form {
        Form::Constant => return parse_constant(p, state),
        Form::Extract => return parse_extract(p, state),
        _ => {}
    }
    let operands = p.list(Parser::operand)?;
    p.attributes(state)?;
    if form == Form::Construct {
        return p.functional_type(state, &operands);
    }
    p.expect(":")?;
    let (span, first) = (p.span(), p.ty()?);
    let mut after = |separator| p.expect(separator).and_then(|()| p.ty());
    let (types, result) = match form {
        Form::Same(count) => (vec![first; count], first),
        Form::Shift => (vec![first, after(",")?], first),
        Form::Select => after(",").map(|ty| (vec![first, ty, ty], ty))?,
        Form::Cast => (vec![first], after("to")?),
        Form::Test(count) => (vec![first; count], p.ir.with_element(first, Type::I1)),
        _ => {
            let member = member_type(&mut p.ir, first, 0);
            (vec![member.ok_or_else(|| Diagnostic::at(span, "expected a struct"))?; 2], first)
        }
    };
    if state.attributes.is_empty() {
        p.attributes(state)?;
    }
    state.types.push(result);
    p.bind_all(state, &operands, &types)
}

/// `value`, and then `: type` for an array.
fn parse_constant(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (span, value) = (p.span(), p.attr()?);
    let ty = if p.eat(":") { Some(p.ty()?) } else { p.ir.attr_type(value) };
    state.types.push(ty.ok_or_else(|| Diagnostic::at(span, "this has no type"))?);
    state.properties.push(("value".into(), value));
    Ok(())
}

/// `%composite[0 : i32] : type`
fn parse_extract(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let composite = p.operand()?;
    let (span, indices) = (p.span(), p.attr()?);
    p.expect(":")?;
    let ty = p.ty()?;
    let path = match p.ir.attr_data(indices) {
        AttrData::Array(path) if !path.is_empty() => path.to_vec(),
        _ => return Err(Diagnostic::at(span, "expected a list of indices")),
    };
    let member = path.iter().try_fold(ty, |ty, &index| {
        let index = p.ir.int_value(index)?.try_into().ok()?;
        member_type(&mut p.ir, ty, index)
    });
    state.types.push(member.ok_or_else(|| Diagnostic::at(span, "there is no such member"))?);
    state.properties.push(("indices".into(), indices));
    p.bind(state, composite, ty)
}

fn member_type(ir: &mut Ir, composite: Type, index: usize) -> Option<Type> {
    let text = member_text(ir, composite, index)?;
    if text.starts_with('!') {
        return Some(ir.intern_type(TypeData::Opaque(text.into())));
    }
    let Some(vector) = text.strip_prefix("vector<") else { return scalar_type(ir, &text) };
    let (count, element) = vector.strip_suffix('>')?.split_once('x')?;
    let (shape, element) = ([Dim::Fixed(count.parse().ok()?)].into(), scalar_type(ir, element)?);
    Some(ir.intern_type(TypeData::Vector { shape, element }))
}

fn scalar_type(ir: &mut Ir, text: &str) -> Option<Type> {
    let Some((sign, width)) = text.split_once('i') else {
        return Float::from_name(text).map(Type::Float);
    };
    let width = width.parse().ok().filter(|width| (1..=64).contains(width))?;
    match sign {
        "" => Some(Type::Int(width)),
        "s" => Some(ir.intern_type(TypeData::Signed(width))),
        "u" => Some(ir.intern_type(TypeData::Unsigned(width))),
        _ => None,
    }
}

/// A member's type as text, since that is all that there is of an array or a struct.
fn member_text(ir: &Ir, composite: Type, index: usize) -> Option<String> {
    let text = match ir.type_data(composite)? {
        TypeData::Vector { shape, element } => {
            let has_it = matches!(**shape, [Dim::Fixed(count)] if (index as u64) < count);
            return has_it.then(|| type_text(ir, *element));
        }
        TypeData::Opaque(text) => text.strip_suffix('>')?,
        _ => return None,
    };
    let member = match text.strip_prefix("!spirv.array<") {
        Some(array) => {
            let (count, rest) = array.split_once('x')?;
            items(rest).next().filter(|_| count.trim().parse().is_ok_and(|n: usize| index < n))?
        }
        None => items(text.strip_prefix("!spirv.struct<(")?.strip_suffix(')')?).nth(index)?,
    };
    // An offset and decorations may follow it.
    let undecorated = member.strip_suffix(']').and_then(|member| member.rsplit_once('['));
    Some(undecorated.map_or(member, |parts| parts.0).trim().to_owned())
}

/// What stands between the commas that are in no brackets.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |next| {
        depth += i32::from("<([".contains(next)) - i32::from(">)]".contains(next));
        next == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim)
}

/// Whether an op is an instruction that would not be read back from its custom form as it is.
pub fn is_misshapen(ir: &Ir, op: Op) -> bool {
    Instruction::of(ir, op)
        .is_some_and(|it| !has_parts(ir, op, it) || !has_types(ir, op, it.form()))
}

fn has_parts(ir: &Ir, op: Op, instruction: Instruction) -> bool {
    let Some(details) = &ir[op].details else { return false };
    let has_only = |name| matches!(ir.attr_entries(details.properties), [only] if &*only.0 == name);
    let has_properties = match instruction.form() {
        Form::Constant => has_only("value"),
        Form::Extract => has_only("indices"),
        _ => details.properties.is_none(),
    };
    // Upstream's other forms put attributes in various places, or drop them.
    let takes_attributes = matches!(instruction.number(), Number::Core(_))
        && matches!(instruction.form(), Form::Same(2) | Form::Shift | Form::Cast);
    has_properties
        && (takes_attributes || details.attributes.is_none())
        && details.regions.is_empty()
        && details.successors.is_empty()
        && ir.results(op).len() == 1
}

fn has_types(ir: &Ir, op: Op, form: Form) -> bool {
    let types: Vec<Type> = ir.operands(op).iter().map(|&operand| ir.ty(operand)).collect();
    let result = ir.ty(ir.result(op));
    let is_member = |ty, of, index| member_text(ir, of, index) == Some(type_text(ir, ty));
    match (form, &types[..]) {
        (Form::Constant, []) => {
            let ty = ir.property_attr(op, "value").and_then(|value| ir.attr_type(value));
            let is_list = matches!(ir.property(op, "value"), Some(AttrData::Array(_)));
            is_list || ty.is_some()
        }
        (Form::Same(count), _) => types == vec![result; count],
        (Form::Test(count), &[first, ..]) => {
            types == vec![first; count]
                && ir.element_type(result) == Type::I1
                && (ir.is_vector(result), ir.shape(result))
                    == (ir.is_vector(first), ir.shape(first))
        }
        (Form::Shift, &[base, _]) => base == result,
        (Form::Select, &[_, yes, no]) => yes == result && no == result,
        (Form::Cast, [_]) | (Form::Construct, [_, ..]) => true,
        (Form::Pair, &[x, y]) => x == y && is_member(x, result, 0),
        (Form::Extract, &[composite]) => estrin_ir::spirv::index(ir, op)
            .is_some_and(|index| is_member(result, composite, index as usize)),
        _ => false,
    }
}

fn print(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let form = Instruction::of(ir, op).expect("it was found by its name").form();
    let (operands, result) = (ir.operands(op), ir.result(op));
    let property = |name| ir.property_attr(op, name).expect("it is not misshapen");
    p.text(" ").values(operands).attributes(op);
    match form {
        Form::Constant if ir.attr_type(property("value")) == Some(ir.ty(result)) => {
            p.attr(property("value"))
        }
        Form::Constant => p.attr(property("value")).text(" : ").type_of(result),
        Form::Extract => p.attr(property("indices")).text(" : ").type_of(operands[0]),
        Form::Same(_) | Form::Pair => p.text(" : ").type_of(result),
        Form::Test(_) => p.text(" : ").type_of(operands[0]),
        Form::Shift | Form::Select => p.text(" : ").types_of(operands[..2].iter().copied()),
        Form::Cast => p.text(" : ").type_of(operands[0]).text(" to ").type_of(result),
        Form::Construct => p.functional_type(op),
    };
}
