//! The linalg dialect's `generic`, `fill` and `reduce`, and the ops inside them.

use estrin_ir::{
    Attr, AttrData, Block, Diagnostic, Dialect, Flags, Ir, Loc, Op, Relation, Type, TypeData, Value,
};

use super::Syntax;
use super::foreign::{
    Row, are_indices, combine, has_parts, implied_block, integers, is_tensor, parse_integers,
    parse_yield,
};
use crate::lexer::Token;
use crate::parse::{OpState, Parser, Result};
use crate::print::{Printer, RegionStyle};
use crate::properties::Spelling;

pub const ROWS: &[Row] = &[
    Row {
        name: "linalg.generic",
        syntax: Syntax { parse: parse_generic, print: print_generic },
        fits: |ir, op| generic_fits(ir, op).is_some(),
        stem: None,
    },
    Row {
        name: "linalg.fill",
        syntax: Syntax { parse: parse_fill, print: print_fill },
        fits: |ir, op| fill_fits(ir, op).is_some(),
        stem: None,
    },
    Row {
        name: "linalg.reduce",
        syntax: Syntax { parse: parse_reduce, print: print_reduce },
        fits: |ir, op| reduce_fits(ir, op).is_some(),
        stem: Some("reduced"),
    },
    Row {
        name: "linalg.yield",
        syntax: Syntax { parse: parse_yield, print: print_yield },
        fits: |ir, op| has_parts(ir, op, &[], 0, 0) && !ir.operands(op).is_empty(),
        stem: None,
    },
    Row {
        name: "linalg.index",
        syntax: Syntax { parse: parse_index, print: print_index },
        fits: |ir, op| {
            has_parts(ir, op, &["dim"], 1, 0)
                && matches!(ir.property(op, "dim"), Some(AttrData::Int { ty: Type::I64, .. }))
                && ir.operands(op).is_empty()
                && are_indices(ir, &[ir.result(op)])
        },
        stem: None,
    },
];

const SEGMENTS: &str = "operandSegmentSizes";
const ITERATORS: &str = "iterator_types";
/// The properties that `linalg.generic` has in braces after its name, in order.
const TRAITS: [&str; 4] = ["doc", "indexing_maps", ITERATORS, "library_call"];
const ITERATOR_TYPES: [&str; 2] = ["parallel", "reduction"];

/// How many of the op's operands are `ins`, if it has any. The rest are `outs`.
pub fn input_count(ir: &Ir, op: Op) -> Option<usize> {
    if ir.op_name(op) == "linalg.reduce" {
        return Some(ir.operands(op).len() / 2);
    }
    let AttrData::DenseArray { element: Type::I32, elements } = ir.property(op, SEGMENTS)? else {
        return None;
    };
    let [inputs, outputs] = **elements else { return None };
    let (inputs, outputs) = (ir.int_value(inputs)?, ir.int_value(outputs)?);
    let adds_up = outputs >= 0 && inputs + outputs == ir.operands(op).len() as i64;
    inputs.try_into().ok().filter(|_| adds_up)
}

/// The op's one block, if that takes an argument for each operand.
fn body(ir: &Ir, op: Op) -> Option<Block> {
    let &[block] = ir.blocks(*ir.regions(op).first()?) else { return None };
    let count = ir.arguments(block).len();
    (count > 0 && count == ir.operands(op).len()).then_some(block)
}

fn element(ir: &Ir, value: Value) -> Type {
    match ir.type_data(ir.ty(value)) {
        Some(TypeData::MemRef { element, .. }) => *element,
        _ => ir.element_type(ir.ty(value)),
    }
}

