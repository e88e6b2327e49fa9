//! What the syntaxes of ops without an `Opcode` share.
//!
//! Nothing verifies these ops when they are read, so that any of them passes through in generic
//! form. Each row therefore says which ops its custom form can state, and others print generically.

use estrin_ir::{AttrData, Block, Ir, Loc, Location, Op, Type, Value, Values};

use super::Syntax;
use crate::parse::{OpState, Parser, Result};

pub struct Row {
    pub name: &'static str,
    pub syntax: Syntax,
    /// Whether the op would be read back from its custom form as it is.
    pub fits: fn(&Ir, Op) -> bool,
    /// The name of its results, as in `%dim`.
    pub stem: Option<&'static str>,
}

/// Whether the op has just these properties, so many results and regions, and no successor.
pub fn has_parts(ir: &Ir, op: Op, properties: &[&str], results: usize, regions: usize) -> bool {
    let own = ir[op].details.as_ref().and_then(|details| details.properties);
    let names = ir.attr_entries(own).iter().map(|entry| &*entry.0);
    own.is_some() != properties.is_empty()
        && names.eq(properties.iter().copied())
        && (ir.results(op).len(), ir.regions(op).len()) == (results, regions)
        && ir.successors(op).is_empty()
}

pub fn are_indices(ir: &Ir, values: &[Value]) -> bool {
    values.iter().all(|&value| ir.ty(value) == Type::Index)
}

pub fn is_tensor(ir: &Ir, value: Value) -> bool {
    ir.is_tensor(ir.ty(value))
}

/// The property `name`, if it is an `array<i64>`.
pub fn integers(ir: &Ir, op: Op, name: &str) -> Option<Vec<i64>> {
    let AttrData::DenseArray { element: Type::I64, elements } = ir.property(op, name)? else {
        return None;
    };
    elements.iter().map(|&element| ir.int_value(element)).collect()
}

/// `[1, 2]`, as the property `name`.
pub fn parse_integers(p: &mut Parser, state: &mut OpState, name: &str) -> Result<()> {
    let integers = p.bracketed("[]", Parser::integer)?;
    state.properties.push((name.into(), p.ir.int_array_attr(Type::I64, &integers)));
    Ok(())
}

/// `%a, %b {attributes} : types`, or only the attributes.
pub fn parse_yield(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let operands = p.operands()?;
    p.attributes(state)?;
    if operands.is_empty() {
        return Ok(());
    }
    p.expect(":")?;
    let types = p.list(Parser::ty)?;
    p.bind_all(state, &operands, &types)
}

/// Gives the op a region that its custom form leaves out: one block with these arguments.
pub fn implied_block(p: &mut Parser, state: &mut OpState, types: &[Type]) -> (Block, Values) {
    let region = p.ir.new_region();
    let block = p.ir.new_block(region);
    state.regions.push(region);
    let location = Location { span: state.span, attr: Some(p.ir.location_attr(Loc::Unknown)) };
    (block, types.iter().map(|&ty| p.ir.add_argument(block, ty, location)).collect())
}

/// Ends an implied block with `terminator`, which hands on the result of `combiner`.
pub fn combine(p: &mut Parser, block: Block, combiner: OpState, terminator: &str) -> Result<()> {
    let mut end = OpState::new(terminator, combiner.span);
    let combiner = p.append(block, combiner, None)?;
    end.operands.extend(p.ir.results(combiner));
    p.append(block, end, None).map(drop)
}