/// Whether a block that the custom form leaves out takes the operands' elements, and yields `value`.
fn is_implied(ir: &Ir, op: Op, block: Block, value: Value) -> bool {
    let elements = ir.operands(op).iter().map(|&operand| element(ir, operand));
    let is_bare = |&end: &Op| {
        ir.op_name(end) == "linalg.yield"
            && has_parts(ir, end, &[], 0, 0)
            && ir[end].details.as_ref().is_some_and(|details| details.attributes.is_none())
    };
    elements.eq(ir.arguments(block).iter().map(|&argument| ir.ty(argument)))
        && ir.ops(block).last().is_some_and(is_bare)
        && ir.yielded(block) == [value]
}

/// `ins(%a, %b : types) outs(%c : type)`, of which either may be left out. Gives their counts.
fn parse_operands(p: &mut Parser, state: &mut OpState) -> Result<[usize; 2]> {
    let mut group = |keyword| {
        let before = state.operands.len();
        if p.eat(keyword) {
            p.enclosed("(", ")", |p| p.typed_operands(state))?;
        }
        Ok(state.operands.len() - before)
    };
    Ok([group("ins")?, group("outs")?])
}

fn parse_segmented_operands(p: &mut Parser, state: &mut OpState) -> Result<[usize; 2]> {
    let counts = parse_operands(p, state)?;
    let segments = p.ir.int_array_attr(Type::I32, &counts.map(|count| count as i64));
    state.properties.push((SEGMENTS.into(), segments));
    Ok(counts)
}

fn print_operands(p: &mut Printer, op: Op) {
    let (inputs, outputs) = p.ir.operands(op).split_at(input_count(p.ir, op).unwrap_or(0));
    for (keyword, values) in [(" ins(", inputs), (" outs(", outputs)] {
        p.typed_values(keyword, values).text_if(!values.is_empty(), ")");
    }
}

/// `-> types`, or nothing.
fn parse_results(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.eat("->") {
        state.types.extend(p.result_types()?);
    }
    Ok(())
}

fn print_results(p: &mut Printer, op: Op) {
    let results = p.ir.results(op);
    p.text_if(results.len() > 0, " -> ").text_if(results.len() > 1, "(");
    p.types_of(results).text_if(results.len() > 1, ")");
}

fn iterator_type(ir: &Ir, attr: Attr) -> Option<&'static str> {
    let name = match ir.attr_data(attr) {
        AttrData::Opaque(text) => text.strip_prefix("#linalg.iterator_type<")?.strip_suffix('>')?,
        _ => return None,
    };
    ITERATOR_TYPES.into_iter().find(|&known| known == name)
}

fn iterator_types(ir: &Ir, op: Op) -> Option<Vec<&'static str>> {
    let AttrData::Array(all) = ir.property(op, ITERATORS)? else { return None };
    all.iter().map(|&attr| iterator_type(ir, attr)).collect()
}

fn generic_fits(ir: &Ir, op: Op) -> Option<()> {
    let given = TRAITS.into_iter().filter(|name| ir.property(op, name).is_some());
    let properties: Vec<_> = given.chain([SEGMENTS]).collect();
    input_count(ir, op).and(iterator_types(ir, op)).and(body(ir, op))?;
    let gives_tensors = ir.results(op).all(|result| is_tensor(ir, result));
    (gives_tensors && has_parts(ir, op, &properties, ir.results(op).len(), 1)).then_some(())
}

/// `{traits} ins(...) outs(...) attrs = {attributes} {body} -> types`
fn parse_generic(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let span = p.span();
    let traits = p.attr()?;
    let entries = p.ir.attr_entries(Some(traits)).to_vec();
    let (traits, mut others): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| TRAITS.contains(&&*entry.0));
    state.properties = traits;
    let Some(iterators) = state.properties.iter_mut().find(|entry| *entry.0 == *ITERATORS) else {
        return Err(Diagnostic::at(span, format!("expected a dictionary with '{ITERATORS}'")));
    };
    iterators.1 = spell_out_iterators(p, iterators.1).ok_or_else(|| {
        Diagnostic::at(
            span,
            format!("'{ITERATORS}' must be a list of \"parallel\" and \"reduction\""),
        )
    })?;
    parse_segmented_operands(p, state)?;
    if p.eat("attrs") {
        p.expect("=")?;
        state.attributes = p.entries()?;
    }
    others.retain(|other| state.attributes.iter().all(|entry| entry.0 != other.0));
    state.attributes.append(&mut others);
    state.regions.push(p.region(&[])?);
    parse_results(p, state)
}

/// The custom form has strings where the property has the dialect's own attributes.
fn spell_out_iterators(p: &mut Parser, strings: Attr) -> Option<Attr> {
    let AttrData::Array(all) = p.ir.attr_data(strings).clone() else { return None };
    let spell_out = |&attr: &Attr| {
        let name = match p.ir.attr_data(attr) {
            AttrData::String(text) => {
                ITERATOR_TYPES.into_iter().find(|it| *it.as_bytes() == **text)
            }
            _ => iterator_type(&p.ir, attr),
        };
        Some(p.opaque_attr(format!("#linalg.iterator_type<{}>", name?)))
    };
    let all = all.iter().map(spell_out).collect::<Option<_>>()?;
    Some(p.ir.intern_attr(AttrData::Array(all)))
}

fn print_generic(p: &mut Printer, op: Op) {
    let ir = p.ir;
    let spell = |name: &'static str| match name {
        ITERATORS => Some((name, Spelling::Text(format!("{:?}", iterator_types(ir, op)?)))),
        _ => Some((name, Spelling::Attr(ir.property_attr(op, name)?))),
    };
    print_operands(p.text(" ").dictionary(TRAITS.into_iter().filter_map(spell)), op);
    p.attributes_with(op, " attrs =  ", &[]).text(" ");
    print_results(p.region(ir.regions(op)[0], RegionStyle::Plain), op);
}

fn fill_fits(ir: &Ir, op: Op) -> Option<()> {
    let (block, &[value, output]) = (body(ir, op)?, ir.operands(op)) else { return None };
    let fits = has_parts(ir, op, &[SEGMENTS], usize::from(is_tensor(ir, output)), 1)
        && ir.results(op).all(|result| is_tensor(ir, result))
        && input_count(ir, op)? == 1
        && ir.ty(value) == element(ir, output)
        && ir.ops(block).len() == 1
        && is_implied(ir, op, block, ir.arguments(block)[0]);
    fits.then_some(())
}

/// `{attributes} ins(%value : type) outs(%output : type) -> type`
fn parse_fill(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.attributes(state)?;
    let counts = parse_segmented_operands(p, state)?;
    if counts != [1, 1] || p.ir.ty(state.operands[0]) != element(&p.ir, state.operands[1]) {
        let message = "'linalg.fill' takes one output, and one value of the type of its elements";
        return Err(Diagnostic::at(state.span, message));
    }
    let ty = element(&p.ir, state.operands[0]);
    let (block, arguments) = implied_block(p, state, &[ty, p.ir.ty(state.operands[0])]);
    let mut end = OpState::new("linalg.yield", state.span);
    end.operands.push(arguments[0]);
    let unknown = p.ir.location_attr(Loc::Unknown);
    p.append(block, end, Some(unknown))?;
    parse_results(p, state)
}

fn print_fill(p: &mut Printer, op: Op) {
    print_operands(p.attributes(op), op);
    print_results(p, op);
}

fn reduce_fits(ir: &Ir, op: Op) -> Option<()> {
    let (operands, _, _) = (ir.operands(op), body(ir, op)?, integers(ir, op, "dimensions")?);
    let outputs = operands[operands.len() / 2..].iter().filter(|&&output| is_tensor(ir, output));
    let fits = operands.len().is_multiple_of(2)
        && outputs.map(|&output| ir.ty(output)).eq(ir.results(op).map(|result| ir.ty(result)))
        && has_parts(ir, op, &["dimensions"], ir.results(op).len(), 1);
    fits.then_some(())
}

/// The op that is all of a reduction's body, which the short form merely names.
fn only_combiner(ir: &Ir, op: Op) -> Option<Op> {
    let block = body(ir, op)?;
    let (&[combiner, _], &[input, initial]) = (ir.ops(block), ir.arguments(block)) else {
        return None;
    };
    let info = ir[combiner].opcode.info();
    let is_short = matches!(info.relation, Relation::Same(2, _))
        && info.dialect != Dialect::Estrin
        && ir.operands(combiner) == [initial, input]
        && is_implied(ir, op, block, ir.result(combiner));
    is_short.then_some(combiner)
}

/// `{ combiner } ins(...) outs(...) dimensions = [1] {attributes}`, or without the combiner, and
/// with `(%in: type, %init: type) {body}` at the end.
fn parse_reduce(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let parse_combiner = |p: &mut Parser| {
        let mut combiner = OpState::new(p.take(Token::Word, "an op")?, state.span);
        p.attributes(&mut combiner).map(|()| combiner)
    };
    let combiner = p.at("{").then(|| p.enclosed("{", "}", parse_combiner)).transpose()?;
    let [inputs, outputs] = parse_operands(p, state)?;
    if inputs != outputs || inputs == 0 || (combiner.is_some() && inputs > 1) {
        let message =
            "'linalg.reduce' takes an output for each input, and its short form one of each";
        return Err(Diagnostic::at(state.span, message));
    }
    let tensors = state.operands[inputs..].iter().filter(|&&output| is_tensor(&p.ir, output));
    state.types = tensors.map(|&output| p.ir.ty(output)).collect();
    p.expect("dimensions").and_then(|()| p.expect("="))?;
    parse_integers(p, state, "dimensions")?;
    p.attributes(state)?;
    let Some(mut combiner) = combiner else {
        let arguments = p.bracketed("()", Parser::located_argument)?;
        state.regions.push(p.region(&arguments)?);
        return Ok(());
    };
    let types = [0, 1].map(|index| element(&p.ir, state.operands[index]));
    let (block, arguments) = implied_block(p, state, &types);
    combiner.operands.extend([arguments[1], arguments[0]]);
    combiner.types.push(types[1]);
    combine(p, block, combiner, "linalg.yield")
}

fn print_reduce(p: &mut Printer, op: Op) {
    let (ir, combiner) = (p.ir, only_combiner(p.ir, op));
    if let Some(combiner) = combiner {
        let shown: &[&str] = match ir[combiner].flags {
            flags if flags.intersects(Flags::FAST) => &["fastmath"],
            flags if flags.intersects(Flags::NSW | Flags::NUW) => &["overflowFlags"],
            _ => &["isExact"],
        };
        p.text(" { ").text(ir.op_name(combiner)).attributes_with(combiner, " ", shown).text(" }");
    }
    print_operands(p, op);
    let axes = integers(ir, op, "dimensions").unwrap_or_default();
    p.text(" dimensions = [").list(axes, Printer::display).text("] ").attributes(op);
    if combiner.is_none() {
        p.indented_line(|p| {
            let region = ir.regions(op)[0];
            p.text("(").block_arguments(ir.entry_block(region)).text(") ");
            p.region(region, RegionStyle::NamedArguments);
        });
    }
}

fn print_yield(p: &mut Printer, op: Op) {
    let operands = p.ir.operands(op);
    p.text(" ").values(operands).attributes(op).text(" : ").types_of(operands.iter().copied());
}

/// `0 {attributes} : index`
fn parse_index(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let axis = p.integer()?;
    state.properties.push(("dim".into(), p.ir.int_attr(Type::I64, axis)));
    p.attributes(state)?;
    state.types.push(Type::Index);
    p.expect(":").and_then(|()| p.expect("index"))
}

fn print_index(p: &mut Printer, op: Op) {
    let axis = p.ir.property_attr(op, "dim").and_then(|axis| p.ir.int_value(axis));
    p.text(" ").list(axis, Printer::display).attributes(op).text(" : index");
}
